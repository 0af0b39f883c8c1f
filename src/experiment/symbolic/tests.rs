//! Holds the engine against the others on generated programs. `DICE_PROGRAMS` says how many.

use crate::chance::chooser::Chooser;
use crate::chance::generator::Rng;
use crate::diagnostic::Result;
use crate::eval::{Binding, Settings, Walker, World};
use crate::host::Silent;
use crate::ir::tree::{LAST_RESULT, Program};
use crate::sources::Sources;
use crate::value::format::printed;
use crate::value::{Value, compare};
use crate::{experiment, resolve, syntax};

const TRIALS: f64 = 3_000.0;

/// Patterns, in which each capital stands for something that is generated in turn.
struct Grammar {
    /// `X` is a number, `B` a truth, `L` a list, `S` a statement and `R` a roll. `K` is a constant and `C` a chance.
    numbers: &'static [&'static str],
    truths: &'static [&'static str],
    lists: &'static [&'static str],
    statements: &'static [&'static str],
    rolls: &'static [&'static str],
    chances: &'static [&'static str],
}

#[rustfmt::skip]
const CONTINUOUS: Grammar = Grammar {
    numbers: &[
        "X + X", "X + X", "X - X", "K * X", "X * X", "X / K", "abs(X)", "max(X, X)", "min(X, X)", "X^2", "sum(L)", "max(L)",
        "min(L)", "median(L)", "mean(L)", "L[2]", "sort(L)[2]", "count(L, v => v < X)", "if B { X } else { X }", "floor(X)",
        "sqrt(abs(X))", "exp(-abs(X))", "sin(X)", "X / (1 + abs(X))", "atan(X)", "ln(1 + abs(X))", "X % 1", "twice(X)",
        "wait(C)", "late(K)", "normal(X, K)", "uniform(0, 1 + abs(X))", "binomial(3, C)", "E(max(a, d4))", "variance(L)",
        "abs(X)^(1/3)", "cos(pi * X)", "exponential(1 + abs(X))", "poisson(abs(X))", "round(X)",
    ],
    truths: &[
        "X < X", "X > K", "X <= X", "X < K", "B and B", "B or B", "not B", "chance(C)", "coin == H", "any(L, v => v > X)",
        "all(L, v => v < K)", "a == max(a, b)", "X / R < K", "a^2 + b^2 < K",
    ],
    lists: &["rolls(2, R)", "rolls(3, R)", "rolls(3, X)", "[X, X]", "[a, b, R]", "cumulative(L)", "map(L, v => v + X)", "rolls(1 + d2, R)"],
    statements: &[
        "a = X", "b += X", "a -= X", "given B", "if B { a = X } else { b = X }", "repeat 2 { S }", "for v in L { if v > a { a = v; b += 1 } }",
        "while uniform(0, 1) < 1/3 { b += X }", "if B { return X }", "repeat { a = uniform(0, 2) } until a < K or coin == H",
        "repeat 1 { let t = exponential(1); while t < 1/2 { t += exponential(1); b += 1 } }",
    ],
    rolls: &[
        "uniform(0, 1)", "uniform(0, 1)", "uniform(-1, 2)", "uniform(0, K)", "exponential(1)", "exponential(K)", "normal(0, 1)",
        "normal(K, 2)", "beta(2, 3)", "gamma(2, K)", "gamma(3/2, 1)", "beta(3/2, 2)", "d3",
    ],
    chances: &["1/3", "uniform(1/4, 1)", "beta(4, 2)", "0.6"],
};

#[rustfmt::skip]
const UNKNOWN: Grammar = Grammar {
    numbers: &[
        "X + X", "X - X", "K * X", "X * X", "X / K", "p", "p", "abs(X)", "max(X, X)", "min(d3, 3 * p)", "X^2", "sum(L)", "max(L)",
        "L[2]", "count(L, v => v < X)", "if B { X } else { X }", "twice(X)", "wait(C)", "geometric(C)", "count(flips(3, C), H)",
        "X / (1 + p^2)", "E(max(a, d4))", "choose([1: C, 3: 1/2])", "P(B)", "variance(exact { X })",
    ],
    truths: &["X < X", "X > K", "X == X", "B and B", "B or B", "not B", "chance(C)", "chance(C)", "flips(2, C) == HT", "uniform(0, 1) < p"],
    lists: &["rolls(2, R)", "rolls(3, R)", "[X, X]", "[a, b, R]", "map(L, v => v + X)"],
    statements: &[
        "a = X", "b += X", "given B", "if B { a = X } else { b = X }", "repeat 2 { S }", "while chance(C) { b += R }", "if B { return X }",
        "repeat 1 { let m = 1; while 0 < m < 4 { m += if chance(C) { 1 } else { -1 }; a += 1 }; b += m }",
        "repeat { a = R; b = b + 1 } until a < 2 or chance(C)",
    ],
    rolls: &["d2", "d3", "binomial(2, C)", "if chance(C) { 1 } else { 0 }"],
    chances: &["p", "p", "1 - p", "p / 2", "p^2", "1/3", "p / (1 + p)"],
};

const HELPERS: &str = "fn twice(x) { if coin == H { x } else { 2 * x } }
fn wait(c) { if chance(c) { 1 } else { 1 + wait(c) } }
fn late(limit) { let gap = exponential(2); if gap < limit { 0 } else { gap + late(limit) } }";

impl Grammar {
    fn expanded(&self, pattern: &str, depth: u32, rng: &mut Rng) -> String {
        let mut text = String::new();
        for (at, letter) in pattern.char_indices() {
            let is_alone = !pattern[at + 1..].starts_with(['(', 'T']) && !pattern[..at].ends_with('H');
            let choices = match letter {
                'X' if depth == 0 || rng.word().is_multiple_of(3) => &["a", "b", "a", "b", "R", "K"],
                'X' => self.numbers,
                'B' if depth == 0 => &["a < b", "R > K", "chance(C)"],
                'B' => self.truths,
                'L' if depth == 0 => &self.lists[..2],
                'L' => self.lists,
                'S' if depth == 0 => &self.statements[..2],
                'S' => self.statements,
                'R' => self.rolls,
                'C' => self.chances,
                'K' => &["1", "2", "1/2", "3/2", "0.3"],
                _ => &[],
            };
            if choices.is_empty() || !is_alone {
                text.push(letter);
                continue;
            }
            let inner = self.expanded(choices[rng.word() as usize % choices.len()], depth.saturating_sub(1), rng);
            text += &if letter == 'S' { inner } else { format!("({inner})") };
        }
        text
    }

    /// A function `go` of these parameters, which gives a number.
    fn program(&self, parameters: &str, rng: &mut Rng) -> String {
        let body = format!("let a = R\nlet b = R\n{}X", "S\n".repeat(rng.word() as usize % 3));
        format!("{HELPERS}\nfn go({parameters}) {{\n{}\n}}\n", self.expanded(&body, 2, rng))
    }
}

/// The last result of a script.
fn run(script: &str) -> Result<Value> {
    let (mut sources, mut program) = (Sources::default(), Program::default());
    let source = sources.add("random.dice", script).unwrap();
    let (statements, errors) = syntax::parse(source);
    let entry = resolve::resolve(&statements, source, &mut program);
    assert!(errors.iter().chain(&entry.diagnostics).all(|found| found.is_warning()), "this does not run:\n{script}");
    let settings = Settings { budget: 0.005, stack_bytes: 1 << 20, threads: Some(1), ..Settings::with_seed(1) };
    let world = World {
        program: &program,
        sources: &sources,
        host: &Silent,
        settings: &settings,
        experiments: experiment::run,
    };
    let mut walker = Walker::new(&world, Vec::new(), Chooser::seeded(1));
    let ran = walker.in_frame(&Value::Function(entry.main as u64), Walker::body);
    ran.inspect_err(|failure| assert!(!failure.message.contains("disagrees"), "{}:\n{script}", failure.message))?;
    let Binding::Value(last) = &walker.globals[LAST_RESULT] else { panic!("this shows nothing:\n{script}") };
    Ok(last.clone())
}

/// Runs `agrees` until it has compared so many programs, and says how many it took.
#[expect(clippy::disallowed_methods, clippy::print_stdout, reason = "the size of the test is a setting")]
fn compare_programs(usual: u64, agrees: fn(&mut Rng) -> Option<()>) {
    let setting = |name: &str| std::env::var(name).ok().map(|number| number.parse().unwrap());
    let (wanted, first) = (setting("DICE_PROGRAMS").unwrap_or(usual), setting("DICE_FIRST").unwrap_or(0));
    let (mut compared, mut tried) = (0, 0);
    while compared < wanted {
        compared += agrees(&mut Rng::for_trial(25, first + tried)).is_some() as u64;
        tried += 1;
        assert!(tried < 20 + 3 * compared, "only {compared} of {tried} programs were answered");
    }
    println!("{compared} of {tried} programs were answered, and all agree");
}

#[test]
fn continuous_programs_agree_with_trials() {
    compare_programs(60, |rng| {
        let program = CONTINUOUS.program("", rng);
        // No outcome that has a chance of its own is at these bounds, where rounding could move it across.
        let outcome = ["go() < 0.713", "go() > 1.377", "go()"][rng.word() as usize % 3];
        let question = if outcome == "go()" { "E" } else { "P" };
        let exact = run(&format!("{program}{question}({outcome})")).ok()?.as_f64()?;
        let script =
            format!("{program}let t = trials {TRIALS} {{ {outcome} }}\n[mean(t), sd(t), sum(values(counts(t)))]");
        let figures = run(&script).ok()?;
        let [mean, sd, kept] = [0, 1, 2].map(|index| figures.sequence().unwrap().get(index).as_f64().unwrap());
        // The second part allows for outcomes that are too rare to have come up.
        let sd = if question == "P" { (exact * (1.0 - exact)).abs().sqrt() } else { sd };
        let margin = 6.0 * sd / kept.sqrt() + 12.0 / kept * (1.0 + exact.abs() + sd);
        assert!((exact - mean).abs() <= margin, "exactly {exact}, but simulated {mean} ± {margin}:\n{script}");
        Some(())
    });
}

#[test]
fn formulas_agree_with_exact_and_read_back() {
    compare_programs(40, |rng| {
        let question = ["E(go(p))", "P(go(p) > 3/2)", "variance(exact { go(p) })"][rng.word() as usize % 3];
        let program = format!("{}let g = p => {question}\n", UNKNOWN.program("p", rng));
        let found = run(&format!("{program}formula(g)")).ok()?;
        let (formula, text) = (found.as_formula()?, printed(&found).unwrap());
        let read = run(&format!("formula(p => {text})")).ok();
        assert!(read.is_none_or(|read| read.as_formula().unwrap().agrees_with(formula)), "{text} changes:\n{program}");
        for _ in 0..3 {
            let parts = 2 + rng.word() % 11;
            let point = crate::value::term::fraction((rng.word() % (parts + 1)) as i64, parts);
            let value =
                formula.at(std::slice::from_ref(&point)).map(|value| Value::from_term(value.into(), false).unwrap());
            let is_right = match (run(&format!("{program}g({point})")), &value) {
                (Ok(due), Some(value)) if due.is_real() => {
                    (due.to_f64().unwrap() - value.to_f64().unwrap()).abs()
                        <= 1e-8 * (1.0 + due.to_f64().unwrap().abs())
                }
                (Ok(due), Some(value)) => compare(&due, value).is_eq(),
                (Ok(_), None) => false,
                // Any other failure is a limit of the engine that was asked.
                (Err(failure), value) => {
                    value.is_none()
                        || !["zero", "rejects", "from 0 to 1"].iter().any(|words| failure.message.contains(words))
                }
            };
            assert!(is_right, "{text} is {value:?} at {point}:\n{program}");
        }
        Some(())
    });
}
