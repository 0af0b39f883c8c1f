//! The resolved tree, which every engine runs.

use super::shortcut::{Shortcut, Whole};
use crate::diagnostic::Span;
use crate::library::{Builtin, Fold, Returns, Takes};
use crate::syntax::ast::{Comparison, Form, Modifier, Operator};
use crate::value::Value;
use crate::value::hole::HoleFormat;
use rustc_hash::FxHashMap;

/// A position in a function's frame.
pub type Slot = usize;
pub type GlobalId = usize;
pub type FunctionId = usize;

/// The global `_`.
pub const LAST_RESULT: GlobalId = 0;

/// Every node has the same shape, so a pass that cares about a few operations needs no case for the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub op: Op,
    pub args: Box<[Expr]>,
    pub span: Span,
    /// Follows from `op` and `args`, or from what comes after it.
    pub shortcut: Shortcut,
}

/// Each comment lists the arguments. They are evaluated in order, unless the operation is one of control.
#[derive(Clone, Debug, PartialEq)]
#[repr(u8)]
pub enum Op {
    /// In a program, never an object: threads would share its reference count.
    Literal(Value),
    Constant(usize),
    Local(Slot),
    /// Rolls the global, if it is a `die`.
    Global(GlobalId),
    /// Plain `NdS`.
    Roll {
        count: u32,
        sides: u32,
    },
    Coin,
    /// count, sides, a number for each modifier
    Dice(Box<[Modifier]>),
    Negate,
    Not,
    Binary(Operator),
    Compare(Comparison),
    And,
    Or,
    /// items
    List,
    /// key, value, key, value, …
    Map,
    /// squares, row by row
    Grid {
        columns: usize,
    },
    /// a piece for each format
    Text(Box<[HoleFormat]>),
    /// target, positions
    Index,
    /// target, first position, last position
    Slice,
    /// function, arguments
    Call,
    /// arguments
    Builtin(&'static Builtin),
    /// the values that it copies
    Closure(FunctionId),
    /// the block as a function, and for `trials` how many
    Experiment(Form),
    /// statements
    Block,
    /// condition, then, else
    If,
    /// value
    Set(Variable),
    /// the right side of `x += …`
    Update(Variable, Operator),
    /// value, then the positions of every pair of brackets
    Store(Box<Place>),
    /// value
    Unpack(Box<[Variable]>),
    /// Gives a global its `fn` or `die`.
    Define {
        global: u32,
        function: u32,
        is_die: bool,
    },
    /// items, body
    For(Slot),
    /// condition, body
    While,
    /// times, body
    Repeat,
    /// body, condition
    Until,
    Break,
    Continue,
    /// value
    Return,
    /// condition
    Given,
    /// the value of a top-level expression
    Show,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(u32),
    Global(u32),
}

/// The target of `xs[i][j] += …`.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub variable: Variable,
    pub operator: Option<Operator>,
    /// How many positions each pair of brackets holds.
    pub path: Vec<usize>,
}

impl Variable {
    pub fn local(slot: Slot) -> Variable {
        Variable::Local(slot as u32)
    }

    pub fn slot(self) -> Option<Slot> {
        if let Variable::Local(slot) = self { Some(slot as Slot) } else { None }
    }

    pub fn read(self, span: Span) -> Expr {
        match self {
            Variable::Local(slot) => Expr::leaf(Op::Local(slot as Slot), span),
            Variable::Global(global) => Expr::leaf(Op::Global(global as GlobalId), span),
        }
    }
}

fn shortcut(op: &Op, args: &[Expr]) -> Option<Shortcut> {
    let arg = |index: usize| if let Shortcut::Is(whole) = args[index].shortcut { Some(whole) } else { None };
    let local = || if let Op::Local(slot) = args.first()?.op { Some(slot as u32) } else { None };
    Some(match *op {
        Op::Literal(Value::Int(number)) => Shortcut::Is(Whole::Literal(number.try_into().ok()?)),
        Op::Local(slot) => Shortcut::Is(Whole::Local(slot as u32)),
        Op::Global(global) => Shortcut::Is(Whole::Global(global as u32)),
        Op::Roll { count: 1, sides } => Shortcut::Is(Whole::Die { plus: 0, sides }),
        Op::Roll { count, sides } => Shortcut::Is(Whole::Dice { count: count.try_into().ok()?, plus: 0, sides }),
        Op::Builtin(builtin) if builtin.fold == Some(Fold::Len) => Shortcut::Is(Whole::Length(local()?)),
        Op::Index if let [_, Expr { op: Op::Literal(Value::Int(position)), .. }] = *args => {
            Shortcut::Is(Whole::Item { position: position.try_into().ok()?, slot: local()? })
        }
        Op::Binary(Operator::Add) => Shortcut::Is(arg(0)?.shifted(1, arg(1)?)?),
        Op::Binary(Operator::Subtract) => Shortcut::Is(arg(0)?.shifted(-1, arg(1)?)?),
        Op::Set(Variable::Local(slot)) => Shortcut::Set(slot, arg(0)?),
        Op::Update(Variable::Local(slot), Operator::Add) => Shortcut::Add(slot, arg(0)?),
        Op::Update(Variable::Local(slot), Operator::Subtract) => Shortcut::Subtract(slot, arg(0)?),
        Op::Compare(Comparison::In | Comparison::NotIn) => return None,
        Op::Compare(comparison) => Shortcut::Compare(comparison, arg(0)?, arg(1)?),
        _ => return None,
    })
}

impl Expr {
    pub fn new(op: Op, args: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        let args: Box<[Expr]> = args.into_iter().collect();
        Expr { shortcut: shortcut(&op, &args).unwrap_or(Shortcut::None), op, args, span }
    }

    pub fn leaf(op: Op, span: Span) -> Expr {
        Expr::new(op, [], span)
    }

    pub fn none(span: Span) -> Expr {
        Expr::leaf(Op::Literal(Value::None), span)
    }

    pub fn set(variable: Variable, value: Expr, span: Span) -> Expr {
        Expr::new(Op::Set(variable), [value], span)
    }

    #[inline(always)]
    pub fn pair(&self) -> (&Expr, &Expr) {
        let [first, second] = &*self.args else { unreachable!("this operation has two arguments") };
        (first, second)
    }

    /// Tells this node from every other, for as long as its program lasts.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.op, Op::For(_) | Op::While | Op::Repeat | Op::Until)
    }

    /// This node and all below it, parents first.
    pub fn nodes(&self) -> impl Iterator<Item = &Expr> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|node| waiting.extend(node.args.iter().rev())))
    }

    /// The variable whose value this node itself uses.
    pub fn reads(&self) -> Option<Variable> {
        match &self.op {
            Op::Local(slot) => Some(Variable::local(*slot)),
            Op::Global(global) => Some(Variable::Global(*global as u32)),
            Op::Update(variable, _) => Some(*variable),
            Op::Store(place) => Some(place.variable),
            _ => None,
        }
    }

    /// The variables that this node itself changes.
    pub fn writes(&self) -> impl Iterator<Item = Variable> {
        let (one, several) = match &self.op {
            Op::Set(variable) | Op::Update(variable, _) => (Some(*variable), &[][..]),
            Op::Store(place) => (Some(place.variable), &[][..]),
            Op::For(slot) => (Some(Variable::local(*slot)), &[][..]),
            Op::Unpack(variables) => (None, &variables[..]),
            _ => (None, &[][..]),
        };
        one.into_iter().chain(several.iter().copied())
    }

    /// The variables that this node itself reads or changes.
    pub fn touches(&self) -> impl Iterator<Item = Variable> {
        self.reads().into_iter().chain(self.writes())
    }

    /// The variable and the item, if this is `xs += [item]`.
    #[inline]
    pub fn appends(&self) -> Option<(Variable, &Expr)> {
        let (&Op::Update(variable, Operator::Add), [more]) = (&self.op, &*self.args) else { return None };
        if let (Op::List, [item]) = (&more.op, &*more.args) { Some((variable, item)) } else { None }
    }

    pub fn slots_read(&self) -> impl Iterator<Item = Slot> {
        self.nodes().filter_map(|node| node.reads()?.slot())
    }

    pub fn slots_written(&self) -> impl Iterator<Item = Slot> {
        self.nodes().flat_map(Expr::writes).filter_map(Variable::slot)
    }

    /// Whether the two may be evaluated in either order: neither jumps, or changes what the other touches.
    pub fn commutes_with(&self, other: &Expr) -> bool {
        let disturbs = |one: &Expr, other: &Expr| {
            let is_touched = |variable| other.nodes().flat_map(Expr::touches).any(|touched| touched == variable);
            one.nodes()
                .any(|node| matches!(node.op, Op::Return | Op::Break | Op::Continue) || node.writes().any(is_touched))
        };
        !disturbs(self, other) && !disturbs(other, self)
    }

    /// The function that this node makes, if it is a lambda or a block.
    pub fn function(&self) -> Option<FunctionId> {
        match self.op {
            Op::Literal(Value::Function(function)) => Some(function as FunctionId),
            Op::Closure(function) => Some(function),
            _ => None,
        }
    }

    /// The type of its result, if this calls a built-in.
    pub fn returns(&self) -> Option<Returns> {
        if let Op::Builtin(builtin) = self.op { Some(builtin.form(self.args.len())?.returns) } else { None }
    }

    /// The type of the parameter for one of its arguments, if this calls a built-in.
    pub fn takes(&self, index: usize) -> Option<Takes> {
        let Op::Builtin(builtin) = self.op else { return None };
        Some(builtin.parameters(self.args.len()).nth(index)?.takes)
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Empty for a lambda. For an experiment's block, the title of its distribution.
    pub name: String,
    /// They take the first slots.
    pub parameters: usize,
    /// The slot that each copied value goes into.
    pub captures: Vec<Slot>,
    pub slots: Vec<Declaration>,
    pub body: Expr,
    pub effects: Effects,
    pub recursion: Recursion,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Recursion {
    #[default]
    None,
    /// A call of it may lead to another, by way of the names in the code.
    Plain,
    /// It may also meet the same arguments twice, and has no effects.
    Remembered,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effects {
    pub rolls: bool,
    pub rejects: bool,
    /// It reads or writes the world outside.
    pub speaks: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// Empty for a slot that the user never sees.
    pub name: String,
    pub span: Span,
    /// A variable of the same name and function that it hides, from an outer block.
    pub hides: Option<Variable>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Variable,
    Function {
        parameters: usize,
    },
    Die,
}

#[derive(Clone, Debug, Default)]
pub struct Global {
    pub declaration: Declaration,
    /// As of the latest definition. A name can be defined again, so the rest cover every definition so far.
    pub role: Role,
    pub functions: Vec<FunctionId>,
    pub dice: Vec<FunctionId>,
    pub has_been_variable: bool,
    /// The statement that rolled its value, if one did.
    pub rolled_at: Option<Span>,
    /// What mentioning it and what calling it may do, as of the last time that effects were settled.
    pub effects: Option<[Effects; 2]>,
    /// Whether that roll has not been shown or used as data, so that its author may take it for a `die`.
    pub is_unseen_roll: bool,
    /// The `...` that its value waits for.
    pub gap: Option<Span>,
}

impl Global {
    pub fn has_definitions(&self) -> bool {
        !self.functions.is_empty() || !self.dice.is_empty()
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub functions: Vec<Function>,
    pub constants: Vec<Value>,
    pub globals: Vec<Global>,
    pub global_names: FxHashMap<String, GlobalId>,
    /// What a call of a function held in a variable may do.
    pub unknown_call: Effects,
    /// How many of the functions have had their effects settled.
    pub settled: usize,
    /// The name that a `let` gives the expression at a span, for the branches of a tree.
    pub roll_names: FxHashMap<Span, String>,
    /// Whether anything may wait for a `...`.
    pub has_gaps: bool,
    /// For a key: a script's variables that are named like built-in functions, which they do not hide.
    pub answers_like_builtins: FxHashMap<String, GlobalId>,
}

impl Program {
    pub fn value_of<'a>(&'a self, expr: &'a Expr) -> Option<&'a Value> {
        match &expr.op {
            Op::Literal(value) => Some(value),
            Op::Constant(constant) => Some(&self.constants[*constant]),
            _ => None,
        }
    }

    pub fn declaration<'p>(&'p self, function: &'p Function, variable: Variable) -> &'p Declaration {
        match variable {
            Variable::Local(slot) => &function.slots[slot as Slot],
            Variable::Global(global) => &self.globals[global as GlobalId].declaration,
        }
    }
}

impl Default for Program {
    fn default() -> Program {
        let declaration = Declaration { name: "_".into(), ..Declaration::default() };
        Program {
            functions: Vec::new(),
            constants: Vec::new(),
            globals: vec![Global { declaration, has_been_variable: true, ..Global::default() }],
            global_names: [("_".into(), LAST_RESULT)].into_iter().collect(),
            unknown_call: Effects::default(),
            settled: 0,
            roll_names: FxHashMap::default(),
            has_gaps: false,
            answers_like_builtins: FxHashMap::default(),
        }
    }
}
