//! Counts the outcomes of trials. Its size depends on how many are different, never on how many there are.

use crate::diagnostic::{Result, error, grouped};
use crate::limits;
use crate::value::Value;
use crate::value::weights::Weights;
use rustc_hash::FxHashMap;

const SMALL: usize = 256;

#[derive(Clone)]
pub struct Tally {
    /// How many were true or false, and how many of those were true.
    truths: u64,
    trues: u64,
    /// The whole numbers from 0, which need no hashing.
    small: [u64; SMALL],
    others: FxHashMap<Value, u64>,
}

impl Default for Tally {
    fn default() -> Tally {
        Tally { truths: 0, trues: 0, small: [0; SMALL], others: FxHashMap::default() }
    }
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, outcome: Value, times: u64) -> Result<()> {
        match outcome {
            Value::False | Value::True => {
                // No address depends on the outcome, so the next trial need not wait for it.
                self.truths += times;
                self.trues += times * matches!(outcome, Value::True) as u64;
            }
            Value::Int(number) if (number as u64) < SMALL as u64 => self.small[number as usize] += times,
            other => return self.add_other(other, times),
        }
        Ok(())
    }

    #[inline(never)]
    fn add_other(&mut self, outcome: Value, times: u64) -> Result<()> {
        *self.others.entry(outcome).or_default() += times;
        if self.others.len() > limits::ITEMS {
            return Err(error("this experiment has too many different outcomes to keep")
                .hint("round the result, as in `round(x, 3)`, or ask a yes-or-no question of it")
                .note(format!("the limit is {} outcomes", grouped(limits::ITEMS))));
        }
        Ok(())
    }

    #[cfg(feature = "threads")]
    pub fn absorb(&mut self, other: Tally) -> Result<()> {
        (self.truths, self.trues) = (self.truths + other.truths, self.trues + other.trues);
        self.small.iter_mut().zip(other.small).for_each(|(mine, theirs)| *mine += theirs);
        // Growing while it takes keys in another table's hash order would make this quadratic.
        self.others.reserve(other.others.len());
        other.others.into_iter().try_for_each(|(outcome, times)| self.add_other(outcome, times))
    }

    pub fn into_weights(self) -> Weights {
        let truths = [(Value::False, self.truths - self.trues), (Value::True, self.trues)].into_iter();
        let all = truths.chain((0..).map(Value::Int).zip(self.small)).chain(self.others);
        Weights::new(all.map(|(outcome, times)| (outcome, times.into())))
    }
}
