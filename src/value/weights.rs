//! Sorted outcomes with whole-number weights, and the figures that follow from them. Knows nothing of how
//! precise the weights are.

use super::number::share;
use super::sums::{Precision, Weighted};
use super::{Kind, Value, equal, sort_order};
use crate::diagnostic::Result;
use dashu_int::UBig;
use dashu_ratio::RBig;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Weights {
    /// Ascending, without equal outcomes and without zero weights.
    pub entries: Vec<(Value, UBig)>,
    pub total: UBig,
}

/// None of the outcomes of a certainty.
impl Default for Weights {
    fn default() -> Weights {
        Weights { entries: Vec::new(), total: UBig::ONE }
    }
}

impl Weights {
    pub fn new(entries: impl IntoIterator<Item = (Value, UBig)>) -> Weights {
        let mut entries: Vec<_> = entries.into_iter().filter(|(_, weight)| !weight.is_zero()).collect();
        entries.sort_unstable_by(|a, b| sort_order(&a.0, &b.0));
        entries.dedup_by(|later, kept| {
            let is_same = equal(&later.0, &kept.0);
            if is_same {
                *kept = (std::mem::take(&mut later.0), &kept.1 + &later.1);
            }
            is_same
        });
        Weights { total: entries.iter().map(|(_, weight)| weight).sum(), entries }
    }

    /// Each item of a list with a weight of one.
    pub fn of_items(items: &[Value]) -> Weights {
        Weights::new(items.iter().map(|item| (item.clone(), UBig::ONE)))
    }

    pub fn outcomes(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.entries.iter().map(|(outcome, _)| outcome)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Value, &UBig)> {
        self.entries.iter().map(|(outcome, weight)| (outcome, weight))
    }

    pub fn are_all(&self, kind: Kind) -> bool {
        [self.outcomes().next(), self.outcomes().next_back()].into_iter().flatten().all(|end| end.kind() == kind)
    }

    pub fn weight_of(&self, outcome: &Value) -> Option<&UBig> {
        let index = self.entries.binary_search_by(|(other, _)| super::compare(other, outcome)).ok()?;
        Some(&self.entries[index].1)
    }

    pub fn real_mean_of(&self, term: impl Fn(f64) -> f64) -> Result<f64> {
        // Kahan's summation: ten million terms would otherwise blur the twelfth digit.
        let (mut sum, mut lost) = (0.0, 0.0);
        for (outcome, weight) in &self.entries {
            let addend = term(outcome.summand()?.to_f64()?) * share(weight, &self.total) - lost;
            let next = sum + addend;
            (sum, lost) = (next, next - sum - addend);
        }
        Ok(sum)
    }

    pub fn mean(&self) -> Result<Value> {
        self.iter().mean(Precision::Exact)?.value()
    }

    pub fn variance(&self) -> Result<Value> {
        self.iter().variance(Precision::Exact)?.value()
    }

    /// The smallest outcome at which the weight so far reaches `level`, which is from 0 to 1.
    pub fn quantile(&self, level: &RBig) -> &Value {
        let needed = UBig::try_from((level * &self.total).ceil()).unwrap_or_default();
        let mut so_far = UBig::ZERO;
        let reached = self.entries.iter().position(|(_, weight)| {
            so_far += weight;
            so_far >= needed
        });
        &self.entries[reached.unwrap_or(self.entries.len() - 1)].0
    }

    /// The smallest of the outcomes whose weight is within `slack` of the greatest.
    pub fn mode(&self, slack: &UBig) -> &Value {
        let greatest = self.entries.iter().map(|(_, weight)| weight).max();
        let first = self.entries.iter().position(|(_, weight)| Some(&(weight + slack)) >= greatest);
        &self.entries[first.unwrap_or(0)].0
    }
}
