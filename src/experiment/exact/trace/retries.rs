//! Code that starts afresh until it is content gives what one try gives, given that it is the last (rejection
//! sampling: von Neumann, 1951). Tracing that try alone keeps its lists as wires, where a loop would need them whole.
//!
//! In `repeat { hand = draw(deck(), 5) } until any(hand, is_ace)`, 34% of the tries are the last. So one draw is
//! traced, the runs without an ace are left out, and the weights of the others are divided by 0.34.

use super::control::Landing;
use super::{Term, Tracer};
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::code::Loop;
use crate::experiment::exact::gates::{Operation, Wire};
use crate::experiment::exact::{Solving, Stop, Strategy, unfit};
use crate::ir::tree::{Expr, FunctionId};
use dashu_int::UBig;

#[derive(Default)]
pub struct Tries {
    /// The call whose last try is being traced: its function and its arguments.
    pub call: Option<(FunctionId, Vec<Term>)>,
    /// For each last try, the ways that a try is the last, and all the ways.
    pub shares: Vec<(UBig, UBig)>,
}

impl<'a> Tracer<'_, '_, 'a> {
    /// For code whose tries are all alike, whatever was rolled before.
    pub(super) fn takes_last_try(&mut self) -> bool {
        !self.is_tentative && self.engine.takes(Strategy::LastTry)
    }

    /// Says whether the loop is one of tries that read nothing that was rolled before them, and has been traced so.
    pub(super) fn last_round(&mut self, Loop { site, tries, facts, .. }: &Loop<'a>) -> Solving<bool> {
        let is_fixed = |slot: &usize| self.frame.slots[*slot].as_ref().is_none_or(|term| self.value(term).is_some());
        let tries = tries.as_ref().filter(|_| facts.read.intersection(&facts.live.in_body).all(is_fixed));
        let Some([is_entered, one_try]) = tries.filter(|_| self.takes_last_try()) else { return Ok(false) };
        let is_entered = self.condition(is_entered)?;
        if self.decided(is_entered, site)? {
            let round = |this: &mut Self| this.eval(one_try).and_then(|value| this.jump(Landing::Retry, value));
            self.last_try(|this| this.landing(Landing::Break, &|slot| facts.live.after.contains(&slot), round))?;
        }
        Ok(true)
    }

    /// A function whose calls of itself are all in last place. One with the same arguments is another try.
    pub(super) fn last_call(&mut self, function: FunctionId, args: Vec<Term>, site: &'a Expr) -> Solving<Term> {
        self.decided(Wire::TRUE, site)?;
        self.tries.call = Some((function, args.clone()));
        let result = self.last_try(|this| this.inline(function, Vec::new(), args, site, None));
        self.tries.call = None;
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
        let tried = self.gathered(Landing::Retry, code);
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
        self.tries.shares.push((last.clone(), odds.mass()));
        self.assumed = self.and(self.assumed, is_last)?;
        let (reached, value) = ended.ok_or(Stop::Dead)?;
        if self.jumps.len() > jumps {
            self.go_on(reached)?;
        }
        Ok(value)
    }
}
