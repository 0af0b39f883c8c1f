//! Runs entries for the page, within what a browser can hold, and sends their output in batches.

use super::{Browser, editing, number, text, texts};
use crate::diagnostic::{Diagnostic, Failure, Result, clipped, error, grouped};
use crate::eval::Settings;
use crate::host::{self, Event, Frontend, Warned};
use crate::render::html::{self, Page};
use crate::render::{self, Style, csv, printable, report};
use crate::session::Session;
use crate::sources::Sources;
use crate::value::Value;
use serde_json::{Value as Json, json};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Past any of these, a page is slow to scroll.
const MOST_LINES: usize = 20_000;
const MOST_FIGURES: usize = 300;
const MOST_BYTES: usize = 4 << 20;
/// A message for each line would leave the page no time to answer a click.
const MILLISECONDS_BETWEEN_NEWS: f64 = 80.0;

pub struct Run {
    session: Session,
    /// All that has been shown, for downloads.
    events: Vec<Event>,
    chart_width: u32,
    seconds: f64,
    memory_bytes: u64,
}

impl Run {
    pub fn new(request: &Json) -> Run {
        let settings = Settings {
            arguments: texts(request, "files"),
            budget: number(request, "budget"),
            ..Settings::with_seed(text(request, "seed").parse().unwrap_or_default())
        };
        Run {
            session: Session::new(settings),
            events: Vec::new(),
            chart_width: number(request, "width") as u32,
            seconds: number(request, "seconds"),
            memory_bytes: number(request, "memoryBytes") as u64,
        }
    }

    pub fn enter(&mut self, request: &Json, browser: &dyn Browser) -> Json {
        let Run { session, events, .. } = self;
        session.settings.shows_dice = request["isAtPrompt"] == true;
        let now = browser.milliseconds();
        let state = Mutex::new(Showing {
            page: Page::new(self.chart_width),
            events,
            answers: texts(request, "answers").into_iter(),
            question: None,
            sent: 0,
            lines: 0,
            figures: 0,
            bytes: 0,
            last_news: now,
            last_progress: now,
            next_estimate: now + 3.0 * MILLISECONDS_BETWEEN_NEWS,
            trials: [0; 2],
        });
        let (chart_width, seconds, memory_bytes) = (self.chart_width, self.seconds, self.memory_bytes);
        let stage = Stage { browser, state, warned: Warned::default(), chart_width, seconds, memory_bytes };
        let name = if session.settings.shows_dice { "entry" } else { "script" };
        let result = session.check(name, text(request, "code")).and_then(|entry| {
            entry.warnings.iter().for_each(|warning| stage.warn(warning, &session.sources));
            session.run(entry, 1, &stage).map_err(|failure| vec![failure])
        });
        let mut state = stage.state();
        stage.send_output(&mut state, None);
        let errors = result.err().filter(|_| state.question.is_none()).unwrap_or_default();
        let mut advice = errors.iter().flat_map(|failure| failure.hints.iter().chain(&failure.notes));
        json!({
            "errors": Json::from_iter(errors.iter().map(|failure| notice(failure, &session.sources))),
            "isOverLimit": advice.any(|text| is_about_limits(text)),
            "wasCutShort": errors.iter().any(|failure| !failure.is_mistake()),
            "question": state.question,
            "names": session.names(),
        })
    }

    pub fn export(&self, request: &Json) -> String {
        match text(request, "format") {
            "csv" => {
                csv::HEADER.to_owned()
                    + &self.events.get(number(request, "figure") as usize).and_then(csv::event).unwrap_or_default()
            }
            "text" => self.events.iter().map(|event| render::text::event(event, Style::PLAIN)).collect(),
            _ => {
                let mut page = Page::new(html::WIDTH);
                self.events.iter().for_each(|event| page.add(event));
                page.finish(text(request, "title"), text(request, "code"), self.session.settings.seed)
            }
        }
    }
}

/// A page has no options, and offers a button in place of such advice.
fn is_about_limits(advice: &str) -> bool {
    advice.contains("--budget")
}

/// An error or a warning, with the line that it is about.
fn notice(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let excerpt = |span| {
        let source = sources.holding(span);
        let (code, line) = (&source.text, source.line_range(span));
        let start = code.floor_char_boundary(span.start as usize - source.base);
        let end = code.ceil_char_boundary(span.end as usize - source.base).clamp(start, line.end.min(start + 200));
        let cuts = [line.start.max(start.saturating_sub(60)), start, end, line.end.min(end + 60)];
        let cuts = cuts.map(|cut| code.floor_char_boundary(cut));
        let parts: Json = cuts.windows(2).map(|part| printable(&code[part[0]..part[1]])).collect();
        let place = editing::place(code, start..end);
        json!({"source": source.name, "line": source.line_of(span), "parts": parts, "place": place})
    };
    let related = diagnostic.related.iter().map(|(span, text)| {
        format!("line {}, `{}`: {text}", sources.holding(*span).line_of(*span), clipped(sources.slice(*span), 40))
    });
    let notes = related.chain(report::calls(diagnostic, sources)).chain(diagnostic.notes.iter().cloned());
    json!({
        "isWarning": diagnostic.is_warning(),
        "message": printable(&diagnostic.message[..diagnostic.message.floor_char_boundary(5_000)]),
        "hints": Json::from_iter(diagnostic.hints.iter().filter(|hint| !is_about_limits(hint)).cloned()),
        "notes": Json::from_iter(notes.filter(|note| !is_about_limits(note))),
        "excerpt": diagnostic.span.map(excerpt),
    })
}

/// The front end of one entry.
struct Stage<'a> {
    browser: &'a dyn Browser,
    state: Mutex<Showing<'a>>,
    warned: Warned,
    chart_width: u32,
    seconds: f64,
    memory_bytes: u64,
}

struct Showing<'a> {
    page: Page,
    events: &'a mut Vec<Event>,
    /// A page cannot wait for `input`, so it runs the entry again with one more answer.
    answers: std::vec::IntoIter<String>,
    question: Option<String>,
    /// The bytes of the page's output that have gone out.
    sent: usize,
    lines: usize,
    figures: usize,
    bytes: usize,
    last_news: f64,
    last_progress: f64,
    next_estimate: f64,
    /// Done, and in all.
    trials: [u64; 2],
}

impl<'a> Stage<'a> {
    fn state(&self) -> MutexGuard<'_, Showing<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn send(&self, news: Json) {
        self.browser.send(&news.to_string());
    }

    /// `table` is the number of the event, if the output is one figure that has a table to download.
    fn send_output(&self, state: &mut Showing, table: Option<usize>) {
        let html = &state.page.output()[state.sent..];
        if !html.is_empty() {
            self.send(json!({"kind": "output", "html": html, "table": table}));
            state.sent += html.len();
        }
    }
}

impl Frontend for Stage<'_> {
    fn emit(&self, event: Event) -> Result<()> {
        let state = &mut *self.state();
        let is_figure = !matches!(event, Event::Text(_) | Event::Value(_) | Event::Roll { .. });
        if is_figure {
            self.send_output(state, None);
            state.figures += 1;
        } else {
            let text = render::text::event(&event, Style::PLAIN);
            (state.lines, state.bytes) = (state.lines + text.lines().count(), state.bytes + text.len());
        }
        if state.lines > MOST_LINES || state.figures > MOST_FIGURES || state.bytes.max(state.sent / 2) > MOST_BYTES {
            return Err(error("this is more output than a page can hold")
                .because(Failure::Stopped)
                .hint("show a summary, as in `trials 10_000 { … }`, and not every run")
                .note(format!(
                    "the limit is {} lines, {MOST_FIGURES} tables and charts, or 4 MB",
                    grouped(MOST_LINES)
                )));
        }
        state.page.add(&event);
        if is_figure {
            let has_table =
                matches!(event, Event::Table(_) | Event::Tree(_) | Event::Chart(host::Chart::Distributions(_)));
            self.send_output(state, has_table.then_some(state.events.len()));
        }
        state.events.push(event);
        Ok(())
    }

    fn warn(&self, warning: &Diagnostic, sources: &Sources) {
        if self.warned.is_new(warning) {
            self.send_output(&mut self.state(), None);
            self.send(json!({"kind": "notice", "notice": notice(warning, sources)}));
        }
    }

    fn input(&self, prompt: &str) -> Result<String> {
        let (state, prompt) = (&mut *self.state(), clipped(&printable(prompt), 500));
        self.send_output(state, None);
        let answer = state.answers.next();
        match &answer {
            Some(answer) => self.send(json!({"kind": "answered", "question": prompt, "answer": answer})),
            None => state.question = Some(prompt),
        }
        answer.ok_or_else(|| Failure::Stopped.into())
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        self.browser.file(path).ok_or_else(|| {
            error(format!("cannot read \"{}\": there is no such file", clipped(path, 200)))
                .hint("drop the file onto this page, or choose it with Open")
        })
    }

    fn check_in(&self) -> Result<()> {
        let (state, now) = (&mut *self.state(), self.browser.milliseconds());
        if now - state.last_news > MILLISECONDS_BETWEEN_NEWS {
            state.last_news = now;
            self.send_output(state, None);
            self.send(json!({"kind": "progress", "done": state.trials[0], "total": state.trials[1]}));
        }
        let stop = if self.browser.memory_bytes() > self.memory_bytes {
            error("this run needs too much memory").hint("keep fewer values at once")
        } else if now - state.last_progress > 1e3 * self.seconds {
            error(format!("this has run for {} seconds without an end", self.seconds))
                .hint("check that every loop can end")
        } else {
            return Ok(());
        };
        Err(stop.because(Failure::Stopped).hint("allow more with `--budget`"))
    }

    fn progress(&self, done: u64, total: u64) {
        let state = &mut *self.state();
        state.trials = [done, total];
        // A simulation that is getting on will end, but a loop around short ones may not.
        if done < total && self.browser.milliseconds() > state.next_estimate {
            state.last_progress = self.browser.milliseconds();
        }
        if done == total {
            state.next_estimate = self.browser.milliseconds() + 3.0 * MILLISECONDS_BETWEEN_NEWS;
        }
    }

    fn estimate(&self, so_far: &dyn Fn() -> Option<Value>) {
        let (state, start) = (&mut *self.state(), self.browser.milliseconds());
        if start > state.next_estimate {
            let mut page = Page::new(self.chart_width);
            so_far().into_iter().for_each(|distribution| page.add(&Event::Table(vec![distribution])));
            self.send(json!({"kind": "estimate", "html": page.output()}));
            // Drawing takes a tenth of the time at most.
            let now = self.browser.milliseconds();
            state.next_estimate = now + (10.0 * (now - start)).max(2.0 * MILLISECONDS_BETWEEN_NEWS);
        }
    }
}
