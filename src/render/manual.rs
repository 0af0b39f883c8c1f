//! Help for built-ins and keywords, from their own rows.

use super::{Style, highlight, paint, wrapped};
use crate::diagnostic::{Result, clipped, closest, error};
use crate::library::{self, AREAS, keywords};
use crate::syntax::habits;

pub fn index(style: Style) -> String {
    let words = keywords::KEYWORDS.iter().map(|keyword| keyword.names[0]).collect::<Vec<_>>();
    let areas = AREAS.iter().map(|(title, rows)| (*title, rows.iter().map(library::Builtin::name).collect()));
    let section = |(title, names): (&str, Vec<&str>)| {
        format!("{}\n{}", style.paint(paint::BOLD, title), indented(&names.join(", "), style))
    };
    [("The language", words)].into_iter().chain(areas).map(section).collect()
}

fn indented(text: &str, style: Style) -> String {
    wrapped(&style.signs(text), style.width().min(100) - 3).iter().map(|line| format!("  {line}\n")).collect()
}

pub fn entry(name: &str, style: Style) -> Result<String> {
    let name = name.trim_end_matches("()");
    let (form, help, example, gives) = match (library::find(name), keywords::find(name)) {
        (Some((row, _)), _) => (row.signature, row.help, row.example, row.gives),
        (_, Some(row)) => (row.form, row.help, row.example, row.gives),
        _ => {
            let known =
                library::names().chain(keywords::KEYWORDS.iter().flat_map(|keyword| keyword.names.iter().copied()));
            let hint = habits::word_hint(name)
                .map(String::from)
                .or_else(|| closest(name, known).map(|meant| format!("did you mean `{meant}`?")));
            return Err(error(format!("there is no help for `{}`", clipped(name, 40)))
                .hint(hint.unwrap_or("`dice doc` lists every name".into())));
        }
    };
    let (form, example) = (style.paint(paint::BOLD, &style.signs(form)), highlight::for_terminal(example, style));
    Ok(format!(
        "{form}\n{}\n  > {example}\n{}",
        indented(help, style),
        if gives.is_empty() { String::new() } else { indented(gives, style) }
    ))
}

#[cfg(test)]
mod tests;
