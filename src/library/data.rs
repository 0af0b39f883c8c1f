//! Figures from distributions and from lists of data.

use super::Nature::Calls;
use super::{Builtin, Context, list_of, nothing_in, numbers, row, search, text_of, verdict};
use crate::chance::source::Probability;
use crate::diagnostic::{Result, counted, error};
use crate::syntax::ast::Operator;
use crate::value::distribution::{Distribution, MOST_UNEXPLORED, Method};
use crate::value::format::described;
use crate::value::number::{ratio_to_f64, share};
use crate::value::weights::Weights;
use crate::value::{Kind, Value, operators, sequence, slips};
use dashu_int::UBig;
use dashu_ratio::RBig;

pub const ROWS: &[Builtin] = &[
    row(
        "prob(d) or prob(d, value_or_test)",
        "The probability of `true`, of a value, or of passing a test.",
        ("prob(exact { 2d6 }, x => x >= 10)", "1/6"),
        |cx, args| distribution(&args[0])?.chance_of(&weight_of(cx, args)?),
    )
    .that(Calls),
    row(
        "interval(d) or interval(d, value_or_test)",
        "The 95% interval `[low, high]` for a simulation's mean, or for a probability.",
        ("map(interval(trials 10 { d6 }, 7), p => round(p, 3))", "[0, 0.278]"),
        interval,
    )
    .that(Calls),
    row("outcomes(d)", "The different outcomes, in order.", ("outcomes(exact { 2d2 })", "[2, 3, 4]"), outcomes),
    row(
        "named(d, title)",
        "The same distribution, with a title for tables and charts.",
        ("mean(named(exact { d6 }, \"one die\"))", "7/2"),
        |_, args| {
            let distribution = distribution(&args[0])?;
            Distribution::value(text_of(&args[1])?.into(), distribution.weights.clone(), distribution.method.clone())
        },
    ),
    row("mean(xs)", "The average of a list, or the expected value of a distribution.", ("mean([1, 2, 6])", "3"), mean),
    row(
        "median(xs)",
        "The middle of a list (the mean of the middle two), or the smallest outcome that reaches one half.",
        ("median([1, 2, 4, 9])", "3"),
        median,
    ),
    row(
        "quantile(d, q)",
        "The smallest outcome at which the probability so far reaches q.",
        ("quantile(exact { d20 }, 0.9)", "18"),
        |cx, args| {
            let level = Probability::new(&args[1])?.ratio();
            match args[0].as_distribution() {
                Some(distribution) => distribution.quantile(&level),
                None => Ok(weights(cx, &args[0], "quantile")?.quantile(&level).clone()),
            }
        },
    ),
    row(
        "mode(xs)",
        "The commonest item or outcome; the smallest, if there is a tie.",
        ("mode(exact { 2d6 })", "7"),
        |cx, args| match args[0].as_distribution() {
            Some(distribution) => distribution.mode(),
            None => Ok(weights(cx, &args[0], "mode")?.mode(&UBig::ZERO).clone()),
        },
    ),
    row(
        "variance(xs)",
        "The mean squared distance from the mean. Divides by n.",
        ("variance(exact { d6 })", "35/12"),
        variance,
    ),
    row(
        "sd(xs)",
        "The standard deviation: the square root of `variance`.",
        ("sd([2, 4, 4, 4, 5, 5, 7, 9])", "2"),
        |cx, args| numbers::square_root(&variance(cx, args)?),
    ),
    row(
        "sample_variance(xs)",
        "The variance of a sample. Divides by n - 1.",
        ("sample_variance([1, 2, 6])", "7"),
        sample_variance,
    ),
    row("sample_sd(xs)", "The square root of `sample_variance`.", ("sample_sd([1, 3, 5])", "2"), |cx, args| {
        numbers::square_root(&sample_variance(cx, args)?)
    }),
    row(
        "running_mean(xs)",
        "The mean of the first item, of the first two, and so on.",
        ("running_mean([4, 2, 6])", "[4, 3, 4]"),
        |cx, args| {
            let totals = search::running_totals(cx, &args[0])?;
            list_of(
                totals
                    .iter()
                    .zip(1..)
                    .map(|(total, count)| cx.spend(total.size()).and_then(|()| divided(total, count))),
            )
        },
    ),
    row(
        "correlation(xs, ys)",
        "Pearson's correlation, from -1 to 1.",
        ("correlation([1, 2, 3], [6, 4, 2])", "-1"),
        correlation,
    ),
    row(
        "normal_cdf(z)",
        "The chance that a standard normal value is at most z.",
        ("round(normal_cdf(1.96), 3)", "0.975"),
        |_, args| Value::real(normal_cdf(args[0].to_f64()?)),
    ),
    row(
        "normal_quantile(p)",
        "The z for which `normal_cdf(z)` is p.",
        ("round(normal_quantile(0.975), 2)", "1.96"),
        normal_quantile,
    ),
];

fn distribution(value: &Value) -> Result<&Distribution> {
    value.as_distribution().ok_or_else(|| {
        let hint = match value.kind() {
            Kind::List => "the share of a list is `count(xs, x) / len(xs)`",
            _ => "`exact { … }` and `trials 1000 { … }` give distributions, and `P(…)` gives a probability at once",
        };
        value.is_not("a distribution").hint(hint)
    })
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

fn weight_of(cx: &mut dyn Context, args: &[Value]) -> Result<UBig> {
    let distribution = distribution(&args[0])?;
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
    Distribution::value(format!("map({}, …)", distribution.name), mapped(&distribution.weights)?, method)
}

pub fn filter_outcomes(cx: &mut dyn Context, distribution: &Distribution, test: &Value) -> Result<Value> {
    let kept = passing(cx, &distribution.weights, test)?;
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
    Distribution::value(format!("filter({}, …)", distribution.name), kept, method)
}

fn interval(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let distribution = distribution(&args[0])?;
    let (figure, bounds) = if args.len() == 1 {
        (distribution.mean()?, distribution.mean_interval())
    } else {
        let weight = weight_of(cx, args)?;
        (distribution.chance_of(&weight)?, distribution.chance_interval(&weight))
    };
    match bounds {
        Some((low, high)) => list_of([low, high].map(Value::real)),
        None if distribution.kept().is_some() => {
            Err(error("one trial is too few for an interval").hint("run more trials"))
        }
        None => Value::list(vec![figure.clone(), figure]),
    }
}

fn outcomes(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let distribution = distribution(&args[0])?;
    cx.spend(args[0].size())?;
    if matches!(&distribution.method, Method::Cut { coarse, .. } if coarse.entries.len() != distribution.weights.entries.len())
    {
        return Err(error("the list of outcomes does not settle: this experiment has endlessly many")
            .hint("choose a range to look at, as in `for n in 1..20 { print(n, prob(d, n)) }`"));
    }
    Value::list(distribution.weights.outcomes().cloned().collect())
}

fn weights(cx: &mut dyn Context, data: &Value, figure: &str) -> Result<Weights> {
    let items = cx.items(data)?;
    cx.spend(8 * items.len() as u64)?;
    if items.is_empty() { Err(nothing_in(figure)) } else { Ok(Weights::of_items(&items)) }
}

fn divided(total: &Value, count: usize) -> Result<Value> {
    operators::binary(Operator::Divide, total, &Value::count(count))
}

fn mean(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    match (args[0].as_distribution(), args[0].as_sequence()) {
        (Some(distribution), _) => cx.spend(8 * args[0].size()).and_then(|()| distribution.mean()),
        (_, Some(items)) if items.len() == 0 => Err(nothing_in("mean")),
        (_, Some(items)) => divided(&search::sum(cx, args)?, items.len()),
        _ => Err(args[0].is_not("a list or a distribution").hint("dice give one roll; their average is `E(2d6)`")),
    }
}

fn median(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    if let Some(distribution) = args[0].as_distribution() {
        return distribution.quantile(&(RBig::ONE / RBig::from(2)));
    }
    let mut items = cx.items(&args[0])?.into_owned();
    sequence::sort(&mut items);
    match items.len() {
        0 => Err(nothing_in("median")),
        len if len % 2 == 1 => Ok(items.swap_remove(len / 2)),
        len => divided(&operators::add(&*items[len / 2 - 1].summand()?, &*items[len / 2].summand()?)?, 2),
    }
}

fn variance(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    match args[0].as_distribution() {
        Some(distribution) => cx.spend(16 * args[0].size()).and_then(|()| distribution.variance()),
        None => weights(cx, &args[0], "variance")?.variance(),
    }
}

fn sample_variance(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    match args[0].sequence()?.len() {
        len @ ..2 => Err(error(format!("a sample's spread needs at least 2 items, but this has {len}"))),
        len => divided(&operators::binary(Operator::Multiply, &variance(cx, args)?, &Value::count(len))?, len - 1),
    }
}

fn correlation(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let mut deviations = |data: &Value| {
        let items = cx.items(data)?;
        let reals: Vec<f64> = items.iter().map(|item| item.summand()?.to_f64()).collect::<Result<_>>()?;
        if reals.iter().all(|real| *real == reals[0]) {
            return Err(error("there is no correlation with a list whose items are all the same"));
        }
        let mean = reals.iter().sum::<f64>() / reals.len() as f64;
        let largest = reals.iter().map(|real| (real - mean).abs()).fold(0.0, f64::max);
        Ok(reals.into_iter().map(|real| (real - mean) / largest).collect::<Vec<_>>())
    };
    let (xs, ys) = (deviations(&args[0])?, deviations(&args[1])?);
    if xs.len() != ys.len() {
        return Err(error(format!(
            "the lists must pair up, but one has {} and the other {}",
            counted(xs.len(), "item"),
            ys.len()
        )));
    }
    let dot = |xs: &[f64], ys: &[f64]| xs.iter().zip(ys).map(|(x, y)| x * y).sum::<f64>();
    Value::real((dot(&xs, &ys) / (dot(&xs, &xs) * dot(&ys, &ys)).sqrt()).clamp(-1.0, 1.0))
}

fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

/// By bisection in the lower tail, where the reals are densest.
fn normal_quantile(_: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let below = Probability::new(&args[0])?.ratio();
    let above = RBig::ONE - &below;
    let tail = ratio_to_f64((&below).min(&above));
    if tail == 0.0 {
        return Err(error("the normal curve has no end, so p must be above 0 and below 1"));
    }
    let (mut near, mut far) = (0.0, 40.0);
    for _ in 0..100 * (below != above) as usize {
        let middle = (near + far) / 2.0;
        *if normal_cdf(-middle) > tail { &mut near } else { &mut far } = middle;
    }
    Value::real(if below < above { -near } else { near })
}
