//! Sums of many numbers and of their products, without rounding. Every mean, spread and correlation starts here,
//! so none depends on the order or the size of its data.
//!
//! Adding fractions one by one takes quadratic time, as the denominator of the total grows with each. So numerators
//! are gathered by denominator, and those few fractions are added in pairs, then in pairs of pairs:
//! `1/2 + 1/3 + 3/2 + 1/5` is gathered as `4/2, 1/3, 1/5`, and added as `4/2 + (1/3 + 1/5)`.

use super::Value;
use super::number::{Number, NumberStyle, bits};
use crate::diagnostic::Result;
use crate::limits;
use dashu_base::{BitTest, FloatEncoding};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Exact,
    /// For a figure that will end as a real: an enormous denominator is rounded, some 500 digits down.
    Ample,
}

/// `top × 2^twos / bottom`, which holds a real or an exact number without reducing it.
#[derive(Clone)]
pub struct Addend {
    top: IBig,
    twos: isize,
    bottom: UBig,
    /// `None` for a real.
    style: Option<NumberStyle>,
}

impl Addend {
    /// A truth counts as 0 or 1.
    pub fn new(value: &Value) -> Result<Addend> {
        let term = |top, twos, bottom, style| Addend { top, twos, bottom, style };
        if let Value::Int(whole) = *value {
            return Ok(term(whole.into(), 0, UBig::ONE, Some(NumberStyle::Plain)));
        }
        Ok(match value.summand()?.number()? {
            Number::Exact(ratio, style) => term(ratio.numerator().clone(), 0, ratio.denominator().clone(), Some(style)),
            Number::Real(real) => {
                let (top, twos) = real.decode().unwrap_or_default();
                term(top.into(), if top == 0 { 0 } else { twos.into() }, UBig::ONE, None)
            }
        })
    }

    pub fn times(&self, other: &Addend) -> Addend {
        let (top, bottom) = (&self.top * &other.top, &self.bottom * &other.bottom);
        Addend { top, twos: self.twos + other.twos, bottom, style: stronger(self.style, other.style) }
    }

    pub fn weighted(self, weight: &UBig) -> Addend {
        if weight.is_one() { self } else { Addend { top: self.top * weight, ..self } }
    }
}

fn stronger(a: Option<NumberStyle>, b: Option<NumberStyle>) -> Option<NumberStyle> {
    Some(a?.max(b?))
}

pub struct Sum {
    /// The numerators over 1, and over each other denominator, all in units of `2^twos`.
    wholes: IBig,
    fractions: BTreeMap<UBig, IBig>,
    twos: isize,
    /// The strongest among the terms, or `None` if one is a real.
    pub style: Option<NumberStyle>,
}

impl Default for Sum {
    fn default() -> Sum {
        Sum { wholes: IBig::ZERO, fractions: BTreeMap::new(), twos: 0, style: Some(NumberStyle::Plain) }
    }
}

impl Sum {
    pub fn add(&mut self, term: Addend) {
        if term.twos < self.twos {
            let shift = self.twos.abs_diff(term.twos);
            self.fractions.values_mut().chain([&mut self.wholes]).for_each(|top| *top <<= shift);
            self.twos = term.twos;
        }
        let top = if term.bottom.is_one() { &mut self.wholes } else { self.fractions.entry(term.bottom).or_default() };
        *top += term.top << term.twos.abs_diff(self.twos);
        self.style = stronger(self.style, term.style);
    }

    pub fn total(self, precision: Precision) -> Result<RBig> {
        let parts: Vec<RBig> = self.fractions.into_iter().map(|(bottom, top)| RBig::from_parts(top, bottom)).collect();
        let is_rounded = precision == Precision::Ample || self.style.is_none();
        let kept_bits = is_rounded.then(|| 1_700 + 2 * parts.iter().map(bits).max().unwrap_or(0));
        let total = in_pairs(&parts, kept_bits)? + self.wholes;
        Ok(if self.twos == 0 { total } else { total / (UBig::ONE << self.twos.unsigned_abs()) })
    }
}

fn in_pairs(parts: &[RBig], kept_bits: Option<usize>) -> Result<RBig> {
    let (left, right) = match parts {
        [] | [_] => return Ok(parts.first().cloned().unwrap_or_default()),
        _ => parts.split_at(parts.len() / 2),
    };
    let total = in_pairs(left, kept_bits)? + in_pairs(right, kept_bits)?;
    match (kept_bits, total.denominator().bit_len()) {
        (Some(kept), length) if length > kept => {
            Ok(RBig::from_parts((total.numerator() << kept) / total.denominator(), UBig::ONE << kept))
        }
        (_, length) => limits::check_bits(length as f64).map(|()| total),
    }
}

/// A figure before it is rounded.
#[derive(Clone)]
pub struct Statistic {
    pub ratio: RBig,
    /// `None` if it must end as a real.
    pub style: Option<NumberStyle>,
}

impl Statistic {
    pub fn value(self) -> Result<Value> {
        match self.style {
            Some(style) => Value::exact(self.ratio, style),
            None => Value::nearest_real(&self.ratio),
        }
    }

    /// Exact if the root is a fraction, and otherwise the nearest real. Either way, equal figures stay equal.
    pub fn root(self) -> Result<Value> {
        match (super::number::square_root(&self.ratio), self.style) {
            ((root, true), Some(_)) if root.is_int() => Value::exact(root, NumberStyle::Plain),
            ((root, true), Some(_)) => Value::exact(root, NumberStyle::Decimal),
            ((root, _), _) => Value::nearest_real(&root),
        }
    }
}

/// Values with their weights, which must not all be zero.
pub trait Weighted<'v>: Iterator<Item = (&'v Value, &'v UBig)> + Sized {
    fn mean(self, precision: Precision) -> Result<Statistic> {
        let (mut sum, mut total) = (Sum::default(), UBig::ZERO);
        for (value, weight) in self {
            sum.add(Addend::new(value)?.weighted(weight));
            total += weight;
        }
        Ok(Statistic { style: sum.style, ratio: sum.total(precision)? / total })
    }

    fn variance(self, precision: Precision) -> Result<Statistic> {
        covariance(self.map(|(value, weight)| (value, value, weight)), precision)
    }
}

impl<'v, I: Iterator<Item = (&'v Value, &'v UBig)>> Weighted<'v> for I {}

/// Each item with a weight of one.
pub fn evenly(items: &[Value]) -> impl Iterator<Item = (&Value, &UBig)> {
    static ONE: UBig = UBig::ONE;
    items.iter().map(|item| (item, &ONE))
}

/// The mean of the products, less the product of the means.
pub fn covariance<'v>(
    pairs: impl Iterator<Item = (&'v Value, &'v Value, &'v UBig)>,
    precision: Precision,
) -> Result<Statistic> {
    let (mut xs, mut ys, mut products, mut total) = (Sum::default(), Sum::default(), Sum::default(), UBig::ZERO);
    for (x, y, weight) in pairs {
        let (is_square, x) = (std::ptr::eq(x, y), Addend::new(x)?);
        let y = if is_square { x.clone() } else { Addend::new(y)? };
        let x = x.weighted(weight);
        products.add(x.times(&y));
        xs.add(x);
        ys.add(y.weighted(weight));
        total += weight;
    }
    let style = products.style;
    let precision = if style.is_none() { Precision::Ample } else { precision };
    if [&xs, &ys, &products].iter().all(|sum| sum.fractions.is_empty()) {
        // Whole numbers and reals need only one reduction, which is most of the work for a short list.
        let twos = products.twos.min(xs.twos + ys.twos);
        let (first, second) = (products.wholes * &total, xs.wholes * ys.wholes);
        let excess = (first << products.twos.abs_diff(twos)) - (second << (xs.twos + ys.twos).abs_diff(twos));
        return Ok(Statistic { ratio: RBig::from_parts(excess, total.sqr() << twos.unsigned_abs()), style });
    }
    let excess = products.total(precision)? * &total - xs.total(precision)? * ys.total(precision)?;
    Ok(Statistic { ratio: excess / total.sqr(), style })
}
