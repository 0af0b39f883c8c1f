//! Operations on residuals. Where the result is not certain, it is a doubt.

use super::Evaluator;
use super::operation::{Operation, Reducer};
use crate::experiment::exact::cells::{Cell, Content, Doubt, Residual, Row};
use crate::ir::tree::Op;
use crate::library::Fold;
use crate::syntax::ast::{Comparison, Operator};
use crate::value::Value;
use crate::value::number::NumberStyle;
use crate::value::sequence::Sequence;
use dashu_ratio::RBig;

impl Evaluator<'_, '_> {
    /// At least one input is a residual or a label.
    pub(super) fn on_hidden(&mut self, operation: Operation, inputs: &[Cell]) -> Result<Cell, Doubt> {
        use Operation::*;
        let hidden = inputs.iter().copied().find(|&input| self.cells.value(input).is_none());
        let doubt = self.cells.doubt(hidden.unwrap_or(Cell::BLANK));
        if inputs.iter().any(|&input| self.cells.has_label(input)) {
            return self.on_labels(operation, inputs).or_else(|| self.on_faces(operation, inputs)).ok_or(doubt);
        }
        if let Some(result) = self.on_holders(operation, inputs) {
            return Ok(result);
        }
        let is_equality = matches!(operation, Same | Matches | Compare(Comparison::Equal | Comparison::NotEqual));
        if is_equality && inputs.contains(&Cell::NONE) {
            return Ok((operation == Compare(Comparison::NotEqual)).into());
        }
        if let (Compare(comparison @ (Comparison::In | Comparison::NotIn)), Some(residual)) =
            (operation, self.cells.residual(inputs[0]))
        {
            let items = self.cells.value(inputs[1]).ok_or(doubt)?;
            return is_absent(residual, &items).ok_or(doubt)?.map(|()| (comparison == Comparison::NotIn).into());
        }
        let residuals: Vec<Residual> =
            inputs.iter().map(|&input| self.cells.as_residual(input)).collect::<Option<_>>().ok_or(doubt)?;
        let residual = match (operation, &residuals[..]) {
            (Binary(operator), [a, b]) => a.binary(operator, b, self.cells.new_stamp())?,
            (Reduce(Reducer::Add), [a, b]) => a.plus(b)?,
            (Repeated(Reducer::Add), [times, value]) => {
                let mut total = value.binary(Operator::Multiply, times, self.cells.new_stamp())?;
                // Lumped values that look alike may each be another multiple of their step.
                if let (None, Some((step, _)), Some((own, _))) = (&value.sum, &mut total.residue, &value.residue) {
                    step.clone_from(own);
                }
                total
            }
            (Negate, [value]) => value.times(&RBig::NEG_ONE, NumberStyle::Plain),
            (Reduce(Reducer::Max), [a, b]) => a.extreme(Comparison::AtLeast, b, self.cells.new_stamp())?,
            (Reduce(Reducer::Min), [a, b]) => a.extreme(Comparison::AtMost, b, self.cells.new_stamp())?,
            (Compare(Comparison::In | Comparison::NotIn), _) => return Err(doubt),
            (Compare(comparison), [a, b]) => return a.compare(comparison, b).map(Cell::from),
            (Same | Matches, [a, b]) => return a.compare(Comparison::Equal, b).map(Cell::from),
            (Summand | Rankable | Offset | Owed(_), _) => return Ok(inputs[0]),
            (Repeats, [count]) => return count.check_count().map(|()| inputs[0]),
            (Walk(template), [value]) if self.operations[template].fold() == Some(Fold::Abs) => {
                let is_positive =
                    value.compare(Comparison::AtLeast, &Residual::number(RBig::ZERO, NumberStyle::Plain))?;
                if is_positive { value.clone() } else { value.times(&RBig::NEG_ONE, NumberStyle::Plain) }
            }
            (Walk(template), [first, last])
                if self.operations[template].op == Op::Binary(Operator::Range)
                    && inputs[0].as_whole().is_some()
                    && last.carrier().is_none() =>
            {
                let before = first.plus(&Residual::number(RBig::NEG_ONE, NumberStyle::Plain))?;
                let count = last.binary(Operator::Subtract, &before, 0)?;
                let count = count.check_count().and_then(|()| self.cells.of_residual(count))?;
                return Ok(self.cells.store(Content::Stretch(count)));
            }
            (Origin, _) => return Ok(Cell::ZERO),
            _ => return Err(doubt),
        };
        self.cells.of_residual(residual)
    }

    fn on_holders(&mut self, operation: Operation, inputs: &[Cell]) -> Option<Cell> {
        if let (Operation::Append, &[whole, item, times]) = (operation, inputs) {
            return (times == Cell::count(1)).then(|| self.cells.appended(whole, item))?;
        }
        let Some(Content::Holder { outline, parts }) = self.cells.content(inputs[0]).cloned() else { return None };
        let Operation::Walk(template) = operation else { return None };
        let template = self.operations[template].clone();
        let is_taken_apart = matches!(template.op, Op::Index | Op::Unpack(_))
            || matches!(template.fold(), Some(Fold::First | Fold::Last));
        let cells: Row = [self.cells.of(outline)].into_iter().chain(inputs[1..].iter().copied()).collect();
        (is_taken_apart && cells.iter().all(|&cell| !self.cells.is_hidden(cell))).then_some(())?;
        match self.evaluate(operation, &cells).ok()? {
            whole if whole == cells[0] => Some(inputs[0]),
            position => parts.get(position.as_count()?).copied(),
        }
    }
}

/// A residual is in no list of numbers that are all on one side of it. `None` if the items are something else.
fn is_absent(residual: &Residual, items: &Value) -> Option<Result<(), Doubt>> {
    let numbers: Vec<Residual> = match items.as_sequence()? {
        range @ Sequence::Range { len: 1.., .. } => {
            [0, range.len() - 1].into_iter().map(|end| Residual::of(&range.get(end))).collect::<Option<_>>()?
        }
        Sequence::Items(items) => items.iter().map(Residual::of).collect::<Option<_>>()?,
        _ => return None,
    };
    let sides: Result<Vec<_>, Doubt> = numbers
        .iter()
        .map(|number| Ok((residual.compare(Comparison::Less, number)?, residual.compare(Comparison::Greater, number)?)))
        .collect();
    match sides {
        Ok(sides) => sides.iter().all(|side| *side == sides[0] && side.0 != side.1).then_some(Ok(())),
        Err(doubt) => Some(Err(doubt)),
    }
}
