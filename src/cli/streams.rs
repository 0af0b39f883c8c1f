//! Standard output and standard error: what they can show, and how writing to them fails.

use super::arguments::Options;
use super::stopping::Status;
use crate::diagnostic::{Diagnostic, Failure, Result, error};
use crate::render::{Style, report};
use crate::sources::Sources;
use clap::ColorChoice;
use console::Term;
use std::io::{self, Write};

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Errors,
}

/// Asked anew each time, since the window may have been resized.
pub fn style(options: &Options, stream: Stream) -> Style {
    let console = if matches!(stream, Stream::Output) { Term::stdout() } else { Term::stderr() };
    // Asking a Windows console whether it knows escape codes is what turns them on.
    let is_unable = cfg!(windows) && !console.features().colors_supported();
    let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) || is_dumb();
    let asked = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|_| matches!(stream, Stream::Output));
    Style {
        columns: console
            .size_checked()
            .map(|(_, width)| width.into())
            .or_else(asked)
            .map(|columns: usize| columns.min(1_000)),
        has_color: options.color == ColorChoice::Always
            || options.color == ColorChoice::Auto && console.is_term() && !is_declined && !is_unable,
        is_ascii: options.ascii,
    }
}

pub fn is_dumb() -> bool {
    std::env::var_os("TERM").is_some_and(|name| name == "dumb")
}

pub fn to_stdout(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).map_err(unwritable)
}

/// If standard error is gone, there is nobody left to tell.
pub fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn unwritable(cause: io::Error) -> Diagnostic {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::Stopped.into(),
        kind => error(format!("cannot write the output: {kind}")).because(Failure::Stopped),
    }
}

pub fn is_closed_pipe(failure: &Diagnostic) -> bool {
    failure.cause == Failure::Stopped && failure.message.is_empty()
}

/// Reports what was found, unless that is only that nobody is reading any more.
pub fn tell(options: &Options, found: &[Diagnostic], sources: &Sources) -> Status {
    if found.iter().any(is_closed_pipe) {
        return Status::Success;
    }
    to_stderr(&report::all(found, sources, style(options, Stream::Errors)));
    if found.iter().all(Diagnostic::is_warning) { Status::Success } else { Status::Failure }
}
