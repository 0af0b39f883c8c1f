//! Solves a Markov chain whose chances are terms, together with the first two moments of what its moves add up.
//!
//! With moves Q and starts e, the mean number of visits to each state is v = e + v Q. If a move adds d, the same with
//! each visit weighted by the total so far is v' = e' + v (Q d) + v' Q, and so on for products of two totals. Waiting
//! for a success has Q = 1 - p and d = 1, so v = 1/p and v' = (1 - p)/p². Bareiss's elimination solves each system
//! with exact divisions alone.

use super::Engine;
use super::cells::{Cell, Goal};
use super::endlessly_many;
use super::region::Region;
use super::runs::Run;
use crate::chance::odds::Ordered;
use crate::diagnostic::{Result, error};
use crate::value::polynomial::{Spend, paid_product, quotient};
use crate::value::term::{Atom, Draw, Function, Law, Substitution, Term, underivable};
use std::collections::BTreeMap;
use std::hash::Hash;

/// For each round of the horizon.
const MOST_STATES: usize = 50;
/// A chain whose moves keep narrowing the region would not end.
const MOST_REGIONS: usize = 40;

pub struct Move<K> {
    pub to: K,
    /// To each total.
    pub added: Vec<Term>,
    pub cell: Cell,
}

type Step<'s, E, K> = &'s mut dyn FnMut(&mut E, &K, Cell) -> Result<(Vec<Move<K>>, Vec<Run>)>;

/// A weight that holds the moments of some totals. Each order lists the totals that are multiplied.
pub fn with_moments<'m>(totals: &[Draw], moments: impl Iterator<Item = (&'m Vec<usize>, &'m Term)>) -> Result<Term> {
    let marked = |(order, moment): (&Vec<usize>, &Term)| {
        order
            .iter()
            .try_fold(moment.clone(), |so_far, total| so_far.times(&Function::Moment.of(&totals[*total].term())?))
    };
    Ok(Term::sum(moments.map(marked).collect::<Result<Vec<_>>>()?))
}

/// Whether the moments that are known of totals are enough for the mean of this term.
pub fn has_known_mean(term: &Term) -> bool {
    let degree = |(atom, power): &(Atom, i32)| match atom {
        Atom::Draw(Draw { law: Law::Total { has_moments: true, .. }, .. }) if *power > 0 => *power,
        _ => 3 * atom.any_draw(&mut |draw| matches!(draw.law, Law::Total { .. } | Law::Opaque)) as i32,
    };
    term.parts().iter().all(|(monomial, _)| monomial.iter().map(degree).sum::<i32>() <= 2)
}

/// Stands a plain unknown for each atom, so that every term is a polynomial.
#[derive(Default)]
struct Letters(Ordered<(Atom, i32), ()>);

impl Letters {
    fn polynomial(&mut self, term: &Term) -> Term {
        let mut letter = |(atom, power): &(Atom, i32)| {
            (Draw::unknown(self.0.insert_full((atom.clone(), power.signum()), ()).0).atom(), power.abs())
        };
        let part = |(monomial, coefficient): &(Vec<_>, dashu_ratio::RBig)| {
            let mut powers = Vec::from_iter(monomial.iter().map(&mut letter));
            powers.sort();
            (powers, coefficient.clone())
        };
        Term::from_parts(term.parts().iter().map(part).collect())
    }

    fn meanings(&self) -> Substitution {
        self.0
            .keys()
            .enumerate()
            .map(|(id, factor)| (Draw::unknown(id), Term::of_monomial(vec![factor.clone()])))
            .collect()
    }
}

/// The determinant, and the solution times that. The last column is the right side, and no pivot is 0.
fn solve(mut rows: Vec<BTreeMap<usize, Term>>, spend: Spend) -> Result<(Term, Vec<Term>)> {
    let size = rows.len();
    // A row that a step does not touch is only scaled, which can wait: each has the pivot that it was last divided by.
    let (mut last, mut scales) = (Term::from(1), vec![Term::from(1); size]);
    for step in 0..size {
        let (done, rest) = rows.split_at_mut(step + 1);
        let top = &mut done[step];
        for entry in top.values_mut().filter(|_| scales[step] != last) {
            *entry = quotient(&paid_product(entry, &last, spend)?, &scales[step], spend)?;
        }
        last = top.get(&step).filter(|pivot| !pivot.is_zero()).ok_or_else(super::too_slow)?.clone();
        spend(rest.len() as u64)?;
        for (row, scale) in rest.iter_mut().zip(&mut scales[step + 1..]) {
            let Some(factor) = row.remove(&step) else { continue };
            top.keys().filter(|column| **column > step).for_each(|column| _ = row.entry(*column).or_default());
            for (column, entry) in row.iter_mut() {
                let taken = top.get(column).map_or(Ok(Term::default()), |above| paid_product(above, &factor, spend))?;
                *entry = quotient(&(&paid_product(entry, &last, spend)? - &taken), scale, spend)?;
            }
            *scale = last.clone();
        }
    }
    let mut solution = vec![Term::default(); size];
    solution.push(-&last);
    for (step, row) in rows.iter().enumerate().rev() {
        let known = row.range(step + 1..).map(|(column, entry)| paid_product(entry, &solution[*column], spend));
        solution[step] = quotient(&-&Term::sum(known.collect::<Result<Vec<_>>>()?), &row[&step], spend)?;
    }
    solution.pop();
    Ok((last, solution))
}

impl Engine<'_, '_> {
    /// The runs that leave a chain, each with the moments of the totals in its weight. Its states may hold only the
    /// draws below `first`.
    pub fn chain<K: Hash + Eq + Clone>(
        &mut self,
        starts: Vec<Move<K>>,
        totals: &[Draw],
        first: u32,
        step: Step<Self, K>,
    ) -> Result<Vec<Run>> {
        let pairs = (0..totals.len()).flat_map(|a| (a..totals.len()).map(move |b| vec![a, b]));
        let orders: Vec<Vec<usize>> =
            [Vec::new()].into_iter().chain((0..totals.len()).map(|a| vec![a])).chain(pairs).collect();
        let (mut states, mut exits) = (Ordered::<(K, Region), ()>::default(), Vec::new());
        // For each order: where from, or `None` for a start, where to, and the weight times what is added.
        let (mut links, mut moves, mut narrowings) = (vec![Vec::new(); orders.len()], starts, 0);
        loop {
            let from = exits.len().checked_sub(1);
            for Move { to, added, cell } in moves {
                for (order, links) in orders.iter().zip(&mut links) {
                    let product = order.iter().try_fold(Term::from(1), |so_far, total| so_far.times(&added[*total]))?;
                    if !has_known_mean(&product)
                        || totals.iter().any(|total| product.has(total))
                        || !self.is_tame(&product, &cell)?
                    {
                        return Err(endlessly_many());
                    }
                    let cell = Cell { region: cell.region.clone(), weight: cell.weight.times(&product)? };
                    for Cell { region, weight } in
                        self.integrated(vec![cell], first, Goal::Integrate { may_be_infinite: false })?
                    {
                        let is_narrower =
                            from.and_then(|from| states.get_index(from)).is_some_and(|((_, own), ())| *own != region);
                        let (to, known) = states.insert_full((to.clone(), region), ());
                        narrowings += (is_narrower && known.is_none()) as usize;
                        links.push((from, to, weight));
                    }
                }
            }
            let Some(((state, region), ())) = states.get_index(exits.len()) else { break };
            if states.len() > MOST_STATES * self.pass.horizon || narrowings > MOST_REGIONS {
                return Err(endlessly_many());
            }
            let ended;
            (moves, ended) = step(self, state, Cell::within(region.clone()))?;
            exits.push(ended);
        }
        let can_end = Self::can_end(&exits, &links[0]);
        for (state, ((_, region), ())) in states.iter().enumerate().filter(|(state, _)| !can_end[*state]) {
            let mistake = error("this may never end").hint("it can get into a state from which nothing stops it");
            exits[state] = vec![self.stopped(mistake, &[], Cell::within(region.clone()))?];
        }
        links.iter_mut().for_each(|links| links.retain(|(from, ..)| from.is_none_or(|from| can_end[from])));
        let (determinant, visits) = visits(states.len(), &orders, &links, &mut |work| self.walker.meter.spend(work))?;
        self.note_special(&determinant);
        let mut runs = Vec::new();
        for (state, ended) in exits.into_iter().enumerate().filter(|(_, ended)| !ended.is_empty()) {
            let moment = |(order, visits): (&Vec<usize>, &Vec<Term>)| {
                visits[state].times(&determinant.pow(-1 - order.len() as i32)?)
            };
            let moments = orders.iter().zip(&visits).map(moment).collect::<Result<Vec<_>>>()?;
            let weight = with_moments(totals, orders.iter().zip(&moments))?;
            for mut run in ended {
                self.weigh(&mut run.cell, &weight)?;
                runs.push(run);
            }
        }
        Ok(runs)
    }

    fn can_end(exits: &[Vec<Run>], links: &[(Option<usize>, usize, Term)]) -> Vec<bool> {
        let (mut can_end, mut sources) = (vec![false; exits.len()], vec![Vec::new(); exits.len()]);
        links.iter().for_each(|(from, to, _)| sources[*to].extend(*from));
        let mut waiting = Vec::from_iter((0..exits.len()).filter(|state| !exits[*state].is_empty()));
        while let Some(state) = waiting.pop() {
            if !std::mem::replace(&mut can_end[state], true) {
                waiting.append(&mut sources[state]);
            }
        }
        can_end
    }
}

/// The determinant, and for each order the visits to each state times its power, which is one more than the order.
fn visits(
    size: usize,
    orders: &[Vec<usize>],
    links: &[Vec<(Option<usize>, usize, Term)>],
    spend: Spend,
) -> Result<(Term, Vec<Vec<Term>>)> {
    let mut letters = Letters::default();
    let links: Vec<Vec<_>> = links
        .iter()
        .map(|links| links.iter().map(|(from, to, weight)| (*from, *to, letters.polynomial(weight))).collect())
        .collect();
    let add = |row: &mut BTreeMap<usize, Term>, column: usize, more: &Term| {
        let entry = row.entry(column).or_default();
        *entry = &*entry + more;
    };
    let mut matrix: Vec<BTreeMap<usize, Term>> = (0..size).map(|state| [(state, Term::from(1))].into()).collect();
    for (from, to, weight) in &links[0] {
        from.iter().for_each(|from| add(&mut matrix[*to], *from, &-weight));
    }
    let (mut determinant, mut found) = (Term::from(1), Vec::<Vec<Term>>::new());
    for order in orders {
        let mut rows = matrix.clone();
        // Each factor of the product comes either from the total so far or from this move.
        for chosen in 0..1 << order.len() {
            let part = |is_old: bool| {
                let part =
                    Vec::from_iter((0..order.len()).filter(|at| (chosen >> at & 1 == 1) == is_old).map(|at| order[at]));
                orders.iter().position(|other| *other == part).unwrap_or(0)
            };
            let (old, new) = (part(true), part(false));
            for (from, to, weight) in &links[new] {
                let before = match from {
                    None if old == 0 => determinant.pow(order.len() as i32)?,
                    Some(from) if new != 0 => {
                        found[old][*from].times(&determinant.pow(orders[new].len() as i32 - 1)?)?
                    }
                    _ => continue,
                };
                add(&mut rows[*to], size, &paid_product(&before, weight, spend)?);
            }
        }
        let is_empty = !order.is_empty() && rows.iter().all(|row| !row.contains_key(&size));
        let solved = if is_empty { (determinant, vec![Term::default(); size]) } else { solve(rows, spend)? };
        determinant = solved.0;
        found.push(solved.1);
    }
    let meanings = letters.meanings();
    let determinant = determinant.put(&meanings)?;
    if crate::value::polynomial::cleared(&determinant)?.0.is_zero() {
        return Err(underivable("this may never end"));
    }
    Ok((
        determinant,
        found
            .iter()
            .map(|visits| visits.iter().map(|visits| visits.put(&meanings)).collect())
            .collect::<Result<_>>()?,
    ))
}
