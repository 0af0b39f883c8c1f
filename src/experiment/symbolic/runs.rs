//! Follows all the ways that code can go. The walker replays each statement, and runs that have become equal are merged
//! between statements, between the rounds of a loop, and at the end of a call.

use super::cells::{Cell, Goal, RESERVED};
use super::facts::Slots;
use super::region::{Region, near};
use super::{Call, Engine};
use crate::chance::chooser::{Chooser, Grain, Replay, Request};
use crate::chance::odds::Ordered;
use crate::diagnostic::{Diagnostic, Result, Signal};
use crate::eval::{Leaving, Walker};
use crate::ir::tree::{Expr, Op};
use crate::value::Value;
use crate::value::term::{Draw, Law, Substitution, Term, is_underivable, map_terms, underivable, visit_terms};
use std::collections::BTreeSet;
use std::rc::Rc;

const MOST_RUNS: f64 = 200_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    Left(Leaving),
    Rejected,
    /// Which of `Engine::mistakes`. It counts only if it has a chance.
    Mistake(usize),
    Unexplored,
}

pub const ONWARDS: Exit = Exit::Left(Leaving::Onwards);

/// Something for the walker to do with a frame.
type Code<'c, 'a> = &'c dyn Fn(&mut Walker<'a>, &mut [Value]) -> Result<(Leaving, Value)>;

/// All that the rest of a run depends on, but for its cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State {
    pub exit: Exit,
    pub value: Value,
    pub slots: Vec<Value>,
    /// What is left to go through, for each loop in progress.
    pub remaining: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub state: State,
    pub cell: Cell,
}

/// How a call ends. Its own draws are those from `first` on.
#[derive(Clone)]
pub struct Summary {
    pub runs: Rc<[Run]>,
    pub first: u32,
    /// How deep it was made, if it reached the horizon.
    depth: usize,
}

impl State {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        [&self.value].into_iter().chain(&self.slots).chain(&self.remaining)
    }

    fn changed(&self, change: &mut dyn FnMut(&Term) -> Result<Term>) -> Result<State> {
        let mut one =
            |value: &Value| map_terms(value, &mut |term, is_rounded| Value::from_term(change(term)?, is_rounded));
        let value = one(&self.value)?;
        let [slots, remaining] =
            [&self.slots, &self.remaining].map(|values| values.iter().map(&mut one).collect::<Result<_>>());
        Ok(State { exit: self.exit, value, slots: slots?, remaining: remaining? })
    }
}

pub fn terms_in<'v>(values: impl IntoIterator<Item = &'v Value>) -> Vec<Term> {
    let mut terms = Vec::new();
    values.into_iter().for_each(|value| visit_terms(value, &mut |term| terms.push(term.clone())));
    terms
}

pub fn draws_in<'v>(values: impl IntoIterator<Item = &'v Value>) -> BTreeSet<Draw> {
    terms_in(values).iter().flat_map(Term::draws).collect()
}

impl Run {
    pub fn ended(exit: Exit, cell: Cell) -> Run {
        Run { state: State { exit, value: Value::None, slots: Vec::new(), remaining: Vec::new() }, cell }
    }

    pub fn giving(value: Value, cell: Cell) -> Run {
        let mut run = Run::ended(ONWARDS, cell);
        run.state.value = value;
        run
    }

    pub fn goes_on(&self) -> bool {
        self.state.exit == ONWARDS
    }

    /// With the draws from `first` on numbered from `start`, in the order in which its values hold them. Also gives
    /// the next free id.
    pub fn renumbered(&self, first: u32, start: u32) -> Result<(Run, u32)> {
        let held = terms_in(self.state.values());
        let draws = held.iter().flat_map(Term::draws).chain(self.cell.draws());
        let own: Ordered<Draw, ()> =
            draws.filter(|draw| (first..RESERVED).contains(&draw.id)).map(|draw| (draw, ())).collect();
        let moved = own.keys().zip(start..).filter(|(draw, id)| draw.id != *id);
        let names: Substitution =
            moved.map(|(draw, id)| (draw.clone(), Draw { id, law: draw.law.clone() }.term())).collect();
        let next = start + own.len() as u32;
        if names.is_empty() {
            return Ok((self.clone(), next));
        }
        Ok((Run { state: self.state.changed(&mut |term| term.put(&names))?, cell: self.cell.put(&names)? }, next))
    }
}

impl<'a> Engine<'_, 'a> {
    pub fn check_count(&mut self, runs: usize) -> Result<()> {
        if runs as f64 > MOST_RUNS * self.walker.world.settings.budget {
            return Err(
                underivable("this can go too many different ways").note("`--budget 10` allows ten times as many")
            );
        }
        self.walker.meter.spend(50)
    }

    /// How a run ends that has failed while it held these values. What is known too roughly may be the cause, and a
    /// later pass then gets further.
    pub fn stopped(&mut self, failure: Diagnostic, held: &[&Value], cell: Cell) -> Result<Run> {
        let laws = || draws_in(held.iter().copied()).into_iter().map(|draw| draw.law);
        let is_rough = |law: Law| law == Law::Opaque || is_underivable(&failure) && matches!(law, Law::Total { .. });
        let exit = if failure.is(Signal::Rejected) {
            Exit::Rejected
        } else if !failure.is_mistake() && !is_underivable(&failure) {
            return Err(failure);
        } else if laws().any(is_rough) {
            self.pass.obstacle = Some(failure).filter(is_underivable).or(self.pass.obstacle.take());
            Exit::Unexplored
        } else if failure.is_mistake() && !failure.is_past_a_limit() {
            let known =
                self.mistakes.iter().position(|known| (known.span, &known.message) == (failure.span, &failure.message));
            self.mistakes.extend(known.is_none().then_some(failure));
            Exit::Mistake(known.unwrap_or(self.mistakes.len() - 1))
        } else {
            return Err(failure);
        };
        Ok(Run::ended(exit, cell))
    }

    /// Every way that some code can go from one run, which gives it its slots.
    pub fn replay(&mut self, start: Run, code: Code<'_, 'a>) -> Result<Vec<Run>> {
        let (mut done, mut waiting) = (Vec::new(), vec![(Vec::new(), start.cell)]);
        while let Some((script, cell)) = waiting.pop() {
            self.check_count(done.len() + waiting.len())?;
            self.walker.meter.spend(10 * (script.len() + start.state.slots.len()) as u64)?;
            let mut slots = start.state.slots.clone();
            let outer = std::mem::replace(
                &mut self.walker.chooser,
                Chooser::Replaying(Replay { grain: Grain::Term, script, ..Replay::default() }),
            );
            let result = code(self.walker, &mut slots);
            let Chooser::Replaying(replay) = std::mem::replace(&mut self.walker.chooser, outer) else {
                unreachable!("it was just set")
            };
            let answers = match result {
                Ok((leaving, value)) => {
                    let remaining = start.state.remaining.clone();
                    done.push(Run { state: State { exit: Exit::Left(leaving), value, slots, remaining }, cell });
                    continue;
                }
                Err(stop) => {
                    let span = stop.span.unwrap_or_default();
                    match (replay.request, replay.query) {
                        (Some(Request::Source(source)), _) => self.rolled(&source, &cell, span),
                        (Some(Request::Call(function, arguments)), _) => self.called(&(function, arguments), &cell),
                        (Some(Request::Repeat(function, times)), _) => self.repeated(&function, times, &cell, span),
                        (_, Some(query)) => self.answers(query, &cell),
                        _ => Err(stop.clone()),
                    }
                    .map_err(|failure| stop.span.into_iter().fold(failure, Diagnostic::at))
                }
            };
            let answers = answers.or_else(|failure| {
                let held: Vec<&Value> = start.state.slots.iter().chain(&replay.script).collect();
                self.stopped(failure, &held, cell).map(|run| vec![run])
            });
            for answer in answers?.into_iter().rev() {
                if answer.goes_on() {
                    waiting.push(([&replay.script[..], &[answer.state.value]].concat(), answer.cell));
                } else {
                    done.push(answer);
                }
            }
        }
        Ok(done)
    }

    /// Runs code from each run that goes on. The draws below `first` are held by callers, and `live` is read later.
    pub fn run(&mut self, expr: &'a Expr, mut runs: Vec<Run>, live: &Slots, first: u32) -> Result<Vec<Run>> {
        let may_part = |run: &Run| run.goes_on() && self.walker.may_part(&run.state.slots, expr);
        if expr.is_loop() && runs.iter().any(may_part) {
            return self.looped(expr.address(), runs, first);
        } else if expr.op != Op::Block || expr.args.is_empty() {
            return self.each(runs, &|walker, slots| walker.step_in(slots, expr, false));
        }
        for (index, statement) in expr.args.iter().enumerate() {
            let later = &expr.args[index + 1..];
            let live: Slots = later.iter().flat_map(Expr::slots_read).chain(live.iter().copied()).collect();
            let before = runs.len();
            runs = self.run(statement, runs, &live, first)?;
            if !later.is_empty() && runs.iter().filter(|run| run.goes_on()).count() > 1 && runs.len() >= before {
                for run in runs.iter_mut().filter(|run| run.goes_on()) {
                    run.state.value = Value::None;
                    run.state
                        .slots
                        .iter_mut()
                        .enumerate()
                        .filter(|(slot, _)| !live.contains(slot))
                        .for_each(|(_, value)| *value = Value::None);
                }
                let (going, others) = runs.into_iter().partition(Run::goes_on);
                runs = [self.merged(going, first, Goal::Merge)?, others].concat();
            }
        }
        Ok(runs)
    }

    pub fn each(&mut self, runs: Vec<Run>, code: Code<'_, 'a>) -> Result<Vec<Run>> {
        let mut all = Vec::new();
        for run in runs {
            if run.goes_on() {
                all.append(&mut self.replay(run, code)?)
            } else {
                all.push(run)
            }
            self.check_count(all.len())?;
        }
        Ok(all)
    }

    /// Integrates the draws that nothing holds, and adds up the runs that are then equal.
    pub fn merged(&mut self, runs: Vec<Run>, first: u32, goal: Goal) -> Result<Vec<Run>> {
        type Gathered = Ordered<(State, Region), Vec<Term>>;
        let add =
            |all: &mut Gathered, run: Run| all.entry((run.state, run.cell.region)).or_default().push(run.cell.weight);
        let emptied = |all: &mut Gathered| {
            let run = |((state, region), weights): ((State, Region), Vec<Term>)| {
                let weight = if let [only] = &weights[..] { only.clone() } else { Term::sum(weights) };
                Some(Run { state, cell: Cell { region, weight } }).filter(|run| !run.cell.weight.is_zero())
            };
            Vec::from_iter(std::mem::take(all).into_iter().filter_map(run))
        };
        let (mut waiting, mut done) = (Gathered::default(), Gathered::default());
        for run in runs {
            self.walker
                .meter
                .spend(20 * (run.cell.weight.size() + run.state.values().map(Value::size).sum::<u64>()))?;
            add(&mut waiting, run.renumbered(first, first)?.0);
        }
        while !waiting.is_empty() {
            self.check_count(waiting.len())?;
            for run in emptied(&mut waiting) {
                let Some((cells, seen)) = self.algebra().step(&run.cell, &terms_in(run.state.values()), first, goal)?
                else {
                    add(&mut done, run.renumbered(first, first)?.0);
                    continue;
                };
                let state = match seen.map(Vec::into_iter) {
                    Some(mut seen) => run.state.changed(&mut |_| Ok(seen.next().unwrap_or_default()))?,
                    None => run.state,
                };
                cells.into_iter().for_each(|cell| add(&mut waiting, Run { state: state.clone(), cell }));
            }
        }
        Ok(emptied(&mut done))
    }

    /// Works something out in just that part of a cell's region which bears on its inputs, and puts the rest back.
    pub fn apart<'v>(
        &mut self,
        cell: &Cell,
        inputs: impl IntoIterator<Item = &'v Value>,
        work: impl FnOnce(&mut Self, Region) -> Result<Vec<Run>>,
    ) -> Result<Vec<Run>> {
        let context = near(&cell.region, draws_in(inputs));
        let rest: Vec<&Term> = cell.region.difference(&context).collect();
        let mut runs = work(self, context.clone())?;
        for Run { cell: own, .. } in &mut runs {
            own.region.extend(rest.iter().copied().cloned());
            self.weigh(own, &cell.weight)?;
        }
        Ok(runs)
    }

    pub fn weigh(&mut self, cell: &mut Cell, by: &Term) -> Result<()> {
        cell.weight =
            crate::value::polynomial::paid_product(&cell.weight, by, &mut |work| self.walker.meter.spend(work))?;
        Ok(())
    }

    /// One of a call's endings, with draws of its own.
    pub fn instance(&mut self, run: &Run, first: u32) -> Result<Run> {
        let (run, next) = run.renumbered(first, self.next_id)?;
        self.next_id = next;
        self.walker.meter.spend(20 * run.cell.weight.size()).map(|()| run)
    }

    pub fn called(&mut self, call: &Call, cell: &Cell) -> Result<Vec<Run>> {
        self.apart(cell, call.1.iter().chain([&call.0]), |engine, context| {
            let summary = engine.summary(call, context)?;
            summary.runs.iter().map(|run| engine.instance(run, summary.first)).collect()
        })
    }

    pub fn summary(&mut self, call: &Call, context: Region) -> Result<Summary> {
        let Some((id, _)) = call.0.as_closure() else { unreachable!("only a function of the program is asked for") };
        let (key, first) = ((call.clone(), context), self.next_id);
        let (depth, deep_calls) = (self.pass.depths.get(&id).copied().unwrap_or(0), self.pass.deep_calls);
        if let Some(known) = self.pass.calls.get(&key).filter(|known| known.depth <= depth).cloned() {
            self.pass.deep_calls += (known.depth > 0) as usize;
            return Ok(known);
        }
        let cell = Cell::within(key.1.clone());
        let runs = if self.pass.closing.contains(&id) {
            vec![self.deferred(call, cell)?]
        } else if depth > self.pass.horizon {
            self.pass.deep_calls += 1;
            self.past_the_horizon(call, cell)?
        } else {
            self.pass.depths.insert(id, depth + 1);
            let runs = self.entered(call, cell, first);
            self.pass.depths.insert(id, depth);
            runs?
        };
        let summary =
            Summary { runs: runs.into(), first, depth: if self.pass.deep_calls > deep_calls { depth } else { 0 } };
        self.pass.calls.insert(key, summary.clone());
        Ok(summary)
    }

    /// Runs a function's body.
    pub fn entered(&mut self, (function, arguments): &Call, cell: Cell, first: u32) -> Result<Vec<Run>> {
        let Some((id, captures)) = function.as_closure() else {
            unreachable!("only a function of the program is entered")
        };
        let function = &self.walker.world.program.functions[id];
        self.walker.check_depth().map_err(|failure| if failure.is_mistake() { super::too_slow() } else { failure })?;
        let mut start = Run::ended(ONWARDS, cell);
        start.state.slots.clone_from(arguments);
        start.state.slots.resize(function.slots.len(), Value::None);
        function.captures.iter().zip(captures).for_each(|(slot, value)| start.state.slots[*slot] = value.clone());
        let finished = |run: Run| match run.state.exit {
            Exit::Left(_) => Run::giving(run.state.value, run.cell),
            _ => run,
        };
        let runs = self.run(&function.body, vec![start], &Slots::new(), first)?;
        self.merged(runs.into_iter().map(finished).collect(), first, Goal::Merge)
    }
}
