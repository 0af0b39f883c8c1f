//! Code that starts afresh until it is content gives what one try gives, given that it is the last (rejection
//! sampling: von Neumann, 1951). Tracing that try alone keeps its lists as wires, where a loop would need them whole.
//!
//! In `repeat { hand = draw(deck(), 5) } until any(hand, is_ace)`, 34% of the tries are the last. So one draw is
//! traced, the runs without an ace are left out, and the weights of the others are divided by 0.34.

use super::control::Exit;
use super::rounds::LoopFacts;
use super::{Term, Tracer};
use crate::experiment::exact::cell::Cell;
use crate::experiment::exact::circuit::Wire;
use crate::experiment::exact::operation::Operation;
use crate::experiment::exact::{Solving, Stop, Strategy, unfit};
use crate::ir::tree::{Expr, FunctionId, Op};

impl<'a> Tracer<'_, '_, 'a> {
    /// For code whose tries are all alike, whatever was rolled before.
    pub(super) fn takes_last_try(&mut self) -> bool {
        !self.is_tentative && self.engine.takes(Strategy::LastTry)
    }

    /// Whether no round reads, or hands on, anything that was rolled before it.
    pub(super) fn starts_afresh(&self, LoopFacts { live, read, written, rolls, .. }: &LoopFacts) -> bool {
        let is_fixed = |slot: &usize| self.frame.slots[*slot].as_ref().is_none_or(|term| self.value(term).is_some());
        *rolls && written.is_disjoint(&live.in_body) && read.intersection(&live.in_body).all(is_fixed)
    }

    pub(super) fn last_round(&mut self, expr: &'a Expr, facts: &LoopFacts) -> Solving<()> {
        let (condition, body) = if expr.op == Op::While { expr.pair() } else { (expr.pair().1, expr.pair().0) };
        let enters = if expr.op == Op::While { self.condition(condition)? } else { Wire::TRUE };
        if !self.decided(enters, expr)? {
            return Ok(());
        }
        let round = |this: &mut Self| {
            this.landing(Exit::Continue, &|_| true, |this| this.eval(body))?;
            let holds = this.condition(condition)?;
            let is_done = if expr.op == Op::While { this.not(holds)? } else { holds };
            this.leave_unless(is_done, Exit::Retry, Cell::NONE).map(|()| Wire::TRUE.into())
        };
        self.last_try(|this| this.landing(Exit::Break, &|slot| facts.live.after.contains(&slot), round)).map(drop)
    }

    /// A function whose calls of itself are all in last place. One with the same arguments is another try.
    pub(super) fn last_call(&mut self, function: FunctionId, args: Vec<Term>, site: &'a Expr) -> Solving<Term> {
        self.decided(Wire::TRUE, site)?;
        self.trying = Some((function, args.clone()));
        let result = self.last_try(|this| this.inline(function, Vec::new(), args, site, None));
        self.trying = None;
        result
    }

    /// Splits the runs by whether they get here, and then by a truth.
    fn decided(&mut self, truth: Wire, site: &Expr) -> Solving<bool> {
        let (is_reached, unreached) = (self.and(self.outer, self.path)?, self.constant(Cell::NONE));
        let mut case = self.gate(Operation::Select, &[is_reached, truth, unreached])?;
        if self.circuit.cell(case).is_none() {
            case = self.split_where(Wire::TRUE, case, 3, site)?;
        }
        match self.circuit.cell(case) {
            Some(Cell::NONE) => Err(Stop::Dead),
            Some(truth @ (Cell::TRUE | Cell::FALSE)) => Ok(truth == Cell::TRUE),
            _ => Err(unfit()),
        }
    }

    /// Every run of this trace must get here.
    fn last_try(&mut self, code: impl FnOnce(&mut Self) -> Solving<Term>) -> Solving<Term> {
        let jumps = self.jumps.len();
        self.is_tentative = true;
        let tried = self.gathered(Exit::Retry, code);
        self.is_tentative = false;
        let (ended, retries) = tried?;
        let goes_again = self.any(retries.iter().map(|retry| retry.condition).collect())?;
        let is_last = self.not(goes_again)?;
        let mut odds = self.odds_of(is_last, false)?;
        let is_whole = odds.is_whole();
        odds.weights.shift_remove(&Cell::NOTHING);
        if let Some(&fault) = odds.weights.keys().find(|&&cell| self.engine.cells.is_doubt(cell)) {
            return Err(Stop::Fault(fault));
        }
        let are_truths = odds.weights.keys().all(|cell| [Cell::TRUE, Cell::FALSE].contains(cell));
        let Some(last) = odds.weights.get(&Cell::TRUE).filter(|_| is_whole && are_truths) else { return Err(unfit()) };
        self.last_tries.push((last.clone(), odds.mass()));
        self.assumed = self.and(self.assumed, is_last)?;
        let (reached, value) = ended.ok_or(Stop::Dead)?;
        if self.jumps.len() > jumps {
            self.go_on(reached)?;
        }
        Ok(value)
    }
}
