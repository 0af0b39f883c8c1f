//! The exact engine. `trace` turns code into a circuit, `solve` finds the odds of its result, and `loops` deals with
//! what cannot be unrolled. `passes` decides how often that is done, and what the result is worth. This file tries
//! the ways of going about it, of which none is best for every experiment.
//!
//! Always, kept + rejected + unexplored = 1. Only the end of the experiment divides by what was kept.

mod blame;
mod blur;
mod bounds;
mod cell;
mod circuit;
mod foresight;
mod hidden;
mod holders;
mod jobs;
mod labels;
mod loops;
mod operation;
mod passes;
mod solve;
mod tail;
mod trace;

use crate::chance::chooser::Chooser;
use crate::chance::odds::{Effort, Ordered, Pass};
use crate::diagnostic::{Diagnostic, Failure, Result, Signal};
use crate::eval::{Inside, Walker};
use crate::ir::tree::{Expr, FunctionId};
use crate::limits;
use crate::value::Value;
use bounds::Bounds;
use cell::{Cell, Cells, Numbered, Row};
use operation::Operation;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::rc::Rc;
use trace::history::{HistoryKey, View};

/// The share of the budget that the plain strategy gets in each round, and that each of the others gets.
const SHARES: [(f64, f64); 3] = [(0.004, 0.004), (0.04, 0.03), (1.0, 0.25)];
/// Within this many calls the short rounds are skipped, or each level of experiments would start all below it again.
const DEEPLY_NESTED: usize = 20;

/// What is wanted of a function.
#[derive(Clone, Copy)]
pub enum Question<'q> {
    /// The distribution of its result.
    Table,
    /// The same, where only a truth is expected.
    Truth,
    /// The mean of its result, or else the distribution.
    Mean,
    /// The distribution of whether its result equals a value, or passes a test.
    Passes(&'q Value),
    /// The same, also if it has no fractions.
    PassesRarely(&'q Value),
    /// The share of time in each state, if it is the step of a chain that starts here.
    LongRun(&'q Value),
}

/// Why some work was cut short.
enum Stop {
    /// No run gets past here.
    Dead,
    Fault(Cell),
    /// Something was learnt that the pass should have known from its start.
    Again,
    /// A job was nested too deeply, and waits in `Memo::put_off`.
    Later,
    Failed(Diagnostic),
}

type Solving<T> = std::result::Result<T, Stop>;

impl From<Diagnostic> for Stop {
    fn from(failure: Diagnostic) -> Stop {
        Stop::Failed(failure)
    }
}

/// Every strategy gives the same answer, if it finishes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strategy {
    /// Faces that are only compared with each other are not told apart.
    pub has_labels: bool,
    /// A function that reads the whole list is applied to each value, and not to each position.
    pub is_by_value: bool,
    /// A sorted list is dealt from its lowest item up.
    pub is_ranked: bool,
    /// A mean is added up from the means of its terms.
    pub is_termwise: bool,
    /// A short list or map stays item by item in the state of a loop, and in a function that calls itself twice.
    pub is_itemwise: bool,
    /// Loops go round by round, where they could be unrolled.
    pub is_stepwise: bool,
    /// Code that starts afresh until it is content is traced for its last try alone.
    pub is_last_try: bool,
    /// A list of random length has an item for each place that it may fill, and not a trace for each length.
    pub is_ragged: bool,
    /// A built-in gets its list whole, unless the kinds of the items are known.
    pub is_wary: bool,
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
    /// The jobs that were too much work to do just in case.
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
    hubs: FxHashSet<(usize, usize)>,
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
    strategy: Strategy,
    /// Whether this strategy will get another turn, if it gives up early.
    is_first_try: bool,
    /// Whether it may settle for a real. It may not while the plain strategy could still find the fraction.
    may_cut: bool,
    has_cut: bool,
    /// The changes of strategy that would have made a difference.
    noticed: Strategy,
    learnt: Learnt<'a>,
    /// How far counters are listed, and by what they are divided. Without a horizon, endless things are cut off.
    horizon: Option<u64>,
    modulus: u64,
    has_tails: bool,
    /// Whether all that is past the horizon is taken for one value, outside loops.
    is_blurred: bool,
    wants_variances: bool,
    /// A roll without fractions can still show which outcomes are possible, given weights that mean nothing.
    wants_bounds: bool,
    has_made_up_weights: bool,
    stamps: u64,
    cells: Cells,
    lookups: Numbered<Rc<[Cell]>>,
    /// For each lookup, also whether it holds a failure.
    lookup_bounds: Vec<(Bounds, bool)>,
    tabulated: FxHashMap<(Operation, SmallVec<[Operand; 3]>), u32>,
    results: FxHashMap<(Operation, Row), Cell>,
    templates: Ordered<(usize, usize, usize), Rc<Expr>>,
    piles: FxHashMap<Cell, Rc<circuit::Urn>>,
    jobs: Numbered<jobs::Job<'a>>,
    memo: jobs::Memo,
    suspect: Option<blame::Suspect>,
    /// The work that a stage would have taken, if it was given up early.
    foreseen: Option<u64>,
}

/// Answers a question about a function, using at most about this share of the budget.
pub fn solve(walker: &mut Walker, function: &Value, question: Question, share: f64) -> Result<Value> {
    race(walker, function, question, share, Strategy::default())
}

/// Gives each strategy a little of the budget and then more, so that no answer waits long for a hopeless one.
pub fn race(walker: &mut Walker, function: &Value, question: Question, share: f64, first: Strategy) -> Result<Value> {
    walker.inside = Inside::Exact;
    let pass = Pass::new(passes::FIRST_BITS, walker.world.settings.budget * share);
    // Each with the least work that it is known to need.
    let (mut strategies, mut suspect, mut running) = (vec![(first, 0)], None, None);
    let mut has_cut = false;
    let skipped = if walker.depth > DEEPLY_NESTED { SHARES.len() - 1 } else { 0 };
    for (round, shares) in SHARES.into_iter().enumerate().skip(skipped) {
        let mut next = 0;
        while let Some(&(strategy, needed)) = strategies.get(next) {
            let is_alone = round > 0 && strategies.iter().filter(|(_, needed)| *needed < u64::MAX).count() == 1;
            let shares = if is_alone { SHARES[SHARES.len() - 1] } else { shares };
            let share = if next == 0 { shares.0 } else { shares.1 };
            let (allowed, start) = ((pass.scaled(limits::EXACT_WORK) as f64 * share) as u64, walker.meter.spent());
            next += 1;
            if needed > allowed {
                continue;
            }
            let may_cut = next == 1 || has_cut || strategies[0].1 == u64::MAX || round + 1 == SHARES.len() || is_alone;
            let mut engine =
                Engine { is_first_try: round == 0, may_cut, ..Engine::new(walker, pass.clone(), strategy) };
            let result = engine.within(allowed, function, question);
            let failure = match result {
                Err(failure) if failure.cause == Failure::OverBudget => failure,
                result => return result,
            };
            has_cut |= engine.has_cut;
            let spent = engine.walker.meter.spent() - start;
            let needed = if spent > allowed { Some(spent) } else { engine.foreseen };
            strategies[next - 1].1 = needed.filter(|_| !is_alone).unwrap_or(u64::MAX);
            for rival in engine.rivals() {
                strategies.extend(strategies.iter().all(|(known, _)| *known != rival).then_some((rival, 0)));
            }
            if next == 1 || suspect.is_none() {
                (suspect, running) = (engine.suspect.or(suspect), failure.span);
            }
            // An outer experiment has run out.
            if walker.meter.spent() > walker.meter.limit() {
                return Err(failure);
            }
        }
    }
    Err(blame::too_large(walker, function, question, suspect, running))
}

impl<'w, 'a> Engine<'w, 'a> {
    fn new(walker: &'w mut Walker<'a>, pass: Pass, strategy: Strategy) -> Self {
        let (noticed, learnt, cells, lookups, lookup_bounds, tabulated, results, templates, piles, jobs, memo) =
            Default::default();
        let (horizon, modulus, has_tails, stamps, suspect, foreseen) = (Some(0), 1, false, 0, None, None);
        Engine {
            walker,
            pass,
            strategy,
            noticed,
            learnt,
            horizon,
            modulus,
            has_tails,
            stamps,
            cells,
            lookups,
            lookup_bounds,
            tabulated,
            results,
            templates,
            piles,
            jobs,
            memo,
            suspect,
            foreseen,
            is_first_try: false,
            may_cut: true,
            has_cut: false,
            is_blurred: false,
            wants_variances: false,
            wants_bounds: false,
            has_made_up_weights: false,
        }
    }

    fn effort(&mut self) -> Effort<'_, 'a> {
        Effort { meter: &mut self.walker.meter, pass: &mut self.pass }
    }

    fn within(&mut self, work: u64, function: &Value, question: Question) -> Result<Value> {
        let limit = self.walker.meter.allow(work)?;
        // A roll that the analysis missed must stop the run, and never be drawn at random.
        let chooser = std::mem::replace(&mut self.walker.chooser, Chooser::without_choices());
        let answer = self.answer(function, question);
        self.walker.chooser = chooser;
        self.walker.meter.restore(limit);
        answer
            .map_err(|failure| if failure.is(Signal::Suspended) { blame::cannot_follow(failure.span) } else { failure })
    }

    /// The strategies worth trying after this one. Only labels go well with another change.
    fn rivals(&self) -> Vec<Strategy> {
        let (own, noticed) = (self.strategy, self.noticed);
        let has_labels = self.learnt.may_have_labels();
        let changes = [
            Strategy { is_termwise: noticed.is_termwise, ..own },
            Strategy { has_labels, ..own },
            Strategy { is_last_try: noticed.is_last_try, ..own },
            Strategy { is_ragged: noticed.is_ragged, ..own },
            Strategy { is_by_value: noticed.is_by_value, ..own },
            Strategy { is_itemwise: noticed.is_itemwise, ..own },
            Strategy { is_ranked: noticed.is_ranked, ..own },
            Strategy { is_stepwise: noticed.is_stepwise, ..own },
        ];
        let is_plain = Strategy { has_labels: false, is_wary: false, ..own } == Strategy::default();
        changes.into_iter().filter(|_| is_plain && (has_labels || !own.has_labels) && !own.is_wary).collect()
    }
}
