//! A roll as data, with its arguments checked.

use super::choices::Choices;
use super::pattern::Patterns;
use super::pool::Pool;
use crate::diagnostic::{Result, counted, error};
use crate::limits;
use crate::value::format::brief;
use crate::value::number::Number;
use crate::value::{Value, compare};
use dashu_int::UBig;
use dashu_ratio::RBig;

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
