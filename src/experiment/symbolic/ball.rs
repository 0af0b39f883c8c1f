//! Constants to any number of digits, each with a proven bound on its error. Closed forms cancel heavily, so a real
//! would not do. A *ball* is a middle and a radius, both in units of 2 to the minus `bits`.

use super::Algebra;
use crate::diagnostic::Result;
use crate::value::number::ratio_to_f64;
use crate::value::term::{Atom, Function, Law, Term, fraction, underivable};
use dashu_base::{Abs, BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::cmp::Ordering;

const PRECISIONS: [usize; 3] = [128, 512, 2_048];

#[derive(Clone)]
pub struct Ball {
    middle: IBig,
    radius: UBig,
    bits: usize,
}

pub struct Estimate {
    pub middle: RBig,
    pub radius: RBig,
}

impl Estimate {
    pub fn is_within(&self, share: f64) -> bool {
        self.radius <= self.middle.clone().abs() * RBig::try_from(share).unwrap_or_default()
    }
}

impl Ball {
    fn new(ratio: &RBig, bits: usize) -> Ball {
        let middle = (ratio.numerator() << bits) / ratio.denominator();
        Ball { middle, radius: (!ratio.is_int()).into(), bits }
    }

    fn whole(&self, whole: i64) -> Ball {
        Ball::new(&whole.into(), self.bits)
    }

    fn widened(self, by: impl Into<UBig>) -> Ball {
        Ball { radius: self.radius + by.into(), ..self }
    }

    fn size(&self) -> UBig {
        (&self.middle).unsigned_abs()
    }

    /// Its least and greatest value, roughly.
    fn ends(&self) -> [f64; 2] {
        let unit = UBig::ONE << self.bits;
        [&self.middle - &self.radius, &self.middle + &self.radius].map(|end| {
            crate::value::number::share(&(&end).unsigned_abs(), &unit) * if end < IBig::ZERO { -1.0 } else { 1.0 }
        })
    }

    fn plus(&self, other: &Ball) -> Ball {
        Ball { middle: &self.middle + &other.middle, radius: &self.radius + &other.radius, bits: self.bits }
    }

    fn minus(&self, other: &Ball) -> Ball {
        self.plus(&other.scaled(&RBig::NEG_ONE))
    }

    fn scaled(&self, by: &RBig) -> Ball {
        let radius = &self.radius * by.numerator().unsigned_abs() / by.denominator() + 2u8 * !by.is_int() as u8;
        Ball { middle: &self.middle * by.numerator() / by.denominator(), radius, bits: self.bits }
    }

    fn times(&self, other: &Ball) -> Ball {
        let radius = self.size() * &other.radius + (other.size() + &other.radius) * &self.radius;
        Ball {
            middle: (&self.middle * &other.middle) >> self.bits,
            radius: (radius >> self.bits) + 2u8,
            bits: self.bits,
        }
    }

    fn over(&self, other: &Ball) -> Option<Ball> {
        let least = UBig::try_from(IBig::from(other.size()) - &other.radius).ok().filter(|least| !least.is_zero())?;
        let spread = self.size() * &other.radius + other.size() * &self.radius;
        let radius = (spread << self.bits) / (least * other.size()) + 2u8;
        Some(Ball { middle: (&self.middle << self.bits) / &other.middle, radius, bits: self.bits })
    }

    fn pow(&self, power: i32) -> Option<Ball> {
        match power {
            ..0 => self.whole(1).over(self)?.pow(-power),
            0 => Some(self.whole(1)),
            1 => Some(self.clone()),
            _ if self.middle.bit_len() > 1 << 20 => None,
            _ => Some(self.times(self).pow(power / 2)?.times(&self.pow(power % 2)?)),
        }
    }

    /// `1 + r(0) x + r(0) r(1) x² + …`. Once `r(n) x` is below 3/4 in size it must stay so.
    fn series(&self, ratio: impl Fn(i64) -> RBig) -> Option<Ball> {
        let (mut sum, mut term, size) = (self.whole(1), self.whole(1), self.ends().map(f64::abs));
        for n in 0..100_000 {
            let ratio = ratio(n);
            term = term.times(self).scaled(&ratio);
            sum = sum.plus(&term);
            if term.size() <= term.radius && size[0].max(size[1]) * ratio_to_f64(&ratio).abs() < 0.74 {
                return Some(sum.widened(term.radius * 8u8));
            }
        }
        None
    }

    fn exp(&self) -> Option<Ball> {
        let [low, high] = self.ends();
        if high < -(self.bits as f64) {
            return Some(self.whole(0).widened(1u8));
        } else if high > 50_000.0 || high - low > 1.0 {
            return None;
        }
        let halvings = (self.middle.bit_len() + 4).saturating_sub(self.bits);
        let small = self.scaled(&fraction(1, 1 << halvings)).series(|n| fraction(1, n as u64 + 1))?;
        Some((0..halvings).fold(small, |root, _| root.times(&root)))
    }

    /// `x - x³/3 + …` with -1, and `x + x³/3 + …` with 1.
    fn odd_series(&self, sign: i64) -> Option<Ball> {
        Some(self.times(self).series(|n| fraction(sign * (2 * n + 1), 2 * n as u64 + 3))?.times(self))
    }

    /// Of the absolute value.
    fn ln(&self) -> Option<Ball> {
        let (one, twos) = (self.whole(1), self.size().bit_len() as isize - self.bits as isize);
        let near_one = self.scaled(&(RBig::from(2).pow(-twos) * self.middle.signum()));
        let half = near_one.minus(&one).over(&near_one.plus(&one)).filter(|_| &self.radius * 8u8 < self.size())?;
        let of_two = one.scaled(&fraction(1, 3)).odd_series(1)?.scaled(&twos.into());
        Some(half.odd_series(1)?.plus(&of_two).scaled(&2.into()))
    }

    /// Of a number that is not negative.
    fn raised(&self, power: &RBig) -> Option<Ball> {
        match (i32::try_from(power.numerator()), usize::try_from(power.denominator())) {
            (Ok(top), Ok(degree @ ..=12)) => {
                let root = |end: UBig| (end << (self.bits * (degree - 1))).nth_root(degree);
                let high = root(UBig::try_from(&self.middle + &self.radius).ok()?) + 1u8;
                let low = root(UBig::try_from(&self.middle - &self.radius).unwrap_or_default());
                let middle = (&low + &high) >> 1;
                Ball { radius: high - &middle, middle: middle.into(), bits: self.bits }.pow(top)
            }
            _ => self.ln().filter(|_| self.middle > IBig::ZERO)?.scaled(power).exp(),
        }
    }

    /// `x / (1 + sqrt(square))`, which is the tangent of half an angle.
    fn halved(&self, square: &Ball) -> Option<Ball> {
        self.over(&square.raised(&fraction(1, 2))?.plus(&self.whole(1)))
    }

    fn atan(&self) -> Option<Ball> {
        let small = (0..3).try_fold(self.clone(), |x, _| x.halved(&x.times(&x).plus(&x.whole(1))))?;
        Some(small.odd_series(-1)?.scaled(&8.into()))
    }

    fn pi(&self) -> Option<Ball> {
        Some(self.whole(1).atan()?.scaled(&4.into()))
    }

    fn sin(&self) -> Option<Ball> {
        let turn = self.pi()?.scaled(&2.into());
        let x = self.minus(&turn.scaled(&(&self.middle / &turn.middle).into()));
        Some(x.times(&x).series(|n| fraction(-1, ((2 * n + 2) * (2 * n + 3)) as u64))?.times(&x))
    }

    /// The integral of `t^(a - 1) e^-t` from 0 to here.
    fn lower_gamma(&self, a: &RBig) -> Option<Ball> {
        let sum = self.series(|n| (a + RBig::from(n + 1)).pow(-1))?;
        sum.times(&self.raised(a)?).scaled(&a.pow(-1)).over(&self.exp()?)
    }

    fn gamma(&self, a: &RBig) -> Option<Ball> {
        let (steps, start) = (u64::try_from(a.ceil()).ok()? - 1, a - RBig::from(a.ceil() - 1u8));
        let base = self.whole(self.bits as i64).lower_gamma(&start)?.widened(1u8);
        Some((0..steps).fold(base, |product, step| product.scaled(&(&start + RBig::from(step)))))
    }

    /// The integral of `t^(a - 1) (1 - t)^(b - 1)` from 0 to here, which is at most about 1/2.
    fn lower_beta(&self, a: &RBig, b: &RBig) -> Option<Ball> {
        let sum = self.series(|n| (a + b + RBig::from(n)) / (a + RBig::from(n + 1)))?;
        Some(sum.times(&self.raised(a)?).times(&self.whole(1).minus(self).raised(b)?).scaled(&a.pow(-1)))
    }

    fn below(&self, law: &Law) -> Option<Ball> {
        let ([low, high], bits, one) = (self.ends(), self.bits as f64, self.whole(1));
        let half = one.scaled(&fraction(1, 2));
        match law {
            Law::Gamma(a) if low > 4.0 * (ratio_to_f64(a) + bits) => Some(one.widened(1u8)),
            Law::Gamma(a) => self.lower_gamma(a)?.over(&self.gamma(a)?),
            Law::Beta(shapes) => {
                let [a, b] = &**shapes;
                let whole = half.lower_beta(a, b)?.plus(&half.lower_beta(b, a)?);
                let part =
                    if low < 0.5 { self.lower_beta(a, b)? } else { whole.minus(&one.minus(self).lower_beta(b, a)?) };
                part.over(&whole)
            }
            _ if low.max(-high) > (2.0 * bits).sqrt() => Some(self.whole((low > 0.0) as i64).widened(1u8)),
            _ => {
                let square = self.times(self);
                let scale =
                    square.scaled(&fraction(1, 2)).exp()?.times(&self.pi()?.scaled(&2.into()).raised(&fraction(1, 2))?);
                Some(square.series(|n| fraction(1, 2 * n as u64 + 3))?.times(self).over(&scale)?.plus(&half))
            }
        }
    }

    fn apply(&self, function: &Function) -> Option<Ball> {
        match function {
            Function::Group => Some(self.clone()),
            Function::Root(degree) => self.raised(&fraction(1, *degree as u64)),
            Function::Exp => self.exp(),
            Function::Ln => self.ln(),
            Function::Sin => self.sin(),
            Function::Asin => Some(self.halved(&self.whole(1).minus(&self.times(self)))?.atan()?.scaled(&2.into())),
            Function::Atan => self.atan(),
            Function::Below(law) => self.below(law),
            Function::Gamma | Function::Moment => None,
        }
    }
}

impl Algebra<'_, '_> {
    fn ball(&mut self, term: &Term, bits: usize) -> Result<Option<Ball>> {
        self.meter.spend(term.size() * (10 + bits as u64 / 16))?;
        let mut sum = Ball::new(&RBig::ZERO, bits);
        for (monomial, coefficient) in term.parts() {
            let mut product = sum.whole(1);
            for (atom, power) in monomial {
                let Some(factor) = self.ball_of_atom(atom, bits)?.and_then(|base| base.pow(*power)) else {
                    return Ok(None);
                };
                product = product.times(&factor);
            }
            sum = sum.plus(&product.scaled(coefficient));
        }
        Ok(Some(sum))
    }

    fn ball_of_atom(&mut self, atom: &Atom, bits: usize) -> Result<Option<Ball>> {
        if let Some(known) = self.known.balls.get(&(atom.clone(), bits)) {
            return Ok(known.clone());
        }
        self.meter.spend(2_000 + (bits * bits / 8) as u64)?;
        let zero = Ball::new(&RBig::ZERO, bits);
        let between = |low: f64, high: f64| {
            let [low, high] = [low, high].map(|end| RBig::try_from(end).ok().map(|end| Ball::new(&end, bits)));
            let (low, high) = (low?, high?);
            Some(low.plus(&high).scaled(&fraction(1, 2)).widened(high.minus(&low).size() / 2u8 + 2u8))
        };
        let ball = match atom {
            Atom::Pi => zero.pi(),
            Atom::Between(low, high) => between(f64::from_bits(*low), f64::from_bits(*high)),
            Atom::Apply(Function::Gamma, shape) => shape.ratio().and_then(|shape| zero.gamma(&shape)),
            Atom::Apply(function, argument) => self.ball(argument, bits)?.and_then(|x| x.apply(function)),
            Atom::Integral(integral) => self.quadrature(integral).map(|found| between(found.low, found.high))?,
            Atom::Draw(_) => None,
        };
        self.known.balls.insert((atom.clone(), bits), ball.clone());
        Ok(ball)
    }

    /// A constant, with its radius within this share of its size if more digits can bring that about.
    pub fn estimate(&mut self, constant: &Term, share: f64) -> Result<Estimate> {
        let mut found = constant.ratio().map(|middle| Estimate { middle, radius: RBig::ZERO });
        for bits in PRECISIONS {
            if found.as_ref().is_some_and(|found| found.is_within(share)) {
                break;
            } else if let Some(Ball { middle, radius, .. }) = self.ball(constant, bits)? {
                let [middle, radius] = [middle, radius.into()].map(|part| RBig::from_parts(part, UBig::ONE << bits));
                found = Some(Estimate { middle, radius });
            }
        }
        found.ok_or_else(|| underivable("a part of the answer is too large or too small to be worked out"))
    }

    /// Of a constant. `Equal` if it cannot be told from 0.
    pub fn sign(&mut self, constant: &Term) -> Result<Ordering> {
        let found = self.estimate(constant, 0.5)?;
        Ok(if found.is_within(0.999) { found.middle.cmp(&RBig::ZERO) } else { Ordering::Equal })
    }
}
