//! Finds which of a file's first rows names the columns, under whatever title stands above it.

use super::cells::{CellShape, shape};
use super::delimited::Record;
use crate::diagnostic::{Result, error};

/// How many rows settle it.
pub const SAMPLE: usize = 200;

fn filled(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn shape_at(record: &Record, column: usize) -> CellShape {
    record.cells.get(column).map_or(CellShape::Missing, |cell| shape(cell))
}

/// The columns in which most of these rows have a number.
fn columns_of_numbers(rows: &[Record]) -> Vec<usize> {
    let are_numbers = |column: &usize| {
        let shapes = rows.iter().map(|row| shape_at(row, *column)).filter(|shape| shape.is_filled());
        shapes.map(|shape| if shape.is_number() { 1 } else { -1 }).sum::<isize>() > 0
    };
    (0..rows.iter().map(|row| row.cells.len()).max().unwrap_or(0)).filter(are_numbers).collect()
}

/// The position of the header among the first rows, of which there is at least one.
pub fn find(rows: &[Record], name: &str) -> Result<usize> {
    let mut widths: Vec<usize> = rows.iter().map(filled).collect();
    widths.sort_unstable();
    // Titles and missing answers make a row narrower, and little makes it wider.
    let width = widths[widths.len() * 3 / 4];
    let is_wide = |row: &Record| 2 * filled(row) > width || row.cells[0].is_empty() && row.cells.len() == 2;
    let mut header = rows.iter().position(is_wide).unwrap_or(0);
    while let [above, next, below @ ..] = &rows[header..]
        && is_title(above, next, below, width)
    {
        header += 1;
    }
    let (names, numbers) = (&rows[header], columns_of_numbers(&rows[header + 1..]));
    let is_data = !numbers.is_empty()
        && numbers.iter().all(|&column| shape_at(names, column) != CellShape::Word)
        && numbers.iter().any(|&column| shape_at(names, column).is_number());
    if is_data && !are_years(names, &numbers) {
        return Err(error(format!("line {} of {name} holds numbers, so it may be data and not a header", names.line))
            .hint(format!(
                "write `header: false` if the columns have no names, or `header: {}` if these are their names",
                names.line
            )));
    }
    Ok(header)
}

/// Whether a row that is wide enough for a header only stands above the true one.
fn is_title(row: &Record, next: &Record, below: &[Record], width: usize) -> bool {
    let is_wordy = |row: &Record| row.cells.iter().all(|cell| cell.is_empty() || shape(cell) == CellShape::Word);
    let is_field = |row: &Record| row.cells[0].ends_with(':') && filled(row) == 2;
    let stands_apart = next.line > row.line + 1 && below.first().is_some_and(|first| first.line == next.line + 1);
    let numbers = columns_of_numbers(below);
    let heads_numbers = !numbers.is_empty() && numbers.iter().all(|&column| shape_at(next, column) == CellShape::Word);
    if is_field(row) && !below.is_empty() {
        // `Teacher:, Ms Lee`
        is_field(next) || is_wordy(next) && (heads_numbers || filled(next) > 2)
    } else if width == 1 {
        // A title is several words, and a stray word under a header is seldom a name.
        let is_name =
            next.cells[0].starts_with(char::is_alphabetic) && !next.cells[0].ends_with(|last: char| last.is_numeric());
        is_wordy(next)
            && (stands_apart
                || row.cells[0].starts_with("# ") && row.cells[0].contains(':')
                || heads_numbers && is_name && row.cells[0].contains(' '))
    } else {
        let has_gaps = filled(row) < filled(next) && !row.cells[0].is_empty();
        heads_numbers && is_wordy(next) && (stands_apart || has_gaps || !is_wordy(row))
    }
}

fn are_years(row: &Record, columns: &[usize]) -> bool {
    let years: Option<Vec<u16>> = columns.iter().map(|&column| row.cells.get(column)?.parse::<u16>().ok()).collect();
    years.is_some_and(|years| {
        years.len() > 1 && years.is_sorted_by(|a, b| a < b) && years.iter().all(|year| (1900..2100).contains(year))
    })
}
