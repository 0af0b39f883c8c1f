//! Errors and warnings for a front end that draws them itself.

use crate::diagnostic::Diagnostic;
use crate::session::Session;
use crate::sources::Sources;
use std::ops::Range;

/// An error or a warning, as data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// A script with only warnings still runs.
    pub is_warning: bool,
    /// What is wrong.
    pub message: String,
    /// What to type instead, and other notes.
    pub hints: Vec<String>,
    /// Its bytes in the script, counted with `\n` for each line end. `None` if it lies in no script or an earlier one.
    pub place: Option<Range<usize>>,
}

impl Problem {
    pub(crate) fn new(diagnostic: &Diagnostic, sources: &Sources) -> Problem {
        Problem {
            is_warning: diagnostic.is_warning(),
            message: diagnostic.message.clone(),
            hints: [&diagnostic.hints[..], &diagnostic.notes].concat(),
            place: diagnostic.span.and_then(|span| sources.in_latest(span)),
        }
    }
}

/// What can be seen to be wrong with code, were it the session's next entry. Leaves the session's names as they were.
pub fn problems(session: &mut Session, code: &str) -> Vec<Problem> {
    let found = session.check("code", code).map_or_else(|errors| errors, |entry| session.discard(entry));
    found.iter().map(|diagnostic| Problem::new(diagnostic, &session.sources)).collect()
}
