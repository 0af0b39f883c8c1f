//! Marks where a variable is used for the last time, so that the walker can let go of it and change its value in place.
//! In `xs = add(xs, x)` the call is then the list's only holder, and adding to it copies nothing.

use super::liveness;
use super::tree::{Expr, FunctionId, Program, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

/// For the functions from `first` on, of which the last is an entry's own statements.
pub fn mark(program: &mut Program, first: FunctionId) {
    let (entry, others) = program.functions.split_last().expect("an entry is a function");
    let mut last_uses = FxHashMap::default();
    for function in &others[first..] {
        // A frame is used again and again, with the values that it has copied.
        let may_go = |variable: Variable| variable.slot().is_some_and(|slot| !function.captures.contains(&slot));
        last_uses.extend(liveness::last_uses(&function.body, function.slots.len(), &may_go));
    }
    // Outside a loop a global is copied only once, and one that a function reads may be needed by any call.
    let in_functions = std::cell::LazyCell::new(|| {
        FxHashSet::from_iter(others.iter().flat_map(|function| function.body.nodes()).filter_map(Expr::reads))
    });
    for statement in entry.body.args.iter().filter(|statement| statement.nodes().any(Expr::is_loop)) {
        let written: FxHashSet<Variable> = statement.nodes().flat_map(Expr::writes).collect();
        let may_go =
            |variable| written.contains(&variable) && (variable.slot().is_some() || !in_functions.contains(&variable));
        last_uses.extend(liveness::last_uses(statement, entry.slots.len(), &may_go));
    }
    let mut waiting: Vec<&mut Expr> =
        program.functions[first..].iter_mut().map(|function| &mut function.body).collect();
    while let Some(node) = waiting.pop() {
        node.shortcut = last_uses.get(&node.address()).copied().unwrap_or(node.shortcut);
        waiting.extend(&mut node.args);
    }
}
