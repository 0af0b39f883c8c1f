//! The second opinion: a brief simulation by the walker, held against an exact result before that is used. It cannot
//! see a small error, so it is a net and no proof. Never moves a seed's draws, a budget or the output.
//!
//! Each test gives its *evidence*: if the result is right, evidence of x or more has a chance below e^-x.
//! A result that gives `true` a chance of 1/2, against 256 trials of which 64 are true, has 33 by Chernoff's bound.
//! That is suspicious, so 1,024 trials are run, and their 134 is a contradiction.

use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Failure, Result, Signal, error};
use crate::eval::Walker;
use crate::limits;
use crate::meter::Meter;
use crate::value::distribution::Distribution;
use crate::value::number::share;
use crate::value::{Kind, Value, compare};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const STREAM: u64 = 0x5ec0_0d0b_1210_0000;
const LEAST_TRIALS: u64 = 256;
const MOST_TRIALS: u64 = 1 << 17;
/// One false alarm in 1e12, at whichever of those sizes the sample is looked at.
const CONTRADICTION: f64 = 39.5;
/// Worth four times the trials, up to this much work.
const SUSPICION: f64 = 3.0;
const MOST_WORK_ON_SUSPICION: u64 = 30_000_000;
/// A trial with more work than this is long, unless the solution took far longer. With much more, it is dropped.
const LONG_TRIAL: u64 = 1_500;
/// A trial that goes deeper is dropped too. Overflowing a browser's stack would end the run, and lose the answer.
const MOST_CALLS_IN_A_BROWSER: usize = 200;

#[derive(Default)]
pub struct Sample {
    outcomes: FxHashMap<Value, u64>,
    /// Each test takes these to have ended in the way that suits the result best.
    dropped: u64,
}

/// A place that is asked again and again is checked on its 1st, 2nd, 4th, 8th… call.
pub fn is_due(walker: &mut Walker, block: &Value) -> bool {
    let asked = walker.times_asked.entry(block.as_closure().map(|(id, _)| id)).or_default();
    *asked += 1;
    asked.is_power_of_two() && !walker.is_muted
}

/// Runs `trial` for a tenth of the `work` that the solution took. A mistake that a trial meets is the script's.
pub fn contradicts<'a>(
    walker: &mut Walker<'a>,
    work: u64,
    trial: &dyn Fn(&mut Walker<'a>) -> Result<Value>,
    evidence: &dyn Fn(&Sample) -> f64,
) -> Result<bool> {
    let meter = std::mem::replace(&mut walker.meter, Meter::new(walker.world.host));
    let chooser = std::mem::replace(&mut walker.chooser, Chooser::seeded(STREAM));
    let was_muted = std::mem::replace(&mut walker.is_muted, true);
    let depth = walker.depth;
    if cfg!(target_arch = "wasm32") {
        walker.depth = depth.max(limits::CALLS - MOST_CALLS_IN_A_BROWSER);
    }
    let verdict = simulate(walker, work, trial, evidence);
    (walker.meter, walker.chooser, walker.is_muted, walker.depth) = (meter, chooser, was_muted, depth);
    verdict
}

fn simulate<'a>(
    walker: &mut Walker<'a>,
    work: u64,
    trial: &dyn Fn(&mut Walker<'a>) -> Result<Value>,
    evidence: &dyn Fn(&Sample) -> f64,
) -> Result<bool> {
    let (mut sample, mut done, mut wanted) = (Sample::default(), 0, LEAST_TRIALS);
    let (long, mut long_trials) = (LONG_TRIAL.max(work / 10 / LEAST_TRIALS), 0);
    loop {
        while done < MOST_TRIALS && (done < wanted || walker.meter.spent() < work / 10) {
            // Enough long trials would cost more than the solution did.
            if long_trials > 4 + done / 2 {
                return Ok(evidence(&sample) >= CONTRADICTION);
            }
            walker.chooser.start_trial(STREAM, done);
            let (limit, start) = (walker.meter.allow(10 * long)?, walker.meter.spent());
            let result = trial(walker);
            walker.meter.restore(limit);
            match result {
                Ok(outcome) => *sample.outcomes.entry(outcome).or_default() += 1,
                Err(stop) if stop.is(Signal::Rejected) => {}
                Err(failure) if failure.cause == Failure::Stopped => return Err(failure),
                Err(mistake) if mistake.is_mistake() && !mistake.is_past_a_limit() => return Err(mistake),
                Err(_) => sample.dropped += 1,
            }
            // The walker leaves its quickest steps uncounted, which are about half of its time.
            walker.meter.spend(20 + (walker.meter.spent() - start).min(10 * long))?;
            (done, long_trials) = (done + 1, long_trials + u64::from(walker.meter.spent() - start > long));
        }
        let found = evidence(&sample);
        if !(SUSPICION..CONTRADICTION).contains(&found)
            || done >= MOST_TRIALS
            || walker.meter.spent() > MOST_WORK_ON_SUSPICION
        {
            return Ok(found >= CONTRADICTION);
        }
        wanted = 4 * done;
    }
}

pub fn own_fault() -> Diagnostic {
    error("the exact answer disagrees with a simulation of the same code, so it is not shown")
        .hint("estimate the answer with `trials 100_000 { … }`")
        .note("this is a fault of `dice`; please report it, with this script")
}

impl Sample {
    fn len(&self) -> u64 {
        self.outcomes.values().sum::<u64>() + self.dropped
    }

    pub fn against_chance(&self, event: &dyn Fn(&Value) -> bool, chance: f64) -> f64 {
        let hits = self.outcomes.iter().filter(|(outcome, _)| event(outcome)).map(|(_, times)| times).sum();
        chernoff(hits, self.dropped, self.len(), chance) - libm::log(2.0)
    }

    /// Tests the chance of each outcome that came up, and of all those below it.
    pub fn against_table(&self, table: &Distribution) -> f64 {
        let (entries, total, all) = (&table.weights.entries, &table.weights.total, self.len());
        let (mut counts, mut unlisted, mut unplaced) = (BTreeMap::<(usize, usize), u64>::new(), 0, self.dropped);
        for (outcome, times) in &self.outcomes {
            // Reals that are added up in another order differ in their last digits.
            let is_apart = |own: &Value| match own.as_f64().zip(outcome.as_f64()).filter(|_| outcome.is_real()) {
                Some((own, seen)) => (own - seen).abs() > 1e-9 * (1.0 + seen.abs()),
                None => compare(own, outcome).is_ne(),
            };
            let start = entries.partition_point(|(own, _)| compare(own, outcome).is_lt() && is_apart(own));
            let end = entries.partition_point(|(own, _)| compare(own, outcome).is_lt() || !is_apart(own));
            match () {
                _ if start < end => *counts.entry((start, end)).or_default() += times,
                _ if is_inexact_inside(outcome) => unplaced += times,
                _ => unlisted += times,
            }
        }
        let none = UBig::ZERO;
        let before = |index: usize| index.checked_sub(1).map_or(&none, |last| &table.cumulative()[last]);
        let test = |hits: u64, weight: &UBig| chernoff(hits, unplaced, all, share(weight, total));
        let (mut most, mut below) = (chernoff(unlisted, unplaced, all, table.unexplored()), 0);
        let has_reals = self.outcomes.keys().any(Value::is_real);
        // Stretches that overlap are one, since a hit in either may belong to both.
        let mut stretches: Vec<(usize, usize, u64)> = Vec::new();
        for ((start, end), hits) in counts {
            match stretches.last_mut() {
                Some((_, last_end, so_far)) if start < *last_end => {
                    (*last_end, *so_far) = (end.max(*last_end), *so_far + hits)
                }
                _ => stretches.push((start, end, hits)),
            }
        }
        for (start, end, hits) in stretches {
            // Which near reals make a stretch depends on the sample, so only their order is tested.
            let own = if has_reals { 0.0 } else { test(hits, &(before(end) - before(start))) };
            most = most.max(own).max(test(below, before(start))).max(test(below + hits, before(end)));
            below += hits;
        }
        most - libm::log(6.0 * entries.len() as f64)
    }

    /// Bets on the outcomes being further from each bound than the mean is. If the mean is right the bet is fair, and
    /// Ville's inequality bounds the winnings.
    pub fn against_mean(&self, mean: f64, bounds: [Option<f64>; 2]) -> f64 {
        const STAKES: [f64; 6] = [0.9, 0.5, 0.25, 0.1, 0.03, 0.01];
        let mut numbers: Vec<(f64, u64)> = self
            .outcomes
            .iter()
            .filter_map(|(outcome, times)| Some((outcome.summand().ok()?.as_f64()?, *times)))
            .collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let winnings = |bound: f64, stake: f64| {
            let gain = |&(number, times): &(f64, u64)| match (number - bound) / (mean - bound) {
                ..-1e-6 => f64::INFINITY,
                ratio => times as f64 * libm::log(1.0 - stake + stake * ratio),
            };
            numbers.iter().map(gain).sum::<f64>() + self.dropped as f64 * libm::log(1.0 - stake)
        };
        let usable = bounds.into_iter().flatten().filter(|bound| (mean - bound).abs() > 1e-6 * mean.abs());
        usable.flat_map(|bound| STAKES.map(|stake| winnings(bound, stake))).fold(0.0, f64::max) - libm::log(12.0)
    }
}

/// Whether a table may hold it in a form that is not equal to it.
fn is_inexact_inside(outcome: &Value) -> bool {
    let is_inexact = |item: Value| item.is_real() || is_inexact_inside(&item);
    match (outcome.kind(), outcome.iterable()) {
        (Kind::List | Kind::Map | Kind::Grid | Kind::Table, Ok(all)) => {
            all.as_sequence().is_some_and(|items| items.iter().take(10_000).any(is_inexact))
        }
        (kind, _) => kind >= Kind::Distribution,
    }
}

/// The evidence in so many hits out of `all`, of which some more may have been hits too.
fn chernoff(hits: u64, unknown: u64, all: u64, chance: f64) -> f64 {
    let seen = chance.clamp(hits as f64 / all.max(1) as f64, (hits + unknown) as f64 / all.max(1) as f64);
    let term = |seen: f64, due: f64| if seen > 0.0 { seen * libm::log(seen / due) } else { 0.0 };
    all as f64 * (term(seen, chance) + term(1.0 - seen, (1.0 - chance).max(f64::EPSILON)))
}
