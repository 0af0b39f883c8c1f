//! The built-in functions. Each is one row beside its code, and that row serves every engine and the manual.

mod bins;
mod chance;
mod charts;
mod checks;
mod context;
mod curves;
mod data;
mod densities;
mod describe;
mod files;
mod folds;
mod formulas;
mod frames;
mod histograms;
pub mod keywords;
pub mod nearness;
mod numbers;
mod output;
mod ranks;
mod reshape;
mod seals;
mod search;
mod series;
mod signature;
mod tables;
mod takes;
pub mod terms;
mod text;

pub use checks::{GAP, NEAR_IN_A_CHECK};
pub use context::{Args, Context, Inquiry, verdict};
pub use data::weight_of_true;
pub use folds::Fold;
pub use formulas::call as call_formula;
pub use output::show;
pub use signature::{Builtin, Nature, Returns};
pub use takes::Takes;

use crate::diagnostic::{Diagnostic, Result, clipped, error};
use crate::limits;
use crate::value::Value;
use signature::rows;
use std::sync::LazyLock;

/// The rows by area, as the manual lists them.
pub const AREAS: &[(&str, &[Builtin])] = &[
    ("Chance", chance::ROWS),
    ("Distributions and data", data::ROWS),
    ("Comparing data", describe::ROWS),
    ("Tables", frames::ROWS),
    ("Curves", curves::ROWS),
    ("Formulas", formulas::ROWS),
    ("Searching sequences", search::ROWS),
    ("Reshaping sequences", reshape::ROWS),
    ("Maps and grids", tables::ROWS),
    ("Numbers", numbers::ROWS),
    ("Text", text::ROWS),
    ("Output", output::ROWS),
    ("Worksheets", checks::ROWS),
    ("Charts", charts::ROWS),
    ("Input", files::ROWS),
];

static ALL: LazyLock<Vec<&Builtin>> = LazyLock::new(|| AREAS.iter().flat_map(|(_, rows)| *rows).collect());

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    ALL.iter().copied()
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    all().map(|builtin| builtin.name)
}

/// The row with this name, and the value that stands for it.
pub fn find(name: &str) -> Option<(&'static Builtin, Value)> {
    let number = names().position(|other| other == name)?;
    Some((ALL[number], Value::Builtin(number as u64)))
}

/// The row behind a `Value::Builtin`.
pub fn numbered(number: u64) -> &'static Builtin {
    ALL[number as usize]
}

fn text_of(value: &Value) -> Result<&str> {
    value.as_text().ok_or_else(|| value.is_not("text"))
}

fn list_of(values: impl IntoIterator<Item = Result<Value>>) -> Result<Value> {
    let values = values.into_iter().take(limits::ITEMS + 1);
    Value::list(values.collect::<Result<_>>()?)
}

fn nothing_in(name: &str) -> Diagnostic {
    error(format!("there is no {name} of an empty sequence")).hint("test `len(xs) > 0` first")
}

/// What the word given for an option stands for.
fn one_of<T: Copy>(option: &str, given: &Value, choices: &[(&str, T)]) -> Result<T> {
    let given = text_of(given)?;
    let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(given));
    found.map(|(_, meaning)| *meaning).ok_or_else(|| {
        let words: Vec<String> = choices.iter().map(|(word, _)| format!("{word:?}")).collect();
        error(format!("`{option}:` cannot be {:?}", clipped(given, 40)))
            .hint(format!("give one of {}", words.join(", ")))
    })
}
