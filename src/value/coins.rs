//! Runs of coin flips. Up to 63 are packed in one word, under a leading 1: the first flip is the highest bit,
//! and tails is 1.

use super::{Object, Value};
use std::ops::Range;

pub const MOST_PACKED: usize = 63;
pub const HEADS: Value = Value::Coins(0b10);
pub const TAILS: Value = Value::Coins(0b11);

#[derive(Clone, Copy)]
pub enum Coins<'a> {
    Packed(u64),
    Long(&'a [bool]),
}

#[inline]
pub fn one(is_tails: bool) -> Value {
    Value::Coins(0b10 | is_tails as u64)
}

/// The lowest `len` of `bits` as coins.
#[inline]
pub fn packed(bits: u64, len: usize) -> Value {
    Value::Coins(1 << len | bits & ((1 << len) - 1))
}

/// Two packed runs as one, if that fits.
#[inline]
pub fn joined(first: u64, second: u64) -> Option<u64> {
    let (first_len, len) = (first.ilog2(), second.ilog2());
    (first_len + len <= MOST_PACKED as u32).then(|| first << len | second ^ (1 << len))
}

#[inline(never)]
pub fn from_flips(tails: impl IntoIterator<Item = bool>) -> Value {
    let mut tails = tails.into_iter();
    let word = tails.by_ref().take(MOST_PACKED).fold(1, |word, is_tails| word << 1 | is_tails as u64);
    match (Coins::Packed(word).len() == MOST_PACKED).then(|| tails.next()).flatten() {
        None => Value::Coins(word),
        Some(next) => Object::LongCoins(Coins::Packed(word).flips().chain([next]).chain(tails).collect()).into(),
    }
}

/// Single coins as one run.
pub fn from_items(items: &[Value]) -> Value {
    from_flips(items.iter().map(|flip| *flip == TAILS))
}

/// Reads a run of the capitals `H` and `T`.
pub fn parse(text: &str) -> Option<Value> {
    let is_coins = !text.is_empty() && text.bytes().all(|letter| matches!(letter, b'H' | b'T'));
    is_coins.then(|| from_flips(text.bytes().map(|letter| letter == b'T')))
}

impl Value {
    #[inline]
    pub fn as_coins(&self) -> Option<Coins<'_>> {
        match (self, self.object()) {
            (Value::Coins(word), _) => Some(Coins::Packed(*word)),
            (_, Some(Object::LongCoins(flips))) => Some(Coins::Long(flips)),
            _ => None,
        }
    }
}

impl<'a> Coins<'a> {
    #[inline]
    pub fn len(self) -> usize {
        match self {
            Coins::Packed(word) => word.ilog2() as usize,
            Coins::Long(flips) => flips.len(),
        }
    }

    #[inline]
    pub fn is_tails(self, index: usize) -> bool {
        match self {
            Coins::Packed(word) => word >> (self.len() - 1 - index) & 1 == 1,
            Coins::Long(flips) => flips[index],
        }
    }

    pub fn flips(self) -> impl Iterator<Item = bool> + 'a {
        (0..self.len()).map(move |index| self.is_tails(index))
    }

    pub fn tails(self) -> usize {
        match self {
            Coins::Packed(word) => word.count_ones() as usize - 1,
            Coins::Long(flips) => flips.iter().map(|&is_tails| is_tails as usize).sum(),
        }
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Value {
        match self {
            Coins::Packed(word) => packed(word >> (self.len() - range.end), range.len()),
            Coins::Long(flips) => from_flips(flips[range].iter().copied()),
        }
    }

    pub fn letters(self) -> String {
        self.flips().map(|is_tails| if is_tails { 'T' } else { 'H' }).collect()
    }
}
