//! Every value that a term can have while its draws keep within bounds, in reals that are rounded outwards.

use super::Algebra;
use crate::chance::odds::Ordered;
use crate::diagnostic::Result;
use crate::value::curves;
use crate::value::number::ratio_to_f64;
use crate::value::term::{Atom, Draw, Function, Law, Term, underivable};
use special::{Beta, Gamma};
use std::f64::consts::{FRAC_PI_2, TAU};

/// What one operation or one function of `libm` may be off by, as a share.
const ROUNDING: f64 = 2.0 * f64::EPSILON;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The bounds of draws, by their ids.
pub type Bounds = Vec<(u32, Interval)>;

impl Interval {
    pub const ALL: Interval = Interval { low: f64::NEG_INFINITY, high: f64::INFINITY };

    pub fn point(at: f64) -> Interval {
        Interval { low: at, high: at }
    }

    /// Leaves 0 as it is, so that a square stays a square.
    fn outwards(low: f64, high: f64, share: f64) -> Interval {
        let (low, high) = (low.min(f64::MAX), high.max(f64::MIN));
        Interval { low: low * (1.0 - share.copysign(low)), high: high * (1.0 + share.copysign(high)) }
    }

    fn rounded(low: f64, high: f64) -> Interval {
        if low.is_nan() || high.is_nan() { Interval::ALL } else { Interval::outwards(low, high, ROUNDING) }
    }

    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub fn size(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// Whether it is above 0, if all of it is on one side.
    pub fn side(self) -> Option<bool> {
        (self.low > 0.0 || self.high < 0.0).then_some(self.low > 0.0)
    }

    pub fn plus(self, other: Interval) -> Interval {
        Interval::rounded(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, other: Interval) -> Interval {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [a, b] = [self.low, self.high].map(|end| [product(end, other.low), product(end, other.high)]);
        Interval::rounded(a[0].min(a[1]).min(b[0].min(b[1])), a[0].max(a[1]).max(b[0].max(b[1])))
    }

    fn abs(self) -> Interval {
        Interval { low: self.low.max(-self.high).max(0.0), high: self.size() }
    }

    fn pow(self, power: i32) -> Interval {
        let Interval { low, high } = if power % 2 == 0 { self.abs() } else { self };
        let raised = |end: f64| if power == 2 { end * end } else { libm::pow(end, power.into()) };
        match power {
            1 => self,
            0.. => Interval::rounded(raised(low), raised(high)),
            _ if low >= 0.0 => Interval::rounded(raised(high.abs()), raised(low.abs())),
            _ if high <= 0.0 => Interval::rounded(raised(-high.abs()), raised(low)),
            _ => Interval::ALL,
        }
    }

    fn apply(self, function: &Function) -> Interval {
        let rising = |[least, most]: [f64; 2], of: &dyn Fn(f64) -> f64, share: f64| {
            let [low, high] = [self.low, self.high].map(|end| of(end.clamp(least, most)));
            if low.is_nan() || high.is_nan() { Interval::ALL } else { Interval::outwards(low, high, share) }
        };
        let (all, positive) = ([f64::NEG_INFINITY, f64::INFINITY], [0.0, f64::INFINITY]);
        match function {
            Function::Group => self,
            Function::Root(2) => rising(positive, &f64::sqrt, ROUNDING),
            Function::Root(degree) => rising(positive, &|x| libm::pow(x, 1.0 / f64::from(*degree)), 1e-14),
            Function::Exp => {
                let found = rising(all, &libm::exp, ROUNDING);
                Interval { high: found.high.max(f64::MIN_POSITIVE), ..found }
            }
            Function::Ln => Interval::rounded(libm::log(self.abs().low), libm::log(self.size())),
            Function::Asin => rising([-1.0, 1.0], &libm::asin, ROUNDING),
            Function::Atan => rising(all, &libm::atan, ROUNDING),
            Function::Sin => {
                let turns = |end: f64, top: f64| (end - top) / TAU;
                let passes = |top| (turns(self.low, top) - 1e-9).ceil() <= turns(self.high, top) + 1e-9;
                let (a, b) = (libm::sin(self.low), libm::sin(self.high));
                let low = if passes(-FRAC_PI_2) { -1.0 } else { a.min(b) };
                Interval::rounded(low, if passes(FRAC_PI_2) { 1.0 } else { a.max(b) })
            }
            Function::Below(Law::Gamma(shape)) => rising([0.0, 1e100], &|x| x.inc_gamma(ratio_to_f64(shape)), 1e-12),
            Function::Below(Law::Beta(shapes)) => {
                let [a, b] = shapes.each_ref().map(ratio_to_f64);
                rising([0.0, 1.0], &|x| x.inc_beta(a, b, a.ln_beta(b)), 1e-12)
            }
            Function::Below(_) => rising(all, &curves::normal_cdf, ROUNDING * (2.0 + self.size().min(40.0).powi(2))),
            Function::Gamma | Function::Moment => Interval::ALL,
        }
    }
}

/// A term with its constants worked out.
pub struct Compiled {
    atoms: Vec<Node>,
    parts: Vec<(Interval, Vec<(usize, i32)>)>,
    /// The work of one evaluation.
    pub size: u64,
}

enum Node {
    Draw(u32),
    Apply(Function, Compiled),
    Integral(Box<super::quadrature::Integrand>),
}

/// Where a term is evaluated. Without a step for its rule, an integral may be anything.
#[derive(Default)]
pub struct Place {
    pub bounds: Bounds,
    pub step: Option<f64>,
}

impl Compiled {
    pub fn at(&self, place: &mut Place) -> Interval {
        let value = |node: &Node| match node {
            Node::Draw(id) => place.bounds.iter().rfind(|(own, _)| own == id).map_or(Interval::ALL, |found| found.1),
            Node::Apply(function, argument) => argument.at(place).apply(function),
            Node::Integral(integrand) => integrand.sum(place),
        };
        let values: smallvec::SmallVec<[Interval; 8]> = self.atoms.iter().map(value).collect();
        let part = |(coefficient, powers): &(Interval, Vec<(usize, i32)>)| {
            powers.iter().fold(*coefficient, |product, &(atom, power)| product.times(values[atom].pow(power)))
        };
        self.parts.iter().map(part).reduce(Interval::plus).unwrap_or(Interval::point(0.0))
    }

    /// The work of one evaluation, if each integral takes so many of its own.
    pub fn work(&self, nodes: u64) -> u64 {
        let inner = |node: &Node| match node {
            Node::Draw(_) => 0,
            Node::Apply(_, argument) => 8 + argument.work(nodes),
            Node::Integral(integrand) => integrand.work(nodes),
        };
        self.size + self.atoms.iter().map(inner).sum::<u64>()
    }
}

impl Algebra<'_, '_> {
    pub fn interval(&mut self, constant: &Term) -> Result<Interval> {
        let found = self.estimate(constant, 1e-17)?;
        let [low, high] = [&found.middle - &found.radius, &found.middle + &found.radius].map(|end| ratio_to_f64(&end));
        let is_exact =
            found.radius.is_zero() && dashu_ratio::RBig::try_from(low).is_ok_and(|real| real == found.middle);
        Ok(if is_exact { Interval::point(low) } else { Interval { low: low.next_down(), high: high.next_up() } })
    }

    pub fn compile(&mut self, term: &Term) -> Result<Compiled> {
        self.meter.spend(30 * term.size())?;
        let (mut atoms, mut parts) = (Ordered::<Atom, ()>::default(), Vec::new());
        // A polynomial that multiplies a function is added up first, as it may be near 0 just where that is unsure.
        for (functions, polynomial) in term.grouped(|atom| !atom.is_constant() && !matches!(atom, Atom::Draw(_))) {
            let mut groups = polynomial.grouped(|atom| !atom.is_constant());
            if groups.len() > 1 && !functions.is_empty() {
                groups = [(vec![(Atom::Apply(Function::Group, polynomial), 1)], Term::from(1))].into();
            }
            for (monomial, coefficient) in groups {
                let factors = monomial.into_iter().chain(functions.iter().cloned());
                let powers = Vec::from_iter(factors.map(|(atom, power)| (atoms.insert_full(atom, ()).0, power)));
                parts.push((self.interval(&coefficient)?, powers));
            }
        }
        let node = |atom: Atom| match atom {
            Atom::Draw(draw) => Ok(Node::Draw(draw.id)),
            Atom::Apply(function, argument) => Ok(Node::Apply(function, self.compile(&argument)?)),
            Atom::Integral(integral) => Ok(Node::Integral(Box::new(self.integrand(&integral)?))),
            _ => unreachable!("the constants are in the coefficients"),
        };
        let size = parts.iter().map(|(_, powers)| 1 + 3 * powers.len() as u64).sum();
        Ok(Compiled { atoms: atoms.into_keys().map(node).collect::<Result<_>>()?, parts, size })
    }

    /// The places within a range at which a term in one draw changes its sign, and whether it starts above 0.
    /// A stretch is passed over only once intervals have shown that it holds no root.
    pub fn crossings(&mut self, term: &Term, x: &Draw, range: Interval) -> Result<(bool, Vec<Term>)> {
        let unclear = || underivable("it cannot be told where this comparison changes from true to false");
        let (value, slope) = (self.compile(term)?, self.compile(&term.slope(x)?)?);
        let over = |of: &Compiled, within: Interval| of.at(&mut Place { bounds: vec![(x.id, within)], step: None });
        let (mut waiting, mut cuts, mut sides, mut known_to) = (vec![range], Vec::new(), Vec::new(), range.low);
        for _ in 0..20_000 {
            let Some(within @ Interval { low, high }) = waiting.pop() else {
                return sides
                    .first()
                    .filter(|_| known_to == range.high || range.high - known_to < 1e-11)
                    .map(|first| (*first, cuts))
                    .ok_or_else(unclear);
            };
            self.meter.spend(3 * value.work(0) + slope.work(0))?;
            let by_ends = || {
                let (steepness, [left, right]) =
                    (over(&slope, within), [low, high].map(|end| over(&value, Interval::point(end)).side()));
                left.filter(|_| left == right && steepness.side().is_some() && steepness.size().is_finite())
            };
            if let Some(side) = over(&value, within).side().or_else(by_ends) {
                if known_to != low && low - known_to > 1e-11 * low.abs().max(1.0) {
                    break;
                }
                cuts.extend(sides.last().is_some_and(|last| *last != side).then(|| Term::between(known_to, low)));
                sides.push(side);
                known_to = high;
            } else if high - low > 1e-14 * low.abs().min(high.abs()).max(1.0) {
                let far = |end: f64| 2.0 * end.abs() + 1.0;
                let middle = match (low.is_finite(), high.is_finite()) {
                    (true, true) => within.middle(),
                    (true, false) => far(low),
                    (false, true) => -far(high),
                    _ => 0.0,
                };
                if middle.abs() > 1e12 {
                    break;
                }
                waiting.extend([Interval { low: middle, high }, Interval { low, high: middle }]);
            }
        }
        Err(unclear())
    }
}
