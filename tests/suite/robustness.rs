//! Any text gives a result or a report. `DICE_INPUTS=1000000` tries more.

use crate::support::{Sandbox, files};
use dice_lang::Interpreter;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[rustfmt::skip]
const AWKWARD_VALUES: &[&str] = &[
    "0", "1", "-1", "2", "64", "1/2", "0.5", "$1.50", "2^63", "-(2^63)", "2^63 - 1", "10^400", "1e-400", "sqrt(2)", "exp(700)", "true", "none", "?",
    "\"\"", "\"é a\"", "H", "HHT", "flips(0)", "flips(70)", "[]", "[1, 2, 2]", "[[1, 2], [3]]", "[1, \"a\", H]", "[exp(700), -exp(700)]", "1..3", "3..1",
    "(1..10^18)", "(-(2^63)..-(2^63) + 1)", "(2^63 - 2..2^63 - 1)", "[:]", "[1: 2]", "grid(2, 2, [1, ?, 3, 4])", "card(\"AS\")", "exact { d4 }", "exact { d4! }",
    "trials 1 { d4 }", "(x => x)", "(x => true)", "(x => d2)", "len", "d4", "rolls(2, d3)",
];

fn inputs() -> u64 {
    std::env::var("DICE_INPUTS").map_or(4_000, |count| count.parse().unwrap())
}

fn survives(code: &str) {
    let outcome = std::panic::catch_unwind(|| Interpreter::new(1).run("input", code, &Sandbox::new(8)));
    match outcome {
        Ok(result) => {
            assert!(result.is_ok() || result.is_err_and(|report| report.to_string().starts_with("Error: ")), "{code}")
        }
        Err(_) => panic!("this crashed:\n{code}"),
    }
}

#[test]
fn mangled_scripts() {
    let paths = files("tests/scripts", "dice").into_iter().chain(files("tests/suite/mistakes", "txt"));
    let texts: Vec<String> = paths.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let without_comments =
        |text: &str| text.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join("\n");
    let scripts: Vec<String> = texts.iter().flat_map(|text| text.split("\n\n\n")).map(without_comments).collect();
    let scripts: Vec<Vec<&str>> =
        scripts.iter().map(|script| script.split_inclusive(|c: char| !c.is_alphanumeric()).collect()).collect();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..inputs() {
        let mut pieces = scripts.choose(&mut rng).unwrap().clone();
        for _ in 0..rng.random_range(1..4) {
            let (at, donor) = (rng.random_range(0..pieces.len()), scripts.choose(&mut rng).unwrap());
            pieces[at] = match rng.random_range(0..3) {
                0 => "",
                1 => AWKWARD_VALUES.choose(&mut rng).unwrap(),
                _ => donor.choose(&mut rng).unwrap(),
            };
        }
        survives(&pieces.concat());
    }
}

#[test]
fn every_builtin_and_operator_on_awkward_values() {
    let reference = std::fs::read_to_string(format!("{}/docs/builtins.md", crate::support::ROOT)).unwrap();
    let calls = reference
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once('('))
        .filter(|(name, _)| !name.contains('`'));
    let mut forms: Vec<String> =
        calls.flat_map(|(name, _)| ["@", "@, @", "@, @, @"].map(|holes| format!("{name}({holes})"))).collect();
    forms.extend(
        ["+", "-", "*", "/", "//", "%", "^", "..", "==", "<", "in"].map(|operator| format!("(@) {operator} (@)")),
    );
    let others = [
        "(@)[@]",
        "(@)[@, @]",
        "(@)[@..@]",
        "(@)d(@)",
        "3d(@)!>(@)kh(@)",
        "2d(@)rr(@)min(@)",
        "\"{@:>9,.2} {@:.1e}\"",
        "(@)(@)",
        "-(@)",
    ];
    forms.extend(
        others
            .into_iter()
            .chain(["if true { let x = @; x[@] += @; x }", "if true { for [a, b] in @ { a } }"])
            .map(String::from),
    );
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..3 * inputs() {
        let mut code = forms.choose(&mut rng).unwrap().clone();
        while code.contains('@') {
            code = code.replacen('@', AWKWARD_VALUES.choose(&mut rng).unwrap(), 1);
        }
        survives(
            &["@", "@", "exact { @ }", "plot(trials 40 { @ })", "tree { @ }"]
                .choose(&mut rng)
                .unwrap()
                .replace('@', &code),
        );
    }
}
