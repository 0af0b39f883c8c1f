//! Loops as the tracer meets them. One of known length is unrolled, and so is one that deals from a list, which
//! bounds it. Any other becomes a subproblem, whose rounds are traced one state at a time.

use super::control::Landing;
use super::lists::Item;
use super::{Term, TracedCall, Tracer};
use crate::experiment::exact::cells::{BROKE, Cell, GOING, RETURNED, Shape};
use crate::experiment::exact::code::{Loop, LoopFacts, Over};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Carried, Changed, Identity, Layout, Looping, Subproblem};
use crate::experiment::exact::{Solving, Stop, Strategy};
use crate::ir::tree::Slot;
use crate::limits;
use crate::syntax::ast::Comparison;
use crate::value::{Kind, Value};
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

    fn round(&mut self, a_loop: &Loop<'a>, item: Term) -> Solving<Term> {
        if let Over::Items(slot, _) = a_loop.over {
            self.set(slot, item);
        }
        self.eval(&a_loop.round)
    }

    fn loop_apart(&mut self, a_loop: &Rc<Loop<'a>>, head: Term) -> Solving<()> {
        let (site, facts @ LoopFacts { live, read, written, .. }) = (a_loop.site, &a_loop.facts);
        let is_changed =
            |slot: &Slot| written.contains(slot) && (live.at_head.contains(slot) || live.after.contains(slot));
        // Whether something can be added to a value depends only on its kind.
        for &slot in facts.counters.iter().filter(|slot| !live.at_head.contains(slot) && !is_changed(slot)) {
            let rolled = self.frame.slots[slot].as_ref().filter(|term| self.value(term).is_none());
            let kind = rolled.and_then(|term| self.kind(term));
            let empty = Shape::of(kind).map(|shape| shape.value(Vec::new())).transpose()?;
            if let Some(stand_in) = empty.or((kind == Some(Kind::Number)).then_some(Value::Int(0))) {
                self.frame.slots[slot] = Some(self.literal(stand_in));
            }
        }
        // A variable that is updated but never read keeps its first value, which is enough to meet most errors.
        let is_idle = |slot: &Slot| facts.counters.contains(slot) || !facts.rolls && written.contains(slot);
        let is_handed = |slot: &&Slot| {
            live.at_head.contains(slot)
                || is_idle(slot) && self.frame.slots[**slot].as_ref().is_some_and(|term| self.value(term).is_some())
        };
        let fixed: Vec<Slot> = read.iter().filter(|slot| !is_changed(slot)).filter(is_handed).copied().collect();
        let declarations = &self.engine.walker.world.program.functions[self.frame.function].slots;
        let is_declared = |slot: Slot| site.span.contains(declarations[slot].span);
        let is_known = |slot: Slot| fixed.contains(&slot) || live.at_head.contains(&slot) || is_declared(slot);
        let has_residuals = read.iter().any(|&slot| {
            self.frame.slots[slot]
                .as_ref()
                .and_then(|term| self.cell(term))
                .is_some_and(|cell| self.engine.cells.has_residual(cell))
        });
        let is_plain = !facts.rolls && !has_residuals && facts.updated.iter().copied().all(is_known);

        let mut inputs = vec![head];
        let none = self.none();
        inputs.extend(fixed.iter().map(|&slot| self.frame.slots[slot].clone().unwrap_or(none.clone())));
        let (mut changed, mut offsets) = (Vec::new(), Vec::new());
        for &slot in written.iter().filter(|slot| is_changed(slot)) {
            let (mut value, key) =
                (self.frame.slots[slot].clone().unwrap_or(none.clone()), Carried::variable(a_loop, slot));
            let shape = Shape::of(self.kind(&value)).filter(|_| !is_plain && !self.engine.plan.has(Strategy::Wary));
            let readers = self.engine.views(key).map(|views| views.len()).zip(shape);
            // A total goes in as 0 and is added to afterwards, so the loop is solved once for all totals.
            let mut offset = self.constant(Cell::NOTHING);
            if let (Term::Wire(wire), true) = (&value, facts.counters.contains(&slot) && !is_plain && shape.is_none()) {
                offset = self.gate(Operation::Offset, &[*wire])?;
                value = self.gate(Operation::Origin, &[*wire])?.into();
            }
            let may_be_record =
                !is_plain && facts.stored.contains(&slot) && !self.engine.refinements.has(Refinement::Reshaped(key));
            let fields = if may_be_record { self.fields(&value)? } else { None };
            self.engine.turn.noticed.add_if(Strategy::Itemwise, fields.is_some());
            let layout = match (fields.filter(|_| self.engine.plan.has(Strategy::Itemwise)), readers) {
                (Some((fields, values)), _) => Layout::Record(fields, values.len()),
                (_, Some((parts, shape))) => Layout::Views(shape, parts),
                _ => Layout::Whole,
            };
            let one = Changed {
                slot,
                is_carried: live.at_head.contains(&slot),
                is_result: live.after.contains(&slot),
                layout,
            };
            inputs.extend(self.saved(&one, a_loop, one.is_carried.then_some(&value))?);
            changed.push(one);
            offsets.push(offset);
        }
        let looping = Rc::new(Looping { code: Identity(a_loop.clone()), fixed, changed, is_plain });
        let outcome = self.apart(Subproblem::Loop(looping.clone()), &inputs, facts.rejects, site)?;
        if facts.returns {
            let (tag, returned) = (self.gate(Operation::Part(0), &[outcome])?, self.constant(RETURNED));
            let value = self.gate(Operation::Part(1), &[outcome])?;
            let value = if is_plain { value.into() } else { self.received(Carried::Outcome(site.span), value)? };
            // A history cannot be merged with the `none` after the loop, so that way is shut until a run takes it.
            let has_returned = match value {
                Term::History(_) if !self.engine.refinements.has(Refinement::FallsThrough(site.span)) => Wire::TRUE,
                _ => self.gate(Operation::Compare(Comparison::Equal), &[tag, returned])?,
            };
            self.branch(has_returned, |this| this.give(value, this.frame.owed.clone().as_ref(), site), |_| Ok(none))?;
        }
        // What the loop may have made into anything else must not pass for its old value.
        written
            .difference(&facts.counters)
            .filter(|slot| !live.after.contains(slot))
            .for_each(|&slot| self.frame.slots[slot] = None);
        let mut position = 2;
        for (one, offset) in looping.changed.iter().zip(offsets) {
            let parts = (position..position + one.layout.parts())
                .map(|part| self.gate(Operation::Part(part as u32), &[outcome]));
            let mut parts = parts.collect::<Solving<Vec<_>>>()?;
            position += one.layout.parts();
            if one.is_result {
                parts
                    .iter_mut()
                    .try_for_each(|part| self.reduce(Reducer::Add, offset, *part).map(|total| *part = total))?;
                self.restore(one, a_loop, parts)?;
            }
        }
        Ok(())
    }

    /// A changed variable as the parts of a state. They are `none` if it is dead.
    fn saved(&mut self, changed: &Changed, a_loop: &Loop, value: Option<&Term>) -> Solving<Vec<Term>> {
        match value {
            Some(value) => self.parts(&changed.layout, Carried::variable(a_loop, changed.slot), value),
            None => Ok(vec![self.literal(Value::None); changed.layout.parts()]),
        }
    }

    fn restore(&mut self, changed: &Changed, a_loop: &Loop, parts: Vec<Wire>) -> Solving<()> {
        let value = self.assembled(&changed.layout, Carried::variable(a_loop, changed.slot), parts)?;
        self.set(changed.slot, value);
        Ok(())
    }

    /// One round of a loop that is a subproblem, from one state.
    pub(in super::super) fn lone_round(
        &mut self,
        looping: &Looping<'a>,
        item: Cell,
        fixed: &[Cell],
        state: &[Cell],
    ) -> Solving<Term> {
        let a_loop = &*looping.code.0;
        let slots = self.engine.walker.world.program.functions[a_loop.function].slots.len();
        self.frame = TracedCall { function: a_loop.function, slots: vec![None; slots], owed: None };
        looping
            .fixed
            .iter()
            .zip(fixed)
            .for_each(|(&slot, &cell)| self.frame.slots[slot] = Some(self.constant(cell).into()));
        let mut cells = state[2..].iter();
        for changed in &looping.changed {
            let parts = cells.by_ref().take(changed.layout.parts()).map(|&cell| self.constant(cell)).collect();
            if changed.is_carried {
                self.restore(changed, a_loop, parts)?;
            }
        }
        let item = self.constant(item).into();
        let (ended, broke) = self.gathered(Landing::Break, |this| this.round(a_loop, item))?;
        let returned: Vec<_> = self.jumps.extract_if(.., |jump| jump.landing == Landing::Return).collect();
        let (none, path) = (self.literal(Value::None), self.path);
        let ways = ended.map(|(condition, _)| (GOING, condition, none.clone(), self.frame.slots.clone())).into_iter();
        let ways = ways.chain(broke.into_iter().map(|jump| (BROKE, jump.condition, none.clone(), jump.slots)));
        let mut cases = Vec::new();
        for (tag, condition, value, slots) in
            ways.chain(returned.into_iter().map(|jump| (RETURNED, jump.condition, jump.value, jump.slots)))
        {
            self.path = condition;
            let value = if tag == RETURNED { self.handed(Carried::Outcome(a_loop.site.span), value)? } else { value };
            let mut parts = vec![self.constant(tag).into(), value];
            for changed in looping.changed.iter().filter(|_| tag != RETURNED) {
                let is_live = if tag == GOING { changed.is_carried } else { changed.is_result };
                parts.extend(self.saved(changed, a_loop, slots[changed.slot].as_ref().filter(|_| is_live))?);
            }
            let parts = parts.iter().map(|part| self.pack(part)).collect::<Solving<Vec<_>>>()?;
            cases.push((condition, self.gate(Operation::Tuple, &parts)?.into()));
        }
        // Whatever `given` does not reject ends in one of these ways.
        self.path = match self.jumps.is_empty() {
            true => path,
            false => {
                cases.iter().try_fold(Wire::FALSE, |any, (condition, _)| self.reduce(Reducer::Or, any, *condition))?
            }
        };
        if cases.is_empty() { Err(Stop::Dead) } else { self.merge(cases) }
    }
}
