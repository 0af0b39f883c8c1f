//! Data in bins, and the densities that go over them. Beside a density, a bar's area is its share.

use super::bins::Bins;
use super::describe::{DataSet, data_sets};
use super::series::{curve, named, position, with_uprights};
use super::{Context, data, densities};
use crate::diagnostic::{Result, error};
use crate::host::{Chart, ChartKind, Mark, Series};
use crate::value::density::Wanted;
use crate::value::distribution::{Derived, Distribution};
use crate::value::format::{brief, rounded};
use crate::value::memo::Figure;
use crate::value::number::{NumberStyle, ratio_to_f64, share};
use crate::value::sequence::Sequence;
use crate::value::weights::Weights;
use crate::value::{Kind, Value, compare, equal};
use dashu_int::UBig;
use dashu_ratio::RBig;

/// A density is drawn from the chances of about this many narrow bins.
const STEPS: usize = 100;
const MOST_STEMS: usize = 30;

/// The kinds of the arguments, and of what is in each list or map of them.
fn kinds(args: &[Value]) -> Vec<Kind> {
    let inner = |value: &Value| match (value.as_map(), value.as_sequence()) {
        (Some(map), _) => map.iter().map(|(_, item)| item.kind()).collect(),
        (_, Some(Sequence::Items(items @ [first, ..]))) if first.kind() >= Kind::Distribution => {
            items.iter().map(Value::kind).collect()
        }
        _ => vec![value.kind()],
    };
    args.iter().flat_map(inner).collect()
}

/// Whether they hold a continuous distribution, or another one and a function.
pub fn has_curve(args: &[Value]) -> bool {
    let kinds = kinds(args);
    kinds.contains(&Kind::Density) || kinds.contains(&Kind::Distribution) && kinds.contains(&Kind::Function)
}

/// Whether they are a continuous distribution, and perhaps others or observed values to go beside it.
pub fn are_side_by_side(args: &[Value]) -> bool {
    let kinds = kinds(args);
    kinds.contains(&Kind::Density)
        && kinds.iter().all(|kind| matches!(kind, Kind::Density | Kind::Distribution | Kind::List))
}

/// A continuous distribution on a grid.
struct Shape {
    set: DataSet,
    /// The chance of being below each place, apart from the atoms.
    below: Vec<f64>,
    atoms: Vec<(Value, Value)>,
    figures: [Option<Value>; 2],
}

impl Shape {
    fn of(cx: &mut dyn Context, set: DataSet, places: &[RBig]) -> Result<Shape> {
        let found = cx.derive(&set.data, Wanted::Shape(places.to_vec()))?;
        let [below, atoms] = [0, 1].map(|part| found.sequence().map(|parts| parts.get(part)));
        let below = below?.sequence()?.iter().map(|chance| chance.to_f64()).collect::<Result<_>>()?;
        let atoms = atoms?
            .sequence()?
            .iter()
            .map(|atom| atom.sequence().map(|atom| (atom.get(0), atom.get(1))))
            .collect::<Result<_>>()?;
        let [mean, variance] =
            [Figure::Mean, Figure::Variance].map(|figure| match densities::moment(cx, &set.data, figure) {
                Err(failure) if failure.is_mistake() => Ok(None),
                found => found.map(Some),
            });
        Ok(Shape { set, below, atoms, figures: [mean?, variance?] })
    }

    fn summary(&self) -> String {
        let [mean, variance] = self.figures.each_ref().map(|figure| figure.as_ref().and_then(Value::as_f64));
        let fraction = self.figures[0].as_ref().map(brief).filter(|text| text.contains('/') && text.len() <= 24);
        let shown = |figure: Option<f64>, digits| figure.map_or("not settled".into(), |figure| rounded(figure, digits));
        let fraction = fraction.map_or(String::new(), |fraction| format!(" ({fraction})"));
        format!("mean {}{fraction}, sd {}", shown(mean, 6), shown(variance.map(f64::sqrt), 4))
    }
}

/// The weight below the first edge, in each bin, and above the last edge, without the outcomes that are atoms.
fn binned(weights: &Weights, edges: &[Value], atoms: &[Value]) -> Vec<UBig> {
    let place = |(index, edge): (usize, &Value)| {
        let is_last = index + 1 == edges.len();
        weights
            .entries
            .partition_point(|(outcome, _)| compare(outcome, edge).is_lt() || is_last && equal(outcome, edge))
    };
    let places =
        Vec::from_iter([0].into_iter().chain(edges.iter().enumerate().map(place)).chain([weights.entries.len()]));
    let weight = |ends: &[usize]| {
        let entries = weights.entries[ends[0]..ends[1]].iter();
        entries.filter(|(outcome, _)| !atoms.iter().any(|atom| equal(atom, outcome))).map(|(_, weight)| weight).sum()
    };
    places.windows(2).map(weight).collect()
}

/// The stretch to draw, and whether it leaves out tails. An endless distribution is drawn as far as anything would show.
fn stretch(cx: &mut dyn Context, all: &[&Distribution], smooth: &[DataSet]) -> Result<([RBig; 2], bool)> {
    let is_endless = all.iter().any(|one| one.unexplored() > 0.0);
    let tail = RBig::from(if !smooth.is_empty() { 500 } else { is_endless as i32 }) / RBig::from(10_000);
    let mut ends = Vec::from_iter(
        all.iter().flat_map(|one| [&tail, &(RBig::ONE - &tail)].map(|level| one.weights.quantile(level).clone())),
    );
    for set in smooth {
        ends.extend(cx.derive(&set.data, Wanted::Reach)?.sequence()?.iter());
    }
    let mut ends: Vec<RBig> =
        ends.iter().map(|end| position(end).and(end.number()).map(|end| end.into_ratio())).collect::<Result<_>>()?;
    ends.sort();
    Ok(([ends[0].clone(), ends[ends.len() - 1].clone()], is_endless))
}

/// The chart, and for data beside a continuous distribution the same in bins, for a table.
pub fn histogram(
    cx: &mut dyn Context,
    args: &[Value],
    bins: Option<&Value>,
    ends: [Option<&Value>; 2],
) -> Result<(Chart, Option<Vec<Value>>)> {
    let (rest, uprights) = with_uprights(args)?;
    let (functions, rest): (Vec<Value>, Vec<Value>) =
        rest.into_iter().partition(|value| kinds(std::slice::from_ref(value)).first() == Some(&Kind::Function));
    let mut sets = data_sets(&rest)?;
    // A simulation and its exact twin have one title, and are told apart by their methods.
    let title = |set: &DataSet| {
        set.data.as_density().map(|it| it.name.clone()).or(set.data.as_distribution().map(|it| it.name.clone()))
    };
    let common = title(&sets[0])
        .filter(|first| sets.iter().all(|set| title(set).as_ref() == Some(first) && set.name.starts_with(first)));
    let (smooth, listed): (Vec<DataSet>, Vec<DataSet>) =
        sets.drain(..).partition(|set| set.data.kind() == Kind::Density);
    let values =
        listed.iter().map(|set| set.check_numbers(cx).and_then(|()| data::distributed(cx, &set.data, "histogram")));
    let values: Vec<Value> = values.collect::<Result<_>>()?;
    let all: Vec<_> = values.iter().filter_map(Value::as_distribution).collect();
    let is_counted =
        listed.iter().zip(&all).all(|(set, one)| set.data.kind() != Kind::Distribution || one.kept().is_some());
    let (mut range, is_endless) = stretch(cx, &all, &smooth)?;
    for (end, given) in range.iter_mut().zip(ends) {
        *end = given
            .map_or(Ok(end.clone()), |given| position(given).and(given.number()).map(|given| given.into_ratio()))?;
    }
    if range[0] > range[1] {
        return Err(error("the stretch to draw is empty").hint("give a `from:` below `to:`"));
    }
    let is_whole = smooth.is_empty()
        && all
            .iter()
            .flat_map(|one| one.weights.outcomes())
            .all(|outcome| outcome.as_f64().is_some_and(|x| x.fract() == 0.0));
    let has_density = !smooth.is_empty() || !functions.is_empty();
    // Under a curve, each whole number has a bar of its own.
    let each =
        Some(ratio_to_f64(&(&range[1] - &range[0])) + 1.0).filter(|count| is_whole && has_density && *count <= 100.0);
    let each = each.map(|count| Value::count(count as usize));
    let items = all.first().filter(|_| is_counted).map_or(1_000.0, |first| share(&first.weights.total, &UBig::ONE));
    let bins =
        Bins::new(bins.or(each.as_ref()), range, is_whole, if smooth.is_empty() { items } else { items.min(500.0) })?;
    let (start, width) = (ratio_to_f64(&bins.start), ratio_to_f64(&bins.width));
    if width < 1e-9 * start.abs().max(1e-280) {
        return Err(error("these values are too close together for their size to be drawn")
            .hint("subtract the smallest from each first"));
    }
    let edges: Vec<Value> =
        (0..=bins.count).map(|index| Value::exact(bins.edge(index), NumberStyle::Plain)).collect::<Result<_>>()?;
    let steps = STEPS.div_ceil(bins.count);
    let places = Vec::from_iter(
        (0..=bins.count * steps).map(|step| &bins.start + &bins.width * RBig::from(step) / RBig::from(steps)),
    );
    let shapes: Vec<Shape> = smooth.into_iter().map(|set| Shape::of(cx, set, &places)).collect::<Result<_>>()?;
    let atoms = crate::value::sequence::distinct(&Vec::from_iter(
        shapes.iter().flat_map(|shape| &shape.atoms).map(|(atom, _)| atom.clone()),
    ));
    // Sets of different sizes are compared by their shares.
    let has_shares = !is_counted || all.iter().any(|one| one.weights.total != all[0].weights.total);
    let is_twin = common.is_some() && shapes.len() == 1 && listed.len() == 1;
    let (mut series, mut left_out) = (Vec::new(), 0.0);
    for (set, one) in listed.iter().zip(&all) {
        let whole = if has_shares || has_density { &one.weights.total } else { &UBig::ONE };
        let height = |weight: &UBig| share(weight, whole) / if has_density { width } else { 1.0 };
        let weights = binned(&one.weights, &edges, &atoms);
        left_out = share(&(&weights[0] + &weights[bins.count + 1]), &one.weights.total).max(left_out);
        let points =
            (0..bins.count).map(|bin| (start + (bin as f64 + 0.5) * width, height(&weights[bin + 1]))).collect();
        series.push(Series {
            name: if is_twin { "simulated".into() } else { set.name.clone() },
            mark: Mark::Bar,
            points,
        });
    }
    let across = common
        .clone()
        .filter(|_| has_density)
        .or((series.len() == 1 && series[0].name != "list").then(|| series[0].name.clone()));
    let mut notes = Vec::from_iter(match left_out {
        ..=2e-4 if is_endless => Some("not drawn: far tails holding less than 0.01%".into()),
        0.0 => None,
        _ => Some(format!("not drawn: far tails holding {}%", rounded(100.0 * left_out, 2))),
    });
    series.extend(density_curves(
        &shapes,
        start,
        width / steps as f64,
        common.is_some() && shapes.len() == 1,
        &mut notes,
    ));
    for ((name, function), place) in named(&functions)?.into_iter().zip(1..) {
        let name = name.unwrap_or_else(|| if place == 1 { "function".into() } else { format!("function {place}") });
        let (points, has_gaps) = curve(cx, function, start, start + width * bins.count as f64)?;
        notes.extend(has_gaps.then(|| "the curve joins the places where the function has a value".into()));
        series.push(Series { name, mark: Mark::Curve, points });
    }
    series.extend(uprights);
    let upward = match () {
        _ if has_density => "density",
        _ if !has_shares => "count",
        _ => ["probability", "share"][is_counted as usize],
    };
    let kind = if all.is_empty() { ChartKind::Line } else { ChartKind::Histogram { width } };
    let (note, has_shares) = ((!notes.is_empty()).then(|| notes.join("; ")), has_shares && !has_density);
    let chart = Chart {
        series,
        has_shares,
        note,
        x: across.or(all.is_empty().then(|| "outcome".into())),
        y: Some(upward.into()),
        ..Chart::new(kind)
    };
    let table = (!all.is_empty() && !shapes.is_empty()).then(|| in_bins(&listed, &all, shapes, &edges, &atoms, common));
    Ok((chart, table.transpose()?))
}

/// A curve for each shape, and a stem for each of its atoms.
fn density_curves(shapes: &[Shape], start: f64, step: f64, is_titled: bool, notes: &mut Vec<String>) -> Vec<Series> {
    let (mut series, mut stems) = (Vec::new(), Vec::new());
    for shape in shapes {
        let height =
            |(index, ends): (usize, &[f64])| (start + (index as f64 + 0.5) * step, (ends[1] - ends[0]).max(0.0) / step);
        let mut points = Vec::from_iter(shape.below.windows(2).enumerate().map(height));
        let (first, last) = (points[0].1, points[points.len() - 1].1);
        points.insert(0, (start, first));
        points.push((start + (shape.below.len() - 1) as f64 * step, last));
        let (whose, mut missing) = (
            if is_titled { String::new() } else { format!("{}: ", shape.set.name) },
            1.0 + shape.below[0] - shape.below[shape.below.len() - 1],
        );
        for (atom, chance) in &shape.atoms {
            let [at, chance] = [atom, chance].map(|number| number.as_f64().unwrap_or(0.0));
            if (points[0].0..=points[points.len() - 1].0).contains(&at) && stems.len() < MOST_STEMS {
                stems.push((
                    format!("{whose}exactly {}, with a chance of {}%", rounded(at, 6), rounded(100.0 * chance, 4)),
                    at,
                    chance,
                ));
                missing -= chance;
            }
        }
        let tails =
            if missing > 5e-4 { format!(", with {}% not drawn", rounded(100.0 * missing, 2)) } else { String::new() };
        notes.push(format!("{whose}{}{tails}", shape.summary()));
        series.push(Series {
            name: if is_titled { "exact".into() } else { shape.set.name.clone() },
            mark: Mark::Curve,
            points,
        });
    }
    // A chance is no density, so the stems are to scale only with each other.
    let tallest = series.iter().flat_map(|curve| &curve.points).map(|point| point.1).fold(f64::MIN_POSITIVE, f64::max);
    let scale = tallest / stems.iter().map(|stem| stem.2).fold(0.0, f64::max);
    series.extend(stems.into_iter().map(|(name, at, chance)| Series {
        name,
        mark: Mark::Line,
        points: vec![(at, 0.0), (at, chance * scale)],
    }));
    series
}

/// Each distribution with bins and atoms for its outcomes.
fn in_bins(
    listed: &[DataSet],
    all: &[&Distribution],
    shapes: Vec<Shape>,
    edges: &[Value],
    atoms: &[Value],
    title: Option<String>,
) -> Result<Vec<Value>> {
    let ends = [&[Value::None], edges, &[Value::None]].concat();
    let pairs = ends.windows(2).map(<[Value]>::to_vec).chain(atoms.iter().map(|atom| vec![atom.clone(); 2]));
    let outcomes: Vec<Value> = pairs.map(Value::list).collect::<Result<_>>()?;
    let mut table = Vec::new();
    for (set, one) in listed.iter().zip(all) {
        let at_atoms = atoms.iter().map(|atom| one.weights.weight_of(atom).cloned().unwrap_or_default());
        let weights =
            Weights::new(outcomes.iter().cloned().zip(binned(&one.weights, edges, atoms).into_iter().chain(at_atoms)));
        let whole = match set.data.as_sequence() {
            Some(items) => Distribution::value(
                String::new(),
                one.weights.clone(),
                crate::value::distribution::Method::Trials { runs: items.len() as u64 },
            )?,
            None => set.data.clone(),
        };
        table.push(Distribution::in_bins(title.clone().unwrap_or(set.name.clone()), weights, &whole, None)?);
    }
    for Shape { set, below, atoms: own, figures: [mean, variance] } in shapes {
        let at_atoms = Vec::from_iter(atoms.iter().map(|atom| {
            own.iter().find(|(own, _)| equal(own, atom)).and_then(|(_, chance)| chance.as_f64()).unwrap_or(0.0)
        }));
        let below = Vec::from_iter(
            [0.0]
                .into_iter()
                .chain(below.iter().copied().step_by((below.len() - 1) / (edges.len() - 1)))
                .chain([1.0 - at_atoms.iter().sum::<f64>()]),
        );
        // What is below 1e-14 is the rounding of these differences.
        let chances = below
            .windows(2)
            .map(|ends| ends[1] - ends[0])
            .chain(at_atoms)
            .map(|chance| UBig::from((chance * 1e14) as u64));
        let derived = Some(Box::new(Derived { mean, variance, ..Derived::default() }));
        table.push(Distribution::in_bins(
            title.clone().unwrap_or(set.name),
            Weights::new(outcomes.iter().cloned().zip(chances)),
            &set.data,
            derived,
        )?);
    }
    Ok(table)
}
