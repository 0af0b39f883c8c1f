//! Functions on text.

use super::{Builtin, Context, list_of, row, text_of};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::value::{Kind, Value, format, parse};

pub const ROWS: &[Builtin] = &[
    row("text(x)", "Any value as `print` would write it.", ("text(1/2) + \"!\"", "1/2!"), |cx, args| {
        cx.spend(4 * args[0].size()).and_then(|()| Value::text(format::printed(&args[0])?))
    }),
    row(
        "parse(text) or parse(text, default)",
        "Reads a number, money, coins or `?` as people type them. Gives the default, if there is one, instead of an error.",
        ("parse(\"$10,000\")", "$10000"),
        |cx, args| parse::value(paid(cx, &args[0])?).or_else(|unreadable| args.get(1).cloned().ok_or(unreadable)),
    ),
    row("lower(text)", "The text in small letters.", ("lower(\"Bob\")", "bob"), |cx, args| {
        Value::text(paid(cx, &args[0])?.to_lowercase())
    }),
    row("upper(text)", "The text in capitals.", ("upper(\"Bob\")", "BOB"), |cx, args| {
        Value::text(paid(cx, &args[0])?.to_uppercase())
    }),
    row("trim(text)", "The text without the spaces at its ends.", ("trim(\"  a b \")", "a b"), |cx, args| {
        Value::text(paid(cx, &args[0])?.trim())
    }),
    row(
        "split(text, separator)",
        "A list of the pieces between separators.",
        ("split(\"a,b\", \",\")", "[\"a\", \"b\"]"),
        |cx, args| {
            let (text, separator) = (paid(cx, &args[0])?, needle(&args[1])?);
            pieces(cx, text.split(separator))
        },
    ),
    row(
        "words(text)",
        "A list of the pieces between spaces.",
        ("words(\" to  be \")", "[\"to\", \"be\"]"),
        |cx, args| {
            let text = paid(cx, &args[0])?;
            pieces(cx, text.split_whitespace())
        },
    ),
    row(
        "join(xs, separator)",
        "The items as one text, with the separator between them.",
        ("join(1..3, \"-\")", "1-2-3"),
        join,
    ),
    row(
        "replace(text, old, new)",
        "The text with every `old` replaced by `new`.",
        ("replace(\"dice\", \"d\", \"m\")", "mice"),
        |cx, args| {
            let (text, old, new) = (paid(cx, &args[0])?, needle(&args[1])?, text_of(&args[2])?);
            let times = text.matches(old).count();
            limits::check_text(text.len() - times * old.len() + times * new.len())?;
            Value::text(text.replace(old, new))
        },
    ),
    row(
        "is_letter(text)",
        "Whether the text is one or more letters, in any alphabet.",
        ("is_letter(\"é\")", "true"),
        |cx, args| consists_of(cx, &args[0], char::is_alphabetic),
    ),
    row(
        "is_digit(text)",
        "Whether the text is one or more of the digits 0 to 9.",
        ("is_digit(\"7\")", "true"),
        |cx, args| consists_of(cx, &args[0], |character| character.is_ascii_digit()),
    ),
];

fn paid<'v>(cx: &mut dyn Context, text: &'v Value) -> Result<&'v str> {
    cx.spend(text.size()).and_then(|()| text_of(text))
}

fn needle(value: &Value) -> Result<&str> {
    match text_of(value)? {
        "" => Err(error("cannot look for an empty text").hint("`list(text)` gives the characters")),
        text => Ok(text),
    }
}

pub fn pieces<'t>(cx: &mut dyn Context, pieces: impl Iterator<Item = &'t str> + Clone) -> Result<Value> {
    limits::check_items(pieces.clone().count() as u64)?;
    list_of(pieces.map(|piece| cx.spend(4).and_then(|()| Value::text(piece))))
}

fn consists_of(cx: &mut dyn Context, text: &Value, test: fn(char) -> bool) -> Result<Value> {
    let text = paid(cx, text)?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

fn join(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    if args[0].kind() == Kind::Text && args[1].kind() == Kind::List {
        return Err(error("`join` takes the list first, and then the separator").hint("write `xs.join(\", \")`"));
    }
    let (separator, mut joined) = (text_of(&args[1])?, String::new());
    for (index, item) in cx.items(&args[0])?.iter().enumerate() {
        cx.spend(4 * item.size())?;
        joined.extend([if index == 0 { "" } else { separator }, &format::printed(item)?]);
        limits::check_text(joined.len())?;
    }
    Value::text(joined)
}
