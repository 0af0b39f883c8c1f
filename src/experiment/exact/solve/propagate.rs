//! Runs a plan on tables of weighted rows. A stage is worked out once for each set of values that it reads, with
//! small weights, and that result is then multiplied into every row that holds those values.

use super::deal::{self, Deal, Dealt};
use super::fuse::Fused;
use super::schedule::{Feed, Plan, Register, Stage};
use crate::chance::odds::{Mixture, Odds, Ordered};
use crate::diagnostic::Failure;
use crate::experiment::exact::cells::residual::{self, Residual};
use crate::experiment::exact::cells::{Cell, Content, Row};
use crate::experiment::exact::estimate::Pace;
use crate::experiment::exact::gates::{Checkpoint, Operation, Wire};
use crate::experiment::exact::{Engine, Solving, Stop};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// After very many stages, weights are rounded once they are this long: some ten thousand digits.
pub const LONGEST_EXACT_BITS: usize = 1 << 15;
const MOST_REMEMBERED_ROWS: usize = 1 << 20;

pub struct Layer {
    pub columns: Vec<Register>,
    pub rows: Odds<Row>,
    is_whole: bool,
    /// While a lot is half dealt the weights are no chances, and must not be rounded.
    open_lots: usize,
}

impl Default for Layer {
    fn default() -> Layer {
        Layer { columns: Vec::new(), rows: Odds::certain(Row::new()), is_whole: true, open_lots: 0 }
    }
}

/// One stage in progress.
struct Kernel<'k> {
    stage: &'k Stage,
    deal: Option<&'k Deal<'k>>,
    other: Layer,
    /// The registers that it adds to a row.
    added: Vec<Register>,
    places: &'k [Checkpoint],
}

/// A plan in progress.
pub struct Propagation<'p> {
    pub fused: &'p Fused,
    pub plan: &'p Plan,
    /// How many of its stages have been run.
    pub done: usize,
    pub pace: Pace,
    deals: FxHashMap<Wire, Deal<'p>>,
    registers: Vec<Cell>,
    tables: FxHashMap<usize, Layer>,
}

impl<'p> Propagation<'p> {
    pub fn new(fused: &'p Fused, plan: &'p Plan) -> Self {
        let registers = plan.registers.iter().map(|slot| slot.constant).collect();
        let (pace, deals, tables) = Default::default();
        Propagation { fused, plan, done: 0, pace, deals, registers, tables }
    }

    pub fn most_next_work(&self) -> u64 {
        let rows = |table| self.tables.get(table).map_or(1.0, |layer| layer.rows.len() as f64);
        let stage = &self.plan.stages[self.done];
        let outcomes = match &stage.feed {
            Feed::Table(other) => rows(other),
            Feed::Deal { wire, .. } => self.fused[*wire].bounds.variety,
        };
        (rows(&stage.table) * outcomes * (10 + stage.instructions.len()) as f64).min(1e15) as u64
    }
}

impl Engine<'_, '_> {
    /// Gives the odds of the result after the last stage.
    pub(super) fn run_stage(&mut self, run: &mut Propagation, places: &[Checkpoint]) -> Solving<Option<Odds<Cell>>> {
        let (plan, index, start) = (run.plan, run.done, self.walker.meter.spent());
        if index == 0 {
            run.deals = deal::deals(self, run.fused, plan)?;
        }
        let stage = &plan.stages[index];
        let mut layer = run.tables.remove(&stage.table).unwrap_or_default();
        let (mut other, deal) = match &stage.feed {
            Feed::Table(other) => (run.tables.remove(other).unwrap_or_default(), None),
            Feed::Deal { wire, .. } => (Layer::default(), run.deals.get(wire)),
        };
        if other.rows.len() > layer.rows.len() {
            std::mem::swap(&mut layer, &mut other);
        }
        let is_kept = |register: &Register| plan.registers[*register].needed_until > index + 1;
        if let Some(&Deal::Subproblem { subproblem, .. }) = deal {
            self.pool_starts(subproblem, stage, &mut layer, &is_kept, &mut run.registers);
        }
        let added = other.columns.iter().copied().chain(stage.outputs()).filter(is_kept).collect();
        let mut kernel = Kernel { stage, deal, other, added, places };
        if let (Some(Deal::Share { later, .. }), Feed::Deal { inputs, .. }) = (deal, &stage.feed) {
            layer.open_lots = layer.open_lots + inputs.is_empty() as usize - later.is_zero() as usize;
        }
        let next = self.advance(&layer, &mut kernel, &is_kept, &mut run.registers).inspect_err(|stop| {
            if matches!(stop, Stop::Failed(failure) if failure.cause == Failure::OverBudget) {
                self.blame_columns(run, &[&layer, &kernel.other]);
            }
        })?;
        let rows_before = std::mem::take(&mut layer).rows.len();
        let mut layer = self.pruned(next, plan, index)?;
        self.collapse_residuals(&mut layer);
        self.foresee_plan(run, &layer, rows_before, start).inspect_err(|_| self.blame_columns(run, &[&layer]))?;
        layer.is_whole &= layer.rows.bits() < LONGEST_EXACT_BITS || index < 10_000;
        if !layer.is_whole && layer.open_lots == 0 {
            layer.rows.round_down(self.pass.bits);
        }
        if layer.rows.len() == 1 && layer.open_lots == 0 {
            layer.rows = layer.rows.reduced();
        }
        run.tables.insert(stage.table, layer);
        run.done += 1;
        if run.done < plan.stages.len() {
            return Ok(None);
        }
        let Layer { columns, rows, .. } = std::mem::take(&mut run.tables).into_values().next().unwrap_or_default();
        Ok(Some(rows.map(|row| {
            columns.iter().zip(row).for_each(|(&column, cell)| run.registers[column] = cell);
            run.registers[plan.results[0]]
        })))
    }

    fn advance(
        &mut self,
        layer: &Layer,
        kernel: &mut Kernel,
        is_kept: &dyn Fn(&Register) -> bool,
        registers: &mut [Cell],
    ) -> Solving<Layer> {
        let positions = |test: &dyn Fn(&Register) -> bool| -> SmallVec<[usize; 8]> {
            (0..layer.columns.len()).filter(|&column| test(&layer.columns[column])).collect()
        };
        let (read, kept) =
            (positions(&|column| kernel.stage.inputs().any(|input| input == *column)), positions(is_kept));
        let (mut next, mut known): (Mixture<Row>, FxHashMap<Row, Odds<Row>>) = Default::default();
        let (mut rows, mut remembered, mut latest) = (0, 0, Odds::default());
        let (bits, start) = (layer.rows.bits(), self.walker.meter.spent());
        for (done, (row, weight)) in layer.rows.weights.iter().enumerate() {
            let key: Row = read.iter().map(|&column| row[column]).collect();
            let is_shared = read.len() < row.len() && remembered < MOST_REMEMBERED_ROWS;
            if !known.contains_key(&key) {
                read.iter().for_each(|&column| registers[layer.columns[column]] = row[column]);
                latest = self.run_kernel(kernel, registers)?;
                if is_shared {
                    remembered += 4 + latest.len();
                    known.insert(key.clone(), std::mem::take(&mut latest));
                }
            }
            let outcomes = known.get(&key).unwrap_or(&latest);
            // A table that outgrows the processor's caches is several times slower.
            self.effort().products((1 + outcomes.len()) * if rows > 200_000 { 4 } else { 1 }, bits, outcomes.bits())?;
            let (part, mut longer): (_, Row) =
                (next.over(&outcomes.denominator), kept.iter().map(|&column| row[column]).collect());
            if done == 0 {
                part.weights.reserve(layer.rows.len());
            }
            rows -= part.len();
            for (added, ways) in &outcomes.weights {
                longer.truncate(kept.len());
                longer.extend_from_slice(added);
                part.add(Row::from_slice(&longer), weight * ways);
            }
            rows += part.len();
            if done % 64 == 0 {
                self.make_room(rows, bits + outcomes.bits(), 2 + longer.len() as u64 / 3)?;
                self.foresee_step(start, done + 1, layer.rows.len())?;
            }
        }
        Ok(Layer {
            columns: kept.iter().map(|&column| layer.columns[column]).chain(kernel.added.iter().copied()).collect(),
            rows: next.total(&mut self.effort())?.times(&UBig::ONE, &layer.rows.denominator),
            is_whole: layer.is_whole && kernel.other.is_whole,
            open_lots: layer.open_lots + kernel.other.open_lots,
        })
    }

    fn run_kernel(&mut self, kernel: &mut Kernel, registers: &mut [Cell]) -> Solving<Odds<Row>> {
        let (Some(deal), Feed::Deal { inputs, outputs, .. }) = (kernel.deal, &kernel.stage.feed) else {
            let Layer { columns, rows, .. } = &kernel.other;
            return self.run_instructions(kernel, columns, rows.weights.iter(), rows.denominator.clone(), registers);
        };
        let Dealt { outcomes, denominator, is_whole } =
            deal.outcomes(self, &inputs.iter().map(|&input| registers[input]).collect::<Row>())?;
        kernel.other.is_whole &= is_whole;
        self.run_instructions(
            kernel,
            outputs,
            outcomes.iter().map(|(row, weight)| (row, weight)),
            denominator,
            registers,
        )
    }

    fn run_instructions<'r>(
        &mut self,
        Kernel { stage, added, places, .. }: &Kernel,
        columns: &[Register],
        rows: impl Iterator<Item = (&'r Row, &'r UBig)>,
        denominator: UBig,
        registers: &mut [Cell],
    ) -> Solving<Odds<Row>> {
        let (mut results, mut kept) = (Odds::over(denominator), Row::from_elem(Cell::BLANK, added.len()));
        results.weights.reserve(rows.size_hint().0.min(28));
        for (done, (row, weight)) in rows.enumerate() {
            self.walker.meter.spend(5 + stage.instructions.len() as u64)?;
            columns.iter().zip(row).for_each(|(&column, &cell)| registers[column] = cell);
            for instruction in &stage.instructions {
                registers[instruction.output] = match (instruction.operation, &instruction.inputs[..]) {
                    (Operation::Check(place), &[input]) => match registers[input] {
                        Cell::NOTHING | Cell::BLANK => Cell::NOTHING,
                        fault => return Err(Stop::Fault(self.placed(fault, &places[place as usize]))),
                    },
                    (operation, &[a]) => self.evaluate(operation, &[registers[a]])?,
                    (operation, &[a, b, c]) => self.evaluate(operation, &[registers[a], registers[b], registers[c]])?,
                    (operation, &[a, b]) => self.evaluate(operation, &[registers[a], registers[b]])?,
                    (operation, inputs) => self
                        .evaluator()
                        .evaluate_slowly(operation, &inputs.iter().map(|&input| registers[input]).collect::<Row>())?,
                };
            }
            kept.iter_mut().zip(added).for_each(|(cell, &register)| *cell = registers[register]);
            results.add(Row::from_slice(&kept), weight.clone());
            if done % 4096 == 4095 {
                self.make_room(results.len(), results.bits(), 2)?;
            }
        }
        Ok(results)
    }

    /// While one column alone holds residuals, nothing can depend on how they were made up. Rows that differ only there
    /// become one, with the moments of their mixture.
    fn collapse_residuals(&mut self, layer: &mut Layer) {
        let has_residuals = |&column: &usize| layer.rows.weights.keys().any(|row| self.cells.has_residual(row[column]));
        let columns: Vec<usize> =
            (0..layer.columns.len()).filter(|_| self.endless.has_residuals).filter(has_residuals).collect();
        let [column] = columns[..] else { return };
        let is_free = |row: &Row| {
            self.cells
                .residual(row[column])
                .map_or(!self.cells.has_residual(row[column]), |residual| residual.carrier().is_none())
        };
        if !layer.rows.weights.keys().all(is_free) {
            return;
        }
        let mut groups: Ordered<_, Vec<(Residual, UBig)>> = Ordered::default();
        for (mut row, weight) in layer.rows.weights.extract_if(.., |row, _| self.cells.has_residual(row[column])) {
            let Some(residual) = self.cells.residual(std::mem::replace(&mut row[column], Cell::BLANK)) else {
                continue;
            };
            let sides = (residual.least.is_some(), residual.greatest.is_some());
            groups
                .entry((row, residual.style, sides, residual.residue.clone()))
                .or_default()
                .push((residual.clone(), weight));
        }
        for ((mut row, style, _, residue), parts) in groups {
            let (mean, variance) = residual::mixed(parts.iter().map(|(residual, weight)| (residual, weight)));
            let residual = Residual {
                style,
                sum: Residual::with_moments(self.cells.new_stamp(), mean, variance),
                least: parts.iter().filter_map(|(residual, _)| residual.least.clone()).min(),
                greatest: parts.iter().filter_map(|(residual, _)| residual.greatest.clone()).max(),
                residue,
            };
            row[column] = self.cells.store(Content::Residual(Box::new(residual)));
            layer.rows.add(row, parts.into_iter().map(|(_, weight)| weight).sum());
        }
    }
}
