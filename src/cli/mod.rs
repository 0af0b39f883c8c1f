//! The `dice` command: the only code that touches files, the clock, the terminal or entropy.

mod arguments;
mod commands;
mod editor;
mod examples;
mod files;
mod repl;
mod runner;
mod terminal;
mod watcher;

use crate::session::on_large_stack;
use clap::Parser;
use std::process::ExitCode;

/// The exit status. Clap exits with 2 by itself, for a wrong command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    Failure = 1,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let arguments = arguments::Arguments::parse();
    let status = on_large_stack(|| commands::dispatch(arguments)).unwrap_or_else(|failure| {
        terminal::to_stderr(&format!("Error: there is not enough memory to start ({failure})\n"));
        Status::Failure
    });
    ExitCode::from(status as u8)
}
