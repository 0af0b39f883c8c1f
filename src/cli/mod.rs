//! The `dice` command: the only code that touches files, the clock, the terminal or entropy.

mod arguments;
mod commands;
mod editor;
mod files;
mod kernel;
mod lsp;
mod marking;
mod repl;
mod runner;
mod stopping;
mod streams;
mod terminal;
mod watcher;

use crate::session::on_large_stack;
use std::process::ExitCode;
use stopping::Status;

pub fn main() -> ExitCode {
    let arguments = arguments::Arguments::read();
    let status = on_large_stack(|| commands::dispatch(arguments)).unwrap_or_else(|failure| {
        streams::to_stderr(&format!("Error: there is not enough memory to start ({failure})\n"));
        Status::Failure
    });
    if status == Status::Interrupted { status.exit() } else { ExitCode::from(status as u8) }
}
