//! The engines behind `trials`, `exact`, `P`, `E` and `tree`. They know no operator or built-in: the walker
//! evaluates all of those.

#[cfg(test)]
mod agreement;
mod exact;
#[cfg(feature = "threads")]
mod parallel;
mod replay;
mod tally;
mod tree;
mod trials;

use crate::diagnostic::{Diagnostic, Result, error};
use crate::eval::{Inside, Walker};
use crate::library;
use crate::syntax::ast::Form;
use crate::value::Value;

/// Past this many, remembering solved blocks costs more memory than it is likely to save time.
const MOST_REMEMBERED: usize = 100_000;

pub fn run(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    let outer = walker.inside;
    let result = match (form, count) {
        (Form::Trials, Some(count)) => trials::run(walker, block, count),
        (Form::Tree, _) => tree::draw(walker, block),
        _ => remembered(walker, form, block),
    };
    walker.inside = outer;
    if outer == Inside::Nothing {
        walker.solved.clear();
    }
    result
}

fn remembered(walker: &mut Walker, form: Form, block: &Value) -> Result<Value> {
    let key = (form, block.clone());
    if let Some(known) = walker.solved.get(&key) {
        return Ok(known.clone());
    }
    // An outermost `exact` starts with an empty memo, so that its work is the same on whichever thread it runs.
    let earlier = (walker.inside != Inside::Exact).then(|| std::mem::take(&mut walker.solved));
    let solved = exact::solve(walker, block, 1.0);
    if let Some(earlier) = earlier {
        walker.solved = earlier;
    }
    let solved = solved?;
    let value = match (form, solved.as_distribution()) {
        (Form::Probability, Some(distribution)) => distribution.chance_of(&library::weight_of_true(distribution)?)?,
        (Form::Expectation, Some(distribution)) => distribution.mean()?,
        _ => solved,
    };
    if walker.solved.len() == MOST_REMEMBERED {
        walker.solved.clear();
    }
    if value.size() < 1_000 {
        walker.solved.insert(key, value.clone());
    }
    Ok(value)
}

fn title(walker: &Walker, block: &Value) -> String {
    block.as_closure().map(|(id, _)| walker.world.program.functions[id].name.clone()).unwrap_or_default()
}

fn impossible_given() -> Diagnostic {
    error("`given` rejects every run of this experiment, so nothing is left")
        .hint("its condition is impossible: check it by itself, with `P(…)`")
}
