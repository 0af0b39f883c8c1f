//! Every way to make a list or a roll, against every way to read one, in every setting. Each shortcut of `exact` is
//! right alone; a wrong number comes from two that meet, and this makes them all meet.
//!
//! A maker binds the list `xs`, a roll is bound to `y`, and a reader looks at one or both. In a setting, `@make` is
//! the two bindings, `@read` the reader, and `@number` the reader with its result made a number.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

#[rustfmt::skip]
const MAKERS: &[&str] = &[
    "let xs = [3, 1, 2]", "let xs = rolls(3, d3)", "let xs = draw([1, 1, 2, 3, 4], 3)", "let xs = shuffle(1..3)", "let xs = [d2, d3, 2]",
    "let xs = sort(rolls(3, d3))", "let xs = reverse(sort(rolls(3, d3)))", "let xs = highest(rolls(4, d2), 3)",
    "let xs = filter(rolls(3, d3), x => x > 1) + [2, 1]", "let xs = map(rolls(3, d3), x => 3 - x)", "let xs = rolls(d2 + 1, d3)",
    "let xs = without(list(1..4), [choose(1..4)])", "let xs = without([1, 2, 2, 3, 4], draw([1, 2, 2, 3, 4], 2))", "let xs = unique(rolls(2, d4)) + [1]",
    "let xs = values(counts(rolls(3, d3))) + [3]", "let xs = []; repeat 3 { xs += [d3] }", "let xs = if d2 == 1 { rolls(2, d3) } else { [2, 2, 1] }",
    "let xs = rolls(3, d2); xs[d3] += 1", "let xs = rolls(2, d3); xs *= 2", "let xs = [rolls(2, d3)]; xs[1] *= 2; xs = xs[1]",
    "let xs = [1: [d3]]; xs[1] += [d2]; xs = xs[1]", "let xs = cumulative(rolls(3, d2))", "let xs = map(flips(3), c => if c == H { 1 } else { 3 })",
    "let xs = [flips(2)]; xs[1] *= 2; xs = map(xs[1], c => count(c, H) + 1)", "let xs = choose([[1, 2], [3, 1, 1], [2, 2]])",
    // Lists without a bound on their length or their items.
    "let xs = [3, 1]; while d3 == 1 { xs += [d3 - 1] }", "let xs = [2]; repeat { xs = [d3] + xs } until d3 > 1", "let xs = throws() + [1]",
    "let xs = rolls(geometric(3/4) + 1, d2)", "let xs = rolls(2, (d3!))", "let xs = [3, 1]; while d4 > 3 and len(xs) < 3 { xs = rolls(3, (d2!)) }", "let xs = [geometric(2/3), d3]", "let xs = redeal(3)",
    "let xs = []; repeat { xs = rolls(2, d3) } until sum(xs) > 2",
    // Continuous items.
    "let xs = rolls(2, uniform(0, 3))", "let xs = sort([0, 3] + rolls(2, uniform(0, 3)))", "let xs = [d3, exponential(1)]",
    // Piles, and pools that are partly rolled again.
    "let pile = shuffle([1, 2, 2, 3]); pile = pile[2..-1]; let xs = first(pile, 2)",
    "let pile = shuffle([1, 1, 2, 3]); let xs = []; repeat 2 { xs += [pile[1]]; pile = pile[2..-1]; if last(xs) == 3 { pile = shuffle([1, 2, 3]) } }",
    "let pile = shuffle([1, 2, 3]); let top = pile[1]; let xs = pile[2..-1] + shuffle([top, 2])",
    "let pile = shuffle([1, 2, 2, 3]); let used = first(pile, 2); pile = pile[3..-1]; let xs = first(shuffle(used + pile), 3)",
    "let game = [1: shuffle([1, 2, 2, 3]), 2: []]; repeat 2 { game[2] += first(game[1], 1); game[1] = game[1][2..-1] }; let xs = get(game, 2, []) + values(game)[1][1..1]",
    "let pile = shuffle([1, 2, 2, 3]); let seats = [1: pile[1], 2: pile[2]]; seats[d2] += pile[3]; let xs = []; for seat in seats { xs += [seat[2]] }",
    "let xs = shuffle([1, 1, 2, 3]); let top = xs[1]; let at = d3; xs[1] = xs[at]; xs[at] = top; xs = first(xs, 3)",
    "let pile = shuffle(1..3); let board = [grid(1, 2, [1, 2])]; board[1][1, 2] = pile[1]; let xs = list(board[1]) + [pile[2]]",
    "let xs = chunks(shuffle(1..4), 2)[d2]", "let all = shuffle(1..3); let xs = all + first(all, 1)",
    "let xs = rolls(3, d3); let kept = filter(xs, x => count(xs, x) > 1); xs = kept + rolls(3 - len(kept), d2)",
    "let xs = rolls(3, d3); xs = without(xs, [max(xs)])", "let xs = map(rolls(2, d3), x => if x == 1 { d3 } else { x })",
    "let all = rolls(3, d3); let xs = map(all, x => if count(all, x) == 1 { d2 } else { x })",
    "let all = rolls(3, d3); let most = max(all); let xs = [most]; for x in all { if count(all, x) > 1 or x < most { xs += [x] } }",
    "let xs = draw([1, 1, 2, 3, 4], 3); let pair = [first(xs, 2)] + xs; if count(xs, 1) + len(unique(pair)) > 4 { xs = pair[1] }",
    "let all = rolls(3, d3); let xs = []; for x in all { xs += [if count(all, x) > 1 { x } else { d2 }] }",
    "let all = draw([1, 1, 2, 3, 4], 3); let xs = [2]; for x in all { if x not in xs { xs = [x] + xs } }; xs += [1]",
];

/// The first few are plain.
#[rustfmt::skip]
const ROLLS: &[&str] = &[
    "2", "d3", "d2 + 1", "2d2kh1", "binomial(3, 1/3)", "choose([1: 1, 3: 2])", "choose([1, $2])", "median(rolls(3, d3))", "sort(rolls(2, d3))[1]", "d3 / 2",
    "(d3!)", "(2d2!!kh1)", "geometric(1/2)", "3 - geometric(2/3)", "poisson(1)", "open()", "len(flip_until(H))",
    "if true { let n = 1; while d3 == 1 { n += 1 }; n } else { 0 }", "uniform(0, 3)", "normal(2, 1)", "if d3 == 1 { uniform(0, 3) } else { 0 }",
];
const PLAIN_ROLLS: usize = 3;

#[rustfmt::skip]
const READERS: &[&str] = &[
    "xs", "len(xs) + y", "sum(xs) - y", "mean(xs) > y", "product(xs)", "max(xs) > y", "min(xs) == y", "min(max(xs), y)", "median(xs) > y",
    "sort(xs)[2] >= y", "y < sort(xs)[1]", "sort(xs)[-1] == y", "sum(highest(xs, 2)) > y", "lowest(xs, 1)", "sum(sort(xs))", "sort(xs) == xs",
    "count(xs, y)", "count(xs, x => x > y)", "y in xs", "2 in xs", "any(xs, x => x > y)", "all(xs, x => x < 3)", "any(xs, x => 6 / x == 2)",
    "all(xs, x => 6 / (x - 2) != 6)", "find(xs, x => x >= y) == 1", "xs[1] > y", "xs[-1] - xs[1]", "xs[d2]", "first(xs, 2)", "last(xs) == y", "xs[2..-1]",
    "len(unique(xs))", "max(values(counts(xs))) >= y", "get(counts(xs), y, 0)", "len(runs(xs))", "contains(xs, [1, 2])", "ends_with(xs, [y])",
    "sum(without(xs, [y]))", "first(without(xs, [1]) + [0])", "len(filter(xs, x => x != y))", "sum(map(xs, x => x * y))", "first(reverse(xs))",
    "len(sort(map(xs, x => text(4 * x)))[1])", "len(highest(map(xs, x => text(4 * x)), 1)[1])", "len(max(map(xs, x => \"n{4 * x}\")))",
    "choose(xs) > y", "sum(draw(xs, 2))", "shuffle(xs)[1] == xs[1]", "all(windows(xs, 2), w => w[2] - w[1] < 2)", "zip(xs, sort(xs))[1]",
    "streak(xs) > y", "zigzag(xs, 1, 0)", "head(xs) <= y", "above(xs, y)", "count(xs, x => count(xs, x) > 1)", "count(xs, x => x > d2)",
    "if true { let best = y; for x in xs { if x > best { best = x } }; best > 2 } else { 0 }", "if true { let ys = xs; ys[1] *= 2; ys[1] + xs[1] } else { 0 }",
    "if true { let ys = xs; let n = 0; while len(ys) > 0 and max(ys) > y { ys = without(ys, [max(ys)]); n += 1 }; n } else { 0 }",
    // Loops whose order may seem not to matter.
    "if true { let t = 0; for x in xs { t += x * count(xs, x) }; t } else { 0 }", "if true { let t = y; for x in xs { t = 2 * t + x }; t } else { 0 }",
    "if true { let found = 0; for x in xs { if x >= y { found = x; break } }; found } else { 0 }",
    "if true { let found = 0; for x in xs { if 6 / (x - 1) == 6 { found = 1; break } }; found } else { 0 }",
    "if true { let t = 0; for a in xs { if a == y { continue }; for b in xs { if b > a { t = max(t, b - a); break } } }; t } else { 0 }",
    "if true { let s = first(text(y), 0); for x in xs { s += text(x) }; contains(s, \"12\") } else { 0 }",
    "y", "y > 1", "y == 0", "y % 2 == 1", "y * y", "[y > 2, y < 3]",
];

#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    "exact { @make; @read }",
    "exact { if d3 == 1 { 0 } else { @make; @number } }",
    "exact { @make; let r = 0; if d2 == 1 { r = @number }; r }",
    "exact { @make; d2 == 1 and @number > 0 }",
    "exact { @make; given @number != 1 or d2 == 1; [len(xs) > 2, y > 1] }",
    "exact { @make; given xs[1] != 1; @read }",
    "exact { @make; [@number, xs[1] > 1] }",
    "exact { let t = 0; repeat 2 { @make; t += @number }; t }",
    "exact { @make; let t = 0; for i in 1..2 { t += i * @number; xs = reverse(xs) }; t }",
    "exact { let best = 0; while d3 == 1 { @make; let r = @number; if r > best { best = r } }; best >= 1 }",
    "exact { let bar = 0; while true { @make; y = bar; if @number < 1 or d2 == 1 { break }; bar += 1 }; bar }",
    "exact { let n = 0; repeat { @make; n += 1 } until @number > 0 or d3 > 1; n }",
    "fn look(xs, y) { @read }\nexact { @make; look(xs, y) }",
    "fn make() { @make; [xs, y] }\nexact { let [xs, y] = make(); @read }",
    "die one = { @make; @number }\nexact { max(rolls(2, one)) }",
    "exact { @make; map([1, 2], i => i == 1 or @number > 0) }",
    "fn go(n) { if n == 0 { 0 } else { @make; go(n - 1) + @number } }\nexact { go(d2) }",
    "fn go() { @make; if d3 > 1 { @number } else { 1 - go() } }\nexact { go() }",
    "fn go(xs, y) { if d3 > 1 { @read } else { go(reverse(xs), y) } }\nexact { @make; go(xs, y) }",
    // An operand with an effect.
    "fn go(n) { if n == 0 { given d2 == 1; 0 } else { @make; go(n - 1) + (if @number > 0 { return 10 } else { 1 }) } }\nexact { go(1) }",
    "fn go(n) { if n <= 0 { 0 } else { @make; go(n - 1) + (if true { n = 0; @number } else { 0 }) } }\nexact { go(2) }",
    "fn go(n) { if n == 0 { 0 } else { @make; (if d2 == 1 { return 5 } else { go(n - 1) }) + (if true { given @number > 0 or d2 == 1; 1 } else { 0 }) } }\nexact { go(1) }",
    "exact { @make; @number + (if true { xs = reverse(xs); y = 1; @number } else { 0 }) }",
    "exact { @make; let t = 1; t += (if true { t = 2; @number } else { 0 }); t }",
];

pub const PAIRS: u64 =
    ((MAKERS.len() + ROLLS.len()) * (READERS.len() + SETTINGS.len()) + READERS.len() * SETTINGS.len()) as u64;

/// The first `PAIRS` hold every pair of a maker or a roll, a reader, and a setting. All that is left open is random.
pub fn program(number: u64) -> String {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(number);
    let is_pair = number < PAIRS;
    let rolls = if is_pair || rng.random() { &ROLLS[..PLAIN_ROLLS] } else { ROLLS };
    let settings = if is_pair { &SETTINGS[..1] } else { SETTINGS };
    let mut parts = [&MAKERS[1..if is_pair { 7 } else { MAKERS.len() }], rolls, READERS, settings]
        .map(|all| *all.choose(rng).unwrap());
    let tables = [MAKERS, ROLLS, READERS, SETTINGS];
    let mut left = number as usize;
    for (a, b) in [(0, 2), (1, 2), (0, 3), (1, 3), (2, 3)].into_iter().filter(|_| is_pair) {
        if left < tables[a].len() * tables[b].len() {
            (parts[a], parts[b]) = (tables[a][left / tables[b].len()], tables[b][left % tables[b].len()]);
            break;
        }
        left -= tables[a].len() * tables[b].len();
    }
    let [maker, roll, reader, setting] = parts;
    let as_number = if gives_a_list(reader) { format!("sum({reader})") } else { format!("sum([{reader}])") };
    let setting = setting.replace("@number", &as_number).replace("@read", &format!("({reader})"));
    setting.replace("@make", &format!("{maker}; let y = {roll}")) + "\n"
}

fn gives_a_list(reader: &str) -> bool {
    ["xs", "lowest(xs, 1)", "first(xs, 2)", "xs[2..-1]", "zip(xs, sort(xs))[1]", "[y > 2, y < 3]"].contains(&reader)
}

/// Each endless roll with each payoff that is rare, enormous or both, alone and beside a fortune.
pub fn far_payoffs() -> impl Iterator<Item = String> {
    const ROLLS: &[&str] = &["geometric(1/2)", "poisson(1)", "(d2!)", "len(flip_until(H))", "open()"];
    #[rustfmt::skip]
    const PAYOFFS: &[&str] = &[
        "2^y", "3^y", "(-2)^y", "factorial(y)", "1 / (y + 1)", "sqrt(y)", "if y == 45 { factorial(45) } else { 0 }", "if y > 130 { 10^45 } else { y }",
        "if y >= 50 { factorial(y) / y^3 / 2^y } else { 1 }", "sqrt(y) + 10^90 * (y // 140)", "min(2^y, 2^150)",
        "10^20 * d2 + 2^y", "if chance(1e-60) { 10^60 + y } else { y }",
    ];
    let games = ROLLS.iter().flat_map(|roll| PAYOFFS.iter().map(move |payoff| (roll, payoff)));
    games.flat_map(|(roll, payoff)| {
        ["0", "100_000_000_000"].map(|fortune| format!("exact {{ let y = {roll}; {fortune} + ({payoff}) }}\n"))
    })
}
