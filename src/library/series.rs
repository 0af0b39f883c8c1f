//! What every kind of chart draws alike: positions, names, upright lines and curves.

use super::Context;
use super::bins::decimal;
use super::describe::few_enough;
use crate::diagnostic::{Result, error};
use crate::host::{Mark, Series};
use crate::value::format::{printed, rounded};
use crate::value::number::{NumberStyle, ratio_to_f64, round_step};
use crate::value::{Kind, Value};
use dashu_ratio::RBig;

/// A function is worked out at no more places than this.
const CURVE_STEPS: f64 = 500.0;

pub fn position(value: &Value) -> Result<f64> {
    // The margin leaves room for the arithmetic of the axes.
    let real = value.summand()?.to_f64()?;
    Value::real(real * 1e8).map(|_| real)
}

/// Each argument, or each value of a map with its key as its name.
pub fn named(args: &[Value]) -> Result<Vec<(Option<String>, &Value)>> {
    let mut all = Vec::new();
    for argument in args {
        match argument.as_map() {
            Some(map) => {
                map.iter().try_for_each(|(key, value)| printed(key).map(|name| all.push((Some(name), value))))?
            }
            None => all.push((None, argument)),
        }
    }
    few_enough(all)
}

pub fn is_numbers(value: &Value) -> bool {
    value.kind() == Kind::Number
        || value.as_map().is_some_and(|map| map.iter().all(|(_, item)| item.kind() == Kind::Number))
}

/// The arguments that are not numbers, and an upright line for each that is.
pub fn with_uprights(args: &[Value]) -> Result<(Vec<Value>, Vec<Series>)> {
    let (numbers, rest): (Vec<Value>, Vec<Value>) = args.iter().cloned().partition(is_numbers);
    let upright = |(name, number): (Option<String>, &Value)| {
        let (at, shown) = (position(number)?, rounded(number.to_f64()?, 6));
        let name = name.map_or(shown.clone(), |name| format!("{name}: {shown}"));
        Ok(Series { name, mark: Mark::Upright, points: vec![(at, 0.0)] })
    };
    Ok((rest, named(&numbers)?.into_iter().map(upright).collect::<Result<_>>()?))
}

/// At round, exact places, so that a function of whole numbers is asked about those too. Also says if it has gaps.
pub fn curve(cx: &mut dyn Context, function: &Value, from: f64, to: f64) -> Result<(Vec<(f64, f64)>, bool)> {
    let (from, to) = (decimal(from), decimal(to));
    if from >= to {
        return Err(error("the stretch to draw the function over is empty").hint("give a `from:` below `to:`"));
    }
    let step = decimal(round_step((ratio_to_f64(&(&to - &from)) / CURVE_STEPS).max(1e-300)));
    let inner = std::iter::successors(Some(RBig::from((&from / &step).floor() + 1) * &step), |x| Some(x + &step));
    let (mut points, mut first_failure) = (Vec::new(), None);
    for x in [from.clone()].into_iter().chain(inner.take_while(|x| *x < to)).chain([to.clone()]) {
        let (at, style) = (ratio_to_f64(&x), if x.is_int() { NumberStyle::Plain } else { NumberStyle::Decimal });
        match cx.call_without_chance(function, Value::exact(x, style)?) {
            Ok(Some(Value::None)) => {}
            Ok(Some(y)) => points.push((at, position(&y)?)),
            Ok(None) => {
                return Err(error("a function that rolls has no one curve")
                    .hint("plot its average, as in `x => E(…)`, or a list of its results, `map(1..20, f)`"));
            }
            Err(failure) if failure.is_mistake() => first_failure = first_failure.or(Some(failure)),
            Err(stop) => return Err(stop),
        }
    }
    match first_failure {
        failure if points.len() < 2 => Err(failure.unwrap_or_else(|| error("this function gives no numbers to draw"))),
        failure => Ok((points, failure.is_some())),
    }
}
