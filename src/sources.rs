//! The scripts and REPL entries of a session, so that a span can be traced to its text.

use crate::diagnostic::{Result, Span, error};
use crate::encoding::with_plain_line_ends;
use crate::limits;

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The session-wide offset of the first byte.
    pub base: usize,
}

impl SourceFile {
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.start as usize - self.base..span.end as usize - self.base).unwrap_or_default()
    }

    /// The bytes of the line on which a span starts.
    pub fn line_range(&self, span: Span) -> std::ops::Range<usize> {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(span.start as usize - self.base));
        before.rfind('\n').map_or(0, |end| end + 1)..before.len() + after.find('\n').unwrap_or(after.len())
    }

    pub fn line_at(&self, span: Span) -> &str {
        &self.text[self.line_range(span)]
    }

    pub fn line_of(&self, span: Span) -> usize {
        let before = self.text.bytes().take(span.start as usize - self.base);
        before.filter(|&byte| byte == b'\n').count() + 1
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Each with the `use` in an entry that led to it, unless it is an entry itself.
    files: Vec<(SourceFile, Option<Span>)>,
    latest_entry: usize,
}

impl Sources {
    pub fn add(&mut self, name: &str, text: &str) -> Result<&SourceFile> {
        self.push(name, text, None)
    }

    pub fn add_used(&mut self, path: &str, text: &str, statement: Span) -> Result<&SourceFile> {
        self.push(path, text, self.use_of(statement).or(Some(statement)))
    }

    fn push(&mut self, name: &str, text: &str, used_at: Option<Span>) -> Result<&SourceFile> {
        limits::check_text(text.len())?;
        // The gap keeps a span at the very end of one source out of the next.
        let base = self.files.last().map_or(0, |(last, _)| last.base + last.text.len() + 1);
        if base + text.len() >= u32::MAX as usize {
            return Err(error("this session has read too much code").hint("start a new one"));
        }
        let text = with_plain_line_ends(text.trim_start_matches('\u{feff}'));
        if used_at.is_none() {
            self.latest_entry = self.files.len();
        }
        self.files.push((SourceFile { name: name.into(), text, base }, used_at));
        Ok(&self.files[self.files.len() - 1].0)
    }

    fn around(&self, span: Span) -> &(SourceFile, Option<Span>) {
        &self.files[self.files.partition_point(|(source, _)| source.base <= span.start as usize) - 1]
    }

    pub fn holding(&self, span: Span) -> &SourceFile {
        &self.around(span).0
    }

    /// If the span lies in a used file, the `use` in an entry that led there.
    pub fn use_of(&self, span: Span) -> Option<Span> {
        self.around(span).1
    }

    /// `line 3`, or `line 3 of helpers.dice` in a used file.
    pub fn place(&self, span: Span) -> String {
        let (source, used_at) = self.around(span);
        format!("line {}{}", source.line_of(span), used_at.map_or(String::new(), |_| format!(" of {}", source.name)))
    }

    pub fn latest_base(&self) -> usize {
        self.files.get(self.latest_entry).map_or(0, |(entry, _)| entry.base)
    }

    /// The bytes of a span, if it lies in the latest entry. A file that the entry uses counts as that `use`.
    pub fn in_latest(&self, span: Span) -> Option<std::ops::Range<usize>> {
        let (span, base) = (self.use_of(span).unwrap_or(span), self.latest_base());
        Some((span.start as usize).checked_sub(base)?..span.end as usize - base)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.holding(span).slice(span)
    }
}
