//! The chance, the mean, the variance and the table of an experiment, and when a cut-off one has gone far enough.

use super::Engine;
use super::cells::Cell;
use super::endless::DOUBT;
use super::endlessly_many;
use super::region::Region;
use super::runs::{Exit, Run, draws_in};
use super::tally::{Part, Tally, as_fraction};
use crate::chance::odds::Odds;
use crate::diagnostic::Result;
use crate::library::terms;
use crate::value::density::{Density, Wanted};
use crate::value::distribution::{Derived, Distribution, MOST_UNEXPLORED, Method};
use crate::value::term::{Term, holds_term, map_terms, underivable};
use crate::value::weights::Weights;
use crate::value::{Kind, Value};

/// Up to here, a further pass is worth its time for a fraction, or for the digits of a very small chance.
const FAR: usize = 256;

fn powers(wanted: &Wanted) -> i32 {
    match wanted {
        Wanted::Mean => 1,
        Wanted::Variance => 2,
        _ => 0,
    }
}

impl Engine<'_, '_> {
    fn quotient(&mut self, tally: &Tally, wanted: &Wanted) -> Result<Term> {
        let is_all_kept = !tally.parts.keys().any(|part| matches!(part, Part::Other(_)));
        let kept = if is_all_kept { Term::from(1) } else { self.algebra().reduced(&tally.kept())? };
        self.note_special(&kept);
        let mut share = |sum: Term| self.algebra().reduced(&sum)?.over(&kept);
        match wanted {
            Wanted::Mean => share(tally.sum(1)),
            Wanted::Variance => Ok(&share(tally.sum(2))? - &share(tally.sum(1))?.pow(2)?),
            _ => share(tally.total(|part| *part == Part::Outcome(Value::True))),
        }
    }

    /// A figure of an experiment that uses an unknown, or a draw of the experiment around it.
    pub fn inner_figure(&mut self, subject: &Value, wanted: &Wanted, cell: &Cell) -> Result<Vec<Run>> {
        let test = match wanted {
            Wanted::Chance(test) => test.as_ref(),
            Wanted::Mean | Wanted::Variance => None,
            _ => return terms::refuse_as("followed into this", [subject]).map(|()| Vec::new()),
        };
        self.apart(cell, test.into_iter().chain([subject]), |engine, context| {
            let (first, unexplored) = (engine.next_id, Run::ended(Exit::Unexplored, Cell::within(context.clone())));
            let runs = engine.endings(subject, Some(wanted), context.clone())?;
            if runs.iter().any(|run| {
                run.state.exit == Exit::Unexplored || run.cell.weight.any_draw(&mut |draw| draw.id >= DOUBT.id)
            }) {
                return Ok(vec![unexplored]);
            }
            let mut found = Vec::new();
            for (piece, tally) in engine.tallies(runs, powers(wanted), context, first)? {
                let cell = Cell::within(piece);
                found.push(match engine.check(&tally) {
                    Err(failure) => engine.stopped(failure, &[], cell)?,
                    Ok(()) if !tally.unexplored().is_zero() => Run::ended(Exit::Unexplored, cell),
                    Ok(()) => {
                        let figure = engine.quotient(&tally, wanted)?;
                        Run::giving(Value::from_term(engine.algebra().reduced(&figure)?, engine.met_real)?, cell)
                    }
                });
            }
            Ok(found)
        })
    }

    /// The tally of an outermost experiment, and what is unexplored as a share of what it keeps. `None` while that or
    /// the doubt is too large.
    pub fn whole_tally(&mut self, runs: Vec<Run>, powers: i32) -> Result<Option<(Tally, Option<f64>)>> {
        let (_, tally) = self.tallies(runs, powers, Region::new(), 0)?.pop().unwrap_or_default();
        self.check(&tally)?;
        let (kept, unexplored) = (tally.kept(), tally.unexplored());
        if kept.is_zero() {
            return Ok(None);
        }
        let left_out = self.algebra().interval(&(&unexplored + &tally.doubt).over(&kept)?)?.size();
        Ok((left_out < MOST_UNEXPLORED).then_some((tally, (!unexplored.is_zero()).then_some(left_out))))
    }

    pub fn figure(&mut self, subject: &Value, wanted: &Wanted) -> Result<Value> {
        let (powers, mut before, mut bounds, mut mean) = (powers(wanted), Vec::new(), [None; 2], Term::default());
        let figure = self.passes(|engine| {
            let runs = engine.endings(subject, Some(wanted), Region::new())?;
            bounds = if powers > 0 { engine.bounds(&runs)? } else { bounds };
            let Some((tally, left_out)) = engine.whole_tally(runs, powers)? else { return Ok(None) };
            let figure = engine.quotient(&tally, wanted)?;
            mean = tally.sum(1).over(&tally.kept())?;
            let Some(left_out) = left_out else { return engine.number(&figure, None).map(Some) };
            let size = engine.roughly(&figure)?.abs();
            if powers == 0 {
                let is_final = engine.pass.horizon >= FAR || !engine.pass.is_short && left_out <= 1e-12 * size;
                return is_final.then(|| engine.number(&figure, Some(left_out))).transpose();
            }
            // What is unexplored may pay anything, so the gains and the losses must each have stopped growing.
            let sides = [Some(true), Some(false), None]
                .into_iter()
                .flat_map(|side| [1, 2].map(|power| Part::Sum { power, side }));
            let sums = sides
                .map(|side| engine.roughly(&tally.total(|part| *part == side).over(&tally.kept())?))
                .collect::<Result<Vec<_>>>()?;
            let change: f64 = sums.iter().zip(&before).map(|(now, then): (&f64, &f64)| (now - then).abs()).sum();
            let slack = change + left_out * libm::pow(engine.largest_constant(subject)?, powers.into());
            let is_settled = !before.is_empty()
                && !engine.pass.is_short
                && slack <= (1e-11 * size).max(1e-14 * sums[0].min(-sums[2]).min(1.0));
            before = sums;
            engine.pass.obstacle =
                Some(underivable("the mean does not settle as more of this endless experiment is explored"));
            is_settled.then(|| engine.number(&figure, Some(slack))).transpose()
        })?;
        let due = if powers > 0 { self.roughly(&mean)? } else { figure.as_f64().unwrap_or(0.0) };
        self.audit(subject, Some(wanted), &|sample| match powers {
            0 => sample.against_chance(&|outcome| *outcome == Value::True, due),
            _ => sample.against_mean(due, bounds),
        })?;
        Ok(figure)
    }

    /// What no outcome is below, and what none is above.
    fn bounds(&mut self, runs: &[Run]) -> Result<[Option<f64>; 2]> {
        let [mut least, mut most] = [f64::INFINITY, f64::NEG_INFINITY];
        for run in runs.iter().filter(|run| run.goes_on() || run.state.exit == Exit::Unexplored) {
            let Ok((value, _)) = run.state.value.summand().and_then(|value| value.to_term()) else {
                return Ok([None; 2]);
            };
            let range = self.algebra().range(&run.cell.region, &value)?;
            [least, most] = [least.min(range.low), most.max(range.high)];
        }
        Ok([least, most].map(|end| end.is_finite().then_some(end)))
    }

    /// A table if the outcomes can be listed, and otherwise a continuous distribution.
    pub fn distribution(&mut self, subject: &Value) -> Result<Value> {
        let mut coarse = None;
        let table = self.passes(|engine| {
            let mut runs = engine.endings(subject, None, Region::new())?;
            let is_continuous =
                runs.iter().any(|run| draws_in([&run.state.value]).iter().any(|draw| draw.law.is_continuous()));
            for run in &mut runs {
                let value = std::mem::take(&mut run.state.value);
                if is_continuous {
                    continue;
                } else if !draws_in([&value]).is_empty() {
                    engine.pass.obstacle = Some(endlessly_many());
                    run.state.exit = Exit::Unexplored;
                } else {
                    run.state.value = map_terms(&value, &mut |constant, _| engine.number(constant, None))?;
                }
            }
            if is_continuous {
                let (_, tally) = engine.tallies(runs, 0, Region::new(), 0)?.pop().unwrap_or_default();
                return engine.check(&tally).map(|()| Some(None));
            }
            let Some((tally, left_out)) = engine.whole_tally(runs, 0)? else { return Ok(None) };
            let (weights, is_exact) = engine.weights(&tally)?;
            Ok(match (left_out, coarse.replace((weights.clone(), left_out.unwrap_or(0.0)))) {
                (None, _) => Some(Some((weights, if is_exact { Method::Exact } else { Method::Rounded }))),
                (Some(unexplored), before) => before.map(|(coarse, coarse_unexplored)| {
                    Some((weights, Method::Cut { unexplored, coarse, coarse_unexplored }))
                }),
            })
        })?;
        let (Some((weights, method)), Some(Density { name, recipe, .. })) = (table, subject.as_density().cloned())
        else {
            return Ok(subject.clone());
        };
        let mut derived = None;
        if matches!(method, Method::Cut { .. }) {
            let is_numeric = weights.are_all(Kind::Number);
            let [mean, variance] = [Wanted::Mean, Wanted::Variance]
                .map(|wanted| is_numeric.then(|| self.figure(subject, &wanted).ok()).flatten());
            derived = Some(Box::new(Derived {
                mean,
                variance,
                recipe,
                may_have_fractions: true,
                furthest: f64::INFINITY,
                ..Derived::default()
            }));
        }
        let table = Distribution::endless(name, weights, method, derived)?;
        self.audit(subject, None, &|sample| table.as_distribution().map_or(0.0, |table| sample.against_table(table)))?;
        Ok(table)
    }

    /// Also says whether they are exact.
    fn weights(&mut self, tally: &Tally) -> Result<(Weights, bool)> {
        let (kept, mut chances, mut is_exact) = (tally.kept().pow(-1)?, Vec::new(), !self.met_real);
        for (part, sum) in &tally.parts {
            let Part::Outcome(outcome) = part else { continue };
            debug_assert!(!holds_term(outcome));
            let chance = sum.times(&kept)?;
            let fraction = as_fraction(&chance)?;
            is_exact &= fraction.is_some();
            let found = self.algebra().estimate(&fraction.map_or(chance, Term::from), 1e-20)?;
            if !found.is_within(1e-9) && crate::value::number::ratio_to_f64(&found.radius) > 1e-13 {
                return Err(underivable("the chances cannot be had to nine digits"));
            }
            chances.extend(found.is_within(0.5).then(|| (outcome.clone(), found.middle)));
        }
        Ok((Weights::new(Odds::of_fractions(chances).weights), is_exact))
    }
}
