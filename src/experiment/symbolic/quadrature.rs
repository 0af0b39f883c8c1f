//! Integrals that have no closed form, by the tanh-sinh rule of Takahasi and Mori. The step is halved until two results
//! agree, so this error is estimated, and not proved. Two steps can agree and both miss a peak or a far pole, so the
//! shape of what is integrated is checked before any of it is sampled.

use super::Algebra;
use super::interval::{Compiled, Interval, Place};
use super::region::Region;
use crate::diagnostic::Result;
use crate::value::polynomial::cleared;
use crate::value::roots::roots;
use crate::value::term::{Atom, Draw, Function, Integral, Law, Term, fraction, underivable};
use dashu_ratio::RBig;
use std::f64::consts::PI;
use std::sync::Arc;

const MOST_NESTED: u32 = 2;
/// The rule's own variable runs this far each way, which comes within 1e-37 of an end.
const REACH: f64 = 4.0;

pub struct Integrand {
    over: u32,
    body: Compiled,
    ends: [Option<Compiled>; 2],
    marks: Vec<Compiled>,
}

/// How deeply the integrals in a term are nested, apart from those that are constants.
fn depth(term: &Term) -> u32 {
    let of_atom = |(atom, _): &(Atom, i32)| match atom {
        Atom::Apply(_, argument) => depth(argument),
        Atom::Integral(integral) if !atom.is_constant() => u32::MAX - integral.over.id,
        _ => 0,
    };
    term.factors().map(of_atom).max().unwrap_or(0)
}

impl Integrand {
    pub fn work(&self, nodes: u64) -> u64 {
        nodes * (1 + self.marks.len() as u64) * (20 + self.body.work(nodes))
    }

    pub fn sum(&self, place: &mut Place) -> Interval {
        let Some(step) = place.step else { return Interval::ALL };
        let mut end = |side: usize, far: f64| self.ends[side].as_ref().map_or(far, |end| end.at(place).middle());
        let (low, high) = (end(0, f64::NEG_INFINITY), end(1, f64::INFINITY));
        let marks = self.marks.iter().map(|mark| mark.at(place).middle());
        let mut cuts: Vec<f64> = marks.filter(|mark| low < *mark && *mark < high).chain([low, high]).collect();
        cuts.extend((cuts.len() == 2 && low.is_infinite() && high.is_infinite()).then_some(0.0));
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let halves = cuts.windows(2).flat_map(|ends| [false, true].map(|is_upper| (ends[0], ends[1], is_upper)));
        let sum = halves.map(|(a, b, is_upper)| self.half(place, step, [a, b], is_upper)).reduce(Interval::plus);
        if low.is_nan() || high.is_nan() { Interval::ALL } else { sum.unwrap_or(Interval::point(0.0)) }
    }

    /// Goes from the middle of a stretch towards one end, for as long as reals can tell the samples from noise.
    fn half(&self, place: &mut Place, step: f64, [a, b]: [f64; 2], is_upper: bool) -> Interval {
        let (mut middle, mut radius, mut left_out) = (0.0, 0.0, f64::INFINITY);
        let (mut last, mut is_lost, is_endless) = (Interval::ALL, false, is_upper && (b - a).is_infinite());
        for node in 0..=(REACH / step) as u32 {
            let u = f64::from(node) * step;
            let (near, speed) = (libm::exp(-PI * libm::sinh(u)), step * PI * libm::cosh(u));
            // The place, the width that it stands for, and the length beyond it.
            let (x, width, beyond) = if a.is_finite() && b.is_finite() {
                let gap = (b - a) * near / (1.0 + near);
                (if is_upper { b - gap } else { a + gap }, gap * speed / (1.0 + near), gap)
            } else {
                let gap = if is_upper { near.sqrt().recip() } else { near.sqrt() };
                (if a.is_finite() { a + gap } else { b - gap }, gap * speed / 2.0, gap)
            };
            if !is_lost {
                place.bounds.push((self.over, Interval::point(x)));
                let height = self.body.at(place);
                place.bounds.pop();
                let noise = height.high - height.low;
                is_lost = node > 0 && (x <= a || x >= b || !noise.is_finite() || noise * width > left_out && u > 2.0);
                if !is_lost {
                    // Towards a finite end, the last height stands for those that are lost.
                    let doubt = if is_endless || node == 0 {
                        height.size()
                    } else {
                        noise + (height.middle() - last.middle()).abs()
                    };
                    (last, left_out) = (height, 4.0 * doubt * beyond);
                }
            }
            let width = if node == 0 {
                width / 2.0
            } else if is_lost && is_endless {
                0.0
            } else {
                width
            };
            middle += last.middle() * width;
            radius += ((last.high - last.low) / 2.0 + 8.0 * f64::EPSILON * last.size()) * width;
        }
        let found = Interval { low: middle - radius - left_out, high: middle + radius + left_out };
        if found.low <= found.high { found } else { Interval::ALL }
    }
}

impl Algebra<'_, '_> {
    pub fn integrand(&mut self, integral: &Integral) -> Result<Integrand> {
        let [low, high] = integral.ends.each_ref().map(|end| end.as_ref().map(|end| self.compile(end)).transpose());
        let marks = integral.marks.iter().map(|mark| self.compile(mark)).collect::<Result<_>>()?;
        Ok(Integrand { over: integral.over.id, body: self.compile(&integral.body)?, ends: [low?, high?], marks })
    }

    pub fn quadrature(&mut self, integral: &Arc<Integral>) -> Result<Interval> {
        if let Some(known) = self.known.integrals.get(integral) {
            return Ok(*known);
        }
        let (integrand, mut last) = (self.integrand(integral)?, f64::NAN);
        for level in 3..=if depth(&integral.body) == 0 { 10 } else { 6 } {
            self.meter.spend(integrand.work((2.0 * REACH) as u64 * (1 << level)))?;
            let found = integrand.sum(&mut Place { bounds: Vec::new(), step: Some(1.0 / f64::from(1 << level)) });
            let change = (found.middle() - last).abs();
            if change <= 1e-12 * found.size() + (found.high - found.low) {
                let found = Interval { low: found.low - change, high: found.high + change };
                self.known.integrals.insert(integral.clone(), found);
                return Ok(found);
            }
            last = found.middle();
        }
        Err(underivable("an integral that has no formula does not settle"))
    }

    /// An integral as an atom. A payoff that `may_be_infinite` must be shown not to be.
    pub fn unsolved(
        &mut self,
        body: &Term,
        x: &Draw,
        region: &Region,
        ends: &[Option<Term>; 2],
        may_be_infinite: bool,
    ) -> Result<Term> {
        let nested = 1 + ends.iter().flatten().chain([body]).map(depth).max().unwrap_or(0);
        if nested > MOST_NESTED {
            return Err(underivable("this needs more than two nested integrals that have no formula"));
        }
        let mut marks = match &x.law {
            Law::Gamma(shape) => vec![Term::from((**shape).clone())],
            Law::Beta(shapes) => vec![Term::from(&shapes[0] / (&shapes[0] + &shapes[1]))],
            _ => Vec::new(),
        };
        self.mark(body, x, ends, &mut marks)?;
        let mut inner = Vec::new();
        for mark in std::collections::BTreeSet::from_iter(marks) {
            let sides = [ends[0].as_ref().map(|low| &mark - low), ends[1].as_ref().map(|high| high - &mark)];
            inner.extend(self.restrict_all(region, sides.into_iter().flatten())?.map(|_| mark));
        }
        if may_be_infinite {
            self.check_finite(body, x, ends, &inner)?;
        }
        let over = Draw { id: u32::MAX - nested, law: x.law.clone() };
        let body = body.at(x, &over.term())?;
        Ok(Atom::Integral(Arc::new(Integral { over, body, ends: ends.clone(), marks: inner })).term())
    }

    /// Finds where a function's argument passes 0 or turns. The rule crowds its samples there.
    fn mark(&mut self, term: &Term, x: &Draw, ends: &[Option<Term>; 2], marks: &mut Vec<Term>) -> Result<()> {
        for atom in term.carriers(x) {
            let Atom::Apply(function, argument) = atom else { continue };
            self.mark(argument, x, ends, marks)?;
            let only_rises_or_falls = || argument.grouped(|atom| atom.has(x)).keys().map(Vec::len).sum::<usize>() == 1;
            match argument.as_quadratic(x) {
                // An exponential has no step where it passes 1.
                Some([_, _, a]) if a.is_zero() && *function == Function::Exp => {}
                Some([c, b, a]) if a.is_zero() => marks.push(-&c.over(&b)?),
                Some([_, b, a]) => marks.push(&b.over(&a)? * &fraction(-1, 2)),
                None if !matches!(function, Function::Exp | Function::Group) || only_rises_or_falls() => {}
                None => {
                    let hidden = || underivable("a hidden peak cannot be ruled out in an integral that has no formula");
                    if argument.draws().len() > 1 {
                        return Err(hidden());
                    }
                    let (slope, _) = cleared(&argument.slope(x)?)?;
                    if slope.is_polynomial() && !slope.is_zero() {
                        let turns = roots(&slope, x, &mut |work| self.meter.spend(work))?;
                        marks.extend(turns.into_iter().map(|turn| Term::from(turn.place)));
                        continue;
                    }
                    let mut end = |side: usize| {
                        ends[side]
                            .as_ref()
                            .filter(|end| end.is_constant())
                            .map_or(Ok(Interval::ALL), |end| self.interval(end))
                    };
                    let range = Interval { low: end(0)?.low, high: end(1)?.high };
                    marks.extend(Self::attempt(self.crossings(&argument.slope(x)?, x, range))?.ok_or_else(hidden)?.1);
                }
            }
        }
        Ok(())
    }

    /// Decides by the order of each pole and by the growth far out, and never by sampling.
    fn check_finite(&mut self, body: &Term, x: &Draw, ends: &[Option<Term>; 2], marks: &[Term]) -> Result<()> {
        let refuse = |what: &str| Err(underivable(format!("this may have no mean: {what}")));
        if ends.iter().flatten().chain([body]).any(|term| term.any_draw(&mut |other| other != x)) || depth(body) > 0 {
            return refuse("it has no bound, and no formula shows its integral to be finite");
        }
        for (monomial, _) in body.parts() {
            for point in ends.iter().flatten().chain(marks) {
                let mut order = RBig::ZERO;
                for (atom, power) in monomial.iter().filter(|(atom, _)| atom.has(x)) {
                    let (base, share) = match atom.opened() {
                        Some((Function::Root(degree), base)) => (base, fraction((*power).into(), degree.into())),
                        Some((Function::Group, base)) => (base, (*power).into()),
                        Some((Function::Exp, growth)) if Self::attempt(growth.at(x, point))?.is_some() => continue,
                        Some((Function::Ln, base)) if *power > 0 && base.is_polynomial() => continue,
                        Some((Function::Exp, _)) => return refuse("it has a pole"),
                        _ => (atom.term(), (*power).into()),
                    };
                    let Some(value) = Self::attempt(base.at(x, point))? else { return refuse("it has a pole") };
                    if self.sign(&value)?.is_eq() {
                        let slope = Self::attempt(base.slope(x).and_then(|slope| slope.at(x, point)))?;
                        let is_simple = slope.map_or(Ok(false), |slope| self.sign(&slope).map(|sign| sign.is_ne()))?;
                        order += if is_simple || *power > 0 && base.is_polynomial() {
                            share
                        } else {
                            share.min(RBig::ZERO) * RBig::from(u32::MAX)
                        };
                    }
                }
                if order <= RBig::NEG_ONE {
                    return refuse("it has a pole");
                }
            }
            for side in [0, 1].into_iter().filter(|side| ends[*side].is_none()) {
                let mut falls = false;
                for (atom, _) in monomial.iter().filter(|(atom, _)| atom.has(x)) {
                    match atom.opened() {
                        Some((Function::Exp, growth)) if growth.carriers(x).len() == 1 => {
                            let (degree, lead) = growth.by_power(&x.atom()).pop_last().unwrap_or_default();
                            let lead = if side == 0 && degree % 2 == 1 { -&lead } else { lead };
                            falls = degree > 0 && self.sign(&lead)?.is_lt();
                        }
                        Some((Function::Below(_) | Function::Sin | Function::Atan, _)) => {}
                        Some((_, base)) if base.carriers(x).iter().all(|inner| matches!(inner, Atom::Draw(_))) => {}
                        _ => return refuse("it may grow faster than its chance falls"),
                    }
                }
                if !falls {
                    return refuse("it may grow faster than its chance falls");
                }
            }
        }
        Ok(())
    }
}
