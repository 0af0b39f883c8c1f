//! Polynomials, as terms whose atoms are all draws: exact division, greatest common divisors, and ratios in lowest terms.

use super::term::{Atom, Draw, Term, underivable};
use crate::diagnostic::Result;
use dashu_base::{Gcd, UnsignedAbs};
use dashu_int::UBig;
use dashu_ratio::RBig;

/// Pays for work, and fails once there is too much.
pub type Spend<'s> = &'s mut dyn FnMut(u64) -> Result<()>;

/// In lowest terms, with whole coefficients. The first coefficient of `bottom` is above 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ratio {
    pub top: Term,
    pub bottom: Term,
}

/// The largest fraction that leaves whole numbers when each coefficient is divided by it.
fn common_fraction<'t>(terms: impl IntoIterator<Item = &'t Term>) -> RBig {
    let (mut top, mut bottom) = (UBig::ZERO, UBig::ONE);
    for (_, coefficient) in terms.into_iter().flat_map(Term::parts) {
        top = top.gcd(coefficient.numerator().unsigned_abs());
        bottom *= coefficient.denominator() / (&bottom).gcd(coefficient.denominator());
    }
    RBig::from_parts(top.max(UBig::ONE).into(), bottom)
}

pub fn with_whole_coefficients(polynomial: &Term) -> Term {
    polynomial * &common_fraction([polynomial]).pow(-1)
}

pub fn paid_product(a: &Term, b: &Term, spend: Spend) -> Result<Term> {
    spend(10 * (a.size() * b.parts().len() as u64 + b.size() * a.parts().len() as u64))?;
    a.times(b)
}

/// `a / b`, which must leave no remainder.
pub fn quotient(a: &Term, b: &Term, spend: Spend) -> Result<Term> {
    let Some(x) = b.draws().pop_last().map(|x| x.atom()) else { return a.over(b) };
    let (mut left, mut divisor, mut found) = (a.by_power(&x), b.by_power(&x), Vec::new());
    let (degree, lead) = divisor.pop_last().unwrap_or_default();
    while let Some((power, part)) = left.pop_last() {
        if part.is_zero() {
            continue;
        } else if power < degree {
            unreachable!("the division leaves no remainder");
        }
        let factor = quotient(&part, &lead, spend)?;
        for (own, coefficient) in &divisor {
            let entry = left.entry(power - degree + own).or_default();
            *entry = &*entry - &paid_product(&factor, coefficient, spend)?;
        }
        found.push(factor.shifted(&x, power - degree)?);
    }
    Ok(Term::sum(found))
}

/// What is left of `a`, times a power of the leading coefficient of `b`, after dividing by `b`.
pub fn remainder(a: &Term, b: &Term, x: &Atom, spend: Spend) -> Result<Term> {
    let (degree, lead) = b.by_power(x).pop_last().unwrap_or_default();
    let mut left = a.clone();
    while let Some((power, part)) = left.by_power(x).pop_last().filter(|(power, _)| *power >= degree) {
        left = &paid_product(&left, &lead, spend)? - &paid_product(&part.shifted(x, power - degree)?, b, spend)?;
    }
    Ok(with_whole_coefficients(&left))
}

/// The greatest divisor that does not hold `x`, and what that leaves.
fn content(polynomial: &Term, x: &Atom, spend: Spend) -> Result<(Term, Term)> {
    let mut parts: Vec<Term> = polynomial.by_power(x).into_values().collect();
    parts.sort_by_key(Term::size);
    let common = parts.iter().try_fold(Term::default(), |common, part| gcd(&common, part, spend))?;
    Ok((common.clone(), if common.is_zero() { common } else { quotient(polynomial, &common, spend)? }))
}

/// Up to a fraction. By Euclid's algorithm in one draw, keeping each remainder primitive.
pub fn gcd(a: &Term, b: &Term, spend: Spend) -> Result<Term> {
    if a.is_zero() || b.is_zero() {
        return Ok(with_whole_coefficients(&(a + b)));
    }
    let degree = |x: &Draw| [a, b].map(|side| side.by_power(&x.atom()).pop_last().map(|(degree, _)| degree));
    let draws = a.draws().into_iter().filter(|_| !b.is_constant());
    let Some(x) = draws.min_by_key(|x| degree(x).into_iter().min()).map(|x| x.atom()) else { return Ok(Term::from(1)) };
    let ((a_common, mut a), (b_common, mut b)) = (content(a, &x, spend)?, content(b, &x, spend)?);
    while !b.is_zero() {
        let next = content(&remainder(&a, &b, &x, spend)?, &x, spend)?.1;
        (a, b) = (b, next);
    }
    Ok(with_whole_coefficients(&a.times(&gcd(&a_common, &b_common, spend)?)?))
}

/// A term as a top and a bottom without negative powers.
pub fn cleared(term: &Term) -> Result<(Term, Term)> {
    let (mut top, mut bottom) = (term.clone(), Term::from(1));
    loop {
        // A divisor inside another comes out as that one is multiplied through, so the outer goes first.
        let divisors = top.factors().chain(bottom.factors()).filter(|(_, power)| *power < 0);
        let Some((atom, power)) = divisors.max_by_key(|(atom, power)| (atom.term().size(), -power)).cloned() else {
            return Ok((top, bottom));
        };
        (top, bottom) = (top.shifted(&atom, -power)?, bottom.shifted(&atom, -power)?);
    }
}

impl Ratio {
    /// `None` if the term is no ratio of polynomials.
    pub fn of(term: &Term, spend: Spend) -> Result<Option<Ratio>> {
        let (top, bottom) = cleared(term)?;
        if !top.is_polynomial() || !bottom.is_polynomial() {
            return Ok(None);
        } else if bottom.is_zero() {
            return Err(underivable("this divides by zero whatever the unknown is"));
        }
        let common = gcd(&top, &bottom, spend)?;
        let (top, bottom) = (quotient(&top, &common, spend)?, quotient(&bottom, &common, spend)?);
        let scale = common_fraction([&top, &bottom]).pow(-1) * bottom.parts()[0].1.signum();
        Ok(Some(Ratio { top: &top * &scale, bottom: &bottom * &scale }))
    }

    pub fn term(&self) -> Result<Term> {
        self.top.over(&self.bottom)
    }

    /// `None` at a pole.
    pub fn at(&self, point: &[RBig]) -> Option<RBig> {
        let bottom = value_at(&self.bottom, point);
        (!bottom.is_zero()).then(|| value_at(&self.top, point) / bottom)
    }
}

/// Of a polynomial in the unknowns 0, 1 and so on.
pub fn value_at(polynomial: &Term, point: &[RBig]) -> RBig {
    let factor = |product: RBig, (atom, power): &(Atom, i32)| match atom {
        Atom::Draw(draw) => product * point[draw.id as usize].pow(*power as isize),
        _ => unreachable!("a polynomial holds only draws"),
    };
    let parts =
        polynomial.parts().iter().map(|(monomial, factor_of_all)| monomial.iter().fold(factor_of_all.clone(), factor));
    parts.fold(RBig::ZERO, |sum, part| sum + part)
}
