//! A table: named columns of one length. It is stored by columns, and is a sequence of rows, each a map.

use super::format::{brief, printed};
use super::{Items, Key, Kind, Map, Object, Value};
use crate::diagnostic::{Diagnostic, Result, clipped, closest, counted, error};
use dashu_int::UBig;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

/// A table up to this long keeps its rows once they are made, as an experiment will ask for them again and again.
const MOST_KEPT_ROWS: usize = 10_000;
/// Of a two-way table, on each side.
const MOST_GROUPS: usize = 1_000;

#[derive(Debug)]
pub struct Table {
    /// Texts that all differ. There is at least one.
    pub(super) names: Items,
    /// A list for each name.
    pub(super) columns: Items,
    pub look: Look,
    rows: OnceLock<Vec<Value>>,
}

/// How a table is shown, which never changes a cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    /// Whether the columns after the first hold probabilities, to be shown as percentages.
    pub has_shares: bool,
    pub note: Option<String>,
}

impl Clone for Table {
    fn clone(&self) -> Table {
        Table {
            names: self.names.clone(),
            columns: self.columns.clone(),
            look: self.look.clone(),
            rows: OnceLock::new(),
        }
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        (&self.names, &self.columns, &self.look) == (&other.names, &other.columns, &other.look)
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.names, &self.columns).hash(hasher);
    }
}

impl Value {
    #[inline]
    pub fn as_table(&self) -> Option<&Table> {
        let Object::Table(table) = self.object()? else { return None };
        Some(table)
    }
}

/// The names, with a number after any that would be there twice.
pub fn told_apart(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let (mut taken, mut copies) = (BTreeSet::new(), BTreeMap::<String, usize>::new());
    let distinct = |name: String| {
        let (copy, mut candidate) = (copies.entry(name.clone()).or_insert(1), name.clone());
        while !taken.insert(candidate.clone()) {
            *copy += 1;
            candidate = format!("{name} {copy}");
        }
        candidate
    };
    names.into_iter().map(distinct).collect()
}

impl Table {
    pub fn value(names: Vec<String>, columns: Vec<Vec<Value>>, look: Look) -> Result<Value> {
        let mut seen = BTreeSet::new();
        if let Some(name) = names.iter().find(|&name| !seen.insert(name)) {
            return Err(error(format!("two columns are named {:?}", clipped(name, 40))).hint("give each its own name"));
        } else if names.is_empty() {
            return Err(error("a table needs at least one column"));
        } else if let Some((name, odd)) = names.iter().zip(&columns).find(|(_, odd)| odd.len() != columns[0].len()) {
            return Err(unequal(name, odd.len(), columns[0].len()));
        }
        let names = names.into_iter().map(Value::text).collect::<Result<_>>()?;
        Table::of_lists(names, columns.into_iter().map(Value::list).collect::<Result<_>>()?, look)
    }

    fn of_lists(names: Vec<Value>, columns: Vec<Value>, look: Look) -> Result<Value> {
        let table = Table { names: Items::new(names)?, columns: Items::new(columns)?, look, rows: OnceLock::new() };
        Ok(Object::Table(Box::new(table)).into())
    }

    /// Each row has a cell for each name.
    pub fn of_rows(names: Vec<String>, rows: impl IntoIterator<Item = Vec<Value>>, look: Look) -> Result<Value> {
        let mut columns = vec![Vec::new(); names.len()];
        for row in rows {
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
        }
        Table::value(names, columns, look)
    }

    /// The weight of each pair, with the first of the pair down the side, the second across, and the margins.
    pub fn two_way(
        corner: String,
        pairs: impl Iterator<Item = (Value, Value, UBig)>,
        cell: impl Fn(&UBig) -> Result<Value>,
        look: Look,
    ) -> Result<Value> {
        let (mut down, mut across) = (BTreeMap::<Key, BTreeMap<Key, UBig>>::new(), BTreeMap::<Key, UBig>::new());
        for (first, second, weight) in pairs {
            *across.entry(Key(second.clone())).or_default() += &weight;
            *down.entry(Key(first)).or_default().entry(Key(second)).or_default() += weight;
            if down.len().max(across.len()) > MOST_GROUPS {
                return Err(error("there are too many different values for a two-way table")
                    .hint("round them into groups first, or draw them with `plot(zip(xs, ys))`")
                    .note("the limit is 1,000 on each side"));
            }
        }
        let row = |label: &Value, weights: &BTreeMap<Key, UBig>| {
            let cells = across.keys().map(|key| cell(weights.get(key).unwrap_or(&UBig::ZERO)));
            [Ok(label.clone())].into_iter().chain(cells).chain([cell(&weights.values().sum())]).collect()
        };
        let rows = down.iter().map(|(label, weights)| row(&label.0, weights));
        let rows: Vec<Vec<Value>> = rows.chain([row(&Value::text("total")?, &across)]).collect::<Result<_>>()?;
        let names: Vec<String> = across.keys().map(|key| printed(&key.0)).collect::<Result<_>>()?;
        Table::of_rows(told_apart([corner].into_iter().chain(names).chain(["total".into()])), rows, look)
    }

    pub fn len(&self) -> usize {
        cells(&self.columns[0]).len()
    }

    pub fn names(&self) -> &[Value] {
        &self.names
    }

    /// Each column as a list.
    pub fn lists(&self) -> &[Value] {
        &self.columns
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = (&str, &[Value])> + Clone {
        self.names.iter().zip(self.lists()).map(|(name, list)| (name.as_text().unwrap_or_default(), cells(list)))
    }

    /// Where the column stands. Letter case matters only where two names differ by nothing else.
    pub fn position(&self, name: &str) -> Result<usize> {
        let names = || self.columns().map(|(name, _)| name);
        let alike = || {
            let wanted = name.trim().to_lowercase();
            let mut alike = names().enumerate().filter(|(_, other)| other.to_lowercase() == wanted);
            alike.next().filter(|_| alike.next().is_none()).map(|(position, _)| position)
        };
        names().position(|other| other == name).or_else(alike).ok_or_else(|| {
            let listed: Vec<String> = names().take(20).map(|name| format!("{:?}", clipped(name, 60))).collect();
            let meant = closest(name, names()).or_else(|| names().find(|other| other.contains(name)));
            error(format!("the table has no column {:?}", clipped(name, 40)))
                .maybe_hint(meant.map(|meant| format!("did you mean {:?}?", clipped(meant, 200))))
                .note(format!(
                    "its columns are {}{}",
                    listed.join(", "),
                    if self.names.len() > 20 { ", …" } else { "" }
                ))
        })
    }

    pub fn column(&self, name: &str) -> Result<&Value> {
        self.position(name).map(|position| &self.columns[position])
    }

    /// `t[["a", "b"]]`
    pub fn with_columns(&self, names: &[Value]) -> Result<Value> {
        let name = |name: &Value| name.as_text().map(String::from).ok_or_else(|| name.is_not("the name of a column"));
        let names: Vec<String> = names.iter().map(name).collect::<Result<_>>()?;
        let columns = names.iter().map(|name| Ok(cells(self.column(name)?).to_vec())).collect::<Result<_>>()?;
        let keeps_first = names.first().is_some_and(|first| self.position(first).is_ok_and(|position| position == 0));
        Table::value(names, columns, if keeps_first { self.look.clone() } else { Look::default() })
    }

    /// The table after `t[name] = …`, or after a change to a part of that column.
    pub fn change(&mut self, name: &str, change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
        let (position, len) = (self.position(name).unwrap_or(self.names.len()), self.len());
        if position == self.names.len() {
            self.names.extend(&[Value::text(name)?]).and(self.columns.extend(&[Value::None]))?;
        }
        (self.rows, self.look.has_shares) = (OnceLock::new(), false);
        self.columns.change(position, |column| {
            change(column)?;
            let items = column.as_sequence().filter(|_| matches!(column.kind(), Kind::List | Kind::Coins));
            let items = items.ok_or_else(|| column.is_not("a list with a cell for each row"))?;
            if items.len() != len {
                return Err(unequal(name, items.len(), len));
            } else if !matches!(column.object(), Some(Object::List(_))) {
                *column = Value::list(items.items()?.into_owned())?;
            }
            Ok(())
        })
    }

    #[inline(never)]
    pub fn row(&self, index: usize) -> Value {
        let made = |index: usize| {
            let entries =
                self.names.iter().zip(self.lists()).map(|(name, list)| (name.clone(), cells(list)[index].clone()));
            // A row is smaller and shallower than its table, so it is within the limits.
            Map::value(entries).unwrap_or_default()
        };
        if self.len() > MOST_KEPT_ROWS {
            made(index)
        } else {
            self.rows.get_or_init(|| (0..self.len()).map(made).collect())[index].clone()
        }
    }

    /// The rows at these positions, from 0.
    pub fn picked(&self, rows: impl Iterator<Item = usize> + Clone) -> Result<Value> {
        let column = |list: &Value| Value::list(rows.clone().map(|row| cells(list)[row].clone()).collect());
        Table::of_lists(self.names.to_vec(), self.columns.iter().map(column).collect::<Result<_>>()?, self.look.clone())
    }

    /// `t + more`: the rows of both, with the columns in this one's order.
    pub fn stacked(&self, more: &Table) -> Result<Value> {
        // Names that differ only in letter case may lead to one column.
        let mut matched = std::collections::BTreeSet::new();
        let odd = more.columns().find(|(name, _)| !self.position(name).is_ok_and(|at| matched.insert(at)));
        let left_over = self.columns().enumerate().find(|(at, _)| !matched.contains(at)).map(|(_, column)| column);
        if let Some((name, _)) = odd.or(left_over) {
            return Err(error(format!("only one of these tables has the column {:?}", clipped(name, 40)))
                .hint("pick the same columns from both, as in `t[[\"name\", \"height\"]]`"));
        }
        let both = |(name, own): (&str, &[Value])| Value::list([own, cells(more.column(name)?)].concat());
        Table::of_lists(self.names.to_vec(), self.columns().map(both).collect::<Result<_>>()?, self.look.clone())
    }

    /// A table of some of this one's rows, as `row` gave them.
    pub fn with_rows(&self, rows: &[Value]) -> Result<Value> {
        let cell = |row: &Value, name: &Value| {
            let cell = row.as_map().and_then(|row| row.get(name)).cloned();
            cell.ok_or_else(|| error(format!("the row {} has no {}", brief(row), brief(name))))
        };
        let column = |name: &Value| Value::list(rows.iter().map(|row| cell(row, name)).collect::<Result<_>>()?);
        Table::of_lists(self.names.to_vec(), self.names.iter().map(column).collect::<Result<_>>()?, self.look.clone())
    }
}

fn cells(list: &Value) -> &[Value] {
    if let Some(Object::List(items)) = list.object() { items } else { &[] }
}

fn unequal(name: &str, len: usize, rows: usize) -> Diagnostic {
    error(format!(
        "the column {:?} has {}, but the table has {}",
        clipped(name, 40),
        counted(len, "cell"),
        counted(rows, "row")
    ))
    .hint("fill a gap with `none`")
}
