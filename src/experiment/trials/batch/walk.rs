//! Walks the tree once for all the lanes of a batch. Branches, loops and calls change which lanes are active, and
//! when few are left they move to a narrower batch.

use super::columns::{Codes, Mask, Route};
use super::lanes::{Columns, Lanes, MOST_ITEMS, Member};
use super::lookups::Task;
use super::state::{Activation, Batch, Footprint, Held};
use crate::eval::Binding;
use crate::ir::shortcut::Shortcut;
use crate::ir::tree::{Expr, Op, Recursion, Slot, Variable};
use crate::library;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use std::mem::{replace, take};
use std::rc::Rc;

/// Bounds the stack that a batch uses. Deeper expressions and calls are left to the walker.
pub const MOST_NESTING: usize = 200;
/// Lists within lists beyond this are left to the walker, which has the limit on them.
const MOST_LEVELS: usize = 8;
/// Narrowing this few lanes saves less than it costs.
const LEAST_NARROWED: usize = 64;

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
    pub fn eval(&mut self, expr: &Expr) -> Lanes {
        self.visit(expr, true)
    }

    fn visit(&mut self, expr: &Expr, is_wanted: bool) -> Lanes {
        if self.active.is_empty() || self.nesting > MOST_NESTING || self.is_abandoned() {
            return self.defer_active();
        }
        self.save(3);
        self.pay_for_columns(!expr.args.is_empty() as usize);
        self.nesting += 1;
        let value = self.node(expr, is_wanted);
        self.nesting -= 1;
        if value.is_deeper_than(MOST_LEVELS) { self.defer_active() } else { value }
    }

    fn node(&mut self, expr: &Expr, is_wanted: bool) -> Lanes {
        let program = self.walker.world.program;
        match (&expr.op, &*expr.args) {
            (Op::Literal(value), _) => Lanes::Same(value.clone()),
            (Op::Constant(constant), _) => Lanes::Same(program.constants[*constant].clone()),
            (Op::Local(slot), _) => self.read(*slot),
            (Op::Global(global), _) => match self.walker.globals[*global] {
                Binding::Value(ref value) => Lanes::Same(value.clone()),
                Binding::Die(die) => self.enter(die, &[], &[]),
                Binding::Unset => self.defer_active(),
            },
            (Op::Not, [operand]) => self.test(operand).not().into(),
            (Op::And, [left, right]) => {
                let left = self.test(left);
                self.within(&left, |batch| batch.test_sparsely(right)).and(&left).into()
            }
            (Op::Or, [left, right]) => {
                let left = self.test(left);
                self.under(&self.active.minus(&left), |batch| batch.test_sparsely(right)).or(&left).into()
            }
            (Op::Block, [_, ..]) => self.statements(expr, 0, is_wanted),
            (Op::If, [condition, then, otherwise]) => self.fork(condition, then, otherwise, is_wanted),
            (Op::While | Op::Until | Op::Repeat | Op::For(_), _) => self.a_loop(expr, None),
            (Op::Given, [condition]) => {
                let holds = self.test(condition);
                self.end(&self.active.minus(&holds));
                Lanes::NONE
            }
            (_, args) => {
                let values: smallvec::SmallVec<[Lanes; 2]> = args.iter().map(|arg| self.eval(arg)).collect();
                let value = if self.active.is_empty() { Lanes::NONE } else { self.operate(expr, &values) };
                self.if_small(value, 2 * MOST_ITEMS)
            }
        }
    }

    /// Those of a block from this one on.
    fn statements(&mut self, block: &Expr, first: usize, is_wanted: bool) -> Lanes {
        let last = block.args.len() - 1;
        for (position, statement) in block.args[..last].iter().enumerate().skip(first) {
            if statement.is_loop() && block.address() == self.call.body {
                self.a_loop(statement, Some((block, position + 1)));
            } else {
                self.visit(statement, false);
            }
        }
        self.visit(&block.args[last], is_wanted)
    }

    fn a_loop(&mut self, expr: &Expr, sequel: Sequel) -> Lanes {
        if let Some(course) = self.course(&expr.op, &expr.args[0]) {
            self.go_round(expr, &course, 0, sequel);
        }
        Lanes::NONE
    }

    /// Bounds the memory that lists inside lists can take.
    pub fn if_small(&mut self, value: Lanes, columns: usize) -> Lanes {
        if value.size() > columns { self.defer_active() } else { value }
    }

    /// A node that needs only the values of its arguments.
    fn operate(&mut self, expr: &Expr, values: &[Lanes]) -> Lanes {
        let is_uniform = values.iter().all(|value| value.as_same().is_some());
        match (&expr.op, values) {
            (Op::Roll { count, sides }, _) => self.plain_dice(*count as usize, *sides as usize),
            (Op::Coin, _) => self.flips(1),
            (Op::Dice(_), _) => self.roll(Task::Node(expr), values),
            (Op::Binary(operator), [left, right]) => self.binary(*operator, left, right),
            (Op::Compare(comparison), [left, right]) => self.compare(*comparison, left, right).into(),
            (Op::Negate, [value]) if value.as_wholes().is_some() || value.is_real() => {
                self.binary(Operator::Subtract, &Lanes::whole(0), value)
            }
            (Op::List, _) if !is_uniform => values.iter().cloned().map(Member::from).collect::<Vec<_>>().into(),
            (Op::Closure(function), _) if !is_uniform => Lanes::Closure(*function, values.into()),
            (Op::Index, [target, position]) => self.index(target, position),
            (Op::Slice, [Lanes::List(_), ..]) if let Some(part) = self.rearranged(Task::Node(expr), values) => part,
            (
                Op::Negate
                | Op::List
                | Op::Map
                | Op::Grid { .. }
                | Op::Text(_)
                | Op::Index
                | Op::Slice
                | Op::Closure(_),
                _,
            ) => self.by_walker(Task::Node(expr), values),
            (Op::Builtin(builtin), _) => self.builtin(builtin, values),
            (Op::Call, [function, arguments @ ..]) => self.apply(function, arguments),
            _ => self.statement(&expr.op, values).map_or_else(|| self.defer_active(), |()| Lanes::NONE),
        }
    }

    fn statement(&mut self, op: &Op, values: &[Lanes]) -> Option<()> {
        match (op, values) {
            (Op::Set(variable), [value]) => self.assign(variable.slot()?, value.clone()),
            (Op::Update(variable, operator), [right]) => {
                let old = self.read(variable.slot()?);
                let new = self.binary(*operator, &old, right);
                self.assign(variable.slot()?, new);
            }
            (Op::Store(place), [value, positions @ ..]) => {
                let old = self.read(place.variable.slot()?);
                let new = self.store(&old, &place.path, positions, place.operator, value);
                self.assign(place.variable.slot()?, new);
            }
            (Op::Unpack(variables), [value]) => {
                for (variable, item) in variables.iter().zip(self.unpack(value, variables.len())?) {
                    self.assign(variable.slot()?, item);
                }
            }
            (Op::Return, [value]) => self.give_back(value.clone()),
            (Op::Break | Op::Continue, _) => {
                self.call.waiting += self.running();
                let jumping = take(&mut self.active);
                if *op == Op::Continue {
                    self.call.continued = self.call.continued.or(&jumping);
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn read(&mut self, slot: Slot) -> Lanes {
        match &self.call.slots[slot] {
            Some(held) => held.value.clone(),
            None => self.defer_active(),
        }
    }

    fn assign(&mut self, slot: Slot, value: Lanes) {
        self.call.slots[slot] = Some(match self.call.slots[slot].take() {
            Some(old) if old.waiting != self.call.waiting => {
                Held { value: self.blend(&self.active.clone(), &value, &old.value), ..old }
            }
            _ => Held { value, waiting: self.call.waiting },
        });
    }

    fn test(&mut self, condition: &Expr) -> Mask {
        let value = self.eval(condition);
        self.truths(&value)
    }

    fn test_sparsely(&mut self, condition: &Expr) -> Mask {
        let value = self.visit_sparsely(condition, true);
        self.truths(&value)
    }

    /// `visit`, for code that few of the lanes may reach.
    fn visit_sparsely(&mut self, expr: &Expr, is_wanted: bool) -> Lanes {
        let is_sparse = self.width >= LEAST_NARROWED && (1..self.width / 3).contains(&self.running());
        if is_sparse && !self.footprint(expr).is_slight {
            self.narrowed(expr, |batch, _| batch.visit(expr, is_wanted))
        } else {
            self.visit(expr, is_wanted)
        }
    }

    fn fork(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr, is_wanted: bool) -> Lanes {
        let holds = self.test(condition);
        let branch = |batch: &mut Self, expr| (batch.visit_sparsely(expr, is_wanted), batch.active.clone());
        let (yes, yes_lanes) = self.within(&holds, |batch| branch(batch, then));
        if !is_wanted && matches!(otherwise.op, Op::Literal(_)) {
            return Lanes::NONE;
        }
        let (no, no_lanes) = self.under(&self.active.minus(&holds), |batch| branch(batch, otherwise));
        match (is_wanted, no_lanes.is_empty()) {
            (false, _) => Lanes::NONE,
            (_, true) => yes,
            _ => self.blend(&yes_lanes, &yes, &no),
        }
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

    pub fn apply(&mut self, function: &Lanes, arguments: &[Lanes]) -> Lanes {
        match function {
            Lanes::Closure(id, captures) => self.enter(*id, captures, arguments),
            Lanes::Same(value) if let Some((id, captures)) = value.as_closure() => {
                self.enter(id, &captures.iter().cloned().map(Lanes::Same).collect::<Vec<_>>(), arguments)
            }
            &Lanes::Same(Value::Builtin(number)) if library::numbered(number).check_count(arguments.len()).is_ok() => {
                let builtin = library::numbered(number);
                let options = builtin.options.iter().map(|_| Lanes::NONE);
                self.builtin(builtin, &arguments.iter().cloned().chain(options).collect::<Vec<_>>())
            }
            Lanes::Coded(codes) => self.case_by_case(
                codes,
                |batch, function| batch.apply(&Lanes::Same(function), arguments),
                Self::defer_active,
            ),
            _ => self.defer_active(),
        }
    }

    fn enter(&mut self, id: usize, captures: &[Lanes], arguments: &[Lanes]) -> Lanes {
        let function = &self.walker.world.program.functions[id];
        // Only the walker has a memo.
        if function.parameters != arguments.len()
            || self.rounds_left == 0
            || function.recursion == Recursion::Remembered
        {
            return self.defer_active();
        }
        self.rounds_left -= 1;
        self.save(8);
        let mut slots = vec![None; function.slots.len()];
        for (slot, value) in (0..).zip(arguments).chain(function.captures.iter().copied().zip(captures)) {
            slots[slot] = Some(Held { value: value.clone(), waiting: 0 });
        }
        self.pay(100);
        let outer =
            replace(&mut self.call, Activation { slots, body: function.body.address(), ..Activation::default() });
        let value = self.visit_sparsely(&function.body, true);
        self.give_back(value);
        let inner = replace(&mut self.call, outer);
        self.active = inner.returned;
        inner.result.unwrap_or(Lanes::NONE)
    }

    fn give_back(&mut self, value: Lanes) {
        if !self.active.is_empty() {
            let earlier = self.call.result.take();
            self.call.result =
                Some(earlier.map_or(value.clone(), |earlier| self.blend(&self.active.clone(), &value, &earlier)));
            self.call.returned = self.call.returned.or(&take(&mut self.active));
        }
    }

    /// Takes the lanes of each code in turn, as long as the codes are few, and then the `rest` together.
    pub fn case_by_case(
        &mut self,
        codes: &Codes,
        mut case: impl FnMut(&mut Self, Value) -> Lanes,
        rest: impl FnOnce(&mut Self) -> Lanes,
    ) -> Lanes {
        const MOST_CASES: usize = 12;
        let (mut left, mut results) = (self.active.clone(), Vec::new());
        while let Some(lane) = left.first().filter(|_| results.len() < MOST_CASES) {
            let code = codes.get(lane);
            let lanes = left.and(&Mask::testing(codes, &Codes::constant(code), self.width, |a, b| a == b));
            left = left.minus(&lanes);
            self.pay_for_columns(4);
            results.push((self.under(&lanes, |batch| case(batch, batch.learned.dictionary.value(code))), lanes));
        }
        if !left.is_empty() {
            results.push((self.under(&left, rest), left));
        }
        let first = results.pop().map_or(Lanes::NONE, |(value, _)| value);
        results.iter().fold(first, |others, (value, lanes)| self.blend(lanes, value, &others))
    }

    fn footprint(&mut self, expr: &Expr) -> Rc<Footprint> {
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
    fn narrowed(&mut self, expr: &Expr, inside: impl FnOnce(&mut Self, Route) -> Lanes) -> Lanes {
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
