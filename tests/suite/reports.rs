//! Whole reports, source included, to be read as a student would read them.

use crate::support::script;

/// One script to a paragraph. Each must give a report, and none may speak of the implementation.
fn reports(scripts: &str) -> String {
    let report = |code: &str| {
        let run = script(&["--budget", "0.1"], code);
        assert!(run.status == Some(1) || run.err.starts_with("Warning"), "{code}\n{run:?}");
        for jargon in ["Token", "token", "unwrap", "panick", "i64", "usize", "Some(", "expected one of"] {
            assert!(!run.err.contains(jargon), "{}", run.err);
        }
        run.err
    };
    scripts.trim().split("\n\n").map(report).collect::<Vec<_>>().join("\n")
}

#[test]
fn habits_from_python_and_java() {
    insta::assert_snapshot!(reports(include_str!("mistakes/programming.txt")));
}

#[test]
fn habits_from_dice_tools_and_word_processors() {
    insta::assert_snapshot!(reports(include_str!("mistakes/notation.txt")));
}

#[test]
fn names_and_brackets() {
    insta::assert_snapshot!(reports(include_str!("mistakes/names.txt")));
}

#[test]
fn mistakes_while_running() {
    insta::assert_snapshot!(reports(include_str!("mistakes/running.txt")));
}

#[test]
fn mistakes_in_experiments() {
    insta::assert_snapshot!(reports(include_str!("mistakes/experiments.txt")));
}

#[test]
fn several_errors_come_at_once_before_anything_runs() {
    let run = script(&[], "print(\"first\")\nlet a = (1 +)\nprint(a, shufle([1]))\nif a = 2 { print(b) }\nprint(a)\n");
    assert_eq!((run.out.as_str(), run.err.matches("Error:").count()), ("", 3), "{}", run.err);
}

#[test]
fn a_long_line_is_clipped() {
    let run = script(&[], &format!("let x = \"{}\" + oops + \"{}\"", "é".repeat(100_000), "é".repeat(100_000)));
    assert!(run.err.len() < 1_000 && run.err.contains("+ oops +"), "{}", run.err);
}
