//! Errors and warnings as the page shows them.

use super::places::place;
use crate::diagnostic::{Diagnostic, clipped};
use crate::render::{printable, report};
use crate::sources::Sources;
use serde_json::{Value as Json, json};

/// A page has no options, and offers a button in place of such advice.
pub fn is_about_limits(advice: &str) -> bool {
    advice.contains("--budget")
}

/// Leaves out the clauses that tell of the command, its options and its prompt.
pub fn in_page_terms(advice: &[String]) -> Vec<String> {
    let clause = |clause: &str| match () {
        _ if clause.contains("`dice doc") => Some("see the Reference, at the top of this page".to_owned()),
        _ if ["`--", "`dice mark", "`:load", "`:quit"].iter().any(|word| clause.contains(word)) => None,
        _ => Some(clause.into()),
    };
    let reworded = advice.iter().map(|text| Vec::from_iter(text.split("; ").filter_map(clause)).join("; "));
    reworded.filter(|text| !text.is_empty()).collect()
}

/// An error or a warning, with the line that it is about.
pub fn notice(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    let excerpt = |span| {
        let source = sources.holding(span);
        let (code, line) = (&source.text, source.line_range(span));
        let start = code.floor_char_boundary(span.start as usize - source.base);
        let end = code.ceil_char_boundary(span.end as usize - source.base).clamp(start, line.end.min(start + 200));
        let cuts = [line.start.max(start.saturating_sub(60)), start, end, line.end.min(end + 60)];
        let cuts = cuts.map(|cut| code.floor_char_boundary(cut));
        let parts: Json = cuts.windows(2).map(|part| printable(&code[part[0]..part[1]])).collect();
        let place = place(code, start..end);
        json!({"source": source.name, "line": source.line_of(span), "parts": parts, "place": place})
    };
    let related = diagnostic
        .related
        .iter()
        .map(|(span, text)| format!("{}, `{}`: {text}", sources.place(*span), clipped(sources.slice(*span), 40)));
    let notes = related.chain(report::calls(diagnostic, sources)).chain(diagnostic.notes.iter().cloned());
    json!({
        "isWarning": diagnostic.is_warning(),
        "message": printable(&diagnostic.message[..diagnostic.message.floor_char_boundary(5_000)]),
        "hints": in_page_terms(&diagnostic.hints),
        "notes": Json::from_iter(notes.filter(|note| !is_about_limits(note))),
        "excerpt": diagnostic.span.map(excerpt),
    })
}
