//! What a number is, and how it converts. An exact number carries the style that it prints in.

use super::{Kind, Object, Value, format};
use crate::diagnostic::{Result, error};
use crate::limits;
use dashu_base::{BitTest, SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::borrow::Cow;

/// From weakest to strongest. Arithmetic keeps the stronger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NumberStyle {
    Plain,
    Decimal,
    Money,
}

pub enum Number<'a> {
    Exact(Cow<'a, RBig>, NumberStyle),
    Real(f64),
}

pub fn bits(ratio: &RBig) -> usize {
    ratio.numerator().bit_len() + ratio.denominator().bit_len()
}

/// The nearest `f64`, which is infinite if the ratio is too large for one.
pub fn ratio_to_f64(ratio: &RBig) -> f64 {
    const EXACT_IN_F64: u64 = 1 << 53;
    match (i64::try_from(ratio.numerator()), u64::try_from(ratio.denominator())) {
        (Ok(top), Ok(bottom)) if top.unsigned_abs() < EXACT_IN_F64 && bottom < EXACT_IN_F64 => {
            top as f64 / bottom as f64
        }
        _ => ratio.to_f64().value(),
    }
}

/// `part / whole` without reducing the fraction, which is slow for large weights.
pub fn share(part: &UBig, whole: &UBig) -> f64 {
    let leading = |number: &UBig| {
        let shift = number.bit_len().saturating_sub(64);
        (u64::try_from(number >> shift).unwrap_or(u64::MAX) as f64, shift as i32)
    };
    let ((top, top_shift), (bottom, bottom_shift)) = (leading(part), leading(whole));
    libm::scalbn(top / bottom, top_shift - bottom_shift)
}

/// The square root of a ratio's size, and whether that is exact. If not, it rounds to the same real as the true root.
pub fn square_root(ratio: &RBig) -> (RBig, bool) {
    let (top, bottom) = (ratio.numerator().unsigned_abs(), ratio.denominator());
    let (root, rest) = (&top * bottom).sqrt_rem();
    if rest.is_zero() {
        return (RBig::from_parts(root.into(), bottom.clone()), true);
    }
    // At least 60 bits, and then a 1 that stands for all the rest.
    let shift = (122 + bottom.bit_len()).saturating_sub(top.bit_len()) / 2;
    let (root, _) = ((top << (2 * shift)) / bottom).sqrt_rem();
    (RBig::from_parts((root * 2u8 + 1u8).into(), UBig::ONE << (shift + 1)), false)
}

impl Number<'_> {
    pub fn to_f64(&self) -> f64 {
        match self {
            Number::Exact(ratio, _) => ratio_to_f64(ratio),
            Number::Real(real) => *real,
        }
    }

    /// A real counts as the simplest fraction that rounds to it, so that the estimate 50/1000 is 0.05.
    pub fn into_ratio(self) -> RBig {
        match self {
            Number::Exact(ratio, _) => ratio.into_owned(),
            Number::Real(real) if real.fract() == 0.0 => RBig::try_from(real).unwrap_or_default(),
            Number::Real(real) => RBig::simplest_from_f64(real).unwrap_or_default(),
        }
    }

    pub fn style(&self) -> Option<NumberStyle> {
        match self {
            Number::Exact(_, style) => Some(*style),
            Number::Real(_) => None,
        }
    }
}

impl Value {
    pub fn exact(ratio: RBig, style: NumberStyle) -> Result<Value> {
        let top = i64::try_from(ratio.numerator()).ok();
        let inline = match (style, top, u8::try_from(ratio.denominator())) {
            (NumberStyle::Plain, Some(whole), Ok(1)) => Some(Value::Int(whole)),
            (NumberStyle::Money, Some(top), Ok(bottom)) if 100 % bottom == 0 => {
                top.checked_mul(100 / bottom as i64).map(Value::Cents)
            }
            _ => None,
        };
        if let Some(inline) = inline {
            return Ok(inline);
        }
        limits::check_bits(ratio.numerator().bit_len().max(ratio.denominator().bit_len()) as f64)?;
        Ok(Object::Exact(ratio, style).into())
    }

    pub fn whole(number: impl Into<IBig>) -> Result<Value> {
        Value::exact(RBig::from(number.into()), NumberStyle::Plain)
    }

    pub fn fraction(part: UBig, whole: UBig) -> Result<Value> {
        Value::exact(RBig::from_parts(part.into(), whole), NumberStyle::Plain)
    }

    #[inline]
    pub fn real(real: f64) -> Result<Value> {
        if real.is_finite() {
            // Adding zero turns -0 into 0, which would otherwise be a second form.
            Ok(Value::Real((real + 0.0).to_bits()))
        } else {
            Err(error("this result is too large for an approximate number").note("reals reach about 1e308"))
        }
    }

    /// Refuses what would lose its digits, or silently become 0.
    pub fn nearest_real(ratio: &RBig) -> Result<Value> {
        let real = ratio_to_f64(ratio);
        if real.abs() < f64::MIN_POSITIVE && !ratio.is_zero() {
            return Err(error("this result is too small for an approximate number").note("reals reach about 1e-308"));
        }
        Value::real(real)
    }

    pub fn as_number(&self) -> Option<Number<'_>> {
        Some(match (self, self.object()) {
            (Value::Int(whole), _) => Number::Exact(Cow::Owned(RBig::from(*whole)), NumberStyle::Plain),
            (Value::Cents(cents), _) => {
                Number::Exact(Cow::Owned(RBig::from_parts(IBig::from(*cents), UBig::from(100u8))), NumberStyle::Money)
            }
            (Value::Real(bits), _) => Number::Real(f64::from_bits(*bits)),
            (_, Some(Object::Exact(ratio, style))) => Number::Exact(Cow::Borrowed(ratio), *style),
            _ => return None,
        })
    }

    pub fn number(&self) -> Result<Number<'_>> {
        self.as_number().ok_or_else(|| self.is_not("a number"))
    }

    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::Real(bits) => Some(f64::from_bits(bits)),
            Value::Int(whole) => Some(whole as f64),
            _ => self.as_number().map(|number| number.to_f64()),
        }
    }

    #[inline]
    pub fn to_f64(&self) -> Result<f64> {
        let real = self.as_f64().ok_or_else(|| self.is_not("a number"))?;
        Value::real(real).map(|_| real)
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Value::Real(_))
    }

    /// `true` as 1 and `false` as 0, for `sum` and `mean`.
    #[inline]
    pub fn summand(&self) -> Result<Cow<'_, Value>> {
        match self.as_bool() {
            Some(truth) => Ok(Cow::Owned(Value::Int(truth as i64))),
            None if self.kind() == Kind::Number => Ok(Cow::Borrowed(self)),
            None => Err(self.is_not("a number")),
        }
    }

    pub fn as_whole(&self) -> Option<IBig> {
        let ratio = self.as_number()?.into_ratio();
        ratio.is_int().then(|| ratio.into_parts().0)
    }

    /// A whole number of any style. One beyond `i64` becomes the nearest `i64`, which every limit refuses.
    #[inline]
    pub fn to_i64(&self, what: &str) -> Result<i64> {
        if let Value::Int(whole) = *self { Ok(whole) } else { self.unusual_to_i64(what) }
    }

    #[cold]
    fn unusual_to_i64(&self, what: &str) -> Result<i64> {
        let Some(whole) = self.as_whole() else {
            let rounding =
                (self.kind() == Kind::Number).then_some("`//` divides and rounds down, and `round(x)` rounds");
            return Err(error(format!("{what} must be a whole number, but it is {}", format::described(self)))
                .maybe_hint(rounding.or_else(|| super::slips::conversion_hint(self))));
        };
        Ok(i64::try_from(&whole).unwrap_or(if whole < IBig::ZERO { i64::MIN } else { i64::MAX }))
    }

    #[inline]
    pub fn to_repeats(&self) -> Result<u64> {
        self.to_count("the number of repeats")
    }

    #[inline(always)]
    pub fn to_count(&self, what: &str) -> Result<u64> {
        if let Value::Int(count @ 0..) = *self { Ok(count as u64) } else { self.unusual_to_count(what) }
    }

    #[cold]
    fn unusual_to_count(&self, what: &str) -> Result<u64> {
        u64::try_from(self.to_i64(what)?).map_err(|_| {
            error(format!("{what} cannot be negative, but it is {}", format::brief(self)))
                .hint("it must be 0 or more; `max(n, 0)` stops at 0")
        })
    }
}

/// A round number of the form 1, 2 or 5 times a power of ten, no smaller than `least`.
pub fn round_step(least: f64) -> f64 {
    let power = libm::exp10(libm::floor(libm::log10(least)));
    [1.0, 2.0, 5.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|&step| step >= least * 0.999_999)
        .unwrap_or(10.0 * power)
}
