//! Draws one result of a source. Uses only generators and functions that give the same bits on every machine.

use super::pool::{Faces, Pool};
use super::source::{Choices, Curve, Probability, Source, small_total};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::meter::Meter;
use crate::value::number::{Number, ratio_to_f64, share};
use crate::value::sequence::Sequence;
use crate::value::{Value, coins};
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_ratio::RBig;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng as _, RngExt};
use rand_distr::{Binomial, Poisson};
use rustc_hash::FxHashMap;

pub type Rng = Xoshiro256PlusPlus;

/// Uniform from 0 up to `bound`, by Lemire's method. `random_range` does the same, but is too large to inline.
#[inline(always)]
fn below(rng: &mut Rng, bound: u64) -> u64 {
    loop {
        let wide = rng.next_u64() as u128 * bound as u128;
        if wide as u64 >= bound || is_unbiased(wide as u64, bound) {
            return (wide >> 64) as u64;
        }
    }
}

#[cold]
fn is_unbiased(low: u64, bound: u64) -> bool {
    low >= bound.wrapping_neg() % bound
}

#[inline(always)]
pub fn plain_dice(rng: &mut Rng, count: u32, sides: u32) -> i64 {
    if count == 1 {
        return below(rng, sides.into()) as i64 + 1;
    }
    let mut total = count.into();
    for _ in 0..count {
        total += below(rng, sides.into()) as i64;
    }
    total
}

#[inline(always)]
pub fn is_tails(rng: &mut Rng) -> bool {
    rng.next_u64() >> 63 == 1
}

fn big_below(rng: &mut Rng, bound: &UBig) -> UBig {
    if let Ok(bound) = u64::try_from(bound) {
        return below(rng, bound).into();
    }
    loop {
        let mut bytes = vec![0; bound.bit_len().div_ceil(8)];
        rng.fill_bytes(&mut bytes);
        let mut number = UBig::from_le_bytes(&bytes);
        number.clear_high_bits(bound.bit_len());
        if number < *bound {
            return number;
        }
    }
}

#[inline]
fn happens(rng: &mut Rng, chance: &Probability) -> bool {
    match chance.value().as_number() {
        Some(Number::Exact(ratio, _)) => match (u64::try_from(ratio.numerator()), u64::try_from(ratio.denominator())) {
            (Ok(hits), Ok(total)) => below(rng, total) < hits,
            _ => big_below(rng, ratio.denominator()).as_ibig() < ratio.numerator(),
        },
        real => rng.random::<f64>() < real.map_or(0.0, |real| real.to_f64()),
    }
}

impl Source {
    #[inline]
    pub fn sample(&self, rng: &mut Rng, meter: &mut Meter) -> Result<Value> {
        match self {
            Source::Dice(pool) => pool.sample(rng, meter, None),
            Source::Coin(None) => Ok(coins::one(is_tails(rng))),
            Source::Coin(Some(heads)) => Ok(coins::one(!happens(rng, heads))),
            &Source::Flips(count @ ..=coins::MOST_PACKED, None) => Ok(coins::packed(rng.next_u64(), count)),
            Source::Flips(count, heads) => {
                meter.spend(*count as u64)?;
                let flip = |_| if let Some(heads) = heads { !happens(rng, heads) } else { is_tails(rng) };
                Ok(coins::from_flips((0..*count).map(flip)))
            }
            Source::Chance(chance) => Ok(happens(rng, chance).into()),
            Source::Choose(choices) => choices.sample(rng),
            Source::Draw(from, count) => {
                meter.spend(*count as u64)?;
                Value::list(draw(rng, from.sequence()?, *count))
            }
            Source::Race(patterns) => patterns.wait(|| meter.spend(1).map(|()| is_tails(rng))).map(Value::Coins),
            Source::FlipUntil(patterns) => {
                let mut flips = smallvec::SmallVec::<[bool; 64]>::new();
                patterns.wait(|| {
                    flips.push(is_tails(rng));
                    meter.spend(1).and(limits::check_items(flips.len() as u64)).map(|len| flips[len - 1])
                })?;
                Ok(coins::from_flips(flips))
            }
            Source::Binomial(tries, chance) => binomial(rng, *tries, &chance.ratio()),
            Source::Geometric(chance) => geometric(rng, chance.value().to_f64()?),
            Source::Poisson(mean) => {
                // `Poisson` refuses only a mean of 0, as the rest were checked.
                Ok(Value::Int(Poisson::new(mean.to_f64()?).map_or(0.0, |poisson| rng.sample(poisson)) as i64))
            }
            Source::Continuous(curve, first, second) => {
                let (a, b) = (first.to_f64()?, second.to_f64()?);
                Value::real(match curve {
                    Curve::Uniform => a + (b - a) * rng.random::<f64>(),
                    Curve::Normal => a + b * normal(rng),
                    Curve::Exponential => exponential(rng) / a,
                    Curve::Gamma => libm::exp(log_of_gamma(rng, a)) / b,
                    Curve::Beta => 1.0 / (1.0 + libm::exp(-log_of_gamma(rng, a) + log_of_gamma(rng, b))),
                })
            }
        }
    }
}

impl Pool {
    pub fn sample(&self, rng: &mut Rng, meter: &mut Meter, story: Option<&mut String>) -> Result<Value> {
        let face = || {
            meter.spend(1)?;
            Ok(match &self.faces {
                Faces::Numbered(sides) => Value::Int(below(rng, *sides as u64) as i64 + 1),
                Faces::Listed(faces) => faces.sample(rng)?,
            })
        };
        self.roll(face, story)
    }
}

impl Choices {
    #[inline]
    fn sample(&self, rng: &mut Rng) -> Result<Value> {
        match self.value().as_sequence() {
            Some(items) => Ok(items.get(below(rng, items.len() as u64) as usize)),
            None => self.sample_by_weight(rng),
        }
    }

    fn sample_by_weight(&self, rng: &mut Rng) -> Result<Value> {
        if let Some(distribution) = self.value().as_distribution() {
            let point = big_below(rng, &distribution.weights.total);
            return Ok(distribution.weights.entries[distribution.cumulative().partition_point(|end| *end <= point)]
                .0
                .clone());
        }
        let Some((map, total)) = self.value().as_map().and_then(|map| Some((map, small_total(map)?))) else {
            return Choices::new(&self.distribution()?)?.sample_by_weight(rng);
        };
        let mut left = below(rng, total) as i128;
        let reached = map.iter().find(|(_, weight)| {
            left -= weight.as_int().unwrap_or(0) as i128;
            left < 0
        });
        Ok(reached.map(|(key, _)| key.clone()).unwrap_or_default())
    }
}

/// Copies the whole sequence only when most of it is drawn.
#[inline]
fn draw(rng: &mut Rng, from: Sequence, count: usize) -> Vec<Value> {
    let len = from.len();
    if len <= 64 && count <= len / 2 {
        return match from {
            Sequence::Items(items) => draw_few(rng, len, count, |index| items[index].clone()),
            _ => draw_few(rng, len, count, |index| from.get(index)),
        };
    }
    let mut position = |first: usize| first + below(rng, (len - first) as u64) as usize;
    if count < len / 8 {
        // A Fisher-Yates shuffle that writes down only the positions that it disturbs.
        let mut moved = FxHashMap::default();
        let mut next = |first: usize| {
            let replacement = moved.get(&first).copied().unwrap_or(first);
            let index = position(first);
            from.get(moved.insert(index, replacement).unwrap_or(index))
        };
        (0..count).map(&mut next).collect()
    } else {
        let mut items: Vec<Value> = from.iter().collect();
        (0..count).for_each(|first| items.swap(first, position(first)));
        items.truncate(count);
        items
    }
}

/// Draws again on a repeat, with the items taken as the bits of one word.
#[inline(always)]
fn draw_few(stored: &mut Rng, len: usize, count: usize, item: impl Fn(usize) -> Value) -> Vec<Value> {
    // A copy can stay in registers.
    let (mut rng, mut taken) = (stored.clone(), 0u64);
    let next = |_| loop {
        let index = below(&mut rng, len as u64);
        if taken & 1 << index == 0 {
            taken |= 1 << index;
            break item(index as usize);
        }
    };
    let drawn = (0..count).map(next).collect();
    *stored = rng;
    drawn
}

/// By inversion. `rand_distr`'s calls the system's logarithm, whose last digit differs between machines.
fn exponential(rng: &mut Rng) -> f64 {
    -libm::log(rng.sample(rand::distr::Open01))
}

/// Marsaglia's polar method, for the same reason.
fn normal(rng: &mut Rng) -> f64 {
    loop {
        let [x, y] = rng.random::<[f64; 2]>().map(|unit| 2.0 * unit - 1.0);
        let square = x * x + y * y;
        if square < 1.0 && square > 0.0 {
            return x * (-2.0 * libm::log(square) / square).sqrt();
        }
    }
}

/// By Marsaglia and Tsang's method (2000). As a logarithm, since with a small shape the value itself would be 0.
fn log_of_gamma(rng: &mut Rng, shape: f64) -> f64 {
    if shape < 1.0 {
        return log_of_gamma(rng, shape + 1.0) - exponential(rng) / shape;
    }
    let centre = shape - 1.0 / 3.0;
    loop {
        let z = normal(rng);
        let step = z / (3.0 * centre.sqrt());
        let log_of_cube = 3.0 * libm::log1p(step);
        if step > -1.0 && -exponential(rng) < z * z / 2.0 + centre * (log_of_cube - libm::expm1(log_of_cube)) {
            return libm::log(centre) + log_of_cube;
        }
    }
}

fn binomial(rng: &mut Rng, tries: u64, chance: &RBig) -> Result<Value> {
    // Counts the rarer side, as a chance such as 1 - 1e-20 does not survive as an `f64`.
    let complement = RBig::ONE - chance;
    let rare_chance = ratio_to_f64(chance.min(&complement));
    let rare = if tries as f64 * rare_chance < 12.0 {
        // Jumps from one success to the next. For so few, `rand_distr` rounds 1 - p, which spoils a tiny p.
        let rate = -libm::log1p(-rare_chance);
        let gap = |used: &f64| Some(used + libm::floor(exponential(rng) / rate) + 1.0);
        std::iter::successors(Some(0.0), gap).skip(1).take_while(|&used| used <= tries as f64).count() as u64
    } else {
        rng.sample(Binomial::new(tries, rare_chance).map_err(|cause| error(cause.to_string()))?)
    };
    Ok(Value::Int(if complement < *chance { tries - rare } else { rare } as i64))
}

/// By inversion. `rand_distr`'s fails near a chance of 1e-17.
fn geometric(rng: &mut Rng, chance: f64) -> Result<Value> {
    let rate = -libm::log1p(-chance);
    let blocks = |rng: &mut Rng, rate: f64| (exponential(rng) / rate) as i64;
    if chance > 1e-9 {
        return Ok(Value::Int(blocks(rng, rate) + 1));
    }
    // An `f64` has too few digits for such a long wait: draw whole blocks of tries, then a place in the last.
    let block_bits = -libm::ilogb(rate) - 1;
    let block_rate = libm::scalbn(rate, block_bits);
    let block = UBig::ONE << block_bits as usize;
    let whole_blocks = UBig::from(blocks(rng, block_rate) as u64) * &block;
    loop {
        let place = big_below(rng, &block);
        if rng.random::<f64>() < libm::exp(-block_rate * share(&place, &block)) {
            return Value::whole(whole_blocks + place + 1u8);
        }
    }
}
