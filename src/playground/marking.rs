//! Marks one script at a time, so that the page can replace a Worker between two, and then lines the papers up.

use super::notices::notice;
use super::{Browser, number, text, texts};
use crate::diagnostic::Result;
use crate::eval::Settings;
use crate::host::Verdict;
use crate::marking::{self, AnswerKey, Examiner, Marks, Paper};
use crate::render::{html, marks};
use crate::sources::Sources;
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// As the command has it, so that both give the same marks.
const SEED: u64 = 1;
const MEMORY_BYTES: u64 = 1 << 30;

struct Invigilator<'a> {
    browser: &'a dyn Browser,
    data: Vec<String>,
    /// A module's memory never shrinks, so a statement answers only for what it adds.
    memory_at_statement: AtomicU64,
}

impl Examiner for Invigilator<'_> {
    fn seconds(&self) -> f64 {
        self.browser.milliseconds() / 1e3
    }

    fn is_out_of_memory(&self) -> bool {
        self.browser.memory_bytes() > MEMORY_BYTES.max(self.memory_at_statement.load(Relaxed))
    }

    fn begin_statement(&self) {
        self.memory_at_statement.store(self.browser.memory_bytes(), Relaxed);
    }

    fn data(&self, name: &str) -> Option<Result<Vec<u8>>> {
        self.browser.file(self.data.iter().find(|own| own.eq_ignore_ascii_case(name))?).map(Ok)
    }
}

/// Without a script it tries the key out.
pub fn mark(request: &Json, browser: &dyn Browser) -> Json {
    let settings = Settings { stack_bytes: number(request, "stackBytes") as usize, ..Settings::with_seed(SEED) };
    let examiner = Invigilator { browser, data: texts(request, "data"), memory_at_statement: AtomicU64::new(0) };
    let paper = AnswerKey::new("key", text(request, "key"), settings, marking::USUAL_SECONDS).and_then(|key| {
        match request["script"].as_str().and_then(|path| browser.file(path)) {
            Some(script) => Ok(key.mark(&script, &examiner)),
            None => key.try_out(&examiner).map_err(|failure| (vec![failure], Sources::default())),
        }
    });
    match paper {
        Ok(paper) => json!({"paper": paper.to_json(), "isSpent": browser.memory_bytes() > MEMORY_BYTES / 4}),
        Err((errors, sources)) => json!({"errors": Json::from_iter(errors.iter().map(|it| notice(it, &sources)))}),
    }
}

pub fn table(request: &Json) -> Json {
    let read = |paper: &Json| Paper::from_json(paper).unwrap_or_else(|| Paper::failed(text(paper, "failure").into()));
    let papers = request["papers"].as_array().into_iter().flatten();
    let papers = Vec::from_iter(papers.map(|marked| (text(marked, "file").into(), read(&marked["paper"]))));
    let blank = read(&request["blank"]);
    let table = Marks::new(&blank, &papers);
    let (body, free) = (marks::html(&table), blank.answers.iter().filter(|it| it.verdict == Verdict::Right));
    json!({
        "report": html::document(text(request, "title"), SEED, &body),
        "html": body,
        "csv": marks::csv(&table),
        "free": Json::from_iter(free.map(|answer| answer.label.clone())),
    })
}
