//! `dice kernel`, which `python/dice_lang` starts and speaks to in lines of JSON. Not a promise to other programs.
//!
//! A request is `{"name", "code", "as", "folder", "seed"}`, or `{"stop": true}` at any time. Each reply has one of `text` (with `html`,
//! for a figure), `value`, `warning` and `question`, which waits for an `{"answer"}`. The last has `error`, or null.

use super::arguments::Options;
use super::runner::Runner;
use super::stopping::{Reason, Status};
use super::streams::{self};
use super::terminal::Terminal;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::locked;
use crate::host::{self, Event, Frontend, Warned};
use crate::render::html::{self, Page};
use crate::render::{Style, python, report, text};
use crate::sources::Sources;
use serde_json::{Value as Json, json};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};

const STYLE: &str = concat!(
    "padding: 0 1rem; display: flow-root; color: #1a1a1a; background: #fff;\n",
    // A notebook's dark theme has colours of its own for tables.
    "table, tr { color: inherit !important; background: none !important; }\n",
    include_str!("../render/report.css")
);

struct Cell<'a> {
    terminal: &'a Terminal,
    requests: &'a Mutex<Receiver<Json>>,
    /// With the bytes of it that have been sent, unless the caller wants values.
    page: Option<Mutex<(Page, usize)>>,
    warned: Warned,
}

fn send(reply: Json) -> Result<()> {
    streams::to_stdout(&format!("{reply}\n"))
}

pub fn run(options: Options) -> Status {
    let mut runner = Runner::new(options);
    runner.watcher.may_force_exit = false;
    let ((sender, requests), terminal) = (mpsc::channel(), runner.terminal.clone());
    // Windows has no signal to send, so the wish to stop comes as a request.
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            match serde_json::from_str::<Json>(&line).unwrap_or_default() {
                request if request["stop"] == true => terminal.signals.stop(Reason::Interrupt),
                request => drop(sender.send(request)),
            }
        }
        Status::Success.exit()
    });
    let (requests, Runner { session, terminal, watcher, .. }) = (Mutex::new(requests), &mut runner);
    let next = || locked(&requests).recv();
    while let Ok(request) = next() {
        let Some((name, code)) = request["name"].as_str().zip(request["code"].as_str()) else { continue };
        // A notebook may have changed its folder since the last cell.
        let _ = request["folder"].as_str().map(std::env::set_current_dir);
        request["seed"].as_u64().into_iter().for_each(|seed| session.reseed(seed));
        let page = (request["as"] == "html").then(|| Mutex::new((Page::new(html::WIDTH), 0)));
        let cell = Cell { terminal, requests: &requests, page, warned: Warned::default() };
        watcher.begin();
        let result = session.check_with(name, code, &|path| cell.read_file(path)).and_then(|entry| {
            entry.warnings.iter().for_each(|warning| cell.warn(warning, &session.sources));
            session.run(entry, 1, &cell).map_err(|failure| vec![failure])
        });
        watcher.end();
        let _ = send(json!({"error": result.err().map(|found| report::all(&found, &session.sources, Style::PLAIN))}));
    }
    Status::Success
}

impl Frontend for Cell<'_> {
    fn emit(&self, event: Event) -> Result<()> {
        let Some(page) = &self.page else {
            return python::values(&event)?.into_iter().try_for_each(|value| send(json!({"value": value})));
        };
        let (page, sent) = &mut *locked(page);
        page.add(&event);
        let start = std::mem::replace(sent, page.output().len());
        if start == *sent && !page.is_full() {
            // The table before it has drawn this chart.
            return Ok(());
        }
        let is_plain = page.is_full() || page.output()[start..].starts_with("<pre>");
        let figure = (!is_plain).then(|| &page.output()[start..]);
        // Nested, the report's rules reach nothing else on the page. MathJax would take money for formulas.
        let figure = figure
            .map(|html| format!("<style>.dice-figure {{\n{STYLE}}}</style>\n<div class=\"dice-figure tex2jax_ignore mathjax_ignore\">{html}</div>"));
        send(json!({"text": text::event(&event, Style::PLAIN), "html": figure}))
    }

    fn warn(&self, warning: &Diagnostic, sources: &Sources) {
        if self.warned.is_new(warning) {
            let _ = send(json!({"warning": report::all(std::slice::from_ref(warning), sources, Style::PLAIN)}));
        }
    }

    fn input(&self, prompt: &str) -> Result<String> {
        send(json!({"question": prompt}))?;
        let reply = locked(self.requests).recv().unwrap_or_default();
        self.check_in().and(reply["answer"].as_str().map(String::from).ok_or_else(host::no_input))
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        self.terminal.read_file(path)
    }

    fn check_in(&self) -> Result<()> {
        self.terminal.check_in()
    }
}
