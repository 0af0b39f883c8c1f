//! What each operator means, on every kind of value. Every engine and the constant folder use these.

use super::format::described;
use super::number::{Number, NumberStyle};
use super::sequence::Sequence;
use super::{Kind, Object, Value, arithmetic, coins, compare, slips};
use crate::diagnostic::{Diagnostic, Result, error};
use crate::limits;
use crate::syntax::ast::{Comparison, Operator};

pub use super::arithmetic::{plain_real, whole};

/// The cases of `binary` that allocate nothing and cannot fail.
#[inline(always)]
pub fn quick_binary(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    if let (&Value::Int(a), &Value::Int(b)) = (left, right) {
        // A test and a jump are cheaper than a table of jumps, and most arithmetic is adding.
        return if operator == Operator::Add { a.checked_add(b) } else { whole(operator, a, b) }.map(Value::Int);
    }
    match (left, right) {
        (&Value::Coins(a), &Value::Coins(b)) if operator == Operator::Add => coins::joined(a, b).map(Value::Coins),
        _ => arithmetic::inline(operator, left, right),
    }
}

pub fn binary(operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    if operator == Operator::Range {
        return range(left, right);
    }
    if let Some(result) = arithmetic::general(operator, left, right) {
        return result;
    }
    let repeats = |sequence: &Value, times: &Value| is_joinable(sequence) && times.kind() == Kind::Number;
    match operator {
        _ if left.kind() == Kind::Number && right.kind() == Kind::Number => left.combined_as_terms(operator, right),
        Operator::Add if is_joinable(left) && left.kind() == right.kind() => {
            let mut joined = left.clone();
            append(&mut joined, right).map(|()| joined)
        }
        Operator::Add if let (Some(rows), Some(more)) = (left.as_table(), right.as_table()) => rows.stacked(more),
        Operator::Multiply if repeats(left, right) => repeated(left.sequence()?, right),
        Operator::Multiply if repeats(right, left) => repeated(right.sequence()?, left),
        _ => Err(mismatch(operator, left, right)),
    }
}

pub fn add(left: &Value, right: &Value) -> Result<Value> {
    quick_binary(Operator::Add, left, right).map_or_else(|| binary(Operator::Add, left, right), Ok)
}

/// `target = target <operator> right`, in place where that saves a copy.
#[inline]
pub fn update(operator: Operator, target: &mut Value, right: &Value) -> Result<()> {
    if let (Operator::Add, Some(Object::Text(more))) = (operator, right.object())
        && let Some(Object::Text(text)) = target.object_mut()
    {
        return text.push(more);
    }
    *target = match quick_binary(operator, target, right) {
        Some(result) => result,
        None if operator == Operator::Add && is_joinable(target) && target.kind() == right.kind() => {
            return append(target, right);
        }
        None => binary(operator, target, right)?,
    };
    Ok(())
}

/// `target += [item]`.
#[inline]
pub fn push(target: &mut Value, item: Value) -> Result<()> {
    match target.object_mut() {
        Some(Object::List(items)) => items.extend(&[item]),
        _ => update(Operator::Add, target, &Value::list(vec![item])?),
    }
}

/// The work in `binary`, beyond a constant, in the units of the meter.
pub fn cost(operator: Operator, left: &Value, right: &Value) -> u64 {
    let is_whole = |value: &Value| !matches!(value.object(), Some(Object::Exact(ratio, _)) if !ratio.is_int());
    match left.kind() {
        // Reducing a fraction takes time quadratic in its length.
        Kind::Number if operator == Operator::Divide || !is_whole(left) || !is_whole(right) => {
            8 + (left.size() + right.size()).pow(2) / 4
        }
        Kind::Number => 4 + (left.size() + right.size()) * left.size().min(right.size()).isqrt(),
        _ => left.size() + right.size(),
    }
}

fn is_joinable(value: &Value) -> bool {
    matches!(value.kind(), Kind::List | Kind::Text | Kind::Coins)
}

/// Both are lists, texts or coins.
fn append(target: &mut Value, more: &Value) -> Result<()> {
    let (before, added) = (target.sequence()?, more.sequence()?);
    if !matches!(before, Sequence::Text(_)) {
        limits::check_items(before.len() as u64 + added.len() as u64)?;
    }
    match (before, added) {
        (Sequence::Range { .. }, _) => *target = Value::list(before.items()?.into_owned())?,
        (Sequence::Coins(first @ coins::Coins::Packed(_)), Sequence::Coins(second)) => {
            let quick = quick_binary(Operator::Add, target, more);
            *target = quick.unwrap_or_else(|| coins::from_flips(first.flips().chain(second.flips())));
            return Ok(());
        }
        _ => {}
    }
    match (target.object_mut(), added) {
        (Some(Object::Text(text)), Sequence::Text(more)) => text.push(more)?,
        (Some(Object::LongCoins(flips)), Sequence::Coins(more)) => flips.extend(more.flips()),
        (Some(Object::List(items)), _) => items.extend(&added.items()?)?,
        _ => unreachable!("both sides are of one joinable kind"),
    }
    Ok(())
}

fn repeated(sequence: Sequence, times: &Value) -> Result<Value> {
    let times = times.to_repeats()?;
    if let Sequence::Text(text) = sequence {
        let times = usize::try_from(times).unwrap_or(usize::MAX);
        limits::check_text(text.as_str().len().saturating_mul(times))?;
        return Value::text(text.as_str().repeat(times));
    }
    let len = limits::check_items((sequence.len() as u64).saturating_mul(times))?;
    sequence.with_items((0..len).map(|index| sequence.get(index % sequence.len())).collect())
}

fn range(first: &Value, last: &Value) -> Result<Value> {
    if let (&Value::Int(first), &Value::Int(last)) = (first, last)
        && let Ok(len) = isize::try_from((last as i128 - first as i128 + 1).max(0))
    {
        return Ok(Object::Range { first, len: len as u64 }.into());
    }
    first.to_i64("the start of a range").and(last.to_i64("the end of a range"))?;
    let (start, end) = (first.as_whole().unwrap_or_default(), last.as_whole().unwrap_or_default());
    let len = u64::try_from((&end - &start + 1u8).max(0.into())).unwrap_or(u64::MAX);
    let is_money =
        [first, last].iter().any(|end| end.as_number().and_then(|end| end.style()) == Some(NumberStyle::Money));
    match (i64::try_from(&start), i64::try_from(&end)) {
        (Ok(first), Ok(_)) if !is_money && len <= isize::MAX as u64 => Ok(Object::Range { first, len }.into()),
        _ => {
            limits::check_items(len.saturating_mul(last.size().max(first.size())))?;
            let style = if is_money { NumberStyle::Money } else { NumberStyle::Plain };
            Value::list((0..len).map(|step| Value::exact((&start + step).into(), style)).collect::<Result<_>>()?)
        }
    }
}

pub fn negate(value: &Value) -> Result<Value> {
    match *value {
        Value::Int(whole) if whole != i64::MIN => Ok(Value::Int(-whole)),
        Value::Cents(cents) if cents != i64::MIN => Ok(Value::Cents(-cents)),
        _ if value.as_term().is_some() => value.changed_term(|term| Ok(-term)),
        _ => match value.number()? {
            Number::Exact(ratio, style) => Value::exact(-ratio.into_owned(), style),
            Number::Real(real) => Value::real(-real),
        },
    }
}

/// The cases of `holds` that cannot fail.
#[inline(always)]
pub fn quick_holds(comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
    use Comparison::{Equal, In, NotEqual, NotIn};
    if let (Value::Int(a), Value::Int(b)) = (left, right) {
        return (!matches!(comparison, In | NotIn)).then(|| comparison.accepts(a.cmp(b)));
    }
    match (left, right) {
        (Value::Coins(a), Value::Coins(b)) | (Value::Card(a), Value::Card(b))
            if matches!(comparison, Equal | NotEqual) =>
        {
            Some((a == b) == (comparison == Equal))
        }
        (Value::Object(_), Value::Object(_)) if matches!(comparison, Equal | NotEqual) => {
            are_same_word(left, right).map(|are_same| are_same == (comparison == Equal))
        }
        (Value::Cents(a), Value::Cents(b)) if !matches!(comparison, In | NotIn) => Some(comparison.accepts(a.cmp(b))),
        _ => None,
    }
}

/// For two texts that are too short for their length to count as work.
#[inline(never)]
fn are_same_word(left: &Value, right: &Value) -> Option<bool> {
    left.as_text().zip(right.as_text()).filter(|(word, _)| word.len() < 64).map(|(a, b)| a == b)
}

pub fn holds(comparison: Comparison, left: &Value, right: &Value) -> Result<bool> {
    match comparison {
        Comparison::In => return is_in(left, right),
        Comparison::NotIn => return is_in(left, right).map(|found| !found),
        _ if left.object().or(right.object()).is_some()
            && let Some(holds) = derived(comparison, left, right) =>
        {
            return holds;
        }
        Comparison::Equal | Comparison::NotEqual => slips::check_equality(left, right)?,
        // Sorting can order any two values, but asking whether a list is less than 7 is a slip.
        _ if left.kind() != right.kind() || matches!(left.kind(), Kind::Distribution | Kind::Function) => {
            let sign = comparison.sign();
            return Err(error(format!("`{sign}` cannot compare {} with {}", described(left), described(right)))
                .maybe_hint(operand_hint(left, right)));
        }
        _ if left.kind() == Kind::Text => slips::check_order(left, right)?,
        _ => {}
    }
    Ok(comparison.accepts(compare(left, right)))
}

/// The comparison of a formula or a continuous distribution with anything but `none`.
fn derived(comparison: Comparison, left: &Value, right: &Value) -> Option<Result<bool>> {
    let own = [left, right]
        .into_iter()
        .find_map(|side| side.object().filter(|it| matches!(it, Object::Formula(_) | Object::Density(_))))?;
    Some(match (own, left.as_formula().zip(right.as_formula()), comparison) {
        (Object::Density(_), ..) if *left != Value::None && *right != Value::None => {
            Err(error("a continuous distribution cannot be compared")
                .hint("compare figures of it, such as `mean(d)`, `variance(d)` or `prob(d, x => x < 1)`"))
        }
        (_, Some((left, right)), Comparison::Equal | Comparison::NotEqual) => {
            Ok(left.agrees_with(right) == (comparison == Comparison::Equal))
        }
        (Object::Formula(formula), None, _) if left.kind() == right.kind() => {
            Err(error("a formula can only be compared with another formula")
                .hint(format!("write `formula({} => …)` on both sides", formula.names.join(", "))))
        }
        _ => return None,
    })
}

fn is_in(item: &Value, collection: &Value) -> Result<bool> {
    if let Some(map) = collection.as_map() {
        return Ok(slips::look_up(map, item)?.is_some());
    }
    let items = collection.sequence()?;
    if let (Sequence::Rows(table), Some(name)) = (items, item.as_text()) {
        return Ok(table.position(name).is_ok());
    }
    if matches!(items, Sequence::Text(_) | Sequence::Coins(_)) {
        return Ok(items.find_run(run_for(collection, item)?).is_some());
    }
    let found = items.find_item(item).is_some();
    if !found && !matches!(items, Sequence::Items([first, ..]) if first.kind() == item.kind()) {
        slips::check_search(item, items.iter())?;
    }
    if !found {
        slips::check_squares(item, collection)?;
    }
    Ok(found)
}

/// `run` as something to look for in `within`.
#[inline(always)]
pub fn run_for<'a>(within: &Value, run: &'a Value) -> Result<Sequence<'a>> {
    let wanted = if within.kind() == Kind::Grid { Kind::List } else { within.kind() };
    match run.as_sequence() {
        Some(sequence) if run.kind() == wanted => Ok(sequence),
        // A list of coins, as `rolls(5, coin)` gives, can hold a run of them.
        Some(sequence) if run.kind() == Kind::Coins && wanted == Kind::List => Ok(sequence),
        _ => Err(no_run(within, run, wanted)),
    }
}

#[cold]
fn no_run(within: &Value, run: &Value, wanted: Kind) -> Diagnostic {
    let hint = (wanted == Kind::List).then_some("a run of one item is `[x]`; `x in xs` looks for an item");
    let mistake = error(format!("cannot look for {} in {}", described(run), described(within))).maybe_hint(hint);
    slips::check_equality(within, run).err().unwrap_or(mistake)
}

#[cold]
fn mismatch(operator: Operator, left: &Value, right: &Value) -> Diagnostic {
    let is_either = |kind| left.kind() == kind || right.kind() == kind;
    let hint = match operator {
        Operator::Add if is_either(Kind::List) => {
            Some("to add an item to a list, write `xs + [x]`; `sum(xs)` is its total")
        }
        Operator::Add if is_either(Kind::Text) => {
            Some("put a value into a text with braces, \"total {x}\", or read a number with `parse(text)`")
        }
        Operator::Subtract if left.kind() == Kind::List => Some("`without(xs, ys)` takes items out of a list"),
        _ if is_either(Kind::Boolean) => Some("to count a truth as 1, write `if condition { 1 } else { 0 }`"),
        _ => operand_hint(left, right),
    };
    error(format!("`{}` cannot combine {} with {}", operator.sign(), described(left), described(right)))
        .maybe_hint(hint)
}

fn operand_hint(left: &Value, right: &Value) -> Option<&'static str> {
    let total = (left.kind() == Kind::List || right.kind() == Kind::List).then_some("`sum(xs)` is a list's total");
    slips::conversion_hint(left).or_else(|| slips::conversion_hint(right)).or(total)
}
