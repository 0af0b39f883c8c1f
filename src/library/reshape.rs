//! New sequences from old ones.

use super::{Args, Context, Inquiry, data, densities, list_of, nothing_in, numbers, ranks, rows, terms};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::value::format::brief;
use crate::value::sequence::{self, Sequence};
use crate::value::term::holds_term;
use crate::value::{Kind, Value, compare, equal, slips};
use std::ops::Range;

rows! {
    /// A list of f applied to each item, or a distribution of f applied to each outcome.
    map(xs: Collection, f: Function) -> Results, Calls as Map:
    "map(1..3, n => n * n)" => "[1, 4, 9]", map;
    /// The items that pass, or a distribution given that the test holds.
    filter(xs: Collection, test: Test) -> Same, Calls as Filter:
    "filter(1..6, n => n % 2 == 0)" => "[2, 4, 6]", filter;
    /// The items in ascending order, of themselves or of `key`. Ties keep their order.
    sort(xs: Items) -> Same | (xs: Items, key: Function) -> Same, Calls as Sort:
    "sort([3, 1, 2], n => -n)" => "[3, 2, 1]", sort;
    /// The items backwards.
    reverse(xs: Sequence) -> Same as Reverse:
    "reverse(HHT)" => "THH",
        |cx, args| args[0].sequence()?.with_items(cx.items(&args[0])?.iter().rev().cloned().collect());
    /// A sorted list of the different items.
    unique(xs: Sequence) -> Items as Unique:
    "unique([3, 1, 3])" => "[1, 3]", |cx, args| Value::list(sequence::distinct(&cx.items(&args[0])?));
    /// The first item, or the first n at most.
    first(xs: Sequence) -> Item | (xs: Sequence, n: Count) -> Same as First:
    "first(\"dice\", 2)" => "di", |cx, args| end(cx, args, false);
    /// The last item, or the last n at most.
    last(xs: Sequence) -> Item | (xs: Sequence, n: Count) -> Same as Last:
    "last(HHTH, 3)" => "HTH", |cx, args| end(cx, args, true);
    /// The n largest items, ascending.
    highest(xs: Sequence, n: Count) -> Items as Highest:
    "highest([5, 1, 6, 2], 2)" => "[5, 6]", |cx, args| best(cx, args, true);
    /// The n smallest items, ascending.
    lowest(xs: Sequence, n: Count) -> Items as Lowest:
    "lowest([5, 1, 6, 2], 2)" => "[1, 2]", |cx, args| best(cx, args, false);
    /// A list of xs with one item removed for each item of ys.
    without(xs: Sequence, ys: Sequence) -> Items as Without:
    "without([1, 1, 2], [1])" => "[1, 2]", without;
    /// The stretches of equal items.
    runs(xs: Sequence) -> Pieces as Runs:
    "runs(HHT)" => "[HH, T]", |cx, args| {
        let items = cx.items(&args[0])?;
        let stretches =
            items.chunk_by(equal).scan(0, |start, run| Some(std::mem::replace(start, *start + run.len())..*start));
        pieces(cx, args[0].sequence()?, stretches)
    };
    /// Every stretch of n neighbours.
    windows(xs: Sequence, n: Count) -> Pieces as Rearrange:
    "windows(HHTH, 3)" => "[HHT, HTH]", |cx, args| {
        let (items, size) = (args[0].sequence()?, piece_size(&args[1])?);
        let count = limits::check_items((items.len() + 1).saturating_sub(size) as u64)?;
        limits::check_nested(count.saturating_mul(size) as u64)?;
        pieces(cx, items, (0..count).map(|start| start..start + size))
    };
    /// The sequence cut into pieces of n; the last may be shorter.
    chunks(xs: Sequence, n: Count) -> Pieces as Rearrange:
    "chunks(1..5, 2)" => "[[1, 2], [3, 4], [5]]", |cx, args| {
        let (items, size) = (args[0].sequence()?, piece_size(&args[1])?);
        limits::check_items(items.len().div_ceil(size) as u64)?;
        pieces(cx, items, (0..items.len()).step_by(size).map(|start| start..items.len().min(start.saturating_add(size))))
    };
    /// Every way to pick k of the items, ignoring order.
    subsets(xs: Sequence, k: Count) -> List as Rearrange:
    "subsets(1..3, 2)" => "[[1, 2], [1, 3], [2, 3]]", subsets;
    /// The sequences side by side, as far as the shortest goes.
    zip(xs: Sequence, ys: Sequence, more: Sequence) -> List as Rearrange:
    "zip(1..2, HT)" => "[[1, H], [2, T]]", |cx, args| {
        let columns: Vec<Sequence> = args.iter().map(Value::sequence).collect::<Result<_>>()?;
        let len = limits::check_items(columns.iter().map(|column| column.len()).min().unwrap_or(0) as u64)?;
        list_of((0..len).map(|index| {
            cx.spend(4).and_then(|()| Value::list(columns.iter().map(|column| column.get(index)).collect()))
        }))
    };
    /// Any sequence, or a map's pairs, as a plain list.
    list(xs: Items) -> Items as List:
    "list(HT)" => "[H, T]", |cx, args| Value::list(cx.items(&*args[0].iterable()?)?.into_owned());
}

fn map(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let function = args.function(1)?;
    match args[0].as_distribution() {
        Some(distribution) => data::map_outcomes(cx, distribution, function),
        None if let Some(density) = args[0].as_density() => densities::continued(cx, density, Inquiry::Map, function),
        None => Value::list(cx.call_on_each(function, args[0].iterable()?.sequence()?)?),
    }
}

fn filter(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let test = args.function(1)?;
    if let Some(distribution) = args[0].as_distribution() {
        return data::filter_outcomes(cx, distribution, test);
    } else if let Some(density) = args[0].as_density() {
        return densities::continued(cx, density, Inquiry::Filter, test);
    }
    let source = args[0].iterable()?;
    let (items, mut kept) = (source.sequence()?, Vec::new());
    for item in items.iter() {
        if cx.passes(test, item.clone())? {
            limits::check_items(kept.len() as u64 + 1)?;
            kept.push(item);
        }
    }
    items.with_items(kept)
}

fn sorted(cx: &mut dyn Context, sequence: &Value) -> Result<Vec<Value>> {
    if sequence.kind() == Kind::Table {
        return Err(error("the rows of a table are ranked by a key").hint("write `sort(t, row => row[\"height\"])`"));
    }
    let mut items = cx.items(sequence)?.into_owned();
    if sequence.as_text().is_none()
        && items.first().is_some_and(|first| first.as_text().is_some())
        && let Some(order) = ranks::order_by_size(cx, items.iter())?
    {
        return Ok(order.into_iter().map(|place| items[place].clone()).collect());
    }
    sequence::sort(&mut items);
    Ok(items)
}

fn sort(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let source = args[0].iterable()?;
    let items = source.sequence()?;
    if args.len() == 1 {
        return items.with_items(sorted(cx, &source)?);
    }
    let keys = cx.call_on_each(args.function(1)?, items)?;
    let order = if cx.follows_terms() && keys.iter().any(holds_term) {
        terms::ranking(cx, &keys, keys.len(), false)?
    } else {
        ranks::order_by_size(cx, keys.iter())?.unwrap_or_else(|| {
            let mut keyed = Vec::from_iter(keys.iter().cloned().zip(0..));
            keyed.sort_by(|a, b| compare(&a.0, &b.0));
            keyed.into_iter().map(|(_, place)| place).collect()
        })
    };
    let Sequence::Rows(table) = items else {
        return items.with_items(order.into_iter().map(|place| items.get(place)).collect());
    };
    // A missing answer would pass for the least.
    ranks::check_one_kind([order.first(), order.last()].into_iter().flatten().map(|&place| &keys[place]))?;
    table.picked(order.into_iter())
}

/// The positions of the first or last so many of `len` items.
#[inline(always)]
fn end_range(len: usize, count: &Value, is_last: bool) -> Result<Range<usize>> {
    let count = count.to_count("the number of items")?.min(len as u64) as usize;
    Ok(if is_last { len - count..len } else { 0..count })
}

#[inline(always)]
fn end(cx: &mut dyn Context, args: Args, is_last: bool) -> Result<Value> {
    let len = args[0].count_of_items().ok_or_else(|| args[0].is_no_sequence())?;
    match args.get(1) {
        Some(count) => {
            let range = end_range(len, count, is_last)?;
            if args[0].object().is_some() {
                cx.spend(args[0].size().min(range.len() as u64))?;
            }
            args[0].slice(range)
        }
        None if len == 0 => Err(nothing_in(if is_last { "last item" } else { "first item" })),
        None => args[0].item(if is_last { len - 1 } else { 0 }),
    }
}

fn best(cx: &mut dyn Context, args: Args, is_highest: bool) -> Result<Value> {
    let mut items = sorted(cx, &args[0])?;
    ranks::check_one_kind([items.first(), items.last()].into_iter().flatten())?;
    if args[0].as_text().is_none() && items.first().is_some_and(|first| first.as_text().is_some()) {
        ranks::ranked(cx, &items)?;
    }
    let kept = end_range(items.len(), &args[1], is_highest)?;
    items.truncate(kept.end);
    items.drain(..kept.start);
    Value::list(items)
}

fn without(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let items = cx.items(&args[0])?;
    let is_one_item = || args[0].kind() != args[1].kind() && items.iter().any(|item| equal(item, &args[1]));
    if args[1].as_sequence().is_none_or(|removed| removed.len() > 1 && is_one_item()) {
        return Err(error("`without` takes a list of the items to remove")
            .hint(format!("write `without(xs, [{}])`", brief(&args[1]))));
    }
    cx.spend(2 * items.len() as u64)?;
    let mut owed = sequence::tally(cx.items(&args[1])?.into_owned());
    let mut kept = Vec::with_capacity(items.len());
    for item in items.iter() {
        match owed.binary_search_by(|(unwanted, _)| compare(unwanted, item)) {
            Ok(place) if owed[place].1 > 0 => owed[place].1 -= 1,
            _ => kept.push(item.clone()),
        }
    }
    if let Some((missing, _)) = owed.iter().find(|(_, times)| *times > 0) {
        slips::check_search(missing, items.iter())?;
    }
    Value::list(kept)
}

fn piece_size(size: &Value) -> Result<usize> {
    match size.to_count("the size of a piece")? {
        0 => Err(error("the size of a piece must be at least 1")),
        size => Ok(usize::try_from(size).unwrap_or(usize::MAX)),
    }
}

fn pieces(cx: &mut dyn Context, items: Sequence, ranges: impl Iterator<Item = Range<usize>>) -> Result<Value> {
    let is_stored = !matches!(items, Sequence::Range { .. });
    list_of(
        ranges.map(|range| cx.spend(if is_stored { range.len() as u64 } else { 1 }).and_then(|()| items.slice(range))),
    )
}

fn subsets(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (items, size) = (cx.items(&args[0])?, args[1].to_count("the size of a subset")?);
    let size = size.min(items.len() as u64 + 1) as usize;
    let ways = numbers::combinations(cx, items.len() as u64, size as u64)?;
    let ways = limits::check_items(ways.try_into().unwrap_or(u64::MAX))?;
    limits::check_nested(ways.saturating_mul(size) as u64)?;
    let next = |chosen: &Vec<usize>| {
        let movable = (0..size).rev().find(|&place| chosen[place] < items.len() - size + place)?;
        Some(chosen[..movable].iter().copied().chain(chosen[movable] + 1..).take(size).collect())
    };
    let subsets = std::iter::successors((ways > 0).then(|| (0..size).collect()), next);
    list_of(subsets.map(|chosen| {
        cx.spend(4 + size as u64)?;
        Value::list(chosen.iter().map(|&index| items[index].clone()).collect())
    }))
}
