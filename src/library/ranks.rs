//! Whether items can be ranked against each other. Sorting puts any values in some order, but a median or a maximum
//! of text that holds numbers, or of numbers mixed with `none`, would be a wrong answer.

use super::Context;
use crate::diagnostic::{Result, error, warning};
use crate::value::format::{brief, described};
use crate::value::{Kind, Value, compare, parse};

const PARSE: &str = "turn the text into numbers first: `map(xs, parse)`";

/// For `max` and its kin, which put words in alphabetical order.
#[inline]
pub fn check<'v>(cx: &mut dyn Context, items: impl Iterator<Item = &'v Value> + Clone) -> Result<()> {
    if items.clone().all(|item| matches!(item, Value::Int(_))) {
        return Ok(());
    }
    check_one_kind(items.clone())?;
    warn_of_numerals(cx, items)
}

/// For `median` and `quantile`, where the middle of an alphabet is seldom what is meant.
pub fn check_for_middle<'v>(cx: &mut dyn Context, items: impl Iterator<Item = &'v Value> + Clone) -> Result<()> {
    check_one_kind(items.clone())?;
    if let Some(numeral) = misranked_numeral(items.clone()) {
        return Err(error(format!("{} is text, which is ranked by its spelling", brief(numeral))).hint(PARSE));
    } else if items.clone().next().is_some_and(|first| first.kind() == Kind::Text) {
        let hint = "give each its number first, as in `map(xs, x => find([\"low\", \"middle\", \"high\"], x))`";
        cx.warn(warning("this is text, so it is ranked in alphabetical order").hint(hint))?;
    }
    Ok(())
}

pub fn warn_of_numerals<'v>(cx: &mut dyn Context, items: impl Iterator<Item = &'v Value> + Clone) -> Result<()> {
    let message = "these numbers are text, so they are ranked by spelling: \"9\" comes after \"10\"";
    misranked_numeral(items).map_or(Ok(()), |_| cx.warn(warning(message).hint(PARSE)))
}

pub fn check_one_kind<'v>(mut items: impl Iterator<Item = &'v Value>) -> Result<()> {
    let Some(first) = items.next() else { return Ok(()) };
    let odd = items.find(|item| item.kind() != first.kind() || item.kind() == Kind::Distribution);
    let Some(odd) = odd.or((*first == Value::None).then_some(first)) else { return Ok(()) };
    let is_either = |kind| first.kind() == kind || odd.kind() == kind;
    let hint = match () {
        _ if is_either(Kind::None) => "`known(xs)` leaves out what is missing",
        _ if is_either(Kind::Function) => "for the best item by some measure, write `last(sort(xs, key))`",
        _ if is_either(Kind::Text) && is_either(Kind::Number) => "`parse(text)` turns text into a number",
        _ if is_either(Kind::Boolean) => "to count a truth as a number, write `if condition { 1 } else { 0 }`",
        _ => "give one list, or several values of one kind",
    };
    Err(error(format!("cannot compare {} with {}", described(first), described(odd))).hint(hint))
}

/// One of the numbers, if these are texts that mostly hold numbers, and their spelling is no guide to their size.
fn misranked_numeral<'v>(items: impl Iterator<Item = &'v Value> + Clone) -> Option<&'v Value> {
    let mut texts: Vec<(&str, &Value)> = items.map(|item| Some((item.as_text()?, item))).collect::<Option<_>>()?;
    texts.sort_unstable_by_key(|(text, _)| *text);
    texts.dedup_by_key(|(text, _)| *text);
    let number = |&(text, item): &(&str, &'v Value)| {
        let may_be_one = text.len() < 200 && text.contains(|letter: char| letter.is_ascii_digit());
        Some((may_be_one.then(|| parse::number(text).ok())??, item))
    };
    let numbers: Vec<(Value, &Value)> = texts.iter().filter_map(number).collect();
    let is_in_order = numbers.len() == texts.len() && numbers.is_sorted_by(|a, b| compare(&a.0, &b.0).is_le());
    numbers.first().filter(|_| !is_in_order && 2 * numbers.len() >= texts.len()).map(|(_, item)| *item)
}
