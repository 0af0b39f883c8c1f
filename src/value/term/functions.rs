//! Functions of terms, and the identities that give most equal numbers one form, so that they cancel.

use super::{Atom, Law, Monomial, Term, fraction, underivable};
use crate::diagnostic::Result;
use dashu_base::{Abs, UnsignedAbs};
use dashu_int::UBig;
use dashu_ratio::RBig;

/// A power with a larger denominator goes by way of `exp` and `ln`.
const HIGHEST_ROOT: u32 = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Function {
    /// Brackets around a sum, which only ever has a negative power.
    Group,
    /// Of a number that is not negative.
    Root(u32),
    Exp,
    /// Of the absolute value.
    Ln,
    Sin,
    Asin,
    Atan,
    /// Euler's, of a fraction.
    Gamma,
    /// The chance that a draw is below this. A normal law is the standard one.
    Below(Law),
    /// In a weight, marks the part that is a moment of a `Law::Total`. Its power is the order.
    Moment,
}

/// Adds the powers of equal atoms.
pub(super) fn gathered(mut powers: Monomial) -> Monomial {
    powers.sort_by(|a, b| a.0.cmp(&b.0));
    powers.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        kept.1 = kept.1.saturating_add(if is_same { later.1 } else { 0 });
        is_same
    });
    powers.retain(|(_, power)| *power != 0);
    powers
}

/// How many whole powers of its argument to take out of a power of a root.
fn wholes(degree: u32, argument: &Term, power: i32) -> i32 {
    if argument.parts().len() == 1 { power.div_euclid(degree as i32) } else { power / degree as i32 }
}

pub(super) fn is_plain(powers: &Monomial) -> bool {
    let mut has_exp = false;
    powers.iter().all(|(atom, power)| match atom {
        Atom::Apply(Function::Exp, _) => *power == 1 && !std::mem::replace(&mut has_exp, true),
        Atom::Apply(Function::Root(degree), argument) => wholes(*degree, argument, *power) == 0,
        Atom::Apply(Function::Group, _) => *power < 0,
        _ => true,
    })
}

/// With one `exp` at most, no whole power of a root, and a group only as a divisor.
pub(super) fn product(powers: Monomial) -> Result<Term> {
    let powers = gathered(powers);
    if is_plain(&powers) {
        return Ok(Term::of_monomial(powers));
    }
    let (mut plain, mut growth, mut rest) = (Vec::new(), Term::default(), Term::from(1));
    for (atom, power) in powers {
        match &atom {
            Atom::Apply(Function::Exp, argument) => growth = &growth + &(argument * &RBig::from(power)),
            Atom::Apply(Function::Group, argument) if power > 0 => rest = rest.times(&argument.pow(power)?)?,
            Atom::Apply(Function::Root(degree), argument) => {
                let whole = wholes(*degree, argument, power);
                rest = rest.times(&argument.pow(whole)?)?;
                plain.push((atom.clone(), power - whole * *degree as i32));
            }
            _ => plain.push((atom, power)),
        }
    }
    Term::of_monomial(gathered(plain)).times(&rest)?.times(&Function::Exp.of(&growth)?)
}

/// The small primes of a fraction's size with their powers, and then whatever is left above and below.
fn primes(ratio: &RBig) -> Vec<(UBig, i32)> {
    let mut found = Vec::new();
    for (mut left, sign) in [(ratio.numerator().unsigned_abs(), 1), (ratio.denominator().clone(), -1)] {
        for prime in 2..1_000u32 {
            if left.is_one() {
                break;
            } else if &left % prime == 0 {
                found.push((prime.into(), sign * left.remove(&prime.into()).unwrap_or(0) as i32));
            }
        }
        found.extend((!left.is_one()).then_some((left, sign)));
    }
    found
}

impl Term {
    pub fn pi_times(ratio: &RBig) -> Term {
        &Atom::Pi.term() * ratio
    }

    /// Any power of a number that is not negative.
    pub fn raised(&self, power: &RBig) -> Result<Term> {
        match (i32::try_from(power.numerator()), u32::try_from(power.denominator())) {
            (Ok(top), Ok(1)) => self.pow(top),
            (Ok(top), Ok(degree @ ..=HIGHEST_ROOT)) => Function::Root(degree).of(self)?.pow(top),
            _ => Function::Exp.of(&(&Function::Ln.of(self)? * power)),
        }
    }

    pub fn sqrt(&self) -> Result<Term> {
        Function::Root(2).of(self)
    }

    pub fn cos(&self) -> Result<Term> {
        Function::Sin.of(&(self + &Term::pi_times(&fraction(1, 2))))
    }

    /// `sqrt(1 - x²)`
    fn other_side(&self) -> Result<Term> {
        (&Term::from(1) - &self.pow(2)?).sqrt()
    }
}

impl Function {
    pub fn normal_below() -> Function {
        Function::Below(Law::Normal(Term::from(1)))
    }

    fn bare(&self, argument: impl Into<Term>) -> Term {
        Atom::Apply(self.clone(), argument.into()).term()
    }

    pub fn of(&self, x: &Term) -> Result<Term> {
        let is_negated = || x.lead() < RBig::ZERO;
        match self {
            Function::Group => Ok(x.clone()),
            Function::Root(degree) => root(*degree, x),
            Function::Exp => exp(x),
            Function::Ln => ln(x),
            Function::Sin => sin(x),
            Function::Asin | Function::Atan if is_negated() => Ok(-&self.of(&-x)?),
            Function::Asin | Function::Atan if x.is_constant() => {
                for angle in [0, 2, 3, 4, 6].map(|twelfths| Term::pi_times(&fraction(twelfths, 12))) {
                    if sin(&angle)? == if *self == Function::Asin { x.clone() } else { x * &angle.cos()? } {
                        return Ok(angle);
                    }
                }
                Ok(self.bare(x.clone()))
            }
            Function::Gamma => gamma(&x.ratio().unwrap_or_default()),
            Function::Below(Law::Normal(_)) if x.is_zero() => Ok(fraction(1, 2).into()),
            // The small tail keeps its digits.
            Function::Below(Law::Normal(_)) if !is_negated() => Ok(&Term::from(1) - &self.bare(-x)),
            Function::Below(law) if x.is_zero() || matches!(law, Law::Beta(_)) && *x == Term::from(1) => Ok(x.clone()),
            _ => Ok(self.bare(x.clone())),
        }
    }

    pub(super) fn slope_at(&self, x: &Term) -> Result<Term> {
        match self {
            Function::Group => Ok(Term::from(1)),
            Function::Root(degree) => Ok(&self.bare(x.clone()).pow(1 - *degree as i32)? * &fraction(1, *degree as u64)),
            Function::Exp => self.of(x),
            Function::Ln => x.pow(-1),
            Function::Sin => x.cos(),
            Function::Asin => x.other_side()?.pow(-1),
            Function::Atan => (&Term::from(1) + &x.pow(2)?).pow(-1),
            Function::Below(law) => law.density(x),
            Function::Gamma | Function::Moment => Err(underivable("this comparison is too tangled to follow")),
        }
    }
}

impl Law {
    /// Within its range.
    pub fn density(&self, x: &Term) -> Result<Term> {
        let spread = |base: &Term, shape: &RBig| base.raised(&(shape - RBig::ONE))?.over(&gamma(shape)?);
        match self {
            Law::Normal(variance) => exp(&(&x.pow(2)?.over(variance)? * &fraction(-1, 2)))?
                .over(&variance.times(&Term::pi_times(&RBig::from(2)))?.sqrt()?),
            Law::Gamma(shape) => spread(x, shape)?.times(&exp(&-x)?),
            Law::Beta(shapes) => {
                let [a, b] = &**shapes;
                spread(x, a)?.times(&gamma(&(a + b))?)?.times(&spread(&(&Term::from(1) - x), b)?)
            }
            _ => Ok(Term::from(1)),
        }
    }
}

fn root(degree: u32, x: &Term) -> Result<Term> {
    if x.is_zero() {
        return Ok(Term::default());
    }
    let (scale, function) = (x.lead().abs(), Function::Root(degree));
    let (mut rest, mut powers, mut whole) = (x.normalised(), Vec::new(), RBig::ONE);
    for (prime, power) in primes(&scale) {
        match prime.nth_root(degree as usize) {
            exact if exact.pow(degree as usize) == prime => whole *= RBig::from(exact).pow(power as isize),
            _ => powers.push((Atom::Apply(function.clone(), RBig::from(prime).into()), power)),
        }
    }
    if let [(monomial, sign)] = rest.parts() {
        let mut others = Vec::new();
        for (atom, power) in monomial.iter().cloned() {
            match atom {
                Atom::Apply(Function::Exp, inner) => {
                    powers.push((Atom::Apply(Function::Exp, &inner * &fraction(1, degree as u64)), power))
                }
                Atom::Apply(Function::Root(_), _) if power % degree as i32 == 0 => {
                    powers.push((atom, power / degree as i32))
                }
                _ if atom.is_positive() => powers.push((Atom::Apply(function.clone(), atom.term()), power)),
                _ => others.push((atom, power)),
            }
        }
        rest = Term::from_parts(vec![(others, sign.clone())]);
    }
    powers.extend((rest != Term::from(1)).then_some((Atom::Apply(function, rest), 1)));
    Ok(&product(powers)? * &whole)
}

fn exp(x: &Term) -> Result<Term> {
    let (mut factor, mut rest) = (Term::from(1), Vec::new());
    for (monomial, power) in x.parts() {
        match &monomial[..] {
            [(Atom::Apply(Function::Ln, base), 1)]
                if matches!(base.parts(), [(only, _)] if only.iter().all(|(atom, _)| atom.is_positive()))
                    && *power.denominator() <= HIGHEST_ROOT.into()
                    && power.numerator().unsigned_abs() <= HIGHEST_ROOT.into() =>
            {
                factor = factor.times(&base.raised(power)?)?
            }
            _ => rest.push((monomial.clone(), power.clone())),
        }
    }
    if rest.is_empty() { Ok(factor) } else { factor.times(&Function::Exp.bare(Term::from_parts(rest))) }
}

fn ln(x: &Term) -> Result<Term> {
    if x.is_zero() {
        return Err(underivable("this has no mean: the integral is infinite"));
    }
    let of_prime = |(prime, power): (UBig, i32)| &Function::Ln.bare(RBig::from(prime)) * &RBig::from(power);
    let mut parts: Vec<Term> = primes(&x.lead()).into_iter().map(of_prime).collect();
    let [(monomial, _)] = x.parts() else { return Ok(&Term::sum(parts) + &Function::Ln.bare(x * &x.lead().pow(-1))) };
    for (atom, power) in monomial {
        let own = match atom {
            Atom::Apply(Function::Exp, inner) => inner.clone(),
            Atom::Apply(Function::Group, inner) => ln(inner)?,
            Atom::Apply(Function::Root(degree), inner) => &ln(inner)? * &fraction(1, *degree as u64),
            _ => Function::Ln.bare(atom.term()),
        };
        parts.push(&own * &RBig::from(*power));
    }
    Ok(Term::sum(parts))
}

fn sin(x: &Term) -> Result<Term> {
    let phase = x.parts().iter().find(|(monomial, _)| monomial[..] == [(Atom::Pi, 1)]);
    let phase = phase.map_or(RBig::ZERO, |(_, turns)| turns.clone());
    let (rest, half_turns) = (x - &Term::pi_times(&phase), phase.floor());
    if rest.lead() < RBig::ZERO {
        return Ok(-&sin(&-x)?);
    } else if !half_turns.is_zero() {
        let within = sin(&(x - &Term::pi_times(&half_turns.clone().into())))?;
        return Ok(if half_turns.unsigned_abs() % 2u8 == 0 { within } else { -&within });
    }
    match (rest.parts(), u8::try_from(&phase * RBig::from(12))) {
        ([], _) if phase > fraction(1, 2) => sin(&Term::pi_times(&(RBig::ONE - phase))),
        ([], Ok(twelfths @ (0 | 2 | 3 | 4 | 6))) => {
            Term::from(fraction([0, 0, 1, 2, 3, 0, 4][twelfths as usize], 4)).sqrt()
        }
        ([(monomial, one)], Ok(twelfths @ (0 | 6)))
            if let ([(Atom::Apply(Function::Asin, side), 1)], true) = (&monomial[..], one.is_one()) =>
        {
            if twelfths == 0 { Ok(side.clone()) } else { side.other_side() }
        }
        _ => Ok(Function::Sin.bare(x.clone())),
    }
}

fn gamma(x: &RBig) -> Result<Term> {
    let steps = u16::try_from(x.ceil() - 1u8).ok().filter(|steps| *steps <= 5_000);
    let steps = steps.ok_or_else(|| underivable("a shape above 5,000 is too large to be followed"))?;
    let start = x - RBig::from(steps);
    let base = match () {
        _ if start.is_one() => Term::from(1),
        _ if start == fraction(1, 2) => Atom::Pi.term().sqrt()?,
        _ => Function::Gamma.bare(start.clone()),
    };
    Ok(&base * &(0..steps).fold(RBig::ONE, |product, step| product * (&start + RBig::from(step))))
}
