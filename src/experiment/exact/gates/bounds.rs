//! What is known of a wire before anything is rolled. Says nothing of the rows in which the wire has failed.

use super::operation::{Operation, Reducer};
use crate::experiment::exact::cells::{Cell, Cells, Content, Reading};
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Kind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub kind: Option<Kind>,
    /// A number that is no real, so that sums of it are the same in any order.
    pub is_exact: bool,
    /// For a plain whole number.
    pub range: Option<(i64, i64)>,
    /// For a sequence.
    pub len: Option<usize>,
    pub may_be_nothing: bool,
    /// A guess at how many values it takes. It only steers the order of the work.
    pub variety: f64,
}

impl Bounds {
    pub const UNKNOWN: Bounds =
        Bounds { kind: None, is_exact: false, range: None, len: None, may_be_nothing: false, variety: 20.0 };
    pub const TRUTH: Bounds = Bounds { kind: Some(Kind::Boolean), variety: 2.0, ..Bounds::UNKNOWN };
    const EXACT: Bounds = Bounds { kind: Some(Kind::Number), is_exact: true, ..Bounds::UNKNOWN };

    pub fn between(low: i64, high: i64) -> Bounds {
        Bounds { range: Some((low, high)), variety: high.abs_diff(low) as f64 + 1.0, ..Bounds::EXACT }
    }

    pub fn of_cells(all: &[Cell], cells: &Cells) -> Bounds {
        let mut has_doubts = false;
        let one = |&cell: &Cell| match (cell.as_whole(), cells.read(cell)) {
            (Some(whole), _) => Some(Bounds::between(whole, whole)),
            (_, Reading::Value(value)) if value.kind() == Kind::Number && !value.is_real() => Some(Bounds::EXACT),
            (_, Reading::Value(value)) => {
                Some(Bounds { kind: Some(value.kind()), len: value.count_of_items(), ..Bounds::UNKNOWN })
            }
            (_, Reading::Symbolic(_)) => match cells.content(cell) {
                Some(Content::Residual(_)) => Some(Bounds::EXACT),
                Some(Content::Labels { .. }) => Some(Bounds { kind: Some(Kind::List), ..Bounds::UNKNOWN }),
                Some(_) => Some(Bounds::UNKNOWN),
                // Its value may be outside the range or the length of the others. Any other use of it is a doubt too.
                None => (has_doubts = true, None).1,
            },
            (_, Reading::Fault | Reading::Absent) => None,
        };
        let mut different = all.to_vec();
        different.sort_unstable();
        different.dedup();
        let bounds = different.iter().filter_map(one).reduce(Bounds::or).unwrap_or(Bounds::UNKNOWN);
        Bounds {
            may_be_nothing: different.contains(&Cell::NOTHING),
            variety: different.len() as f64,
            range: bounds.range.filter(|_| !has_doubts),
            len: bounds.len.filter(|_| !has_doubts),
            ..bounds
        }
    }

    fn or(self, other: Bounds) -> Bounds {
        Bounds {
            kind: self.kind.filter(|_| self.kind == other.kind),
            is_exact: self.is_exact && other.is_exact,
            range: self.range.zip(other.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
            len: self.len.filter(|_| self.len == other.len),
            may_be_nothing: self.may_be_nothing || other.may_be_nothing,
            variety: self.variety + other.variety,
        }
    }

    /// Whether the comparison comes out the same for all values.
    pub fn decides(self, comparison: Comparison, other: Bounds) -> Option<bool> {
        let (a, b) =
            self.range.zip(other.range).filter(|_| !matches!(comparison, Comparison::In | Comparison::NotIn))?;
        let (lowest, highest) = (a.0.cmp(&b.1), a.1.cmp(&b.0));
        let is_steady =
            (lowest as i8..=highest as i8).all(|order| comparison.accepts(order.cmp(&0)) == comparison.accepts(lowest));
        is_steady.then(|| comparison.accepts(lowest))
    }

    /// The bounds of a gate's result, and whether it can fail on inputs that have not.
    pub fn after(operation: Operation, inputs: &[Bounds]) -> (Bounds, bool) {
        use Operation::*;
        let variety = inputs.iter().map(|input| input.variety).product::<f64>().min(1e12);
        let is_alike =
            |a: &Bounds, b: &Bounds| a.kind == b.kind && a.kind.is_some_and(|kind| kind < Kind::Distribution);
        let (mut bounds, may_fail) = match (operation, inputs) {
            (Not | Is(_) | Reduce(Reducer::And | Reducer::Or) | Repeated(Reducer::And | Reducer::Or), _) => {
                (Bounds::TRUTH, false)
            }
            (Compare(Comparison::In | Comparison::NotIn) | Verdict | Condition, _) => (Bounds::TRUTH, true),
            (Compare(_) | Same | Matches, [a, b]) => (Bounds::TRUTH, !is_alike(a, b)),
            (Select, [_, a, b]) | (Reduce(Reducer::Either), [a, b]) => (a.or(*b), false),
            (When | Repeated(Reducer::Max | Reducer::Min | Reducer::Either), [_, value]) => {
                (Bounds { may_be_nothing: true, variety: value.variety + 1.0, ..*value }, false)
            }
            (Reduce(reducer @ (Reducer::Max | Reducer::Min)), [a, b]) => {
                let pick = if reducer == Reducer::Max { i64::max } else { i64::min };
                let both = a.range.zip(b.range).filter(|_| !a.may_be_nothing && !b.may_be_nothing);
                let range = both.map(|(a, b)| (pick(a.0, b.0), pick(a.1, b.1))).or(a.or(*b).range);
                let may_be_nothing = a.may_be_nothing && b.may_be_nothing;
                (Bounds { range, may_be_nothing, variety: a.variety.max(b.variety), ..a.or(*b) }, !is_alike(a, b))
            }
            (Reduce(Reducer::Add), [a, b]) => arithmetic(Operator::Add, a, b),
            (Repeated(Reducer::Add), [a, b]) => arithmetic(Operator::Multiply, a, b),
            (Binary(operator), [a, b]) => arithmetic(operator, a, b),
            (Negate, [value]) => arithmetic(Operator::Subtract, &Bounds::between(0, 0), value),
            (Clamp(low, high), [value]) => {
                (Bounds { variety: value.variety.min((high - low + 1).into()), ..*value }, false)
            }
            (Rankable, [value]) => (*value, true),
            (Append, [so_far, item, _]) => {
                (Bounds { kind: so_far.kind, variety, ..Bounds::UNKNOWN }, item.kind.is_none())
            }
            (Reduce(Reducer::Gather) | Repeated(Reducer::Gather), _) => {
                (Bounds { kind: Some(Kind::List), variety: variety / 2.0, ..Bounds::UNKNOWN }, false)
            }
            (Len, [items]) => (
                Bounds { variety: items.variety.min(20.0), ..Bounds::EXACT },
                items.kind.is_none_or(|kind| kind != Kind::List),
            ),
            (Trim(_), [items]) => (Bounds { kind: items.kind, variety, ..Bounds::UNKNOWN }, true),
            (Grid(_), _) => (Bounds { kind: Some(Kind::Grid), variety, ..Bounds::UNKNOWN }, false),
            (Tuple, _) => (Bounds { variety, ..Bounds::UNKNOWN }, false),
            (Failure | Check(_), _) => (Bounds { variety: 1.0, ..Bounds::UNKNOWN }, false),
            (Part(_) | Origin | Offset, _) => (Bounds::UNKNOWN, false),
            _ => (Bounds { variety: variety.min(1e3), ..Bounds::UNKNOWN }, true),
        };
        let width = bounds.range.map_or(f64::INFINITY, |(low, high)| high.abs_diff(low) as f64 + 2.0);
        bounds.variety = bounds.variety.min(variety).min(width).max(1.0);
        (bounds, may_fail)
    }
}

fn arithmetic(operator: Operator, a: &Bounds, b: &Bounds) -> (Bounds, bool) {
    let variety = (a.variety * b.variety).min(4.0 * (a.variety + b.variety));
    let is_divisor = b.range.is_some_and(|(low, _)| low > 0);
    let is_safe = matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply)
        || is_divisor && matches!(operator, Operator::Divide | Operator::FloorDivide | Operator::Remainder);
    if !a.is_exact || !b.is_exact || matches!(operator, Operator::Range | Operator::Power) {
        let stays_whole = operator == Operator::Power && a.is_exact && b.range.is_some();
        return (Bounds { variety, ..if stays_whole { Bounds::EXACT } else { Bounds::UNKNOWN } }, true);
    }
    let range = a.range.zip(b.range).filter(|_| is_safe).and_then(|(a, b)| {
        if operator == Operator::Remainder {
            return Some((0, b.1 - 1));
        }
        let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
        let corners = corners
            .map(|(a, b)| crate::value::operators::whole(operator, a, b).filter(|&end| Cell::whole(end).is_some()));
        corners.iter().min().copied()?.zip(corners.into_iter().max()?)
    });
    (
        Bounds { range, variety: if range.is_some() { a.variety * b.variety } else { variety }, ..Bounds::EXACT },
        !is_safe,
    )
}
