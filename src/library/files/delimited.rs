//! Splits delimited text into rows of cells. Never says what a cell means.

use super::cells::{CellShape, DecimalMark, shape};
use crate::diagnostic::{Result, clipped, error};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;

/// The later wins a tie: a file with semicolons may well have a decimal comma on every line.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];

/// Decoded text holds none, so it leaves each line whole.
pub const NO_SEPARATOR: u8 = 0;

/// How many rows settle the separator.
const SAMPLE: usize = 200;

#[derive(Default)]
pub struct Record {
    /// Where it starts in the file, from 1.
    pub line: usize,
    /// Trimmed, and not all empty.
    pub cells: Vec<String>,
    /// Which cells a workbook holds as numbers.
    pub are_stored: Vec<bool>,
}

pub struct Delimited<'t> {
    content: &'t str,
    /// The file's, for messages.
    name: &'t str,
    pub separator: u8,
    /// Whether the first line is Excel's `sep=;`.
    is_announced: bool,
}

impl<'t> Delimited<'t> {
    /// Finds the separator, unless one is given.
    pub fn new(content: &'t str, name: &'t str, separator: Option<u8>, decimal: Option<DecimalMark>) -> Result<Self> {
        let announced = content.split_once('\n').and_then(|(first, _)| first.trim_matches('"').strip_prefix("sep="));
        let announced = announced.filter(|separator| separator.len() == 1).map(|separator| separator.as_bytes()[0]);
        let separator = separator.or(announced).map_or_else(|| find_separator(content, name, decimal), Ok)?;
        Ok(Delimited { content, name, separator, is_announced: announced.is_some() })
    }

    /// A quote that swallows the rows after it is an error.
    pub fn records(&self) -> impl Iterator<Item = Result<Record>> {
        let records = split(self.content, self.separator).skip(self.is_announced.into());
        records.map(|(record, is_open)| match is_open {
            true => Err(error(format!("line {} of {} opens a quote that is never closed", record.line, self.name))
                .hint("end that cell with a `\"`; a quote inside a cell is written `\"\"`")),
            false => Ok(record),
        })
    }
}

/// In `Ann, "5"` the quote would not count, as it is not the first character of its cell. The length stays the same.
fn with_quotes_first(content: &str, separator: u8) -> Cow<'_, [u8]> {
    if separator == b' ' || !content.contains(" \"") {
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
        let mut record = Record {
            line: first_line,
            cells: cells.iter().map(|it| it.trim().into()).collect(),
            are_stored: Vec::new(),
        };
        // Several spaces line columns up, and only quotes can leave a cell empty between them.
        record.cells.retain(|cell| separator != b' ' || !cell.is_empty() || written.contains("\"\""));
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
    let is_inside = cell.contains(',') && !cell.starts_with(',') && !cell.ends_with(',');
    is_inside && matches!(shape(cell), CellShape::Marked(DecimalMark::Comma) | CellShape::Doubtful)
}

/// Whether a cell looks cut in the wrong place: it holds half a quotation, or a separator that is no punctuation.
fn is_miscut(cell: &str) -> bool {
    let is_prose = |at: usize| cell.as_bytes()[at] == b',' && cell[at + 1..].starts_with(' ');
    let has_separator = cell.bytes().enumerate().any(|(at, byte)| SEPARATORS.contains(&byte) && !is_prose(at));
    cell.matches('"').count() % 2 == 1 || has_separator && !has_decimal_comma(cell)
}

/// The separator that splits the most rows, cleanly and into the same number of cells, unless there is one column.
fn find_separator(content: &str, name: &str, decimal: Option<DecimalMark>) -> Result<u8> {
    let start = &content[..content.floor_char_boundary(1 << 20)];
    let sample = |separator| split(start, separator).take(SAMPLE).map(|(record, _)| record).collect::<Vec<_>>();
    let score = |&separator: &u8| {
        let (mut rows_by_width, mut points) = (BTreeMap::<usize, usize>::new(), 0);
        for row in sample(separator).iter().filter(|row| row.cells.len() > 1) {
            *rows_by_width.entry(row.cells.len()).or_default() += 1;
            points += if row.cells.iter().any(|cell| is_miscut(cell)) { 1 } else { 2 };
        }
        points + rows_by_width.into_values().max().unwrap_or(0)
    };
    // R's `write.table` puts a space between quoted names.
    if start.lines().next().is_some_and(|first| first.contains("\" \"") && !first.contains([',', ';', '\t'])) {
        return Ok(b' ');
    }
    let (best, lines) = (SEPARATORS.into_iter().max_by_key(score).unwrap_or(b','), sample(NO_SEPARATOR));
    let cut = sample(best);
    let verdict = if best == b',' { by_decimal_commas(&lines, &cut, decimal) } else { None };
    let (sign, doubt) = match verdict.unwrap_or_else(|| by_rows_cut(&lines, &cut, best)) {
        Layout::Columns => return Ok(best),
        Layout::Either(row) => (best, row),
        Layout::OneColumn if let Some(row) = parted_by_spaces(&lines) => (b' ', row),
        Layout::OneColumn => return Ok(NO_SEPARATOR),
    };
    let (text, sign) = (clipped(&doubt.cells[0], 30), char::from(sign));
    Err(error(format!("line {} of {name} is ambiguous: {text:?} could be one cell or several", doubt.line)).hint(
        format!(
            "write `separator: \"{sign}\"` if that parts the columns, or `separator: \"\"` for a single column{}",
            if has_decimal_comma(&text) { " with decimal commas" } else { "" }
        ),
    ))
}

enum Layout<'r> {
    Columns,
    OneColumn,
    /// With a line that shows the doubt.
    Either(&'r Record),
}

/// `1,75` on every line is two columns under `x,y`, and one under `height` or beside a whole number or `1,05`.
fn by_decimal_commas<'r>(lines: &'r [Record], cut: &[Record], decimal: Option<DecimalMark>) -> Option<Layout<'r>> {
    let (titles, data) = lines.split_at(lines.iter().position(|line| shape(&line.cells[0]).is_number())?);
    let (with_commas, others): (Vec<_>, Vec<_>) = data.iter().partition(|line| line.cells[0].contains(','));
    let has_leading_zero = |line: &&Record| line.cells[0].split_once(",0").is_some_and(|(_, rest)| !rest.is_empty());
    let heading =
        titles.last().map(|line| (&line.cells[0], cut.get(titles.len() - 1).map_or(1, |row| row.cells.len())));
    let first = with_commas.first().filter(|_| with_commas.iter().all(|line| has_decimal_comma(&line.cells[0])))?;
    Some(match heading {
        _ if decimal == Some(DecimalMark::Comma) || cut.iter().skip(titles.len()).all(|row| row.cells.len() == 1) => {
            Layout::OneColumn
        }
        Some((_, 1)) => Layout::OneColumn,
        Some((names, _)) if !names.contains(", ") => Layout::Columns,
        _ if !others.is_empty() || with_commas.iter().any(has_leading_zero) => Layout::OneColumn,
        _ => Layout::Either(first),
    })
}

/// A sign that parts only a few lines, or only words under a heading without it, may be punctuation.
fn by_rows_cut<'r>(lines: &'r [Record], cut: &[Record], sign: u8) -> Layout<'r> {
    let (titles, rows) = cut.split_at(cut.iter().take_while(|row| row.cells.len() == 1).count());
    let parted = || rows.iter().filter(|row| row.cells.len() > 1);
    let has_numbers = parted().any(|row| row.cells.iter().any(|cell| shape(cell).is_number()));
    let is_prose = |line: &Record| sign != b'\t' && line.cells[0].contains(&format!("{} ", char::from(sign)));
    let (count, is_headed) =
        (parted().count(), titles.last().zip(rows.first()).is_some_and(|(a, b)| a.line + 1 == b.line));
    match lines.get(titles.len()) {
        Some(first) if titles.is_empty() && !is_prose(first) => Layout::Columns,
        _ if count == 0 || 2 * count < rows.len() || count == 1 && is_headed => Layout::OneColumn,
        Some(first) if is_headed && !has_numbers && (is_prose(first) || count < rows.len()) => Layout::Either(first),
        _ => Layout::Columns,
    }
}

/// The first line like `11 141`, if most are so and the heading has a word for each of its numbers.
fn parted_by_spaces(lines: &[Record]) -> Option<&Record> {
    let has_several = |line: &Record| {
        let words = Vec::from_iter(line.cells[0].split(' ').filter(|word| !word.is_empty()));
        words.windows(2).any(|pair| pair.iter().all(|word| shape(word).is_number()))
    };
    let (titles, data) = lines.split_at(lines.iter().position(has_several)?);
    let words = |line: &Record| line.cells[0].split(' ').filter(|word| !word.is_empty()).count();
    let is_named = titles.last().is_none_or(|heading| words(heading) >= words(&data[0]));
    (is_named && 2 * data.iter().filter(|line| has_several(line)).count() > data.len()).then_some(&data[0])
}
