//! Questions about a roll that can never be true, such as `rolls(2, d6) == 12`. They get a report, never a silent 0.

use super::Scene;
use super::numbers::never_exactly;
use crate::diagnostic::{Diagnostic, counted, error, warning};
use crate::ir::tree::{Expr, Op};
use crate::ir::types::{Real, Type};
use crate::library::{Returns, Takes};
use crate::syntax::ast::Comparison;
use crate::syntax::habits;
use crate::value::card::SUITS;
use crate::value::format::{brief, described};
use crate::value::{Kind, Value};

impl Scene<'_> {
    /// Constants of different kinds are simply unequal, so only what was rolled is checked.
    pub(super) fn impossible_question(&self, node: &Expr) -> Option<Diagnostic> {
        let found = match (&node.op, node.takes(1), &*node.args) {
            (Op::Compare(Comparison::Equal | Comparison::NotEqual), _, [left, right]) => {
                self.equality(left, right).or_else(|| self.equality(right, left))
            }
            (Op::Compare(Comparison::In | Comparison::NotIn), _, [item, items]) => {
                self.search(items, item).or_else(|| self.membership(item, items))
            }
            (_, Some(Takes::ValueOrTest), [items, item]) => self.search(items, item),
            _ => None,
        };
        found.map(|found| found.at(node.span))
    }

    fn equality(&self, roll: &Expr, other: &Expr) -> Option<Diagnostic> {
        let (value, sort) =
            (self.program.value_of(other).filter(|value| **value != Value::None)?, self.types.of(roll)?);
        let (source, wanted) = (self.text(roll), Type::of_value(value));
        let never = |gives: &str| format!("`{source}` gives {gives}, so it can never equal {}", described(value));
        let hint = match (&sort, &wanted) {
            _ if let Some(found) = no_such_card(&sort, value) => return Some(found),
            (Type::Coins(Some(flips)), Type::Coins(Some(other))) if flips != other && roll.returns().is_some() => {
                let hint = format!("to look for it anywhere, write `{} in {source}`", brief(value));
                return Some(warning(never(&counted(flips, "coin"))).hint(hint));
            }
            (Type::List(Some(item)), Type::List(Some(other)))
                if item.kind() == Kind::List && other.kind() != Kind::List =>
            {
                let found =
                    error(never("a list of lists")).hint("for just the numbers of a map, write `sort(values(m))`");
                return self.is_rolled(roll).then_some(found);
            }
            _ if sort.kind() == value.kind() || !self.is_rolled(roll) => return None,
            (Type::Coins(_), Type::Plain(Kind::Number) | Type::Real(_)) => {
                format!("a coin is `H` or `T`; the number of heads is `count({source}, H)`")
            }
            (Type::Coins(_), _) => "write coins without quotes or brackets: `H`, `T`, `HHT`".into(),
            (Type::List(_), _) if roll.returns() == Some(Returns::Item) && roll.takes(0) == Some(Takes::Collection) => {
                "join lists with `+`, as in `[\"red\"] * 3 + [\"blue\"] * 2`, and write a range without brackets".into()
            }
            (Type::List(_), Type::Coins(Some(2..))) => format!("compare it with a list, `list({})`", brief(value)),
            (Type::List(Some(item)), Type::Plain(Kind::Text)) if **item == Type::Letter => {
                format!("`join({source}, \"\")` makes a text of its letters")
            }
            (Type::List(_), _) => {
                format!("to look for an item, write `{} in {source}`; the total is `sum({source})`", brief(value))
            }
            (Type::Plain(Kind::None), _) => {
                "a function gives the value of its last line, and a `let` or a loop has none".into()
            }
            (Type::Plain(Kind::Boolean), _) => format!("`{source}` is already a condition"),
            (_, Type::List(_)) => format!("to test for any of several, write `{source} in […]`"),
            (Type::Plain(Kind::Number), _) if matches!(roll.op, Op::Roll { .. } | Op::Dice(_)) => {
                "write a number, without quotes".into()
            }
            // The run has a better hint for these, or they are simply unequal.
            _ => return None,
        };
        Some(error(never(sort.kind().name())).hint(hint))
    }

    /// A constant that is looked for among rolled items.
    fn search(&self, items: &Expr, target: &Expr) -> Option<Diagnostic> {
        let (value, Type::List(Some(item))) = (self.program.value_of(target)?, self.types.of(items)?) else {
            return None;
        };
        let (source, target) = (self.text(items), self.text(target));
        let unbroken = || format!("for an unbroken run, write `contains({source}, {target})`");
        let mistake =
            || error(format!("this looks at one item of `{source}` at a time, and none can be {}", described(value)));
        let mistake = match (&*item, Type::of_value(value)) {
            (item, _) if let Some(found) = no_such_card(item, value) => return Some(found),
            (Type::Real(Real::Drawn), _) if value.kind() == Kind::Number => never_exactly(&source),
            (Type::Coins(Some(1)), Type::Coins(Some(2..))) => mistake().hint(unbroken()),
            (Type::Letter, _) if value.as_text()?.chars().count() > 1 => {
                mistake().hint(format!("for a word, write `{target} in join({source}, \"\")`"))
            }
            (Type::Coins(None) | Type::List(_), Type::Plain(Kind::Number)) => {
                mistake().hint(format!("for their lengths, write `map({source}, len)`"))
            }
            (item, Type::List(_)) if item.kind() != Kind::List => mistake()
                .hint(format!("for any of several, give a test: `count({source}, x => x in {target})`"))
                .hint(unbroken()),
            _ => return None,
        };
        self.is_rolled(items).then_some(mistake)
    }

    /// A card's rank or suit that is looked for in a constant list.
    fn membership(&self, item: &Expr, items: &Expr) -> Option<Diagnostic> {
        let items = self.program.value_of(items).filter(|items| items.kind() == Kind::List)?;
        let sort = self.types.of(item)?;
        items
            .as_sequence()?
            .iter()
            .take(13)
            .filter(|value| value.kind() == Kind::Text)
            .find_map(|text| no_such_card(&sort, &text))
    }
}

fn no_such_card(sort: &Type, value: &Value) -> Option<Diagnostic> {
    match sort {
        Type::Suit if !SUITS.contains(&value.as_text()?) => Some(
            error(format!("there is no suit {}", brief(value)))
                .hint(format!("the suits are \"{}\"", SUITS.join("\", \""))),
        ),
        Type::Rank if value.kind() == Kind::Text => {
            Some(error(format!("a rank can never be {}", described(value))).hint(habits::RANKS))
        }
        Type::Rank if *value == Value::Int(1) => Some(warning("no card has the rank 1").hint("an ace has the rank 14")),
        _ => None,
    }
}
