//! How items rank against each other. Sorting puts any values in some order, but a maximum of `"9:41"` and `"11:05"`
//! by their spelling, or of numbers mixed with `none`, would be a wrong answer.

use super::Context;
use crate::diagnostic::{Result, error, warning};
use crate::value::Key;
use crate::value::format::{brief, described};
use crate::value::slips::{check_numbers_within, ranked_by_spelling};
use crate::value::{Kind, Value, compare, parse};
use std::cmp::Ordering;

/// For `max` and its kin. Gives the items in order, if they are texts that rank by their size.
#[inline]
pub fn ranked(cx: &mut dyn Context, items: &[Value]) -> Result<Option<Vec<Value>>> {
    if items.iter().all(|item| matches!(item, Value::Int(_))) {
        return Ok(None);
    }
    check_one_kind(items.iter())?;
    let Some(order) = order_by_size(cx, items.iter())? else { return check_spelling(items.iter()).map(|()| None) };
    let [least, most] = [order[0], order[items.len() - 1]].map(|place| &items[place]);
    if most.as_text().and_then(parse::quantity).is_none() {
        return Err(ranked_by_spelling(least, most));
    }
    Ok(Some(order.into_iter().map(|place| items[place].clone()).collect()))
}

/// For the outcomes of a distribution, which stand in the order of their spelling.
pub fn check_outcomes<'v>(cx: &mut dyn Context, items: impl Iterator<Item = &'v Value> + Clone) -> Result<()> {
    check_one_kind(items.clone())?;
    let Some(order) = by_size(cx, items.clone())? else { return check_spelling(items) };
    let items = Vec::from_iter(items);
    let misplaced = order.array_windows().map(|pair| pair.map(|at| items[at])).find(|[a, b]| compare(a, b).is_gt());
    misplaced.map_or(Ok(()), |[one, other]| Err(ranked_by_spelling(one, other)))
}

/// For texts that will be ranked by their spelling.
fn check_spelling<'v>(items: impl Iterator<Item = &'v Value>) -> Result<()> {
    let mut texts = Vec::from_iter(items.take_while(|item| item.kind() == Kind::Text).filter(|item| has_digit(item)));
    texts.sort_unstable_by(|a, b| compare(a, b));
    texts.array_windows().try_for_each(|[a, b]| check_numbers_within(a, b))
}

fn has_digit(item: &Value) -> bool {
    item.as_text().is_some_and(|text| text.bytes().take(60).any(|byte| byte.is_ascii_digit()))
}

/// For `median` and `quantile`. The middle of an alphabet is meant only for grades, which are single letters.
pub fn check_for_middle<'v>(cx: &mut dyn Context, mut items: impl Iterator<Item = &'v Value> + Clone) -> Result<()> {
    check_outcomes(cx, items.clone())?;
    let is_word = |text: &str| text.chars().nth(1).is_some() && parse::quantity(text).is_none();
    items.find(|item| item.as_text().is_some_and(is_word)).map_or(Ok(()), |word| {
        Err(error(format!("{} is text, which has no order but the alphabetical one", brief(word)))
            .hint("give each its number first, as in `map(xs, x => find([\"low\", \"middle\", \"high\"], x))`"))
    })
}

/// `by_size`, and a warning if the texts are bare numbers, which were surely meant to be parsed.
pub fn order_by_size<'v>(
    cx: &mut dyn Context,
    items: impl Iterator<Item = &'v Value> + Clone,
) -> Result<Option<Vec<usize>>> {
    let Some(order) = by_size(cx, items.clone())? else { return Ok(None) };
    let items = Vec::from_iter(items);
    let is_bare = items[order[0]].as_text().is_some_and(|text| parse::number(text).is_ok());
    if is_bare && !order.is_sorted_by(|&a, &b| compare(items[a], items[b]).is_le()) {
        let found = warning("these numbers are text: they are ranked by their size, but stay text");
        cx.warn(found.hint("turn the text into numbers first: `map(xs, parse)`"))?;
    }
    Ok(Some(order))
}

/// The positions from the least to the greatest, if these are texts that mostly hold amounts of one unit. Words come
/// last. Fails if the amounts cannot be held against each other.
fn by_size<'v>(cx: &mut dyn Context, items: impl Iterator<Item = &'v Value> + Clone) -> Result<Option<Vec<usize>>> {
    if items.clone().any(|item| item.kind() != Kind::Text) || !items.clone().any(has_digit) {
        return Ok(None);
    }
    let items = Vec::from_iter(items);
    cx.spend(30 * items.len() as u64)?;
    let amounts = Vec::from_iter(items.iter().map(|item| parse::quantity(item.as_text()?)));
    let sized = || amounts.iter().zip(&items).filter_map(|(amount, item)| Some((amount.as_ref()?, *item)));
    let Some((first, one)) = sized().next().filter(|_| 2 * sized().count() >= items.len()) else { return Ok(None) };
    let is_unlike = |it: &parse::Quantity| it.unit != first.unit || it.size.and(first.size).is_none();
    if let Some((_, other)) = sized().find(|&(amount, item)| is_unlike(amount) && item != one) {
        return if sized().any(|(it, _)| it.is_measure()) { Err(ranked_by_spelling(one, other)) } else { Ok(None) };
    }
    let size = |place: usize| amounts[place].as_ref().and_then(|amount| amount.size).unwrap_or(f64::INFINITY);
    let mut order = Vec::from_iter(0..items.len());
    // Long numbers may be the same as reals.
    let exactly = |place: usize| {
        (items[place].as_text().and_then(|text| parse::number(text).ok()).map(Key), Key(items[place].clone()))
    };
    order.sort_by(|&a, &b| match size(a).total_cmp(&size(b)) {
        Ordering::Equal if items[a] != items[b] => exactly(a).cmp(&exactly(b)),
        order => order,
    });
    Ok(Some(order))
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
