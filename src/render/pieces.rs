//! Cards, coins and grids as a page draws them.

use super::escaped;
use crate::value::{Kind, Value, format};

/// A longer hand or run is easier to read as text.
const MOST_PIECES: usize = 104;
const MOST_SQUARES: u64 = 1_000;

/// `None` for a value that is shown as text.
pub fn drawn(value: &Value) -> Option<String> {
    let span = |class: &str| format!("<span class=\"{class}\">{}</span>", escaped(&format::brief(value)));
    match (value.kind(), value.as_sequence(), value.as_grid()) {
        (Kind::Card, ..) => {
            Some(span(if format::brief(value).ends_with(['♦', '♥']) { "card red" } else { "card" }))
        }
        (Kind::Coins, Some(flips), _) if flips.len() == 1 => {
            Some(span(if format::brief(value) == "H" { "coin" } else { "coin tails" }))
        }
        (Kind::Coins | Kind::List, Some(items), _) if (1..=MOST_PIECES).contains(&items.len()) => {
            let is_one_piece =
                |item: &Value| item.kind() == Kind::Card || item.as_coins().is_some_and(|flips| flips.len() == 1);
            items
                .iter()
                .map(|item| drawn(is_one_piece(&item).then_some(&item)?))
                .collect::<Option<Vec<_>>>()
                .map(|pieces| pieces.join("<wbr>"))
        }
        (.., Some(grid)) if value.size() <= MOST_SQUARES => {
            let square = |square: &Value| {
                let text = || escaped(&square.as_text().map_or_else(|| format::brief(square), String::from));
                format!(
                    "<td{}>{}</td>",
                    if *square == Value::Hidden { " class=\"hidden-square\"" } else { "" },
                    drawn(square).unwrap_or_else(text)
                )
            };
            let rows = grid.rows().map(|row| format!("<tr>{}</tr>", String::from_iter(row.iter().map(square))));
            Some(format!("<table class=\"squares\">{}</table>", String::from_iter(rows)))
        }
        _ => None,
    }
}
