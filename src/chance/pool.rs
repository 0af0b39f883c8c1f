//! Dice notation with its numbers filled in, and what it means to roll it die by die.

use super::choices::Choices;
use crate::diagnostic::{Result, error, grouped};
use crate::limits;
use crate::syntax::ast::{Comparison, Modifier, Operator};
use crate::value::format::{brief, described};
use crate::value::{Kind, Value, compare, operators, sort_order};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pool {
    pub count: usize,
    pub faces: Faces,
    /// A selection's number is an `Int` that is not negative.
    pub modifiers: SmallVec<[(Modifier, Value); 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Faces {
    /// From 1 to this.
    Numbered(i64),
    /// All of them are numbers.
    Listed(Choices),
}

pub fn meets(die: &Value, comparison: Comparison, target: &Value) -> bool {
    comparison.accepts(compare(die, target))
}

/// What a modifier that rolls nothing makes of one die.
pub fn adjusted(die: &Value, modifier: Modifier, number: &Value) -> Value {
    match modifier {
        Modifier::Min if compare(die, number).is_lt() => number.clone(),
        Modifier::Max if compare(die, number).is_gt() => number.clone(),
        Modifier::CountSuccesses(comparison) => Value::Int(meets(die, comparison, number) as i64),
        _ => die.clone(),
    }
}

/// The positions that a selection leaves of `dice`, where the highest die comes first.
pub fn selected(dice: Range<usize>, modifier: Modifier, number: &Value) -> Range<usize> {
    let number = number.as_int().map_or(0, |number| dice.len().min(usize::try_from(number).unwrap_or(usize::MAX)));
    match modifier {
        Modifier::KeepHighest => dice.start..dice.start + number,
        Modifier::KeepLowest => dice.end - number..dice.end,
        Modifier::DropHighest => dice.start + number..dice.end,
        _ => dice.start..dice.end - number,
    }
}

impl Faces {
    fn new(sides: &Value) -> Result<Faces> {
        if sides.kind() == Kind::Number {
            return match sides.to_i64("the number of sides")? {
                ..=0 => Err(error(format!("a die needs at least one side, but this one has {}", brief(sides)))),
                i64::MAX => Err(error("this die has too many sides").note("the limit is about 9e18")),
                sides => Ok(Faces::Numbered(sides)),
            };
        }
        if !matches!(sides.kind(), Kind::List | Kind::Map | Kind::Distribution) {
            return Err(sides.is_not("a number of sides, or a list of faces"));
        }
        let size = sides.as_sequence().map_or(1, |faces| faces.len());
        if limits::check_items(size as u64)? == 0 {
            return Err(error("a die needs at least one side, but this list of faces is empty"));
        }
        let faces = Choices::new(sides)?;
        if let Some(face) = faces.ends_and(&Value::None)?.into_iter().find(|face| face.kind() != Kind::Number) {
            return Err(error(format!("dice are added up, so a face cannot be {}", described(&face)))
                .hint("`choose(faces)` picks one of anything, and `rolls(n, choose(faces))` picks several"));
        }
        Ok(Faces::Listed(faces))
    }

    fn highest(&self) -> Result<Value> {
        Ok(match self {
            Faces::Numbered(sides) => Value::Int(*sides),
            Faces::Listed(faces) => faces.ends_and(&Value::None)?.into_iter().max_by(sort_order).unwrap_or_default(),
        })
    }

    /// Whether any face meets the condition, and whether every face does.
    fn meet(&self, comparison: Comparison, target: &Value) -> Result<(bool, bool)> {
        let add = |(any, all), face: Value| {
            let is_met = meets(&face, comparison, target);
            (any || is_met, all && is_met)
        };
        // The two ends decide, and for `==` the target itself.
        Ok(match self {
            Faces::Listed(faces) => faces.ends_and(target)?.into_iter().fold((false, true), add),
            Faces::Numbered(sides) => {
                let nearest = target.to_i64("").map_or(1, |target| target.clamp(1, *sides));
                [1, nearest, *sides].map(Value::Int).into_iter().fold((false, true), add)
            }
        })
    }

    pub fn choices(&self) -> Result<Choices> {
        match self {
            Faces::Numbered(sides) => {
                Choices::new(&operators::binary(Operator::Range, &Value::Int(1), &Value::Int(*sides))?)
            }
            Faces::Listed(faces) => Ok(faces.clone()),
        }
    }
}

/// One die on the table. Its story is kept only while someone is watching.
struct Die {
    value: Value,
    story: String,
}

impl Pool {
    /// An explosion's number is `none` for "the highest face". `notation` is the source text, for hints.
    pub fn new(
        count: &Value,
        sides: &Value,
        modifiers: &[Modifier],
        numbers: &[Value],
        notation: &dyn Fn() -> String,
    ) -> Result<Pool> {
        let count = count.to_count("the number of dice")?;
        check_dice(count)?;
        let mut pool = Pool { count: count as usize, faces: Faces::new(sides)?, modifiers: SmallVec::new() };
        for (&modifier, number) in modifiers.iter().zip(numbers) {
            let number = match modifier {
                _ if modifier.selects() => Value::Int(number.to_count("the number of dice to keep or drop")? as i64),
                Modifier::Explode(Comparison::Equal) | Modifier::Compound(Comparison::Equal)
                    if *number == Value::None =>
                {
                    pool.faces.highest()?
                }
                _ if number.kind() == Kind::Number => number.clone(),
                _ => return Err(number.is_not("a number")),
            };
            pool.check_ending(modifier, &number, notation)?;
            pool.modifiers.push((modifier, number));
        }
        Ok(pool)
    }

    fn check_ending(&self, modifier: Modifier, target: &Value, notation: &dyn Fn() -> String) -> Result<()> {
        let (Modifier::Explode(comparison) | Modifier::Compound(comparison) | Modifier::Reroll(comparison)) = modifier
        else {
            return Ok(());
        };
        match (self.faces.meet(comparison, target)?, modifier) {
            ((_, true), Modifier::Reroll(_)) => Err(error("every face is rerolled, so this roll would never end")
                .hint("leave a face that stays, or reroll only once with `ro`")),
            ((_, true), _) => {
                Err(error("every face explodes, so this roll would never end")
                    .hint("leave a face that does not explode"))
            }
            ((false, _), modifier) if modifier.explodes() => {
                let (notation, condition) = (notation(), format!("{} {}", comparison.sign(), brief(target)));
                let dice = notation.rfind('!').map_or("d6!", |bang| &notation[..=bang]);
                Err(error(format!("these dice explode on a face that is {condition}, and they have none"))
                    .hint(format!("to compare the total, use parentheses: `({dice}) {condition}`")))
            }
            _ => Ok(()),
        }
    }

    /// The result, given a way to roll one face. With `story`, also writes down every die.
    pub fn roll(&self, mut face: impl FnMut() -> Result<Value>, story: Option<&mut String>) -> Result<Value> {
        let is_watched = story.is_some();
        let mut fresh =
            || face().map(|value| Die { story: if is_watched { brief(&value) } else { String::new() }, value });
        let tell = |die: &mut Die, sign: &str, more: &str| {
            if is_watched {
                die.story.extend([sign, more]);
            }
        };
        let mut dice: SmallVec<[Die; 8]> = SmallVec::with_capacity(self.count);
        for _ in 0..self.count {
            dice.push(fresh()?);
        }
        let (mut dropped_high, mut dropped_low) = (Vec::new(), Vec::new());
        for (modifier, number) in &self.modifiers {
            match *modifier {
                Modifier::Explode(comparison) => {
                    for mut die in std::mem::take(&mut dice) {
                        while meets(&die.value, comparison, number) {
                            tell(&mut die, "!", "");
                            dice.push(std::mem::replace(&mut die, fresh()?));
                            check_dice(dice.len() as u64)?;
                        }
                        dice.push(die);
                    }
                }
                Modifier::Compound(comparison) => {
                    for die in &mut dice {
                        let mut latest = die.value.clone();
                        while meets(&latest, comparison, number) {
                            let extra = fresh()?;
                            tell(die, "!+", &extra.story);
                            die.value = operators::add(&die.value, &extra.value)?;
                            latest = extra.value;
                        }
                    }
                }
                Modifier::Reroll(comparison) | Modifier::RerollOnce(comparison) => {
                    for die in &mut dice {
                        while meets(&die.value, comparison, number) {
                            let second = fresh()?;
                            tell(die, "→", &second.story);
                            die.value = second.value;
                            if matches!(modifier, Modifier::RerollOnce(_)) {
                                break;
                            }
                        }
                    }
                }
                Modifier::Min | Modifier::Max | Modifier::CountSuccesses(_) => {
                    for die in &mut dice {
                        let value = adjusted(&die.value, *modifier, number);
                        match modifier {
                            Modifier::CountSuccesses(_) if value == Value::Int(1) => tell(die, "*", ""),
                            Modifier::Min | Modifier::Max if is_watched && value != die.value => {
                                tell(die, "→", &brief(&value))
                            }
                            _ => {}
                        }
                        die.value = value;
                    }
                }
                _ => {
                    dice.sort_by(|a, b| sort_order(&b.value, &a.value));
                    let kept = selected(0..dice.len(), *modifier, number);
                    if is_watched {
                        let dropped = |die: &Die| format!("({})", die.story);
                        dropped_high.extend(dice[..kept.start].iter().map(dropped));
                        dropped_low.splice(0..0, dice[kept.end..].iter().map(dropped));
                    }
                    dice.truncate(kept.end);
                    dice.drain(..kept.start);
                }
            }
        }
        let total = dice.iter().try_fold(Value::Int(0), |total, die| operators::add(&total, &die.value));
        if let Some(story) = story {
            let all = dropped_high.into_iter().chain(dice.into_iter().map(|die| die.story)).chain(dropped_low);
            *story = format!("[{}]", all.collect::<Vec<_>>().join(", "));
        }
        total
    }
}

fn check_dice(count: u64) -> Result<()> {
    if count > limits::ITEMS as u64 {
        return Err(
            error("these are too many dice").note(format!("the limit is {} in one roll", grouped(limits::ITEMS)))
        );
    }
    Ok(())
}
