//! Tells a row that speaks of the others, such as a total, an average or the full marks, from a row of data.
//!
//! One measure serves: how seldom a row of data would look like this. A telling word, a missing label, a gap above it
//! and each number that is the sum or the mean of its column all make that chance smaller.

use super::cells::{self, CellShape, DecimalMark};
use super::table::{Body, RawColumn, Totals};
use crate::diagnostic::{Result, clipped, error};
use std::cell::OnceCell;

/// Under the data, there are seldom more such rows than this.
const MOST_ROWS: usize = 12;
/// A row is unlike data below this chance. A `SIGN` reaches it with any coincidence, or together with a `HINT`.
const UNLIKELY: f64 = 0.002;
const SIGN: f64 = 0.004;
const HINT: f64 = 0.02;

/// As the last word of a label, these count anywhere.
const TOTALS: &[&str] = &[
    "total",
    "totals",
    "subtotal",
    "totaux",
    "totale",
    "totaal",
    "summe",
    "zwischensumme",
    "gesamt",
    "gesamtsumme",
    "gesamtergebnis",
    "insgesamt",
    "somme",
    "sous-total",
    "possible",
];
/// These may as well be answers, so alone they count only at the foot.
const FIGURES: &str = "sum suma all overall average averages avg mean median mittelwert durchschnitt schnitt moyenne promedio \
    gemiddelde minimum maximum highest lowest sd stdev deviation variance";
/// These may as well be names, so they count only as the whole of a label.
const FULL_MARKS: &str = "max maximum points marks out full total possible highest perfect available punkte maximalpunktzahl höchstpunktzahl barème";
const EXTREMES: &str = "min high low top best worst n dev key of score mark class the";
/// No pupil is called this. A row at an edge whose label has only such words need not match its columns in any way.
const ROLES: &str = "count anzahl range mode std stddev weight weights weighting gewichtung answer";

fn words(cell: &str) -> impl DoubleEndedIterator<Item = &str> {
    let label = if cell.len() > 40 { "" } else { cell };
    label.split([' ', ':', '.', '_', '(', ')', '*']).filter(|word| !word.is_empty())
}

fn is_among(word: &str, known: &str) -> bool {
    known.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn is_total(word: &str) -> bool {
    TOTALS.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Refuses such rows, or leaves them out, as the option says.
pub fn settle(body: &mut Body) -> Result<()> {
    if body.reading.totals == Some(Totals::Keep) {
        return Ok(());
    }
    let found = Search { body, numbers: body.columns.iter().map(|_| OnceCell::new()).collect() }.rows();
    let Some(&first) = found.first() else { return Ok(()) };
    // A lone row among them, or a few after them, may be one more figure or a pupil who came late.
    let runs = Vec::from_iter(body.rows.split(|row| found.binary_search(row).is_ok()));
    let longest = runs.iter().map(|run| run.len()).max().unwrap_or(0);
    let is_stray =
        |&(at, run): &(usize, &&[usize])| run.len() < longest.min(if at + 1 == runs.len() { MOST_ROWS } else { 2 });
    let strays = Vec::from_iter(runs.iter().enumerate().filter(is_stray).flat_map(|(_, run)| run.iter().copied()));
    if body.reading.totals.is_some() && strays.is_empty() {
        body.rows.retain(|row| found.binary_search(row).is_err());
        return Ok(());
    }
    let lines = |rows: &[usize]| Vec::from_iter(rows.iter().take(100).map(|&row| body.lines[row]));
    let label = body.filled(first).next().filter(|column| column.shapes[first] == CellShape::Word);
    let label = label.map(|column| format!(" ({:?})", clipped(column.cell(first), 40))).unwrap_or_default();
    let doubt = error(format!(
        "{}{label} is unlike the other rows: it seems to be a total, an average or the full marks",
        body.place(first)
    ));
    let keep = "or `totals: \"keep\"` if every row is data";
    Err(match (&lines(&found)[..], lines(&strays).first()) {
        ([_], None) => doubt.hint(format!("write `totals: \"skip\"` to leave it out, {keep}")),
        (all, None) => doubt.hint(format!("write `totals: \"skip\"` to leave out the lines {all:?}, {keep}")),
        (all, Some(stray)) => {
            let all = Vec::from_iter(body.reading.skipped_lines.iter().take(100).chain(all));
            doubt.hint(format!("write `skip_lines: {all:?}, totals: \"keep\"`, and add to that list each other line that is no data"))
                .note(format!("line {stray} beside it could be either"))
        }
    })
}

struct Search<'b> {
    body: &'b Body<'b>,
    /// Each column roughly, with NaN for what is no number. Few are ever asked for, as the first mismatch settles a row.
    numbers: Vec<OnceCell<Vec<f64>>>,
}

impl Search<'_> {
    fn label(&self, row: usize) -> &str {
        self.body.filled(row).next().filter(|it| it.shapes[row] == CellShape::Word).map_or("", |it| it.cell(row))
    }

    fn is_figure(&self, row: usize) -> bool {
        words(self.label(row)).next_back().is_some_and(|last| is_among(last, FIGURES))
            || words(self.label(row)).any(is_total)
    }

    /// In order.
    fn rows(&self) -> Vec<usize> {
        let numbered = self.body.rows.iter().copied().filter(|&row| self.body.has_number(row));
        let (mut found, mut data): (Vec<_>, Vec<_>) =
            numbered.partition(|&row| words(self.label(row)).next_back().is_some_and(is_total));
        // Each group may have an average of its own, and then so has the last.
        if data.iter().rev().take(MOST_ROWS).any(|&row| self.is_figure(row)) {
            let groups = data.split_inclusive(|&row| self.is_figure(row)).filter_map(<[usize]>::split_last);
            let ends = Vec::from_iter(groups.filter(|(end, group)| self.is_figure(**end) && group.len() > 1));
            if ends.len() > 1 && ends.iter().all(|(end, group)| self.coincidence(**end, group, false, None).is_some()) {
                found.extend(ends.iter().map(|(end, _)| **end));
                found.sort_unstable();
                data.retain(|row| found.binary_search(row).is_err());
            }
        }
        for _ in 0..2 * MOST_ROWS {
            let mut edges = (0..data.len()).filter(|&at| at == 0 || at + MOST_ROWS >= data.len());
            let Some(at) = edges.find(|&at| data.len() > 1 && self.chance(&data, at, &found) < UNLIKELY) else { break };
            found.push(data.remove(at));
        }
        found.sort_unstable();
        found
    }

    /// That a row of data would look like this one, which is held against those above it, or the first against the rest.
    fn chance(&self, data: &[usize], at: usize, found: &[usize]) -> f64 {
        let (Body { columns, lines, .. }, row) = (self.body, data[at]);
        let others = if at == 0 { &data[1..] } else { &data[..at] };
        let is_made_of = |cell, known: &str| {
            words(cell).next().is_some()
                && words(cell).all(|word| [known, FULL_MARKS, ROLES].iter().any(|it| is_among(word, it)))
        };
        let is_telling = |cell| words(cell).any(|word| is_among(word, FIGURES) || is_total(word));
        // A label that the data use too is one of their categories.
        let is_own = |it: &&RawColumn| others.iter().all(|&other| it.cell(other) != it.cell(row));
        let label = self.label(row);
        let has_word = columns
            .iter()
            .filter(|it| is_telling(it.cell(row)) || it.cell(row) == label && is_made_of(label, EXTREMES))
            .any(|it| is_own(&it));
        let names_full_marks = has_word && words(label).any(|word| is_among(word, FULL_MARKS) || is_total(word));
        let has_label = columns.iter().any(|it| it.shapes[row] == CellShape::Word);
        let first_number = columns.iter().position(|it| it.shapes[row].is_number()).unwrap_or(0);
        let lacks_label = columns.iter().enumerate().any(|(place, it)| {
            let is_label = place < first_number && (at == 0 || at + 1 == data.len())
                || !has_label && it.shapes[others[0]] == CellShape::Word;
            it.cell(row).is_empty()
                && is_label
                && others.len() > 1
                && others.iter().all(|&other| !it.cell(other).is_empty())
        });
        let is_apart =
            at > 1 && (found.contains(&(row - 1)) || lines[row] - lines[row - 1] > lines[data[1]] - lines[data[1] - 1]);
        // No pupil is called "Out of", though one may have more than the full marks.
        let is_plain = names_full_marks && is_made_of(label, EXTREMES) && words(label).count() > 1;
        let has_role = has_word && is_made_of(label, EXTREMES) && words(label).any(|word| is_among(word, ROLES));
        if is_plain
            || has_role && (at == 0 || at + 1 == data.len())
            || has_word && at > 0 && data[at..].iter().all(|&row| self.is_figure(row))
        {
            return 0.0;
        }
        let signs = [(has_word, SIGN), (lacks_label, SIGN), (is_apart, HINT)].into_iter().filter(|sign| sign.0);
        let signs =
            signs.map(|sign| sign.1).reduce(|a, b| a * b).unwrap_or(if at + 1 == data.len() { 1.0 } else { 100.0 });
        let full_marks = if names_full_marks { Some(0.5) } else { (lacks_label && at == 0).then_some(5.0) };
        signs * self.coincidence(row, others, has_word, full_marks).unwrap_or(10.0)
    }

    /// The chance that each number of a row sums up those of `others` by luck, or `None` if one does not. If the row
    /// may hold the full marks, they are multiples of `full_marks`.
    fn coincidence(&self, row: usize, others: &[usize], has_word: bool, full_marks: Option<f64>) -> Option<f64> {
        let mut chance = 1.0;
        for (column, numbers) in
            self.body.columns.iter().zip(&self.numbers).filter(|(it, _)| it.shapes[row].is_number())
        {
            let numbers = numbers.get_or_init(|| self.roughly(column));
            let (own, others) = (numbers[row], others.iter().map(|&other| numbers[other]).filter(|x| !x.is_nan()));
            let (count, sum, least, most) = others
                .clone()
                .fold((0.0, 0.0, f64::MAX, f64::MIN), |(n, sum, a, b), x| (n + 1.0, sum + x, a.min(x), b.max(x)));
            let is_multiple = |x: f64, step: f64| (x / step - (x / step).round()).abs() < 1e-6;
            // What it was rounded to.
            let step =
                [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5].into_iter().find(|&step| is_multiple(own, step)).unwrap_or(1e-6);
            chance *= match () {
                _ if count < 2.0 => return None,
                // Gains and losses can cancel, so that their sum is like any one of them.
                _ if (own - sum).abs() <= 1e-9 * sum.abs() && least < 0.0 => 0.4,
                _ if (own - sum).abs() <= 1e-9 * sum.abs() => {
                    libm::pow(0.2, others.filter(|&x| x != 0.0).skip(1).count() as f64)
                }
                _ if (own - sum / count).abs() <= 0.501 * step => {
                    let is_finer = step < 1.0 && count > 3.0 && others.clone().all(|x| is_multiple(x, 10.0 * step));
                    (2.5 * step / (most - least)).clamp(0.01, 1.0) * if is_finer { HINT } else { 1.0 }
                }
                _ if has_word && (own == most || own == least) => 1.0,
                _ if full_marks.is_some_and(|step| own >= most && is_multiple(own, step)) => 1.0,
                _ => return None,
            };
        }
        Some(chance.min(0.4))
    }

    fn roughly(&self, column: &RawColumn) -> Vec<f64> {
        let reading = self.body.reading;
        let usual = if reading.separator == Some(b';') { DecimalMark::Comma } else { DecimalMark::Point };
        let number = |(row, shape): (usize, &CellShape)| match *shape {
            CellShape::Whole | CellShape::Stored | CellShape::Marked(DecimalMark::Point)
                if let Ok(plain) = column.cell(row).parse() =>
            {
                Some(plain)
            }
            CellShape::Whole | CellShape::Stored => cells::number(column.cell(row), DecimalMark::Point)?.as_f64(),
            CellShape::Marked(mark) => cells::number(column.cell(row), mark)?.as_f64(),
            CellShape::Doubtful => cells::number(column.cell(row), reading.decimal.unwrap_or(usual))?.as_f64(),
            _ => None,
        };
        column.shapes.iter().enumerate().map(|cell| number(cell).unwrap_or(f64::NAN)).collect()
    }
}
