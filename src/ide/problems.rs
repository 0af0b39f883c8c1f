//! Errors and warnings for a front end that draws them itself.

use crate::diagnostic::Diagnostic;
use crate::session::Analysis;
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
    /// A problem in a used file is placed at the `use`, and its message says where it is.
    pub place: Option<Range<usize>>,
}

impl Problem {
    pub(crate) fn new(diagnostic: &Diagnostic, sources: &Sources) -> Problem {
        let elsewhere = diagnostic.span.filter(|&span| sources.use_of(span).is_some());
        Problem {
            is_warning: diagnostic.is_warning(),
            message: elsewhere.map_or(String::new(), |span| sources.place(span) + ": ") + &diagnostic.message,
            hints: [&diagnostic.hints[..], &diagnostic.notes].concat(),
            place: diagnostic.span.and_then(|span| sources.in_latest(span)),
        }
    }
}

impl Analysis {
    /// What can be seen to be wrong without a run.
    pub fn problems(&self) -> Vec<Problem> {
        self.found.iter().map(|diagnostic| Problem::new(diagnostic, &self.sources)).collect()
    }
}
