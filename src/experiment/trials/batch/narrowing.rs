//! Moves the few lanes that some code is run for to a batch of their own, and their results back.

use super::columns::{Mask, Route};
use super::lanes::Lanes;
use super::state::{Activation, Batch, Footprint, Held};
use crate::ir::tree::{Expr, Op, Slot, Variable};
use std::mem::{replace, take};
use std::rc::Rc;

/// Narrowing this few lanes saves less than it costs.
pub const LEAST_NARROWED: usize = 64;

impl Batch<'_, '_> {
    /// `visit`, for code that few of the lanes may reach.
    pub fn visit_sparsely(&mut self, expr: &Expr, is_wanted: bool) -> Lanes {
        let is_sparse = self.width >= LEAST_NARROWED && (1..self.width / 3).contains(&self.running());
        if is_sparse && !self.footprint(expr).is_slight {
            self.narrowed(expr, |batch, _| batch.visit(expr, is_wanted))
        } else {
            self.visit(expr, is_wanted)
        }
    }

    pub fn footprint(&mut self, expr: &Expr) -> Rc<Footprint> {
        let footprint = self.learned.footprints.entry(expr).or_insert_with(|| {
            let distinct =
                |slots: &mut dyn Iterator<Item = Slot>| Vec::from_iter(std::collections::BTreeSet::from_iter(slots));
            let work = |node: &Expr| match node.op {
                Op::Builtin(_) | Op::Dice(_) | Op::Call => 10,
                Op::Roll { count, .. } => 4 * count as usize,
                Op::Global(_) | Op::Coin => 4,
                _ => 1,
            };
            Rc::new(Footprint {
                touched: distinct(&mut expr.nodes().flat_map(Expr::touches).filter_map(Variable::slot)),
                written: distinct(&mut expr.slots_written()),
                is_slight: expr.nodes().map(work).sum::<usize>() < 10,
            })
        });
        footprint.clone()
    }

    /// Runs `inside` on a batch of only the active lanes, which holds only the variables that `expr` uses.
    pub fn narrowed(&mut self, expr: &Expr, inside: impl FnOnce(&mut Self, Route) -> Lanes) -> Lanes {
        let (footprint, entered, places) = (self.footprint(expr), self.active.clone(), self.active.places(self.width));
        let (inward, outward) = (Route::Narrowing(&places), Route::Widening(&places, self.width));
        let mut slots = vec![None; self.call.slots.len()];
        for &slot in &footprint.touched {
            slots[slot] =
                self.call.slots[slot].as_ref().map(|held| Held { value: held.value.moved(inward), waiting: 0 });
        }
        self.pay_for_columns(8 + 4 * slots.iter().flatten().map(|held| held.value.size()).sum::<usize>());
        let streams = self.streams.narrowed(&entered, &places);
        let (width, mut streams) = (replace(&mut self.width, places.len()), replace(&mut self.streams, streams));
        self.narrowings += 1;
        let (ended, deferred) = (take(&mut self.ended), take(&mut self.deferred));
        let inner = Activation { slots, body: self.call.body, ..Activation::default() };
        let outer = replace(&mut self.call, inner);
        self.active = Mask::Full;

        let value = inside(self, inward);

        let widened = |mask: &Mask| if mask.is_full() { entered.clone() } else { mask.moved(outward) };
        let rngs = streams.all();
        places.iter().zip(self.streams.all()).for_each(|(&place, rng)| rngs[place as usize] = *rng);
        (self.width, self.streams) = (width, streams);
        (self.ended, self.deferred) = (ended.or(&widened(&self.ended)), deferred.or(&widened(&self.deferred)));
        let (inner, active) = (replace(&mut self.call, outer), widened(&self.active));
        self.active = entered.clone();
        for &slot in footprint.written.iter().filter(|_| inner.waiting > 0 || !active.is_empty()) {
            if let Some(held) = &inner.slots[slot] {
                self.assign(slot, held.value.moved(outward));
            }
        }
        if let Some(result) = inner.result {
            self.active = widened(&inner.returned);
            self.give_back(result.moved(outward));
        }
        self.call.waiting += inner.waiting;
        self.call.continued = self.call.continued.or(&widened(&inner.continued));
        self.active = active;
        value.moved(outward)
    }
}
