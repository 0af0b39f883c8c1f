//! Finds rolls whose faces are mere labels: collected in a list, and only ever asked whether they are the same.
//!
//! Two equally likely faces that a state does not hold yet then lead to the same odds, so one stands for both.
//! This is what lets `if day in seen { … }; seen += [day]` finish for 365 days.

use super::Outcomes;
use super::order::probe;
use super::propagate::State;
use crate::chance::odds::{Odds, Ordered};
use crate::diagnostic::Span;
use crate::ir::tree::{Expr, Function, Op, Program, Slot, Variable};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Key, Kind, Value};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Each costs a walk over the function.
const MOST_LISTS: usize = 8;

/// For each such roll, the slots that hold its earlier faces.
pub fn label_rolls(program: &Program, function: &Function) -> FxHashMap<Span, Vec<Slot>> {
    let lists: BTreeSet<Slot> = function.body.nodes().filter_map(|node| node.appends()?.0.slot()).collect();
    let mut found = FxHashMap::default();
    for list in lists.into_iter().filter(|&list| list >= function.parameters).take(MOST_LISTS) {
        let mut search = Search { program, function, list, labels: Vec::new(), rolls: Vec::new() };
        let operands = function.body.nodes().filter_map(|node| search.label_beside_list(node));
        search.labels = operands.filter_map(|operand| operand.reads()?.slot()).collect();
        if !search.labels.contains(&list)
            && search.is_symmetric(&function.body)
            && search.rolls.iter().all(|roll| probe(roll) == probe(search.rolls[0]))
        {
            let slots = [&search.labels[..], &[list]].concat();
            found.extend(search.rolls.iter().map(|roll| (roll.span, slots.clone())));
        }
    }
    found
}

/// The outcomes, with the new faces of each weight joined into the first of them.
pub fn with_new_faces_joined(outcomes: &Outcomes, slots: &[Slot], state: &State) -> Outcomes {
    // `$1` equals 1 without being the same outcome, so those two could not be swapped.
    let is_plain =
        |face: &Value| face.as_int().is_some() || matches!(face.kind(), Kind::Text | Kind::Card | Kind::Coins);
    if !outcomes.weights.keys().flatten().all(is_plain) {
        return outcomes.clone();
    }
    let mut held = BTreeSet::new();
    for value in slots.iter().map(|&slot| &state[slot]) {
        held.extend(
            value.as_sequence().filter(|_| value.kind() == Kind::List).iter().flat_map(|items| items.iter()).map(Key),
        );
        held.insert(Key(value.clone()));
    }
    let (mut joined, mut first_new) = (Odds::over(outcomes.denominator.clone()), Ordered::default());
    for (outcome, weight) in &outcomes.weights {
        let is_new = outcome.as_ref().is_some_and(|face| !held.contains(&Key(face.clone())));
        joined.add(if is_new { *first_new.entry(weight).or_insert(outcome) } else { outcome }.clone(), weight.clone());
    }
    joined
}

struct Search<'f> {
    program: &'f Program,
    function: &'f Function,
    list: Slot,
    labels: Vec<Slot>,
    rolls: Vec<&'f Expr>,
}

impl<'f> Search<'f> {
    /// The `x` of `list = [x]`, `list += [x]`, `x in list` or `count(list, x)`.
    fn label_beside_list(&self, node: &'f Expr) -> Option<&'f Expr> {
        match (&node.op, &*node.args) {
            (Op::Compare(Comparison::In | Comparison::NotIn), [label, list]) if self.is_list(list) => Some(label),
            (_, [list, label]) if self.is_list(list) && node.builtin_name() == Some("count") => Some(label),
            (Op::Set(variable), [Expr { op: Op::List, args, .. }])
                if variable.slot() == Some(self.list) && args.len() == 1 =>
            {
                args.first()
            }
            _ => node.appends().filter(|(list, _)| list.slot() == Some(self.list)).map(|(_, label)| label),
        }
    }

    fn is_list(&self, expr: &Expr) -> bool {
        expr.op == Op::Local(self.list)
    }

    fn holds_label(&self, variable: Variable) -> bool {
        variable.slot().is_some_and(|slot| self.labels.contains(&slot))
    }

    /// Whether it is a variable that holds a label, or a roll that has the same odds each time.
    fn is_label(&mut self, expr: &'f Expr) -> bool {
        if let Op::Local(slot) = expr.op {
            return self.labels.contains(&slot);
        }
        self.rolls.push(expr);
        let is_fixed = |arg: &Expr| match arg.op {
            Op::Local(slot) => {
                slot < self.function.parameters
                    && self.function.body.slots_written().all(|written| written != slot)
                    && !self.labels.contains(&slot)
            }
            Op::Global(_) => !self.program.own_effects(arg).rolls,
            _ => self.program.value_of(arg).is_some(),
        };
        let is_fixed_range = |arg: &Expr| arg.op == Op::Binary(Operator::Range) && arg.args.iter().all(is_fixed);
        self.program.own_effects(expr).rolls && expr.args.iter().all(|arg| is_fixed(arg) || is_fixed_range(arg))
    }

    /// Whether the code would do the same with the labels swapped about.
    fn is_symmetric(&mut self, code: &'f Expr) -> bool {
        if let Some(label) = self.label_beside_list(code) {
            return self.is_label(label);
        }
        let is_grouped_list =
            |expr: &Expr| matches!(expr.builtin_name(), Some("unique" | "counts")) && self.is_list(&expr.args[0]);
        let reads_label = |expr: &Expr| matches!(expr.op, Op::Local(slot) if self.labels.contains(&slot));
        match (&code.op, &*code.args) {
            (_, [items]) if code.builtin_name() == Some("len") && (self.is_list(items) || is_grouped_list(items)) => {
                true
            }
            (Op::Set(variable), [value]) if variable.slot() == Some(self.list) => {
                self.program.value_of(value).is_some_and(|value| value.kind() == Kind::List && value.size() == 1)
            }
            (Op::Set(variable), [value]) if self.holds_label(*variable) => self.is_label(value),
            (Op::Compare(Comparison::Equal | Comparison::NotEqual), [left, right])
                if reads_label(left) || reads_label(right) =>
            {
                self.is_label(left) && self.is_label(right)
            }
            _ => {
                let is_ours = |variable: Variable| variable.slot() == Some(self.list) || self.holds_label(variable);
                !code.touches().any(is_ours) && code.args.iter().all(|arg| self.is_symmetric(arg))
            }
        }
    }
}
