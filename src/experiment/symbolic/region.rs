//! A *region* is where some terms are all above 0. One that is empty but cannot be shown to be does no harm, as it
//! has no mass.

use super::Algebra;
use super::interval::{Bounds, Interval, Place};
use crate::diagnostic::Result;
use crate::value::term::{Atom, Draw, Law, Term};
use dashu_base::Abs;
use dashu_ratio::RBig;
use std::collections::{BTreeMap, BTreeSet};

pub type Region = BTreeSet<Term>;

/// Fourier and Motzkin's elimination can double its rows at each step.
const MOST_ROWS: usize = 400;

/// The conditions that a draw's law puts on it.
pub fn support(x: &Draw) -> Vec<Term> {
    match x.law {
        Law::Uniform | Law::Beta(_) => vec![x.term(), &Term::from(1) - &x.term()],
        Law::Gamma(_) => vec![x.term()],
        _ => Vec::new(),
    }
}

/// The conditions that are linked to these draws.
pub fn near(region: &Region, mut draws: BTreeSet<Draw>) -> Region {
    let (mut found, mut rest): (Region, Vec<&Term>) = (Region::new(), region.iter().collect());
    loop {
        let before = found.len();
        rest.retain(|condition| {
            let is_linked = condition.any_draw(&mut |draw| draws.contains(draw));
            if is_linked {
                draws.extend(condition.draws());
                found.insert((*condition).clone());
            }
            !is_linked
        });
        if found.len() == before {
            return found;
        }
        // A chain is then followed in one sweep, whichever way it runs.
        rest.reverse();
    }
}

/// Without the factors that are above 0 anyway, and in the form that all its multiples have.
pub fn simplified(condition: &Term) -> Result<Term> {
    let mut condition = condition.clone();
    let atoms: BTreeSet<Atom> =
        condition.factors().map(|(atom, _)| atom).filter(|atom| atom.is_positive()).cloned().collect();
    for atom in atoms.iter().filter(|_| !condition.is_linear()).collect::<Vec<_>>() {
        let power =
            |part: &(Vec<(Atom, i32)>, RBig)| part.0.iter().find(|(own, _)| own == atom).map_or(0, |found| found.1);
        if let Some(least) = condition.parts().iter().map(power).min().filter(|least| *least != 0) {
            condition = condition.shifted(atom, -least)?;
        }
    }
    Ok(condition.normalised())
}

/// A linear term's draws with their coefficients, and its constant.
fn row(term: &Term) -> (Vec<(&Draw, &RBig)>, Term) {
    let (mut slopes, mut constant) = (Vec::new(), Vec::new());
    for part @ (monomial, coefficient) in term.parts() {
        match &monomial[..] {
            [(Atom::Draw(draw), 1)] => slopes.push((draw, coefficient)),
            _ => constant.push(part.clone()),
        }
    }
    (slopes, Term::from_parts(constant))
}

impl Algebra<'_, '_> {
    /// `None` only if it is shown to be empty.
    pub fn restrict(&mut self, region: &Region, condition: &Term) -> Result<Option<Region>> {
        self.meter.spend(40 * condition.size() + 10 * region.len() as u64)?;
        let condition = simplified(condition)?;
        let (opposite, is_linear) = (-&condition, condition.is_linear());
        if condition.is_constant() {
            let sign = self.sign(&condition)?;
            self.known.ties += sign.is_eq() as usize;
            return Ok(sign.is_gt().then(|| region.clone()));
        }
        let side = if region.contains(&condition) || region.contains(&opposite) {
            Some(region.contains(&condition))
        } else if is_linear {
            let rows: Vec<Term> = near(region, condition.draws()).into_iter().filter(Term::is_linear).collect();
            match self.excludes(&rows, &opposite)? {
                true => Some(true),
                false => self.excludes(&rows, &condition)?.then_some(false),
            }
        } else {
            // An unknown can be just where a term touches 0, and a draw cannot.
            let (range, may_touch) = (self.range(region, &condition)?, !condition.has_law(|law| *law == Law::Unknown));
            range.side().or((may_touch && (range.low == 0.0 || range.high == 0.0)).then_some(range.high > 0.0))
        };
        if let Some(holds) = side {
            return Ok(holds.then(|| region.clone()));
        }
        let slopes = is_linear.then(|| row(&condition).0);
        let is_weaker = |other: &Term| is_linear && other.is_linear() && Some(row(other).0) == slopes;
        Ok(Some(region.iter().filter(|other| !is_weaker(other)).chain([&condition]).cloned().collect()))
    }

    pub fn restrict_all(
        &mut self,
        region: &Region,
        conditions: impl IntoIterator<Item = Term>,
    ) -> Result<Option<Region>> {
        let mut conditions: Vec<Term> = conditions.into_iter().collect();
        // A later one may have no meaning where a constant one fails.
        conditions.sort_by_key(|condition| !condition.is_constant());
        let narrow =
            |region: Option<Region>, condition: &Term| region.map_or(Ok(None), |it| self.restrict(&it, condition));
        conditions.iter().try_fold(Some(region.clone()), narrow)
    }

    /// Whether linear conditions are shown to leave no room for one more, by Fourier and Motzkin's elimination.
    fn excludes(&mut self, rows: &[Term], more: &Term) -> Result<bool> {
        let mut uses: BTreeMap<&Draw, usize> = BTreeMap::new();
        let rows: Vec<_> = rows.iter().chain([more]).map(row).collect();
        rows.iter().flat_map(|(slopes, _)| slopes).for_each(|(draw, _)| *uses.entry(draw).or_default() += 1);
        let mut order: Vec<&Draw> = uses.keys().copied().collect();
        order.sort_by_key(|draw| uses[draw]);
        uses.extend(order.iter().copied().zip(0..));
        // Each row waits with the first of its draws, whose coefficient is 1 or -1. Of parallel rows the tightest stays.
        let mut waiting = vec![BTreeMap::<Vec<(usize, RBig)>, Term>::new(); order.len()];
        let mut new: Vec<(Vec<(usize, RBig)>, Term)> = Vec::new();
        for (slopes, constant) in rows {
            new.push((slopes.into_iter().map(|(draw, slope)| (uses[draw], slope.clone())).collect(), constant));
        }
        for (place, draw) in order.iter().enumerate() {
            new.extend(draw.law.is_positive().then(|| (vec![(place, RBig::ONE)], Term::default())));
            new.extend(
                matches!(draw.law, Law::Uniform | Law::Beta(_)).then(|| (vec![(place, RBig::NEG_ONE)], Term::from(1))),
            );
        }
        for place in 0..=order.len() {
            for (mut slopes, mut constant) in new.drain(..) {
                self.meter.spend(40 + 10 * slopes.len() as u64)?;
                slopes.sort_by_key(|(place, _)| *place);
                slopes.dedup_by(|later, kept| {
                    later.0 == kept.0 && {
                        kept.1 += &later.1;
                        true
                    }
                });
                slopes.retain(|(_, slope)| !slope.is_zero());
                let Some((first, scale)) = slopes.first().map(|(first, slope)| (*first, slope.clone().abs())) else {
                    if self.sign(&constant)?.is_le() {
                        return Ok(true);
                    }
                    continue;
                };
                if !scale.is_one() {
                    slopes.iter_mut().for_each(|(_, slope)| *slope /= &scale);
                    constant = &constant * &scale.pow(-1);
                }
                match waiting[first].get(&slopes) {
                    Some(rival) if *rival == constant || self.sign(&(rival - &constant))?.is_le() => {}
                    _ => _ = waiting[first].insert(slopes, constant),
                }
            }
            let own = waiting.get_mut(place).map(std::mem::take).unwrap_or_default();
            let (ups, downs): (Vec<_>, Vec<_>) = own.iter().partition(|(slopes, _)| slopes[0].1.is_one());
            if ups.len() * downs.len() > MOST_ROWS {
                break;
            }
            for (up, down) in ups.iter().flat_map(|up| downs.iter().map(move |down| (up, down))) {
                new.push(([&up.0[1..], &down.0[1..]].concat(), up.1 + down.1));
            }
        }
        Ok(false)
    }

    /// The bounds of a term's draws, from their laws and from the linear conditions on each alone.
    pub fn bounds(&mut self, region: &Region, term: &Term) -> Result<Bounds> {
        let of_law = |draw: Draw| match draw.law {
            Law::Uniform | Law::Beta(_) => (draw.id, Interval { low: 0.0, high: 1.0 }),
            Law::Gamma(_) | Law::Total { is_rising: true, .. } => (draw.id, Interval { low: 0.0, ..Interval::ALL }),
            _ => (draw.id, Interval::ALL),
        };
        let mut bounds: Bounds = term.draws().into_iter().map(of_law).collect();
        for (slopes, constant) in region.iter().filter(|condition| condition.is_linear()).map(row) {
            let [(draw, slope)] = slopes[..] else { continue };
            let Some((_, own)) = bounds.iter_mut().find(|(id, _)| *id == draw.id) else { continue };
            let end = self.interval(&(&constant * &-slope.pow(-1)))?;
            if *slope > RBig::ZERO { own.low = own.low.max(end.low) } else { own.high = own.high.min(end.high) }
        }
        Ok(bounds)
    }

    pub fn range(&mut self, region: &Region, term: &Term) -> Result<Interval> {
        let bounds = self.bounds(region, term)?;
        Ok(self.compile(term)?.at(&mut Place { bounds, step: None }))
    }
}
