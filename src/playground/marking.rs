//! Marks one script at a time, so that the page can replace a Worker between two, and then lines the papers up.

use super::notices::notice;
use super::{Browser, number, text};
use crate::diagnostic::{Diagnostic, Result};
use crate::eval::Settings;
use crate::host::Verdict;
use crate::marking::{self, AnswerKey, Examiner, Marks, Paper, Place};
use crate::render::{html, marks};
use crate::sources::Sources;
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MEMORY_BYTES: u64 = 1 << 30;
/// The words of the failures that come sooner in a browser than in the command.
const LIMITS: [&str; 5] = ["timeout", "too much memory", "too many to store", "too deep", "too large"];

struct Invigilator<'a> {
    browser: &'a dyn Browser,
    given_up: Vec<Place>,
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

    fn reach(&self, place: Place) {
        self.browser.send(&json!({"kind": "statement", "offset": place}).to_string());
    }

    fn given_up(&self) -> &[Place] {
        &self.given_up
    }

    fn data(&self, name: &str) -> Option<Result<Vec<u8>>> {
        self.browser.file(name).ok().filter(|_| !name.is_empty()).map(Ok)
    }
}

fn seed(request: &Json) -> u64 {
    text(request, "seed").parse().unwrap_or_default()
}

fn is_all_right(paper: &Paper) -> bool {
    !paper.answers.is_empty() && paper.answers.iter().all(|answer| answer.verdict == Verdict::Right)
}

fn has_met_a_limit(paper: &Paper) -> bool {
    let mut said = paper.answers.iter().map(|answer| &answer.note).chain(&paper.error);
    !is_all_right(paper) && said.any(|text| LIMITS.iter().any(|words| text.contains(words)))
}

fn refusal(errors: &[Diagnostic], sources: &Sources) -> Json {
    json!({"errors": Json::from_iter(errors.iter().map(|it| notice(it, sources)))})
}

/// Marks the file without a name, which no script can read. If there is none, it tries the key out.
pub fn mark(request: &Json, browser: &dyn Browser) -> Json {
    let settings =
        Settings { stack_bytes: number(request, "stackBytes") as usize, ..Settings::with_seed(seed(request)) };
    let given_up = request["givenUp"].as_array().into_iter().flatten().filter_map(Json::as_u64);
    let given_up = given_up.map(|place| place as Place).collect();
    let examiner = Invigilator { browser, given_up, memory_at_statement: AtomicU64::new(0) };
    let (written, seconds) = (text(request, "key"), number(request, "seconds"));
    let key = match AnswerKey::with_data("key", written, settings, seconds, &|name| examiner.data(name)) {
        Ok(key) => key,
        Err((errors, sources)) => return refusal(&errors, &sources),
    };
    match browser.file("").map_or_else(|_| key.try_out(&examiner), |script| Ok(key.mark(&script, &examiner))) {
        Ok(paper) => {
            let is_spent = browser.memory_bytes() > MEMORY_BYTES / 4;
            json!({"paper": paper.to_json(), "isAllRight": is_all_right(&paper), "isSpent": is_spent})
        }
        Err(failure) => refusal(&[failure], &Sources::default()),
    }
}

pub fn table(request: &Json) -> Json {
    let read = |paper: &Json| Paper::from_json(paper).unwrap_or_else(|| Paper::failed(text(paper, "failure").into()));
    let papers = request["papers"].as_array().into_iter().flatten();
    let papers = Vec::from_iter(papers.map(|marked| (text(marked, "file").to_owned(), read(&marked["paper"]))));
    if let Err(failure) = marking::check_key(papers.iter().map(|(file, paper)| (&**file, paper))) {
        return refusal(&[failure], &Sources::default());
    }
    let blank = read(&request["blank"]);
    let (mut table, mut limited) = (Marks::new(&blank, &papers), Vec::new());
    for (row, (file, paper)) in table.rows.iter_mut().zip(&papers) {
        if has_met_a_limit(paper) {
            let doubt = "a browser's limits may have cost marks, and `dice mark` has more room".to_owned();
            row.error = Some(Vec::from_iter(row.error.take().into_iter().chain([doubt])).join("; "));
            limited.push(file);
        }
    }
    // A file that is no script defines nothing, and so says nothing of the key.
    let ran = || papers.iter().map(|(_, paper)| paper).filter(|paper| !paper.answers.is_empty());
    let is_unknown = |name: &&String| ran().count() > 0 && ran().all(|paper| paper.missing.contains(name));
    let (body, free) = (marks::html(&table), blank.answers.iter().filter(|it| it.verdict == Verdict::Right));
    json!({
        "report": html::document(text(request, "title"), seed(request), &body),
        "html": body,
        "csv": marks::csv(&table),
        "free": Json::from_iter(free.map(|answer| answer.label.clone())),
        "unknown": Vec::from_iter(blank.missing.iter().filter(is_unknown)),
        "limited": limited,
    })
}
