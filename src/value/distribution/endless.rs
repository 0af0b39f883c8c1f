//! The figures of a distribution with endlessly many outcomes. One that was derived is a fraction. Any other comes
//! from a table that was cut off, and is refused unless what is unexplored is shown to be too little to matter.

use super::{Distribution, Method};
use crate::diagnostic::{Diagnostic, Result, error};
use crate::value::format::brief;
use crate::value::number::{ratio_to_f64, share};
use crate::value::weights::Weights;
use crate::value::{Kind, Value, compare, equal};
use dashu_base::EstimatedLog2;
use dashu_int::UBig;
use std::cmp::Ordering;

/// The share of its size to which a figure must be right.
const TOLERANCE: f64 = 1e-9;
/// Each depth must add this many bits less than the one before.
const LEAST_SHRINKING: f64 = 7.0;

/// A figure's name, the power of the outcomes in it, and how it is worked out.
pub type Moment = (&'static str, i32, fn(&Weights) -> Result<Value>);
pub const MEAN: Moment = ("mean", 1, Weights::mean);
pub const VARIANCE: Moment = ("variance", 2, Weights::variance);

/// What is known exactly.
#[derive(Clone, Debug, Default)]
pub struct Derived {
    pub mean: Option<Value>,
    pub variance: Option<Value>,
    /// No outcome is below the first, or above the second.
    pub bounds: [Option<Value>; 2],
    /// A size that the code shows an unexplored outcome may have. Infinite if the table stops short of a number that
    /// the code compares with, since anything may happen there.
    pub furthest: f64,
    /// The outcomes whose chances are known as fractions. Its total also counts all the others.
    pub head: Weights,
    /// What `exact` needs in order to answer a further question about the experiment.
    pub recipe: Value,
    /// Whether that is worth doing for a chance that the table already has as a real.
    pub may_have_fractions: bool,
}

fn real(value: &Value) -> f64 {
    value.as_number().map_or(f64::NAN, |number| number.to_f64())
}

fn agree(fine: f64, rough: f64) -> bool {
    (fine - rough).abs() <= TOLERANCE * fine.abs()
}

/// Whether what the outermost outcomes add to a moment shrinks geometrically. With 2^-120 unexplored, those from 2^-120
/// to 2^-80 of the weight are held against those from 2^-80 to 2^-40. In the St Petersburg game each lot adds 40.
fn shrinks(weights: &Weights, unexplored: f64, power: i32) -> bool {
    let number = |outcome: &Value| Some(outcome.summand().ok()?.as_number()?.into_ratio());
    let Some(middle) = number(weights.quantile(&dashu_ratio::RBig::from_parts(1.into(), 2u8.into()))) else {
        return true;
    };
    let far = |(outcome, weight): (&Value, &UBig)| {
        let distance = number(outcome)? - &middle;
        Some((
            if distance.is_zero() { f64::NEG_INFINITY } else { distance.log2_est().into() },
            share(weight, &weights.total),
        ))
    };
    let mut outcomes: Vec<(f64, f64)> = weights.iter().filter_map(far).collect();
    outcomes.sort_by(|a, b| b.0.total_cmp(&a.0));
    // In bits, since the outcomes may be beyond the range of a real.
    let added = |from: f64, to: f64| {
        let (mut beyond, mut parts) = (0.0, Vec::new());
        for (distance, chance) in &outcomes {
            let within = f64::min(beyond + chance, to) - from.max(beyond);
            parts.extend((within > 0.0).then(|| f64::from(power) * distance + libm::log2(within)));
            beyond += chance;
        }
        let most = parts.iter().copied().fold(f64::MIN, f64::max);
        most + libm::log2(parts.iter().map(|part| libm::exp2(part - most)).sum())
    };
    let third = libm::cbrt(unexplored);
    added(0.0, third * third) <= added(third * third, third) - LEAST_SHRINKING
}

impl Distribution {
    /// The most by which a moment may be off, if that can be told. It is proved if the outcomes have bounds.
    fn error_of(&self, (_, power, figure): Moment, value: f64, coarse: &Weights) -> Option<f64> {
        let (derived, unexplored) = (self.derived.as_deref(), self.unexplored());
        if let Some([Some(least), Some(greatest)]) = derived.map(|derived| &derived.bounds) {
            let width = ratio_to_f64(&(greatest.as_number()?.into_ratio() - least.as_number()?.into_ratio()));
            return Some((0..power).fold(unexplored, |error, _| error * width));
        }
        let hinted = (0..power).fold(unexplored, |error, _| error * derived.map_or(0.0, |derived| derived.furthest));
        shrinks(&self.weights, unexplored, power).then_some(hinted + (value - real(&figure(coarse).ok()?)).abs())
    }

    /// Whether going deeper would add nothing to its mean, or to its chance if it is of a truth.
    pub fn is_resolved(&self) -> bool {
        let Method::Cut { coarse, .. } = &self.method else { return true };
        if self.weights.are_all(Kind::Boolean) {
            return [Value::False, Value::True]
                .iter()
                .all(|truth| self.resolves(self.weights.weight_of(truth).unwrap_or(&UBig::ZERO)));
        }
        let mean =
            self.weights.mean().ok().filter(|_| self.derived.as_ref().is_none_or(|derived| derived.mean.is_none()));
        mean.is_none_or(|mean| {
            self.error_of(MEAN, real(&mean), coarse).is_some_and(|error| error <= TOLERANCE * real(&mean).abs())
        })
    }

    pub(super) fn settled_moment(&self, moment @ (name, power, figure): Moment, coarse: &Weights) -> Result<Value> {
        if self.weights.are_all(Kind::Boolean) && power == 1 {
            return self.sure_chance_of(self.weights.weight_of(&Value::True).unwrap_or(&UBig::ZERO));
        }
        let (value, rough) = (figure(&self.weights)?, figure(coarse)?);
        let size = || self.weights.real_mean_of(|outcome| libm::pow(outcome.abs(), power.into())).unwrap_or(0.0);
        let hint = format!("it may have no {name}: try `median(d)`, or cap the values with `min`");
        match self.error_of(moment, real(&value), coarse) {
            Some(error) if error <= TOLERANCE * real(&value).abs() => Value::real(real(&value)),
            // What is left of gains and losses that cancel is noise from the cut, and shrinks with it.
            Some(error) if error <= TOLERANCE * size().min(1.0) => {
                Value::real(if real(&value).abs() <= error { 0.0 } else { real(&value) })
            }
            _ if !agree(real(&value), real(&rough)) => {
                let [rough, value] = [rough, value].map(|figure| Value::real(real(&figure)).unwrap_or(figure));
                Err(unsettled(name, &rough, &value).hint(hint))
            }
            None => {
                Err(error(format!("the {name} does not settle: ever rarer outcomes keep adding as much to it"))
                    .hint(hint))
            }
            Some(_) => Err(error(format!(
                "the {name} does not settle: an outcome that is too rare to be explored may be large enough to matter"
            ))
            .hint("cap the values with `min`, or work out the rare case by itself")),
        }
    }

    /// A chance that was asked for, which is never 0 unless the outcome cannot happen.
    pub fn sure_chance_of(&self, weight: &UBig) -> Result<Value> {
        let chance = self.chance_of(weight)?;
        if chance.is_real() && real(&chance) == 0.0 && (!weight.is_zero() || matches!(self.method, Method::Cut { .. }))
        {
            return Err(error("this chance is too small to work out, and cannot be shown to be 0")
                .hint("ask about an outcome that is less far out")
                .note(format!("it is below 1e{}", libm::ceil(libm::log10(self.unexplored().max(1e-308))) + 1.0)));
        }
        Ok(chance)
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
    pub fn order_of_endless(&self, other: &Distribution) -> Option<Ordering> {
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
