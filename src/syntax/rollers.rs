//! The notation of Roll20, Foundry and Avrae that this language does not take, and how it is spelt here.

use crate::diagnostic::{Diagnostic, clipped, error};

/// One modifier as any roller writes it: `cs`, `>=`, `7`.
#[derive(Clone, Copy, Default)]
struct RollerSuffix<'t> {
    letters: &'t str,
    sign: &'t str,
    number: &'t str,
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()))
}

impl<'t> RollerSuffix<'t> {
    fn read(text: &'t str) -> Option<(RollerSuffix<'t>, &'t str)> {
        let (letters, rest) = split_while(text, |c| c.is_ascii_alphabetic() || c == '!');
        let (sign, rest) = split_while(rest, |c| "<>=".contains(c));
        let (number, rest) = split_while(rest, |c| c.is_ascii_digit());
        (rest.len() < text.len()).then_some((RollerSuffix { letters, sign, number }, rest))
    }

    /// As a test of `x`, such as `>= 7`.
    fn test(self, otherwise: &str) -> String {
        match (self.sign, self.number) {
            (_, "") => otherwise.into(),
            ("" | "=", number) => format!("== {number}"),
            (sign, number) => format!("{sign} {number}"),
        }
    }
}

/// How much of `text` could be dice notation in any roller.
pub fn notation_length(text: &str) -> usize {
    split_while(text, |c| c.is_ascii_alphanumeric() || "!<>=_".contains(c)).0.len()
}

/// For dice with a modifier from elsewhere, such as `4d6pl1` or `6d10>=7f1`.
pub fn modifier_hint(notation: &str) -> Option<String> {
    let notation = clipped(notation, 60).to_lowercase();
    let (count, rest) = split_while(&notation, |c| c.is_ascii_digit());
    let (sides, mut rest) = split_while(rest.strip_prefix('d')?, |c| c.is_ascii_digit());
    let (dice, count) = (format!("{count}d{sides}"), if count.is_empty() { "1" } else { count });
    if sides.is_empty() {
        return (rest == "c")
            .then(|| format!("coins are `flips({count})`, and their heads `count(flips({count}), H)`"));
    }
    let (each, mut success) = (format!("rolls({count}, d{sides})"), RollerSuffix::default());
    while let Some((suffix @ RollerSuffix { letters, sign, number }, after)) = RollerSuffix::read(rest) {
        let (target, how_many) = (format!("{sign}{number}"), if number.is_empty() { "1" } else { number });
        let (top, bottom) = (suffix.test(&format!("== {sides}")), suffix.test("== 1"));
        return Some(match letters {
            "adv" | "a" | "advantage" => format!("advantage keeps the higher of two dice: `2d{sides}kh1`"),
            "dis" | "disadv" | "disadvantage" => format!("disadvantage keeps the lower of two dice: `2d{sides}kl1`"),
            "e" | "x" => format!("exploding dice are written `{dice}!{}`", target.trim_start_matches('=')),
            "xo" | "ra" | "!o" => format!(
                "for a die that adds just one more, write `sum(map({each}, x => if x {top} {{ x + d{sides} }} else {{ x }}))`"
            ),
            "!p" | "!!p" => format!(
                "a penetrating die is `fn pierce() {{ let x = d{sides}; if x {top} {{ x + pierce() - 1 }} else {{ x }} }}`"
            ),
            "r" | "ro" | "rr" if number.is_empty() => {
                format!("say which face to reroll: `{dice}ro1` once, or `{dice}rr1` again and again")
            }
            "rol" | "rrl" | "roh" | "rrh" => {
                format!("to reroll the lowest die, write `let xs = sort({each}); xs[1] = d{sides}; sum(xs)`")
            }
            "cs" if number.is_empty() => format!("say what counts as a success, without spaces: `{dice}cs>=5`"),
            "f" | "df" => format!(
                "to subtract failures from successes, write `let xs = {each}; count(xs, x => x {}) - count(xs, x => x {bottom})`",
                success.test(">= 5")
            ),
            "cf" => format!(
                "to count failures, write `{dice}cs{}`; Roll20's `cf` only marks a roll, so leave it out",
                bottom.replace(' ', "")
            ),
            "sf" => format!(
                "to subtract the faces that fail, write `sum(map({each}, x => if x {bottom} {{ -x }} else {{ x }}))`"
            ),
            "ms" => format!("the margin of success is a subtraction: `{dice} - {how_many}`"),
            "mi" => format!("a least value for each die is written `{dice}min{how_many}`"),
            "ma" => format!("a greatest value for each die is written `{dice}max{how_many}`"),
            "d" | "pl" if sign.is_empty() => format!("to drop the lowest dice, write `{dice}dl{how_many}`"),
            "ph" => format!("to drop the highest dice, write `{dice}dh{how_many}`"),
            "p" | "d" => format!("to drop dice by their face, write `sum(filter({each}, x => not x {bottom}))`"),
            "b" | "h" => format!("to keep the highest dice, write `{dice}kh{how_many}`"),
            "w" | "l" => format!("to keep the lowest dice, write `{dice}kl{how_many}`"),
            "s" | "sa" | "sd" => {
                format!("sorting leaves the total as it is; to see the dice in order, write `sort({each})`")
            }
            "m" | "mt" => format!("to count the faces that match, write `count(values(counts({each})), n => n >= 2)`"),
            "even" | "odd" => format!("write `count({each}, x => x % 2 == {})`", u8::from(letters == "odd")),
            _ => {
                success = if matches!(letters, "" | "cs") { suffix } else { success };
                rest = after;
                continue;
            }
        });
    }
    None
}

/// For `{d6, d8}kh1` and the like: `items` is what the brackets hold, and `after` follows them.
pub fn group(items: &str, after: &str) -> Option<Diagnostic> {
    let (suffix, _) = RollerSuffix::read(after)?;
    let items = format!("[{}]", if items.contains(',') { clipped(items, 60) } else { "d6, d8, d10".into() });
    let number = if suffix.number.is_empty() { "1" } else { suffix.number };
    let spelling = match (&*suffix.letters.to_lowercase(), number) {
        ("k" | "kh", "1") => format!("max({items})"),
        ("kl", "1") => format!("min({items})"),
        ("k" | "kh", _) => format!("sum(highest({items}, {number}))"),
        ("kl", _) => format!("sum(lowest({items}, {number}))"),
        ("d" | "dl" | "pl", _) => format!("let xs = {items}; sum(highest(xs, len(xs) - {number}))"),
        ("dh" | "ph", _) => format!("let xs = {items}; sum(lowest(xs, len(xs) - {number}))"),
        ("" | "cs", _) if !suffix.sign.is_empty() => format!("count({items}, x => x {})", suffix.test(">= 5")),
        _ => return None,
    };
    Some(error("a modifier belongs to one kind of dice, and cannot follow a group").hint(format!("write `{spelling}`")))
}

/// A chat command or a character sheet's value at the start of `line`, with its length.
pub fn chat(line: &str, starts_statement: bool) -> Option<(usize, Diagnostic)> {
    const COMMANDS: [&str; 8] = ["r", "roll", "gr", "gmr", "gmroll", "br", "sr", "rr"];
    let mut characters = line.chars();
    let (first, rest) = (characters.next()?, characters.as_str());
    let (word, after) = split_while(rest, |c| c.is_ascii_alphabetic());
    let braced = || line.find('}').map_or(line.len(), |end| end + 1);
    let (length, hint) = match first {
        '/' | '!' if starts_statement && COMMANDS.contains(&word) && after.starts_with(' ') => {
            let mistake = error(format!("`{first}{word}` is a command of a chat roller"));
            return Some((line.len(), mistake.hint(format!("write just the dice: `{}`", clipped(after, 40)))));
        }
        '@' if rest.starts_with('{') => (braced(), "let bonus = 3"),
        '@' if !word.is_empty() => {
            (1 + split_while(rest, |c| c.is_alphanumeric() || "._".contains(c)).0.len(), "let bonus = 3")
        }
        '?' if rest.starts_with('{') => (braced(), "let bonus = parse(input(\"Bonus? \"))"),
        _ => return None,
    };
    let mistake = error("there is no character sheet or macro here to take this from");
    Some((length, mistake.hint(format!("give it a name first, `{hint}`, and write `d20 + bonus`"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_spells_the_same_dice() {
        for (foreign, ours) in [
            ("4d6pl1", "`4d6dl1`"),
            ("4d6ro1ph2", "`4d6dh2`"),
            ("8d6mi2", "`8d6min2`"),
            ("5d10x>=9", "`5d10!>=9`"),
            ("3D6E6", "`3d6!6`"),
            ("6d10>=7f1", "count(xs, x => x >= 7) - count(xs, x => x == 1)"),
            ("6d10cs>7df<3", "count(xs, x => x > 7) - count(xs, x => x < 3)"),
            ("3dc", "flips(3)"),
        ] {
            assert!(modifier_hint(foreign).is_some_and(|hint| hint.contains(ours)), "{foreign}");
        }
        assert_eq!(modifier_hint("4d6kh3"), None);
    }
}
