//! The one door through which all chance passes. It either draws at random, or replays a script of choices and
//! stops at the first that the script does not hold, so that an engine can try each in turn.

use super::choices::Choices;
use super::generator::Rng;
use super::sample;
use super::source::Source;
use crate::diagnostic::{Result, Signal, Span, signal};
use crate::meter::Meter;
use crate::value::density::Wanted;
use crate::value::{Value, coins, format};

/// An enum and not a trait object, so that a plain die costs no call.
#[repr(u8)]
pub enum Chooser {
    Random(Rng),
    /// Draws just as `Random` does, and writes each roll down.
    Watching(Rng, Vec<Witnessed>),
    Replaying(Replay),
}

pub struct Witnessed {
    /// Filled in by the walker, once it knows.
    pub span: Option<Span>,
    pub story: String,
    pub is_dice: bool,
}

/// More rolls than this are no longer worth showing.
pub const MOST_WITNESSED: usize = 100;

#[derive(Default)]
pub struct Replay {
    pub grain: Grain,
    pub script: Vec<Value>,
    pub position: usize,
    /// The choice that the script lacked.
    pub request: Option<Request>,
    /// The same, if it is no roll.
    pub query: Option<Query>,
    /// What that choice is, if it is one of the many in a source.
    pub piece: Option<&'static str>,
}

/// How much of a program counts as one choice.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Grain {
    /// A whole source, or a whole call of a function that rolls.
    #[default]
    Call,
    /// The same, but a continuous roll gives a term, and whatever looks at a term is a choice too.
    Term,
    /// One coin, one card or one piece of dice notation, as a tree shows them.
    Roll,
    /// One die, which makes replay independent of every closed form.
    #[cfg(test)]
    Die,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    Source(Source),
    Call(Value, Vec<Value>),
    /// A list of so many results of a function without arguments.
    Repeat(Value, usize),
}

/// What only the symbolic engine can answer.
pub enum Query {
    /// 1 or -1.
    Sign(Value),
    /// The same, where 0 is as good as 1.
    Require(Value),
    /// Whether it is anything but 0, and the same for a divisor. Neither needs an answer, but either may be refused.
    Differs(Value),
    Divisor(Value),
    Floor(Value),
    /// The position of the largest, or of the first among equals.
    Largest(Vec<Value>),
    /// The loop at this address, with this frame.
    Loop(usize, Vec<Value>),
    /// A figure of a continuous distribution.
    Figure(Value, Wanted),
}

impl Chooser {
    #[inline(always)]
    pub fn follows_terms(&self) -> bool {
        matches!(self, Chooser::Replaying(Replay { grain: Grain::Term, .. }))
    }

    pub fn seeded(seed: u64) -> Chooser {
        Chooser::Random(Rng::for_trial(seed, 0))
    }

    /// Suspends at the first roll.
    pub fn without_choices() -> Chooser {
        Chooser::Replaying(Replay { grain: Grain::Roll, ..Replay::default() })
    }

    #[inline]
    pub fn start_trial(&mut self, experiment: u64, trial: u64) {
        if let Chooser::Random(rng) = self {
            *rng = Rng::for_trial(experiment, trial);
        }
    }

    /// A seed for an experiment's trials, unless this is a replay.
    pub fn new_seed(&mut self) -> Option<u64> {
        match self {
            Chooser::Random(rng) | Chooser::Watching(rng, _) => Some(rng.word()),
            Chooser::Replaying(_) => None,
        }
    }

    /// The total of plain dice, whose largest total fits in an `i64`. `None` asks for `roll`.
    #[inline(always)]
    pub fn quick_dice(&mut self, count: u32, sides: u32) -> Option<i64> {
        let Chooser::Random(rng) = self else { return None };
        Some(sample::plain_dice(rng, count, sides))
    }

    /// `quick_dice` so many times over.
    #[inline]
    pub fn quick_rolls(&mut self, times: usize, count: u32, sides: u32) -> Option<Vec<Value>> {
        let Chooser::Random(stored) = self else { return None };
        // A copy can stay in registers.
        let mut rng = *stored;
        let totals = (0..times).map(|_| Value::Int(sample::plain_dice(&mut rng, count, sides))).collect();
        *stored = rng;
        Some(totals)
    }

    #[inline(always)]
    pub fn quick_coin(&mut self) -> Option<Value> {
        let Chooser::Random(rng) = self else { return None };
        Some(coins::one(sample::is_tails(rng)))
    }

    #[inline(always)]
    pub fn quick_choice(&mut self, from: &Value) -> Option<Value> {
        let Chooser::Random(rng) = self else { return None };
        sample::plain_choice(rng, from)
    }

    #[inline]
    pub fn roll(&mut self, source: Source, meter: &mut Meter) -> Result<Value> {
        match self {
            Chooser::Random(rng) => source.sample(rng, meter),
            Chooser::Watching(rng, seen) => watch(&source, rng, seen, meter),
            Chooser::Replaying(replay) => replay.roll(source),
        }
    }

    /// The replay, if it takes calls as single choices.
    #[inline(always)]
    pub fn replaying_calls(&mut self) -> Option<&mut Replay> {
        match self {
            Chooser::Replaying(replay) if matches!(replay.grain, Grain::Call | Grain::Term) => Some(replay),
            _ => None,
        }
    }

    /// Says where the rolls since the last call of this were made.
    #[inline(always)]
    pub fn place(&mut self, span: Span) {
        if let Chooser::Watching(_, seen) = self {
            place(seen, span);
        }
    }
}

#[cold]
fn place(seen: &mut [Witnessed], span: Span) {
    seen.iter_mut().rev().take_while(|roll| roll.span.is_none()).for_each(|roll| roll.span = Some(span));
}

fn watch(source: &Source, rng: &mut Rng, seen: &mut Vec<Witnessed>, meter: &mut Meter) -> Result<Value> {
    const MOST_DICE: usize = 1_000;
    let mut story = String::new();
    let value = match source {
        _ if seen.len() > MOST_WITNESSED => return source.sample(rng, meter),
        Source::Dice(pool) if pool.count <= MOST_DICE => pool.sample(rng, meter, Some(&mut story))?,
        _ => source.sample(rng, meter)?,
    };
    let is_dice = !story.is_empty();
    seen.push(Witnessed { span: None, story: if is_dice { story } else { format::brief(&value) }, is_dice });
    Ok(value)
}

impl Replay {
    pub fn answer(&mut self, request: impl FnOnce() -> Request) -> Result<Value> {
        let Some(choice) = self.script.get(self.position) else {
            self.request = Some(request());
            return Err(signal(Signal::Suspended));
        };
        self.position += 1;
        Ok(choice.clone())
    }

    pub fn ask(&mut self, query: Query) -> Result<Value> {
        let Some(answer) = self.script.get(self.position) else {
            self.query = Some(query);
            return Err(signal(Signal::Suspended));
        };
        self.position += 1;
        Ok(answer.clone())
    }

    fn roll(&mut self, source: Source) -> Result<Value> {
        let piece = match source {
            Source::Flips(..) | Source::Race(_) | Source::FlipUntil(_) => Some("coin"),
            Source::Draw(..) => Some("draw"),
            _ => None,
        };
        self.roll_piece_by_piece(source).inspect_err(|_| self.piece = piece)
    }

    fn roll_piece_by_piece(&mut self, source: Source) -> Result<Value> {
        match source {
            _ if self.grain == Grain::Call => self.answer(|| Request::Source(source)),
            Source::Flips(..) | Source::Race(_) if self.grain == Grain::Term => self.answer(|| Request::Source(source)),
            #[cfg(test)]
            Source::Dice(pool) if self.grain == Grain::Die => {
                pool.roll(|| self.roll(Source::Choose(pool.faces.choices()?)), None)
            }
            Source::Flips(count, heads) => {
                let flips = (0..count).map(|_| self.roll(Source::Coin(heads.clone())).map(|flip| flip == coins::TAILS));
                flips.collect::<Result<Vec<_>>>().map(coins::from_flips)
            }
            Source::Race(patterns) => patterns.wait(|| self.flip()).map(Value::Coins),
            Source::FlipUntil(patterns) => {
                let mut flips = Vec::new();
                patterns.wait(|| self.flip().inspect(|&is_tails| flips.push(is_tails)))?;
                Ok(coins::from_flips(flips))
            }
            Source::Draw(from, count) => {
                let mut left = from.sequence()?.items()?.into_owned();
                let mut drawn = Vec::new();
                for _ in 0..count {
                    let item = self.roll(Source::Choose(Choices::new(&Value::list(left.clone())?)?))?;
                    drawn.extend(left.iter().position(|other| *other == item).map(|index| left.remove(index)));
                }
                Value::list(drawn)
            }
            _ => self.answer(|| Request::Source(source)),
        }
    }

    fn flip(&mut self) -> Result<bool> {
        Ok(self.roll(Source::Coin(None))? == coins::TAILS)
    }
}
