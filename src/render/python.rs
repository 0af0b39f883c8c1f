//! Results as JSON that loses nothing, from which `python/dice_lang` makes Python's own values.

use super::{json, wording};
use crate::diagnostic::Result;
use crate::host::Event;
use crate::limits;
use crate::value::distribution::Method;
use crate::value::number::Number;
use crate::value::{Kind, Value};
use serde_json::{Value as Json, json};

pub fn values(event: &Event) -> Result<Vec<Json>> {
    match event.unwrapped().0 {
        Event::Text(line) => Ok(vec![json!(line)]),
        Event::Value(shown) | Event::Roll { value: shown, .. } => Ok(vec![value(shown)?]),
        Event::Table(distributions) => distributions.iter().map(value).collect(),
        other => Ok(json::event(other).lines().map(|line| json!({"json": line})).collect()),
    }
}

fn all(values: impl Iterator<Item = impl std::borrow::Borrow<Value>>) -> Result<Json> {
    values.map(|item| value(item.borrow())).collect()
}

fn value(shown: &Value) -> Result<Json> {
    Ok(match (shown.kind(), shown.as_number()) {
        (Kind::None | Kind::Boolean, _) => json!(shown.as_bool()),
        (_, Some(Number::Real(real))) => json!(real),
        // Python refuses to read more than 4,300 decimal digits.
        (_, Some(Number::Exact(ratio, _))) => {
            json!({"ratio": [format!("{:x}", ratio.numerator()), format!("{:x}", ratio.denominator())]})
        }
        _ if let Some(table) = shown.as_table() => {
            json!({"map": [all(table.names().iter())?, all(table.lists().iter())?]})
        }
        _ if let Some(map) = shown.as_map() => {
            json!({"map": [all(map.iter().map(|(key, _)| key))?, all(map.iter().map(|(_, item)| item))?]})
        }
        _ if let Some(grid) = shown.as_grid() => grid.rows().map(|row| all(row.iter())).collect::<Result<_>>()?,
        _ if let Some(it) = shown.as_distribution() => {
            let chance = |(outcome, weight): &(Value, _)| {
                it.fraction_of(outcome, weight).map_or_else(|| it.chance_of(weight), Ok)
            };
            let chances = it.weights.entries.iter().map(chance).collect::<Result<Vec<_>>>()?;
            let trials = if let Method::Trials { runs } = it.method { Some(runs) } else { None };
            let odds = json!({"map": [all(it.weights.outcomes())?, all(chances.iter())?]});
            json!({"odds": [odds, it.name, value(&it.mean().unwrap_or_default())?, trials]})
        }
        (Kind::List, _) => {
            let items = shown.sequence()?;
            limits::check_items(items.len() as u64).and_then(|_| all(items.iter()))?
        }
        _ => json!(wording::text(shown)),
    })
}
