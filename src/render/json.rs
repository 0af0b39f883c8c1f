//! Events as JSON, one object to a line. The fields are a promise: see `docs/commands.md`.

use super::checks;
use super::wording::{self, text};
use crate::host::{Chart, ChartKind, Ending, Event, Node, Series};
use crate::value::distribution::{Distribution, Method};
use crate::value::number::{Number, ratio_to_f64, share};
use crate::value::sequence::Sequence;
use crate::value::table::Table;
use crate::value::{Kind, Value};
use dashu_base::BitTest;
use serde_json::{Value as Json, json};

pub fn event(event: &Event) -> String {
    let objects = match event {
        Event::Whole(inner) => return self::event(inner),
        _ if let Some(rows) = event.rows() => vec![table(rows)],
        Event::Text(text) => vec![json!({"type": "text", "text": text})],
        Event::Value(value) => vec![shown(value)],
        Event::Roll { working, value } => vec![with(shown(value), [("dice", json!(working))])],
        Event::Table(values) => wording::distributions(values).into_iter().map(distribution).collect(),
        Event::Chart(drawn) => {
            let distributions = wording::distributions(event.distributions()).into_iter().map(distribution);
            let says_more =
                !drawn.series.is_empty() || [&drawn.title, &drawn.x, &drawn.y].iter().any(|words| words.is_some());
            distributions.chain(says_more.then(|| chart(drawn))).collect()
        }
        Event::Check(check) => vec![checks::check_json(check)],
        Event::Score(score) => vec![checks::score_json(score)],
        Event::Tree(tree) => {
            let (hidden, rejected) = (ratio_to_f64(&tree.hidden), ratio_to_f64(&tree.rejected));
            let drawn = json!({"type": "tree", "name": tree.title, "hidden": hidden, "rejected": rejected, "root": node(&tree.root)});
            [drawn].into_iter().chain(tree.result.iter().filter_map(Value::as_distribution).map(distribution)).collect()
        }
    };
    lines(&objects)
}

pub(super) fn lines(objects: &[Json]) -> String {
    // JSON lets the control characters past ASCII's stand as they are, and a terminal would obey them.
    let lines: String = objects.iter().map(|object| format!("{object}\n")).collect();
    let controls = ('\u{7f}'..='\u{9f}').filter(|&control| lines.contains(control)).collect::<Vec<_>>();
    controls.into_iter().fold(lines, |lines, control| lines.replace(control, &format!("\\u{:04x}", control as u32)))
}

fn with<const N: usize>(mut object: Json, fields: [(&str, Json); N]) -> Json {
    fields.into_iter().for_each(|(name, value)| object[name] = value);
    object
}

fn shown(value: &Value) -> Json {
    let object = json!({"type": "value", "text": text(value)});
    match data(value) {
        number @ Json::Number(_) => with(object, [("number", number)]),
        _ => object,
    }
}

/// Numbers, truths, `none` and lists as JSON's own, and everything else as it prints.
fn data(value: &Value) -> Json {
    match (value, value.as_sequence()) {
        (Value::None, _) => Json::Null,
        (Value::True | Value::False, _) => json!(value.as_bool()),
        (Value::Int(whole), _) => json!(whole),
        _ if let Some(Number::Exact(ratio, _)) = value.as_number()
            && ratio.is_int()
            && ratio.numerator().bit_len() > 53
            && ratio_to_f64(&ratio).is_finite() =>
        {
            ratio.to_string().parse().unwrap_or_default()
        }
        (_, Some(items @ (Sequence::Items(_) | Sequence::Range { len: ..=100_000, .. })))
            if value.kind() == Kind::List =>
        {
            items.iter().map(|item| data(&item)).collect()
        }
        _ => value
            .as_f64()
            .filter(|number| number.is_finite())
            .map_or_else(|| json!(text(value)), |number| json!(number)),
    }
}

/// Whether a reader that holds every number as an `f64` still gets all of the value from `data`.
fn survives(value: &Value) -> bool {
    match (value, value.as_sequence()) {
        (Value::Int(whole), _) => whole.unsigned_abs() < 1 << 53,
        (_, Some(Sequence::Items(items))) => items.iter().all(survives),
        (_, Some(range @ Sequence::Range { len: 1.., .. })) => {
            [0, range.len() - 1].iter().all(|&end| survives(&range.get(end)))
        }
        _ => value.kind() != Kind::Number || value.is_real(),
    }
}

fn with_text(object: Json, value: &Value) -> Json {
    if survives(value) { object } else { with(object, [("text", json!(text(value)))]) }
}

fn distribution(distribution: &Distribution) -> Json {
    let total = &distribution.weights.total;
    let outcome = |(value, weight): &(Value, dashu_int::UBig)| {
        let object = with_text(json!({"value": data(value), "probability": share(weight, total)}), value);
        match distribution.chance_interval(weight) {
            Some((low, high)) => {
                with(object, [("count", json!(u64::try_from(weight).ok())), ("low", json!(low)), ("high", json!(high))])
            }
            _ if let Some(fraction) = distribution.fraction_of(value, weight) => {
                with(object, [("fraction", json!(text(&fraction)))])
            }
            _ => object,
        }
    };
    let head = json!({"type": "distribution", "name": distribution.name});
    let mean = ("mean", json!(distribution.for_figures().mean().ok().and_then(|mean| mean.as_f64())));
    let head = match distribution.method {
        Method::Trials { runs } => with(
            head,
            [("method", json!("trials")), ("trials", json!(runs)), ("kept", json!(u64::try_from(total).ok())), mean],
        ),
        _ => with(head, [("method", json!("exact")), mean, ("unexplored", json!(distribution.unexplored()))]),
    };
    with(head, [("outcomes", distribution.weights.entries.iter().map(outcome).collect())])
}

fn chart(chart: &Chart) -> Json {
    let kind = match chart.kind {
        ChartKind::Distributions(_) => "distributions",
        ChartKind::Line => "line",
        ChartKind::Scatter => "scatter",
        ChartKind::Bars => "bars",
        ChartKind::Histogram { .. } => "histogram",
        ChartKind::Boxes => "boxplot",
    };
    let series = |series: &Series| json!({"name": series.name, "points": series.points, "mark": format!("{:?}", series.mark).to_lowercase()});
    let mut object = json!({"type": "chart", "kind": kind, "series": Json::from_iter(chart.series.iter().map(series))});
    let width = if let ChartKind::Histogram { width } = chart.kind { Some(width) } else { None };
    let categories = Some(&chart.categories).filter(|names| !names.is_empty());
    let more = [
        ("title", json!(chart.title)),
        ("x", json!(chart.x)),
        ("y", json!(chart.y)),
        ("categories", json!(categories)),
        ("width", json!(width)),
        ("note", json!(chart.note)),
    ];
    more.into_iter().filter(|(_, field)| !field.is_null()).for_each(|(name, field)| object[name] = field);
    object
}

/// `text` holds every cell as it prints, if one is a fraction that a real would round.
fn table(table: &Table) -> Json {
    let rows = |cell: fn(&Value) -> Json| {
        Json::from_iter(
            (0..table.len()).map(|row| Json::from_iter(table.columns().map(|(_, cells)| cell(&cells[row])))),
        )
    };
    let object =
        json!({"type": "table", "columns": Json::from_iter(table.columns().map(|(name, _)| name)), "rows": rows(data)});
    let is_kept = |cell: &Value| survives(cell) || text(cell).len() < 16 && !text(cell).contains('/');
    if table.columns().flat_map(|(_, cells)| cells).all(is_kept) {
        object
    } else {
        with(object, [("text", rows(|cell| json!(text(cell))))])
    }
}

fn node(node: &Node) -> Json {
    let object = json!({"label": node.label, "chance": ratio_to_f64(&node.chance), "probability": ratio_to_f64(&node.probability)});
    let ending = match &node.ending {
        Ending::Branches(branches) => ("branches", branches.iter().map(self::node).collect()),
        Ending::Value(value) => return with_text(with(object, [("value", data(value))]), value),
        Ending::Rejected => ("rejected", json!(true)),
        Ending::Cut => ("cut", json!(true)),
    };
    with(object, [ending])
}
