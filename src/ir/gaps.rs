//! Which statements of a script wait for a `...`. Settled before the run, so that nothing is left half done.
//!
//! A statement waits if it holds a gap, or mentions a name that waits, also through the functions that it mentions.
//! The names that it would have set then wait too, until a later `let` gives them a value of their own.
//! What a check depends on is settled in the same way.

use super::tree::{Expr, FunctionId, GlobalId, Op, Program, Role, Variable};
use crate::diagnostic::Span;
use crate::library::NEAR_IN_A_CHECK;
use crate::library::{self, Nature, Takes};
use rustc_hash::{FxHashMap, FxHashSet};

impl Expr {
    pub fn is_gap(&self) -> bool {
        matches!(self.op, Op::Builtin(builtin) if *builtin == library::GAP)
    }

    pub fn is_check(&self) -> bool {
        matches!(self.op, Op::Builtin(builtin) if builtin.nature == Nature::Outside)
            && self.takes(0) == Some(Takes::Condition)
    }

    /// With its arguments, which the span of an unpacking `let` leaves out.
    pub fn whole_span(&self) -> Span {
        self.args.iter().fold(self.span, |whole, arg| Span { end: whole.end.max(arg.span.end), ..whole })
    }

    pub fn globals_written(&self) -> impl Iterator<Item = GlobalId> {
        self.nodes().flat_map(Expr::writes).filter_map(|variable| match variable {
            Variable::Global(global) => Some(global as GlobalId),
            Variable::Local(_) => None,
        })
    }
}

/// The function that each `fn` or `die` of an entry stands for, at some point in it.
type Definitions = FxHashMap<GlobalId, FunctionId>;

impl Program {
    /// The first thing that `look` finds in some code or in the functions that it mentions.
    fn search<T>(&self, code: &Expr, defined: &Definitions, look: impl Fn(&Expr) -> Option<T>) -> Option<T> {
        let (mut waiting, mut seen) = (vec![code], FxHashSet::default());
        while let Some(code) = waiting.pop() {
            for node in code.nodes() {
                if let Some(found) = look(node) {
                    return Some(found);
                }
                let function = match node.op {
                    Op::Global(id) => defined
                        .get(&id)
                        .or_else(|| match &self.globals[id] {
                            global if global.role == Role::Variable => None,
                            global if global.role == Role::Die => global.dice.last(),
                            global => global.functions.last(),
                        })
                        .copied(),
                    _ => node.function(),
                };
                waiting.extend(function.filter(|&id| seen.insert(id)).map(|id| &self.functions[id].body));
            }
        }
        None
    }

    pub fn reaches_a_check(&self, code: &Expr) -> bool {
        self.search(code, &Definitions::default(), |node| node.is_check().then_some(())).is_some()
    }

    /// Makes each `near` that a check depends on, in the functions from `first` on, refuse to choose its own room.
    pub fn demand_tolerances(&mut self, first: FunctionId) {
        fn demand(code: &mut Expr, places: &FxHashSet<Span>) {
            if matches!(code.op, Op::Builtin(builtin) if *builtin == NEAR_IN_A_CHECK) && places.contains(&code.span) {
                code.op = Op::Builtin(&NEAR_IN_A_CHECK);
            }
            code.args.iter_mut().for_each(|argument| demand(argument, places));
        }
        let nodes = || self.functions[first..].iter().flat_map(|function| function.body.nodes());
        let mut waiting = Vec::from_iter(nodes().filter(|node| node.is_check()).map(|check| &check.args[0]));
        if waiting.is_empty() {
            return;
        }
        let mut setters = FxHashMap::<GlobalId, Vec<&Expr>>::default();
        for node in nodes() {
            match node.op {
                Op::Set(Variable::Global(id)) => setters.entry(id as GlobalId).or_default().push(node),
                Op::Define { global, function, .. } => {
                    setters.entry(global as GlobalId).or_default().push(&self.functions[function as FunctionId].body)
                }
                _ => {}
            }
        }
        let mut places = FxHashSet::default();
        while let Some(code) = waiting.pop() {
            for node in code.nodes() {
                match node.op {
                    Op::Builtin(builtin) if *builtin == NEAR_IN_A_CHECK => drop(places.insert(node.span)),
                    Op::Global(id) => waiting.extend(setters.remove(&id).unwrap_or_default()),
                    _ => waiting.extend(node.function().map(|id| &self.functions[id].body)),
                }
            }
        }
        self.functions[first..].iter_mut().for_each(|function| demand(&mut function.body, &places));
    }

    /// For each statement of an entry, the gap that it waits for. Leaves the globals as they will be after it.
    pub fn plan_gaps(&mut self, main: FunctionId) -> Vec<Option<Span>> {
        if !self.has_gaps {
            return Vec::new();
        }
        let (mut defined, mut changed) = (Definitions::default(), FxHashMap::<GlobalId, Option<Span>>::default());
        let mut plan = Vec::new();
        for statement in &self.functions[main].body.args {
            let gap_of = |node: &Expr| match node.reads() {
                Some(Variable::Global(id)) => {
                    changed.get(&(id as GlobalId)).copied().unwrap_or(self.globals[id as GlobalId].gap)
                }
                _ => node.is_gap().then_some(node.span),
            };
            if let Op::Define { global, function, .. } = statement.op {
                defined.insert(global as GlobalId, function as FunctionId);
                changed.insert(global as GlobalId, None);
                plan.push(self.search(&self.functions[function as FunctionId].body, &defined, |node| {
                    node.is_gap().then_some(node.span)
                }));
                continue;
            }
            let gap = self.search(statement, &defined, gap_of);
            for global in statement.globals_written().filter(|_| gap.is_some() || statement.op != Op::Show) {
                defined.remove(&global);
                changed.insert(global, gap);
            }
            plan.push(gap);
        }
        changed.into_iter().for_each(|(global, gap)| self.globals[global].gap = gap);
        plan
    }
}
