//! Questions about a sequence: how many, how much, and where.

use super::{Args, Context, nothing_in, ranks, rows, verdict};
use crate::diagnostic::{Result, error};
use crate::syntax::ast::Operator;
use crate::value::format::brief;
use crate::value::memo::Figure;
use crate::value::operators::{self, run_for};
use crate::value::sequence::{Sequence, tally};
use crate::value::{Kind, Map, Value, coins, compare, equal, slips, sort_order};
use dashu_int::{IBig, UBig};

rows! {
    /// The number of items in a sequence or a map.
    len(xs: Items) -> Number as Len:
    "len(HHT)" => "3", |_, args| args[0].length().map(Value::count).ok_or_else(|| args[0].is_no_sequence());
    /// The total. `true` counts as 1.
    sum(xs: Numbers) -> Number as Sum:
    "sum(1..10)" => "55", sum;
    /// The numbers multiplied together.
    product(xs: Numbers) -> Number as Product:
    "product([2, 3, 7])" => "42", |cx, args| {
        let factors = cx.items(&args[0])?;
        factors.iter().filter(|factor| factor.as_term().is_none()).try_for_each(|factor| factor.number().map(drop))?;
        folded(cx, Operator::Multiply, 1, &factors)
    };
    /// The running totals.
    cumulative(xs: Numbers) -> Numbers as Cumulative:
    "cumulative([1, 2, 3])" => "[1, 3, 6]", |cx, args| Value::list(running_totals(cx, &args[0])?);
    /// The smallest item, argument or outcome.
    min(xs: Data) -> Item | (a: Any, b: Any, more: Any) -> Any as Min:
    "min(4, 2, 9)" => "2", |cx, args| extreme(cx, args, false);
    /// The largest item, argument or outcome.
    max(xs: Data) -> Item | (a: Any, b: Any, more: Any) -> Any as Max:
    "max(exact { 3d6 })" => "18", |cx, args| extreme(cx, args, true);
    /// How many items equal the value, or pass the test.
    count(xs: Items, value_or_test: ValueOrTest) -> Number, Calls as Count:
    "count(HHTH, H)" => "3", count;
    /// A map from each different item, or each outcome of a simulation, to how often it occurs.
    counts(xs: Data) -> Map as Counts:
    "counts([5, 2, 5])" => "[2: 1, 5: 2]", counts;
    /// Whether some item is true, or passes the test.
    any(xs: Items) -> Truth | (xs: Items, test: Test) -> Truth, Calls as Any:
    "any([1, 6], x => x > 5)" => "true", |cx, args| finds_verdict(cx, args, true).map(Value::from);
    /// Whether every item is true, or passes the test.
    all(xs: Items) -> Truth | (xs: Items, test: Test) -> Truth, Calls as All:
    "all([1, 6], x => x > 5)" => "false", |cx, args| finds_verdict(cx, args, false).map(|found| Value::from(!found));
    /// The position of the first match, or `none`.
    find(xs: Sequence, value_or_test: ValueOrTest) -> Any, Calls as Find:
    "find([4, 6, 6], 6)" => "2", find;
    /// Whether the sequence begins with the run.
    starts_with(xs: Sequence, run: Sequence) -> Truth as StartsWith:
    "starts_with(HHT, HH)" => "true", |cx, args| {
        cx.spend(args[1].size())?;
        Ok(args[0].sequence()?.has_at(0, run_for(&args[0], &args[1])?).into())
    };
    /// Whether the sequence ends with the run.
    ends_with(xs: Sequence, run: Sequence) -> Truth as EndsWith:
    "ends_with(HHT, HT)" => "true", |cx, args| {
        let (items, run) = (args[0].sequence()?, run_for(&args[0], &args[1])?);
        cx.spend(args[1].size())?;
        Ok(items.has_at(items.len().saturating_sub(run.len()), run).into())
    };
    /// Whether the run occurs anywhere, unbroken.
    contains(xs: Sequence, run: Sequence) -> Truth as Contains:
    "contains([1, 2, 3], [2, 3])" => "true", |cx, args| {
        cx.spend(args[0].size() + args[1].size())?;
        Ok(args[0].sequence()?.find_run(run_for(&args[0], &args[1])?).is_some().into())
    };
}

#[inline]
fn combined(cx: &mut dyn Context, operator: Operator, left: &Value, right: &Value) -> Result<Value> {
    match operators::quick_binary(operator, left, right) {
        Some(result) => Ok(result),
        None => {
            cx.spend(operators::cost(operator, left, right)).and_then(|()| operators::binary(operator, left, right))
        }
    }
}

pub fn sum(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if let Sequence::Range { first, len } = args[0].sequence()? {
        return Value::whole(IBig::from(len) * (IBig::from(first) * 2 + len - 1) / 2);
    }
    let items = cx.items(&args[0])?;
    args[0].remembered(Figure::Sum, || folded(cx, Operator::Add, 0, &items))
}

/// A long list goes by halves, as an exact total that grew one item at a time would take quadratic time.
fn folded(cx: &mut dyn Context, operator: Operator, start: i64, items: &[Value]) -> Result<Value> {
    if items.len() <= 256 {
        return items
            .iter()
            .try_fold(Value::Int(start), |so_far, item| combined(cx, operator, &so_far, &*item.summand()?));
    }
    let (left, right) = items.split_at(items.len() / 2);
    let (left, right) = (folded(cx, operator, start, left)?, folded(cx, operator, start, right)?);
    combined(cx, operator, &left, &right)
}

pub fn running_totals(cx: &mut dyn Context, sequence: &Value) -> Result<Vec<Value>> {
    let mut totals: Vec<Value> = Vec::new();
    for item in cx.items(sequence)?.iter() {
        totals.push(combined(cx, Operator::Add, totals.last().unwrap_or(&Value::Int(0)), &*item.summand()?)?);
    }
    Ok(totals)
}

fn extreme(cx: &mut dyn Context, args: Args, is_max: bool) -> Result<Value> {
    let best = |cx: &mut dyn Context, items: &[Value]| {
        // The characters of one text are no cells of a file.
        if (args[0].kind() != Kind::Text || args.len() > 1)
            && let Some(ranked) = ranks::ranked(cx, items)?
        {
            return Ok(ranked[if is_max { ranked.len() - 1 } else { 0 }].clone());
        }
        let best = if is_max {
            items.iter().max_by(|a, b| sort_order(a, b))
        } else {
            items.iter().min_by(|a, b| compare(a, b).then_with(|| sort_order(b, a)))
        };
        best.cloned().ok_or_else(|| nothing_in(if is_max { "maximum" } else { "minimum" }))
    };
    let figure = if is_max { Figure::Max } else { Figure::Min };
    match (&*args, args[0].as_distribution(), args[0].as_sequence()) {
        ([only], Some(distribution), _) => only.remembered(figure, || {
            ranks::check_outcomes(cx, distribution.weights.outcomes())?;
            if is_max { distribution.max() } else { distribution.min() }
        }),
        ([_], _, Some(range @ Sequence::Range { len: len @ 1.., .. })) => {
            Ok(range.get(if is_max { len as usize - 1 } else { 0 }))
        }
        ([only], _, Some(Sequence::Rows(_))) => Err(only.is_not("a list")),
        ([only], ..) => cx.items(only).and_then(|items| only.remembered(figure, || best(cx, &items))),
        _ => best(cx, &args),
    }
}

fn counts(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let Some(distribution) = args[0].as_distribution() else {
        let tally = tally(cx.items(&args[0])?.into_owned());
        return Map::value(tally.into_iter().map(|(item, times)| (item, Value::count(times))));
    };
    if distribution.kept().is_none() {
        return Err(error("exact odds have no counts, as nothing was rolled")
            .hint("the number to expect in n runs is `n * prob(d, x)`; `trials n { … }` has counts"));
    }
    cx.spend(args[0].size())?;
    let entry = |(outcome, times): (&Value, &UBig)| Ok((outcome.clone(), Value::whole(times.clone())?));
    Map::value(distribution.weights.iter().map(entry).collect::<Result<Vec<_>>>()?)
}

fn count(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (source, test) = (searched(&args[0], &args[1])?, &args[1]);
    let items = source.sequence()?;
    let found = match items {
        Sequence::Text(_) | Sequence::Coins(_) if test.kind() == source.kind() && test.sequence()?.len() != 1 => {
            let (run, len) = (brief(test), test.sequence()?.len());
            return Err(error(format!("`count` looks at one item at a time, and no single item is {run}")).hint(
                format!("write `count(windows(xs, {len}), {run})` to count runs, or `{run} in xs` to look for one"),
            ));
        }
        Sequence::Coins(flips) if test.kind() == Kind::Coins => {
            cx.spend(source.size())?;
            if *test == coins::TAILS { flips.tails() } else { flips.len() - flips.tails() }
        }
        Sequence::Range { .. } if test.kind() != Kind::Function => items.find_item(test).is_some() as usize,
        Sequence::Items(items) if test.kind() != Kind::Function => {
            cx.spend(source.size())?;
            items.iter().filter(|item| equal(item, test)).count()
        }
        _ => items.iter().try_fold(0, |found, item| cx.passes(test, item).map(|passes| found + passes as usize))?,
    };
    if found == 0 && test.kind() != Kind::Function {
        slips::check_search(test, items.iter()).and(slips::check_squares(test, &source))?;
    }
    Ok(Value::count(found))
}

/// A test can look at a map's pairs, but a plain value might mean a key or a value.
fn searched<'v>(source: &'v Value, test: &Value) -> Result<std::borrow::Cow<'v, Value>> {
    if test.kind() == Kind::Function { source.iterable() } else { Ok(std::borrow::Cow::Borrowed(source)) }
}

fn finds_verdict(cx: &mut dyn Context, args: Args, wanted: bool) -> Result<bool> {
    let test = args.get(1).map(|_| args.function(1)).transpose()?;
    for item in args[0].iterable()?.sequence()?.iter() {
        let answer = if let Some(test) = test { cx.call(test, item)? } else { item };
        if verdict(&answer)? == wanted {
            return Ok(true);
        }
    }
    Ok(false)
}

fn find(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (items, test) = (args[0].sequence()?, &args[1]);
    let found = if test.kind() == Kind::Function {
        let verdicts = items.iter().map(|item| cx.passes(test, item)).enumerate();
        verdicts
            .map(|(index, passes)| passes.map(|passes| passes.then_some(index)))
            .find_map(Result::transpose)
            .transpose()?
    } else if matches!(items, Sequence::Text(_) | Sequence::Coins(_)) {
        items.find_run(run_for(&args[0], test)?)
    } else {
        items.find_item(test).map_or_else(
            || slips::check_search(test, items.iter()).and(slips::check_squares(test, &args[0])).map(|()| None),
            |at| Ok(Some(at)),
        )?
    };
    cx.spend(found.unwrap_or(args[0].size() as usize) as u64 / 4)?;
    Ok(found.map_or(Value::None, |index| Value::count(index + 1)))
}
