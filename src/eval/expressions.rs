//! Evaluates expressions. `eval` is a bare dispatch, and `test` is its shortcut for conditions.

use super::{Binding, Flow, Walker};
use crate::chance::pool::Pool;
use crate::chance::source::Source;
use crate::diagnostic::{Diagnostic, Result, Span, clipped, error};
use crate::ir::shortcut::Whole;
use crate::ir::tree::{Expr, GlobalId, Op};
use crate::library::terms;
use crate::limits;
use crate::syntax::ast::{Comparison, Modifier, Operator};
use crate::value::format::described;
use crate::value::hole::HoleFormat;
use crate::value::{Grid, Kind, Map, Value, index, operators, slips};
use smallvec::SmallVec;

pub(super) type Values = SmallVec<[Value; 4]>;

impl Walker<'_> {
    pub(super) fn eval(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.op {
            Op::Literal(value) => Ok(value.clone()),
            Op::Constant(constant) => Ok(self.constants[*constant].clone()),
            Op::Local(slot) => Ok(self.stack[self.base + slot].clone()),
            Op::Global(global) => self.global(*global, expr),
            Op::Roll { count, sides } => self.plain_dice_apart(*count, *sides, expr),
            Op::Coin => self.coin(expr),
            Op::Binary(operator) => self.binary(*operator, expr),
            Op::Compare(_) | Op::And | Op::Or | Op::Not => self.truth(expr),
            Op::Call => self.call_node(expr),
            Op::Builtin(builtin) => self.builtin_node(builtin, expr),
            Op::Block => self.block(expr),
            Op::If => self.conditional(expr),
            Op::Index => self.index(expr),
            Op::List => self.list(expr),
            Op::Slice => self.slice(expr),
            Op::Dice(_) | Op::Negate | Op::Map | Op::Grid { .. } | Op::Text(_) => self.composite(expr),
            Op::Closure(_) | Op::Experiment(_) => self.composite(expr),
            _ => self.statement_value(expr),
        }
    }

    /// `eval`, without a call for the commonest leaves.
    #[inline(always)]
    pub(super) fn operand(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.op {
            Op::Local(slot) => Ok(self.stack[self.base + slot].clone()),
            Op::Literal(value) => Ok(value.clone()),
            Op::Roll { count, sides } => self.plain_dice(*count, *sides, expr),
            _ => self.eval(expr),
        }
    }

    #[inline]
    pub(super) fn operands(&mut self, exprs: &[Expr]) -> Flow<Values> {
        let mut values = Values::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.operand(expr)?);
        }
        Ok(values)
    }

    /// The value of a variable or a constant, where it lies.
    #[inline(always)]
    pub(super) fn peek<'e>(&'e self, expr: &'e Expr) -> Option<&'e Value> {
        match &expr.op {
            Op::Local(slot) => self.stack.get(self.base + slot),
            Op::Literal(value) => Some(value),
            Op::Constant(constant) => self.constants.get(*constant),
            Op::Global(global) if let Binding::Value(value) = &self.globals[*global] => Some(value),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn peek_mut(&mut self, expr: &Expr) -> Option<&mut Value> {
        match expr.op {
            Op::Local(slot) => self.stack.get_mut(self.base + slot),
            Op::Constant(constant) => self.constants.get_mut(constant),
            Op::Global(global) if let Binding::Value(value) = &mut self.globals[global] => Some(value),
            _ => None,
        }
    }

    #[inline(always)]
    pub(super) fn test(&mut self, expr: &Expr) -> Flow<bool> {
        if let Some(holds) = self.quick_test(expr) {
            return holds;
        }
        let Op::Compare(comparison) = expr.op else { return self.other_test(expr) };
        let (left, right) = expr.pair();
        if let Some(left) = self.peek(left)
            && let Some(right) = self.peek(right)
            && let Some(holds) = operators::quick_holds(comparison, left, right)
        {
            return Ok(holds);
        }
        self.compare(comparison, expr)
    }

    /// `test`, without a call for the `and` that most loops have.
    #[inline(always)]
    pub(super) fn loop_test(&mut self, expr: &Expr) -> Flow<bool> {
        if matches!(expr.op, Op::And) {
            Ok(self.test(expr.pair().0)? && self.test(expr.pair().1)?)
        } else {
            self.test(expr)
        }
    }

    #[inline(never)]
    fn other_test(&mut self, expr: &Expr) -> Flow<bool> {
        match expr.op {
            Op::And => Ok(self.test(expr.pair().0)? && self.test(expr.pair().1)?),
            Op::Or => Ok(self.test(expr.pair().0)? || self.test(expr.pair().1)?),
            Op::Not => Ok(!self.test(&expr.args[0])?),
            _ => {
                let value = self.operand(expr)?;
                value.as_bool().ok_or_else(|| self.fail(not_a_condition(&value), expr.span))
            }
        }
    }

    #[inline(never)]
    fn truth(&mut self, expr: &Expr) -> Flow<Value> {
        self.loop_test(expr).map(Value::from)
    }

    #[inline(never)]
    fn compare(&mut self, comparison: Comparison, expr: &Expr) -> Flow<bool> {
        let (left, right) = expr.pair();
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        match operators::quick_holds(comparison, &left, &right) {
            Some(holds) => Ok(holds),
            None => self.slow_compare(comparison, left, right, expr.span),
        }
    }

    #[inline(never)]
    pub(super) fn slow_compare(&mut self, comparison: Comparison, left: Value, right: Value, span: Span) -> Flow<bool> {
        let is_search = matches!(comparison, Comparison::In | Comparison::NotIn) && right.as_map().is_none();
        self.spend(if is_search { right.size() } else { left.size().min(right.size()) }, span)?;
        if self.chooser.follows_terms() {
            let holds = terms::holds(self, comparison, &left, &right);
            return self.check(holds, span);
        }
        self.check(operators::holds(comparison, &left, &right), span)
    }

    #[inline(never)]
    fn binary(&mut self, operator: Operator, expr: &Expr) -> Flow<Value> {
        let (left, right) = expr.pair();
        let (left, right) = (self.operand(left)?, self.operand(right)?);
        match operators::quick_binary(operator, &left, &right) {
            Some(result) => Ok(result),
            None if operator == Operator::Add && left.as_sequence().is_some() => self.join(left, &right, expr),
            None => self.slow_binary(operator, left, right, expr.span),
        }
    }

    /// In place, if nothing else holds the left side.
    #[inline(never)]
    fn join(&mut self, mut left: Value, right: &Value, expr: &Expr) -> Flow<Value> {
        self.release(expr);
        self.spend(2 * (left.cost_of_changing() + right.size()), expr.span)?;
        self.check(operators::update(Operator::Add, &mut left, right), expr.span).map(|()| left)
    }

    #[inline(never)]
    pub(super) fn slow_binary(&mut self, operator: Operator, left: Value, right: Value, span: Span) -> Flow<Value> {
        if self.chooser.follows_terms() {
            let result = terms::binary(self, operator, &left, &right);
            return self.check(result, span);
        }
        self.spend(operators::cost(operator, &left, &right), span)?;
        let result = self.check(operators::binary(operator, &left, &right), span)?;
        self.spend(result.size(), span).map(|()| result)
    }

    #[inline(never)]
    fn global(&mut self, global: GlobalId, expr: &Expr) -> Flow<Value> {
        match self.globals[global] {
            Binding::Value(ref value) => Ok(value.clone()),
            Binding::Die(die) => self
                .whole(&Whole::Global(global as u32))
                .map_or_else(|| self.die(die, expr), |total| Ok(Value::Int(total))),
            Binding::Unset => Err(self.unset(global, expr.span)),
        }
    }

    #[cold]
    pub(super) fn unset(&mut self, global: GlobalId, span: Span) -> super::Unwind {
        let declaration = &self.world.program.globals[global].declaration;
        let mistake = if declaration.name == "_" {
            error("`_` is the last result, and nothing has been shown yet")
        } else {
            error(format!("`{}` is read before its `let` has run", declaration.name))
                .related(declaration.span, "it gets its value here")
                .hint("move the `let` above the line that calls this, or give the variable another name")
        };
        self.fail(mistake, span)
    }

    #[inline(always)]
    fn plain_dice(&mut self, count: u32, sides: u32, expr: &Expr) -> Flow<Value> {
        match self.chooser.quick_dice(count, sides) {
            Some(total) => Ok(Value::Int(total)),
            None => self.chosen_dice(count, sides, expr.span),
        }
    }

    /// Keeps `eval` free of the registers that a roll needs.
    #[inline(never)]
    fn plain_dice_apart(&mut self, count: u32, sides: u32, expr: &Expr) -> Flow<Value> {
        self.plain_dice(count, sides, expr)
    }

    #[cold]
    fn chosen_dice(&mut self, count: u32, sides: u32, span: Span) -> Flow<Value> {
        let result = self.dice(&[], &[Value::Int(count.into()), Value::Int(sides.into())], span);
        self.check(result, span)
    }

    fn dice(&mut self, modifiers: &[Modifier], numbers: &[Value], span: Span) -> Result<Value> {
        if let [Value::Int(count @ 0..=1_000), Value::Int(sides @ 1..=0xffff_ffff)] = *numbers
            && let Some(total) = self.chooser.quick_dice(count as u32, sides as u32)
        {
            return self.meter.spend(count as u64).map(|()| Value::Int(total));
        }
        self.meter.spend(4 + numbers[1].as_sequence().map_or(0, |faces| faces.len() as u64).max(numbers[1].size()))?;
        let notation = || clipped(self.world.sources.slice(span), 40);
        let pool = Pool::new(&numbers[0], &numbers[1], modifiers, &numbers[2..], &notation)?;
        self.roll_at(Source::Dice(Box::new(pool)), span)
    }

    fn roll_at(&mut self, source: Source, span: Span) -> Result<Value> {
        let result = self.chooser.roll(source, &mut self.meter);
        self.chooser.place(span);
        result
    }

    #[inline(never)]
    fn coin(&mut self, expr: &Expr) -> Flow<Value> {
        self.chooser.quick_coin().map_or_else(|| self.chosen_coin(expr.span), Ok)
    }

    #[cold]
    fn chosen_coin(&mut self, span: Span) -> Flow<Value> {
        let result = self.roll_at(Source::Coin(None), span);
        self.check(result, span)
    }

    #[inline(never)]
    fn index(&mut self, expr: &Expr) -> Flow<Value> {
        let [target, position] = &*expr.args else { return self.composite(expr) };
        if let Some(item) = self.peek(target).zip(self.peek(position)).and_then(|(a, b)| index::quick_get(a, b)) {
            return Ok(item.clone());
        }
        let (target, position) = (self.operand(target)?, self.operand(position)?);
        if position.object().is_some() {
            if self.chooser.follows_terms() {
                self.check(Self::check_operands(&expr.op, &[Value::None, position.clone()]), expr.span)?;
            }
            self.spend(
                target.size().min(position.as_sequence().map_or(1, |positions| positions.len() as u64)),
                expr.span,
            )?;
        }
        self.check(index::get(&target, &[position]), expr.span)
    }

    #[inline(never)]
    fn list(&mut self, expr: &Expr) -> Flow<Value> {
        let mut items = Vec::with_capacity(expr.args.len());
        for item in &expr.args {
            items.push(self.operand(item)?);
        }
        self.release(expr);
        self.spend(2 + expr.args.len() as u64, expr.span)?;
        self.check(Value::list(items), expr.span)
    }

    #[inline(never)]
    fn slice(&mut self, expr: &Expr) -> Flow<Value> {
        let [target, first, last] = &*expr.args else { unreachable!("a slice has two ends") };
        let values = [self.operand(target)?, self.operand(first)?, self.operand(last)?];
        self.release(expr);
        if self.chooser.follows_terms() {
            self.check(Self::check_operands(&expr.op, &values), expr.span)?;
        }
        let [target, first, last] = values;
        let part = self.check(index::slice(target, &first, &last), expr.span)?;
        self.spend(4 + part.size(), expr.span).map(|()| part)
    }

    /// An operation that needs nothing but the values of its arguments.
    #[inline(never)]
    fn composite(&mut self, expr: &Expr) -> Flow<Value> {
        let values = self.operands(&expr.args)?;
        if self.chooser.follows_terms() {
            self.check(Self::check_operands(&expr.op, &values), expr.span)?;
        }
        let result = match &expr.op {
            Op::Dice(modifiers) => self.dice(modifiers, &values, expr.span),
            Op::Negate => operators::negate(&values[0]),
            Op::Map => Map::written(&values),
            Op::Grid { columns } => Grid::value(values.into_vec(), *columns),
            Op::Text(formats) => text(formats, &values),
            Op::Index => index::get(&values[0], &values[1..]),
            Op::Closure(function) => Value::closure(*function as u64, values.into_vec()),
            Op::Experiment(form) => (self.world.experiments)(self, *form, &values[0], values.get(1))
                .inspect(|result| self.remember_simulation(result)),
            _ => unreachable!("`eval` sends nothing else here"),
        };
        let result = self.check(result, expr.span)?;
        let work = if matches!(expr.op, Op::Text(_)) { 4 * result.size() } else { 2 + expr.args.len() as u64 };
        self.spend(work, expr.span).map(|()| result)
    }
}

fn text(formats: &[HoleFormat], pieces: &[Value]) -> Result<Value> {
    let mut text = String::new();
    for (format, piece) in formats.iter().zip(pieces) {
        text += &format.apply(piece)?;
        limits::check_text(text.len())?;
    }
    Value::text(text)
}

#[cold]
fn not_a_condition(value: &Value) -> Diagnostic {
    let hint = match value.kind() {
        Kind::Number => "compare it with something, as in `x > 0`; for one of several values write `x in [1, 2]`",
        Kind::Coins => "compare it with a face, as in `coin == H`",
        Kind::List | Kind::Text | Kind::Map => "compare it with something, or test `len(xs) > 0`",
        _ => slips::conversion_hint(value).unwrap_or("compare it with something, using `==`"),
    };
    error(format!("a condition must be true or false, but this is {}", described(value))).hint(hint)
}
