//! A function as a formula. Its unknowns are draws that are never integrated, so the regions of its runs are the
//! pieces. An unknown can be just at a cut, so there the function is run on that number.

use super::cells::Cell;
use super::region::Region;
use super::runs::{Exit, Run};
use super::too_slow;
use super::{Algebra, Engine};
use crate::diagnostic::{Diagnostic, Result, error};
use crate::value::format::described;
use crate::value::formula::{Formula, place_between};
use crate::value::number::{Number, NumberStyle, ratio_to_f64};
use crate::value::polynomial::{Ratio, cleared, value_at};
use crate::value::roots::roots;
use crate::value::term::{Draw, Law, Term, fraction, underivable};
use crate::value::{Kind, Object, Value};
use dashu_ratio::RBig;
use std::collections::BTreeSet;

const MOST_UNKNOWNS: usize = 3;
/// For each number on which the function is run as a check.
const MOST_WORK_ON_OPINION: u64 = 40_000_000;

/// The polynomials that are above 0, and the ratio there or the mistake.
type Piece = (Vec<Term>, std::result::Result<Ratio, usize>);

/// A polynomial with the sign of a term, if there is one.
fn polynomial(term: &Term) -> Result<Option<Term>> {
    let (top, bottom) = cleared(term)?;
    Ok(Some(top.times(&bottom)?).filter(Term::is_polynomial))
}

fn disagreement() -> Diagnostic {
    error("the formula disagrees with its own function on a number, so it is not shown")
        .note("this is a fault of `dice`; please report it, with this script")
}

impl Engine<'_, '_> {
    pub fn formula(&mut self, function: &Value) -> Result<Value> {
        let definition = function.as_closure().map(|(id, _)| &self.walker.world.program.functions[id]);
        let Some(definition) = definition.filter(|definition| (1..=MOST_UNKNOWNS).contains(&definition.parameters))
        else {
            return Err(
                error("a formula needs a function of one to three unknowns").hint("write `formula(p => P(chance(p)))`")
            );
        };
        let names: Vec<String> =
            definition.slots[..definition.parameters].iter().map(|slot| slot.name.clone()).collect();
        let unknowns =
            names.iter().map(|_| Value::from_term(self.fresh(Law::Unknown).term(), false)).collect::<Result<_>>()?;
        let (call, mut comparisons) = ((function.clone(), unknowns), 0);
        let runs = self.passes(|engine| {
            let runs = engine.called(&call, &Cell::within(Region::new()))?;
            if runs.iter().all(|run| run.state.exit != Exit::Unexplored && !run.cell.weight.has(&super::endless::DOUBT))
            {
                return Ok(Some(runs));
            }
            let is_growing = std::mem::replace(&mut comparisons, engine.special.len()) + 4 < comparisons;
            match engine.pass.horizon {
                16.. if is_growing => {
                    Err(underivable("the unknown decides when a loop ends, which gives endlessly many pieces"))
                }
                32.. if !engine.pass.is_short => Err(engine.pass.obstacle.take().unwrap_or_else(too_slow)),
                _ => Ok(None),
            }
        })?;
        let pieces = runs.iter().map(|run| self.piece(run)).collect::<Result<Vec<_>>>()?;
        if pieces.iter().all(|(_, value)| value.is_err()) {
            // A chance is most likely to be meant.
            let is_likely = |(sides, _): &&Piece| {
                sides.iter().all(|side| value_at(side, &[2, 3, 5].map(|parts| fraction(1, parts + 1))) > RBig::ZERO)
            };
            let mistake = pieces.iter().find(is_likely).or(pieces.last()).and_then(|(_, value)| value.as_ref().err());
            return Err(mistake.map_or_else(disagreement, |which| self.mistakes[*which].clone()));
        }
        let mut formula =
            Formula { names, cuts: Vec::new(), pieces: Vec::new(), domain: vec![Vec::new()], divisors: Vec::new() };
        for special in std::mem::take(&mut self.special) {
            formula.divisors.extend(polynomial(&special)?);
        }
        if formula.names.len() == 1 {
            self.cut_up(&mut formula, &pieces, function)?;
        } else {
            let valued = || pieces.iter().filter_map(|(sides, value)| Some((sides, value.as_ref().ok()?)));
            formula.pieces = BTreeSet::from_iter(valued().map(|(_, ratio)| Some(ratio.clone()))).into_iter().collect();
            formula.domain = valued().map(|(sides, _)| sides.clone()).collect();
            if formula.pieces.len() > 1 {
                return Err(underivable("with several unknowns, none may be compared"));
            }
        }
        self.second_opinion(&formula, function)?;
        Ok(Object::Formula(Box::new(formula)).into())
    }

    fn piece(&mut self, run: &Run) -> Result<Piece> {
        let irrational = || underivable("it would change at a place that is no fraction");
        let value = &run.state.value;
        if run.cell.weight != Term::from(1)
            || run.cell.draws().iter().chain(&super::runs::draws_in([value])).any(|draw| draw.law != Law::Unknown)
        {
            return Err(error("this function rolls, so it has no one formula")
                .hint("ask for a chance or a mean, as in `formula(p => P(…))` or `formula(p => E(…))`"));
        }
        let sides =
            run.cell.region.iter().map(|side| polynomial(side)?.ok_or_else(irrational)).collect::<Result<_>>()?;
        match run.state.exit {
            Exit::Mistake(which) => return Ok((sides, Err(which))),
            Exit::Rejected => return Err(crate::resolve::misuse::given_outside_experiment()),
            _ if value.kind() != Kind::Number => {
                return Err(error(format!("a formula is a number, but this function gives {}", described(value)))
                    .hint("end it with one number, such as `P(…)` or `E(…)`"));
            }
            _ => {}
        }
        let term = self.term(value)?;
        let ratio = Ratio::of(&term, &mut |work| self.walker.meter.spend(work))?.filter(|_| !self.met_real);
        Ok((
            sides,
            Ok(ratio.ok_or_else(|| {
                underivable("it holds `exp`, `ln`, a root or another real, and so is no ratio of polynomials")
            })?),
        ))
    }

    /// Finds the cuts of a formula in one unknown, and what holds at and between them.
    fn cut_up(&mut self, formula: &mut Formula, pieces: &[Piece], function: &Value) -> Result<()> {
        let mut places = BTreeSet::new();
        let sides: BTreeSet<&Term> = pieces.iter().flat_map(|(sides, _)| sides).collect();
        for polynomial in
            std::mem::take(&mut formula.divisors).iter().chain(sides.iter().copied()).filter(|it| !it.is_zero())
        {
            for root in roots(polynomial, &Draw::unknown(0), &mut |work| self.walker.meter.spend(work))? {
                if root.is_exact {
                    places.insert(root.place);
                } else if sides.contains(polynomial) {
                    return Err(underivable("it would change at a place that is no fraction"));
                }
            }
        }
        let places = Vec::from_iter(places);
        let between = |piece: usize| {
            let inside = [place_between(places.get(piece.wrapping_sub(1)), places.get(piece))];
            let mut holding =
                pieces.iter().filter(|(sides, _)| sides.iter().all(|side| value_at(side, &inside) > RBig::ZERO));
            holding
                .next()
                .filter(|_| holding.next().is_none())
                .map(|(_, value)| value.clone().ok())
                .ok_or_else(disagreement)
        };
        formula.pieces.push(between(0)?);
        for (index, place) in places.iter().enumerate() {
            let (point, next) = (std::slice::from_ref(place), between(index + 1)?);
            let nearby = [formula.pieces.last().and_then(Option::as_ref), next.as_ref()].map(|piece| piece?.at(point));
            let unknown = || underivable(format!("its value at {} cannot be worked out", formula.point_text(point)));
            let value = match self.on_numbers(function, point)?.ok_or_else(unknown)?.as_number() {
                Some(Number::Exact(ratio, _)) => Some(ratio.into_owned()),
                Some(Number::Real(real)) => {
                    Some(nearby.iter().flatten().find(|ratio| is_near(real, ratio)).ok_or_else(unknown)?.clone())
                }
                None => None,
            };
            if formula.pieces.last() != Some(&next) || value != nearby[1] {
                formula.cuts.push((place.clone(), value));
                formula.pieces.push(next);
            }
        }
        Ok(())
    }

    /// What the function itself gives, by the other engines. `none` for a mistake, and `None` if they cannot tell.
    fn on_numbers(&mut self, function: &Value, point: &[RBig]) -> Result<Option<Value>> {
        let arguments =
            point.iter().map(|ratio| Value::exact(ratio.clone(), NumberStyle::Plain)).collect::<Result<_>>()?;
        let run = Algebra::attempt(self.called(&(function.clone(), arguments), &Cell::within(Region::new())))?;
        Ok(run
            .and_then(|mut runs| runs.pop())
            .filter(|run| run.state.exit != Exit::Unexplored)
            .map(|run| run.state.value))
    }

    /// Holds the formula against the function on a few numbers.
    fn second_opinion(&mut self, formula: &Formula, function: &Value) -> Result<()> {
        let inside = |piece: usize| {
            let [low, high] = formula.ends(piece);
            vec![
                low.zip(high)
                    .map_or_else(|| place_between(low, high), |(low, high)| low + (high - low) * fraction(3, 7)),
            ]
        };
        let spread = [1, 7]
            .map(|scale| [7, 11, 13][..formula.names.len()].iter().map(|parts| fraction(3 * scale, *parts)).collect());
        let points: Vec<Vec<RBig>> =
            (0..formula.pieces.len()).filter(|_| formula.names.len() == 1).map(inside).chain(spread).collect();
        let mut known: Vec<_> = points.iter().filter_map(|point| Some((point, formula.at(point)?))).collect();
        known.dedup();
        for (point, due) in known.iter().step_by(known.len().div_ceil(3).max(1)) {
            let limit = self.walker.meter.allow(MOST_WORK_ON_OPINION)?;
            let found = self.on_numbers(function, point);
            self.walker.meter.restore(limit);
            let found = found.or_else(|stop| {
                if stop.is_past_a_limit() { self.walker.meter.look_up().map(|()| None) } else { Err(stop) }
            });
            let agrees = match found?.as_ref().and_then(Value::as_number) {
                Some(Number::Exact(found, _)) => *found == *due,
                Some(Number::Real(found)) => is_near(found, due),
                None => true,
            };
            agrees.then_some(()).ok_or_else(disagreement)?;
        }
        Ok(())
    }
}

fn is_near(real: f64, ratio: &RBig) -> bool {
    (real - ratio_to_f64(ratio)).abs() <= 1e-8 * real.abs() + 1e-11
}
