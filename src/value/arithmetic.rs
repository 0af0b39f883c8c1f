//! Arithmetic on numbers. Exact numbers never overflow or round; a real makes the result real.

use super::number::{self, Number, NumberStyle};
use super::{Value, format};
use crate::diagnostic::{Diagnostic, Result, error};
use crate::limits;
use crate::syntax::ast::Operator;
use dashu_base::{BitTest, EstimatedLog2, UnsignedAbs};
use dashu_int::IBig;
use dashu_ratio::RBig;

/// The cases that fit in a word. `None` leaves the rest, errors included, to `general`.
#[inline(always)]
pub fn inline(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    use Value::{Cents, Int};
    match (operator, left, right) {
        (_, &Int(a), &Int(b)) => whole(operator, a, b).map(Int),
        (Operator::Add, &Cents(a), &Cents(b)) => a.checked_add(b).map(Cents),
        (Operator::Subtract, &Cents(a), &Cents(b)) => a.checked_sub(b).map(Cents),
        _ => None,
    }
}

#[inline(always)]
pub fn whole(operator: Operator, a: i64, b: i64) -> Option<i64> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::FloorDivide if b > 0 => Some(a.div_euclid(b)),
        Operator::Remainder if b > 0 => Some(a.rem_euclid(b)),
        _ => None,
    }
}

/// `None` if an operand is no number.
pub fn general(operator: Operator, left: &Value, right: &Value) -> Option<Result<Value>> {
    if let Some(result) = small(operator, left, right) {
        return Some(Ok(result));
    }
    if left.is_real() || right.is_real() {
        return Some(real(operator, left.as_f64()?, right.as_f64()?));
    }
    let (Number::Exact(a, left_style), Number::Exact(b, right_style)) = (left.as_number()?, right.as_number()?) else {
        return None;
    };
    let divides = matches!(operator, Operator::Divide | Operator::FloorDivide);
    let cancels = divides && left_style == NumberStyle::Money && right_style == NumberStyle::Money;
    Some(exact(operator, &a, &b, if cancels { NumberStyle::Plain } else { left_style.max(right_style) }))
}

/// Less common cases that still need no fraction.
fn small(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    use Value::{Cents, Int};
    match (operator, left, right) {
        (Operator::Multiply, &Cents(a), &Int(b)) | (Operator::Multiply, &Int(b), &Cents(a)) => {
            a.checked_mul(b).map(Cents)
        }
        (Operator::Add | Operator::Subtract, &Cents(a), &Int(b)) => whole(operator, a, b.checked_mul(100)?).map(Cents),
        (Operator::Add | Operator::Subtract, &Int(a), &Cents(b)) => whole(operator, a.checked_mul(100)?, b).map(Cents),
        (Operator::Power, &Int(a), &Int(b)) => a.checked_pow(b.try_into().ok()?).map(Int),
        (Operator::Divide, &Int(a), &Int(b)) if a.checked_rem(b)? == 0 => Some(Int(a / b)),
        _ => inline(operator, left, right),
    }
}

fn exact(operator: Operator, a: &RBig, b: &RBig, style: NumberStyle) -> Result<Value> {
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Power if b.is_int() => power(a, b.numerator())?,
        Operator::Power => return real(operator, number::ratio_to_f64(a), number::ratio_to_f64(b)),
        _ if b.is_zero() => return Err(division_by_zero(&Value::exact(a.clone(), style)?)),
        Operator::Divide => a / b,
        Operator::FloorDivide => floor_of_quotient(a, b).into(),
        Operator::Remainder => a - b * floor_of_quotient(a, b),
        Operator::Range => unreachable!("a range is no arithmetic"),
    };
    Value::exact(result, style)
}

/// Leaves the quotient unreduced, as reducing a large one takes far longer than dividing it.
fn floor_of_quotient(a: &RBig, b: &RBig) -> IBig {
    (a.as_relaxed() / b.as_relaxed()).floor()
}

fn power(base: &RBig, exponent: &IBig) -> Result<RBig> {
    if base.is_zero() && *exponent < IBig::ZERO {
        return Err(division_by_zero(&Value::Int(1)).note("a negative power divides by its base"));
    }
    let larger_part = base.numerator().unsigned_abs().max(base.denominator().clone());
    if larger_part.is_one() {
        // 0, 1 and -1 stay small under any power.
        return Ok(if exponent.is_zero() { RBig::ONE } else { base.pow(if exponent.bit(0) { 1 } else { 2 }) });
    }
    let exponent = isize::try_from(exponent).unwrap_or(isize::MAX);
    limits::check_bits(larger_part.log2_bounds().0 as f64 * exponent.unsigned_abs() as f64)?;
    Ok(base.pow(exponent))
}

fn real(operator: Operator, a: f64, b: f64) -> Result<Value> {
    Value::real(a).and(Value::real(b))?;
    let remainder = || match libm::fmod(a, b) {
        remainder if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) => remainder + b,
        remainder => remainder,
    };
    Value::real(match operator {
        Operator::Power if a < 0.0 && b.fract() != 0.0 => {
            return Err(error(format!("the negative number {a} has no power {b}")).hint("use `abs(x)` first"));
        }
        Operator::Power if a == 0.0 && b < 0.0 => return Err(division_by_zero(&Value::Int(1))),
        Operator::Divide | Operator::FloorDivide | Operator::Remainder if b == 0.0 => {
            return Err(division_by_zero(&Value::real(a)?));
        }
        Operator::FloorDivide => libm::round((a - remainder()) / b),
        Operator::Remainder => remainder(),
        _ => plain_real(operator, a, b),
    })
}

/// The operators on reals that fail just where this is not finite.
#[inline(always)]
pub fn plain_real(operator: Operator, a: f64, b: f64) -> f64 {
    match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide => a / b,
        Operator::Power if b == 2.0 => a * a,
        Operator::Power => libm::pow(a, b),
        _ => unreachable!("the others take more than one step"),
    }
}

fn division_by_zero(dividend: &Value) -> Diagnostic {
    error(format!("cannot divide {} by zero", format::brief(dividend))).hint("test for 0 first, with `if` or `given`")
}
