//! All the real roots of a polynomial in one draw. Sturm's sequence counts those in a stretch, and halving parts them.

use super::polynomial::{Spend, gcd, quotient, remainder, with_whole_coefficients};
use super::term::{Draw, Term, fraction};
use crate::diagnostic::Result;
use dashu_base::{Abs, BitTest};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

/// A root that is no fraction is placed to within one part in 2 to this power.
const BITS: usize = 130;

#[derive(Clone)]
pub struct Root {
    pub place: RBig,
    pub is_exact: bool,
}

/// Whole coefficients, from the highest power down.
struct Dense(Vec<IBig>);

impl Dense {
    fn of(polynomial: &Term) -> Dense {
        let mut coefficients = Vec::new();
        for (monomial, coefficient) in with_whole_coefficients(polynomial).parts() {
            coefficients.resize(monomial.first().map_or(0, |(_, power)| *power as usize), IBig::ZERO);
            coefficients.push(coefficient.numerator().clone());
        }
        Dense(coefficients.into_iter().rev().collect())
    }

    fn sign_at(&self, x: &RBig, spend: Spend) -> Result<IBig> {
        let (mut sum, mut scale) = (IBig::ZERO, UBig::ONE);
        for coefficient in &self.0 {
            sum = sum * x.numerator() + coefficient * &scale;
            scale *= x.denominator();
        }
        let words = (1 + sum.bit_len() / 64) * (4 + x.denominator().bit_len() / 64);
        spend((self.0.len() * (10 + words / 8)) as u64).map(|()| sum.signum())
    }
}

/// In order, and each once. The polynomial is not 0.
pub fn roots(polynomial: &Term, x: &Draw, spend: Spend) -> Result<Vec<Root>> {
    let simple = quotient(polynomial, &gcd(polynomial, &polynomial.slope(x)?, spend)?, spend)?;
    let (mut sequence, mut a, mut b) = (vec![Dense::of(&simple)], simple.clone(), simple.slope(x)?);
    while !b.is_zero() {
        sequence.push(Dense::of(&b));
        let next = -&remainder(&a, &(&b * &b.lead().signum()), &x.atom(), spend)?;
        (a, b) = (b, next);
    }
    let changes = |at: &RBig, spend: Spend| -> Result<usize> {
        let mut signs = sequence.iter().map(|one| one.sign_at(at, spend)).collect::<Result<Vec<_>>>()?;
        signs.retain(|sign| !sign.is_zero());
        Ok(signs.windows(2).filter(|pair| pair[0] != pair[1]).count())
    };
    // Fujiwara's bound.
    let coefficients = &sequence[0].0;
    let reach =
        |(place, own): (usize, &IBig)| (own.bit_len() + 2).saturating_sub(coefficients[0].bit_len()) / place + 2;
    let bound = RBig::from(UBig::ONE << coefficients.iter().enumerate().skip(1).map(reach).max().unwrap_or(0));
    let (mut found, mut waiting) =
        (Vec::new(), vec![[(changes(&-&bound, spend)?, -&bound), (changes(&bound, spend)?, bound)]]);
    while let Some([low, high]) = waiting.pop() {
        if low.0 == high.0 + 1 {
            found.push(refined(&sequence[0], low.1, high.1, spend)?);
        } else if low.0 > high.0 {
            let middle = (&low.1 + &high.1) * fraction(1, 2);
            let middle = (changes(&middle, spend)?, middle);
            waiting.extend([[middle.clone(), high], [low, middle]]);
        }
    }
    Ok(found)
}

/// The one root above `low` and up to `high`. A fraction that is a root has a denominator that divides the leading
/// coefficient, so a narrow enough stretch holds only one candidate.
fn refined(polynomial: &Dense, mut low: RBig, mut high: RBig, spend: Spend) -> Result<Root> {
    let (lead, sign) = (RBig::from(polynomial.0[0].clone()).abs(), polynomial.sign_at(&high, spend)?);
    let mut has_tried = false;
    while !sign.is_zero() {
        let width = &high - &low;
        if !has_tried && &width * &lead < RBig::ONE {
            let place = RBig::from((&high * &lead).floor()) / &lead;
            if place > low && polynomial.sign_at(&place, spend)?.is_zero() {
                return Ok(Root { place, is_exact: true });
            }
            has_tried = true;
        } else if has_tried && width * (UBig::ONE << BITS) < high.clone().abs() {
            break;
        }
        let middle = (&low + &high) * fraction(1, 2);
        match polynomial.sign_at(&middle, spend)? {
            zero if zero.is_zero() => return Ok(Root { place: middle, is_exact: true }),
            same if same == sign => high = middle,
            _ => low = middle,
        }
    }
    Ok(Root { place: high, is_exact: sign.is_zero() })
}
