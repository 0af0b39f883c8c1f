//! Shows the value of a top-level expression and, at the prompt, the dice behind it.

use super::{Flow, Walker};
use crate::chance::chooser::{Chooser, MOST_WITNESSED, Witnessed};
use crate::diagnostic::{Span, clipped};
use crate::host::Event;
use crate::ir::tree::{Expr, LAST_RESULT, Variable};
use crate::library::{self, Context};
use crate::sources::Sources;
use crate::value::{Kind, Value};

impl Walker<'_> {
    #[inline(never)]
    pub(super) fn show(&mut self, expr: &Expr) -> Flow<()> {
        let (value, seen) = self.watching(&expr.args[0])?;
        if value == Value::None {
            return Ok(());
        }
        let is_about_dice = seen.iter().any(|roll| roll.is_dice) && seen.len() <= MOST_WITNESSED;
        let result = if is_about_dice
            && !matches!(value.kind(), Kind::Distribution | Kind::Density | Kind::Grid | Kind::Table)
        {
            self.emit(Event::Roll { working: working(self.world.sources, expr.span, seen), value: value.clone() })
        } else {
            library::show(self, std::slice::from_ref(&value), false).map(drop)
        };
        // A script that declares a `_` of its own keeps it.
        if self.world.program.globals[LAST_RESULT].declaration.span == Span::default() {
            self.assign(Variable::Global(LAST_RESULT as u32), value);
        }
        self.check(result, expr.span)
    }

    fn watching(&mut self, expr: &Expr) -> Flow<(Value, Vec<Witnessed>)> {
        let mut seen = Vec::new();
        if let (true, Chooser::Random(rng)) = (self.world.settings.shows_dice, &self.chooser) {
            self.chooser = Chooser::Watching(*rng, Vec::new());
        }
        let value = self.eval(expr);
        if let Chooser::Watching(rng, rolls) = &mut self.chooser {
            seen = std::mem::take(rolls);
            self.chooser = Chooser::Random(*rng);
        }
        Ok((value?, seen))
    }
}

/// `4d6kh3 + 2 → [6, 5, 3, (1)] + 2`. Rolls that were made elsewhere, or more than once, are listed instead.
fn working(sources: &Sources, whole: Span, seen: Vec<Witnessed>) -> String {
    const MOST: usize = 10_000;
    let rolls: Vec<(Span, String)> = seen.into_iter().map(|roll| (roll.span.unwrap_or(whole), roll.story)).collect();
    let is_in_line =
        rolls.iter().all(|(span, _)| whole.contains(*span)) && rolls.is_sorted_by(|a, b| a.0.end <= b.0.start);
    let mut shown = String::new();
    if is_in_line {
        let mut at = whole.start;
        for (span, story) in &rolls {
            shown.extend([sources.slice(Span { start: at, end: span.start }), story]);
            at = span.end;
        }
        shown += sources.slice(Span { start: at, end: whole.end });
    } else {
        let listed: Vec<_> = rolls.iter().map(|(span, story)| format!("{} {story}", sources.slice(*span))).collect();
        shown = listed.join(", ");
    }
    format!("{} → {}", clipped(sources.slice(whole), MOST), clipped(&shown, MOST))
}
