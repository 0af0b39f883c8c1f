use crate::resolve::tests::resolved;

/// Code, the one report that it gets, and a near neighbour that gets none.
#[test]
fn each_slip_is_told_from_its_neighbour() {
    for (slip, words, neighbour) in [
        ("sum(3d6)", "error: `sum` expected a list", "sum(rolls(3, d6))"),
        ("fn f() { sd(d6) }", "warning: `sd` expected a list or a distribution", "fn f(x) { sd(x) }"),
        ("if d6 > 6 { upper(1) }", "warning: `upper` expected text", "if d6 > 6 { upper(text(1)) }"),
        ("P(rolls(2, d6) == 12)", "error: `rolls(2, d6)` gives a list", "P(sum(rolls(2, d6)) == 12)"),
        ("fn f(xs) { sort(xs); xs }", "warning: this value is worked out", "fn f(xs) { print(xs); xs }"),
        ("let x = d6; P(x == 6)", "warning: there is nothing random", "die x = d6; P(x == 6)"),
        ("1d20cs>18 + 4", "error: `cs` counts", "4d20cs>18 + 4"),
        (
            "fn f() { d6 }; P { given f() > 3; f() == 6 }",
            "warning: this `given` makes",
            "fn f() { d6 }; P { let x = f(); given x > 3; x == 6 }",
        ),
        ("fn f() { given d6 > 3; d6 == 6 }", "warning: this `given` makes", "fn f() { given chance(0.8); d6 }"),
        ("fn f(x) { x == 6; given x > 3 }", "warning: this `given` comes after", "fn f(x) { print(x); given x > 3 }"),
        ("uniform(0, 1) == 0.5", "warning: `uniform(0, 1)` is drawn", "round(uniform(0, 1)) == 1"),
    ] {
        let report =
            |found: &crate::diagnostic::Diagnostic| format!("{:?}: {}", found.level, found.message).to_lowercase();
        let reports: Vec<String> = resolved(slip).1.iter().map(report).collect();
        assert!(reports.len() == 1 && reports[0].starts_with(words), "{slip}: {reports:?}");
        assert!(resolved(neighbour).1.is_empty(), "{neighbour}");
    }
}
