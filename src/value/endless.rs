//! The figures of a distribution with endlessly many outcomes. One that was derived is a fraction. Any other comes
//! from two tables that were cut off at different depths, and is refused unless they agree on it.

use super::distribution::{Distribution, Method};
use super::format::brief;
use super::number::share;
use super::weights::Weights;
use super::{Kind, Value, compare, equal};
use crate::diagnostic::{Diagnostic, Result, error};
use dashu_int::UBig;
use std::cmp::Ordering;

/// A figure has settled when two depths agree to this share of its size.
const TOLERANCE: f64 = 1e-9;

/// What is known exactly.
#[derive(Clone, Debug)]
pub struct Derived {
    pub mean: Option<Value>,
    pub variance: Option<Value>,
    /// No outcome is below the first, or above the second.
    pub bounds: [Option<Value>; 2],
    /// The outcomes whose chances are known as fractions. Its total also counts all the others.
    pub head: Weights,
    /// What `exact` needs in order to answer a further question about the experiment.
    pub recipe: Value,
    /// Whether that is worth doing for a chance that the table already has as a real.
    pub may_have_fractions: bool,
}

impl Derived {
    pub fn nothing() -> Derived {
        let head = Weights { total: UBig::ONE, ..Weights::new([]) };
        Derived {
            mean: None,
            variance: None,
            bounds: [None, None],
            head,
            recipe: Value::None,
            may_have_fractions: false,
        }
    }
}

fn real(value: &Value) -> f64 {
    value.as_number().map_or(f64::NAN, |number| number.to_f64())
}

fn agree(fine: f64, rough: f64) -> bool {
    (fine - rough).abs() <= TOLERANCE * fine.abs()
}

/// Whether gains and losses each have a mean. Without that there is none, however neatly they cancel.
fn is_summable(fine: &Weights, coarse: &Weights) -> bool {
    let size = |weights: &Weights| weights.real_mean_of(f64::abs).unwrap_or(f64::NAN);
    agree(size(fine), size(coarse))
}

/// Whether there is a mean, but it is so small beside the outcomes that these depths do not show it.
pub fn hides_its_mean(fine: &Weights, coarse: &Weights) -> bool {
    let means = fine.mean().ok().zip(coarse.mean().ok());
    means.is_some_and(|(mean, rough)| !agree(real(&mean), real(&rough))) && is_summable(fine, coarse)
}

pub(super) fn settled(
    name: &str,
    fine: &Weights,
    coarse: &Weights,
    figure: fn(&Weights) -> Result<Value>,
) -> Result<Value> {
    let (value, rough) = (figure(fine)?, figure(coarse)?);
    let gap = (real(&value) - real(&rough)).abs();
    let hint = format!("it may have no {name}: try `median(d)`, or cap the values with `min`");
    match (is_summable(fine, coarse), agree(real(&value), real(&rough))) {
        (true, true) => Value::real(real(&value)),
        // What is left of a mean of 0 is noise from the cut, and shrinks with it.
        (true, _) if gap <= TOLERANCE => Value::real(if real(&value).abs() <= gap { 0.0 } else { real(&value) }),
        (false, true) => {
            Err(error(format!("the {name} does not settle: the gains and the losses both grow without end")).hint(hint))
        }
        _ => {
            let [rough, value] = [rough, value].map(|figure| Value::real(real(&figure)).unwrap_or(figure));
            Err(unsettled(name, &rough, &value).hint(hint))
        }
    }
}

pub(super) fn unsettled(name: &str, rough: &Value, fine: &Value) -> Diagnostic {
    error(format!("the {name} does not settle: it keeps changing as more of this endless experiment is explored"))
        .note(format!("it was {} at one depth, and {} at a greater one", brief(rough), brief(fine)))
}

impl Distribution {
    /// The least or the greatest outcome. No depth can show that there is none further out, so it needs a proof.
    pub(super) fn extreme(&self, is_greatest: bool) -> Result<Value> {
        let found = &self.weights.entries[if is_greatest { self.weights.entries.len() - 1 } else { 0 }].0;
        let bound = self.derived.as_ref().and_then(|derived| derived.bounds[is_greatest as usize].as_ref());
        let is_last_truth = self.weights.are_all(Kind::Boolean) && *found == is_greatest.into();
        if !matches!(self.method, Method::Cut { .. }) || is_last_truth || bound.is_some_and(|bound| equal(bound, found))
        {
            return Ok(found.clone());
        }
        let (name, level) = if is_greatest { ("maximum", "0.999") } else { ("minimum", "0.001") };
        Err(error(format!("the {name} does not settle: this experiment has no end, and may have no {name}"))
            .note(format!("the furthest outcome that was found is {}", brief(found)))
            .hint(format!("try `quantile(d, {level})`")))
    }

    /// The fraction for a row of a table: the outcomes that have `weight`, after those that have `before`.
    pub fn derived_chance(&self, before: &UBig, weight: &UBig) -> Option<Value> {
        let (head, entries) = (&self.derived.as_ref()?.head, &self.weights.entries);
        let [start, end] =
            [before, &(before + weight)].map(|so_far| self.cumulative().partition_point(|total| total <= so_far));
        let known =
            |rows: &[(Value, UBig)]| rows.iter().map(|(outcome, _)| head.weight_of(outcome)).sum::<Option<UBig>>();
        let others =
            || known(&entries[..start]).zip(known(&entries[end..])).map(|(below, above)| &head.total - below - above);
        Value::fraction(known(&entries[start..end]).or_else(others)?, head.total.clone()).ok()
    }

    /// Tables that were cut off in different places are equal if nothing that they have explored tells them apart.
    pub(super) fn order_of_endless(&self, other: &Distribution) -> Option<Ordering> {
        let slack = 4.0 * (self.unexplored() + other.unexplored());
        let (mine, theirs) = (&self.weights, &other.weights);
        let differing = |outcome: &&Value| {
            let [a, b] = [(mine, theirs), (theirs, mine)]
                .map(|(own, rival)| own.weight_of(outcome).unwrap_or(&UBig::ZERO) * &rival.total);
            let gap = if a > b { &a - &b } else { &b - &a };
            (share(&gap, &(&mine.total * &theirs.total)) > slack).then(|| a.cmp(&b))
        };
        let mut outcomes: Vec<&Value> = mine.outcomes().chain(theirs.outcomes()).filter(|_| slack > 0.0).collect();
        outcomes.sort_by(|a, b| compare(a, b));
        let means =
            [self, other].map(|distribution| distribution.derived.as_ref().and_then(|derived| derived.mean.as_ref()));
        let by_mean = means[0].zip(means[1]).map_or(Ordering::Equal, |(a, b)| compare(a, b));
        (slack > 0.0).then(|| outcomes.iter().find_map(differing).unwrap_or(by_mean))
    }
}
