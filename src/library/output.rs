//! Printing, showing and checking. Says what to show, never how.

use super::describe::few_enough;
use super::{Args, Context, histograms, rows};
use crate::diagnostic::{Result, error};
use crate::host::Event;
use crate::limits;
use crate::value::distribution::{Distribution, Method};
use crate::value::format::printed;
use crate::value::sequence::Sequence;
use crate::value::weights::Weights;
use crate::value::{Kind, Value};

rows! {
    /// Writes a line, with spaces between the values.
    print(more: Any) -> Nothing, Outside:
    "print(\"total\", 3 + 4)" => "total 7", print;
    /// Shows values. Several distributions, or a list or map of them, go side by side in one table, and so does a list
    /// of observed values after them. `bins: false` lists every outcome or row.
    show(x: Any, more: Any) -> Nothing with (bins: Truth), Outside:
    "show(1/3)" => "1/3 ≈ 0.333333", |cx, args| {
        let (args, [bins]) = args.with_options();
        let has_bins = bins.map(|bins| bins.as_bool().ok_or_else(|| bins.is_not("true or false"))).transpose()?;
        show(cx, &args, has_bins == Some(false))
    };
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
        && (matches!(only.kind(), Kind::Distribution | Kind::Density | Kind::Table) || only.as_formula().is_some())
    {
        return show(cx, &args, only.kind() == Kind::Table);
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
    let titled = |(key, value): (&Value, &Value)| value.as_distribution().map(|it| it.renamed(printed(key)?));
    let found = match (value.as_sequence(), value.as_map()) {
        (Some(Sequence::Items(items)), _) => items.iter().all(is_distribution).then(|| items.to_vec()),
        (_, Some(map)) => map.iter().map(titled).collect::<Option<Result<_>>>().transpose()?,
        _ => is_distribution(value).then(|| vec![value.clone()]),
    };
    Ok(found.filter(|found| !found.is_empty()))
}

/// The arguments as distributions, if they are such, or are such and then lists of observed values of the same kind.
pub fn side_by_side(cx: &mut dyn Context, args: &[Value]) -> Result<Option<Vec<Value>>> {
    let mut all: Vec<Value> = Vec::new();
    for argument in args {
        if let Some(found) = distributions(argument)? {
            all.extend(found);
            continue;
        }
        let Some(first) = all.first().and_then(Value::as_distribution) else { return Ok(None) };
        let kinds: Vec<Kind> = first.weights.outcomes().take(1_000).map(Value::kind).collect();
        let is_alike =
            |items: &Sequence| items.len() > 0 && items.iter().take(1).all(|item| kinds.contains(&item.kind()));
        if !matches!(argument.kind(), Kind::List | Kind::Coins) || argument.as_sequence().filter(is_alike).is_none() {
            return Ok(None);
        }
        let items = cx.items(argument)?;
        all.push(Distribution::value(
            "observed".into(),
            Weights::of_items(&items),
            Method::Trials { runs: items.len() as u64 },
        )?);
    }
    (!all.is_empty()).then(|| few_enough(all)).transpose()
}

pub fn show(cx: &mut dyn Context, args: &[Value], is_whole: bool) -> Result<Value> {
    if histograms::are_side_by_side(args) {
        let (chart, binned) = histograms::histogram(cx, args, None, [None, None])?;
        binned.into_iter().try_for_each(|binned| cx.emit(Event::Table(binned)))?;
        return cx.emit(Event::Chart(Box::new(chart))).map(|()| Value::None);
    }
    let event = match (side_by_side(cx, args)?, args) {
        (Some(distributions), _) => Event::Table(distributions),
        (None, [only]) => Event::Value(only.clone()),
        (None, _) => return args.chunks(1).try_for_each(|one| show(cx, one, is_whole).map(drop)).map(|()| Value::None),
    };
    cx.emit(if is_whole { Event::Whole(Box::new(event)) } else { event }).map(|()| Value::None)
}
