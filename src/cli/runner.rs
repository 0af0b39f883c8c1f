//! Runs entries against the real terminal, and reports what went wrong.

use super::arguments::Options;
use super::files;
use super::stopping::{Reason, Status};
use super::streams::{self, Stream};
use super::terminal::Terminal;
use super::watcher::Watcher;
use crate::diagnostic::{Diagnostic, clipped, warning};
use crate::eval::Settings;
use crate::host::Frontend;
use crate::host::locked;
use crate::render::report;
use crate::session::Session;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

/// An entry has failed, and the user has been told why.
#[derive(Clone, Copy, PartialEq)]
pub enum Abort {
    Error,
    Interrupted,
    /// Nobody is reading the output any more.
    ClosedPipe,
}

pub struct Runner {
    pub session: Session,
    pub terminal: Arc<Terminal>,
    pub watcher: Watcher,
    pub options: Options,
    /// Whether the user chose the seed, or has been told it.
    pub knows_seed: bool,
}

impl Runner {
    pub fn new(options: Options) -> Runner {
        // Short enough to copy from the screen. The keys of a new hasher come from the system's entropy.
        let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000_000);
        let settings = Settings {
            threads: options.threads.map(usize::from),
            budget: options.budget,
            explains: options.explain,
            without: options.without.clone(),
            ..Settings::with_seed(seed)
        };
        let terminal = Arc::new(Terminal::new(&options));
        let watcher = Watcher::start(&terminal, &options);
        Runner { session: Session::new(settings), terminal, watcher, knows_seed: options.seed.is_some(), options }
    }

    pub fn report(&self, diagnostics: &[Diagnostic]) {
        if !diagnostics.is_empty() {
            self.terminal.aside(&report::all(
                diagnostics,
                &self.session.sources,
                streams::style(&self.options, Stream::Errors),
            ));
        }
    }

    /// Reports the errors, unless nobody is reading any more.
    pub fn fail(&self, errors: &[Diagnostic]) -> Abort {
        if errors.iter().any(streams::is_closed_pipe) {
            return Abort::ClosedPipe;
        }
        self.report(errors);
        Abort::Error
    }

    pub fn run(&mut self, name: &str, text: &str, times: u64) -> Result<(), Abort> {
        self.watcher.begin();
        let checked = self.session.check_with(name, text, &|path| self.terminal.read_file(path));
        let result = checked.map_err(|errors| self.fail(&errors)).map(|entry| {
            self.report(&entry.warnings);
            self.report(self.unread_arguments().as_slice());
            self.session.run(entry, times, &*self.terminal)
        });
        let reason = self.watcher.end();
        let result = result?.and(self.terminal.finish());
        if self.terminal.has_simulated() && !std::mem::replace(&mut self.knows_seed, true) && result.is_ok() {
            let seed = self.session.settings.seed;
            self.terminal.aside(&format!("seed {seed} (run with --seed {seed} to repeat these results)\n"));
        }
        result.map_err(|failure| match self.fail(&[failure]) {
            Abort::Error if reason == Some(Reason::Interrupt) => Abort::Interrupted,
            abort => abort,
        })
    }

    /// Every word after a script's name is the script's own, so an option or a second script there would be lost.
    fn unread_arguments(&self) -> Option<Diagnostic> {
        let words = &self.session.settings.arguments;
        if words.is_empty() || self.session.reads_arguments() {
            return None;
        }
        let all = words.join(" ");
        let hint = match words.iter().position(|word| word.starts_with("--")) {
            Some(option) => format!("options go before the file: `dice run {} FILE`", words[option..].join(" ")),
            None => "`dice run` runs one script, and hands it the words after its name as `args`".into(),
        };
        Some(warning(format!("`{}` has no effect, as this script never reads `args`", clipped(&all, 200))).hint(hint))
    }

    pub fn run_whole(mut self, name: &str, text: &str) -> Status {
        if self.options.handout {
            self.terminal.make_handout(text);
        }
        let result = self.run(name, text, 1);
        self.finish(result, name, text)
    }

    /// Writes the page, if one was asked for and the run went well.
    pub fn finish(self, result: Result<(), Abort>, title: &str, script: &str) -> Status {
        let as_checked = if self.session.score.wrong > 0 { Status::Failure } else { Status::Success };
        match (result, self.options.report.as_ref().zip(self.terminal.take_page())) {
            (Ok(()) | Err(Abort::ClosedPipe), Some((path, page))) => {
                let written = files::refuse_replacing(path, &*locked(&self.terminal.files_read))
                    .and_then(|()| files::write_whole(path, &page.finish(title, script, self.session.settings.seed)));
                written.map_err(|failure| self.report(&[failure])).map_or(Status::Failure, |()| as_checked)
            }
            (Ok(()) | Err(Abort::ClosedPipe), _) => as_checked,
            (Err(Abort::Error), _) => Status::Failure,
            (Err(Abort::Interrupted), _) => Status::Interrupted,
        }
    }
}
