//! The real host. Results go to standard output, and everything else to standard error.

use super::arguments::{Format, Options};
use super::watcher::{Reason, Signals};
use super::{editor, files};
use crate::diagnostic::{Diagnostic, Failure, Result, error};
use crate::encoding;
use crate::host::{self, Event, Frontend};
use crate::limits;
use crate::render::html::Page;
use crate::render::{Style, csv, json, text};
use clap::ColorChoice;
use indicatif::ProgressBar;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Stdin, Stdout, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Errors,
}

/// Asked anew each time, since the window may have been resized.
pub fn style(options: &Options, stream: Stream) -> Style {
    let (is_terminal, size) = match stream {
        Stream::Output => (io::stdout().is_terminal(), terminal_size::terminal_size_of(io::stdout())),
        Stream::Errors => (io::stderr().is_terminal(), terminal_size::terminal_size_of(io::stderr())),
    };
    let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) || is_dumb();
    let asked = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|_| matches!(stream, Stream::Output));
    Style {
        columns: size.map(|(width, _)| width.0.into()).or_else(asked).map(|columns: usize| columns.min(1_000)),
        has_color: options.color == ColorChoice::Always
            || options.color == ColorChoice::Auto && is_terminal && !is_declined,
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

fn unwritable(cause: io::Error) -> Diagnostic {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Failure::Stopped.into(),
        kind => error(format!("cannot write the output: {kind}")).because(Failure::Stopped),
    }
}

pub fn is_closed_pipe(failure: &Diagnostic) -> bool {
    failure.cause == Failure::Stopped && failure.message.is_empty()
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Terminal {
    options: Options,
    is_interactive: bool,
    pub screen: Mutex<Screen>,
    keyboard: Mutex<BufReader<Stdin>>,
    page: Mutex<Option<Page>>,
    pub signals: Signals,
}

/// One lock covers both, so that the bar never lands in the middle of a result.
pub struct Screen {
    pub output: BufWriter<Stdout>,
    pub bar: Option<ProgressBar>,
}

impl Screen {
    pub fn clear_bar(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }
}

impl Terminal {
    pub fn new(options: &Options) -> Terminal {
        let mut output = BufWriter::with_capacity(1 << 16, io::stdout());
        if options.format == Format::Csv {
            // It only goes into the buffer.
            let _ = output.write_all(csv::HEADER.as_bytes());
        }
        Terminal {
            options: options.clone(),
            is_interactive: io::stdout().is_terminal(),
            screen: Mutex::new(Screen { output, bar: None }),
            keyboard: Mutex::new(BufReader::new(io::stdin())),
            page: Mutex::new(options.report.as_ref().map(|_| Page::default())),
            signals: Signals::default(),
        }
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let mut screen = locked(&self.screen);
        if self.is_interactive {
            screen.clear_bar();
            self.signals.has_drawn.store(true, Relaxed);
        }
        screen
            .output
            .write_all(text.as_bytes())
            .and_then(|()| if self.is_interactive { screen.output.flush() } else { Ok(()) })
            .map_err(unwritable)
    }

    pub fn flush(&self) -> Result<()> {
        let mut screen = locked(&self.screen);
        screen.clear_bar();
        screen.output.flush().map_err(unwritable)
    }

    /// Writes to standard error, after the results so far. A failure to write those shows at the next flush.
    pub fn aside(&self, text: &str) {
        let _ = self.flush();
        to_stderr(text);
    }

    pub fn take_page(&self) -> Option<Page> {
        locked(&self.page).take()
    }

    pub fn has_simulated(&self) -> bool {
        self.signals.has_simulated.load(Relaxed)
    }

    /// A line of standard input without its end, or `None` when there are no more.
    pub fn read_line(&self) -> Result<Option<String>> {
        let (mut line, mut keyboard) = (Vec::new(), locked(&self.keyboard));
        let length = keyboard.by_ref().take(limits::TEXT_BYTES as u64 + 1).read_until(b'\n', &mut line);
        if length.map_err(|cause| host::unreadable("standard input", &cause))? == 0 {
            return Ok(None);
        }
        encoding::decode(&line, "standard input").map(|line| Some(line.trim_end_matches('\n').into()))
    }

    /// Looks at the input that has already arrived, without waiting for more.
    pub fn peek<T>(&self, look: impl FnOnce(&[u8]) -> T) -> T {
        look(locked(&self.keyboard).buffer())
    }
}

impl Frontend for Terminal {
    fn emit(&self, event: Event) -> Result<()> {
        locked(&self.page).iter_mut().for_each(|page| page.add(&event));
        let as_text = |stream| {
            text::event(
                &event,
                if matches!(event, Event::Text(_)) { Style::PLAIN } else { style(&self.options, stream) },
            )
        };
        match self.options.format {
            Format::Text => self.write(&as_text(Stream::Output)),
            Format::Json => self.write(&json::event(&event)),
            Format::Csv => match csv::event(&event) {
                Some(rows) => self.write(&rows),
                None => {
                    self.aside(&as_text(Stream::Errors));
                    Ok(())
                }
            },
        }
    }

    fn input(&self, prompt: &str) -> Result<String> {
        self.flush()?;
        self.signals.is_asking.store(true, Relaxed);
        let line = if editor::is_usable() {
            editor::ask(prompt).map_err(|editor::Cancelled| self.signals.stop(Reason::Interrupt)).or(Ok(None))
        } else {
            self.aside(prompt);
            self.read_line()
        };
        self.signals.is_asking.store(false, Relaxed);
        self.check_in()?;
        line?.ok_or_else(host::no_input)
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        files::read(path)
    }

    fn check_in(&self) -> Result<()> {
        self.signals.reason().map_or(Ok(()), |reason| Err(reason.explain(&self.options)))
    }

    fn progress(&self, done: u64, total: u64) {
        self.signals.has_simulated.store(true, Relaxed);
        self.signals.done.store(done, Relaxed);
        self.signals.total.store(total, Relaxed);
    }
}
