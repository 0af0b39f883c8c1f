//! The scripts of `examples/`, built into the binary.

use crate::diagnostic::{Result, clipped, closest, error};

macro_rules! examples {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../examples/", $name, ".dice")))),*]
    };
}

/// From the simplest to the hardest.
pub const EXAMPLES: &[(&str, &str)] = examples![
    "goblin",
    "monopoly",
    "slot_machine",
    "penney",
    "monty_hall",
    "medical_test",
    "birthdays",
    "craps",
    "gamblers_ruin",
    "poker_hands",
    "ability_scores",
    "large_numbers",
    "buffons_needle",
    "unknown_coin",
    "weapons",
    "class_survey",
    "scratch_card",
    "scratch_odds",
    "rectangles",
    "palindrome",
    "high_score",
    "lists",
];

/// These go together, and `docs/teaching.md` follows them.
const HOMEWORK: &[(&str, &str)] = &[
    ("sheet", include_str!("../examples/homework/sheet.dice")),
    ("key", include_str!("../examples/homework/key.dice")),
];

fn all() -> impl Iterator<Item = &'static (&'static str, &'static str)> {
    EXAMPLES.iter().chain(HOMEWORK)
}

/// Each with its first line, which says what it asks.
pub fn list() -> String {
    let line = |(name, script): &(&str, &str)| {
        format!("{name:<16}{}\n", script.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']))
    };
    all().map(line).collect()
}

pub fn find(name: &str) -> Result<&'static str> {
    let name = name.trim_end_matches(".dice");
    all().find(|(other, _)| *other == name).map(|(_, script)| *script).ok_or_else(|| {
        let meant = closest(name, all().map(|(name, _)| *name)).map(|meant| format!("did you mean `{meant}`?"));
        error(format!("there is no example called `{}`", clipped(name, 40)))
            .hint(meant.unwrap_or("`dice examples` lists them".into()))
    })
}
