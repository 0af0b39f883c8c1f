//! Functions on numbers.

use super::{Args, Context, rows};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::syntax::ast::Operator;
use crate::value::format::{self, brief};
use crate::value::number::{self, Number, NumberStyle, share};
use crate::value::sequence::Sequence;
use crate::value::{Value, compare, operators};
use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::f64::consts::{LN_2, LOG2_10, PI};

rows! {
    /// The number without its sign.
    abs(x: Number) -> Number as Abs:
    "abs(-3)" => "3", |_, args| if is_negative(&args[0])? { operators::negate(&args[0]) } else { Ok(args[0].clone()) };
    /// Rounds down to a whole number.
    floor(x: Number) -> Number:
    "floor(7/2)" => "3", |_, args| to_whole(&args[0], RBig::floor, libm::floor);
    /// Rounds up to a whole number.
    ceil(x: Number) -> Number:
    "ceil(7/2)" => "4", |_, args| to_whole(&args[0], RBig::ceil, libm::ceil);
    /// Rounds, with halves going away from zero.
    round(x: Number) -> Number | (x: Number, places: Whole) -> Number:
    "round(2/3, 2)" => "0.67", round;
    /// The same number, written as a decimal.
    decimal(x: Number) -> Number:
    "decimal(1/8)" => "0.125", |_, args| {
        match args[0].number()? {
            Number::Exact(ratio, _) => Value::exact(ratio.into_owned(), NumberStyle::Decimal),
            Number::Real(_) => Ok(args[0].clone()),
        }
    };
    /// The start. At a top-level `let`, the playground shows a slider for it: over a list, or over a range in steps of its last decimal place.
    slider(values: Numbers, start: Number) -> Number:
    "slider(1..100, 23)" => "23", slider;
    /// The square root, as a real.
    sqrt(x: Number) -> Root:
    "sqrt(2)" => "1.41421356237", |_, args| square_root(&args[0]);
    /// e to the power x.
    exp(x: Number) -> Rounded:
    "exp(1)" => "2.71828182846", |_, args| Value::real(libm::exp(args[0].to_f64()?));
    /// The natural logarithm.
    ln(x: Number) -> Rounded:
    "ln(2)" => "0.69314718056", |_, args| Value::real(natural_logarithm(&args[0])?);
    /// The power to which the base must be raised to give x.
    log(x: Number, base: Number) -> Root:
    "log(1000, 10)" => "3", logarithm;
    /// The sine of an angle in radians.
    sin(x: Number) -> Rounded:
    "sin(pi / 2)" => "1", |_, args| Value::real(libm::sin(args[0].to_f64()?));
    /// The cosine of an angle in radians.
    cos(x: Number) -> Rounded:
    "cos(0)" => "1", |_, args| Value::real(libm::cos(args[0].to_f64()?));
    /// The tangent of an angle in radians.
    tan(x: Number) -> Rounded:
    "tan(pi / 4)" => "1", |_, args| Value::real(libm::tan(args[0].to_f64()?));
    /// The angle from -π/2 to π/2 that has this sine.
    asin(x: Number) -> Rounded:
    "asin(1/2)" => "0.523598775598", |_, args| Value::real(libm::asin(within_one(&args[0], "sine")?));
    /// The angle from 0 to π that has this cosine.
    acos(x: Number) -> Rounded:
    "acos(1/2)" => "1.0471975512", |_, args| Value::real(libm::acos(within_one(&args[0], "cosine")?));
    /// The angle between -π/2 and π/2 that has this tangent.
    atan(x: Number) -> Rounded:
    "atan(1)" => "0.785398163397", |_, args| Value::real(libm::atan(args[0].to_f64()?));
    /// The circumference of a circle over its diameter.
    pi() -> Root; bare:
    "pi" => "3.14159265359", |_, _| Value::real(PI);
    /// The number of orders of n things.
    factorial(n: Count) -> Number:
    "factorial(5)" => "120", |cx, args| {
        let n = count(&args[0])?;
        Value::whole(permutations(cx, n, n)?)
    };
    /// The ways to pick k of n things, ignoring order.
    combinations(n: Count, k: Count) -> Number:
    "combinations(52, 5)" => "2598960", |cx, args| Value::whole(combinations(cx, count(&args[0])?, count(&args[1])?)?);
    /// The ways to pick k of n things, in order.
    permutations(n: Count, k: Count) -> Number:
    "permutations(5, 2)" => "20", |cx, args| Value::whole(permutations(cx, count(&args[0])?, count(&args[1])?)?);
    /// A list of the digits of a whole number.
    digits(n: Whole) -> Numbers:
    "digits(2024)" => "[2, 0, 2, 4]", |cx, args| {
        args[0].to_i64("a number with digits")?;
        cx.spend(args[0].size() * 100)?;
        let digits = args[0].as_whole().unwrap_or_default().unsigned_abs().to_string();
        Value::list(digits.bytes().map(|digit| Value::Int((digit - b'0') as i64)).collect())
    };
}

fn is_negative(value: &Value) -> Result<bool> {
    value.number().map(|_| compare(value, &Value::Int(0)).is_lt())
}

fn within_one(value: &Value, ratio: &str) -> Result<f64> {
    let refuse = || error(format!("a {ratio} is from -1 to 1, but this is {}", brief(value)));
    Some(value.to_f64()?).filter(|real| real.abs() <= 1.0).ok_or_else(refuse)
}

fn count(value: &Value) -> Result<u64> {
    match value.to_count("a number of things")? {
        count if count == i64::MAX as u64 => {
            Err(error("this number of things is too large").note("the limit is about 9e18"))
        }
        count => Ok(count),
    }
}

/// Money stays money, and everything else becomes plain and exact.
fn to_whole(value: &Value, exact: fn(&RBig) -> IBig, real: fn(f64) -> f64) -> Result<Value> {
    match value.number()? {
        Number::Exact(ratio, NumberStyle::Money) => Value::exact(exact(&ratio).into(), NumberStyle::Money),
        Number::Exact(ratio, _) => Value::whole(exact(&ratio)),
        Number::Real(small) if small.abs() < 1e18 => Ok(Value::Int(real(small) as i64)),
        large => Value::exact(large.into_ratio(), NumberStyle::Plain),
    }
}

fn round(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let Some(places) = args.get(1) else { return to_whole(&args[0], RBig::round, libm::round) };
    let (number, places) = (args[0].number()?, places.to_i64("the number of places")?);
    let places = isize::try_from(places).unwrap_or(isize::MAX);
    limits::check_bits(places.unsigned_abs() as f64 * LOG2_10)?;
    cx.spend(20 + (places.unsigned_abs() as u64 / 30).pow(2))?;
    let style = number.style().max(Some(NumberStyle::Decimal)).unwrap_or(NumberStyle::Decimal);
    Value::exact(RBig::from(format::scaled(&number.into_ratio(), places)) / RBig::from(10).pow(places), style)
}

/// A positive number as `mantissa × 2^exponent`, even one beyond the range of a real.
fn split(number: Number) -> (f64, i32) {
    let Number::Exact(ratio, _) = &number else { return (number.to_f64(), 0) };
    let (top, bottom) = (ratio.numerator().unsigned_abs(), ratio.denominator());
    match top.bit_len() as i32 - bottom.bit_len() as i32 {
        -900..900 => (number.to_f64(), 0),
        exponent @ 0.. => (share(&top, &(bottom << exponent as usize)), exponent),
        exponent => (share(&(top << -exponent as usize), bottom), exponent),
    }
}

fn square_root(value: &Value) -> Result<Value> {
    if is_negative(value)? {
        return Err(
            error(format!("the negative number {} has no square root", brief(value))).hint("use `abs(x)` first")
        );
    }
    match *value {
        Value::Real(_) | Value::Int(..=0x20_0000_0000_0000) => Value::real(value.to_f64()?.sqrt()),
        _ => Value::nearest_real(&number::square_root(&value.number()?.into_ratio()).0),
    }
}

fn natural_logarithm(value: &Value) -> Result<f64> {
    let number = value.number()?;
    if compare(value, &Value::Int(0)).is_le() {
        return Err(error(format!("only a number above 0 has a logarithm, and this is {}", brief(value))));
    }
    // Near 1, a real would round away the digits that the logarithm is made of.
    if !value.is_real() && (0.5..2.0).contains(&number.to_f64()) {
        return Ok(libm::log1p(number::ratio_to_f64(&(number.into_ratio() - RBig::ONE))));
    }
    let (mantissa, exponent) = split(number);
    Ok(libm::log(mantissa) + exponent as f64 * LN_2)
}

fn logarithm(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let power = natural_logarithm(&args[0])? / natural_logarithm(&args[1])?;
    if !power.is_finite() {
        return Err(error("every power of 1 is 1, so it cannot be a base").hint("give a base such as 2 or 10"));
    }
    // The quotient for 1000 and 10 falls just short of 3, which `floor` would make 2.
    let whole = libm::round(power);
    let is_near = (power - whole).abs() < 1e-6 && cx.spend(100 + args[0].size().pow(2)).map(|()| true)?;
    let raised =
        is_near.then(|| operators::binary(Operator::Power, &args[1], &Value::Int(whole as i64)).ok()).flatten();
    Value::real(if raised.is_some_and(|raised| compare(&raised, &args[0]).is_eq()) { whole } else { power })
}

/// `low × … × high`, halving the range so that the factors of each product are of like size.
fn product(cx: &mut dyn Context, low: u64, high: u64) -> Result<UBig> {
    if high < low + 16 {
        return Ok((low..=high).map(UBig::from).product());
    }
    cx.spend((high - low) * 4)?;
    let middle = low.midpoint(high);
    Ok(product(cx, low, middle)? * product(cx, middle + 1, high)?)
}

/// About the bits of `n × (n - 1) × …`, with k factors, and never more.
fn falling_bits(n: u64, k: u64) -> f64 {
    let (n, k) = (n as f64, k as f64);
    if n > 1e12 {
        k * libm::log2((n - k).max(n / 3.0))
    } else {
        (libm::lgamma(n + 1.0) - libm::lgamma(n - k + 1.0)) / LN_2
    }
}

fn permutations(cx: &mut dyn Context, n: u64, k: u64) -> Result<UBig> {
    if k > n {
        return Ok(UBig::ZERO);
    }
    limits::check_bits(falling_bits(n, k))?;
    product(cx, n - k + 1, n)
}

pub fn combinations(cx: &mut dyn Context, n: u64, k: u64) -> Result<UBig> {
    let Some(rest) = n.checked_sub(k) else { return Ok(UBig::ZERO) };
    let k = k.min(rest);
    limits::check_bits((falling_bits(n, k) - falling_bits(k, k)).max(k as f64))?;
    Ok(product(cx, n - k + 1, n)? / product(cx, 1, k)?)
}

fn slider(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (values, start) = (args[0].sequence()?, &args[1]);
    start.number()?;
    let is_among = match values {
        Sequence::Range { len: 1.., .. } => {
            compare(&values.get(0), start).is_le() && compare(start, &values.get(values.len() - 1)).is_le()
        }
        _ => cx.spend(args[0].size()).map(|()| values.find_item(start).is_some())?,
    };
    if !is_among {
        return Err(error(format!("this slider cannot start at {}, which is not among its values", brief(start)))
            .hint("write the values and then the start, as in `slider(1..100, 23)`"));
    }
    Ok(start.clone())
}
