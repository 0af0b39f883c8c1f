//! Waiting for a run of coin flips. Only the progress towards a pattern matters, never the whole history.

use crate::diagnostic::{Result, error};
use crate::value::Value;
use crate::value::coins::MOST_PACKED;
use crate::value::format::brief;
use smallvec::SmallVec;

/// Packed runs of coins, none of them empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Patterns(SmallVec<[u64; 2]>);

/// No flips yet.
pub const START: u64 = 1;

fn ends_with(flips: u64, pattern: u64) -> bool {
    let len = pattern.ilog2();
    flips.ilog2() >= len && (flips ^ pattern) & ((1 << len) - 1) == 0
}

impl Patterns {
    pub fn new(values: &[Value]) -> Result<Patterns> {
        let packed = |value: &Value| match value {
            Value::Coins(START) => Err(error("a pattern needs at least one flip")),
            Value::Coins(word) => Ok(*word),
            _ if value.as_coins().is_some() => {
                Err(error("this pattern is too long ever to appear").note(format!("the limit is {MOST_PACKED} flips")))
            }
            _ => Err(value.is_not("a pattern of coins, such as `HHT` without quotes")),
        };
        values.iter().map(packed).collect::<Result<_>>().map(Patterns)
    }

    pub fn refuse_ties(self) -> Result<Patterns> {
        for (index, &long) in self.0.iter().enumerate() {
            let rivals = self.0.iter().enumerate().filter(|&(other, &short)| other != index && ends_with(long, short));
            for (_, &short) in rivals {
                // Flipping just the longer one is the surest way to reach it.
                if (1..long.ilog2()).all(|unflipped| self.winner(long >> unflipped).is_none()) {
                    let (long, short) = (brief(&Value::Coins(long)), brief(&Value::Coins(short)));
                    return Err(error(format!(
                        "{long} and {short} can appear on the same flip, so the race could be a tie"
                    ))
                    .hint("choose patterns of which neither is the end of the other"));
                }
            }
        }
        Ok(self)
    }

    /// The pattern that these flips end with.
    #[inline]
    pub fn winner(&self, flips: u64) -> Option<u64> {
        self.0.iter().copied().find(|&pattern| ends_with(flips, pattern))
    }

    /// The latest flips that could still grow into a pattern, after one more flip.
    pub fn advance(&self, progress: u64, is_tails: bool) -> u64 {
        let flips = progress << 1 | is_tails as u64;
        let latest = |len: u32| 1 << len | flips & ((1 << len) - 1);
        let starts = |len: u32, pattern: &u64| {
            pattern.ilog2().checked_sub(len).is_some_and(|rest| pattern >> rest == latest(len))
        };
        (1..=flips.ilog2()).rev().find(|&len| self.0.iter().any(|pattern| starts(len, pattern))).map_or(START, latest)
    }

    /// Flips until a pattern appears, and gives that pattern.
    #[inline]
    pub fn wait(&self, mut flip: impl FnMut() -> Result<bool>) -> Result<u64> {
        let mut recent = START;
        loop {
            // Once the word is full the oldest flip falls out, and the leading 1 stays.
            recent = recent << 1 | flip()? as u64 | recent & 1 << MOST_PACKED;
            if let Some(pattern) = self.winner(recent) {
                return Ok(pattern);
            }
        }
    }
}
