//! A function that calls itself in last place is a loop. A state is what is owed to the result, and the next call.
//!
//! `fn wait() { if d6 == 6 { 1 } else { 1 + wait() } }` starts with nothing owed. Five times in six, a round owes 1
//! more and calls `wait` again. Otherwise it returns what is owed, plus 1.

use super::control::Landing;
use super::{Term, Tracer};
use crate::experiment::exact::cells::{Cell, Doubt, GOING, RETURNED, Shape};
use crate::experiment::exact::code::{Core, Node};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::subproblem::{Carried, Layout};
use crate::experiment::exact::{Solving, Strategy, unfit};
use crate::ir::tree::{Expr, FunctionId, Op};
use crate::value::Kind;

/// What earlier calls will add to the result.
#[derive(Clone)]
pub struct Owed {
    /// The function of the first of them.
    entry: FunctionId,
    sum: Term,
    /// The length of the longest sequence that this call was handed. One that it hands on longer is a history.
    longest: usize,
}

impl<'a> Tracer<'_, '_, 'a> {
    /// Unrolling a recursion is worth a try only if it hands a sequence on, or back.
    pub(in super::super) fn notice_sequence(&mut self, value: &Term) {
        self.engine.turn.noticed.add_if(Strategy::Itemwise, Shape::of(self.kind(value)).is_some());
    }

    pub(in super::super) fn first_state(&mut self, call: &[Cell], site: &Expr) -> Solving<Term> {
        let entry = self.callee(call[0]).0;
        let sum = match self.engine.layout(Carried::Owed(entry)) {
            Layout::Views(shape, _) => self.literal(shape.value(Vec::new())?),
            _ => self.constant(Cell::NOTHING).into(),
        };
        let call = call.iter().map(|&cell| self.constant(cell).into()).collect();
        self.state(&Owed { entry, sum, longest: usize::MAX }, entry, call, site)
    }

    fn state(&mut self, owed: &Owed, function: FunctionId, call: Vec<Term>, site: &Expr) -> Solving<Term> {
        let mut parts = vec![self.constant(GOING).into()];
        parts.extend(self.taken_apart(Carried::Owed(owed.entry), &owed.sum)?);
        parts.push(call[0].clone());
        for (slot, arg) in call[1..].iter().enumerate() {
            if self.most_items(arg) > owed.longest {
                self.prefer_views(Carried::Argument(function, slot), arg)?;
            }
            parts.extend(self.taken_apart(Carried::Argument(function, slot), arg)?);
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
        let function = state[1 + self.engine.layout(Carried::Owed(entry)).parts()];
        let (function, captures) = self.callee(function);
        let parts: Vec<Wire> = state[1..].iter().map(|&cell| self.constant(cell)).collect();
        let longest = parts.iter().map(|&part| self.most_items(&part.into())).max().unwrap_or(0);
        let parts = &mut parts.into_iter();
        let sum = self.put_together(Carried::Owed(entry), parts)?;
        parts.next();
        let slots = 0..self.engine.walker.world.program.functions[function].parameters;
        let args =
            slots.map(|slot| self.put_together(Carried::Argument(function, slot), parts)).collect::<Solving<_>>()?;
        self.inline(function, captures, args, site, Some(Owed { entry, sum, longest }))
    }

    /// Returns the value of an expression. With something owed, a recursive call in last place is the next round.
    pub(super) fn in_last_place(&mut self, code: &Core<'a>, owed: Option<&Owed>) -> Solving<Term> {
        let site = code.site;
        match (&code.node, owed.filter(|_| self.engine.code.calls().last_calls(code, true) > 0)) {
            (Node::Block(statements), Some(_)) if let [earlier @ .., last] = &statements[..] => {
                self.eval_all(earlier)?;
                self.in_last_place(last, owed)
            }
            (Node::If(parts), Some(_)) => {
                let [condition, a, b] = &**parts;
                let condition = self.condition(condition)?;
                self.branch(condition, |this| this.in_last_place(a, owed), |this| this.in_last_place(b, owed))
            }
            (Node::Apply(Op::Call, call), Some(so_far)) => {
                let function = self.engine.code.calls().callee(site).ok_or_else(unfit)?;
                let call = self.eval_all(call)?;
                if call.len() != 1 + self.engine.walker.world.program.functions[function].parameters {
                    return self.walk(&Op::Call, site, &call);
                }
                let next = self.state(so_far, function, call, site)?;
                self.jump(Landing::Return, next)
            }
            (Node::Apply(add, terms), Some(so_far)) if let [a, b] = &terms[..] => {
                let is_call_last = self.engine.code.calls().last_calls(b, true) > 0;
                let more = if is_call_last { self.eval(a)? } else { self.ahead_of_its_call(b, so_far.entry)? };
                self.notice_sequence(&more);
                // Only numbers may be added in another order than the script's.
                if !is_call_last && self.kind(&more) != Some(Kind::Number) {
                    let called = self.eval(a)?;
                    let value = self.apply(add, site, vec![called, more])?;
                    return self.give(value, owed, site);
                }
                self.prefer_views(Carried::Owed(so_far.entry), &more)?;
                let sum = self.added(so_far, more, site)?;
                self.in_last_place(if is_call_last { b } else { a }, Some(&Owed { sum, ..*so_far }))
            }
            _ => self.eval(code).and_then(|value| self.give(value, owed, site)),
        }
    }

    /// The script would work this out only if the call before it came back.
    fn ahead_of_its_call(&mut self, code: &Core<'a>, entry: FunctionId) -> Solving<Term> {
        if self.engine.walker.world.program.effects(code.site).rejects {
            return Err(self.engine.doubtful(Doubt::Owing(entry)));
        }
        let outer = self.speculation.replace(Doubt::Owing(entry));
        let value = self.eval(code);
        self.speculation = outer;
        value
    }

    fn added(&mut self, Owed { entry, sum, .. }: &Owed, more: Term, site: &'a Expr) -> Solving<Term> {
        match (sum, &more) {
            (_, Term::History(_)) if self.cell(sum) == Some(Cell::NOTHING) => Ok(more),
            (Term::History(_), _) | (_, Term::History(_)) => self.joined(vec![sum.clone(), more], site),
            _ => {
                let both = [self.pack(sum)?, self.pack(&more)?];
                // The script adds from the innermost call outwards, and reals come out differently in another order.
                let is_first = self.cell(sum) == Some(Cell::NOTHING);
                for term in both {
                    if !is_first && !self.circuit[term].bounds.is_exact {
                        self.checked(Operation::Owed(*entry), &[term], site.span)?;
                    }
                }
                self.checked(Operation::Reduce(Reducer::Add), &both, site.span).map(Term::from)
            }
        }
    }

    pub(super) fn give<T>(&mut self, value: Term, owed: Option<&Owed>, site: &'a Expr) -> Solving<T> {
        let Some(owed) = owed else { return self.jump(Landing::Return, value) };
        let total = self.added(owed, value, site)?;
        let parts = [self.constant(RETURNED).into(), self.handed(Carried::Result(owed.entry), total)?];
        let ended = self.primitive(Operation::Tuple, site, &parts)?;
        self.jump(Landing::Return, ended)
    }
}
