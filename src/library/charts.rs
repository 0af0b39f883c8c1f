//! Turns values into charts. Says what to draw, never how.

use super::data::Quantiles;
use super::describe::{data_sets, few_enough, quartile_note};
use super::output::side_by_side;
use super::series::{curve, is_numbers, named, position, with_uprights};
use super::{Args, Context, histograms, rows};
use crate::diagnostic::{Result, clipped, counted, error};
use crate::host::{Chart, ChartKind, Event, Mark, Series};
use crate::value::format::{described, printed};
use crate::value::formula::Formula;
use crate::value::table::Table;
use crate::value::{Key, Kind, Map, Value, compare, slips};
use dashu_ratio::RBig;
use std::collections::BTreeSet;

/// More than this cannot each have a label.
const MOST_BARS: usize = 120;

rows! {
    /// Draws distributions and counts as bars, lists of numbers as lines, lists of pairs as dots, a table's columns
    /// against its first, and a function as a curve. A number adds a straight line, and a map's keys name its values.
    /// A continuous distribution is drawn as its density, and so is a function beside a distribution.
    plot(x: Any, more: Any) -> Nothing
    with (title: Text, x: Text, y: Text, from: Number, to: Number, order: Sequence), Outside:
    "plot(running_mean(rolls(500, d6)), 7/2, title: \"The long run\")" => "", plot;
    /// Draws how many values of each list or distribution fall in each bin. `bins:` is how many, or a list of even
    /// edges. A number adds an upright line. A function or a continuous distribution adds its density as a curve.
    histogram(xs: Collection, more: Any) -> Nothing with (title: Text, x: Text, y: Text, bins: Any), Outside:
    "histogram(rolls(200, normal(170, 8)), bins: 12)" => "", |cx, args| {
        let (args, [title, x, y, bins]) = args.with_options();
        let chart = histograms::histogram(cx, &args, bins, [None, None])?.0;
        draw(cx, chart, [title, x, y])
    };
    /// Draws the ends and quartiles of each list, distribution or column of numbers, as `summary` gives them.
    boxplot(xs: Collection, more: Collection) -> Nothing with (title: Text, x: Text, y: Text, method: Text), Outside:
    "boxplot([\"3d6\": exact { 3d6 }, \"d20\": exact { d20 }])" => "", boxplot;
}

/// Words that the script gave take the place of the chart's own.
fn draw(cx: &mut dyn Context, mut chart: Chart, words: [Option<&Value>; 3]) -> Result<Value> {
    for (place, given) in [&mut chart.title, &mut chart.x, &mut chart.y].into_iter().zip(words) {
        *place = given.map(super::text_of).transpose()?.map(String::from).or(place.take());
    }
    cx.emit(Event::Chart(Box::new(chart))).map(|()| Value::None)
}

fn plot(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [title, x, y, from, to, order]) = args.with_options();
    if histograms::has_curve(&args) && order.is_none() {
        let chart = histograms::histogram(cx, &args, None, [from, to])?.0;
        return draw(cx, chart, [title, x, y]);
    }
    let (rest, uprights) = with_uprights(&args).unwrap_or_else(|_| (args.to_vec(), Vec::new()));
    let mut chart = if let Some(distributions) = side_by_side(cx, &rest)? {
        let is_numeric = |one: &Value| one.as_distribution().is_some_and(|one| one.weights.are_all(Kind::Number));
        if !uprights.is_empty() && !distributions.iter().all(is_numeric) {
            return Err(error("these outcomes are not numbers, so a number has no place among them"));
        }
        Chart { series: uprights, ..Chart::new(ChartKind::Distributions(distributions)) }
    } else if let Some(bars) =
        counted_bars(&Vec::from_iter(args.iter().filter(|arg| arg.kind() != Kind::Number).cloned()))?
    {
        with_levels(bars, args.iter().filter(|arg| arg.kind() == Kind::Number).map(|level| (None, level)))?
    } else {
        lines(cx, &args, [from, to])?
    };
    if (from.is_some() || to.is_some()) && chart.series.iter().all(|series| series.mark != Mark::Curve) {
        return Err(
            error("`from:` and `to:` are for a function").hint("for a part of a list, plot a slice, as in `xs[1..50]`")
        );
    } else if let Some(order) = order {
        put_in_order(&mut chart, &cx.items(order)?)?;
    }
    draw(cx, chart, [title, x, y])
}

/// Bars, if the arguments are maps of numbers, maps of such maps, or a list of pairs of a word and a number.
fn counted_bars(args: &[Value]) -> Result<Option<Chart>> {
    let is_counts = |value: &Value| value.as_map().is_some_and(|map| map.len() > 0) && is_numbers(value);
    let is_labelled = |pair: Value| {
        pair.kind() == Kind::List
            && pair
                .as_sequence()
                .is_some_and(|pair| pair.len() == 2 && !matches!(pair.get(0).kind(), Kind::Number | Kind::Boolean))
    };
    let maps: Vec<(Option<String>, &Value)> = match args {
        [list] if list.kind() == Kind::List && list.sequence()?.iter().next().is_some_and(is_labelled) => {
            let pairs = list.sequence()?.items()?;
            let part =
                |index: usize| pairs.iter().map(move |pair| crate::value::index::get(pair, &[Value::count(index)]));
            let (labels, heights): (Vec<Value>, Vec<Value>) =
                (part(1).collect::<Result<_>>()?, part(2).collect::<Result<_>>()?);
            return bars(&labels, vec![("value".into(), heights)]).map(Some);
        }
        _ if args.iter().all(is_counts) => args.iter().map(|map| (None, map)).collect(),
        _ => named(args)?,
    };
    if maps.is_empty() || !maps.iter().all(|(_, map)| is_counts(map)) {
        return Ok(None);
    }
    let all = || maps.iter().filter_map(|(_, map)| map.as_map());
    let keys: BTreeSet<Key> = all().flat_map(Map::iter).map(|(key, _)| Key(key.clone())).collect();
    let mut labels: Vec<Value> = keys.into_iter().map(|key| key.0).collect();
    // A face that never came up still has its place.
    if let Some(wholes) = labels.iter().map(Value::as_int).collect::<Option<Vec<i64>>>()
        && wholes[wholes.len() - 1].abs_diff(wholes[0]) < (3 * wholes.len()).clamp(20, MOST_BARS) as u64
    {
        labels = (wholes[0]..=wholes[wholes.len() - 1]).map(Value::Int).collect();
    }
    let is_whole = all().flat_map(Map::iter).all(|(_, height)| matches!(height, Value::Int(0..)));
    let noun = if is_whole { "count" } else { "value" };
    let heights = |((map, (name, _)), place): ((&Map, &(Option<String>, _)), usize)| {
        let name =
            name.clone().unwrap_or_else(|| if maps.len() == 1 { noun.into() } else { format!("{noun} {place}") });
        (name, labels.iter().map(|label| map.get(label).cloned().unwrap_or(Value::Int(0))).collect())
    };
    let chart = bars(&labels, all().zip(&maps).zip(1..).map(heights).collect())?;
    Ok(Some(Chart { y: Some(noun.into()), ..chart }))
}

/// A height of `none` has no bar.
fn bars(labels: &[Value], columns: Vec<(String, Vec<Value>)>) -> Result<Chart> {
    if labels.len() > MOST_BARS {
        return Err(error(format!("{} are too many to draw", counted(labels.len(), "bar")))
            .hint("`histogram(xs)` puts numbers in bins, and `first(t, 20)` is the start of a table")
            .note(format!("the limit is {MOST_BARS}")));
    }
    let series = |(name, heights): (String, Vec<Value>)| {
        let known = heights.iter().zip(0..).filter(|(height, _)| **height != Value::None);
        let points = known.map(|(height, place)| Ok((f64::from(place), position(height)?))).collect::<Result<_>>()?;
        Ok(Series { name, mark: Mark::Bar, points })
    };
    let (series, categories) =
        (columns.into_iter().map(series).collect::<Result<_>>()?, labels.iter().map(printed).collect::<Result<_>>()?);
    Ok(Chart { series, categories, ..Chart::new(ChartKind::Bars) })
}

fn put_in_order(chart: &mut Chart, order: &[Value]) -> Result<()> {
    if !matches!(chart.kind, ChartKind::Bars) || !(1..=MOST_BARS).contains(&order.len()) {
        return Err(
            error("`order:` is for a few bars with names").hint("write `plot(counts(xs), order: [\"low\", \"high\"])`")
        );
    }
    let order: Vec<String> = order.iter().map(printed).collect::<Result<_>>()?;
    for series in &mut chart.series {
        if series.mark == Mark::Level {
            series.points[1].0 = order.len() as f64 - 0.5;
            continue;
        }
        series.points.retain(|point| point.1 != 0.0 || order.contains(&chart.categories[point.0 as usize]));
        for point in &mut series.points {
            let label = &chart.categories[point.0 as usize];
            let lacking = || error(format!("`order:` lacks {label:?}")).hint("list every bar, so that none is lost");
            point.0 = order.iter().position(|other| other == label).ok_or_else(lacking)? as f64;
        }
    }
    chart.categories = order;
    Ok(())
}

/// Each column of numbers against the first: as bars if that holds names, as lines if it only rises, else as dots.
fn of_table(cx: &mut dyn Context, table: &Table) -> Result<Chart> {
    let mut columns = table.columns();
    let (across, xs) = columns.next().unwrap_or_default();
    let has_numbers = |cells: &[Value]| cells.iter().any(|cell| cell.kind() == Kind::Number);
    let columns = few_enough(columns.filter(|(_, cells)| has_numbers(cells)).collect())?;
    if columns.is_empty() {
        return Err(error("this table has no column of numbers to draw against its first")
            .hint("for one column, write `histogram(t[\"height\"])` or `plot(counts(t[\"class\"]))`"));
    }
    cx.spend((xs.len() * columns.len()) as u64)?;
    let mut chart = if has_numbers(xs) {
        let is_rising = xs.is_sorted_by(|a, b| compare(a, b).is_lt());
        let (kind, mark) = if is_rising { (ChartKind::Line, Mark::Line) } else { (ChartKind::Scatter, Mark::Dot) };
        let series = |&(name, ys): &(&str, &[Value])| {
            let known = xs.iter().zip(ys).filter(|(x, y)| **x != Value::None && **y != Value::None);
            let points = known.map(|(x, y)| Ok((position(x)?, position(y)?))).collect::<Result<_>>()?;
            Ok(Series { name: name.into(), mark, points })
        };
        Chart { series: columns.iter().map(series).collect::<Result<_>>()?, ..Chart::new(kind) }
    } else {
        bars(xs, columns.iter().map(|&(name, cells)| (name.into(), cells.to_vec())).collect())?
    };
    let missing: usize = chart.series.iter().map(|series| xs.len() - series.points.len()).sum();
    if missing == xs.len() * columns.len() {
        return Err(error("no row of this table has both numbers, so there is nothing to plot"));
    }
    chart.note = (missing > 0).then(|| format!("not drawn: {} with a missing value", counted(missing, "point")));
    let upward = if let [(only, _)] = columns[..] { Some(only) } else { None };
    let upward = if table.look.has_shares { Some("probability") } else { upward };
    Ok(Chart { x: Some(across.into()), y: upward.map(String::from), has_shares: table.look.has_shares, ..chart })
}

fn lines(cx: &mut dyn Context, args: &[Value], ends: [Option<&Value>; 2]) -> Result<Chart> {
    let (mut chart, named) = (Chart::new(ChartKind::Line), named(args)?);
    let of_kind = |kind: Kind| named.iter().filter(move |(_, value)| value.kind() == kind);
    for (name, data) in named.iter().filter(|(_, data)| !matches!(data.kind(), Kind::Number | Kind::Function)) {
        if let Some(table) = data.as_table() {
            let mut drawn = of_table(cx, table)?;
            if matches!(drawn.kind, ChartKind::Bars) && named.len() - of_kind(Kind::Number).count() > 1 {
                return Err(error("a table of names is drawn as bars, beside which only a number can stand"));
            }
            let is_alone = drawn.series.len() == 1;
            for (series, name) in drawn.series.iter_mut().zip(name.iter().cycle()) {
                series.name = if is_alone { name.clone() } else { format!("{name} {}", series.name) };
            }
            drawn.series.splice(0..0, chart.series);
            chart = Chart { note: drawn.note.take().or(chart.note), ..drawn };
            continue;
        }
        let (points, has_pairs) = points(cx, data)?;
        chart.kind = if has_pairs { ChartKind::Scatter } else { chart.kind };
        let name = name.clone().unwrap_or_else(|| format!("list {}", chart.series.len() + 1));
        chart.series.push(Series { name, mark: Mark::Line, points });
    }
    if matches!(chart.kind, ChartKind::Scatter) {
        chart.series.iter_mut().for_each(|series| series.mark = Mark::Dot);
    }
    let (around, is_only_functions) = (span(&chart), chart.series.is_empty());
    let mut across = String::from("x");
    for ((name, function), place) in of_kind(Kind::Function).zip(1..) {
        let formula = function.as_formula().filter(|formula| formula.names.len() == 1);
        let own = formula.map_or([None; 2], Formula::stretch);
        let end =
            |which: usize| ends[which].map(position).transpose().map(|given| given.or(around[which]).or(own[which]));
        across = formula.map_or(across, |formula| formula.names[0].clone());
        let name = name.clone().or(formula.map(|formula| clipped(&formula.text(), 60)));
        let (Some(from), Some(to)) = (end(0)?, end(1)?) else {
            return Err(
                error("a function needs a stretch to be drawn over").hint("write `plot(x => x * x, from: 0, to: 1)`")
            );
        };
        let name = name.unwrap_or_else(|| if place == 1 { "function".into() } else { format!("function {place}") });
        let (points, has_gaps) = curve(cx, function, from, to)?;
        chart.note =
            chart.note.or(has_gaps.then(|| "the curve joins the places where the function has a value".into()));
        chart.series.push(Series { name, mark: Mark::Curve, points });
    }
    let mut chart = with_levels(chart, of_kind(Kind::Number).cloned())?;
    chart.series = few_enough(chart.series)?;
    Ok(if is_only_functions { Chart { x: Some(across), ..chart } } else { chart })
}

/// The least and the greatest position across.
fn span(chart: &Chart) -> [Option<f64>; 2] {
    let xs = || chart.series.iter().flat_map(|series| &series.points).map(|&(x, _)| x);
    match chart.kind {
        ChartKind::Bars => [Some(-0.5), Some(chart.categories.len() as f64 - 0.5)],
        _ => [xs().reduce(f64::min), xs().reduce(f64::max)],
    }
}

fn with_levels<'v>(mut chart: Chart, levels: impl Iterator<Item = (Option<String>, &'v Value)>) -> Result<Chart> {
    let [Some(left), Some(right)] = span(&chart) else {
        return Err(error("a chart needs a distribution, a list, a table or a function, and not just numbers")
            .hint("write `plot(exact { 2d6 })` or `plot(rolls(100, d6))`"));
    };
    for (name, level) in levels {
        let (name, y) = (name.map_or_else(|| printed(level), Ok)?, position(level)?);
        chart.series.push(Series { name, mark: Mark::Level, points: vec![(left, y), (right, y)] });
    }
    Ok(chart)
}

/// Also says whether they were given as pairs.
fn points(cx: &mut dyn Context, data: &Value) -> Result<(Vec<(f64, f64)>, bool)> {
    if data.kind() != Kind::List {
        return Err(error(format!("cannot plot {} here", described(data)))
            .hint("one chart holds either distributions or lists"));
    }
    let items = cx.items(data)?;
    let first = items.first().ok_or_else(|| error("an empty list is nothing to plot"))?;
    if first.kind() == Kind::Text {
        let hint = slips::conversion_hint(first).unwrap_or("`plot(counts(xs))` draws how often each occurs");
        return Err(error(format!("cannot plot {}", described(first))).hint(hint));
    }
    let has_pairs = first.kind() == Kind::List;
    let point = |(item, place): (&Value, u32)| match item.as_sequence() {
        _ if !has_pairs => Ok((place.into(), position(item)?)),
        Some(pair) if pair.len() == 2 => Ok((position(&pair.get(0))?, position(&pair.get(1))?)),
        _ => Err(item.is_not("a pair `[x, y]`")),
    };
    Ok((items.iter().zip(1..).map(point).collect::<Result<_>>()?, has_pairs))
}

fn boxplot(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [title, x, y, method]) = args.with_options();
    let (sets, method, mut chart) = (data_sets(&args)?, Quantiles::named(method)?, Chart::new(ChartKind::Boxes));
    let mut reach = "whiskers reach the least and the greatest";
    for (set, place) in sets.iter().zip(0..) {
        set.check_numbers(cx)?;
        let mut numbers = set.five_numbers(cx, method);
        for (end, per_thousand) in [(0, 1), (4, 999)] {
            if let (Err(_), Some(endless)) = (&numbers[end], set.data.as_distribution()) {
                numbers[end] = endless.quantile(&(RBig::from(per_thousand) / RBig::from(1_000)));
                reach = "whiskers reach the ends, or stop 0.1% short where there is no end";
            }
        }
        let points =
            numbers.into_iter().map(|number| Ok((f64::from(place), position(&number?)?))).collect::<Result<_>>()?;
        chart.series.push(Series { name: set.name.clone(), mark: Mark::Box, points });
        chart.categories.push(set.name.clone());
    }
    chart.note = Some(format!("{reach}; {}", quartile_note(&sets, method)));
    draw(cx, chart, [title, x, y])
}
