//! The codes that `seal` makes. Worksheets store these, so the code of a value must never change.

use crate::diagnostic::{Result, error};
use crate::value::format::{self, described, printed};
use crate::value::{Kind, Value, slips};

pub fn code_of(value: &Value) -> Result<String> {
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
