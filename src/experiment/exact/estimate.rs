//! Gives up on work as soon as its pace shows that it cannot finish.

use super::{Engine, Solving, Stop};
use crate::diagnostic::Failure;

/// Growth tends to slow down, so each step to come is taken to bring only this power of the latest.
const SLOWING: f64 = 0.8;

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
        self.foreseen = None;
        self.effort().room((rows as f64 * growth) as usize, 0, 0)?;
        self.afford((work as f64 * growth.max(steps)) as u64)
    }

    /// For a step that began with `start` spent, and has been through `done` of `all` rows.
    pub(super) fn foresee_step(&mut self, start: u64, done: usize, all: usize) -> Solving<()> {
        let spent = self.walker.meter.spent() - start;
        let is_telling = done > 1_000 && spent > self.walker.meter.limit().saturating_sub(start) / 40;
        self.afford(if is_telling { (spent / done as u64).saturating_mul((all - done) as u64) } else { 0 })
    }

    pub(super) fn afford(&mut self, work: u64) -> Solving<()> {
        let is_hopeless = work / 2 > self.walker.meter.limit().saturating_sub(self.walker.meter.spent());
        self.foreseen = is_hopeless.then_some(work / 2);
        if is_hopeless { Err(Stop::Failed(Failure::OverBudget.into())) } else { Ok(()) }
    }
}
