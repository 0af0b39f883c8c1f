//! Templates made from the table of built-ins, so that a new row is tried without anyone remembering to.

use crate::library::{self, Nature, Returns, Takes};
use crate::value::Kind;

/// One for each form of each built-in that `exact` can run, with the letter for what it gives, or `?`.
/// `<X>` is the sequence that it works on.
pub fn templates() -> Vec<(u8, String)> {
    let mut templates = Vec::new();
    for builtin in library::all().filter(|builtin| builtin.nature != Nature::Outside && !builtin.is_bare) {
        // The enumeration cannot list the rolls that are reals, or those without an end to one step.
        let is_listable =
            |returns| returns != Returns::Drawn && !matches!(builtin.name(), "poisson" | "geometric" | "slider");
        for form in builtin.forms.iter().filter(|form| is_listable(form.returns)) {
            let holes: Vec<&str> =
                form.parameters.iter().enumerate().map(|(place, it)| hole(it.takes, place)).collect();
            templates.push((letter(form.returns), format!("{}({})", builtin.name(), holes.join(", "))));
        }
    }
    templates
}

fn hole(takes: Takes, place: usize) -> &'static str {
    match takes {
        Takes::Whole | Takes::Count => "<K>",
        Takes::Probability => "[1/2, 1/3, 1][<K> + 1]",
        Takes::Condition => "<B>",
        Takes::Text => r#"join(map(<L>, text), ["", " "][d2])"#,
        Takes::Card => "deck()[d3 * 5]",
        Takes::Coins => "<C>",
        Takes::Map => "counts(<L>)",
        Takes::Grid => "grid(2, 2, first(<L> + [1, 2, 3, 4], 4))",
        Takes::Distribution => "exact { d2 + <K> }",
        Takes::Function => "<F>",
        Takes::Test => "<Q>",
        Takes::ValueOrTest => "<V>",
        _ if takes.has_items() => {
            if place == 0 {
                "<X>"
            } else {
                "<L>"
            }
        }
        _ => "<N>",
    }
}

fn letter(returns: Returns) -> u8 {
    match returns {
        Returns::Plain(Kind::Number) | Returns::Rank => b'N',
        Returns::Plain(Kind::Boolean) => b'B',
        Returns::Items | Returns::Same | Returns::Results | Returns::Numbers => b'L',
        _ => b'?',
    }
}
