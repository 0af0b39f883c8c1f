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
mod propagate;
mod prune;
mod schedule;
mod starts;

use super::cell::Cell;
use super::circuit::{Checkpoint, Circuit, Wire};
use super::{Engine, Solving};
use crate::chance::odds::Odds;

pub use propagate::LONGEST_EXACT_BITS;

/// A plan this cheap for its size is not worth improving.
const CHEAP: f64 = 30.0;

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
        let mut fused = fuse::fused(self, circuit, result, checks)?;
        let mut best = schedule::best(self, &fused, None)?;
        if best.cost > CHEAP * fused.gates.len() as f64
            && let Some(by_face) = fused.by_face(self)?
        {
            let other = schedule::best(self, &by_face, Some(best.cost).filter(|_| !self.strategy.is_by_value))?;
            if self.strategy.is_by_value
                || (other.cost < best.cost) != (self.strategy.is_contrary && other.cost.is_finite())
            {
                (fused, best) = (by_face, other);
            }
            self.noticed.is_contrary = true;
        }
        self.propagate(&fused, &best, places)
    }
}
