//! Help and code, as a terminal shows them.

use super::{Style, paint, wrapped};
use crate::diagnostic::Result;
use crate::ide::{self, Class};

pub fn index(style: Style) -> String {
    let section = |(title, names): (&str, Vec<&str>)| {
        format!("{}\n{}", style.paint(paint::BOLD, title), indented(&names.join(", "), style))
    };
    ide::index().into_iter().map(section).collect()
}

fn indented(text: &str, style: Style) -> String {
    wrapped(&style.signs(text), style.width().min(100) - 3).iter().map(|line| format!("  {line}\n")).collect()
}

pub fn entry(name: &str, style: Style) -> Result<String> {
    let topic = ide::topic(name)?;
    let (form, example) = (style.paint(paint::BOLD, &style.signs(&topic.form)), colored(topic.example, style));
    let gives = if topic.gives.is_empty() { String::new() } else { indented(topic.gives, style) };
    Ok(format!("{form}\n{}\n  > {example}\n{gives}", indented(&topic.help, style)))
}

pub fn colored(code: &str, style: Style) -> String {
    let painted = |(piece, class): (&str, Class)| match class {
        Class::Plain => piece.into(),
        _ => style.paint(["0", "1;35", "1;33", "36", "32", "94", "2"][class as usize], piece),
    };
    ide::highlights(code).into_iter().map(painted).collect()
}

#[cfg(test)]
mod tests;
