//! Runs entries for the page, within what a browser can hold, and sends their output in batches.

use super::notices::{is_about_limits, notice};
use super::{Browser, number, read, saving, text, texts};
use crate::diagnostic::{Diagnostic, Failure, Result, Span, clipped, error, grouped};
use crate::eval::Settings;
use crate::host::locked;
use crate::host::{Event, Frontend, Warned};
use crate::render::html::{self, Page};
use crate::render::{self, Style, printable};
use crate::session::Session;
use crate::sources::Sources;
use crate::value::Value;
use serde_json::{Value as Json, json};
use std::sync::{Mutex, MutexGuard};

/// Past any of these, a page is slow to scroll.
const MOST_LINES: usize = 20_000;
const MOST_FIGURES: usize = 300;
const MOST_BYTES: usize = 4 << 20;
/// Of all the tables that wait to be saved.
const MOST_TABLE_BYTES: usize = 100 << 20;
/// A message for each line would leave the page no time to answer a click.
const MILLISECONDS_BETWEEN_NEWS: f64 = 80.0;

pub struct Run {
    session: Session,
    chart_width: u32,
}

impl Run {
    pub fn new(request: &Json) -> Run {
        let seed = text(request, "seed").parse().unwrap_or_default();
        let settings = Settings { arguments: texts(request, "args"), ..Settings::with_seed(seed) };
        Run { session: Session::new(settings), chart_width: number(request, "width") as u32 }
    }

    pub fn enter(&mut self, request: &Json, browser: &dyn Browser) -> Json {
        let Run { session, chart_width } = self;
        session.settings.shows_dice = request["isAtPrompt"] == true;
        session.settings.budget = number(request, "budget");
        session.settings.stack_bytes = number(request, "stackBytes") as usize;
        let now = browser.milliseconds();
        let state = Mutex::new(Showing {
            page: Page::new(*chart_width),
            pieces: Vec::new(),
            answers: texts(request, "answers").into_iter(),
            statement: 0,
            question: None,
            sent: 0,
            lines: 0,
            figures: 0,
            bytes: 0,
            table_bytes: 0,
            last_news: now,
            last_progress: now,
            next_estimate: now + 3.0 * MILLISECONDS_BETWEEN_NEWS,
            trials: [0; 2],
        });
        let (seconds, memory_bytes) = (number(request, "seconds"), number(request, "memoryBytes") as u64);
        let stage =
            PageHost { browser, state, warned: Warned::default(), chart_width: *chart_width, seconds, memory_bytes };
        let name = if session.settings.shows_dice { "entry" } else { "script" };
        let result =
            session.check_with(name, text(request, "code"), &|path| read(browser, path)).and_then(|mut entry| {
                entry.warnings.iter().for_each(|warning| stage.warn(warning, &session.sources));
                entry.end = request["end"].as_u64().map(|offset| offset as u32);
                session.run(entry, 1, &stage).map_err(|failure| vec![failure])
            });
        let mut state = stage.state();
        stage.send_output(&mut state);
        let errors = result.err().filter(|_| state.question.is_none()).unwrap_or_default();
        let mut advice = errors.iter().flat_map(|failure| failure.hints.iter().chain(&failure.notes));
        json!({
            "errors": Json::from_iter(errors.iter().map(|failure| notice(failure, &session.sources))),
            "isOverLimit": advice.any(|text| is_about_limits(text)),
            "wasCutShort": errors.iter().any(|failure| !failure.is_mistake()),
            "isAllRight": session.score.right == session.score.checks(),
            "question": state.question,
            "names": session.names(),
        })
    }
}

/// The front end of one entry.
struct PageHost<'a> {
    browser: &'a dyn Browser,
    state: Mutex<Showing>,
    warned: Warned,
    chart_width: u32,
    seconds: f64,
    memory_bytes: u64,
}

struct Showing {
    page: Page,
    /// Output that has not gone out yet.
    pieces: Vec<Json>,
    statement: usize,
    /// A page cannot wait for `input`, so it runs the entry again with one more answer.
    answers: std::vec::IntoIter<String>,
    question: Option<String>,
    /// The bytes of the page's output that have become pieces.
    sent: usize,
    lines: usize,
    figures: usize,
    bytes: usize,
    table_bytes: usize,
    last_news: f64,
    last_progress: f64,
    next_estimate: f64,
    /// Done, and in all.
    trials: [u64; 2],
}

impl PageHost<'_> {
    fn state(&self) -> MutexGuard<'_, Showing> {
        locked(&self.state)
    }

    fn send(&self, news: Json) {
        self.browser.send(&news.to_string());
    }

    fn send_output(&self, state: &mut Showing) {
        if !state.pieces.is_empty() {
            self.send(json!({"kind": "output", "pieces": std::mem::take(&mut state.pieces)}));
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
        let text = render::text::event(&event, Style::PLAIN);
        if is_figure {
            state.figures += 1;
        } else {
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
        let html = &state.page.output()[state.sent..];
        state.sent += html.len();
        let table =
            if state.table_bytes < MOST_TABLE_BYTES { saving::table(&event) } else { is_figure.then_some(Err(())) };
        state.table_bytes += table.iter().flatten().map(String::len).sum::<usize>();
        state.pieces.push(json!({
            "statement": state.statement,
            "html": html,
            "handout": html::in_handout(&event),
            "text": text,
            "table": table.map(|csv| csv.map_or(json!(false), Json::from)),
        }));
        if is_figure {
            self.send_output(state);
        }
        Ok(())
    }

    /// The page must know how far a run has come, as it may lose the Worker at any moment.
    fn begin_statement(&self, statement: Span) {
        let state = &mut *self.state();
        self.send_output(state);
        state.statement = statement.start as usize;
        self.send(json!({"kind": "statement", "offset": statement.start}));
    }

    fn warn(&self, warning: &Diagnostic, sources: &Sources) {
        if self.warned.is_new(warning) {
            self.send_output(&mut self.state());
            self.send(json!({"kind": "notice", "notice": notice(warning, sources)}));
        }
    }

    fn input(&self, prompt: &str) -> Result<String> {
        let (state, prompt) = (&mut *self.state(), clipped(&printable(prompt), 500));
        self.send_output(state);
        let answer = state.answers.next();
        match &answer {
            Some(answer) => self.send(json!({"kind": "answered", "question": prompt, "answer": answer})),
            None => state.question = Some(prompt),
        }
        answer.ok_or_else(|| Failure::Stopped.into())
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        read(self.browser, path)
    }

    fn check_in(&self) -> Result<()> {
        let (state, now) = (&mut *self.state(), self.browser.milliseconds());
        if now - state.last_news > MILLISECONDS_BETWEEN_NEWS {
            state.last_news = now;
            self.send_output(state);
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
