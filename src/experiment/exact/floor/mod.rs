//! The floor: the plain plan that answers whatever has few enough states, however it is worded. It runs the code from
//! each roll to the next, once for each outcome, and merges the runs that will go on alike. The states and the steps
//! between them are a Markov chain. It shares nothing with the circuit, and knows no endless number.
//!
//! `let t = 0; repeat 3 { t += d2 }; t > 4` has one state before the first roll, two before the second, with `t` 1 or
//! 2, and three before the last.

mod demands;
mod gains;
mod orders;
mod rolls;
mod steps;
mod urns;

use super::code::Code;
use super::{Query, Question};
use crate::chance::chain::{Chain, Steps, Target};
use crate::chance::odds::{Effort, Numbered, Odds, Pass};
use crate::diagnostic::{Failure, Result, Signal, Span, signal};
use crate::eval::Walker;
use crate::ir::tree::{Expr, FunctionId, Op};
use crate::value::Value;
use demands::{Demand, Routines};
use orders::{Fence, Snapshot};
use rolls::{Outcomes, Rolled};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use steps::{Action, Looks, Step};
use urns::{Unseen, Urns};

/// A recursion that goes deeper has no bound, as far as the floor can tell.
const MOST_CALLS: usize = 60;
/// The pace is looked at after so many states.
const LAP: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Frame {
    function: FunctionId,
    /// For all but the innermost, the one after its call.
    step: usize,
    result: Demand,
    /// The caller's register for the result, and the first of its own.
    target: usize,
    base: usize,
}

/// A run in progress.
#[derive(Clone, Default)]
struct Run {
    frames: SmallVec<[Frame; 2]>,
    registers: Vec<Value>,
    urns: SmallVec<[usize; 2]>,
}

/// A run that is about to roll, with only the registers that it still needs.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    frames: SmallVec<[Frame; 2]>,
    live: Vec<(Value, Demand)>,
    urns: SmallVec<[usize; 2]>,
}

/// Why a run stopped.
enum Pause {
    /// `None` if `given` rejected it.
    Ended(Option<Value>),
    Rolls,
    Reads(Unseen),
    /// It has come to the end of a round that is being tried.
    Fenced,
}

/// The first state stands before the start.
#[derive(Default)]
struct Graph {
    states: Numbered<State>,
    exits: Numbered<Option<Value>>,
    chain: Chain,
    /// Of the states and the steps, in values.
    size: u64,
}

/// It keeps what it has explored, so a later turn carries on from there.
#[derive(Default)]
pub struct Floor {
    routines: Routines,
    urns: Urns,
    rolled: Rolled,
    outermost: Graph,
    /// The calls that are being solved apart.
    depth: usize,
    met_real_weight: bool,
    /// The loops that have been shown to end the same in any order, each with its start and what is wanted of its call.
    orderless: FxHashSet<(Snapshot, Demand)>,
    /// The code to which an order that seemed moot has turned out to matter.
    misjudged: Option<Span>,
}

struct Explorer<'e, 'a> {
    floor: &'e mut Floor,
    walker: &'e mut Walker<'a>,
    code: &'e mut Code<'a>,
    pass: &'e mut Pass,
    foreseen: &'e mut Option<u64>,
}

fn unfit<T>() -> Result<T> {
    Err(signal(Signal::Unfit))
}

impl Floor {
    /// If it gives up early, `foreseen` is the work that it would need.
    pub fn odds<'a>(
        &mut self,
        walker: &mut Walker<'a>,
        code: &mut Code<'a>,
        pass: &mut Pass,
        query: Query,
        foreseen: &mut Option<u64>,
    ) -> Result<Outcomes> {
        if !query.stages.is_empty() || matches!(query.question, Question::LongRun(_)) {
            return unfit();
        }
        pass.met_real_weight |= self.met_real_weight;
        let mut graph = std::mem::take(&mut self.outermost);
        let odds = Explorer { floor: self, walker, code, pass, foreseen }.solve(&mut graph, query.block, &[]);
        if let Some(site) = self.misjudged {
            *self = Floor { routines: self.routines.with_order_at(site), ..Floor::default() };
            return self.odds(walker, code, pass, query, foreseen);
        }
        (self.outermost, self.met_real_weight) = (graph, pass.met_real_weight);
        odds
    }

    pub fn states(&self) -> usize {
        self.outermost.states.len()
    }
}

impl<'a> Explorer<'_, 'a> {
    fn effort(&mut self) -> Effort<'_, 'a> {
        Effort { meter: &mut self.walker.meter, pass: self.pass }
    }

    /// Starts again, and keeps the order that this code reads.
    fn misjudged<T>(&mut self, site: Span) -> Result<T> {
        self.floor.misjudged = Some(site);
        unfit()
    }

    /// Gives up at once if there is not so much work left.
    fn afford(&mut self, work: u64) -> Result<()> {
        *self.foreseen =
            Some(work).filter(|&work| work > self.walker.meter.limit().saturating_sub(self.walker.meter.spent()));
        self.foreseen.map_or(Ok(()), |_| Err(Failure::OverBudget.into()))
    }

    fn solve(&mut self, graph: &mut Graph, function: &Value, arguments: &[Value]) -> Result<Outcomes> {
        if graph.states.insert(State::default()) || graph.chain.states.is_empty() {
            let mut run = Run::default();
            self.enter(&mut run, function, arguments, Demand::Order, 0)?;
            let start = self.settle(graph, run)?;
            graph.chain.states.push(Odds::certain(start).into());
        }
        let (mut start, mut laps) = (self.walker.meter.spent(), [0; 2]);
        while let Some(state) = graph.states.get_index(graph.chain.states.len()).cloned() {
            // The states that are waiting will take about as much work each as the latest. One lap alone may hold the
            // few that deal whole hands.
            if graph.chain.states.len().is_multiple_of(LAP) {
                let (spent, waiting) = (self.walker.meter.spent(), graph.states.len() - graph.chain.states.len());
                laps = [laps[1], spent - std::mem::replace(&mut start, spent)];
                self.afford(laps[0].min(laps[1]) * (waiting / LAP / 2) as u64)?;
            }
            let steps = self.steps_from(graph, state)?;
            graph.size += 3 * steps.steps.len() as u64;
            graph.chain.states.push(steps);
        }
        // A loop without a way out is better described by the other plans.
        let Some(endings) = graph.chain.solve(&mut self.effort())? else { return unfit() };
        Ok(endings.odds.map(|exit| graph.exits[exit as usize].clone()))
    }

    fn steps_from(&mut self, graph: &mut Graph, State { frames, live, urns }: State) -> Result<Steps> {
        let mut run = Run { frames, registers: Vec::new(), urns };
        let mut values = live.iter().map(|(value, _)| value.clone());
        let restored = |demand| if demand == Demand::Nothing { Value::None } else { values.next().unwrap_or_default() };
        run.registers = self.demands(&run).map(restored).collect();
        let mut next = Odds::default();
        if let Pause::Reads(one) = self.advance(&mut run, None)? {
            let (alike, has_others) = urns::alike(one, self.read_whole(&run, one), &live);
            self.afford((self.floor.urns.count_hands(run.urns[one.urn()], alike.len()) * 150.0) as u64)?;
            let effort = &mut Effort { meter: &mut self.walker.meter, pass: self.pass };
            let hands = self.floor.urns.hands(run.urns[one.urn()], alike.len(), has_others, effort)?;
            let demands = Vec::from_iter(self.demands(&run));
            for ((hand, rest), weight) in &hands.weights {
                let mut run = run.clone();
                self.floor.urns.reveal(&alike, hand, run.registers.iter_mut().zip(&demands), &mut run.urns)?;
                run.urns[one.urn()] = *rest;
                next.add(self.settle(graph, run)?, weight.clone());
            }
            return Ok(Odds { denominator: hands.denominator.clone(), ..next }.into());
        }
        let Frame { function, step, base, .. } = *run.frame();
        let routine = self.floor.routines[function].clone();
        let Step::Apply(first, action) = &routine.steps[step] else { unreachable!("nothing else rolls") };
        let outcomes = self.roll(action, &run.registers[base + first..][..action.arguments.len()], &mut run.urns)?;
        run.frame().step += 1;
        for (outcome, weight) in &outcomes.weights {
            let mut run = run.clone();
            let target = match outcome {
                Some(value) => {
                    run.registers[base + first] = value.clone();
                    self.settle(graph, run)?
                }
                None => Target::Exit(graph.exits.insert_full(None).0 as u32),
            };
            next.add(target, weight.clone());
        }
        Ok(Odds { denominator: outcomes.denominator.clone(), ..next }.into())
    }

    /// The list that holds this item, if the step in hand reads that in no order.
    fn read_whole<'r>(&self, run: &'r Run, item: Unseen) -> Option<&'r Value> {
        let Frame { function, step, base, result, .. } = *run.frames.last()?;
        let routine = &self.floor.routines[function];
        let Step::Apply(first, action) = &routine.steps[step] else { return None };
        let reads = |register: &usize| {
            routine.before(step, result)[*register] == Demand::Items
                && action.arguments[register - first].1 == Looks::Inside
                && urns::holds(&run.registers[base + register], item)
        };
        (*first..first + action.arguments.len()).find(reads).map(|register| &run.registers[base + register])
    }

    /// For each register of a run. One that waits for the result of a call holds nothing yet.
    fn demands(&self, run: &Run) -> impl Iterator<Item = Demand> {
        run.frames.iter().enumerate().flat_map(|(depth, frame)| {
            let awaited = run.frames.get(depth + 1).map(|callee| callee.target);
            let demands = self.floor.routines[frame.function].before(frame.step, frame.result).iter().zip(frame.base..);
            demands.map(move |(&demand, register)| if Some(register) == awaited { Demand::Nothing } else { demand })
        })
    }

    /// Takes a run as far as its next roll, where it joins any other that will go on alike.
    fn settle(&mut self, graph: &mut Graph, mut run: Run) -> Result<Target> {
        if let Pause::Ended(outcome) = self.advance(&mut run, None)? {
            let size = outcome.as_ref().map_or(0, Value::size);
            let (exit, is_new) = graph.exits.insert_full(outcome);
            graph.size += if is_new { 8 + size } else { 0 };
            return self.walker.meter.spend(20 + size).map(|()| Target::Exit(exit as u32));
        }
        let registers = std::mem::take(&mut run.registers).into_iter();
        let mut live: Vec<_> =
            registers.zip(self.demands(&run)).filter(|(_, demand)| *demand != Demand::Nothing).collect();
        self.floor.urns.normalise(&mut live, &mut run.urns)?;
        let size = live.iter().map(|(value, _)| 2 + value.size() + 6 * value.object().is_some() as u64).sum::<u64>();
        let (state, is_new) = graph.states.insert_full(State { frames: run.frames, live, urns: run.urns });
        graph.size += if is_new { 24 + size } else { 0 };
        self.effort().room(1, 0, graph.size)?;
        self.walker.meter.spend(40 + size).map(|()| Target::State(state as u32))
    }

    fn enter(
        &mut self,
        run: &mut Run,
        function: &Value,
        arguments: &[Value],
        result: Demand,
        target: usize,
    ) -> Result<()> {
        let Some((function, captures)) = function.as_closure().filter(|_| run.frames.len() < MOST_CALLS) else {
            return unfit();
        };
        self.floor.routines.add(self.walker, self.code, function)?;
        let base = run.registers.len();
        run.registers.extend_from_slice(arguments);
        run.registers.resize(base + self.floor.routines[function].registers, Value::None);
        let slots = &self.walker.world.program.functions[function].captures;
        slots.iter().zip(captures).for_each(|(slot, value)| run.registers[base + slot] = value.clone());
        run.frames.push(Frame { function, step: 0, result, target, base });
        self.walker.meter.spend(10)
    }

    /// Takes the steps that leave nothing to chance.
    fn advance(&mut self, run: &mut Run, fence: Option<&Fence>) -> Result<Pause> {
        let mut routine = self.floor.routines[run.frame().function].clone();
        loop {
            self.walker.meter.spend(2)?;
            let (Frame { step, base, .. }, is_outermost) = (*run.frame(), run.frames.len() == 1);
            if fence.is_some_and(|fence| fence.stops(run, &routine.steps[step])) {
                return Ok(Pause::Fenced);
            }
            let registers = &mut run.registers[base..];
            let mut next = step + 1;
            match routine.steps[step] {
                Step::Unless(read, ..) | Step::Next(read, ..) | Step::Countdown(read, ..)
                    if let Some(unseen) = Unseen::of(&registers[read]) =>
                {
                    return Ok(Pause::Reads(unseen));
                }
                Step::Load(to, ref value) => registers[to] = value.clone(),
                Step::Copy { to, from } => registers[to] = registers[from].clone(),
                Step::Jump(to) => next = to,
                Step::TryOrders => {
                    if let Some(unseen) = self.try_orders(run)? {
                        return Ok(Pause::Reads(unseen));
                    }
                }
                Step::Unless(truth, to, span) => {
                    let tested =
                        || self.walker.test_in(&mut [registers[truth].clone()], &Expr::leaf(Op::Local(0), span));
                    next = if registers[truth].as_bool().map_or_else(tested, Ok)? { next } else { to };
                }
                Step::Countdown(count, to, span) => match registers[count].to_repeats().map_err(|it| it.at(span))? {
                    0 => next = to,
                    left => registers[count] = Value::Int((left - 1).min(i64::MAX as u64) as i64),
                },
                Step::Next(rest, .., Some(_)) if registers[rest].length().is_none() => return unfit(),
                Step::Next(.., span, Some(ref gains))
                    if gains.iter().any(|(slot, gain)| !gain.suits(&registers[*slot])) =>
                {
                    return self.misjudged(span);
                }
                Step::Next(rest, to, span, _) => {
                    let all = registers[rest].looped_over().map_err(|it| it.at(span))?.into_owned();
                    match all.sequence().map_err(|it| it.at(span))? {
                        items if items.len() == 0 => next = to,
                        items => (registers[rest + 1], registers[rest]) = (items.get(0), all.slice(1..items.len())?),
                    }
                    self.walker.meter.spend(6 + all.size() / 4)?;
                }
                Step::Reject => return Ok(Pause::Ended(None)),
                Step::Return(result) if is_outermost => {
                    let unseen = Unseen::first_in(&registers[result]);
                    return Ok(unseen.map_or_else(|| Pause::Ended(Some(registers[result].clone())), Pause::Reads));
                }
                Step::Return(result) => {
                    let (value, target) = (std::mem::take(&mut registers[result]), run.frame().target);
                    run.leave();
                    run.registers[target] = value;
                    routine = self.floor.routines[run.frame().function].clone();
                    continue;
                }
                Step::Apply(first, ref action) => {
                    let arguments = &mut registers[first..][..action.arguments.len()];
                    if self.steps_into(action, arguments, !run.urns.is_empty()) {
                        let call = arguments.to_vec();
                        self.call(run, first, &call)?;
                        routine = self.floor.routines[run.frame().function].clone();
                        continue;
                    }
                    match self.apply(action, arguments, !run.urns.is_empty())? {
                        Ok(value) => registers[first] = value,
                        Err(pause) => return Ok(pause),
                    }
                }
            }
            run.frame().step = next;
        }
    }

    /// The walker makes any other call by itself.
    fn steps_into(&self, action: &Action, call: &[Value], has_urns: bool) -> bool {
        let callee = call.first().filter(|&callee| action.code.op == Op::Call && Unseen::of(callee).is_none());
        callee.and_then(Value::as_closure).is_some_and(|(id, _)| {
            let callee = &self.walker.world.program.functions[id];
            callee.parameters + 1 == call.len()
                && (callee.effects.rolls
                    || self.floor.routines.speculates(id)
                    || has_urns && call.iter().any(|arg| Unseen::first_in(arg).is_some()))
        })
    }

    /// A call in last place takes over its caller's frame, so that a recursion which is a loop has few states too.
    fn call(&mut self, run: &mut Run, first: usize, call: &[Value]) -> Result<()> {
        run.frame().step += 1;
        let Frame { function, mut step, result, target, base } = *run.frame();
        let routine = self.floor.routines[function].clone();
        while let Step::Jump(to) = routine.steps[step] {
            step = to;
        }
        if matches!(routine.steps[step], Step::Return(value) if value == first) {
            run.leave();
            return self.enter(run, &call[0], &call[1..], result, target);
        }
        self.enter(run, &call[0], &call[1..], routine.before(step, result)[first].max(Demand::Items), base + first)
    }

    fn apply(&mut self, action: &Action, arguments: &mut [Value], has_urns: bool) -> Result<Result<Value, Pause>> {
        let would_hide = has_urns && action.stores && !urns::can_hold(&arguments[0]);
        let looked_at = |(value, (_, looks)): (&Value, &(_, Looks))| match looks {
            _ if would_hide => Unseen::first_in(value),
            Looks::Inside => Unseen::first_in(value),
            Looks::AtOutline => Unseen::of(value),
            Looks::Nowhere => None,
        };
        if let Some(unseen) = arguments.iter().zip(&action.arguments).filter(|_| has_urns).find_map(looked_at) {
            return Ok(Err(Pause::Reads(unseen)));
        } else if action.rolls {
            return Ok(Err(Pause::Rolls));
        }
        if !self.floor.routines.ordered.contains(&action.code.span) && !rolls::is_order_moot(action, arguments) {
            return self.misjudged(action.code.span);
        }
        self.walker.meter.spend(4)?;
        // The walker may change its frame, and a state must be as it was before the step.
        match self.walker.eval_in(&mut SmallVec::<[Value; 4]>::from(&*arguments), &action.code) {
            Err(stop) if stop.is(Signal::Rejected) => Ok(Err(Pause::Ended(None))),
            Err(mistake) if mistake.is_mistake() => match arguments.iter().find_map(Unseen::first_in) {
                Some(unseen) => Ok(Err(Pause::Reads(unseen))),
                None if action.is_speculative => self.misjudged(action.code.span),
                None => Err(mistake),
            },
            result => result.map(Ok),
        }
    }
}

impl Run {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a run ends with its outermost call")
    }

    fn leave(&mut self) {
        let base = self.frames.pop().map_or(0, |frame| frame.base);
        self.registers.truncate(base);
    }
}
