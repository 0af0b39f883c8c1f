//! Draws one result of a source. Uses only generators and functions that give the same bits on every machine.

use super::choices::{Choices, small_total};
use super::generator::{PIECES, Rng};
use super::pool::{Faces, Pool};
use super::source::{Curve, Probability, Source};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::meter::Meter;
use crate::value::number::{Number, ratio_to_f64, share};

use crate::value::{Object, Value, coins};
use dashu_base::BitTest;
use dashu_int::UBig;
use dashu_ratio::RBig;

use rand::{Rng as _, RngExt};
use rand_distr::{Binomial, Exp1, Poisson, StandardNormal};
use rustc_hash::FxHashMap;

/// A die with more sides would meet an unfair piece too often, and takes a word.
pub const MOST_SIDES_OF_A_PIECE: u64 = 1 << 10;
/// Up to this bound, no word need be rejected: each chance is then right to one part in 2^40.
const MOST_FEW: u64 = 1 << 24;
/// `rand_distr`'s binomial multiplies a rounding error by the number of tries.
const MOST_TRIES_AT_ONCE: u64 = 1 << 24;
/// For a draw of more items, shuffling is the quicker.
pub const MOST_DRAWN_BY_RANK: usize = 13;
/// A shorter list, such as one deck, is quicker to shuffle at once than to deal from an urn.
pub const LEAST_LEFT_IN_URN: usize = 100;

/// Uniform from 0 up to `bound`, by Lemire's method. `random_range` does the same, but is too large to inline.
#[inline(always)]
pub fn below(rng: &mut Rng, bound: u64) -> u64 {
    if bound <= MOST_SIDES_OF_A_PIECE { rng.face(bound as u16).into() } else { below_by_words(rng, bound) }
}

/// Quicker for one stream at a time, which gains nothing from pieces.
#[inline(always)]
fn below_by_words(rng: &mut Rng, bound: u64) -> u64 {
    if bound <= MOST_FEW {
        return rng.scaled(bound as u32);
    }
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
    tails(rng, 1) == 1
}

/// Fair flips for as long as they are asked for, a word at a time.
#[inline(always)]
fn flipper(rng: &mut Rng) -> impl FnMut() -> bool {
    let (mut word, mut left) = (0, 0);
    move || {
        (word, left) = if left == 0 { (rng.word(), 63) } else { (word >> 1, left - 1) };
        word & 1 == 1
    }
}

/// Up to 63 fair flips, as the bits of a word.
#[inline(always)]
pub fn tails(rng: &mut Rng, count: usize) -> u64 {
    below(rng, 1 << count)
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

impl Probability {
    /// The ways that it happens and all the ways, if it is exact and they fit in a word.
    #[inline]
    pub fn small_ways(&self) -> Option<(u64, u64)> {
        let Number::Exact(ratio, _) = self.value().as_number()? else { return None };
        u64::try_from(ratio.numerator()).ok().zip(u64::try_from(ratio.denominator()).ok())
    }
}

#[inline]
fn happens(rng: &mut Rng, chance: &Probability) -> bool {
    if let Some((hits, total)) = chance.small_ways() {
        return below(rng, total) < hits;
    }
    match chance.value().as_number() {
        Some(Number::Exact(ratio, _)) => big_below(rng, ratio.denominator()).as_ibig() < ratio.numerator(),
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
            &Source::Flips(count @ ..=coins::MOST_PACKED, None) => Ok(coins::packed(tails(rng, count), count)),
            &Source::Flips(count, None) => {
                meter.spend(count as u64 / 8)?;
                let mut flips = vec![false; count];
                for some in flips.chunks_mut(64) {
                    let word = rng.word();
                    some.iter_mut().enumerate().for_each(|(place, flip)| *flip = word >> place & 1 == 1);
                }
                Ok(Object::LongCoins(flips).into())
            }
            Source::Flips(count, Some(heads)) => {
                meter.spend(*count as u64)?;
                Ok(coins::from_flips((0..*count).map(|_| !happens(rng, heads))))
            }
            Source::Chance(chance) => Ok(happens(rng, chance).into()),
            Source::Choose(choices) => choices.sample(rng),
            Source::Draw(from, count) => {
                meter.spend(*count as u64)?;
                if let Some(shuffled) = left_in_urn(rng, from, *count) {
                    return Ok(shuffled);
                }
                let (from, mut drawn) = (from.sequence()?, Vec::with_capacity(*count));
                draw(rng, from.len(), *count, |_, offset| drawn.push(from.get(offset)));
                Value::list(drawn)
            }
            Source::Race(patterns) => {
                let mut flip = flipper(rng);
                patterns.wait(|| meter.spend(1).map(|()| flip())).map(Value::Coins)
            }
            Source::FlipUntil(patterns) => {
                let (mut flips, mut flip) = (smallvec::SmallVec::<[bool; 64]>::new(), flipper(rng));
                patterns.wait(|| {
                    flips.push(flip());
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
            Source::Continuous(curve, a, b) => Value::real(curve.sample(rng, a.to_f64()?, b.to_f64()?)),
        }
    }
}

impl Curve {
    #[inline(always)]
    pub fn sample(self, rng: &mut Rng, a: f64, b: f64) -> f64 {
        match self {
            Curve::Uniform => a + (b - a) * rng.random::<f64>(),
            Curve::Normal => a + b * rng.sample::<f64, _>(StandardNormal),
            Curve::Exponential => exponential(rng) / a,
            Curve::Gamma => libm::exp(log_of_gamma(rng, a)) / b,
            Curve::Beta => 1.0 / (1.0 + libm::exp(-log_of_gamma(rng, a) + log_of_gamma(rng, b))),
        }
    }
}

impl Pool {
    pub fn sample(&self, rng: &mut Rng, meter: &mut Meter, story: Option<&mut String>) -> Result<Value> {
        let face = || {
            meter.spend(3)?;
            Ok(match &self.faces {
                Faces::Numbered(sides) => Value::Int(below(rng, *sides as u64) as i64 + 1),
                Faces::Listed(faces) => faces.sample(rng)?,
            })
        };
        self.roll(face, story)
    }
}

/// A choice among items, or by a few whole weights. `None` leaves it to `Choices`, having drawn nothing.
#[inline]
pub fn plain_choice(rng: &mut Rng, from: &Value) -> Option<Value> {
    let ways = plain_ways(from).filter(|&ways| ways > 0)?;
    Some(plainly_reached(from, below(rng, ways)))
}

#[inline(always)]
fn plain_ways(from: &Value) -> Option<u64> {
    from.as_sequence().map(|items| items.len() as u64).or_else(|| small_total(from.as_map()?))
}

#[inline(always)]
fn plainly_reached(from: &Value, way: u64) -> Value {
    let Some(map) = from.as_map() else {
        return from.as_sequence().map_or(Value::None, |items| items.get(way as usize));
    };
    // Counting has no jump that depends on the roll.
    let pass = |(total, passed), (_, weight): (&Value, &Value)| {
        let total = total + weight.as_int().unwrap_or(0) as u64;
        (total, passed + (total <= way) as usize)
    };
    map.key(map.iter().fold((0, 0), pass).1).cloned().unwrap_or_default()
}

impl Choices {
    fn sample(&self, rng: &mut Rng) -> Result<Value> {
        match self.small_ways() {
            Some(ways) => self.reached_by(below(rng, ways)),
            None => self.by_weight(|total| big_below(rng, total)),
        }
    }

    /// How many equally likely ways there are to choose, if that fits in a word.
    pub fn small_ways(&self) -> Option<u64> {
        plain_ways(self.value())
            .or_else(|| u64::try_from(&self.distribution().ok()?.as_distribution()?.weights.total).ok())
    }

    /// What one of those ways gives.
    pub fn reached_by(&self, way: u64) -> Result<Value> {
        match plain_ways(self.value()) {
            Some(_) => Ok(plainly_reached(self.value(), way)),
            None => self.by_weight(|_| way.into()),
        }
    }

    /// `point` is given the total weight, and picks a number below it.
    fn by_weight(&self, point: impl FnOnce(&UBig) -> UBig) -> Result<Value> {
        let table = self.distribution()?;
        let Some(distribution) = table.as_distribution() else { unreachable!("it was just made") };
        let point = point(&distribution.weights.total);
        Ok(distribution.weights.entries[distribution.cumulative().partition_point(|end| *end <= point)].0.clone())
    }
}

/// Draws `count` different offsets below `len`, and gives each to `take` with its turn.
#[inline(always)]
pub fn draw(stored: &mut Rng, len: usize, count: usize, mut take: impl FnMut(usize, usize)) {
    if count > MOST_DRAWN_BY_RANK || len > i32::MAX as usize {
        return draw_by_shuffling(stored, len, count, take);
    }
    // Each is drawn as a rank among the items that are left. A copy of the generator can stay in registers.
    let (mut rng, mut ranks) = (*stored, [0; MOST_DRAWN_BY_RANK]);
    for turn in 0..count {
        ranks[turn] = below(&mut rng, (len - turn) as u64) as i32;
        take(turn, ranks[..turn].iter().rfold(ranks[turn], |rank, &earlier| rank_before(rank, earlier)) as usize);
    }
    *stored = rng;
}

/// The same shuffle as `draw` makes, which takes a word for each place. The stream skips past them.
fn left_in_urn(rng: &mut Rng, from: &Value, count: usize) -> Option<Value> {
    (count >= LEAST_LEFT_IN_URN && from.count_of_items() == Some(count)).then_some(())?;
    let start = *rng;
    let at = move |place: usize| start.skipped(PIECES * place as u64, -1);
    let shuffled = from.shuffled(Box::new(move |place| place + at(place).scaled((count - place) as u32) as usize))?;
    *rng = at(count - 1);
    rng.word();
    Some(shuffled)
}

/// The rank that an item had before another was taken out (Lehmer's code).
#[inline(always)]
pub fn rank_before(rank: i32, taken: i32) -> i32 {
    rank + (rank >= taken) as i32
}

/// By Fisher and Yates. Unless most of the items are drawn, it writes down only the offsets that it disturbs.
fn draw_by_shuffling(stored: &mut Rng, len: usize, count: usize, mut take: impl FnMut(usize, usize)) {
    #[inline(always)]
    fn pick(rng: &mut Rng, turn: usize, len: usize) -> usize {
        turn + below_by_words(rng, (len - turn) as u64) as usize
    }
    let mut rng = *stored;
    if count < len / 32 {
        let mut moved = FxHashMap::default();
        for turn in 0..count {
            let (replacement, picked) = (moved.get(&turn).copied().unwrap_or(turn), pick(&mut rng, turn, len));
            take(turn, moved.insert(picked, replacement).unwrap_or(picked));
        }
    } else {
        let mut offsets: smallvec::SmallVec<[u32; 128]> = (0..len as u32).collect();
        let offsets = &mut offsets[..];
        for turn in 0..count {
            let replacement = offsets[turn];
            take(turn, std::mem::replace(&mut offsets[pick(&mut rng, turn, len)], replacement) as usize);
        }
    }
    *stored = rng;
}

fn exponential(rng: &mut Rng) -> f64 {
    rng.sample(Exp1)
}

/// By Marsaglia and Tsang's method (2000). `rand_distr`'s gives 0 for a small shape, and rounds its test
/// away for a huge one, so this works in logarithms.
fn log_of_gamma(rng: &mut Rng, shape: f64) -> f64 {
    if shape < 1.0 {
        return log_of_gamma(rng, shape + 1.0) - exponential(rng) / shape;
    }
    let centre = shape - 1.0 / 3.0;
    loop {
        let z: f64 = rng.sample(StandardNormal);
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
    let rare = successes(rng, tries, ratio_to_f64(chance.min(&complement)))?;
    Ok(Value::Int(if complement < *chance { tries - rare } else { rare } as i64))
}

fn successes(rng: &mut Rng, tries: u64, chance: f64) -> Result<u64> {
    if tries as f64 * chance < 12.0 {
        // Jumps from one success to the next. For so few, `rand_distr` rounds 1 - p, which spoils a tiny p.
        let rate = -libm::log1p(-chance);
        let gap = |used: &f64| Some(used + libm::floor(exponential(rng) / rate) + 1.0);
        return Ok(
            std::iter::successors(Some(0.0), gap).skip(1).take_while(|&used| used <= tries as f64).count() as u64
        );
    } else if chance > 0.5 {
        return Ok(tries - successes(rng, tries, 1.0 - chance)?);
    } else if tries <= MOST_TRIES_AT_ONCE {
        return Ok(rng.sample(Binomial::new(tries, chance).map_err(|cause| error(cause.to_string()))?));
    }
    // Each try is a uniform number, and succeeds if that is below the chance. The one that is expected to be the last
    // to do so has a beta distribution, and settles all those on one side of it (Devroye, 1986, chapter X.4).
    let rank = (tries as f64 * chance) as u64;
    match Curve::Beta.sample(rng, rank as f64, (tries + 1 - rank) as f64) {
        point if point < chance => Ok(rank + successes(rng, tries - rank, (chance - point) / (1.0 - point))?),
        point => successes(rng, rank - 1, chance / point),
    }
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

#[test]
fn an_urn_gives_the_same_shuffle_and_leaves_the_same_stream() {
    for (seed, len) in (0..8).zip(LEAST_LEFT_IN_URN..) {
        let mut lazy = Rng::for_trial(seed, 0).skipped(seed, -1);
        let (mut eager, mut expected) = (lazy, Vec::new());
        draw(&mut eager, len, len, |_, offset| expected.push(Value::count(offset)));
        let pile = left_in_urn(&mut lazy, &Object::Range { first: 0, len: len as u64 }.into(), len).unwrap();
        assert_eq!(pile.slice(3..len).unwrap().slice(1..4).unwrap(), Value::list(expected[4..7].to_vec()).unwrap());
        assert!(pile == Value::list(expected).unwrap() && lazy == eager);
    }
}
