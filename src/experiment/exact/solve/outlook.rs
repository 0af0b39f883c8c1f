//! Whether a plan in progress will grow too large, and what to blame if it does.

use super::propagate::{Layer, Propagation};
use crate::chance::odds::Ordered;
use crate::experiment::exact::blame::{Growth, Suspect};
use crate::experiment::exact::estimate::is_large;
use crate::experiment::exact::{Engine, Solving};
use rustc_hash::FxHashSet;

impl Engine<'_, '_> {
    /// After a stage that began with `start` spent and `before` rows. The plan's estimate tells for how many more
    /// stages the table grows.
    pub(super) fn foresee_plan(
        &mut self,
        run: &mut Propagation,
        layer: &Layer,
        before: usize,
        start: u64,
    ) -> Solving<()> {
        let work = self.walker.meter.spent() - start;
        let is_due = self.is_pace_due(&mut run.pace, start);
        if !is_due && !is_large(layer.rows.len(), work) {
            return Ok(());
        }
        let expected = run.plan.expected_rows(run.fused);
        self.walker.meter.spend(10 * expected.len() as u64)?;
        if is_due {
            let as_large = expected[run.done..].iter().filter(|&&rows| rows >= expected[run.done]).count();
            self.foresee_pace(&mut run.pace, run.done as f64, as_large as f64)?;
        }
        let (mut record, mut rises) = (expected[run.done], 0.0);
        for &rows in &expected[run.done..] {
            (rises, record) = (rises + f64::from(rows > record), record.max(rows));
        }
        self.foresee_growth([before, layer.rows.len()], rises, work)
    }

    /// Blames the variable or roll whose columns take the most values.
    pub(super) fn blame_columns(&mut self, Propagation { fused, plan, .. }: &Propagation, layers: &[&Layer]) {
        let mut varieties: Ordered<_, (f64, usize)> = Ordered::default();
        for Layer { columns, rows, .. } in layers {
            for (position, &column) in columns.iter().enumerate() {
                let sample = rows.weights.keys().step_by(rows.len().div_ceil(5_000).max(1));
                let values = sample.map(|row| row[position]).collect::<FxHashSet<_>>().len();
                if let Some(origin) = fused[plan.registers[column].wire].origin {
                    let (variety, columns) = varieties.entry(origin).or_insert((1.0, 0));
                    let is_list =
                        rows.weights.keys().take(1).any(|row| {
                            self.cells.value(row[position]).is_some_and(|value| value.as_sequence().is_some())
                        });
                    (*variety, *columns) = (*variety * values as f64, *columns + 1 + is_list as usize);
                }
            }
        }
        for (span, (variety, columns)) in varieties {
            let growth = if columns > 1 { Growth::Sequences } else { Growth::Values };
            self.accuse(Suspect { span, variety, growth, in_loop: None });
        }
    }
}
