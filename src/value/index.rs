//! Reading and changing a part of a value: `xs[i]`, `xs[2..4]`, `m[key]`, `t[name]` and `g[row, column]`.

use super::format::{brief, described};
use super::sequence::Sequence;
use super::{Grid, Map, Object, Value, operators, slips};
use crate::diagnostic::{Diagnostic, Result, counted, error};
use crate::syntax::ast::Operator;

/// The commonest cases of `get`, which cannot fail.
#[inline(always)]
pub fn quick_get<'v>(target: &'v Value, position: &Value) -> Option<&'v Value> {
    match (target.object()?, position) {
        (Object::List(items), &Value::Int(number)) if !items.is_shuffled() => {
            items.get(plain_offset(number, items.len())?)
        }
        _ => None,
    }
}

pub fn get(target: &Value, positions: &[Value]) -> Result<Value> {
    match (target.object(), positions) {
        (Some(Object::Map(map)), [key]) => slips::look_up(map, key)?.cloned().ok_or_else(|| missing_key(map, key)),
        (Some(Object::Grid(grid)), [row, column]) => Ok(grid.items[square(grid, row, column)?].clone()),
        (Some(Object::Table(table)), [name]) if let Some(name) = name.as_text() => table.column(name).cloned(),
        (Some(Object::Table(table)), [names]) if let Some(Sequence::Items(names)) = names.as_sequence() => {
            table.with_columns(names)
        }
        (_, [position]) => {
            let count = target.count_of_items().ok_or_else(|| no_positions(target))?;
            match position.as_sequence() {
                Some(Sequence::Range { first, len }) => target.slice(stretch(first, len, count)?),
                _ => target.item(offset(position, count, "item")?),
            }
        }
        _ => Err(too_many_positions(target)),
    }
}

/// Sets the part that `path` leads to, or combines it with `value`. Each step of the path is one pair of brackets.
pub fn assign(target: &mut Value, path: &[&[Value]], operator: Option<Operator>, value: &Value) -> Result<()> {
    let Some((&positions, rest)) = path.split_first() else { unreachable!("a path has a step") };
    let change = |part: &mut Value| match (rest, operator) {
        ([], None) => {
            *part = value.clone();
            Ok(())
        }
        ([], Some(operator)) => operators::update(operator, part, value),
        _ => assign(part, rest, operator, value),
    };
    if let (Some(Object::Map(_)), [key]) = (target.object(), positions)
        && let Some(Object::Map(map)) = target.object_mut()
    {
        if (operator.is_some() || !rest.is_empty()) && slips::look_up(map, key)?.is_none() {
            return Err(missing_key(map, key).hint("to count, write `m[key] = get(m, key, 0) + 1`"));
        }
        return map.change(key, change);
    }
    if let Some(table) = target.as_table() {
        let name = positions[0].as_text().filter(|_| positions.len() == 1).ok_or_else(|| {
            error("a table is changed through its columns").hint("write `t[\"height\"][3] = 170`, or `t[\"new\"] = xs`")
        })?;
        if operator.is_some() || !rest.is_empty() {
            table.position(name)?;
        }
        let Some(Object::Table(table)) = target.object_mut() else { unreachable!("it is a table") };
        return table.change(name, change);
    }
    if let Some(range @ Sequence::Range { .. }) = target.as_sequence() {
        *target = Value::list(range.items()?.into_owned())?;
    }
    if let (Some(sequence @ (Sequence::Text(_) | Sequence::Coins(_))), [position]) = (target.as_sequence(), positions) {
        let mut items = sequence.items()?.into_owned();
        let item = &mut items[offset(position, sequence.len(), "item")?];
        change(item)?;
        if item.kind() != target.kind() || item.sequence()?.len() != 1 {
            return Err(error(format!("{} cannot be one item of {}", described(item), described(target))));
        }
        *target = sequence.with_items(items)?;
        return Ok(());
    }
    match (target.object_mut(), positions) {
        (Some(Object::Grid(grid)), [row, column]) => grid.items.change(square(grid, row, column)?, change),
        (Some(Object::List(items) | Object::Grid(Grid { items, .. })), [position]) => {
            items.change(offset(position, items.len(), "item")?, change)
        }
        (_, [_]) => Err(no_positions(target)),
        _ => Err(too_many_positions(target)),
    }
}

#[inline]
fn offset(position: &Value, len: usize, noun: &str) -> Result<usize> {
    let number = position.to_i64("a position").map_err(|mistake| no_position(mistake, position))?;
    plain_offset(number, len).ok_or_else(|| outside(position, len, noun))
}

#[inline(always)]
fn plain_offset(number: i64, len: usize) -> Option<usize> {
    let offset = if number > 0 { number - 1 } else { len as i64 + number };
    (0..len as i64).contains(&offset).then_some(offset as usize)
}

#[cold]
fn no_position(mistake: Diagnostic, position: &Value) -> Diagnostic {
    let is_title = position.as_text().is_some() && slips::conversion_hint(position).is_none();
    mistake.maybe_hint(is_title.then(|| {
        format!(
            "only a map has named entries; for the cell under a heading, write `row[find(headings, {})]`",
            brief(position)
        )
    }))
}

#[cold]
fn outside(position: &Value, len: usize, noun: &str) -> Diagnostic {
    if super::equal(position, &Value::Int(0)) {
        return error("there is no position 0")
            .hint("positions start at 1: the first item is `xs[1]`, and the last `xs[-1]`");
    }
    let there = if len == 1 { "there is" } else { "there are" };
    error(format!("there is no position {}: {there} {}", brief(position), counted(len, noun)))
        .maybe_hint((len > 0).then(|| format!("positions run from 1 to {len}")))
}

fn stretch(first: i64, count: u64, len: usize) -> Result<std::ops::Range<usize>> {
    if count == 0 {
        return Ok(0..0);
    }
    slice_between(first, first + (count as i64 - 1), len)
}

fn slice_between(first: i64, last: i64, len: usize) -> Result<std::ops::Range<usize>> {
    let (start, end) = (offset(&Value::Int(first), len, "item")?, offset(&Value::Int(last), len, "item")? + 1);
    Ok(start.min(end)..end)
}

/// `xs[first..last]`, where either end may count from the back: as a range, `2..-1` would be empty.
pub fn slice(target: Value, first: &Value, last: &Value) -> Result<Value> {
    let range = match (target.count_of_items(), first, last) {
        (Some(len), &Value::Int(first @ 1..), &Value::Int(last @ ..0)) if first > len as i64 + last + 1 => 0..0,
        (Some(len), &Value::Int(first), &Value::Int(last)) if first <= last || last < 0 && first > 0 => {
            slice_between(first, last, len)?
        }
        _ => return get(&target, &[operators::binary(Operator::Range, first, last)?]),
    };
    target.into_slice(range)
}

fn square(grid: &Grid, row: &Value, column: &Value) -> Result<usize> {
    Ok(offset(row, grid.rows().len(), "row")? * grid.columns + offset(column, grid.columns, "column")?)
}

fn missing_key(map: &Map, key: &Value) -> Diagnostic {
    let keys: Vec<String> = map.iter().take(8).map(|(key, _)| brief(key)).collect();
    let note = match map.len() {
        0 => "the map is empty".into(),
        len => format!("its keys are {}{}", keys.join(", "), if len > keys.len() { ", …" } else { "" }),
    };
    error(format!("the map has no key {}", brief(key))).hint("`get(m, key, 0)` gives 0 for a missing key").note(note)
}

fn no_positions(target: &Value) -> Diagnostic {
    let hint = target.as_number().map(|_| slips::DICE_ARE_A_TOTAL);
    error(format!("{} has no items to pick from", described(target)))
        .maybe_hint(hint.or(slips::conversion_hint(target)))
}

fn too_many_positions(target: &Value) -> Diagnostic {
    error(format!("too many positions for {}", described(target)))
        .hint("a grid takes `g[row, column]`, a list of lists `xs[i][j]`, and a table `t[row][name]`")
}
