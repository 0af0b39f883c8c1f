//! Which code may roll, and which may reject a run with `given`. Errs only towards "may".

use super::tree::{Expr, FunctionId, Op, Program};
use crate::library::{self, Nature};
use crate::syntax::ast::Form;
use crate::value::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Effects {
    pub rolls: bool,
    pub rejects: bool,
}

impl Effects {
    fn or(self, other: Effects) -> Effects {
        Effects { rolls: self.rolls || other.rolls, rejects: self.rejects || other.rejects }
    }
}

/// A reason for some code to have effects.
#[derive(Clone, Copy)]
enum Origin {
    Direct(Effects),
    Function(FunctionId),
    /// Any function that is ever used as a value.
    Unknown,
}

const ROLL: Origin = Origin::Direct(Effects { rolls: true, rejects: false });

/// The argument that this node calls and does not keep.
fn callee(node: &Expr) -> Option<&Expr> {
    match &node.op {
        Op::Call => node.args.first(),
        Op::Builtin(builtin) if matches!(builtin.nature, Nature::Calls | Nature::Repeats) => node.args.get(1),
        _ => None,
    }
}

impl Program {
    pub fn effects(&self, expr: &Expr) -> Effects {
        expr.nodes().fold(Effects::default(), |effects, node| effects.or(self.own_effects(node)))
    }

    /// The effects of a node, apart from those of evaluating its arguments.
    pub fn own_effects(&self, node: &Expr) -> Effects {
        self.total(|found| self.origins(node, found))
    }

    /// The effects of calling what `function` evaluates to.
    pub fn effects_of_calling(&self, function: &Expr) -> Effects {
        self.total(|found| self.origins_of_calling(function, found))
    }

    fn total(&self, search: impl FnOnce(&mut dyn FnMut(Origin))) -> Effects {
        let mut total = Effects::default();
        search(&mut |origin| {
            total = total.or(match origin {
                Origin::Direct(effects) => effects,
                Origin::Function(function) => self.functions[function].effects,
                Origin::Unknown => self.unknown_call,
            });
        });
        total
    }

    fn origins(&self, node: &Expr, found: &mut dyn FnMut(Origin)) {
        match &node.op {
            Op::Roll { .. } | Op::Coin | Op::Dice(_) | Op::Experiment(Form::Trials) => found(ROLL),
            Op::Builtin(builtin) if builtin.nature == Nature::Rolls => found(ROLL),
            Op::Given => found(Origin::Direct(Effects { rolls: false, rejects: true })),
            Op::Global(global) => self.globals[*global].dice.iter().for_each(|&die| found(Origin::Function(die))),
            _ => callee(node).into_iter().for_each(|function| self.origins_of_calling(function, found)),
        }
    }

    fn origins_of_calling(&self, function: &Expr, found: &mut dyn FnMut(Origin)) {
        self.origins_of_named(function, found);
        let may_be_any = match &function.op {
            Op::Global(global) => self.globals[*global].has_been_variable || !self.globals[*global].dice.is_empty(),
            Op::Local(_) | Op::Index | Op::Call | Op::Builtin(_) | Op::Block | Op::If | Op::Experiment(_) => true,
            _ => false,
        };
        if may_be_any {
            found(Origin::Unknown);
        }
    }

    /// For a node that itself names or makes a function.
    fn origins_of_named(&self, node: &Expr, found: &mut dyn FnMut(Origin)) {
        match node.op {
            Op::Global(global) => {
                self.globals[global].functions.iter().for_each(|&function| found(Origin::Function(function)))
            }
            Op::Literal(Value::Builtin(number)) => match library::numbered(number).nature {
                Nature::Rolls => found(ROLL),
                Nature::Calls => found(Origin::Unknown),
                _ => {}
            },
            _ => node.function().into_iter().for_each(|function| found(Origin::Function(function))),
        }
    }
}

/// Works out the effects of every function, by passing each direct effect on to whatever depends on it.
pub fn settle(program: &mut Program) {
    let unknown = program.functions.len();
    let mut dependents = vec![Vec::new(); unknown + 1];
    let mut waiting = Vec::new();
    let mut depend = |dependent: usize, origin| match origin {
        Origin::Direct(effects) => waiting.push((dependent, effects)),
        Origin::Function(function) => dependents[function].push(dependent),
        Origin::Unknown => dependents[unknown].push(dependent),
    };
    for (id, function) in program.functions.iter().enumerate() {
        program.origins_of_named(&function.body, &mut |origin| depend(unknown, origin));
        for node in function.body.nodes() {
            program.origins(node, &mut |origin| depend(id, origin));
            let consumed = if matches!(node.op, Op::Experiment(_)) { node.args.first() } else { callee(node) };
            for escaping in
                node.args.iter().filter(|&arg| !consumed.is_some_and(|consumed| std::ptr::eq(arg, consumed)))
            {
                program.origins_of_named(escaping, &mut |origin| depend(unknown, origin));
            }
        }
    }
    let mut effects = vec![Effects::default(); unknown + 1];
    while let Some((id, more)) = waiting.pop() {
        if effects[id].or(more) != effects[id] {
            effects[id] = effects[id].or(more);
            waiting.extend(dependents[id].iter().map(|&dependent| (dependent, effects[id])));
        }
    }
    program.functions.iter_mut().zip(&effects).for_each(|(function, effects)| function.effects = *effects);
    program.unknown_call = effects[unknown];
}
