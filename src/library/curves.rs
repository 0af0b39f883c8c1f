//! The normal, t, chi-square and F curves: the chance up to a point, and the point for a chance.

use super::{Args, rows};
use crate::diagnostic::{Result, error};
use crate::syntax::ast::Operator;
use crate::value::format::brief;
use crate::value::number::ratio_to_f64;
use crate::value::{Value, compare, curves, operators};
use dashu_ratio::RBig;

/// The series for chi-square and F grow longer and less accurate with the degrees of freedom.
const MOST_FREEDOM: f64 = 1e6;

rows! {
    /// The chance that a normal value is at most x. The standard one has mean 0 and sd 1.
    normal_cdf(z: Number) -> Number | (x: Number, mean: Number, sd: Number) -> Number:
    "round(normal_cdf(1.96), 3)" => "0.975", |_, args| {
        let (mean, sd) = mean_and_sd(args)?;
        let z = operators::binary(Operator::Divide, &operators::binary(Operator::Subtract, &args[0], mean)?, sd)?;
        Value::real(curves::normal_cdf(z.to_f64()?))
    };
    /// The x for which `normal_cdf` is p.
    normal_quantile(p: Probability) -> Number | (p: Probability, mean: Number, sd: Number) -> Number:
    "round(normal_quantile(0.975), 2)" => "1.96", |_, args| {
        let (mean, sd) = mean_and_sd(args)?;
        Value::real(mean.to_f64()? + sd.to_f64()? * symmetrical_quantile(args, curves::normal_cdf)?)
    };
    /// The chance that Student's t with df degrees of freedom is at most t.
    t_cdf(t: Number, df: Number) -> Number:
    "round(t_cdf(2.1, 9), 4)" => "0.9674", |cx, args| {
        cx.spend(500)?;
        Value::real(curves::t_cdf(args[0].to_f64()?, freedom(&args[1], 1e100)?))
    };
    /// The t for which `t_cdf` is p.
    t_quantile(p: Probability, df: Number) -> Number:
    "round(t_quantile(0.975, 9), 3)" => "2.262", |cx, args| {
        let freedom = cx.spend(20_000).and(freedom(&args[1], 1e100))?;
        Value::real(symmetrical_quantile(args, |t| curves::t_cdf(t, freedom))?)
    };
    /// The chance that chi-square with df degrees of freedom is at most x.
    chi_square_cdf(x: Number, df: Number) -> Number:
    "round(chi_square_cdf(13.4, 5), 4)" => "0.9801", |cx, args| {
        cx.spend(500)?;
        Value::real(curves::chi_square_cdf(args[0].to_f64()?, freedom(&args[1], MOST_FREEDOM)?))
    };
    /// The x for which `chi_square_cdf` is p.
    chi_square_quantile(p: Probability, df: Number) -> Number:
    "round(chi_square_quantile(0.95, 3), 3)" => "7.815", |cx, args| {
        let freedom = cx.spend(20_000).and(freedom(&args[1], MOST_FREEDOM))?;
        match args.probability(0)?.value().to_f64()? {
            0.0 => Value::real(0.0),
            p if p > 1.0 - 1e-9 => Err(error("this p is too near to 1 for a reliable answer").note("the limit is 0.999999999")),
            p => Value::real(curves::least_where(|x| curves::chi_square_cdf(x, freedom) >= p)),
        }
    };
    /// The chance that F with df1 and df2 degrees of freedom is at most x.
    f_cdf(x: Number, df1: Number, df2: Number) -> Number:
    "round(f_cdf(3.2, 2, 27), 4)" => "0.9434", |cx, args| {
        let (between, within) = (freedom(&args[1], MOST_FREEDOM)?, freedom(&args[2], MOST_FREEDOM)?);
        cx.spend(500 + (between + within) as u64)?;
        Value::real(curves::f_cdf(args[0].to_f64()?, between, within))
    };
}

fn mean_and_sd(args: Args<'_>) -> Result<(&Value, &Value)> {
    args.iter().try_for_each(|value| value.number().map(drop))?;
    match args.0 {
        [_, _, sd] if compare(sd, &Value::Int(0)).is_le() => {
            Err(error(format!("a standard deviation must be above 0, but it is {}", brief(sd))))
        }
        [_, mean, sd] => Ok((mean, sd)),
        _ => Ok((&Value::Int(0), &Value::Int(1))),
    }
}

fn freedom(value: &Value, most: f64) -> Result<f64> {
    match value.to_f64()? {
        freedom if (0.1..=most).contains(&freedom) => Ok(freedom),
        _ => Err(error(format!("the degrees of freedom must be from 0.1 to {most:e}, but they are {}", brief(value)))
            .hint("for one sample they are `len(xs) - 1`")),
    }
}

/// Works in the lower tail, where the reals are densest.
fn symmetrical_quantile(args: Args, cdf: impl Fn(f64) -> f64) -> Result<f64> {
    let below = args.probability(0)?.ratio();
    let above = RBig::ONE - &below;
    let tail = ratio_to_f64((&below).min(&above));
    if tail == 0.0 {
        return Err(error("this curve has no end, so p must be above 0 and below 1"));
    }
    Ok(curves::distance_to_tail(tail, cdf) * if below < above { -1.0 } else { 1.0 })
}
