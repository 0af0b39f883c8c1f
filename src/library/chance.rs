//! The sources of chance other than dice, and playing cards.

use super::{Args, Context, rows};
use crate::chance::choices::Choices;
use crate::chance::pattern::Patterns;
use crate::chance::source::{Curve, Probability, Source};
use crate::diagnostic::{Result, error};
use crate::limits;
use crate::value::{Grid, Value, card, format};

rows! {
    /// One flip of a fair coin: `H` or `T`.
    coin() -> Coin, Rolls as Source; bare:
    "P(coin == H)" => "1/2", |cx, _| cx.roll(Source::Coin(None));
    /// A run of n coins, each heads with chance p.
    flips(n: Count) -> Flips | (n: Count, p: Probability) -> Flips, Rolls as Flips:
    "P(flips(3) == HHT)" => "1/8", flips;
    /// Every flip until one of the patterns appears.
    flip_until(pattern: Coins, more: Coins) -> Coins, Rolls as Source:
    "E(len(flip_until(HH)))" => "6", |cx, args| cx.roll(Source::FlipUntil(Patterns::new(&args)?));
    /// The pattern that appears first as a coin is flipped.
    race(pattern: Coins, more: Coins) -> Coins, Rolls as Source:
    "P(race(HHT, THH) == HHT)" => "1/4", |cx, args| cx.roll(Source::Race(Patterns::new(&args)?.refuse_ties()?));
    /// `true` with probability p.
    chance(p: Probability) -> Truth, Rolls as Source:
    "P(chance(0.3))" => "3/10", |cx, args| cx.roll(Source::Chance(args.probability(0)?));
    /// One item of a sequence, one key of a map whose values are weights, or one outcome of a distribution.
    choose(xs: Collection) -> Item, Rolls as Choose:
    "P(choose([\"sun\": 7, \"rain\": 3]) == \"sun\")" => "7/10",
        |cx, args| cx.quick_choice(&args[0]).map_or_else(|| cx.roll(Source::Choose(Choices::new(&args[0])?)), Ok);
    /// A list of n values, with e evaluated afresh for each.
    rolls(n: Count, e: Fresh) -> Results, Repeats as Rolls:
    "P(6 in rolls(4, d6))" => "671/1296",
        |cx, args| cx.repeat(&args[1], limits::check_items(args[0].to_count("the number of rolls")?)?);
    /// A list of n items, drawn without putting any back.
    draw(xs: Sequence, n: Count) -> Items, Rolls as Draw:
    "P(draw(1..4, 2) == [1, 2])" => "1/12",
        |cx, args| cx.roll(Source::draw(&args[0], args[1].to_count("the number of items to draw")?)?);
    /// A list of the same items in a random order.
    shuffle(xs: Sequence) -> Items, Rolls as Draw:
    "P(shuffle(1..3) == 1..3)" => "1/6", |cx, args| cx.roll(Source::draw(&args[0], args[0].sequence()?.len() as u64)?);
    /// The grid with each `?` replaced by a fresh e.
    fill(grid: Sequence, e: Fresh) -> Changed, Repeats as Fill:
    "E(sum(fill(grid(1, 3, [1, ?, ?]), d6)))" => "8", fill;
    /// The number of successes in n tries, each with chance p.
    binomial(n: Count, p: Probability) -> Number, Rolls as Tries:
    "E(binomial(10, 0.3))" => "3",
        |cx, args| cx.roll(Source::binomial(args[0].to_count("the number of tries")?, args.probability(1)?)?);
    /// The number of tries up to and including the first success.
    geometric(p: Probability) -> Number, Rolls as Source:
    "E(geometric(1/6))" => "6", |cx, args| cx.roll(Source::geometric(args.probability(0)?)?);
    /// A count of rare, independent events with this mean.
    poisson(mean: Number) -> Number, Rolls as Source:
    "E(poisson(2.5))" => "2.5", |cx, args| cx.roll(Source::poisson(&args[0])?);
    /// A real spread evenly from a to b.
    uniform(a: Number, b: Number) -> Drawn, Rolls as Source:
    "0 <= uniform(0, 1) < 1" => "true", |cx, args| cx.roll(Source::continuous(Curve::Uniform, &args[0], &args[1])?);
    /// A real from the bell curve.
    normal(mean: Number, sd: Number) -> Drawn, Rolls as Source:
    "normal(170, 8) > 100" => "true", |cx, args| cx.roll(Source::continuous(Curve::Normal, &args[0], &args[1])?);
    /// A real waiting time with mean 1 / rate.
    exponential(rate: Number) -> Drawn, Rolls as Source:
    "exponential(2) >= 0" => "true", |cx, args| cx.roll(Source::continuous(Curve::Exponential, &args[0], &args[0])?);
    /// A real above 0 with mean shape / rate: for a whole shape, the wait for that many events.
    gamma(shape: Number, rate: Number) -> Drawn, Rolls as Source:
    "gamma(3, 2) > 0" => "true", |cx, args| cx.roll(Source::continuous(Curve::Gamma, &args[0], &args[1])?);
    /// A real from 0 to 1 with mean a / (a + b), for a chance that is not known.
    beta(a: Number, b: Number) -> Drawn, Rolls as Source:
    "0 <= beta(2, 5) <= 1" => "true", |cx, args| cx.roll(Source::continuous(Curve::Beta, &args[0], &args[1])?);
    /// The 52 playing cards, in order.
    deck() -> List:
    "first(deck(), 5)" => "[2♣, 2♦, 2♥, 2♠, 3♣]", |_, _| Value::list(card::DECK.map(Value::Card).collect());
    /// The card with this rank (2 to 10, J, Q, K, A) and suit (C, D, H, S).
    card(name: Text) -> Card:
    "card(\"QH\")" => "Q♥", named_card;
    /// A card's rank, from 2 to 14 for an ace.
    rank(card: Card) -> Rank:
    "rank(card(\"QH\"))" => "12", |_, args| args.card(0).map(|code| Value::Int(card::rank(code)));
    /// "clubs", "diamonds", "hearts" or "spades".
    suit(card: Card) -> Suit:
    "suit(card(\"QH\"))" => "hearts", |_, args| Value::text(card::suit(args.card(0)?));
}

fn flips(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let count = limits::check_items(args[0].to_count("the number of flips")?)?;
    cx.roll(Source::Flips(count, args.get(1).map(Probability::new).transpose()?))
}

fn fill(cx: &mut dyn Context, args: Args) -> Result<Value> {
    let mut squares = cx.items(&args[0])?.into_owned();
    let hidden: Vec<&mut Value> = squares.iter_mut().filter(|square| **square == Value::Hidden).collect();
    let fresh = cx.repeat(&args[1], hidden.len())?;
    hidden.into_iter().zip(fresh.sequence()?.iter()).for_each(|(square, value)| *square = value);
    match args[0].as_grid() {
        Some(grid) => Grid::value(squares, grid.columns),
        None => Value::list(squares),
    }
}

fn named_card(_: &mut dyn Context, args: Args) -> Result<Value> {
    card::parse(args.text(0)?).map(Value::Card).ok_or_else(|| {
        error(format!("{} is not a card", format::brief(&args[0])))
            .hint("write the rank and then the suit's letter, as in \"QH\", \"10S\" or \"AC\"")
    })
}
