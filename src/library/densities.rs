//! The figures of a continuous distribution.

use super::Context;
use crate::diagnostic::Result;
use crate::value::Value;
use crate::value::density::Wanted;
use crate::value::memo::Figure;
use crate::value::sums::Statistic;
use crate::value::term::{Term, holds_term};

/// The mean or the variance, which is worked out only once.
pub fn moment(cx: &mut dyn Context, value: &Value, figure: Figure) -> Result<Value> {
    let wanted = if matches!(figure, Figure::Mean) { Wanted::Mean } else { Wanted::Variance };
    match value.as_density().filter(|_| !holds_term(value)) {
        Some(density) => density.memo.get_or(figure, || cx.derive(value, wanted)),
        None => cx.derive(value, wanted),
    }
}

pub fn sd(cx: &mut dyn Context, density: &Value) -> Result<Value> {
    let variance = moment(cx, density, Figure::Variance)?;
    match variance.as_number() {
        Some(number) => Statistic { style: number.style(), ratio: number.into_ratio() }.root(),
        None => variance.changed_term(Term::sqrt),
    }
}
