//! Runs passes over an experiment until its answer is known.
//!
//! First, what is endless is held as tails, with a horizon that moves out as far as the question needs. That gives
//! fractions. Where it cannot, endless things are cut off at two depths, and a figure counts if both agree on it.

use super::cell::{Cell, Doubt, Fault, Need};
use super::jobs::Memo;
use super::tail::{self, Tail};
use super::{Engine, Question, Solving, Stop, blame};
use crate::chance::odds::Odds;
use crate::diagnostic::{Failure, Result};
use crate::experiment::{impossible_given, recipe, title};
use crate::limits;
use crate::value::distribution::{Distribution, MOST_UNEXPLORED, Method};
use crate::value::endless::{self, Derived};
use crate::value::number::{NumberStyle, share};
use crate::value::weights::Weights;
use crate::value::{Kind, Value};
use dashu_base::Gcd;
use dashu_int::UBig;
use dashu_ratio::RBig;

/// The first pass. Chances down to 1e-24 leave room for millions of them to be dropped.
pub const FIRST_BITS: usize = 80;
const MOST_BITS: usize = 3_000;
const FIRST_DEPTH: usize = 200;
/// Leaves room under the limit on calls for the finer pass.
const MOST_DEPTH: usize = limits::CALLS * 2 / 3;
/// A question that has moved the horizon this often will never be content.
const MOST_HORIZONS: usize = 14;
const LARGEST_MODULUS: u64 = 1_000;
/// The rows of a table of an endless distribution have fractions about this far.
const TABLE_HORIZON: u64 = 64;

/// What a pass without tails found.
struct Finding {
    kept: Weights,
    is_whole: bool,
    has_rejections: bool,
    /// Relative to what was kept.
    unexplored: f64,
    work: u64,
}

impl Engine<'_, '_> {
    pub(super) fn answer(&mut self, function: &Value, question: Question) -> Result<Value> {
        let name = title(self.walker, function);
        let (mut first, mut derived) = (None, None);
        self.wants_bounds = matches!(question, Question::Table);
        self.wants_variances |= self.wants_bounds;
        let (found, was_cheap) = self.sharp_or_blurred(function, question)?;
        let is_doubted = found.is_none() && was_cheap;
        match found {
            Some(odds) if !self.has_made_up_weights && !odds.weights.keys().any(|&cell| self.cells.has_tail(cell)) => {
                first = Some(self.finding(odds, 0)).filter(|finding| finding.is_whole || !self.has_tails);
            }
            Some(odds) => derived = self.derived(odds),
            None => {}
        }
        let is_unanswered = derived.is_none() && first.as_ref().is_none_or(|first| !first.is_whole);
        if is_unanswered && !self.may_cut {
            self.foreseen = Some(0);
            return Err(Failure::OverBudget.into());
        }
        self.has_cut = is_unanswered;
        match (question, &derived) {
            (Question::Mean, Some(Derived { mean: Some(mean), .. })) => return Ok(mean.clone()),
            // The mean of a product needs the variances of its factors.
            (Question::Mean, Some(_)) if !std::mem::replace(&mut self.wants_variances, true) => {
                return self.answer(function, question);
            }
            (Question::Passes(_), _) if first.as_ref().is_none_or(|first| !first.is_whole) => return Ok(Value::None),
            _ => {}
        }
        let horizon = self.horizon.take();
        let (weights, method) = self.deepen(function, question, first)?;
        let is_table = matches!(question, Question::Table) && matches!(method, Method::Cut { .. });
        if !is_table {
            return Distribution::value(name, weights, method);
        } else if derived.is_some() {
            self.horizon = horizon.max(Some(TABLE_HORIZON));
            let limit = self.walker.meter.allow(limits::EXACT_WORK / 200)?;
            let longer = self.with_tails(function, question);
            self.walker.meter.restore(limit);
            derived = longer?.and_then(|odds| self.derived(odds)).or(derived);
        }
        let derived = Derived {
            recipe: recipe::of(self.walker, function)?,
            ..derived.unwrap_or(Derived { may_have_fractions: is_doubted, ..Derived::nothing() })
        };
        Distribution::endless(name, weights, method, Some(Box::new(derived)))
    }

    /// Tries tails with their moments and without, the likelier first. Also says whether that was little work.
    fn sharp_or_blurred(&mut self, function: &Value, question: Question) -> Result<(Option<Odds<Cell>>, bool)> {
        let start = self.walker.meter.spent();
        let little = self.pass.scaled(limits::EXACT_WORK) / 16;
        self.is_blurred = matches!(question, Question::Truth | Question::Passes(_) | Question::PassesRarely(_));
        let mut found = self.with_tails(function, question)?;
        if found.is_none() && self.walker.meter.spent() - start < little && !matches!(question, Question::Mean) {
            (self.is_blurred, self.horizon, self.modulus) = (!self.is_blurred, Some(0), 1);
            found = self.with_tails(function, question)?;
        }
        Ok((found, self.walker.meter.spent() - start < little / 4))
    }

    /// One pass, begun again as often as it learns something. Fails with a doubt only about a tail.
    fn pass(
        &mut self,
        function: &Value,
        question: Question,
        bits: usize,
        depth: usize,
    ) -> Result<Result<Odds<Cell>, Need>> {
        let function = self.cells.of(function.clone());
        let code = |engine: &mut Self| -> Solving<Odds<Cell>> {
            let odds = match question {
                Question::LongRun(start) => engine.long_run(function, start)?,
                Question::Passes(test) | Question::PassesRarely(test) => {
                    engine.traced(&[], &|tracer| tracer.tested(function, test))?
                }
                Question::Mean => engine.traced(&[], &|tracer| tracer.averaged(function))?,
                _ => engine.traced(&[], &|tracer| tracer.inline_cells(&[function], None))?,
            };
            let is_unseen = |&&cell: &&Cell| engine.cells.is_hidden(cell) && engine.cells.tail(cell).is_none();
            let unseen = odds.weights.keys().find(is_unseen).map(|&cell| engine.cells.doubt(cell));
            unseen.map_or(Ok(odds), |doubt| Err(engine.doubtful(doubt)))
        };
        loop {
            (self.pass.bits, self.memo, self.has_tails) = (bits, Memo::new(depth), false);
            let fault = match self.patiently(&code) {
                Ok(odds) => return Ok(Ok(odds)),
                Err(Stop::Failed(failure)) => return Err(failure),
                Err(Stop::Fault(fault)) => self.cells.fault_in(fault),
                Err(_) => continue,
            };
            match fault {
                Fault::Mistake(mistake) => return Err(mistake),
                Fault::Doubt(Doubt::Tail(need, _)) if self.horizon.is_some() => return Ok(Err(need)),
                Fault::Doubt(Doubt::Labels(urn))
                    if self.learnt.unlabelled.insert(urn) && self.learnt.may_have_labels() => {}
                _ if self.strategy.has_labels => return Err(Failure::OverBudget.into()),
                _ if self.has_tails => return Ok(Err(Need::Everything)),
                _ if !self.strategy.is_wary => self.strategy.is_wary = true,
                _ => return Err(blame::cannot_follow(None)),
            }
        }
    }

    /// `None` if tails cannot answer the question, or not within a part of the budget.
    fn with_tails(&mut self, function: &Value, question: Question) -> Result<Option<Odds<Cell>>> {
        let start = self.walker.meter.spent();
        let (left, is_first) = (self.walker.meter.limit().saturating_sub(start), self.horizon == Some(0));
        // A small share of the budget is only a first try, and must not settle for a real.
        let is_last_try = left > self.pass.scaled(limits::EXACT_WORK) / 8 || !is_first;
        for passes in 0..MOST_HORIZONS {
            let allowed = if passes == 0 || !is_last_try {
                left
            } else {
                (start + left / 2).saturating_sub(self.walker.meter.spent())
            };
            let limit = self.walker.meter.allow(allowed)?;
            let found = self.pass(function, question, FIRST_BITS, FIRST_DEPTH);
            self.walker.meter.restore(limit);
            match found {
                Ok(Ok(odds)) => return Ok(Some(odds)),
                Ok(Err(Need::Horizon(gap))) => {
                    self.horizon = self.horizon.map(|old| old.saturating_add(gap).min(4 * old + 64).max(old + old / 2));
                }
                Ok(Err(Need::Modulus(more))) if more <= LARGEST_MODULUS && !self.modulus.is_multiple_of(more) => {
                    self.modulus *= more / more.gcd(self.modulus);
                }
                Err(failure)
                    if failure.cause != Failure::OverBudget
                        || !is_last_try
                        || passes == 0 && is_first && !self.has_tails =>
                {
                    return Err(failure);
                }
                _ => break,
            }
        }
        Ok(None)
    }

    /// What follows from a table of numbers and tails.
    fn derived(&self, mut odds: Odds<Cell>) -> Option<Derived> {
        odds.is_whole().then(|| odds.weights.shift_remove(&Cell::REJECTED))?;
        let number =
            |cell: Cell| self.cells.tail(cell).cloned().or_else(|| Tail::of(&*self.cells.value(cell)?.summand().ok()?));
        let all: Vec<Tail> = odds.weights.keys().map(|&cell| number(cell)).collect::<Option<_>>()?;
        let style = all.iter().map(|tail| tail.style).max()?;
        let figure = |ratio, style| match self.pass.met_real_weight {
            _ if self.has_made_up_weights => None,
            true => Value::nearest_real(&ratio).ok(),
            false => Value::exact(ratio, style).ok(),
        };
        let (mean, variance) = tail::mixed(all.iter().zip(odds.weights.values()));
        let tails = || all.iter().filter(|tail| tail.as_number().is_none());
        let is_apart = |number: &Tail| {
            let beyond =
                |tail: &Tail| tail.least > number.least || tail.greatest.is_some() && tail.greatest < number.least;
            number.as_number().is_some() && tails().all(beyond)
        };
        let is_exact = !self.has_made_up_weights && !self.pass.met_real_weight;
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
                bound(all.iter().map(|tail| tail.least.clone()).collect(), RBig::min),
                bound(all.iter().map(|tail| tail.greatest.clone()).collect(), RBig::max),
            ],
            head: Weights { total: odds.mass(), ..head },
            recipe: Value::None,
            may_have_fractions: is_exact,
        })
    }

    fn finding(&self, odds: Odds<Cell>, work: u64) -> Finding {
        let lost = &odds.denominator - odds.mass();
        let has_rejections = odds.weights.contains_key(&Cell::REJECTED);
        let kept =
            Weights::new(odds.weights.into_iter().filter_map(|(cell, weight)| Some((self.cells.value(cell)?, weight))));
        let unexplored = if kept.total.is_zero() { f64::INFINITY } else { share(&lost, &kept.total) };
        Finding { kept, is_whole: lost.is_zero(), has_rejections, unexplored, work }
    }

    fn cut_pass(&mut self, function: &Value, question: Question, bits: usize, depth: usize) -> Result<Finding> {
        let before = self.walker.meter.spent();
        let odds = self.pass(function, question, bits, depth)?.map_err(|_| blame::cannot_follow(None))?;
        Ok(self.finding(odds, self.walker.meter.spent() - before))
    }

    /// Runs ever deeper passes until nothing is unexplored, or little enough is.
    fn deepen(&mut self, function: &Value, question: Question, first: Option<Finding>) -> Result<(Weights, Method)> {
        let (mut bits, mut depth) = (FIRST_BITS, FIRST_DEPTH);
        let mut coarse = first.map_or_else(|| self.cut_pass(function, question, bits, depth), Ok)?;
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
            coarse = self.cut_pass(function, question, bits, depth).map_err(|failure| match failure.cause {
                Failure::OverBudget if is_all_rejected && is_last_try => blame::no_end_in_sight(true, None),
                _ => failure,
            })?;
        }
        if coarse.is_whole {
            return self.complete(coarse);
        }
        self.pass.is_fine = true;
        (bits, depth) = (bits * 3 / 2, depth * 3 / 2);
        let mut fine = self.cut_pass(function, question, bits, depth)?;
        // A small chance or a small mean deserves all its digits, for as long as they come cheap.
        while fine.is_unresolved(&coarse) && bits < 1_100 && fine.work < self.pass.scaled(limits::EXACT_WORK) / 200 {
            (bits, depth) = (bits * 2, limits::CALLS.min(depth * 2));
            let finer = self.cut_pass(function, question, bits, depth)?;
            coarse = std::mem::replace(&mut fine, finer);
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
            return Err(impossible_given());
        }
        Ok((finding.kept, if self.pass.met_real_weight { Method::Rounded } else { Method::Exact }))
    }
}

impl Finding {
    fn is_unresolved(&self, coarse: &Finding) -> bool {
        let chance = |truth| share(self.kept.weight_of(&truth).unwrap_or(&UBig::ZERO), &self.kept.total);
        self.kept.are_all(Kind::Boolean) && chance(Value::True).min(chance(Value::False)) < self.unexplored * 1e13
            || self.kept.are_all(Kind::Number) && endless::hides_its_mean(&self.kept, &coarse.kept)
    }
}
