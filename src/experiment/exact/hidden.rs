//! Operations on what no script can see: tails and labels. Where the result is not certain, it is a doubt.

use super::Engine;
use super::cell::{Cell, Content, Doubt, Row};
use super::operation::{Operation, Reducer};
use super::tail::Tail;
use super::trace::history::Keep;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Kind;
use crate::value::number::NumberStyle;
use dashu_ratio::RBig;

impl Engine<'_, '_> {
    /// At least one input is a tail or a label.
    pub(super) fn on_hidden(&mut self, operation: Operation, inputs: &[Cell]) -> Result<Cell, Doubt> {
        use Operation::*;
        let hidden = inputs.iter().copied().find(|&input| self.cells.value(input).is_none());
        let doubt = self.cells.doubt(hidden.unwrap_or(Cell::BLANK));
        if inputs.iter().any(|&input| self.cells.has_label(input)) {
            return self.on_labels(operation, inputs).ok_or(doubt);
        }
        let is_equality = matches!(operation, Same | Matches | Compare(Comparison::Equal | Comparison::NotEqual));
        if is_equality && inputs.contains(&Cell::NONE) {
            return Ok((operation == Compare(Comparison::NotEqual)).into());
        }
        let tails: Vec<Tail> = inputs.iter().map(|&input| self.as_tail(input)).collect::<Option<_>>().ok_or(doubt)?;
        let tail = match (operation, &tails[..]) {
            (Binary(operator), [a, b]) => a.binary(operator, b, self.new_stamp())?,
            (Reduce(Reducer::Add), [a, b]) => a.plus(b)?,
            (Repeated(Reducer::Add), [times, value]) => value.binary(Operator::Multiply, times, self.new_stamp())?,
            (Negate, [value]) => value.times(&RBig::NEG_ONE, NumberStyle::Plain),
            (Reduce(Reducer::Max), [a, b]) => a.extreme(Comparison::AtLeast, b)?,
            (Reduce(Reducer::Min), [a, b]) => a.extreme(Comparison::AtMost, b)?,
            (Compare(Comparison::In | Comparison::NotIn), _) => return Err(doubt),
            (Compare(comparison), [a, b]) => return a.compare(comparison, b).map(Cell::from),
            (Same | Matches, [a, b]) => return a.compare(Comparison::Equal, b).map(Cell::from),
            (Summand | Rankable | Offset, _) => return Ok(inputs[0]),
            (Origin, _) => return Ok(Cell::ZERO),
            _ => return Err(doubt),
        };
        self.cells.of_tail(tail)
    }

    /// Nothing here can tell one label from another, except by which are equal.
    fn on_labels(&mut self, operation: Operation, inputs: &[Cell]) -> Option<Cell> {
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

    pub(super) fn as_tail(&self, cell: Cell) -> Option<Tail> {
        self.cells.tail(cell).cloned().or_else(|| Tail::of(&self.cells.value(cell)?))
    }

    pub(super) fn new_stamp(&mut self) -> u64 {
        self.stamps += 1;
        self.stamps
    }
}
