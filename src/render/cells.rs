//! What a table of data says, cell by cell, and how it is laid out in a terminal.

use super::{Style, pad_left, pad_right, paint, wording, wrapped};
use crate::diagnostic::{counted, grouped};
use crate::host::Event;
use crate::value::distribution::{Distribution, Method};
use crate::value::number::{Number, NumberStyle};
use crate::value::table::{Look, Table};
use crate::value::{Kind, Value, format, sequence};
use dashu_int::UBig;
use unicode_width::UnicodeWidthStr;

/// A longer table is shown by its start and its end.
const MOST_ROWS: usize = 100;
const START_ROWS: usize = 15;
const END_ROWS: usize = 5;
const WIDEST_CELL: usize = 40;
/// Such as `125/216`. A column with a longer one, or with one above 1, is written in decimals.
const LONGEST_FRACTION: usize = 7;

pub struct TextCells {
    pub columns: Vec<CellColumn>,
    pub notes: Vec<String>,
}

pub struct CellColumn {
    pub name: String,
    pub cells: Vec<String>,
    pub is_numeric: bool,
}

/// For a table of data, and for a distribution of pairs.
pub fn of_event(event: &Event, is_whole: bool) -> Option<TextCells> {
    match event {
        Event::Table(values) if values.len() == 1 && !is_whole => {
            Some(cells(two_way(values[0].as_distribution()?)?.as_table()?, false))
        }
        _ => Some(cells(event.rows()?, is_whole)),
    }
}

fn cells(table: &Table, is_whole: bool) -> TextCells {
    let (len, is_cut) = (table.len(), !is_whole && table.len() > MOST_ROWS);
    let column = |(index, (name, all)): (usize, (&str, &[Value]))| {
        let shown: Vec<&Value> = if is_cut {
            all[..START_ROWS].iter().chain(&all[len - END_ROWS..]).collect()
        } else {
            all.iter().collect()
        };
        let is_long = |cell: &&Value| {
            cell.as_number().is_some_and(|number| match number {
                Number::Exact(ratio, NumberStyle::Plain) => {
                    !ratio.is_int() && (!ratio.trunc().is_zero() || format::brief(cell).len() > LONGEST_FRACTION)
                }
                Number::Exact(ratio, _) => !ratio.is_int(),
                Number::Real(_) => true,
            })
        };
        let (as_share, as_decimal) = (table.look.has_shares && index > 0, shown.iter().any(is_long));
        let mut cells: Vec<String> = shown.iter().map(|cell| written(cell, as_share, as_decimal, is_whole)).collect();
        let is_numeric = shown.iter().filter(|cell| cell.kind() == Kind::Number).count() * 2
            >= shown.iter().filter(|cell| ***cell != Value::None).count().max(1);
        if is_numeric && as_decimal && !as_share {
            line_up_points(&mut cells);
        }
        if is_cut {
            cells.insert(START_ROWS, "…".into());
        }
        CellColumn { name: name.into(), cells, is_numeric }
    };
    let size = is_cut.then(|| {
        format!(
            "{}, of which {} are not shown; `print` writes them all",
            counted(len, "row"),
            grouped(len - START_ROWS - END_ROWS)
        )
    });
    let notes = [size, (len == 0).then(|| "no rows".into()), table.look.note.clone()];
    TextCells {
        columns: table.columns().enumerate().map(column).collect(),
        notes: notes.into_iter().flatten().collect(),
    }
}

fn written(cell: &Value, as_share: bool, as_decimal: bool, is_whole: bool) -> String {
    let Some(number) = cell.as_number() else {
        return cell.as_text().map_or_else(|| format::clipped(cell, if is_whole { 10_000 } else { 200 }), String::from);
    };
    let (style, ratio) = (number.style(), number.into_ratio());
    let places = format::decimal_places(&ratio).filter(|_| style.is_some());
    match (style, ratio.numerator().as_ubig()) {
        (_, Some(part)) if as_share && part <= ratio.denominator() => wording::percent(part, ratio.denominator()),
        (Some(NumberStyle::Money), _) if as_decimal && places.is_none_or(|places| places <= 2) => {
            format::with_dollar(&format::fixed(&ratio, 2))
        }
        (Some(NumberStyle::Money), _) if as_decimal => format::with_dollar(&format::significant(&ratio, 6)),
        // What was measured keeps its digits.
        (Some(NumberStyle::Decimal), _) if places.is_some_and(|places| places <= 9) => wording::text(cell),
        _ if as_decimal && (style.is_none() || !ratio.is_int()) => {
            format::significant(&ratio, ratio.trunc().to_string().len().clamp(4, 13) + 1)
        }
        _ => wording::text(cell),
    }
}

fn line_up_points(cells: &mut [String]) {
    let is_number = |cell: &str| cell.ends_with(|last: char| last.is_ascii_digit());
    let decimals = |cell: &str| cell.rfind('.').map_or(0, |point| cell.len() - point);
    let most = cells.iter().filter(|cell| is_number(cell)).map(|cell| decimals(cell)).max().unwrap_or(0).min(12);
    for cell in cells.iter_mut().filter(|cell| is_number(cell)) {
        *cell += &" ".repeat(most.saturating_sub(decimals(cell)));
    }
}

/// A distribution of pairs as a two-way table, if that is small enough to read.
fn two_way(distribution: &Distribution) -> Option<Value> {
    let pair = |(outcome, weight): (&Value, &UBig)| {
        let items = outcome.as_sequence().filter(|items| outcome.kind() == Kind::List && items.len() == 2)?;
        let is_simple = |item: Value| item.kind() < Kind::List && !item.is_real();
        items.iter().all(is_simple).then(|| (items.get(0), items.get(1), weight.clone()))
    };
    let pairs: Vec<_> = distribution.weights.iter().take(1_000).map(pair).collect::<Option<_>>()?;
    let (down, across): (Vec<Value>, Vec<Value>) = pairs.iter().map(|pair| (pair.0.clone(), pair.1.clone())).unzip();
    (2..=30).contains(&sequence::distinct(&down).len()).then_some(())?;
    (2..=12).contains(&sequence::distinct(&across).len()).then_some(())?;
    let parts = distribution.name.strip_prefix('[').and_then(|name| name.strip_suffix(']')?.split_once(','));
    let corner = match parts.filter(|(_, second)| !second.contains(',')) {
        Some((first, second)) => format!("{} \\ {}", first.trim(), second.trim()),
        None => "first \\ second".into(),
    };
    let has_shares = distribution.method != Method::Exact || distribution.weights.total > UBig::from(999u16);
    let look = Look { has_shares, note: Some(format!("{}: {}", distribution.name, wording::method(distribution))) };
    Table::two_way(corner, pairs.into_iter(), |weight| distribution.chance_of(weight), look).ok()
}

/// In a terminal, columns that do not fit follow below, with the first column again.
pub fn lines(table: &TextCells, is_whole: bool, style: Style) -> Vec<String> {
    let widest = if is_whole { usize::MAX } else { WIDEST_CELL.min(style.width() / 2 - 2) };
    let strip = |column: &CellColumn| {
        let texts: Vec<String> =
            [&column.name].into_iter().chain(&column.cells).map(|text| style.fit(text, widest)).collect();
        // One long remark must not stretch every row.
        let width = texts.iter().map(|text| text.width()).max().unwrap_or(0).min(2 * WIDEST_CELL);
        let pad = if column.is_numeric { pad_left } else { pad_right };
        (texts.iter().map(|text| pad(text, width)).collect::<Vec<_>>(), width + 2)
    };
    let strips: Vec<(Vec<String>, usize)> = table.columns.iter().map(strip).collect();
    let (mut blocks, mut used) = (vec![vec![&strips[0].0]], strips[0].1);
    for (texts, width) in &strips[1..] {
        if style.columns.is_some() && used + width > style.width() && used > strips[0].1 {
            blocks.push(vec![&strips[0].0]);
            used = strips[0].1;
        }
        blocks.last_mut().into_iter().for_each(|block| block.push(texts));
        used += width;
    }
    let mut lines = Vec::new();
    for block in blocks {
        lines.extend((!lines.is_empty()).then(String::new));
        let row = |row: usize| format!(" {}", block.iter().map(|texts| &*texts[row]).collect::<Vec<_>>().join("  "));
        lines.push(style.paint(paint::BOLD, row(0).trim_end()));
        lines.extend((1..block[0].len()).map(row));
    }
    let notes = table.notes.iter().flat_map(|note| wrapped(&style.signs(note), style.width() - 2));
    lines.extend(notes.map(|line| format!(" {line}")));
    lines
}
