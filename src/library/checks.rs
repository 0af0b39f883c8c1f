//! What a worksheet asks with. A check reports and goes on, where an `assert` stops.

use super::nearness::{self, is_estimate};
use super::{Args, Builtin, Context, Nature, Takes, rows, seals};
use crate::diagnostic::{Failure, Result, error};
use crate::host::{Check, Event, Verdict};
use crate::value::Value;
use crate::value::format::printed;

rows! {
    /// Shows ✓ or ✗ for a condition, and goes on. A ✗ shows your value, or an outcome on which two distributions
    /// differ, and the hint unless that is `none`.
    check(condition: Condition) -> Nothing | (condition: Condition, label: Any) -> Nothing with (hint: Any), Outside:
    "check(exact { d6 + d6 } == exact { 2d6 }, \"two dice\")" => "✓ two dice\n1 of 1 right", check;
    /// Whether two numbers, lists or distributions differ by at most the tolerance. Without one they may differ by
    /// rounding, or as much as chance allows for a simulation or its `prob`, `mean` or `sd`. Inside a `check` these
    /// need a tolerance.
    near(a: Any, b: Any) -> Truth | (a: Any, b: Any, tolerance: Number) -> Truth:
    "near(prob(trials 10_000 { d6 == 6 }), 1/6)" => "true", near;
    /// A short code for an answer, so that a worksheet can check it without showing it.
    seal(x: Any) -> Text:
    "seal(1/6)" => "c32bc309", |cx, args| Value::text(seal(cx, &args[0])?);
    /// Whether a value is the one that `seal` made this code of, to nine digits.
    fits(x: Any, code: Text) -> Truth:
    "fits(P(d6 == 6), \"c32bc309\")" => "true", |cx, args| Ok(Value::from(seal(cx, &args[0])? == args.text(1)?));
}

/// What `...` stands for. A statement that would reach one is skipped, so only a function kept as a value runs it.
pub static GAP: Builtin = Builtin {
    nature: Nature::Outside,
    ..Builtin::internal("...", |_, _| {
        Err(error("this `...` is a gap that has not been filled in").hint("replace it with your own code"))
    })
};

/// `near` where a check depends on it. There the student's number of trials must not set the room.
pub static NEAR_IN_A_CHECK: Builtin = Builtin { run: near_in_a_check, ..ROWS[1] };

fn check(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let (args, [hint]) = args.with_options();
    let is_right = args.typed(0, Takes::Condition, Value::as_bool)?;
    cx.spend(200)?;
    let check = Check {
        verdict: if is_right { Verdict::Right } else { Verdict::Wrong },
        label: args.get(1).map_or(Ok(String::new()), printed)?,
        hint: hint.filter(|_| !is_right).map(printed).transpose()?,
        ..Check::default()
    };
    cx.emit(Event::Check(check)).map(|()| Value::None)
}

fn near(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let tolerance = args.get(2).map(Value::to_f64).transpose()?;
    if tolerance.is_some_and(|tolerance| tolerance < 0.0) {
        return Err(error("a tolerance cannot be negative"));
    }
    cx.spend(args[0].size() + args[1].size())?;
    nearness::is_near(&args[0], &args[1], args.get(2), cx.simulations()).map(Value::from)
}

fn near_in_a_check(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let verdict = near(cx, args)?;
    let has_simulation = args.iter().any(|side| is_estimate(side, &[]));
    let has_figure = || args.iter().any(|side| is_estimate(side, cx.simulations()));
    if args.len() == 2 && (has_simulation || has_figure() && !nearness::is_near(&args[0], &args[1], None, &[])?) {
        return Err(error("inside a `check`, `near` needs a tolerance for an estimate from `trials`")
            .hint("say how far off an answer may be, as in `near(estimate, 1/6, 0.01)`; for no estimate to pass, give 1e-9")
            .because(Failure::UnfairCheck));
    }
    Ok(verdict)
}

fn seal(cx: &mut dyn Context, value: &Value) -> Result<String> {
    cx.spend(20 * value.size())?;
    seals::code_of(value)
}
