//! Printing, showing, plotting and checking. Says what to show, never how.

use super::{Args, Context, rows};
use crate::diagnostic::{Result, error};
use crate::host::{Chart, Event, Series};
use crate::limits;
use crate::value::distribution::Distribution;
use crate::value::format::{described, printed};
use crate::value::sequence::Sequence;
use crate::value::{Kind, Value};

/// More than this side by side cannot be read.
const MOST_SERIES: usize = 100;

rows! {
    /// Writes a line, with spaces between the values.
    print(more: Any) -> Nothing, Outside:
    "print(\"total\", 3 + 4)" => "total 7", print;
    /// Shows values. Several distributions, or a list or map of them, go side by side in one table.
    show(x: Any, more: Any) -> Nothing, Outside:
    "show(1/3)" => "1/3 ≈ 0.333333", |cx, args| show(cx, &args);
    /// Draws distributions as bars, lists of numbers as lines, and lists of pairs as dots. A number adds a level line,
    /// and a map's keys name its values.
    plot(x: Any, more: Any) -> Nothing, Outside:
    "plot(running_mean(rolls(500, d6)), 7/2)" => "", plot;
    /// Stops with an error unless the condition is true.
    assert(condition: Condition) -> Nothing | (condition: Condition, message: Any) -> Nothing:
    "assert(P(d6 == 6) == 1/6)" => "", |_, args| {
        match (args[0].as_bool(), args.get(1)) {
            (Some(true), _) => Ok(Value::None),
            (Some(false), Some(message)) => Err(error(printed(message)?)),
            (Some(false), None) => Err(error("this `assert` failed: its condition is false")),
            (None, _) => Err(args[0].is_not("true or false")),
        }
    };
}

fn print(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if let [only] = &*args
        && only.kind() == Kind::Distribution
    {
        return show(cx, &args);
    }
    let mut line = String::new();
    for (index, value) in args.iter().enumerate() {
        line.extend([if index == 0 { "" } else { " " }, &printed(value)?]);
        limits::check_text(line.len())?;
    }
    cx.spend(100 + line.len() as u64)?;
    cx.emit(Event::Text(line)).map(|()| Value::None)
}

/// The distributions that a value is, or is a list or map of. A map's keys become their titles.
fn distributions(value: &Value) -> Result<Option<Vec<Value>>> {
    let is_distribution = |value: &Value| value.kind() == Kind::Distribution;
    let titled = |(key, value): (&Value, &Value)| {
        let retitled = |d: &Distribution| Distribution::value(printed(key)?, d.weights.clone(), d.method.clone());
        value.as_distribution().map(retitled)
    };
    let found = match (value.as_sequence(), value.as_map()) {
        (Some(Sequence::Items(items)), _) => items.iter().all(is_distribution).then(|| items.to_vec()),
        (_, Some(map)) => map.iter().map(titled).collect::<Option<Result<_>>>().transpose()?,
        _ => is_distribution(value).then(|| vec![value.clone()]),
    };
    Ok(found.filter(|found| !found.is_empty()))
}

fn all_distributions(args: &[Value]) -> Result<Option<Vec<Value>>> {
    let groups: Option<Vec<Vec<Value>>> = args.iter().map(distributions).collect::<Result<_>>()?;
    groups.map(|groups| few_enough(groups.concat())).transpose()
}

fn few_enough<T>(series: Vec<T>) -> Result<Vec<T>> {
    if series.len() > MOST_SERIES {
        return Err(error(format!("{} are too many to put side by side", series.len()))
            .note(format!("the limit is {MOST_SERIES}")));
    }
    Ok(series)
}

pub fn show(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    match (all_distributions(args)?, args) {
        (Some(distributions), _) => cx.emit(Event::Table(distributions))?,
        (None, [only]) => cx.emit(Event::Value(only.clone()))?,
        (None, _) => args.chunks(1).try_for_each(|one| show(cx, one).map(drop))?,
    }
    Ok(Value::None)
}

fn plot(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if let Some(distributions) = all_distributions(&args)? {
        return cx.emit(Event::Chart(Chart::Distributions(distributions))).map(|()| Value::None);
    }
    let mut named = Vec::new();
    for argument in args.iter() {
        match argument.as_map() {
            Some(map) => named.extend(map.iter().map(|(key, data)| (Some(key), data))),
            None => named.push((None, argument)),
        }
    }
    let (mut series, mut levels, mut has_pairs) = (Vec::new(), Vec::new(), false);
    for (name, data) in few_enough(named)? {
        if data.kind() == Kind::Number {
            levels.push((printed(name.unwrap_or(data))?, data.to_f64()?));
            continue;
        }
        let points = points(cx, data)?;
        has_pairs |= data.sequence()?.get(0).kind() == Kind::List;
        series.push(Series {
            name: name.map_or(Ok(format!("list {}", series.len() + 1)), printed)?,
            points,
            is_level: false,
        });
    }
    let xs = || series.iter().flat_map(|series| &series.points).map(|&(x, _)| x);
    let (Some(left), Some(right)) = (xs().reduce(f64::min), xs().reduce(f64::max)) else {
        return Err(error("a chart needs a distribution or a list, and not just numbers")
            .hint("write `plot(exact { 2d6 })` or `plot(rolls(100, d6))`")
            .maybe_hint(args.iter().any(|data| data.as_map().is_some()).then_some("`list(m)` gives a map's pairs")));
    };
    series.extend(levels.into_iter().map(|(name, y)| Series {
        name,
        points: vec![(left, y), (right, y)],
        is_level: true,
    }));
    cx.emit(Event::Chart(if has_pairs { Chart::Scatter(series) } else { Chart::Lines(series) })).map(|()| Value::None)
}

fn points(cx: &mut dyn Context, data: &Value) -> Result<Vec<(f64, f64)>> {
    if data.kind() != Kind::List {
        return Err(error(format!("cannot plot {} here", described(data)))
            .hint("one chart holds either distributions or lists"));
    }
    let items = cx.items(data)?;
    let has_pairs = items.first().ok_or_else(|| error("an empty list is nothing to plot"))?.kind() == Kind::List;
    // The margin leaves room for the arithmetic of the axes.
    let real = |value: &Value| Value::real(value.summand()?.to_f64()? * 1e8).and_then(|_| value.summand()?.to_f64());
    let point = |(item, position): (&Value, u32)| match item.as_sequence() {
        _ if !has_pairs => Ok((position as f64, real(item)?)),
        Some(pair) if pair.len() == 2 => Ok((real(&pair.get(0))?, real(&pair.get(1))?)),
        _ => Err(item.is_not("a pair `[x, y]`")),
    };
    items.iter().zip(1..).map(point).collect()
}
