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
use bounds::Bounds;
use cell::{Cell, Cells, Numbered, Row};
pub use driver::answer;
#[cfg(test)]
pub use driver::by_plan;
use operation::Operation;
#[cfg(feature = "cli")]
pub use plan::STRATEGIES;
pub use plan::{Plan, Strategy};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::rc::Rc;
use trace::history::{HistoryKey, View};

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

/// What tracing has found out about the program.
#[derive(Default)]
struct Learnt<'a> {
    leads_to: FxHashMap<(FunctionId, FunctionId), bool>,
    /// The functions that met the limit on depth, and whether they may be solved from the innermost call outwards.
    unwinds: FxHashMap<FunctionId, bool>,
    /// Whether a function is taken to give only `true` and `false`, so that `and` and `or` need not check its result.
    gives_truths: FxHashMap<FunctionId, bool>,
    /// The functions that call themselves too often to be inlined.
    deep: FxHashSet<FunctionId>,
    /// The functions that gave a single value.
    scalar: FxHashSet<FunctionId>,
    /// The subproblems that were too much work to do just in case.
    costly: FxHashSet<(u32, Row)>,
    /// These four go by address: the loops, those that could not be unrolled, those with endlessly many states, and
    /// the code whose list must keep its order.
    outlines: FxHashMap<usize, Rc<trace::rounds::LoopFacts>>,
    chained: FxHashSet<usize>,
    endless: FxHashSet<usize>,
    ordered: FxHashSet<usize>,
    views: FxHashMap<HistoryKey, Option<Vec<View<'a>>>>,
    /// The loops that return a history, but have also been seen to end without returning.
    falling_through: FxHashSet<usize>,
    /// For the arguments and results that are best taken apart.
    layouts: FxHashMap<HistoryKey, trace::layouts::Layout>,
    /// The variables of loops that do not keep the same positions or keys.
    reshaped: FxHashSet<HistoryKey>,
    /// The operands, by address and position, that hold one random value against many others.
    cutsets: FxHashSet<(usize, usize)>,
    /// The urns whose faces could be labels, with the lookup of those, and the urns whose faces turned out to be more.
    labels: FxHashMap<u32, u32>,
    unlabelled: FxHashSet<u32>,
}

impl Learnt<'_> {
    fn may_have_labels(&self) -> bool {
        self.labels.keys().any(|urn| !self.unlabelled.contains(urn))
    }
}

/// The input of a gate on one draw: a lookup, or a constant.
type Operand = std::result::Result<u32, Cell>;

struct Engine<'w, 'a> {
    walker: &'w mut Walker<'a>,
    pass: Pass,
    plan: Plan,
    /// Stands in for all the rest, if the plan is the floor.
    floor: Option<&'w mut floor::Floor>,
    /// Only for `--explain`.
    record: Option<explain::Record>,
    /// Whether this plan will get another turn, if it gives up early.
    is_first_try: bool,
    /// Whether it may settle for a real. It may not while the plain plan could still find the fraction.
    may_cut: bool,
    has_cut: bool,
    /// The changes of strategy that would have made a difference.
    noticed: Plan,
    learnt: Learnt<'a>,
    /// How far counters are listed, and by what they are divided. Without a horizon, endless things are cut off.
    horizon: Option<u64>,
    modulus: u64,
    has_residuals: bool,
    /// Whether all that is past the horizon is taken for one value, outside loops.
    is_lumped: bool,
    wants_variances: bool,
    /// A roll without fractions can still show which outcomes are possible, given weights that mean nothing.
    wants_bounds: bool,
    has_made_up_weights: bool,
    /// The least and the greatest that a result can be, if its mean was added up term by term.
    range_of_terms: Option<[f64; 2]>,
    stamps: u64,
    cells: Cells,
    lookups: Numbered<Rc<[Cell]>>,
    /// For each lookup, also whether it holds a failure.
    lookup_bounds: Vec<(Bounds, bool)>,
    tabulated: FxHashMap<(Operation, SmallVec<[Operand; 3]>), u32>,
    results: FxHashMap<(Operation, Row), Cell>,
    /// By the address of a node, the number of arguments, and how many other operations have stood in its place.
    templates: Ordered<(usize, usize, usize), Rc<Expr>>,
    piles: FxHashMap<Cell, Rc<circuit::Urn>>,
    subproblems: Numbered<subproblems::Subproblem<'a>>,
    memo: subproblems::Memo,
    suspect: Option<blame::Suspect>,
    /// The work that a stage would have taken, if it was given up early.
    foreseen: Option<u64>,
}

/// Answers a question about a block, using at most about this share of the budget.
pub fn solve(walker: &mut Walker, block: &Value, question: Question, share: f64) -> Result<Value> {
    answer(walker, Query { block, stages: &[], question }, share)
}

impl<'w, 'a> Engine<'w, 'a> {
    fn new(walker: &'w mut Walker<'a>, pass: Pass, plan: Plan) -> Self {
        let (noticed, learnt, cells, lookups, lookup_bounds, tabulated, results, templates, piles, subproblems, memo) =
            Default::default();
        let (horizon, modulus, has_residuals, stamps, suspect, foreseen) = (Some(0), 1, false, 0, None, None);
        Engine {
            walker,
            pass,
            plan,
            noticed,
            learnt,
            horizon,
            modulus,
            has_residuals,
            stamps,
            cells,
            lookups,
            lookup_bounds,
            tabulated,
            results,
            templates,
            piles,
            subproblems,
            memo,
            suspect,
            foreseen,
            floor: None,
            record: None,
            is_first_try: false,
            may_cut: true,
            has_cut: false,
            is_lumped: false,
            wants_variances: false,
            wants_bounds: false,
            has_made_up_weights: false,
            range_of_terms: None,
        }
    }

    fn effort(&mut self) -> Effort<'_, 'a> {
        Effort { meter: &mut self.walker.meter, pass: &mut self.pass }
    }

    /// Whether the plan has this strategy, where it would make a difference.
    fn takes(&mut self, strategy: Strategy) -> bool {
        self.noticed.set(strategy, true);
        self.plan.has(strategy)
    }
}
