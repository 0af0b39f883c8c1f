//! Runs passes over an experiment until its answer is known.
//!
//! First, what is endless is held as residuals, with a horizon that moves out as far as the question needs. That gives
//! fractions. Where it cannot, endless things are cut off, ever deeper, until what is unexplored cannot matter.

use super::cells::residual::{self, Residual};
use super::cells::{Cell, Doubt, Fault, Need};
use super::memo::Memo;
use super::refinements::Refinement;
use super::{Answer, Engine, Query, Question, Solving, Stop, Strategy, blame, explain};
use crate::chance::odds::Odds;
use crate::diagnostic::{Failure, Result, Signal, Span, signal};
use crate::experiment::{audit, impossible_given, title};
use crate::limits;
use crate::value::Value;
use crate::value::distribution::{Derived, Distribution, MOST_UNEXPLORED, Method};
use crate::value::number::{NumberStyle, ratio_to_f64, share};
use crate::value::weights::Weights;
use dashu_base::Gcd;
use dashu_int::UBig;
use dashu_ratio::RBig;
use rustc_hash::FxHashSet;

/// The first pass. Chances down to 1e-24 leave room for millions of them to be dropped.
pub const FIRST_BITS: usize = 80;
const MOST_BITS: usize = 3_000;
/// Further than this, what is unexplored is too small for a real.
const FINEST_BITS: usize = 1_000;
/// A mean without bounds goes deeper just in case, for as long as a pass takes no more than this.
const TRIFLING_WORK: u64 = 20_000;
const FIRST_DEPTH: usize = 200;
/// Leaves room under the limit on calls for the finer pass.
const MOST_DEPTH: usize = limits::CALLS * 2 / 3;
/// A question that has moved the horizon this often will never be content.
const MOST_HORIZONS: usize = 14;
const LARGEST_MODULUS: u64 = 1_000;
/// The rows of a table of an endless distribution have fractions about this far.
const TABLE_HORIZON: u64 = 64;

/// How the pass in hand treats what has no end, and what it has met of that.
#[derive(Default)]
pub struct Endless {
    /// How far counters are listed, and by what they are divided. Without a horizon, endless things are cut off.
    pub horizon: Option<u64>,
    pub modulus: u64,
    /// Whether all that is past the horizon is taken for one value, outside loops.
    pub is_lumped: bool,
    pub wants_variances: bool,
    /// A roll without fractions can still show which outcomes are possible, given weights that mean nothing.
    pub wants_bounds: bool,
    pub has_made_up_weights: bool,
    pub has_residuals: bool,
    /// The loops and calls that have been found to have endlessly many states.
    pub sites: FxHashSet<Span>,
}

impl Endless {
    pub fn first() -> Endless {
        Endless { horizon: Some(0), modulus: 1, ..Endless::default() }
    }
}

/// What a pass without residuals found.
struct Finding {
    kept: Weights,
    is_whole: bool,
    has_rejections: bool,
    /// Relative to what was kept.
    unexplored: f64,
    work: u64,
    reach: f64,
}

impl<'a> Engine<'_, 'a> {
    pub(super) fn answer(&mut self, query: Query) -> Result<Answer> {
        let (mut first, mut derived) = (None, None);
        self.endless.wants_bounds = matches!(query.question, Question::Table);
        self.endless.wants_variances |= self.endless.wants_bounds;
        let (found, was_cheap) = self.sharp_or_lumped(query)?;
        let is_doubted = found.is_none() && was_cheap;
        match found {
            Some(odds)
                if !self.endless.has_made_up_weights
                    && !odds.weights.keys().any(|&cell| self.cells.has_residual(cell)) =>
            {
                first = Some(self.finding(odds, 0)?).filter(|finding| finding.is_whole || !self.endless.has_residuals);
            }
            Some(odds) => derived = self.derived(odds),
            None => {}
        }
        if let Some(whole) = first.take_if(|first| first.is_whole) {
            return self.complete(query, whole);
        } else if derived.is_none() && !self.turn.may_cut {
            return Err(signal(Signal::Yields));
        }
        self.turn.has_cut = derived.is_none();
        match (query.question, &derived) {
            (Question::Mean, Some(Derived { mean: Some(mean), bounds, .. })) => {
                return Ok(Answer::Mean(mean.clone(), bounds.each_ref().map(|bound| bound.as_ref()?.as_f64())));
            }
            // The mean of a product needs the variances of its factors.
            (Question::Mean, Some(_)) if !std::mem::replace(&mut self.endless.wants_variances, true) => {
                return self.answer(query);
            }
            (Question::Fraction, _) => return Ok(Answer::OutOfReach),
            _ => {}
        }
        if let (Question::Table, Some(_)) = (query.question, &derived) {
            derived = self.briefly_derived(query, self.endless.horizon.max(Some(TABLE_HORIZON)))?.or(derived);
        }
        let derived = derived.unwrap_or(Derived { may_have_fractions: is_doubted, ..Derived::default() });
        self.cut_off(query, first, derived)
    }

    /// What residuals show with little work, also of rolls that have no fractions.
    fn briefly_derived(&mut self, query: Query, horizon: Option<u64>) -> Result<Option<Derived>> {
        (self.endless.horizon, self.endless.wants_bounds) = (horizon, true);
        let limit = self.walker.meter.allow(limits::EXACT_WORK / 200)?;
        let found = self.with_residuals(query);
        self.walker.meter.restore(limit);
        match found {
            Err(failure) if failure.cause == Failure::OverBudget && self.walker.meter.spent() <= limit => Ok(None),
            found => Ok(found?.and_then(|odds| self.derived(odds))),
        }
    }

    /// Tries residuals with their moments and without, the likelier first. Also says whether that was little work.
    fn sharp_or_lumped(&mut self, query: Query) -> Result<(Option<Odds<Cell>>, bool)> {
        let start = self.walker.meter.spent();
        let little = self.pass.scaled(limits::EXACT_WORK) / 16;
        self.endless.is_lumped = matches!(query.question, Question::Truth | Question::Fraction);
        let mut found = self.with_residuals(query)?;
        if found.is_none() && self.walker.meter.spent() - start < little && !matches!(query.question, Question::Mean) {
            (self.endless.is_lumped, self.endless.horizon, self.endless.modulus) =
                (!self.endless.is_lumped, Some(0), 1);
            found = self.with_residuals(query)?;
        }
        Ok((found, self.walker.meter.spent() - start < little / 4))
    }

    /// One pass, begun again after each refinement. Fails with a doubt only about a residual.
    fn pass(&mut self, query: Query, bits: usize, depth: usize) -> Result<Result<Odds<Cell>, Need>> {
        let block = self.cells.of(query.block.clone());
        let code = |engine: &mut Self| -> Solving<Odds<Cell>> {
            let odds = match (engine.floor.as_mut(), query.question) {
                (Some(floor), _) => {
                    let odds =
                        floor.odds(engine.walker, engine.code, &mut engine.pass, query, &mut engine.turn.foreseen);
                    engine.turn.record.iter_mut().for_each(|record| record.most_rows = floor.states());
                    odds?.map(|outcome| outcome.map_or(Cell::REJECTED, |value| engine.cells.of(value)))
                }
                (_, Question::LongRun(start)) => engine.long_run(block, start)?,
                (_, Question::Mean) => engine.traced(&[], &|tracer| tracer.averaged(block))?,
                _ => engine.traced(&[], &|tracer| tracer.through(block, query.stages))?,
            };
            let is_unseen = |&&cell: &&Cell| engine.cells.is_hidden(cell) && engine.cells.residual(cell).is_none();
            let unseen = odds.weights.keys().find(is_unseen).map(|&cell| engine.cells.doubt(cell));
            unseen.map_or(Ok(odds), |doubt| Err(engine.doubtful(doubt)))
        };
        loop {
            (self.pass.bits, self.memo, self.endless.has_residuals) = (bits, Memo::new(depth), false);
            let pass = || {
                self.endless
                    .horizon
                    .map_or(format!("pass down to chances of 2^-{bits}"), |far| format!("pass with a horizon of {far}"))
            };
            if let Some(record) = &mut self.turn.record {
                record.passes.push(pass());
                record.gates.clear();
            }
            let fault = match self.patiently(&code) {
                Ok(odds) => return Ok(Ok(odds)),
                Err(Stop::Failed(failure)) => return Err(failure),
                Err(Stop::Fault(fault)) => self.cells.fault_in(fault),
                Err(_) if self.refine(None) => continue,
                Err(_) => Fault::Doubt(Doubt::Kinds),
            };
            match fault {
                Fault::Mistake(mistake) => return Err(mistake),
                Fault::Doubt(Doubt::Labels(urn))
                    if self.refine(Some(Refinement::Faces(urn))) && self.may_have_labels() => {}
                Fault::Doubt(Doubt::Order(site)) if self.refine(Some(Refinement::Order(site))) => {}
                Fault::Doubt(Doubt::Owing(function)) if self.refine(Some(Refinement::Unowed(function))) => {}
                Fault::Doubt(Doubt::Residual(need, _)) if self.endless.horizon.is_some() => return Ok(Err(need)),
                _ if self.plan.has(Strategy::Labels) => return Err(signal(Signal::Unfit)),
                _ if self.endless.has_residuals => return Ok(Err(Need::Everything)),
                _ if !self.plan.has(Strategy::Wary) => self.plan.set(Strategy::Wary, true),
                _ => return Err(blame::cannot_follow(None)),
            }
        }
    }

    /// Takes on this refinement, or else the one that is wanted. Says whether it is new.
    fn refine(&mut self, refinement: Option<Refinement<'a>>) -> bool {
        let Some(refinement) = self.refinements.adopt(refinement) else { return false };
        self.turn.record.iter_mut().for_each(|record| record.passes.push(explain::refined(self.walker, &refinement)));
        true
    }

    pub(super) fn may_have_labels(&self) -> bool {
        self.lookups.of_labels.keys().any(|&urn| !self.refinements.has(Refinement::Faces(urn)))
    }

    /// `None` if residuals cannot answer the question, or not within a part of the budget.
    fn with_residuals(&mut self, query: Query) -> Result<Option<Odds<Cell>>> {
        let start = self.walker.meter.spent();
        let (left, is_first) = (self.walker.meter.limit().saturating_sub(start), self.endless.horizon == Some(0));
        // A small share of the budget is only a first try, and must not settle for a real.
        let is_last_try = left > self.pass.scaled(limits::EXACT_WORK) / 8 || !is_first;
        for passes in 0..MOST_HORIZONS {
            let allowed = if passes == 0 || !is_last_try {
                left
            } else {
                (start + left / 2).saturating_sub(self.walker.meter.spent())
            };
            let limit = self.walker.meter.allow(allowed)?;
            let found = self.pass(query, FIRST_BITS, FIRST_DEPTH);
            self.walker.meter.restore(limit);
            match found {
                Ok(Ok(odds)) => return Ok(Some(odds)),
                Ok(Err(Need::Horizon(gap))) => {
                    self.endless.horizon =
                        self.endless.horizon.map(|old| old.saturating_add(gap).min(4 * old + 64).max(old + old / 2));
                }
                Ok(Err(Need::Modulus(more)))
                    if more <= LARGEST_MODULUS && !self.endless.modulus.is_multiple_of(more) =>
                {
                    self.endless.modulus *= more / more.gcd(self.endless.modulus);
                }
                Err(failure)
                    if failure.cause != Failure::OverBudget
                        || !is_last_try
                        || passes == 0 && is_first && !self.endless.has_residuals =>
                {
                    return Err(failure);
                }
                _ => break,
            }
        }
        Ok(None)
    }

    /// What follows from a table of numbers and residuals.
    fn derived(&self, mut odds: Odds<Cell>) -> Option<Derived> {
        odds.is_whole().then(|| odds.weights.shift_remove(&Cell::REJECTED))?;
        let number = |cell: Cell| {
            self.cells.residual(cell).cloned().or_else(|| Residual::of(&*self.cells.value(cell)?.summand().ok()?))
        };
        let all: Vec<Residual> = odds.weights.keys().map(|&cell| number(cell)).collect::<Option<_>>()?;
        let style = all.iter().map(|residual| residual.style).max()?;
        let figure = |ratio, style| match self.pass.met_real_weight {
            _ if self.endless.has_made_up_weights => None,
            true => Value::nearest_real(&ratio).ok(),
            false => Value::exact(ratio, style).ok(),
        };
        let (mean, variance) = residual::mixed(all.iter().zip(odds.weights.values()));
        let residuals = || all.iter().filter(|residual| residual.as_number().is_none());
        let is_apart = |number: &Residual| {
            let beyond = |residual: &Residual| {
                residual.least > number.least || residual.greatest.is_some() && residual.greatest < number.least
            };
            number.as_number().is_some() && residuals().all(beyond)
        };
        let is_exact = !self.endless.has_made_up_weights && !self.pass.met_real_weight;
        let bound = |ends: Option<Vec<RBig>>, pick: fn(RBig, RBig) -> RBig| {
            Value::exact(ends?.into_iter().reduce(pick)?, style).ok()
        };
        let rows = odds.weights.iter().zip(&all).filter(|(_, number)| is_exact && is_apart(number));
        let head =
            Weights::new(rows.filter_map(|((&cell, weight), _)| Some((self.cells.value(cell)?, weight.clone()))));
        Some(Derived {
            mean: mean.and_then(|mean| figure(mean, style)),
            variance: variance.and_then(|variance| {
                figure(variance, if style == NumberStyle::Money { NumberStyle::Decimal } else { style })
            }),
            bounds: [
                bound(all.iter().map(|residual| residual.least.clone()).collect(), RBig::min),
                bound(all.iter().map(|residual| residual.greatest.clone()).collect(), RBig::max),
            ],
            furthest: all
                .iter()
                .flat_map(|residual| residual.least.iter().chain(&residual.greatest))
                .map(|end| ratio_to_f64(end).abs())
                .fold(0.0, f64::max),
            head: Weights { total: odds.mass(), ..head },
            recipe: Value::None,
            may_have_fractions: is_exact,
        })
    }

    fn finding(&mut self, mut odds: Odds<Cell>, work: u64) -> Result<Finding> {
        let lost = UBig::try_from(odds.denominator.as_ibig() - odds.mass()).map_err(|_| audit::own_fault())?;
        let has_rejections = odds.weights.swap_remove(&Cell::REJECTED).is_some();
        let kept = odds.weights.into_iter().map(|(cell, weight)| Ok((self.value(cell)?, weight)));
        let kept = Weights::new(kept.collect::<Solving<Vec<_>>>().map_err(|_| blame::cannot_follow(None))?);
        let unexplored = if kept.total.is_zero() { f64::INFINITY } else { share(&lost, &kept.total) };
        Ok(Finding { kept, is_whole: lost.is_zero(), has_rejections, unexplored, work, reach: self.memo.reach() })
    }

    fn cut_pass(&mut self, query: Query, bits: usize, depth: usize) -> Result<Finding> {
        let (before, horizon) = (self.walker.meter.spent(), self.endless.horizon.take());
        let odds = self.pass(query, bits, depth)?.map_err(|_| blame::cannot_follow(None))?;
        self.endless.horizon = horizon;
        self.finding(odds, self.walker.meter.spent() - before)
    }

    /// The first pass that leaves little enough unexplored, with its bits and its depth.
    fn coarse(&mut self, query: Query, first: Option<Finding>) -> Result<(Finding, usize, usize)> {
        let (mut bits, mut depth) = (FIRST_BITS, FIRST_DEPTH);
        let mut coarse = first.map_or_else(|| self.cut_pass(query, bits, depth), Ok)?;
        while !coarse.is_whole && coarse.unexplored >= MOST_UNEXPLORED {
            let (is_all_rejected, deepest) =
                (coarse.kept.entries.is_empty() && coarse.has_rejections, self.memo.first_cut);
            if bits >= MOST_BITS || deepest.is_some() && depth >= MOST_DEPTH {
                return Err(blame::no_end_in_sight(is_all_rejected, deepest));
            }
            // What is unexplored may be due to the depth alone, and then finer weights would only be slower.
            bits = if deepest.is_some() && !coarse.has_rejections { bits + 16 } else { bits * 2 };
            depth = if deepest.is_some() { MOST_DEPTH.min(depth * 4) } else { depth };
            let is_last_try = self.walker.meter.limit().saturating_sub(self.walker.meter.spent())
                > self.pass.scaled(limits::EXACT_WORK) / 8;
            coarse = self.cut_pass(query, bits, depth).map_err(|failure| match failure.cause {
                Failure::OverBudget if is_all_rejected && is_last_try => blame::no_end_in_sight(true, None),
                _ => failure,
            })?;
        }
        Ok((coarse, bits, depth))
    }

    /// Runs ever deeper passes until nothing is unexplored, or what is cannot matter, or they cost too much.
    fn cut_off(&mut self, query: Query, first: Option<Finding>, mut derived: Derived) -> Result<Answer> {
        let (mut coarse, bits, depth) = self.coarse(query, first)?;
        if coarse.is_whole {
            return self.complete(query, coarse);
        }
        self.pass.is_fine = true;
        let (mut bits, mut depth) = (bits * 3 / 2, depth * 3 / 2);
        let mut fine = self.cut_pass(query, bits, depth)?;
        // A mean needs to know how large the rest may be, and an outcome that was not seen whether it can happen.
        let is_of_truth = matches!(query.question, Question::Truth) || fine.kept.are_all(crate::value::Kind::Boolean);
        if !self.endless.wants_bounds && derived.furthest == 0.0 && (!is_of_truth || fine.kept.entries.len() == 1) {
            self.endless.is_lumped = is_of_truth;
            derived = self.briefly_derived(query, self.endless.horizon)?.unwrap_or(derived);
        }
        if let [Some(least), Some(greatest)] = &derived.bounds
            && least == greatest
            && fine.kept.entries.len() == 1
        {
            return self.complete(query, fine);
        }
        if matches!(query.question, Question::Table) {
            derived.recipe = query.recipe(self.walker)?;
        }
        // With bounds, or with derived moments, the numbers in the code have nothing to add.
        let is_open = !is_of_truth && derived.bounds.contains(&None) && derived.variance.is_none();
        let [largest, compared] = if is_open { query.constants(self.walker) } else { [0.0; 2] };
        // Residuals that got through have gone past every comparison. Without them, the table itself must.
        let compared = if derived.bounds == [None, None] && derived.furthest == 0.0 { compared } else { 0.0 };
        let is_curious = is_open && matches!(query.question, Question::Mean);
        let furthest = derived.furthest.max(largest);
        loop {
            if fine.is_whole {
                return self.complete(query, fine);
            }
            let is_short = fine.reach < compared.min(self.endless.horizon.unwrap_or(0) as f64);
            derived.furthest = if is_short { f64::INFINITY } else { furthest };
            let method =
                Method::Cut { unexplored: fine.unexplored, coarse: coarse.kept, coarse_unexplored: coarse.unexplored };
            let table = Distribution::endless(
                title(self.walker, query.block),
                fine.kept.clone(),
                method,
                Some(Box::new(derived.clone())),
            )?;
            let is_wanted = is_curious && fine.work < TRIFLING_WORK
                || fine.reach < largest
                || table.as_distribution().is_some_and(|table| !table.is_resolved());
            let patience = self.pass.scaled(limits::EXACT_WORK) / if fine.reach < compared { 40 } else { 200 };
            if !is_wanted || bits >= FINEST_BITS || fine.work >= patience {
                return Ok(Answer::Table(table));
            }
            (bits, depth) = (FINEST_BITS.min(bits * 2), limits::CALLS.min(depth * 2));
            let finer = self.cut_pass(query, bits, depth)?;
            coarse = std::mem::replace(&mut fine, finer);
        }
    }

    fn complete(&self, query: Query, Finding { kept, .. }: Finding) -> Result<Answer> {
        if kept.entries.is_empty() {
            return Err(impossible_given());
        }
        let method = if self.pass.met_real_weight { Method::Rounded } else { Method::Exact };
        let table = Distribution::value(title(self.walker, query.block), kept, method)?;
        Ok(match (table.as_distribution(), self.turn.range_of_terms) {
            // Some outcomes stand for their means. The others are their own bounds.
            (Some(table), Some([least, greatest])) => {
                let ends = || table.weights.outcomes().filter_map(Value::as_f64);
                Answer::Mean(table.mean()?, [Some(ends().fold(least, f64::min)), Some(ends().fold(greatest, f64::max))])
            }
            _ => Answer::Table(table),
        })
    }
}
