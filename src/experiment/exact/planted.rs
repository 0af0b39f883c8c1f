//! Plants faults in the engine, to see how many of them the second opinion catches.

use super::gates::{Operation, Reducer};
use super::{Plan, Query, Question, by_plan};
use crate::diagnostic::Result;
use crate::eval::{Inside, Settings, Walker};
use crate::experiment::agreement::{crossed, run_with};
use crate::session::on_large_stack;
use crate::syntax::ast::{Comparison, Form, Operator};
use crate::value::Value;
use crate::value::number::share;
use std::cell::{Cell, RefCell};

/// What a gate should do, and what it does instead.
const FAULTS: [(Operation, Operation); 8] = [
    (Operation::Compare(Comparison::Greater), Operation::Compare(Comparison::AtLeast)),
    (Operation::Compare(Comparison::Less), Operation::Compare(Comparison::AtMost)),
    (Operation::Compare(Comparison::Equal), Operation::Compare(Comparison::AtLeast)),
    (Operation::Reduce(Reducer::Max), Operation::Reduce(Reducer::Min)),
    (Operation::Reduce(Reducer::Add), Operation::Reduce(Reducer::Max)),
    (Operation::Reduce(Reducer::Or), Operation::Reduce(Reducer::And)),
    (Operation::Binary(Operator::Multiply), Operation::Binary(Operator::Add)),
    (Operation::Binary(Operator::Subtract), Operation::Binary(Operator::Add)),
];

thread_local! {
    /// The fault, and how many gates of its kind are spared before the one that has it.
    static PLANTED: Cell<Option<(usize, isize)>> = const { Cell::new(None) };
    /// For each fault that changed an answer: the most by which a chance was off, and whether it was caught.
    static FOUND: RefCell<Vec<(f64, bool)>> = const { RefCell::new(Vec::new()) };
}

pub fn in_place_of(operation: Operation) -> Operation {
    let Some((fault, spared)) = PLANTED.get().filter(|(fault, _)| FAULTS[*fault].0 == operation) else {
        return operation;
    };
    PLANTED.set(Some((fault, spared - 1)));
    if spared == 0 { FAULTS[fault].1 } else { operation }
}

fn with_each_fault(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    if walker.inside != Inside::Nothing {
        return crate::experiment::run(walker, form, block, count);
    }
    let query = Query { block, stages: &[], question: Question::Table };
    let right = by_plan(walker, query, Plan::PLAIN).0?;
    for planted in (0..FAULTS.len()).flat_map(|fault| [Some((fault, 0)), Some((fault, 2))]) {
        PLANTED.set(planted);
        let Ok(wrong) = by_plan(walker, query, Plan::PLAIN).0 else { continue };
        let tables = [&right, &wrong].map(|table| &table.as_distribution().unwrap().weights);
        let chances = |outcome| tables.map(|table| table.weight_of(outcome).map_or(0.0, |it| share(it, &table.total)));
        let off = tables
            .iter()
            .flat_map(|table| table.outcomes())
            .map(chances)
            .fold(0.0, |most, [a, b]| (a - b).abs().max(most));
        if off > 1e-9 {
            PLANTED.set(planted);
            walker.times_asked.clear();
            let shown = super::answer(walker, query, 1.0);
            FOUND.with_borrow_mut(|found| found.push((off, !shown.is_ok_and(|shown| shown == wrong))));
        }
    }
    Ok(Value::None)
}

#[test]
#[expect(clippy::print_stdout, reason = "the docs quote the shares")]
fn the_second_opinion_catches_most_planted_faults() {
    let mut found = Vec::new();
    for number in 0..200 {
        let run = || {
            (
                run_with(
                    &crossed(1_000_000 + number),
                    with_each_fault,
                    Settings { budget: 0.004, ..Settings::with_seed(1) },
                ),
                FOUND.take(),
            )
                .1
        };
        found.extend(on_large_stack(run).unwrap());
    }
    let caught = |least: f64| {
        let large = Vec::from_iter(found.iter().filter(|(off, _)| *off >= least));
        let caught = large.iter().filter(|(_, is_caught)| *is_caught).count();
        println!("off by {least} or more: {caught} of {} caught", large.len());
        caught as f64 / large.len() as f64
    };
    // At 256 trials, an error of 0.2 is 20 in evidence, and so is all but sure to be looked into.
    assert!([caught(0.0) > 0.7, caught(0.05) > 0.8, caught(0.2) > 0.97] == [true; 3]);
}
