//! Errors and warnings as plain data. Never formats a report.

use std::ops::{Deref, DerefMut, Range};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A stretch of source, in bytes. Every script and REPL entry of a session has offsets of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn contains(self, inner: Span) -> bool {
        self.start <= inner.start && inner.end <= self.end
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    Error,
    Warning,
}

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Failure {
    #[default]
    Mistake,
    /// An argument of the wrong kind, which the built-in's row explains.
    WrongKind,
    /// A continuous roll, whose outcomes cannot be listed.
    Continuous,
    /// A check that cannot judge an answer, which is the fault of whoever wrote it.
    UnfairCheck,
    /// Ctrl-C, a timeout, the memory limit or a closed pipe.
    Stopped,
    OverBudget,
}

/// Cuts a run short in order to steer an experiment, and never reaches the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A `given` did not hold.
    Rejected,
    /// A replay reached a choice that its script does not hold yet.
    Suspended,
    /// An earlier trial has failed, so this one no longer matters.
    Abandoned,
    /// A plan of `exact` does not apply to this code.
    Unfit,
    /// A plan of `exact` lets the others go first.
    Yields,
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub level: Level,
    pub cause: Failure,
    /// With one of these nothing went wrong: it only unwinds by the same road as an error.
    pub signal: Option<Signal>,
    pub message: String,
    pub span: Option<Span>,
    /// The words under `span`.
    pub label: Option<String>,
    pub related: Vec<(Span, String)>,
    /// The calls in progress, innermost first: a function's name, where it was called, and how many times over.
    pub calls: Vec<(String, Span, usize)>,
    pub hints: Vec<String>,
    pub notes: Vec<String>,
}

/// Boxed, so that a `Result` stays as small as a value.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

/// The message says what is wrong; a hint says what to type.
#[cold]
pub fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic(Box::new(Details { message: message.into(), ..Details::default() }))
}

pub fn warning(message: impl Into<String>) -> Diagnostic {
    Diagnostic(Box::new(Details { level: Level::Warning, message: message.into(), ..Details::default() }))
}

pub fn signal(signal: Signal) -> Diagnostic {
    Diagnostic(Box::new(Details { signal: Some(signal), ..Details::default() }))
}

/// A failure that whoever catches it will put into words.
impl From<Failure> for Diagnostic {
    fn from(cause: Failure) -> Diagnostic {
        error("").because(cause)
    }
}

impl Diagnostic {
    pub fn because(mut self, cause: Failure) -> Self {
        self.cause = cause;
        self
    }

    /// Helpers fail without a place, and the innermost caller that knows one adds it.
    pub fn at(mut self, span: Span) -> Self {
        self.span.get_or_insert(span);
        self
    }

    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.label = Some(text.into());
        self
    }

    pub fn related(mut self, span: Span, text: impl Into<String>) -> Self {
        self.related.push((span, text.into()));
        self
    }

    pub fn hint(mut self, text: impl Into<String>) -> Self {
        self.hints.push(text.into());
        self
    }

    pub fn maybe_hint(mut self, text: Option<impl Into<String>>) -> Self {
        self.hints.extend(text.map(Into::into));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.notes.push(text.into());
        self
    }

    pub fn is(&self, signal: Signal) -> bool {
        self.signal == Some(signal)
    }

    pub fn is_mistake(&self) -> bool {
        self.signal.is_none()
            && matches!(self.cause, Failure::Mistake | Failure::WrongKind | Failure::Continuous | Failure::UnfairCheck)
    }

    /// Whether it is about a size, and not about what the script means.
    pub fn is_past_a_limit(&self) -> bool {
        self.cause == Failure::OverBudget || self.notes.iter().any(|note| note.starts_with("the limit"))
    }

    pub fn is_warning(&self) -> bool {
        self.level == Level::Warning
    }
}

impl Deref for Diagnostic {
    type Target = Details;
    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 item`, `2 items`.
pub fn counted(count: impl ToString, noun: &str) -> String {
    let count = grouped(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The text on one line and cut to `most` characters, for quoting in a message.
pub fn clipped(text: &str, most: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut short: String = characters.by_ref().take(most).collect();
    if characters.next().is_some() {
        short.pop();
        short.push('…');
    }
    short
}

/// The candidate that `word` most likely misspells.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = match word.chars().count() {
        0..=2 | 60.. => 0,
        3..=5 => 1,
        _ => 2,
    };
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= 8);
    let scored = near.map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate));
    scored.filter(|&(distance, _)| distance <= allowed).min().map(|(_, candidate)| candidate)
}
