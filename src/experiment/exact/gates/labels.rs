//! Operations on labels: faces of which only this is known, which others they equal. Each gives `None` where it would
//! have to tell one face from another.
//!
//! After `album[d30] = true` on an empty album, one entry is true, and it does not matter which. So a collector of 30
//! stickers has 31 states, and not 2^30.

use super::Evaluator;
use super::keep::Keep;
use super::operation::{Operation, Reducer};
use crate::experiment::exact::cells::{Cell, Content, FaceRole, Row};
use crate::ir::tree::Op;
use crate::library::Fold;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::{Kind, Map, Value, sequence};

/// Each operation on a value with an entry for every face takes time for each.
const MOST_FACES: usize = 400;

impl Evaluator<'_, '_> {
    pub(super) fn on_labels(&mut self, operation: Operation, inputs: &[Cell]) -> Option<Cell> {
        use Operation::*;
        let urn = |cell: Cell| match self.cells.content(cell) {
            Some(&Content::Label { urn, is_sealed: false, .. }) => Some(urn),
            _ => None,
        };
        let list = |cell: Cell| match self.cells.content(cell)? {
            Content::Labels { labels, is_ordered } => Some((labels.clone(), *is_ordered)),
            Content::Value(empty) => {
                (empty.kind() == Kind::List && empty.sequence().ok()?.len() == 0).then(|| (Row::new(), true))
            }
            _ => None,
        };
        let are_alike =
            |labels: &[Cell], one: Cell| urn(one).is_some() && labels.iter().all(|&other| urn(other) == urn(one));
        let is_negated = matches!(operation, Compare(Comparison::NotEqual | Comparison::NotIn));
        let (labels, is_ordered) = match (operation, inputs) {
            (Same | Matches | Compare(Comparison::Equal | Comparison::NotEqual), &[a, b])
                if are_alike(&[a], b) || inputs.contains(&Cell::NONE) =>
            {
                return Some(((a == b) != is_negated).into());
            }
            (Compare(Comparison::In | Comparison::NotIn), &[item, items]) => {
                return list(items)
                    .filter(|(labels, _)| are_alike(labels, item))
                    .map(|(labels, _)| (labels.contains(&item) != is_negated).into());
            }
            (Len, &[items]) => return Some(Cell::count(list(items)?.0.len())),
            (Append, &[so_far, item, times]) if urn(item).is_some() => {
                let (labels, is_ordered) = list(so_far)?;
                (labels.into_iter().chain(std::iter::repeat_n(item, times.as_count()?)).collect(), is_ordered)
            }
            (Binary(Operator::Add) | Reduce(Reducer::Gather), &[a, b]) => {
                let (a, b) = (list(a)?, list(b)?);
                (a.0.into_iter().chain(b.0).collect(), a.1 && b.1 && operation != Reduce(Reducer::Gather))
            }
            (Trim(keep), &[items]) => match (keep, list(items)?) {
                (Keep::First(count), (labels, true)) => (labels.into_iter().take(count as usize).collect(), true),
                (Keep::Last(count), (labels, true)) => {
                    (labels[labels.len().saturating_sub(count as usize)..].into(), true)
                }
                (Keep::Bag, (labels, _)) => (labels, false),
                (Keep::Set, (mut labels, _)) if are_alike(&labels, labels[0]) => {
                    labels.sort_unstable();
                    labels.dedup();
                    (labels, false)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(self.cells.labels(labels, is_ordered))
    }

    /// An operation that treats all faces alike, on a list or a map with an entry for each. The walker does it, with
    /// the first face in the place of the first label, and so on.
    pub(super) fn on_faces(&mut self, operation: Operation, inputs: &[Cell]) -> Option<Cell> {
        use Operation::*;
        let (op, fold) = match operation {
            Walk(template) => (self.operations[template].op.clone(), self.operations[template].fold()),
            Compare(comparison) => (Op::Compare(comparison), None),
            Len => (Op::List, Some(Fold::Len)),
            _ => return None,
        };
        let is_search = matches!(op, Op::Compare(Comparison::In | Comparison::NotIn));
        let whole = inputs[is_search as usize];
        // Which input stands for faces, if any does, and the roles in which the whole may take them.
        let (asked, roles): (Option<usize>, &[FaceRole]) = match (&op, fold) {
            (Op::Index, _) if inputs.len() == 2 => (Some(1), &[FaceRole::Positions, FaceRole::Keys]),
            (Op::Store(place), _) if place.path == [1] => (Some(2), &[FaceRole::Positions, FaceRole::Keys]),
            (_, Some(Fold::Get)) => (Some(1), &[FaceRole::Keys]),
            (_, Some(Fold::Without)) => (Some(1), &[FaceRole::Items]),
            _ if is_search && self.cells.has_label(inputs[0]) => (Some(0), &[FaceRole::Keys, FaceRole::Items]),
            (Op::Compare(Comparison::Equal | Comparison::NotEqual), _) | (_, Some(Fold::Len)) => {
                (None, &[FaceRole::Positions, FaceRole::Keys, FaceRole::Items])
            }
            (_, Some(Fold::Sum | Fold::Count | Fold::Any | Fold::All)) => (None, &[FaceRole::Positions]),
            (_, Some(Fold::Values)) => return self.values_by_face(whole),
            (_, Some(fold)) if fold.ignores_order(inputs.len()) && inputs.len() == 1 => (None, &[FaceRole::Positions]),
            _ => (None, if is_search { &[FaceRole::Positions] } else { return None }),
        };
        let (mut cells, held) = (Row::from_slice(inputs), self.cells.content(whole).cloned());
        let urn = self.urn_of(asked.map_or(whole, |at| inputs[at]))?;
        let faces = self.lookups[*self.lookups.of_labels.get(&urn)?].clone();
        let faces = self.cells.values(Some(&faces).filter(|faces| faces.len() <= MOST_FACES)?)?;
        self.walker.meter.spend(20 * faces.len() as u64).ok()?;
        let (role, mut entries, is_sealed) = match held? {
            Content::ByFace { urn: own, role, entries, is_sealed } if own == urn => (role, entries, is_sealed),
            Content::Value(value) => {
                let alike = |&role: &FaceRole| Some((role, self.alike_entries(&value, role, &faces)?, false));
                roles.iter().find_map(alike)?
            }
            _ => return None,
        };
        if let Some(at) = asked {
            cells[at] = self.as_faces(inputs[at], &faces, fold == Some(Fold::Without)).filter(|_| !is_sealed)?;
        } else if let Op::Compare(Comparison::Equal | Comparison::NotEqual) = op {
            self.alike_entries(&self.cells.value(inputs[1])?, role, &faces)?;
        }
        // A search may stop before an entry on which it would fail, so each kind of entry goes first once.
        let (mut results, mut tried) = (Row::new(), Row::new());
        for at in 0..if asked.is_none() && role == FaceRole::Positions { entries.len() } else { 1 } {
            if !tried.contains(&entries[at]) {
                tried.push(entries[at]);
                entries.swap(0, at);
                cells[is_search as usize] = self.spelt_out(role, &entries, &faces).filter(|_| roles.contains(&role))?;
                entries.swap(0, at);
                let is_plain = cells.iter().all(|&cell| !self.cells.is_hidden(cell));
                results.push(is_plain.then(|| self.evaluate(operation, &cells))?.ok().filter(|it| !it.is_fault())?);
            }
        }
        let result = results.iter().all(|&other| other == results[0]).then_some(results[0])?;
        if !matches!(op, Op::Store(_)) && fold != Some(Fold::Without) {
            return Some(result);
        }
        let entries = self.entries(&self.cells.value(result)?, role, &faces)?;
        Some(self.cells.store(Content::ByFace { urn, role, entries, is_sealed: false }))
    }

    /// The values of a map, in no particular order.
    fn values_by_face(&mut self, map: Cell) -> Option<Cell> {
        let Content::ByFace { urn, role: FaceRole::Keys, mut entries, .. } = self.cells.content(map)?.clone() else {
            return None;
        };
        entries.retain(|entry| *entry != Cell::NOTHING);
        entries.sort_unstable();
        let has_reals = entries.iter().any(|&entry| self.cells.value(entry).is_some_and(|entry| entry.is_real()));
        (!has_reals)
            .then(|| self.cells.store(Content::ByFace { urn, role: FaceRole::Positions, entries, is_sealed: true }))
    }

    fn urn_of(&self, cell: Cell) -> Option<u32> {
        match self.cells.content(cell)? {
            Content::Label { urn, .. } | Content::ByFace { urn, .. } => Some(*urn),
            Content::Labels { labels, .. } => {
                self.urn_of(labels[0]).filter(|&urn| labels.iter().all(|&label| self.urn_of(label) == Some(urn)))
            }
            _ => None,
        }
    }

    fn as_faces(&mut self, cell: Cell, faces: &[Value], is_list: bool) -> Option<Cell> {
        let face = |&label: &Cell| match self.cells.content(label)? {
            Content::Label { number, is_sealed: false, .. } => faces.get(*number as usize).cloned(),
            _ => None,
        };
        let value = match self.cells.content(cell)? {
            Content::Labels { labels, .. } if is_list => {
                Value::list(labels.iter().map(face).collect::<Option<_>>()?).ok()?
            }
            _ => face(&cell).filter(|_| !is_list)?,
        };
        Some(self.cells.of(value))
    }

    /// The entries of a value in which no face differs from another.
    fn alike_entries(&mut self, value: &Value, role: FaceRole, faces: &[Value]) -> Option<Row> {
        self.entries(value, role, faces).filter(|entries| entries.iter().all(|&entry| entry == entries[0]))
    }

    /// What a value holds for each face, if it holds nothing else. Real entries would add up differently by order.
    fn entries(&mut self, value: &Value, role: FaceRole, faces: &[Value]) -> Option<Row> {
        let entries: Row = match (role, value.as_map()) {
            (FaceRole::Keys, Some(map)) => {
                faces.iter().map(|face| map.get(face).map_or(Cell::NOTHING, |it| self.cells.of(it.clone()))).collect()
            }
            _ if value.kind() != Kind::List || value.sequence().ok()?.len() > MOST_FACES * 4 => return None,
            (FaceRole::Positions, _) => {
                let items = value.sequence().ok()?;
                let at = |face: &Value| face.as_int().filter(|at| (1..=items.len() as i64).contains(at));
                let entry = |face| Some(items.get(at(face)? as usize - 1)).filter(|entry| !entry.is_real());
                faces.iter().map(|face| Some(self.cells.of(entry(face)?))).collect::<Option<_>>()?
            }
            _ => {
                let tally = Map::value(
                    sequence::tally(value.sequence().ok()?.iter().collect())
                        .into_iter()
                        .map(|(item, times)| (item, Value::count(times))),
                );
                self.entries(&tally.ok()?, FaceRole::Keys, faces)?
            }
        };
        let again = self.spelt_out(role, &entries, faces)?;
        crate::value::equal(&self.cells.value(again)?, value).then_some(entries)
    }

    fn spelt_out(&mut self, role: FaceRole, entries: &[Cell], faces: &[Value]) -> Option<Cell> {
        let there = faces.iter().zip(entries).filter(|(_, entry)| **entry != Cell::NOTHING);
        let pairs = there.map(|(face, &entry)| Some((face.clone(), self.cells.value(entry)?)));
        let map = Map::value(pairs.collect::<Option<Vec<_>>>()?).ok()?;
        let pairs = map.as_map()?.iter();
        let value = match role {
            FaceRole::Keys => map.clone(),
            FaceRole::Positions => Value::list(pairs.map(|(_, entry)| entry.clone()).collect()).ok()?,
            FaceRole::Items => {
                let copies = |(face, times): (&Value, &Value)| vec![face.clone(); times.as_int().unwrap_or(0) as usize];
                Value::list(pairs.flat_map(copies).collect()).ok()?
            }
        };
        Some(self.cells.of(value))
    }
}
