//! An experiment together with the globals that it reads, so that its distribution can be asked about an outcome
//! that its table does not reach, even after those globals have changed.

use super::exact::{self, Question};
use crate::diagnostic::{Failure, Result};
use crate::eval::{Binding, Walker};
use crate::ir::tree::Op;
use crate::value::Value;
use rustc_hash::FxHashSet;

/// A list of the block, and then for each global its number, whether it is a die, and its value.
pub fn of(walker: &Walker, block: &Value) -> Result<Value> {
    let (mut parts, mut waiting) = (vec![block.clone()], vec![block.clone()]);
    let (mut functions, mut globals) = (FxHashSet::default(), FxHashSet::default());
    while let Some(value) = waiting.pop() {
        let Some((function, captures)) = value.as_closure() else { continue };
        waiting.extend_from_slice(captures);
        let is_new = functions.insert(function);
        for node in walker.world.program.functions[function].body.nodes().take_while(|_| is_new) {
            waiting.extend(node.function().map(|inner| Value::Function(inner as u64)));
            let Op::Global(global) = node.op else { continue };
            let (is_die, value) = match &walker.globals[global] {
                Binding::Value(value) if globals.insert(global) => (false, value.clone()),
                Binding::Die(die) if globals.insert(global) => (true, Value::Function(*die as u64)),
                _ => continue,
            };
            parts.extend([Value::Int(global as i64), is_die.into(), value.clone()]);
            waiting.push(value);
        }
    }
    Ok(Value::list(parts).unwrap_or_default())
}

/// The distribution of whether the result passes a test, or `none` if that is out of reach. A global that the recipe
/// missed is unset, so it gives an error and never a wrong answer.
pub fn ask(walker: &mut Walker, recipe: &Value, test: &Value, takes_real: bool) -> Result<Value> {
    let Some(parts) = recipe.as_sequence() else { return Ok(Value::None) };
    let (parts, mut globals) = (parts.items()?, vec![Binding::Unset; walker.globals.len()]);
    for [global, is_die, value] in parts[1..].as_chunks().0 {
        let die = value.as_closure().filter(|_| *is_die == Value::True);
        globals[global.to_count("")? as usize] =
            die.map_or(Binding::Value(value.clone()), |(die, _)| Binding::Die(die));
    }
    // The test reads the globals as they are now, so the two must agree on those that they share.
    let own = of(walker, test)?;
    for [global, _, _] in own.sequence()?.items()?[1..].as_chunks().0 {
        let global = global.to_count("")? as usize;
        match (&globals[global], &walker.globals[global]) {
            (Binding::Unset, now) => globals[global] = now.clone(),
            (Binding::Value(then), Binding::Value(now)) if then == now => {}
            _ => return Ok(Value::None),
        }
    }
    let outer = (std::mem::replace(&mut walker.globals, globals), std::mem::take(&mut walker.solved));
    let question = if takes_real { Question::PassesRarely(test) } else { Question::Passes(test) };
    let answer = exact::solve(walker, &parts[0], question, 0.25);
    (walker.globals, walker.solved) = outer;
    answer.or_else(|failure| {
        if failure.is_mistake() || failure.cause == Failure::OverBudget { Ok(Value::None) } else { Err(failure) }
    })
}
