//! Decides what each column holds, once, from all of its cells and the rest of the file.

use super::NAME_THE_ENCODING;
use super::body::{Body, RawColumn};
use super::cells::{self, CellShape, DecimalMark};
use crate::diagnostic::{Diagnostic, Result, clipped, counted, error, warning};
use crate::library::Context;
use crate::value::table::{Look, Table, told_apart};
use crate::value::{Kind, Value, equal, parse};
use DecimalMark::{Comma, Point};
use rustc_hash::FxHashMap;

/// A column with more different cells than this shares only the first so many.
const MOST_SHARED: usize = 20_000;

pub fn table(cx: &mut dyn Context, mut body: Body) -> Result<Value> {
    let named =
        |(it, place): (&RawColumn, usize)| if it.name.is_empty() { format!("column {place}") } else { it.name.clone() };
    let names = told_apart(body.columns.iter().zip(1..).map(named));
    body.columns.iter_mut().zip(&names).for_each(|(column, name)| column.name.clone_from(name));
    let is_unknown = |wanted: &&String| names.iter().all(|name| name.to_lowercase() != wanted.to_lowercase());
    if let Some(name) = body.reading.text.iter().find(is_unknown) {
        return Err(error(format!("{} has no column {:?} to keep as text", body.reading.name, clipped(name, 40))));
    }
    let numeric = Vec::from_iter(body.columns.iter().map(|column| body.is_mostly(column, CellShape::is_number)));
    let needs = |mark| {
        body.columns
            .iter()
            .zip(&numeric)
            .any(|(it, is_numeric)| *is_numeric && body.first(it, CellShape::Marked(mark)).is_some())
    };
    let in_file = Vec::from_iter([Point, Comma].into_iter().filter(|&mark| needs(mark)));
    let has_points = in_file.contains(&Point) || body.columns.iter().any(|column| body.stores_decimals(column));
    let mut columns = Vec::new();
    for (index, is_numeric) in numeric.into_iter().enumerate() {
        let column = std::mem::take(&mut body.columns[index]);
        cx.spend(20 * body.rows.len() as u64)?;
        let mark = is_numeric.then(|| body.decimal_mark(&column, &in_file, has_points)).transpose()?;
        let values = body.values(cx, &column, mark)?;
        if is_numeric { body.check_units(&column, &values) } else { body.check_words(&column) }?;
        columns.push(values);
    }
    Table::value(names, columns, Look::default())
}

pub fn doubtful_mark(cell: &str, place: &str) -> Diagnostic {
    error(format!(
        "{cell} on {place} is ambiguous: its comma or point could be a decimal mark, or could group thousands"
    ))
    .hint("say which the decimal mark is, with `decimal: \",\"` or `decimal: \".\"`")
}

impl Body<'_> {
    fn first(&self, column: &RawColumn, wanted: CellShape) -> Option<usize> {
        self.rows.iter().copied().find(|&row| column.shapes[row] == wanted)
    }

    fn stores_decimals(&self, column: &RawColumn) -> bool {
        let mut stored = self.shapes(column).filter(|it| it.1 == CellShape::Stored);
        self.reading.separator.is_none() && stored.any(|(row, _)| column.cell(row).contains('.'))
    }

    fn doubt(&self, column: &RawColumn, row: usize, why: &str) -> Diagnostic {
        let (cell, name) = (clipped(column.cell(row), 40), clipped(&column.name, 40));
        error(format!("{cell} in {name:?} on {} is ambiguous: {why}", self.place(row)))
    }

    /// For the cells like `1,250`. The column decides, then the other columns, and last the separator.
    fn decimal_mark(&self, column: &RawColumn, in_file: &[DecimalMark], has_points: bool) -> Result<DecimalMark> {
        let (None, separator) = (self.reading.decimal, self.reading.separator) else {
            return Ok(self.reading.decimal.unwrap_or(Point));
        };
        let cells = |wanted| self.shapes(column).filter(move |it| it.1 == wanted).map(|(row, _)| column.cell(row));
        let own = [Point, Comma].map(|mark| self.first(column, CellShape::Marked(mark)));
        // A survey writes the boxes that were ticked as `1,3`.
        let are_ticks = || {
            let has_longer = cells(CellShape::Word)
                .any(|cell| cell.contains(',') && cell.split(',').all(|box_| box_.parse::<u8>().is_ok()));
            let are_rising = cells(CellShape::Marked(Comma))
                .all(|cell| matches!(cell.as_bytes(), [a @ b'1'..=b'9', b',', b] if a < b));
            has_longer || are_rising && matches!(separator, None | Some(b','))
        };
        if let [None, Some(row)] = own
            && !self.stores_decimals(column)
            && (has_points || are_ticks())
        {
            return Err(self.doubt(column, row, "it could be a number with a decimal comma, or a list").hint(format!(
                "write `decimal: \",\"` for numbers, or `text: {:?}` for lists such as ticked boxes",
                column.name
            )));
        }
        let Some(row) = self.first(column, CellShape::Doubtful) else { return Ok(Point) };
        let has = |mark: char| cells(CellShape::Doubtful).any(|cell| cell.contains(mark));
        match (own, in_file) {
            ([Some(_), None], _) | ([None, None], [Point]) => Ok(Point),
            ([None, Some(_)], _) | ([None, None], [Comma]) => Ok(Comma),
            (_, []) if separator == Some(b',') || separator != Some(b';') && !has(',') => Ok(Point),
            (_, []) if separator == Some(b';') && !has('.') => Ok(Comma),
            _ => Err(doubtful_mark(column.cell(row), &self.place(row))),
        }
    }

    /// `72%` beside `90` may be 90% or 9000%, and pounds do not add to euros.
    fn check_units(&self, column: &RawColumn, values: &[Value]) -> Result<()> {
        if column.text.is_ascii() && !column.text.contains('%') {
            return Ok(());
        }
        let amounts =
            self.rows.iter().zip(values).filter(|(_, value)| value.kind() == Kind::Number && **value != Value::Int(0));
        let mut units = amounts.map(|(&row, _)| (row, cells::unit(column.cell(row))));
        let Some((signed, unit)) = units.clone().find(|(_, unit)| unit.is_some()) else { return Ok(()) };
        let Some((row, _)) = units.find(|(_, other)| *other != unit && (other.is_some() || unit == Some('%'))) else {
            return Ok(());
        };
        let (why, name) =
            (format!("line {} has {}, in another unit", self.lines[signed], column.cell(signed)), &column.name);
        let doubt = self
            .doubt(column, row, &why)
            .hint(format!("give every cell the same sign, or write `text: {name:?}` to keep them as typed"));
        Err(doubt.maybe_hint((unit == Some('%')).then(|| {
            format!("if all are per cent, `map(t[{name:?}], x => parse(replace(x, \"%\", \"\")))` then reads that text")
        })))
    }

    /// `NA` may be North America among other such codes, and `Ł5` may be `£5` in another encoding.
    fn check_words(&self, column: &RawColumn) -> Result<()> {
        let words = || self.shapes(column).filter(|it| it.1 == CellShape::Word).map(|(row, _)| column.cell(row));
        let are_most = |is_so: fn(&str) -> bool| 2 * words().filter(|word| is_so(word)).count() > words().count();
        let is_code = |word: &str| (2..=5).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let is_amount = |word: &str| {
            !word.is_ascii() && cells::shape(word.trim_matches(|sign: char| !sign.is_ascii()).trim()).is_number()
        };
        let is_open = |&row: &usize| column.shapes[row] == CellShape::Missing && column.cell(row) == "NA";
        if self.is_kept_as_text(column) {
            Ok(())
        } else if let Some(row) = self.rows.iter().copied().find(is_open)
            && !self.reading.missing.iter().any(|word| word.eq_ignore_ascii_case("NA"))
            && are_most(is_code)
            && !self.is_mostly(column, |shape| matches!(shape, CellShape::Truth(_)))
        {
            Err(self
                .doubt(column, row, "it could be a code like the others, or a missing answer")
                .hint(format!("write `text: {:?}` to keep it, or `missing: \"NA\"` to read it as `none`", column.name)))
        } else if self.reading.is_encoding_assumed
            && are_most(is_amount)
            && let Some(row) = self.first(column, CellShape::Word)
        {
            Err(self.doubt(column, row, "it could be money in another encoding").hint(NAME_THE_ENCODING))
        } else {
            Ok(())
        }
    }

    /// `mark` is that of a column of numbers. A stray word stays text, which every statistic refuses.
    fn values(&self, cx: &mut dyn Context, column: &RawColumn, mark: Option<DecimalMark>) -> Result<Vec<Value>> {
        let has_truths = mark.is_none() && self.is_mostly(column, |shape| matches!(shape, CellShape::Truth(_)));
        let (missing, is_text) = (&self.reading.missing, self.is_kept_as_text(column));
        let codes = Vec::from_iter(missing.iter().filter_map(|word| parse::number(word).ok()));
        let read = |cell: &str, shape: CellShape| match (shape, mark) {
            (CellShape::Missing, _) => {
                (!is_text || cell.is_empty() || missing.iter().any(|it| it.eq_ignore_ascii_case(cell)))
                    .then_some(Value::None)
            }
            (CellShape::Dash, _) if mark.is_some() || has_truths => Some(Value::None),
            (CellShape::Truth(truth), _) if has_truths => Some(truth.into()),
            (CellShape::Stored | CellShape::Marked(Point), Some(_)) => cells::number(cell, Point),
            (CellShape::Marked(Comma), Some(_)) => cells::number(cell, self.reading.decimal.unwrap_or(Comma)),
            (_, mark) => cells::number(cell, mark?),
        };
        let (mut shared, mut values, mut strays) =
            (FxHashMap::<&str, Value>::default(), Vec::with_capacity(self.rows.len()), Vec::new());
        for (row, shape) in self.shapes(column) {
            // A workbook may hold the number 1.255 beside the text 1.255, which need not be the same.
            let (cell, is_shared) = (column.cell(row), shape != CellShape::Stored);
            let value = match (shared.get(cell).filter(|_| is_shared)).cloned().or_else(|| read(cell, shape)) {
                Some(number) if codes.iter().any(|code| equal(code, &number)) => Value::None,
                value => value.map_or_else(|| Value::text(cell), Ok)?,
            };
            if is_shared && value.object().is_some() && shared.len() < MOST_SHARED {
                shared.entry(cell).or_insert_with(|| value.clone());
            }
            strays.extend((value.as_text().is_some() && (mark.is_some() || has_truths)).then_some(row));
            values.push(value);
        }
        if let [row, others @ ..] = &strays[..] {
            let (cell, name) = (clipped(column.cell(*row), 40), clipped(&column.name, 40));
            let kind = if has_truths { "true and false" } else { "numbers" };
            let lines: Vec<String> = others.iter().take(10).map(|&row| format!("line {}", self.lines[row])).collect();
            let mut stray = warning(format!("{} has the text {cell:?} in {name:?}, a column of {kind}", self.place(*row)))
                .hint(format!("correct the file, write `missing: {cell:?}` to read it as `none`, or `text: {name:?}` for a column of text"));
            if !others.is_empty() {
                let more = if others.len() > 10 { ", …" } else { "" };
                stray = stray.note(format!(
                    "there is text in {}: {}{more}",
                    counted(others.len(), "other row"),
                    lines.join(", ")
                ));
            }
            cx.warn(stray)?;
        }
        Ok(values)
    }
}
