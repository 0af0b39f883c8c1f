//! Generated programs, on which `exact` must equal plain enumeration under each plan, and `trials` must fall near it.
//! `DICE_PROGRAMS=100000` runs more of them.

mod crossings;
mod enumeration;
mod programs;
mod rows;

use super::exact::{self, Plan, Query, Question, Stage, Strategy};
use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Failure, Result, Signal};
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
use enumeration::{Enumeration, enumerate};
use std::cell::Cell;
use std::cmp::Ordering::{Greater, Less};
use std::collections::BTreeMap;

const TRIALS: i64 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    EqualFractions,
    /// The enumeration was cut short, and `exact` lies within its bounds.
    WithinBounds,
    /// The discrete engine refuses, and what `P` and `E` say, if anything, is near `trials`.
    Continuous,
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

/// What was derived from residuals must be what the table, which was stepped through, comes to.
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

/// Asks under these plans, and under each that one of them says would make a difference.
fn under_each_plan(walker: &mut Walker, query: Query, mut plans: Vec<Plan>, compare: &dyn Fn(Result<Value>, String)) {
    for at in 0.. {
        let Some(&plan) = plans.get(at) else { break };
        let (answer, mut rivals) = exact::by_plan(walker, query, plan);
        rivals.retain(|rival| !plans.contains(rival) && *rival != Plan::FLOOR);
        plans.extend(rivals);
        if !answer.as_ref().is_err_and(|failure| failure.is_past_a_limit() || failure.is(Signal::Unfit)) {
            compare(answer, format!("{:?} under {:?}", query.question, Vec::from_iter(plan.names())));
        }
    }
}

/// Every plan must give the same table, also the wary one, which leaves most built-ins to the walker.
fn compare_tables(walker: &mut Walker, block: &Value, table: &Result<Value>) {
    let with = |strategy| Plan::PLAIN.with(strategy);
    let plans = vec![with(Strategy::ByValue), with(Strategy::Stepwise).with(Strategy::Wary), Plan::FLOOR];
    let query = Query { block, stages: &[], question: Question::Table };
    let plans = [plans, exact::by_plan(walker, query, Plan::PLAIN).1].concat();
    under_each_plan(walker, query, plans, &|other, how| match (other, table) {
        (Ok(other), Ok(table)) => {
            let (other, table) = (other.as_distribution().unwrap(), table.as_distribution().unwrap());
            compare_with_own_table(other);
            for outcome in other.weights.outcomes().chain(table.weights.outcomes()) {
                assert!((chance_in(other, outcome) - chance_in(table, outcome)).abs() < 1e-14, "{how} on {outcome:?}");
            }
        }
        (other, _) => assert_eq!(other.is_ok(), table.is_ok(), "{how}: {:?}", other.err()),
    });
}

/// `E`, `P` and `prob` each go their own way, and must come to what the table says.
fn compare_figures(walker: &mut Walker, block: &Value, table: &Distribution) {
    let found = |answer: Result<Value>, how: &str| {
        answer.unwrap_or_else(|failure| panic!("only {how} fails: {}", failure.message))
    };
    if let Ok(mean) = table.mean() {
        under_each_plan(
            walker,
            Query { block, stages: &[], question: Question::Mean },
            vec![Plan::PLAIN],
            &|answer, how| {
                let answer = found(answer, &how);
                let Ok(answer) = answer.as_distribution().map_or(Ok(answer.clone()), Distribution::mean) else {
                    return;
                };
                let is_near = || {
                    (answer.to_f64().unwrap() - mean.to_f64().unwrap()).abs()
                        <= 1e-9 * (1.0 + mean.to_f64().unwrap().abs())
                };
                assert!(
                    compare(&answer, &mean).is_eq() || (answer.is_real() || mean.is_real()) && is_near(),
                    "{how}: {answer:?}, but {mean:?}"
                );
            },
        );
    }
    let outcomes: Vec<_> = table.weights.outcomes().take(6).collect();
    let outcome = outcomes[walker.world.settings.seed as usize % outcomes.len()];
    // A stage would call it.
    if outcome.kind() == Kind::Function {
        return;
    }
    let (is_truth, stages) = (table.weights.are_all(Kind::Boolean), [Stage::Map(outcome.clone())]);
    let expected = chance_in(table, if is_truth { &Value::True } else { outcome });
    let query = Query { block, stages: if is_truth { &[] } else { &stages }, question: Question::Truth };
    under_each_plan(walker, query, vec![Plan::PLAIN], &|answer, how| {
        let chance = chance_in(found(answer, &how).as_distribution().unwrap(), &Value::True);
        assert!(
            (chance - expected).abs() < 1e-12,
            "{how}: {outcome:?} has {chance} alone, but {expected} in the table"
        );
    });
}

fn simulated(walker: &mut Walker, block: &Value, trials: i64) -> Result<Value> {
    super::run(walker, Form::Trials, block, Some(&Value::Int(trials)))
}

/// Stands in for the engines, and runs all three on the outermost block.
fn cross_check(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    if walker.inside != Inside::Nothing {
        return super::run(walker, form, block, count);
    }
    let exact = exact::solve(walker, block, Question::Table, 1.0);
    assert!(!exact.as_ref().is_err_and(is_own_fault), "the second opinion disagrees");
    if !exact.as_ref().is_err_and(Diagnostic::is_past_a_limit) {
        compare_tables(walker, block, &exact);
    }
    let limit = walker.meter.allow(3_000_000)?;
    let listed = enumerate(walker, block, 80);
    walker.meter.restore(limit);
    let verdict = match (&exact, &listed) {
        (Err(failure), _) | (_, Err(failure)) if failure.is_past_a_limit() => Agreement::Undecided,
        (Err(failure), _) if failure.message.contains("cannot follow") => panic!("{}", failure.message),
        (Err(failure), _) if failure.cause == Failure::Continuous => {
            walker.inside = Inside::Nothing;
            let mean = held_against_trials(walker, Form::Expectation, block, None);
            assert!(!mean.is_err_and(|failure| is_own_fault(&failure)), "the second opinion disagrees");
            Agreement::Continuous
        }
        (Err(_), Err(_)) => Agreement::BothFail,
        (Err(_), Ok(listed)) if listed.outcomes.is_empty() && listed.unexplored.is_zero() => Agreement::BothFail,
        // The enumeration may have stopped short of the mistake.
        (Err(_), Ok(listed)) if ratio_to_f64(&listed.unexplored) > 0.001 => Agreement::Undecided,
        (Err(failure), Ok(listed)) if !listed.unexplored.is_zero() && failure.span.is_none() => Agreement::Undecided,
        (Err(failure), Ok(_)) => panic!("only `exact` fails: {}", failure.message),
        (Ok(_), Err(failure)) => panic!("only the enumeration fails: {}", failure.message),
        (Ok(exact), Ok(listed)) => {
            let exact = exact.as_distribution().unwrap();
            match simulated(walker, block, TRIALS) {
                Ok(simulated) => compare_with_trials(exact, simulated.as_distribution().unwrap()),
                Err(failure) => assert!(
                    failure.is_past_a_limit() || failure.message.contains("kept none"),
                    "only `trials` fails: {}",
                    failure.message
                ),
            }
            compare_with_own_table(exact);
            compare_figures(walker, block, exact);
            compare_with_enumeration(exact, listed)
        }
    };
    VERDICT.set(Some(verdict));
    Ok(Value::None)
}

fn is_own_fault(failure: &Diagnostic) -> bool {
    failure.message == super::audit::own_fault().message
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
        let simulated = simulated(walker, block, TRIALS);
        walker.meter.restore(limit);
        let Some(simulated) = simulated.as_ref().ok().and_then(Value::as_distribution) else { return Ok(answer) };
        HELD.set(HELD.get() + 1);
        match (answer.as_distribution(), simulated.mean_interval()) {
            (Some(exact), _) => compare_with_trials(exact, simulated),
            // Three times the width of the 95% interval is beyond all reasonable luck, unless a rare outcome came up
            // too seldom: Bernstein's second term allows for that. Trials that all agree may have missed it altogether.
            (None, Some((low, high))) if low < high => {
                let seen: Vec<f64> = simulated.weights.outcomes().filter_map(Value::as_f64).collect();
                let range = seen.first().zip(seen.last()).map_or(0.0, |(least, most)| most - least);
                let (answer, width) = (answer.to_f64()?, (high - low).max(2.0 * 28.0 / 3.0 * range / TRIALS as f64));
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

/// A crossing, with the functions that it may call.
pub(super) fn crossed(number: u64) -> String {
    programs::with_helpers(&crossings::program(number))
}

/// Runs the programs with these numbers, or as many as the environment asks for.
#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a long run is asked for, and reports, by hand")]
fn agree_on(usual: std::ops::Range<u64>, program: fn(u64) -> String) -> BTreeMap<Agreement, u64> {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let (first, count) =
        (usual.start + setting("DICE_FIRST_PROGRAM", 0), setting("DICE_PROGRAMS", usual.end - usual.start));
    let (mut verdicts, mut disagreements) = (BTreeMap::<Agreement, u64>::new(), 0);
    let run = || {
        for seed in first..first + count {
            match std::panic::catch_unwind(|| verdict_on(&program(seed), seed)) {
                Ok(verdict) => *verdicts.entry(verdict).or_default() += 1,
                Err(_) => (disagreements += 1, println!("program {seed}:\n{}", program(seed))).0,
            }
        }
    };
    on_large_stack(run).unwrap();
    println!("{verdicts:?}");
    assert_eq!(disagreements, 0);
    assert!(verdicts[&Agreement::EqualFractions] > count / 4, "too few programs are small enough to prove anything");
    verdicts
}

#[test]
fn the_engines_agree_on_random_programs() {
    agree_on(0..600, |seed| programs::with_helpers(&programs::program(seed)));
}

#[test]
fn the_engines_agree_on_every_pair_of_a_maker_a_reader_and_a_setting() {
    assert!(!agree_on(0..crossings::PAIRS, crossed).contains_key(&Agreement::NotRun));
}

#[test]
fn the_engines_agree_on_a_sample_of_the_triples() {
    agree_on(crossings::PAIRS..crossings::PAIRS + 600, crossed);
}

/// Stands in for the engines. A mean that is given must be what the outcomes add up to, far beyond where `exact` looks.
fn held_against_far_outcomes(walker: &mut Walker, _: Form, block: &Value, _: Option<&Value>) -> Result<Value> {
    let table = super::run(walker, Form::Exact, block, None).and_then(|table| table.as_distribution().unwrap().mean());
    let means = [super::run(walker, Form::Expectation, block, None), table];
    walker.inside = Inside::Exact;
    let listed = enumerate(walker, block, 1_100)?;
    let part = |(outcome, chance): (&Key, &RBig)| ratio_to_f64(&(outcome.0.as_number().unwrap().into_ratio() * chance));
    let total: f64 = listed.outcomes.iter().map(part).sum();
    for mean in means.iter().flatten().map(|mean| mean.to_f64().unwrap()) {
        assert!((mean - total).abs() <= 1e-9 * mean.abs(), "the mean is given as {mean}, but is {total} or more");
        HELD.set(HELD.get() + 1);
    }
    Ok(Value::None)
}

#[test]
fn a_mean_is_right_or_refused_however_far_out_its_payoff() {
    let held = |script: String| {
        let run = || {
            (run_with(&programs::with_helpers(&script), held_against_far_outcomes, Settings::with_seed(1)), HELD.take())
                .1
        };
        on_large_stack(|| std::panic::catch_unwind(run)).unwrap().unwrap_or_else(|_| panic!("in {script}"))
    };
    let given: usize = crossings::far_payoffs().map(held).sum();
    assert!(given > crossings::far_payoffs().count(), "only {given} means were given");
}
