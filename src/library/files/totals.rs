//! Tells a row that speaks of the others, such as a total, an average or the full marks, from a row of data.
//!
//! One measure serves: how seldom a row of data would look like this. A telling word, a label that is missing or of
//! another form than the rest, a gap above it and each number that is a figure of its column all make that chance smaller.

use super::body::{Body, RawColumn, Totals};
use super::cells::{self, CellShape, DecimalMark};
use crate::diagnostic::{Result, clipped, error};
use std::cell::OnceCell;
use std::sync::LazyLock;

/// Under the data, there are seldom more such rows than this.
const MOST_ROWS: usize = 12;
/// A row is unlike data below this chance. A `SIGN` reaches it with any coincidence, or together with a `HINT`.
const UNLIKELY: f64 = 0.002;
const SIGN: f64 = 0.004;
const HINT: f64 = 0.02;

/// As the last word of a label, these count anywhere.
const TOTALS: &str = "total totals subtotal totaux totale totaal summe zwischensumme gesamt gesamtsumme gesamtergebnis insgesamt \
    somme sous-total possible";
/// These may as well be answers, so alone they count only at the foot.
const FIGURES: &str = "sum suma all overall average averages avg mean median mittelwert durchschnitt schnitt moyenne promedio \
    gemiddelde minimum maximum highest lowest sd stdev deviation variance";
/// These may as well be names, so they count only as the whole of a label.
const FULL_MARKS: &str = "max maximum points marks out full total possible highest perfect available punkte maximalpunktzahl höchstpunktzahl barème";
const EXTREMES: &str = "min high low top best worst n dev key class";
/// Alone, these say nothing.
const FILLERS: &str = "of score mark the";
/// No pupil is called this. A row at an edge whose label has only such words need not match its columns in any way.
const ROLES: &str = "count anzahl range mode std stddev weight weights weighting gewichtung answer";
/// Under such a heading, the labels are names or codes, which are all written alike.
const PEOPLE: &str =
    "name names surname pupil student child learner id vorname nachname schüler nom élève nombre alumno naam";

/// What a label may have or lack, whatever its language: a phrase or a sign, a digit, and a second character.
const FORMS: [fn(&str) -> bool; 3] = [
    |label| {
        let is_phrase = label.rsplit_once(' ').is_some_and(|(_, last)| last.starts_with(char::is_lowercase));
        is_phrase || label.contains(['%', '(', ':', '/', '=', '#'])
    },
    |label| label.contains(char::is_numeric),
    |label| label.chars().nth(1).is_some(),
];

fn words(cell: &str) -> impl DoubleEndedIterator<Item = &str> {
    let label = if cell.len() > 40 { "" } else { cell };
    label.split([' ', ':', '.', '_', '(', ')', '*', '%', '/']).filter(|word| !word.is_empty())
}

fn is_among(word: &str, known: &str) -> bool {
    known.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn is_total(word: &str) -> bool {
    static KNOWN: LazyLock<Vec<&str>> = LazyLock::new(|| TOTALS.split(' ').collect());
    KNOWN.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn is_vocabulary(word: &str) -> bool {
    [EXTREMES, FILLERS, FULL_MARKS, ROLES].iter().any(|known| is_among(word, known))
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
        "{}{label} is unlike the other rows: it seems to speak of them, as a total, an average or the full marks do",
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

    /// The column of a row's label, if that is of another form than all but those in a run at either end.
    fn odd_label(&self, data: &[usize], at: usize) -> Option<&RawColumn> {
        let column = self.body.filled(data[at]).next().filter(|it| it.shapes[data[at]] == CellShape::Word)?;
        let stands_out = |form: &fn(&str) -> bool| {
            let is_alike = |row: &&usize| form(column.cell(**row)) == form(column.cell(data[at]));
            let start = data.iter().take(MOST_ROWS).take_while(is_alike).count();
            let end = data.len() - data.iter().rev().take(MOST_ROWS).take_while(is_alike).count();
            let between = data.get(start..end).unwrap_or_default();
            between.len() > 2.max(data.len() / 2) && !between.iter().any(|row| is_alike(&row))
        };
        FORMS.iter().any(stands_out).then_some(column)
    }

    /// That a row of data would look like this one, which is held against those above it, or the first against the rest.
    fn chance(&self, data: &[usize], at: usize, found: &[usize]) -> f64 {
        let (Body { columns, lines, .. }, row) = (self.body, data[at]);
        let (others, is_last) = (if at == 0 { &data[1..] } else { &data[..at] }, at + 1 == data.len());
        let (label, odd_label) = (self.label(row), self.odd_label(data, at));
        // Among letters, `N` is one more pupil unless it counts the others.
        let is_letter =
            label.len() == 1 && odd_label.is_none() && !columns.iter().any(|it| it.cell(row).parse() == Ok(at));
        // So is `Max`, if someone has more.
        let is_beaten = is_among(label, FULL_MARKS)
            && self.numbers_in(row).any(|all| others.iter().any(|&other| all[other] > all[row]));
        let is_technical = !is_letter
            && !is_beaten
            && words(label).all(is_vocabulary)
            && words(label).any(|word| !is_among(word, FILLERS));
        let is_telling = |cell| words(cell).any(|word| is_among(word, FIGURES) || is_total(word));
        // A label that the data use too is one of their categories.
        let is_own = |it: &RawColumn| others.iter().all(|&other| it.cell(other) != it.cell(row));
        let has_word =
            columns.iter().filter(|it| is_telling(it.cell(row)) || it.cell(row) == label && is_technical).any(is_own);
        let names_full_marks = has_word && words(label).any(|word| is_among(word, FULL_MARKS) || is_total(word));
        let has_label = columns.iter().any(|it| it.shapes[row] == CellShape::Word);
        let first_number = columns.iter().position(|it| it.shapes[row].is_number()).unwrap_or(0);
        let lacks_label = columns.iter().enumerate().any(|(place, it)| {
            let is_label =
                place < first_number && (at == 0 || is_last) || !has_label && it.shapes[others[0]] == CellShape::Word;
            it.cell(row).is_empty()
                && is_label
                && others.len() > 1
                && others.iter().all(|&other| !it.cell(other).is_empty())
        });
        let is_apart =
            at > 1 && (found.contains(&(row - 1)) || lines[row] - lines[row - 1] > lines[data[1]] - lines[data[1] - 1]);
        // No pupil is called "Out of", though one may have more than the full marks.
        let is_plain = names_full_marks && is_technical && words(label).count() > 1;
        let has_role = has_word && is_technical && words(label).any(|word| is_among(word, ROLES));
        let is_no_name = odd_label.is_some_and(|own| {
            let heads_numbers = |word| columns[first_number..].iter().any(|it| is_among(word, &it.name));
            words(&own.name.to_lowercase()).any(|word| is_among(word, PEOPLE))
                || words(label).any(|word| word.len() > 3 && (is_vocabulary(word) || heads_numbers(word)))
        });
        if is_plain
            || is_no_name
            || has_role && (at == 0 || is_last)
            || has_word && at > 0 && data[at..].iter().all(|&row| self.is_figure(row))
        {
            return 0.0;
        }
        let oddness = HINT.max(1.0 / data.len() as f64);
        let signs = [(has_word, SIGN), (lacks_label, SIGN), (is_apart, HINT), (odd_label.is_some(), oddness)];
        let signs = signs.into_iter().filter(|sign| sign.0).map(|sign| sign.1).reduce(|a, b| a * b);
        let full_marks = if names_full_marks { Some(0.5) } else { (lacks_label && at == 0).then_some(5.0) };
        signs.unwrap_or(if is_last { 1.0 } else { 100.0 })
            * self.coincidence(row, others, has_word, full_marks).unwrap_or(10.0)
    }

    /// The chance that the numbers of a row are, by luck, all the same figure of their columns among `others`, or
    /// `None` if they are not. If the row may hold the full marks, they are multiples of `full_marks`.
    fn coincidence(&self, row: usize, others: &[usize], has_word: bool, full_marks: Option<f64>) -> Option<f64> {
        let mut chances = [Some(1.0); 4];
        for numbers in self.numbers_in(row) {
            let (own, others) = (numbers[row], others.iter().map(|&other| numbers[other]).filter(|x| !x.is_nan()));
            let ([mut count, mut sum, mut squares, mut below, mut same], mut least, mut most) =
                ([0.0; 5], f64::MAX, f64::MIN);
            for x in others.clone() {
                (count, sum, squares, least, most) = (count + 1.0, sum + x, squares + x * x, x.min(least), x.max(most));
                (below, same) = (below + f64::from(x < own), same + f64::from(x == own));
            }
            let is_multiple = |x: f64, step: f64| (x / step - (x / step).round()).abs() < 1e-6;
            // What it was rounded to.
            let step =
                [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5].into_iter().find(|&step| is_multiple(own, step)).unwrap_or(1e-6);
            let luck = |figure: f64| {
                let is_finer = || step < 1.0 && count > 3.0 && others.clone().all(|x| is_multiple(x, 10.0 * step));
                let record = if (least..=most).contains(&own) { 1.0 } else { 2.0 / count };
                let chance = record * (2.5 * step / (most - least)).max(same / count).clamp(0.01, 1.0);
                ((own - figure).abs() <= 0.501 * step).then(|| chance * if is_finer() { HINT } else { 1.0 })
            };
            // Gains and losses can cancel, so that their sum is like any one of them.
            let terms = || others.clone().filter(|&x| x != 0.0).skip(1).count() as f64;
            let total = ((own - sum).abs() <= 1e-9 * sum.abs())
                .then(|| if least < 0.0 { 0.4 } else { libm::pow(0.2, terms()) });
            let is_extreme = has_word && (own == most || own == least)
                || full_marks.is_some_and(|step| own >= most && is_multiple(own, step));
            let median = || {
                let mut sorted = Vec::from_iter(others.clone());
                sorted.sort_unstable_by(f64::total_cmp);
                luck(sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]))
            };
            let variances = [count, count - 1.0].map(|divisor| (squares - sum * sum / count) / divisor);
            let figures = [
                total.or_else(|| luck(sum / count)).or(is_extreme.then_some(1.0)),
                (count > 3.0 && (below..=below + same).contains(&(count / 2.0))).then(median).flatten(),
                luck(count).filter(|_| count > 3.0),
                variances.into_iter().flat_map(|it| [it.sqrt(), it]).filter(|_| count > 3.0).find_map(luck),
            ];
            chances = std::array::from_fn(|figure| Some(chances[figure]? * figures[figure]?).filter(|_| count > 1.0));
            chances.iter().flatten().next()?;
        }
        Some(chances.into_iter().flatten().fold(0.4, f64::min))
    }

    /// The columns in which this row has a number.
    fn numbers_in(&self, row: usize) -> impl Iterator<Item = &Vec<f64>> {
        let columns = self.body.columns.iter().zip(&self.numbers).filter(move |(it, _)| it.shapes[row].is_number());
        columns.map(|(column, numbers)| numbers.get_or_init(|| self.roughly(column)))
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
