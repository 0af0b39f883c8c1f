//! Turns the rows of a file into a table. Nothing is left out or taken for something else without a word: what is
//! doubtful gets a warning, and what is ambiguous an error that names the line and the option that settles it.

use super::cells::{self, CellShape, DecimalMark};
use super::delimited::Record;
use super::{header, totals};
use crate::diagnostic::{Diagnostic, Result, clipped, counted, error, warning};
use crate::library::Context;
use crate::limits;
use crate::value::Value;
use crate::value::table::{Look, Table, told_apart};
use rustc_hash::FxHashMap;

/// A column with more different cells than this shares only the first so many.
const MOST_SHARED: usize = 20_000;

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
    pub separator: Option<u8>,
    pub decimal: Option<DecimalMark>,
    pub header: Header,
    pub totals: Option<Totals>,
    /// More words for no answer, and the columns to keep as text.
    pub missing: Vec<String>,
    pub text: Vec<String>,
}

/// The cells of one column, end to end in one text.
#[derive(Default)]
struct RawColumn {
    name: String,
    text: String,
    ends: Vec<u32>,
    shapes: Vec<CellShape>,
}

impl RawColumn {
    fn cell(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[row] as usize]
    }
}

/// The rows that count, each with its line.
struct Body<'a> {
    reading: &'a Reading<'a>,
    columns: Vec<RawColumn>,
    lines: Vec<usize>,
    rows: Vec<usize>,
}

impl Reading<'_> {
    pub fn table(&self, cx: &mut dyn Context, mut records: impl Iterator<Item = Result<Record>>) -> Result<Value> {
        let wanted = if let Header::OnLine(line) = self.header { line } else { 0 };
        let start = records.by_ref().filter(|record| record.as_ref().map_or(true, |record| record.line >= wanted));
        let mut first: Vec<Record> = start.take(header::SAMPLE).collect::<Result<_>>()?;
        let (names, skipped) = match (self.header, first.first()) {
            (Header::OnLine(line), Some(record)) if record.line == line => (record.cells.clone(), 1),
            (Header::OnLine(line), _) => {
                return Err(error(format!("line {line} of {} is empty, so it is no header", self.name)));
            }
            (_, None) => return Err(error(format!("{} has no rows", self.name))),
            (Header::Absent, _) => (vec![String::new(); first.iter().map(|row| row.cells.len()).max().unwrap_or(0)], 0),
            (Header::Find, _) => header::find(&first, self.name).map(|at| (first[at].cells.clone(), at + 1))?,
        };
        first.drain(..skipped);
        let mut body = self.body(cx, with_row_numbers(names, &first), first.into_iter().map(Ok).chain(records))?;
        body.drop_unnamed_columns();
        body.drop_units(cx)?;
        body.drop_footnotes(cx)?;
        body.warn_of_gaps(cx)?;
        body.drop_totals()?;
        body.table(cx)
    }

    fn body(
        &self,
        cx: &mut dyn Context,
        names: Vec<String>,
        records: impl Iterator<Item = Result<Record>>,
    ) -> Result<Body<'_>> {
        let column = |name: &String| RawColumn { name: clipped(name, usize::MAX), ..RawColumn::default() };
        let (mut columns, mut lines): (Vec<RawColumn>, _) = (names.iter().map(column).collect(), Vec::new());
        for record in records {
            let Record { line, cells } = record?;
            cx.spend(10 * columns.len() as u64)?;
            limits::check_nested(4 * (lines.len() as u64 + 1) * columns.len() as u64)?;
            if let Some(extra) = cells.iter().skip(columns.len()).find(|cell| !cell.is_empty()) {
                let message = format!(
                    "line {line} of {} has more cells than the header has names: {:?}",
                    self.name,
                    clipped(extra, 30)
                );
                return Err(error(message)
                    .hint("a cell that holds the separator needs quotes around it, and each column needs a name")
                    .hint("if the file was misread, `header: 3` gives the header's line, and `separator: \";\"` its separator"));
            } else if cells == names && names.len() > 1 {
                cx.warn(warning(format!("line {line} of {} repeats the header, and is left out", self.name)))?;
                continue;
            }
            for (index, column) in columns.iter_mut().enumerate() {
                let cell = cells.get(index).map_or("", String::as_str);
                let is_missing = self.missing.iter().any(|word| word.eq_ignore_ascii_case(cell));
                column.text += cell;
                limits::check_text(column.text.len())?;
                column.ends.push(column.text.len() as u32);
                column.shapes.push(if is_missing { CellShape::Missing } else { cells::shape(cell) });
            }
            lines.push(line);
        }
        Ok(Body { reading: self, columns, rows: (0..lines.len()).collect(), lines })
    }
}

/// R's `write.table` numbers the rows, and leaves that column out of the header.
fn with_row_numbers(mut names: Vec<String>, rows: &[Record]) -> Vec<String> {
    let is_numbered =
        |(row, number): (&Record, usize)| row.cells.len() == names.len() + 1 && row.cells[0] == number.to_string();
    if rows.len() > 1
        && rows.iter().zip(1..).all(is_numbered)
        && rows.iter().any(|row| !row.cells[names.len()].is_empty())
    {
        names.insert(0, String::new());
    }
    names
}

impl Body<'_> {
    fn place(&self, row: usize) -> String {
        format!("line {} of {}", self.lines[row], self.reading.name)
    }

    fn filled(&self, row: usize) -> impl Iterator<Item = &RawColumn> {
        self.columns.iter().filter(move |column| !column.cell(row).is_empty())
    }

    /// Those that are empty, and the row numbers that R and pandas put first.
    fn drop_unnamed_columns(&mut self) {
        if let [first, _, ..] = &self.columns[..]
            && first.name.is_empty()
            && self.reading.header != Header::Absent
        {
            let numbers: Option<Vec<u64>> = self.rows.iter().map(|&row| first.cell(row).parse().ok()).collect();
            if numbers
                .is_some_and(|numbers| numbers.iter().zip(0..).all(|(number, row)| *number == numbers[0].min(1) + row))
            {
                self.columns.remove(0);
            }
        }
        self.columns.retain(|column| !column.name.is_empty() || !column.text.is_empty());
    }

    /// A second row of the header has words such as `cm` over the numbers, and nothing over the text.
    fn drop_units(&mut self, cx: &mut dyn Context) -> Result<()> {
        if self.rows.len() < 3
            || self.columns.len() < 2
            || self.columns.iter().any(|column| column.shapes[0].is_number())
        {
            return Ok(());
        }
        let is_unit = |column: &RawColumn| {
            !column.cell(0).contains(char::is_alphanumeric) || self.is_mostly(column, CellShape::is_number)
        };
        if !self.columns.iter().all(is_unit) || self.columns.iter().all(|column| column.shapes[0] == CellShape::Missing)
        {
            return Ok(());
        }
        self.rows.remove(0);
        cx.warn(warning(format!("{} holds no answers, and is left out as a row of units", self.place(0))))
    }

    /// In a single column, an empty line may be an answer that is missing.
    fn warn_of_gaps(&self, cx: &mut dyn Context) -> Result<()> {
        let mut gaps =
            self.rows.windows(2).map(|pair| [pair[0], pair[1]].map(|row| self.lines[row])).filter(|[a, b]| b - a > 1);
        match gaps.next() {
            // Some programs end every line twice.
            Some([before, _])
                if self.columns.len() == 1 && (gaps.count() + 2 < self.rows.len() || self.rows.len() == 2) =>
            {
                cx.warn(
                    warning(format!("line {} of {} is empty, and is left out", before + 1, self.reading.name))
                        .hint("if it is a missing answer, write NA there; otherwise delete it"),
                )
            }
            _ => Ok(()),
        }
    }

    /// A remark under the table has a cell to itself, and stands apart or reads like one.
    fn drop_footnotes(&mut self, cx: &mut dyn Context) -> Result<()> {
        let is_lone =
            |row: &&usize| self.filled(**row).count() == 1 && self.columns[0].shapes[**row] == CellShape::Word;
        let lone = self.rows.iter().rev().take_while(is_lone).count();
        let is_remark = |&row: &usize| {
            let (text, is_apart) = (self.columns[0].cell(row), self.lines[row] > self.lines[row - 1] + 1);
            is_apart
                || !text.contains(char::is_alphanumeric)
                || text.contains(':')
                || text.starts_with(['#', '*'])
                || text.split(' ').count() > 4
        };
        let foot =
            (self.rows.len() - lone..self.rows.len()).find(|&at| lone < self.rows.len() && is_remark(&self.rows[at]));
        let Some((at, row)) = foot.map(|at| (at, self.rows[at])) else { return Ok(()) };
        self.rows.truncate(at);
        let text = clipped(self.columns[0].cell(row), 40);
        cx.warn(warning(format!(
            "from {} on, the rows are taken for a footnote and left out: {text:?}",
            self.place(row)
        )))
    }

    fn drop_totals(&mut self) -> Result<()> {
        let label = |row: usize| self.filled(row).next().map_or("", |column| column.cell(row));
        let has_number = |row: usize| self.columns.iter().any(|column| column.shapes[row].is_number());
        let is_total = |row: usize, is_at_foot: bool| totals::is_label(label(row), is_at_foot) && has_number(row);
        let foot = self.rows.iter().rev().take(totals::MOST_ROWS).take_while(|&&row| is_total(row, true)).count();
        let (above, foot) = self.rows.split_at(self.rows.len() - foot);
        // A label that the data use too is one of their categories.
        let is_own = |row: &&usize| {
            totals::is_label(label(**row), false) || above.iter().all(|&other| label(other) != label(**row))
        };
        let found: Vec<usize> =
            above.iter().filter(|&&row| is_total(row, false)).chain(foot.iter().filter(is_own)).copied().collect();
        match (self.reading.totals, found.first()) {
            (None, Some(&row)) => return Err(total_row(format!("{} is labelled {:?}", self.place(row), label(row)))),
            (Some(Totals::Skip), _) => self.rows.retain(|row| found.binary_search(row).is_err()),
            _ => {}
        }
        Ok(())
    }

    fn shapes(&self, column: &RawColumn) -> impl Iterator<Item = (usize, CellShape)> + Clone {
        self.rows.iter().map(|&row| (row, column.shapes[row]))
    }

    /// Whether at least half of its answers have this shape. One code makes codes of all its digits.
    fn is_mostly(&self, column: &RawColumn, is_alike: fn(CellShape) -> bool) -> bool {
        let filled = self.shapes(column).map(|(_, shape)| shape).filter(|shape| shape.is_filled());
        let is_text = self.reading.text.iter().any(|name| name.eq_ignore_ascii_case(&column.name));
        let alike = filled.clone().filter(|&shape| is_alike(shape)).count();
        !is_text
            && alike > 0
            && 2 * alike >= filled.clone().count()
            && filled.into_iter().all(|shape| shape != CellShape::Code)
    }

    /// The marks that some cell of these columns cannot do without.
    fn marks<'c>(&self, columns: impl Iterator<Item = &'c RawColumn> + Clone) -> Vec<DecimalMark> {
        let is_needed = |&mark: &DecimalMark| {
            columns.clone().any(|column| self.shapes(column).any(|(_, shape)| shape == CellShape::Marked(mark)))
        };
        [DecimalMark::Point, DecimalMark::Comma].into_iter().filter(is_needed).collect()
    }

    /// For the cells like `1,250`. The column decides, then the other columns, and last the separator.
    fn decimal_mark(&self, column: &RawColumn, in_file: &[DecimalMark]) -> Result<DecimalMark> {
        let doubtful = || self.shapes(column).filter(|(_, shape)| *shape == CellShape::Doubtful).map(|(row, _)| row);
        let (None, Some(row)) = (self.reading.decimal, doubtful().next()) else {
            return Ok(self.reading.decimal.unwrap_or(DecimalMark::Point));
        };
        let own = self.marks([column].into_iter());
        let has = |mark: char| doubtful().any(|row| column.cell(row).contains(mark));
        match (if own.is_empty() { in_file } else { &own }, self.reading.separator) {
            (&[mark], _) => Ok(mark),
            ([], Some(b',')) => Ok(DecimalMark::Point),
            ([], Some(b';')) if has(',') && !has('.') => Ok(DecimalMark::Comma),
            ([], separator) if separator != Some(b';') && !has(',') => Ok(DecimalMark::Point),
            _ => Err(error(format!(
                "{} on {} is ambiguous: its mark could be a decimal mark, or could group thousands",
                column.cell(row),
                self.place(row)
            ))
            .hint("say which the decimal mark is, with `decimal: \",\"` or `decimal: \".\"`")),
        }
    }

    fn table(mut self, cx: &mut dyn Context) -> Result<Value> {
        let unknown = |name: &&String| self.columns.iter().all(|column| !column.name.eq_ignore_ascii_case(name));
        if let Some(name) = self.reading.text.iter().find(unknown) {
            return Err(error(format!("{} has no column {:?} to keep as text", self.reading.name, clipped(name, 40))));
        }
        let numeric: Vec<bool> =
            self.columns.iter().map(|column| self.is_mostly(column, CellShape::is_number)).collect();
        let in_file = self
            .marks(self.columns.iter().zip(&numeric).filter(|(_, is_numeric)| **is_numeric).map(|(column, _)| column));
        let named = |(column, place): (&RawColumn, usize)| {
            if column.name.is_empty() { format!("column {place}") } else { column.name.clone() }
        };
        let names = told_apart(self.columns.iter().zip(1..).map(named));
        let has_blank_label = |&last: &usize| {
            let mut labels = self.columns.iter().zip(&numeric).filter(|(_, is_numeric)| !**is_numeric).peekable();
            labels.peek().is_some() && labels.all(|(column, _)| column.cell(last).is_empty())
        };
        let (label_is_blank, mut columns) = (self.rows.last().is_some_and(has_blank_label), Vec::new());
        for (index, is_numeric) in numeric.into_iter().enumerate() {
            let column = std::mem::take(&mut self.columns[index]);
            let mark = is_numeric.then(|| self.decimal_mark(&column, &in_file)).transpose()?;
            cx.spend(20 * self.rows.len() as u64)?;
            columns.push(self.typed(cx, &column, &names[index], mark)?);
        }
        if self.reading.totals != Some(Totals::Keep) && totals::ends_in_sums(&columns, label_is_blank) {
            if self.reading.totals.is_none() {
                let last = self.rows[self.rows.len() - 1];
                return Err(total_row(format!("{} holds the sums of the rows above it", self.place(last))));
            }
            columns.iter_mut().for_each(|column| drop(column.pop()));
        }
        Table::value(names, columns, Look::default())
    }

    /// A stray word stays text, which every statistic refuses.
    fn typed(
        &self,
        cx: &mut dyn Context,
        column: &RawColumn,
        name: &str,
        mark: Option<DecimalMark>,
    ) -> Result<Vec<Value>> {
        let has_truths = mark.is_none() && self.is_mostly(column, |shape| matches!(shape, CellShape::Truth(_)));
        let read = |cell: &str, shape: CellShape| match (shape, mark) {
            (CellShape::Missing, _) => Some(Value::None),
            (CellShape::Dash, _) if mark.is_some() || has_truths => Some(Value::None),
            (CellShape::Truth(truth), _) if has_truths => Some(truth.into()),
            (CellShape::Marked(own), Some(_)) => cells::number(cell, self.reading.decimal.unwrap_or(own)),
            (_, Some(mark)) => cells::number(cell, mark),
            _ => None,
        };
        let (mut shared, mut values, mut strays) =
            (FxHashMap::<&str, Value>::default(), Vec::with_capacity(self.rows.len()), Vec::new());
        for (row, shape) in self.shapes(column) {
            let cell = column.cell(row);
            let value = match shared.get(cell) {
                Some(known) => known.clone(),
                None => read(cell, shape).map_or_else(|| Value::text(cell), Ok)?,
            };
            if value.object().is_some() && shared.len() < MOST_SHARED {
                shared.entry(cell).or_insert_with(|| value.clone());
            }
            strays.extend((value.as_text().is_some() && (mark.is_some() || has_truths)).then_some(row));
            values.push(value);
        }
        if let Some(&row) = strays.first() {
            let (cell, name) = (clipped(column.cell(row), 40), clipped(name, 40));
            let kind = if has_truths { "true and false" } else { "numbers" };
            let lines: Vec<String> = strays[1..].iter().take(10).map(|&row| self.lines[row].to_string()).collect();
            let mut stray = warning(format!("{} has the text {cell:?} in {name:?}, a column of {kind}", self.place(row)))
                .hint(format!("correct the file, write `missing: {cell:?}` to read it as `none`, or `text: {name:?}` for a column of text"));
            if !lines.is_empty() {
                let more = if strays.len() > 11 { ", …" } else { "" };
                stray = stray.note(format!(
                    "there is text in {}: line {}{more}",
                    counted(strays.len() - 1, "other row"),
                    lines.join(", line ")
                ));
            }
            cx.warn(stray)?;
        }
        Ok(values)
    }
}

fn total_row(evidence: String) -> Diagnostic {
    error(format!("{evidence}, so it seems to be a total and not data"))
        .hint("write `totals: \"skip\"` to leave such rows out, or `totals: \"keep\"` if they are data")
}
