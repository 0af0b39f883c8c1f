//! How the checks of a worksheet read.

use super::{Style, paint, wrapped};
use crate::diagnostic::counted;
use crate::host::{Check, Score, Verdict};
use serde_json::{Value as Json, json};

pub fn sign(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Right => "✓",
        Verdict::Wrong => "✗",
        Verdict::ToDo | Verdict::Skipped => "-",
    }
}

pub fn color(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Right => paint::GREEN,
        Verdict::Wrong => paint::RED,
        Verdict::ToDo | Verdict::Skipped => paint::DIM,
    }
}

/// As JSON and CSS have it.
pub fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Right => "right",
        Verdict::Wrong => "wrong",
        Verdict::ToDo => "todo",
        Verdict::Skipped => "skipped",
    }
}

pub fn lines(check: &Check, style: Style) -> Vec<String> {
    let is_to_do = matches!(check.verdict, Verdict::ToDo | Verdict::Skipped);
    let sign = style.paint(color(check.verdict), &style.signs(if is_to_do { "- to do:" } else { sign(check.verdict) }));
    let remarks = check.note.iter().cloned().chain(check.hint.iter().map(|hint| format!("hint: {hint}")));
    let width = style.columns.map_or(usize::MAX, |_| style.width() - 4);
    let remarks = remarks.flat_map(|remark| wrapped(&style.signs(&remark), width)).map(|line| format!("    {line}"));
    [format!("{sign} {}", style.signs(&check.label))].into_iter().chain(remarks).collect()
}

pub fn summary(score: &Score) -> String {
    let counts = [(score.wrong, "wrong"), (score.to_do, "to do")].into_iter().filter(|&(count, _)| count > 0);
    let rest: String = counts.map(|(count, word)| format!(", {count} {word}")).collect();
    match score.checks() {
        0 => format!("{} skipped", counted(score.skipped, "statement")),
        checks => format!("{} of {checks} right{rest}", score.right),
    }
}

pub fn check_json(check: &Check) -> Json {
    json!({"type": "check", "result": word(check.verdict), "label": check.label, "note": check.note, "hint": check.hint})
}

pub fn score_json(score: &Score) -> Json {
    json!({"type": "score", "right": score.right, "wrong": score.wrong, "todo": score.to_do})
}
