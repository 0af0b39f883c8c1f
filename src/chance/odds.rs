//! Tables of whole-number weights over one denominator, which is 60 to 100 times faster than a fraction for each
//! entry. Weights are only ever rounded down, so what a table lacks of its denominator bounds its error.

use crate::diagnostic::{Failure, Result};
use crate::limits;
use crate::meter::Meter;
use crate::value::Value;
use dashu_base::{BitTest, Gcd};
use dashu_int::UBig;
use dashu_ratio::RBig;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use std::hash::Hash;

/// Keeps its entries in the order of insertion, so that no result depends on a hash.
pub type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;
/// Knows each item by its place in the order of insertion.
pub type Numbered<T> = IndexSet<T, FxBuildHasher>;

/// Rounding keeps this many bits below the smallest weight that it keeps at all.
pub const GUARD_BITS: usize = 32;

/// The settings of one pass of `exact`, and what the pass has learnt.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Endless things are followed until their weight is below 2 to the minus this.
    pub bits: usize,
    /// Whether this is the finer of the two passes that get compared.
    pub is_fine: bool,
    /// `--budget`.
    pub budget: f64,
    pub met_real_weight: bool,
    /// Set once solving a loop in fractions has proved too slow.
    pub rounds_chains: bool,
}

impl Pass {
    pub fn new(bits: usize, budget: f64) -> Pass {
        Pass { bits, is_fine: false, budget, met_real_weight: false, rounds_chains: false }
    }

    pub fn scaled(&self, limit: u64) -> u64 {
        (limit as f64 * self.budget) as u64
    }
}

/// What a closed form needs in order to stay within the budget.
pub struct Effort<'e, 'a> {
    pub meter: &'e mut Meter<'a>,
    pub pass: &'e mut Pass,
}

impl Effort<'_, '_> {
    /// Pays for so many table updates, each with a product of weights of these sizes.
    pub fn products(&mut self, count: usize, left_bits: usize, right_bits: usize) -> Result<()> {
        let words = |bits: usize| bits as u64 / 64 + 1;
        self.meter.spend((count as u64).saturating_mul(5 + words(left_bits) * (words(right_bits) + 2) / 16))
    }

    /// Refuses a table of so many entries, each with a weight of this size and so many values.
    pub fn room(&self, entries: usize, weight_bits: usize, values: u64) -> Result<()> {
        let bytes = (entries as u64).saturating_mul(64 + weight_bits as u64 / 8 + 16 * values);
        // A small budget, such as the playground's, is meant to save time more than memory.
        let most_bytes = self.pass.scaled(limits::EXACT_TABLE_BYTES);
        let most_bytes = most_bytes.max(limits::EXACT_TABLE_BYTES.min(most_bytes.saturating_mul(2)));
        if entries as u64 > self.pass.scaled(limits::EXACT_STATES) || bytes > most_bytes {
            return Err(Failure::OverBudget.into());
        }
        Ok(())
    }
}

pub fn common_denominator<'r>(fractions: impl Iterator<Item = &'r RBig>) -> UBig {
    fractions.fold(UBig::ONE, |common, fraction| lcm(&common, fraction.denominator()))
}

pub fn lcm(a: &UBig, b: &UBig) -> UBig {
    if a == b { a.clone() } else { a * (b / a.gcd(b)) }
}

#[derive(Clone, Debug)]
pub struct Odds<K = Value> {
    /// No weight is zero.
    pub weights: Ordered<K, UBig>,
    pub denominator: UBig,
}

impl<K> Default for Odds<K> {
    fn default() -> Self {
        Odds { weights: Ordered::default(), denominator: UBig::ONE }
    }
}

impl<K: Hash + Eq> Odds<K> {
    /// Fractions that are not negative, over their least common denominator.
    pub fn of_fractions(fractions: impl IntoIterator<Item = (K, RBig)>) -> Odds<K> {
        let fractions = Vec::from_iter(fractions);
        let mut odds = Odds::over(common_denominator(fractions.iter().map(|(_, fraction)| fraction)));
        for (key, fraction) in fractions {
            odds.add(key, (fraction * &odds.denominator).floor().into_parts().1);
        }
        odds
    }

    pub fn over(denominator: UBig) -> Self {
        Odds { weights: Ordered::default(), denominator }
    }

    pub fn certain(key: K) -> Self {
        Odds::from_weights([(key, UBig::ONE)])
    }

    /// The denominator is the sum of the weights.
    pub fn from_weights(entries: impl IntoIterator<Item = (K, UBig)>) -> Self {
        let mut odds = Odds::default();
        odds.extend(entries);
        odds.denominator = odds.mass();
        odds
    }

    #[inline]
    pub fn add(&mut self, key: K, weight: UBig) {
        match self.weights.entry(key) {
            _ if weight.is_zero() => {}
            indexmap::map::Entry::Occupied(entry) => *entry.into_mut() += weight,
            indexmap::map::Entry::Vacant(entry) => _ = entry.insert(weight),
        }
    }

    pub fn extend(&mut self, entries: impl IntoIterator<Item = (K, UBig)>) {
        entries.into_iter().for_each(|(key, weight)| self.add(key, weight));
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    pub fn bits(&self) -> usize {
        self.denominator.bit_len()
    }

    pub fn mass(&self) -> UBig {
        self.weights.values().sum()
    }

    pub fn is_whole(&self) -> bool {
        self.mass() == self.denominator
    }

    pub fn map<J: Hash + Eq>(self, mut change: impl FnMut(K) -> J) -> Odds<J> {
        let mut odds = Odds::over(self.denominator);
        odds.extend(self.weights.into_iter().map(|(key, weight)| (change(key), weight)));
        odds
    }

    pub fn try_map<J: Hash + Eq>(self, mut change: impl FnMut(K) -> Result<J>) -> Result<Odds<J>> {
        let mut odds = Odds::over(self.denominator);
        self.weights.into_iter().try_for_each(|(key, weight)| change(key).map(|key| odds.add(key, weight)))?;
        Ok(odds)
    }

    /// Multiplies every chance by `part / whole`.
    pub fn times(mut self, part: &UBig, whole: &UBig) -> Self {
        if part.is_zero() {
            self.weights.clear();
        } else if !part.is_one() {
            self.weights.values_mut().for_each(|weight| *weight *= part);
        }
        self.denominator *= whole;
        self
    }

    /// Adds the chances of `other` to these.
    pub fn absorb(&mut self, other: Odds<K>) {
        if self.is_empty() {
            *self = other;
        } else if !other.is_empty() {
            let common = lcm(&self.denominator, &other.denominator);
            let (mine, theirs) = (&common / &self.denominator, &common / &other.denominator);
            *self = std::mem::take(self).times(&mine, &mine);
            self.extend(other.times(&theirs, &UBig::ONE).weights);
        }
    }

    /// Drops the chances below 2 to the minus `bits`, and keeps the weights from growing.
    pub fn round_down(&mut self, bits: usize) {
        if self.bits() > 2 * (bits + GUARD_BITS) {
            self.round_to(bits);
        } else if self.bits() > bits {
            let smallest = &self.denominator >> bits;
            self.weights.retain(|_, weight| *weight > smallest);
        }
    }

    /// The same, but always over one denominator, for tables that are to be added up.
    pub fn round_to(&mut self, bits: usize) {
        self.weights.retain(|_, weight| {
            *weight = (&*weight << (bits + GUARD_BITS)) / &self.denominator;
            weight.bit_len() > GUARD_BITS
        });
        self.denominator = UBig::ONE << (bits + GUARD_BITS);
    }

    /// Cancels the common factor, which keeps the tables built from this one small.
    pub fn reduced(mut self) -> Self {
        let mut factor = self.denominator.clone();
        for weight in self.weights.values() {
            factor = factor.gcd(weight);
            if factor.is_one() {
                return self;
            }
        }
        self.weights.values_mut().for_each(|weight| *weight /= &factor);
        self.denominator /= factor;
        self
    }
}

/// Adds up many tables whose denominators differ, without rescaling the total for each.
pub struct Mixture<K = Value> {
    by_denominator: Ordered<UBig, Odds<K>>,
}

impl<K> Default for Mixture<K> {
    fn default() -> Self {
        Mixture { by_denominator: Ordered::default() }
    }
}

impl<K: Hash + Eq> Mixture<K> {
    /// The part of the mixture whose weights are over `denominator`.
    pub fn over(&mut self, denominator: &UBig) -> &mut Odds<K> {
        let index = self.by_denominator.get_index_of(denominator);
        let index = index
            .unwrap_or_else(|| self.by_denominator.insert_full(denominator.clone(), Odds::over(denominator.clone())).0);
        &mut self.by_denominator[index]
    }

    pub fn add(&mut self, odds: Odds<K>) {
        if !odds.is_empty() {
            self.over(&odds.denominator).absorb(odds);
        }
    }

    pub fn len(&self) -> usize {
        self.by_denominator.values().map(Odds::len).sum()
    }

    pub fn total(mut self, effort: &mut Effort) -> Result<Odds<K>> {
        if self.by_denominator.len() <= 1 {
            return Ok(self.by_denominator.pop().map(|(_, odds)| odds).unwrap_or_default());
        }
        let mut common = UBig::ONE;
        for denominator in self.by_denominator.keys() {
            effort.products(4, common.bit_len(), denominator.bit_len().min(512))?;
            common = lcm(denominator, &common);
        }
        let mut total = Odds::over(common);
        for (denominator, odds) in self.by_denominator {
            let factor = &total.denominator / denominator;
            effort.products(odds.len(), odds.bits(), factor.bit_len())?;
            effort.room(total.len().max(odds.len()), total.bits(), 1)?;
            total.extend(odds.times(&factor, &UBig::ONE).weights);
        }
        Ok(total)
    }
}

/// `n` choose 0, `n` choose 1, and so on.
pub fn binomials(n: usize) -> impl Iterator<Item = UBig> {
    (0..=n).scan(UBig::ONE, move |ways, k| {
        let next = &*ways * (n - k) / (k + 1);
        Some(std::mem::replace(ways, next))
    })
}

pub fn combinations(all: usize, picked: usize) -> UBig {
    binomials(all).nth(picked.min(all - picked.min(all))).filter(|_| picked <= all).unwrap_or_default()
}

/// 1, `base`, its square, and so on.
pub fn powers(base: &UBig) -> impl Iterator<Item = UBig> {
    std::iter::successors(Some(UBig::ONE), move |power| Some(power * base))
}

#[cfg(test)]
pub fn with_effort<T>(work: impl FnOnce(&mut Effort) -> Result<T>) -> T {
    work(&mut Effort { meter: &mut Meter::new(&crate::host::Silent), pass: &mut Pass::new(80, 1.0) }).unwrap()
}
