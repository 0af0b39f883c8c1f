//! Marks one script at a time, so that the page can replace a Worker between two, and then lines the papers up.

use super::notices::notice;
use super::{Browser, number, text};
use crate::diagnostic::Result;
use crate::eval::Settings;
use crate::host::Verdict;
use crate::marking::{AnswerKey, Examiner, Marks, Paper};
use crate::render::{html, marks};
use crate::sources::Sources;
use serde_json::{Value as Json, json};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MEMORY_BYTES: u64 = 1 << 30;
/// The words of the failures that come sooner in a browser than in the command.
const LIMITS: [&str; 5] = ["timeout", "too much memory", "too many to store", "too deep", "too large"];

struct Invigilator<'a> {
    browser: &'a dyn Browser,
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
        self.browser.file(name).ok().filter(|_| !name.is_empty()).map(Ok)
    }
}

fn seed(request: &Json) -> u64 {
    text(request, "seed").parse().unwrap_or_default()
}

fn is_all_right(paper: &Paper) -> bool {
    !paper.answers.is_empty() && paper.answers.iter().all(|answer| answer.verdict == Verdict::Right)
}

/// Marks the file without a name, which no script can read. If there is none, it tries the key out.
pub fn mark(request: &Json, browser: &dyn Browser) -> Json {
    let settings =
        Settings { stack_bytes: number(request, "stackBytes") as usize, ..Settings::with_seed(seed(request)) };
    let examiner = Invigilator { browser, memory_at_statement: AtomicU64::new(0) };
    let paper =
        AnswerKey::new("key", text(request, "key"), settings, number(request, "seconds")).and_then(|key| match browser
            .file("")
        {
            Ok(script) => Ok(key.mark(&script, &examiner)),
            Err(_) => key.try_out(&examiner).map_err(|failure| (vec![failure], Sources::default())),
        });
    match paper {
        Ok(paper) => {
            json!({"paper": paper.to_json(), "isAllRight": is_all_right(&paper), "isSpent": browser.memory_bytes() > MEMORY_BYTES / 4})
        }
        Err((errors, sources)) => json!({"errors": Json::from_iter(errors.iter().map(|it| notice(it, &sources)))}),
    }
}

pub fn table(request: &Json) -> Json {
    let read = |paper: &Json| Paper::from_json(paper).unwrap_or_else(|| Paper::failed(text(paper, "failure").into()));
    let papers = request["papers"].as_array().into_iter().flatten();
    let papers = Vec::from_iter(papers.map(|marked| (text(marked, "file").into(), read(&marked["paper"]))));
    let blank = read(&request["blank"]);
    let (mut table, mut limited) = (Marks::new(&blank, &papers), Vec::new());
    for (row, (file, paper)) in table.rows.iter_mut().zip(&papers) {
        let said = paper.to_json().to_string();
        if !is_all_right(paper) && LIMITS.iter().any(|words| said.contains(words)) {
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
