//! Moves a table of states through steps, clearing dead slots so that equal states merge.
//! A branch that no state takes never runs.

use super::need::{Need, Reading};
use super::steps::{Action, Marks, Step};
use super::symmetry::with_new_faces_joined;
use super::{Engine, Outcomes};
use crate::chance::odds::{Mixture, Odds};
use crate::diagnostic::{Result, Signal};
use crate::ir::tree::{Expr, Function, Op, Slot};
use crate::value::Value;
use dashu_int::UBig;
use std::rc::Rc;

/// The value of each slot.
pub type State = Vec<Value>;
pub type Table = Odds<State>;

/// The runs that have left the steps before their end.
pub struct Exits<'f> {
    pub function: &'f Function,
    pub ended: Mixture<Option<Value>>,
    pub broke: Mixture<State>,
    pub continued: Mixture<State>,
}

impl<'f> Exits<'f> {
    pub fn new(function: &'f Function) -> Self {
        Exits { function, ended: Mixture::default(), broke: Mixture::default(), continued: Mixture::default() }
    }
}

pub fn cleared(mut state: State, dead: &[Slot]) -> State {
    dead.iter().for_each(|&slot| state[slot] = Value::None);
    state
}

pub fn without_dead(table: Table, dead: &[Slot]) -> Table {
    let is_tidy = table.weights.keys().all(|state| dead.iter().all(|&slot| matches!(state[slot], Value::None)));
    if is_tidy { table } else { table.map(|state| cleared(state, dead)) }
}

impl Engine<'_, '_> {
    pub(super) fn run_function(
        &mut self,
        function: &Value,
        arguments: &[Value],
        reading: &Reading,
    ) -> Result<Outcomes> {
        let Some((id, captures)) = function.as_closure() else {
            unreachable!("only the program's functions are planned")
        };
        let (function, plan) = (&self.walker.world.program.functions[id], self.plans.get(self.walker, id, reading)?);
        let mut state = arguments.to_vec();
        state.resize(plan.slots, Value::None);
        function.captures.iter().zip(captures).for_each(|(&slot, value)| state[slot] = value.clone());
        let mut exits = Exits::new(function);
        self.run(&plan.steps, Odds::certain(cleared(state, &plan.dead_at_entry)), &mut exits)?;
        exits.ended.total(&mut self.effort())
    }

    /// Gives the states that reach the end of the steps.
    pub(super) fn run(&mut self, steps: &[Step], mut table: Table, exits: &mut Exits) -> Result<Table> {
        for step in steps.iter().filter(|step| !step.marks.is_skipped) {
            if table.is_empty() {
                break;
            }
            self.walker.meter.spend(15)?;
            table = match &step.action {
                Action::Run(expr) => self.statement(expr, step, table, exits)?,
                Action::Roll { target, roll } => self.roll(*target, roll, &step.marks, table, exits)?,
                Action::If { condition, then, otherwise } => {
                    let [taken, others] = self.split(condition, table, exits)?;
                    let mut joined = without_dead(self.run(then, taken, exits)?, &step.marks.dead);
                    let others = without_dead(self.run(otherwise, others, exits)?, &step.marks.dead);
                    self.effort().products(joined.len().min(others.len()), joined.bits(), 0)?;
                    joined.absorb(others);
                    joined
                }
                Action::Loop(a_loop) => without_dead(self.run_loop(a_loop, table, exits)?, &step.marks.dead),
                Action::Break => return Ok(leave(table, &mut exits.broke)),
                Action::Continue => return Ok(leave(table, &mut exits.continued)),
                Action::Return(value) => {
                    return self.finish(value, &step.marks.need, table, exits).map(|()| Table::default());
                }
            };
        }
        Ok(table)
    }

    /// Hands each state to `visit`, and pays for it. A state in which `given` rejects the run goes no further.
    fn each_state(
        &mut self,
        table: Table,
        exits: &mut Exits,
        mut visit: impl FnMut(&mut Self, State, &mut UBig) -> Result<()>,
    ) -> Result<()> {
        // A table that outgrows the processor's caches is several times slower.
        let per_state = if table.len() > 100_000 { 30 } else { 6 } + table.bits() as u64 / 1024;
        let mut states = table.weights.into_iter();
        while let Some((state, mut weight)) = states.next() {
            let work = per_state + state.len() as u64;
            match self.walker.meter.spend(work).and_then(|()| visit(self, state, &mut weight)) {
                Ok(()) => {}
                Err(stop) if stop.is(Signal::Rejected) => exits.ended.over(&table.denominator).add(None, weight),
                Err(failure) => return Err(self.blame_states(failure, exits.function, states.as_slice().keys(), None)),
            }
        }
        Ok(())
    }

    fn statement(&mut self, expr: &Expr, step: &Step, table: Table, exits: &mut Exits) -> Result<Table> {
        let mut next = Table::over(table.denominator.clone());
        next.weights.reserve(table.len().min(1 << 16));
        let (merged_by_views, mut held) = (step.target().filter(|_| matches!(step.marks.need, Need::Views(_))), 0);
        let done = self.each_state(table, exits, |engine, mut state, weight| {
            engine.walker.eval_in(&mut state, expr)?;
            if let Some(slot) = merged_by_views {
                state[slot] = engine.representative(state[slot].clone(), &step.marks.need, &mut state)?;
            }
            let state = cleared(state, &step.marks.dead);
            let (size, len) = (
                expr.writes().filter_map(|variable| variable.slot()).map(|slot| state[slot].size()).sum::<u64>(),
                next.len(),
            );
            next.add(state, std::mem::take(weight));
            held += (next.len() - len) as u64 * size;
            engine.effort().room(1, 0, held)
        });
        match done {
            Ok(()) => Ok(next),
            Err(failure) => Err(self.blame_states(failure, exits.function, next.weights.keys(), None)),
        }
    }

    fn roll(&mut self, target: Slot, roll: &Expr, marks: &Marks, table: Table, exits: &mut Exits) -> Result<Table> {
        let (mut next, mut rejected) = (Mixture::default(), Mixture::default());
        let (denominator, bits) = (table.denominator.clone(), table.bits());
        // Such a roll has the same odds in every state.
        let is_fixed = !matches!(marks.need, Need::Views(_)) && roll.slots_read().next().is_none();
        let (mut last, mut states) = (None, 0);
        let done = self.each_state(table, exits, |engine, mut state, weight| {
            let outcomes = match last.take().filter(|_| is_fixed) {
                Some(outcomes) => outcomes,
                None => engine.walker.meter.spend(20).and_then(|()| engine.outcomes(roll, &marks.need, &mut state))?,
            };
            engine.effort().products(outcomes.len(), bits, outcomes.bits())?;
            last = Some(outcomes.clone());
            let outcomes = if marks.labels.is_empty() {
                outcomes
            } else {
                engine.walker.meter.spend(marks.labels.iter().map(|&slot| 4 * state[slot].size()).sum())?;
                Rc::new(with_new_faces_joined(&outcomes, &marks.labels, &state))
            };
            engine.walker.meter.spend((outcomes.len() * (6 + state.len())) as u64)?;
            let (state, part) = (cleared(state, &marks.dead), next.over(&outcomes.denominator));
            let before = part.len();
            for (outcome, ways) in &outcomes.weights {
                let Some(value) = outcome else {
                    rejected.over(&outcomes.denominator).add(None, &*weight * ways);
                    continue;
                };
                let mut state = state.clone();
                if marks.need != Need::Dead {
                    state[target] = value.clone();
                }
                part.add(state, &*weight * ways);
            }
            states += part.len() - before;
            engine.effort().room(states, bits + outcomes.bits(), state.len() as u64 + 2)
        });
        if let Err(failure) = done {
            let failure = self.blame_states(failure, exits.function, next.keys(), None);
            self.name_suspect(roll, exits.function.slots.get(target), states);
            return Err(failure.at(roll.span));
        }
        exits.ended.add(rejected.total(&mut self.effort())?.times(&UBig::ONE, &denominator));
        Ok(next.total(&mut self.effort())?.times(&UBig::ONE, &denominator))
    }

    /// The states in which the condition holds, and the others.
    fn split(&mut self, condition: &Expr, table: Table, exits: &mut Exits) -> Result<[Table; 2]> {
        let mut parts = [(); 2].map(|()| Table::over(table.denominator.clone()));
        self.each_state(table, exits, |engine, mut state, weight| {
            let holds = engine.walker.test_in(&mut state, condition)?;
            parts[!holds as usize].add(state, std::mem::take(weight));
            Ok(())
        })?;
        Ok(parts)
    }

    fn finish(&mut self, value: &Expr, need: &Need, table: Table, exits: &mut Exits) -> Result<()> {
        let (mut results, mut held) = (Odds::over(table.denominator.clone()), 0);
        self.each_state(table, exits, |engine, mut state, weight| {
            let result = engine.walker.eval_in(&mut state, value)?;
            let result =
                if *need == Need::Dead { Value::None } else { engine.representative(result, need, &mut state)? };
            let (size, len) = (if matches!(value.op, Op::Local(_)) { 0 } else { result.size() }, results.len());
            results.add(Some(result), std::mem::take(weight));
            held += (results.len() - len) as u64 * size;
            engine.effort().room(1, 0, held)
        })?;
        exits.ended.add(results);
        Ok(())
    }
}

fn leave(table: Table, exit: &mut Mixture<State>) -> Table {
    exit.add(table);
    Table::default()
}
