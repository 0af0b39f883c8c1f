//! Antiderivatives. Each rule takes one product of the atoms that hold the draw, and gives a part of its antiderivative
//! and what is still to be integrated: `x e^-x` gives `-x e^-x`, and leaves `e^-x`.

use super::Algebra;
use super::region::Region;
use crate::diagnostic::Result;
use crate::value::term::{Atom, Draw, Function, Law, Monomial, Term, fraction, underivable};
use dashu_ratio::RBig;
use std::collections::{BTreeMap, BTreeSet};

/// A beta law with larger whole shapes is not multiplied out.
const HIGHEST_DEGREE: u32 = 400;

#[derive(Default)]
pub struct Primitive {
    pub closed: Term,
    /// What it has divided by. The sign of each must be known, so that no pole lies inside a region.
    pub divisors: BTreeSet<Term>,
}

/// Whether its density is a polynomial, or that times an exponential.
pub fn is_plain(law: &Law) -> bool {
    match law {
        Law::Gamma(shape) => shape.is_int(),
        Law::Beta(shapes) => shapes.iter().all(RBig::is_int) && shapes[1] <= HIGHEST_DEGREE.into(),
        _ => matches!(law, Law::Flat | Law::Uniform),
    }
}

/// The mean of a power of a draw, if that is finite for every law of its kind.
pub fn moment(law: &Law, power: i32) -> Option<Term> {
    let product =
        |factor: &dyn Fn(RBig) -> RBig| (0..power).fold(RBig::ONE, |so_far, step| so_far * factor(step.into()));
    Some(match law {
        _ if power < 0 => return None,
        Law::Uniform => fraction(1, power as u64 + 1).into(),
        Law::Gamma(shape) => product(&|step| &**shape + step).into(),
        Law::Beta(shapes) => product(&|step| (&shapes[0] + &step) / (&shapes[0] + &shapes[1] + step)).into(),
        Law::Normal(_) if power % 2 == 1 => Term::default(),
        Law::Normal(variance) => {
            &variance.pow(power / 2).ok()?
                * &(1..power).step_by(2).fold(RBig::ONE, |so_far, odd| so_far * RBig::from(odd))
        }
        _ => return None,
    })
}

fn is_surely_negative(term: &Term) -> bool {
    !term.is_zero()
        && term
            .parts()
            .iter()
            .all(|(monomial, factor)| *factor < RBig::ZERO && monomial.iter().all(|(atom, _)| atom.is_positive()))
}

/// `[b, a]`, if this is `b + a x`.
fn as_line(term: &Term, x: &Draw) -> Option<[Term; 2]> {
    term.as_quadratic(x).filter(|[_, _, square]| square.is_zero()).map(|[b, a, _]| [b, a])
}

/// The antiderivative of a product times the draw's own density, for a power of its own chance of being below, and for
/// a power of the draw under a beta law.
fn by_law(own: &Monomial, x: &Draw) -> Result<Option<Term>> {
    let below = match &x.law {
        Law::Normal(variance) => Function::normal_below().of(&-&x.term().over(&variance.sqrt()?)?)?,
        law if is_plain(law) => return Ok(None),
        law => Function::Below(law.clone()).of(&x.term())?,
    };
    let power = match (&own[..], &x.law) {
        ([(atom, power @ 1..)], _) if atom.term() == below => *power,
        ([] | [(Atom::Draw(_), 1..)], Law::Beta(shapes)) => {
            let power = own.first().map_or(0, |(_, power)| *power);
            let law = Law::Beta([&shapes[0] + RBig::from(power), shapes[1].clone()].into());
            return Function::Below(law).of(&x.term())?.times(&moment(&x.law, power).unwrap_or_default()).map(Some);
        }
        _ => return Ok(None),
    };
    let sign = if matches!(x.law, Law::Normal(_)) { -1 } else { 1 };
    Ok(Some(&below.pow(power + 1)? * &fraction(sign, power as u64 + 1)))
}

/// A part of the antiderivative, and what is left to integrate.
fn rule(own: &Monomial, x: &Draw, divisors: &mut BTreeSet<Term>) -> Result<Option<(Term, Term)>> {
    let (whole, t, zero) = (Term::of_monomial(own.clone()), x.term(), Term::default());
    let k = own.iter().find(|(atom, _)| *atom == x.atom()).map_or(0, |(_, power)| *power);
    let others: Vec<_> = own
        .iter()
        .filter(|(atom, _)| *atom != x.atom())
        .map(|(atom, power)| Some((atom, atom.opened()?, *power)))
        .collect::<Option<_>>()
        .unwrap_or_default();
    if others.len() + ((k != 0) as usize) < own.len() {
        return Ok(None);
    }
    let mut inverse = |divisor: &Term| {
        divisors.extend((!divisor.is_constant()).then(|| divisor.clone()));
        divisor.pow(-1)
    };
    // The product with the power of x lowered, times a whole number. The number is 0 where the power would fall below 0.
    let lowered = |term: &Term, by: i32, factor: i32| {
        if factor == 0 {
            Ok(Term::default())
        } else {
            term.shifted(&x.atom(), -by).map(|term| &term * &RBig::from(factor))
        }
    };
    Ok(Some(match &others[..] {
        [(_, (Function::Exp, growth), _)] if let (Some([c, b, a]), 0..) = (growth.as_quadratic(x), k) => {
            if a.is_zero() {
                let closed = whole.times(&inverse(&b)?)?;
                return Ok(Some((closed.clone(), lowered(&closed, 1, -k)?)));
            } else if !is_surely_negative(&a) {
                return Ok(None);
            }
            let per_slope = &a.pow(-1)? * &fraction(1, 2);
            let shift = b.times(&per_slope)?;
            if k == 0 {
                let height = Function::Exp.of(&(&c - &(&b.times(&shift)? * &fraction(1, 2))))?;
                let below = Function::normal_below().of(&(&t + &shift).times(&(&a * &RBig::from(-2)).sqrt()?)?)?;
                return Ok(Some((height.times(&Atom::Pi.term().over(&-&a)?.sqrt()?)?.times(&below)?, zero)));
            }
            let closed = lowered(&whole, 1, 1)?.times(&per_slope)?;
            (closed.clone(), &lowered(&closed, 1, 1 - k)? - &closed.times(&b)?)
        }
        [(_, (Function::Root(degree), base), power), (_, (Function::Exp, growth), _)] if *base == t => {
            let shape = RBig::from(k + 1) + fraction((*power).into(), (*degree).into());
            let Some([c, rate]) = as_line(growth, x).filter(|[_, rate]| is_surely_negative(rate) && shape > RBig::ZERO)
            else {
                return Ok(None);
            };
            let scale = Function::Gamma.of(&shape.clone().into())?.times(&(-&rate).raised(&-&shape)?)?;
            let below = Function::Below(Law::Gamma(shape.into())).of(&t.times(&-&rate)?)?;
            (scale.times(&Function::Exp.of(&c)?)?.times(&below)?, zero)
        }
        [(atom, (Function::Sin, angle), 1)] if let (Some([_, rate]), 0..) = (as_line(angle, x), k) => {
            let closed = -&whole.shifted(atom, -1)?.times(&angle.cos()?)?.times(&inverse(&rate)?)?;
            (closed.clone(), lowered(&closed, 1, -k)?)
        }
        [(first, (Function::Sin, a), _), ..]
            if others.iter().all(|(_, (function, angle), power)| {
                *function == Function::Sin && *power > 0 && as_line(angle, x).is_some()
            }) && k >= 0 =>
        {
            let (last, (_, b), _) = &others[others.len() - 1];
            let rest = whole.shifted(first, -1)?.shifted(last, -1)?;
            (zero, &rest.times(&(&(a - b).cos()? - &(a + b).cos()?))? * &fraction(1, 2))
        }
        [(atom, (Function::Root(2), square), power)]
            if let Some([c, b, a]) =
                square.as_quadratic(x).filter(|[_, _, a]| k >= 0 && a.ratio().is_some_and(|a| !a.is_zero()))
                && square.parts().len() > 1 =>
        {
            let (root, gap) = (atom.term(), &b.times(&b)? - &(&a.times(&c)? * &RBig::from(4)));
            let slope = square.slope(x)?;
            match (power, k) {
                _ if gap.is_zero() => return Ok(None),
                (1, _) => (zero, t.pow(k)?.times(square)?.times(&root.pow(-1)?)?),
                (_, 0) if is_surely_negative(&a) => {
                    (Function::Asin.of(&-&slope.over(&gap.sqrt()?)?)?.over(&(-&a).sqrt()?)?, zero)
                }
                (_, 0) => {
                    (Function::Ln.of(&(&(&a.sqrt()?.times(&root)? * &RBig::from(2)) + &slope))?.over(&a.sqrt()?)?, zero)
                }
                _ => {
                    let share = &a.pow(-1)? * &fraction(1, k as u64);
                    let left = &(&lowered(&whole, 1, 2 * k - 1)?.times(&b)? * &fraction(1, 2))
                        + &lowered(&whole, 2, k - 1)?.times(&c)?;
                    (t.pow(k - 1)?.times(&root)?.times(&share)?, -&left.times(&share)?)
                }
            }
        }
        _ => {
            // What is left is powers and logarithms of lines.
            let mut lines: BTreeMap<Term, (RBig, i32)> = BTreeMap::new();
            for (_, (function, base), power) in &others {
                let entry = lines.entry(base.clone()).or_default();
                match function {
                    Function::Group => entry.0 += RBig::from(*power),
                    Function::Root(degree) => entry.0 += fraction((*power).into(), (*degree).into()),
                    Function::Ln if *power > 0 => entry.1 += power,
                    _ => return Ok(None),
                }
            }
            let is_own = k < 0 || lines.is_empty() || lines.contains_key(&t);
            if is_own {
                lines.entry(t.clone()).or_default().0 += RBig::from(k);
            }
            let Some(lines) =
                lines.iter().map(|(base, powers)| Some((base, as_line(base, x)?, powers))).collect::<Option<Vec<_>>>()
            else {
                return Ok(None);
            };
            match &lines[..] {
                [(base, [b, a], (power, logs))] => {
                    let (mut parts, per_slope, k) = (Vec::new(), inverse(a)?, if is_own { 0 } else { k });
                    // x is (u - b) / a, where u is the line.
                    for (own, factor) in (&t - b).times(&per_slope)?.pow(k)?.by_power(&x.atom()) {
                        parts.push(factor.times(&of_power(base, &(power + RBig::from(own + 1)), *logs)?)?);
                    }
                    (Term::sum(parts).times(&per_slope)?, zero)
                }
                [(u, [b, a], _), (v, [d, c], _), ..]
                    if lines.iter().all(|(_, _, (power, logs))| power.is_int() && *logs == 0) =>
                {
                    // Partial fractions: c u - a v does not hold x.
                    let gap = &c.times(b)? - &a.times(d)?;
                    if gap.is_zero() {
                        return Ok(None);
                    }
                    let raised = |line: &Term| {
                        whole
                            .shifted(&if *line == t { x.atom() } else { Atom::Apply(Function::Group, line.clone()) }, 1)
                    };
                    (zero, (&raised(u)?.times(c)? - &raised(v)?.times(a)?).times(&inverse(&gap)?)?)
                }
                _ => return Ok(None),
            }
        }
    }))
}

/// The antiderivative in u of `u^(power - 1) ln(u)^logs`.
fn of_power(u: &Term, power: &RBig, logs: i32) -> Result<Term> {
    let log = |logs: i32| if logs == 0 { Ok(Term::from(1)) } else { Function::Ln.of(u)?.pow(logs) };
    if power.is_zero() {
        return Ok(&log(logs + 1)? * &fraction(1, logs as u64 + 1));
    }
    let lower = if logs == 0 { Term::default() } else { &of_power(u, power, logs - 1)? * &RBig::from(logs) };
    Ok(&(&u.raised(power)?.times(&log(logs)?)? - &lower) * &power.pow(-1))
}

impl Algebra<'_, '_> {
    /// Of a weight times the density of x, if all of it has one.
    pub fn primitive(&mut self, weight: &Term, x: &Draw) -> Result<Option<Primitive>> {
        let (mut closed, mut left, mut divisors) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (own, factor) in weight.grouped(|atom| atom.has(x)) {
            match by_law(&own, x)? {
                Some(known) => closed.push(known.times(&factor)?),
                None => left.push(Term::of_monomial(own).times(&factor)?),
            }
        }
        let left = if left.is_empty() { Term::default() } else { Term::sum(left).times(&x.law.density(&x.term())?)? };
        let mut waiting = left.grouped(|atom| atom.has(x));
        while let Some((own, factor)) = waiting.pop_last() {
            if factor.is_zero() {
                continue;
            }
            let Some((part, left)) = rule(&own, x, &mut divisors)? else { return Ok(None) };
            self.meter.spend(300 + 30 * factor.size() * (part.size() + left.size()))?;
            closed.push(part.times(&factor)?);
            for (own, more) in left.grouped(|atom| atom.has(x)) {
                let entry = waiting.entry(own).or_default();
                *entry = &*entry + &more.times(&factor)?;
            }
        }
        Ok(Some(Primitive { closed: Term::sum(closed), divisors }))
    }

    /// An antiderivative's value at the lower or the upper end of a slab.
    pub fn limit(
        &mut self,
        closed: &Term,
        x: &Draw,
        end: Option<&Term>,
        is_upper: bool,
        region: &Region,
    ) -> Result<Term> {
        let infinite = || underivable("this has no mean: the integral is infinite");
        self.meter.spend(30 * closed.size() * end.map_or(1, Term::size))?;
        if let Some(end) = end {
            let vanishes = |atom: &Atom| matches!(atom, Atom::Apply(Function::Ln, base) if base.at(x, end).is_ok_and(|it| it.is_zero()));
            // Any power of a line falls to 0 faster than its logarithm grows.
            let mut parts = closed.grouped(vanishes);
            let plain = parts.remove(&Vec::new()).unwrap_or_default();
            for factor in parts.values() {
                factor.at(x, end)?.is_zero().then_some(()).ok_or_else(infinite)?;
            }
            return plain.at(x, end);
        }
        let (mut parts, mut growing) = (Vec::new(), Term::default());
        'parts: for (own, mut factor) in closed.grouped(|atom| atom.has(x)) {
            let (mut degree, mut logs, mut is_bounded) = (RBig::ZERO, Vec::new(), true);
            for (atom, power) in &own {
                let (function, argument) = atom.opened().ok_or_else(infinite)?;
                let [_, b, a] = argument.as_quadratic(x).ok_or_else(infinite)?;
                let outwards = if !a.is_zero() {
                    a.clone()
                } else if is_upper {
                    b.clone()
                } else {
                    -&b
                };
                match function {
                    Function::Exp | Function::Below(_) if self.restrict(region, &outwards)?.is_none() => {
                        continue 'parts;
                    }
                    Function::Below(_) if self.restrict(region, &-&outwards)?.is_none() => {}
                    Function::Group if a.is_zero() => degree += RBig::from(*power),
                    Function::Root(root) if a.is_zero() => degree += fraction((*power).into(), root.into()),
                    Function::Ln if a.is_zero() => logs.extend(vec![b; *power as usize]),
                    _ => is_bounded = false,
                }
            }
            match &logs[..] {
                _ if !is_bounded => return Err(infinite()),
                _ if degree < RBig::ZERO => continue,
                // Far out, ln(a x + b) is ln(a) + ln(x), and the second parts must cancel.
                [slope] if own.len() == 1 => {
                    (growing, factor) = (&growing + &factor, factor.times(&Function::Ln.of(slope)?)?)
                }
                [] if own.iter().all(|(atom, _)| matches!(atom, Atom::Apply(Function::Below(_), _))) => {}
                _ => return Err(infinite()),
            }
            parts.push(factor);
        }
        if crate::value::polynomial::cleared(&growing)?.0.is_zero() { Ok(Term::sum(parts)) } else { Err(infinite()) }
    }
}
