//! Making tables, and sorting rows and items into groups.

use super::{Args, Context, rows};
use crate::diagnostic::{Result, counted, error};
use crate::value::format::{described, printed};
use crate::value::table::{Look, Table};
use crate::value::{Key, Kind, Map, Value};
use dashu_int::UBig;
use std::collections::BTreeMap;

rows! {
    /// A table with these columns, from rows that are lists or maps. Without names, from a list of maps, or from a
    /// map of columns.
    table(names: Sequence, rows: Sequence) -> Table | (rows: Items) -> Table:
    "table([\"n\", \"square\"], map(1..3, n => [n, n * n]))[\"square\"]" => "[1, 4, 9]", table;
    /// A map from each value of a table's column, or of a function, to the rows or items that have it.
    group(xs: Sequence, column_or_key: Any) -> Map, Calls:
    "group(1..5, n => n % 2)" => "[0: [2, 4], 1: [1, 3, 5]]", group;
    /// The items that are not `none`, or the rows of a table that hold none.
    known(xs: Sequence) -> Same:
    "known([1, none, 3])" => "[1, 3]", |cx, args| known(cx, &args[0]);
    /// A table of how often each pair occurs, with its margins, from two lists or from two columns of a table.
    two_way(xs: Sequence, ys: Sequence) -> Table | (t: Table, down: Text, across: Text) -> Table:
    "two_way(HHT, [1, 2, 2])[\"2\"]" => "[1, 1, 2]", two_way;
}

fn table(cx: &mut dyn Context, args: Args) -> Result<Value> {
    if let ([_], Some(columns)) = (&*args, args[0].as_map()) {
        let names = columns.iter().map(|(name, _)| printed(name)).collect::<Result<_>>()?;
        let cells = |(_, column): (&Value, &Value)| match column.kind() {
            Kind::List | Kind::Coins => Ok(cx.items(column)?.into_owned()),
            _ => Err(column
                .is_not("a list for each column")
                .hint("for a map's pairs, write `table([\"key\", \"value\"], list(m))`")),
        };
        return Table::value(names, columns.iter().map(cells).collect::<Result<_>>()?, Look::default());
    }
    let rows = cx.items(&args[args.len() - 1])?;
    let keys: Vec<Value> = match (args.len(), args[0].as_table(), rows.first().and_then(Value::as_map)) {
        (2, ..) if args[0].kind() == Kind::List => cx.items(&args[0])?.into_owned(),
        (1, Some(_), _) => return Ok(args[0].clone()),
        (1, _, Some(row)) => row.iter().map(|(key, _)| key.clone()).collect(),
        _ => {
            return Err(error("this table needs a list of names for its columns")
                .hint("write `table([\"a\", \"b\"], [[1, 2], [3, 4]])`"));
        }
    };
    let cells =
        |(row, number): (&Value, usize)| match (row.as_map(), row.as_sequence().filter(|_| row.kind() == Kind::List)) {
            (Some(map), _) if args.len() == 2 || map.len() == keys.len() => {
                keys.iter().map(|key| crate::value::index::get(row, std::slice::from_ref(key))).collect()
            }
            (_, Some(cells)) if cells.len() == keys.len() => Ok(cells.iter().collect()),
            _ => {
                Err(error(format!("row {number} needs {}, but it is {}", counted(keys.len(), "cell"), described(row)))
                    .hint("each row is a list with a cell for each name; fill a gap with `none`"))
            }
        };
    let rows: Vec<Vec<Value>> = rows.iter().zip(1..).map(cells).collect::<Result<_>>()?;
    Table::of_rows(keys.iter().map(printed).collect::<Result<_>>()?, rows, Look::default())
}

fn group(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (items, table) = (args[0].sequence()?, args[0].as_table());
    let keys = match (table, args[1].as_text()) {
        (Some(table), Some(name)) => cx.items(table.column(name)?)?.into_owned(),
        (None, Some(_)) => {
            cx.items(&args[0])?.iter().map(|row| crate::value::index::get(row, &args[1..])).collect::<Result<_>>()?
        }
        _ => cx.call_on_each(args.function(1)?, items)?,
    };
    cx.spend(args[0].size() + 8 * keys.len() as u64)?;
    let mut places = BTreeMap::<Key, Vec<usize>>::new();
    keys.into_iter().enumerate().for_each(|(place, key)| places.entry(Key(key)).or_default().push(place));
    let members = |places: Vec<usize>| match table {
        Some(table) => table.picked(places.iter().copied()),
        None => items.with_items(places.into_iter().map(|place| items.get(place)).collect()),
    };
    Map::value(places.into_iter().map(|(key, places)| Ok((key.0, members(places)?))).collect::<Result<Vec<_>>>()?)
}

pub fn known(cx: &mut dyn Context, data: &Value) -> Result<Value> {
    let Some(table) = data.as_table() else {
        return data
            .sequence()?
            .with_items(cx.items(data)?.iter().filter(|item| **item != Value::None).cloned().collect());
    };
    cx.spend(data.size())?;
    let is_whole = |row: &usize| table.columns().all(|(_, cells)| cells[*row] != Value::None);
    table.picked((0..table.len()).filter(is_whole).collect::<Vec<_>>().into_iter())
}

fn two_way(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (corner, xs, ys) = match args.len() {
        2 => ("first \\ second".into(), &args[0], &args[1]),
        _ => {
            let (table, down, across) =
                (args.typed(0, super::Takes::Table, Value::as_table)?, args.text(1)?, args.text(2)?);
            (format!("{down} \\ {across}"), table.column(down)?, table.column(across)?)
        }
    };
    let (xs, ys) = (cx.items(xs)?, cx.items(ys)?);
    check_paired(xs.len(), ys.len()).and(cx.spend(16 * xs.len() as u64))?;
    let pairs = xs.iter().zip(ys.iter()).map(|(x, y)| (x.clone(), y.clone(), UBig::ONE));
    Table::two_way(corner, pairs, |count| Value::whole(count.clone()), Look::default())
}

pub fn check_paired(xs: usize, ys: usize) -> Result<()> {
    if xs == ys {
        return Ok(());
    }
    Err(error(format!("the lists must pair up, but one has {} and the other {ys}", counted(xs, "item")))
        .hint("to leave out the rows of a table that lack either, write `known(t[[\"a\", \"b\"]])`"))
}
