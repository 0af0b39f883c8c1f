//! Walks the tree once for all the lanes of a batch. Branches and calls change which lanes are active.

use super::cases::Task;
use super::columns::{Codes, Mask};
use super::lanes::{Lanes, MOST_ITEMS, Member};
use super::state::{Activation, Batch, Held};
use crate::eval::Binding;
use crate::ir::tree::{Expr, Op, Recursion, Slot};
use crate::library;
use crate::syntax::ast::Operator;
use crate::value::Value;
use std::mem::{replace, take};

/// Bounds the stack that a batch uses. Deeper expressions and calls are left to the walker.
pub const MOST_NESTING: usize = 200;
/// Lists within lists beyond this are left to the walker, which has the limit on them.
const MOST_LEVELS: usize = 8;

impl Batch<'_, '_> {
    pub fn eval(&mut self, expr: &Expr) -> Lanes {
        self.visit(expr, true)
    }

    pub fn visit(&mut self, expr: &Expr, is_wanted: bool) -> Lanes {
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
    pub fn statements(&mut self, block: &Expr, first: usize, is_wanted: bool) -> Lanes {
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

    pub fn assign(&mut self, slot: Slot, value: Lanes) {
        self.call.slots[slot] = Some(match self.call.slots[slot].take() {
            Some(old) if old.waiting != self.call.waiting => {
                Held { value: self.blend(&self.active.clone(), &value, &old.value), ..old }
            }
            _ => Held { value, waiting: self.call.waiting },
        });
    }

    pub fn test(&mut self, condition: &Expr) -> Mask {
        let value = self.eval(condition);
        self.truths(&value)
    }

    fn test_sparsely(&mut self, condition: &Expr) -> Mask {
        let value = self.visit_sparsely(condition, true);
        self.truths(&value)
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

    pub fn give_back(&mut self, value: Lanes) {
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
}
