//! What a script reads: the keyboard, its arguments, and files as people save them.

mod cells;
pub mod delimited;
mod header;
mod table;
mod totals;
#[cfg(feature = "xlsx")]
mod workbook;

use super::{Args, Context, list_of, one_of, rows, text, text_of};
use crate::diagnostic::{Result, error, warning};
use crate::encoding;
use crate::value::{Kind, Value, format};
use cells::DecimalMark;
use delimited::{Delimited, NO_SEPARATOR, Separators};
use table::{Header, Reading, Totals};

rows! {
    /// Asks for a line of text.
    input() -> Text | (prompt: Any) -> Text, Outside:
    "upper(input(\"Your name? \"))" => "ADA",
        |cx, args| Value::text(cx.input(&args.first().map_or(Ok(String::new()), format::printed)?)?);
    /// A list of the lines of a text file.
    read_lines(path: Text) -> List, Outside:
    "first(read_lines(\"scores.csv\"))" => "Ada,97", |cx, args| {
        let content = read(cx, &args[0])?;
        text::pieces(cx, content.lines())
    };
    /// A list of rows, each a list of text. Finds the separator, trims each cell and skips blank rows.
    read_csv(path: Text) -> List, Outside:
    "first(read_csv(\"scores.csv\"))" => "[\"Ada\", \"97\"]", read_csv;
    /// A table from a CSV, text or `.xlsx` file, with its numbers read. An option settles what the file leaves open.
    read_table(path: Text) -> Table
    with (separator: Text, decimal: Text, header: Any, sheet: Any, missing: Any, text: Any, totals: Text), Outside:
    "read_table(\"scores.csv\", header: false)[\"column 2\"]" => "[97, 80]", read_table;
    /// A list of the words after the script's name on the command line.
    args() -> List, Outside; bare:
    "args" => "[]", |cx, _| cx.script_arguments();
}

fn read(cx: &mut dyn Context, path: &Value) -> Result<String> {
    let path = text_of(path)?;
    encoding::decode(&cx.read_file(path)?, path)
}

fn read_csv(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (content, name) = (read(cx, &args[0])?, args.text(0)?);
    let (file, mut marks) = (Delimited::new(&content, None), Separators::default());
    let rows = list_of(file.records(name).map(|record| {
        let record = record?;
        cx.spend(10 * record.cells.len() as u64)?;
        marks.see(&record);
        list_of(record.cells.into_iter().map(Value::text))
    }))?;
    if let Some((line, cell)) = marks.doubt(file.separator) {
        let doubt = format!("{cell} on line {line} of {name} is ambiguous, as the file may use decimal commas");
        cx.warn(
            warning(doubt)
                .note("`parse` takes a comma to group thousands, and a point as the decimal mark")
                .hint("for decimal commas, write `parse(cell.replace(\".\", \"\").replace(\",\", \".\"))`"),
        )?;
    }
    Ok(rows)
}

fn read_table(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [separator, decimal, header, sheet, missing, text, totals]) = args.with_options();
    let mut words = |given: Option<&Value>| match given {
        Some(list) if list.kind() == Kind::List => cx.items(list)?.iter().map(format::printed).collect(),
        _ => given.into_iter().map(format::printed).collect::<Result<_>>(),
    };
    let marks = [(".", DecimalMark::Point), (",", DecimalMark::Comma)];
    let mut reading = Reading {
        name: args.text(0)?,
        separator: separator.map(one_separator).transpose()?,
        decimal: decimal.map(|mark| one_of("decimal", mark, &marks)).transpose()?,
        header: match header {
            None => Header::Find,
            Some(Value::True) => Header::OnLine(1),
            Some(Value::False) => Header::Absent,
            Some(line) => Header::OnLine(line.to_count("the line of the header")?.try_into().unwrap_or(usize::MAX)),
        },
        totals: totals
            .map(|word| one_of("totals", word, &[("skip", Totals::Skip), ("keep", Totals::Keep)]))
            .transpose()?,
        missing: words(missing)?,
        text: words(text)?,
    };
    let bytes = cx.read_file(reading.name)?;
    #[cfg(feature = "xlsx")]
    if bytes.starts_with(b"PK\x03\x04") {
        let records = workbook::records(cx, &bytes, reading.name, sheet)?;
        // Its numbers arrive with a point, whatever the option says of its text.
        reading.decimal = reading.decimal.filter(|&mark| mark == DecimalMark::Point);
        return reading.table(cx, records.into_iter().map(Ok));
    }
    let content = encoding::decode(&{ bytes }, reading.name)?;
    if sheet.is_some() {
        return Err(error(format!("{} is plain text, and has no sheets", reading.name)).hint("leave out `sheet:`"));
    }
    let mut file = Delimited::new(&content, reading.separator);
    if reading.separator.is_none() {
        // R's `write.table` puts a space between quoted names.
        if content.starts_with('"')
            && content.lines().next().is_some_and(|first| first.contains("\" \"") && !first.contains([',', ';', '\t']))
        {
            file = Delimited::new(&content, Some(b' '));
        }
    }
    reading.separator = Some(file.separator);
    reading.table(cx, file.records(reading.name))
}

fn one_separator(given: &Value) -> Result<u8> {
    match text_of(given)?.as_bytes() {
        [] => Ok(NO_SEPARATOR),
        &[byte] if byte != b'"' && byte != b'\n' => Ok(byte),
        _ => Err(error(format!("{} cannot separate cells", format::brief(given)))
            .hint("give one plain character, such as \";\" or \"\\t\", or \"\" for a single column")),
    }
}
