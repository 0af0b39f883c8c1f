//! What a script reads: the keyboard, its arguments, and files as people save them.

use super::Nature::Outside;
use super::{Builtin, Context, list_of, row, text, text_of};
use crate::diagnostic::{Result, error};
use crate::encoding;
use crate::value::{Value, format};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;

pub const ROWS: &[Builtin] = &[
    row(
        "input() or input(prompt)",
        "Asks for a line of text.",
        ("upper(input(\"Your name? \"))", "ADA"),
        |cx, args| Value::text(cx.input(&args.first().map_or(Ok(String::new()), format::printed)?)?),
    )
    .that(Outside),
    row(
        "read_lines(path)",
        "A list of the lines of a text file.",
        ("first(read_lines(\"scores.csv\"))", "Ada,97"),
        |cx, args| {
            let content = read(cx, &args[0])?;
            text::pieces(cx, content.lines())
        },
    )
    .that(Outside),
    row(
        "read_csv(path)",
        "A list of rows, each a list of text. Finds the separator, trims each cell and skips blank rows.",
        ("first(read_csv(\"scores.csv\"))", "[\"Ada\", \"97\"]"),
        read_csv,
    )
    .that(Outside),
    row("args", "A list of the words after the script's name on the command line.", ("args", "[]"), |cx, _| {
        cx.script_arguments()
    })
    .that(Outside),
];

/// The later wins a tie: a file with semicolons may well have a decimal comma on every line.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];

fn read(cx: &mut dyn Context, path: &Value) -> Result<String> {
    let path = text_of(path)?;
    encoding::decode(&cx.read_file(path)?, path)
}

/// In `Ann, "5"` the quote would not count, as it is not the first character of its cell. The length stays the same.
fn with_quotes_first(content: &str, separator: u8) -> Cow<'_, [u8]> {
    if !content.contains(" \"") {
        return content.as_bytes().into();
    }
    let (mut bytes, mut cell_start, mut is_quoted) = (content.as_bytes().to_vec(), Some(0), false);
    for at in 0..bytes.len() {
        match (bytes[at], cell_start) {
            (b'"', Some(start)) => {
                bytes.swap(start, at);
                (cell_start, is_quoted) = (None, true);
            }
            (b'"', None) => is_quoted = !is_quoted && content.as_bytes()[at - 1] == b'"',
            (byte, _) if !is_quoted && (byte == separator || byte == b'\n') => cell_start = Some(at + 1),
            (b' ', _) => {}
            _ => cell_start = None,
        }
    }
    bytes.into()
}

fn records(content: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
    // Reading cannot fail: the bytes are in memory, and are UTF-8.
    let records = builder.from_reader(Cursor::new(with_quotes_first(content, separator))).into_records().flatten();
    records.filter(|record| record.iter().any(|cell| !cell.is_empty()))
}

/// The separator that splits the most rows into the same number of cells, and leaves the fewest quotes in them.
fn find_separator(content: &str) -> u8 {
    let score = |&separator: &u8| {
        let mut rows_by_width = BTreeMap::<usize, usize>::new();
        for record in records(content, separator).take(200).filter(|record| record.len() > 1) {
            let is_split_in_quotes = record.iter().any(|cell| cell.matches('"').count() % 2 == 1);
            *rows_by_width.entry(record.len()).or_default() += if is_split_in_quotes { 1 } else { 2 };
        }
        rows_by_width.into_values().max()
    };
    SEPARATORS.into_iter().max_by_key(score).unwrap_or(b',')
}

fn read_csv(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    // A quote that is never closed swallows the rest of the file, and this last row with it.
    const END: &str = "\0";
    let content = format!("{}\n{END}", read(cx, &args[0])?);
    let announced = content.split_once('\n').and_then(|(first, _)| first.trim_matches('"').strip_prefix("sep="));
    let announced = announced.filter(|separator| separator.len() == 1).map(|separator| separator.as_bytes()[0]);
    let separator = announced.unwrap_or_else(|| find_separator(&content));
    let rows = records(&content, separator).skip(announced.is_some() as usize).filter(|record| &record[0] != END);
    list_of(rows.map(|record| {
        cx.spend(10 * record.len() as u64)?;
        if record.as_slice().ends_with(END) {
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let line =
                content[..content.len() - content[start..].trim_start_matches('\n').len()].matches('\n').count() + 1;
            return Err(error(format!("line {line} of {} opens a quote that is never closed", text_of(&args[0])?)));
        }
        list_of(record.iter().map(Value::text))
    }))
}
