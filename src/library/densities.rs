//! The figures of a continuous distribution.

use super::{Context, Inquiry};
use crate::diagnostic::{Result, error};
use crate::value::density::{Density, Wanted};
use crate::value::memo::Figure;
use crate::value::sums::Statistic;
use crate::value::term::{Term, holds_term};
use crate::value::{Object, Value};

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

/// `map` or `filter`, whose function joins the experiment itself.
pub fn continued(cx: &mut dyn Context, density: &Density, inquiry: Inquiry, function: &Value) -> Result<Value> {
    let mut found = cx.ask_again(&density.recipe, inquiry, function)?;
    let name = format!("{}({}, …)", if inquiry == Inquiry::Map { "map" } else { "filter" }, density.name);
    match found.object_mut() {
        Some(Object::Density(found)) => found.name = name,
        Some(Object::Distribution(found)) => found.name = name,
        _ => return Err(error("this cannot be worked out from the distribution").hint("put it inside the experiment")),
    }
    Ok(found)
}
