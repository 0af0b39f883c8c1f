//! Questions that can only be a slip, such as `coin == "H"`. They get an error, never a silent `false`.

use super::format::{brief, described};
use super::{Kind, Map, Value, card, coins, parse};
use crate::diagnostic::{Diagnostic, Result, error};

pub const CALL_THE_FUNCTION: &str = "to use a function's result, call it: `f()`";
pub const PICK_A_COLUMN: &str = "`t[\"name\"]` is one column of a table, as a list";
pub const DICE_ARE_A_TOTAL: &str = "dice give their total; `rolls(2, d6)` gives a list of the two";

/// Refuses `==` between values of different kinds when one is plainly a misspelling of the other's kind.
/// Other mixtures are simply unequal, so that an outcome may be a number or `"miss"`.
#[inline]
pub fn check_equality(left: &Value, right: &Value) -> Result<()> {
    if left.kind() == right.kind() { Ok(()) } else { check_unlike(left, right) }
}

fn check_unlike(left: &Value, right: &Value) -> Result<()> {
    match mismatch(left, right).or_else(|| mismatch(right, left)) {
        Some(hint) => Err(never_equal(left, right).hint(hint)),
        None => Ok(()),
    }
}

/// Refuses `<` between texts such as `"9:41"` and `"11:05"`, where their spelling gives the wrong answer.
pub fn check_order(left: &Value, right: &Value) -> Result<()> {
    let quantity = |value: &Value| parse::quantity(value.as_text()?);
    let Some((a, b)) = quantity(left).zip(quantity(right)).filter(|_| left != right) else {
        return check_numbers_within(left, right);
    };
    let is_misled = match a.size.zip(b.size) {
        Some((x, y)) if a.unit == b.unit => x != y && (x < y) != super::compare(left, right).is_lt(),
        _ => a.is_measure() || b.is_measure(),
    };
    if is_misled { Err(ranked_by_spelling(left, right)) } else { Ok(()) }
}

/// The same for any texts that first differ in a number, as `"Year 9"` and `"Year 10"` do, or `"58s"` and `"2m 1s"`.
pub fn check_numbers_within(left: &Value, right: &Value) -> Result<()> {
    let [a, b] = [left, right].map(|value| {
        let text = value.as_text().filter(|text| text.len() <= 60).unwrap_or_default();
        text.as_bytes().chunk_by(|x, y| x.is_ascii_digit() == y.is_ascii_digit())
    });
    let differing = a.clone().zip(b.clone()).enumerate().find(|(_, (x, y))| x != y);
    let is_misled = differing.is_some_and(|(place, (x, y))| {
        let is_number = |run: &[u8]| matches!(run[0], b'1'..=b'9');
        let has_other_parts = place == 0 && a.count().div_ceil(2) != b.count().div_ceil(2);
        is_number(x) && is_number(y) && ((x.len(), x).cmp(&(y.len(), y)) != x.cmp(y) || has_other_parts)
    });
    if is_misled { Err(ranked_by_spelling(left, right)) } else { Ok(()) }
}

pub fn ranked_by_spelling(one: &Value, other: &Value) -> Diagnostic {
    let [own, others] = [one, other].map(|value| value.as_text().and_then(parse::quantity).map(|it| it.unit));
    let hint = match own.as_deref().filter(|_| own == others) {
        Some("date") => "write dates as 2026-03-04, whose spelling is in the order of time".into(),
        Some("::") => {
            "turn each into a number first, as in `let [m, s] = map(split(x, \":\"), parse); 60 * m + s`".into()
        }
        Some("") => "turn the text into numbers first, as in `map(xs, parse)`".into(),
        Some(unit) if !unit.starts_with(':') => {
            format!("turn each into a number first, as in `parse(replace(x, {unit:?}, \"\"))`")
        }
        _ => "turn each into a number first, and all in one unit".into(),
    };
    error(format!("{} and {} are text, and their spelling does not say which is more", brief(one), brief(other)))
        .hint(hint)
}

/// For a search for `target` among `items` that found nothing.
pub fn check_search(target: &Value, items: impl Iterator<Item = impl std::borrow::Borrow<Value>>) -> Result<()> {
    let mut slip = Ok(());
    // A slip shows in the first few, and a range may have no end in sight.
    for item in items.take(1_000) {
        let item = item.borrow();
        if item.kind() == target.kind() {
            return Ok(());
        } else if slip.is_ok() {
            slip = match (item.kind(), target) {
                (Kind::Boolean, Value::Int(0 | 1)) => Err(never_equal(item, target).hint("look for `true` or `false`")),
                (Kind::Number, Value::True | Value::False) => {
                    Err(never_equal(item, target).hint("look for a number, or give a test such as `x => x >= 5`"))
                }
                _ => check_unlike(item, target),
            };
        }
    }
    slip
}

/// For a search for `target` that found nothing. A grid's squares are single, so a run is in none of them, and a
/// table's rows are maps.
pub fn check_squares(target: &Value, grid: &Value) -> Result<()> {
    if grid.kind() == Kind::Table && target.kind() != Kind::Map {
        return Err(error(format!(
            "this looks at one row of the table at a time, and none can be {}",
            described(target)
        ))
        .hint(format!("look in one column, as in `count(t[\"class\"], {})`", brief(target))));
    }
    let length = |value: &Value| value.as_sequence().map(|items| items.len());
    let Some(squares) = grid.as_sequence().filter(|_| grid.kind() == Kind::Grid) else { return Ok(()) };
    let is_single = |square: Value| square.kind() != target.kind() || length(&square) == Some(1);
    // Among words, a longer word is a fair thing to look for.
    let is_run = matches!(target.kind(), Kind::Coins | Kind::List) && length(target) > Some(1);
    if !is_run || !squares.iter().take(1_000).all(is_single) {
        return Ok(());
    }
    Err(error(format!("this looks at one square of the grid at a time, and none can be {}", described(target)))
        .hint(format!("for a run along a row, write `any(rows(g), row => contains(row, {}))`", brief(target))))
}

/// What to write where one number was wanted, and a distribution was given.
pub fn whole_table(value: &Value) -> &'static str {
    match value.as_distribution().map(|it| (it.kept().is_some(), it.weights.are_all(Kind::Number))) {
        Some((true, true)) => "`trials` gives a whole table, and `mean(trials …)` its mean",
        Some((true, false)) => "`trials` gives a whole table, and `prob(trials …)` one chance",
        Some((false, true)) => "`exact { … }` gives a whole table, where `P(…)` gives one chance and `E(…)` a mean",
        _ => "`exact { … }` gives a whole table, where `P { … }` gives one chance",
    }
}

fn never_equal(left: &Value, right: &Value) -> Diagnostic {
    // The number is left out, as in a check it may be the answer.
    if let [(table, Kind::Distribution), (_, Kind::Number)] | [(_, Kind::Number), (table, Kind::Distribution)] =
        [left, right].map(|it| (it, it.kind()))
    {
        return error(format!("a distribution can never be equal to a number: {}", whole_table(table)));
    }
    error(format!("this compares {} with {}, which can never be equal", described(left), described(right)))
}

/// The hint, if `odd` was surely meant to be of `other`'s kind.
fn mismatch(odd: &Value, other: &Value) -> Option<String> {
    if let Some(text) = odd.as_text() {
        return misspelling(text, other);
    }
    let is_list_of_coins =
        || odd.as_sequence().is_some_and(|items| items.len() > 0 && items.get(0).kind() == Kind::Coins);
    let hint = match (odd.kind(), other.kind()) {
        (_, Kind::None) => return None,
        (Kind::Distribution, _) => "ask a distribution with `prob(d, value)` or `mean(d)`",
        (Kind::Function, _) => CALL_THE_FUNCTION,
        (Kind::List, Kind::Coins) if is_list_of_coins() => "write coins as `HHT` or `flips(3)`, and not as a list",
        (Kind::Coins, _) if matches!(other, Value::Int(0 | 1) | Value::True | Value::False) => "a coin is `H` or `T`",
        (Kind::Card, Kind::Number) => "compare the card's rank: `rank(card) == 14`",
        _ => return None,
    };
    Some(hint.into())
}

fn misspelling(text: &str, other: &Value) -> Option<String> {
    const LONGEST: usize = 200;
    if text.len() > LONGEST {
        return None;
    }
    let is_any_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match other.kind() {
        // Roulette's "00" is a pocket of its own.
        Kind::Number if text == "00" => None,
        Kind::Number => parse::number(text).ok().map(|_| format!("`parse(\"{text}\")` turns the text into a number")),
        Kind::Coins if is_any_of(&["head", "heads", "tail", "tails"]) => Some("a coin is `H` or `T`".into()),
        Kind::Coins => {
            coins::parse(&text.to_uppercase()).map(|coins| format!("write `{}` without quotes", brief(&coins)))
        }
        Kind::Card => Some(match card::parse(text) {
            Some(_) => format!("write `card(\"{text}\")`"),
            None => card::SUITS.contains(&text).then_some("compare the card's suit: `suit(card)`")?.into(),
        }),
        Kind::Boolean => {
            is_any_of(&["true", "false"]).then(|| format!("write `{}` without quotes", text.to_lowercase()))
        }
        Kind::Hidden => (text == "?").then(|| "write `?` without quotes".into()),
        _ => None,
    }
}

/// How to get from this value to something that arithmetic or a list function can use.
pub fn conversion_hint(value: &Value) -> Option<&'static str> {
    Some(match value.kind() {
        Kind::Text if value.as_text().is_some_and(|text| text.len() < 200 && parse::number(text).is_ok()) => {
            "`parse(text)` turns text into a number"
        }
        Kind::Coins => "`count(coins, H)` is the number of heads",
        Kind::Card => "`rank(card)` is a card's number",
        Kind::Map => "`keys(m)` and `values(m)` are a map's lists",
        Kind::Table => PICK_A_COLUMN,
        Kind::Hidden => "`fill(grid, e)` scratches the hidden squares",
        Kind::Distribution => {
            "`mean(d)` and `prob(d, value)` are numbers, `outcomes(d)` is a list, and `choose(d)` rolls it"
        }
        Kind::Function => CALL_THE_FUNCTION,
        Kind::None => {
            "`known(xs)` leaves out missing answers; a block whose last line is no value gives `none`, as does an `if` without `else`"
        }
        _ => return None,
    })
}

/// A key's value. A miss that can only be a slip is an error.
#[inline]
pub fn look_up<'a>(map: &'a Map, key: &Value) -> Result<Option<&'a Value>> {
    let found = map.get(key);
    if found.is_none() {
        check_search(key, map.iter().map(|(key, _)| key).take(8))?;
    }
    Ok(found)
}
