//! Exact answers for continuous rolls and for unknowns. The walker is replayed with *terms* for numbers, so nothing
//! here defines an operator or a built-in. Whatever cannot be derived is refused with its reason, and never guessed.
//!
//! A run carries a *cell*: a region, where some terms are all above 0, and a weight. A comparison splits the region, and
//! a discrete roll multiplies the weight. In `P { let p = uniform(0, 1); given chance(p); p > 1/2 }`, `p` is a draw x.
//! `chance(p)` gives the weights x and 1 - x, of which `given` keeps the first, and the comparison splits it at 1/2.
//! The integral of x is 3/8 above and 1/8 below, so the answer is 3/4.
//!
//! Always, kept + rejected + unexplored = 1, and this is checked.

mod ball;
mod cells;
mod chain;
mod endless;
mod facts;
mod figures;
mod formula;
mod interval;
mod loops;
mod primitives;
mod quadrature;
mod quantiles;
mod queries;
mod region;
mod rolls;
mod runs;
mod slabs;
mod subject;
mod tally;
#[cfg(test)]
mod tests;

use super::exact::Query;
use crate::chance::odds::Ordered;
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::eval::{Inside, Walker};
use crate::ir::tree::FunctionId;
use crate::limits;
use crate::meter::Meter;
use crate::value::Value;
use crate::value::density::{Density, Wanted};
use crate::value::term::{Atom, Draw, Integral, Law, Term, is_underivable, underivable};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How many rounds of an endless loop, or calls of a recursion, each pass follows one by one.
const HORIZONS: [usize; 15] = [2, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1_024, 2_048, 4_096];

/// The constants that have been worked out.
#[derive(Default)]
struct Known {
    balls: FxHashMap<(Atom, usize), Option<ball::Ball>>,
    integrals: FxHashMap<Arc<Integral>, interval::Interval>,
    /// How many conditions have turned out to be 0.
    ties: usize,
}

/// The mathematics of cells, which knows nothing of programs.
struct Algebra<'w, 'a> {
    meter: &'w mut Meter<'a>,
    known: &'w mut Known,
}

impl Algebra<'_, '_> {
    /// `None` if it cannot be done this way.
    fn attempt<T>(result: Result<T>) -> Result<Option<T>> {
        result.map(Some).or_else(|failure| if is_underivable(&failure) { Ok(None) } else { Err(failure) })
    }
}

/// A function and its arguments.
type Call = (Value, Vec<Value>);

/// What one pass has learnt.
#[derive(Default)]
struct Pass {
    horizon: usize,
    calls: FxHashMap<(Call, region::Region), runs::Summary>,
    /// How many calls of each function are in progress.
    depths: FxHashMap<FunctionId, usize>,
    /// How often a recursion has reached the horizon.
    deep_calls: usize,
    /// The functions being solved as chains, and the calls of them that are not made.
    closing: Vec<FunctionId>,
    deferred: Ordered<Call, ()>,
    /// Whether a count was compared with a number that lies past the horizon.
    is_short: bool,
    /// Why the latest run was left unexplored.
    obstacle: Option<Diagnostic>,
}

struct Engine<'w, 'a> {
    walker: &'w mut Walker<'a>,
    /// What the meter stood at before this question.
    start: u64,
    known: Known,
    facts: facts::Facts<'a>,
    pass: Pass,
    /// Above the id of every draw so far.
    next_id: u32,
    mistakes: Vec<Diagnostic>,
    met_real: bool,
    met_equality: bool,
    /// Terms in the unknowns alone. Where one is 0, a run may go another way than it does nearby.
    special: BTreeSet<Term>,
}

/// Takes over from the discrete engine. If no figure is wanted, gives the distribution.
pub fn answer(walker: &mut Walker, query: Query, wanted: Option<&Wanted>) -> Result<Value> {
    let subject = density(walker, query.block, query.recipe(walker)?);
    solve(walker, &subject, wanted)
}

/// The formula of a function, or a figure of a continuous distribution.
pub fn solve(walker: &mut Walker, subject: &Value, wanted: Option<&Wanted>) -> Result<Value> {
    walker.remembering(|walker| within_budget(walker, subject, wanted))
}

fn within_budget(walker: &mut Walker, subject: &Value, wanted: Option<&Wanted>) -> Result<Value> {
    let outer = std::mem::replace(&mut walker.inside, Inside::Exact);
    let limit = walker.meter.allow((limits::EXACT_WORK as f64 * walker.world.settings.budget) as u64)?;
    let (known, facts, pass, mistakes, special) = Default::default();
    let start = walker.meter.spent();
    let mut engine = Engine {
        start,
        walker,
        known,
        facts,
        pass,
        next_id: 0,
        mistakes,
        met_real: false,
        met_equality: false,
        special,
    };
    let answer = match wanted {
        Some(Wanted::Formula) => engine.formula(subject),
        Some(wanted @ (Wanted::Quantile(_) | Wanted::Shape(_) | Wanted::Reach)) => engine.place(subject, wanted),
        Some(wanted) => engine.figure(subject, wanted),
        None => engine.distribution(subject),
    };
    let obstacle = engine.pass.obstacle.take();
    walker.meter.restore(limit);
    walker.inside = outer;
    let is_outer_spent = walker.meter.spent() > limit;
    answer.map_err(|failure| {
        if failure.cause != Failure::OverBudget || is_outer_spent {
            return failure;
        }
        let too_long =
            || underivable("this is too much work to be derived").note("`--budget 10` allows ten times the work");
        let mut refusal = if is_underivable(&failure) { failure } else { obstacle.unwrap_or_else(too_long) };
        if !refusal.hints.is_empty() {
            // An experiment inside this one has said it all.
        } else if wanted == Some(&Wanted::Formula) {
            refusal.message = format!("there is no formula for this: {}", refusal.message);
            refusal = refusal.hint("try a table of values, as in `for n in 1..10 { print(n, f(n)) }`");
        } else {
            refusal = refusal.hint("simulate it with `trials 100_000 { … }` instead");
        }
        // Within a formula, a mistake would only mean that there is no value.
        if walker.chooser.follows_terms() { refusal } else { refusal.because(Failure::Mistake) }
    })
}

pub fn density(walker: &Walker, block: &Value, recipe: Value) -> Value {
    Density { name: super::title(walker, block), block: block.clone(), recipe, memo: Default::default() }.into()
}

impl<'a> Engine<'_, 'a> {
    fn algebra(&mut self) -> Algebra<'_, 'a> {
        Algebra { meter: &mut self.walker.meter, known: &mut self.known }
    }

    fn fresh(&mut self, law: Law) -> Draw {
        self.next_id += 1;
        Draw { id: self.next_id - 1, law }
    }

    /// A number as a term.
    fn term(&mut self, value: &Value) -> Result<Term> {
        let (term, is_rounded) = value.to_term()?;
        self.met_real |= is_rounded;
        Ok(term)
    }

    fn note_special(&mut self, term: &Term) {
        if !term.is_constant() && !term.has_law(|law| *law != Law::Unknown) {
            self.special.insert(term.normalised());
        }
    }

    /// Follows endless things further and further, until a pass gives an answer.
    fn passes<T>(&mut self, mut pass: impl FnMut(&mut Self) -> Result<Option<T>>) -> Result<T> {
        for horizon in HORIZONS {
            self.pass = Pass { horizon, obstacle: self.pass.obstacle.take(), ..Pass::default() };
            if let Some(answer) = pass(self)? {
                return Ok(answer);
            }
        }
        Err(self.pass.obstacle.take().unwrap_or_else(too_slow))
    }
}

fn too_slow() -> Diagnostic {
    underivable("this ends too slowly, or may never end")
}

fn endlessly_many() -> Diagnostic {
    underivable("this has endlessly many states, and ends too slowly for them to be followed")
}
