//! A table while it is read: how the script wants it read, and its cells as they stand in the file.

use super::cells::{CellShape, DecimalMark};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Header {
    #[default]
    Find,
    Absent,
    OnLine(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Totals {
    Skip,
    Keep,
}

pub struct Reading<'a> {
    /// The file's, for messages.
    pub name: &'a str,
    /// A workbook has none.
    pub separator: Option<u8>,
    pub is_encoding_assumed: bool,
    pub decimal: Option<DecimalMark>,
    pub header: Header,
    pub totals: Option<Totals>,
    /// More words for no answer, and the columns to keep as text.
    pub missing: Vec<String>,
    pub text: Vec<String>,
    pub skipped_lines: BTreeSet<usize>,
}

/// The cells of one column, end to end in one text.
#[derive(Default)]
pub struct RawColumn {
    pub name: String,
    pub text: String,
    pub ends: Vec<u32>,
    pub shapes: Vec<CellShape>,
}

impl RawColumn {
    pub fn cell(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[row] as usize]
    }
}

/// Every row that was read, each with its line, and those of them that count.
pub struct Body<'a> {
    pub reading: &'a Reading<'a>,
    pub columns: Vec<RawColumn>,
    pub lines: Vec<usize>,
    pub rows: Vec<usize>,
}

impl Body<'_> {
    pub fn place(&self, row: usize) -> String {
        format!("line {} of {}", self.lines[row], self.reading.name)
    }

    pub fn filled(&self, row: usize) -> impl Iterator<Item = &RawColumn> {
        self.columns.iter().filter(move |column| !column.cell(row).is_empty())
    }

    pub fn has_number(&self, row: usize) -> bool {
        self.columns.iter().any(|column| column.shapes[row].is_number())
    }

    pub fn shapes(&self, column: &RawColumn) -> impl Iterator<Item = (usize, CellShape)> + Clone {
        self.rows.iter().map(|&row| (row, column.shapes[row]))
    }

    pub fn is_kept_as_text(&self, column: &RawColumn) -> bool {
        self.reading.text.iter().any(|name| name.to_lowercase() == column.name.to_lowercase())
    }

    /// Whether at least half of its answers have this shape. One code makes codes of all its digits.
    pub fn is_mostly(&self, column: &RawColumn, is_alike: fn(CellShape) -> bool) -> bool {
        let filled = self.shapes(column).map(|(_, shape)| shape).filter(|shape| shape.is_filled());
        let alike = filled.clone().filter(|&shape| is_alike(shape)).count();
        let has_no_code = || filled.clone().all(|shape| shape != CellShape::Code);
        alike > 0 && 2 * alike >= filled.clone().count() && has_no_code() && !self.is_kept_as_text(column)
    }
}
