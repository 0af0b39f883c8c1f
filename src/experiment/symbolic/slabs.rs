//! Solves conditions for one draw. A *slab* is a part of a region in which that draw runs from one term to another.
//!
//! For x from 0 to 1, `y - x² > 0` becomes `y > 0` and `x < sqrt(y)`. Either upper end may be the tighter, so there is
//! a slab from 0 to `sqrt(y)` where `0 < y < 1`, and one from 0 to 1 where `y > 1`.

use super::Algebra;
use super::region::{Region, near, simplified, support};
use super::tally::as_fraction;
use crate::diagnostic::{Diagnostic, Result};
use crate::value::formula::place_between;
use crate::value::number::ratio_to_f64;
use crate::value::polynomial::{Ratio, cleared};
use crate::value::roots::roots;
use crate::value::term::{Atom, Draw, Function, Law, Term, fraction, underivable};
use dashu_ratio::RBig;
use std::f64::consts::TAU;

const MOST_TURNS: f64 = 100.0;
/// Rewriting one draw's conditions takes a few steps for each of them.
const MOST_STEPS: usize = 3_000;

pub struct Slab {
    /// The conditions on the other draws.
    pub region: Region,
    pub ends: [Option<Term>; 2],
}

/// Lists of conditions that do not overlap.
type Cases = Vec<Vec<Term>>;

fn unsolvable() -> Diagnostic {
    underivable("a comparison cannot be solved for any of its rolls")
}

/// The cases of `side × (f(argument) - level) > 0`, for a function that rises from `least` to `most`.
fn beyond(
    level: &Term,
    side: &RBig,
    [least, most]: [Option<Term>; 2],
    inner: impl FnOnce() -> Result<Cases>,
) -> Result<Cases> {
    let room = [least.map(|least| level - &least), most.map(|most| &most - level)];
    let always = room[(*side < RBig::ZERO) as usize].as_ref();
    if room.iter().flatten().any(Term::is_zero) {
        return Ok(Vec::from_iter(always.is_some_and(Term::is_zero).then(Vec::new)));
    }
    let within = inner()?.into_iter().map(|case| room.iter().flatten().cloned().chain(case).collect());
    Ok(within.chain(always.map(|room| vec![-room])).collect())
}

impl Algebra<'_, '_> {
    /// The parts of a region in which a condition holds. One on a single draw is solved at once.
    pub fn assume(&mut self, region: &Region, condition: &Term) -> Result<Vec<Region>> {
        let condition = simplified(condition)?;
        let Some(narrower) = self.restrict(region, &condition)? else { return Ok(Vec::new()) };
        let mut draws = condition.draws();
        // Nothing will integrate a piece of the unknowns away, so one that is empty must be found now.
        if draws.len() > 1 && draws.iter().all(|draw| draw.law == Law::Unknown) && !condition.is_linear() {
            let opposite = self.restrict(region, &-&condition)?;
            if self.is_empty(&narrower, &condition)? {
                return Ok(Vec::new());
            } else if opposite.map_or(Ok(true), |opposite| self.is_empty(&opposite, &condition))? {
                return Ok(vec![region.clone()]);
            }
        }
        let Some(x) = draws.pop_first().filter(|_| draws.is_empty() && !condition.is_linear() && narrower != *region)
        else {
            return Ok(vec![narrower]);
        };
        let solved = match self.ends(&x, vec![condition], region, region) {
            unsolved if x.law == Law::Unknown && !region.iter().any(|other| other.draws().len() > 1) => Some(unsolved?),
            solved => Self::attempt(solved)?,
        };
        let (Some(solved), mut found) = (solved, Vec::new()) else { return Ok(vec![narrower]) };
        for (rest, [lows, highs]) in solved {
            let sides = lows.iter().map(|low| &x.term() - low).chain(highs.iter().map(|high| high - &x.term()));
            found.extend(self.restrict_all(&rest, sides)?);
        }
        Ok(found)
    }

    /// Whether solving for one draw after another shows a condition to leave nothing of a region.
    pub fn is_empty(&mut self, region: &Region, condition: &Term) -> Result<bool> {
        let (mut waiting, ties) = (vec![near(region, condition.draws())], self.known.ties);
        for _ in 0..200 {
            // A term that turns out to be 0 fails together with its opposite, which loses a case.
            let Some(region) = waiting.pop() else { return Ok(self.known.ties == ties) };
            let mut draws: Vec<Draw> = region.iter().flat_map(Term::draws).collect();
            draws.sort_by_cached_key(|x| super::cells::difficulty(x, region.iter().filter(|own| own.has(x))));
            let Some(x) = draws.first() else { break };
            let (own, others): (Region, Region) = region.iter().cloned().partition(|condition| condition.has(x));
            let conditions = own.into_iter().chain(support(x)).collect();
            let Some(cases) = Self::attempt(self.ends(x, conditions, &others, &region))? else { break };
            for (rest, [lows, highs]) in cases {
                waiting.extend(
                    self.restrict_all(&rest, highs.iter().flat_map(|high| lows.iter().map(move |low| high - low)))?,
                );
            }
        }
        Ok(false)
    }

    pub fn assume_all(&mut self, region: &Region, conditions: impl IntoIterator<Item = Term>) -> Result<Vec<Region>> {
        let mut conditions = Vec::from_iter(conditions);
        conditions.sort_by_key(|condition| (!condition.is_constant(), !condition.is_linear()));
        conditions.iter().try_fold(vec![region.clone()], |regions, condition| {
            Ok(regions.iter().map(|region| self.assume(region, condition)).collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// With its divisors cancelled, as far as can be seen.
    pub fn reduced(&mut self, term: &Term) -> Result<Term> {
        if !term.factors().any(|(atom, _)| matches!(atom, Atom::Apply(Function::Group, _))) {
            return Ok(term.clone());
        }
        match Ratio::of(term, &mut |work| self.meter.spend(work))? {
            Some(ratio) => ratio.term(),
            None => Ok(as_fraction(term)?.map_or_else(|| term.clone(), Term::from)),
        }
    }

    pub fn slabs(&mut self, region: &Region, x: &Draw) -> Result<Vec<Slab>> {
        let (own, others): (Region, Region) = region.iter().cloned().partition(|condition| condition.has(x));
        let mut found = Vec::new();
        for (rest, [lows, highs]) in self.ends(x, own.into_iter().chain(support(x)).collect(), &others, region)? {
            let choices =
                |ends: &[Term]| if ends.is_empty() { vec![None] } else { ends.iter().cloned().map(Some).collect() };
            for (low, high) in choices(&lows)
                .into_iter()
                .flat_map(|low| choices(&highs).into_iter().map(move |high| (low.clone(), high)))
            {
                let above =
                    low.iter().flat_map(|low| lows.iter().filter(move |it| *it != low).map(move |other| low - other));
                let below = high
                    .iter()
                    .flat_map(|high| highs.iter().filter(move |it| *it != high).map(move |other| other - high));
                let room = high.as_ref().zip(low.as_ref()).map(|(high, low)| high - low);
                let regions = self.assume_all(&rest, room.into_iter().chain(above).chain(below))?;
                found.extend(regions.into_iter().map(|region| Slab { region, ends: [low.clone(), high.clone()] }));
            }
        }
        Ok(found)
    }

    /// Turns conditions into lower and upper ends for x, and conditions on the other draws. All lie within `whole`.
    fn ends(
        &mut self,
        x: &Draw,
        conditions: Vec<Term>,
        rest: &Region,
        whole: &Region,
    ) -> Result<Vec<(Region, [Vec<Term>; 2])>> {
        let (mut found, mut waiting) = (Vec::new(), vec![(conditions, rest.clone(), [Vec::new(), Vec::new()])]);
        'cases: for _ in 0..MOST_STEPS {
            let Some((conditions, rest, mut ends)) = waiting.pop() else { return Ok(found) };
            let (own, others): (Vec<Term>, Vec<Term>) = conditions.into_iter().partition(|condition| condition.has(x));
            let Some(rest) = self.restrict_all(&rest, others)? else { continue };
            let mut curved = Vec::new();
            for condition in own {
                self.meter.spend(60 * condition.size())?;
                let line = condition.as_quadratic(x).filter(|[_, _, a]| a.is_zero());
                let Some((constant, slope)) = line.and_then(|[c, b, _]| Some((c, b.ratio()?))) else {
                    curved.push(condition);
                    continue;
                };
                let (end, side) = (self.reduced(&(&constant * &-slope.pow(-1)))?, (slope < RBig::ZERO) as usize);
                // How far it lies inside another end, if that is a constant.
                let gap = |other: &Term| {
                    let gap = if side == 0 { &end - other } else { other - &end };
                    if gap.is_constant() { Some(gap) } else { as_fraction(&gap).ok()?.map(Term::from) }
                };
                for gap in ends[1 - side].iter().filter_map(gap) {
                    if self.sign(&gap)?.is_ge() {
                        continue 'cases;
                    }
                }
                match ends[side].iter().enumerate().find_map(|(rival, other)| Some((rival, gap(other)?))) {
                    Some((rival, gap)) if self.sign(&gap)?.is_gt() => ends[side][rival] = end,
                    Some(_) => {}
                    None => ends[side].push(end),
                }
            }
            let Some(next) = curved.pop() else {
                found.push((rest, ends));
                continue;
            };
            let cases = self.rewritten(&next, x, whole)?.into_iter().rev();
            waiting.extend(cases.map(|case| ([case, curved.clone()].concat(), rest.clone(), ends.clone())));
        }
        Err(unsolvable())
    }

    /// Cases that together are `g > 0`, and in which x is nearer to standing alone.
    fn rewritten(&mut self, g: &Term, x: &Draw, whole: &Region) -> Result<Cases> {
        if x.law == Law::Unknown && g.draws().len() == 1 {
            return self.by_roots(g, x, whole);
        }
        let mut carriers = Vec::from_iter(g.carriers(x));
        carriers.sort_by_key(|atom| std::cmp::Reverse(atom.term().size() + matches!(atom, Atom::Apply(..)) as u64));
        // Divisors without x go too, or they would end up under a root.
        let divisors = g.factors().map(|(atom, _)| atom).filter(|atom| matches!(atom, Atom::Apply(Function::Group, _)));
        for atom in carriers.iter().copied().chain(divisors.filter(|atom| !atom.is_constant())) {
            let (least, part) = g.by_power(atom).pop_first().unwrap_or_default();
            let rest = g.shifted(atom, -least)?;
            if least == 0 || least == 1 && !atom.is_positive() && rest == part && !rest.has(x) {
                continue;
            }
            let base = if let Atom::Apply(Function::Group, base) = atom { base.clone() } else { atom.term() };
            let is_even = atom.is_positive() || least % 2 == 0;
            return Ok(if is_even { vec![vec![rest]] } else { vec![vec![-&base, -&rest], vec![base, rest]] });
        }
        for atom in &carriers {
            let mut parts = g.by_power(atom);
            let ((power, b), c) = (parts.pop_last().unwrap_or_default(), parts.remove(&0).unwrap_or_default());
            match atom.opened().filter(|_| parts.is_empty()) {
                Some((Function::Root(degree), base)) => {
                    let gap = |b: &Term, c: &Term| {
                        Ok::<_, Diagnostic>(&b.pow(degree as i32)?.times(&base.pow(power)?)? - &c.pow(degree as i32)?)
                    };
                    let (above, below) = (gap(&b, &-&c)?, -&gap(&-&b, &c)?);
                    return Ok(vec![vec![b.clone(), -&c, above], vec![-&b, c.clone(), below], vec![b, c]]);
                }
                Some((function, argument))
                    if carriers.len() == 1 && (power == 1 || power > 2 && atom.is_positive()) =>
                {
                    let mut cases = Vec::new();
                    for side in [RBig::ONE, RBig::NEG_ONE] {
                        let Some(found) = self.inverted(&function, power, &argument, &-&c.over(&b)?, &side, whole)?
                        else {
                            return self.by_roots(g, x, whole);
                        };
                        cases.extend(found.into_iter().map(|case| [vec![&b * &side], case].concat()));
                    }
                    return Ok(cases);
                }
                _ => {}
            }
        }
        let Some([c, b, a]) = g.as_quadratic(x) else { return self.by_roots(g, x, whole) };
        let square = &b.times(&b)? - &(&a.times(&c)? * &RBig::from(4));
        let (away, root) = (&x.term() + &(&b.over(&a)? * &fraction(1, 2)), &square.sqrt()?.over(&a)? * &fraction(1, 2));
        let (right, left) = (&away - &root, -&(&away + &root));
        Ok(match square.is_zero() {
            true => vec![vec![a]],
            false => vec![
                vec![a.clone(), -&square],
                vec![a.clone(), square.clone(), right.clone()],
                vec![a.clone(), square.clone(), left.clone()],
                vec![-&a, square, right, left],
            ],
        })
    }

    /// The cases of `side × (function(argument)^power - level) > 0`, if the function can be undone.
    fn inverted(
        &mut self,
        function: &Function,
        power: i32,
        argument: &Term,
        level: &Term,
        side: &RBig,
        whole: &Region,
    ) -> Result<Option<Cases>> {
        let past = |end: Term| Ok(vec![vec![&(argument - &end) * side]]);
        let positive = [Some(Term::default()), None];
        let right_angles = [-1, 1].map(|sign| Some(Term::pi_times(&fraction(sign, 2))));
        Ok(Some(match function {
            Function::Group if power == 1 => past(level.clone())?,
            Function::Group => beyond(level, side, positive, || past(level.raised(&fraction(1, power as u64))?))?,
            Function::Exp => beyond(level, side, positive, || past(Function::Ln.of(level)?))?,
            Function::Asin => beyond(level, side, right_angles, || past(Function::Sin.of(level)?))?,
            Function::Atan => {
                beyond(level, side, right_angles, || past(Function::Sin.of(level)?.over(&level.cos()?)?))?
            }
            Function::Ln => {
                let size = Function::Exp.of(level)?;
                let sides = [argument - &size, -&(argument + &size)].map(|gap| &gap * side);
                if side.is_one() { sides.map(|gap| vec![gap]).into() } else { vec![sides.into()] }
            }
            Function::Sin => {
                let range = self.range(whole, argument)?;
                let (first, last) = ((range.low / TAU).floor() - 1.0, (range.high / TAU).ceil());
                if last - first > MOST_TURNS || last.abs() > 1e9 {
                    return Ok(None);
                }
                beyond(level, side, [-1, 1].map(|end| Some(Term::from(end))), || {
                    // Above the level within this far of a top, and below it within this far of a bottom.
                    let reach = &Term::pi_times(&fraction(1, 2)) - &(&Function::Asin.of(level)? * side);
                    let around = |turn: i64| {
                        let away = argument - &Term::pi_times(&(RBig::from(2 * turn + 1) - side * fraction(1, 2)));
                        vec![&reach + &away, &reach - &away]
                    };
                    Ok((first as i64..=last as i64).map(around).collect())
                })?
            }
            _ => return Ok(None),
        }))
    }

    /// The stretches on which a term in x alone is above 0.
    fn by_roots(&mut self, g: &Term, x: &Draw, whole: &Region) -> Result<Cases> {
        if g.draws().len() > 1 {
            return Err(unsolvable());
        }
        let (range, (top, bottom)) = (self.bounds(whole, &x.term())?[0].1, cleared(g)?);
        let (mut cuts, mut sides, polynomial) = (Vec::new(), Vec::new(), top.times(&bottom)?);
        if polynomial.is_polynomial() && !polynomial.is_zero() {
            let all = roots(&polynomial, x, &mut |work| self.meter.spend(work))?;
            for piece in 0..=all.len() {
                let [low, high] = [piece.wrapping_sub(1), piece].map(|at| all.get(at).map(|root| &root.place));
                if low.is_some_and(|low| ratio_to_f64(low) > range.high)
                    || high.is_some_and(|high| ratio_to_f64(high) < range.low)
                {
                    continue;
                } else if let Some(low) = low.filter(|_| !sides.is_empty()) {
                    let real = ratio_to_f64(low);
                    cuts.push(match all[piece - 1].is_exact {
                        true => low.clone().into(),
                        false if x.law.is_continuous() => Term::between(real.next_down(), real.next_up()),
                        false => return Err(underivable("the formula would change at a place that is no fraction")),
                    });
                }
                sides.push(polynomial.at(x, &place_between(low, high).into())?.lead() > RBig::ZERO);
            }
        } else if x.law.is_continuous() {
            let starts_above;
            (starts_above, cuts) = self.crossings(g, x, range)?;
            sides = (0..=cuts.len()).map(|piece| starts_above == (piece % 2 == 0)).collect();
        } else {
            return Err(underivable("this compares something that is no ratio of polynomials in the unknown"));
        }
        let stretch = |piece: usize| {
            let low = cuts.get(piece.wrapping_sub(1)).map(|low| &x.term() - low);
            low.into_iter().chain(cuts.get(piece).map(|high| high - &x.term())).collect()
        };
        Ok((0..sides.len()).filter(|piece| sides[*piece]).map(stretch).collect())
    }
}
