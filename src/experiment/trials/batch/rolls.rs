//! Chance on columns. Each lane draws from its own trial's stream through the walker's samplers, in the walker's
//! order, and an inactive lane draws nothing.

use super::cases::{Basic, Task, case_count};
use super::columns::{Code, Codes, Mask};
use super::lanes::{FALSE, HEADS, Lanes, MOST_ITEMS, Member};
use super::lists::has_holes;
use super::state::Batch;
use crate::chance::choices::Choices;
use crate::chance::chooser::{Chooser, Replay, Request};
use crate::chance::generator::Rng;
use crate::chance::pool::{Faces, Pool};
use crate::chance::sample;
use crate::chance::source::{Curve, Source};
use crate::library::Fold;
use crate::syntax::ast::{Comparison, Modifier, Operator};
use crate::value::Value;

/// The longest run of coins, and the most ways to choose, that are worth a table.
const MOST_LOOKED_UP_FLIPS: usize = 12;
const MOST_LOOKED_UP_WAYS: u64 = 20_000;

impl Batch<'_, '_> {
    /// A quick draw in each active lane, and `any` in the others.
    #[inline(always)]
    fn draw_in_each(&mut self, any: Code, draw: impl Fn(&mut Rng) -> Code) -> Vec<Code> {
        self.save(2);
        self.pay(30 + self.width / 2 + self.running());
        let rngs = self.streams.all();
        match &self.active {
            Mask::Full => return rngs.iter_mut().map(draw).collect(),
            // Drawing in every lane costs less than skipping some.
            Mask::Partial(bits, count) if *count > self.width / 2 => {
                let draw = |(rng, &bit): (&mut Rng, &i32)| {
                    let mut next = *rng;
                    let code = draw(&mut next);
                    rng.advance_to(next, bit);
                    code
                };
                return rngs.iter_mut().zip(bits.iter()).map(draw).collect();
            }
            _ => {}
        }
        let mut codes = vec![any; self.width];
        self.active
            .places(self.width)
            .into_iter()
            .map(usize::from)
            .for_each(|lane| codes[lane] = draw(&mut rngs[lane]));
        codes
    }

    #[inline(never)]
    fn faces(&mut self, lowest: Code, sides: u64) -> Codes {
        let faces = if sides > sample::MOST_SIDES_OF_A_PIECE {
            self.draw_in_each(lowest, move |rng| lowest + sample::below(rng, sides) as Code)
        } else if let Some(faces) = self.streams.faces(&self.active, lowest, sides as u16) {
            self.save(2);
            self.pay(60 + self.width / 2);
            faces
        } else {
            self.draw_in_each(lowest, move |rng| lowest + rng.face(sides as u16) as Code)
        };
        Codes::new(faces, lowest, lowest + (sides - 1) as Code)
    }

    fn die(&mut self, lowest: Code, sides: u64) -> Lanes {
        Lanes::of_wholes(self.faces(lowest, sides))
    }

    pub fn plain_dice(&mut self, count: usize, sides: usize) -> Lanes {
        if count as u64 * sides as u64 >= FALSE as u64 {
            return self.each_lane(|batch, lane| {
                Ok(Value::Int(sample::plain_dice(&mut batch.streams.all()[lane], count as u32, sides as u32)))
            });
        }
        let mut total = Lanes::whole(0);
        for rolled in 0..count {
            let face = self.die(1, sides as u64);
            total = if rolled == 0 { face } else { self.binary(Operator::Add, &total, &face) };
        }
        total
    }

    pub fn flips(&mut self, count: usize) -> Lanes {
        if count == 1 {
            return Lanes::Coded(self.faces(HEADS, 2));
        }
        let bits = self.die(0, 1 << count);
        self.by_walker(Basic::Coins, &[bits, Lanes::whole(count)])
    }

    /// Dice notation, or a built-in that rolls.
    pub fn roll(&mut self, task: Task, arguments: &[Lanes]) -> Lanes {
        self.save(20);
        if let Some(values) = arguments.iter().map(|argument| argument.as_same().cloned()).collect() {
            return self.roll_with(task, values);
        } else if let (Task::Builtin(builtin), [Lanes::List(list), rest @ ..]) = (task, arguments) {
            let list = self.in_order(list.clone());
            if let Some(drawn) = self.draw_from_columns(builtin.fold, &list.items, rest) {
                return drawn;
            }
        }
        if case_count(arguments) < u64::MAX {
            let together: Vec<Member> = arguments.iter().cloned().map(Member::from).collect();
            let together = self.by_walker(Basic::Itself, &[together.into()]);
            if let Some(cases) = self.learned.dictionary.codes(&together) {
                let case = |batch: &mut Self, values: Value| {
                    batch.roll_with(task, values.as_sequence().map_or(Vec::new(), |values| values.iter().collect()))
                };
                return self.case_by_case(&cases, case, |batch| batch.lane_by_lane(task, arguments));
            }
        }
        self.lane_by_lane(task, arguments)
    }

    /// Has the walker check the arguments and say what it would roll.
    fn roll_with(&mut self, task: Task, values: Vec<Value>) -> Lanes {
        self.pay(200);
        self.walker.chooser = Chooser::Replaying(Replay::default());
        if let Some(expr) = task.expr(values.len()) {
            drop(self.walker.eval_in(&mut values.clone(), &expr));
        }
        match std::mem::replace(&mut self.walker.chooser, Chooser::seeded(0)) {
            Chooser::Replaying(Replay { request: Some(Request::Source(source)), .. }) => self.sample(&source),
            _ => self.lane_by_lane(task, &values.into_iter().map(Lanes::Same).collect::<Vec<_>>()),
        }
    }

    fn sample(&mut self, source: &Source) -> Lanes {
        let columns = match source {
            Source::Coin(None) => Some(self.flips(1)),
            Source::Flips(count @ 1..=MOST_LOOKED_UP_FLIPS, None) => Some(self.flips(*count)),
            Source::Flips(count @ 1..=MOST_LOOKED_UP_FLIPS, Some(heads)) => heads.small_ways().map(|ways| {
                let bits = (0..*count).fold(Lanes::whole(0), |bits, _| {
                    let (tails, bits) = (self.happens(ways).not().codes(0), self.binary(Operator::Add, &bits, &bits));
                    self.binary(Operator::Add, &bits, &Lanes::of_wholes(tails))
                });
                self.by_walker(Basic::Coins, &[bits, Lanes::whole(*count)])
            }),
            Source::Chance(chance) => chance.small_ways().map(|ways| self.happens(ways).into()),
            Source::Choose(choices) => self.choose(choices),
            Source::Continuous(curve, a, b) => a.as_f64().zip(b.as_f64()).map(|(a, b)| self.continuous(*curve, a, b)),
            Source::Draw(from, count @ ..=MOST_ITEMS) => {
                from.as_sequence().filter(|from| from.len() < FALSE as usize).map(|items| {
                    let credit = self.credit;
                    let offsets = self.offsets(&Codes::constant(items.len() as Code), *count).into_iter();
                    let item = |offset| {
                        self.by_walker(Basic::ItemAt, &[Lanes::Same(from.clone()), Lanes::of_wholes(offset)]).into()
                    };
                    let drawn: Vec<_> = offsets.map(item).collect();
                    // The walker would have left the list in an urn, so all of that was lost time.
                    if *count == items.len() && *count >= sample::LEAST_LEFT_IN_URN {
                        self.credit = self.credit.min(credit - (6 * count * self.running()) as i64);
                    }
                    drawn.into()
                })
            }
            Source::Dice(pool) if pool.count <= MOST_ITEMS / 4 => self.pool(pool),
            _ => None,
        };
        columns.unwrap_or_else(|| {
            self.save(20);
            self.pay(self.running() * 25);
            self.each_lane(|batch, lane| source.sample(&mut batch.streams.all()[lane], &mut batch.walker.meter))
        })
    }

    fn happens(&mut self, (hits, total): (u64, u64)) -> Mask {
        self.save(10);
        if total <= sample::MOST_SIDES_OF_A_PIECE {
            return Mask::testing(&self.faces(0, total), &Codes::constant(hits as Code), self.width, |way, hits| {
                way < hits
            });
        }
        Mask::new(self.draw_in_each(0, move |rng| -((sample::below(rng, total) < hits) as i32)))
    }

    fn continuous(&mut self, curve: Curve, a: f64, b: f64) -> Lanes {
        self.save(15);
        self.pay(self.running() * 8);
        let (mut reals, rngs) = (vec![0.0; self.width], self.streams.all());
        for lane in self.active.places(self.width).into_iter().map(usize::from) {
            reals[lane] = curve.sample(&mut rngs[lane], a, b);
        }
        self.finite(reals)
    }

    fn choose(&mut self, choices: &Choices) -> Option<Lanes> {
        let ways = choices.small_ways().filter(|&ways| ways <= MOST_LOOKED_UP_WAYS)?;
        let way = self.die(0, ways);
        Some(self.by_walker(Basic::Choice, &[Lanes::Same(choices.value().clone()), way]))
    }

    /// The offsets of `count` items drawn from lists of these lengths, none of them shorter than that.
    #[inline(never)]
    fn offsets(&mut self, lengths: &Codes, count: usize) -> Vec<Codes> {
        self.save(20 + 6 * count);
        if count <= sample::MOST_DRAWN_BY_RANK && lengths.as_slice().is_none() {
            let ranks: Vec<Lanes> = (0..count).map(|turn| self.die(0, (lengths.low as usize - turn) as u64)).collect();
            let ranks: Vec<Codes> = ranks.iter().filter_map(Lanes::as_wholes).collect();
            self.pay_for_columns(count * count / 2);
            let column = |turn: usize| {
                let mut offsets = ranks[turn].map(self.width, |rank| rank);
                ranks[..turn].iter().rev().for_each(|earlier| earlier.fold_into(&mut offsets, sample::rank_before));
                Codes::new(offsets, 0, lengths.high - 1)
            };
            return (0..count).map(column).collect();
        }
        self.pay(self.running() * 3 * count);
        let mut rows = vec![0; self.width * count];
        for lane in self.active.places(self.width).into_iter().map(usize::from) {
            let row = &mut rows[lane * count..][..count];
            sample::draw(&mut self.streams.all()[lane], lengths.get(lane) as usize, count, |turn, offset| {
                row[turn] = offset as Code
            });
        }
        let column =
            |turn: usize| Codes::new(rows.chunks_exact(count).map(|row| row[turn]).collect(), 0, lengths.high - 1);
        (0..count).map(column).collect()
    }

    fn draw_from_columns(&mut self, fold: Option<Fold>, items: &[Member], rest: &[Lanes]) -> Option<Lanes> {
        let count = match (fold?, rest) {
            (Fold::Choose, []) => 1,
            (Fold::Draw, []) if !has_holes(items) => items.len(),
            (Fold::Draw, [Lanes::Same(Value::Int(count))]) => usize::try_from(*count).ok()?,
            _ => return None,
        };
        let items = Some(self.without_holes(items)).filter(|items| (1..=items.len()).contains(&count))?;
        let lengths = self.length(&items);
        self.defer(&self.active.minus(&items[count - 1].present));
        let offsets = self.offsets(&lengths, count);
        let mut drawn: Vec<Member> = offsets.iter().map(|offsets| self.picked(&items, offsets).into()).collect();
        Some(if fold == Some(Fold::Choose) { drawn.pop()?.value } else { drawn.into() })
    }

    /// Follows `Pool::roll` step by step.
    fn pool(&mut self, pool: &Pool) -> Option<Lanes> {
        let is_small = match &pool.faces {
            Faces::Numbered(sides) => *sides < FALSE.into(),
            Faces::Listed(faces) => faces.small_ways().is_some_and(|ways| ways <= MOST_LOOKED_UP_WAYS),
        };
        let face = |batch: &mut Self| {
            batch.save(15);
            match &pool.faces {
                Faces::Numbered(sides) => batch.die(1, *sides as u64),
                Faces::Listed(faces) => batch.choose(faces).unwrap_or_default(),
            }
        };
        let mut dice: Vec<Member> = is_small.then(|| (0..pool.count).map(|_| face(self).into()).collect())?;
        for (modifier, number) in &pool.modifiers {
            let number = Lanes::Same(number.clone());
            dice = match *modifier {
                _ if modifier.selects() => self.selected(&dice, *modifier, &number),
                _ => dice.into_iter().flat_map(|die| self.modified(die, *modifier, &number, face)).collect(),
            };
            if dice.len() > MOST_ITEMS {
                return Some(self.defer_active());
            }
        }
        Some(self.total(&dice))
    }

    /// Highest first, which is the order in which later modifiers roll again.
    fn selected(&mut self, dice: &[Member], modifier: Modifier, number: &Lanes) -> Vec<Member> {
        let (sorted, length) = (self.sorted(dice), Lanes::of_wholes(self.length(dice)));
        let keeps = matches!(modifier, Modifier::KeepHighest | Modifier::KeepLowest);
        let count = if keeps { number.clone() } else { self.binary(Operator::Subtract, &length, number) };
        let kept = self.end_of(sorted, &count, matches!(modifier, Modifier::KeepHighest | Modifier::DropLowest));
        kept.into_iter().rev().collect()
    }

    /// One die after a modifier, and any that it has exploded into.
    fn modified(
        &mut self,
        die: Member,
        modifier: Modifier,
        number: &Lanes,
        face: impl Fn(&mut Self) -> Lanes,
    ) -> Vec<Member> {
        let comparison = match modifier {
            Modifier::Explode(it) | Modifier::Compound(it) | Modifier::Reroll(it) | Modifier::RerollOnce(it) => it,
            Modifier::CountSuccesses(it) => it,
            Modifier::Min => Comparison::Less,
            Modifier::Max => Comparison::Greater,
            Modifier::KeepHighest | Modifier::KeepLowest | Modifier::DropHighest | Modifier::DropLowest => {
                unreachable!("a selection looks at all the dice")
            }
        };
        let (mut latest, mut meeting, mut dice) = (die.value.clone(), die.present.clone(), vec![die]);
        loop {
            meeting = self.within(&meeting, |batch| batch.compare(comparison, &latest, number).and(&batch.active));
            let old = dice[0].value.clone();
            match modifier {
                Modifier::CountSuccesses(_) => dice[0].value = Lanes::of_wholes(meeting.codes(0)),
                Modifier::Min | Modifier::Max => dice[0].value = self.blend(&meeting, number, &old),
                _ if meeting.is_empty() => {}
                _ if dice.len() > MOST_ITEMS || self.is_abandoned() => self.defer(&meeting),
                _ => {
                    latest = self.under(&meeting, &face);
                    match modifier {
                        Modifier::Explode(_) => dice.push(Member { value: latest.clone(), present: meeting.clone() }),
                        Modifier::Compound(_) => {
                            dice[0].value = self.plus(&old, &Member { value: latest.clone(), present: meeting.clone() })
                        }
                        _ => dice[0].value = self.blend(&meeting, &latest, &old),
                    }
                    if !matches!(modifier, Modifier::RerollOnce(_)) {
                        continue;
                    }
                }
            }
            return dice;
        }
    }
}
