//! The sources of chance other than dice, and playing cards.

use super::Nature::{Repeats, Rolls};
use super::{Builtin, Context, row, text_of};
use crate::chance::pattern::Patterns;
use crate::chance::source::{Choices, Curve, Probability, Source};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::value::{Grid, Value, card, format};

pub const ROWS: &[Builtin] = &[
    row("coin", "One flip of a fair coin: `H` or `T`.", ("P(coin == H)", "1/2"), |cx, _| cx.roll(Source::Coin(None)))
        .that(Rolls),
    row("flips(n) or flips(n, p)", "A run of n coins, each heads with chance p.", ("P(flips(3) == HHT)", "1/8"), flips)
        .that(Rolls),
    row(
        "flip_until(pattern, …)",
        "Every flip until one of the patterns appears.",
        ("E(len(flip_until(HH)))", "6"),
        |cx, args| cx.roll(Source::FlipUntil(Patterns::new(args)?)),
    )
    .that(Rolls),
    row(
        "race(pattern, …)",
        "The pattern that appears first as a coin is flipped.",
        ("P(race(HHT, THH) == HHT)", "1/4"),
        |cx, args| cx.roll(Source::Race(Patterns::new(args)?.refuse_ties()?)),
    )
    .that(Rolls),
    row("chance(p)", "`true` with probability p.", ("P(chance(0.3))", "3/10"), |cx, args| {
        cx.roll(Source::Chance(Probability::new(&args[0])?))
    })
    .that(Rolls),
    row(
        "choose(xs)",
        "One item of a sequence, one key of a map whose values are weights, or one outcome of a distribution.",
        ("P(choose([\"sun\": 7, \"rain\": 3]) == \"sun\")", "7/10"),
        |cx, args| cx.roll(Source::Choose(Choices::new(&args[0])?)),
    )
    .that(Rolls),
    row(
        "rolls(n, e)",
        "A list of n values, with e evaluated afresh for each.",
        ("P(6 in rolls(4, d6))", "671/1296"),
        |cx, args| cx.repeat(&args[1], limits::check_items(args[0].to_count("the number of rolls")?)?),
    )
    .that(Repeats),
    row(
        "draw(xs, n)",
        "A list of n items, drawn without putting any back.",
        ("P(draw(1..4, 2) == [1, 2])", "1/12"),
        |cx, args| cx.roll(Source::draw(&args[0], args[1].to_count("the number of items to draw")?)?),
    )
    .that(Rolls),
    row(
        "shuffle(xs)",
        "A list of the same items in a random order.",
        ("P(shuffle(1..3) == 1..3)", "1/6"),
        |cx, args| cx.roll(Source::draw(&args[0], args[0].sequence()?.len() as u64)?),
    )
    .that(Rolls),
    row(
        "fill(grid, e)",
        "The grid with each `?` replaced by a fresh e.",
        ("E(sum(fill(grid(1, 3, [1, ?, ?]), d6)))", "8"),
        fill,
    )
    .that(Repeats),
    row(
        "binomial(n, p)",
        "The number of successes in n tries, each with chance p.",
        ("E(binomial(10, 0.3))", "3"),
        |cx, args| cx.roll(Source::binomial(args[0].to_count("the number of tries")?, Probability::new(&args[1])?)?),
    )
    .that(Rolls),
    row(
        "geometric(p)",
        "The number of tries up to and including the first success.",
        ("E(geometric(1/6))", "6"),
        |cx, args| cx.roll(Source::geometric(Probability::new(&args[0])?)?),
    )
    .that(Rolls),
    row(
        "poisson(mean)",
        "A count of rare, independent events with this mean.",
        ("E(poisson(2.5))", "2.5"),
        |cx, args| cx.roll(Source::poisson(&args[0])?),
    )
    .that(Rolls),
    row(
        "uniform(a, b)",
        "A real spread evenly from a to b. Not for `exact`.",
        ("0 <= uniform(0, 1) < 1", "true"),
        |cx, args| cx.roll(Source::continuous(Curve::Uniform, &args[0], &args[1])?),
    )
    .that(Rolls),
    row(
        "normal(mean, sd)",
        "A real from the bell curve. Not for `exact`.",
        ("normal(170, 8) > 100", "true"),
        |cx, args| cx.roll(Source::continuous(Curve::Normal, &args[0], &args[1])?),
    )
    .that(Rolls),
    row(
        "exponential(rate)",
        "A real waiting time with mean 1 / rate. Not for `exact`.",
        ("exponential(2) >= 0", "true"),
        |cx, args| cx.roll(Source::continuous(Curve::Exponential, &args[0], &args[0])?),
    )
    .that(Rolls),
    row("deck()", "The 52 playing cards, in order.", ("first(deck(), 5)", "[2♣, 2♦, 2♥, 2♠, 3♣]"), |_, _| {
        Value::list(card::DECK.map(Value::Card).collect())
    }),
    row(
        "card(name)",
        "The card with this rank (2 to 10, J, Q, K, A) and suit (C, D, H, S).",
        ("card(\"QH\")", "Q♥"),
        named_card,
    ),
    row("rank(card)", "A card's rank, from 2 to 14 for an ace.", ("rank(card(\"QH\"))", "12"), |_, args| {
        card_code(&args[0]).map(|code| Value::Int(card::rank(code)))
    }),
    row(
        "suit(card)",
        "\"clubs\", \"diamonds\", \"hearts\" or \"spades\".",
        ("suit(card(\"QH\"))", "hearts"),
        |_, args| Value::text(card::suit(card_code(&args[0])?)),
    ),
];

fn flips(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let count = limits::check_items(args[0].to_count("the number of flips")?)?;
    cx.roll(Source::Flips(count, args.get(1).map(Probability::new).transpose()?))
}

fn fill(cx: &mut dyn Context, args: &[Value]) -> Result<Value> {
    let mut squares = cx.items(&args[0])?.into_owned();
    let hidden: Vec<&mut Value> = squares.iter_mut().filter(|square| **square == Value::Hidden).collect();
    let fresh = cx.repeat(&args[1], hidden.len())?;
    hidden.into_iter().zip(fresh.sequence()?.iter()).for_each(|(square, value)| *square = value);
    match args[0].as_grid() {
        Some(grid) => Grid::value(squares, grid.columns),
        None => Value::list(squares),
    }
}

fn named_card(_: &mut dyn Context, args: &[Value]) -> Result<Value> {
    card::parse(text_of(&args[0])?).map(Value::Card).ok_or_else(|| {
        error(format!("{} is not a card", format::brief(&args[0])))
            .hint("write the rank and then the suit's letter, as in \"QH\", \"10S\" or \"AC\"")
    })
}

#[inline]
fn card_code(value: &Value) -> Result<u64> {
    match (value, value.as_sequence()) {
        (Value::Card(code), _) => Ok(*code),
        (_, Some(_)) if value.as_text().is_none() => Err(value
            .is_not("one card")
            .hint("for a whole hand, write `map(hand, rank)`; for one card, `choose(deck())`")),
        _ => Err(value.is_not("a card")),
    }
}
