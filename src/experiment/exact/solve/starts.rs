//! Rows that enter a loop with different starts, which nothing else reads, enter it together. The loop is then solved
//! once for them all: after `let purse = d100`, one chain with a hundred ways in, and not a hundred chains.

use super::propagate::Layer;
use super::schedule::{Feed, Register, Stage};
use crate::chance::odds::{Odds, Ordered};
use crate::experiment::exact::Engine;
use crate::experiment::exact::cells::{Cell, Content, Row};
use crate::experiment::exact::subproblem::Subproblem;

impl Engine<'_, '_> {
    pub(super) fn pool_starts(
        &mut self,
        subproblem: u32,
        stage: &Stage,
        layer: &mut Layer,
        is_kept: &dyn Fn(&Register) -> bool,
        registers: &mut [Cell],
    ) {
        let (Subproblem::Loop(looping), Feed::Deal { inputs, .. }) =
            (&self.subproblems[subproblem as usize], &stage.feed)
        else {
            return;
        };
        let (others, parts) = inputs.split_at(2 + looping.fixed.len());
        let is_read = |column: &Register| {
            others.contains(column) || stage.instructions.iter().any(|instruction| instruction.inputs.contains(column))
        };
        let is_pooled = |column: &Register| parts.contains(column) && !is_kept(column) && !is_read(column);
        let pooled: Vec<usize> =
            (0..layer.columns.len()).filter(|&position| is_pooled(&layer.columns[position])).collect();
        if pooled.is_empty() || looping.is_plain {
            return;
        }
        let mut groups: Ordered<Row, Odds<Row>> = Ordered::default();
        let is_plain = |row: &Row| pooled.iter().all(|&position| self.cells.value(row[position]).is_some());
        for (mut row, weight) in layer.rows.weights.extract_if(.., |row, _| is_plain(row)) {
            layer.columns.iter().zip(&row).for_each(|(&column, &cell)| registers[column] = cell);
            pooled.iter().for_each(|&position| row[position] = Cell::NONE);
            groups.entry(row).or_default().add(parts.iter().map(|&part| registers[part]).collect(), weight);
        }
        for (mut row, starts) in groups {
            let (mass, starts) = (starts.mass(), Odds::from_weights(starts.weights).reduced());
            let starts = starts.weights.into_iter().map(|(start, weight)| (self.cells.tuple(&start), weight)).collect();
            row[pooled[0]] = self.cells.store(Content::Starts(starts));
            layer.rows.add(row, mass);
        }
    }
}
