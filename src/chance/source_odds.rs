//! The odds of each source that gives one value. Sources of whole sequences depend on how the program reads them,
//! and are left to `exact`.

use super::chain::{Chain, Target};
use super::choices::{Choices, whole_weights};
use super::odds::{Effort, GUARD_BITS, Odds, Ordered};
use super::pattern::{Patterns, START};
use super::source::{Probability, Source};
use super::sums::{power, series};
use crate::diagnostic::{Failure, Result, error};
use crate::value::distribution::Method;
use crate::value::{Value, coins};
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_ratio::RBig;

impl Source {
    pub fn odds(&self, effort: &mut Effort) -> Result<Odds> {
        match self {
            Source::Dice(pool) => pool.odds(effort),
            Source::Coin(None) => Ok(Odds::from_weights([coins::HEADS, coins::TAILS].map(|face| (face, UBig::ONE)))),
            Source::Coin(Some(heads)) => Ok(heads.odds(coins::HEADS, coins::TAILS, effort)),
            Source::Chance(chance) => Ok(chance.odds(Value::True, Value::False, effort)),
            Source::Choose(choices) => choices.odds(effort),
            Source::Race(patterns) => race(patterns, effort),
            Source::Binomial(tries, chance) => power(
                &chance.odds(Value::Int(1), Value::Int(0), effort),
                usize::try_from(*tries).unwrap_or(usize::MAX),
                effort,
            ),
            Source::Geometric(chance) => {
                let mut win = chance.odds(Value::Int(1), Value::None, effort);
                let mut again = Odds::over(win.denominator.clone());
                again.extend(win.weights.swap_remove(&Value::None).map(|weight| (Value::Int(1), weight)));
                effort.room(
                    (effort.pass.bits as f64 / 2.0 / chance.value().to_f64()?) as usize,
                    effort.pass.bits,
                    1,
                )?;
                series(&win, &again, effort)
            }
            Source::Poisson(mean) => poisson(&mean.number()?.into_ratio(), effort),
            Source::Continuous(..) => {
                Err(error("this gives a continuous range of values, which cannot be listed one by one")
                    .because(Failure::Continuous)
                    .hint("simulate it with `trials 100_000 { … }` instead"))
            }
            Source::Flips(..) | Source::Draw(..) | Source::FlipUntil(_) => {
                unreachable!("a sequence has no table of its own")
            }
        }
    }
}

/// The terms of a sum without end: the first and each later one, with whether another follows it.
pub type Terms = [Odds<(Value, bool)>; 2];

impl Source {
    pub fn as_series(&self, effort: &mut Effort) -> Result<Option<Terms>> {
        match self {
            Source::Dice(pool) => pool.as_series(effort),
            Source::Geometric(chance) => {
                let tries = chance
                    .odds(Value::False, Value::True, effort)
                    .map(|goes_on| (Value::Int(1), goes_on == Value::True));
                Ok(Some([tries.clone(), tries]))
            }
            _ => Ok(None),
        }
    }
}

impl Probability {
    fn odds(&self, hit: Value, miss: Value, effort: &mut Effort) -> Odds {
        effort.pass.met_real_weight |= self.value().is_real();
        let (hits, misses) = self.ways();
        Odds::from_weights([(hit, hits), (miss, misses)])
    }
}

impl Choices {
    pub fn odds(&self, effort: &mut Effort) -> Result<Odds> {
        if let Some(items) = self.value().as_sequence() {
            effort.room(items.len(), 0, 1)?;
            effort.products(items.len(), 0, 0)?;
            return Ok(Odds::from_weights(items.iter().map(|item| (item, UBig::ONE))).reduced());
        }
        effort.products(self.value().size() as usize, 0, 0)?;
        if let Some(map) = self.value().as_map() {
            effort.pass.met_real_weight |= map.iter().any(|(_, weight)| weight.is_real());
            return Ok(Odds::from_weights(map.iter().map(|(key, _)| key.clone()).zip(whole_weights(map))).reduced());
        }
        let Some(distribution) = self.value().as_distribution() else { unreachable!("choices are of three kinds") };
        // Each pass takes the depth that matches it, so a figure that had not settled still does not.
        let (weights, unexplored) = match &distribution.method {
            Method::Cut { coarse, coarse_unexplored, .. } if !effort.pass.is_fine => (coarse, *coarse_unexplored),
            _ => (&distribution.weights, distribution.unexplored()),
        };
        effort.pass.met_real_weight |= distribution.method != Method::Exact;
        let mut odds = Odds::from_weights(weights.entries.iter().cloned());
        let missing = (RBig::try_from(unexplored).unwrap_or_default() * &weights.total).ceil();
        odds.denominator += missing.into_parts().1;
        Ok(odds.reduced())
    }
}

fn race(patterns: &Patterns, effort: &mut Effort) -> Result<Odds> {
    let mut progress: Ordered<u64, ()> = [(START, ())].into_iter().collect();
    let mut winners = Ordered::<u64, ()>::default();
    let mut chain = Chain::default();
    while let Some((&state, ())) = progress.get_index(chain.states.len()) {
        let target = |is_tails: bool| match patterns.winner(state << 1 | is_tails as u64) {
            Some(winner) => Target::Exit(winners.insert_full(winner, ()).0 as u32),
            None => Target::State(progress.insert_full(patterns.advance(state, is_tails), ()).0 as u32),
        };
        chain.states.push(Odds::from_weights([false, true].map(target).map(|target| (target, UBig::ONE))).into());
    }
    let odds = chain.solve(effort)?.map(|endings| endings.odds).unwrap_or_default();
    Ok(odds.map(|exit| Value::Coins(winners.get_index(exit as usize).map_or(START, |(winner, ())| *winner))))
}

/// Each weight follows from its neighbour's, outwards from the commonest count, so `e` is never needed.
fn poisson(mean: &RBig, effort: &mut Effort) -> Result<Odds> {
    if mean.is_zero() {
        return Ok(Odds::certain(Value::Int(0)));
    }
    let (top, bottom) = (mean.numerator().clone().into_parts().1, mean.denominator());
    let commonest = u64::try_from(&top / bottom).unwrap_or(0);
    let peak = UBig::ONE << (effort.pass.bits + GUARD_BITS);
    effort.room(commonest.saturating_mul(effort.pass.bits as u64).isqrt() as usize, peak.bit_len(), 1)?;
    let up = |(count, weight): &(u64, UBig)| Some((count + 1, weight * &top / (bottom * (count + 1))));
    let down = |(count, weight): &(u64, UBig)| Some((count.checked_sub(1)?, weight * bottom * count / &top));
    let matters = |(_, weight): &(u64, UBig)| weight.bit_len() > GUARD_BITS;
    let upper = std::iter::successors(Some((commonest, peak.clone())), up).take_while(matters);
    let lower = std::iter::successors(Some((commonest, peak.clone())), down).skip(1).take_while(matters);
    let mut odds = Odds::from_weights(upper.chain(lower).map(|(count, weight)| (Value::Int(count as i64), weight)));
    effort.products(4 * odds.len(), odds.bits(), top.bit_len())?;
    // More than the two tails can hold.
    odds.denominator += UBig::from(odds.len() + 1) << GUARD_BITS;
    Ok(odds)
}
