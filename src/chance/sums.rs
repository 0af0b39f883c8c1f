//! The odds of sums of independent numbers.

use super::odds::{Effort, Odds, lcm};
use crate::diagnostic::Result;
use crate::value::number::NumberStyle;
use crate::value::{Value, operators};
use dashu_base::{BitTest, Gcd};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

pub fn convolve(left: &Odds, right: &Odds, effort: &mut Effort) -> Result<Odds> {
    let mut sums = Odds::over(&left.denominator * &right.denominator);
    let has_fractions = left.weights.keys().chain(right.weights.keys()).any(|number| number.object().is_some());
    for (a, a_weight) in &left.weights {
        // A fraction takes as long to add and to find as ten whole numbers.
        let heaviness = if has_fractions { 9 + a.size() } else { 1 };
        effort.products(right.len() * heaviness as usize, left.bits(), right.bits())?;
        effort.room(sums.len(), sums.bits(), heaviness)?;
        for (b, b_weight) in &right.weights {
            sums.add(operators::add(a, b)?, a_weight * b_weight);
        }
    }
    Ok(sums)
}

/// The sum of `count` rolls of `die`. It is rounded only if `die` is already incomplete.
pub fn power(die: &Odds, count: usize, effort: &mut Effort) -> Result<Odds> {
    let is_whole = die.is_whole();
    if is_whole
        && count > 1
        && let Some(ladder) = Ladder::of(die, count)
    {
        return ladder.power(count, &die.denominator, effort);
    }
    let mut total = Odds::certain(Value::Int(0));
    for bit in (0..count.bit_len()).rev() {
        total = convolve(&total, &total, effort)?;
        if count.bit(bit) {
            total = convolve(&total, die, effort)?;
        }
        if !is_whole {
            total.round_down(effort.pass.bits + count.bit_len());
        }
    }
    Ok(total)
}

/// `die` followed by any number of `again`s: the sum over k of `die` plus k rolls of `again`, whose mass is below 1.
pub fn series(die: &Odds, again: &Odds, effort: &mut Effort) -> Result<Odds> {
    let mut total = super::odds::Mixture::default();
    let (mut term, mut entries) = (die.clone(), 0);
    while !term.is_empty() {
        entries += term.len();
        effort.room(entries, term.bits(), 1)?;
        let mut next = convolve(&term, again, effort)?;
        next.round_to(effort.pass.bits);
        total.add(std::mem::replace(&mut term, next));
    }
    total.total(effort)
}

/// A die whose faces are evenly spaced exact numbers of one style, as the coefficients of a polynomial.
struct Ladder {
    /// `lowest` and `step` are numerators over `parts`.
    lowest: i64,
    step: i64,
    parts: UBig,
    style: NumberStyle,
    /// How many steps above the lowest, and the weight there. Ascending, from 0.
    rungs: Vec<(usize, UBig)>,
}

impl Ladder {
    /// `None` also if `count` rolls would overflow, or if most rungs would stay empty.
    fn of(die: &Odds, count: usize) -> Option<Ladder> {
        let style = die.weights.first()?.0.as_number()?.style()?;
        let ratio = |face: &Value| Some(face.as_number().filter(|it| it.style() == Some(style))?.into_ratio());
        let ratios: Vec<RBig> = die.weights.keys().map(ratio).collect::<Option<_>>()?;
        let finer = |parts, ratio: &RBig| Some(lcm(&parts, ratio.denominator())).filter(|parts| parts.bit_len() < 64);
        let parts = ratios.iter().try_fold(UBig::ONE, finer)?;
        let amount = |ratio: RBig| {
            i64::try_from((ratio * &parts).numerator()).ok().filter(|it| it.checked_mul(2 * count as i64).is_some())
        };
        let faces = ratios.into_iter().zip(die.weights.values()).map(|(ratio, weight)| Some((amount(ratio)?, weight)));
        let mut faces: Vec<_> = faces.collect::<Option<_>>()?;
        faces.sort_unstable();
        let lowest = faces[0].0;
        let step = faces[1..].iter().map(|(face, _)| face.abs_diff(lowest)).reduce(Gcd::gcd).unwrap_or(1);
        let rung = |&(face, weight): &(i64, &UBig)| {
            (usize::try_from(face.abs_diff(lowest) / step).unwrap_or(usize::MAX), weight.clone())
        };
        let rungs: Vec<_> = faces.iter().map(rung).collect();
        let is_dense = rungs[rungs.len() - 1].0 <= rungs.len().saturating_mul(count).saturating_mul(4);
        is_dense.then_some(Ladder { lowest, step: step as i64, parts, style, rungs })
    }

    /// Each coefficient of a power of a polynomial follows from a few before it, since `Q = Pⁿ` has `Q′P = nP′Q`.
    fn power(&self, count: usize, denominator: &UBig, effort: &mut Effort) -> Result<Odds> {
        let (sides, degree) = (self.rungs.len(), self.rungs[self.rungs.len() - 1].0);
        let (len, bits) = (degree.saturating_mul(count).saturating_add(1), count.saturating_mul(denominator.bit_len()));
        let is_fair = sides == degree + 1 && self.rungs.iter().all(|(_, weight)| weight.is_one());
        effort.room(len, bits, 1)?;
        effort.products(len.saturating_mul(if is_fair { 3 } else { sides }), bits, denominator.bit_len())?;
        let first = &self.rungs[0].1;
        let mut ways = vec![IBig::from(first.pow(count))];
        let (n, m, zero) = (count as i128, sides as i128, IBig::ZERO);
        for index in 1..len {
            let k = index as i128;
            let before = |steps: usize| index.checked_sub(steps).map_or(&zero, |earlier| &ways[earlier]);
            let sum: IBig = if is_fair {
                // P = (1 - xᵐ) / (1 - x) leaves three terms, however many sides there are.
                before(1) * (k - 1 + n)
                    + before(sides) * (k - m - n * m)
                    + before(sides + 1) * (n * (m - 1) + m + 1 - k)
            } else {
                let term =
                    |(rung, weight): &(usize, UBig)| before(*rung) * (IBig::from(*rung as i128 * (n + 1) - k) * weight);
                self.rungs[1..].iter().map(term).sum()
            };
            ways.push(sum / (first * index));
        }
        let mut odds = Odds::over(denominator.pow(count));
        for (ways, index) in ways.into_iter().zip(0..) {
            let total = RBig::from_parts((self.lowest * count as i64 + self.step * index).into(), self.parts.clone());
            odds.add(Value::exact(total, self.style)?, ways.into_parts().1);
        }
        Ok(odds)
    }
}
