//! A loop as a subproblem: what it is handed, what comes back from it, and one round from one state.

use super::control::Landing;
use super::{Term, TracedCall, Tracer};
use crate::experiment::exact::cells::{BROKE, Cell, GOING, RETURNED, Shape};
use crate::experiment::exact::code::{Loop, LoopFacts, Over};
use crate::experiment::exact::gates::{Operation, Reducer, Wire};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::subproblem::{Carried, Changed, Identity, Layout, Looping, Subproblem};
use crate::experiment::exact::{Solving, Stop, Strategy};
use crate::ir::tree::Slot;
use crate::syntax::ast::Comparison;
use crate::value::{Kind, Value};
use std::rc::Rc;

impl<'a> Tracer<'_, '_, 'a> {
    pub(super) fn round(&mut self, a_loop: &Loop<'a>, item: Term) -> Solving<Term> {
        if let Over::Items(slot, _) = a_loop.over {
            self.set(slot, item);
        }
        self.eval(&a_loop.round)
    }

    pub(super) fn loop_apart(&mut self, a_loop: &Rc<Loop<'a>>, head: Term) -> Solving<()> {
        let LoopFacts { live, written, counters, rejects, returns, .. } = &a_loop.facts;
        let fixed = self.fixed_slots(&a_loop.facts)?;
        let (is_plain, none) = (self.is_plain(a_loop, &fixed), self.none());
        let mut inputs = vec![head];
        inputs.extend(fixed.iter().map(|&slot| self.frame.slots[slot].clone().unwrap_or(none.clone())));
        let (mut changed, mut offsets) = (Vec::new(), Vec::new());
        for slot in written.iter().copied().filter(|&slot| a_loop.facts.hands_on(slot)) {
            let mut value = self.frame.slots[slot].clone().unwrap_or(none.clone());
            let shape = Shape::of(self.kind(&value)).filter(|_| !self.engine.plan.has(Strategy::Wary));
            // A total goes in as 0 and is added to afterwards, so the loop is solved once for all totals.
            let mut offset = self.constant(Cell::NOTHING);
            if let Some(total) = self.wire(&value).filter(|_| counters.contains(&slot) && !is_plain && shape.is_none())
            {
                offset = self.gate(Operation::Offset, &[total])?;
                value = self.gate(Operation::Origin, &[total])?.into();
            }
            let layout = if is_plain { Layout::Whole } else { self.layout_in(a_loop, slot, &value, shape)? };
            let (is_carried, is_result) = (live.at_head.contains(&slot), live.after.contains(&slot));
            let one = Changed { slot, is_carried, is_result, layout };
            inputs.extend(self.saved(&one, a_loop, is_carried.then_some(&value))?);
            changed.push(one);
            offsets.push(offset);
        }
        let looping = Rc::new(Looping { code: Identity(a_loop.clone()), fixed, changed, is_plain });
        let outcome = self.apart(Subproblem::Loop(looping.clone()), &inputs, *rejects, a_loop.site)?;
        if *returns {
            self.return_if_it_did(&looping, outcome)?;
        }
        // What the loop may have made into anything else must not pass for its old value.
        for &slot in written.difference(counters).filter(|slot| !live.after.contains(slot)) {
            self.frame.slots[slot] = None;
        }
        let mut positions = 2..;
        for (one, offset) in looping.changed.iter().zip(offsets) {
            let own = Vec::from_iter(positions.by_ref().take(one.layout.parts()));
            if one.is_result {
                let part = |at| {
                    self.gate(Operation::Part(at), &[outcome]).and_then(|it| self.reduce(Reducer::Add, offset, it))
                };
                let parts = own.into_iter().map(part).collect::<Solving<_>>()?;
                self.restore(one, a_loop, parts)?;
            }
        }
        Ok(())
    }

    /// The slots that are the same in every round. A variable that is updated but never read keeps its first value,
    /// which is enough to meet most errors.
    fn fixed_slots(&mut self, facts: &LoopFacts) -> Solving<Vec<Slot>> {
        // Whether something can be added to a value depends only on its kind.
        for &slot in facts.counters.iter().filter(|&&slot| !facts.hands_on(slot)) {
            let rolled = self.frame.slots[slot].as_ref().filter(|term| self.value(term).is_none());
            let kind = rolled.and_then(|term| self.kind(term));
            let empty = Shape::of(kind).map(|shape| shape.value(Vec::new())).transpose()?;
            if let Some(stand_in) = empty.or((kind == Some(Kind::Number)).then_some(Value::Int(0))) {
                self.frame.slots[slot] = Some(self.literal(stand_in));
            }
        }
        let is_idle = |slot: &Slot| facts.counters.contains(slot) || !facts.rolls && facts.written.contains(slot);
        let is_constant = |slot: &Slot| self.frame.slots[*slot].as_ref().is_some_and(|term| self.value(term).is_some());
        let is_handed = |slot: &Slot| facts.live.at_head.contains(slot) || is_idle(slot) && is_constant(slot);
        Ok(facts.read.iter().copied().filter(|slot| !facts.hands_on(*slot) && is_handed(slot)).collect())
    }

    /// Whether the walker can run it: it does not roll, and has a value for all that it reads or updates.
    fn is_plain(&self, Loop { site, function, facts, .. }: &Loop, fixed: &[Slot]) -> bool {
        let declarations = &self.engine.walker.world.program.functions[*function].slots;
        let is_known = |slot: &Slot| {
            fixed.contains(slot) || facts.live.at_head.contains(slot) || site.span.contains(declarations[*slot].span)
        };
        let mut constants = facts.read.iter().filter_map(|&slot| self.cell(self.frame.slots[slot].as_ref()?));
        !facts.rolls
            && !constants.any(|cell| self.engine.cells.has_residual(cell))
            && facts.updated.iter().all(is_known)
    }

    /// For a variable that enters the loop with this value, which has this shape if it may be a history.
    fn layout_in(&mut self, a_loop: &Loop, slot: Slot, value: &Term, shape: Option<Shape>) -> Solving<Layout> {
        let key = Carried::variable(a_loop, slot);
        if a_loop.facts.stored.contains(&slot)
            && !self.engine.refinements.has(Refinement::Reshaped(key))
            && let Some((fields, values)) = self.fields(value)?
            && self.engine.takes(Strategy::Itemwise)
        {
            return Ok(Layout::Record(fields, values.len()));
        }
        Ok(shape.zip(self.engine.views(key)).map_or(Layout::Whole, |(shape, views)| Layout::Views(shape, views.len())))
    }

    fn return_if_it_did(&mut self, looping: &Looping<'a>, outcome: Wire) -> Solving<()> {
        let (tag, returned) = (self.gate(Operation::Part(0), &[outcome])?, self.constant(RETURNED));
        let (value, site) = (self.gate(Operation::Part(1), &[outcome])?, looping.code.0.site);
        let value = if looping.is_plain { value.into() } else { self.received(Carried::Outcome(site.span), value)? };
        // A history cannot be merged with the `none` after the loop, so that way is shut until a run takes it.
        let has_returned = match value {
            Term::History(_) if !self.engine.refinements.has(Refinement::FallsThrough(site.span)) => Wire::TRUE,
            _ => self.gate(Operation::Compare(Comparison::Equal), &[tag, returned])?,
        };
        let owed = self.frame.owed.clone();
        self.branch(has_returned, |this| this.give(value, owed.as_ref(), site), |this| Ok(this.none())).map(drop)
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
