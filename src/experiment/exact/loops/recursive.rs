//! A function that calls itself, as a process.
//!
//! If it works on the result of its inner call, the process is its returns, from the innermost outwards. That is the
//! chain of its calls with time reversed (Kemeny, Snell and Knapp, *Denumerable Markov Chains*, chapter 10): a call was
//! made by each of its possible callers in proportion to how often, on average, that one makes it.
//!
//! `fn wins() { d6 == 6 or not wins() }` is called 6 times on average, and the innermost call gives `true`. Five of the
//! six have a caller, which turns the result round, and one is the outermost. So it ends as `true` 6 times in 11.

use super::{GOING, Process, RoundsOf};
use crate::chance::chain::{Chain, Steps, Target};
use crate::chance::odds::{Mixture, Numbered, Odds};
use crate::experiment::exact::cells::{Cell, Row};
use crate::experiment::exact::refinements::Refinement;
use crate::experiment::exact::{Engine, Solving, Stop};
use crate::ir::tree::{Expr, FunctionId};
use dashu_base::UnsignedAbs;
use dashu_ratio::RBig;

/// A function with more different calls than this is followed call by call.
const MOST_CALLS: usize = 2_000;

/// The first stands for the script, which makes the outermost call.
struct Calls {
    /// Each is a tuple of a function and its arguments.
    all: Numbered<Cell>,
    callers: Vec<Vec<usize>>,
    /// How often each is made, on average.
    visits: Vec<RBig>,
    /// The state in which the innermost leaves the process.
    innermost: Odds<Cell>,
}

fn scaled(odds: Odds<Cell>, factor: &RBig) -> Odds<Cell> {
    odds.times(&factor.numerator().unsigned_abs(), factor.denominator())
}

impl<'w, 'a> Engine<'w, 'a> {
    /// A call whose own calls are all in last place.
    pub(in super::super) fn recur(&mut self, entry: FunctionId, site: &'a Expr, call: &[Cell]) -> Solving<Odds<Cell>> {
        let first = self.traced(&[], &|tracer| tracer.first_state(call, site))?;
        let process = Process {
            starts: first.map(|state| Row::from_slice(self.cells.parts(state))),
            key: Some((RoundsOf::Function(entry), Row::new())),
            round: &|engine, state, _| engine.traced(state, &|tracer| tracer.next_call(entry, state, site)),
            site: Some(site),
            variables: Vec::new(),
        };
        Ok(self.run_process(&process, None)?.map(|ended| self.returned(ended)))
    }

    /// A call that makes at most one inner call in any run, out of finitely many.
    pub(in super::super) fn unwind(&mut self, entry: FunctionId, site: &'a Expr, call: &[Cell]) -> Solving<Odds<Cell>> {
        self.memo.open_rounds += 1;
        let calls = self.calls(entry, site, call);
        self.memo.open_rounds -= 1;
        let calls = calls?;
        let round = |engine: &mut Self, state: &[Cell], _| {
            let Some(call) = state.get(1).and_then(|call| calls.all.get_index_of(call)) else {
                return Ok(calls.innermost.clone());
            };
            let mut next = Mixture::default();
            for &caller in &calls.callers[call] {
                let mut odds = engine.traced(state, &|tracer| match caller {
                    0 => tracer.way_out(entry, state, site),
                    _ => tracer.way_up(entry, calls.all[caller], state, site),
                })?;
                odds.weights.shift_remove(&Cell::NONE);
                next.add(scaled(odds, &(&calls.visits[caller] / &calls.visits[call])));
            }
            // The runs that make a second inner call are missing.
            Some(next.total(&mut engine.effort())?).filter(Odds::is_whole).ok_or_else(|| engine.cannot_unwind(entry))
        };
        let starts = Odds::certain(Row::from_slice(&[GOING]));
        let process = Process { starts, key: None, round: &round, site: Some(site), variables: Vec::new() };
        Ok(self.run_process(&process, None)?.map(|ended| self.returned(ended)))
    }

    fn calls(&mut self, entry: FunctionId, site: &'a Expr, outermost: &[Cell]) -> Solving<Calls> {
        let mut all = Numbered::from_iter([Cell::NONE, self.cells.tuple(outermost)]);
        let (mut callers, mut endings, mut chain) = (vec![vec![], vec![0]], Vec::new(), Chain::default());
        chain.states.push(Steps::from(Odds::certain(Target::State(1))));
        while let Some(&call) = all.get_index(chain.states.len()) {
            let mut odds = self.traced(&[], &|tracer| tracer.way_down(entry, call, site))?;
            if !odds.is_whole() || all.len() > MOST_CALLS {
                return Err(self.cannot_unwind(entry));
            }
            let mut steps = Odds::over(odds.denominator.clone());
            for (&next, weight) in &odds.weights {
                let parts = Row::from_slice(self.cells.parts(next));
                if parts.first().is_none_or(|&first| first == GOING) {
                    steps.add(Target::Exit(0), weight.clone());
                    continue;
                }
                self.values(&parts)?;
                let inner = all.insert_full(next).0;
                callers.resize(all.len(), Vec::new());
                callers[inner].push(chain.states.len());
                steps.add(Target::State(inner as u32), weight.clone());
            }
            odds.weights.retain(|next, _| !all.contains(next));
            endings.push(odds);
            chain.states.push(Steps::from(steps));
        }
        let components = chain.components();
        let is_finite = components.iter().all(|component| chain.inner_steps(component).is_empty());
        if is_finite || components.iter().any(|component| chain.is_closed(component)) {
            return Err(self.cannot_unwind(entry));
        }
        // If the script called again after each ending, the shares of time would be in proportion to the visits.
        let steps = chain.states.iter_mut().flat_map(|state| &mut state.steps);
        steps.filter(|step| step.0 == Target::Exit(0)).for_each(|step| step.0 = Target::State(0));
        let mut shares = chain.long_run(&mut self.effort())?;
        shares.sort_unstable_by_key(|&(call, _)| call);
        let visits: Vec<RBig> = shares.iter().map(|(_, share)| share / &shares[0].1).collect();
        let mut innermost = Mixture::default();
        endings.into_iter().zip(&visits[1..]).for_each(|(odds, visits)| innermost.add(scaled(odds, visits)));
        Ok(Calls { all, callers, visits, innermost: innermost.total(&mut self.effort())? })
    }

    fn cannot_unwind(&mut self, function: FunctionId) -> Stop {
        self.refinements.want(Refinement::Branching(function))
    }
}
