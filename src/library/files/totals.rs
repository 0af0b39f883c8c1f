//! Tells a row that sums up the others from a row of data, by its label or by its numbers.

use crate::value::{Kind, Value, compare, equal, operators};

/// Under the data, there are seldom more such rows than this.
pub const MOST_ROWS: usize = 8;

const TOTALS: [&str; 14] = [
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
];
/// These may as well be answers, so they count only at the foot.
const FIGURES: [&str; 17] = [
    "sum",
    "suma",
    "all",
    "overall",
    "average",
    "averages",
    "avg",
    "mean",
    "median",
    "mittelwert",
    "durchschnitt",
    "moyenne",
    "promedio",
    "minimum",
    "maximum",
    "sd",
    "stdev",
];

/// Whether the first filled cell of a row calls it a total.
pub fn is_label(cell: &str, is_at_foot: bool) -> bool {
    if cell.len() > 30 {
        return false;
    }
    let is_in = |words: &[&str], word: &str| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let words = || cell.split([' ', ':', '(', ')', '*']).filter(|word| !word.is_empty());
    let last = words().next_back().unwrap_or_default();
    is_in(&TOTALS, last) || is_at_foot && (is_in(&FIGURES, last) || words().any(|word| is_in(&TOTALS, word)))
}

/// Whether each number in the last row is the sum of its column, too often for chance. `label_is_blank` is a hint
/// that takes the place of some of that evidence.
pub fn ends_in_sums(columns: &[Vec<Value>], label_is_blank: bool) -> bool {
    let mut addends = 0;
    for (last, above) in columns.iter().filter_map(|column| column.split_last()) {
        let numbers = || above.iter().filter(|cell| cell.kind() == Kind::Number);
        if last.kind() != Kind::Number {
            continue;
        }
        // Rough and quick first, as nearly every table fails here.
        let (rough, size) = (numbers().filter_map(Value::as_f64).sum::<f64>(), last.as_f64().unwrap_or(0.0));
        let total = || numbers().try_fold(Value::Int(0), |total, cell| operators::add(&total, cell));
        if (rough - size).abs() > 1e-6 * size.abs().max(1.0) || !total().is_ok_and(|total| equal(&total, last)) {
            return false;
        }
        // Gains and losses can cancel, so that their sum is like any one of them.
        if numbers().all(|cell| compare(cell, &Value::Int(0)).is_ge()) {
            addends += numbers().filter(|cell| !equal(cell, &Value::Int(0))).count().saturating_sub(1);
        }
    }
    addends >= if label_is_blank { 1 } else { 4 }
}
