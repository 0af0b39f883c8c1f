//! Runs entries for the page, within what a browser can hold, and sends their output in batches.

use super::notices::{is_about_limits, notice};
use super::{Browser, number, text, texts};
use crate::diagnostic::{Diagnostic, Failure, Result, Span, clipped, error, grouped};
use crate::eval::Settings;
use crate::host::{self, Event, Frontend, Warned};
use crate::render::html::{self, Page};
use crate::render::{self, Style, csv, printable};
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
    /// For downloads: all that has been shown, each with the offset of its statement.
    events: Vec<(usize, Event)>,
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
        session.settings.stack_bytes = number(request, "stackBytes") as usize;
        let now = browser.milliseconds();
        let state = Mutex::new(Showing {
            page: Page::new(self.chart_width),
            events,
            answers: texts(request, "answers").into_iter(),
            statement: 0,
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
        let stage = PageHost { browser, state, warned: Warned::default(), chart_width, seconds, memory_bytes };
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
            "isAllRight": session.score.right > 0 && session.score.right == session.score.checks(),
            "question": state.question,
            "names": session.names(),
        })
    }

    pub fn export(&self, request: &Json) -> String {
        match text(request, "format") {
            "csv" => {
                let event = self.events.get(number(request, "figure") as usize);
                event.and_then(|(_, event)| csv::Sheet::default().event(event)).unwrap_or_default()
            }
            "text" => self.events.iter().map(|(_, event)| render::text::event(event, Style::PLAIN)).collect(),
            format => {
                let mut page = Page::new(html::WIDTH);
                if format == "handout" {
                    page.make_handout(text(request, "code"));
                }
                for (statement, event) in &self.events {
                    page.reach(*statement);
                    page.add(event);
                }
                page.finish(text(request, "title"), text(request, "code"), self.session.settings.seed)
            }
        }
    }
}

/// The front end of one entry.
struct PageHost<'a> {
    browser: &'a dyn Browser,
    state: Mutex<Showing<'a>>,
    warned: Warned,
    chart_width: u32,
    seconds: f64,
    memory_bytes: u64,
}

struct Showing<'a> {
    page: Page,
    events: &'a mut Vec<(usize, Event)>,
    statement: usize,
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

impl<'a> PageHost<'a> {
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

impl Frontend for PageHost<'_> {
    fn emit(&self, event: Event) -> Result<()> {
        let state = &mut *self.state();
        let is_figure = event.rows().is_some()
            || !matches!(
                event,
                Event::Text(_) | Event::Value(_) | Event::Roll { .. } | Event::Check(_) | Event::Score(_)
            );
        // Each check goes by itself, to be coloured.
        let verdict = if let Event::Check(check) = &event { Some(check.verdict) } else { None };
        let verdict = verdict.filter(|_| state.lines < MOST_FIGURES);
        if is_figure || verdict.is_some() {
            self.send_output(state, None);
        }
        if is_figure {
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
            let has_table = event.rows().is_some() || !event.distributions().is_empty();
            self.send_output(state, has_table.then_some(state.events.len()));
        }
        if let Some(verdict) = verdict {
            self.send_output(state, None);
            self.send(json!({"kind": "verdict", "verdict": format!("{verdict:?}").to_lowercase()}));
        }
        state.events.push((state.statement, event));
        Ok(())
    }

    fn begin_statement(&self, statement: Span) {
        self.state().statement = statement.start as usize;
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
