//! Simulation: really runs the block, again and again. Each trial has a random stream of its own, so the result
//! is the same however the trials are shared out.

mod batch;
#[cfg(feature = "threads")]
mod parallel;

use super::tally::Tally;
use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Result, Signal, counted, error, grouped, signal};
use crate::eval::{Inside, Walker};
use crate::value::Value;
use crate::value::distribution::{Distribution, Method};
use crate::value::format::brief;
use batch::{Batcher, LEAST_LANES, Pace};
use std::ops::Range;

/// The work in one stint of trials: a fraction of a millisecond, and several times the cost of waking a thread.
const STINT_WORK: u64 = 100_000;
/// The walker runs this many trials first, unless they are long, to see how much work one is.
const FIRST_TRIALS: u64 = 15;

#[derive(Clone, Copy)]
struct Simulation<'b> {
    block: &'b Value,
    seed: u64,
    runs: u64,
    is_outermost: bool,
    /// `None` while the walker runs every trial.
    pace: Option<Pace>,
}

pub fn run(walker: &mut Walker, block: &Value, count: &Value) -> Result<Value> {
    let runs = match count.to_i64("the number of trials")? {
        ..=0 => {
            return Err(error(format!("an experiment needs at least 1 trial, but this asks for {}", brief(count)))
                .hint("write `trials 10_000 { … }`"));
        }
        runs => runs as u64,
    };
    let seed = walker.chooser.new_seed().ok_or_else(|| match walker.inside {
        Inside::Exact => error("`trials` cannot be used while the exact odds are worked out")
            .hint("use `exact { … }` here too, or run the simulation first and keep it with `let`"),
        _ => signal(Signal::Suspended),
    })?;
    let simulation = Simulation { block, seed, runs, is_outermost: walker.inside == Inside::Nothing, pace: None };
    walker.inside = Inside::Trials;
    let outer_chooser = std::mem::replace(&mut walker.chooser, Chooser::seeded(seed));
    let tally = simulation.run_all(walker);
    walker.chooser = outer_chooser;
    simulation.report_progress(walker, runs);
    simulation.distribution(walker, tally?, runs)
}

impl Simulation<'_> {
    fn distribution(self, walker: &Walker, tally: Tally, runs: u64) -> Result<Value> {
        let weights = tally.into_weights();
        if weights.entries.is_empty() {
            return Err(error(format!("`given` kept none of the {}", counted(runs, "trial")))
                .hint("its condition is impossible, or very rare: run more trials, or try `exact { … }`"));
        }
        Distribution::value(super::title(walker, self.block), weights, Method::Trials { runs })
    }

    /// Starts on this thread, in growing stints, so that a short simulation never pays for batches or more threads.
    fn run_all(mut self, walker: &mut Walker) -> Result<Tally> {
        let (mut tally, mut done, mut stint) = (Tally::default(), 0, 1);
        let (start, mut batcher, mut has_paced) = (walker.meter.spent(), None, false);
        while done < self.runs {
            let (before, end) = (walker.meter.spent(), self.runs.min(done + stint));
            self.run_some(walker, &mut batcher, done..end, &mut tally)?;
            done = end;
            self.report_progress(walker, done);
            if self.is_outermost {
                walker.world.host.estimate(&|| self.distribution(walker, tally.clone(), done).ok());
            }
            let is_long = walker.meter.spent() - before >= STINT_WORK / 2;
            if !has_paced && (is_long || done >= FIRST_TRIALS) {
                has_paced = true;
                batcher = Pace::new(walker, (walker.meter.spent() - start) / done, self.runs - done).map(Batcher::new);
            }
            self.pace = batcher.as_ref().and_then(Batcher::pace);
            if let Some(pace) = self.pace.filter(|pace| stint < pace.lanes) {
                stint = (4 * stint).clamp(LEAST_LANES, pace.lanes);
                continue;
            } else if !is_long {
                stint *= 2;
                continue;
            }
            #[cfg(feature = "threads")]
            if self.runs - done > stint
                && let Some(shared) = parallel::run(self, walker, done, stint)
            {
                return shared.and_then(|mut rest| rest.absorb(tally).map(|()| rest));
            }
        }
        Ok(tally)
    }

    fn report_progress(self, walker: &Walker, done: u64) {
        if self.is_outermost {
            walker.world.host.progress(done, self.runs);
        }
    }

    /// What another thread needs to run batches as this one does.
    #[cfg(feature = "threads")]
    fn batcher(self) -> Option<Batcher> {
        self.pace.map(Batcher::new)
    }

    /// In batches for as long as they pay.
    fn run_some(
        self,
        walker: &mut Walker,
        batcher: &mut Option<Batcher>,
        mut trials: Range<u64>,
        tally: &mut Tally,
    ) -> Result<()> {
        while let Some(batcher) = batcher.as_mut()
            && let Some(pace) = batcher.pace()
            && trials.end - trials.start >= LEAST_LANES / 4
        {
            let end = trials.end.min(trials.start + pace.lanes);
            let outcomes = batcher.run(walker, self.block, self.seed, trials.start..end)?;
            self.walk(walker, outcomes.deferred.iter().copied(), tally)?;
            batcher.count(&outcomes, tally)?;
            trials.start = end;
        }
        self.walk(walker, trials, tally)
    }

    fn walk(self, walker: &mut Walker, trials: impl Iterator<Item = u64>, tally: &mut Tally) -> Result<()> {
        walker.in_frame(self.block, |walker, body| {
            for trial in trials {
                walker.chooser.start_trial(self.seed, trial);
                walker.meter.spend(2)?;
                match walker.quick_body(body).map_err(|_| walker.take_error()) {
                    Ok(outcome) => tally.add(outcome, 1)?,
                    Err(stop) if stop.is(Signal::Rejected) => {}
                    Err(failure) => return Err(self.in_trial(failure, trial, walker.world.settings.seed)),
                }
            }
            Ok(())
        })
    }

    #[cold]
    fn in_trial(self, failure: Diagnostic, trial: u64, seed: u64) -> Diagnostic {
        let place = format!("trial {} of {}", grouped(trial + 1), grouped(self.runs));
        match (failure.is_mistake(), self.is_outermost) {
            (true, true) => failure.note(format!("this happened in {place}, with seed {seed}")),
            (true, false) if failure.notes.len() < 4 => failure.note(format!("this happened in the inner {place}")),
            _ => failure,
        }
    }
}
