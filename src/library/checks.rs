//! What a worksheet asks with. A check reports and goes on, where an `assert` stops.

use super::nearness;
use super::{Args, Builtin, Context, Nature, Takes, rows};
use crate::diagnostic::{Result, error};
use crate::host::{Check, Event, Verdict};
use crate::value::format::{self, described, printed};
use crate::value::{Kind, Value, slips};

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

pub(super) fn near(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let tolerance = args.get(2).map(Value::to_f64).transpose()?;
    if tolerance.is_some_and(|tolerance| tolerance < 0.0) {
        return Err(error("a tolerance cannot be negative"));
    }
    cx.spend(args[0].size() + args[1].size())?;
    nearness::is_near(&args[0], &args[1], args.get(2), cx.simulations()).map(Value::from)
}

/// Worksheets store these, so the code of a value must never change.
fn seal(cx: &mut dyn Context, value: &Value) -> Result<String> {
    cx.spend(20 * value.size())?;
    code_of(value)
}

pub(super) fn code_of(value: &Value) -> Result<String> {
    let mut spelling = String::new();
    spell(value, &mut spelling)?;
    // FNV-1a, whose high bits are the best mixed once a last byte has followed.
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = spelling.bytes().chain(*b"sealed").fold(0xcbf2_9ce4_8422_2325, step);
    Ok(format!("{:08x}", hash >> 32))
}

/// Equal values get one spelling, whatever their style, and a real that of the fraction that it rounds to.
fn spell(value: &Value, spelling: &mut String) -> Result<()> {
    let (tag, text) = match value.kind() {
        Kind::Number => match value.number()?.into_ratio() {
            ratio if ratio.is_zero() => ('n', "0".into()),
            ratio => {
                let (digits, exponent) = format::leading_digits(&ratio, 9);
                (if ratio < dashu_ratio::RBig::ZERO { '-' } else { 'n' }, format!("{digits}e{exponent}"))
            }
        },
        Kind::Text => ('t', printed(value)?),
        Kind::Boolean | Kind::None | Kind::Coins | Kind::Card => ('w', printed(value)?),
        Kind::List | Kind::Map => {
            spelling.push('[');
            value.looped_over()?.sequence()?.items()?.iter().try_for_each(|item| spell(item, spelling))?;
            (']', String::new())
        }
        Kind::Distribution => {
            return Err(error(format!("a distribution cannot be sealed: {}", slips::whole_table(value)))
                .hint("give one number from it, such as `prob(d, 6)` or `mean(d)`, or a list of several"));
        }
        _ => {
            return Err(error(format!("{} cannot be sealed", described(value))));
        }
    };
    spelling.extend([tag.to_string(), text, "\0".into()]);
    crate::limits::check_text(spelling.len())
}
