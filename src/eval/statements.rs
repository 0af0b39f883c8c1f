//! Runs blocks, assignments, loops and jumps. `run` is the shortcut for code whose value nobody needs.

use super::{Binding, Flow, Inside, Jump, Unwind, Walker};
use crate::diagnostic::{Signal, Span, counted, error, signal};
use crate::ir::shortcut::Shortcut;
use crate::ir::tree::{Expr, Op, Place, Slot, Variable};
use crate::resolve::misuse::given_outside_experiment;
use crate::syntax::ast::Operator;
use crate::value::format::described;
use crate::value::{Kind, Value, index, operators, slips};

impl Walker<'_> {
    #[inline(always)]
    fn run(&mut self, expr: &Expr) -> Flow<()> {
        if let Some(done) = self.quick_run(expr) {
            return done;
        }
        match expr.op {
            Op::Set(variable) => self.set(variable, expr),
            Op::Update(variable, operator) => self.update(variable, operator, expr),
            Op::While => self.while_loop(expr),
            Op::Until => self.until_loop(expr),
            _ => self.run_other(expr),
        }
    }

    #[inline(never)]
    fn run_other(&mut self, expr: &Expr) -> Flow<()> {
        match &expr.op {
            Op::Block => self.run_all(&expr.args),
            Op::If => {
                let branch = self.branch(expr)?;
                self.run(branch)
            }
            Op::Literal(_) => Ok(()),
            Op::Store(place) => self.store(place, expr),
            Op::Unpack(variables) => self.unpack(variables, expr),
            Op::For(slot) => self.for_loop(*slot, expr),
            Op::Repeat => self.repeat_loop(expr),
            Op::Break | Op::Continue | Op::Return => Err(self.jump(expr)),
            Op::Given => self.given(expr),
            Op::Show => self.show(expr),
            &Op::Define { global, function, is_die } => {
                let value = Binding::Value(Value::Function(function.into()));
                self.globals[global as usize] = if is_die { Binding::Die(function as usize) } else { value };
                Ok(())
            }
            _ => self.eval(expr).map(drop),
        }
    }

    #[inline(always)]
    fn run_all(&mut self, statements: &[Expr]) -> Flow<()> {
        for statement in statements {
            self.run(statement)?;
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn statement_value(&mut self, expr: &Expr) -> Flow<Value> {
        self.run(expr).map(|()| Value::None)
    }

    #[inline(never)]
    pub(super) fn block(&mut self, expr: &Expr) -> Flow<Value> {
        self.block_in_line(expr)
    }

    #[inline(always)]
    pub(super) fn block_in_line(&mut self, expr: &Expr) -> Flow<Value> {
        let Some((last, earlier)) = expr.args.split_last() else { return Ok(Value::None) };
        self.run_all(earlier)?;
        self.operand(last)
    }

    #[inline(always)]
    fn branch<'e>(&mut self, expr: &'e Expr) -> Flow<&'e Expr> {
        let [condition, then, otherwise] = &*expr.args else { unreachable!("an `if` has three parts") };
        Ok(if self.test(condition)? { then } else { otherwise })
    }

    #[inline(never)]
    pub(super) fn conditional(&mut self, expr: &Expr) -> Flow<Value> {
        let branch = self.branch(expr)?;
        self.operand(branch)
    }

    #[inline(always)]
    pub(super) fn assign(&mut self, variable: Variable, value: Value) {
        match variable {
            Variable::Local(slot) => self.stack[self.base + slot as Slot] = value,
            Variable::Global(global) => self.globals[global as usize] = Binding::Value(value),
        }
    }

    #[inline(always)]
    fn variable(&mut self, variable: Variable) -> &mut Value {
        match variable {
            Variable::Local(slot) => &mut self.stack[self.base + slot as Slot],
            Variable::Global(global) => self.globals[global as usize].value_mut(),
        }
    }

    /// Lets go of the variables that a node, whose arguments are in hand, is the last to use.
    #[inline(always)]
    pub(super) fn release(&mut self, expr: &Expr) {
        let Shortcut::LastUse(mut arguments) = expr.shortcut else { return };
        while arguments != 0 {
            let variable = expr.args[arguments.trailing_zeros() as usize].reads();
            variable.into_iter().for_each(|variable| *self.variable(variable) = Value::None);
            arguments &= arguments - 1;
        }
    }

    #[inline(always)]
    fn set(&mut self, variable: Variable, expr: &Expr) -> Flow<()> {
        let value = self.eval(&expr.args[0])?;
        self.release(expr);
        self.assign(variable, value);
        Ok(())
    }

    #[inline(never)]
    fn update(&mut self, variable: Variable, operator: Operator, expr: &Expr) -> Flow<()> {
        if let Some((_, item)) = expr.appends() {
            return self.push(variable, item, expr.span);
        }
        let right = self.operand(&expr.args[0])?;
        let target = self.variable(variable);
        match operators::quick_binary(operator, target, &right) {
            Some(result) => *target = result,
            None => self.slow_update(variable, operator, right, expr.span)?,
        }
        Ok(())
    }

    /// `xs += [x]`, without making the list on the right.
    #[inline(never)]
    fn push(&mut self, variable: Variable, item: &Expr, span: Span) -> Flow<()> {
        let item = self.operand(item)?;
        let target = self.variable(variable);
        let work = target.cost_of_changing();
        let result = operators::push(target, item);
        self.check(result, span)?;
        self.spend(work, span)
    }

    #[inline(never)]
    pub(super) fn slow_update(&mut self, variable: Variable, operator: Operator, right: Value, span: Span) -> Flow<()> {
        if self.chooser.follows_terms() && right.kind() == Kind::Number {
            let left = self.variable(variable).clone();
            return self.slow_binary(operator, left, right, span).map(|value| self.assign(variable, value));
        }
        let target = self.variable(variable);
        let appends = operator == Operator::Add && target.kind() != Kind::Number;
        let work =
            if appends { target.cost_of_changing() + right.size() } else { operators::cost(operator, target, &right) };
        let result = operators::update(operator, target, &right);
        self.check(result, span)?;
        self.spend(work, span)
    }

    #[inline(never)]
    fn store(&mut self, place: &Place, expr: &Expr) -> Flow<()> {
        if let [value, position] = &*expr.args {
            let (value, position) = (self.operand(value)?, self.operand(position)?);
            return self.store_at(place, &[&[position]], &value, expr.span);
        }
        let values = self.operands(&expr.args)?;
        let mut positions = &values[1..];
        let path: smallvec::SmallVec<[_; 2]> =
            place.path.iter().filter_map(|&count| positions.split_off(..count)).collect();
        self.store_at(place, &path, &values[0], expr.span)
    }

    #[inline(always)]
    fn store_at(&mut self, place: &Place, path: &[&[Value]], value: &Value, span: Span) -> Flow<()> {
        if self.chooser.follows_terms() {
            let fits = Self::check_store(place, self.variable(place.variable), path, value);
            self.check(fits, span)?;
        }
        let target = self.variable(place.variable);
        let is_in_place = path.len() == 1 && !matches!(target.kind(), Kind::Text | Kind::Coins);
        let work = if is_in_place { target.cost_of_changing() } else { target.size().isqrt() };
        let result = index::assign(target, path, place.operator, value);
        self.check(result, span)?;
        self.spend(work, span)
    }

    #[inline(never)]
    fn unpack(&mut self, variables: &[Variable], expr: &Expr) -> Flow<()> {
        let value = self.operand(&expr.args[0])?;
        self.release(expr);
        let Some(items) = value.as_sequence().filter(|items| items.len() == variables.len()) else {
            let found = value.as_sequence().map_or(String::new(), |items| format!(", which has {}", items.len()));
            let mistake = error(format!(
                "this unpacks {}, but is given {}{found}",
                counted(variables.len(), "item"),
                described(&value)
            ));
            let hint = (value.kind() == Kind::Number).then_some(slips::DICE_ARE_A_TOTAL);
            return Err(self.fail(mistake.maybe_hint(hint), expr.span));
        };
        for (index, &variable) in variables.iter().enumerate() {
            self.assign(variable, items.get(index));
        }
        Ok(())
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    #[inline(always)]
    fn round(&mut self, body: &Expr, span: Span) -> Flow<bool> {
        self.spend(2, span)?;
        let statements = if matches!(body.op, Op::Block) { &body.args } else { std::slice::from_ref(body) };
        match self.run_all(statements) {
            Ok(()) => Ok(true),
            Err(Unwind) => match self.jump {
                Jump::Break => Ok(false),
                Jump::Continue => Ok(true),
                _ => Err(Unwind),
            },
        }
    }

    #[inline(never)]
    fn while_loop(&mut self, expr: &Expr) -> Flow<()> {
        if self.hands_over(expr) {
            return self.handed_over(expr);
        }
        let (condition, body) = expr.pair();
        while self.loop_test(condition)? && self.round(body, expr.span)? {}
        Ok(())
    }

    #[inline(never)]
    fn until_loop(&mut self, expr: &Expr) -> Flow<()> {
        if self.hands_over(expr) {
            return self.handed_over(expr);
        }
        let (body, condition) = expr.pair();
        while self.round(body, expr.span)? && !self.loop_test(condition)? {}
        Ok(())
    }

    #[inline(never)]
    fn repeat_loop(&mut self, expr: &Expr) -> Flow<()> {
        if self.hands_over(expr) {
            return self.handed_over(expr);
        }
        let (times, body) = expr.pair();
        let count = self.operand(times)?.to_repeats();
        let mut left = self.check(count, times.span)?;
        while left > 0 && self.round(body, expr.span)? {
            left -= 1;
        }
        Ok(())
    }

    #[inline(never)]
    fn for_loop(&mut self, slot: Slot, expr: &Expr) -> Flow<()> {
        if self.hands_over(expr) {
            return self.handed_over(expr);
        }
        let (source, body) = expr.pair();
        let value = self.operand(source)?;
        let iterable = self.check(value.looped_over(), source.span)?;
        for item in self.check(iterable.sequence(), source.span)?.iter() {
            self.stack[self.base + slot] = item;
            if !self.round(body, expr.span)? {
                break;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn jump(&mut self, expr: &Expr) -> Unwind {
        self.jump = match expr.op {
            Op::Break => Jump::Break,
            Op::Continue => Jump::Continue,
            _ => match self.operand(&expr.args[0]) {
                Ok(value) => Jump::Return(value),
                Err(Unwind) => return Unwind,
            },
        };
        Unwind
    }

    #[inline(never)]
    fn given(&mut self, expr: &Expr) -> Flow<()> {
        if self.inside == Inside::Nothing {
            Err(self.fail(given_outside_experiment(), expr.span))
        } else if self.test(&expr.args[0])? {
            Ok(())
        } else {
            Err(self.fail(signal(Signal::Rejected), expr.span))
        }
    }
}

impl Binding {
    /// Only top-level code assigns a global, and only after its `let`, or to `_`.
    #[inline(always)]
    fn value_mut(&mut self) -> &mut Value {
        if !matches!(self, Binding::Value(_)) {
            *self = Binding::Value(Value::None);
        }
        let Binding::Value(value) = self else { unreachable!("it was just set") };
        value
    }
}
