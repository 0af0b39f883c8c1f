//! Runs thousands of trials in one walk of the tree, with a column of values where the walker has one value.
//!
//! For `d20 + 5 >= 15 and 2d6 > 6`, each *lane* rolls a d20 from its own trial's stream. One loop adds 5 to all of
//! them, and one makes a *mask* of those that reach 15. Only those lanes roll the 2d6. Nothing is compiled and no
//! types are inferred: the form of a column is chosen as it is made, which costs little once it is shared so widely.
//!
//! The walker stays the definition. A batch prints nothing and reports nothing: a lane that meets an error, output or
//! anything else unusual is *deferred*, and the walker runs that trial from its start.

mod builtins;
mod cases;
mod columns;
mod histories;
mod lanes;
mod lists;
mod lookups;
mod loops;
mod narrowing;
mod operators;
mod rolls;
mod state;
mod streams;
#[cfg(test)]
mod tests;
mod walk;

use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::eval::{Inside, Walker, World};
use crate::experiment::tally::Tally;
use crate::host::{Event, Frontend};
use crate::sources::Sources;
use crate::value::Value;
use columns::Mask;
use lanes::Lanes;
use state::{Activation, Batch, Learned};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use streams::Streams;

/// Enough lanes to share the cost of the walk, and few enough that a loop's columns stay in the cache.
const USUAL_LANES: u64 = 4_096;
/// The last few lanes of a loop cost as much in a batch of any width, so one that is often narrowed does better wide.
const MOST_LANES: u64 = 16_384;
const MANY_NARROWINGS: usize = 4;
/// With fewer, the walker is as quick.
pub const LEAST_LANES: u64 = 128;
/// The work of the walker that one batch stands for, at most, so that progress is seen and threads share evenly.
const MOST_WORK: u64 = 80_000_000;
/// Up to this many outcomes, a vector pass for each is quicker than one pass that counts them all.
const FEW_OUTCOMES: u64 = 6;
/// The tables are started afresh once they hold this many values.
const MOST_LEARNED: u64 = 1 << 20;

/// How the batches of one experiment are run, as judged from its first trials.
#[derive(Clone, Copy)]
pub struct Pace {
    pub lanes: u64,
    most_lanes: u64,
    work_of_trial: u64,
    /// The nanoseconds that may be lost before batching is given up: a small part of what the walker would take.
    credit: i64,
}

impl Pace {
    /// `None` where batches cannot pay.
    pub fn new(walker: &Walker, work_of_trial: u64, trials: u64) -> Option<Pace> {
        let fitting = |work: u64| work / work_of_trial.max(1);
        // A few long trials are cut into several batches, so that every thread gets some.
        let most_lanes =
            fitting(MOST_WORK / 4).min((trials / 4).max(fitting(super::STINT_WORK))).clamp(LEAST_LANES, MOST_LANES);
        let credit = 20_000 + trials.saturating_mul(work_of_trial / 2 + 2).min(200_000_000) as i64;
        // Near the limit on calls, the walker might fail where a batch does not.
        let is_shallow = walker.depth < walk::MOST_NESTING;
        (is_shallow && trials.min(2 * fitting(MOST_WORK)) >= 2 * LEAST_LANES).then_some(Pace {
            lanes: most_lanes.min(USUAL_LANES),
            most_lanes,
            work_of_trial,
            credit,
        })
    }
}

/// Runs the batches of one experiment on one thread.
pub struct Batcher {
    pace: Pace,
    learned: Learned,
}

/// The results of a batch.
pub struct Outcomes {
    values: Lanes,
    /// The lanes that have a value.
    kept: Mask,
    width: usize,
    /// The trials that the walker must run, in order.
    pub deferred: Vec<u64>,
}

impl Batcher {
    pub fn new(pace: Pace) -> Batcher {
        Batcher { pace, learned: Learned::default() }
    }

    /// `None` once batching has been given up.
    pub fn pace(&self) -> Option<Pace> {
        (self.pace.credit >= 0).then_some(self.pace)
    }

    /// Runs at most `Pace::lanes` trials. Fails only if the run must stop.
    pub fn run(&mut self, walker: &mut Walker, block: &Value, seed: u64, trials: Range<u64>) -> Result<Outcomes> {
        if self.learned.dictionary.size + self.learned.lookups.size > MOST_LEARNED {
            self.learned = Learned::default();
        }
        let host = Quarantine { host: walker.world.host, has_warned: AtomicBool::new(false), stop: OnceLock::new() };
        let world = World { host: &host, experiments: |_, _, _, _| refuse(), ..*walker.world };
        let mut helper = Walker::new(&world, walker.globals.clone(), Chooser::seeded(0));
        (helper.inside, helper.depth) = (Inside::Trials, walker.depth + 2 * walk::MOST_NESTING);
        let (width, rounds) = ((trials.end - trials.start) as usize, 5_000 + 50 * self.pace.work_of_trial);
        helper.meter.allow(rounds.saturating_mul(width as u64))?;
        let mut batch = Batch {
            walker: helper,
            meter: &mut walker.meter,
            learned: &mut self.learned,
            width,
            streams: Streams::of_trials(seed, trials.clone()),
            narrowings: 0,
            active: Mask::Full,
            ended: Mask::Empty,
            deferred: Mask::Empty,
            call: Activation::default(),
            nesting: 0,
            credit: self.pace.credit,
            rounds_left: rounds,
            stop: &host.stop,
        };
        batch.pay(500 + width);
        let values = batch.apply(&Lanes::Same(block.clone()), &[]);

        host.stop.get().cloned().map_or(Ok(()), Err)?;
        // Only the walker can tell which trial would have been the first to warn.
        let deferred = if batch.is_abandoned() || host.has_warned.load(Relaxed) { Mask::Full } else { batch.deferred };
        // What a deferred trial seemed to save was no saving.
        let (gain, lost) = (batch.credit - self.pace.credit, deferred.count(width) as i64);
        self.pace.credit = (batch.credit - (gain.max(0) / width as i64 * 2 + 10) * lost).min(i64::MAX / 4);
        if deferred.is_full() {
            self.pace.credit = -1;
        }
        if batch.narrowings >= MANY_NARROWINGS {
            self.pace.lanes = self.pace.most_lanes;
        }
        let kept = batch.active.minus(&deferred);
        let deferred = deferred.places(width).into_iter().map(|lane| trials.start + lane as u64).collect();
        Ok(Outcomes { values, kept, width, deferred })
    }

    pub fn count(&self, outcomes: &Outcomes, tally: &mut Tally) -> Result<()> {
        let (Outcomes { values, kept, width, .. }, dictionary) = (outcomes, &self.learned.dictionary);
        match values {
            Lanes::Same(value) => tally.add(value.clone(), kept.count(*width) as u64),
            Lanes::Truths(truths) => {
                let trues = truths.and(kept).count(*width) as u64;
                tally.add(Value::True, trues).and(tally.add(Value::False, kept.count(*width) as u64 - trues))
            }
            Lanes::Coded(codes)
                if let (Some(lanes), ..=FEW_OUTCOMES, true) = (codes.as_slice(), codes.span(), kept.is_full()) =>
            {
                let times = |code| lanes.iter().fold(0u32, |times, &own| times.wrapping_add((own == code).into()));
                let totals = (codes.low..=codes.high).map(|code| (code, times(code))).filter(|(_, times)| *times > 0);
                totals.into_iter().try_for_each(|(code, times)| tally.add(dictionary.value(code), times.into()))
            }
            Lanes::Coded(codes) if let (Some(lanes), true) = (codes.as_slice(), codes.span() < *width as u64) => {
                // Four counters for each code, so that a run of one code need not wait for each addition.
                let mut counts = vec![[0u32; 4]; codes.span() as usize];
                let mut add = |lane: usize| counts[(lanes[lane] - codes.low) as usize][lane % 4] += 1;
                if kept.is_full() {
                    (0..lanes.len()).for_each(add)
                } else {
                    kept.places(*width).into_iter().for_each(|lane| add(lane.into()))
                }
                let totals = (codes.low..).zip(counts.iter().map(|counts| counts.iter().sum::<u32>()));
                totals
                    .filter(|(_, times)| *times > 0)
                    .try_for_each(|(code, times)| tally.add(dictionary.value(code), times.into()))
            }
            _ => kept
                .places(*width)
                .into_iter()
                .try_for_each(|lane| tally.add(values.value(lane.into(), dictionary)?, 1)),
        }
    }
}

/// The world as a batch sees it: nothing gets in or out.
struct Quarantine<'h> {
    host: &'h dyn Frontend,
    has_warned: AtomicBool,
    stop: OnceLock<Diagnostic>,
}

fn refuse<T>() -> Result<T> {
    Err(Failure::Mistake.into())
}

impl Frontend for Quarantine<'_> {
    fn emit(&self, _: Event) -> Result<()> {
        refuse()
    }
    fn warn(&self, _: &Diagnostic, _: &Sources) {
        self.has_warned.store(true, Relaxed);
    }
    fn input(&self, _: &str) -> Result<String> {
        refuse()
    }
    fn read_file(&self, _: &str) -> Result<Vec<u8>> {
        refuse()
    }
    fn check_in(&self) -> Result<()> {
        self.host.check_in().map_err(|stop| self.stop.get_or_init(|| stop).clone())
    }
}
