//! Puts a circuit's gates in order. Given the order of the draws, each gate goes as early as it can, so that its
//! inputs can be forgotten. A few natural orders of the draws are tried, and the one that looks cheapest is kept.

use super::fuse::Fused;
use crate::diagnostic::Result;
use crate::experiment::exact::Engine;
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::gates::{Bounds, Operation, Wire};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::collections::VecDeque;

/// The first are those of the wires, and the rest hold running results and what is left in urns.
pub type Register = usize;
pub type Registers = SmallVec<[Register; 3]>;

pub struct Instruction {
    pub operation: Operation,
    pub inputs: Registers,
    pub output: Register,
}

/// What multiplies the rows of a table.
pub enum Feed {
    /// The rows of another table, which is used up.
    Table(usize),
    /// A draw or a subproblem. The outputs are its value, and what is then left in its urn.
    Deal { wire: Wire, is_share: bool, inputs: Registers, outputs: Registers },
}

pub struct Stage {
    pub table: usize,
    pub feed: Feed,
    pub instructions: Vec<Instruction>,
}

pub struct Holding {
    /// Its value, if it is a constant.
    pub constant: Cell,
    pub table: Option<usize>,
    pub bounds: Bounds,
    pub wire: Wire,
    /// The number of stages that have begun when it is read for the last time.
    pub needed_until: usize,
}

#[derive(Default)]
pub struct Plan {
    pub stages: Vec<Stage>,
    pub registers: Vec<Holding>,
    pub results: Vec<Register>,
    pub cost: f64,
}

/// The best plan, and then the next best. Gives up on improving a plan that is cheap, and on measuring one that is far
/// worse than `rival`.
pub fn best(engine: &mut Engine, fused: &Fused, rival: Option<f64>) -> Result<Vec<Plan>> {
    let is_dealt =
        |wire: &Wire| matches!(fused[*wire].operation, Operation::Draw { .. } | Operation::Subproblem { .. });
    let written: Vec<Wire> = fused.wires().map(|(wire, _)| wire).filter(is_dealt).collect();
    let mut readers = vec![SmallVec::<[Wire; 2]>::new(); fused.gates.len()];
    fused.wires().for_each(|(wire, gate)| gate.inputs.iter().for_each(|input| readers[input.0 as usize].push(wire)));
    let by_rank = |positions: i64, faces: i64| {
        let mut order = written.clone();
        order.sort_by_key(|wire| match fused[*wire].operation {
            Operation::Draw { rank, .. } if fused.shares.contains_key(wire) => (1, faces * rank as i64),
            Operation::Draw { rank, .. } => (0, positions * rank as i64),
            _ => (2, 0),
        });
        order
    };
    let (mut best, mut tried): (Vec<Plan>, Vec<Vec<Wire>>) = Default::default();
    for attempt in 0..6 {
        let order = match attempt {
            0 => written.clone(),
            1 => as_demanded(fused).into_iter().filter(is_dealt).collect(),
            2 => by_rank(1, 1),
            3 => by_rank(1, -1),
            4 => by_rank(-1, -1),
            _ => written.iter().rev().copied().collect(),
        };
        if tried.contains(&order) {
            continue;
        }
        engine.walker.meter.spend(30 + 12 * fused.gates.len() as u64)?;
        let mut plan = Planner::new(fused, &readers).plan(&order);
        let ceiling = best.first().map(|best| best.cost).or(rival).map(|cost| cost * 1e3);
        plan.cost = if written.len() > 1 { plan.estimate(fused, ceiling.unwrap_or(1e18)) } else { 0.0 };
        // A later order must be clearly better, since the estimate is rough.
        best.insert(best.iter().take_while(|best| best.cost <= 1.2 * plan.cost).count(), plan);
        best.truncate(2);
        if best[0].cost < super::CHEAP * fused.gates.len() as f64 {
            break;
        }
        tried.push(order);
    }
    Ok(best)
}

/// Each wire after its inputs, starting from the results.
fn as_demanded(fused: &Fused) -> Vec<Wire> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; fused.gates.len()]);
    let roots = fused.results.iter().copied().chain(fused.wires().map(|(wire, _)| wire));
    let mut waiting: Vec<(Wire, bool)> = roots.rev().map(|root| (root, false)).collect();
    while let Some((wire, is_done)) = waiting.pop() {
        if is_done {
            order.push(wire);
        } else if !std::mem::replace(&mut is_seen[wire.0 as usize], true) {
            waiting.push((wire, true));
            waiting.extend(fused[wire].inputs.iter().rev().map(|&input| (input, false)));
        }
    }
    order
}

struct Planner<'p> {
    fused: &'p Fused,
    readers: &'p [SmallVec<[Wire; 2]>],
    plan: Plan,
    /// For each wire, its register so far, and how many of its inputs are still to come.
    holding: Vec<Option<Register>>,
    missing: Vec<usize>,
    /// Each table's successor, once it has been joined to another.
    joined: Vec<usize>,
    /// Gates that can go, each with the operand that has come if it is a reducer. Some must wait for a join.
    ready: VecDeque<(Wire, Register)>,
    elsewhere: VecDeque<(Wire, Register)>,
    /// What is left in each urn and each lot.
    urns: FxHashMap<(u32, bool), Register>,
    drawn: FxHashMap<u32, f64>,
    is_wanted: Vec<bool>,
    subproblems: VecDeque<Wire>,
}

impl<'p> Planner<'p> {
    fn new(fused: &'p Fused, readers: &'p [SmallVec<[Wire; 2]>]) -> Self {
        let slot = |(wire, gate): (Wire, &crate::experiment::exact::gates::Gate)| {
            let constant = if let Operation::Constant(cell) = gate.operation { cell } else { Cell::BLANK };
            Holding { constant, table: None, bounds: gate.bounds, wire, needed_until: 0 }
        };
        let (ready, elsewhere, urns, drawn, subproblems, joined) = Default::default();
        Planner {
            fused,
            readers,
            plan: Plan { registers: fused.wires().map(slot).collect(), ..Plan::default() },
            holding: vec![None; fused.gates.len()],
            missing: fused.gates.iter().map(|gate| gate.inputs.len()).collect(),
            is_wanted: vec![false; fused.gates.len()],
            joined,
            ready,
            elsewhere,
            urns,
            drawn,
            subproblems,
        }
    }

    fn plan(mut self, order: &[Wire]) -> Plan {
        // The first stage is for whatever needs no draw.
        let (first, nothing) = (self.new_table(), self.new_table());
        self.join(first, nothing);
        for (wire, _) in self.fused.wires().filter(|(_, gate)| matches!(gate.operation, Operation::Constant(_))) {
            self.finish(wire, wire.0 as Register);
        }
        self.settle();
        for &wire in order {
            self.is_wanted[wire.0 as usize] = true;
            self.subproblems.extend((self.missing[wire.0 as usize] == 0).then_some(wire));
            while let Some(wire) = self.subproblems.pop_front() {
                self.deal(wire);
                self.settle();
            }
        }
        // A table that no result needs may still have lost some of its weight.
        for table in 1..self.joined.len() {
            if self.joined[table] == table {
                let first = self.root(0);
                self.join(first, table);
            }
        }
        self.plan.results = self.fused.results.iter().filter_map(|result| self.holding[result.0 as usize]).collect();
        self.plan.results.iter().for_each(|&result| self.plan.registers[result].needed_until = usize::MAX);
        self.plan
    }

    fn new_table(&mut self) -> usize {
        self.joined.push(self.joined.len());
        self.joined.len() - 1
    }

    fn new_register(&mut self, wire: Wire, bounds: Bounds) -> Register {
        self.plan.registers.push(Holding { constant: Cell::BLANK, table: None, bounds, wire, needed_until: 0 });
        self.plan.registers.len() - 1
    }

    fn root(&mut self, mut table: usize) -> usize {
        while self.joined[table] != table {
            self.joined[table] = self.joined[self.joined[table]];
            table = self.joined[table];
        }
        table
    }

    fn join(&mut self, table: usize, other: usize) {
        if table != other {
            self.joined[other] = table;
            self.plan.stages.push(Stage { table, feed: Feed::Table(other), instructions: Vec::new() });
        }
    }

    /// The tables that hold these registers.
    fn tables(&mut self, registers: &[Register]) -> Registers {
        let mut tables = Registers::new();
        for &register in registers {
            let table = self.plan.registers[register].table.map(|table| self.root(table));
            tables.extend(table.filter(|table| !tables.contains(table)));
        }
        tables
    }

    fn note(&mut self, inputs: &[Register], outputs: &[Register]) {
        let (stages, table) = (self.plan.stages.len(), self.plan.stages.last().map(|stage| stage.table));
        inputs.iter().for_each(|&input| self.plan.registers[input].needed_until = stages);
        outputs.iter().for_each(|&output| self.plan.registers[output].table = table);
    }

    fn emit(&mut self, operation: Operation, inputs: Registers, output: Register) {
        self.note(&inputs, &[output]);
        if let Some(stage) = self.plan.stages.last_mut() {
            stage.instructions.push(Instruction { operation, inputs, output });
        }
    }

    fn deal(&mut self, wire: Wire) {
        let (mut inputs, mut outputs) = (self.inputs(wire, 0), smallvec![wire.0 as Register] as Registers);
        let is_share = self.fused.shares.contains_key(&wire);
        if let Operation::Draw { urn, .. } = self.fused[wire].operation {
            let source = (!is_share).then(|| &self.fused.urns[urn as usize]);
            if source.is_none_or(|source| !source.replaces || source.labels.is_some()) {
                let variety = match source {
                    None => self.fused.lots[urn as usize].hands.iter().map(|&hand| hand as f64 + 1.0).product(),
                    Some(source) if source.replaces => 5.0,
                    Some(_) => self.ways_to_be_left(wire, urn),
                };
                let left = self.new_register(wire, Bounds { variety, ..Bounds::UNKNOWN });
                inputs.extend(self.urns.insert((urn, is_share), left));
                outputs.push(left);
            }
        }
        let tables = self.tables(&inputs);
        let table = tables.first().copied().unwrap_or_else(|| self.new_table());
        tables.iter().for_each(|&other| self.join(table, other));
        let feed = Feed::Deal { wire, is_share, inputs: inputs.clone(), outputs: outputs.clone() };
        self.plan.stages.push(Stage { table, feed, instructions: Vec::new() });
        self.note(&inputs, &outputs);
        self.finish(wire, wire.0 as Register);
    }

    /// Roughly how many different piles there can be after one more draw.
    fn ways_to_be_left(&mut self, draw: Wire, urn: u32) -> f64 {
        let lookups = self.readers[draw.0 as usize].iter().map(|&lookup| self.fused[lookup].bounds.variety);
        let kinds = lookups.product::<f64>().min(self.fused[draw].bounds.variety);
        let size = usize::try_from(&self.fused.urns[urn as usize].denominator).unwrap_or(usize::MAX) as f64;
        let drawn = self.drawn.entry(urn).or_default();
        *drawn += 1.0;
        let picks = drawn.min(size - *drawn);
        let combinations =
            |all: f64| libm::exp(libm::lgamma(all + 1.0) - libm::lgamma(picks + 1.0) - libm::lgamma(all - picks + 1.0));
        combinations(size.min(kinds + picks - 1.0).max(picks)).min(1e12)
    }

    fn inputs(&self, wire: Wire, operand: Register) -> Registers {
        match self.fused[wire].operation {
            Operation::Reduce(_) => self.holding[wire.0 as usize].into_iter().chain([operand]).collect(),
            _ => self.fused[wire].inputs.iter().filter_map(|input| self.holding[input.0 as usize]).collect(),
        }
    }

    fn finish(&mut self, wire: Wire, register: Register) {
        self.holding[wire.0 as usize] = Some(register);
        for &reader in &self.readers[wire.0 as usize] {
            let (missing, operation) = (&mut self.missing[reader.0 as usize], self.fused[reader].operation);
            *missing -= !matches!(operation, Operation::Reduce(_)) as usize;
            match operation {
                Operation::Reduce(_) => self.ready.push_back((reader, register)),
                Operation::Subproblem { .. } => {
                    self.subproblems.extend((*missing == 0 && self.is_wanted[reader.0 as usize]).then_some(reader))
                }
                _ => self.ready.extend((*missing == 0).then_some((reader, register))),
            }
        }
    }

    /// Emits every gate that can go, joining tables only when nothing is left to do without.
    fn settle(&mut self) {
        loop {
            let next =
                self.ready.pop_front().map(|next| (next, false)).or_else(|| Some((self.elsewhere.pop_front()?, true)));
            let Some(((wire, operand), may_join)) = next else { return };
            let inputs = self.inputs(wire, operand);
            let (tables, here) = (self.tables(&inputs), self.plan.stages.last().map_or(0, |stage| stage.table));
            let is_first_operand = matches!(self.fused[wire].operation, Operation::Reduce(_)) && inputs.len() == 1;
            if tables.iter().any(|&table| table != here) && !is_first_operand {
                if !may_join {
                    self.elsewhere.push_back((wire, operand));
                    continue;
                }
                let other = if tables.len() == 1 { smallvec![self.new_table()] } else { tables.clone() };
                other.iter().for_each(|&other| self.join(tables[0], other));
                self.ready.append(&mut self.elsewhere);
            }
            if let operation @ Operation::Reduce(_) = self.fused[wire].operation {
                self.reduce(wire, operation, inputs);
            } else {
                self.emit(self.fused[wire].operation, inputs, wire.0 as Register);
                self.finish(wire, wire.0 as Register);
            }
        }
    }

    fn reduce(&mut self, wire: Wire, operation: Operation, inputs: Registers) {
        let mut so_far = inputs[0];
        if inputs.len() == 2 {
            let clamp = self.fused.clamps.get(&wire).map(|&(low, high)| Operation::Clamp(low, high));
            let mut inputs = inputs;
            for operation in [operation].into_iter().chain(clamp) {
                let bounds: SmallVec<[_; 2]> = inputs.iter().map(|&input| self.plan.registers[input].bounds).collect();
                let bounds = Bounds::after(operation, &bounds).0;
                so_far = self.new_register(
                    wire,
                    Bounds { variety: bounds.variety.min(self.fused[wire].bounds.variety + 1.0), ..bounds },
                );
                self.emit(operation, std::mem::replace(&mut inputs, smallvec![so_far]), so_far);
            }
        }
        self.holding[wire.0 as usize] = Some(so_far);
        self.missing[wire.0 as usize] -= 1;
        if self.missing[wire.0 as usize] == 0 {
            self.finish(wire, so_far);
        }
    }
}

impl Stage {
    pub fn inputs(&self) -> impl Iterator<Item = Register> {
        let dealt = if let Feed::Deal { inputs, .. } = &self.feed { &inputs[..] } else { &[] };
        dealt.iter().chain(self.instructions.iter().flat_map(|instruction| &instruction.inputs)).copied()
    }

    pub fn outputs(&self) -> impl Iterator<Item = Register> {
        let dealt = if let Feed::Deal { outputs, .. } = &self.feed { &outputs[..] } else { &[] };
        dealt.iter().copied().chain(self.instructions.iter().map(|instruction| instruction.output))
    }
}

impl Plan {
    /// Roughly the rows that it will go through, or infinity if that is above `ceiling`.
    fn estimate(&self, fused: &Fused, ceiling: f64) -> f64 {
        let mut costs = self.forecast(fused).map(|(_, cost)| cost);
        costs.try_fold(0.0, |total, cost| Some(total + cost).filter(|&total| total <= ceiling)).unwrap_or(f64::INFINITY)
    }

    pub fn expected_rows(&self, fused: &Fused) -> Vec<f64> {
        self.forecast(fused).map(|(rows, _)| rows).collect()
    }

    /// For each stage, guesses at the rows that it leaves and at its cost.
    fn forecast(&self, fused: &Fused) -> impl Iterator<Item = (f64, f64)> {
        let mut tables: FxHashMap<usize, (f64, Vec<Register>)> = FxHashMap::default();
        let variety = |registers: &[Register]| {
            registers.iter().map(|&register| self.registers[register].bounds.variety).product::<f64>()
        };
        self.stages.iter().enumerate().map(move |(index, stage)| {
            let mut take = |table: usize| tables.remove(&table).unwrap_or((1.0, Vec::new()));
            let (rows, mut columns) = take(stage.table);
            let (outcomes, mut added) = match &stage.feed {
                Feed::Table(other) => take(*other),
                Feed::Deal { wire, outputs, .. } => {
                    let seen = stage.instructions.iter().filter(|lookup| lookup.inputs[..] == outputs[..1]);
                    let seen = variety(&seen.map(|lookup| lookup.output).collect::<Registers>());
                    (
                        fused[*wire].bounds.variety.min(if fused.lookups.contains_key(wire) { seen } else { f64::MAX }),
                        Vec::new(),
                    )
                }
            };
            let is_kept = |register: &Register| self.registers[*register].needed_until > index + 1;
            added.extend(stage.outputs());
            columns.extend(added);
            columns.retain(is_kept);
            // More would change no choice, and would make this quadratic.
            columns.truncate(500);
            let left = variety(&columns).min(rows * outcomes);
            tables.insert(stage.table, (left, columns));
            (left, rows * outcomes * (1.0 + stage.instructions.len().min(40) as f64 / 10.0))
        })
    }
}
