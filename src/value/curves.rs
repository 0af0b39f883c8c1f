//! The tables at the back of a statistics book. The incomplete beta and gamma functions are the `special` crate's,
//! which like the rest give the same bits on every machine. A quantile is found by bisection.

use special::{Beta, Gamma};

pub fn normal_cdf(z: f64) -> f64 {
    libm::erfc(-z / std::f64::consts::SQRT_2) / 2.0
}

pub fn t_cdf(t: f64, freedom: f64) -> f64 {
    let square = t * t;
    let tail = if freedom > 1_000.0 {
        // The series would be long. Hill's transformation to the normal (CACM algorithm 395, 1970) is as good here.
        let (a, b) = (freedom - 0.5, 48.0 * (freedom - 0.5) * (freedom - 0.5));
        let y = (a * libm::log1p(square / freedom)).min(2_000.0);
        let finer = (((-0.4 * y - 3.3) * y - 24.0) * y - 85.5) / (0.8 * y * y + 100.0 + b);
        normal_cdf(-((finer + y + 3.0) / b + 1.0) * y.sqrt())
    } else if square < 1.0 {
        0.5 - beta_cdf(square / (freedom + square), 0.5, freedom / 2.0) / 2.0
    } else {
        beta_cdf(freedom / (freedom + square), freedom / 2.0, 0.5) / 2.0
    };
    if t < 0.0 { tail } else { 1.0 - tail }
}

pub fn chi_square_cdf(x: f64, freedom: f64) -> f64 {
    if x <= 0.0 { 0.0 } else { (x / 2.0).min(1e100).inc_gamma(freedom / 2.0).clamp(0.0, 1.0) }
}

pub fn f_cdf(x: f64, between: f64, within: f64) -> f64 {
    let odds = x.max(0.0) * (between / within);
    match odds < 1.0 || x < 1.0 {
        true => beta_cdf(odds / (1.0 + odds), between / 2.0, within / 2.0),
        false => 1.0 - beta_cdf(1.0 / (1.0 + odds), within / 2.0, between / 2.0),
    }
}

fn beta_cdf(x: f64, a: f64, b: f64) -> f64 {
    x.inc_beta(a, b, a.ln_beta(b)).clamp(0.0, 1.0)
}

/// How far below 0 a symmetrical curve has this much of a tail, up to one half.
pub fn distance_to_tail(tail: f64, cdf: impl Fn(f64) -> f64) -> f64 {
    if tail == 0.5 { 0.0 } else { least_where(|distance| cdf(-distance) <= tail) }
}

/// The least positive real that passes a test which all greater ones pass too, or infinity.
pub fn least_where(passes: impl Fn(f64) -> bool) -> f64 {
    // Beyond this a square would overflow. The bits of positive reals are in their order, so 64 halvings are enough.
    let (mut low, mut high) = (0, 1e150f64.to_bits());
    if !passes(f64::from_bits(high)) {
        return f64::INFINITY;
    }
    while high - low > 1 {
        let middle = u64::midpoint(low, high);
        *if passes(f64::from_bits(middle)) { &mut high } else { &mut low } = middle;
    }
    f64::from_bits(high)
}
