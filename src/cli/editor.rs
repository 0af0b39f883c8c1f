//! The line editor and its history. What it knows of the language, it asks of `ide`.

use super::streams;
use crate::diagnostic::{Result, error};
use crate::ide;
use crate::render::{Style, manual, paint};
use rustyline::completion::{Completer, FilenameCompleter, unescape};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context};
use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

const MOST_HISTORY: usize = 10_000;

pub enum Typed {
    Text(String),
    /// Ctrl-D.
    End,
    /// Ctrl-C.
    Cancelled,
}

/// Anywhere else rustyline would write its prompt to standard output, or drop an unfinished entry.
pub fn is_usable() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && !streams::is_dumb()
}

pub struct Editor {
    editor: rustyline::Editor<Helper, FileHistory>,
    style: Style,
    history: Option<PathBuf>,
    /// The rest of several lines that were pasted as one answer.
    pasted: VecDeque<String>,
}

fn history_path() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let mut folders = ["XDG_STATE_HOME", "LOCALAPPDATA"].into_iter().filter_map(variable);
    let state = folders.find(|path| path.is_absolute()).or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    variable("DICE_HISTORY").or_else(|| Some(state?.join("dice").join("history")))
}

impl Editor {
    pub fn new(style: Style) -> Option<Editor> {
        let colors = if style.has_color { ColorMode::Forced } else { ColorMode::Disabled };
        let config = Config::builder().completion_type(CompletionType::List).color_mode(colors);
        let editor = rustyline::Editor::with_config(config.max_history_size(MOST_HISTORY).ok()?.build()).ok()?;
        Some(Editor { editor, style, history: None, pasted: VecDeque::new() })
    }

    /// A history that cannot be read is left alone, and never written over.
    pub fn open_history(&mut self) {
        self.history = history_path().filter(|path| !path.exists() || self.editor.load_history(path).is_ok());
    }

    fn readline(&mut self, prompt: &str, helper: Option<Helper>) -> Result<Typed> {
        self.editor.set_helper(helper);
        loop {
            return match self.editor.readline(prompt) {
                Ok(text) => Ok(Typed::Text(text)),
                Err(ReadlineError::Eof) => Ok(Typed::End),
                Err(ReadlineError::Interrupted) => Ok(Typed::Cancelled),
                Err(ReadlineError::Io(cause)) if cause.kind() == io::ErrorKind::InvalidData => {
                    streams::to_stderr(
                        "That key is not UTF-8, so the line was dropped: check the terminal's encoding.\n",
                    );
                    continue;
                }
                Err(cause) => Err(error(format!("cannot read from the terminal: {cause}"))),
            };
        }
    }

    /// One plain line.
    pub fn ask(&mut self, prompt: &str) -> Result<Typed> {
        if self.pasted.is_empty() {
            match self.readline(prompt, None)? {
                Typed::Text(text) => self.pasted.extend(text.lines().map(String::from)),
                other => return Ok(other),
            }
        }
        Ok(Typed::Text(self.pasted.pop_front().unwrap_or_default()))
    }

    /// A whole entry.
    pub fn read(&mut self, commands: Vec<&'static str>, own_names: Vec<String>) -> Result<Typed> {
        self.pasted.clear();
        let typed = self.readline("> ", Some(Helper { style: self.style, commands, own_names }))?;
        if let Typed::Text(entry) = &typed
            && !entry.trim().is_empty()
        {
            // The prompt works as well without a history, so a full or read-only disk is no error.
            let _ = self.editor.add_history_entry(entry);
            if let Some(path) = &self.history {
                let _ = path.parent().map(std::fs::create_dir_all);
                let _ = self.editor.append_history(path);
            }
        }
        Ok(typed)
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
    type Candidate = String;

    fn complete(&self, line: &str, position: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let before = &line[..position];
        if let Some(path) = before.strip_prefix(":load ").or(before.strip_prefix(":save ")) {
            // The path is all the rest of the line, as if it stood in quotes.
            let path = path.trim_start_matches([' ', '"', '\'']);
            let (_, found) = FilenameCompleter::new().complete_path(&format!("\"{path}"), 1 + path.len())?;
            let plain = found.iter().map(|pair| unescape(&pair.replacement, Some('\\')).into());
            return Ok((position - path.len(), plain.collect()));
        }
        Ok(match before.strip_prefix(':') {
            Some(typed) if !typed.contains(' ') => {
                (1, self.commands.iter().filter(|name| name.starts_with(typed)).map(|&name| name.into()).collect())
            }
            _ if before.rsplit('\n').next().is_some_and(|line| line.trim().is_empty()) => (position, vec!["  ".into()]),
            _ => ide::completions(line, position, &self.own_names),
        })
    }
}

impl Highlighter for Helper {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if line.starts_with(':') { line.into() } else { manual::colored(line, self.style).into() }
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
    !entry.trim_start().starts_with(':') && ide::is_unfinished(entry)
}
