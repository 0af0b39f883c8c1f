//! What each command does.

use super::arguments::{Arguments, Command, MarkArguments, Options};
use super::runner::Runner;
use super::stopping::Status;
use super::streams::{self, Stream};
use super::{files, kernel, lsp, marking, repl};
use crate::diagnostic::{Diagnostic, Result, closest, error};
use crate::eval::Settings;
use crate::render::manual;
use crate::session::{Analysis, Session};
use crate::sources::Sources;
use crate::{course, examples};
use clap::CommandFactory;

pub fn dispatch(Arguments { command, options }: Arguments) -> Status {
    let style = streams::style(&options, Stream::Output);
    let command = command.unwrap_or(Command::Repl);
    let script_path = if let Command::Run { words } | Command::Script(words) = &command { words.first() } else { None };
    if let Some(Err(refusal)) = options.report.as_ref().map(|report| files::refuse_replacing(report, script_path)) {
        return print(&options, Err(refusal));
    }
    if options.handout && options.report.is_none() {
        return print(&options, Err(error("a hand-out is a kind of report").hint("add `--report sheet.html`")));
    }
    match command {
        Command::Repl => repl::run(options),
        Command::Run { words } => script(options, words),
        Command::Script(words) if words[0].ends_with(".dice") || std::path::Path::new(&words[0]).is_file() => {
            script(options, words)
        }
        Command::Script(words) => unknown_command(&words[0]),
        Command::Eval { code } => Runner::new(options).run_whole("code", &code),
        Command::Roll { expressions, times } => roll(options, &rejoined(expressions), times),
        Command::Odds { expressions } => odds(options, &rejoined(expressions)),
        Command::Check { files } => {
            let statuses = files::matching(files).into_iter().map(|path| check(&options, &path.to_string_lossy()));
            statuses.max().unwrap_or(Status::Success)
        }
        Command::Mark(arguments) => {
            let (scripts, data) = (files::matching(arguments.scripts), files::matching(arguments.data));
            marking::run(&MarkArguments { scripts, data, ..arguments }, &options)
        }
        Command::Lsp { .. } => lsp::run(),
        Command::Kernel => kernel::run(options),
        Command::Course { lesson: None, .. } => {
            print(&options, Ok(course::list() + "\n`dice course 1` shows the first.\n"))
        }
        Command::Course { lesson: Some(name), exercises, solutions } => {
            let shown = |lesson: &course::Lesson| match (exercises, solutions) {
                (true, _) => lesson.worksheet(),
                (_, true) => lesson.solved_worksheet(),
                _ => format!(
                    "{}Save these exercises with `dice course {} --exercises > lesson.dice`.\n",
                    lesson.text(),
                    lesson.number()
                ),
            };
            print(&options, course::find(&name).map(shown))
        }
        Command::Examples { name: None } => print(&options, Ok(examples::list())),
        Command::Examples { name: Some(name) } => print(&options, examples::find(&name).map(String::from)),
        Command::Doc { name: None } => {
            print(&options, Ok(manual::index(style) + "\n`dice doc NAME` explains one, with an example.\n"))
        }
        Command::Doc { name: Some(name) } => print(&options, manual::entry(&name, style)),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "dice", &mut script);
            print(&options, Ok(String::from_utf8_lossy(&script).into()))
        }
    }
}

fn print(options: &Options, text: Result<String>) -> Status {
    let shown = text.and_then(|text| streams::to_stdout(&text));
    streams::tell(options, shown.err().as_slice(), &Sources::default())
}

fn unknown_command(word: &str) -> Status {
    let mut command = Arguments::command();
    let tip = match closest(word, command.get_subcommands().filter(|it| !it.is_hide_set()).map(clap::Command::get_name))
    {
        Some(meant) => format!("did you mean `dice {meant}`?"),
        None => format!("to roll it, write `dice roll '{word}'`; to run a script, `dice run FILE`"),
    };
    command
        .error(
            clap::error::ErrorKind::InvalidSubcommand,
            format!("`{word}` is not a command or a script\n\n  tip: {tip}"),
        )
        .exit()
}

fn script(options: Options, mut words: Vec<String>) -> Status {
    let path = words.remove(0);
    match files::read_script(&path) {
        Ok(text) => {
            let mut runner = Runner::new(options);
            runner.session.settings.arguments = words;
            runner.run_whole(files::display_name(&path), &text)
        }
        Err(failure) => print(&options, Err(failure)),
    }
}

fn check(options: &Options, path: &str) -> Status {
    match files::read_script(path) {
        Ok(text) => tell(options, &analyze(files::display_name(path), &text)),
        Err(failure) => print(options, Err(failure)),
    }
}

fn analyze(name: &str, text: &str) -> Analysis {
    Session::new(Settings::with_seed(0)).analyze(name, text, &files::read)
}

fn tell(options: &Options, Analysis { found, sources, .. }: &Analysis) -> Status {
    streams::tell(options, found, sources)
}

/// A shell splits `2d6 + 3` into three words, which are one expression.
fn rejoined(words: Vec<String>) -> Vec<String> {
    let is_sign = |character| "+-*/^<>=".contains(character);
    let mut expressions: Vec<String> = Vec::new();
    for word in words.iter().map(|word| word.trim_start()) {
        match expressions.last_mut() {
            Some(last) if last.ends_with(is_sign) || word.starts_with(is_sign) => last.extend([" ", word]),
            _ => expressions.push(word.into()),
        }
    }
    expressions
}

fn roll(options: Options, expressions: &[String], times: u64) -> Status {
    let mut runner = Runner::new(options);
    runner.session.settings.shows_dice = true;
    let result = expressions.iter().try_for_each(|expression| runner.run("roll", expression, times));
    runner.finish(result, "dice roll", &expressions.join("\n"))
}

fn odds(options: Options, expressions: &[String]) -> Status {
    // Checked as they were typed, so that a slip is not shown inside code that the user never wrote.
    let mut checked = expressions.iter().map(|expression| analyze("odds", expression));
    if let Some(faulty) = checked.find(|analysis| !analysis.found.iter().all(Diagnostic::is_warning)) {
        return tell(&options, &faulty);
    }
    let mut runner = Runner::new(options);
    let blocks =
        expressions.iter().map(|code| format!("exact {{ {code}{}}}", if code.contains('#') { "\n" } else { " " }));
    let code = format!("show({})", blocks.collect::<Vec<_>>().join(", "));
    let result = runner.run("odds", &code, 1);
    runner.finish(result, "dice odds", &code)
}
