//! What a row of items is put together as.

use crate::diagnostic::Result;
use crate::value::{Grid, Kind, Map, Value, coins};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape {
    List,
    Coins,
    Text,
    /// Its items are its pairs.
    Map,
    Grid(usize),
}

impl Shape {
    pub fn kind(self) -> Kind {
        match self {
            Shape::List => Kind::List,
            Shape::Coins => Kind::Coins,
            Shape::Text => Kind::Text,
            Shape::Map => Kind::Map,
            Shape::Grid(_) => Kind::Grid,
        }
    }

    /// Whether an item is itself a sequence of this kind.
    pub fn is_run(self) -> bool {
        matches!(self, Shape::Coins | Shape::Text)
    }

    /// The shape of some of its items.
    pub fn of_part(self) -> Shape {
        if self.is_run() { self } else { Shape::List }
    }

    pub fn value(self, items: Vec<Value>) -> Result<Value> {
        let pair = |pair: &Value| pair.sequence().map(|pair| (pair.get(0), pair.get(1)));
        match self {
            Shape::List => Value::list(items),
            Shape::Coins => Ok(coins::from_items(&items)),
            Shape::Text => Value::text(items.iter().filter_map(Value::as_text).collect::<String>()),
            Shape::Map => Map::value(items.iter().map(pair).collect::<Result<Vec<_>>>()?),
            Shape::Grid(columns) => Grid::value(items, columns),
        }
    }

    pub fn of(kind: Option<Kind>) -> Option<Shape> {
        [Shape::List, Shape::Coins, Shape::Text].into_iter().find(|shape| Some(shape.kind()) == kind)
    }

    pub fn of_value(value: &Value) -> Option<Shape> {
        let plain =
            [Shape::List, Shape::Coins, Shape::Text, Shape::Map].into_iter().find(|shape| shape.kind() == value.kind());
        plain.or(value.as_grid().map(|grid| Shape::Grid(grid.columns)))
    }
}
