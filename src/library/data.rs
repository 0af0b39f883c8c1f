//! Figures from distributions and from lists of data.

use super::{Args, Context, Inquiry, densities, list_of, nothing_in, ranks, rows, search, verdict};
use crate::diagnostic::{Result, error};
use crate::syntax::ast::Operator;
use crate::value::density::{Density, Wanted};
use crate::value::distribution::{Distribution, MOST_UNEXPLORED, Method};
use crate::value::format::{self, described};
use crate::value::memo::Figure;
use crate::value::number::{NumberStyle, ratio_to_f64, share};
use crate::value::sums::{Precision, Statistic, Weighted, evenly};
use crate::value::weights::Weights;
use crate::value::{Kind, Value, operators, sequence, slips};
use dashu_int::UBig;
use dashu_ratio::RBig;

rows! {
    /// The probability of `true`, of a value, or of passing a test.
    prob(d: Distribution) -> Figure | (d: Distribution, value_or_test: ValueOrTest) -> Figure, Calls:
    "prob(exact { 2d6 }, x => x >= 10)" => "1/6", prob;
    /// The 95% interval `[low, high]` for a simulation's mean, or for a probability.
    interval(d: Distribution) -> Numbers | (d: Distribution, value_or_test: ValueOrTest) -> Numbers, Calls:
    "map(interval(trials 10 { d6 }, 7), p => round(p, 3))" => "[0, 0.278]", interval;
    /// The different outcomes, in order.
    outcomes(d: Distribution) -> List:
    "outcomes(exact { 2d2 })" => "[2, 3, 4]", outcomes;
    /// The same distribution, with a title for tables and charts.
    named(d: Distribution, title: Text) -> Distribution:
    "mean(named(exact { d6 }, \"one die\"))" => "7/2", |_, args| {
        if let Some(density) = args[0].as_density() {
            return Ok(Density { name: args.text(1)?.into(), ..density.clone() }.into());
        }
        args.distribution(0)?.renamed(args.text(1)?.into())
    };
    /// The exact share of time that a chain spends in each state, if `step` rolls the next state from the last.
    long_run(start: Any, step: Function) -> Distribution:
    "prob(long_run(1, n => if n == 1 { d2 } else { 1 }), 1)" => "2/3", |cx, args| {
        if args[1].kind() == Kind::Function { cx.long_run(&args[0], &args[1]) } else { Err(args[1].is_not("a function")) }
    };
    /// The average of a list, or the expected value of a distribution.
    mean(xs: Data) -> Figure as Mean:
    "mean([1, 2, 6])" => "3", mean;
    /// The middle of a list (the mean of the middle two), or the smallest outcome that reaches one half.
    median(xs: Data) -> Any as Median:
    "median([1, 2, 4, 9])" => "3", median;
    /// The smallest item or outcome at which the share so far reaches q. `method: "spreadsheet"` interpolates, and
    /// `method: "school"` gives a quartile as the median of one half.
    quantile(xs: Data, q: Probability) -> Any with (method: Text) as Unordered:
    "quantile(exact { d20 }, 0.9)" => "18", |cx, args| {
        let (args, [method]) = args.with_options();
        quantile(cx, &args[0], &args.probability(1)?.ratio(), Quantiles::named(method)?.unwrap_or(Quantiles::Steps))
    };
    /// The commonest item or outcome; the smallest, if there is a tie.
    mode(xs: Data) -> Item as Unordered:
    "mode(exact { 2d6 })" => "7", mode;
    /// The mean squared distance from the mean. Divides by n.
    variance(xs: Data) -> Figure as Unordered:
    "variance(exact { d6 })" => "35/12", variance;
    /// The standard deviation: the square root of `variance`.
    sd(xs: Data) -> Figure as Unordered:
    "sd([2, 4, 4, 4, 5, 5, 7, 9])" => "2", |cx, args| match args[0].as_distribution() {
        Some(distribution) => distribution.sd(),
        None if args[0].kind() == Kind::Density => densities::sd(cx, &args[0]),
        None => figure(cx, &args[0], Figure::Sd, |items| spread(items, false, Precision::Ample)?.root()),
    };
    /// The variance of a sample. Divides by n - 1.
    sample_variance(xs: Numbers) -> Number as Unordered:
    "sample_variance([1, 2, 6])" => "7",
        |cx, args| figure(cx, &args[0], Figure::SampleVariance, |items| spread(items, true, Precision::Exact)?.value());
    /// The square root of `sample_variance`.
    sample_sd(xs: Numbers) -> Number as Unordered:
    "sample_sd([1, 3, 5])" => "2",
        |cx, args| figure(cx, &args[0], Figure::SampleSd, |items| spread(items, true, Precision::Ample)?.root());
    /// The mean of the first item, of the first two, and so on.
    running_mean(xs: Numbers) -> Numbers:
    "running_mean([4, 2, 6])" => "[4, 3, 4]", |cx, args| {
        let totals = search::running_totals(cx, &args[0])?;
        let mean = |(total, count): (&Value, usize)| cx.spend(total.size()).and_then(|()| divided(total, count));
        list_of(totals.iter().zip(1..).map(mean))
    };
}

pub fn distribution(value: &Value) -> Result<&Distribution> {
    Args(std::slice::from_ref(value)).distribution(0)
}

/// The weight of `true` in a distribution of truths.
pub fn weight_of_true(distribution: &Distribution) -> Result<UBig> {
    if let Some(outcome) = distribution.weights.outcomes().find(|outcome| outcome.kind() != Kind::Boolean) {
        let hint = match outcome {
            Value::None => "end the block with the condition itself, on its own line",
            _ => "ask a question, as in `P(d6 == 6)`, or name an outcome, as in `prob(d, 6)`",
        };
        let message = format!("a probability is of something true or false, but one outcome is {}", described(outcome));
        return Err(error(message).hint(hint));
    }
    Ok(distribution.weights.weight_of(&Value::True).cloned().unwrap_or_default())
}

fn prob(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if args[0].kind() == Kind::Density {
        return cx.derive(&args[0], Wanted::Chance(args.get(1).cloned()));
    }
    let (all, weight) = (args.distribution(0)?, weight_of(cx, args)?);
    let Some((derived, test)) = all.derived.as_ref().zip(args.get(1)) else { return all.sure_chance_of(&weight) };
    if let Some(fraction) = all.fraction_of(test, &weight) {
        return Ok(fraction);
    }
    let answer = match all.resolves(&weight) {
        false => cx.ask_again(&derived.recipe, Inquiry::Chance, test)?,
        true if derived.may_have_fractions => cx.ask_again(&derived.recipe, Inquiry::Fraction, test)?,
        true => Value::None,
    };
    match answer.as_distribution() {
        Some(answer) => answer.sure_chance_of(&weight_of_true(answer)?),
        None => all.sure_chance_of(&weight),
    }
}

fn weight_of(cx: &mut dyn Context, args: Args) -> Result<UBig> {
    let distribution = args.distribution(0)?;
    match args.get(1) {
        None => weight_of_true(distribution),
        Some(test) if test.kind() == Kind::Function => Ok(passing(cx, &distribution.weights, test)?.total),
        Some(value) => match distribution.weights.weight_of(value) {
            Some(weight) => Ok(weight.clone()),
            None if value.kind() == Kind::List && distribution.weights.are_all(Kind::Number) => {
                Err(error("the outcomes are numbers, so none of them is a list")
                    .hint("write `prob(d, x => x in [7, 11])`"))
            }
            None => slips::check_search(value, distribution.weights.outcomes()).map(|()| UBig::ZERO),
        },
    }
}

/// One roll for a whole outcome, however likely, would give a wrong table.
fn apply(cx: &mut dyn Context, function: &Value, outcome: &Value) -> Result<Value> {
    cx.call_without_chance(function, outcome.clone())?.ok_or_else(|| {
        error("a function on a distribution's outcomes cannot roll")
            .hint("make a new experiment instead: `exact { choose(d) + d6 }`")
    })
}

fn passing(cx: &mut dyn Context, weights: &Weights, test: &Value) -> Result<Weights> {
    let mut kept = Vec::new();
    for (outcome, weight) in &weights.entries {
        if verdict(&apply(cx, test, outcome)?)? {
            kept.push((outcome.clone(), weight.clone()));
        }
    }
    Ok(Weights { total: kept.iter().map(|(_, weight)| weight).sum(), entries: kept })
}

pub fn map_outcomes(cx: &mut dyn Context, distribution: &Distribution, function: &Value) -> Result<Value> {
    let mut mapped = |weights: &Weights| {
        let entry = |(outcome, weight): &(Value, UBig)| Ok((apply(cx, function, outcome)?, weight.clone()));
        weights.entries.iter().map(entry).collect::<Result<Vec<_>>>().map(Weights::new)
    };
    let mut method = distribution.method.clone();
    if let Method::Cut { coarse, .. } = &mut method {
        *coarse = mapped(coarse)?;
    }
    let (name, weights) = (format!("map({}, …)", distribution.name), mapped(&distribution.weights)?);
    solved_again(cx, distribution, Inquiry::Map, function, &name)?
        .map_or_else(|| Distribution::value(name, weights, method), Ok)
}

/// A function may make much of the outcomes that an endless table does not reach, so it joins the experiment itself.
fn solved_again(
    cx: &mut dyn Context,
    all: &Distribution,
    inquiry: Inquiry,
    function: &Value,
    name: &str,
) -> Result<Option<Value>> {
    let Some(derived) = &all.derived else { return Ok(None) };
    let found = cx.ask_again(&derived.recipe, inquiry, function)?;
    found.as_distribution().map(|found| found.renamed(name.into())).transpose()
}

pub fn filter_outcomes(cx: &mut dyn Context, distribution: &Distribution, test: &Value) -> Result<Value> {
    let (name, kept) = (format!("filter({}, …)", distribution.name), passing(cx, &distribution.weights, test)?);
    if let Some(found) = solved_again(cx, distribution, Inquiry::Filter, test, &name)? {
        return Ok(found);
    }
    let mut method = distribution.method.clone();
    if let Method::Cut { unexplored, coarse, coarse_unexplored } = &mut method {
        let coarse_kept = passing(cx, coarse, test)?;
        *unexplored /= share(&kept.total, &distribution.weights.total);
        *coarse_unexplored /= share(&coarse_kept.total, &coarse.total);
        *coarse = coarse_kept;
        if *unexplored >= MOST_UNEXPLORED || coarse.entries.is_empty() {
            return Err(error("this test keeps too little of an endless distribution for the result to be trusted")
                .hint("put the condition inside the experiment with `given`, which explores as far as it must"));
        }
    } else if kept.entries.is_empty() {
        return Err(error("no outcome passes this test, so nothing is left").hint("check it with `prob(d, test)`"));
    }
    Distribution::value(name, kept, method)
}

fn interval(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let distribution = args.distribution(0)?;
    if args.len() == 1
        && distribution.weights.are_all(Kind::Number)
        && let Some(reach) = distribution.mean_reach()
    {
        return around(distribution.weights.iter().mean(Precision::Ample)?.ratio, reach);
    }
    let (figure, bounds) = if args.len() == 1 {
        (distribution.mean()?, distribution.mean_interval())
    } else {
        let weight = weight_of(cx, args)?;
        (distribution.sure_chance_of(&weight)?, distribution.chance_interval(&weight))
    };
    match bounds {
        Some((low, high)) => list_of([low, high].map(Value::real)),
        None if distribution.kept().is_some() => {
            Err(error("one trial is too few for an interval").hint("run more trials"))
        }
        None => Value::list(vec![figure.clone(), figure]),
    }
}

/// `[centre - reach, centre + reach]`, as long decimals where reals would not keep the ends apart.
fn around(centre: RBig, reach: RBig) -> Result<Value> {
    let needs_digits = !reach.is_zero() && ratio_to_f64(&(&centre / &reach)).abs() > 1e9;
    list_of([&centre - &reach, &centre + &reach].map(|end| {
        if !needs_digits {
            return Value::nearest_real(&end);
        }
        let places = 3 - format::leading_digits(&reach, 1).1;
        Value::exact(RBig::from(format::scaled(&end, places)) / RBig::from(10).pow(places), NumberStyle::Decimal)
    }))
}

fn outcomes(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let distribution = args.distribution(0)?;
    cx.spend(args[0].size())?;
    if matches!(&distribution.method, Method::Cut { coarse, .. } if coarse.entries.len() != distribution.weights.entries.len())
    {
        return Err(error("the list of outcomes does not settle: this experiment has endlessly many")
            .hint("choose a range to look at, as in `for n in 1..20 { print(n, prob(d, n)) }`"));
    }
    Value::list(distribution.weights.outcomes().cloned().collect())
}

/// A figure of a list's items, paid for and remembered.
fn figure(
    cx: &mut dyn Context,
    data: &Value,
    figure: Figure,
    compute: impl FnOnce(&[Value]) -> Result<Value>,
) -> Result<Value> {
    let items = not_a_table(data).and_then(|()| cx.items(data))?;
    cx.spend(8 * items.len() as u64)?;
    data.remembered(figure, || compute(&items))
}

/// Its rows could be ranked, but a figure is of one column.
fn not_a_table(data: &Value) -> Result<()> {
    if data.kind() == Kind::Table { Err(data.is_not("a list")) } else { Ok(()) }
}

/// A distribution as it is, and a list as the distribution of its items.
pub fn distributed(cx: &mut dyn Context, data: &Value, name: &str) -> Result<Value> {
    if data.kind() == Kind::Distribution {
        return Ok(data.clone());
    }
    figure(cx, data, Figure::Distribution, |items| match items {
        [] => Err(nothing_in(name)),
        _ => Distribution::value(String::new(), Weights::of_items(items), Method::Exact),
    })
}

/// Where a quantile lies when it falls between two items.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantiles {
    Steps,
    School,
    Spreadsheet,
}

impl Quantiles {
    pub fn named(method: Option<&Value>) -> Result<Option<Quantiles>> {
        let all = [("steps", Quantiles::Steps), ("school", Quantiles::School), ("spreadsheet", Quantiles::Spreadsheet)];
        method.map(|method| super::one_of("method", method, &all)).transpose()
    }
}

pub fn quantile(cx: &mut dyn Context, data: &Value, level: &RBig, method: Quantiles) -> Result<Value> {
    if data.kind() == Kind::Density && method == Quantiles::Steps {
        return cx.derive(data, Wanted::Quantile(level.clone()));
    }
    let (is_list, data) = (data.kind() != Kind::Distribution, distributed(cx, data, "quantile")?);
    let distribution = distribution(&data)?;
    if !distribution.weights.are_all(Kind::Number) {
        ranks::check_for_middle(cx, distribution.weights.outcomes())?;
    }
    let (len, half) = (RBig::from(distribution.weights.total.clone()), RBig::ONE / RBig::from(2));
    let in_half = || (RBig::from((&len * &half).floor()).max(RBig::ONE) + RBig::ONE) * &half;
    let position = match (method, ratio_to_f64(level)) {
        (Quantiles::Steps, _) => return distribution.quantile(level),
        _ if !is_list && distribution.kept().is_none() => {
            return Err(error("this method counts items, and exact odds have none").hint("leave out `method:`"));
        }
        (Quantiles::Spreadsheet, _) | (_, 0.0 | 0.5 | 1.0) => (&len - RBig::ONE) * level + RBig::ONE,
        (_, 0.25) => in_half(),
        (_, 0.75) => &len + RBig::ONE - in_half(),
        _ => return Err(error("the school method is only for quartiles").hint("give 0.25, 0.5 or 0.75")),
    };
    let [low, high] = [position.floor(), position.ceil()].map(|place| distribution.quantile(&(place / &len)));
    let (low, high, part) = (low?, high?, Value::exact(position.fract(), NumberStyle::Plain)?);
    let gap = operators::binary(Operator::Subtract, &*high.summand()?, &*low.summand()?)?;
    operators::add(&*low.summand()?, &operators::binary(Operator::Multiply, &gap, &part)?)
}

fn mode(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let data = distributed(cx, &args[0], "mode")?;
    let Distribution { weights, method, .. } = distribution(&data)?;
    let is_sample = args[0].kind() != Kind::Distribution || matches!(method, Method::Trials { .. });
    data.remembered(Figure::Mode, || {
        let all_differ = is_sample && weights.entries.len() > 1 && weights.total == UBig::from(weights.entries.len());
        if all_differ && weights.outcomes().any(Value::is_real) {
            return Err(error("there is no mode: each of these reals occurs only once")
                .hint("put them in bins first, as in `mode(map(xs, x => round(x, 1)))`"));
        }
        distribution(&data)?.mode()
    })
}

fn divided(total: &Value, count: usize) -> Result<Value> {
    operators::binary(Operator::Divide, total, &Value::count(count))
}

fn mean(cx: &mut dyn Context, args: Args) -> Result<Value> {
    match (args[0].as_distribution(), args[0].as_sequence()) {
        (Some(distribution), _) => distribution.mean(),
        (_, Some(items)) if items.len() == 0 => Err(nothing_in("mean")),
        (_, Some(items)) => divided(&search::sum(cx, args)?, items.len()),
        _ if args[0].kind() == Kind::Density => densities::moment(cx, &args[0], Figure::Mean),
        _ => Err(args[0].is_not("a list or a distribution")),
    }
}

fn median(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if matches!(args[0].kind(), Kind::Distribution | Kind::Density) {
        return quantile(cx, &args[0], &(RBig::ONE / RBig::from(2)), Quantiles::Steps);
    }
    let items = not_a_table(&args[0]).and_then(|()| cx.items(&args[0]))?;
    args[0].remembered(Figure::Median, || {
        ranks::check_for_middle(cx, items.iter())?;
        let mut items = items.into_owned();
        sequence::sort(&mut items);
        match items.len() {
            0 => Err(nothing_in("median")),
            len if len % 2 == 1 => Ok(items.swap_remove(len / 2)),
            len => divided(&operators::add(&*items[len / 2 - 1].summand()?, &*items[len / 2].summand()?)?, 2),
        }
    })
}

fn variance(cx: &mut dyn Context, args: Args) -> Result<Value> {
    match args[0].as_distribution() {
        Some(distribution) => distribution.variance(),
        None if args[0].kind() == Kind::Density => densities::moment(cx, &args[0], Figure::Variance),
        None => figure(cx, &args[0], Figure::Variance, |items| spread(items, false, Precision::Exact)?.value()),
    }
}

/// The variance of a list, as a whole population or as a sample of one.
fn spread(items: &[Value], is_sample: bool, precision: Precision) -> Result<Statistic> {
    let variance =
        (!items.is_empty()).then(|| evenly(items).variance(precision)).ok_or_else(|| nothing_in("variance"))??;
    if is_sample { of_sample(variance, items.len()) } else { Ok(variance) }
}

/// A figure that divided by n, made to divide by n - 1.
pub fn of_sample(figure: Statistic, len: usize) -> Result<Statistic> {
    if len < 2 {
        return Err(error(format!("a sample's spread needs at least 2 items, but this has {len}")));
    }
    Ok(Statistic { ratio: figure.ratio * UBig::from(len) / UBig::from(len - 1), ..figure })
}
