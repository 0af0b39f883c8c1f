//! The command line. Every command and flag is a promise: see `docs/commands.md`.

use crate::experiment::STRATEGIES;
use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  dice                                  open the prompt
  dice roll 4d6kh3+2                    roll, and show every die
  dice odds 2d6 d12                     compare exact odds
  dice eval 'P(d20 + 5 >= 15)'          answer one question
  dice examples penney > penney.dice    save an example to change
  dice run --seed 1 penney.dice         run a script, repeatably
  dice run --report out.html game.dice  also write a page with charts
  dice course 1                         take the first lesson
  dice mark key.dice class/             mark a folder of homework
  dice doc trials                       look something up";

/// A small language for probability: write an experiment once, and get a roll, a simulation or the exact odds.
#[derive(Parser)]
#[command(name = "dice", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub options: Options,
}

impl Arguments {
    /// Clap takes `-d6` for options. To allow it hyphens would make it take a later `--seed` for an expression, so
    /// such a word is hidden behind a space, where the command turns out to be one that takes expressions.
    pub fn read() -> Arguments {
        let shielded = std::env::args_os().map(|word| match word.to_str().and_then(|word| word.strip_prefix('-')) {
            Some(rest) if rest.len() > 1 && !rest.starts_with('-') && !is_count(rest) => format!(" -{rest}").into(),
            _ => word,
        });
        let takes_expressions =
            |read: &Arguments| matches!(read.command, Some(Command::Roll { .. } | Command::Odds { .. }));
        Arguments::try_parse_from(shielded).ok().filter(takes_expressions).unwrap_or_else(Arguments::parse)
    }
}

/// `n3` or `n=3`.
fn is_count(option: &str) -> bool {
    option.strip_prefix('n').is_some_and(|count| !count.starts_with(char::is_alphabetic))
}

#[derive(Subcommand)]
pub enum Command {
    /// Open the interactive prompt
    Repl,
    /// Run a script; `dice FILE.dice` does the same
    Run {
        /// The script, or - for standard input, and then its own arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
        words: Vec<String>,
    },
    /// Run code given on the command line
    Eval {
        #[arg(allow_hyphen_values = true)]
        code: String,
    },
    /// Roll, and show every die
    Roll {
        #[arg(required = true, value_name = "EXPR", allow_negative_numbers = true)]
        expressions: Vec<String>,
        /// How many times to roll each
        #[arg(short = 'n', value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
        times: u64,
    },
    /// Show the exact odds; several expressions go side by side
    Odds {
        #[arg(required = true, value_name = "EXPR", allow_negative_numbers = true)]
        expressions: Vec<String>,
    },
    /// Report errors and warnings without running
    Check {
        #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
        files: Vec<PathBuf>,
    },
    /// Mark the scripts of a class by the checks of a key
    Mark(MarkArguments),
    /// List the lessons of the course, or show one
    Course {
        lesson: Option<String>,
        /// Print its exercises as a worksheet, to save with `> FILE`
        #[arg(long, requires = "lesson")]
        exercises: bool,
        /// Print that worksheet filled in
        #[arg(long, requires = "lesson", conflicts_with = "exercises")]
        solutions: bool,
    },
    /// List the examples, or print one
    Examples { name: Option<String> },
    /// Explain a built-in function or a keyword
    Doc { name: Option<String> },
    /// Serve an editor as its language server
    Lsp {
        /// What some editors add; there is no other way to connect
        #[arg(long, hide = true)]
        stdio: bool,
    },
    #[command(hide = true)]
    Kernel,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    #[command(external_subcommand)]
    Script(Vec<String>),
}

#[derive(Args)]
pub struct MarkArguments {
    /// A script of checks on the names that the students were asked for
    #[arg(value_hint = clap::ValueHint::FilePath)]
    pub key: String,
    #[arg(required = true, value_name = "FILE_OR_FOLDER")]
    pub scripts: Vec<PathBuf>,
    /// A file that the scripts and the key may read; give it once for each
    #[arg(long, value_name = "FILE")]
    pub data: Vec<PathBuf>,
    #[arg(long, hide = true)]
    pub worker: bool,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub struct Options {
    /// Repeat the same rolls, whatever the machine or the threads
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Threads for trials [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// How results are written
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// Also write a page with the script, its output and charts
    #[arg(long, global = true, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Leave the code out of that page, and show its comments as prose
    #[arg(long, global = true)]
    pub handout: bool,
    /// When to use colour
    #[arg(long, global = true, value_enum, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,
    /// Draw with plain ASCII characters
    #[arg(long, global = true)]
    pub ascii: bool,
    /// Stop with an error after this long
    #[arg(long, global = true, value_name = "SECONDS", value_parser = above_zero)]
    pub timeout: Option<f64>,
    /// Multiply the limits on exact odds and on memory
    #[arg(long, global = true, value_name = "N", default_value_t = 1.0, value_parser = above_zero)]
    pub budget: f64,
    /// Print each plan that `exact` tries, with its sizes, on standard error
    #[arg(long, global = true)]
    pub explain: bool,
    /// Keep `exact` from using these strategies
    #[arg(long, global = true, hide = true, value_name = "NAMES", value_delimiter = ',', value_parser = Vec::from_iter(STRATEGIES.map(|(_, name)| name).into_iter().chain(["plain"])))]
    pub without: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

fn above_zero(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| *number > 0.0 && *number <= 1e9).ok_or("give a number above 0, such as 10")
}
