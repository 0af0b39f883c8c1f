//! Errors and warnings as ariadne reports.

use super::{Style, printable, wrapped};
use crate::diagnostic::{Diagnostic, Span, clipped, grouped};
use crate::sources::{SourceFile, Sources};
use ariadne::{CharSet, Color, Config, IndexType, Label, Report, ReportKind};
use std::collections::BTreeMap;
use std::ops::Range;

/// ariadne would print a line of any length whole.
const LONGEST_LINE: usize = 160;

pub fn all(diagnostics: &[Diagnostic], sources: &Sources, style: Style) -> String {
    diagnostics.iter().map(|diagnostic| one(diagnostic, sources, style)).collect::<Vec<_>>().join("\n")
}

fn one(diagnostic: &Diagnostic, sources: &Sources, style: Style) -> String {
    let prose = |text: &str, indent: usize| {
        let text = style.signs(text);
        style.columns.map_or(text.clone(), |_| wrapped(&text, style.width().saturating_sub(indent).max(20)).join("\n"))
    };
    let (kind, title, color) = if diagnostic.is_warning() {
        (ReportKind::Warning, "Warning:", Color::Yellow)
    } else {
        (ReportKind::Error, "Error:", Color::Red)
    };
    let notes: Vec<String> = calls(diagnostic, sources).chain(diagnostic.notes.iter().cloned()).collect();
    let Some(span) = diagnostic.span else {
        let more = diagnostic.hints.iter().map(|hint| ("Help", hint)).chain(notes.iter().map(|note| ("Note", note)));
        let more: String =
            more.map(|(word, text)| format!("  {word}: {}\n", prose(text, 8).replace('\n', "\n        "))).collect();
        return format!("{} {}\n{more}", style.paint(super::paint::RED, title), prose(&diagnostic.message, 7));
    };

    let source = sources.holding(span);
    let (related, elsewhere): (Vec<_>, Vec<_>) =
        diagnostic.related.iter().partition(|(other, _)| sources.holding(*other).base == source.base);
    let mut excerpt = Excerpt { source, windows: BTreeMap::new() };
    let labels = [(span, diagnostic.label.as_deref().unwrap_or("here"), color)].into_iter();
    let labels = labels.chain(related.iter().map(|(span, text)| (*span, text.as_str(), Color::Blue)));
    let labels: Vec<_> = labels.filter_map(|(span, text, color)| Some((excerpt.include(span)?, text, color))).collect();
    let name = printable(&source.name);
    let place = |part: &Part| (name.as_str(), excerpt.range(part));

    let config = Config::default()
        .with_color(style.has_color)
        .with_index_type(IndexType::Byte)
        .with_char_set(style.pick(CharSet::Unicode, CharSet::Ascii));
    let mut report =
        Report::build(kind, place(&labels[0].0)).with_config(config).with_message(prose(&diagnostic.message, 9));
    // Labels out of order would each get a heading of their own.
    let mut ordered: Vec<_> = labels.iter().collect();
    ordered.sort_by_key(|(part, ..)| part.bytes.start);
    report.add_labels(
        ordered
            .into_iter()
            .map(|(part, text, color)| Label::new(place(part)).with_message(printable(text)).with_color(*color)),
    );
    let far = elsewhere
        .iter()
        .map(|(span, text)| format!("in `{}`: {text}", clipped(sources.holding(*span).line_at(*span), 60)));
    let joined = |texts: Vec<String>| {
        (!texts.is_empty()).then(|| texts.iter().map(|text| prose(text, 14)).collect::<Vec<_>>().join("\n"))
    };
    report.with_helps(joined(diagnostic.hints.clone()));
    report.with_notes(joined(far.chain(notes).collect()));
    let mut written = Vec::new();
    // Writing to memory cannot fail.
    let _ = report.finish().write((name.as_str(), ariadne::Source::from(excerpt.text())), &mut written);
    String::from_utf8_lossy(&written).lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

pub fn calls<'d>(diagnostic: &'d Diagnostic, sources: &'d Sources) -> impl Iterator<Item = String> + 'd {
    diagnostic.calls.iter().map(|(name, span, times)| {
        let function = if name.is_empty() { "a function".into() } else { format!("`{name}`") };
        let times = if *times > 1 { format!(" ({} times)", grouped(times)) } else { String::new() };
        // Under an excerpt of a used file, a bare line number would seem to be one of its own.
        let is_elsewhere =
            diagnostic.span.and_then(|at| sources.use_of(at)).is_some() && sources.use_of(*span).is_none();
        let file = if is_elsewhere { format!(" of {}", sources.holding(*span).name) } else { String::new() };
        format!(
            "in {function}, called on {}{file} as `{}`{times}",
            sources.place(*span),
            clipped(sources.slice(*span), 40)
        )
    })
}

/// A copy of a source with only the labelled lines left in it, and those cut to a readable length.
struct Excerpt<'s> {
    source: &'s SourceFile,
    /// By line number, the bytes of the source to show, and whether the line starts before them and goes on after.
    windows: BTreeMap<usize, (Range<usize>, bool, bool)>,
}

/// Some bytes of the source, all on one line.
struct Part {
    line: usize,
    bytes: Range<usize>,
}

const DOTS: &str = "...";

impl Excerpt<'_> {
    /// `None` if the span is too far from another on the same line.
    fn include(&mut self, span: Span) -> Option<Part> {
        let text = &self.source.text;
        let start = text.floor_char_boundary(span.start as usize - self.source.base);
        let (whole, line) = (self.source.line_range(span), self.source.line_of(span));
        let from = if whole.len() <= LONGEST_LINE {
            whole.start
        } else {
            text.floor_char_boundary(start.saturating_sub(30).max(whole.start))
        };
        let to =
            if whole.len() <= LONGEST_LINE { whole.end } else { text.floor_char_boundary(whole.end.min(from + 70)) };
        let (window, ..) = self.windows.entry(line).or_insert((from..to, from > whole.start, to < whole.end));
        let end = text.ceil_char_boundary(span.end as usize - self.source.base).min(window.end).max(start);
        (window.start..=window.end).contains(&start).then_some(Part { line, bytes: start..end })
    }

    fn shown(&self, (window, starts_earlier, goes_on): &(Range<usize>, bool, bool)) -> String {
        let dots = |is_cut: bool| if is_cut { DOTS } else { "" };
        // ariadne breaks lines at some of these, and a terminal would obey others. The length must not change.
        let is_unsafe = |character: char| {
            character.is_control() && character != '\t' || matches!(character, '\u{2028}' | '\u{2029}')
        };
        let safe = self.source.text[window.clone()]
            .chars()
            .map(|c| if is_unsafe(c) { "?".repeat(c.len_utf8()) } else { c.into() });
        format!("{}{}{}", dots(*starts_earlier), safe.collect::<String>(), dots(*goes_on))
    }

    fn text(&self) -> String {
        let last = self.windows.keys().next_back().copied().unwrap_or(1);
        (1..=last)
            .map(|line| self.windows.get(&line).map(|window| self.shown(window)).unwrap_or_default() + "\n")
            .collect()
    }

    fn range(&self, part: &Part) -> Range<usize> {
        let earlier: usize = self.windows.range(..part.line).map(|(_, window)| self.shown(window).len()).sum();
        let (window, starts_earlier, _) = &self.windows[&part.line];
        let start =
            earlier + (part.line - 1) + if *starts_earlier { DOTS.len() } else { 0 } + part.bytes.start - window.start;
        start..start + part.bytes.len()
    }
}
