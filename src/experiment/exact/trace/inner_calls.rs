//! One call of a function that works on the result of its own inner call, traced in two halves for `loops/recursive`:
//! the way down, as far as the inner call, and the way up, once that has answered.

use super::control::Landing;
use super::{Term, Tracer};
use crate::experiment::exact::Solving;
use crate::experiment::exact::cells::{Cell, GOING, RETURNED, Row};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::subproblem::Carried;
use crate::ir::tree::{Expr, FunctionId};

#[derive(Clone)]
pub struct Unwinding {
    /// The function of the outermost call.
    entry: FunctionId,
    /// On the way up: the inner call, as a tuple, and its result.
    answered: Option<(Cell, Term)>,
    has_called: Wire,
}

impl<'a> Tracer<'_, '_, 'a> {
    /// The inner call as a tuple, or the state if there is none: `GOING`, this call, and the parts of its result.
    pub(in super::super) fn way_down(&mut self, entry: FunctionId, call: Cell, site: &'a Expr) -> Solving<Term> {
        self.unwinding = Some(Unwinding { entry, answered: None, has_called: Wire::FALSE });
        self.answer(entry, call, site)
    }

    /// The next state, in the runs of `call` whose one inner call is that of `state`, and `none` in the others.
    pub(in super::super) fn way_up(
        &mut self,
        entry: FunctionId,
        call: Cell,
        state: &[Cell],
        site: &'a Expr,
    ) -> Solving<Term> {
        let answered = Some((state[1], self.result_in(entry, state)?));
        self.unwinding = Some(Unwinding { entry, answered, has_called: Wire::FALSE });
        let next = self.outcome(&|this| this.answer(entry, call, site))?;
        let has_called = self.unwinding.take().map_or(Wire::FALSE, |unwinding| unwinding.has_called);
        let none = self.constant(Cell::NONE);
        self.gate(Operation::Select, &[has_called, next, none]).map(Term::from)
    }

    /// The outcome, if the call of `state` is the outermost.
    pub(in super::super) fn way_out(&mut self, entry: FunctionId, state: &[Cell], site: &Expr) -> Solving<Term> {
        let result = self.result_in(entry, state)?;
        let parts = [self.constant(RETURNED).into(), self.handed(Carried::Result(entry), result)?];
        self.primitive(Operation::Tuple, site, &parts)
    }

    fn result_in(&mut self, entry: FunctionId, state: &[Cell]) -> Solving<Term> {
        let parts: Vec<Wire> = state[2..].iter().map(|&cell| self.constant(cell)).collect();
        self.put_together(Carried::Result(entry), &mut parts.into_iter())
    }

    fn answer(&mut self, entry: FunctionId, call: Cell, site: &'a Expr) -> Solving<Term> {
        let (key, cells) = (Carried::Result(entry), Row::from_slice(self.engine.cells.parts(call)));
        let result = self.inline_cells(&cells, Some(site))?;
        self.prefer_fields(key, &result)?;
        self.prefer_views(key, &result)?;
        let mut parts = vec![self.constant(GOING).into(), self.constant(call).into()];
        parts.extend(self.taken_apart(key, &result)?);
        self.primitive(Operation::Tuple, site, &parts)
    }

    /// Whether the function in hand makes this call itself, and may come back to the outermost through it.
    pub(super) fn is_inner_call(&mut self, function: FunctionId, site: &Expr) -> bool {
        let Some(Unwinding { entry, .. }) = self.unwinding else { return false };
        let calls = self.engine.code.calls();
        self.trail.as_ref().is_some_and(|caller| caller.outer.is_none())
            && !self.is_tentative
            && calls.is_recursive_call(site)
            && calls.circle(function) == calls.circle(entry)
    }

    pub(super) fn inner_call(&mut self, call: &[Term], site: &Expr) -> Solving<Term> {
        let call = self.primitive(Operation::Tuple, site, call)?;
        let Some(Unwinding { answered: Some((expected, result)), has_called, .. }) = self.unwinding.clone() else {
            return self.jump(Landing::Reject, call);
        };
        let (call, guard) = (self.pack(&call)?, self.guard()?);
        let (is_expected, is_first) = (self.gate(Operation::Is(expected), &[call])?, self.not(has_called)?);
        let has_called = self.reduce(Reducer::Or, has_called, guard)?;
        self.unwinding.iter_mut().for_each(|unwinding| unwinding.has_called = has_called);
        let is_answered = self.and(is_first, is_expected)?;
        self.leave_unless(is_answered, Landing::Reject, Cell::NONE).map(|()| result)
    }
}
