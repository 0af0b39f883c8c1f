//! Forgets what a row no longer needs. Once a loop has been left or an `all` has failed, the gates after it cannot
//! matter to that row, nor can the columns that only they read. Blanking those lets such rows merge.
//!
//! In a row where `if day in seen { return true }` has returned, the `and` of all later rounds is false whatever
//! the days are, so every day is blanked, and all such rows become one.

use super::propagate::Layer;
use super::schedule::{Feed, Instruction, Plan, Register};
use crate::diagnostic::Result;
use crate::experiment::exact::Engine;
use crate::experiment::exact::cells::{Cell, Row};
use crate::experiment::exact::gates::{Operation, Reducer};
use crate::value::Kind;
use rustc_hash::FxHashMap;

/// Stands for any value that is there and is no truth. `BLANK` stands for one that is not known.
const SOMETHING: Cell = Cell::ZERO;

fn outline(cell: Cell) -> Cell {
    match cell {
        Cell::FALSE | Cell::TRUE | Cell::NOTHING => cell,
        _ => {
            if cell.is_fault() {
                Cell::BLANK
            } else {
                SOMETHING
            }
        }
    }
}

/// The outline of an instruction's result, and the inputs that settle it, if not all are needed.
fn settled<'i>(
    Instruction { operation, inputs, .. }: &'i Instruction,
    known: &[Cell],
) -> (Cell, [Option<&'i Register>; 2]) {
    let cell = |position: usize| known[inputs[position]];
    let any = |test: &dyn Fn(Cell) -> bool| inputs.iter().find(|&&input| test(known[input]));
    let (result, deciding) = match *operation {
        Operation::Reduce(Reducer::And) if let Some(input) = any(&|cell| cell == Cell::FALSE) => (Cell::FALSE, input),
        Operation::Reduce(Reducer::Or) if let Some(input) = any(&|cell| cell == Cell::TRUE) => (Cell::TRUE, input),
        Operation::Reduce(Reducer::Either)
            if let Some(input) = any(&|cell| cell != Cell::NOTHING && cell != Cell::BLANK) =>
        {
            (known[*input], input)
        }
        Operation::When if cell(0) == Cell::FALSE => (Cell::NOTHING, &inputs[0]),
        Operation::When if cell(0) == Cell::TRUE => return (cell(1), [None; 2]),
        Operation::Select if cell(0) == Cell::TRUE || cell(0) == Cell::FALSE => {
            let branch = if cell(0) == Cell::TRUE { 1 } else { 2 };
            return (cell(branch), [Some(&inputs[0]), Some(&inputs[branch])]);
        }
        Operation::Not if cell(0) != Cell::BLANK => return ((cell(0) == Cell::FALSE).into(), [None; 2]),
        Operation::Reduce(Reducer::And | Reducer::Or | Reducer::Either) if cell(0) == cell(1) => {
            return (cell(0), [None; 2]);
        }
        _ => return (Cell::BLANK, [None; 2]),
    };
    (result, [Some(deciding), None])
}

/// Which registers the stages after `done` need, in rows whose columns have these outlines.
fn needed(plan: &Plan, done: usize, columns: impl Iterator<Item = (Register, Cell)>) -> Vec<bool> {
    let mut known: Vec<Cell> = plan.registers.iter().map(|slot| outline(slot.constant)).collect();
    columns.for_each(|(column, cell)| known[column] = cell);
    let stages = &plan.stages[done + 1..];
    for instruction in stages.iter().flat_map(|stage| &stage.instructions) {
        known[instruction.output] = settled(instruction, &known).0;
    }
    let mut is_needed: Vec<bool> = plan.registers.iter().map(|slot| slot.needed_until == usize::MAX).collect();
    for stage in stages.iter().rev() {
        for instruction in stage.instructions.iter().rev() {
            if is_needed[instruction.output] || matches!(instruction.operation, Operation::Check(_)) {
                match settled(instruction, &known).1 {
                    [None, _] => instruction.inputs.iter().for_each(|&input| is_needed[input] = true),
                    deciding => deciding.into_iter().flatten().for_each(|&input| is_needed[input] = true),
                }
            }
        }
        if let Feed::Deal { inputs, outputs, is_share, .. } = &stage.feed
            && (*is_share || outputs.iter().any(|&output| is_needed[output]))
        {
            let is_unreached = inputs.first().is_some_and(|&guard| known[guard] == Cell::FALSE);
            inputs.iter().take(if is_unreached { 1 } else { usize::MAX }).for_each(|&input| is_needed[input] = true);
        }
    }
    is_needed
}

impl Engine<'_, '_> {
    /// Looks at the rest of the plan only as often as the size of the table pays for.
    pub(super) fn pruned(&mut self, mut layer: Layer, plan: &Plan, done: usize) -> Result<Layer> {
        let is_telling = |&position: &usize| {
            let bounds = plan.registers[layer.columns[position]].bounds;
            bounds.kind == Some(Kind::Boolean) || bounds.may_be_nothing
        };
        let looks = (8 * layer.rows.len() / plan.registers.len().max(100)).min(64);
        let telling: Vec<usize> = (0..layer.columns.len()).filter(|_| looks > 1).filter(is_telling).collect();
        if telling.is_empty() {
            return Ok(layer);
        }
        let pattern = |row: &Row| -> Row { telling.iter().map(|&position| outline(row[position])).collect() };
        let mut dead: FxHashMap<Row, Vec<usize>> = FxHashMap::default();
        for row in layer.rows.weights.keys().step_by(layer.rows.len().div_ceil(1_000)) {
            if dead.len() < looks {
                dead.entry(pattern(row)).or_insert_with_key(|pattern| {
                    let is_needed = needed(
                        plan,
                        done,
                        telling.iter().map(|&position| layer.columns[position]).zip(pattern.iter().copied()),
                    );
                    (0..row.len()).filter(|&position| !is_needed[layer.columns[position]]).collect()
                });
            }
        }
        self.walker.meter.spend((dead.len() * plan.registers.len()) as u64)?;
        if dead.values().any(|dead| !dead.is_empty()) {
            self.walker.meter.spend(6 * layer.rows.len() as u64)?;
            layer.rows = layer.rows.map(|mut row| {
                dead.get(&pattern(&row)).into_iter().flatten().for_each(|&position| row[position] = Cell::BLANK);
                row
            });
        }
        Ok(layer)
    }
}
