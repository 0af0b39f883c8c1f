//! The line editor: history, highlighting, completion, and knowing when an entry is unfinished.

use super::terminal;
use crate::library::{self, keywords};
use crate::render::{Style, highlight, paint};
use crate::syntax::lexer;
use crate::syntax::token::is_word_character;
use rustyline::completion::{Completer, FilenameCompleter, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context, DefaultEditor};
use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

const MOST_HISTORY: usize = 10_000;

/// The user pressed Ctrl-C.
pub struct Cancelled;

/// Anywhere else rustyline would write its prompt to standard output, or drop an unfinished entry.
pub fn is_usable() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && !terminal::is_dumb()
}

fn answer(line: rustyline::Result<String>) -> Result<Option<String>, Cancelled> {
    if matches!(line, Err(ReadlineError::Interrupted)) { Err(Cancelled) } else { Ok(line.ok()) }
}

/// One plain line, or `None` after Ctrl-D.
pub fn ask(prompt: &str) -> Result<Option<String>, Cancelled> {
    answer(DefaultEditor::new().and_then(|mut editor| editor.readline(prompt)))
}

pub struct Editor {
    editor: rustyline::Editor<Helper, FileHistory>,
    history: Option<PathBuf>,
}

fn history_path() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let state = variable("XDG_STATE_HOME")
        .or_else(|| variable("LOCALAPPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    variable("DICE_HISTORY").or_else(|| Some(state?.join("dice").join("history")))
}

impl Editor {
    pub fn new(style: Style, commands: Vec<&'static str>) -> rustyline::Result<Editor> {
        let colors = if style.has_color { ColorMode::Forced } else { ColorMode::Disabled };
        let config = Config::builder()
            .max_history_size(MOST_HISTORY)?
            .completion_type(CompletionType::List)
            .color_mode(colors)
            .build();
        let mut editor = rustyline::Editor::with_config(config)?;
        editor.set_helper(Some(Helper { style, commands, own_names: Vec::new() }));
        // A history that cannot be read is left alone, and never written over.
        let history = history_path().filter(|path| !path.exists() || editor.load_history(path).is_ok());
        Ok(Editor { editor, history })
    }

    /// A whole entry, or `None` after Ctrl-D.
    pub fn read(&mut self, own_names: Vec<String>) -> Result<Option<String>, Cancelled> {
        self.editor.helper_mut().into_iter().for_each(|helper| helper.own_names.clone_from(&own_names));
        let entry = answer(self.editor.readline("> "))?;
        if let Some(entry) = entry.as_ref().filter(|entry| !entry.trim().is_empty()) {
            // The prompt works as well without a history, so a full or read-only disk is no error.
            let _ = self.editor.add_history_entry(entry);
            if let Some(path) = &self.history {
                let _ = path.parent().map(std::fs::create_dir_all);
                let _ = self.editor.append_history(path);
            }
        }
        Ok(entry)
    }
}

struct Helper {
    style: Style,
    commands: Vec<&'static str>,
    own_names: Vec<String>,
}

impl rustyline::Helper for Helper {}

/// A hint that the right arrow does not type in.
struct Aside(String);

impl rustyline::hint::Hint for Aside {
    fn display(&self) -> &str {
        &self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = Aside;

    /// There is no second prompt, so an unfinished entry would otherwise look like a hang.
    fn hint(&self, entry: &str, position: usize, _: &Context) -> Option<Aside> {
        let is_waiting = position == entry.len() && entry.ends_with('\n') && is_unfinished(entry);
        is_waiting.then(|| Aside(self.style.signs("… go on, or press Ctrl-C to drop this entry")))
    }
}

impl Completer for Helper {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = &line[..position];
        if before.starts_with(":load ") || before.starts_with(":save ") {
            return FilenameCompleter::new().complete_path(line, position);
        }
        let start = before.trim_end_matches(is_word_character).len();
        let typed = &before[start..];
        let words = keywords::KEYWORDS.iter().skip(1).flat_map(|keyword| keyword.names.iter().copied());
        let mut names: Vec<&str> = match &before[..start] {
            ":" => self.commands.clone(),
            indent if typed.is_empty() && indent.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) => {
                vec!["  "]
            }
            _ => library::names().chain(words).chain(self.own_names.iter().map(String::as_str)).collect(),
        };
        names.retain(|name| name.starts_with(typed));
        names.sort_unstable();
        names.dedup();
        Ok((start, names.into_iter().map(|name| Pair { display: name.into(), replacement: name.into() }).collect()))
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if line.starts_with(':') { line.into() } else { highlight::for_terminal(line, self.style).into() }
    }

    fn highlight_prompt<'b, 's: 'b, 'p: 'b>(&'s self, prompt: &'p str, _: bool) -> Cow<'b, str> {
        self.style.paint(paint::BOLD, prompt).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        self.style.paint(paint::DIM, hint).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        // Two empty lines give up on an entry, and get the report that says what was left open.
        let goes_on = is_unfinished(context.input()) && !context.input().ends_with("\n\n");
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

pub fn is_unfinished(entry: &str) -> bool {
    !entry.trim_start().starts_with(':') && lexer::lex(entry, 0).unfinished
}
