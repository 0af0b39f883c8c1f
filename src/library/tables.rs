//! Maps and grids.

use super::{Args, Context, list_of, rows};
use crate::diagnostic::{Result, counted, error};
use crate::value::slips;
use crate::value::{Grid, Value};

rows! {
    /// A map's keys in order, or the names of a table's columns.
    keys(m: Keyed) -> List as Keys:
    "keys([2: \"b\", 1: \"a\"])" => "[1, 2]", |cx, args| match args[0].as_table() {
        Some(table) => Value::list(table.names().to_vec()),
        None => Value::list(cx.spend(args[0].size()).and(args.map(0))?.iter().map(|(key, _)| key.clone()).collect()),
    };
    /// A map's values in the order of their keys, or a table's columns.
    values(m: Keyed) -> List as Values:
    "values(counts(HHT))" => "[2, 1]", |cx, args| match args[0].as_table() {
        Some(table) => Value::list(table.lists().to_vec()),
        None => Value::list(cx.spend(args[0].size()).and(args.map(0))?.iter().map(|(_, item)| item.clone()).collect()),
    };
    /// The key's value, or the default if the map lacks that key.
    get(m: Map, key: Any, default: Any) -> Any as Get:
    "get([1: 5], 2, 0)" => "0", |_, args| Ok(slips::look_up(args.map(0)?, &args[1])?.unwrap_or(&args[2]).clone());
    /// A grid filled row by row.
    grid(rows: Count, columns: Count, xs: Sequence) -> Grid as Rearrange:
    "grid(2, 2, 1..4)[2, 1]" => "3", grid;
    /// A list of the rows.
    rows(grid: Grid) -> List as Rearrange:
    "rows(grid(2, 2, 1..4))" => "[[1, 2], [3, 4]]",
        |cx, args| list_of(cx.spend(args[0].size()).and(args.grid(0))?.rows().map(|row| Value::list(row.to_vec())));
    /// A list of the columns.
    columns(grid: Grid) -> List as Rearrange:
    "columns(grid(2, 2, 1..4))" => "[[1, 3], [2, 4]]", |cx, args| {
        let grid = cx.spend(args[0].size()).and(args.grid(0))?;
        list_of((0..grid.columns).map(|column| Value::list(grid.rows().map(|row| row[column].clone()).collect())))
    };
    /// The two main diagonals of a square grid, each from the top.
    diagonals(grid: Grid) -> List as Rearrange:
    "diagonals(grid(2, 2, 1..4))" => "[[1, 4], [2, 3]]", diagonals;
}

fn grid(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (rows, columns) = (args[0].to_count("the number of rows")?, args[1].to_count("the number of columns")?);
    let (squares, items) = (rows as u128 * columns as u128, cx.items(&args[2])?);
    if squares == 0 {
        return Err(error("a grid needs at least one row and one column"));
    } else if squares != items.len() as u128 {
        let given = counted(items.len(), "item");
        return Err(error(format!(
            "a {rows} by {columns} grid has {}, but this gives {given}",
            counted(squares, "square")
        )));
    }
    Grid::value(items.into_owned(), columns as usize)
}

fn diagonals(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let grid = cx.spend(args[0].size()).and(args.grid(0))?;
    let size = grid.columns;
    if grid.rows().len() != size {
        return Err(error(format!(
            "only a square grid has two main diagonals, and this one is {} by {size}",
            grid.rows().len()
        )));
    }
    let falling = grid.rows().enumerate().map(|(index, row)| row[index].clone());
    let rising = grid.rows().enumerate().map(|(index, row)| row[size - 1 - index].clone());
    list_of([Value::list(falling.collect()), Value::list(rising.collect())])
}
