//! An experiment together with the globals that it reads, so that its distribution can be asked about an outcome
//! that its table does not reach, even after those globals have changed.

use super::exact::{Query, Question, Stage};
use crate::diagnostic::{Failure, Result};
use crate::eval::{Binding, Walker};
use crate::ir::tree::{Expr, FunctionId, GlobalId, Op};
use crate::library::{Fold, Inquiry};
use crate::value::Value;
use crate::value::sequence::Sequence;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// All that some functions can get at.
#[derive(Default)]
struct Reach {
    functions: FxHashSet<FunctionId>,
    globals: BTreeMap<GlobalId, Binding>,
    /// Those of the globals, and those that the functions have copied.
    values: Vec<Value>,
}

fn reach(walker: &Walker, mut waiting: Vec<Value>) -> Reach {
    let mut reach = Reach::default();
    while let Some(value) = waiting.pop() {
        let Some((function, captures)) = value.as_closure() else {
            let items = value.as_map().into_iter().flat_map(|map| map.iter().map(|(_, item)| item));
            let listed = if let Some(Sequence::Items(listed)) = value.as_sequence() { listed } else { &[] };
            waiting.extend(items.chain(listed).filter(|item| item.as_closure().is_some()).cloned());
            reach.values.push(value);
            continue;
        };
        waiting.extend_from_slice(captures);
        let is_new = reach.functions.insert(function);
        for node in walker.world.program.functions[function].body.nodes().take_while(|_| is_new) {
            waiting.extend(node.function().map(|inner| Value::Function(inner as u64)));
            if let Op::Global(global) = node.op
                && reach.globals.insert(global, walker.globals[global].clone()).is_none()
            {
                waiting.extend(as_value(&walker.globals[global]));
            }
        }
    }
    reach
}

fn as_value(binding: &Binding) -> Option<Value> {
    match binding {
        Binding::Value(value) => Some(value.clone()),
        Binding::Die(die) => Some(Value::Function(*die as u64)),
        Binding::Unset => None,
    }
}

impl Query<'_> {
    fn roots(&self) -> Vec<Value> {
        let stages = self.stages.iter().map(|(Stage::Map(function) | Stage::Filter(function))| function);
        [self.block].into_iter().chain(stages).cloned().collect()
    }

    /// A list of the block, of whether each stage filters and its function, and of each global's number, whether it is
    /// a die, and its value.
    pub(super) fn recipe(&self, walker: &Walker) -> Result<Value> {
        let stages = self.stages.iter().flat_map(|stage @ (Stage::Map(function) | Stage::Filter(function))| {
            [matches!(stage, Stage::Filter(_)).into(), function.clone()]
        });
        let globals = reach(walker, self.roots()).globals.into_iter().filter_map(|(global, binding)| {
            Some([Value::count(global), matches!(binding, Binding::Die(_)).into(), as_value(&binding)?])
        });
        let parts = [Ok(self.block.clone()), Value::list(stages.collect()), Value::list(globals.flatten().collect())];
        Ok(parts.into_iter().collect::<Result<_>>().and_then(Value::list).unwrap_or_default())
    }

    /// The size of the largest number that its code holds, and of the largest that it compares something with. A tiny
    /// chance counts as its reciprocal.
    pub(super) fn constants(&self, walker: &Walker) -> [f64; 2] {
        fn size(value: &Value) -> f64 {
            let all =
                value.iterable().ok().filter(|_| value.as_map().is_some() || value.kind() == crate::value::Kind::List);
            match all.as_ref().and_then(|all| all.as_sequence()) {
                Some(items) => {
                    items.iter().take(200).chain(items.iter().next_back()).map(|item| size(&item)).fold(0.0, f64::max)
                }
                None => value
                    .as_number()
                    .map(|number| number.to_f64().abs())
                    .filter(|size| *size > 0.0)
                    .map_or(0.0, |size| size.max(1.0 / size)),
            }
        }
        let (program, Reach { functions, values, .. }) = (walker.world.program, reach(walker, self.roots()));
        let constant = |node: &Expr| match node.op {
            Op::Global(global) if let Binding::Value(value) = &walker.globals[global] => size(value),
            _ => program.value_of(node).map_or(0.0, size),
        };
        let compares = |node: &&Expr| {
            matches!(node.op, Op::Compare(_))
                || matches!(node.op, Op::Builtin(row) if matches!(row.fold, Some(Fold::Min | Fold::Max)))
        };
        let nodes = || functions.iter().flat_map(|&function| program.functions[function].body.nodes());
        let compared = nodes().filter(compares).flat_map(|node| node.args.iter().map(constant)).fold(0.0, f64::max);
        [nodes().map(constant).chain(values.iter().map(size)).fold(0.0, f64::max), compared]
    }
}

fn stage(filters: bool, function: &Value) -> Stage {
    if filters { Stage::Filter(function.clone()) } else { Stage::Map(function.clone()) }
}

/// The block, its stages and the globals.
type Unpacked = (Value, Vec<Stage>, Vec<Binding>);

/// A global that the recipe missed is unset, so it gives an error and never a wrong answer.
pub fn unpacked(walker: &Walker, recipe: &Value) -> Result<Option<Unpacked>> {
    let Some(parts) = recipe.as_sequence() else { return Ok(None) };
    let mut globals = vec![Binding::Unset; walker.globals.len()];
    for [global, is_die, value] in parts.get(2).sequence()?.items()?.as_chunks().0 {
        let die = value.as_closure().filter(|_| *is_die == Value::True);
        globals[global.to_count("")? as usize] =
            die.map_or(Binding::Value(value.clone()), |(die, _)| Binding::Die(die));
    }
    let stages =
        parts.get(1).sequence()?.items()?.chunks(2).map(|pair| stage(pair[0] == Value::True, &pair[1])).collect();
    Ok(Some((parts.get(0), stages, globals)))
}

/// A distribution, or `none` if that is out of reach.
pub fn ask(walker: &mut Walker, recipe: &Value, inquiry: Inquiry, function: &Value) -> Result<Value> {
    let Some((block, mut stages, mut globals)) = unpacked(walker, recipe)? else { return Ok(Value::None) };
    // The function reads the globals as they are now, so the two must agree on those that they share.
    for (global, now) in reach(walker, vec![function.clone()]).globals {
        if as_value(&std::mem::replace(&mut globals[global], now.clone()))
            .is_some_and(|then| Some(then) != as_value(&now))
        {
            return Ok(Value::None);
        }
    }
    stages.push(stage(inquiry == Inquiry::Filter, function));
    let question = match inquiry {
        Inquiry::Fraction => Question::Fraction,
        Inquiry::Chance => Question::Truth,
        Inquiry::Map | Inquiry::Filter => Question::Table,
    };
    let outer = (std::mem::replace(&mut walker.globals, globals), std::mem::take(&mut walker.solved));
    let answer = super::answer(walker, Query { block: &block, stages: &stages, question }, 0.25, None);
    (walker.globals, walker.solved) = outer;
    answer.or_else(|failure| {
        if failure.is_mistake() || failure.cause == Failure::OverBudget { Ok(Value::None) } else { Err(failure) }
    })
}
