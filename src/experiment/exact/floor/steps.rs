//! Flattens a function's core to numbered steps on registers, so that a run can be stopped between any two and held
//! as data. Every operation is left to the walker.
//!
//! The function's slots are the first registers, and the rest are a stack for the values in hand.

use super::gains::{self, Gain, Gains};
use crate::diagnostic::Span;
use crate::eval::Walker;
use crate::experiment::exact::code::{Core, Exit, Loop, Node, Over, Template};
use crate::ir::tree::{Effects, Expr, Function, FunctionId, Op, Recursion};
use crate::library::{self, Fold, Nature, Returns};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Value};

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
pub fn flattened(walker: &Walker, function: FunctionId, body: &Core, ordered: &[Span]) -> (Vec<Step>, usize) {
    let function = &walker.world.program.functions[function];
    // The walker can go deeper than the floor, and remembers its results.
    let may_speculate = function.effects.rolls || function.recursion == Recursion::None;
    let mut flat =
        Flattening { walker, ordered, function, may_speculate, steps: Vec::new(), registers: 0, leaving: Vec::new() };
    flat.flatten(body, function.slots.len());
    flat.steps.push(Step::Return(function.slots.len()));
    (flat.steps, flat.registers)
}

struct Flattening<'l, 'a> {
    walker: &'l Walker<'a>,
    ordered: &'l [Span],
    function: &'l Function,
    may_speculate: bool,
    steps: Vec<Step>,
    registers: usize,
    /// The jumps that wait for the end of a loop or of its body.
    leaving: Vec<(usize, Exit)>,
}

impl Flattening<'_, '_> {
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

    fn unless(&mut self, condition: &Core, at: Register) -> usize {
        self.flatten(condition, at);
        self.push(Step::Unless(at, 0, condition.site.span))
    }

    /// Leaves the value in `at`.
    fn flatten(&mut self, Core { node, site }: &Core, at: Register) {
        self.registers = self.registers.max(at + 3 + site.args.len());
        match node {
            Node::Value(value) => self.load(at, value.clone()),
            Node::Local(slot) => self.copy(at, *slot),
            Node::Apply(Op::Builtin(builtin), args)
                if let (Some(Fold::Map), [items, function]) = (builtin.fold, &args[..])
                    && let Effects { rolls: true, rejects: false, .. } =
                        self.walker.world.program.own_effects(site) =>
            {
                self.mapping(items, function, at)
            }
            Node::Apply(op, args) => {
                args.iter().zip(at..).for_each(|(arg, register)| self.flatten(arg, register));
                self.apply(op, site, at, args.len());
            }
            Node::Truth(truth) => {
                let check = self.unless(truth, at);
                self.land(check);
            }
            Node::Set(slot, value) => {
                self.flatten(value, at);
                self.assign(*slot, at);
            }
            Node::Update(slot, op, more) => {
                more.iter().zip(at + 1..).for_each(|(arg, register)| self.flatten(arg, register));
                self.copy(at, *slot);
                self.apply(op, site, at, 1 + more.len());
                self.assign(*slot, at);
            }
            Node::Block(statements) => statements.iter().for_each(|statement| self.flatten(statement, at)),
            Node::If(parts) => {
                let to_otherwise = self.unless(&parts[0], at);
                self.flatten(&parts[1], at);
                let to_end = self.push(Step::Jump(0));
                self.land(to_otherwise);
                self.flatten(&parts[2], at);
                self.land(to_end);
            }
            Node::Loop(a_loop) => self.a_loop(a_loop, at),
            Node::Body(body) => {
                let first = self.leaving.len();
                self.flatten(body, at);
                self.land_all(first, Exit::Continue);
            }
            Node::Jump(Exit::Reject) => _ = self.push(Step::Reject),
            Node::Jump(exit) => {
                let jump = self.push(Step::Jump(0));
                self.leaving.push((jump, *exit));
            }
            Node::Return(result) => {
                self.flatten(result, at);
                self.push(Step::Return(at));
            }
        }
    }

    fn assign(&mut self, slot: Register, at: Register) {
        self.copy(slot, at);
        self.load(at, Value::None);
    }

    /// Lands the jumps of one kind, from the `first` that is waiting.
    fn land_all(&mut self, first: usize, exit: Exit) {
        let jumps = Vec::from_iter(self.leaving.extract_if(first.., |(_, own)| *own == exit));
        jumps.into_iter().for_each(|(jump, _)| self.land(jump));
    }

    /// For a `for` whose order may be moot. Where its code does not show that, a step is added that tries it.
    fn gains(&mut self, a_loop: &Loop) -> Option<Gains> {
        let (program, (head, body)) = (self.walker.world.program, a_loop.site.pair());
        let has_one_order = |list: &Expr| match list.op {
            Op::Builtin(builtin) => builtin.fold.is_some_and(|fold| fold.ignores_order(list.args.len())),
            _ => matches!(list.op, Op::Constant(_) | Op::Global(_) | Op::Binary(Operator::Range)),
        };
        let is_reshaped = |list: &Expr| matches!(list.op, Op::Builtin(builtin) if builtin.nature != Nature::Rolls);
        let mut steps = std::iter::successors(Some(head), |list| list.args.first().filter(|_| is_reshaped(list)));
        let is_fixed = steps.any(has_one_order);
        if is_fixed || !self.may_speculate || self.ordered.contains(&head.span) {
            return None;
        }
        gains::of_loop(program, self.function, body, &a_loop.facts).or_else(|| {
            (!a_loop.facts.rolls).then(|| self.push(Step::TryOrders))?;
            Some(Gains::default())
        })
    }

    fn a_loop(&mut self, a_loop: &Loop, at: Register) {
        a_loop.head().into_iter().for_each(|head| self.flatten(head, at));
        let exit = match &a_loop.over {
            Over::Items(slot, items) => {
                let gains = self.gains(a_loop);
                Some(self.push(Step::Next(at, 0, items.site.span, gains))).inspect(|_| self.copy(*slot, at + 1))
            }
            Over::Count(count) => Some(self.push(Step::Countdown(at, 0, count.site.span))),
            Over::Forever => None,
        };
        let (start, first) = (exit.unwrap_or(self.steps.len()), self.leaving.len());
        self.flatten(&a_loop.round, at + 1);
        self.push(Step::Jump(start));
        self.leaving.extend(exit.map(|exit| (exit, Exit::Break)));
        self.land_all(first, Exit::Break);
        self.load(at, Value::None);
    }

    /// `map` with a function that rolls is a loop, so that runs can merge between its calls.
    fn mapping(&mut self, items: &Core, function: &Core, at: Register) {
        let [callee, rest, item, joined, call] = [2, 3, 4, 5, 6].map(|above| at + above);
        let site = |op: Op, args: Vec<Expr>| Expr::new(op, args, function.site.span);
        self.flatten(items, at + 1);
        self.flatten(function, callee);
        self.registers = self.registers.max(call + 2);
        self.copy(rest, at + 1);
        self.apply(&Op::List, &site(Op::List, Vec::new()), at + 1, 0);
        self.copy(at, at + 1);
        let start = self.push(Step::Next(rest, 0, items.site.span, Some([(at, Gain::Results)].into())));
        [(joined, at), (call, callee), (call + 1, item)].into_iter().for_each(|(to, from)| self.copy(to, from));
        self.apply(&Op::Call, &site(Op::Call, vec![function.site.clone(), Expr::none(items.site.span)]), call, 2);
        self.apply(&Op::List, &site(Op::List, Vec::new()), call, 1);
        self.apply(&Op::Binary(Operator::Add), &site(Op::List, Vec::new()), joined, 2);
        self.copy(at, joined);
        self.push(Step::Jump(start));
        self.land(start);
    }

    fn apply(&mut self, op: &Op, site: &Expr, at: Register, count: usize) {
        let (program, span) = (self.walker.world.program, site.span);
        let fold = if let Op::Builtin(builtin) = op { builtin.fold } else { None };
        let effects = program.own_effects(site);
        // Without effects, the order in which a search asks matters only if some item fails it. So it asks them all.
        let is_search = matches!(fold, Some(Fold::Any | Fold::All)) && count == 2;
        let is_ordered = self.ordered.contains(&span);
        let is_speculative = self.may_speculate && !is_ordered && is_search && effects == Default::default();
        let mut code = Template::new(op, site, count).code;
        if let Some((counting, _)) = library::find("count").filter(|_| is_speculative) {
            code = Expr::new(Op::Block, [Template::new(&Op::Builtin(counting), site, count).code, code], span);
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
