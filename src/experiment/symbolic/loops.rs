//! Steps a loop one round at a time, for all its runs together.

use super::Engine;
use super::cells::Goal;
use super::facts::{Loop, Slots};
use super::runs::{Exit, ONWARDS, Run};
use crate::diagnostic::Result;
use crate::eval::Leaving;
use crate::ir::tree::{Expr, Op};
use crate::library::terms::refuse_as;
use crate::value::{Kind, Value};

/// Until a run has left a loop it may be one of fixed length, and a round counts for this much less.
const PATIENCE: usize = 64;

impl Loop<'_> {
    fn forget(&self, runs: &mut [Run], live: &Slots) {
        for run in runs {
            let is_returning = run.state.exit == Exit::Left(Leaving::Return);
            if !is_returning {
                run.state.value = Value::None;
            }
            for (slot, value) in run.state.slots.iter_mut().enumerate() {
                match value.kind() {
                    _ if is_returning => *value = Value::None,
                    _ if live.contains(&slot) => {}
                    Kind::Number if self.updated.contains(&slot) => *value = Value::Int(1),
                    _ if self.updated.contains(&slot) => {}
                    _ => *value = Value::None,
                }
            }
        }
    }
}

/// The runs for which a test gave `true`, and the others.
fn passing(runs: Vec<Run>, wanted: bool) -> (Vec<Run>, Vec<Run>) {
    runs.into_iter().partition(|run| run.goes_on() && run.state.value == wanted.into())
}

impl<'a> Engine<'_, 'a> {
    pub fn looped(&mut self, address: usize, runs: Vec<Run>, first: u32) -> Result<Vec<Run>> {
        let facts = self.facts.of_loop(self.walker.world.program, address);
        let (expr, is_counted) = (facts.expr, matches!(facts.expr.op, Op::For(_) | Op::Repeat));
        let prepared = |walker: &mut crate::eval::Walker<'a>, slots: &mut [Value]| {
            let (leaving, value) = walker.step_in(slots, &expr.args[0], false)?;
            let items = match expr.op {
                _ if leaving != Leaving::Onwards => Ok(value),
                Op::Repeat => {
                    refuse_as("a number of repeats", [&value]).and_then(|()| Value::whole(value.to_repeats()?))
                }
                _ => value.looped_over().and_then(|items| items.sequence().map(drop).map(|()| items.into_owned())),
            };
            Ok((leaving, items.map_err(|failure| failure.at(expr.args[0].span))?))
        };
        let runs = if is_counted { self.each(runs, &prepared)? } else { runs };
        let (mut going, outside): (Vec<Run>, Vec<Run>) = runs.into_iter().partition(Run::goes_on);
        going.iter_mut().for_each(|run| run.state.remaining.push(std::mem::take(&mut run.state.value)));
        facts.forget(&mut going, &facts.live.at_head);
        let (mut done, mut rounds, mut has_left) = (Vec::new(), 0, false);
        while !going.is_empty() {
            if !is_counted && rounds >= PATIENCE * self.pass.horizon {
                done.append(&mut self.rest_of_loop(&facts, going)?);
                break;
            }
            let mut ended;
            (going, ended) = self.round(&facts, going, first)?;
            has_left |= ended.iter().any(|run| !matches!(run.state.exit, Exit::Mistake(_)));
            rounds += if has_left { PATIENCE } else { 1 };
            done.append(&mut ended);
            self.check_count(done.len())?;
        }
        done.iter_mut().for_each(|run| drop(run.state.remaining.pop()));
        let (mut left, jumped): (Vec<Run>, Vec<Run>) =
            done.into_iter().partition(|run| !matches!(run.state.exit, Exit::Left(Leaving::Break | Leaving::Continue)));
        facts.forget(&mut left, &facts.live.after);
        Ok([self.merged(left, first, Goal::Merge)?, jumped, outside].concat())
    }

    fn tested(&mut self, runs: Vec<Run>, condition: &'a Expr) -> Result<Vec<Run>> {
        self.each(runs, &|walker, slots| walker.step_in(slots, condition, true))
    }

    /// The runs that come back to the head of the loop, and those that leave it.
    pub fn round(&mut self, facts: &Loop<'a>, runs: Vec<Run>, first: u32) -> Result<(Vec<Run>, Vec<Run>)> {
        let (expr, (head, tail)) = (facts.expr, facts.expr.pair());
        let (mut going, mut ended) = match expr.op {
            Op::While => passing(self.tested(runs, head)?, true),
            Op::Until => (runs, Vec::new()),
            _ => runs.into_iter().partition(|run| {
                run.state
                    .remaining
                    .last()
                    .is_some_and(|left| left.as_sequence().map_or(*left != Value::Int(0), |items| items.len() > 0))
            }),
        };
        for state in going.iter_mut().map(|run| &mut run.state) {
            match (&expr.op, state.remaining.last_mut()) {
                (Op::Repeat, Some(left)) => *left = Value::whole(left.to_repeats()? - 1)?,
                (Op::For(slot), Some(left)) => {
                    let items = left.sequence()?;
                    self.walker.meter.spend(left.size())?;
                    (state.slots[*slot], *left) = (items.get(0), items.slice(1..items.len())?);
                }
                _ => {}
            }
        }
        let (body, until) = if expr.op == Op::Until { (head, Some(tail)) } else { (tail, None) };
        let live = [&facts.live.at_head, &facts.live.after, &facts.updated].into_iter().flatten().copied();
        let live: Slots = live.chain(until.into_iter().flat_map(Expr::slots_read)).collect();
        for mut run in self.run(body, std::mem::take(&mut going), &live, first)? {
            let goes_round = matches!(run.state.exit, Exit::Left(Leaving::Onwards | Leaving::Continue));
            if goes_round || run.state.exit == Exit::Left(Leaving::Break) {
                run.state.exit = ONWARDS;
            }
            if goes_round { going.push(run) } else { ended.push(run) }
        }
        if let Some(condition) = until {
            let mut finished;
            (going, finished) = passing(self.tested(going, condition)?, false);
            ended.append(&mut finished);
        }
        facts.forget(&mut going, &facts.live.at_head);
        Ok((self.merged(going, first, Goal::Merge)?, ended))
    }
}
