//! A *cell* is a region and a weight. Draws that nothing holds leave it one at a time, by being integrated.

use super::Algebra;
use super::primitives::{is_plain, moment};
use super::region::{Region, near, simplified, support};
use crate::diagnostic::Result;
use crate::value::polynomial::cleared;
use crate::value::term::{Atom, Draw, Function, Law, Substitution, Term, is_underivable, underivable};
use dashu_ratio::RBig;
use std::collections::{BTreeMap, BTreeSet};

/// From here up, an id stands for something that is no draw of the run: a call not yet made, or a mark on a weight.
pub const RESERVED: u32 = 1 << 31;

/// The density of their sum has as many pieces, and as many parts in each.
const MOST_UNIFORMS: i64 = 500;

#[derive(Clone, Debug)]
pub struct Cell {
    pub region: Region,
    pub weight: Term,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// To let runs meet. What is hard waits, for as long as it is linked to a draw that is still held.
    Merge,
    /// The same, and with each sum of draws as one draw, for a value that will be compared again and again.
    Condense,
    Integrate {
        may_be_infinite: bool,
    },
}

/// The cells that one becomes, and the terms that those which were held become.
pub type Step = (Vec<Cell>, Option<Vec<Term>>);

impl Cell {
    pub fn within(region: Region) -> Cell {
        Cell { region, weight: Term::from(1) }
    }

    pub fn draws(&self) -> BTreeSet<Draw> {
        self.region.iter().chain([&self.weight]).flat_map(Term::draws).collect()
    }

    pub fn put(&self, values: &Substitution) -> Result<Cell> {
        let region =
            self.region.iter().map(|condition| Ok(condition.put(values)?.normalised())).collect::<Result<_>>()?;
        Ok(Cell { region, weight: self.weight.put(values)? })
    }
}

/// How hard a draw's conditions are to solve for it, and how much that would entangle the others.
pub fn difficulty<'t>(x: &Draw, own: impl Iterator<Item = &'t Term>) -> (bool, i32, usize, usize) {
    let (mut is_curved, mut degree, mut linked, mut count) = (false, 1, BTreeSet::new(), 0);
    for condition in own {
        for (atom, power) in condition.factors().filter(|(atom, _)| atom.has(x)) {
            is_curved |= !matches!(atom, Atom::Draw(_));
            degree = degree.max(power.abs());
        }
        linked.append(&mut condition.draws());
        count += 1;
    }
    (is_curved, degree, linked.len(), count)
}

/// The arguments in a weight that tie several draws together.
fn knots(weight: &Term) -> BTreeSet<&Term> {
    let arguments = weight.factors().filter_map(|(atom, _)| match atom {
        Atom::Apply(function, argument) if *function != Function::Exp || !argument.is_linear() => Some(argument),
        _ => None,
    });
    BTreeSet::from_iter(arguments).into_iter().filter(|argument| argument.draws().len() > 1).collect()
}

/// Integrates all the draws that stand in the weight only as powers, and in no condition.
fn by_moments(weight: &Term, mut free: BTreeSet<Draw>) -> Result<Option<Term>> {
    for (atom, power) in weight.factors() {
        match atom {
            Atom::Draw(draw) if *power > 0 && (draw.law != Law::Flat) => {}
            Atom::Apply(Function::Moment, _) => {}
            _ => atom.term().draws().iter().for_each(|draw| _ = free.remove(draw)),
        }
    }
    let (mut parts, mut known) = (Vec::new(), BTreeMap::new());
    for (own, mut factor) in weight.grouped(|atom| atom.any_draw(&mut |draw| free.contains(draw))) {
        // A total's power picks the part of the weight that is that moment.
        let mut unmatched: BTreeMap<Term, i32> = BTreeMap::new();
        for (atom, power) in own {
            match atom {
                Atom::Draw(Draw { law: Law::Total { has_moments: true, .. }, .. }) => {
                    *unmatched.entry(atom.term()).or_default() += power
                }
                Atom::Apply(_, total) => *unmatched.entry(total).or_default() -= power,
                Atom::Draw(Draw { law, .. }) => {
                    let mean = known.entry((law, power)).or_insert_with_key(|(law, _)| moment(law, power));
                    factor = factor
                        .times(mean.as_ref().ok_or_else(|| underivable("this loop has endlessly many states"))?)?;
                }
                _ => unreachable!("a draw inside an integral is not free"),
            }
        }
        parts.extend(unmatched.values().all(|power| *power == 0).then_some(factor));
    }
    Ok((!free.is_empty()).then(|| Term::sum(parts)))
}

impl Algebra<'_, '_> {
    /// One step towards a cell that holds only the draws below `first` and those of the `seen` terms.
    pub fn step(&mut self, cell: &Cell, seen: &[Term], first: u32, goal: Goal) -> Result<Option<Step>> {
        let size = |terms: &mut dyn Iterator<Item = &Term>| terms.map(Term::size).sum::<u64>();
        self.meter.spend(100 + 40 * size(&mut cell.region.iter().chain([&cell.weight]).chain(seen)))?;
        let (held, mut own) =
            (BTreeSet::from_iter(seen.iter().flat_map(Term::draws)), BTreeMap::<Draw, Vec<&Term>>::new());
        for condition in &cell.region {
            condition.draws().into_iter().for_each(|draw| own.entry(draw).or_default().push(condition));
        }
        let is_loose = |draw: &Draw| (first..RESERVED).contains(&draw.id) && !held.contains(draw);
        let in_weight = cell.weight.draws();
        let free = in_weight.iter().filter(|draw| is_loose(draw) && !own.contains_key(draw)).cloned().collect();
        if let Some(weight) = by_moments(&cell.weight, free)? {
            return Ok(Some((vec![Cell { region: cell.region.clone(), weight }], None)));
        }
        in_weight.into_iter().for_each(|draw| _ = own.entry(draw).or_default());
        let knots = knots(&cell.weight);
        let mut ranked: Vec<_> = own
            .iter()
            .filter(|(x, _)| is_loose(x) && x.law.is_continuous())
            .map(|(x, own)| (difficulty(x, own.iter().copied()), x))
            .collect();
        // A draw in a knot goes after one that is not, and the one of a pair that is no sum goes first.
        ranked.sort_by_key(|(rank, x)| {
            (rank.0, rank.1, knots.iter().any(|knot| knot.has(x)), rank.2, rank.3, std::cmp::Reverse(x.id))
        });
        let is_small = |x: &Draw| {
            is_plain(&x.law)
                && own[x].iter().all(|it| it.is_linear() && it.draws().len() <= 2)
                && !knots.iter().any(|knot| knot.has(x))
        };
        if !ranked.first().is_some_and(|(_, x)| is_small(x))
            && let Some(step) = Self::attempt(self.fusion(cell, seen, &knots, first, goal == Goal::Condense))?.flatten()
        {
            return Ok(Some(step));
        }
        let is_tied = |x: &Draw| {
            let linked = near(&cell.region, [x.clone()].into());
            let is_held = |draw: &Draw| draw.id < first || held.contains(draw);
            linked.iter().chain(knots.iter().copied()).any(|term| term.any_draw(&mut |draw| is_held(draw)))
        };
        let (is_last, mut failure) = (matches!(goal, Goal::Integrate { .. }), None);
        for allows_quadrature in [false, true] {
            for ((is_curved, degree, ..), x) in &ranked {
                let is_hard = *is_curved
                    || *degree > 1
                    || allows_quadrature
                    || !own[*x].iter().all(|it| it.is_linear()) && !is_plain(&x.law);
                if is_hard && !is_last && is_tied(x) {
                    continue;
                }
                match self.eliminate(cell, x, allows_quadrature, goal == Goal::Integrate { may_be_infinite: true }) {
                    Ok(Some(cells)) => return Ok(Some((cells, None))),
                    Ok(None) => {}
                    Err(reason) if is_underivable(&reason) => _ = failure.get_or_insert(reason),
                    Err(stop) => return Err(stop),
                }
            }
        }
        match failure.filter(|_| is_last) {
            // It is finite, so only the parts that it was taken apart into are not.
            Some(reason)
                if goal == (Goal::Integrate { may_be_infinite: false }) && reason.message.contains("no mean") =>
            {
                Err(underivable("an integral cannot be worked out at one of its ends"))
            }
            Some(reason) => Err(reason),
            None if is_last && own.keys().any(is_loose) => Err(underivable("this loop has endlessly many states")),
            None => Ok(None),
        }
    }

    /// `None` if that would take quadrature, and it is not allowed.
    fn eliminate(
        &mut self,
        cell: &Cell,
        x: &Draw,
        allows_quadrature: bool,
        may_be_infinite: bool,
    ) -> Result<Option<Vec<Cell>>> {
        let (mut closed, mut divisors, mut open) = (Vec::new(), BTreeSet::new(), Vec::new());
        // Factors without x stay outside, or the integrals over other draws would be nested in this one.
        let parts = match allows_quadrature {
            true => cell.weight.grouped(|atom| !atom.has(x) && !atom.is_constant()),
            false => [(Vec::new(), cell.weight.clone())].into(),
        };
        for (outside, inside) in parts {
            let outside = Term::of_monomial(outside);
            match self.primitive(&inside, x)? {
                Some(mut found) => {
                    closed.push(found.closed.times(&outside)?);
                    divisors.append(&mut found.divisors);
                }
                None if allows_quadrature => open.push((
                    &outside * &inside.lead(),
                    (&inside * &inside.lead().pow(-1)).times(&x.law.density(&x.term())?)?,
                )),
                None => return Ok(None),
            }
        }
        let (closed, mut cells) = (Term::sum(closed), Vec::new());
        for slab in self.slabs(&cell.region, x)? {
            let mut regions = vec![slab.region];
            for divisor in &divisors {
                if cleared(divisor)?.0.is_zero() {
                    return Err(underivable("this comparison is too tangled to follow"));
                }
                let sides = regions.iter().flat_map(|region| [(region, divisor.clone()), (region, -divisor)]);
                regions = sides.map(|(region, side)| self.assume(region, &side)).collect::<Result<Vec<_>>>()?.concat();
            }
            for region in regions {
                let [low, high] =
                    [0, 1].map(|side| self.limit(&closed, x, slab.ends[side].as_ref(), side == 1, &region));
                let mut parts = vec![high?, -&low?];
                for (outside, body) in &open {
                    parts.push(outside.times(&self.unsolved(body, x, &region, &slab.ends, may_be_infinite)?)?);
                }
                cells.push(Cell { region, weight: Term::sum(parts) });
            }
        }
        Ok(Some(cells))
    }

    /// If two draws matter only through `x + k y`, makes that sum a draw. This changes variables, so any pair is sound.
    fn fusion(
        &mut self,
        cell: &Cell,
        seen: &[Term],
        knots: &BTreeSet<&Term>,
        first: u32,
        is_eager: bool,
    ) -> Result<Option<Step>> {
        let shared: Vec<&Term> =
            cell.region.iter().filter(|it| it.draws().len() > 1).chain(knots.iter().copied()).collect();
        let linked = shared
            .iter()
            .copied()
            .chain(seen.iter().filter(|it| is_eager && it.draws().len() > 1))
            .flat_map(Term::draws);
        let mut draws =
            Vec::from_iter(BTreeSet::from_iter(linked).into_iter().filter(|draw| (first..RESERVED).contains(&draw.id)));
        // The sum so far takes one more at a time.
        draws.sort_by_key(|draw| draw.law != Law::Flat);
        let mut earlier: Vec<(&Draw, Vec<&Term>, Vec<Term>, Term)> = Vec::new();
        for y in draws.iter().filter(|y| y.law.is_continuous()) {
            let is_alone = |it: &&Term| !is_plain(&y.law) && it.draws().len() == 1;
            let users: Vec<&Term> = seen
                .iter()
                .chain(shared.iter().copied())
                .chain(cell.region.iter().filter(is_alone))
                .filter(|it| it.has(y))
                .collect();
            self.meter.spend(40 * users.iter().map(|it| it.size()).sum::<u64>())?;
            if let Some(step) = squared(cell, seen, y, &users)? {
                return Ok(Some(step));
            }
            let Some(slopes) = Self::attempt(users.iter().map(|it| it.slope(y)).collect::<Result<Vec<_>>>())? else {
                continue;
            };
            let scale =
                slopes.iter().find(|slope| slope.is_constant()).cloned().unwrap_or_else(|| slopes[0].lead().into());
            if let Some(step) = summed_uniforms(cell, seen, y, &users)? {
                return self
                    .meter
                    .spend(30 * step.0.iter().map(|cell| cell.weight.size()).sum::<u64>())
                    .map(|()| Some(step));
            }
            for (x, _, other_slopes, other_scale) in earlier.iter().filter(|(_, others, ..)| *others == users) {
                if slopes.iter().zip(other_slopes).all(|(own, other)| own * other_scale == other * &scale)
                    && let Some(step) = fused(cell, seen, &users, [x, y], &scale.over(other_scale)?)?
                {
                    return Ok(Some(step));
                } else if self.range(&cell.region, &x.term())?.low >= 0.0
                    && let Some(step) = multiplied(cell, seen, &users, [x, y])?
                {
                    return Ok(Some(step));
                }
            }
            earlier.push((y, users, slopes, scale));
        }
        Ok(None)
    }
}

/// Many uniform draws of which only the sum matters become that sum, with the density of Irwin and Hall.
fn summed_uniforms(cell: &Cell, seen: &[Term], x: &Draw, users: &[&Term]) -> Result<Option<Step>> {
    if x.law != Law::Uniform || !users.iter().all(|user| user.is_linear()) {
        return Ok(None);
    }
    let others = BTreeSet::from_iter(
        cell.region.iter().chain(seen).chain([&cell.weight]).filter(|it| !users.contains(it)).flat_map(Term::draws),
    );
    let slopes =
        |y: &Draw| users.iter().map(|user| user.by_power(&y.atom()).remove(&1).unwrap_or_default()).collect::<Vec<_>>();
    let (own, mut values, mut flipped) = (slopes(x), Substitution::new(), 0);
    for y in users[0].draws().into_iter().filter(|y| y.id >= x.id && y.law == Law::Uniform && !others.contains(y)) {
        // One that is taken away counts as 1 less than one that is added.
        let is_flipped = slopes(&y).iter().zip(&own).all(|(slope, own)| *slope == -own);
        if is_flipped || slopes(&y) == own {
            flipped += is_flipped as i64;
            values.insert(y, Term::default());
        }
    }
    let (count, s) = (values.len() as i64, Draw { id: x.id, law: Law::Flat }.term());
    if !(3..=MOST_UNIFORMS).contains(&count) || values.insert(x.clone(), &s - &Term::from(flipped)).is_none() {
        return Ok(None);
    }
    let (rest, mut cells, mut density) = (cell.put(&values)?, Vec::new(), Term::default());
    let mut factor = (1..count).fold(RBig::ONE, |so_far, step| so_far / RBig::from(step));
    for piece in 0..count {
        let past = &s - &Term::from(piece);
        density = &density + &(&past.pow(count as i32 - 1)? * &factor);
        factor *= crate::value::term::fraction(piece - count, piece as u64 + 1);
        let region = rest.region.iter().cloned().chain([&Term::from(1) - &past, past]).collect();
        cells.push(Cell { region, weight: rest.weight.times(&density)? });
    }
    Ok(Some((cells, Some(seen.iter().map(|term| term.put(&values)).collect::<Result<_>>()?))))
}

/// Two draws above 0, of which a run holds only the product, become that product and the first of them.
fn multiplied(cell: &Cell, seen: &[Term], users: &[&Term], [x, y]: [&Draw; 2]) -> Result<Option<Step>> {
    let [s, t] = [x, y].map(|old| Draw { id: old.id, law: Law::Flat });
    let values: Substitution = [(x.clone(), t.term()), (y.clone(), s.term().over(&t.term())?)].into();
    let is_of_product = |user: &&Term| user.put(&values).is_ok_and(|moved| !moved.has(&t));
    if !is_plain(&x.law)
        || y.law != Law::Uniform
        || !seen.iter().any(|term| term.has(y))
        || !users.iter().all(is_of_product)
    {
        return Ok(None);
    }
    let moved = |condition: Term| {
        let moved = condition.put(&values)?;
        let least = moved.by_power(&t.atom()).pop_first().map_or(0, |(least, _)| least.min(0));
        simplified(&moved.shifted(&t.atom(), -least)?)
    };
    let conditions = cell.region.iter().cloned().chain(support(x)).chain(support(y));
    let region = conditions.map(moved).chain([Ok(t.term())]).collect::<Result<_>>()?;
    let weight = cell.weight.times(&x.law.density(&x.term())?)?.put(&values)?.over(&t.term())?;
    Ok(Some((vec![Cell { region, weight }], Some(seen.iter().map(|term| term.put(&values)).collect::<Result<_>>()?))))
}

/// A normal draw of which only the square matters becomes a gamma one, and those add up.
fn squared(cell: &Cell, seen: &[Term], x: &Draw, users: &[&Term]) -> Result<Option<Step>> {
    let Law::Normal(variance) = &x.law else { return Ok(None) };
    let is_even = |term: &Term| term.at(x, &-&x.term()).is_ok_and(|mirrored| mirrored == *term);
    if users.iter().any(|user| user.is_linear()) || !users.iter().copied().chain([&cell.weight]).all(is_even) {
        return Ok(None);
    }
    let half_square = Draw { id: x.id, law: Law::Gamma(crate::value::term::fraction(1, 2).into()) }.term();
    let values = [(x.clone(), (&variance.times(&half_square)? * &RBig::from(2)).sqrt()?)].into();
    Ok(Some((vec![cell.put(&values)?], Some(seen.iter().map(|term| term.put(&values)).collect::<Result<_>>()?))))
}

fn fused(cell: &Cell, seen: &[Term], users: &[&Term], [x, y]: [&Draw; 2], k: &Term) -> Result<Option<Step>> {
    let draw = |old: &Draw, law: Law| Draw { id: old.id, law }.term();
    let (mut region, mut weight) = (cell.region.clone(), cell.weight.clone());
    let is_free = |z: &Draw, allows_exp: bool| {
        cell.region.iter().all(|it| users.contains(&it) || !it.has(z))
            && cell.weight.carriers(z).iter().all(|atom| {
                atom.opened().is_some_and(|(function, it)| {
                    let is_power = function == Function::Group && it == z.term();
                    is_power || allows_exp && function == Function::Exp || users.contains(&&it)
                })
            })
    };
    // Two draws in conditions of their own are quicker to integrate than to join.
    let is_small = users.iter().all(|it| cell.region.contains(it) && it.is_linear() && it.draws().len() == 2);
    let (sum, old) = match (&x.law, &y.law) {
        (Law::Normal(u), Law::Normal(v)) if is_free(x, true) && is_free(y, true) => {
            let whole = u + &k.pow(2)?.times(v)?;
            let (s, t) = (draw(x, Law::Normal(whole.clone())), draw(y, Law::Normal(u.times(v)?.over(&whole)?)));
            (s.clone(), [&s.times(u)?.over(&whole)? - &t.times(k)?, &s.times(k)?.times(v)?.over(&whole)? + &t])
        }
        (Law::Gamma(a), Law::Gamma(b)) if *k == Term::from(1) && is_free(x, false) && is_free(y, false) => {
            let (s, share) =
                (draw(x, Law::Gamma((&**a + &**b).into())), draw(y, Law::Beta([(**a).clone(), (**b).clone()].into())));
            (s.clone(), [&s * &share, &s - &(&s * &share)])
        }
        (a, b)
            if is_plain(a)
                && is_plain(b)
                && !is_small
                && matches!(k.parts(), [(only, _)] if only.iter().all(|(atom, _)| atom.is_positive())) =>
        {
            region.extend(support(x).into_iter().chain(support(y)));
            weight = weight.times(&a.density(&x.term())?)?.times(&b.density(&y.term())?)?;
            let (s, t) = (draw(x, Law::Flat), draw(y, Law::Flat));
            // The sum so far has the long weight, and keeps it.
            weight = weight.over(&(k * &k.lead().signum()))?;
            (s.clone(), [t.clone(), (&s - &t).over(k)?])
        }
        _ => return Ok(None),
    };
    let values: Substitution = [x.clone(), y.clone()].into_iter().zip(old).collect();
    let direct: Substitution = [(x.clone(), sum), (y.clone(), Term::default())].into();
    let moved = |term: &Term| term.put(if users.contains(&term) { &direct } else { &values });
    let region = region.iter().map(|condition| simplified(&moved(condition)?)).collect::<Result<Region>>()?;
    if region.iter().any(Term::is_constant) {
        return Ok(None);
    }
    Ok(Some((
        vec![Cell { region, weight: weight.put(&values)? }],
        Some(seen.iter().map(moved).collect::<Result<_>>()?),
    )))
}
