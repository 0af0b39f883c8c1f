//! Batches against the walker. With one seed, both give the same result trial by trial, the same output and the
//! same first error. `DICE_PROGRAMS=100000` runs more random programs.

mod programs;

use super::{Batcher, Pace};
use crate::chance::chooser::Chooser;
use crate::diagnostic::{Diagnostic, Result, Signal};
use crate::eval::{Inside, Settings, Walker, World};
use crate::experiment::tally::Tally;
use crate::experiment::trials::Simulation;
use crate::host::{Event, Frontend};
use crate::ir::tree::Program;
use crate::session::on_large_stack;
use crate::sources::Sources;
use crate::syntax::ast::Form;
use crate::value::format::brief;
use crate::value::{Value, sort_order};
use crate::{experiment, resolve, syntax};
use std::cell::Cell;
use std::sync::Mutex;

thread_local! {
    /// How many trials ran in batches, and how many in all.
    static SHARE: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

#[derive(Default)]
struct Transcript(Mutex<Vec<String>>);

impl Frontend for Transcript {
    fn emit(&self, event: Event) -> Result<()> {
        self.0.lock().unwrap().push(if let Event::Text(line) = event { line } else { "something shown".into() });
        Ok(())
    }
    fn warn(&self, warning: &Diagnostic, _: &Sources) {
        self.0.lock().unwrap().push(warning.message.clone());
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

/// Runs `inside` on a fresh walker, and gives what that printed as well.
fn recorded<T>(walker: &Walker, inside: impl FnOnce(&mut Walker) -> T) -> (T, Vec<String>) {
    let host = Transcript::default();
    let world = World { host: &host, experiments: experiment::run, ..*walker.world };
    let mut fresh = Walker::new(&world, walker.globals.clone(), Chooser::seeded(0));
    fresh.inside = Inside::Trials;
    (inside(&mut fresh), std::mem::take(&mut host.0.lock().unwrap()))
}

fn compare_engines(walker: &mut Walker, form: Form, block: &Value, count: Option<&Value>) -> Result<Value> {
    let (Form::Trials, Some(&Value::Int(runs))) = (form, count) else {
        return experiment::run(walker, form, block, count);
    };
    let (seed, runs) = (walker.world.settings.seed, runs as u64);
    // With this much credit, a batch is not given up merely for being slow.
    let pace = Pace { lanes: 250, most_lanes: 250, work_of_trial: 100, credit: 1 << 40 };
    let mut batcher = Batcher::new(pace);
    for first in (0..runs).step_by(pace.lanes as usize) {
        let trials = first..runs.min(first + pace.lanes);
        if batcher.pace().is_none() {
            batcher = Batcher::new(pace);
        }
        let (outcomes, output) = recorded(walker, |walker| batcher.run(walker, block, seed, trials.clone()));
        let outcomes = outcomes?;
        assert_eq!(output, [""; 0], "a batch prints nothing");
        let batched = trials.clone().filter(|trial| !outcomes.deferred.contains(trial));
        SHARE.set((SHARE.get().0 + batched.clone().count() as u64, SHARE.get().1 + trials.end - first));
        let ((), output) = recorded(walker, |walker| {
            for trial in batched {
                walker.chooser.start_trial(seed, trial);
                let lane = (trial - first) as usize;
                let found =
                    outcomes.kept.has(lane).then(|| outcomes.values.value(lane, &batcher.learned.dictionary).unwrap());
                match (walker.in_frame(block, Walker::body), found) {
                    (Ok(wanted), Some(found)) if sort_order(&wanted, &found).is_eq() => {}
                    (Err(stop), None) if stop.is(Signal::Rejected) => {}
                    (wanted, found) => panic!(
                        "trial {trial}: the walker gives {:?}, and the batch {:?}",
                        wanted.map(|value| shown(&value)),
                        found.map(|value| shown(&value))
                    ),
                }
            }
        });
        assert_eq!(output, [""; 0], "a trial that prints or warns is deferred");
    }
    let [plain, batched] = [None, Some(Batcher::new(pace))].map(|mut batcher| {
        recorded(walker, |walker| {
            let (simulation, mut tally) =
                (Simulation { block, seed, runs, is_outermost: true, pace: None }, Tally::default());
            let result = simulation.run_some(walker, &mut batcher, 0..runs, &mut tally);
            let entries = |tally: Tally| {
                tally.into_weights().iter().map(|(value, times)| (brief(value), times.clone())).collect::<Vec<_>>()
            };
            result.map(|()| entries(tally)).map_err(|error| format!("{error:?}"))
        })
    });
    assert_eq!(plain, batched);
    Ok(Value::None)
}

fn shown(value: &Value) -> Vec<String> {
    value.as_sequence().map_or(vec![brief(value)], |items| items.iter().map(|item| brief(&item)).collect())
}

/// The share of the trials that ran in batches, or `None` if the script is refused before it runs.
fn agreed_share(script: &str, seed: u64) -> Option<f64> {
    let run = || {
        let (mut sources, mut program) = (Sources::default(), Program::default());
        let source = sources.add("random.dice", script).unwrap();
        let (statements, errors) = syntax::parse(source);
        assert!(errors.is_empty(), "{}", errors[0].message);
        let entry = resolve::resolve(&statements, source, &mut program);
        entry.diagnostics.iter().all(Diagnostic::is_warning).then_some(())?;
        let (settings, host) = (Settings { threads: Some(1), ..Settings::with_seed(seed) }, Transcript::default());
        let world = World {
            program: &program,
            sources: &sources,
            host: &host,
            settings: &settings,
            experiments: compare_engines,
        };
        let main = Value::Function(entry.main as u64);
        Walker::new(&world, Vec::new(), Chooser::seeded(seed)).in_frame(&main, Walker::body).unwrap();
        let (batched, all) = SHARE.take();
        Some(batched as f64 / all as f64)
    };
    on_large_stack(|| std::panic::catch_unwind(run)).unwrap().unwrap_or_else(|_| panic!("program {seed}:\n{script}"))
}

#[test]
#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "a long run is asked for, and reports, by hand")]
fn batches_agree_with_the_walker_on_random_programs() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |number| number.parse().unwrap());
    let (first, count): (u64, u64) = (setting("DICE_FIRST_PROGRAM", 0), setting("DICE_PROGRAMS", 300));
    let shares = (first..first + count).filter_map(|seed| agreed_share(&programs::program(seed), seed));
    let share = shares.sum::<f64>() / count as f64;
    println!("{:.0}% of the trials ran in batches", 100.0 * share);
    assert!(share > 0.5, "too few trials ran in batches to prove anything");
}

#[test]
fn everyday_experiments_run_wholly_in_batches() {
    for block in [
        "let purse = $20; while $0 < purse < $25 { purse += if chance(18/38) { $5 } else { -$5 } }; purse",
        "let car = d3; let opened = choose(without(1..3, [car, 1])); first(without(1..3, [1, opened])) == car",
        "let hand = draw(deck(), 5); [sort(values(counts(map(hand, rank)))), len(unique(map(hand, suit)))]",
        "let seen = []; let n = 0; while len(seen) < 10 { let x = d10; n += 1; if x not in seen { seen += [x] } }; n",
        "let total = 0; let n = 0; while total < 1 { total += uniform(0, 1); n += 1 }; n",
        "let seen = flips(3); while not ends_with(seen, HHT) and len(seen) < 30 { seen += coin }; seen",
        "let tally = [0] * 6; repeat 20 { tally[d6] += 1 }; given tally[1] > 2; max(tally)",
        "let m = [:]; repeat 4 { let x = d3; m[x] = get(m, x, 0) + 1 }; m",
        "let t = \"\"; repeat 30 { t += choose(\"ACGT\") }; [\"GAT\" in t, t[-3], last(t, 2), len(t)]",
        "let xs = []; while len(xs) < 3 or not (xs[-3] < xs[-2] < xs[-1]) { xs += [d6] }; [len(xs), xs[1], d6]",
        "let x = 1; repeat 70 { x *= d3 }; x",
        "sum(map(rolls(3, 4d6kh3), x => (x - 10) // 2)) / 3 + 2d6!",
    ] {
        assert_eq!(agreed_share(&format!("trials 500 {{ {block} }}"), 1), Some(1.0), "{block}");
    }
}

#[test]
fn a_trial_without_end_does_not_hide_an_earlier_error() {
    let script = "trials 500 { let x = d1000; while x == 1000 or x % 50 == 0 { x = 1000 }; 1 / 0 }";
    assert_eq!(agreed_share(script, 1), Some(0.0));
}

#[test]
fn the_sorting_network_sorts_all_zeros_and_ones() {
    for len in 0..=13 {
        let network = super::lists::sorting_network(len);
        for bits in 0..1u32 << len {
            let mut items: Vec<u32> = (0..len).map(|place| bits >> place & 1).collect();
            network.iter().for_each(|&(i, j)| (items[i], items[j]) = (items[i] & items[j], items[i] | items[j]));
            assert!(items.is_sorted());
        }
    }
}
