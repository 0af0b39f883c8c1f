//! Loops as the tracer meets them. One of known length is unrolled, and so is one that deals from a list, which
//! bounds it. Any other becomes a subproblem, in `rounds`.

use super::control::Landing;
use super::lists::Item;
use super::{Term, Tracer};
use crate::experiment::exact::cells::Cell;
use crate::experiment::exact::code::{Loop, Over};
use crate::experiment::exact::gates::{Operation, Wire};
use crate::experiment::exact::{Solving, Stop, Strategy};
use crate::limits;
use std::rc::Rc;

/// A circuit grows no further than about this by unrolling.
const MOST_GATES: usize = 400_000;

impl<'a> Tracer<'_, '_, 'a> {
    pub(super) fn run_loop(&mut self, a_loop: &Rc<Loop<'a>>) -> Solving<()> {
        let facts = &a_loop.facts;
        let used = facts.read.iter().filter(|slot| facts.live.at_head.contains(slot));
        let used: Vec<Term> = used.filter_map(|&slot| self.frame.slots[slot].clone()).collect();
        let has_lists = used.iter().any(|term| matches!(term, Term::List(_) | Term::Closure(..)));
        let is_walkable = !facts.rolls && used.iter().all(|term| self.value(term).is_some());
        let may_step = facts.rolls && !has_lists;
        let is_stepped = self.engine.plan.has(Strategy::Stepwise) && may_step;
        let Some(code) = a_loop.head() else {
            if self.last_round(a_loop)? {
                return Ok(());
            }
            let noticed = self.engine.turn.noticed.has(Strategy::Stepwise);
            self.engine.turn.noticed.add_if(Strategy::Stepwise, may_step);
            if !is_walkable && !is_stepped && self.try_unrolling(a_loop, &used)? {
                return Ok(());
            }
            // It goes round by round as it is.
            self.engine.turn.noticed.set(Strategy::Stepwise, noticed);
            let head = self.none();
            return self.loop_apart(a_loop, head);
        };
        let (mut head, is_counted) = (self.eval(code)?, matches!(a_loop.over, Over::Count(_)));
        if is_counted {
            head = self.primitive(Operation::Repeats, code.site, &[head])?;
        }
        if has_lists || matches!(head, Term::Wire(wire) if self.circuit.leaf(wire).is_some()) {
            head = self.split(&head, 100, a_loop.site)?;
        }
        let room = MOST_GATES.saturating_sub(self.circuit.gates.len()) / facts.size;
        let items = match self.cell(&head) {
            Some(_) if is_walkable || is_stepped => None,
            Some(count) if is_counted => {
                count.as_count().filter(|&count| count <= room).map(|count| vec![self.once(head.clone()); count])
            }
            _ if is_counted => None,
            _ => match self.listed(&head)? {
                Some(list) => Some(self.in_order(&list).and_then(|list| self.units(&list.items))?)
                    .filter(|items| items.len() <= room || has_lists),
                None => None,
            },
        };
        let Some(items) = items else { return self.loop_apart(a_loop, head) };
        self.engine.turn.noticed.add_if(Strategy::Stepwise, may_step);
        let is_live = |slot| facts.live.after.contains(&slot);
        let rounds = |this: &mut Self| {
            for Item { times, value } in items {
                let is_there = this.is_there(times)?;
                this.branch(is_there, |this| this.round(a_loop, value), |_| Ok(Wire::TRUE.into()))?;
            }
            Ok(Wire::TRUE.into())
        };
        self.landing(Landing::Break, &is_live, rounds).map(drop)
    }

    /// Leaves no trace unless the loop is sure to have ended by the time that its lists could be used up.
    fn try_unrolling(&mut self, a_loop: &Loop<'a>, used: &[Term]) -> Solving<bool> {
        let facts = &a_loop.facts;
        if self.choice(|this| Ok(this.engine.hints.chained.contains(&a_loop.site.span).into()))? == Cell::TRUE {
            return Ok(false);
        }
        let len = |term: &Term| match term {
            Term::List(list) => list.items.len(),
            _ => self
                .value(term)
                .and_then(|value| Some(value.as_sequence()?.len()))
                .filter(|&len| len <= 500)
                .unwrap_or(0),
        };
        let mut patience = used.iter().map(len).max().filter(|&len| len > 0).map_or(0, |len| len + 2);
        let (slots, path, jumps, checks) = (self.frame.slots.clone(), self.path, self.jumps.len(), self.checks.len());
        let (was_tentative, gates, mut is_endless) =
            (std::mem::replace(&mut self.is_tentative, true), self.circuit.gates.len(), false);
        let ended = self.landing(Landing::Break, &|slot| facts.live.after.contains(&slot), |this| {
            for rounds in 0.. {
                this.round(a_loop, Wire::TRUE.into())?;
                is_endless = this.path != Wire::TRUE && patience == 0
                    || rounds * facts.size + this.circuit.gates.len() - gates > MOST_GATES / 4;
                // Apart, the loop would need its random lists whole, so it is worth seeing if any run still goes on.
                if is_endless
                    && patience == 0
                    && used.iter().any(|term| matches!(term, Term::List(_)))
                    && this.is_unreached()?
                {
                    is_endless = false;
                    break;
                }
                patience -= (this.path != Wire::TRUE && !is_endless) as usize;
                if is_endless {
                    this.jumps.truncate(jumps);
                    break;
                }
            }
            Err(Stop::Dead)
        });
        self.is_tentative = was_tentative;
        if is_endless {
            (self.frame.slots, self.path) = (slots, path);
            self.checks.truncate(checks);
            self.engine.hints.chained.insert(a_loop.site.span);
            return Ok(false);
        }
        ended.map(|_| true)
    }

    /// Whether no run gets here, as far as a little work shows.
    fn is_unreached(&mut self) -> Solving<bool> {
        let guard = self.guard()?;
        let found = self.choice(|this| {
            let limit = this.engine.walker.meter.allow(this.engine.pass.scaled(limits::EXACT_WORK) / 20)?;
            let odds = this.odds_of(guard, false);
            this.engine.walker.meter.restore(limit);
            // A failure is a choice too, or the siblings would take the next choice for this one.
            let is_never = |cell: &Cell| [Cell::FALSE, Cell::NOTHING].contains(cell);
            Ok(odds.is_ok_and(|odds| odds.is_whole() && odds.weights.keys().all(is_never)).into())
        })?;
        Ok(found == Cell::TRUE)
    }
}
