//! Code that runs, but surely does not do what its author meant.

use super::program::{Expr, Function, FunctionId, Op, Program, Variable};
use crate::diagnostic::{Diagnostic, Span, warning};
use crate::syntax::ast::Comparison;
use rustc_hash::{FxHashMap, FxHashSet};

/// The statement that rolled each variable's value.
type Rolled = FxHashMap<Variable, Span>;

/// Checks the functions from `first` on.
pub fn check(program: &mut Program, first: FunctionId, found: &mut Vec<Diagnostic>) {
    // The top level is last, and says which globals were rolled.
    for id in (first..program.functions.len()).rev() {
        let rolled = rolled_variables(program, &program.functions[id]);
        for (variable, span) in &rolled {
            if let Variable::Global(global) = variable {
                program.globals[*global as usize].rolled_at = Some(*span);
            }
        }
        let function = &program.functions[id];
        for node in function.body.nodes() {
            found.extend(nothing_random(program, function, node, &rolled));
            let unused = match node.op {
                Op::Block => &node.args[..node.args.len().saturating_sub(1)],
                Op::For(_) | Op::While | Op::Repeat => &node.args[1..],
                Op::Until => &node.args[..1],
                _ => continue,
            };
            unused.iter().for_each(|statement| thrown_away(statement, found));
        }
    }
}

fn roll_of(program: &Program, rolled: &Rolled, variable: Variable) -> Option<Span> {
    match variable {
        Variable::Global(global) => rolled.get(&variable).copied().or(program.globals[global as usize].rolled_at),
        Variable::Local(_) => rolled.get(&variable).copied(),
    }
}

fn rolled_variables(program: &Program, function: &Function) -> Rolled {
    let mut rolled = Rolled::default();
    for node in function.body.nodes().filter(|node| matches!(node.op, Op::Set(_) | Op::Unpack(_))) {
        let own_roll = program.effects(node).rolls.then_some(node.span);
        let roll = own_roll.or_else(|| node.nodes().find_map(|inner| roll_of(program, &rolled, inner.reads()?)));
        rolled.extend(node.writes().filter_map(|variable| Some((variable, roll?))));
    }
    rolled
}

fn nothing_random(program: &Program, function: &Function, node: &Expr, rolled: &Rolled) -> Option<Diagnostic> {
    let Op::Experiment(_) = node.op else { return None };
    let block = node.args[0].function().filter(|&block| !program.functions[block].effects.rolls)?;
    let found =
        warning("there is nothing random in this experiment, so it gives the same result every time").at(node.span);
    let mut mentioned = node.args[0].args.iter().filter_map(Expr::reads).chain(globals_read(program, block));
    let Some((variable, roll)) = mentioned.find_map(|variable| Some((variable, roll_of(program, rolled, variable)?)))
    else {
        return Some(found.hint("roll inside it, as in `P(d6 == 6)`"));
    };
    let name = match variable {
        Variable::Local(slot) => &function.slots[slot as usize].name,
        Variable::Global(global) => &program.globals[global as usize].declaration.name,
    };
    let found = found.related(roll, "this rolled once, before the experiment began");
    Some(
        found
            .hint(format!("move the `let` inside the block, or write `die {name} = …` to roll afresh at each mention")),
    )
}

/// Also through the functions that it mentions.
fn globals_read(program: &Program, start: FunctionId) -> Vec<Variable> {
    let (mut globals, mut waiting, mut seen) = (Vec::new(), vec![start], FxHashSet::default());
    while let Some(function) = waiting.pop() {
        for node in program.functions[function].body.nodes() {
            waiting.extend(node.function());
            if let Op::Global(global) = node.op
                && seen.insert(global)
            {
                globals.extend(node.reads());
                waiting.extend(&program.globals[global].functions);
            }
        }
    }
    globals
}

/// Warns of a statement that looks as if it changed something, though only its value comes of it.
fn thrown_away(statement: &Expr, found: &mut Vec<Diagnostic>) {
    let starts_with_variable = statement.args.first().is_some_and(|first| first.reads().is_some());
    let hint = match (&statement.op, statement.builtin_name()) {
        (Op::Block, _) => return statement.args.last().into_iter().for_each(|last| thrown_away(last, found)),
        (Op::If, _) => return statement.args[1..].iter().for_each(|branch| thrown_away(branch, found)),
        _ if !starts_with_variable => return,
        (_, Some(name @ ("sort" | "shuffle" | "reverse" | "without" | "fill"))) => {
            format!("`{name}` gives a new value and changes nothing: write `xs = {name}(xs…)`")
        }
        (Op::Compare(Comparison::Equal), _) => {
            "`==` only compares: store a value with `=`, or leave with `return`".into()
        }
        (Op::Binary(operator), _) => format!("to change the variable, write `x = x {} …`", operator.sign()),
        (Op::Negate, _) => "to carry a sum on, put the `-` at the end of the line before".into(),
        _ => return,
    };
    found.push(warning("this value is worked out and then thrown away").at(statement.span).hint(hint));
}
