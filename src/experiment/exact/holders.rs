//! A short list or map that holds residuals, as `[winner, rounds]` does when a loop or a recursion returns it. It can
//! be built and taken apart. The walker does that on an outline, in which each value is a position.

use super::Engine;
use super::cell::{Cell, Cells, Content, Row};
use super::operation::Operation;
use crate::ir::tree::Op;
use crate::library::Fold;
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
}

impl Engine<'_, '_> {
    pub(super) fn on_holders(&mut self, operation: Operation, inputs: &[Cell]) -> Option<Cell> {
        use Operation::*;
        let is_holder = matches!(self.cells.content(inputs[0]), Some(Content::Holder { .. }));
        let (outline, mut parts) = self.cells.outlined(inputs[0]).filter(|_| is_holder || operation == Append)?;
        if let (Append, &[_, item, times]) = (operation, inputs) {
            (times == Cell::count(1) && parts.len() < MOST_PARTS).then_some(())?;
            let Some(map) = outline.as_map() else {
                parts.push(item);
                return self.cells.holder(Value::list(positions(parts.len()).collect()).ok()?, parts);
            };
            let &[key, value] = &self.cells.outlined(item)?.1[..] else { return None };
            let key = self.cells.value(key).filter(|key| map.get(key).is_none())?;
            let pairs = map.iter().map(|(key, at)| (key.clone(), at.clone())).chain([(key, Value::count(parts.len()))]);
            parts.push(value);
            return self.cells.holder(Map::value(pairs).ok()?, parts);
        }
        let (Walk(template) | Assign(template, _)) = operation else { return None };
        let (op, fold) = (self.templates[template as usize].op.clone(), self.fold_of(template));
        let is_taken_apart = matches!(op, Op::Index | Op::Unpack(_)) || matches!(fold, Some(Fold::First | Fold::Last));
        let cells: Row = [self.cells.of(outline)].into_iter().chain(inputs[1..].iter().copied()).collect();
        (is_taken_apart && cells.iter().all(|&cell| !self.cells.is_hidden(cell))).then_some(())?;
        let (found, part) = (self.evaluate(operation, &cells).ok()?, |at: &Cell| parts.get(at.as_count()?).copied());
        match operation {
            Assign(..) if !found.is_fault() => {
                let unpacked: Row = self.cells.parts(found).iter().map(part).collect::<Option<_>>()?;
                Some(self.cells.tuple(&unpacked))
            }
            _ => part(&found),
        }
    }
}
