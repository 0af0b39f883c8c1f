//! The engines behind `trials`, `exact`, `P`, `E` and `tree`. They know no operator or built-in: the walker
//! evaluates all of those.

#[cfg(test)]
mod agreement;
mod audit;
mod exact;
mod recipe;
mod replay;
mod symbolic;
mod tally;
mod tree;
mod trials;

use crate::diagnostic::{Diagnostic, Failure, Result, error};
use crate::eval::{Inside, Walker};
use crate::library::{self, Context};
use crate::syntax::ast::Form;
use crate::value::density::Wanted;
use crate::value::term::holds_term;
use crate::value::{Object, Value};
#[cfg(feature = "cli")]
pub use exact::STRATEGIES;
use exact::{Query, Question};

/// `count` is that of `trials`. With `exact` it is the start of a long run. With `P` it is the number of an `Inquiry`
/// and a function, and the block is a recipe.
pub fn run(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    let outer = walker.inside;
    let result = match (form, count) {
        (Form::Trials, Some(count)) => trials::run(walker, block, count),
        (Form::Probability, Some(asked)) if let Some(asked) = asked.as_sequence() => {
            recipe::ask(walker, block, library::Inquiry::ALL[asked.get(0).to_count("")? as usize], &asked.get(1))
        }
        (Form::Exact, Some(wanted)) if let Some(Object::Wanted(figure)) = wanted.object() => {
            let key = (Some(form), Value::list(vec![block.clone(), wanted.clone()])?);
            let known = walker.solved.get(&key).cloned();
            known
                .map_or_else(|| symbolic::solve(walker, block, Some(figure)), Ok)
                .inspect(|value| walker.solved.insert(key, value))
        }
        (Form::Exact, Some(start)) => exact::solve(walker, block, Question::LongRun(start), 1.0),
        (Form::Tree, _) => tree::draw(walker, block),
        _ => remembered(walker, form, block),
    };
    walker.inside = outer;
    if outer == Inside::Nothing && !walker.solved.is_held {
        walker.solved.clear();
    }
    result
}

fn remembered(walker: &mut Walker, form: Form, block: &Value) -> Result<Value> {
    let (question, wanted) = match form {
        Form::Probability => (Question::Truth, Some(Wanted::Chance(None))),
        Form::Expectation => (Question::Mean, Some(Wanted::Mean)),
        _ => (Question::Table, None),
    };
    if walker.chooser.follows_terms() && holds_term(block) {
        let density = symbolic::density(walker, block, Value::None);
        return wanted.map_or(Ok(density.clone()), |wanted| walker.derive(&density, wanted));
    }
    let key = (Some(form), block.clone());
    if let Some(known) = walker.solved.get(&key) {
        return Ok(known.clone());
    }
    let solved = answer(walker, Query { block, stages: &[], question }, 1.0, wanted.as_ref())?;
    let value = match (form, solved.as_distribution()) {
        (Form::Probability, Some(distribution)) => {
            distribution.sure_chance_of(&library::weight_of_true(distribution)?)?
        }
        (Form::Expectation, Some(distribution)) => distribution.mean()?,
        _ => solved,
    };
    walker.solved.insert(key, &value);
    Ok(value)
}

/// From the discrete engine, with about this share of the budget, or from the symbolic one if a roll is continuous.
fn answer(walker: &mut Walker, query: Query, share: f64, wanted: Option<&Wanted>) -> Result<Value> {
    match exact::answer(walker, query, share) {
        Err(failure) if failure.cause == Failure::Continuous => symbolic::answer(walker, query, wanted)
            .map_err(|refusal| failure.span.into_iter().fold(refusal, Diagnostic::at)),
        solved => solved,
    }
}

fn title(walker: &Walker, block: &Value) -> String {
    block.as_closure().map(|(id, _)| walker.world.program.functions[id].name.clone()).unwrap_or_default()
}

fn impossible_given() -> Diagnostic {
    error("`given` rejects every run of this experiment, so nothing is left")
        .hint("its condition is impossible: check it by itself, with `P(…)`")
}
