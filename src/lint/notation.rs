//! Dice notation that is valid here, but that players and other rollers read in another way.

use super::Scene;
use crate::diagnostic::{Diagnostic, error, warning};
use crate::ir::tree::{Expr, Op, Role};
use crate::syntax::ast::{Comparison, Modifier, Operator};
use crate::value::Value;

/// Dice, with those of their numbers that are written out.
struct Written<'e> {
    node: &'e Expr,
    count: Option<i64>,
    sides: Option<i64>,
    modifiers: Vec<(Modifier, Option<i64>)>,
}

fn whole(expr: &Expr) -> Option<i64> {
    if let Op::Literal(Value::Int(number)) = expr.op { Some(number) } else { None }
}

impl<'e> Written<'e> {
    fn of(node: &'e Expr) -> Option<Self> {
        let (count, sides, modifiers) = match (&node.op, &*node.args) {
            (&Op::Roll { count, sides }, _) => (Some(count.into()), Some(sides.into()), Vec::new()),
            (Op::Dice(kinds), [count, sides, numbers @ ..]) => {
                (whole(count), whole(sides), kinds.iter().copied().zip(numbers.iter().map(whole)).collect())
            }
            _ => return None,
        };
        Some(Written { node, count, sides, modifiers })
    }

    /// How many dice are left after the first so many modifiers.
    fn left_after(&self, modifiers: usize) -> Option<i64> {
        self.modifiers[..modifiers].iter().try_fold(self.count?, |left, &(modifier, number)| match modifier {
            Modifier::KeepHighest | Modifier::KeepLowest => Some(left.min(number?)),
            Modifier::DropHighest | Modifier::DropLowest => Some(left.saturating_sub(number?).max(0)),
            Modifier::Explode(_) => None,
            _ => Some(left),
        })
    }

    /// Each die that is left shows 1 or more, unless `max` lowers it. Explosions only add dice.
    fn least_total(&self) -> Option<i64> {
        let is_lowered = |&(modifier, cap): &(Modifier, Option<i64>)| modifier == Modifier::Max && cap < Some(1);
        let modifiers = self.modifiers.iter().copied().filter(|(modifier, _)| !modifier.explodes());
        let fewest = Written { modifiers: modifiers.collect(), ..*self };
        fewest.left_after(fewest.modifiers.len()).filter(|_| !self.modifiers.iter().any(is_lowered))
    }

    fn counts_successes(&self) -> bool {
        matches!(self.modifiers.last(), Some((Modifier::CountSuccesses(_), _)))
    }
}

fn is_sum(node: &Expr) -> bool {
    matches!(node.op, Op::Binary(Operator::Add | Operator::Subtract))
}

/// The parts of `a + b - c`, or the node itself.
fn terms(mut node: &Expr) -> Vec<&Expr> {
    let mut terms = Vec::new();
    while is_sum(node) {
        terms.push(&node.args[1]);
        node = &node.args[0];
    }
    terms.push(node);
    terms.reverse();
    terms
}

impl Scene<'_> {
    /// Checks each die once, together with whatever it is added to.
    pub(super) fn check_notation(&self, body: &Expr, found: &mut Vec<Diagnostic>) {
        self.check_sum(body, found);
        for node in body.nodes() {
            found.extend(self.total_against_a_face(node));
            let new_sums =
                node.args.iter().enumerate().filter(|&(index, arg)| !is_sum(node) || index == 1 && is_sum(arg));
            new_sums.for_each(|(_, sum)| self.check_sum(sum, found));
        }
    }

    fn check_sum(&self, sum: &Expr, found: &mut Vec<Diagnostic>) {
        let terms = terms(sum);
        let all: Vec<Written> = terms.iter().copied().filter_map(Written::of).collect();
        let counting = all.iter().filter(|dice| dice.counts_successes()).count();
        for dice in &all {
            let slip = (self.selection_of_too_few(dice, &all))
                .or_else(|| self.chained_conditions(dice))
                .or_else(|| self.rolled_sides(dice))
                .or_else(|| self.digit_dice(dice))
                .or_else(|| self.marked_range(dice, terms.len() > 1).filter(|_| counting == 1));
            found.extend(slip.map(|slip| slip.at(dice.node.span)));
        }
    }

    /// `d4 + d8 + d10k2` keeps two of one die.
    fn selection_of_too_few(&self, dice: &Written, sum: &[Written]) -> Option<Diagnostic> {
        let (modifier, number, left) = dice.modifiers.iter().enumerate().find_map(|(index, &(modifier, number))| {
            let (number, left) = (number.filter(|_| modifier.selects())?, dice.left_after(index)?);
            let keeps = matches!(modifier, Modifier::KeepHighest | Modifier::KeepLowest);
            let is_idle = if keeps { number > left || left == 1 && number == 1 } else { number >= left };
            (is_idle && left > 0).then_some((modifier, number, left))
        })?;
        let keeps = matches!(modifier, Modifier::KeepHighest | Modifier::KeepLowest);
        let (verb, effect) = if keeps { ("keeps", "it changes nothing") } else { ("drops", "none is left") };
        let there = if left == 1 { "one die".into() } else { format!("{left} dice") };
        let end = if matches!(modifier, Modifier::KeepHighest | Modifier::DropLowest) { "highest" } else { "lowest" };
        let hint = if sum.len() > 1 {
            format!("a modifier sees only its own dice; for mixed dice write `sum({end}([d4, d8, d10], 2))`")
        } else {
            "roll more dice than that, as in `2d20kh1` or `4d6dl1`".into()
        };
        // Keeping all of the only dice still gives their right total.
        let report = if keeps && sum.len() == 1 { warning } else { error };
        Some(report(format!("this {verb} {number} of {there}, so {effect}")).hint(hint))
    }

    /// `d12ro1ro2` rerolls a 1 that became a 2 again, and keeps a 2 that became a 1.
    fn chained_conditions(&self, dice: &Written) -> Option<Diagnostic> {
        const MOST_FACES: i64 = 1_000;
        let condition = |&(modifier, number): &(Modifier, Option<i64>)| match modifier {
            Modifier::RerollOnce(comparison) => Some(("ro", comparison, number?)),
            Modifier::Reroll(comparison) => Some(("rr", comparison, number?)),
            Modifier::Explode(comparison) => Some(("!", comparison, number?)),
            Modifier::Compound(comparison) => Some(("!!", comparison, number?)),
            _ => None,
        };
        let conditions: Vec<_> = dice.modifiers.iter().map(condition).collect();
        let run = conditions.chunk_by(|a, b| a.zip(*b).is_some_and(|(a, b)| a.0 == b.0));
        let run: Vec<_> = run.into_iter().find(|run| run.len() > 1)?.iter().flatten().collect();
        let (&&(sign, last, target), sides) = (run.last()?, dice.sides.filter(|&sides| sides <= MOST_FACES)?);
        let is_met = |face: &i64| run.iter().any(|(_, comparison, target)| comparison.accepts(face.cmp(target)));
        let (met, others): (Vec<i64>, Vec<i64>) = (1..=sides).partition(is_met);
        // With nothing that the last one misses, the chain can only be a deliberate second try.
        if met.iter().all(|face| last.accepts(face.cmp(&target))) {
            return None;
        }
        let together = match (met[0], met[met.len() - 1], met.len() as i64) {
            (1, highest, faces) if highest == faces => format!("`{sign}<={highest}`"),
            (lowest, _, faces) if lowest + faces - 1 == sides => format!("`{sign}>={lowest}`"),
            _ if sign == "rr" && others.len() <= 20 => format!("the faces that stay: `d({others:?})`"),
            _ if sign == "ro" => {
                format!("`let x = d{sides}; if x in {:?} {{ d{sides} }} else {{ x }}`", &met[..met.len().min(20)])
            }
            _ => "a loop: `repeat { … } until …`".into(),
        };
        let what = if sign.starts_with('r') { "reroll" } else { "explosion" };
        Some(
            warning(format!("each {what} here starts when the one before has finished, so they are not one rule"))
                .hint(format!("for one {what} of all these faces, write {together}")),
        )
    }

    /// `3d(attack)` rolls `attack` once, for the number of sides.
    fn rolled_sides(&self, dice: &Written) -> Option<Diagnostic> {
        let sides = dice.node.args.get(1)?;
        let is_named = |node: &Expr| match node.op {
            Op::Global(global) => self.program.globals[global].role == Role::Die,
            Op::Call => node.args.len() == 1 && self.program.own_effects(node).rolls,
            _ => false,
        };
        let is_several = dice.count != Some(1);
        let is_meant_as_die = |term: &&Expr| is_named(term) || is_several && Written::of(term).is_some();
        terms(sides).into_iter().find(is_meant_as_die)?;
        let sides = self.text(sides);
        Some(
            warning(format!("`{sides}` is rolled once here, and its result is the number of sides"))
                .hint(format!("to use it as the die itself, write `d(exact {{ {sides} }})`"))
                .hint(format!("if that is what you mean, name it first: `let sides = {sides}`")),
        )
    }

    /// In game books `d66` is two dice read as digits.
    fn digit_dice(&self, dice: &Written) -> Option<Diagnostic> {
        let sides = dice.sides.filter(|sides| [66, 666, 6666, 88, 888].contains(sides))?;
        if !self.source.slice(dice.node.span).to_lowercase().contains(&format!("d{sides}")) {
            return None;
        }
        let (face, places) = (sides % 10, sides.ilog10());
        let tens: String = (1..=places).rev().map(|place| format!("{} * d{face} + ", 10u32.pow(place))).collect();
        Some(
            error(format!("`d{sides}` could be several dice read as digits, or one die of {sides} sides"))
                .hint(format!("for the digits, write `{tens}d{face}`; for one large die, `d({sides})`")),
        )
    }

    /// In Roll20, `1d20cs>18` only colours the roll.
    fn marked_range(&self, dice: &Written, is_added_to: bool) -> Option<Diagnostic> {
        let is_one_die = dice.counts_successes() && dice.left_after(dice.modifiers.len()) == Some(1);
        (is_one_die && (is_added_to || dice.sides == Some(20))).then(|| {
            error("`cs` counts successes, so this one die would give 0 or 1 and not its face")
                .hint("Roll20's `cs` only marks a critical: leave it out, or name the roll, `let x = d20`, and test `x >= 19`")
                .hint("to count one success, write `if d20 >= 19 { 1 } else { 0 }`")
        })
    }

    /// Other rollers count the dice that pass in `10d6<4`, and keep those that pass in `4d6k>3`.
    fn total_against_a_face(&self, node: &Expr) -> Option<Diagnostic> {
        let (&Op::Compare(comparison), [left, right]) = (&node.op, &*node.args) else { return None };
        let (dice, target, sign) = (Written::of(left)?, whole(right)?, comparison.sign());
        let (text, is_face) = (self.text(left), (1..=dice.sides?).contains(&target));
        let is_unspaced = left.span.end + sign.len() as u32 == right.span.start;
        if is_unspaced && dice.count? > 1 && text.ends_with(['k', 'K']) {
            let (count, sides) = (dice.count?, dice.sides?);
            return Some(
                warning("this keeps the highest die, and then compares it")
                    .at(node.span)
                    .hint(format!("to keep each die that passes, write `sum(filter(rolls({count}, d{sides}), x => x {sign} {target}))`"))
                    .hint(format!("to compare the highest, write `{text}h1 {sign} {target}`")),
            );
        }
        let count = dice.least_total().filter(|_| is_face && !dice.counts_successes())?;
        let is_strict_floor = target == count && matches!(comparison, Comparison::Less | Comparison::AtLeast);
        // A lesson may well ask for `P(2d6 == 1)` or `P(3d6 >= 3)`.
        let is_pool = count >= 4 || is_unspaced && count >= 2;
        let is_question = !matches!(comparison, Comparison::In | Comparison::NotIn | Comparison::NotEqual);
        (is_pool && is_question && (target < count || is_strict_floor)).then(|| {
            let verdict = if comparison.accepts(std::cmp::Ordering::Greater) { "always" } else { "never" };
            warning(format!("this compares the total of the dice, which is at least {count}, so it is {verdict} true"))
                .at(node.span)
                .hint(format!("to count the dice that succeed, write `{text}cs{sign}{target}`"))
                .note("Roll20's `>` and `<` include the number, like `>=` and `<=` here")
        })
    }
}
