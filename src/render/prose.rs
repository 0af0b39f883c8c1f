//! The comments between a script's statements, as the prose of a hand-out.

use super::escaped;
use crate::sources::SourceFile;
use crate::syntax::{self, lexer};
use std::collections::VecDeque;

pub struct Prose {
    /// A heading that comes before all else.
    pub title: Option<String>,
    /// The lines still to come: where each starts in the script, and its words. An empty one ends a paragraph.
    lines: VecDeque<(usize, String)>,
}

impl Prose {
    pub fn new(script: &str) -> Prose {
        let source = SourceFile { name: String::new(), text: script.into(), base: 0 };
        let statements = syntax::parse(&source).0;
        let (mut lines, mut last_end) = (VecDeque::new(), 0);
        for comment in lexer::lex(script, 0).comments {
            let before = statements[..statements.partition_point(|it| it.span.start < comment.start)].last();
            let (start, text) = (comment.start as usize, source.slice(comment));
            let is_alone =
                script[..start].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n');
            if is_alone && before.is_none_or(|it| it.span.end <= comment.start) && !text.starts_with("#!") {
                if script[last_end..start].matches('\n').count() > 1 {
                    lines.push_back((start, String::new()));
                }
                lines.push_back((start, if text.starts_with("##") { text } else { &text[1..] }.trim().into()));
                last_end = comment.end as usize;
            }
        }
        while lines.pop_front_if(|(_, line)| line.is_empty()).is_some() {}
        let title = lines
            .pop_front_if(|(_, line)| line.starts_with("##"))
            .map(|(_, line)| line.trim_start_matches(['#', ' ']).into());
        Prose { title, lines }
    }

    /// The HTML of what stands before an offset and has not been given yet.
    pub fn up_to(&mut self, offset: usize) -> String {
        let count = self.lines.partition_point(|&(start, _)| start < offset);
        let lines: Vec<String> = self.lines.drain(..count).map(|(_, line)| line).collect();
        let goes_on = |line: &String, next: &String| {
            ![line, next].iter().any(|line| line.is_empty() || line.starts_with("##")) && !next.starts_with("- ")
        };
        let block = |lines: &[String]| match lines.join(" ") {
            text if text.is_empty() => text,
            text if text.starts_with("##") => format!("<h2>{}</h2>\n", inline(text.trim_start_matches(['#', ' ']))),
            text if text.starts_with("- ") => format!("<ul><li>{}</li></ul>\n", inline(&text[2..])),
            text => format!("<p>{}</p>\n", inline(&text)),
        };
        lines.chunk_by(goes_on).map(block).collect::<String>().replace("</ul>\n<ul>", "\n")
    }
}

/// Text in which backticks mark code.
pub fn inline(text: &str) -> String {
    let pieces: Vec<&str> = text.split('`').collect();
    let piece = |(index, piece): (usize, &&str)| match index % 2 {
        0 => escaped(piece),
        _ if index + 1 == pieces.len() => format!("`{}", escaped(piece)),
        _ => format!("<code>{}</code>", escaped(piece)),
    };
    pieces.iter().enumerate().map(piece).collect()
}
