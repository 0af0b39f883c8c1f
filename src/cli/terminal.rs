//! The real host. Results go to standard output, and everything else to standard error.

use super::arguments::{Format, Options};
use super::editor::{self, Editor, Typed};
use super::files;
use super::stopping::{Reason, Signals};
use super::streams::{Stream, is_closed_pipe, style, to_stderr, unwritable};
use crate::diagnostic::{Diagnostic, Result, Span};
use crate::host::locked;
use crate::host::{self, Event, Frontend, Warned};
use crate::render::html::{self, Page};
use crate::render::{Style, csv, json, printable, report, text};
use crate::sources::Sources;
use crate::{encoding, limits};
use indicatif::ProgressBar;
use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Stdin, Stdout, Write};
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

pub struct Terminal {
    options: Options,
    is_interactive: bool,
    pub screen: Mutex<Screen>,
    keyboard: Mutex<BufReader<Stdin>>,
    /// The prompt and `input` share one, as it holds the keys that were typed ahead.
    pub editor: Option<Mutex<Editor>>,
    pub warned: Warned,
    sheet: Mutex<csv::Sheet>,
    page: Mutex<Option<Page>>,
    pub files_read: Mutex<BTreeSet<String>>,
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
        let output = BufWriter::with_capacity(1 << 16, io::stdout());
        Terminal {
            options: options.clone(),
            is_interactive: io::stdout().is_terminal(),
            screen: Mutex::new(Screen { output, bar: None }),
            keyboard: Mutex::new(BufReader::new(io::stdin())),
            editor: editor::is_usable().then(|| Editor::new(style(options, Stream::Output))).flatten().map(Mutex::new),
            files_read: Mutex::default(),
            warned: Warned::default(),
            sheet: Mutex::default(),
            page: Mutex::new(options.report.as_ref().map(|_| Page::new(html::WIDTH))),
            signals: Signals::default(),
        }
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let mut screen = locked(&self.screen);
        if self.is_interactive {
            screen.clear_bar();
            self.signals.has_drawn.store(true, Relaxed);
        }
        let written = screen.output.write_all(text.as_bytes());
        self.unless_reporting(written.and_then(|()| if self.is_interactive { screen.output.flush() } else { Ok(()) }))
    }

    /// A closed pipe does not end a run whose report has room for more.
    fn unless_reporting(&self, written: io::Result<()>) -> Result<()> {
        let is_reporting = || locked(&self.page).as_ref().is_some_and(|page| !page.is_full());
        match written.map_err(unwritable) {
            Err(failure) if is_closed_pipe(&failure) && is_reporting() => Ok(()),
            written => written,
        }
    }

    pub fn flush(&self) -> Result<()> {
        let mut screen = locked(&self.screen);
        screen.clear_bar();
        self.unless_reporting(screen.output.flush())
    }

    /// After the last event of a run.
    pub fn finish(&self) -> Result<()> {
        let rest = if self.options.format == Format::Csv { locked(&self.sheet).end() } else { "" };
        if rest.is_empty() { self.flush() } else { self.write(rest).and(self.flush()) }
    }

    /// Writes to standard error, after the results so far. A failure to write those shows at the next flush.
    pub fn aside(&self, text: &str) {
        let _ = self.flush();
        to_stderr(text);
    }

    pub fn make_handout(&self, script: &str) {
        locked(&self.page).iter_mut().for_each(|page| page.make_handout(script));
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
            Format::Csv => match locked(&self.sheet).event(&event) {
                Some(rows) => self.write(&rows),
                None => {
                    self.aside(&as_text(Stream::Errors));
                    Ok(())
                }
            },
        }
    }

    fn begin_statement(&self, statement: Span) {
        locked(&self.page).iter_mut().for_each(|page| page.reach(statement.start as usize));
    }

    fn warn(&self, warning: &Diagnostic, sources: &Sources) {
        if self.warned.is_new(warning) {
            self.aside(&report::all(std::slice::from_ref(warning), sources, style(&self.options, Stream::Errors)));
        }
    }

    fn explain(&self, text: &str) {
        self.aside(&format!("{text}\n"));
    }

    fn input(&self, prompt: &str) -> Result<String> {
        self.flush()?;
        self.signals.is_asking.store(true, Relaxed);
        let line = match &self.editor {
            Some(editor) => locked(editor).ask(&printable(prompt)).map(|typed| match typed {
                Typed::Text(line) => Some(line),
                Typed::End => None,
                Typed::Cancelled => {
                    self.signals.stop(Reason::Interrupt);
                    None
                }
            }),
            None => {
                self.aside(&printable(prompt));
                self.read_line()
            }
        };
        self.signals.is_asking.store(false, Relaxed);
        self.check_in()?;
        line?.ok_or_else(host::no_input)
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        locked(&self.files_read).insert(path.into());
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
