//! Whether two values are as good as equal, and where two distributions differ.
//!
//! Each bound for a simulation fails a right program less than once in a million times.

use super::seals;
use crate::diagnostic::{Result, error};
use crate::value::distribution::Distribution;
use crate::value::format::{self, described};
use crate::value::number::{NumberStyle, ratio_to_f64, share};
use crate::value::{Kind, Value, compare, equal, slips};
use dashu_base::Abs;
use dashu_int::UBig;
use dashu_ratio::RBig;

/// What rounding may do to a real, as a share of its size.
const ROUNDING: f64 = 1e-9;
/// ln(2 / 1e-6)
const SURPRISE: f64 = 14.5;
/// A smaller simulation is held to the bounds of this one, or any answer would pass.
const FEWEST_RUNS: f64 = 100.0;

pub(super) fn is_estimate(value: &Value, simulations: &[Simulated]) -> bool {
    match (value.as_distribution(), value.as_f64().filter(|_| value.is_real()), value.as_sequence()) {
        (Some(distribution), ..) => distribution.kept().is_some(),
        (_, Some(real), _) => simulations.iter().any(|simulation| simulation.reach(real, real).is_some()),
        (.., Some(items)) => value.kind() == Kind::List && items.iter().any(|item| is_estimate(&item, simulations)),
        _ => false,
    }
}

/// Enough of a finished simulation to tell how far off a figure from it may be.
#[derive(Clone, Copy, Debug)]
pub struct Simulated {
    runs: f64,
    /// Its mean and standard deviation, unless its outcomes are no numbers or truths.
    figures: Option<(f64, f64)>,
    has_truths: bool,
}

impl Simulated {
    pub fn of(distribution: &Distribution) -> Option<Simulated> {
        let weights = &distribution.weights;
        let figures = || {
            let mean = weights.real_mean_of(|x| x).ok()?;
            Some((mean, weights.real_mean_of(|x| (x - mean) * (x - mean)).ok()?.sqrt()))
        };
        Some(Simulated { runs: distribution.kept()?, figures: figures(), has_truths: weights.are_all(Kind::Boolean) })
    }

    /// How far from the truth `estimate` may be, if it is this simulation's mean, its sd or a share of its runs.
    fn reach(self, estimate: f64, truth: f64) -> Option<f64> {
        let hits = estimate * self.runs;
        match self.figures.filter(|_| !self.has_truths) {
            Some((mean, sd)) if is_rounded(estimate, mean) || is_rounded(estimate, sd) => {
                Some(7.0 * sd / self.runs.max(FEWEST_RUNS).sqrt())
            }
            _ => ((0.0..=1.0).contains(&estimate) && is_rounded(hits, hits.round()))
                .then(|| share_reach(truth, self.runs)),
        }
    }
}

fn is_rounded(a: f64, b: f64) -> bool {
    // Cancellation leaves a little of what should be 0, as in `sin(pi)`.
    (a - b).abs() <= if a == 0.0 || b == 0.0 { 1e-12 } else { ROUNDING * a.abs().max(b.abs()) }
}

/// Bernstein's bound on how far the share of so many runs strays from its chance.
fn share_reach(chance: f64, runs: f64) -> f64 {
    let (variance, runs) = ((chance * (1.0 - chance)).max(0.0), runs.max(FEWEST_RUNS));
    if variance == 0.0 { 0.0 } else { (2.0 * SURPRISE * variance / runs).sqrt() + 2.0 * SURPRISE / (3.0 * runs) }
}

/// `simulations` are those so far, of which a real may be a figure.
pub fn is_near(a: &Value, b: &Value, tolerance: Option<&Value>, simulations: &[Simulated]) -> Result<bool> {
    let as_mean = |distribution: &Distribution, number| {
        is_near(&distribution.mean()?, number, tolerance, Simulated::of(distribution).as_slice())
    };
    match (a.as_distribution(), b.as_distribution(), a.kind(), b.kind()) {
        (Some(a), Some(b), ..) => Ok(are_alike(a, b, tolerance.map(Value::to_f64).transpose()?)),
        (Some(distribution), _, _, Kind::Number) => as_mean(distribution, b),
        (_, Some(distribution), Kind::Number, _) => as_mean(distribution, a),
        (.., Kind::Number, Kind::Number) => {
            let (x, y) = (a.number()?.into_ratio(), b.number()?.into_ratio());
            if let Some(tolerance) = tolerance {
                return Ok((x - y).abs() <= tolerance.number()?.into_ratio());
            }
            let (x, y) = (ratio_to_f64(&x), ratio_to_f64(&y));
            let reach = |value: &Value, own, other| {
                let mut latest_first = simulations.iter().rev().filter(|_| value.is_real());
                latest_first.find_map(|simulation| simulation.reach(own, other)).unwrap_or(0.0)
            };
            let are_finite = x.is_finite() && y.is_finite();
            Ok(equal(a, b) || are_finite && (is_rounded(x, y) || (x - y).abs() <= reach(a, x, y) + reach(b, y, x)))
        }
        (.., Kind::List, Kind::List) => {
            let (a, b) = (a.sequence()?.items()?, b.sequence()?.items()?);
            let mut pairs = a.iter().zip(b.iter());
            pairs.try_fold(a.len() == b.len(), |so_far, (a, b)| Ok(so_far && is_near(a, b, tolerance, simulations)?))
        }
        _ => Err(error(format!("`near` cannot compare {} with {}", described(a), described(b)))
            .maybe_hint(slips::conversion_hint(a).or(slips::conversion_hint(b)))),
    }
}

/// The right answer, if `own` is a decimal that rounds it or cuts it short. `right` may be its seal.
pub fn unrounded(own: &Value, right: &Value) -> Option<Value> {
    const MOST_DENOMINATOR: u32 = 50_000;
    const MOST_TRIES: usize = 5_000;
    let ratio = own.as_number().filter(|_| !own.is_real())?.into_ratio();
    let places = format::decimal_places(&ratio).filter(|places| (2..30).contains(places))?;
    let (figure, step) = (ratio_to_f64(&ratio), libm::pow(10.0, -(places as f64)));
    // With a single digit, as in 0.05, it is as likely a guess.
    let rounds = |exact: f64| {
        figure.abs() > 9.5 * step && (-0.501..0.999).contains(&((exact - figure) * figure.signum() / step))
    };
    let Some(code) = right.as_text() else { return right.as_f64().is_some_and(rounds).then(|| right.clone()) };
    let nearest = (2..MOST_DENOMINATOR).map(|bottom| (libm::round(figure * f64::from(bottom)), bottom));
    let fractions = nearest.filter(|&(top, bottom)| rounds(top / f64::from(bottom))).take(MOST_TRIES);
    let values =
        fractions.map(|(top, bottom)| Value::exact(RBig::from(top as i64) / RBig::from(bottom), NumberStyle::Plain));
    values.flatten().find(|value| seals::code_of(value).is_ok_and(|own| own == code))
}

/// Each outcome of either distribution, in order, with its weight in both.
fn side_by_side<'d>(a: &'d Distribution, b: &'d Distribution) -> impl Iterator<Item = (&'d Value, [&'d UBig; 2])> {
    static NONE: UBig = UBig::ZERO;
    let (mut left, mut right) = (a.weights.entries.iter().peekable(), b.weights.entries.iter().peekable());
    std::iter::from_fn(move || {
        let next = [left.peek(), right.peek()].into_iter().flatten().map(|&(outcome, _)| outcome);
        let outcome = next.min_by(|a, b| compare(a, b))?;
        let weights = [&mut left, &mut right].map(|side| side.next_if(|(own, _)| equal(own, outcome)));
        Some((outcome, weights.map(|entry| entry.map_or(&NONE, |(_, weight)| weight))))
    })
}

fn are_alike(a: &Distribution, b: &Distribution, tolerance: Option<f64>) -> bool {
    // Dvoretzky, Kiefer and Wolfowitz bound the running totals, which shows a shift that no one outcome does.
    let drift = |of: &Distribution| of.kept().map_or(ROUNDING, |runs| (SURPRISE / 2.0 / runs.max(FEWEST_RUNS)).sqrt());
    let mut running = 0.0;
    side_by_side(a, b).all(|(_, [own, other])| {
        let (x, y) = (share(own, &a.weights.total), share(other, &b.weights.total));
        running += x - y;
        let reach = match (a.kept(), b.kept()) {
            (Some(runs), None) => share_reach(y, runs),
            (None, Some(runs)) => share_reach(x, runs),
            _ => 1.0,
        };
        match tolerance {
            Some(tolerance) => (x - y).abs() <= tolerance + f64::EPSILON,
            None => (x - y).abs() <= reach + ROUNDING && running.abs() <= drift(a) + drift(b),
        }
    })
}

/// The outcome that best shows how two distributions differ, with its weight in each: one that only one of them can
/// give, or else the one whose chances are furthest apart.
pub fn telling_outcome<'d>(a: &'d Distribution, b: &'d Distribution) -> Option<(&'d Value, [&'d UBig; 2])> {
    // What a simulation or the start of an endless experiment has not met may still be possible.
    let rules_out =
        |of: &Distribution, weight: &UBig| weight.is_zero() && of.kept().is_none() && of.unexplored() == 0.0;
    let strength = |&(_, [own, other]): &(&Value, [&UBig; 2])| {
        let gap = (share(own, &a.weights.total) - share(other, &b.weights.total)).abs();
        (rules_out(a, own) || rules_out(b, other), gap)
    };
    let differing = side_by_side(a, b).filter(|(_, [own, other])| *own * &b.weights.total != *other * &a.weights.total);
    differing.reduce(|best, next| if strength(&next) > strength(&best) { next } else { best })
}
