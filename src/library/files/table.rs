//! Says which rows of a file are data. Nothing is left out without a word: what is surely no data gets a warning, and
//! what may be either an error that names the line and the option that settles it.

use super::body::{Body, Header, RawColumn, Reading};
use super::cells::{self, CellShape};
use super::delimited::Record;
use super::{columns, header, totals};
use crate::diagnostic::{Result, clipped, error, warning};
use crate::library::Context;
use crate::limits;
use crate::value::Value;
use std::collections::BTreeSet;

impl Reading<'_> {
    pub fn table(&self, cx: &mut dyn Context, records: impl Iterator<Item = Result<Record>>) -> Result<Value> {
        let wanted = if let Header::OnLine(line) = self.header { line } else { 0 };
        let is_wanted = |record: &Record| record.line >= wanted && !self.skipped_lines.contains(&record.line);
        let mut records = records.filter(|record| record.as_ref().map_or(true, is_wanted));
        let mut first: Vec<Record> = records.by_ref().take(header::SAMPLE).collect::<Result<_>>()?;
        let (names, skipped) = match (self.header, first.first()) {
            (Header::OnLine(line), Some(record)) if record.line == line => (record.cells.clone(), 1),
            (Header::OnLine(line), _) => {
                return Err(error(format!("line {line} of {} is empty, so it is no header", self.name)));
            }
            (_, None) => return Err(error(format!("{} has no rows", self.name))),
            (Header::Absent, _) => (vec![String::new(); first.iter().map(|row| row.cells.len()).max().unwrap_or(0)], 0),
            (Header::Find, _) => header::find(&first, self.name).map(|at| (first[at].cells.clone(), at + 1))?,
        };
        let header_line = first.drain(..skipped).next_back().map(|header| header.line);
        // R's `write.table` numbers the rows, and leaves that column out of the header.
        let is_numbered = |(row, number): (&Record, usize)| {
            row.cells.len() == names.len() + 1
                && row.cells[0] == number.to_string()
                && !row.cells[names.len()].is_empty()
        };
        let numbers = usize::from(first.len() > 1 && first.iter().zip(1..).all(is_numbered));
        let names = [vec![String::new(); numbers], names].concat();
        let mut body = self.body(cx, names, first.into_iter().map(Ok).chain(records))?;
        body.columns.drain(..numbers);
        body.drop_unnamed_columns();
        body.drop_second_headers(cx)?;
        body.drop_footnotes(cx)?;
        totals::settle(&mut body)?;
        body.warn_of_gaps(cx, header_line)?;
        columns::table(cx, body)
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
            let Record { line, cells, are_stored } = record?;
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
                column.shapes.push(match are_stored.get(index) {
                    _ if is_missing => CellShape::Missing,
                    Some(true) => CellShape::Stored,
                    _ => cells::shape(cell),
                });
            }
            lines.push(line);
        }
        Ok(Body { reading: self, columns, rows: (0..lines.len()).collect(), lines })
    }
}

impl Body<'_> {
    /// Those that are empty, and the row numbers of R and pandas. Beside numbers alone they may be a tally's faces.
    fn drop_unnamed_columns(&mut self) {
        self.columns.retain(|column| !column.name.is_empty() || !column.text.is_empty());
        let Some((first, others)) = self.columns.split_first() else { return };
        let counts_from = |start| self.rows.iter().all(|&row| first.cell(row).parse() == Ok(start + row));
        if first.name.is_empty()
            && self.reading.header != Header::Absent
            && (counts_from(0) || counts_from(1))
            && others.iter().any(|column| self.is_mostly(column, |shape| !shape.is_number()))
        {
            self.columns.remove(0);
        }
    }

    /// Under the names may stand units, with nothing over the text, or the wording of each question.
    fn drop_second_headers(&mut self, cx: &mut dyn Context) -> Result<()> {
        while let [row @ 0..3, next, _, ..] = self.rows[..]
            && self.columns.len() > 1
            && !self.has_number(row)
        {
            let (numbers, others): (Vec<_>, Vec<_>) =
                self.filled(row).partition(|it| self.is_mostly(it, CellShape::is_number));
            let words = numbers.iter().filter(|column| column.shapes[row] == CellShape::Word);
            let different = words.map(|column| column.cell(row)).collect::<BTreeSet<_>>().len();
            let asks = |column: &RawColumn, row| {
                column.shapes[row] == CellShape::Word && column.cell(row).ends_with(['?', '}'])
            };
            let questions = self.filled(row).filter(|column| asks(column, row) && !asks(column, next)).count();
            let phrases = numbers
                .iter()
                .filter(|column| column.cell(row).contains(' ') && column.cell(row).starts_with(char::is_uppercase))
                .count();
            let are_units = others.iter().all(|column| !column.cell(row).contains(char::is_alphanumeric))
                && numbers.iter().any(|column| column.shapes[row] != CellShape::Missing);
            let is_alone = |it: &RawColumn, row| {
                self.rows.iter().filter(|&&other| it.cell(other) == it.cell(row)).nth(1).is_none()
            };
            let (is_wordy, is_no_category) =
                (different > 1 || phrases > 0, others.iter().any(|it| is_alone(it, row) && !is_alone(it, next)));
            if are_units
                || questions > usize::from(different == 0)
                || is_wordy && is_no_category
                || different.min(phrases) > 1
            {
                let what = if are_units { "units" } else { "questions" };
                cx.warn(warning(format!("{} holds no answers, and is left out as a row of {what}", self.place(row))))?;
                self.rows.remove(0);
            } else if is_wordy {
                let cells: Vec<String> = numbers.iter().take(10).map(|column| clipped(column.cell(row), 40)).collect();
                return Err(error(format!(
                    "{} has only words over the numbers, so it may be a second header",
                    self.place(row)
                ))
                .hint(format!(
                    "write `skip_lines: [{}]` if so, or `missing: {cells:?}` if it is data",
                    self.lines[row]
                )));
            } else {
                break;
            }
        }
        Ok(())
    }

    /// In a single column, an empty line may be an answer that is missing.
    fn warn_of_gaps(&self, cx: &mut dyn Context, header_line: Option<usize>) -> Result<()> {
        let lines = header_line.into_iter().chain(self.rows.iter().map(|&row| self.lines[row]));
        let steps = lines.clone().zip(lines.skip(1)).filter(|_| self.columns.len() == 1);
        let is_gap = |&(a, b): &(usize, usize)| b - a > 1 + self.reading.skipped_lines.range(a..b).count();
        // Some programs end every line twice.
        let Some((before, _)) = steps.clone().find(is_gap).filter(|_| !steps.clone().all(|step| is_gap(&step))) else {
            return Ok(());
        };
        let gap = warning(format!("line {} of {} is empty, and is left out", before + 1, self.reading.name));
        cx.warn(gap.hint("if it is a missing answer, write NA there; otherwise delete it"))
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
}
