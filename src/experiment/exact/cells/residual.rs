//! One value that stands for the endlessly many that a counter can take beyond some horizon.
//!
//! A residual knows a bound, a remainder, and how it is made up of counters whose first two moments are known. That is
//! enough to add it, scale it, compare it with a number short of its bound, and take its remainder. Any other
//! question is a doubt, which says what the next pass must know. Nothing is ever guessed.
//!
//! With a horizon of 3, `geometric(1/2)` is 1, 2, or with chance 1/4 a residual that is at least 3, with mean 4 and
//! variance 2. `2 * x + 1` makes that at least 7, with mean 9. `x <= 2` is false, and `x <= 5` is a doubt.

use super::faults::{Doubt, Need};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use crate::value::number::{Number, NumberStyle};
use dashu_base::{Abs, Gcd};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;
use std::cmp::Ordering;
use std::rc::Rc;

/// Counters that were gathered together, and so may depend on each other. They are independent of all others.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Counters {
    pub means: Vec<RBig>,
    /// Row by row.
    pub covariances: Option<Vec<RBig>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unknown {
    /// The counter at this position of a loop's state, as it stood when the round began.
    Carried(usize),
    /// The stamp tells two rolls of the same thing apart.
    Gathered { stamp: u64, counters: Rc<Counters>, which: usize },
    /// The greater or the lesser of carried counters, of which only a bound is known. This part sets that bound, and
    /// any other question meets the doubt that was put off.
    Extreme { stamp: u64, part: usize, doubt: Doubt },
}

/// Also serves for a plain number, which has no unknowns and is its own bounds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Residual {
    pub style: NumberStyle,
    /// It is the number plus each unknown times its factor. `None` if only the rest is known.
    pub sum: Option<(RBig, Vec<(Unknown, RBig)>)>,
    pub least: Option<RBig>,
    pub greatest: Option<RBig>,
    /// It is the second plus a multiple of the first.
    pub residue: Option<(UBig, IBig)>,
}

fn both(a: &Option<RBig>, b: &Option<RBig>) -> Option<RBig> {
    Some(a.as_ref()? + b.as_ref()?)
}

impl Residual {
    pub fn of(value: &Value) -> Option<Residual> {
        let Number::Exact(ratio, style) = value.as_number()? else { return None };
        Some(Residual::number(ratio.into_owned(), style))
    }

    pub fn number(ratio: RBig, style: NumberStyle) -> Residual {
        let residue = ratio.is_int().then(|| (UBig::ZERO, ratio.numerator().clone()));
        Residual {
            style,
            least: Some(ratio.clone()),
            greatest: Some(ratio.clone()),
            sum: Some((ratio, Vec::new())),
            residue,
        }
    }

    pub fn unknown(unknown: Unknown) -> Option<(RBig, Vec<(Unknown, RBig)>)> {
        Some((RBig::ZERO, vec![(unknown, RBig::ONE)]))
    }

    pub fn with_moments(
        stamp: u64,
        mean: Option<RBig>,
        variance: Option<RBig>,
    ) -> Option<(RBig, Vec<(Unknown, RBig)>)> {
        let counters = Rc::new(Counters { means: vec![mean?], covariances: variance.map(|variance| vec![variance]) });
        Residual::unknown(Unknown::Gathered { stamp, counters, which: 0 })
    }

    pub fn as_number(&self) -> Option<&RBig> {
        self.sum.as_ref().filter(|(_, unknowns)| unknowns.is_empty()).map(|(number, _)| number)
    }

    pub fn unknowns(&self) -> &[(Unknown, RBig)] {
        self.sum.as_ref().map_or(&[], |(_, unknowns)| unknowns)
    }

    pub fn carried(&self) -> impl Iterator<Item = (usize, &RBig)> {
        self.unknowns().iter().filter_map(|(unknown, factor)| match unknown {
            Unknown::Carried(position) => Some((*position, factor)),
            _ => None,
        })
    }

    pub fn put_off(&self) -> Option<(usize, Doubt)> {
        self.unknowns().iter().find_map(|(unknown, _)| match *unknown {
            Unknown::Extreme { part, doubt, .. } => Some((part, doubt)),
            _ => None,
        })
    }

    /// A part of the state that it is made of.
    pub fn carrier(&self) -> Option<usize> {
        self.put_off().map(|(part, _)| part).or_else(|| Some(self.carried().next()?.0))
    }

    pub fn doubt(&self, need: Need) -> Doubt {
        if let Some((_, doubt)) = self.put_off().filter(|_| !matches!(need, Need::Horizon(_))) {
            return doubt;
        }
        let need = match (need, &self.carried().collect::<Vec<_>>()[..]) {
            (Need::Everything, &[(_, a), (other, b)]) if (a + b).is_zero() => Need::Gap(other),
            _ => need,
        };
        Doubt::Residual(need, self.carrier())
    }

    /// Fails unless it is sure to be a plain whole number above 0.
    pub fn check_count(&self) -> Result<(), Doubt> {
        let is_whole = self.style == NumberStyle::Plain && self.residue.is_some();
        let is_positive = is_whole && self.compare(Comparison::Greater, &Residual::number(RBig::ZERO, self.style))?;
        if is_positive { Ok(()) } else { Err(self.doubt(Need::Everything)) }
    }

    /// By how much it exceeds another of its style, if that is a number.
    pub fn lead_over(&self, other: &Residual) -> Option<Residual> {
        let lead = self.minus(other).ok().filter(|_| self.style == other.style)?;
        Some(Residual::number(lead.as_number()?.clone(), self.style))
    }

    /// Keeps no more than a state needs: its bound as far as the horizon, and its remainder.
    pub fn lumped(&self, horizon: u64, modulus: u64) -> Residual {
        let least = self.least.clone().map(|least| least.min(horizon.into()));
        let greatest = self.greatest.clone().map(|greatest| greatest.max(-RBig::from(horizon)));
        Residual { style: self.style, sum: None, least, greatest, residue: self.residue_by(modulus) }
    }

    /// Its residue by as much of `modulus` as is known.
    pub fn residue_by(&self, modulus: u64) -> Option<(UBig, IBig)> {
        let (step, rest) = self.residue.as_ref()?;
        let step = step.gcd(UBig::from(modulus));
        Some((step.clone(), remainder(rest, &step)))
    }

    /// The part and the number, if it is a carried counter plus a small whole number.
    pub fn as_shift(&self) -> Option<(usize, i64)> {
        let (number, [(Unknown::Carried(part), factor)]) = (&self.sum.as_ref()?.0, self.unknowns()) else {
            return None;
        };
        Some((*part, i32::try_from(number.numerator()).ok().filter(|_| number.is_int() && factor.is_one())?.into()))
    }

    /// What was added to `term` to make this.
    pub fn apart_from(&self, term: &Residual) -> Residual {
        let less = |mine: &Option<RBig>, theirs: &Option<RBig>| Some(mine.as_ref()? - theirs.as_ref()?);
        let rest = self.minus(term).unwrap_or_else(|_| self.clone());
        match rest.as_number() {
            Some(number) => Residual::number(number.clone(), self.style),
            None => Residual {
                least: less(&self.least, &term.least),
                greatest: less(&self.greatest, &term.greatest),
                ..rest
            },
        }
    }

    /// Its sum without one of the unknowns, and without bounds.
    pub fn less_unknown(&self, unknown: &Unknown) -> Residual {
        let mut sum = self.sum.clone();
        sum.iter_mut().for_each(|(_, unknowns)| unknowns.retain(|(other, _)| other != unknown));
        Residual { style: self.style, sum, least: None, greatest: None, residue: None }
    }

    /// With each carried counter replaced by what a chain found of it. `parts` says which is which.
    pub fn gathered(mut self, stamp: u64, counters: &Rc<Counters>, parts: &[usize]) -> Residual {
        let Some((number, unknowns)) = &mut self.sum else { return self };
        unknowns.retain_mut(|(unknown, factor)| {
            let Some(which) = parts.iter().position(|&part| *unknown == Unknown::Carried(part)) else { return true };
            let is_fixed = counters.covariances.as_ref().is_some_and(|all| all[which * (parts.len() + 1)].is_zero());
            if is_fixed {
                *number += &counters.means[which] * &*factor;
            }
            *unknown = Unknown::Gathered { stamp, counters: counters.clone(), which };
            !is_fixed
        });
        self
    }

    pub fn plus(&self, other: &Residual) -> Result<Residual, Doubt> {
        let sum = match (&self.sum, &other.sum) {
            (Some((a, mine)), Some((b, theirs))) => {
                let mut unknowns = mine.clone();
                for (unknown, factor) in theirs {
                    match unknowns.iter_mut().find(|(known, _)| known == unknown) {
                        Some((_, known)) => *known += factor,
                        None => unknowns.push((unknown.clone(), factor.clone())),
                    }
                }
                unknowns.retain(|(_, factor)| !factor.is_zero());
                Some((a + b, unknowns))
            }
            _ => self.may_forget(other).map(|()| None)?,
        };
        let residue = self.residue.as_ref().zip(other.residue.as_ref()).map(|((m, a), (n, b))| {
            let step = if m.is_zero() { n.clone() } else { m.gcd(n) };
            (step.clone(), if step.is_zero() { a + b } else { remainder(&(a + b), &step) })
        });
        let (least, greatest) = (both(&self.least, &other.least), both(&self.greatest, &other.greatest));
        Ok(Residual { style: self.style.max(other.style), sum, least, greatest, residue })
    }

    /// A round must say exactly what becomes of a counter that it was handed.
    fn may_forget(&self, other: &Residual) -> Result<(), Doubt> {
        let carrier = [self, other].into_iter().find(|residual| residual.carrier().is_some());
        carrier.map_or(Ok(()), |residual| Err(residual.doubt(Need::Everything)))
    }

    pub fn times(&self, factor: &RBig, style: NumberStyle) -> Residual {
        let style = self.style.max(style);
        if factor.is_zero() {
            return Residual::number(RBig::ZERO, style);
        }
        let scaled = |(unknown, own): &(Unknown, RBig)| (unknown.clone(), own * factor);
        let sum = self.sum.as_ref().map(|(number, unknowns)| (number * factor, unknowns.iter().map(scaled).collect()));
        let [low, high] = [&self.least, &self.greatest].map(|bound| bound.as_ref().map(|bound| bound * factor));
        let (least, greatest) = if *factor > RBig::ZERO { (low, high) } else { (high, low) };
        let residue = self.residue.as_ref().filter(|_| factor.is_int());
        let residue =
            residue.map(|(step, rest)| (step * factor.numerator().clone().into_parts().1, rest * factor.numerator()));
        Residual { style, sum, least, greatest, residue }
    }

    fn minus(&self, other: &Residual) -> Result<Residual, Doubt> {
        self.plus(&other.times(&RBig::NEG_ONE, NumberStyle::Plain))
    }

    pub fn mean(&self) -> Option<RBig> {
        let (number, unknowns) = self.sum.as_ref()?;
        unknowns.iter().try_fold(number.clone(), |mean, (unknown, factor)| match unknown {
            Unknown::Gathered { counters, which, .. } => Some(mean + &counters.means[*which] * factor),
            _ => None,
        })
    }

    /// The mean of its product with another.
    pub fn mean_product(&self, other: &Residual) -> Option<RBig> {
        let mut total = self.mean()? * other.mean()?;
        // A product has no covariances, and its stamp does not show what it was made of.
        let is_opaque = |(unknown, _): &(Unknown, RBig)| matches!(unknown, Unknown::Gathered { counters, .. } if counters.covariances.is_none());
        if self.as_number().or(other.as_number()).is_none()
            && self.unknowns().iter().chain(other.unknowns()).any(is_opaque)
        {
            return None;
        }
        for (mine, a) in self.unknowns() {
            for (theirs, b) in other.unknowns() {
                if let (
                    Unknown::Gathered { stamp, counters, which: j },
                    Unknown::Gathered { stamp: same, which: k, .. },
                ) = (mine, theirs)
                    && stamp == same
                {
                    total += &counters.covariances.as_ref()?[j * counters.means.len() + k] * a * b;
                }
            }
        }
        Some(total)
    }

    /// `stamp` must be new.
    pub fn binary(&self, operator: Operator, other: &Residual, stamp: u64) -> Result<Residual, Doubt> {
        let unsure = self.may_forget(other).err().unwrap_or(Doubt::Residual(Need::Everything, None));
        let is_plain = self.style == NumberStyle::Plain && other.style == NumberStyle::Plain;
        Ok(match (operator, self.as_number(), other.as_number()) {
            (Operator::Add, ..) => self.plus(other)?,
            (Operator::Subtract, ..) => self.minus(other)?,
            (Operator::Multiply, _, Some(factor)) => self.times(factor, other.style),
            (Operator::Multiply, Some(factor), _) => other.times(factor, self.style),
            (Operator::Multiply, ..) => {
                self.may_forget(other)?;
                let least = self.least.as_ref().zip(other.least.as_ref()).filter(|(a, b)| **a.min(b) >= RBig::ZERO);
                let sum = Residual::with_moments(stamp, self.mean_product(other), None);
                Residual {
                    style: self.style.max(other.style),
                    sum,
                    least: least.map(|(a, b)| a * b),
                    greatest: None,
                    residue: None,
                }
            }
            (Operator::Divide, _, Some(divisor)) if !divisor.is_zero() && other.style != NumberStyle::Money => {
                self.times(&(RBig::ONE / divisor), other.style)
            }
            (Operator::Remainder | Operator::FloorDivide, _, Some(divisor)) if is_plain && divisor.is_int() => {
                let modulus = u64::try_from(divisor.numerator()).ok().filter(|&modulus| modulus > 0).ok_or(unsure)?;
                let (step, rest) = self.residue.as_ref().ok_or(unsure)?;
                if step % modulus != 0 {
                    return Err(self.doubt(Need::Modulus(modulus)));
                }
                let rest = Residual::number(remainder(rest, &modulus.into()).into(), NumberStyle::Plain);
                if operator == Operator::Remainder {
                    rest
                } else {
                    self.minus(&rest)?.binary(Operator::Divide, other, stamp)?
                }
            }
            (Operator::Power, _, Some(two)) if *two == RBig::from(2) && is_plain => {
                self.binary(Operator::Multiply, self, stamp)?
            }
            (Operator::Power, Some(base), _)
                if *base > RBig::ONE && self.may_forget(other).is_ok() && other.residue.is_some() =>
            {
                let exponent =
                    other.least.as_ref().and_then(|least| isize::try_from(least.floor()).ok()).ok_or(unsure)?;
                let least = Some(base.pow(exponent.clamp(-1_000, 1_000))).filter(|_| exponent >= -1_000);
                Residual { style: self.style.max(other.style), sum: None, least, greatest: None, residue: None }
            }
            _ => return Err(unsure),
        })
    }

    pub fn compare(&self, comparison: Comparison, other: &Residual) -> Result<bool, Doubt> {
        let gap = self.minus(other)?;
        let side = |bound: &RBig| bound.cmp(&RBig::ZERO);
        let (lowest, highest) = match gap.as_number() {
            Some(number) => (side(number), side(number)),
            None => {
                (gap.least.as_ref().map_or(Ordering::Less, side), gap.greatest.as_ref().map_or(Ordering::Greater, side))
            }
        };
        let possible = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        if possible
            .filter(|order| (lowest..=highest).contains(order))
            .all(|order| comparison.accepts(order) == comparison.accepts(lowest))
        {
            return Ok(comparison.accepts(lowest));
        }
        // A counter that a round was handed without any bound can still be given one.
        let unbounded = gap.sum.as_ref().filter(|(_, unknowns)| unknowns.len() == 1 && gap.carried().count() == 1);
        let distance = gap.least.as_ref().or(gap.greatest.as_ref()).or(unbounded.map(|(number, _)| number));
        let distance = distance.and_then(|distance| u64::try_from(distance.clone().abs().floor()).ok());
        Err(gap.doubt(distance.map_or(Need::Everything, |distance| Need::Horizon(distance.saturating_add(1)))))
    }

    /// The one that `comparison` favours. Of two residuals on the same side of the horizon, only that side is known.
    pub fn extreme(&self, comparison: Comparison, other: &Residual, stamp: u64) -> Result<Residual, Doubt> {
        match self.compare(comparison, other) {
            Ok(wins) if self.style == other.style || self.compare(Comparison::NotEqual, other) == Ok(true) => {
                Ok(if wins { self } else { other }.clone())
            }
            Ok(_) => Err(self.doubt(Need::Horizon(1))),
            Err(doubt @ Doubt::Residual(Need::Everything | Need::Gap(_), _)) if self.style == other.style => {
                let pick = |a: &Option<RBig>, b: &Option<RBig>| {
                    let (a, b) = a.clone().zip(b.clone())?;
                    Some(if comparison == Comparison::AtLeast { a.max(b) } else { a.min(b) })
                };
                let (least, greatest) = (pick(&self.least, &other.least), pick(&self.greatest, &other.greatest));
                let nearer = if least.is_some() && least == other.least { [other, self] } else { [self, other] };
                let part = nearer.into_iter().find_map(Residual::carrier);
                let sum = part.and_then(|part| Residual::unknown(Unknown::Extreme { stamp, part, doubt }));
                Ok(Residual { style: self.style, sum, least, greatest, residue: None })
            }
            Err(doubt) => Err(doubt),
        }
    }
}

fn remainder(number: &IBig, modulus: &UBig) -> IBig {
    let rest = number % modulus;
    if rest < IBig::ZERO { rest + modulus } else { rest }
}

/// The first two moments of a mixture of numbers and residuals.
pub fn mixed<'t>(parts: impl Iterator<Item = (&'t Residual, &'t UBig)> + Clone) -> (Option<RBig>, Option<RBig>) {
    let total: UBig = parts.clone().map(|(_, weight)| weight).sum();
    let average = |figure: fn(&Residual) -> Option<RBig>| {
        let (mut wholes, mut fractions) = (IBig::ZERO, RBig::ZERO);
        for (residual, weight) in parts.clone() {
            match figure(residual)? {
                whole if whole.is_int() => wholes += whole.numerator() * weight,
                fraction => fractions += fraction * weight,
            }
        }
        Some((fractions + wholes) / &total)
    };
    let mean = average(Residual::mean);
    let variance = average(|residual| residual.mean_product(residual))
        .zip(mean.as_ref())
        .map(|(square, mean)| square - mean.sqr());
    (mean, variance)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn whole(number: i64) -> Residual {
        Residual::of(&Value::Int(number)).unwrap()
    }

    fn from_three(stamp: u64) -> Residual {
        let sum = Residual::with_moments(stamp, Some(4.into()), Some(2.into()));
        Residual { sum, greatest: None, ..whole(3).lumped(3, 1) }
    }

    #[test]
    fn a_comparison_is_decided_only_short_of_the_bound() {
        assert_eq!(from_three(0).compare(Comparison::AtMost, &whole(2)), Ok(false));
        assert_eq!(from_three(0).compare(Comparison::AtLeast, &whole(3)), Ok(true));
        assert_eq!(from_three(0).compare(Comparison::AtMost, &whole(5)), Err(Doubt::Residual(Need::Horizon(3), None)));
        assert_eq!(
            from_three(0).compare(Comparison::Less, &from_three(1)),
            Err(Doubt::Residual(Need::Everything, None))
        );
    }

    #[test]
    fn one_roll_used_twice_varies_more_than_two_rolls() {
        let variance = |residual: Residual| mixed([(&residual, &UBig::ONE)].into_iter()).1;
        assert_eq!(variance(from_three(0).plus(&from_three(0)).unwrap()), Some(8.into()));
        assert_eq!(variance(from_three(0).plus(&from_three(1)).unwrap()), Some(4.into()));
    }
}
