//! A short list or map that holds residuals, as `[winner, rounds]` does when a loop or a recursion returns it. It can
//! be built and taken apart. The walker does that on an outline, in which each value is a position.

use super::{Cell, Cells, Content, Row};
use crate::value::{Kind, Map, Value};

const MOST_PARTS: usize = 16;

fn positions(count: usize) -> impl Iterator<Item = Value> {
    (0..count).map(Value::count)
}

impl Cells {
    /// A plain value, if no part is hidden.
    pub fn holder(&mut self, outline: Value, parts: Row) -> Option<Cell> {
        let Some(values) = self.values(&parts) else {
            return Some(self.store(Content::Holder { outline, parts }));
        };
        let value = |position: &Value| values[position.as_int().unwrap_or(0) as usize].clone();
        let whole = match outline.as_map() {
            Some(map) => Map::value(map.iter().map(|(key, position)| (key.clone(), value(position)))),
            None => Value::list(values),
        };
        Some(self.of(whole.ok()?))
    }

    /// Any short list or map as an outline and its parts.
    fn outlined(&mut self, cell: Cell) -> Option<(Value, Row)> {
        let (outline, values): (_, Vec<Value>) = match self.content(cell)? {
            Content::Holder { outline, parts } => return Some((outline.clone(), parts.clone())),
            Content::Value(value) if let Some(map) = value.as_map().filter(|map| map.len() < MOST_PARTS) => (
                Map::value(map.iter().map(|(key, _)| key.clone()).zip(positions(map.len()))),
                map.iter().map(|(_, value)| value.clone()).collect(),
            ),
            Content::Value(value) if value.kind() == Kind::List => {
                let items = value.as_sequence().filter(|items| items.len() < MOST_PARTS)?;
                (Value::list(positions(items.len()).collect()), items.iter().collect())
            }
            _ => return None,
        };
        Some((outline.ok()?, values.into_iter().map(|value| self.of(value)).collect()))
    }

    /// With one more item, which for a map is a pair with a new key.
    pub fn appended(&mut self, whole: Cell, item: Cell) -> Option<Cell> {
        let (outline, mut parts) = self.outlined(whole).filter(|(_, parts)| parts.len() < MOST_PARTS)?;
        let Some(map) = outline.as_map() else {
            parts.push(item);
            return self.holder(Value::list(positions(parts.len()).collect()).ok()?, parts);
        };
        let &[key, value] = &self.outlined(item)?.1[..] else { return None };
        let key = self.value(key).filter(|key| map.get(key).is_none())?;
        let pairs = map.iter().map(|(key, at)| (key.clone(), at.clone())).chain([(key, Value::count(parts.len()))]);
        parts.push(value);
        self.holder(Map::value(pairs).ok()?, parts)
    }
}
