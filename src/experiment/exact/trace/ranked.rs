//! A sorted list of draws, dealt from the lowest item up: each item depends only on the one before it. That suits
//! code that reads it by position, and is right only if nothing reads the draws in their first order.
//!
//! The lowest of `draw(1..49, 6)` is j in C(49 - j, 5) ways, and the next is then the lowest of five above j.

use super::lists::{Item, List};
use super::{Term, Tracer};
use crate::chance::odds::{Odds, combinations};
use crate::experiment::exact::cells::{Cell, Shape};
use crate::experiment::exact::gates::{Operation, Wire};
use crate::experiment::exact::subproblem::{Ranking, Subproblem};
use crate::experiment::exact::{Engine, Solving, Strategy, unfit};
use crate::ir::tree::Expr;
use crate::value::sort_order;
use dashu_int::UBig;
use std::rc::Rc;

impl Tracer<'_, '_, '_> {
    pub(super) fn ranked(&mut self, list: &List, site: &Expr) -> Solving<Option<Rc<List>>> {
        let once = self.count(1);
        let leaf = |term: &Term| if let Term::Wire(wire) = term { self.circuit.leaf(*wire) } else { None };
        let leaves: Option<Vec<_>> =
            list.items.iter().map(|item| leaf(&item.value).filter(|_| item.times == once)).collect();
        let Some(leaves) = leaves.filter(|leaves| leaves.len() > 2 && list.shape == Shape::List) else {
            return Ok(None);
        };
        let urn_of =
            |draw: Wire| if let Operation::Draw { urn, .. } = self.circuit[draw].operation { urn } else { u32::MAX };
        let (number, table) = (urn_of(leaves[0].0), leaves[0].1);
        let is_alike = leaves.iter().all(|&(draw, own)| (urn_of(draw), own) == (number, table))
            && leaves.is_sorted_by(|a, b| a.0 < b.0);
        let (urn, bounds) = (self.circuit.urns[number as usize].clone(), self.engine.lookups.bounds(table));
        let is_hidden = self.engine.lookups[table].iter().any(|&face| self.engine.cells.is_hidden(face));
        self.engine.turn.noticed.add_if(Strategy::Ranked, is_alike && !is_hidden);
        if !is_alike || is_hidden || self.engine.lookups.may_fail(table) || !self.engine.plan.has(Strategy::Ranked) {
            return Ok(None);
        } else if let Some(known) = self.rankings.get(&leaves) {
            return Ok(Some(known.clone()));
        }
        let is_pile_again = !urn.replaces && self.circuit.spent.iter().any(|&draw| urn_of(draw) == number);
        if is_pile_again || leaves.iter().any(|(draw, _)| self.circuit.spent.contains(draw)) {
            return Err(unfit());
        }
        self.circuit.spent.extend(leaves.iter().map(|(draw, _)| draw));
        let faces = self.engine.lookups[table].iter().copied().zip(urn.weights.iter().cloned());
        let faces = Odds::from_weights(faces).weights.into_iter().map(|face| Ok((self.engine.value(face.0)?, face)));
        let mut faces = faces.collect::<Solving<Vec<_>>>()?;
        faces.sort_by(|a, b| sort_order(&a.0, &b.0));
        let values = faces.into_iter().map(|(_, face)| face).collect();
        let subproblem = self
            .engine
            .subproblems
            .insert_full(Subproblem::Ranked(Ranking { values, replaces: urn.replaces }.into()))
            .0 as u32;
        let start = self.engine.cells.tuple(&[Cell::NONE, Cell::ZERO, Cell::ZERO, Cell::count(leaves.len())]);
        let (mut state, mut items) = (self.constant(start), Vec::new());
        for _ in &leaves {
            state =
                self.circuit.push(Operation::Subproblem { subproblem, stamp: 0 }, &[Wire::TRUE, state], bounds, false);
            self.circuit.gates[state.0 as usize].origin = Some(site.span);
            items.push(Item {
                times: once,
                value: self.circuit.push(Operation::Part(0), &[state], bounds, false).into(),
            });
        }
        let ranked = Rc::new(List { len: Some(items.len()), ..List::new(Shape::List, items) });
        self.rankings.insert(leaves, ranked.clone());
        Ok(Some(ranked))
    }
}

impl Engine<'_, '_> {
    /// A state is the latest item, how many values are used up, how many more items are the same, and how many higher.
    pub(in super::super) fn next_ranked(&mut self, ranking: &Ranking, state: Cell) -> Solving<Odds<Cell>> {
        let &[latest, used, same, higher] = self.cells.parts(state) else { unreachable!("a state has four parts") };
        let [used, same, higher] = [used, same, higher].map(|part| part.as_count().unwrap_or(0));
        let mut state =
            |item, counts: [usize; 3]| self.cells.tuple(&[[item].as_slice(), &counts.map(Cell::count)].concat());
        if same > 0 {
            return Ok(Odds::certain(state(latest, [used, same - 1, higher])));
        }
        let picks = |weight: &UBig, count| {
            if ranking.replaces { weight.pow(count) } else { combinations(weight.try_into().unwrap_or(0), count) }
        };
        let (mut above, mut next): (UBig, _) =
            (ranking.values[used..].iter().map(|(_, weight)| weight).sum(), Vec::new());
        for (place, (value, weight)) in ranking.values.iter().enumerate().skip(used) {
            above -= weight;
            self.walker.meter.spend((higher * (30 + 5 * higher)) as u64)?;
            for count in 1..=higher {
                let places = if ranking.replaces { combinations(higher, count) } else { UBig::ONE };
                let ways = places * picks(weight, count) * picks(&above, higher - count);
                next.extend((!ways.is_zero()).then(|| (state(*value, [place + 1, count - 1, higher - count]), ways)));
            }
        }
        Ok(Odds::from_weights(next))
    }
}
