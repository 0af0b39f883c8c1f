//! What a script reads: the keyboard, its arguments, and files as people save them.

mod body;
mod cells;
mod columns;
mod delimited;
mod header;
mod table;
mod totals;
#[cfg(feature = "xlsx")]
mod workbook;

use super::{Args, Context, list_of, one_of, rows, text, text_of};
use crate::diagnostic::{Result, error, warning};
use crate::encoding;
use crate::value::{Kind, Value, format};
use body::{Header, Reading, Totals};
use cells::{CellShape, DecimalMark};
use delimited::{Delimited, NO_SEPARATOR};
use encoding_rs::Encoding;

rows! {
    /// Asks for a line of text.
    input() -> Text | (prompt: Any) -> Text, Outside:
    "upper(input(\"Your name? \"))" => "ADA",
        |cx, args| Value::text(cx.input(&args.first().map_or(Ok(String::new()), format::printed)?)?);
    /// A list of the lines of a text file.
    read_lines(path: Text) -> List with (encoding: Text), Outside:
    "first(read_lines(\"scores.csv\"))" => "Ada,97", read_lines;
    /// A list of rows, each a list of text. Finds the separator, trims each cell and skips blank rows.
    read_csv(path: Text) -> List with (separator: Text, decimal: Text, encoding: Text), Outside:
    "first(read_csv(\"scores.csv\"))" => "[\"Ada\", \"97\"]", read_csv;
    /// A table from a CSV, text or `.xlsx` file, with its numbers read. An option settles what the file leaves open.
    read_table(path: Text) -> Table
    with (separator: Text, decimal: Text, encoding: Text, header: Any, sheet: Any, missing: Any, text: Any,
        totals: Text, skip_lines: Sequence), Outside:
    "read_table(\"scores.csv\", header: false)[\"column 2\"]" => "[97, 80]", read_table;
    /// A list of the words after the script's name on the command line.
    args() -> List, Outside; bare:
    "args" => "[]", |cx, _| cx.script_arguments();
}

const NAME_THE_ENCODING: &str =
    "save it as UTF-8, or name its encoding: Excel writes `encoding: \"windows-1252\"`, or `\"macintosh\"` on a Mac";

/// The text, and whether its encoding is only a guess.
fn decoded(cx: &mut dyn Context, bytes: Vec<u8>, name: &str, label: Option<&Value>) -> Result<(String, bool)> {
    if let Some(label) = label {
        let unknown = || error(format!("there is no encoding {}", format::brief(label))).hint(NAME_THE_ENCODING);
        let named = Encoding::for_label_no_replacement(text_of(label)?.as_bytes()).ok_or_else(unknown)?;
        return Ok((encoding::decode_as(&bytes, name, Some(named))?, false));
    }
    let assumed = encoding::assumed(&bytes);
    let content = encoding::decode_as(&bytes, name, assumed)
        .map_err(|failure| failure.hint("UTF-16 without a byte-order mark needs `encoding: \"utf-16le\"`"))?;
    if let Some(assumed) = assumed {
        let guess = format!("{name} is not UTF-8, and is read as {}, which is a guess", assumed.name());
        cx.warn(warning(guess).hint(NAME_THE_ENCODING))?;
    }
    Ok((content, assumed.is_some()))
}

fn read_lines(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [encoding]) = args.with_options();
    let bytes = cx.read_file(args.text(0)?)?;
    let (content, _) = decoded(cx, bytes, args.text(0)?, encoding)?;
    text::pieces(cx, content.lines())
}

/// With `decimal:`, each number is written as `parse` takes it. Without, none is given that `parse` may misread.
fn read_csv(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [separator, decimal, encoding]) = args.with_options();
    let (name, decimal) = (args.text(0)?, decimal.map(decimal_mark).transpose()?);
    let bytes = cx.read_file(name)?;
    let (content, _) = decoded(cx, bytes, name, encoding)?;
    let file = Delimited::new(&content, name, separator.map(one_separator).transpose()?, decimal)?;
    let (mut has_decimal_commas, mut doubtful) = (false, [None, None]);
    let rows = list_of(file.records().map(|record| {
        let record = record?;
        cx.spend(10 * record.cells.len() as u64)?;
        list_of(record.cells.into_iter().map(|cell| {
            match (cell.contains([',', '.']).then(|| cells::shape(&cell)), decimal) {
                (Some(CellShape::Doubtful | CellShape::Marked(DecimalMark::Comma)), Some(DecimalMark::Comma)) => {
                    return Value::text(cell.replace('.', "").replace(',', "."));
                }
                (Some(CellShape::Doubtful), None) => {
                    doubtful[usize::from(cell.contains('.'))].get_or_insert_with(|| (cell.clone(), record.line));
                }
                (shape, _) => has_decimal_commas |= shape == Some(CellShape::Marked(DecimalMark::Comma)),
            }
            Value::text(cell)
        }))
    }))?;
    let [comma, point] = doubtful;
    match comma.filter(|_| has_decimal_commas || file.separator != b',').or(point.filter(|_| has_decimal_commas)) {
        Some((cell, line)) => Err(columns::doubtful_mark(&cell, &format!("line {line} of {name}"))
            .note("with `decimal: \",\"`, 1.234,5 becomes the text 1234.5, which `parse` takes as it is")),
        None => Ok(rows),
    }
}

fn read_table(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [separator, decimal, encoding, header, sheet, missing, text, totals, skip_lines]) = args.with_options();
    let mut words = |given: Option<&Value>| match given {
        Some(list) if list.kind() == Kind::List => cx.items(list)?.iter().map(format::printed).collect(),
        _ => given.into_iter().map(format::printed).collect::<Result<_>>(),
    };
    let line = |line: &Value| line.to_count("a line of the file").map(|line| line.try_into().unwrap_or(usize::MAX));
    let mut reading = Reading {
        name: args.text(0)?,
        separator: None,
        is_encoding_assumed: false,
        decimal: decimal.map(decimal_mark).transpose()?,
        header: match header {
            None => Header::Find,
            Some(Value::True) => Header::OnLine(1),
            Some(Value::False) => Header::Absent,
            Some(number) => Header::OnLine(line(number)?),
        },
        totals: totals
            .map(|word| one_of("totals", word, &[("skip", Totals::Skip), ("keep", Totals::Keep)]))
            .transpose()?,
        missing: words(missing)?,
        text: words(text)?,
        skipped_lines: skip_lines
            .map_or(Ok(Default::default()), |lines| cx.items(lines)?.iter().map(line).collect())?,
    };
    let bytes = cx.read_file(reading.name)?;
    #[cfg(feature = "xlsx")]
    if bytes.starts_with(b"PK\x03\x04") {
        let records = workbook::records(cx, &bytes, reading.name, sheet)?;
        return reading.table(cx, records.into_iter().map(Ok));
    }
    let (content, is_encoding_assumed) = decoded(cx, bytes, reading.name, encoding)?;
    if sheet.is_some() {
        return Err(error(format!("{} is plain text, and has no sheets", reading.name)).hint("leave out `sheet:`"));
    }
    let file = Delimited::new(&content, reading.name, separator.map(one_separator).transpose()?, reading.decimal)?;
    (reading.separator, reading.is_encoding_assumed) = (Some(file.separator), is_encoding_assumed);
    reading.table(cx, file.records())
}

fn decimal_mark(given: &Value) -> Result<DecimalMark> {
    one_of("decimal", given, &[(".", DecimalMark::Point), (",", DecimalMark::Comma)])
}

fn one_separator(given: &Value) -> Result<u8> {
    match text_of(given)?.as_bytes() {
        [] => Ok(NO_SEPARATOR),
        &[byte] if byte != b'"' && byte != b'\n' => Ok(byte),
        _ => Err(error(format!("{} cannot separate cells", format::brief(given)))
            .hint("give one plain character, such as \";\" or \"\\t\", or \"\" for a single column")),
    }
}
