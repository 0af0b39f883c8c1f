//! Code that runs, but surely does not do what its author meant.

mod arguments;
mod givens;
mod notation;
mod numbers;
mod questions;
mod rolls;
#[cfg(test)]
mod tests;

use crate::diagnostic::{Diagnostic, Span, clipped, warning};
use crate::ir::tree::{Declaration, Expr, Function, FunctionId, Op, Program, Slot, Variable};
use crate::ir::types::Types;
use crate::library::Returns;
use crate::sources::SourceFile;
use crate::syntax::ast::{Comparison, Form};
use crate::syntax::lexer::MOST_ERRORS;
use crate::value::{Value, slips};
use rustc_hash::{FxHashMap, FxHashSet};

/// The statement that rolled each variable's value.
type Rolled = FxHashMap<Variable, Span>;

/// What is known around the function that is being checked.
struct Scene<'s> {
    program: &'s Program,
    source: &'s SourceFile,
    types: &'s Types<'s>,
    rolled: &'s Rolled,
}

impl Scene<'_> {
    fn text(&self, expr: &Expr) -> String {
        clipped(self.source.slice(expr.span), 40)
    }

    fn is_rolled(&self, expr: &Expr) -> bool {
        roll_behind(self.program, self.rolled, expr).is_some()
    }
}

/// Checks the functions from `first` on.
pub fn check(program: &mut Program, source: &SourceFile, first: FunctionId, found: &mut Vec<Diagnostic>) {
    // The top level is last, and says which globals were rolled.
    for (variable, span) in program.functions.last().map(|top| rolled_variables(program, top)).unwrap_or_default() {
        if let Variable::Global(global) = variable {
            program.globals[global as usize].rolled_at = Some(span);
        }
    }
    rolls::mark_unseen_rolls(program, first);
    program.demand_tolerances(first);
    let (program, mut types) = (&*program, Types::new(program));
    let (mut warned_variables, mut warned_tests) = Default::default();
    for function in program.functions[first..].iter().rev() {
        types.enter(function);
        let rolled = rolled_variables(program, function);
        let scene = Scene { program, source, types: &types, rolled: &rolled };
        scene.check_notation(&function.body, found);
        found.extend(unread_copies(program, function));
        found.extend(scene.idle_given_in(function).filter(|idle| found.iter().all(|known| known.span != idle.span)));
        for node in function.body.nodes() {
            found.extend(scene.impossible_question(node).or_else(|| scene.equal_reals(node)));
            if found.len() < MOST_ERRORS {
                found.extend(scene.wrong_argument(node));
            }
            found.extend(scene.weights_beside_one(node));
            found.extend(scene.roll_in_each_test(node, &mut warned_tests));
            found.extend(scene.roll_kept_for_experiment(function, node, &mut warned_variables));
            found.extend(nothing_random(program, function, node, &rolled));
            found.extend(scene.idle_given(node));
            match (&node.op, &*node.args) {
                (Op::Block, statements) => {
                    for (index, [statement, next]) in statements.array_windows().enumerate() {
                        let is_at_end = index + 2 == statements.len() && std::ptr::eq(node, &function.body);
                        match givens::late_given(statement, next, is_at_end) {
                            Some(late) => found.push(late),
                            None => thrown_away(statement, Some(next), found),
                        }
                    }
                }
                (Op::For(_), [_, body]) if matches!(body.op, Op::Experiment(form) if form != Form::Tree) => {
                    found.push(wasted(body, "inside a loop nothing is shown by itself: write `show(…)` around it"));
                }
                (Op::For(_) | Op::While | Op::Repeat, [_, body]) | (Op::Until, [body, _]) => {
                    thrown_away(body, None, found)
                }
                _ => {}
            }
        }
    }
}

fn roll_of(program: &Program, rolled: &Rolled, variable: Variable) -> Option<Span> {
    match variable {
        Variable::Global(global) => rolled.get(&variable).copied().or(program.globals[global as usize].rolled_at),
        Variable::Local(_) => rolled.get(&variable).copied(),
    }
}

/// The code whose roll an expression depends on.
fn roll_behind(program: &Program, rolled: &Rolled, expr: &Expr) -> Option<Span> {
    let own_roll = program.effects(expr).rolls.then_some(expr.span);
    own_roll.or_else(|| expr.nodes().find_map(|inner| roll_of(program, rolled, inner.reads()?)))
}

fn rolled_variables(program: &Program, function: &Function) -> Rolled {
    let mut rolled = Rolled::default();
    for node in function.body.nodes().filter(|node| matches!(node.op, Op::Set(_) | Op::Unpack(_))) {
        let roll = roll_behind(program, &rolled, node);
        rolled.extend(node.writes().filter_map(|variable| Some((variable, roll?))));
    }
    rolled
}

/// `let total = total + d6` in a loop makes a new variable, and leaves the old one as it was.
fn unread_copies(program: &Program, function: &Function) -> Vec<Diagnostic> {
    let read: FxHashSet<Slot> = function.body.slots_read().collect();
    let is_script = function.body.args.iter().any(|statement| statement.op == Op::Show);
    let check = |node: &Expr| {
        let Op::Set(Variable::Local(slot)) = node.op else { return None };
        let Declaration { name, span, hides } = &function.slots[slot as Slot];
        let outer = hides.filter(|_| name != "_" && !read.contains(&(slot as Slot)) && node.span.contains(*span))?;
        let builds_on_it = node.nodes().any(|inner| inner.reads() == Some(outer));
        (builds_on_it || function.effects.rolls && !is_script).then(|| {
            warning(format!("this `let` makes a second `{name}`, which nothing reads"))
                .at(*span)
                .related(program.declaration(function, outer).span, "this one stays as it was")
                .hint(format!("to change it, leave out the `let`: `{name} = …`"))
        })
    };
    function.body.nodes().filter_map(check).collect()
}

fn nothing_random(program: &Program, function: &Function, node: &Expr, rolled: &Rolled) -> Option<Diagnostic> {
    let Op::Experiment(_) = node.op else { return None };
    let block = node.args[0].function().filter(|&block| !program.functions[block].effects.rolls)?;
    let found =
        warning("there is nothing random in this experiment, so it gives the same result every time").at(node.span);
    let mut mentioned = node.args[0].args.iter().filter_map(Expr::reads).chain(globals_read(program, block));
    let Some((variable, roll)) = mentioned.find_map(|variable| Some((variable, roll_of(program, rolled, variable)?)))
    else {
        let is_uncalled = matches!(program.functions[block].body.op, Op::Global(global) if !program.globals[global].functions.is_empty());
        return Some(found.hint(if is_uncalled {
            slips::CALL_THE_FUNCTION
        } else {
            "roll inside it, as in `P(d6 == 6)`"
        }));
    };
    let name = &program.declaration(function, variable).name;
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

fn wasted(value: &Expr, hint: &str) -> Diagnostic {
    warning("this value is worked out and then thrown away").at(value.span).hint(hint)
}

/// Warns of a statement that looks as if it did something, though only its value comes of it.
fn thrown_away(statement: &Expr, next: Option<&Expr>, found: &mut Vec<Diagnostic>) {
    const CARRY_ON: &str = "to carry a sum on, put the `-` at the end of the line before";
    let is_constant =
        |value: &Expr| matches!(value.op, Op::Literal(Value::Int(_) | Value::Cents(_) | Value::True | Value::False));
    let starts_with_variable = statement.args.first().is_some_and(|first| first.reads().is_some());
    let hint = match (&statement.op, statement.returns()) {
        (Op::Block, _) => return statement.args.last().into_iter().for_each(|last| thrown_away(last, None, found)),
        (Op::If, _) if next.is_some() && is_constant(&statement.args[1]) => {
            let hint = "to leave with it, write `return` before it; or join the cases with `else if`";
            return found.push(wasted(&statement.args[1], hint));
        }
        (Op::If, _) => return statement.args[1..].iter().for_each(|branch| thrown_away(branch, None, found)),
        (Op::Roll { .. } | Op::Dice(_), _)
            if next.is_some_and(|next| matches!(next.op, Op::Literal(Value::Int(..0)))) =>
        {
            CARRY_ON.into()
        }
        _ if !starts_with_variable => return,
        (Op::Builtin(builtin), Some(Returns::Same | Returns::Items | Returns::Changed)) => {
            let name = builtin.name();
            format!("`{name}` gives a new value and changes nothing: write `xs = {name}(xs…)`")
        }
        (Op::Compare(Comparison::Equal), _) => {
            "`==` only compares: store a value with `=`, leave with `return`, or set a condition with `given`".into()
        }
        (Op::Compare(_), _) => "to count only the runs in which it is true, write `given` before it".into(),
        (Op::Binary(operator), _) => format!("to change the variable, write `x = x {} …`", operator.sign()),
        (Op::Negate, _) => CARRY_ON.into(),
        _ => return,
    };
    found.push(wasted(statement, &hint));
}
