//! The exact engine. Each part uses only those before it, but for the three that meet in `memo`.
//!
//! `code` lowers and analyses the functions, `cells` holds values as words, and `gates` builds circuits on those. `trace`
//! turns code into a circuit, `solve` finds the odds of its result, and `loops` deals with what cannot be unrolled.
//! Those three share an `Engine`, since each may come upon a subproblem that needs them all again.
//! `floor` is the plan that needs only `code`. `passes` decides how often a plan is run and what its result is worth,
//! and `driver` tries the plans, of which none is best for every experiment.
//!
//! Always, kept + rejected + unexplored = 1. Only the end of the experiment divides by what was kept.

mod blame;
mod cells;
mod code;
mod driver;
mod estimate;
mod explain;
mod floor;
mod gates;
mod loops;
mod memo;
mod passes;
mod plan;
#[cfg(test)]
mod planted;
mod refinements;
mod solve;
mod subproblem;
mod trace;

pub use driver::answer;
#[cfg(test)]
pub use driver::by_plan;
#[cfg(feature = "cli")]
pub use plan::STRATEGIES;
pub use plan::{Plan, Strategy};

use crate::chance::odds::{Effort, Numbered, Pass};
use crate::diagnostic::{Diagnostic, Result, Signal, signal};
use crate::eval::Walker;
use crate::ir::tree::FunctionId;
use crate::value::Value;
use cells::{Cell, Cells};
use code::{Code, Lowered};
use gates::{Evaluator, Lookups, Operation, Operations};
use refinements::Refinements;
use std::rc::Rc;

/// What is wanted of a function.
#[derive(Clone, Copy, Debug)]
pub enum Question<'q> {
    /// The distribution of its result.
    Table,
    /// As `Table`, where only a truth is expected.
    Truth,
    /// As `Table`, but only if it has fractions.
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

enum Answer {
    /// A distribution.
    Table(Value),
    /// With the least and the greatest that an outcome can be.
    Mean(Value, [Option<f64>; 2]),
    /// Only a fraction was wanted, and none was found.
    OutOfReach,
}

impl Answer {
    fn into_value(self) -> Value {
        if let Answer::Table(value) | Answer::Mean(value, _) = self { value } else { Value::None }
    }
}

/// Why some work was cut short.
enum Stop {
    /// No run gets past here.
    Dead,
    Fault(Cell),
    /// The pass has assumed too much, and `Refinements::want` knows what.
    Refine,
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

/// One turn of one plan.
struct Engine<'w, 'a> {
    walker: &'w mut Walker<'a>,
    code: &'w mut Code<'a>,
    plan: Plan,
    /// Stands in for all the rest, if the plan is the floor.
    floor: Option<&'w mut floor::Floor>,
    turn: driver::Turn,
    // What the pass in hand assumes.
    pass: Pass,
    endless: passes::Endless,
    refinements: Refinements<'a>,
    // What is stored once, and known by its number.
    cells: Cells,
    lookups: Lookups,
    operations: Operations,
    subproblems: Numbered<subproblem::Subproblem<'a>>,
    // What saves work, and changes no answer.
    hints: trace::Hints,
    memo: memo::Memo,
}

/// Answers a question about a block, using at most about this share of the budget.
pub fn solve(walker: &mut Walker, block: &Value, question: Question, share: f64) -> Result<Value> {
    answer(walker, Query { block, stages: &[], question }, share)
}

impl<'w, 'a> Engine<'w, 'a> {
    fn new(walker: &'w mut Walker<'a>, code: &'w mut Code<'a>, pass: Pass, plan: Plan) -> Self {
        Engine {
            walker,
            code,
            plan,
            floor: None,
            turn: Default::default(),
            pass,
            endless: passes::Endless::first(),
            refinements: Default::default(),
            cells: Default::default(),
            lookups: Default::default(),
            operations: Default::default(),
            subproblems: Default::default(),
            hints: Default::default(),
            memo: Default::default(),
        }
    }

    fn function(&mut self, function: FunctionId) -> Rc<Lowered<'a>> {
        self.code.function(self.walker, function)
    }

    #[inline(always)]
    fn evaluator(&mut self) -> Evaluator<'_, 'a> {
        let Engine { walker, pass, cells, lookups, operations, .. } = self;
        Evaluator { walker, pass, cells, lookups, operations }
    }

    #[inline(always)]
    fn evaluate(&mut self, operation: Operation, inputs: &[Cell]) -> Result<Cell> {
        self.evaluator().evaluate(operation, inputs)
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
