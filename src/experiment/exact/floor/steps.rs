//! Lowers a function to numbered steps on registers, with its effects in order, so that a run can be stopped between
//! any two and held as data. Only control flow is restated: every operation is left to the walker.
//!
//! The function's slots are the first registers, and the rest are a stack for the values in hand.

use super::gains::{self, Gain, Gains};
use crate::diagnostic::Span;
use crate::eval::{Binding, Walker};
use crate::ir::liveness::{self, Live};
use crate::ir::tree::{Effects, Expr, Function, FunctionId, Op, Place, Recursion, Variable};
use crate::library::{self, Fold, Nature, Returns};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};
use rustc_hash::FxHashMap;

pub type Register = usize;

pub enum Step {
    Load(Register, Value),
    Copy {
        to: Register,
        from: Register,
    },
    /// Its arguments are in the registers from this one on, and its result goes here.
    Apply(Register, Box<Action>),
    /// Goes on if the register is true, and jumps if it is false.
    Unless(Register, usize, Span),
    Jump(usize),
    /// Moves the first item of the register to the next register, or jumps if it has none. With gains, the order of the
    /// items matters only as it does for the lists among those.
    Next(Register, usize, Span, Option<Gains>),
    /// Makes sure that the loop which follows ends the same for any order of its items.
    TryOrders,
    /// Takes 1 from the register, or jumps if it is 0.
    Countdown(Register, usize, Span),
    Return(Register),
    Reject,
}

pub struct Action {
    /// Its arguments are the slots of a frame.
    pub code: Expr,
    pub arguments: Vec<(Needs, Looks)>,
    pub fold: Option<Fold>,
    pub rolls: bool,
    /// Whether it puts its second argument somewhere inside its first.
    pub stores: bool,
    /// Whether it asks more than the script does, so that a mistake may not be the script's.
    pub is_speculative: bool,
}

/// Whether the order of an argument matters.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Order,
    Items,
    /// Only if that of the result does.
    AsResult,
    /// As it does to this slot of a function that is called, or one that is made.
    Parameter(FunctionId, Register),
    Capture(FunctionId, Register),
}

/// How much of an argument must have been seen.
#[derive(Clone, Copy, PartialEq)]
pub enum Looks {
    Inside,
    /// It moves the items about, or counts them.
    AtOutline,
    Nowhere,
}

/// Some steps take it on trust that an order is moot, and check that as they run. None does so for the `ordered` code.
pub fn lowered(walker: &Walker, function: FunctionId, ordered: &[Span]) -> (Vec<Step>, usize) {
    let function = &walker.world.program.functions[function];
    // The walker can go deeper than the floor, and remembers its results.
    let may_speculate = function.effects.rolls || function.recursion == Recursion::None;
    let loops = liveness::of_loops(function);
    let mut lowering = Lowering {
        walker,
        ordered,
        function,
        loops,
        may_speculate,
        steps: Vec::new(),
        registers: 0,
        leaving: Vec::new(),
    };
    lowering.lower(&function.body, function.slots.len());
    lowering.steps.push(Step::Return(function.slots.len()));
    (lowering.steps, lowering.registers)
}

struct Lowering<'l, 'a> {
    walker: &'l Walker<'a>,
    ordered: &'l [Span],
    function: &'l Function,
    loops: FxHashMap<usize, Live>,
    may_speculate: bool,
    steps: Vec<Step>,
    registers: usize,
    /// The jumps that wait for the end of a loop's body, and whether each is a `break`.
    leaving: Vec<(usize, bool)>,
}

impl Lowering<'_, '_> {
    fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    /// Makes a jump lead to the next step.
    fn land(&mut self, jump: usize) {
        let here = self.steps.len();
        if let Step::Jump(to) | Step::Unless(_, to, _) | Step::Next(_, to, ..) | Step::Countdown(_, to, _) =
            &mut self.steps[jump]
        {
            *to = here;
        }
    }

    fn load(&mut self, to: Register, value: Value) {
        self.push(Step::Load(to, value));
    }

    fn copy(&mut self, to: Register, from: Register) {
        self.push(Step::Copy { to, from });
    }

    fn unless(&mut self, condition: &Expr, at: Register) -> usize {
        self.lower(condition, at);
        self.push(Step::Unless(at, 0, condition.span))
    }

    fn choice(&mut self, condition: &Expr, at: Register, then: &dyn Fn(&mut Self), otherwise: &dyn Fn(&mut Self)) {
        let to_otherwise = self.unless(condition, at);
        then(self);
        let to_end = self.push(Step::Jump(0));
        self.land(to_otherwise);
        otherwise(self);
        self.land(to_end);
    }

    /// Leaves the value in `at`.
    fn lower(&mut self, expr: &Expr, at: Register) {
        self.registers = self.registers.max(at + 3 + expr.args.len());
        let truth = |truth: bool| move |this: &mut Self| this.load(at, truth.into());
        let tested = |this: &mut Self| this.choice(&expr.args[1], at, &truth(true), &truth(false));
        match (&expr.op, &*expr.args) {
            _ if let Some(value) = self.walker.world.program.value_of(expr) => self.load(at, value.clone()),
            (&Op::Local(slot), _) => self.copy(at, slot),
            (&Op::Global(global), _) if let Binding::Value(value) = &self.walker.globals[global] => {
                self.load(at, value.clone())
            }
            (&Op::Global(global), _) if let Binding::Die(die) = self.walker.globals[global] => {
                self.load(at, Value::Function(die as u64));
                self.apply(&Op::Call, expr, at, 1);
            }
            (Op::Block, []) => self.load(at, Value::None),
            (Op::Block, statements) => statements.iter().for_each(|statement| self.lower(statement, at)),
            (Op::If, [condition, a, b]) => {
                self.choice(condition, at, &|this| this.lower(a, at), &|this| this.lower(b, at))
            }
            (Op::And, [left, _]) => self.choice(left, at, &tested, &truth(false)),
            (Op::Or, [left, _]) => self.choice(left, at, &truth(true), &tested),
            (Op::Given, [holds]) => {
                self.choice(holds, at, &|this| this.load(at, Value::None), &|this| _ = this.push(Step::Reject))
            }
            (Op::Break | Op::Continue, _) => {
                let jump = self.push(Step::Jump(0));
                self.leaving.push((jump, expr.op == Op::Break));
            }
            (Op::Return, [value]) => {
                self.lower(value, at);
                self.push(Step::Return(at));
            }
            _ if expr.is_loop() => self.a_loop(expr, at),
            (Op::Builtin(builtin), [items, function])
                if builtin.fold == Some(Fold::Map)
                    && let Effects { rolls: true, rejects: false, .. } =
                        self.walker.world.program.own_effects(expr) =>
            {
                self.mapping(items, function, at)
            }
            _ if expr.writes().next().is_some() => self.assignment(expr, at),
            (op, args) => {
                args.iter().zip(at..).for_each(|(arg, register)| self.lower(arg, register));
                self.apply(op, expr, at, args.len());
            }
        }
    }

    /// For a `for` whose order may be moot. Where its code does not show that, a step is added that tries it.
    fn gains(&mut self, a_loop: &Expr) -> Option<Gains> {
        let (program, (head, body)) = (self.walker.world.program, a_loop.pair());
        let has_one_order = |list: &Expr| match list.op {
            Op::Builtin(builtin) => builtin.fold.is_some_and(|fold| fold.ignores_order(list.args.len())),
            _ => matches!(list.op, Op::Constant(_) | Op::Global(_) | Op::Binary(Operator::Range)),
        };
        let is_reshaped = |list: &Expr| matches!(list.op, Op::Builtin(builtin) if builtin.nature != Nature::Rolls);
        let mut steps = std::iter::successors(Some(head), |list| list.args.first().filter(|_| is_reshaped(list)));
        let is_fixed = steps.any(has_one_order);
        if !matches!(a_loop.op, Op::For(_)) || is_fixed || !self.may_speculate || self.ordered.contains(&head.span) {
            return None;
        }
        gains::of_loop(program, self.function, body, self.loops.get(&a_loop.address())?).or_else(|| {
            (!program.effects(body).rolls).then(|| self.push(Step::TryOrders))?;
            Some(Gains::default())
        })
    }

    fn a_loop(&mut self, expr: &Expr, at: Register) {
        let (head, body) = if expr.op == Op::Until { (&expr.args[1], &expr.args[0]) } else { expr.pair() };
        if matches!(expr.op, Op::For(_) | Op::Repeat) {
            self.lower(head, at);
        }
        let gains = self.gains(expr);
        let start = self.steps.len();
        let exit = match expr.op {
            Op::While => Some(self.unless(head, at)),
            Op::Repeat => Some(self.push(Step::Countdown(at, 0, head.span))),
            Op::For(slot) => Some(self.push(Step::Next(at, 0, head.span, gains))).inspect(|_| self.copy(slot, at + 1)),
            _ => None,
        };
        let outer = self.leaving.len();
        self.lower(body, at + 1);
        let (breaks, continues): (Vec<_>, Vec<_>) = self.leaving.drain(outer..).partition(|(_, is_break)| *is_break);
        continues.into_iter().for_each(|(jump, _)| self.land(jump));
        if expr.op == Op::Until {
            self.lower(head, at);
        }
        self.push(if expr.op == Op::Until { Step::Unless(at, start, head.span) } else { Step::Jump(start) });
        breaks.into_iter().map(|(jump, _)| jump).chain(exit).for_each(|jump| self.land(jump));
        self.load(at, Value::None);
    }

    /// `map` with a function that rolls is a loop, so that runs can merge between its calls.
    fn mapping(&mut self, items: &Expr, function: &Expr, at: Register) {
        let [callee, rest, item, joined, call] = [2, 3, 4, 5, 6].map(|above| at + above);
        let site = |op: Op, args: Vec<Expr>| Expr::new(op, args, function.span);
        self.lower(items, at + 1);
        self.lower(function, callee);
        self.registers = self.registers.max(call + 2);
        self.copy(rest, at + 1);
        self.apply(&Op::List, &site(Op::List, Vec::new()), at + 1, 0);
        self.copy(at, at + 1);
        let start = self.push(Step::Next(rest, 0, items.span, Some([(at, Gain::Results)].into())));
        [(joined, at), (call, callee), (call + 1, item)].into_iter().for_each(|(to, from)| self.copy(to, from));
        self.apply(&Op::Call, &site(Op::Call, vec![function.clone(), Expr::none(items.span)]), call, 2);
        self.apply(&Op::List, &site(Op::List, Vec::new()), call, 1);
        self.apply(&Op::Binary(Operator::Add), &site(Op::List, Vec::new()), joined, 2);
        self.copy(at, joined);
        self.push(Step::Jump(start));
        self.land(start);
    }

    fn assignment(&mut self, expr: &Expr, at: Register) {
        let slots: Vec<Register> = expr.writes().filter_map(Variable::slot).collect();
        expr.args.iter().zip(at + 1..).for_each(|(arg, register)| self.lower(arg, register));
        match &expr.op {
            Op::Set(_) => self.copy(slots[0], at + 1),
            Op::Unpack(_) => {
                self.copy(at, at + 1);
                self.apply(&Op::Unpack(slots.iter().map(|_| Variable::local(0)).collect()), expr, at, 1);
                for (slot, position) in slots.into_iter().zip(1..) {
                    self.copy(at + 2, at + 1);
                    self.load(at + 3, Value::Int(position));
                    self.apply(&Op::Index, expr, at + 2, 2);
                    self.copy(slot, at + 2);
                }
            }
            op => {
                self.copy(at, slots[0]);
                let binary = if let &Op::Update(_, operator) = op { Some(Op::Binary(operator)) } else { None };
                self.apply(binary.as_ref().unwrap_or(op), expr, at, 1 + expr.args.len());
                self.copy(slots[0], at);
            }
        }
        self.load(at, Value::None);
    }

    fn apply(&mut self, op: &Op, site: &Expr, at: Register, count: usize) {
        let (program, span) = (self.walker.world.program, site.span);
        let fold = if let Op::Builtin(builtin) = op { builtin.fold } else { None };
        let effects = program.own_effects(site);
        // Without effects, the order in which a search asks matters only if some item fails it. So it asks them all.
        let is_search = matches!(fold, Some(Fold::Any | Fold::All)) && count == 2;
        let is_ordered = self.ordered.contains(&span);
        let is_speculative = self.may_speculate && !is_ordered && is_search && effects == Default::default();
        let mut code = site.on_slots(op, count);
        if let Op::Store(place) = op {
            let store = Op::Store(Box::new(Place { variable: Variable::local(0), ..(**place).clone() }));
            code = Expr::new(
                Op::Block,
                [Expr::new(store, code.args[1..].to_vec(), span), Expr::leaf(Op::Local(0), span)],
                span,
            );
        } else if let Some((counting, _)) = library::find("count").filter(|_| is_speculative) {
            code = Expr::new(Op::Block, [site.on_slots(&Op::Builtin(counting), count), code], span);
        }
        let arguments = (0..count).map(|position| match self.usage(op, fold, site, position) {
            (_, looks) if is_speculative && position == 0 => (Needs::Items, looks),
            (_, looks) if is_ordered && fold.is_some() => (Needs::Order, looks),
            usage => usage,
        });
        let (rolls, stores) = (effects.rolls, matches!(op, Op::Store(_)));
        let action = Action { code, arguments: arguments.collect(), fold, rolls, stores, is_speculative };
        self.push(Step::Apply(at, Box::new(action)));
    }

    fn usage(&self, op: &Op, fold: Option<Fold>, site: &Expr, position: usize) -> (Needs, Looks) {
        use {Fold::*, Looks::*, Needs::*};
        let program = self.walker.world.program;
        let is_empty = |arg: &Expr| {
            let constant =
                program.value_of(arg).filter(|value| value.kind() == Kind::List).and_then(Value::as_sequence);
            constant.is_some_and(|items| items.len() == 0) || arg.op == Op::List && arg.args.is_empty()
        };
        match (op, fold, position) {
            (Op::Call, _, 1..) => {
                let callee = self.walker.named(&site.args[0]).filter(|_| !self.walker.is_die(&site.args[0]));
                let known = callee.filter(|&callee| program.functions[callee].parameters + 1 == site.args.len());
                (known.map_or(Order, |callee| Parameter(callee, position - 1)), Inside)
            }
            (&Op::Closure(function), ..) => (Capture(function, program.functions[function].captures[position]), Inside),
            (Op::List, ..) => (Order, Nowhere),
            (Op::Map, ..) if position % 2 == 1 => (Order, Nowhere),
            (Op::Store(place), _, 1) => match place.operator {
                None => (Order, Nowhere),
                Some(operator) => (Order, if operator == Operator::Add { AtOutline } else { Inside }),
            },
            (Op::Binary(Operator::Add), ..) | (_, Some(Reverse | List), 0) => (AsResult, AtOutline),
            (Op::Index | Op::Slice | Op::Unpack(_) | Op::Store(_), _, 0)
            | (_, Some(First | Last | Keys | Values | Get), 0) => (Order, AtOutline),
            (_, Some(Rearrange), _) if site.returns() != Some(Returns::Plain(Kind::Grid)) => (Order, AtOutline),
            (Op::Compare(Comparison::Equal | Comparison::NotEqual), ..) if is_empty(&site.args[1 - position]) => {
                (Items, AtOutline)
            }
            (_, Some(Len), 0) => (Items, AtOutline),
            (_, Some(Map | Filter | Without), 0) => (AsResult, Inside),
            (Op::Compare(Comparison::In | Comparison::NotIn), _, 1) | (_, Some(Without), 1) => (Items, Inside),
            (_, Some(Sum | Mean | Product | Count | Choose | Draw), 0) => (Items, Inside),
            (_, Some(fold), 0) if fold.ignores_order(site.args.len()) => (Items, Inside),
            _ => (Order, Inside),
        }
    }
}
