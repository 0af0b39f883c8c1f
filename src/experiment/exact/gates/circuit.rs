//! An experiment as flat steps without jumps: gates, each of which reads the wires of earlier ones.
//!
//! Gates are simplified as they are added. Above all, whatever depends on just one draw becomes a table with an
//! entry for each face: `rank(c) == 14` is one lookup, and shows that a deck holds just two kinds of card.

use super::Evaluator;
use super::bounds::Bounds;
use super::operation::{Operation, Reducer};
use crate::chance::odds::Effort;
use crate::diagnostic::{Result, Span};
use crate::experiment::exact::cells::{Cell, Cells, Doubt, Row};
use crate::syntax::ast::{Comparison, Operator};
use dashu_int::UBig;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// A larger table would cost more to keep than it saves.
const LARGEST_LOOKUP: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire(pub u32);

impl Wire {
    pub const FALSE: Wire = Wire(0);
    pub const TRUE: Wire = Wire(1);
}

pub type Wires = SmallVec<[Wire; 3]>;

#[derive(Clone)]
pub struct Gate {
    pub operation: Operation,
    pub inputs: Wires,
    pub bounds: Bounds,
    pub may_fail: bool,
    /// The variable or the roll to blame if it takes too many values.
    pub origin: Option<Span>,
}

/// Where draws come from.
#[derive(Clone)]
pub struct Urn {
    /// The lookup that gives each face.
    pub faces: u32,
    /// Without replacement, how many there are of each.
    pub weights: Vec<UBig>,
    pub denominator: UBig,
    /// The share of all outcomes that these are, if some are unexplored.
    pub explored: Option<(UBig, UBig)>,
    /// Whether it has more than a few faces, all equally likely.
    pub is_uniform: bool,
    pub replaces: bool,
    /// The number of the urn as labels know it, if its draws are mere labels.
    pub labels: Option<u32>,
    /// The list whose items these are.
    pub list: Option<Cell>,
}

/// Where a failure is reported, and the calls that led there.
pub struct Checkpoint {
    pub span: Span,
    pub trail: Trail,
    /// What a mistake counts as, if the script might not run this code at all.
    pub speculation: Option<Doubt>,
}

pub type Trail = Option<Rc<Caller>>;

pub struct Caller {
    pub function: usize,
    pub span: Span,
    pub outer: Trail,
}

#[derive(Default)]
pub struct Circuit {
    pub gates: Vec<Gate>,
    pub urns: Vec<Rc<Urn>>,
    /// For each urn of labels, how many the constants hold already.
    pub issued: FxHashMap<u32, usize>,
    /// `Urn::explored` for each draw that has it.
    pub lacking: Vec<(UBig, UBig)>,
    /// The draws that a sorted list stands for, which nothing else may read.
    pub spent: Vec<Wire>,
    known: FxHashMap<(Operation, Wires), Wire>,
}

impl std::ops::Index<Wire> for Circuit {
    type Output = Gate;
    fn index(&self, wire: Wire) -> &Gate {
        &self.gates[wire.0 as usize]
    }
}

impl Circuit {
    pub fn new(cells: &Cells) -> Circuit {
        let mut circuit = Circuit::default();
        circuit.gates.reserve(64);
        circuit.known.reserve(64);
        [Cell::FALSE, Cell::TRUE].into_iter().for_each(|truth| _ = circuit.constant(cells, truth));
        circuit
    }

    pub fn push(&mut self, operation: Operation, inputs: &[Wire], bounds: Bounds, may_fail: bool) -> Wire {
        let origin = inputs.iter().find_map(|&input| self[input].origin);
        self.gates.push(Gate { operation, inputs: inputs.into(), bounds, may_fail, origin });
        Wire(self.gates.len() as u32 - 1)
    }

    fn shared(&mut self, operation: Operation, inputs: &[Wire], bounds: impl FnOnce(&Self) -> (Bounds, bool)) -> Wire {
        let key = (operation, Wires::from_slice(inputs));
        self.known.get(&key).copied().unwrap_or_else(|| {
            let (bounds, may_fail) = bounds(self);
            let wire = self.push(operation, inputs, bounds, may_fail);
            self.known.insert(key, wire);
            wire
        })
    }

    pub fn constant(&mut self, cells: &Cells, cell: Cell) -> Wire {
        let bounds =
            || cell.as_whole().map_or_else(|| Bounds::of_cells(&[cell], cells), |whole| Bounds::between(whole, whole));
        // One wire is one value, and two rolls that are lumped alike may differ.
        if cells.has_residual(cell) && cells.residuals_in(cell).iter().any(|it| it.sum.is_none()) {
            return self.push(Operation::Constant(cell), &[], bounds(), false);
        }
        self.shared(Operation::Constant(cell), &[], |_| (bounds(), cell.is_fault()))
    }

    pub fn lookup(&mut self, evaluator: &Evaluator, draw: Wire, table: u32) -> Wire {
        match (evaluator.lookups.bounds(table), evaluator.lookups.may_fail(table)) {
            (bounds, _) if bounds.variety == 1.0 => self.constant(evaluator.cells, evaluator.lookups[table][0]),
            known => self.shared(Operation::Lookup(table), &[draw], |_| known),
        }
    }

    /// Whether it is a spent draw, or another from the same pile, which depends on those.
    pub fn is_spent(&self, wire: Wire) -> bool {
        let pile = |wire: Wire| match self[wire].operation {
            Operation::Draw { urn, .. } => Some(urn).filter(|&urn| !self.urns[urn as usize].replaces),
            _ => None,
        };
        self.spent.iter().any(|&spent| spent == wire || pile(wire).is_some() && pile(wire) == pile(spent))
    }

    pub fn cell(&self, wire: Wire) -> Option<Cell> {
        if let Operation::Constant(cell) = self[wire].operation { Some(cell) } else { None }
    }

    /// The draw and the table, if the wire is a lookup.
    pub fn leaf(&self, wire: Wire) -> Option<(Wire, u32)> {
        if let Operation::Lookup(table) = self[wire].operation { Some((self[wire].inputs[0], table)) } else { None }
    }

    pub fn gate(&mut self, evaluator: &mut Evaluator, operation: Operation, inputs: &[Wire]) -> Result<Wire> {
        evaluator.walker.meter.spend(6)?;
        #[cfg(test)]
        let operation = crate::experiment::exact::planted::in_place_of(operation);
        if let Some(cells) = inputs.iter().map(|&input| self.cell(input)).collect::<Option<Row>>() {
            let cell = evaluator.evaluate(operation, &cells)?;
            // Which of two lumped values is the greater may turn out not to matter.
            let is_lumped = |&cell: &Cell| evaluator.cells.is_lumped(cell);
            if !cell.is_fault() || !matches!(operation, Operation::Compare(_)) || !cells.iter().all(is_lumped) {
                return Ok(self.constant(evaluator.cells, cell));
            }
        } else if let Some(wire) = self.simplified(evaluator, operation, inputs)? {
            return Ok(wire);
        } else if let Some(wire) = self.tabulated(evaluator, operation, inputs)? {
            return Ok(wire);
        }
        Effort { meter: &mut evaluator.walker.meter, pass: evaluator.pass }.room(3 * self.gates.len(), 0, 0)?;
        let bounds = |circuit: &Circuit| {
            Bounds::after(operation, &inputs.iter().map(|&input| circuit[input].bounds).collect::<SmallVec<[_; 3]>>())
        };
        Ok(self.shared(operation, inputs, bounds))
    }

    fn tabulated(&mut self, evaluator: &mut Evaluator, operation: Operation, inputs: &[Wire]) -> Result<Option<Wire>> {
        let Some((draw, first)) = inputs.iter().find_map(|&input| self.leaf(input)) else { return Ok(None) };
        let column = |&input: &Wire| match self.leaf(input) {
            Some((own, table)) => (own == draw).then_some(Ok(table)),
            None => self.cell(input).filter(|&cell| !evaluator.cells.has_residual(cell)).map(Err),
        };
        let faces = evaluator.lookups[first].len();
        let columns = inputs.iter().map(column).collect::<Option<_>>();
        let Some(key) = columns.filter(|_| faces <= LARGEST_LOOKUP).map(|columns| (operation, columns)) else {
            return Ok(None);
        };
        if let Some(&table) = evaluator.lookups.of_gates.get(&key) {
            return Ok(Some(self.lookup(evaluator, draw, table)));
        }
        evaluator.walker.meter.spend(20 + 2 * faces as u64)?;
        let entry = |face: usize| {
            let cell =
                |column: &Result<u32, Cell>| column.map_or_else(|cell| cell, |table| evaluator.lookups[table][face]);
            let cells: Row = key.1.iter().map(cell).collect();
            evaluator.evaluate(operation, &cells)
        };
        let table = (0..faces).map(entry).collect::<Result<_>>()?;
        let table = evaluator.lookups.insert(table, evaluator.cells);
        evaluator.lookups.of_gates.insert(key, table);
        Ok(Some(self.lookup(evaluator, draw, table)))
    }

    fn simplified(&mut self, evaluator: &mut Evaluator, operation: Operation, inputs: &[Wire]) -> Result<Option<Wire>> {
        use Operation::*;
        let is = |wire: Wire, cell: Cell| self.cell(wire) == Some(cell);
        let is_truth = |wire: Wire| self[wire].bounds.kind == Some(crate::value::Kind::Boolean);
        let (zero, one) = (Cell::ZERO, Cell::count(1));
        Ok(Some(match (operation, inputs) {
            (Select, &[Wire::TRUE, value, _] | &[Wire::FALSE, _, value]) | (When, &[Wire::TRUE, value]) => value,
            (Select, &[_, a, b]) if a == b => a,
            (Select, &[condition, a, Wire::FALSE]) if is_truth(a) => {
                self.gate(evaluator, Reduce(Reducer::And), &[condition, a])?
            }
            (Select, &[condition, Wire::TRUE, b]) if is_truth(b) => {
                self.gate(evaluator, Reduce(Reducer::Or), &[condition, b])?
            }
            (Select, &[condition, a, b]) if (a == Wire::FALSE || b == Wire::TRUE) && is_truth(a) && is_truth(b) => {
                let opposite = self.gate(evaluator, Not, &[condition])?;
                self.gate(evaluator, Select, &[opposite, b, a])?
            }
            (Select, &[condition, a, b]) if let Some(reducer) = self.extreme(condition, a, b) => {
                self.gate(evaluator, Reduce(reducer), &[b, a])?
            }
            (Select, &[condition, a, b]) => return self.factored(evaluator, condition, a, b),
            (When, &[condition, value]) if condition == Wire::FALSE || is(value, Cell::NOTHING) => {
                self.constant(evaluator.cells, Cell::NOTHING)
            }
            (Not, &[input]) if self[input].operation == Not => self[input].inputs[0],
            (Reduce(Reducer::And), _) if inputs.contains(&Wire::FALSE) => Wire::FALSE,
            (Reduce(Reducer::Or), _) if inputs.contains(&Wire::TRUE) => Wire::TRUE,
            (Reduce(reducer), &[a, b]) => {
                let is_idle = |wire: Wire, other: Wire| {
                    is(wire, Cell::NOTHING)
                        || is(wire, reducer.identity()) && (reducer != Reducer::Add || self[other].bounds.is_exact)
                };
                return Ok(is_idle(a, b).then_some(b).or(is_idle(b, a).then_some(a)));
            }
            (Repeated(reducer), &[times, _]) if is(times, zero) => self.constant(evaluator.cells, reducer.identity()),
            (Repeated(_), &[times, value]) if is(times, one) => value,
            (Repeated(Reducer::Add), &[times, value]) if is(value, one) || is(value, zero) => {
                if is(value, one) {
                    times
                } else {
                    value
                }
            }
            (Append, &[so_far, _, times]) if is(times, zero) => so_far,
            (Binary(Operator::Add), &[a, b]) if self[a].bounds.is_exact && self[b].bounds.is_exact => {
                self.gate(evaluator, Reduce(Reducer::Add), inputs)?
            }
            (Binary(Operator::Subtract), &[a, b]) if self[a].bounds.is_exact && self[b].bounds.is_exact => {
                let negated = self.gate(evaluator, Negate, &[b])?;
                self.gate(evaluator, Reduce(Reducer::Add), &[a, negated])?
            }
            (Compare(comparison), &[a, b]) if let Some(holds) = self[a].bounds.decides(comparison, self[b].bounds) => {
                Wire(holds.into())
            }
            (Same | Matches, &[a, b]) if self[a].bounds.range.and(self[b].bounds.range).is_some() => {
                self.gate(evaluator, Compare(Comparison::Equal), inputs)?
            }
            // Whether an item that a condition keeps is there.
            (Compare(Comparison::Greater), &[times, none])
                if is(none, zero)
                    && self[times].operation == Select
                    && is(self[times].inputs[1], one)
                    && is(self[times].inputs[2], zero) =>
            {
                self[times].inputs[0]
            }
            (Verdict, &[answer]) if is_truth(answer) => answer,
            (Summand | Rankable, &[value]) if self[value].bounds.kind == Some(crate::value::Kind::Number) => value,
            (Summand, &[truth]) if is_truth(truth) => {
                let (one, zero) = (self.constant(evaluator.cells, one), self.constant(evaluator.cells, zero));
                self.gate(evaluator, Select, &[truth, one, zero])?
            }
            (Part(part), &[tuple]) if self[tuple].operation == Tuple => self[tuple].inputs[part as usize],
            _ => return Ok(None),
        }))
    }

    /// `if x > best { best = x }` is a maximum, which takes any order.
    fn extreme(&self, condition: Wire, a: Wire, b: Wire) -> Option<Reducer> {
        let (Operation::Compare(comparison), &[left, right]) = (self[condition].operation, &self[condition].inputs[..])
        else {
            return None;
        };
        let picks_greater = match comparison {
            Comparison::Greater | Comparison::AtLeast => left == a,
            Comparison::Less | Comparison::AtMost => left != a,
            _ => return None,
        };
        let is_choice = ((left, right) == (a, b) || (left, right) == (b, a))
            && self[a].bounds.range.and(self[b].bounds.range).is_some();
        is_choice.then_some(if picks_greater { Reducer::Max } else { Reducer::Min })
    }

    /// `if c { total += x }` adds `x` or 0, so that a loop of such steps is one sum, which takes any order.
    fn factored(&mut self, evaluator: &mut Evaluator, condition: Wire, a: Wire, b: Wire) -> Result<Option<Wire>> {
        // While the total is still one draw's table, adding a number to it has left another table.
        let draw = |wire: Wire| Some(self.leaf(wire).filter(|_| self[wire].bounds.range.is_some())?.0);
        if draw(a).is_some() && draw(a) == draw(b) && self.leaf(condition).map(|(draw, _)| draw) != draw(a) {
            let more = self.gate(evaluator, Operation::Binary(Operator::Subtract), &[a, b])?;
            let none = self.constant(evaluator.cells, Cell::ZERO);
            if self.cell(more).is_some() {
                let more = self.gate(evaluator, Operation::Select, &[condition, more, none])?;
                return self.gate(evaluator, Operation::Reduce(Reducer::Add), &[b, more]).map(Some);
            }
        }
        let parts = |wire: Wire| match (self[wire].operation, &self[wire].inputs[..]) {
            (Operation::Reduce(reducer @ (Reducer::Add | Reducer::Max | Reducer::Min)), &[so_far, more])
                if self[wire].bounds.is_exact =>
            {
                Some((reducer, so_far, more))
            }
            _ => None,
        };
        let (reducer, so_far, more) = match (parts(a), parts(b)) {
            (Some((reducer, so_far, more)), _) if so_far == b => (reducer, so_far, [Some(more), None]),
            (_, Some((reducer, so_far, more))) if so_far == a => (reducer, so_far, [None, Some(more)]),
            (Some((reducer, so_far, x)), Some((same, base, y))) if (reducer, so_far) == (same, base) => {
                (reducer, so_far, [Some(x), Some(y)])
            }
            _ => return Ok(None),
        };
        let more = match more {
            [Some(more), None] if reducer != Reducer::Add => {
                self.gate(evaluator, Operation::When, &[condition, more])?
            }
            [None, _] | [_, None] if reducer != Reducer::Add => return Ok(None),
            _ => {
                let [x, y] = more.map(|more| more.unwrap_or_else(|| self.constant(evaluator.cells, Cell::ZERO)));
                self.gate(evaluator, Operation::Select, &[condition, x, y])?
            }
        };
        self.gate(evaluator, Operation::Reduce(reducer), &[so_far, more]).map(Some)
    }
}
