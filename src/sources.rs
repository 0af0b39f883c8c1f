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

#[derive(Debug, Default)]
pub struct Sources(Vec<SourceFile>);

impl Sources {
    pub fn add(&mut self, name: &str, text: &str) -> Result<&SourceFile> {
        limits::check_text(text.len())?;
        // The gap keeps a span at the very end of one source out of the next.
        let base = self.0.last().map_or(0, |last| last.base + last.text.len() + 1);
        if base + text.len() >= u32::MAX as usize {
            return Err(error("this session has read too much code").hint("start a new one"));
        }
        let text = with_plain_line_ends(text.trim_start_matches('\u{feff}'));
        self.0.push(SourceFile { name: name.into(), text, base });
        Ok(&self.0[self.0.len() - 1])
    }

    pub fn holding(&self, span: Span) -> &SourceFile {
        &self.0[self.0.partition_point(|source| source.base <= span.start as usize) - 1]
    }

    pub fn latest_base(&self) -> usize {
        self.0.last().map_or(0, |last| last.base)
    }

    /// The bytes of a span, if it lies in the source that was added last.
    pub fn in_latest(&self, span: Span) -> Option<std::ops::Range<usize>> {
        let base = self.0.last()?.base;
        Some((span.start as usize).checked_sub(base)?..span.end as usize - base)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.holding(span).slice(span)
    }
}
