//! Loops on a batch. A lane that leaves waits for the others, and the last few go on in a narrower batch.

use super::columns::{Mask, Route};
use super::lanes::{Columns, Lanes, Member};
use super::narrowing::LEAST_NARROWED;
use super::state::{Batch, Held};
use crate::ir::shortcut::Shortcut;
use crate::ir::tree::{Expr, Op, Slot};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use std::mem::take;
use std::rc::Rc;

/// What a loop goes through.
enum Course {
    /// Only its condition ends it.
    Endless,
    /// The whole numbers from the first to the second.
    Counted(Lanes, Lanes),
    /// A sequence that is the same in every lane.
    Shared(Value),
    Listed(Rc<Columns>),
}

/// For a loop that stands in a function's own block: that block, and the position of the next statement.
type Sequel<'e> = Option<(&'e Expr, usize)>;

impl Batch<'_, '_> {
    pub fn a_loop(&mut self, expr: &Expr, sequel: Sequel) -> Lanes {
        if let Some(course) = self.course(&expr.op, &expr.args[0]) {
            self.go_round(expr, &course, 0, sequel);
        }
        Lanes::NONE
    }

    fn course(&mut self, op: &Op, head: &Expr) -> Option<Course> {
        let course = match (op, &head.op) {
            (Op::While | Op::Until, _) => Some(Course::Endless),
            (Op::Repeat, _) => {
                let times = self.eval(head);
                self.counts(&times).map(|times| Course::Counted(Lanes::whole(1), Lanes::of_wholes(times)))
            }
            (_, Op::Binary(Operator::Range)) => {
                let (first, last) = (self.eval(head.pair().0), self.eval(head.pair().1));
                first.as_wholes().and(last.as_wholes()).map(|_| Course::Counted(first, last))
            }
            _ => match self.eval(head) {
                Lanes::Same(shared) if shared.as_sequence().is_some() => Some(Course::Shared(shared)),
                other => self.items(&other).map(Course::Listed),
            },
        };
        if course.is_none() {
            self.defer_active();
        }
        course
    }

    /// Runs a loop from this round on.
    fn go_round(&mut self, expr: &Expr, course: &Course, first_round: usize, sequel: Sequel) {
        let (entered, waiting, continued) = (self.active.clone(), self.call.waiting, take(&mut self.call.continued));
        let gone = |batch: &Self| batch.ended.count(batch.width) + batch.call.returned.count(batch.width);
        let gone_before = gone(self);
        let inner_slots: Vec<Slot> =
            (0..self.call.slots.len()).filter(|&slot| self.call.slots[slot].is_none()).collect();
        // What a lane holds in these no longer matters once it has left, so it need not be kept while the others go on.
        let dead = if let Shortcut::DeadAfter(dead) = expr.shortcut { dead } else { 0 };
        let is_dead = |slot: &Slot| {
            dead >> slot & 1 == 1 && self.call.slots[*slot].as_ref().is_some_and(|held| held.waiting == waiting)
        };
        let dead_slots: Vec<Slot> = (0..self.call.slots.len().min(32)).filter(is_dead).collect();
        for round in first_round.. {
            if self.rounds_left == 0 || self.is_abandoned() {
                self.defer_active();
            }
            if self.active.is_empty() {
                break;
            } else if self.width >= LEAST_NARROWED && self.running() < self.width * 3 / 5 {
                self.forget_for_leavers(&dead_slots);
                // A few long lists would need a column for each item in every lane, so those lanes finish the call apart.
                let written = self.footprint(expr);
                let grows = |slot: &Slot| {
                    !dead_slots.contains(slot)
                        && self.call.slots[*slot].as_ref().is_some_and(|held| held.value.as_ordered().is_some())
                };
                let apart = sequel.filter(|_| written.written.iter().any(grows));
                self.narrowed(apart.map_or(expr, |(block, _)| block), |batch, route| {
                    let (course, round) = course.moved(round, route);
                    batch.go_round(expr, &course, round, apart);
                    if let Some((block, next)) = apart {
                        let result = batch.statements(block, next, true);
                        batch.give_back(result);
                    }
                    Lanes::NONE
                });
                break;
            }
            self.rounds_left -= 1;
            self.pay(20);
            self.round(expr, course, round, &inner_slots, &dead_slots);
            inner_slots.iter().for_each(|&slot| self.call.slots[slot] = None);
        }
        dead_slots.into_iter().for_each(|slot| self.call.slots[slot] = Some(Held { value: Lanes::NONE, waiting }));
        (self.call.waiting, self.call.continued) = (waiting, continued);
        self.active =
            if gone(self) == gone_before { entered } else { entered.minus(&self.ended.or(&self.call.returned)) };
    }

    fn round(&mut self, expr: &Expr, course: &Course, round: usize, inner_slots: &[Slot], dead_slots: &[Slot]) {
        let (head, body) = if expr.op == Op::Until { (expr.pair().1, expr.pair().0) } else { expr.pair() };
        let (goes_on, item) = match course {
            Course::Endless if expr.op == Op::While => (self.test(head), None),
            Course::Endless => (Mask::Full, None),
            Course::Counted(first, last) => {
                let number = self.binary(Operator::Add, first, &Lanes::whole(round));
                (self.compare(Comparison::AtMost, &number, last), Some(number.into()))
            }
            Course::Shared(items) => match items.as_sequence().filter(|items| round < items.len()) {
                Some(items) => (Mask::Full, Some(Lanes::Same(items.get(round)).into())),
                None => (Mask::Empty, None),
            },
            Course::Listed(list) if round < list.items.len() => (Mask::Full, Some(list.items[round].clone())),
            Course::Listed(_) => (Mask::Empty, None),
        };
        self.stay_in_loop(self.active.and(&goes_on));
        self.forget_for_leavers(dead_slots);
        let Member { value, present } = item.unwrap_or(Lanes::NONE.into());
        if let Op::For(slot) = expr.op {
            self.call.slots[slot] = Some(Held { value, waiting: self.call.waiting });
        }
        self.within(&present, |batch| batch.visit(body, false));
        let continued = take(&mut self.call.continued);
        self.call.waiting -= continued.count(self.width);
        self.active = self.active.or(&continued);
        if expr.op == Op::Until {
            // A lane that skipped a `let` has no value here for the condition to read.
            if !continued.is_empty() && head.slots_read().any(|slot| inner_slots.contains(&slot)) {
                self.defer(&continued);
            }
            let ends = self.test(head);
            self.stay_in_loop(self.active.minus(&ends));
        }
    }

    fn forget_for_leavers(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.call.slots[slot].iter_mut().for_each(|held| held.waiting = self.call.waiting);
        }
    }

    fn stay_in_loop(&mut self, lanes: Mask) {
        self.call.waiting += self.running() - lanes.count(self.width);
        self.active = lanes;
    }
}

impl Course {
    /// What is left of it in a narrower batch, and the round to go on from.
    fn moved(&self, round: usize, route: Route) -> (Course, usize) {
        match self {
            Course::Endless => (Course::Endless, round),
            Course::Counted(first, last) => (Course::Counted(first.moved(route), last.moved(route)), round),
            Course::Shared(items) => (Course::Shared(items.clone()), round),
            Course::Listed(list) => {
                let rest = Columns { items: list.items[round..].to_vec(), ..**list };
                (Course::Listed(Rc::new(rest.moved(route))), 0)
            }
        }
    }
}
