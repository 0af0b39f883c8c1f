//! The core as the page in `web/` sees it: requests and answers in JSON, whose shapes are in `web/src/protocol.ts`.
//! Offsets there count UTF-16 units, as JavaScript does.

mod editing;
mod marking;
mod notices;
mod places;
mod running;
mod saving;

use crate::diagnostic::{Result, clipped, error};
use crate::encoding;
use running::Run;
use serde_json::{Value as Json, json};

/// What the page supplies.
pub trait Browser: Sync {
    /// Takes news of a run that is still going.
    fn send(&self, news: &str);
    /// The file that a path means, or why there is none.
    fn file(&self, path: &str) -> Result<Vec<u8>, String>;
    fn milliseconds(&self) -> f64;
    fn memory_bytes(&self) -> u64;
}

/// Answers one request after another, and keeps the session of the latest `start`.
#[derive(Default)]
pub struct Playground(Option<Run>);

fn text<'j>(request: &'j Json, field: &str) -> &'j str {
    request[field].as_str().unwrap_or_default()
}

fn number(request: &Json, field: &str) -> f64 {
    request[field].as_f64().unwrap_or_default()
}

fn texts(request: &Json, field: &str) -> Vec<String> {
    request[field].as_array().into_iter().flatten().filter_map(Json::as_str).map(String::from).collect()
}

fn read(browser: &dyn Browser, path: &str) -> Result<Vec<u8>> {
    browser.file(path).map_err(|cause| {
        error(format!("cannot read \"{}\": {}", clipped(path, 200), clipped(&cause, 300)))
            .hint("check the name; a file must first be dropped onto this page, or chosen with Open")
    })
}

impl Playground {
    pub fn answer(&mut self, request: &str, browser: &dyn Browser) -> String {
        let request: &Json = &serde_json::from_str(request).unwrap_or_default();
        let (code, offset) = (text(request, "code"), number(request, "offset") as usize);
        let answer = match (text(request, "ask"), &mut self.0) {
            ("highlights", _) => editing::highlights(code),
            ("problems", _) => editing::problems(code, browser),
            ("sliders", _) => editing::sliders(code, browser),
            ("completions", _) => editing::completions(code, offset, &texts(request, "known")),
            ("help", _) => editing::help(code, offset),
            ("unfinished", _) => json!(crate::ide::is_unfinished(code)),
            ("reference", _) => editing::reference(),
            ("examples", _) => json!(crate::examples::EXAMPLES),
            ("decode", _) => {
                let path = text(request, "path");
                let decoded = read(browser, path).and_then(|bytes| encoding::decode(&bytes, path));
                decoded.map_or_else(|failure| json!({"error": failure.message}), |code| json!({"code": code}))
            }
            ("start", run) => {
                *run = Some(Run::new(request));
                Json::Null
            }
            ("mark", _) => marking::mark(request, browser),
            ("marks", _) => marking::table(request),
            ("run", Some(run)) => run.enter(request, browser),
            ("report", _) => json!(saving::report(request)),
            _ => Json::Null,
        };
        answer.to_string()
    }
}
