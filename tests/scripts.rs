//! One test for each script under `tests/scripts`, which states its own answers in comments:
//!
//! | line | expects |
//! |---|---|
//! | `#> text` | the next line of output, exactly |
//! | `#~ x tolerance` | the next line of output is a number near x |
//! | `#! one\|other` | an error whose own words hold one of these |
//! | `#? one\|other` | a warning whose own words hold one of these; otherwise there must be none |
//! | `#\| one\|other` | such an error is as good as the output |
//! | `#< text` | nothing: it is a line of input |

#![allow(clippy::disallowed_methods, reason = "the scripts are files")]

#[path = "suite/support.rs"]
mod support;

use libtest_mimic::{Arguments, Trial};
use std::path::Path;

fn main() {
    let trial = |path: std::path::PathBuf| {
        let name = path.strip_prefix(support::ROOT).unwrap().display().to_string();
        Trial::test(name, move || {
            check(&path);
            Ok(())
        })
    };
    libtest_mimic::run(
        &Arguments::from_args(),
        support::files("tests/scripts", "dice").into_iter().map(trial).collect(),
    )
    .exit();
}

fn number(text: &str) -> f64 {
    let text = text.replace('$', "");
    let (top, bottom) = text.split_once('/').unwrap_or((&text, "1"));
    // Both parts of a long fraction may be beyond the range of an `f64`.
    let scaled = |part: &str| if bottom.len() > 100 { format!("{part}e-{}", bottom.len()) } else { part.into() };
    scaled(top).parse::<f64>().unwrap() / scaled(bottom).parse::<f64>().unwrap()
}

fn check(path: &Path) {
    let source = std::fs::read_to_string(path).unwrap();
    let marked = |mark: &str| source.lines().filter_map(|line| line.strip_prefix(mark)).collect::<Vec<_>>();
    let input: String = marked("#< ").iter().map(|line| format!("{line}\n")).collect();
    let run = support::finish(support::command(support::DICE).args(["run", "--seed", "1"]).arg(path), input.as_bytes());

    let mut expected: Vec<&str> =
        source.lines().filter(|line| line.starts_with("#> ") || line.starts_with("#~ ")).collect();
    let (mut errors, warnings) = (marked("#! "), marked("#? "));
    assert!(expected.len() + errors.len() + warnings.len() > 0, "the script expects nothing");
    if run.status == Some(1) && !marked("#| ").is_empty() {
        (errors, expected) = (marked("#| "), Vec::new());
    }
    assert_eq!(run.status, Some(!errors.is_empty() as i32), "{}", run.err);
    let quotes_the_script =
        |line: &&str| line.trim_start().starts_with(|first: char| first.is_ascii_digit()) || line.contains("╭─[");
    let own_words = run.err.lines().filter(|line| !quotes_the_script(line)).collect::<String>().to_lowercase();
    for words in errors.iter().chain(&warnings) {
        assert!(words.split('|').any(|word| own_words.contains(&word.to_lowercase())), "no {words:?} in\n{}", run.err);
    }
    assert!(errors.len() + warnings.len() > 0 || run.err.is_empty(), "{}", run.err);
    assert!(expected.is_empty() || run.out.lines().count() == expected.len(), "it printed\n{}", run.out);
    for (line, expected) in run.out.lines().zip(expected) {
        match expected.strip_prefix("#~ ").and_then(|near| near.split_once(' ')) {
            Some((centre, tolerance)) => {
                assert!((number(line) - number(centre)).abs() <= number(tolerance), "{line} is not {expected}")
            }
            None => assert_eq!(line, &expected[3..]),
        }
    }
}
