//! How events and diagnostics look. Every function returns text, and none writes it anywhere.

mod buckets;
mod cells;
mod chart;
mod checks;
pub mod csv;
pub mod html;
pub mod json;
pub mod manual;
pub mod marks;
mod math;
mod pieces;
mod prose;
pub mod python;
pub mod report;
mod svg;
mod svg_marks;
mod svg_tree;
mod table;
pub mod text;
mod text_chart;
mod text_rows;
mod text_table;
mod text_tree;
mod tree;
mod wording;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

#[derive(Clone, Copy)]
pub struct Style {
    /// The terminal's columns, if this is for a terminal.
    pub columns: Option<usize>,
    pub has_color: bool,
    pub is_ascii: bool,
}

/// ANSI codes.
pub mod paint {
    pub const BOLD: &str = "1";
    pub const DIM: &str = "2";
    pub const STRUCK: &str = "2;9";
    pub const RED: &str = "31";
    pub const GREEN: &str = "32";
    pub const SERIES: [&str; 6] = ["36", "33", "35", "32", "34", "31"];
}

const ASCII_SIGNS: [(char, &str); 14] = [
    ('≈', "~"),
    ('±', "+/-"),
    ('→', "->"),
    ('…', "..."),
    ('≤', "<="),
    ('≥', ">="),
    ('–', " to "),
    ('✓', "ok"),
    ('✗', "x"),
    ('÷', "/"),
    ('♣', "C"),
    ('♦', "D"),
    ('♥', "H"),
    ('♠', "S"),
];

impl Style {
    pub const PLAIN: Style = Style { columns: None, has_color: false, is_ascii: false };

    fn width(self) -> usize {
        self.columns.unwrap_or(80).max(30)
    }

    pub fn paint(self, code: &str, text: &str) -> String {
        if self.has_color && !text.is_empty() { format!("\x1b[{code}m{text}\x1b[0m") } else { text.into() }
    }

    fn series(self, index: usize, text: &str) -> String {
        self.paint(paint::SERIES[index % paint::SERIES.len()], text)
    }

    fn pick<T>(self, unicode: T, ascii: T) -> T {
        if self.is_ascii { ascii } else { unicode }
    }

    /// The text made printable, with our own signs in ASCII if that was asked for.
    pub fn signs(self, text: &str) -> String {
        let signs = ASCII_SIGNS.iter().filter(|_| self.is_ascii);
        signs.fold(printable(text), |text, (sign, plain)| text.replace(*sign, plain))
    }

    /// One line of at most `most` columns.
    fn fit(self, text: &str, most: usize) -> String {
        let (text, dots) = (self.signs(text).replace(char::is_control, " "), self.pick("…", "..."));
        if text.width() <= most {
            return text;
        }
        let mut used = dots.width();
        let fits = |character: &char| {
            used += character.width().unwrap_or(0);
            used <= most
        };
        text.chars().take_while(fits).chain(dots.chars()).collect()
    }
}

fn pad_left(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width())) + text
}

fn pad_right(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// Breaks lines at spaces, but never inside `code`.
fn wrapped(text: &str, width: usize) -> Vec<String> {
    let mut is_code = false;
    let words = text.split(|character| {
        is_code ^= character == '`';
        character == ' ' && !is_code
    });
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line.width() + 1 + word.width() <= width => line.extend([" ", word]),
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// Text without the control characters that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n' && character != '\t', "\u{fffd}")
}

/// Text that is safe inside HTML and SVG.
fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
