//! The odds of a circuit's result, by variable elimination (Dechter, "Bucket elimination", 1999).
//!
//! Draws are dealt one at a time, and each gate is worked out as soon as it can be, whatever its place in the script.
//! A table holds just the wires that something still waits for, so all the readers of a list advance together, and
//! the list itself is never held. Wires that do not yet depend on each other are kept in separate tables.
//!
//! In `HH in c or count(c, H) > 2`, with `c = flips(100)`, the table after each flip has three columns: that flip,
//! whether HH has come, and the heads so far, up to 3. That is at most 16 rows.

mod deal;
mod fuse;
mod outlook;
mod propagate;
mod prune;
mod schedule;
mod starts;
#[cfg(test)]
mod tests;

use super::cells::Cell;
use super::gates::{Checkpoint, Circuit, Wire};
use super::{Engine, Solving, Stop};
use crate::chance::odds::Odds;
use crate::diagnostic::Failure;
use crate::experiment::exact::Strategy;
use propagate::Propagation;

pub use propagate::LONGEST_EXACT_BITS;

/// A plan this cheap for its size is not worth improving.
const CHEAP: f64 = 30.0;
/// The plan that looks better gets this much work first, and then this many times as much as another.
const HEAD_START: u64 = 20_000;
const HANDICAP: u64 = 5;

struct Racer<'p> {
    run: Propagation<'p>,
    /// Its work so far, times its handicap.
    charged: u64,
    handicap: u64,
}

impl Engine<'_, '_> {
    /// Fails if one of the `checks` can.
    pub(super) fn solve(
        &mut self,
        circuit: &Circuit,
        result: Wire,
        checks: &[Wire],
        places: &[Checkpoint],
    ) -> Solving<Odds<Cell>> {
        if let Some(cell) = circuit.cell(result).filter(|_| checks.is_empty()) {
            return Ok(Odds::certain(cell));
        }
        let fused = fuse::fused(self, circuit, result, checks)?;
        let (plans, must) = (schedule::best(self, &fused, None)?, self.plan.has(Strategy::ByValue));
        let is_cheap = plans[0].cost < CHEAP * fused.gates.len() as f64;
        let by_face = if must || !is_cheap { fused.by_face(self)? } else { None };
        let rival = Some(plans[0].cost).filter(|_| !must);
        let others = by_face.as_ref().map(|by_face| schedule::best(self, by_face, rival)).transpose()?;
        let mut runs: Vec<_> =
            by_face.iter().zip(&others).map(|(fused, plans)| Propagation::new(fused, &plans[0])).collect();
        if !must || runs.is_empty() {
            let place = runs.iter().filter(|run| run.plan.cost < plans[0].cost).count();
            runs.insert(place, Propagation::new(&fused, &plans[0]));
            runs.extend(plans.get(1).filter(|_| !is_cheap).map(|plan| Propagation::new(&fused, plan)));
        }
        self.first_to_finish(runs, places)
    }

    /// The estimates are rough, so the plans take turns, stage by stage. The first gets most of the work.
    fn first_to_finish(&mut self, runs: Vec<Propagation>, places: &[Checkpoint]) -> Solving<Odds<Cell>> {
        let least = runs[0].plan.cost;
        let mut racers = Vec::new();
        for run in runs {
            let handicap = if run.plan.cost < 1e3 * least { HANDICAP } else { 4 * HANDICAP };
            let (charged, handicap) = if racers.is_empty() { (0, 1) } else { (HEAD_START, handicap) };
            racers.push(Racer { run, charged, handicap });
        }
        let mut foreseen = None;
        loop {
            // A rival may take its turn only if it can afford the most that its next stage may cost.
            let turn = |&at: &usize| racers[at].charged + racers[at].run.most_next_work() * racers[at].handicap;
            let (start, is_last) = (self.walker.meter.spent(), racers.len() == 1);
            let due = racers[0].charged + racers[0].run.most_next_work() / 8;
            let next = (1..racers.len()).min_by_key(turn).filter(|at| turn(at) < due).unwrap_or(0);
            match self.run_stage(&mut racers[next].run, places) {
                Ok(Some(odds)) => return Ok(odds),
                Ok(None) => racers[next].charged += racers[next].handicap * (self.walker.meter.spent() - start),
                Err(Stop::Failed(failure)) if failure.cause == Failure::OverBudget => {
                    foreseen = self.turn.foreseen.take().into_iter().chain(foreseen).min();
                    if is_last || self.walker.meter.spent() > self.walker.meter.limit() {
                        self.turn.foreseen = foreseen;
                        return Err(failure.into());
                    }
                    racers.remove(next);
                }
                Err(stop) => return Err(stop),
            }
        }
    }
}
