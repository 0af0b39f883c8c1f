//! What `choose` picks from.

use super::odds::common_denominator;
use crate::diagnostic::{Result, error};
use crate::value::distribution::{Distribution, Method};
use crate::value::format::{brief, described};
use crate::value::memo::{Figure, LEAST_SIZE};
use crate::value::number::Number;
use crate::value::sequence::Sequence;
use crate::value::weights::Weights;
use crate::value::{Kind, Map, Value, compare};
use dashu_int::UBig;
use dashu_ratio::RBig;
use smallvec::SmallVec;

/// Something to pick one item of: a sequence that is not empty, a map of weights, or a distribution.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choices(Value);

impl Choices {
    pub fn new(value: &Value) -> Result<Choices> {
        match (value.as_sequence(), value.as_map()) {
            (Some(items), _) if items.len() == 0 => {
                return Err(error("there is nothing to choose from: this is empty").hint("test `len(xs) > 0` first"));
            }
            (_, Some(map)) if small_total(map).is_none() => drop(weighted_keys(value, map)?),
            (None, None) if value.kind() == Kind::Density => {
                return Err(error("a continuous distribution cannot be rolled again")
                    .hint("name the roll itself, as in `die wait = uniform(0, 15)`, and write `exact { wait }`"));
            }
            (None, None) if value.kind() != Kind::Distribution => {
                return Err(value.is_not("a list, a map of weights or a distribution"));
            }
            _ => {}
        }
        Ok(Choices(value.clone()))
    }

    /// For a map whose weights hold a term.
    pub fn checked_elsewhere(value: &Value) -> Choices {
        Choices(value.clone())
    }

    pub fn value(&self) -> &Value {
        &self.0
    }

    /// What can come up as a distribution, which a large list or map works out only once.
    pub fn distribution(&self) -> Result<Value> {
        match (self.0.as_sequence(), self.0.as_map()) {
            (Some(items), _) => self.0.remembered(Figure::Distribution, || {
                Distribution::value(String::new(), Weights::of_items(&items.items()?), Method::Exact)
            }),
            (_, Some(map)) => weighted_keys(&self.0, map),
            _ => Ok(self.0.clone()),
        }
    }

    /// Some of what can come up, among them the least, the greatest, and `target` if it can.
    pub fn ends_and(&self, target: &Value) -> Result<SmallVec<[Value; 8]>> {
        match self.0.as_sequence() {
            Some(items) if items.len() < LEAST_SIZE as usize => return Ok(items.iter().collect()),
            Some(range @ Sequence::Range { .. }) => {
                let places = [Some(0), range.find_item(target), Some(range.len() - 1)];
                return Ok(places.into_iter().flatten().map(|place| range.get(place)).collect());
            }
            _ => {}
        }
        let all = self.distribution()?;
        let Some(Distribution { weights, .. }) = all.as_distribution() else { unreachable!("it was just made") };
        let found =
            [weights.outcomes().next(), weights.weight_of(target).and(Some(target)), weights.outcomes().next_back()];
        Ok(found.into_iter().flatten().cloned().collect())
    }
}

/// The total of a few whole weights, which are quicker to walk through than to put in a table.
#[inline]
pub fn small_total(map: &Map) -> Option<u64> {
    let add = |total: u64, (_, weight): (&Value, &Value)| total.checked_add(weight.as_int()?.try_into().ok()?);
    if map.len() < LEAST_SIZE as usize { map.iter().try_fold(0, add).filter(|&total| total > 0) } else { None }
}

fn weighted_keys(value: &Value, map: &Map) -> Result<Value> {
    value.remembered(Figure::Distribution, || {
        let is_bad = |weight: &Value| weight.kind() != Kind::Number || compare(weight, &Value::Int(0)).is_lt();
        if let Some((key, weight)) = map.iter().find(|(_, weight)| is_bad(weight)) {
            return Err(error(format!("the weight of {} is {}", brief(key), described(weight)))
                .hint("a weight is a number, 0 or more, as in `[\"sun\": 7, \"rain\": 3]`"));
        }
        let weights = Weights::new(map.iter().map(|(key, _)| key.clone()).zip(whole_weights(map)));
        if weights.total.is_zero() {
            return Err(error("there is nothing to choose from: no weight is above 0"));
        }
        Distribution::value(String::new(), weights, Method::Exact)
    })
}

/// A map's weights, scaled to whole numbers.
pub fn whole_weights(map: &Map) -> Vec<UBig> {
    let ratios: Vec<RBig> = map.iter().filter_map(|(_, weight)| weight.as_number().map(Number::into_ratio)).collect();
    let scale = common_denominator(ratios.iter());
    let whole = |ratio: &RBig| ratio.numerator() * (&scale / ratio.denominator());
    ratios.iter().map(|ratio| whole(ratio).try_into().unwrap_or_default()).collect()
}
