//! Gives up on work as soon as its pace shows that it cannot finish.

use super::{Engine, Solving, Stop};
use crate::diagnostic::Failure;
use crate::limits;

/// Growth tends to slow down, so each step to come is taken to bring only this power of the latest.
const SLOWING: f64 = 0.8;

/// A long job gets one part in so many of the budget before its pace is judged.
const PATIENCE: u64 = 20;

/// Of a job with many small steps: the work that it has taken, and both that and its progress at the latest look.
#[derive(Default)]
pub struct Pace {
    spent: u64,
    latest: Option<(u64, f64)>,
}

/// Whether a step's table is large enough, or took enough work, for its growth to be a guide to its future.
pub fn is_large(rows: usize, work: u64) -> bool {
    rows >= 50_000 || rows >= 2_000 && work >= 20_000_000
}

impl Engine<'_, '_> {
    /// For a table that has just gone from one size to another with this much work, and will grow for more `steps`.
    pub(super) fn foresee_growth(&mut self, [before, rows]: [usize; 2], steps: f64, work: u64) -> Solving<()> {
        if rows <= before || !is_large(rows, work) {
            return Ok(());
        }
        let growth = libm::pow(rows as f64 / before as f64, steps * SLOWING);
        self.turn.foreseen = None;
        self.effort().room((rows as f64 * growth) as usize, 0, 0)?;
        self.afford((work as f64 * growth.max(steps)) as u64)
    }

    /// Notes a step that began with `start` spent. Says whether the pace is due to be judged, which is whenever the work
    /// has grown by half.
    pub(super) fn is_pace_due(&self, pace: &mut Pace, start: u64) -> bool {
        pace.spent += self.walker.meter.spent() - start;
        pace.spent
            > pace.latest.map_or(self.pass.scaled(limits::EXACT_WORK) / PATIENCE * 2 / 3, |(spent, _)| spent / 2 * 3)
    }

    /// Takes the work to go on growing as the same power of the progress, which is `done` with `left` to come, and no
    /// step to be cheaper than the latest.
    pub(super) fn foresee_pace(&mut self, pace: &mut Pace, done: f64, left: f64) -> Solving<()> {
        let Some((spent, before)) = pace.latest.replace((pace.spent, done)) else { return Ok(()) };
        if before <= 0.0 || done <= before * 1.005 || left <= 0.0 {
            return Ok(());
        }
        let power = (libm::log(pace.spent as f64 / spent as f64) / libm::log(done / before)).min(4.0);
        let growth = libm::pow(1.0 + left / done, power.min(1.0 + (power - 1.0) * SLOWING));
        let steady = (pace.spent - spent) as f64 / (done - before) * left;
        self.afford((pace.spent as f64 * (growth - 1.0)).max(steady * 4.0 / 3.0) as u64)
    }

    /// For a step that began with `start` spent, and has been through `done` of `all` rows.
    pub(super) fn foresee_step(&mut self, start: u64, done: usize, all: usize) -> Solving<()> {
        let spent = self.walker.meter.spent() - start;
        let is_telling = done > 1_000 && spent > self.walker.meter.limit().saturating_sub(start) / 40;
        self.afford(if is_telling { (spent / done as u64).saturating_mul((all - done) as u64) } else { 0 })
    }

    pub(super) fn afford(&mut self, work: u64) -> Solving<()> {
        let is_hopeless = work / 2 > self.walker.meter.limit().saturating_sub(self.walker.meter.spent());
        self.turn.foreseen = is_hopeless.then_some(work / 2);
        if is_hopeless { Err(Stop::Failed(Failure::OverBudget.into())) } else { Ok(()) }
    }
}
