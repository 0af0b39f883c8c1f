//! A formula as MathML, which browsers typeset by themselves.

use super::escaped;
use crate::value::formula::{Addend, Case, Formula};
use crate::value::polynomial::Ratio;
use crate::value::term::Term;

pub fn typeset(formula: &Formula) -> String {
    let row = |Case { test, value }: &Case| {
        let condition = test.as_ref().map_or("<mtext>otherwise</mtext>".into(), |(sign, cut)| {
            let (name, sign) = (escaped(&formula.names[0]), if *sign == "<" { "&lt;" } else { "≤" });
            format!(
                "<mtext>if&#160;</mtext><mi>{name}</mi><mo>{sign}</mo><mn>{}</mn>",
                cut.to_string().replace('-', "−")
            )
        });
        format!("<mtr><mtd>{}</mtd><mtd>{condition}</mtd></mtr>", ratio(formula, value))
    };
    let body = match &formula.cases()[..] {
        [only] => ratio(formula, &only.value),
        cases => format!("<mtable displaystyle=\"true\">{}</mtable>", String::from_iter(cases.iter().map(row))),
    };
    format!(
        "<div class=\"formula\"><math displaystyle=\"true\" alttext=\"{}\">{body}</math></div>\n",
        escaped(&formula.text())
    )
}

fn ratio(formula: &Formula, ratio: &Ratio) -> String {
    let [top, bottom] = [&ratio.top, &ratio.bottom].map(|side| sum(formula, side));
    if ratio.bottom == Term::from(1) { top } else { format!("<mfrac>{top}{bottom}</mfrac>") }
}

fn sum(formula: &Formula, polynomial: &Term) -> String {
    let addend = |(index, Addend { is_negative, factor, powers }): (usize, Addend)| {
        let sign = [["<mo>+</mo>", ""][(index == 0) as usize], "<mo>−</mo>"][is_negative as usize];
        let power = |&(name, power): &(&str, i32)| match format!("<mi>{}</mi>", escaped(name)) {
            name if power == 1 => name,
            name => format!("<msup>{name}<mn>{power}</mn></msup>"),
        };
        // Words would run together.
        let times = if powers.iter().any(|(name, _)| name.chars().count() > 1) { "<mo>·</mo>" } else { "" };
        let factors = factor.iter().map(|factor| format!("<mn>{factor}</mn>")).chain(powers.iter().map(power));
        sign.to_string() + &Vec::from_iter(factors).join(times)
    };
    format!("<mrow>{}</mrow>", String::from_iter(formula.addends(polynomial).into_iter().enumerate().map(addend)))
}
