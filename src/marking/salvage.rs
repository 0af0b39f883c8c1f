//! Finds the part of a script that can run: each statement with an error is blanked out, and so is what needed it.

use crate::diagnostic::{Diagnostic, Result};
use crate::host::Frontend;
use crate::session::{Checked, Session};
use crate::sources::SourceFile;
use crate::syntax::{self, lexer};
use std::ops::Range;

/// A statement that was left out: where it started in the text, and why.
pub type Loss = (usize, Diagnostic);

pub fn source(text: &str) -> SourceFile {
    SourceFile { name: String::new(), text: text.into(), base: 0 }
}

/// Keeps every offset and line number.
pub fn blank_out(text: &mut String, range: Range<usize>) {
    let blanks: String = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &blanks);
}

/// Each round removes at least one character, and the room bounds the time.
pub fn check(
    session: &mut Session,
    name: &str,
    text: &mut String,
    room: &dyn Frontend,
) -> (Result<Checked>, Vec<Loss>) {
    let mut losses = Vec::new();
    loop {
        let errors = match session.check_with(name, text, &|path| room.read_file(path)) {
            Ok(entry) => return (Ok(entry), losses),
            Err(errors) => errors,
        };
        let (before, statements) = (text.clone(), statements(text));
        for error in errors {
            let at = error.span.and_then(|span| session.sources.in_latest(span)).map_or(0, |bytes| bytes.start);
            let statement = statements.iter().find(|statement| statement.start <= at && at <= statement.end);
            let lost = statement.cloned().unwrap_or_else(|| paragraph(&before, at));
            losses.push((lost.start, error));
            blank_out(text, lost);
        }
        if *text == before {
            text.clear();
        }
        if let Err(stop) = room.check_in() {
            return (Err(stop), losses);
        }
    }
}

/// None can be told apart if a bracket or a quote is left open.
pub fn statements(text: &str) -> Vec<Range<usize>> {
    let is_balanced = lexer::lex(text, 0).balanced;
    let parsed = if is_balanced { syntax::parse(&source(text)).0 } else { Vec::new() };
    parsed.iter().map(|statement| statement.span.range()).collect()
}

/// The lines around `at` that look like one statement by their indentation.
fn paragraph(text: &str, at: usize) -> Range<usize> {
    let starts_statement = |start: &usize| {
        let line = &text[*start..];
        let goes_on = line.starts_with(|first: char| first.is_whitespace() || ")]}#|.".contains(first));
        !goes_on && !line.starts_with("else ") && !line.starts_with("until ")
    };
    // A bracket too many, on a line of its own, is no part of the statement before it.
    if text[at..].starts_with([')', ']', '}']) && text[..at].trim_end_matches([' ', '\t']).ends_with('\n') {
        return at..at + 1;
    }
    let starts = || text.match_indices('\n').map(|(end, _)| end + 1).filter(starts_statement);
    starts().take_while(|&start| start <= at).last().unwrap_or(0)
        ..starts().find(|&start| start > at).unwrap_or(text.len())
}
