//! Each limit ends a run with an error that names it, and what is just within it works.

use crate::support::{printed, script};

/// Also in a trial that only a worker thread reaches.
#[track_caller]
fn refused(code: &str, words: &str) {
    script(&[], code).fails_with(words);
    let (definitions, last) = code.rsplit_once('\n').unwrap_or(("", code));
    script(&["--threads", "2"], &format!("{definitions}\ntrials 9_000_000 {{ if d500000 == 1 {{ {last} }} }}"))
        .fails_with(words);
}

#[test]
fn the_shape_of_code() {
    let nested = |levels: usize| format!("print({}1{})", "(".repeat(levels - 1), ")".repeat(levels - 1));
    assert_eq!(printed(1, &nested(200)), "1\n");
    script(&[], &nested(201)).fails_with("200 levels");
    assert_eq!(printed(1, &format!("let x = 1; print(E(d1{}))", "+x".repeat(10_000))), "10001\n");
    assert_eq!(printed(1, &format!("print(E(d1{}))", "+d1".repeat(3_000))), "3001\n");
    for link in ["1+", "-", "not ", "x => ", "2^", "1 < ", "if ", "trials ", "if false { 0 }\nelse "] {
        assert!(matches!(script(&[], &format!("{}1", link.repeat(3_900))).status, Some(0 | 1)), "{link}");
        assert!(matches!(script(&[], &format!("{}1", link.repeat(11_900))).status, Some(0 | 1)), "{link}");
        script(&[], &format!("{}1", link.repeat(100_000))).fails_with("too long");
    }
}

#[test]
fn calls() {
    let counter = "fn f(n) { if n == 1 { d1 } else { 1 + f(n - 1) } }\n";
    assert_eq!(
        printed(1, &format!("{counter}print(f(10_000), mean(trials 200 {{ f(10_000) }}), E(f(5_000)))")),
        "10000 10000 5000\n"
    );
    refused(&format!("{counter}f(11_000)"), "10,000 calls");
    refused("fn f(n) { map([n], f) }\nf(1)", "10,000 calls");
    refused("fn f(n) { mean(trials 1 { f(n) }) }\nf(1)", "10,000 calls");
    refused("fn f(n) { E(f(n + 1) + d2) }\nf(1)", "10,000 calls");
    refused(&format!("fn f(n) {{ f(n){} }}\nf(1)", " + n".repeat(10_000)), "10,000 calls");
}

#[test]
fn values_inside_values() {
    assert_eq!(printed(1, "let x = 0; repeat 1000 { x = [x] }; print(len(text(x)), x == x)"), "2001 true\n");
    for step in [
        "x = [x]",
        "x = [1: x]",
        "let y = x; x = () => y",
        "let y = [0]; y[1] = x; x = y",
        "let y = x; x = exact { choose([y]) }",
    ] {
        refused(&format!("let x = 0; repeat 2000 {{ {step} }}"), "1,000 levels");
    }
    refused("let x = 0; repeat 100 { x = [x, x] }", "too large");
}

#[test]
fn numbers() {
    assert_eq!(printed(1, "print(10^999_999 % 7, 1^(10^100), (-1)^(10^100 + 1))"), "6 1 -1\n");
    for code in [
        "10^1_000_001",
        "let x = 3; repeat 99 { x *= x }",
        "factorial(10^9)",
        "combinations(10^18, 10^9)",
        "parse(\"1e999999999\")",
        "round(1/3, 10^9)",
    ] {
        refused(code, "1,000,000 digits");
    }
    refused("exp(1000)", "too large");
}

#[test]
fn sequences_and_text() {
    assert_eq!(
        printed(1, "let r = 1..10^15; print(len(r), sum(r), 7 in r, max(r), len(draw(r, 3)))"),
        "1000000000000000 500000000000000500000000000000 true 1000000000000000 3\n"
    );
    for code in [
        "list(1..10^12)",
        "rolls(10^8, d6)",
        "flips(10^8)",
        "[0] * 10^30",
        "(10^8)d6",
        "subsets(1..60, 30)",
        "print(1..10^12)",
        "sort(1..10^9)",
    ] {
        refused(code, "10,000,000");
    }
    refused("\"ab\" * 10^9", "100 MB");
    refused("let t = \"ab\"; repeat 99 { t += t }", "100 MB");
    #[cfg(unix)]
    refused("read_lines(\"/dev/zero\")", "100 MB");
}

#[test]
fn memory() {
    let hoard = "let all = []; while true { all += [\"{d1000000}\" * 1000] }";
    script(&["--budget", "0.05"], hoard).fails_with("too much memory");
    script(&["--budget", "0.05", "--threads", "2"], &format!("trials 9_000_000 {{ if d500000 == 1 {{ {hoard} }} }}"))
        .fails_with("too much memory");
}

#[test]
fn a_long_sum_with_too_many_totals_is_blamed() {
    script(&["--budget", "0.01"], "exact { mean(rolls(200, 1 / d12)) }")
        .fails_with("`rolls(200, 1 / d12)` has too many");
}

#[test]
fn the_budget_of_exact_can_be_raised() {
    let code = "print(P(d100000 == 1))";
    script(&["--budget", "0.01"], code).fails_with("`d100000` has too many outcomes");
    assert_eq!(script(&["--budget", "0.1"], code).success(), "1/100000\n");
}
