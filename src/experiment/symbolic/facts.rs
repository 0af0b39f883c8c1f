//! What can be told from the code alone: where its loops are, and which lists of rolls are never read in order.

use crate::diagnostic::Span;
use crate::ir::liveness::{self, Live};
use crate::ir::tree::{Expr, Function, Op, Program, Slot, Variable};
use crate::library::Fold;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

pub type Slots = BTreeSet<Slot>;

/// The most that anything asks of the order of a list's items.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    #[default]
    Unordered,
    /// Each item is tested.
    Counted,
    Ranked,
    InOrder,
}

pub struct Loop<'a> {
    pub expr: &'a Expr,
    pub live: Live,
    /// What `+=` and its kin change anywhere in the function. They need a value even where nothing reads it.
    pub updated: Slots,
}

#[derive(Default)]
pub struct Facts<'a> {
    loops: Option<FxHashMap<usize, Rc<Loop<'a>>>>,
    readings: Option<FxHashMap<Span, Reading>>,
}

impl<'a> Facts<'a> {
    pub fn of_loop(&mut self, program: &'a Program, address: usize) -> Rc<Loop<'a>> {
        let of_function = |function: &'a Function| {
            let updates = function.body.nodes().filter(|node| matches!(node.op, Op::Update(..)));
            let updated: Slots = updates.flat_map(Expr::writes).filter_map(Variable::slot).collect();
            let mut live = liveness::of_loops(function);
            function.body.nodes().filter_map(move |expr| {
                Some((
                    expr.address(),
                    Rc::new(Loop { expr, live: live.remove(&expr.address())?, updated: updated.clone() }),
                ))
            })
        };
        self.loops.get_or_insert_with(|| program.functions.iter().flat_map(of_function).collect())[&address].clone()
    }

    /// Of the list that `rolls` or `flips` makes here.
    pub fn reading(&mut self, program: &Program, span: Span) -> Reading {
        let readings = self.readings.get_or_insert_with(|| {
            let mut readers = Readers { program, slots: Vec::new(), rolls: FxHashMap::default() };
            for function in &program.functions {
                readers.slots = vec![Reading::Unordered; function.slots.len()];
                while {
                    let before = readers.slots.clone();
                    readers.visit(&function.body, Reading::InOrder);
                    before != readers.slots
                } {}
            }
            readers.rolls
        });
        readings.get(&span).copied().unwrap_or(Reading::InOrder)
    }
}

struct Readers<'p> {
    program: &'p Program,
    slots: Vec<Reading>,
    rolls: FxHashMap<Span, Reading>,
}

impl Readers<'_> {
    fn visit(&mut self, expr: &Expr, reading: Reading) {
        let fold = |expr: &Expr| if let Op::Builtin(builtin) = expr.op { builtin.fold } else { None };
        if let Some(slot) = expr.reads().and_then(Variable::slot) {
            self.slots[slot] =
                self.slots[slot].max(if expr.op == Op::Local(slot) { reading } else { Reading::InOrder });
        } else if matches!(fold(expr), Some(Fold::Rolls | Fold::Flips)) {
            let known = self.rolls.entry(expr.span).or_default();
            *known = reading.max(*known);
        }
        // A test that rejects runs would do so only as far as `any` gets.
        let is_fair = expr.args.get(1).is_none_or(|test| !self.program.effects_of_calling(test).rejects);
        let is_one_item = |item: &Value| item.as_sequence().is_none_or(|run| run.len() == 1);
        for (index, arg) in expr.args.iter().enumerate() {
            let own = match (&expr.op, fold(expr).filter(|_| index == 0 && is_fair)) {
                (Op::Set(Variable::Local(slot)), _) => self.slots[*slot as Slot],
                (Op::Block, _) if index + 1 == expr.args.len() => reading,
                (Op::If, _) if index > 0 => reading,
                (Op::Binary(Operator::Add), _) | (_, Some(Fold::Map | Fold::List)) => reading,
                (_, Some(Fold::Filter)) => reading.max(Reading::Counted),
                (Op::Compare(Comparison::In | Comparison::NotIn), _)
                    if index == 1
                        && (fold(arg) == Some(Fold::Rolls)
                            || self.program.value_of(&expr.args[0]).is_some_and(is_one_item)) =>
                {
                    Reading::Unordered
                }
                (_, Some(Fold::Count)) => Reading::Counted,
                (
                    _,
                    Some(Fold::Len | Fold::Sum | Fold::Mean | Fold::Product | Fold::Any | Fold::All | Fold::Unordered),
                ) => Reading::Unordered,
                (_, Some(fold)) if fold.ignores_order(expr.args.len()) => Reading::Ranked,
                _ => Reading::InOrder,
            };
            self.visit(arg, own);
        }
    }
}

impl Loop<'_> {
    /// What this node adds to a variable, if it is `x += …`, `x -= …` or `x = x + …`, and whether it takes that away.
    fn addition(node: &Expr, slot: Slot) -> Option<(&Expr, bool)> {
        let is_additive = |operator: &Operator| matches!(operator, Operator::Add | Operator::Subtract);
        match (&node.op, &*node.args) {
            _ if !node.writes().any(|variable| variable == Variable::local(slot)) => None,
            (Op::Update(_, operator), [more]) if is_additive(operator) => Some((more, *operator != Operator::Add)),
            (Op::Set(_), [Expr { op: Op::Binary(operator), args, .. }]) if is_additive(operator) => {
                let own = args
                    .iter()
                    .position(|side| side.op == Op::Local(slot))
                    .filter(|side| *side == 0 || *operator == Operator::Add)?;
                Some((&args[1 - own], *operator != Operator::Add))
            }
            _ => None,
        }
    }

    /// Whether the loop only adds to a variable, and looks at it only in order to return.
    pub fn only_adds_to(&self, slot: Slot) -> bool {
        let mut waiting = vec![self.expr];
        while let Some(node) = waiting.pop() {
            match Loop::addition(node, slot) {
                Some((more, _)) => waiting.push(more),
                None if node.op == Op::Return => {}
                None if node.touches().any(|variable| variable == Variable::local(slot)) => return false,
                None => waiting.extend(&node.args),
            }
        }
        true
    }

    /// Whether all that changes a variable adds a number that is written out, and is not negative.
    pub fn only_raises(&self, program: &Program, slot: Slot) -> bool {
        let raises =
            |(more, is_taken): (&Expr, bool)| !is_taken && program.value_of(more).and_then(Value::as_f64) >= Some(0.0);
        let mut writers =
            self.expr.nodes().filter(|node| node.writes().any(|variable| variable == Variable::local(slot)));
        writers.all(|node| Loop::addition(node, slot).is_some_and(raises))
    }
}
