//! The interactive prompt and its `:` commands.

use super::arguments::{Format, Options};
use super::editor::{self, Cancelled, Editor};
use super::runner::{Abort, Runner};
use super::terminal::{self, Stream};
use super::{Status, files};
use crate::diagnostic::{Result, clipped, closest, counted, error};
use crate::encoding;
use crate::eval::Binding;
use crate::ir::tree::{Global, Role};
use crate::render::manual;
use crate::session::Session;
use crate::syntax::token::leading_word;
use crate::value::format;
use std::io::{self, IsTerminal};
use std::path::Path;

/// Each command, its argument, and what it does.
const COMMANDS: [(&str, &str, &str); 7] = [
    ("help", "[NAME]", "list every name, or explain one"),
    ("vars", "", "list your variables and functions"),
    ("load", "FILE", "run a script here, and keep its names"),
    ("save", "FILE", "save the entries that worked, as a script"),
    ("seed", "N", "start the rolls again from a seed"),
    ("reset", "", "forget every variable and function"),
    ("quit", "", "leave (or press Ctrl-D)"),
];

struct Repl {
    runner: Runner,
    /// Without one, lines come straight from standard input.
    editor: Option<Editor>,
    /// The entries that worked.
    script: String,
    has_quit: bool,
}

pub fn run(options: Options) -> Status {
    let names = COMMANDS.map(|(name, ..)| name).to_vec();
    let editor =
        editor::is_usable().then(|| Editor::new(terminal::style(&options, Stream::Output), names).ok()).flatten();
    let mut runner = Runner::new(options);
    runner.session.settings.shows_dice = true;
    runner.watcher.may_force_exit = false;
    if io::stdin().is_terminal() {
        let version = env!("CARGO_PKG_VERSION");
        terminal::to_stderr(&format!(
            "dice {version}. Try 2d6, P(2d6 == 7) or exact {{ 2d6 }}.\n:help lists everything, and :quit leaves.\n"
        ));
    }
    let mut repl = Repl { runner, editor, script: String::new(), has_quit: false };
    let result = repl.converse();
    repl.runner.finish(result, "dice session", &repl.script)
}

impl Repl {
    fn converse(&mut self) -> Result<(), Abort> {
        while !self.has_quit
            && let Some(entry) = self.read()?
        {
            let result = match entry.trim().strip_prefix(':') {
                Some(command) => self.command(command).map_err(|failure| {
                    if terminal::is_closed_pipe(&failure) {
                        return Abort::ClosedPipe;
                    }
                    self.runner.report(&[failure]);
                    Abort::Error
                }),
                None => self.enter("entry", &entry),
            };
            match result {
                Err(Abort::ClosedPipe) => return result,
                // With piped input there is nobody at a prompt to return to.
                Err(Abort::Interrupted) if !io::stdin().is_terminal() => return result,
                Err(Abort::Error) if self.editor.is_none() && editor::is_unfinished(&entry) => return result,
                _ => {}
            }
        }
        Ok(())
    }

    /// `None` at the end of the input.
    fn read(&mut self) -> Result<Option<String>, Abort> {
        if let Some(editor) = &mut self.editor {
            let own_names = self.runner.session.globals().map(|(global, _)| global.declaration.name.clone()).collect();
            return Ok(editor.read(own_names).unwrap_or_else(|Cancelled| Some(String::new())));
        }
        self.runner.watcher.wait_for_input();
        let entry = self.read_lines();
        self.runner.watcher.end();
        entry.map_err(|failure| {
            self.runner.report(&[failure]);
            Abort::Error
        })
    }

    fn read_lines(&self) -> Result<Option<String>> {
        let (terminal, mut entry) = (&self.runner.terminal, String::new());
        let next_line_carries_on = |waiting: &[u8]| {
            let line = String::from_utf8_lossy(&waiting[..waiting.len().min(200)]);
            let line = line.trim_start();
            line.starts_with('.') || ["else", "until"].contains(&leading_word(line))
        };
        while entry.is_empty() || editor::is_unfinished(&entry) || terminal.peek(next_line_carries_on) {
            if io::stdin().is_terminal() {
                terminal.aside(if entry.is_empty() { "> " } else { "  " });
            }
            let Some(line) = terminal.read_line()? else { return Ok((!entry.is_empty()).then_some(entry)) };
            entry.extend([&line, "\n"]);
        }
        Ok(Some(entry))
    }

    fn enter(&mut self, name: &str, code: &str) -> Result<(), Abort> {
        if !code.trim().is_empty() {
            self.runner.run(name, code, 1)?;
            self.script.extend([code.trim_end(), "\n"]);
        }
        Ok(())
    }

    /// What a command says is a result only while results are plain text.
    fn say(&self, text: &str) -> Result<()> {
        if self.runner.options.format == Format::Text {
            self.runner.terminal.write(text)?
        } else {
            self.runner.terminal.aside(text)
        }
        self.runner.terminal.flush()
    }

    fn command(&mut self, line: &str) -> Result<()> {
        let (name, argument) =
            line.split_once(char::is_whitespace).map_or((line, ""), |(name, rest)| (name, rest.trim()));
        let (argument, style) = (argument.trim_matches('"'), terminal::style(&self.runner.options, Stream::Output));
        match (name, argument) {
            ("help" | "h" | "?", "") => {
                let commands =
                    COMMANDS.map(|(name, argument, help)| format!("  {:<14}{help}\n", format!(":{name} {argument}")));
                self.say(&format!("{}\n{}", manual::index(style), commands.concat()))
            }
            ("help" | "h" | "?", name) => self.say(&manual::entry(name, style)?),
            ("vars", _) => self.say(&style.signs(&self.variables())),
            ("load" | "save", "") => {
                Err(error(format!("`:{name}` needs the name of a file")).hint(format!("write `:{name} game.dice`")))
            }
            ("load", path) => {
                // Any failure has been reported, and the prompt goes on.
                let _ = self.enter(path, &encoding::decode(&files::read(path)?, path)?);
                Ok(())
            }
            ("save", path) => self.save(Path::new(path)),
            ("seed", "") => self.say(&format!("the seed is {}\n", self.runner.session.settings.seed)),
            ("seed", seed) => {
                self.runner.session.reseed(
                    seed.parse().map_err(|_| error("a seed is a whole number, 0 or more").hint("write `:seed 42`"))?,
                );
                self.runner.knows_seed = true;
                Ok(())
            }
            ("reset", _) => {
                self.runner.session.forget_everything();
                self.script.clear();
                Ok(())
            }
            ("quit" | "q" | "exit", _) => {
                self.has_quit = true;
                Ok(())
            }
            _ => {
                let meant =
                    closest(name, COMMANDS.map(|(name, ..)| name)).map(|meant| format!("did you mean `:{meant}`?"));
                Err(error(format!("there is no command `:{}`", clipped(name, 40)))
                    .hint(meant.unwrap_or("`:help` lists them".into())))
            }
        }
    }

    fn variables(&self) -> String {
        let session: &Session = &self.runner.session;
        let line = |(global, binding): (&Global, &Binding)| match binding {
            Binding::Value(value) if global.role == Role::Variable => {
                let text = value
                    .as_distribution()
                    .map_or_else(|| format::clipped(value, 60), |d| format!("the distribution of {}", d.name));
                format!("let {} = {text}\n", global.declaration.name)
            }
            _ => {
                let line =
                    clipped(session.sources.holding(global.declaration.span).line_at(global.declaration.span), 70);
                format!("{line}{}\n", if line.ends_with('{') { " … }" } else { "" })
            }
        };
        let lines: String = session.globals().map(line).collect();
        if lines.is_empty() { "nothing is defined yet\n".into() } else { lines }
    }

    fn save(&self, path: &Path) -> Result<()> {
        if path.exists() {
            let question = format!("{} exists. Replace it? (y/n) ", path.display());
            let answer = self.editor.as_ref().and_then(|_| editor::ask(&question).ok().flatten());
            if !answer.is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())) {
                return Err(error(format!("{} already exists, and was left as it is", path.display()))
                    .hint("save under another name"));
            }
        }
        files::write_whole(path, &self.script)?;
        self.runner.terminal.aside(&format!(
            "saved {} to {}\n",
            counted(self.script.lines().count(), "line"),
            path.display()
        ));
        Ok(())
    }
}
