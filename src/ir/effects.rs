//! Which code may roll, reject a run with `given`, or reach the world outside, and which may call itself. Errs only
//! towards "may".

use super::tree::{Effects, Expr, FunctionId, GlobalId, Op, Program, Recursion, Variable};
use crate::diagnostic::Span;
use crate::library::{self, Nature};
use crate::syntax::ast::Form;
use crate::value::Value;

impl Effects {
    fn or(self, other: Effects) -> Effects {
        Effects {
            rolls: self.rolls || other.rolls,
            rejects: self.rejects || other.rejects,
            speaks: self.speaks || other.speaks,
        }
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

const PURE: Effects = Effects { rolls: false, rejects: false, speaks: false };
const ROLL: Origin = Origin::Direct(Effects { rolls: true, ..PURE });
const SPEECH: Origin = Origin::Direct(Effects { speaks: true, ..PURE });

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
            Op::Builtin(builtin) if builtin.nature == Nature::Outside => found(SPEECH),
            Op::Experiment(Form::Tree) => found(SPEECH),
            Op::Given => found(Origin::Direct(Effects { rejects: true, ..PURE })),
            Op::Global(global) => self.origins_of_global(*global, false, found),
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

    /// The definitions that are settled count as one, however often the name has been defined again.
    fn origins_of_global(&self, global: GlobalId, is_called: bool, found: &mut dyn FnMut(Origin)) {
        let global = &self.globals[global];
        let definitions = if is_called { &global.functions } else { &global.dice };
        let (settled, new) = definitions.split_at(definitions.partition_point(|&function| function < self.settled));
        if let (Some(effects), [_, ..]) = (global.effects, settled) {
            found(Origin::Direct(effects[is_called as usize]));
        }
        new.iter().for_each(|&function| found(Origin::Function(function)));
    }

    /// For a node that itself names or makes a function.
    fn origins_of_named(&self, node: &Expr, found: &mut dyn FnMut(Origin)) {
        match node.op {
            Op::Global(global) => self.origins_of_global(global, true, found),
            Op::Literal(Value::Builtin(number)) => match library::numbered(number).nature {
                Nature::Rolls => found(ROLL),
                Nature::Outside => found(SPEECH),
                Nature::Calls => found(Origin::Unknown),
                _ => {}
            },
            _ => node.function().into_iter().for_each(|function| found(Origin::Function(function))),
        }
    }
}

/// Works out the effects of the functions that are new, and of the older ones only if the new code changes what they
/// see.
pub fn settle(program: &mut Program) {
    if settle_new(program) && std::mem::take(&mut program.settled) > 0 {
        settle_new(program);
    }
    program.settled = program.functions.len();
}

/// Passes each direct effect on to whatever depends on it. Says whether a global or an unknown call now does more.
fn settle_new(program: &mut Program) -> bool {
    let first = program.settled;
    let (older, new) = program.functions.split_at(first);
    let unknown = new.len();
    let mut dependents = vec![Vec::new(); unknown + 1];
    let mut waiting = Vec::from_iter((first > 0).then_some((unknown, program.unknown_call)));
    let mut depend = |dependent: usize, origin| match origin {
        Origin::Direct(effects) => waiting.push((dependent, effects)),
        Origin::Function(function) if function < first => waiting.push((dependent, older[function].effects)),
        Origin::Function(function) => dependents[function - first].push(dependent),
        Origin::Unknown => dependents[unknown].push(dependent),
    };
    let mut defined = Vec::new();
    for (id, function) in new.iter().enumerate() {
        program.origins_of_named(&function.body, &mut |origin| depend(unknown, origin));
        for node in function.body.nodes() {
            program.origins(node, &mut |origin| depend(id, origin));
            let consumed = if matches!(node.op, Op::Experiment(_)) { node.args.first() } else { callee(node) };
            for escaping in
                node.args.iter().filter(|&arg| !consumed.is_some_and(|consumed| std::ptr::eq(arg, consumed)))
            {
                program.origins_of_named(escaping, &mut |origin| depend(unknown, origin));
            }
            defined.extend(node.writes());
            if let Op::Define { global, .. } = node.op {
                defined.push(Variable::Global(global));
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
    program.functions[first..].iter_mut().zip(&effects).for_each(|(function, effects)| function.effects = *effects);
    find_recursion(program, first);
    let mut has_changed = std::mem::replace(&mut program.unknown_call, effects[unknown]) != effects[unknown];
    for variable in defined {
        let Variable::Global(global) = variable else { continue };
        let mention = variable.read(Span::default());
        let now = [program.own_effects(&mention), program.effects_of_calling(&mention)];
        has_changed |= program.globals[global as usize].effects.replace(now).is_some_and(|before| before != now);
    }
    has_changed
}

/// Looks for circles among the functions from `first` on.
fn find_recursion(program: &mut Program, first: FunctionId) {
    let named = |node: &Expr| match node.op {
        Op::Global(global) => {
            program.globals[global].functions.last().max(program.globals[global].dice.last()).copied()
        }
        _ => node.function(),
    };
    let mentions =
        |code: &Expr| Vec::from_iter(code.nodes().filter_map(|node| Some(named(node)?.checked_sub(first)? as u32)));
    let edges: Vec<Vec<u32>> = program.functions[first..].iter().map(|function| mentions(&function.body)).collect();
    let mut found = Vec::new();
    for mut circle in crate::graph::components(edges.len(), |id| edges[id as usize].iter().copied()) {
        circle.sort_unstable();
        let within = |ids: &[u32]| ids.iter().filter(|id| circle.binary_search(id).is_ok()).count();
        // Unless some call can make two more, no arguments come twice. A lambda or a block may be run many times.
        let branches = |&id: &u32| {
            let body = &program.functions[first + id as usize].body;
            let repeats = |node: &Expr| (node.is_loop() || node.function().is_some()) && within(&mentions(node)) > 0;
            within(&edges[id as usize]) > 1 || body.nodes().any(repeats)
        };
        let branches = (within(&edges[circle[0] as usize]) > 0).then(|| circle.iter().any(branches));
        found.extend(circle.iter().map(|&id| (first + id as usize, branches)));
    }
    for (id, branches) in found {
        let function = &mut program.functions[id];
        function.recursion = match branches {
            None => Recursion::None,
            Some(true) if !function.effects.rolls && !function.effects.speaks => Recursion::Remembered,
            Some(_) => Recursion::Plain,
        };
    }
}
