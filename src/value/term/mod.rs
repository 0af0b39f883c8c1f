//! Numbers that are not known yet: sums of products of *atoms*, with fractions for coefficients. An atom is a draw, or
//! a function of a term. Equal terms are equal numbers; equal numbers may still be different terms.

mod functions;
mod values;

pub use functions::Function;
pub use values::{holds_term, map_terms, visit_terms};

use crate::diagnostic::{Diagnostic, Failure, Result, error};
use dashu_base::Abs;
use dashu_ratio::RBig;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

/// A product of more parts than this would take seconds, and much of the memory.
const MOST_PAIRS: usize = 1_000_000;
const HIGHEST_POWER: i32 = 1_000_000;

/// How a draw is spread.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Law {
    /// The unknown of a formula, which is never integrated.
    Unknown,
    /// Evenly over all numbers: its true density stands beside it as a factor.
    Flat,
    /// From 0 to 1.
    Uniform,
    /// Around 0, with this variance.
    Normal(Term),
    /// With this shape, and a rate of 1.
    Gamma(Arc<RBig>),
    Beta(Arc<[RBig; 2]>),
    /// What the rounds of an endless loop add to a variable. At most its first two moments are known.
    Total {
        is_rising: bool,
        has_moments: bool,
    },
    /// A value of which nothing is known, not even that it is a number.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Draw {
    pub id: u32,
    pub law: Law,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    Pi,
    /// A constant between two reals, given by their bits.
    Between(u64, u64),
    Draw(Draw),
    Apply(Function, Term),
    Integral(Arc<Integral>),
}

/// One that has no closed form. A missing end is infinite.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Integral {
    pub over: Draw,
    pub body: Term,
    pub ends: [Option<Term>; 2],
    /// Where the body may have a step or a peak.
    pub marks: Vec<Term>,
}

/// Different atoms in order, each with a power other than 0.
pub type Monomial = Vec<(Atom, i32)>;
pub type Substitution = BTreeMap<Draw, Term>;

/// Different monomials in order, each with a coefficient other than 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(Arc<Vec<(Monomial, RBig)>>);

/// The script may be right, but its answer cannot be derived.
pub fn underivable(reason: impl Into<String>) -> Diagnostic {
    error(reason).because(Failure::OverBudget)
}

pub fn is_underivable(failure: &Diagnostic) -> bool {
    failure.cause == Failure::OverBudget && !failure.message.is_empty()
}

pub fn fraction(top: i64, bottom: u64) -> RBig {
    RBig::from_parts(top.into(), bottom.into())
}

impl Law {
    pub fn is_positive(&self) -> bool {
        matches!(self, Law::Uniform | Law::Gamma(_) | Law::Beta(_))
    }

    pub fn is_continuous(&self) -> bool {
        self.is_positive() || matches!(self, Law::Flat | Law::Normal(_))
    }
}

impl Draw {
    pub fn unknown(id: usize) -> Draw {
        Draw { id: id as u32, law: Law::Unknown }
    }

    pub fn term(&self) -> Term {
        self.atom().term()
    }

    pub fn atom(&self) -> Atom {
        Atom::Draw(self.clone())
    }
}

impl Integral {
    pub fn terms(&self) -> impl Iterator<Item = &Term> {
        self.ends.iter().flatten().chain(&self.marks).chain([&self.body])
    }
}

impl Atom {
    pub fn term(&self) -> Term {
        Term(Arc::new(vec![(vec![(self.clone(), 1)], RBig::ONE)]))
    }

    pub fn any_draw(&self, test: &mut dyn FnMut(&Draw) -> bool) -> bool {
        match self {
            Atom::Pi | Atom::Between(..) => false,
            Atom::Draw(draw) => test(draw),
            Atom::Apply(_, argument) => argument.any_draw(test),
            Atom::Integral(integral) => {
                integral.terms().any(|term| term.any_draw(&mut |draw| *draw != integral.over && test(draw)))
            }
        }
    }

    pub fn has(&self, draw: &Draw) -> bool {
        self.any_draw(&mut |other| other == draw)
    }

    pub fn is_constant(&self) -> bool {
        !self.any_draw(&mut |_| true)
    }

    /// Above 0, except with a chance of 0.
    pub fn is_positive(&self) -> bool {
        match self {
            Atom::Pi => true,
            Atom::Draw(draw) => draw.law.is_positive(),
            Atom::Apply(function, _) => matches!(function, Function::Exp | Function::Root(_) | Function::Gamma),
            _ => false,
        }
    }

    /// The atom as a function, and what that is applied to. A draw is a group of itself.
    pub fn opened(&self) -> Option<(Function, Term)> {
        match self {
            Atom::Draw(draw) => Some((Function::Group, draw.term())),
            Atom::Apply(function, argument) => Some((function.clone(), argument.clone())),
            _ => None,
        }
    }

    fn power_with(&self, power: i32, values: &Substitution) -> Result<Term> {
        let put = |term: &Term| term.put(values);
        match self {
            Atom::Draw(draw) if let Some(value) = values.get(draw) => value.pow(power),
            Atom::Apply(function, argument) => function.of(&put(argument)?)?.pow(power),
            Atom::Integral(integral) => {
                let [low, high] = integral.ends.each_ref().map(|end| end.as_ref().map(put).transpose());
                let marks = integral.marks.iter().filter_map(|mark| put(mark).ok()).collect();
                let (over, body) = (integral.over.clone(), put(&integral.body)?);
                Atom::Integral(Arc::new(Integral { over, body, ends: [low?, high?], marks })).term().pow(power)
            }
            _ => self.term().pow(power),
        }
    }
}

impl From<RBig> for Term {
    fn from(ratio: RBig) -> Term {
        Term::from_parts(vec![(Vec::new(), ratio)])
    }
}

impl From<i64> for Term {
    fn from(whole: i64) -> Term {
        RBig::from(whole).into()
    }
}

impl Term {
    /// Each monomial must be a part of one that a term holds.
    pub fn from_parts(mut parts: Vec<(Monomial, RBig)>) -> Term {
        parts.sort_by(|a, b| a.0.cmp(&b.0));
        parts.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            if is_same {
                kept.1 += &later.1;
            }
            is_same
        });
        parts.retain(|(_, coefficient)| !coefficient.is_zero());
        Term(Arc::new(parts))
    }

    pub fn of_monomial(monomial: Monomial) -> Term {
        Term(Arc::new(vec![(monomial, RBig::ONE)]))
    }

    pub fn sum<T: std::borrow::Borrow<Term>>(terms: impl IntoIterator<Item = T>) -> Term {
        let (mut parts, mut gathered) = (Vec::new(), 0);
        for term in terms {
            parts.extend_from_slice(term.borrow().parts());
            if parts.len() > 4 * gathered + 4_096 {
                parts = Arc::unwrap_or_clone(Term::from_parts(parts).0);
                gathered = parts.len();
            }
        }
        Term::from_parts(parts)
    }

    pub fn parts(&self) -> &[(Monomial, RBig)] {
        &self.0
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ratio(&self) -> Option<RBig> {
        match self.parts() {
            [] => Some(RBig::ZERO),
            [(monomial, coefficient)] if monomial.is_empty() => Some(coefficient.clone()),
            _ => None,
        }
    }

    /// One of its coefficients, and that of a draw if it has any. Multiples of a term all choose the same.
    pub fn lead(&self) -> RBig {
        let varying = self.0.iter().rfind(|(monomial, _)| monomial.iter().any(|(atom, _)| !atom.is_constant()));
        varying.or(self.0.last()).map_or(RBig::ONE, |(_, coefficient)| coefficient.clone())
    }

    /// The measure of work.
    pub fn size(&self) -> u64 {
        let atom = |(atom, _): &(Atom, i32)| if let Atom::Apply(_, inner) = atom { inner.size() } else { 1 };
        let part = |(monomial, coefficient): &(Monomial, RBig)| {
            1 + monomial.iter().map(atom).sum::<u64>() + super::number::bits(coefficient) as u64 / 128
        };
        self.0.iter().map(part).sum()
    }

    /// With repeats, and without those inside others.
    pub fn factors(&self) -> impl Iterator<Item = &(Atom, i32)> {
        self.0.iter().flat_map(|(monomial, _)| monomial)
    }

    /// The different atoms that hold a draw.
    pub fn carriers(&self, draw: &Draw) -> BTreeSet<&Atom> {
        self.factors().map(|(atom, _)| atom).filter(|atom| atom.has(draw)).collect()
    }

    pub fn any_draw(&self, test: &mut dyn FnMut(&Draw) -> bool) -> bool {
        self.factors().any(|(atom, _)| atom.any_draw(test))
    }

    pub fn has(&self, draw: &Draw) -> bool {
        self.any_draw(&mut |other| other == draw)
    }

    pub fn has_law(&self, test: impl Fn(&Law) -> bool) -> bool {
        self.any_draw(&mut |draw| test(&draw.law))
    }

    pub fn is_constant(&self) -> bool {
        !self.any_draw(&mut |_| true)
    }

    pub fn draws(&self) -> BTreeSet<Draw> {
        let mut draws = BTreeSet::new();
        self.any_draw(&mut |draw| !draws.contains(draw) && !draws.insert(draw.clone()));
        draws
    }

    /// Whether it is a constant plus multiples of draws by fractions.
    pub fn is_linear(&self) -> bool {
        let is_constant = |monomial: &Monomial| monomial.iter().all(|(atom, _)| atom.is_constant());
        self.0.iter().all(|(monomial, _)| matches!(monomial[..], [(Atom::Draw(_), 1)]) || is_constant(monomial))
    }

    /// Whether it is a polynomial in draws, with fractions for coefficients.
    pub fn is_polynomial(&self) -> bool {
        self.factors().all(|factor| matches!(factor, (Atom::Draw(_), 1..)))
    }

    /// The coefficient of each power of an atom.
    pub fn by_power(&self, atom: &Atom) -> BTreeMap<i32, Term> {
        let mut groups: BTreeMap<i32, Vec<_>> = BTreeMap::new();
        for (monomial, coefficient) in self.parts() {
            let mut rest = monomial.clone();
            let power = monomial.iter().position(|(other, _)| other == atom).map_or(0, |at| rest.remove(at).1);
            groups.entry(power).or_default().push((rest, coefficient.clone()));
        }
        groups.into_iter().map(|(power, parts)| (power, Term::from_parts(parts))).collect()
    }

    /// The coefficient of each product of the atoms that pass a test.
    pub fn grouped(&self, test: impl Fn(&Atom) -> bool) -> BTreeMap<Monomial, Term> {
        let mut groups: BTreeMap<Monomial, Vec<_>> = BTreeMap::new();
        for (monomial, coefficient) in self.parts() {
            let (own, rest) = monomial.iter().cloned().partition(|(atom, _)| test(atom));
            groups.entry(own).or_default().push((rest, coefficient.clone()));
        }
        groups.into_iter().map(|(own, parts)| (own, Term::from_parts(parts))).collect()
    }

    /// `[c, b, a]`, if this is `c + b x + a x²`.
    pub fn as_quadratic(&self, x: &Draw) -> Option<[Term; 3]> {
        let mut parts = self.by_power(&x.atom());
        let found = [0, 1, 2].map(|power| parts.remove(&power).unwrap_or_default());
        Some(found).filter(|found| parts.is_empty() && !found.iter().any(|part| part.has(x)))
    }

    /// The product, unless it would be enormous.
    pub fn times(&self, other: &Term) -> Result<Term> {
        if self.0.len().saturating_mul(other.0.len()) > MOST_PAIRS {
            return Err(underivable("the algebra for this grows too long"));
        }
        Ok(self * other)
    }

    pub fn over(&self, divisor: &Term) -> Result<Term> {
        let [(monomial, coefficient)] = divisor.parts() else { return self.times(&divisor.pow(-1)?) };
        // Atom by atom, so that a group cancels before it is multiplied out.
        monomial.iter().try_fold(self * &coefficient.pow(-1), |so_far, (atom, power)| so_far.shifted(atom, -power))
    }

    pub fn pow(&self, power: i32) -> Result<Term> {
        let too_high = || underivable("this power is too high to be followed");
        match self.parts() {
            _ if power == 1 => Ok(self.clone()),
            [] if power < 0 => Err(underivable("this has a pole, and so may have no mean")),
            [] => Ok(Term::from((power == 0) as i64)),
            [(monomial, coefficient)] => {
                let raise = |(atom, own): &(Atom, i32)| {
                    Some((atom.clone(), own.checked_mul(power).filter(|raised| raised.abs() <= HIGHEST_POWER)?))
                };
                let powers = monomial.iter().map(raise).collect::<Option<_>>().ok_or_else(too_high)?;
                if super::number::bits(coefficient).saturating_sub(2) as u64 * power.unsigned_abs() as u64 > 1 << 20 {
                    return Err(too_high());
                }
                Ok(&functions::product(powers)? * &coefficient.pow(power as isize))
            }
            _ if power.unsigned_abs() > 2_000 => Err(too_high()),
            _ if power < 0 => {
                let lead = self.lead();
                let group = Atom::Apply(Function::Group, self * &lead.pow(-1));
                Ok(&Term::of_monomial(vec![(group, power)]) * &lead.pow(power as isize))
            }
            // By the binomial theorem, with the first part against all the rest.
            [first, rest @ ..] => {
                let (first, rest) = (Term(Arc::new(vec![first.clone()])), Term(Arc::new(rest.to_vec())));
                let (mut parts, mut raised, mut pairs) = (Vec::new(), Term::from(1), 0);
                for own in 0..=power {
                    parts.push(first.pow(power - own)?.times(&raised)?);
                    pairs += raised.0.len() * rest.0.len();
                    if own < power {
                        raised = &raised.times(&rest)? * &fraction((power - own).into(), own as u64 + 1);
                    }
                    if pairs > 2 * MOST_PAIRS && own + 1 < power {
                        return Err(too_high());
                    }
                }
                Ok(Term::sum(parts))
            }
        }
    }

    /// With these draws replaced, all at once.
    pub fn put(&self, values: &Substitution) -> Result<Term> {
        let changes = |atom: &Atom| atom.any_draw(&mut |draw| values.contains_key(draw));
        if !self.factors().any(|(atom, _)| changes(atom)) {
            return Ok(self.clone());
        }
        let (mut known, mut parts) = (BTreeMap::<(Atom, i32), Term>::new(), Vec::new());
        for (own, mut part) in self.grouped(changes) {
            for (atom, power) in own {
                let lower = [power - 1, 1].map(|power| known.get(&(atom.clone(), power)));
                let value = match (known.get(&(atom.clone(), power)), lower) {
                    (Some(value), _) => value.clone(),
                    (_, [Some(lower), Some(base)]) if power > 1 => lower.times(base)?,
                    _ => atom.power_with(power, values)?,
                };
                if power > 1 && !known.contains_key(&(atom.clone(), 1)) {
                    known.insert((atom.clone(), 1), atom.power_with(1, values)?);
                }
                part = part.times(&value)?;
                known.insert((atom, power), value);
            }
            parts.push(part);
        }
        Ok(Term::sum(parts))
    }

    pub fn at(&self, draw: &Draw, value: &Term) -> Result<Term> {
        self.put(&[(draw.clone(), value.clone())].into())
    }

    /// The derivative.
    pub fn slope(&self, x: &Draw) -> Result<Term> {
        let mut parts = Vec::new();
        for atom in self.carriers(x) {
            let inner = match atom {
                Atom::Draw(_) => Term::from(1),
                Atom::Apply(function, argument) => function.slope_at(argument)?.times(&argument.slope(x)?)?,
                _ => return Err(underivable("this comparison is too tangled to follow")),
            };
            for (power, part) in self.by_power(atom).into_iter().filter(|(power, _)| *power != 0) {
                let lower = functions::product(vec![(atom.clone(), power - 1)])?;
                parts.push(&part.times(&lower)?.times(&inner)? * &RBig::from(power));
            }
        }
        Ok(Term::sum(parts))
    }

    /// The same times a power of one of its atoms, which cancels with a group that it divides by.
    pub fn shifted(&self, atom: &Atom, by: i32) -> Result<Term> {
        let shift = |(power, part): (i32, Term)| part.times(&functions::product(vec![(atom.clone(), power + by)])?);
        Ok(Term::sum(self.by_power(atom).into_iter().map(shift).collect::<Result<Vec<_>>>()?))
    }

    /// A multiple of it by a fraction above 0, which is the same for all such multiples.
    pub fn normalised(&self) -> Term {
        let lead = self.lead().abs();
        if lead.is_one() { self.clone() } else { self * &lead.pow(-1) }
    }
}

impl Add for &Term {
    type Output = Term;
    fn add(self, other: &Term) -> Term {
        Term::from_parts([self.parts(), other.parts()].concat())
    }
}

impl Sub for &Term {
    type Output = Term;
    fn sub(self, other: &Term) -> Term {
        let negated = other.0.iter().map(|(monomial, coefficient)| (monomial.clone(), -coefficient));
        Term::from_parts(self.0.iter().cloned().chain(negated).collect())
    }
}

impl Neg for &Term {
    type Output = Term;
    fn neg(self) -> Term {
        self * &RBig::NEG_ONE
    }
}

impl Mul<&RBig> for &Term {
    type Output = Term;
    fn mul(self, factor: &RBig) -> Term {
        let parts = self.0.iter().filter(|_| !factor.is_zero());
        Term(Arc::new(parts.map(|(monomial, coefficient)| (monomial.clone(), coefficient * factor)).collect()))
    }
}

impl Mul for &Term {
    type Output = Term;
    fn mul(self, other: &Term) -> Term {
        let (long, short) = if self.0.len() < other.0.len() { (other, self) } else { (self, other) };
        let row = |(left, factor): &(Monomial, RBig)| {
            let mut parts = Vec::with_capacity(long.0.len());
            for (right, coefficient) in long.parts() {
                let powers = functions::gathered([&left[..], right].concat());
                if left.is_empty() || right.is_empty() || functions::is_plain(&powers) {
                    parts.push((powers, coefficient * factor));
                } else {
                    let product = functions::product(powers.clone()).unwrap_or_else(|_| Term::of_monomial(powers));
                    parts.extend_from_slice((&product * &(coefficient * factor)).parts());
                }
            }
            // In no order yet, which `sum` does not need.
            Term(Arc::new(parts))
        };
        Term::sum(short.0.iter().map(row))
    }
}
