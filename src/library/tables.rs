//! Maps and grids.

use super::{Builtin, Context, list_of, row};
use crate::diagnostic::{Result, counted, error};
use crate::value::{Grid, Map, Value, index};

pub const ROWS: &[Builtin] = &[
    row("keys(m)", "A map's keys, in order.", ("keys([2: \"b\", 1: \"a\"])", "[1, 2]"), |cx, args| {
        Value::list(paid_map(cx, &args[0])?.iter().map(|(key, _)| key.clone()).collect())
    }),
    row("values(m)", "A map's values, in the order of their keys.", ("values(counts(HHT))", "[2, 1]"), |cx, args| {
        Value::list(paid_map(cx, &args[0])?.iter().map(|(_, value)| value.clone()).collect())
    }),
    row(
        "get(m, key, default)",
        "The key's value, or the default if the map lacks that key.",
        ("get([1: 5], 2, 0)", "0"),
        |_, args| Ok(index::look_up(map(&args[0])?, &args[1])?.unwrap_or(&args[2]).clone()),
    ),
    row("grid(rows, columns, xs)", "A grid filled row by row.", ("grid(2, 2, 1..4)[2, 1]", "3"), grid),
    row("rows(grid)", "A list of the rows.", ("rows(grid(2, 2, 1..4))", "[[1, 2], [3, 4]]"), |cx, args| {
        list_of(paid_grid(cx, &args[0])?.rows().map(|row| Value::list(row.to_vec())))
    }),
    row("columns(grid)", "A list of the columns.", ("columns(grid(2, 2, 1..4))", "[[1, 3], [2, 4]]"), |cx, args| {
        let grid = paid_grid(cx, &args[0])?;
        list_of((0..grid.columns).map(|column| Value::list(grid.rows().map(|row| row[column].clone()).collect())))
    }),
    row(
        "diagonals(grid)",
        "The two main diagonals of a square grid, each from the top.",
        ("diagonals(grid(2, 2, 1..4))", "[[1, 4], [2, 3]]"),
        diagonals,
    ),
];

fn map(value: &Value) -> Result<&Map> {
    value.as_map().ok_or_else(|| value.is_not("a map"))
}

fn paid_map<'v>(cx: &mut dyn Context, value: &'v Value) -> Result<&'v Map> {
    cx.spend(value.size()).and_then(|()| map(value))
}

fn paid_grid<'v>(cx: &mut dyn Context, value: &'v Value) -> Result<&'v Grid> {
    cx.spend(value.size())?;
    value.as_grid().ok_or_else(|| value.is_not("a grid"))
}

fn grid(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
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

fn diagonals(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let grid = paid_grid(cx, &args[0])?;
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
