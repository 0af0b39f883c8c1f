//! Loops as the tracer meets them. One of known length is unrolled, and so is one that deals from a list, which
//! bounds it. Any other becomes a subproblem, whose rounds are traced one state at a time.

use super::control::Exit;
use super::layouts::Layout;
use super::lists::{Item, Shape};
use super::{Site, Term, TracedCall, Tracer};
use crate::experiment::exact::Strategy;
use crate::experiment::exact::cell::Cell;
use crate::experiment::exact::circuit::Wire;
use crate::experiment::exact::loops::{BROKE, GOING, RETURNED};
use crate::experiment::exact::operation::{Operation, Reducer};
use crate::experiment::exact::subproblems::Subproblem;
use crate::experiment::exact::{Solving, Stop};
use crate::ir::liveness::{self, Live};
use crate::ir::tree::{Expr, FunctionId, Op, Slot};
use crate::limits;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};
use std::collections::BTreeSet;
use std::rc::Rc;

/// A circuit grows no further than about this by unrolling.
const MOST_GATES: usize = 400_000;

/// What can be told of a loop from its code.
pub struct LoopFacts {
    pub live: Live,
    pub read: BTreeSet<Slot>,
    pub written: BTreeSet<Slot>,
    /// The slots that it only adds to.
    counters: BTreeSet<Slot>,
    size: usize,
    pub rolls: bool,
    rejects: bool,
    returns: bool,
}

/// A loop as a subproblem. Its inputs are its count or its items, the `fixed` slots, and then the parts of `changed`.
/// A state and an outcome are both a tag, a returned value, and those parts.
#[derive(PartialEq, Eq, Hash)]
pub struct Looping<'a> {
    pub site: Site<'a>,
    pub function: FunctionId,
    pub fixed: Vec<Slot>,
    pub changed: Vec<Changed>,
    /// Whether the walker can run it.
    pub is_plain: bool,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Changed {
    pub slot: Slot,
    pub is_carried: bool,
    pub is_result: bool,
    pub layout: Layout,
}

impl<'a> Tracer<'_, '_, 'a> {
    fn outline(&mut self, expr: &Expr) -> Rc<LoopFacts> {
        let (program, outlines) = (self.engine.walker.world.program, &mut self.engine.lessons.outlines);
        if !outlines.contains_key(&expr.address()) {
            let function = &program.functions[self.frame.function];
            let mut live = liveness::of_loops(function);
            for a_loop in function.body.nodes().filter(|node| node.is_loop()) {
                let round = if matches!(a_loop.op, Op::For(_) | Op::Repeat) { &a_loop.args[1] } else { a_loop };
                let is_count = |node: &&Expr| matches!(node.op, Op::Update(_, Operator::Add | Operator::Subtract));
                let others: BTreeSet<Slot> = round
                    .nodes()
                    .filter(|node| !is_count(node))
                    .flat_map(Expr::touches)
                    .filter_map(|variable| variable.slot())
                    .collect();
                let (written, effects): (BTreeSet<Slot>, _) = (round.slots_written().collect(), program.effects(round));
                let outline = LoopFacts {
                    live: live.remove(&a_loop.address()).unwrap_or_default(),
                    read: round.slots_read().collect(),
                    counters: &written - &others,
                    written,
                    size: round.nodes().count(),
                    rolls: effects.rolls,
                    rejects: effects.rejects,
                    returns: round.nodes().any(|node| node.op == Op::Return),
                };
                outlines.insert(a_loop.address(), Rc::new(outline));
            }
        }
        outlines[&expr.address()].clone()
    }

    pub(super) fn run_loop(&mut self, expr: &'a Expr) -> Solving<()> {
        let outline = self.outline(expr);
        let used = outline.read.iter().filter(|slot| outline.live.at_head.contains(slot));
        let used: Vec<Term> = used.filter_map(|&slot| self.frame.slots[slot].clone()).collect();
        let has_lists = used.iter().any(|term| matches!(term, Term::List(_) | Term::Closure(..)));
        let is_walkable = !outline.rolls && used.iter().all(|term| self.value(term).is_some());
        let may_step = outline.rolls && !has_lists;
        let is_stepped = self.engine.plan.has(Strategy::Stepwise) && may_step;
        if matches!(expr.op, Op::While | Op::Until) {
            if self.starts_afresh(&outline) && self.takes_last_try() {
                return self.last_round(expr, &outline);
            }
            let head = self.constant(Cell::NONE).into();
            let noticed = self.engine.turn.noticed.has(Strategy::Stepwise);
            self.engine.turn.noticed.add_if(Strategy::Stepwise, may_step);
            let is_unrolled = !is_walkable && !is_stepped && self.try_unrolling(expr, &outline, &used)?;
            self.engine
                .turn
                .noticed
                .set(Strategy::Stepwise, noticed || is_unrolled && self.engine.turn.noticed.has(Strategy::Stepwise));
            return if is_unrolled { Ok(()) } else { self.loop_apart(expr, head, &outline) };
        }
        let mut head = self.eval(&expr.args[0])?;
        if expr.op == Op::Repeat {
            head = self.primitive(Operation::Repeats, &expr.args[0], &[head])?;
        }
        if has_lists || matches!(head, Term::Wire(wire) if self.circuit.leaf(wire).is_some()) {
            head = self.split(&head, 100, expr)?;
        }
        let room = MOST_GATES.saturating_sub(self.circuit.gates.len()) / outline.size;
        let items = match self.cell(&head) {
            Some(_) if is_walkable || is_stepped => None,
            Some(count) if expr.op == Op::Repeat => {
                count.as_count().filter(|&count| count <= room).map(|count| vec![self.once(head.clone()); count])
            }
            _ if expr.op == Op::Repeat => None,
            _ => match self.listed(&head)? {
                Some(list) => Some(self.in_order(&list).and_then(|list| self.units(&list.items))?)
                    .filter(|items| items.len() <= room || has_lists),
                None => None,
            },
        };
        let Some(items) = items else { return self.loop_apart(expr, head, &outline) };
        self.engine.turn.noticed.add_if(Strategy::Stepwise, may_step);
        let is_live = |slot| outline.live.after.contains(&slot);
        let rounds = |this: &mut Self| {
            for Item { times, value } in items {
                let is_there = this.is_there(times)?;
                this.branch(is_there, |this| this.round(expr, value), |_| Ok(Wire::TRUE.into()))?;
            }
            Ok(Wire::TRUE.into())
        };
        self.landing(Exit::Break, &is_live, rounds).map(drop)
    }

    /// Leaves no trace unless the loop is sure to have ended by the time that its lists could be used up.
    fn try_unrolling(&mut self, expr: &'a Expr, outline: &LoopFacts, used: &[Term]) -> Solving<bool> {
        if self.choice(|this| Ok(this.engine.lessons.chained.contains(&expr.address()).into()))? == Cell::TRUE {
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
        let ended = self.landing(Exit::Break, &|slot| outline.live.after.contains(&slot), |this| {
            for rounds in 0.. {
                this.round(expr, Wire::TRUE.into())?;
                is_endless = this.path != Wire::TRUE && patience == 0
                    || rounds * outline.size + this.circuit.gates.len() - gates > MOST_GATES / 4;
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
            self.engine.lessons.chained.insert(expr.address());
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

    fn round(&mut self, expr: &'a Expr, item: Term) -> Solving<Term> {
        let (first, second) = expr.pair();
        match expr.op {
            Op::For(slot) => self.set(slot, item),
            Op::While => {
                self.condition(first).and_then(|goes_on| self.leave_unless(goes_on, Exit::Break, Cell::NONE))?
            }
            _ => {}
        }
        self.landing(Exit::Continue, &|_| true, |this| this.eval(if expr.op == Op::Until { first } else { second }))?;
        if expr.op == Op::Until {
            let goes_on = self.condition(second).and_then(|is_done| self.not(is_done))?;
            self.leave_unless(goes_on, Exit::Break, Cell::NONE)?;
        }
        Ok(Wire::TRUE.into())
    }

    fn loop_apart(&mut self, expr: &'a Expr, head: Term, outline: &LoopFacts) -> Solving<()> {
        let LoopFacts { live, read, written, .. } = outline;
        let is_changed =
            |slot: &Slot| written.contains(slot) && (live.at_head.contains(slot) || live.after.contains(slot));
        // Whether something can be added to a value depends only on its kind.
        for &slot in outline.counters.iter().filter(|slot| !live.at_head.contains(slot) && !is_changed(slot)) {
            let rolled = self.frame.slots[slot].as_ref().filter(|term| self.value(term).is_none());
            let kind = rolled.and_then(|term| self.kind(term));
            let empty = Shape::of(kind).map(|shape| shape.value(Vec::new())).transpose()?;
            if let Some(stand_in) = empty.or((kind == Some(Kind::Number)).then_some(Value::Int(0))) {
                self.frame.slots[slot] = Some(self.literal(stand_in));
            }
        }
        // A variable that is updated but never read keeps its first value, which is enough to meet most errors.
        let is_idle = |slot: &Slot| outline.counters.contains(slot) || !outline.rolls && written.contains(slot);
        let is_handed = |slot: &&Slot| {
            live.at_head.contains(slot)
                || is_idle(slot) && self.frame.slots[**slot].as_ref().is_some_and(|term| self.value(term).is_some())
        };
        let fixed: Vec<Slot> = read.iter().filter(|slot| !is_changed(slot)).filter(is_handed).copied().collect();
        let is_updated =
            |node: &Expr| node.reads().and_then(|variable| variable.slot()).filter(|_| node.writes().next().is_some());
        let declarations = &self.engine.walker.world.program.functions[self.frame.function].slots;
        let is_declared = |slot: Slot| expr.span.contains(declarations[slot].span);
        let is_known = |slot: Slot| fixed.contains(&slot) || live.at_head.contains(&slot) || is_declared(slot);
        let has_residuals = read.iter().any(|&slot| {
            self.frame.slots[slot]
                .as_ref()
                .and_then(|term| self.cell(term))
                .is_some_and(|cell| self.engine.cells.has_residual(cell))
        });
        let is_plain = !outline.rolls && !has_residuals && expr.nodes().filter_map(is_updated).all(is_known);

        let mut inputs = vec![head];
        let none: Term = self.constant(Cell::NONE).into();
        inputs.extend(fixed.iter().map(|&slot| self.frame.slots[slot].clone().unwrap_or(none.clone())));
        let (mut changed, mut offsets) = (Vec::new(), Vec::new());
        for &slot in written.iter().filter(|slot| is_changed(slot)) {
            let (mut value, key) = (self.frame.slots[slot].clone().unwrap_or(none.clone()), (expr.address(), slot));
            let shape = Shape::of(self.kind(&value)).filter(|_| !is_plain && !self.engine.plan.has(Strategy::Wary));
            let readers = self.engine.readers(key).map(<[_]>::len).zip(shape);
            // A total goes in as 0 and is added to afterwards, so the loop is solved once for all totals.
            let mut offset = self.constant(Cell::NOTHING);
            if let (Term::Wire(wire), true) = (&value, outline.counters.contains(&slot) && !is_plain && shape.is_none())
            {
                offset = self.gate(Operation::Offset, &[*wire])?;
                value = self.gate(Operation::Origin, &[*wire])?.into();
            }
            let is_stored = |node: &Expr| matches!(&node.op, Op::Store(place) if place.variable.slot() == Some(slot));
            let may_be_record =
                !is_plain && !self.engine.lessons.reshaped.contains(&key) && expr.nodes().any(is_stored);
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
            inputs.extend(self.saved(&one, expr, one.is_carried.then_some(&value))?);
            changed.push(one);
            offsets.push(offset);
        }
        let looping = Rc::new(Looping { site: Site(expr), function: self.frame.function, fixed, changed, is_plain });
        let outcome = self.apart(Subproblem::Loop(looping.clone()), &inputs, outline.rejects, expr)?;
        if outline.returns {
            let (tag, returned) = (self.gate(Operation::Part(0), &[outcome])?, self.constant(RETURNED));
            let value = self.gate(Operation::Part(1), &[outcome])?;
            let value = if is_plain { value.into() } else { self.received(expr.address(), value)? };
            // A history cannot be merged with the `none` after the loop, so that way is shut until a run takes it.
            let has_returned = match value {
                Term::History(_) if !self.engine.learnt.falling_through.contains(&expr.address()) => Wire::TRUE,
                _ => self.gate(Operation::Compare(Comparison::Equal), &[tag, returned])?,
            };
            self.branch(has_returned, |this| this.give(value, this.frame.owed.clone().as_ref(), expr), |_| Ok(none))?;
        }
        // What the loop may have made into anything else must not pass for its old value.
        written
            .difference(&outline.counters)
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
                self.restore(one, expr, parts)?;
            }
        }
        Ok(())
    }

    /// A changed variable as the parts of a state. They are `none` if it is dead.
    fn saved(&mut self, changed: &Changed, a_loop: &Expr, value: Option<&Term>) -> Solving<Vec<Term>> {
        match value {
            Some(value) => self.parts(&changed.layout, (a_loop.address(), changed.slot), value),
            None => Ok(vec![self.literal(Value::None); changed.layout.parts()]),
        }
    }

    fn restore(&mut self, changed: &Changed, a_loop: &Expr, parts: Vec<Wire>) -> Solving<()> {
        let value = self.assembled(&changed.layout, (a_loop.address(), changed.slot), parts)?;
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
        let (expr, slots) = (looping.site.0, self.engine.walker.world.program.functions[looping.function].slots.len());
        self.frame = TracedCall { function: looping.function, slots: vec![None; slots], owed: None };
        looping
            .fixed
            .iter()
            .zip(fixed)
            .for_each(|(&slot, &cell)| self.frame.slots[slot] = Some(self.constant(cell).into()));
        let mut cells = state[2..].iter();
        for changed in &looping.changed {
            let parts = cells.by_ref().take(changed.layout.parts()).map(|&cell| self.constant(cell)).collect();
            if changed.is_carried {
                self.restore(changed, expr, parts)?;
            }
        }
        let item = self.constant(item).into();
        let (ended, broke) = self.gathered(Exit::Break, |this| this.round(expr, item))?;
        let returned: Vec<_> = self.jumps.extract_if(.., |jump| jump.exit == Exit::Return).collect();
        let (none, path) = (self.literal(Value::None), self.path);
        let ways = ended.map(|(condition, _)| (GOING, condition, none.clone(), self.frame.slots.clone())).into_iter();
        let ways = ways.chain(broke.into_iter().map(|jump| (BROKE, jump.condition, none.clone(), jump.slots)));
        let mut cases = Vec::new();
        for (tag, condition, value, slots) in
            ways.chain(returned.into_iter().map(|jump| (RETURNED, jump.condition, jump.value, jump.slots)))
        {
            self.path = condition;
            let value = if tag == RETURNED { self.handed(expr.address(), value)? } else { value };
            let mut parts = vec![self.constant(tag).into(), value];
            for changed in looping.changed.iter().filter(|_| tag != RETURNED) {
                let is_live = if tag == GOING { changed.is_carried } else { changed.is_result };
                parts.extend(self.saved(changed, expr, slots[changed.slot].as_ref().filter(|_| is_live))?);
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
