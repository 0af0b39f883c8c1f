use crate::eval::Settings;
use crate::experiment::agreement::run_with;
use crate::session::on_large_stack;

/// Whether it is answered with room for 5,000 states.
fn is_small(code: &str) -> bool {
    let settings = Settings { budget: 0.001, ..Settings::with_seed(1) };
    on_large_stack(|| run_with(code, crate::experiment::run, settings).unwrap().is_ok()).unwrap()
}

#[test]
fn readers_of_one_list_advance_together() {
    assert!(is_small("P { let c = flips(100); HH in c or count(c, H) > 2 }"));
}

#[test]
fn counts_are_dealt_by_face() {
    assert!(is_small("P { let xs = rolls(30, d6); all(1..6, face => count(xs, face) > 2) }"));
}

#[test]
fn a_question_that_needs_every_roll_is_not_small() {
    assert!(!is_small("exact { rolls(10, d6) }"));
}

/// If the other plans went on at each level, this would take 2^200 steps to fail.
#[test]
fn nested_plans_all_stop_when_the_work_runs_out() {
    assert!(!is_small("fn family() { if chance(1/3) { 1 + family() + family() } else { 1 } }; E(family())"));
}
