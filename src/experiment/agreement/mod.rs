//! Random programs, on which `exact` must equal plain enumeration and `trials` must fall near it.
//!
//! The enumeration replays the walker die by die, so it shares no closed form and no analysis with `exact`.
//! `DICE_PROGRAMS=100000` runs more of them.

mod programs;

use super::replay::{Attempt, attempt};
use crate::chance::chooser::{Chooser, Grain, Request};
use crate::chance::odds::{Effort, Pass};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::eval::{Inside, Settings, Walker, World};
use crate::host::{Event, Frontend};
use crate::ir::tree::Program;
use crate::resolve;
use crate::session::on_large_stack;
use crate::sources::Sources;
use crate::syntax;
use crate::syntax::ast::Form;
use crate::value::distribution::{Distribution, Method};
use crate::value::number::{ratio_to_f64, share};
use crate::value::{Key, Value};
use dashu_ratio::RBig;
use std::cell::Cell;
use std::collections::{BTreeMap, BinaryHeap};

const MOST_REPLAYS: usize = 6_000;
const TRIALS: i64 = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    EqualFractions,
    /// The enumeration was cut short, and `exact` lies within its bounds.
    WithinBounds,
    BothFail,
    /// Too large for one of them.
    Undecided,
}

thread_local! {
    static VERDICT: Cell<Option<Verdict>> = const { Cell::new(None) };
}

struct Silent;

impl Frontend for Silent {
    fn emit(&self, _: Event) -> Result<()> {
        Ok(())
    }
    fn input(&self, _: &str) -> Result<String> {
        unreachable!("the programs read nothing")
    }
    fn read_file(&self, _: &str) -> Result<Vec<u8>> {
        unreachable!("the programs read nothing")
    }
    fn check_in(&self) -> Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Enumeration {
    outcomes: BTreeMap<Key, RBig>,
    unexplored: RBig,
}

/// Likeliest runs first.
fn enumerate(walker: &mut Walker, block: &Value) -> Result<Enumeration> {
    let (mut found, mut scripts) = (Enumeration::default(), vec![Vec::new()]);
    let mut queue = BinaryHeap::from([(RBig::ONE, 0)]);
    for _ in 0..MOST_REPLAYS {
        let Some((chance, index)) = queue.pop() else { break };
        let script = std::mem::take(&mut scripts[index]);
        match attempt(walker, Grain::Die, &script, |walker| walker.in_frame(block, Walker::body))? {
            Attempt::Ended(None) => {}
            Attempt::Ended(Some(value)) => *found.outcomes.entry(Key(value)).or_default() += chance,
            Attempt::Needs(choice) => {
                let Request::Source(source) = choice.request else { unreachable!("calls are looked into") };
                let odds = source.odds(&mut Effort { meter: &mut walker.meter, pass: &mut Pass::new(80, 1.0) })?;
                for (value, weight) in odds.weights {
                    queue.push((&chance * RBig::from_parts(weight.into(), odds.denominator.clone()), scripts.len()));
                    scripts.push([&script[..], &[value]].concat());
                }
            }
        }
    }
    found.unexplored = queue.into_iter().fold(RBig::ZERO, |total, (chance, _)| total + chance);
    Ok(found)
}

fn chance_in(distribution: &Distribution, outcome: &Value) -> f64 {
    distribution.weights.weight_of(outcome).map_or(0.0, |weight| share(weight, &distribution.weights.total))
}

fn compare_with_enumeration(exact: &Distribution, listed: &Enumeration) -> Verdict {
    let kept = listed.outcomes.values().fold(RBig::ZERO, |total, chance| total + chance);
    if listed.unexplored.is_zero() && exact.method == Method::Exact {
        let fraction = |weight: &dashu_int::UBig| RBig::from_parts(weight.clone().into(), exact.weights.total.clone());
        let actual: Vec<_> =
            exact.weights.entries.iter().map(|(value, weight)| (Key(value.clone()), fraction(weight))).collect();
        let expected: Vec<_> = listed.outcomes.iter().map(|(value, chance)| (value.clone(), chance / &kept)).collect();
        assert_eq!(actual, expected);
        return Verdict::EqualFractions;
    }
    let (most_kept, unexplored) = (ratio_to_f64(&(kept + &listed.unexplored)), ratio_to_f64(&listed.unexplored));
    for outcome in exact.weights.outcomes().chain(listed.outcomes.keys().map(|key| &key.0)) {
        let seen = listed.outcomes.get(&Key(outcome.clone())).map_or(0.0, ratio_to_f64);
        let bounds = seen / most_kept - 1e-12..=(seen + unexplored) / most_kept + 1e-12;
        assert!(
            bounds.contains(&chance_in(exact, outcome)),
            "{outcome:?}: {} is not in {bounds:?}",
            chance_in(exact, outcome)
        );
    }
    Verdict::WithinBounds
}

/// Bernstein's inequality, set so that a right sampler fails one comparison in 1e12.
fn compare_with_trials(exact: &Distribution, simulated: &Distribution) {
    let runs = simulated.kept().unwrap();
    for outcome in exact.weights.outcomes().chain(simulated.weights.outcomes()) {
        let (chance, estimate) = (chance_in(exact, outcome), chance_in(simulated, outcome));
        let allowed = (2.0 * 28.0 * chance * (1.0 - chance) / runs).sqrt() + 2.0 * 28.0 / 3.0 / runs;
        assert!(
            chance > 0.0 && (estimate - chance).abs() <= allowed,
            "{outcome:?}: exactly {chance}, but simulated {estimate}"
        );
    }
}

fn is_past_a_limit(failure: &Diagnostic) -> bool {
    failure.cause == Failure::OverBudget || failure.notes.iter().any(|note| note.starts_with("the limit"))
}

/// Stands in for the engines, and runs all three on the outermost block.
fn cross_check(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    if walker.inside != Inside::Nothing {
        return super::run(walker, form, block, count);
    }
    let exact = super::run(walker, Form::Exact, block, None);
    walker.inside = Inside::Exact;
    let limit = walker.meter.allow(20_000_000);
    let listed = enumerate(walker, block);
    walker.meter.restore(limit);
    let verdict = match (&exact, &listed) {
        (Err(failure), _) | (_, Err(failure)) if is_past_a_limit(failure) => Verdict::Undecided,
        (Err(_), Err(_)) => Verdict::BothFail,
        (Err(_), Ok(listed)) if listed.outcomes.is_empty() && listed.unexplored.is_zero() => Verdict::BothFail,
        (Err(_), Ok(listed)) if !listed.unexplored.is_zero() => Verdict::Undecided,
        (Err(failure), Ok(_)) => panic!("only `exact` fails: {}", failure.message),
        (Ok(_), Err(failure)) => panic!("only the enumeration fails: {}", failure.message),
        (Ok(exact), Ok(listed)) => {
            let exact = exact.as_distribution().unwrap();
            match super::run(walker, Form::Trials, block, Some(&Value::Int(TRIALS))) {
                Ok(simulated) => compare_with_trials(exact, simulated.as_distribution().unwrap()),
                Err(failure) => {
                    assert!(
                        is_past_a_limit(&failure) || failure.message.contains("kept none"),
                        "only `trials` fails: {}",
                        failure.message
                    )
                }
            }
            compare_with_enumeration(exact, listed)
        }
    };
    VERDICT.set(Some(verdict));
    Ok(Value::None)
}

fn verdict_on(script: &str, seed: u64) -> Verdict {
    let (mut sources, mut program) = (Sources::default(), Program::default());
    let source = sources.add("random.dice", script).unwrap();
    let (statements, mut errors) = syntax::parse(source);
    let entry = resolve::resolve(&statements, source, &mut program);
    errors.extend(entry.diagnostics.into_iter().filter(|found| !found.is_warning()));
    assert!(errors.is_empty(), "the generator wrote a mistake: {}", errors[0].message);
    let settings = Settings { threads: Some(1), budget: 0.03, ..Settings::with_seed(seed) };
    let world =
        World { program: &program, sources: &sources, host: &Silent, settings: &settings, experiments: cross_check };
    Walker::new(&world, Vec::new(), Chooser::seeded(seed))
        .in_frame(&Value::Function(entry.main as u64), Walker::body)
        .unwrap();
    VERDICT.take().unwrap()
}

#[test]
#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a long run is asked for, and reports, by hand")]
fn the_engines_agree_on_random_programs() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let (first, count): (u64, u64) = (setting("DICE_FIRST_PROGRAM", 0), setting("DICE_PROGRAMS", 2_000));
    let mut verdicts = BTreeMap::<Verdict, u64>::new();
    for seed in first..first + count {
        let script = programs::program(seed);
        let verdict = on_large_stack(|| std::panic::catch_unwind(|| verdict_on(&script, seed))).unwrap();
        *verdicts.entry(verdict.unwrap_or_else(|_| panic!("program {seed}:\n{script}"))).or_default() += 1;
    }
    println!("{verdicts:?}");
    assert!(verdicts[&Verdict::EqualFractions] > count / 2, "too few programs are small enough to prove anything");
}
