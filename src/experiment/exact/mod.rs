//! The exact engine. `trace` turns code into a circuit, `solve` finds the odds of its result, and `loops` deals with
//! what cannot be unrolled. `passes` decides how often that is done, and what the result is worth. `driver` tries the
//! plans, of which none is best for every experiment, and `floor` is the plan that needs none of the rest.
//!
//! Always, kept + rejected + unexplored = 1. Only the end of the experiment divides by what was kept.

mod blame;
mod bounds;
mod cell;
mod circuit;
mod driver;
mod estimate;
mod explain;
mod floor;
mod hidden;
mod holders;
mod labels;
mod lookups;
mod loops;
mod lumping;
mod operation;
mod passes;
mod plan;
#[cfg(test)]
mod planted;
mod residual;
mod solve;
mod subproblems;
mod trace;

use crate::chance::odds::{Effort, Ordered, Pass};
use crate::diagnostic::{Diagnostic, Result, Signal, signal};
use crate::eval::Walker;
use crate::ir::tree::{Expr, FunctionId};
use crate::value::Value;
use cell::{Cell, Cells, Numbered, Row};
pub use driver::answer;
#[cfg(test)]
pub use driver::by_plan;
use operation::Operation;
#[cfg(feature = "cli")]
pub use plan::STRATEGIES;
pub use plan::{Plan, Strategy};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// What is wanted of a function.
#[derive(Clone, Copy, Debug)]
pub enum Question<'q> {
    /// The distribution of its result.
    Table,
    /// The same, where only a truth is expected.
    Truth,
    /// The same, but only if it has fractions.
    Fraction,
    /// The mean of its result, or else the distribution.
    Mean,
    /// The share of time in each state, if it is the step of a chain that starts here.
    LongRun(&'q Value),
}

/// What is done to the result of a block, as `map` and `filter` do to a distribution.
pub enum Stage {
    /// Anything but a function gives whether the result equals it.
    Map(Value),
    Filter(Value),
}

#[derive(Clone, Copy)]
pub struct Query<'q> {
    pub block: &'q Value,
    pub stages: &'q [Stage],
    pub question: Question<'q>,
}

/// Why some work was cut short.
enum Stop {
    /// No run gets past here.
    Dead,
    Fault(Cell),
    /// Something was learnt that the pass should have known from its start.
    Again,
    /// A subproblem was nested too deeply, and waits in `Memo::put_off`.
    Later,
    Failed(Diagnostic),
}

type Solving<T> = std::result::Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(failure: Diagnostic) -> Stop {
        Stop::Failed(failure)
    }
}

/// Leaves the experiment to the other plans.
fn unfit() -> Stop {
    Stop::Failed(signal(Signal::Unfit))
}

/// What one part of the engine has found out about the program, and another needs. Code is known by its address.
#[derive(Default)]
struct Learnt {
    /// The functions that met the limit on depth, and whether they may be solved from the innermost call outwards.
    unwinds: FxHashMap<FunctionId, bool>,
    /// Whether a function is taken to give only `true` and `false`, so that `and` and `or` need not check its result.
    gives_truths: FxHashMap<FunctionId, bool>,
    /// The loops with endlessly many states.
    endless: FxHashSet<usize>,
    /// The code whose list must keep its order.
    ordered: FxHashSet<usize>,
    /// The loops that return a history, but have also been seen to end without returning.
    falling_through: FxHashSet<usize>,
    /// The urns whose faces could be labels, with the lookup of those, and the urns whose faces turned out to be more.
    labels: FxHashMap<u32, u32>,
    unlabelled: FxHashSet<u32>,
}

impl Learnt {
    fn may_have_labels(&self) -> bool {
        self.labels.keys().any(|urn| !self.unlabelled.contains(urn))
    }
}

/// One turn of one plan.
struct Engine<'w, 'a> {
    walker: &'w mut Walker<'a>,
    pass: Pass,
    plan: Plan,
    /// Stands in for all the rest, if the plan is the floor.
    floor: Option<&'w mut floor::Floor>,
    turn: driver::Turn,
    endless: passes::Endless,
    learnt: Learnt,
    lessons: trace::Lessons<'a>,
    /// The least and the greatest that a result can be, if its mean was added up term by term.
    range_of_terms: Option<[f64; 2]>,
    cells: Cells,
    lookups: lookups::Lookups,
    results: FxHashMap<(Operation, Row), Cell>,
    /// By the address of a node, the number of arguments, and how many other operations have stood in its place.
    templates: Ordered<(usize, usize, usize), Rc<Expr>>,
    piles: FxHashMap<Cell, Rc<circuit::Urn>>,
    subproblems: Numbered<subproblems::Subproblem<'a>>,
    memo: subproblems::Memo,
}

/// Answers a question about a block, using at most about this share of the budget.
pub fn solve(walker: &mut Walker, block: &Value, question: Question, share: f64) -> Result<Value> {
    answer(walker, Query { block, stages: &[], question }, share)
}

impl<'w, 'a> Engine<'w, 'a> {
    fn new(walker: &'w mut Walker<'a>, pass: Pass, plan: Plan) -> Self {
        let (turn, learnt, lessons, cells, lookups, results, templates, piles, subproblems, memo) = Default::default();
        Engine {
            walker,
            pass,
            plan,
            floor: None,
            turn,
            endless: passes::Endless::first(),
            learnt,
            lessons,
            range_of_terms: None,
            cells,
            lookups,
            results,
            templates,
            piles,
            subproblems,
            memo,
        }
    }

    fn effort(&mut self) -> Effort<'_, 'a> {
        Effort { meter: &mut self.walker.meter, pass: &mut self.pass }
    }

    /// Whether the plan has this strategy, where it would make a difference.
    fn takes(&mut self, strategy: Strategy) -> bool {
        self.turn.noticed.set(strategy, true);
        self.plan.has(strategy)
    }
}
