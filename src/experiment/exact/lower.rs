//! Lowers a function to steps. Whatever neither rolls nor jumps stays one expression, for the walker to evaluate.

use super::for_loops::with_rolls_in_their_loops;
use super::steps::{Action, Loop, Marks, Step};
use super::symmetry::label_rolls;
use crate::diagnostic::{Failure, Span};
use crate::ir::tree::{Expr, Function, Op, Program, Slot, Variable};
use crate::library::{self, Builtin};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use rustc_hash::FxHashMap;

pub struct Lowered {
    pub steps: Vec<Step>,
    /// The function's own, and then the temporary ones.
    pub slots: usize,
    /// For each slot, whether a loop carries changes to it from one round to the next.
    pub is_carried: Vec<bool>,
}

pub fn lower(program: &Program, function: &Function) -> Lowered {
    let own = function.slots.len();
    let mut lowering = Lowering {
        program,
        label_rolls: label_rolls(program, function),
        steps: Vec::new(),
        next_slot: own,
        slots: own,
    };
    lowering.finish(&with_rolls_in_their_loops(program, function, &function.body));
    let mut is_carried = vec![false; lowering.slots];
    for node in function.body.nodes().filter(|node| is_loop(node)) {
        node.slots_written().for_each(|slot| is_carried[slot] |= !node.span.contains(function.slots[slot].span));
    }
    Lowered { steps: lowering.steps, slots: lowering.slots, is_carried }
}

pub fn is_loop(expr: &Expr) -> bool {
    matches!(expr.op, Op::For(_) | Op::While | Op::Repeat | Op::Until)
}

fn is_statement(expr: &Expr) -> bool {
    is_loop(expr) || expr.writes_or_jumps()
}

// The checks that the walker's own loops make, as expressions.
static REPEATS: Builtin =
    Builtin::internal("repeat(n)", |_, args| args[0].to_repeats().map(|count| Value::Int(count as i64)));
static ITEMS: Builtin = Builtin::internal("for(xs)", |_, args| {
    let items = args[0].looped_over().and_then(|items| items.sequence().map(drop).map(|()| items.into_owned()));
    items.map_err(|failure| failure.because(Failure::Mistake))
});
static VERDICT: Builtin = Builtin::internal("test(x)", |_, args| library::verdict(&args[0]).map(Value::from));

pub fn builtin(name: &str, args: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
    let Some((builtin, _)) = library::find(name) else { unreachable!("the library has `{name}`") };
    Expr::new(Op::Builtin(builtin), args, span)
}

pub fn literal(value: Value, span: Span) -> Expr {
    Expr::leaf(Op::Literal(value), span)
}

fn local(slot: Slot, span: Span) -> Expr {
    Expr::leaf(Op::Local(slot), span)
}

fn opening(word: &str, span: Span) -> Span {
    Span { end: span.start + word.len() as u32, ..span }
}

struct Lowering<'p> {
    program: &'p Program,
    label_rolls: FxHashMap<Span, Vec<Slot>>,
    /// The block being filled.
    steps: Vec<Step>,
    next_slot: Slot,
    slots: usize,
}

impl Lowering<'_> {
    fn emit(&mut self, action: Action) {
        self.steps.push(action.into());
    }

    fn temporary(&mut self) -> Slot {
        self.next_slot += 1;
        self.slots = self.slots.max(self.next_slot);
        self.next_slot - 1
    }

    fn set(&mut self, slot: Slot, value: Expr) {
        let span = value.span;
        self.emit(Action::Run(Expr::set(Variable::local(slot), value, span)));
    }

    fn add_to(&mut self, slot: Slot, value: Expr) {
        let span = value.span;
        self.emit(Action::Run(Expr::new(Op::Update(Variable::local(slot), Operator::Add), [value], span)));
    }

    /// Evaluates a plain expression now, for use later.
    fn hold(&mut self, value: Expr) -> Slot {
        let slot = self.temporary();
        self.set(slot, value);
        slot
    }

    fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Step> {
        let outer = std::mem::take(&mut self.steps);
        fill(self);
        std::mem::replace(&mut self.steps, outer)
    }

    fn branch(&mut self, condition: Expr, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.block(then), self.block(otherwise));
        self.emit(Action::If { condition, then, otherwise });
    }

    fn break_if(&mut self, condition: Expr) {
        self.branch(condition, |this| this.emit(Action::Break), |_| {});
    }

    fn is_plain(&self, expr: &Expr) -> bool {
        expr.nodes().all(|node| !is_statement(node) && !self.program.own_effects(node).rolls)
    }

    /// Lowers the end of a function.
    fn finish(&mut self, expr: &Expr) {
        self.deliver(expr, &|this, expr| {
            let value = this.value(expr);
            this.emit(Action::Return(value));
        });
    }

    fn store(&mut self, expr: &Expr, target: Slot) {
        self.deliver(expr, &|this, expr| {
            let (first_free, value) = (this.next_slot, this.value(expr));
            match this.steps.last_mut().map(|step| &mut step.action) {
                // Rolling straight into the variable saves a step, and gives a report its name.
                Some(Action::Roll { target: held, .. }) if value.op == Op::Local(*held) && *held >= first_free => {
                    *held = target
                }
                _ => this.set(target, value),
            }
        });
    }

    /// Takes blocks and branches apart, and hands each expression that can be the value to `last`.
    fn deliver(&mut self, expr: &Expr, last: &dyn Fn(&mut Self, &Expr)) {
        let first_free = self.next_slot;
        match (&expr.op, &*expr.args) {
            (Op::Block, [earlier @ .., value]) if !self.is_plain(expr) => {
                earlier.iter().for_each(|statement| self.statement(statement));
                self.deliver(value, last);
            }
            (Op::If, [condition, then, otherwise]) if !self.is_plain(then) || !self.is_plain(otherwise) => {
                let condition = self.value(condition);
                self.branch(condition, |this| this.deliver(then, last), |this| this.deliver(otherwise, last));
            }
            _ => last(self, expr),
        }
        self.next_slot = first_free;
    }

    fn statement(&mut self, expr: &Expr) {
        self.deliver(expr, &|this, expr| {
            let value = this.value(expr);
            if !matches!(value.op, Op::Literal(_) | Op::Local(_)) {
                this.emit(Action::Run(value));
            }
        });
    }

    /// Emits the steps that an expression needs, and gives a plain expression for its value.
    fn value(&mut self, expr: &Expr) -> Expr {
        if self.is_plain(expr) {
            return expr.clone();
        }
        let span = expr.span;
        match (&expr.op, &*expr.args) {
            (Op::And | Op::Or | Op::If, [first, rest @ ..]) if rest.iter().all(|arg| self.is_plain(arg)) => {
                Expr::new(expr.op.clone(), [self.value(first)].into_iter().chain(rest.iter().cloned()), span)
            }
            (Op::And | Op::Or, [left, right]) => {
                // `true and right` checks that the right side is a condition.
                let right = Expr::new(Op::And, [literal(Value::True, span), right.clone()], span);
                let (target, condition) = (self.temporary(), self.value(left));
                let evaluate = |this: &mut Self| {
                    let value = this.with_operands(&right);
                    this.set(target, value);
                };
                let settle = |this: &mut Self| this.set(target, literal((expr.op == Op::Or).into(), span));
                if expr.op == Op::And {
                    self.branch(condition, evaluate, settle)
                } else {
                    self.branch(condition, settle, evaluate)
                }
                local(target, span)
            }
            (Op::Block | Op::If, _) => {
                let target = self.temporary();
                self.store(expr, target);
                local(target, span)
            }
            _ if is_statement(expr) => {
                self.control(expr);
                Expr::none(span)
            }
            _ => {
                let node = self.with_operands(expr);
                if !self.program.own_effects(&node).rolls {
                    return node;
                }
                let target = self.temporary();
                if !self.rolling_function_over_items(&node, target) {
                    let marks =
                        Marks { labels: self.label_rolls.get(&span).cloned().unwrap_or_default(), ..Marks::default() };
                    self.steps.push(Step { action: Action::Roll { target, roll: node }, marks });
                }
                local(target, span)
            }
        }
    }

    /// The node with plain arguments. One that is evaluated before a later roll is held until then.
    fn with_operands(&mut self, expr: &Expr) -> Expr {
        let last_with_steps = expr.args.iter().rposition(|arg| !self.is_plain(arg)).unwrap_or(0);
        let changed: Vec<Slot> = expr.args.iter().flat_map(Expr::slots_written).collect();
        let args = expr.args.iter().enumerate().map(|(index, arg)| {
            let value = self.value(arg);
            let can_wait =
                matches!(value.op, Op::Literal(_) | Op::Constant(_) | Op::Global(_) | Op::Local(_) | Op::Closure(_))
                    && value.slots_read().all(|slot| !changed.contains(&slot));
            if index >= last_with_steps || can_wait { value } else { local(self.hold(value), arg.span) }
        });
        Expr::new(expr.op.clone(), args, expr.span)
    }

    fn control(&mut self, expr: &Expr) {
        let span = expr.span;
        match (&expr.op, &*expr.args) {
            (Op::Break, _) => self.emit(Action::Break),
            (Op::Continue, _) => self.emit(Action::Continue),
            (Op::Return, [value]) => self.finish(value),
            (Op::Set(Variable::Local(slot)), [value]) => self.store(value, *slot as Slot),
            _ if is_loop(expr) && self.walker_can_run(expr) => self.emit(Action::Run(expr.clone())),
            (Op::While, [condition, body]) => {
                let steps = self.block(|this| {
                    let condition = this.value(condition);
                    this.branch(condition, |_| {}, |this| this.emit(Action::Break));
                    this.statement(body);
                });
                self.emit_loop(steps, Vec::new(), has_counter(condition, body), opening("while", span));
            }
            (Op::Until, [body, condition]) => {
                let steps = self.block(|this| this.statement(body));
                let tail = self.block(|this| {
                    let condition = this.value(condition);
                    this.break_if(condition);
                });
                self.emit_loop(steps, tail, false, opening("repeat", span));
            }
            (Op::Repeat, [times, body]) => {
                let times = self.value(times);
                self.repeat(times, span, |this| this.statement(body));
            }
            (Op::For(slot), [items, body]) => self.for_loop(*slot, items, body, span),
            _ => {
                let node = self.with_operands(expr);
                self.emit(Action::Run(node));
            }
        }
    }

    fn walker_can_run(&self, a_loop: &Expr) -> bool {
        // A `break` in the head of a `for` or a `repeat` belongs to the loop around it.
        (a_loop.op == Op::Until || a_loop.op == Op::While || self.is_plain(&a_loop.args[0]))
            && a_loop.nodes().all(|node| node.op != Op::Return && !self.program.own_effects(node).rolls)
    }

    fn emit_loop(&mut self, body: Vec<Step>, tail: Vec<Step>, is_counted: bool, span: Span) {
        self.emit(Action::Loop(Box::new(Loop::new(body, tail, is_counted, span))));
    }

    fn repeat(&mut self, times: Expr, span: Span, body: impl FnOnce(&mut Self)) {
        let at = times.span;
        let left = self.hold(Expr::new(Op::Builtin(&REPEATS), [times], at));
        let steps = self.block(|this| {
            this.break_if(Expr::new(Op::Compare(Comparison::Equal), [local(left, at), literal(Value::Int(0), at)], at));
            this.add_to(left, literal(Value::Int(-1), at));
            body(this);
        });
        self.emit_loop(steps, Vec::new(), true, span);
    }

    /// `body` is given expressions for the sequence and for the position in it.
    fn each_position(&mut self, items: Expr, span: Span, body: impl FnOnce(&mut Self, Expr, Expr)) {
        let at = items.span;
        let items = local(self.hold(Expr::new(Op::Builtin(&ITEMS), [items], at)), at);
        let position = self.hold(literal(Value::Int(0), at));
        let steps = self.block(|this| {
            this.break_if(Expr::new(
                Op::Compare(Comparison::Equal),
                [local(position, at), builtin("len", [items.clone()], at)],
                at,
            ));
            this.add_to(position, literal(Value::Int(1), at));
            body(this, items, local(position, at));
        });
        self.emit_loop(steps, Vec::new(), true, span);
    }

    fn for_loop(&mut self, slot: Slot, items: &Expr, body: &Expr, span: Span) {
        // Independent rolls may as well be made as the loop reaches them, so that the list is never listed.
        let one_by_one = match (items.builtin_name(), &*items.args) {
            (Some("flips"), [count]) => Some((self.value(count), Expr::leaf(Op::Coin, items.span))),
            (Some("rolls"), [count, roll])
                if !self.program.effects_of_calling(roll).rejects && !self.is_plain(items) =>
            {
                let count = self.value(count);
                let changes_a_copy = roll.slots_read().any(|slot| body.slots_written().any(|written| written == slot));
                let roll = if changes_a_copy { local(self.hold(roll.clone()), roll.span) } else { roll.clone() };
                Some((count, Expr::new(Op::Call, [roll], items.span)))
            }
            _ => None,
        };
        if let Some((count, roll)) = one_by_one {
            return self.repeat(count, span, |this| {
                this.emit(Action::Roll { target: slot, roll });
                this.statement(body);
            });
        }
        let items = self.value(items);
        self.each_position(items, span, |this, items, position| {
            this.set(slot, Expr::new(Op::Index, [items, position], span));
            this.statement(body);
        });
    }

    /// Turns `map(xs, x => x + d6)` and its kin into loops, whose states merge as they go. Replay would try every
    /// combination. `false` leaves the call to replay.
    fn rolling_function_over_items(&mut self, call: &Expr, target: Slot) -> bool {
        let (Some(name @ ("map" | "filter" | "count" | "any" | "all")), [items, function]) =
            (call.builtin_name(), &*call.args)
        else {
            return false;
        };
        let is_named = matches!(function.op, Op::Global(global) if !self.program.globals[global].has_been_variable);
        if function.function().is_none() && !is_named {
            return false;
        }
        let span = call.span;
        let source = local(
            self.hold(if name == "count" { builtin("sort", [items.clone()], span) } else { items.clone() }),
            span,
        );
        let start = match name {
            "map" => Expr::leaf(Op::List, span),
            "filter" => builtin(
                "first",
                [Expr::new(Op::Builtin(&ITEMS), [source.clone()], span), literal(Value::Int(0), span)],
                span,
            ),
            "count" => literal(Value::Int(0), span),
            _ => literal((name == "all").into(), span),
        };
        self.set(target, start);
        self.each_position(source, span, |this, items, position| {
            let item = Expr::new(Op::Index, [items.clone(), position.clone()], span);
            let answer = this.temporary();
            this.emit(Action::Roll { target: answer, roll: Expr::new(Op::Call, [function.clone(), item], span) });
            let passes = Expr::new(Op::Builtin(&VERDICT), [local(answer, span)], span);
            let decide = |this: &mut Self| {
                this.set(target, literal((name == "any").into(), span));
                this.emit(Action::Break);
            };
            let kept = Expr::new(Op::Slice, [items, position.clone(), position], span);
            match name {
                "map" => this.add_to(target, Expr::new(Op::List, [local(answer, span)], span)),
                "filter" => this.branch(passes, |this| this.add_to(target, kept), |_| {}),
                "count" => this.branch(passes, |this| this.add_to(target, literal(Value::Int(1), span)), |_| {}),
                "any" => this.branch(passes, decide, |_| {}),
                _ => this.branch(passes, |_| {}, decide),
            }
        });
        true
    }
}

/// Whether a `while` is like `while i < n { …; i += 1 }`. A wrong guess costs time, and never correctness.
fn has_counter(condition: &Expr, body: &Expr) -> bool {
    let operator = match condition.op {
        Op::And => return condition.args.iter().any(|part| has_counter(part, body)),
        Op::Compare(Comparison::Less | Comparison::AtMost) => Operator::Add,
        Op::Compare(Comparison::Greater | Comparison::AtLeast) => Operator::Subtract,
        _ => return false,
    };
    let ((&Expr { op: Op::Local(counter), .. }, bound), statements) = (condition.pair(), &body.args) else {
        return false;
    };
    let steps_it = |statement: &Expr| {
        statement.op == Op::Update(Variable::local(counter), operator)
            && matches!(statement.args[0].op, Op::Literal(Value::Int(1..)))
    };
    let matters = |slot: &Slot| *slot == counter || bound.slots_read().any(|read| read == *slot);
    body.op == Op::Block
        && statements.iter().any(steps_it)
        && body.slots_written().filter(matters).count() == 1
        && body.nodes().all(|node| node.op != Op::Continue)
}
