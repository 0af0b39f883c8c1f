//! What is left of a loop or a recursion at the horizon. With finitely many states, apart from what it only adds up, it
//! is solved as a chain. Otherwise it is left unexplored, or goes on with its variables known only roughly.

use super::cells::{Cell, RESERVED};
use super::chain::Move;
use super::facts::{Loop, Slots};
use super::runs::{Exit, Run, State, draws_in};
use super::{Algebra, Call, Engine, endlessly_many};
use crate::diagnostic::Result;
use crate::ir::tree::Op;
use crate::value::term::{Draw, Law, Term};
use crate::value::{Kind, Value, operators};
use dashu_ratio::RBig;

/// A factor in the weight of each run that is only assumed to have left its loop.
pub const DOUBT: Draw = Draw { id: RESERVED, law: Law::Opaque };

/// The result of a call that is not made, which also marks the weight.
fn placeholder(index: usize) -> Draw {
    Draw { id: RESERVED + 1 + index as u32, law: Law::Opaque }
}

impl<'a> Engine<'_, 'a> {
    pub fn rest_of_loop(&mut self, facts: &Loop<'a>, going: Vec<Run>) -> Result<Vec<Run>> {
        if let Some(runs) = Algebra::attempt(self.loop_as_chain(facts, &going))? {
            return Ok(runs);
        }
        self.pass.obstacle = Some(endlessly_many().at(facts.expr.span));
        let program = self.walker.world.program;
        if program.effects(facts.expr).rejects || facts.expr.nodes().any(|node| node.op == Op::Return) {
            return Ok(going.into_iter().map(|run| Run::ended(Exit::Unexplored, run.cell)).collect());
        }
        // What follows may not depend on the rest, as when a count is asked to be 3, and is past 3 already.
        let changed: Slots = facts.expr.slots_written().filter(|slot| facts.live.after.contains(slot)).collect();
        let roughened = |mut run: Run| {
            for &slot in &changed {
                let value = &mut run.state.slots[slot];
                let is_rising = value.kind() == Kind::Number && facts.only_raises(program, slot);
                let law = if is_rising { Law::Total { is_rising, has_moments: false } } else { Law::Opaque };
                let more = Value::from_term(self.fresh(law).term(), false)?;
                *value = if is_rising { operators::add(value, &more)? } else { more };
            }
            self.weigh(&mut run.cell, &DOUBT.term()).map(|()| run)
        };
        going.into_iter().map(roughened).collect()
    }

    fn loop_as_chain(&mut self, facts: &Loop<'a>, going: &[Run]) -> Result<Vec<Run>> {
        let is_total = |slot: &usize| {
            facts.live.at_head.contains(slot)
                && facts.only_adds_to(*slot)
                && going.iter().all(|run| run.state.slots[*slot].kind() == Kind::Number)
        };
        let slots = Vec::from_iter(facts.expr.slots_written().collect::<Slots>().into_iter().filter(is_total));
        // Each total is the least that it is so far, and a draw for all that is added to that.
        let (mut totals, mut bases, mut standing) = (Vec::new(), Vec::new(), Vec::new());
        for &slot in &slots {
            let so_far =
                going.iter().map(|run| Ok(self.term(&run.state.slots[slot])?.ratio())).collect::<Result<Vec<_>>>()?;
            let least = so_far.into_iter().min().flatten();
            let is_rising = least.is_some() && facts.only_raises(self.walker.world.program, slot);
            let (total, base) =
                (self.fresh(Law::Total { is_rising, has_moments: true }), Term::from(least.unwrap_or_default()));
            standing.push(&base + &total.term());
            totals.push(total);
            bases.push(base);
        }
        let first = self.next_id;
        let as_move = |engine: &mut Self, Run { mut state, cell }: Run, from: &[Term]| {
            let mut added = Vec::new();
            for ((slot, from), standing) in slots.iter().zip(from).zip(&standing) {
                let now = std::mem::replace(&mut state.slots[*slot], Value::from_term(standing.clone(), false)?);
                added.push(&engine.term(&now).map_err(|_| endlessly_many())? - from);
            }
            let is_settled = draws_in(state.values()).iter().all(|draw| draw.id < first);
            is_settled.then_some(Move { to: state, added, cell }).ok_or_else(endlessly_many)
        };
        let starts = going.iter().map(|run| as_move(self, run.clone(), &bases)).collect::<Result<_>>()?;
        self.chain(starts, &totals, first, &mut |engine, state: &State, cell| {
            let (going, ended) = engine.round(facts, vec![Run { state: state.clone(), cell }], first)?;
            Ok((going.into_iter().map(|run| as_move(engine, run, &standing)).collect::<Result<_>>()?, ended))
        })
    }

    pub fn deferred(&mut self, call: &Call, mut cell: Cell) -> Result<Run> {
        let result = placeholder(self.pass.deferred.insert_full(call.clone(), ()).0).term();
        self.weigh(&mut cell, &result)?;
        Ok(Run::giving(Value::from_term(result, false)?, cell))
    }

    pub fn past_the_horizon(&mut self, call: &Call, cell: Cell) -> Result<Vec<Run>> {
        self.pass.closing.extend(call.0.as_closure().map(|(id, _)| id));
        let mut runs = None;
        for is_rising in [true, false] {
            // What is worked out here holds placeholders.
            let calls = std::mem::take(&mut self.pass.calls);
            let mut has_fallen = false;
            let found = self.recursion_as_chain(call, cell.clone(), is_rising, &mut has_fallen);
            self.pass.calls = calls;
            runs = Algebra::attempt(found)?;
            if !has_fallen {
                break;
            }
        }
        self.pass.closing.pop();
        Ok(runs.unwrap_or_else(|| {
            self.pass.obstacle = Some(endlessly_many());
            vec![Run::ended(Exit::Unexplored, cell)]
        }))
    }

    /// A call whose result is that of one more call, with something added, is like a round of a loop.
    fn recursion_as_chain(
        &mut self,
        call: &Call,
        cell: Cell,
        is_rising: bool,
        has_fallen: &mut bool,
    ) -> Result<Vec<Run>> {
        let total = self.fresh(Law::Total { is_rising, has_moments: true });
        let (first, mut adds) = (self.next_id, false);
        let start = Move { to: call.clone(), added: vec![Term::default()], cell };
        let runs = self.chain(vec![start], std::slice::from_ref(&total), first, &mut |engine, call: &Call, cell| {
            let (mut moves, mut ended) = (Vec::new(), Vec::new());
            for Run { state, cell } in engine.entered(call, cell, first)? {
                let Some(result) = cell.weight.draws().into_iter().find(|draw| draw.id > RESERVED) else {
                    ended.push(Run { state, cell });
                    continue;
                };
                let next =
                    engine.pass.deferred.get_index((result.id - RESERVED - 1) as usize).map(|(next, ())| next.clone());
                let is_own = |next: &Call| {
                    next.0.as_closure().map(|it| it.0) == call.0.as_closure().map(|it| it.0)
                        && draws_in(next.1.iter().chain([&next.0])).iter().all(|draw| draw.id < first)
                };
                let (Some(to), Some(_)) = (next.filter(is_own), state.value.as_term()) else {
                    return Err(endlessly_many());
                };
                let (added, weight) =
                    (&engine.term(&state.value)? - &result.term(), cell.weight.shifted(&result.atom(), -1)?);
                if [&added, &weight].iter().any(|term| term.any_draw(&mut |draw| draw.id > RESERVED)) {
                    return Err(endlessly_many());
                } else if is_rising && added.ratio().is_none_or(|added| added < RBig::ZERO) {
                    *has_fallen = true;
                    return Err(endlessly_many());
                }
                adds |= !added.is_zero();
                moves.push(Move { to, added: vec![added], cell: Cell { weight, ..cell } });
            }
            Ok((moves, ended))
        })?;
        let total = Value::from_term(total.term(), false)?;
        let with_total = |mut run: Run| {
            if adds && run.goes_on() {
                run.state.value = operators::add(&run.state.value, &total).map_err(|_| endlessly_many())?;
            }
            Ok(run)
        };
        runs.into_iter().map(with_total).collect()
    }
}
