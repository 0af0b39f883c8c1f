//! Splits delimited text into rows of cells. Never says what a cell means.

use crate::diagnostic::{Result, error};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;

/// The later wins a tie: a file with semicolons may well have a decimal comma on every line.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];

/// Decoded text holds none, so it leaves each line whole.
pub const NO_SEPARATOR: u8 = 0;

/// How many rows settle the separator.
const SAMPLE: usize = 200;

pub struct Record {
    /// Where it starts in the file, from 1.
    pub line: usize,
    /// Trimmed, and not all empty.
    pub cells: Vec<String>,
}

pub struct Delimited<'t> {
    content: &'t str,
    pub separator: u8,
    /// Whether the first line is Excel's `sep=;`.
    is_announced: bool,
}

impl<'t> Delimited<'t> {
    /// Finds the separator, unless one is given.
    pub fn new(content: &'t str, separator: Option<u8>) -> Self {
        let announced = content.split_once('\n').and_then(|(first, _)| first.trim_matches('"').strip_prefix("sep="));
        let announced = announced.filter(|separator| separator.len() == 1).map(|separator| separator.as_bytes()[0]);
        let separator = separator.or(announced).unwrap_or_else(|| find_separator(content));
        Delimited { content, separator, is_announced: announced.is_some() }
    }

    /// A quote that swallows the rows after it is an error. `name` is the file's, for that message.
    pub fn records(&self, name: &str) -> impl Iterator<Item = Result<Record>> {
        let records = split(self.content, self.separator).skip(self.is_announced.into());
        records.map(move |(record, is_open)| match is_open {
            true => Err(error(format!("line {} of {name} opens a quote that is never closed", record.line))
                .hint("end that cell with a `\"`; a quote inside a cell is written `\"\"`")),
            false => Ok(record),
        })
    }
}

/// In `Ann, "5"` the quote would not count, as it is not the first character of its cell. The length stays the same.
fn with_quotes_first(content: &str, separator: u8) -> Cow<'_, [u8]> {
    if !content.contains(" \"") {
        return content.as_bytes().into();
    }
    let (mut bytes, mut cell_start, mut is_quoted) = (content.as_bytes().to_vec(), Some(0), false);
    for at in 0..bytes.len() {
        match (bytes[at], cell_start) {
            (b'"', Some(start)) => {
                bytes.swap(start, at);
                (cell_start, is_quoted) = (None, true);
            }
            (b'"', None) => is_quoted = !is_quoted && content.as_bytes()[at - 1] == b'"',
            (byte, _) if !is_quoted && (byte == separator || byte == b'\n') => cell_start = Some(at + 1),
            (b' ', _) => {}
            _ => cell_start = None,
        }
    }
    bytes.into()
}

/// The rows that are not blank, and whether each leaves a quote open.
fn split(content: &str, separator: u8) -> impl Iterator<Item = (Record, bool)> {
    // With a last line end, a quote that is open at the end of the file spans lines like any other.
    let bytes = std::io::Read::chain(Cursor::new(with_quotes_first(content, separator)), &b"\n"[..]);
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(bytes);
    let (mut cells, mut at, mut line) = (csv::StringRecord::new(), 0, 1);
    let rows = std::iter::from_fn(move || {
        // Reading cannot fail: the bytes are in memory, and are UTF-8.
        reader.read_record(&mut cells).ok().filter(|&is_read| is_read)?;
        let end = content.len().min(reader.position().byte() as usize);
        let with_blank_lines = &content[std::mem::replace(&mut at, end)..end];
        let written = with_blank_lines.trim_start_matches('\n');
        let first_line = line + with_blank_lines.len() - written.len();
        line = first_line + written.matches('\n').count();
        let record = Record { line: first_line, cells: cells.iter().map(|cell| cell.trim().into()).collect() };
        Some((record, swallows_rows(&cells, written, separator)))
    });
    rows.filter(|(record, is_open)| *is_open || record.cells.iter().any(|cell| !cell.is_empty()))
}

/// A cell may span lines. But its quote was left open if it does not end at a quote, or its lines are whole rows.
fn swallows_rows(cells: &csv::StringRecord, written: &str, separator: u8) -> bool {
    let ends_at_quote =
        |cell: &str| written.contains(&format!("{}\"", &cell[cell.find('\n').unwrap_or(0)..].replace('"', "\"\"")));
    let is_whole_row = |line: &str| cells.len() > 1 && line.split(char::from(separator)).count() == cells.len();
    cells.iter().filter(|cell| cell.contains('\n')).take(SAMPLE).any(|cell| {
        let is_closed = ends_at_quote(cell) || ends_at_quote(cell.trim_end_matches([' ', '\t']));
        !is_closed || written.lines().count() > 2 && written.lines().all(is_whole_row)
    })
}

/// Such as `1,75`, `-1.250,5` and `12,5 %`.
fn has_decimal_comma(cell: &str) -> bool {
    let digits = cell.trim_matches(|character| " \u{a0}+-−%$£€".contains(character));
    digits.split_once(',').is_some_and(|(whole, decimals)| {
        let is_grouped = whole.split('.').skip(1).all(|group| group.len() == 3);
        is_digits(&whole.replace('.', "")) && is_grouped && is_digits(decimals)
    })
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a cell looks cut in the wrong place: it holds half a quotation, or a separator that is no punctuation.
fn is_miscut(cell: &str) -> bool {
    let is_prose = |at: usize| cell.as_bytes()[at] == b',' && cell[at + 1..].starts_with(' ');
    let has_separator = cell.bytes().enumerate().any(|(at, byte)| SEPARATORS.contains(&byte) && !is_prose(at));
    cell.matches('"').count() % 2 == 1 || has_separator && !has_decimal_comma(cell)
}

/// The separator that splits the most rows, cleanly and into the same number of cells.
fn find_separator(content: &str) -> u8 {
    let start = &content[..content.floor_char_boundary(1 << 20)];
    let sample = |separator| split(start, separator).take(SAMPLE).map(|(record, _)| record.cells).collect::<Vec<_>>();
    let score = |&separator: &u8| {
        let (mut rows_by_width, mut points) = (BTreeMap::<usize, usize>::new(), 0);
        for cells in sample(separator).iter().filter(|cells| cells.len() > 1) {
            *rows_by_width.entry(cells.len()).or_default() += 1;
            points += if cells.iter().any(|cell| is_miscut(cell)) { 1 } else { 2 };
        }
        points + rows_by_width.into_values().max().unwrap_or(0)
    };
    match SEPARATORS.into_iter().max_by_key(score) {
        Some(b',') if is_one_column(&sample(b','), &sample(NO_SEPARATOR)) => NO_SEPARATOR,
        best => best.unwrap_or(NO_SEPARATOR),
    }
}

/// Whether the commas are decimal commas or punctuation, given the rows with and without a cut at each.
fn is_one_column(cut: &[Vec<String>], whole: &[Vec<String>]) -> bool {
    let lines = || whole.iter().map(|cells| &*cells[0]);
    let has_comma = |line: &&str| line.contains(',');
    let is_title = |line: &&str| !has_decimal_comma(line) && (!has_comma(line) || line.contains(", "));
    let data = || lines().skip_while(is_title);
    if data().next().is_some() && data().filter(has_comma).all(has_decimal_comma) {
        // `1,75` on every line could as well be two columns, unless a heading, a whole number or `1,05` says not.
        let has_leading_zero = |line: &str| line.split_once(",0").is_some_and(|(_, rest)| !rest.is_empty());
        let heading = lines().take_while(is_title).last();
        return heading.into_iter().chain(data()).any(|line| !has_comma(&line) || has_leading_zero(line));
    }
    let from_first_cut: Vec<_> = cut.iter().skip_while(|cells| cells.len() == 1).collect();
    let cut_rows = from_first_cut.iter().filter(|cells| cells.len() > 1).count();
    2 * cut_rows < from_first_cut.len() && lines().all(|line| !is_miscut(line))
}

/// Finds a number whose mark could be a decimal mark or could group thousands, such as `2,125` between semicolons.
#[derive(Default)]
pub struct Separators {
    doubtful_comma: Option<(usize, String)>,
    doubtful_point: Option<(usize, String)>,
    has_decimal_commas: bool,
}

impl Separators {
    pub fn see(&mut self, record: &Record) {
        for cell in &record.cells {
            let digits = cell.trim_matches(|character| " \u{a0}+-−%£€".contains(character));
            let is_doubtful = |mark| {
                digits.split_once(mark).is_some_and(|(first, group)| {
                    is_digits(first)
                        && first.len() <= 3
                        && !first.starts_with('0')
                        && is_digits(group)
                        && group.len() == 3
                })
            };
            if is_doubtful(',') {
                self.doubtful_comma.get_or_insert_with(|| (record.line, cell.clone()));
            } else if is_doubtful('.') {
                self.doubtful_point.get_or_insert_with(|| (record.line, cell.clone()));
            } else if !self.has_decimal_commas {
                self.has_decimal_commas = has_decimal_comma(cell);
            }
        }
    }

    /// The line and the cell that `parse` may well misread.
    pub fn doubt(self, separator: u8) -> Option<(usize, String)> {
        let comma = self.doubtful_comma.filter(|_| separator != b',' || self.has_decimal_commas);
        comma.or(self.doubtful_point.filter(|_| self.has_decimal_commas))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(content: &str) -> String {
        let rows = Delimited::new(content, None)
            .records("f")
            .map(|record| match record {
                Ok(Record { line, cells }) => format!("{line}:{}", cells.join("·")),
                Err(mistake) => mistake.message.clone(),
            })
            .collect::<Vec<_>>();
        rows.join(" ")
    }

    #[test]
    fn the_separator_is_found() {
        for (content, rows) in [
            ("May 1, 2020;7;a;\nMay 2, 2020;8;\n", "1:May 1, 2020·7·a· 2:May 2, 2020·8·"),
            ("name,likes\nAl,a;b\nBo,c;d\nCy,e;f\nDi,g;h", "1:name·likes 2:Al·a;b 3:Bo·c;d 4:Cy·e;f 5:Di·g;h"),
            ("Class 7, May\n\nname;height, m\nAl;1,5\nBo;1,6", "1:Class 7, May 3:name·height, m 4:Al·1,5 5:Bo·1,6"),
            ("a\tb\n1,5\t2,5\n", "1:a·b 2:1,5·2,5"),
            ("height\n1,75\n1,6\n", "1:height 2:1,75 3:1,6"),
            ("1,75\n2\n", "1:1,75 2:2"),
            ("1,2\n3,4\n", "1:1·2 2:3·4"),
            ("Rolls\nx,y\n1,2\n", "1:Rolls 2:x·y 3:1·2"),
            ("name\nLee, Ann\nBo\nCy\n", "1:name 2:Lee, Ann 3:Bo 4:Cy"),
        ] {
            assert_eq!(read(content), rows);
        }
    }

    #[test]
    fn a_cell_may_span_lines_but_an_open_quote_may_not() {
        assert_eq!(read("a,\"x \"\"y\"\"\nz\" ,1\n\nb,c,2"), "1:a·x \"y\"\nz·1 4:b·c·2");
        for content in ["a,1\nb,\"x", "a,1\nb,\"x\nc,2\nd,\"y\"\n", "a,1\nb,\"x\nc,2\nd,5\"\n", "a,1\n\"b,2\nc,3\n"] {
            assert!(read(content).contains("line 2 of f opens a quote"), "{content}");
        }
    }
}
