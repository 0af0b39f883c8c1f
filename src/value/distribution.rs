//! The result of an experiment. A figure is a fraction only if it is exact, and is refused if it has not settled.

use super::containers::Extent;
mod endless;

pub use endless::Derived;

use super::memo::{Figure, Figures};
use super::number::{share, square_root};
use super::sums::{Precision, Statistic, Weighted};
use super::weights::Weights;
use super::{Kind, Object, Value, curves, equal};
use crate::diagnostic::Result;
use dashu_int::UBig;
use dashu_ratio::RBig;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

/// An endless experiment is followed until less than this share of what it keeps is unexplored.
pub const MOST_UNEXPLORED: f64 = 1e-15;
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
    /// Only with `Method::Cut`, or in bins.
    pub derived: Option<Box<Derived>>,
    /// What this stands for in a table, if its outcomes are bins: pairs of ends, with `none` for an open end.
    pub unbinned: Option<Value>,
    pub(super) extent: Extent,
    pub(super) memo: Figures,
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
        Distribution::endless(name, weights, method, None)
    }

    pub fn endless(name: String, weights: Weights, method: Method, derived: Option<Box<Derived>>) -> Result<Value> {
        let extent = Extent::around(weights.outcomes());
        extent.check()?;
        let distribution = Distribution {
            name,
            weights,
            method,
            derived,
            unbinned: None,
            extent,
            memo: Figures::default(),
            cumulative: OnceLock::new(),
        };
        Ok(Object::Distribution(Box::new(distribution)).into())
    }

    pub fn renamed(&self, name: String) -> Result<Value> {
        Distribution::endless(name, self.weights.clone(), self.method.clone(), self.derived.clone())
    }

    pub fn in_bins(name: String, weights: Weights, unbinned: &Value, derived: Option<Box<Derived>>) -> Result<Value> {
        let method = unbinned
            .as_distribution()
            .filter(|own| own.kept().is_some())
            .map_or(Method::Rounded, |own| own.method.clone());
        let mut value = Distribution::endless(name, weights, method, derived)?;
        if let Some(Object::Distribution(binned)) = value.object_mut() {
            binned.unbinned = Some(unbinned.clone());
        }
        Ok(value)
    }

    /// The distribution that has its mean and its spread.
    pub fn for_figures(&self) -> &Distribution {
        self.unbinned.as_ref().and_then(Value::as_distribution).unwrap_or(self)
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
        if self.resolves(weight) {
            return Value::real(chance);
        }
        // Digits finer than the unexplored part would be noise.
        let step = libm::exp10(libm::ceil(libm::log10(self.unexplored())) + 1.0);
        Value::real(libm::round(chance / step) * step)
    }

    /// Whether enough has been explored for all the digits of this weight's chance.
    pub fn resolves(&self, weight: &UBig) -> bool {
        share(weight, &self.weights.total) >= self.unexplored() * 1e13
    }

    /// The chance of one of its outcomes, if that is known exactly.
    pub fn fraction_of(&self, outcome: &Value, weight: &UBig) -> Option<Value> {
        match &self.derived {
            Some(derived) => Value::fraction(derived.head.weight_of(outcome)?.clone(), derived.head.total.clone()).ok(),
            None => self.chance_of(weight).ok().filter(|_| self.method == Method::Exact),
        }
    }

    pub fn mean(&self) -> Result<Value> {
        self.memo.get_or(Figure::Mean, || match self.method {
            _ if let Some(mean) = self.derived.as_ref().and_then(|derived| derived.mean.clone()) => Ok(mean),
            Method::Cut { ref coarse, .. } => self.settled_moment(endless::MEAN, coarse),
            _ => self.as_precise(self.weights.iter().mean(self.precision())?).value(),
        })
    }

    pub fn variance(&self) -> Result<Value> {
        self.memo.get_or(Figure::Variance, || match self.method {
            _ if let Some(variance) = self.derived.as_ref().and_then(|derived| derived.variance.clone()) => {
                Ok(variance)
            }
            Method::Cut { ref coarse, .. } => self.settled_moment(endless::VARIANCE, coarse),
            _ => self.as_precise(self.weights.iter().variance(self.precision())?).value(),
        })
    }

    /// Not the root of `variance`, which may be beyond the range of a real when this is not.
    pub fn sd(&self) -> Result<Value> {
        self.memo.get_or(Figure::Sd, || match self.method {
            _ if self.unbinned.is_some() => Value::real(self.variance()?.to_f64()?.sqrt()),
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

    /// An outcome picked by `pick`, which must pick the same at both depths.
    fn settled(&self, name: &str, pick: impl Fn(&Weights, f64) -> &Value) -> Result<Value> {
        let fine = pick(&self.weights, self.slack(self.unexplored()));
        if let Method::Cut { coarse, coarse_unexplored, .. } = &self.method {
            let rough = pick(coarse, self.slack(*coarse_unexplored));
            if !equal(rough, fine) {
                return Err(
                    endless::unsettled(name, rough, fine).hint("the outcomes have no end: try `quantile(d, 0.999)`")
                );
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
        } else if level.is_zero() || level.is_one() {
            return self.extreme(level.is_one());
        }
        self.settled("quantile", |weights, slack| {
            weights.quantile(&(level - RBig::try_from(slack).unwrap_or_default()))
        })
    }

    pub fn mode(&self) -> Result<Value> {
        self.settled("mode", |weights, slack| {
            let slack = RBig::try_from(slack).unwrap_or_default() * &weights.total;
            weights.mode(&slack.ceil().try_into().unwrap_or_default())
        })
    }

    pub fn min(&self) -> Result<Value> {
        self.extreme(false)
    }

    pub fn max(&self) -> Result<Value> {
        self.extreme(true)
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
        Some(
            sd * RBig::try_from(curves::distance_to_tail(0.025, |t| curves::t_cdf(t, freedom)) / freedom.sqrt())
                .ok()?,
        )
    }
}
