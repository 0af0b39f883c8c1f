//! The interactive prompt and its `:` commands.

use super::arguments::{Format, Options};
use super::editor::{self, Typed};
use super::files;
use super::runner::{Abort, Runner};
use super::stopping::Status;
use super::streams::{self, Stream};
use crate::diagnostic::{Result, clipped, closest, counted, error};
use crate::host::Frontend;
use crate::host::locked;
use crate::ide;
use crate::render::manual;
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
    /// Those that worked.
    entries: Vec<String>,
    has_quit: bool,
}

pub fn run(options: Options) -> Status {
    let mut runner = Runner::new(options);
    runner.session.settings.shows_dice = true;
    runner.terminal.editor.iter().for_each(|editor| locked(editor).open_history());
    runner.watcher.may_force_exit = false;
    if io::stdin().is_terminal() {
        let version = env!("CARGO_PKG_VERSION");
        streams::to_stderr(&format!(
            "dice {version}. Try 2d6, P(2d6 == 7) or exact {{ 2d6 }}.\n:help lists everything, and :quit leaves.\n"
        ));
    }
    let mut repl = Repl { runner, entries: Vec::new(), has_quit: false };
    let result = repl.converse();
    repl.runner.finish(result, "dice session", &ide::as_script(&repl.entries).0)
}

impl Repl {
    fn converse(&mut self) -> Result<(), Abort> {
        while !self.has_quit
            && let Some(entry) = self.read()?
        {
            let result = match entry.trim().strip_prefix(':') {
                Some(command) => self.command(command).map_err(|failure| self.runner.fail(&[failure])),
                None => self.enter("entry", &entry),
            };
            match result {
                Err(Abort::ClosedPipe) => return result,
                // With piped input there is nobody at a prompt to return to.
                Err(Abort::Interrupted) if !io::stdin().is_terminal() => return result,
                Err(Abort::Error) if self.runner.terminal.editor.is_none() && editor::is_unfinished(&entry) => {
                    return result;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `None` at the end of the input.
    fn read(&mut self) -> Result<Option<String>, Abort> {
        let entry = if let Some(editor) = &self.runner.terminal.editor {
            let commands = COMMANDS.map(|(name, ..)| name).to_vec();
            locked(editor).read(commands, self.runner.session.names()).map(|typed| match typed {
                Typed::Text(entry) => Some(entry),
                Typed::Cancelled => Some(String::new()),
                Typed::End => None,
            })
        } else {
            self.runner.watcher.wait_for_input();
            let entry = self.read_lines();
            self.runner.watcher.end();
            entry
        };
        entry.map_err(|failure| self.runner.fail(&[failure]))
    }

    fn read_lines(&self) -> Result<Option<String>> {
        let (terminal, mut entry) = (&self.runner.terminal, String::new());
        let next_line_carries_on =
            |next: &[u8]| ide::carries_on(&String::from_utf8_lossy(&next[..next.len().min(200)]));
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
            self.entries.push(code.into());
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
        let (argument, style) = (argument.trim_matches('"'), streams::style(&self.runner.options, Stream::Output));
        match (name, argument) {
            ("help" | "h" | "?", "") => {
                let commands =
                    COMMANDS.map(|(name, argument, help)| format!("  {:<14}{help}\n", format!(":{name} {argument}")));
                self.say(&format!("{}\n{}", manual::index(style), commands.concat()))
            }
            ("help" | "h" | "?", name) => self.say(&manual::entry(name, style)?),
            ("vars", _) => self.say(&style.signs(&ide::definitions(&self.runner.session))),
            ("load" | "save", "") => {
                Err(error(format!("`:{name}` needs the name of a file")).hint(format!("write `:{name} game.dice`")))
            }
            ("load", path) => {
                let path = files::typed_path(path);
                // Any failure has been reported, and the prompt goes on.
                let _ = self.enter(&path, &files::decode_script(&self.runner.terminal.read_file(&path)?, &path)?);
                Ok(())
            }
            ("save", path) => self.save(Path::new(&files::typed_path(path))),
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
                self.runner.terminal.warned.forget();
                self.entries.clear();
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

    fn save(&self, path: &Path) -> Result<()> {
        if path.exists() {
            let question = format!("{} exists. Replace it? (y/n) ", path.display());
            let answer =
                self.runner.terminal.editor.as_ref().map(|editor| locked(editor).ask(&question)).transpose()?;
            if !matches!(answer, Some(Typed::Text(answer)) if ["y", "yes"].contains(&&*answer.trim().to_lowercase())) {
                return Err(error(format!("{} already exists, and was left as it is", path.display()))
                    .hint("save under another name"));
            }
        }
        let (script, renamings) = ide::as_script(&self.entries);
        files::write_whole(path, &script)?;
        self.runner.terminal.aside(&format!(
            "saved {} to {}\n",
            counted(script.lines().count(), "line"),
            path.display()
        ));
        self.runner.report(&renamings);
        Ok(())
    }
}
