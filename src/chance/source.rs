//! A roll as data, with its arguments checked.

use super::pattern::Patterns;
use super::pool::Pool;
use crate::diagnostic::{Result, counted, error};
use crate::limits;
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

/// Beyond this an `f64` cannot tell neighbouring counts apart, and the samplers work in those.
const LARGEST_COUNT: f64 = 1e15;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Dice(Box<Pool>),
    /// Heads with this chance; `None` is fair.
    Coin(Option<Probability>),
    Flips(usize, Option<Probability>),
    Chance(Probability),
    Choose(Choices),
    /// So many items of a sequence.
    Draw(Value, usize),
    Race(Patterns),
    FlipUntil(Patterns),
    Binomial(u64, Probability),
    Geometric(Probability),
    Poisson(Value),
    Continuous(Curve, Value, Value),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Curve {
    Uniform,
    Normal,
    Exponential,
    Gamma,
    Beta,
}

/// A number from 0 to 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Probability(Value);

impl Probability {
    #[inline]
    pub fn new(value: &Value) -> Result<Probability> {
        let is_valid = match value.number()? {
            Number::Real(real) => (0.0..=1.0).contains(&real),
            Number::Exact(ratio, _) => ratio.numerator().as_ubig().is_some_and(|top| top <= ratio.denominator()),
        };
        if is_valid {
            return Ok(Probability(value.clone()));
        }
        Err(error(format!("a probability must be from 0 to 1, but this is {}", brief(value)))
            .hint("write 30% as `0.3` or `30/100`"))
    }

    /// For a term, whose range only the symbolic engine can check.
    pub fn checked_elsewhere(value: &Value) -> Probability {
        Probability(value.clone())
    }

    pub fn value(&self) -> &Value {
        &self.0
    }

    pub fn ratio(&self) -> RBig {
        self.0.as_number().map(Number::into_ratio).unwrap_or_default()
    }

    /// The ways that it happens, and the ways that it does not.
    pub fn ways(&self) -> (UBig, UBig) {
        let (hits, total) = self.ratio().into_parts();
        let hits = UBig::try_from(hits).unwrap_or_default();
        (hits.clone(), total - hits)
    }
}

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
    let scale = ratios.iter().fold(UBig::ONE, |scale, ratio| super::odds::lcm(&scale, ratio.denominator()));
    let whole = |ratio: &RBig| ratio.numerator() * (&scale / ratio.denominator());
    ratios.iter().map(|ratio| whole(ratio).try_into().unwrap_or_default()).collect()
}

impl Source {
    #[inline]
    pub fn draw(from: &Value, count: u64) -> Result<Source> {
        let available = from.sequence()?.len();
        if count > available as u64 {
            return Err(error(format!("cannot draw {} from {available}", counted(count, "item")))
                .hint("`draw` does not put items back; `rolls(n, choose(xs))` does"));
        }
        Ok(Source::Draw(from.clone(), limits::check_items(count)?))
    }

    pub fn binomial(tries: u64, chance: Probability) -> Result<Source> {
        if tries as f64 > LARGEST_COUNT {
            return Err(error("these are too many tries for `binomial`").note("the limit is 1e15"));
        }
        Ok(Source::Binomial(tries, chance))
    }

    pub fn geometric(chance: Probability) -> Result<Source> {
        match chance.value().to_f64()? {
            _ if compare(chance.value(), &Value::Int(0)).is_eq() => {
                Err(error("with a chance of 0 the tries would never end").hint("give a chance above 0"))
            }
            ..1e-300 => Err(error("this chance is too small for `geometric`").note("the limit is 1e-300")),
            _ => Ok(Source::Geometric(chance)),
        }
    }

    pub fn poisson(mean: &Value) -> Result<Source> {
        if !(0.0..=LARGEST_COUNT).contains(&mean.to_f64()?) {
            return Err(error(format!("the mean of `poisson` must be from 0 to 1e15, but it is {}", brief(mean))));
        }
        Ok(Source::Poisson(mean.clone()))
    }

    pub fn continuous(curve: Curve, first: &Value, second: &Value) -> Result<Source> {
        let (a, b) = (first.to_f64()?, second.to_f64()?);
        Err(match curve {
            Curve::Uniform if a > b => {
                error(format!("the range from {} to {} is backwards", brief(first), brief(second)))
                    .hint("give the smaller end first")
            }
            Curve::Normal if b < 0.0 => {
                error(format!("a standard deviation cannot be negative, but it is {}", brief(second)))
            }
            Curve::Exponential if a <= 0.0 => error(format!("a rate must be above 0, but it is {}", brief(first))),
            Curve::Gamma | Curve::Beta if a.min(b) < 1e-300 => {
                error(format!("both numbers must be above 0, but they are {} and {}", brief(first), brief(second)))
            }
            _ => return Ok(Source::Continuous(curve, first.clone(), second.clone())),
        })
    }
}
