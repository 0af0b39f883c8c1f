//! A function that calls itself in last place is a loop. A state is what is owed to the result, and the next call.
//!
//! `fn wait() { if d6 == 6 { 1 } else { 1 + wait() } }` starts with nothing owed. Five times in six, a round owes 1
//! more and calls `wait` again. Otherwise it returns what is owed, plus 1.

use super::control::Exit;
use super::layouts::{Layout, RESULT};
use super::lists::Shape;
use super::{Term, Tracer};
use crate::experiment::exact::Strategy;
use crate::experiment::exact::cell::Cell;
use crate::experiment::exact::circuit::Wire;
use crate::experiment::exact::loops::{GOING, RETURNED};
use crate::experiment::exact::operation::{Operation, Reducer};
use crate::experiment::exact::{Engine, Solving, unfit};
use crate::ir::tree::{Expr, FunctionId, Op};
use crate::syntax::ast::Operator;
use crate::value::{Kind, Value};
use rustc_hash::FxHashSet;

/// In a key, this stands in the place of a slot for what is owed.
const OWED: usize = RESULT - 1;

/// What earlier calls will add to the result.
#[derive(Clone)]
pub struct Owed {
    /// The function of the first of them.
    entry: FunctionId,
    sum: Term,
    /// The length of the longest sequence that this call was handed. One that it hands on longer is a history.
    longest: usize,
}

impl Engine<'_, '_> {
    /// Whether a call of one function may lead to a call of another.
    pub(super) fn leads_to(&mut self, from: FunctionId, to: FunctionId) -> bool {
        if let Some(&known) = self.lessons.leads_to.get(&(from, to)) {
            return known;
        }
        let (mut waiting, mut seen) = (vec![from], FxHashSet::default());
        while let Some(next) = waiting.pop() {
            let body = &self.walker.world.program.functions[next].body;
            waiting.extend(body.nodes().filter_map(|node| self.walker.named(node)).filter(|&found| seen.insert(found)));
        }
        *self.lessons.leads_to.entry((from, to)).or_insert(seen.contains(&to))
    }

    pub(in super::super) fn is_recursive(&mut self, function: FunctionId) -> bool {
        self.leads_to(function, function)
    }

    pub(in super::super) fn is_recursive_call(&mut self, expr: &Expr) -> bool {
        let callee = match expr.op {
            Op::Call if matches!(expr.args[0].op, Op::Global(_)) => self.walker.named(&expr.args[0]),
            _ if self.walker.is_die(expr) => self.walker.named(expr),
            _ => None,
        };
        callee.is_some_and(|callee| self.is_recursive(callee))
    }

    /// How many recursive calls give the value of this expression, but for a sum or a check for a truth, if it
    /// `may_owe`.
    fn last_calls(&mut self, expr: &Expr, may_owe: bool) -> usize {
        match (&expr.op, &*expr.args) {
            (Op::Block, [.., last]) => self.last_calls(last, may_owe),
            (Op::If, [_, a, b]) => self.last_calls(a, may_owe) + self.last_calls(b, may_owe),
            (Op::Binary(Operator::Add), [a, b]) if may_owe => match self.last_calls(b, true) {
                0 if a.commutes_with(b) => self.last_calls(a, true),
                calls => calls,
            },
            (Op::And | Op::Or, [_, b]) if may_owe => self.last_calls(b, true),
            _ => self.is_recursive_call(expr).into(),
        }
    }

    /// Whether a function that calls itself may be inlined. At just one place, that takes a step a call.
    pub(super) fn may_unfold(&mut self, function: FunctionId) -> bool {
        let body = &self.walker.world.program.functions[function].body;
        if body.nodes().any(|node| node.is_loop() || node.function().is_some()) {
            return false;
        }
        let is_linear = body.nodes().filter(|node| self.is_recursive_call(node)).count() == 1;
        self.turn.noticed.add_if(Strategy::Itemwise, !is_linear);
        is_linear || self.plan.has(Strategy::Itemwise)
    }

    /// The same for one that rolls. Its arguments may bound it, as the number of players bounds a deal.
    pub(super) fn may_unroll(&mut self, function: FunctionId) -> bool {
        self.plan.has(Strategy::Itemwise) && self.is_recursive(function) && !self.lessons.deep.contains(&function)
    }

    /// Whether every call by which a function may come back to itself is in last place, so that it is a loop.
    pub(in super::super) fn recurs_as_a_loop(&mut self, function: FunctionId, may_owe: bool) -> bool {
        let body = &self.walker.world.program.functions[function].body;
        let results = body.nodes().filter(|node| node.op == Op::Return).map(|node| &node.args[0]).chain([body]);
        let last: usize = results.map(|result| self.last_calls(result, may_owe)).sum();
        last > 0
            && self.is_recursive(function)
            && body.nodes().filter(|node| self.is_recursive_call(node)).count() == last
    }
}

impl<'a> Tracer<'_, '_, 'a> {
    /// Unrolling a recursion is worth a try only if it hands a sequence on, or back.
    pub(in super::super) fn notice_sequence(&mut self, value: &Term) {
        self.engine.turn.noticed.add_if(Strategy::Itemwise, Shape::of(self.kind(value)).is_some());
    }

    pub(in super::super) fn first_state(&mut self, call: &[Cell], site: &Expr) -> Solving<Term> {
        let entry = self.callee(call[0]).0;
        let sum = match self.engine.layout((entry, OWED)) {
            Layout::Views(shape, _) => self.literal(shape.value(Vec::new())?),
            _ => self.constant(Cell::NOTHING).into(),
        };
        let call = call.iter().map(|&cell| self.constant(cell).into()).collect();
        self.state(&Owed { entry, sum, longest: usize::MAX }, entry, call, site)
    }

    fn state(&mut self, owed: &Owed, function: FunctionId, call: Vec<Term>, site: &Expr) -> Solving<Term> {
        let mut parts = vec![self.constant(GOING).into()];
        parts.extend(self.taken_apart((owed.entry, OWED), &owed.sum)?);
        parts.push(call[0].clone());
        for (slot, arg) in call[1..].iter().enumerate() {
            if self.most_items(arg) > owed.longest {
                self.prefer_views((function, slot), arg)?;
            }
            parts.extend(self.taken_apart((function, slot), arg)?);
        }
        self.primitive(Operation::Tuple, site, &parts)
    }

    fn most_items(&self, term: &Term) -> usize {
        match (term, self.value(term)) {
            (Term::List(list), _) => list.items.len(),
            (_, Some(value)) => value.as_sequence().map_or(0, |items| items.len()),
            _ => Shape::of(self.kind(term)).map_or(0, |_| usize::MAX),
        }
    }

    /// One round, from one state.
    pub(in super::super) fn next_call(&mut self, entry: FunctionId, state: &[Cell], site: &Expr) -> Solving<Term> {
        let function = state[1 + self.engine.layout((entry, OWED)).parts()];
        let (function, captures) = self.callee(function);
        let parts: Vec<Wire> = state[1..].iter().map(|&cell| self.constant(cell)).collect();
        let longest = parts.iter().map(|&part| self.most_items(&part.into())).max().unwrap_or(0);
        let parts = &mut parts.into_iter();
        let sum = self.put_together((entry, OWED), parts)?;
        parts.next();
        let slots = 0..self.engine.walker.world.program.functions[function].parameters;
        let args = slots.map(|slot| self.put_together((function, slot), parts)).collect::<Solving<_>>()?;
        self.inline(function, captures, args, site, Some(Owed { entry, sum, longest }))
    }

    /// Returns the value of an expression. With something owed, a recursive call in last place is the next round.
    pub(super) fn in_last_place(&mut self, expr: &'a Expr, owed: Option<&Owed>) -> Solving<Term> {
        let Some(so_far) = owed.filter(|_| self.engine.last_calls(expr, true) > 0) else {
            let value = self.eval(expr)?;
            return self.give(value, owed, expr);
        };
        match (&expr.op, &*expr.args) {
            (Op::Block, [earlier @ .., last]) => {
                earlier.iter().try_for_each(|statement| self.eval(statement).map(drop))?;
                self.in_last_place(last, owed)
            }
            (Op::If, [condition, a, b]) => {
                let condition = self.condition(condition)?;
                self.branch(condition, |this| this.in_last_place(a, owed), |this| this.in_last_place(b, owed))
            }
            (Op::And | Op::Or, _) if !*self.engine.learnt.gives_truths.entry(so_far.entry).or_insert(true) => {
                self.eval(expr).and_then(|value| self.give(value, owed, expr))
            }
            (Op::And | Op::Or, [a, b]) => {
                let (left, is_or) = (self.condition(a)?, expr.op == Op::Or);
                let (decides, truth) = if is_or { (left, Wire::TRUE) } else { (self.not(left)?, Wire::FALSE) };
                self.branch(decides, |this| this.give(truth.into(), owed, expr), |this| this.in_last_place(b, owed))
            }
            (Op::Binary(_), [a, b]) => {
                let is_call_last = self.engine.last_calls(b, true) > 0;
                let more = self.eval(if is_call_last { a } else { b })?;
                self.notice_sequence(&more);
                // Only numbers may be added in another order than the script's.
                if !is_call_last && self.kind(&more) != Some(Kind::Number) {
                    let called = self.eval(a)?;
                    let value = self.apply(&expr.op, expr, vec![called, more])?;
                    return self.give(value, owed, expr);
                }
                self.prefer_views((so_far.entry, OWED), &more)?;
                let sum = self.added(so_far, more, expr)?;
                self.in_last_place(if is_call_last { b } else { a }, Some(&Owed { sum, ..*so_far }))
            }
            (_, args) => {
                let function = self.engine.walker.named(args.first().unwrap_or(expr)).ok_or_else(unfit)?;
                let mut call = args.iter().map(|arg| self.eval(arg)).collect::<Solving<Vec<_>>>()?;
                if call.is_empty() {
                    call.push(self.literal(Value::Function(function as u64)));
                } else if call.len() != 1 + self.engine.walker.world.program.functions[function].parameters {
                    return self.walk(&expr.op, expr, &call);
                }
                let next = self.state(so_far, function, call, expr)?;
                self.jump(Exit::Return, next)
            }
        }
    }

    fn added(&mut self, Owed { sum, .. }: &Owed, more: Term, site: &'a Expr) -> Solving<Term> {
        match (sum, &more) {
            (_, Term::History(_)) if self.cell(sum) == Some(Cell::NOTHING) => Ok(more),
            (Term::History(_), _) | (_, Term::History(_)) => self.joined(vec![sum.clone(), more], site),
            _ => {
                let both = [self.pack(sum)?, self.pack(&more)?];
                self.checked(Operation::Reduce(Reducer::Add), &both, site.span).map(Term::from)
            }
        }
    }

    pub(super) fn give<T>(&mut self, value: Term, owed: Option<&Owed>, site: &'a Expr) -> Solving<T> {
        let Some(owed) = owed else { return self.jump(Exit::Return, value) };
        let total = self.added(owed, value, site)?;
        let parts = [self.constant(RETURNED).into(), self.handed(owed.entry, total)?];
        let ended = self.primitive(Operation::Tuple, site, &parts)?;
        self.jump(Exit::Return, ended)
    }
}
