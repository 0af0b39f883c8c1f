//! The library's public face. It is kept tiny, because every item here is a promise to later versions.

use crate::diagnostic::{self, Diagnostic, Failure, error};
use crate::eval::Settings;
use crate::host::{self, Event, Frontend, Warned};
use crate::ide::Problem;
use crate::render::{self, Style};
use crate::session::{Session, no_files, on_large_stack};
use crate::sources::Sources;
use std::{fmt, io};

/// Everything that a script can reach of the world. Trials may call it from several threads.
pub trait Host: Sync {
    /// Takes what the script prints or shows, as whole lines of plain text.
    fn write(&self, text: &str);

    /// Takes what the script prints or shows, for a host that wants more than `write` gets.
    fn show(&self, output: &Output) {
        self.write(&output.to_string());
    }

    /// Takes the report of something that runs but is likely a mistake.
    fn warn(&self, _report: &str) {}

    /// The answer to `input(prompt)`, or `None` if there is none.
    fn input(&self, _prompt: &str) -> Option<String> {
        None
    }

    /// The bytes of a file, for `use`, `read_lines` and `read_table`.
    fn read_file(&self, _path: &str) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Asked many times a second; `true` ends the run with an error. A limit on time or memory belongs here.
    fn should_stop(&self) -> bool {
        false
    }
}

/// One thing that a script prints or shows. It displays as whole lines of plain text.
pub struct Output(Event);

impl Output {
    /// The objects that `--format json` writes, one to a line.
    pub fn json(&self) -> String {
        render::json::event(&self.0)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&render::text::event(&self.0, Style::PLAIN))
    }
}

/// Runs scripts one after another. Each sees the variables and functions of those before it.
///
/// Without the `threads` feature, scripts run on the caller's stack, of which the deepest need 160 MiB.
pub struct Interpreter(Session);

/// Why a script failed. It displays as the report to show its author.
#[derive(Debug)]
pub struct Error(String, Vec<Problem>);

impl Error {
    /// The errors in the report, as data.
    pub fn problems(&self) -> &[Problem] {
        &self.1
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl Interpreter {
    /// A seed gives the same rolls on every machine, within one version.
    pub fn new(seed: u64) -> Interpreter {
        Interpreter(Session::new(Settings::with_seed(seed)))
    }

    /// `name` is what reports call the script, and the path from which a `use` starts. After an error, every variable is as it was before.
    pub fn run(&mut self, name: &str, script: &str, host: &dyn Host) -> Result<(), Error> {
        let session = &mut self.0;
        let report = |session: &Session, found: &[Diagnostic]| {
            let problems = found.iter().map(|diagnostic| Problem::new(diagnostic, &session.sources));
            Error(render::report::all(found, &session.sources, Style::PLAIN), problems.collect())
        };
        let run = move || {
            let adapter = Adapter(host, Warned::default());
            let entry = session.check_with(name, script, &|path| adapter.read_file(path));
            let entry = entry.map_err(|errors| report(session, &errors))?;
            entry.warnings.chunks(1).for_each(|warning| host.warn(&report(session, warning).0));
            session.run(entry, 1, &adapter).map_err(|failure| report(session, &[failure]))
        };
        on_large_stack(run).map_err(no_thread)?
    }

    /// The errors and warnings that can be seen in a script without running it. It can `use` no file.
    pub fn check(&self, script: &str) -> Result<Vec<Problem>, Error> {
        on_large_stack(|| self.0.analyze("code", script, &no_files).problems()).map_err(no_thread)
    }
}

fn no_thread(cause: io::Error) -> Error {
    Error(format!("cannot start a thread: {cause}"), Vec::new())
}

struct Adapter<'a>(&'a dyn Host, Warned);

impl Frontend for Adapter<'_> {
    fn emit(&self, event: Event) -> diagnostic::Result<()> {
        self.0.show(&Output(event));
        Ok(())
    }

    fn warn(&self, warning: &Diagnostic, sources: &Sources) {
        if self.1.is_new(warning) {
            self.0.warn(&render::report::all(std::slice::from_ref(warning), sources, Style::PLAIN));
        }
    }

    fn input(&self, prompt: &str) -> diagnostic::Result<String> {
        self.0.input(prompt).ok_or_else(host::no_input)
    }

    fn read_file(&self, path: &str) -> diagnostic::Result<Vec<u8>> {
        self.0.read_file(path).map_err(|cause| host::unreadable(path, &cause))
    }

    fn check_in(&self) -> diagnostic::Result<()> {
        if self.0.should_stop() { Err(error("the run was stopped").because(Failure::Stopped)) } else { Ok(()) }
    }
}
