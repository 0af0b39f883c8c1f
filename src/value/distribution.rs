//! The result of an experiment. A figure is a fraction only if it is exact, and is refused if it has not settled.

use super::containers::Extent;
use super::format::brief;
use super::memo::{Figure, Memo};
use super::number::{share, square_root};
use super::sums::{Precision, Statistic, Weighted};
use super::weights::Weights;
use super::{Kind, Object, Value, equal};
use crate::diagnostic::{Diagnostic, Result, error};
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

/// An endless experiment is followed until less than this share of what it keeps is unexplored.
pub const MOST_UNEXPLORED: f64 = 1e-15;
/// A figure has settled when two depths agree to this share of its size.
pub const TOLERANCE: f64 = 1e-9;
/// The normal quantile for a 95% interval.
const Z: f64 = 1.959963984540054;

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Exact,
    /// Exact, but for a chance that was a real to begin with.
    Rounded,
    /// Endless, and followed to two depths. `unexplored` is relative to what was kept.
    Cut {
        unexplored: f64,
        coarse: Weights,
        coarse_unexplored: f64,
    },
    /// The weights are counts, and their total is the number of runs that `given` kept.
    Trials {
        runs: u64,
    },
}

#[derive(Clone, Debug)]
pub struct Distribution {
    pub name: String,
    /// Never empty.
    pub weights: Weights,
    pub method: Method,
    pub(super) extent: Extent,
    pub(super) memo: Memo,
    cumulative: OnceLock<Vec<UBig>>,
}

impl PartialEq for Distribution {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.weights, &self.method) == (&other.name, &other.weights, &other.method)
    }
}

impl Eq for Distribution {}

impl Hash for Distribution {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.name, &self.weights.total, self.weights.entries.first()).hash(hasher);
    }
}

impl Distribution {
    pub fn value(name: String, weights: Weights, method: Method) -> Result<Value> {
        let extent = Extent::around(weights.outcomes());
        extent.check()?;
        let distribution =
            Distribution { name, weights, method, extent, memo: Memo::default(), cumulative: OnceLock::new() };
        Ok(Object::Distribution(Box::new(distribution)).into())
    }

    /// The running totals of the weights, for drawing from.
    pub fn cumulative(&self) -> &[UBig] {
        self.cumulative.get_or_init(|| {
            let add = |so_far: &mut UBig, (_, weight): &(Value, UBig)| {
                *so_far += weight;
                Some(so_far.clone())
            };
            self.weights.entries.iter().scan(UBig::ZERO, add).collect()
        })
    }

    pub fn unexplored(&self) -> f64 {
        if let Method::Cut { unexplored, .. } = self.method { unexplored } else { 0.0 }
    }

    /// The number of runs that count, if this is a simulation.
    pub fn kept(&self) -> Option<f64> {
        matches!(self.method, Method::Trials { .. }).then(|| share(&self.weights.total, &UBig::ONE))
    }

    pub fn chance_of(&self, weight: &UBig) -> Result<Value> {
        if self.method == Method::Exact {
            return Value::fraction(weight.clone(), self.weights.total.clone());
        }
        let chance = share(weight, &self.weights.total);
        if chance >= self.unexplored() * 1e13 {
            return Value::real(chance);
        }
        // Digits finer than the unexplored part would be noise.
        let step = libm::exp10(libm::ceil(libm::log10(self.unexplored())) + 1.0);
        Value::real(libm::round(chance / step) * step)
    }

    pub fn mean(&self) -> Result<Value> {
        self.memo.get_or(Figure::Mean, || match self.method {
            Method::Cut { .. } => self.figure("mean", Weights::mean, |weights| weights.real_mean_of(f64::abs)),
            _ => self.as_precise(self.weights.iter().mean(self.precision())?).value(),
        })
    }

    pub fn variance(&self) -> Result<Value> {
        self.memo.get_or(Figure::Variance, || match self.method {
            Method::Cut { .. } => self.figure("variance", Weights::variance, |weights| weights.variance()?.to_f64()),
            _ => self.as_precise(self.weights.iter().variance(self.precision())?).value(),
        })
    }

    /// Not the root of `variance`, which may be beyond the range of a real when this is not.
    pub fn sd(&self) -> Result<Value> {
        self.memo.get_or(Figure::Sd, || match self.method {
            Method::Cut { .. } => Value::real(self.variance()?.to_f64()?.sqrt()),
            _ => self.as_precise(self.weights.iter().variance(Precision::Ample)?).root(),
        })
    }

    fn precision(&self) -> Precision {
        if self.method == Method::Exact { Precision::Exact } else { Precision::Ample }
    }

    /// An estimate is a real, however exact the outcomes.
    fn as_precise(&self, figure: Statistic) -> Statistic {
        Statistic { style: figure.style.filter(|_| self.method == Method::Exact), ..figure }
    }

    fn figure(
        &self,
        name: &str,
        figure: fn(&Weights) -> Result<Value>,
        size: fn(&Weights) -> Result<f64>,
    ) -> Result<Value> {
        let value = figure(&self.weights)?;
        let Method::Cut { coarse, .. } = &self.method else { return Ok(value) };
        let rough = figure(coarse)?;
        let approximate = |value: &Value| value.as_number().map_or(f64::NAN, |number| number.to_f64());
        let (fine, size) = (approximate(&value), size(&self.weights).unwrap_or(f64::NAN));
        let gap = (fine - approximate(&rough)).abs();
        if gap <= TOLERANCE * size {
            // What is left of a mean of 0 is noise from the cut.
            Value::real(if fine.abs() <= gap.max(1e-15 * size) { 0.0 } else { fine })
        } else {
            let (rough, fine) = (Value::real(approximate(&rough)).unwrap_or(rough), Value::real(fine).unwrap_or(value));
            Err(unsettled(name, &rough, &fine)
                .hint(format!("it may have no {name}: try `median(d)`, or cap the values with `min`")))
        }
    }

    /// An outcome picked by `pick`, which must pick the same at both depths.
    pub fn settled(&self, name: &str, pick: impl Fn(&Weights, f64) -> &Value) -> Result<Value> {
        let fine = pick(&self.weights, self.slack(self.unexplored()));
        if let Method::Cut { coarse, coarse_unexplored, .. } = &self.method {
            let rough = pick(coarse, self.slack(*coarse_unexplored));
            if !equal(rough, fine) {
                return Err(unsettled(name, rough, fine).hint("the outcomes have no end: try `quantile(d, 0.999)`"));
            }
        }
        Ok(fine.clone())
    }

    /// By how much a share of the weight may be off, so that a true tie is still seen as one.
    fn slack(&self, unexplored: f64) -> f64 {
        if self.method == Method::Rounded { f64::EPSILON } else { 2.0 * unexplored }
    }

    pub fn quantile(&self, level: &RBig) -> Result<Value> {
        if matches!(self.method, Method::Exact | Method::Trials { .. }) {
            let needed = UBig::try_from((level * &self.weights.total).ceil()).unwrap_or_default();
            return Ok(self.weights.entries[self.cumulative().partition_point(|so_far| *so_far < needed)].0.clone());
        }
        self.settled("quantile", |weights, slack| {
            let slack = if level.is_one() { RBig::ZERO } else { RBig::try_from(slack).unwrap_or_default() };
            weights.quantile(&(level - slack))
        })
    }

    pub fn mode(&self) -> Result<Value> {
        self.settled("mode", |weights, slack| {
            let slack = RBig::try_from(slack).unwrap_or_default() * &weights.total;
            weights.mode(&slack.ceil().try_into().unwrap_or_default())
        })
    }

    pub fn min(&self) -> Result<Value> {
        self.settled("minimum", |weights, _| &weights.entries[0].0)
    }

    pub fn max(&self) -> Result<Value> {
        self.settled("maximum", |weights, _| &weights.entries[weights.entries.len() - 1].0)
    }

    /// Wilson's 95% interval for the chance behind `weight`, which is never empty, even for no hits.
    pub fn chance_interval(&self, weight: &UBig) -> Option<(f64, f64)> {
        let (runs, chance) = (self.kept()?, share(weight, &self.weights.total));
        let centre = (chance + Z * Z / (2.0 * runs)) / (1.0 + Z * Z / runs);
        let reach = Z / (1.0 + Z * Z / runs) * (chance * (1.0 - chance) / runs + Z * Z / (4.0 * runs * runs)).sqrt();
        let low = if weight.is_zero() { 0.0 } else { centre - reach };
        Some((low, if *weight == self.weights.total { 1.0 } else { centre + reach }))
    }

    /// The 95% interval for the mean of a simulation of two runs or more.
    pub fn mean_interval(&self) -> Option<(f64, f64)> {
        if self.weights.are_all(Kind::Boolean) {
            return self.chance_interval(self.weights.weight_of(&Value::True).unwrap_or(&UBig::ZERO));
        }
        let (mean, reach) = (self.mean().ok()?.as_f64()?, super::number::ratio_to_f64(&self.mean_reach()?));
        Some((mean - reach, mean + reach)).filter(|(low, high)| (high - low).is_finite())
    }

    /// Half the width of that interval.
    pub fn mean_reach(&self) -> Option<RBig> {
        let freedom = self.kept().filter(|&runs| runs >= 2.0)? - 1.0;
        let (sd, _) = square_root(&self.weights.iter().variance(Precision::Ample).ok()?.ratio);
        Some(sd * RBig::try_from(student_quantile(freedom) / freedom.sqrt()).ok()?)
    }
}

/// The 97.5% quantile of Student's t: a table for few degrees of freedom, then Fisher's expansion.
fn student_quantile(freedom: f64) -> f64 {
    const FIRST: [f64; 8] = [12.7062, 4.30265, 3.18245, 2.77645, 2.57058, 2.44691, 2.36462, 2.30600];
    let square = Z * Z;
    let terms = [
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
    ];
    let expansion = || Z * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / freedom));
    FIRST.get(freedom as usize - 1).copied().unwrap_or_else(expansion)
}

fn unsettled(name: &str, rough: &Value, fine: &Value) -> Diagnostic {
    error(format!("the {name} does not settle: it keeps changing as more of this endless experiment is explored"))
        .note(format!("it was {} at one depth, and {} at a greater one", brief(rough), brief(fine)))
}
