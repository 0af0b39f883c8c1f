//! Random programs, on which `exact` must equal plain enumeration and `trials` must fall near it.
//!
//! The enumeration replays the walker die by die, so it shares no closed form and no analysis with `exact`.
//! `DICE_PROGRAMS=100000` runs more of them.

mod programs;
mod rows;

use super::exact::{self, Question, Strategy};
use super::replay::{Attempt, attempt};
use crate::chance::chooser::{Chooser, Grain, Request};
use crate::chance::odds::{Effort, Pass};
use crate::diagnostic::{Diagnostic, Failure, Result};
use crate::eval::{Experiments, Inside, Settings, Walker, World};
use crate::host::Silent;
use crate::ir::tree::Program;
use crate::resolve;
use crate::session::on_large_stack;
use crate::sources::Sources;
use crate::syntax;
use crate::syntax::ast::Form;
use crate::value::distribution::{Distribution, Method};
use crate::value::number::{ratio_to_f64, share};
use crate::value::{Key, Kind, Value, compare};
use dashu_ratio::RBig;
use std::cell::Cell;
use std::cmp::Ordering::{Greater, Less};
use std::collections::{BTreeMap, BinaryHeap};

const MOST_REPLAYS: usize = 1_500;
const TRIALS: i64 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    EqualFractions,
    /// The enumeration was cut short, and `exact` lies within its bounds.
    WithinBounds,
    BothFail,
    /// The resolver saw the mistake.
    NotRun,
    /// Too large for one of them.
    Undecided,
}

thread_local! {
    static VERDICT: Cell<Option<Agreement>> = const { Cell::new(None) };
    static HELD: Cell<usize> = const { Cell::new(0) };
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

fn compare_with_enumeration(exact: &Distribution, listed: &Enumeration) -> Agreement {
    let kept = listed.outcomes.values().fold(RBig::ZERO, |total, chance| total + chance);
    if listed.unexplored.is_zero() && exact.method == Method::Exact {
        let fraction = |weight: &dashu_int::UBig| RBig::from_parts(weight.clone().into(), exact.weights.total.clone());
        let actual: Vec<_> =
            exact.weights.entries.iter().map(|(value, weight)| (Key(value.clone()), fraction(weight))).collect();
        let expected: Vec<_> = listed.outcomes.iter().map(|(value, chance)| (value.clone(), chance / &kept)).collect();
        assert_eq!(actual, expected);
        return Agreement::EqualFractions;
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
    Agreement::WithinBounds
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

/// What was derived from tails must be what the table, which was stepped through, comes to.
fn compare_with_own_table(exact: &Distribution) {
    let Some(derived) = &exact.derived else { return };
    let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-9 * (1.0 + a.abs());
    for (figure, stepped) in [(&derived.mean, exact.weights.mean()), (&derived.variance, exact.weights.variance())] {
        let Some((figure, stepped)) = figure.as_ref().zip(stepped.ok()) else { continue };
        assert!(
            is_near(figure.to_f64().unwrap(), stepped.to_f64().unwrap()),
            "derived {figure:?}, but {:?}",
            stepped.to_f64()
        );
    }
    for (outcome, weight) in derived.head.iter() {
        assert!(is_near(share(weight, &derived.head.total), chance_in(exact, outcome)), "the fraction for {outcome:?}");
    }
    let is_within =
        |outcome, bound: &Option<Value>, side| bound.as_ref().is_none_or(|bound| compare(outcome, bound) != side);
    let numbers = || exact.weights.outcomes().filter(|outcome| outcome.kind() == Kind::Number);
    assert!(
        numbers()
            .all(|outcome| is_within(outcome, &derived.bounds[0], Less)
                && is_within(outcome, &derived.bounds[1], Greater))
    );
}

/// Every strategy must give the same, also the wary one, which leaves most built-ins to the walker.
fn compare_strategies(walker: &mut Walker, block: &Value, plain: &Result<Value>) {
    let none = Strategy::default();
    let strategies = [
        Strategy { has_labels: true, ..none },
        Strategy { is_ranked: true, is_itemwise: true, ..none },
        Strategy { is_by_value: true, ..none },
        Strategy { is_last_try: true, is_ragged: true, ..none },
        Strategy { is_stepwise: true, is_wary: true, ..none },
    ];
    for strategy in strategies {
        match (exact::race(walker, block, Question::Table, 1.0, strategy), plain) {
            (Err(ref failure), _) | (_, &Err(ref failure)) if is_past_a_limit(failure) => {}
            (Ok(other), Ok(plain)) => {
                let (other, plain) = (other.as_distribution().unwrap(), plain.as_distribution().unwrap());
                compare_with_own_table(other);
                for outcome in other.weights.outcomes().chain(plain.weights.outcomes()) {
                    assert!(
                        (chance_in(other, outcome) - chance_in(plain, outcome)).abs() < 1e-14,
                        "{strategy:?} on {outcome:?}"
                    );
                }
            }
            (other, _) => assert_eq!(other.is_ok(), plain.is_ok(), "{strategy:?}: {:?}", other.err()),
        }
    }
}

/// A mean that is added up term by term must be that of the table.
fn compare_means(walker: &mut Walker, block: &Value, table: &Distribution) {
    let Some(mean) = table.weights.mean().ok().filter(|_| table.method == Method::Exact) else { return };
    match exact::race(walker, block, Question::Mean, 1.0, Strategy { is_termwise: true, ..Strategy::default() }) {
        Ok(found) => {
            let found = found.as_distribution().map_or(found.clone(), |table| table.mean().unwrap());
            assert!(compare(&found, &mean).is_eq(), "term by term {found:?}, but {mean:?}");
        }
        Err(failure) => assert!(is_past_a_limit(&failure), "only the mean fails: {}", failure.message),
    }
}

/// A single chance, for which tails are blurred, must be that of the table.
fn compare_chances(walker: &mut Walker, block: &Value, table: &Distribution) {
    let outcomes: Vec<_> = table.weights.outcomes().take(6).collect();
    for (strategy, outcome) in [(Strategy::default(), 0), (Strategy { is_ragged: true, ..Strategy::default() }, 5)] {
        let outcome = outcomes[outcome % outcomes.len()];
        match exact::race(walker, block, Question::PassesRarely(outcome), 1.0, strategy) {
            Ok(found) => {
                let Some(found) = found.as_distribution() else { continue };
                let (found, expected) = (chance_in(found, &Value::True), chance_in(table, outcome));
                assert!((found - expected).abs() < 1e-12, "{outcome:?} has {found} alone, but {expected} in the table");
            }
            Err(failure) => assert!(is_past_a_limit(&failure), "only one chance fails: {}", failure.message),
        }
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
    compare_strategies(walker, block, &exact);
    walker.inside = Inside::Exact;
    let limit = walker.meter.allow(3_000_000)?;
    let listed = enumerate(walker, block);
    walker.meter.restore(limit);
    let verdict = match (&exact, &listed) {
        (Err(failure), _) | (_, Err(failure)) if is_past_a_limit(failure) => Agreement::Undecided,
        (Err(failure), _) if failure.message.contains("cannot follow") => panic!("{}", failure.message),
        (Err(_), Err(_)) => Agreement::BothFail,
        (Err(_), Ok(listed)) if listed.outcomes.is_empty() && listed.unexplored.is_zero() => Agreement::BothFail,
        (Err(_), Ok(listed)) if !listed.unexplored.is_zero() => Agreement::Undecided,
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
            compare_with_own_table(exact);
            compare_means(walker, block, exact);
            compare_chances(walker, block, exact);
            compare_with_enumeration(exact, listed)
        }
    };
    VERDICT.set(Some(verdict));
    Ok(Value::None)
}

fn verdict_on(script: &str, seed: u64) -> Agreement {
    let ran = run_with(script, cross_check, Settings { budget: 0.004, ..Settings::with_seed(seed) });
    ran.map_or(Agreement::NotRun, |result| result.map(|_| VERDICT.take().unwrap()).unwrap())
}

/// `None` if the script is refused before it runs.
pub(super) fn run_with(script: &str, experiments: Experiments, settings: Settings) -> Option<Result<Value>> {
    let (mut sources, mut program) = (Sources::default(), Program::default());
    let source = sources.add("random.dice", script).unwrap();
    let (statements, mut errors) = syntax::parse(source);
    let entry = resolve::resolve(&statements, source, &mut program);
    errors.extend(entry.diagnostics.into_iter().filter(|found| !found.is_warning()));
    let settings = Settings { threads: Some(1), ..settings };
    let world = World { program: &program, sources: &sources, host: &Silent, settings: &settings, experiments };
    let mut walker = Walker::new(&world, Vec::new(), Chooser::seeded(settings.seed));
    errors.is_empty().then(|| walker.in_frame(&Value::Function(entry.main as u64), Walker::body))
}

/// Stands in for the engines, and simulates each outermost `exact`, `P` and `E` as well.
fn held_against_trials(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    let answer = super::run(walker, form, block, count)?;
    if walker.inside == Inside::Nothing && count.is_none() && form != Form::Tree {
        let limit = walker.meter.allow(10_000_000)?;
        let simulated = super::run(walker, Form::Trials, block, Some(&Value::Int(TRIALS)));
        walker.meter.restore(limit);
        let Some(simulated) = simulated.as_ref().ok().and_then(Value::as_distribution) else { return Ok(answer) };
        HELD.set(HELD.get() + 1);
        match (answer.as_distribution(), simulated.mean_interval()) {
            (Some(exact), _) => compare_with_trials(exact, simulated),
            // Three times the width of the 95% interval is beyond all reasonable luck. Trials that all agree may have
            // missed something rare.
            (None, Some((low, high))) if low < high => {
                let (answer, width) = (answer.to_f64()?, high - low);
                assert!(
                    (low - width..=high + width).contains(&answer),
                    "exactly {answer}, but simulated {low} to {high}"
                );
            }
            _ => {}
        }
    }
    Ok(answer)
}

#[test]
#[expect(clippy::disallowed_methods, reason = "the scripts are files")]
fn the_exact_answers_of_the_test_scripts_agree_with_trials() {
    let listed =
        |folder: std::path::PathBuf| std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut held = 0;
    for path in listed(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scripts").into()).flat_map(listed) {
        let script = std::fs::read_to_string(&path).unwrap_or_default();
        let asks = ["exact", "P(", "E(", "P {", "E {"].iter().any(|word| script.contains(word));
        if path.extension().is_some_and(|extension| extension == "dice") && asks && !script.contains("#!") {
            let run = || {
                std::panic::catch_unwind(|| {
                    (run_with(&script, held_against_trials, Settings::with_seed(1)), HELD.take()).1
                })
            };
            held += on_large_stack(run).unwrap().unwrap_or_else(|_| panic!("in {}", path.display()));
        }
    }
    assert!(held > 100, "only {held} experiments were compared");
}

#[test]
#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a long run is asked for, and reports, by hand")]
fn the_engines_agree_on_random_programs() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let (first, count): (u64, u64) = (setting("DICE_FIRST_PROGRAM", 0), setting("DICE_PROGRAMS", 600));
    let mut verdicts = BTreeMap::<Agreement, u64>::new();
    let mut disagreements = Vec::new();
    for seed in first..first + count {
        let script = programs::program(seed);
        let verdict = on_large_stack(|| std::panic::catch_unwind(|| verdict_on(&script, seed))).unwrap();
        match verdict {
            Ok(verdict) => *verdicts.entry(verdict).or_default() += 1,
            Err(_) => disagreements.push(format!("program {seed}:\n{}", &script[programs::PRELUDE.len()..])),
        }
    }
    println!("{verdicts:?}");
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(verdicts[&Agreement::EqualFractions] > count / 3, "too few programs are small enough to prove anything");
}
