//! What each step still needs of each register: nothing, its items in any order, or all of it. Runs backwards to a
//! fixed point, as liveness does, and through calls.
//!
//! In `let xs = rolls(9, d6); max(filter(xs, is_odd))`, `max` needs only the items, and so `filter` needs only those
//! of `xs`. It can be kept sorted, and has 2,002 values and not ten million.

use super::gains::Gain;
use super::steps::{self, Needs, Step};
use crate::diagnostic::{Result, Span};
use crate::eval::Walker;
use crate::experiment::exact::code::Code;
use crate::ir::tree::FunctionId;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Demand {
    Nothing,
    Items,
    Order,
}

pub struct Routine {
    pub steps: Vec<Step>,
    pub registers: usize,
    /// Before each step, if only the items of the result are needed, and if all of it is.
    demands: [Vec<Vec<Demand>>; 2],
    /// Whether those hold only if a speculative step is taken, here or in a call. The walker would not take it.
    pub speculates: bool,
}

impl Routine {
    pub fn before(&self, step: usize, result: Demand) -> &[Demand] {
        &self.demands[(result == Demand::Order) as usize][step]
    }
}

#[derive(Default)]
pub struct Routines {
    known: FxHashMap<FunctionId, Rc<Routine>>,
    /// The code that reads an order, though it seemed not to.
    pub ordered: Vec<Span>,
}

impl std::ops::Index<FunctionId> for Routines {
    type Output = Rc<Routine>;
    fn index(&self, function: FunctionId) -> &Rc<Routine> {
        &self.known[&function]
    }
}

impl Routines {
    pub fn with_order_at(&self, site: Span) -> Routines {
        Routines { ordered: [&self.ordered[..], &[site]].concat(), ..Routines::default() }
    }

    pub fn speculates(&self, function: FunctionId) -> bool {
        self.known.get(&function).is_some_and(|routine| routine.speculates)
    }

    /// Adds a function, and all those that it hands something to.
    pub fn add<'a>(&mut self, walker: &mut Walker<'a>, code: &mut Code<'a>, function: FunctionId) -> Result<()> {
        let (mut new, mut waiting) = (Vec::<(FunctionId, Routine)>::new(), vec![function]);
        while let Some(function) = waiting.pop() {
            if self.known.contains_key(&function) || new.iter().any(|(known, _)| *known == function) {
                continue;
            }
            let lowered = code.function(walker, function);
            let (steps, registers) = steps::flattened(walker, function, &lowered.body, &self.ordered);
            walker.meter.spend((steps.len() * (20 + registers)) as u64)?;
            for step in &steps {
                let Step::Apply(_, action) = step else { continue };
                waiting.extend(action.arguments.iter().filter_map(|(needs, _)| match needs {
                    Needs::Parameter(callee, _) | Needs::Capture(callee, _) => Some(*callee),
                    _ => None,
                }));
            }
            let demands = [(); 2].map(|()| vec![vec![Demand::Nothing; registers]; steps.len()]);
            new.push((function, Routine { steps, registers, demands, speculates: false }));
        }
        let mut has_changed = !new.is_empty();
        while std::mem::take(&mut has_changed) {
            for (which, result) in
                (0..new.len()).rev().flat_map(|which| [(which, Demand::Items), (which, Demand::Order)])
            {
                walker.meter.spend((new[which].1.steps.len() * (4 + new[which].1.registers / 8)) as u64)?;
                for step in (0..new[which].1.steps.len()).rev() {
                    let routine =
                        |id| new.iter().find(|(own, _)| *own == id).map_or_else(|| &*self.known[&id], |(_, it)| it);
                    let found = before(&new[which].1, step, result, &routine);
                    let speculates = new[which].1.speculates || is_speculative(&new[which].1.steps[step], &routine);
                    has_changed |= std::mem::replace(&mut new[which].1.speculates, speculates) != speculates;
                    let known = &mut new[which].1.demands[(result == Demand::Order) as usize][step];
                    has_changed |= std::mem::replace(known, found) != *known;
                }
            }
        }
        self.known.extend(new.into_iter().map(|(function, routine)| (function, Rc::new(routine))));
        Ok(())
    }
}

fn is_speculative<'r>(step: &Step, routines: &dyn Fn(FunctionId) -> &'r Routine) -> bool {
    let calls_one =
        |(needs, _): &(Needs, _)| matches!(*needs, Needs::Parameter(callee, _) if routines(callee).speculates);
    match step {
        Step::Apply(_, action) => action.is_speculative || action.arguments.iter().any(calls_one),
        Step::Next(.., Some(gains)) => gains.iter().any(|(_, gain)| *gain != Gain::Results),
        _ => matches!(step, Step::TryOrders),
    }
}

fn before<'r>(
    routine: &Routine,
    step: usize,
    result: Demand,
    routines: &dyn Fn(FunctionId) -> &'r Routine,
) -> Vec<Demand> {
    let at = |step: usize| routine.before(step, result);
    let mut demands = match routine.steps[step] {
        Step::Return(_) | Step::Reject => vec![Demand::Nothing; routine.registers],
        Step::Jump(to) => at(to).to_vec(),
        Step::Unless(_, to, _) | Step::Next(_, to, ..) | Step::Countdown(_, to, _) => {
            at(to).iter().zip(at(step + 1)).map(|(a, b)| *a.max(b)).collect()
        }
        _ => at(step + 1).to_vec(),
    };
    match routine.steps[step] {
        Step::Load(to, _) => demands[to] = Demand::Nothing,
        Step::Copy { to, from } => {
            demands[from] = std::mem::replace(&mut demands[to], Demand::Nothing).max(demands[from])
        }
        Step::Apply(first, ref action) => {
            let wanted = std::mem::replace(&mut demands[first], Demand::Nothing).max(Demand::Items);
            for ((needs, _), demand) in action.arguments.iter().zip(&mut demands[first..]) {
                *demand = Demand::Items.max(match *needs {
                    Needs::Order => Demand::Order,
                    Needs::Items => Demand::Items,
                    Needs::AsResult => wanted,
                    Needs::Parameter(callee, slot) => routines(callee).before(0, wanted)[slot],
                    Needs::Capture(function, _) if routines(function).speculates => Demand::Order,
                    Needs::Capture(function, slot) => routines(function).before(0, Demand::Order)[slot],
                });
            }
        }
        Step::Next(rest, .., ref gains) => {
            let lists = gains.iter().flatten().filter(|(_, gain)| matches!(gain, Gain::Results | Gain::Items));
            let least = if gains.is_some() { Demand::Items } else { Demand::Order };
            let wanted = lists.map(|&(list, _)| demands[list]).fold(least, Demand::max);
            (demands[rest], demands[rest + 1]) = (wanted, Demand::Nothing)
        }
        Step::Unless(read, ..) | Step::Countdown(read, ..) => demands[read] = Demand::Order,
        Step::Return(value) => demands[value] = result,
        Step::Jump(_) | Step::Reject | Step::TryOrders => {}
    }
    demands
}
