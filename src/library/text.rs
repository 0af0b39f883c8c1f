//! Functions on text.

use super::{Args, Context, list_of, rows, text_of};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::value::{Kind, Value, format, parse};

rows! {
    /// Any value as `print` would write it.
    text(x: Any) -> Text:
    "text(1/2) + \"!\"" => "1/2!",
        |cx, args| cx.spend(4 * args[0].size()).and_then(|()| Value::text(format::printed(&args[0])?));
    /// Reads a number, money, coins or `?` as people type them. Gives the default, if there is one, instead of an
    /// error.
    parse(text: Text) -> Any | (text: Text, default: Any) -> Any:
    "parse(\"$10,000\")" => "$10000",
        |cx, args| parse::value(paid(cx, args)?).or_else(|unreadable| args.get(1).cloned().ok_or(unreadable));
    /// The text in small letters.
    lower(text: Text) -> Text:
    "lower(\"Bob\")" => "bob", |cx, args| Value::text(paid(cx, args)?.to_lowercase());
    /// The text in capitals.
    upper(text: Text) -> Text:
    "upper(\"Bob\")" => "BOB", |cx, args| Value::text(paid(cx, args)?.to_uppercase());
    /// The text without the spaces at its ends.
    trim(text: Text) -> Text:
    "trim(\"  a b \")" => "a b", |cx, args| Value::text(paid(cx, args)?.trim());
    /// A list of the pieces between separators.
    split(text: Text, separator: Text) -> List:
    "split(\"a,b\", \",\")" => "[\"a\", \"b\"]", |cx, args| {
        let (text, separator) = (paid(cx, args)?, needle(&args[1])?);
        pieces(cx, text.split(separator))
    };
    /// A list of the pieces between spaces.
    words(text: Text) -> List:
    "words(\" to  be \")" => "[\"to\", \"be\"]", |cx, args| {
        let text = paid(cx, args)?;
        pieces(cx, text.split_whitespace())
    };
    /// The items as one text, with the separator between them.
    join(xs: Sequence, separator: Text) -> Text as Join:
    "join(1..3, \"-\")" => "1-2-3", join;
    /// The text with every `old` replaced by `new`.
    replace(text: Text, old: Text, new: Text) -> Text:
    "replace(\"dice\", \"d\", \"m\")" => "mice", |cx, args| {
        let (text, old, new) = (paid(cx, args)?, needle(&args[1])?, args.text(2)?);
        let times = text.matches(old).count();
        limits::check_text(text.len() - times * old.len() + times * new.len())?;
        Value::text(text.replace(old, new))
    };
    /// Whether the text is one or more letters, in any alphabet.
    is_letter(text: Text) -> Truth:
    "is_letter(\"é\")" => "true", |cx, args| consists_of(cx, args, char::is_alphabetic);
    /// Whether the text is one or more of the digits 0 to 9.
    is_digit(text: Text) -> Truth:
    "is_digit(\"7\")" => "true", |cx, args| consists_of(cx, args, |character| character.is_ascii_digit());
}

fn paid<'v>(cx: &mut dyn Context, args: Args<'v>) -> Result<&'v str> {
    cx.spend(args[0].size()).and_then(|()| args.text(0))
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

fn consists_of(cx: &mut dyn Context, args: Args, test: fn(char) -> bool) -> Result<Value> {
    let text = paid(cx, args)?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

fn join(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if args[0].kind() == Kind::Text && args[1].kind() == Kind::List {
        return Err(error("`join` takes the list first, and then the separator").hint("write `xs.join(\", \")`"));
    }
    let (separator, mut joined) = (args.text(1)?, String::new());
    for (index, item) in cx.items(&args[0])?.iter().enumerate() {
        cx.spend(4 * item.size())?;
        joined.extend([if index == 0 { "" } else { separator }, &format::printed(item)?]);
        limits::check_text(joined.len())?;
    }
    Value::text(joined)
}
