//! A batch in progress: which lanes are running, what each has drawn, and whether batching still pays.

use super::cases::Lookups;
use super::columns::Mask;
use super::lanes::{Dictionary, Lanes};
use super::streams::Streams;
use crate::diagnostic::Diagnostic;
use crate::eval::Walker;
use crate::ir::tree::{Expr, Slot};
use crate::meter::Meter;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::OnceLock;

/// What is worked out once and serves batch after batch.
#[derive(Default)]
pub struct Learned {
    pub dictionary: Dictionary,
    pub lookups: Lookups,
    pub footprints: FxHashMap<*const Expr, Rc<Footprint>>,
}

/// The variables that some code uses.
pub struct Footprint {
    pub touched: Vec<Slot>,
    pub written: Vec<Slot>,
    /// Whether it is too little work to be worth a narrower batch.
    pub is_slight: bool,
}

pub struct Batch<'b, 'w> {
    /// Evaluates single operations, for a host that refuses all input and output.
    pub walker: Walker<'b>,
    pub meter: &'b mut Meter<'w>,
    pub learned: &'b mut Learned,
    pub width: usize,
    pub streams: Streams,
    /// How often it has moved to a narrower batch.
    pub narrowings: usize,
    /// The lanes that the code in hand runs for.
    pub active: Mask,
    /// The lanes that a `given` rejected or that are deferred.
    pub ended: Mask,
    /// The lanes whose trials the walker must run from the start.
    pub deferred: Mask,
    pub call: Activation,
    pub nesting: usize,
    /// Estimates the nanoseconds that batching has saved, plus those that it may lose before it is given up.
    pub credit: i64,
    /// So that a trial that never ends cannot hide the error of an earlier one.
    pub rounds_left: u64,
    /// Why the whole run must stop, if it must.
    pub stop: &'b OnceLock<Diagnostic>,
}

/// One call of a function, in all its lanes.
#[derive(Default)]
pub struct Activation {
    /// The address of its code.
    pub body: usize,
    pub slots: Vec<Option<Held>>,
    /// How many lanes will run again in this call: those of another branch, or that have left a loop.
    pub waiting: usize,
    pub continued: Mask,
    pub returned: Mask,
    pub result: Option<Lanes>,
}

#[derive(Clone)]
pub struct Held {
    pub value: Lanes,
    /// How many lanes were waiting at its `let`. They never read it, so only others need its old value kept.
    pub waiting: usize,
}

impl Batch<'_, '_> {
    pub fn running(&self) -> usize {
        self.active.count(self.width)
    }

    /// Leaves these lanes to the walker. That is always right, so it is the answer to any error or doubt.
    pub fn defer(&mut self, lanes: &Mask) {
        if !lanes.is_empty() {
            self.deferred = self.deferred.or(lanes);
            self.end(lanes);
        }
    }

    pub fn defer_active(&mut self) -> Lanes {
        self.defer(&self.active.clone());
        Lanes::NONE
    }

    pub fn end(&mut self, lanes: &Mask) {
        self.ended = self.ended.or(lanes);
        self.active = self.active.minus(lanes);
    }

    /// Runs `inside` for the lanes of `mask`. Those that end in it, or jump out of it, are no longer active afterwards.
    pub fn under<T>(&mut self, mask: &Mask, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (count, outer) = (mask.count(self.width), std::mem::replace(&mut self.active, mask.clone()));
        let waiting = outer.count(self.width).saturating_sub(count);
        self.call.waiting += waiting;
        let result = inside(self);
        self.call.waiting -= waiting;
        self.active = if self.running() == count { outer } else { outer.minus(&mask.minus(&self.active)) };
        result
    }

    /// `under` the active lanes among these.
    pub fn within<T>(&mut self, lanes: &Mask, inside: impl FnOnce(&mut Self) -> T) -> T {
        if lanes.is_full() { inside(self) } else { self.under(&self.active.and(lanes), inside) }
    }

    /// Notes what the walker would have spent on each active lane.
    pub fn save(&mut self, nanoseconds: usize) {
        self.credit += (self.running() * nanoseconds) as i64;
    }

    pub fn pay_for_columns(&mut self, columns: usize) {
        self.pay(columns * (30 + self.width / 6));
    }

    pub fn pay(&mut self, nanoseconds: usize) {
        self.credit -= nanoseconds as i64;
        if let Err(stop) = self.meter.spend(nanoseconds as u64 / 8) {
            self.stop.get_or_init(|| stop);
            self.abandon();
        }
    }

    /// Leaves the whole batch to the walker.
    pub fn abandon(&mut self) {
        self.credit = i64::MIN / 2;
    }

    pub fn is_abandoned(&self) -> bool {
        self.credit < 0
    }
}
