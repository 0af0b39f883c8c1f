//! The exact engine. A function is lowered to steps, the steps are marked with what each variable is still needed
//! for, and a table of states moves through them. This file runs the passes and decides what the result is worth.
//!
//! Always, kept + rejected + unexplored = 1. Only the end of the experiment divides by what was kept.

mod blame;
mod choices;
mod for_loops;
mod lister;
mod lists;
mod liveness;
mod loops;
mod lower;
mod need;
mod order;
mod propagate;
mod reading;
mod steps;
mod symmetry;

use crate::chance::chooser::Chooser;
use crate::chance::odds::{Effort, Odds, Pass};
use crate::diagnostic::{Diagnostic, Failure, Result, Signal, error};
use crate::eval::{Inside, Walker};
use crate::limits;
use crate::value::distribution::{Distribution, MOST_UNEXPLORED, Method};
use crate::value::number::share;
use crate::value::weights::Weights;
use crate::value::{Kind, Value};
use dashu_int::UBig;
use need::Reading;

/// The first pass. Chances down to 1e-24 leave room for millions of them to be dropped.
const FIRST_BITS: usize = 80;
const MOST_BITS: usize = 3_000;
const FIRST_DEPTH: usize = 200;
/// Leaves room under the limit on calls for the finer pass.
const MOST_DEPTH: usize = limits::CALLS * 2 / 3;

/// The results of some code. `None` is a run that `given` rejected.
type Outcomes = Odds<Option<Value>>;

struct Engine<'w, 'a> {
    walker: &'w mut Walker<'a>,
    pass: Pass,
    plans: liveness::Plans,
    memo: choices::Memo,
    representatives: reading::Representatives,
    /// The loops, by address, that have too many states to solve.
    endless: rustc_hash::FxHashSet<usize>,
    suspect: Option<blame::Suspect>,
}

/// What one pass found.
struct Finding {
    kept: Weights,
    is_whole: bool,
    has_rejections: bool,
    /// Relative to what was kept.
    unexplored: f64,
    work: u64,
}

/// The distribution of a block, using at most this share of the budget.
pub fn solve(walker: &mut Walker, block: &Value, share_of_budget: f64) -> Result<Value> {
    let pass = Pass::new(FIRST_BITS, walker.world.settings.budget * share_of_budget);
    let is_nested = std::mem::replace(&mut walker.inside, Inside::Exact) == Inside::Exact;
    let limit = walker.meter.allow(pass.scaled(limits::EXACT_WORK));
    let (plans, representatives, endless) = Default::default();
    let mut engine =
        Engine { walker, pass, plans, memo: choices::Memo::new(FIRST_DEPTH), representatives, endless, suspect: None };
    // A roll that the analysis missed must stop the run, and never be drawn at random.
    let chooser = std::mem::replace(&mut engine.walker.chooser, Chooser::without_choices());
    let result = engine.deepen(block).map_err(|failure| match failure.cause {
        _ if failure.is(Signal::Suspended) => {
            let mut missed = error("`exact` cannot follow this roll").hint("simulate it with `trials 100_000 { … }`");
            missed.span = failure.span;
            missed
        }
        Failure::OverBudget if !is_nested || engine.suspect.is_some() => {
            blame::too_large(engine.suspect.take(), failure.span)
        }
        _ => failure,
    });
    walker.chooser = chooser;
    walker.meter.restore(limit);
    let (weights, method) = result?;
    Distribution::value(super::title(walker, block), weights, method)
}

impl<'a> Engine<'_, 'a> {
    fn effort(&mut self) -> Effort<'_, 'a> {
        Effort { meter: &mut self.walker.meter, pass: &mut self.pass }
    }

    fn one_pass(&mut self, block: &Value, bits: usize, depth: usize) -> Result<Finding> {
        (self.pass.bits, self.memo) = (bits, choices::Memo::new(depth));
        let before = self.walker.meter.spent();
        let outcomes = self.run_function(block, &[], &Reading::Whole)?;
        let lost = &outcomes.denominator - outcomes.mass();
        let has_rejections = outcomes.weights.contains_key(&None);
        let kept = Weights::new(outcomes.weights.into_iter().filter_map(|(value, weight)| Some((value?, weight))));
        let unexplored = if kept.total.is_zero() { f64::INFINITY } else { share(&lost, &kept.total) };
        Ok(Finding {
            kept,
            is_whole: lost.is_zero(),
            has_rejections,
            unexplored,
            work: self.walker.meter.spent() - before,
        })
    }

    /// Runs ever deeper passes until nothing is unexplored, or little enough is.
    fn deepen(&mut self, block: &Value) -> Result<(Weights, Method)> {
        let (mut bits, mut depth) = (FIRST_BITS, FIRST_DEPTH);
        let mut coarse = self.one_pass(block, bits, depth)?;
        while !coarse.is_whole && coarse.unexplored >= MOST_UNEXPLORED {
            let is_all_rejected = coarse.kept.entries.is_empty() && coarse.has_rejections;
            let is_too_shallow = self.memo.deepest_call().is_some();
            if bits >= MOST_BITS || is_too_shallow && depth >= MOST_DEPTH {
                return Err(self.no_end_in_sight(is_all_rejected));
            }
            // What is unexplored may be due to the depth alone, and then finer weights would only be slower.
            bits = if is_too_shallow && !coarse.has_rejections { bits + 16 } else { bits * 2 };
            depth = if is_too_shallow { MOST_DEPTH.min(depth * 4) } else { depth };
            coarse = self.one_pass(block, bits, depth).map_err(|failure| match failure.cause {
                Failure::OverBudget if is_all_rejected => self.no_end_in_sight(true),
                _ => failure,
            })?;
        }
        if coarse.is_whole {
            return self.complete(coarse);
        }
        self.pass.is_fine = true;
        (bits, depth) = (bits * 3 / 2, depth * 3 / 2);
        let mut fine = self.one_pass(block, bits, depth)?;
        // A yes-or-no answer deserves all its digits, however small it is, for as long as they come cheap.
        while fine.has_unresolved_truth() && bits < 1_100 && fine.work < self.pass.scaled(limits::EXACT_WORK) / 200 {
            (bits, depth) = (bits * 2, limits::CALLS.min(depth * 2));
            match self.one_pass(block, bits, depth) {
                Ok(finer) => coarse = std::mem::replace(&mut fine, finer),
                Err(failure) if failure.cause == Failure::OverBudget => break,
                Err(failure) => return Err(failure),
            }
        }
        if fine.is_whole {
            return self.complete(fine);
        }
        Ok((
            fine.kept,
            Method::Cut { unexplored: fine.unexplored, coarse: coarse.kept, coarse_unexplored: coarse.unexplored },
        ))
    }

    fn complete(&self, finding: Finding) -> Result<(Weights, Method)> {
        if finding.kept.entries.is_empty() {
            return Err(super::impossible_given());
        }
        Ok((finding.kept, if self.pass.met_real_weight { Method::Rounded } else { Method::Exact }))
    }

    fn no_end_in_sight(&self, is_all_rejected: bool) -> Diagnostic {
        match self.memo.deepest_call() {
            _ if is_all_rejected => error("`given` rejects every run that could be explored, so nothing is left")
                .hint("its condition is impossible, or far too rare: check it by itself, with `P(…)`"),
            Some(call) => error("this function keeps calling itself, and may never end")
                .at(call)
                .hint("give it a case in which it stops, and check that every run reaches it"),
            None => error("this experiment may never end: too much of it stays unexplored, however far it is followed")
                .hint("check that every loop can stop, or estimate it with `trials 10_000 { … }`"),
        }
    }
}

impl Finding {
    fn has_unresolved_truth(&self) -> bool {
        let chance = |truth| share(self.kept.weight_of(&truth).unwrap_or(&UBig::ZERO), &self.kept.total);
        self.kept.are_all(Kind::Boolean) && chance(Value::True).min(chance(Value::False)) < self.unexplored * 1e13
    }
}
