//! What a textbook would write on a branch that stands for several results: `not 6`, `an ace`, `1 to 4`.

use crate::diagnostic::{clipped, counted};
use crate::value::{Kind, Value, card, format, sort_order};
use rustc_hash::FxHashSet;

const RANKS: [&str; 13] =
    ["a 2", "a 3", "a 4", "a 5", "a 6", "a 7", "an 8", "a 9", "a 10", "a jack", "a queen", "a king", "an ace"];

fn written(value: &Value) -> String {
    value.as_text().map_or_else(|| format::clipped(value, 24), |text| clipped(text, 24))
}

/// A few words that are true of these results, and of no other in `all`.
pub fn exactly(results: &FxHashSet<Value>, all: &[&Value]) -> Option<String> {
    let mut own = Vec::from_iter(results);
    own.sort_by(|a, b| sort_order(a, b));
    let are_just = |test: &dyn Fn(&Value) -> bool| all.iter().all(|&value| test(value) == results.contains(value));
    let are_cards = |test: &dyn Fn(u64) -> bool| are_just(&|value| matches!(*value, Value::Card(code) if test(code)));
    let is_red = |code| matches!(card::suit(code), "hearts" | "diamonds");
    Some(match own[..] {
        [] => return None,
        [only] => written(only),
        _ if own.len() == all.len() => "any".into(),
        [&Value::Card(first), ..] if are_cards(&|code| card::rank(code) == card::rank(first)) => {
            RANKS[card::rank(first) as usize - 2].into()
        }
        [&Value::Card(first), ..] if are_cards(&|code| card::suit(code) == card::suit(first)) => {
            format!("a {}", card::suit(first).trim_end_matches('s'))
        }
        [&Value::Card(first), ..] if are_cards(&|code| is_red(code) == is_red(first)) => {
            if is_red(first) { "a red card" } else { "a black card" }.into()
        }
        _ if are_cards(&|code| (11..=13).contains(&card::rank(code))) => "a face card".into(),
        _ if own.len() + 1 == all.len() => {
            format!("not {}", written(all.iter().find(|value| !results.contains(value))?))
        }
        [first, _, .., last]
            if first.kind() == Kind::Number
                && are_just(&|it| sort_order(first, it).is_le() && sort_order(it, last).is_le()) =>
        {
            format!("{} to {}", written(first), written(last))
        }
        [ref others @ .., last] if others.len() < 4 => {
            format!("{} or {}", Vec::from_iter(others.iter().map(|it| written(it))).join(", "), written(last))
        }
        [&Value::Int(first), ..] if are_just(&|it| matches!(it, Value::Int(whole) if (whole ^ first) & 1 == 0)) => {
            if first % 2 == 0 { "even" } else { "odd" }.into()
        }
        _ => return None,
    })
}

/// For the last branch of a roll.
pub fn the_rest(results: &FxHashSet<Value>) -> &'static str {
    if !results.is_empty() && results.iter().all(|it| it.kind() == Kind::Card) { "another card" } else { "others" }
}

pub fn roughly(results: &FxHashSet<Value>) -> String {
    let first = results.iter().min_by(|a, b| sort_order(a, b)).map(written).unwrap_or_default();
    format!("{first} or {}", counted(results.len().saturating_sub(1), "other"))
}
