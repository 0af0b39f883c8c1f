//! What a script reads: the keyboard, its arguments, and files as people save them.

pub mod delimited;

use super::{Args, Context, list_of, rows, text, text_of};
use crate::diagnostic::{Result, warning};
use crate::encoding;
use crate::value::{Value, format};
use delimited::{Delimited, Marks};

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
    let (file, mut marks) = (Delimited::new(&content, None), Marks::default());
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
