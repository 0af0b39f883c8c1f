//! Writes small random programs that are right in their types, and rich in what `exact` analyses.
//!
//! A template's capitals stand for a number (N), a list of numbers (L), coins (C), a truth (B), a small count (K),
//! a function on a number (F), a test of a number (Q), a number or a test (V), a sequence (X) and dice notation (D). Each is written `<N>`.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use std::sync::LazyLock;

const HELPERS: &str = "
die fresh = d2
fn twice(x) { x + x }
fn above(xs, bar) { count(xs, x => x > bar) }
fn doubled(xs) { map(xs, twice) }
fn hand(n) { draw([1, 1, 2, 3], n) }
fn even(x) { given x % 2 == 0 or x == 1; x }
fn again(n) { if n <= 0 { 0 } else { d2 + again(n - 1) } }
fn open() { if d3 == 3 { 1 + open() } else { 0 } }
fn apply(f, xs) { sum(map(xs, f)) }
fn peak(f, xs) { max(map(xs, f) + [0]) }
fn some(test, xs) { any(xs, test) }
fn head(xs) { for x in xs { return x }; 0 }
fn evens(xs) { let n = 0; for x in xs { if x == 3 { continue }; n += x % 2; n -= x }; n }
fn spelled(xs) { let ys = []; for x in xs { ys += [x] }; first(ys + [0]) }
fn streak(xs) { let n = 0; for x in xs { n += x * n + 1 }; n }
fn more(xs) { xs + [d2] }
fn tally(xs, test) { count(xs, test) }
fn zigzag(xs, at, run) { if at > len(xs) { run } else if xs[at] > 1 { zigzag(xs, at + 1, run + 1) } else { zigzag(xs, at + 1, 0) - run } }
fn redeal(bar) { let xs = rolls(2, d3); if sum(xs) > bar { xs } else { redeal(bar) } }
fn game() { let n = 1; while true { let x = d3; if x > 1 { return [x, n] }; n += 1 } }
fn throws() { let seen = []; while true { seen += [d3]; if last(seen) > 1 { return seen } } }
fn some_throws() { let seen = []; while d3 > 1 { seen += [d2]; if last(seen) > 1 { return seen } }; seen + [0] }
fn wait(run) { if run == 2 { 0 } else if d2 == 1 { 1 + wait(run + 1) } else { wait(0) + 2 } }
";

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "<N> + <N>", "<N> - <N>", "(<N>) * (<N>)", "(<N>) % 3", "min(<N>, <N>)", "(if <B> { <N> } else { <N> })", "<D>", "<D>",
    "sum(<L>)", "len(<L>)", "max(<L> + [0])", "min([9] + <L>)", "count(<L>, <N>)", "count(<L>, <Q>)", "count(<C>, H)", "len(<C>)",
    "len(unique(<L>))", "len(counts(<L>))", "max(values(counts(<L>)) + [0])", "count(values(counts(<L>)), 2)", "get(counts(<L>), <N>, 0)",
    "sum(highest(<L>, <K>))", "sum(lowest(<L>, <K>))", "first(<L> + [7])", "last([7] + <L>)", "(<L> + [5, 6])[2]", "([5, 6] + <L>)[-2]",
    "twice(<N>)", "above(<L>, <N>)", "even(<N>)", "again(<K>)", "apply(<F>, <L>)", "peak(<F>, <L>)",
    "head(<L>)", "choose(<L> + [4])", "product(<L>)",
    "choose([1: 2, 3: 1/2, 4: 0])", "above(rolls(6, d2), <N>)", "zigzag(<L>, 1, 0)", "[2: <N>, 1: <N>][d2]", "filter(<L> + [2, d2], <Q>)[[1, 2, -1][d3]]", "2 * (<N>) - (<N>) / 3", "floor(E(d2 + <K>))", "median(<L> + [2])", "floor(mean(<L> + [1]))", "len(runs(<C>))", "len(runs(<L>))",
    "max(map(runs(<C>), len) + [0])", "max([0] + map(runs(<L>), r => len(r)))", "evens(<L>)", "spelled(<L>)", "tally(<L>, <V>)", "streak(<L>)",
    "count([1, 3, 3], x => x in <L>)", "len(filter([HT, T], x => x not in <C>))",
    "rolls(3, d2)[d3]", "shuffle([1, 2, 2])[<K> + 1]", "max(draw(1..4, 2))",
    "[() => d2, () => 3][d2]()", "[1: x => x + d2][1](<N>)", "[choose, max][d2](<L> + [1])",
];
#[rustfmt::skip]
const LISTS: &[&str] = &[
    "rolls(<K>, <N>)", "rolls(3, d3)", "rolls(2, <D>)", "draw([1, 1, 2, 3, 3], <K>)", "shuffle(first(<L>, 3))", "hand(<K>)", "<L> + <L>",
    "[<N>, <N>]", "sort(<L>)", "sort(<L>, <F>)", "reverse(<L>)", "unique(<L>)", "map(<L>, <F>)", "filter(<L>, <Q>)", "first(<L>, <K>)",
    "last(<L>, <K>)", "highest(<L>, <K>)", "lowest(<L>, <K>)", "without(<L>, <L>)", "doubled(<L>)", "more(<L>)", "values(counts(<L>))",
    "sort(values(counts(<L>)))", "keys(counts(<L>))", "list(fill(grid(2, 2, [?, 2, ?, 1]), d2))", "cumulative(<L>)", "(<L> + [1, 2])[1..2]",
    "(if <B> { <L> } else { <L> })", "map(<C>, c => if c == H { 1 } else { 2 })", "list(<L>)", "draw(1..4, 3)", "shuffle(1..3)[2..3]",
    "redeal(<K> + 2)", "rolls(d3 - 1, <N>)",
];
#[rustfmt::skip]
const COINS: &[&str] = &[
    "flips(<K>)", "flips(3)", "flips(2, 1/3)", "<C> + <C>", "last(<C>, <K>)", "first(<C>, <K>)", "reverse(<C>)", "sort(<C>)",
    "filter(<C>, c => c == H)", "race(HH, TH)", "flip_until(HT, TT, HHH)", "flips(d3)",
];
#[rustfmt::skip]
const TRUTHS: &[&str] = &[
    "<N> < <N>", "<N> == <N>", "<N> <= <N> <= <N>", "(<B> and <B>)", "(<B> or <B>)", "not <B>", "<N> in <L>", "<L> == <L>", "any(<L>, <Q>)",
    "all(<L>, <Q>)", "some(<Q>, <L>)",
    "H in <C>", "HT in <C>", "HHT in <C>", "contains(<C>, THT)", "contains(<L>, [1, 1, 2])",
    "ends_with(<C>, HT)", "starts_with(<C>, T)", "contains(<L>, [1, 2])", "<C> == HT",
    "find(<L>, <N>) == 2", "find(<L>, <Q>) == none", "find(<C>, TH) == 1", "ends_with(<L>, [2])", "chance(1/3)",
];
const FUNCTIONS: &[&str] = &["x => x * x", "x => x % 2", "x => -x", "twice", "x => x + <N>", "x => x + d2", "even"];
const TESTS: &[&str] =
    &["x => x > 1", "x => x % 2 == 0", "x => x >= <N>", "x => x > d2", "x => x in <L>", "x => even(x) > 1"];
const DICE: &[&str] = &["d3", "2d3", "3d2", "3d3", "2dF", "(<K>)d3", "2d([1, 1, 4])", "0d4"];
#[rustfmt::skip]
const MODIFIERS: &[&str] = &["kh1", "kh2", "kl1", "kl2", "dh1", "dl1", "kh0", "ro1", "ro>1", "min2", "max2", "kh(<K>)", "rr1", "!", "!!", "!<2"];

/// `<n>`, `<l>` and `<c>` are variables to assign, and `<S>` is a statement.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "<n> = <N>", "<n> += <N>", "<n> += 1", "<l> = <L>", "<l> += [<N>]", "<l> += <L>", "<c> += coin", "<c> = <C>", "given <B> or d2 == 1",
    "if <B> { <S> }", "if <B> { <S> } else { <S> }", "if <B> { return <N> }", "repeat <K> { <S> }", "repeat 2 { <S>; <S> }",
    "for i in first(<L>, 3) { <n> += i; <S> }", "for i in rolls(2, d2) { <n> = i - <n> }", "for f in flips(2) { <c> += f }",
    "for i in 1..2 { if <B> { continue }; <S>; if <B> { break } }", "while d3 == 1 { <S> }", "while d4 == 1 { <n> += d2; <S> }", "repeat { <S> } until d2 == 1 or <B>",
    "{ let i = 0; while i < 2 { <S>; i += 1 } }", "{ let [p, q] = rolls(2, d2); <n> = p - q }", "if len(<l>) > 0 { <l> = reverse(<l>) }",
    "{ let g = x => x + <N>; <S>; <n> = g(1) }", "{ let k = <N>; <n> = count(<l>, k) }", "{ let t = rolls(<K>, <N>); <S>; for i in t { <n> = i - <n>; <S> } }",
    "for i in 1..3 { <n> += count(<l>, i) * i }", "{ let k = <N>; for i in rolls(6, d2) { if i < k { <n> += 1 } } }",
    "{ let t = <L> + [0]; t[1] = <N>; <l> = t }", "{ let t = [1: <N>, 2: 0]; t[d2] += <N>; t[<K>] = 3; <l> = values(t) }",
    "{ let t = shuffle(1..3); let i = 1; while max(first(t, i)) < <N> and (i < 3 or d2 == 1) { i += 1 }; <n> = i }",
    "repeat { <l> = rolls(2, d3) } until sum(<l>) > <K> + 1", "repeat { <l> = hand(2); given <l> != [1, 1] } until <B> or d2 == 1",
    "while sum(<l>) < 3 { <l> = rolls(2, d3); if <l> == [1, 1] { break } }",
    "while true { let t = hand(2); if 1 in t { continue }; if t[1] == 2 { return <N> }; <l> = t; break }",
    "{ let t = shuffle(1..3); let i = 1; while 3 not in first(t, i) { i += 1; <S> }; <n> = i }",
];

static ROWS: LazyLock<Vec<(u8, String)>> = LazyLock::new(super::rows::templates);

struct ProgramWriter {
    rng: Xoshiro256PlusPlus,
    /// The variables declared so far: numbers, lists and coins.
    variables: [Vec<&'static str>; 3],
}

/// A program after the helpers that it names, and those that they name.
pub fn with_helpers(program: &str) -> String {
    HELPERS.lines().rev().fold(program.into(), |program, helper| {
        let name = helper.split([' ', '(']).nth(1).unwrap_or("\0");
        if program.contains(name) { format!("{helper}\n{program}") } else { program }
    })
}

pub fn program(seed: u64) -> String {
    let mut writer = ProgramWriter { rng: Xoshiro256PlusPlus::seed_from_u64(seed), variables: Default::default() };
    if seed % 20 == 7 {
        return writer.recursive();
    }
    let lines = match seed % 10 {
        0 if seed.is_multiple_of(20) => writer.tallying(),
        0 => writer.collecting(),
        1..3 => writer.sprawling(),
        3..6 => writer.built_in(seed / 10 * 3 + seed % 10),
        6..8 => writer.endless(),
        _ => writer.pipeline(),
    };
    format!("exact {{\n  {}\n}}\n", lines.join("\n  "))
}

impl ProgramWriter {
    /// One random list, reshaped and then read. Nothing else asks for its order, so a wrong rule cannot hide.
    fn pipeline(&mut self) -> Vec<String> {
        let source = self.pick(&[
            "rolls(3, d3)",
            "draw([1, 1, 2, 3, 4], 3)",
            "rolls(2, d3) + [d3]",
            "shuffle(1..3)",
            "rolls(4, d2)",
        ]);
        let mut lines = vec![format!("let xs = {source}"), "let cs = flips(3)".into(), "let a = d2".into()];
        self.variables = [vec!["a"], vec!["xs"], vec!["cs"]];
        for _ in 0..self.rng.random_range(1..3) {
            let step = self.reading_a_list(LISTS);
            lines.push(format!("let xs = {step}"));
            if self.rng.random_bool(0.3) {
                let step =
                    self.pick(&["cs + flips(2)", "flips(2) + cs", "H + cs", "reverse(cs)", "sort(cs)", "first(cs, 2)"]);
                lines.push(format!("let cs = {step}"));
            }
        }
        let readers = if self.rng.random_bool(0.3) { TRUTHS } else { NUMBERS };
        lines.push(if self.rng.random_bool(0.3) { "xs".into() } else { self.reading_a_list(readers) });
        lines
    }

    /// Each built-in in turn, on a random list, in one of the places where `exact` treats code differently.
    fn built_in(&mut self, turn: u64) -> Vec<String> {
        let source = self.pick(&[
            "let xs = rolls(3, d3)",
            "let xs = draw([1, 1, 2, 3, 4], 3)",
            "let xs = []; repeat 3 { xs += [d3] }",
            "let xs = [2, 1]; while d4 == 1 and len(xs) < 5 { xs += [d2] }",
            "let xs = shuffle(1..3)",
        ]);
        self.variables = [vec!["a"], vec!["xs"], vec!["cs"]];
        let mut call = ROWS[turn as usize % ROWS.len()].1.clone();
        if self.rng.random_bool(0.5) {
            call = call.replace("<Q>", "test").replace("<V>", "test").replace("<F>", "f");
        }
        let call = self.filled(&call, 0);
        let place = self.pick(&[
            "@",
            "@",
            "[@, <N>]",
            "if a == 1 { @ } else { 0 }",
            "if len(xs) > 9 { @ } else { sum(xs) }",
            "((xs, test, f) => @)(xs, test, f)",
            "let n = 1; let r = 0; while d3 == 1 { n += 1; a = xs[min(n, 2)]; r = @ }; [r, n > 2]",
            "let n = 1; while d3 == 1 { n += 1 }; a = xs[min(n, 2)]; @",
            "let r = @; given r != 1; r",
            "map([1, 2], a => @)",
        ]);
        let functions = self.filled("let test = <Q>; let f = <F>", 0);
        vec![
            source.into(),
            "let cs = flips(2); let a = d2".into(),
            functions,
            self.filled(place, 0).replace('@', &call),
        ]
    }

    /// A loop without a bound, with counters and a history, and a question about them.
    fn endless(&mut self) -> Vec<String> {
        #[rustfmt::skip]
        const STEPS: &[&str] = &[
            "n += 1", "n += 1", "t += x", "t -= x", "t += x - 2", "t += $2", "n += x / 2", "seen += [x]", "seen += [x]", "if x == 1 { n += 2 }",
            "if x == 2 { n = 0 }", "if n > 2 { t += 1 }", "if n % 2 == 0 { t += x }", "t += (d2!)", "n += open()", "t = max(t, x)",
            "given n < 3 or x > 1", "if t < -2 { break }", "if n == 3 { return t }", "while d3 == 1 { n += 1 }", "t += min(n, 2)", "cs += coin",
            "pair[d2] += x", "pair[1] += 1; if pair[1] > 2 { break }", "score[min(x, 2)] += 1", "score[x] = 1", "seen = [x] + seen",
            "if x in seen { t += 1 }", "if x == 3 { continue }", "if x == 3 { return len(seen) }", "if x == 1 { n += 1 } else { t += 1 }; if abs(n - t) >= 2 { break }",
            "n += x; t += 2; if n > t + 1 or t > n + 1 { return [n > t, min(n, t) > 2] }", "if n == t { t += x; n += d2 } else { break }",
            "if x == 1 { n += 1 } else { t += 1 }; if max(n, t) > 2 { break }", "n += x; t += d2; if min(n, t) > 1 { return [x, n] }",
            "word += choose([\"a\", \"b\"]); if ends_with(word, \"ab\") { break }",
        ];
        #[rustfmt::skip]
        const ASKED: &[&str] = &[
            "n", "t", "n", "t", "n + t", "2 * n - t", "n * t", "n * n", "n <= 3", "t > 2", "t < -1", "n % 3", "n // 2", "min(n, 4)", "max(n, t)", "max(t, 2)",
            "len(seen)", "sum(seen)", "count(seen, 1)", "last([0] + seen)", "len(unique(seen))", "max(seen + [0])", "[n > 1, t % 2]", "len(cs) + n",
            "HH in cs", "n + (2d2!)", "n - wait(0)", "(3d2!!kh2) > 4 + min(n, 1)", "n + len(flip_until(HT))", "if n > 1 { t } else { -n }",
            "given n % 2 == 0 or d2 == 1; n", "given n <= 3; t", "given t >= 0; n", "sum(map(seen, x => x * x))", "ends_with(seen, [1, 2])",
            "sum(pair)", "score[1] - pair[2]", "len(score)", "first(seen + [0])", "abs(n - 2)", "n in [1, 3]", "t not in -1..2", "seen == [1, 2]", "cs != HT", "\"ba\" in word", "count(word, \"a\") + len(word)", "n - t",
            "let k = geometric(4/5); sum(rolls(k, d2)) - 2 * k", "(geometric(3/4))d2 > 3", "binomial(geometric(3/4), 1/3) + n",
            "let k = geometric(4/5); repeat k { if d2 == 1 { n += 1 } else { t -= $1 } }; n + t + k", "count(rolls(geometric(4/5), d3), 1)",
            "sum(throws()) + n", "len(some_throws()) - n", "len(seen + throws())", "first(throws()) == x",
            "let [x, k] = game(); x * k + n", "game()[2] - n > 1", "[1: n, 2: t][d2]", "sum(highest(rolls(3, (d2!)), 2)) > 4", "sort(rolls(3, (d3!)))[2] <= 4",
            "max(rolls(2, (d2!))) + min(n, 1) > 3", "len(unique(rolls(2, (d2!)))) == 1", "median(rolls(3, open())) == 1", "max(n, open()) > 2", "min(n, t) < 1",
            "sum(rolls(geometric(3/4) - 1, 2 * d2)) % 4", "for i in 1..geometric(3/4) { t += d2 }; t", "for i in 2..n + 1 { t += 2 }; t > 3",
        ];
        let steps: Vec<_> = (0..self.rng.random_range(1..4)).map(|_| self.pick(STEPS)).collect();
        let round = self.pick(&[
            "while d2 == 1 { @ }",
            "repeat { @ } until x != 1",
            "while true { if d3 > 1 { break }; @ }",
            "while n < 3 and d4 > 2 { @ }",
            "while not ends_with(seen, [1]) and d2 == 1 { @ }",
            "repeat 2 { while d3 == 1 { @ } }",
        ]);
        let (start, body) = (self.pick(&["0", "0", "1", "d2", "-2"]), format!("x = d3; {}", steps.join("; ")));
        let first = format!("let n = {start}; let t = 0; let x = 0; let seen = []; let cs = flips(0); let word = \"\"");
        let first = format!("{first}; let pair = [0, 1]; let score = [1: 0, 2: 0]");
        vec![first, round.replace('@', &body), self.pick(ASKED).into()]
    }

    /// Two functions that call each other without a bound, and a question about the result. `@` is the inner call.
    fn recursive(&mut self) -> String {
        type Choices = &'static [&'static str];
        // For a kind of result: the innermost, how a call uses that of its inner call, and what is asked of `r`.
        #[rustfmt::skip]
        const KINDS: &[[Choices; 3]] = &[
            [
                &["0", "x", "k", "len(seen)", "sum(seen)", "$1", "(d2!)"],
                &["@", "x + @", "@ + k", "@ - x", "let r = @; r + d2", "1 - @", "max(x, @)", "(@ + x) % 3", "let r = @; given r != 2; r + 1",
                  "if x == 1 { @ + 1 } else { 2 + @ }", "if k == 1 and x == 1 and d3 == 1 { @ + @ } else { @ }", "let r = @; if r > 2 { r } else { r + x }",
                  "let r = 0; for i in 1..2 { if i == x { r += @ } }; r + 1", "let r = @; 6 / (r + 1) * 0 + r", "twice(min(@, 2))"],
                &["r", "r > 2", "r % 2", "given r < 3; r", "r + go(0, [])"],
            ],
            [
                &["x == 3", "k == 0", "1 in seen"],
                &["not @", "x == 1 or @", "k > 0 and @", "@ != (d2 == 1)", "if @ { x == 1 } else { true }", "@"],
                &["r", "[r, go(1, [])]"],
            ],
            [
                &["[x]", "[]", "seen", "seen + [k]"],
                &["@", "[x] + @", "@ + [x]", "let r = @; if x in r { r } else { r + [x] }", "first(seen, 1) + @", "last(@, 2)", "[k] + @ + [x]", "filter(@, y => y != x)"],
                &["len(r)", "sum(r)", "count(r, 1)", "first(r + [0])", "last([0] + r)", "contains(r, [1, 2])", "len(unique(r))", "r == [1, 3]", "len(r + go(0, []))"],
            ],
            [
                &["[true, 1]", "[x == 3, k]"],
                &["let [won, n] = @; [not won, n + 1]", "let r = @; [r[1], r[2] + x]", "let r = @; r[2] += 1; r", "let r = @; if x == 1 { r } else { [r[2] > 1, 0] }"],
                &["r[1]", "r[2]", "given r[1]; r[2]", "[r[1], r[2] > 2]"],
            ],
        ];
        let [innermost, uses, asked] = KINDS[self.rng.random_range(0..KINDS.len())];
        let mut script = String::new();
        for name in ["go", "on"] {
            let first =
                self.pick(&["", "", "", "given x > 1 or k == 0; ", "while d4 == 1 { if d2 == 1 { return ! } }; "]);
            let ends =
                self.pick(&["x == 3", "x > 1", "x > k", "x in seen or d2 == 1", "ends_with(seen, [1]) or x == 3"]);
            let callee = self.pick(&["go", "go", "on"]);
            let k = self.pick(&["k", "k", "(k + x) % 2", "min(k + 1, 2)", "d2 - 1"]);
            let seen = self.pick(&["seen", "seen", "[x]", "seen + [x]", "[x] + seen"]);
            let (innermost, call) = (self.pick(innermost), format!("{callee}({k}, {seen})"));
            let (first, rest) = (first.replace('!', innermost), self.pick(uses).replace('@', &call));
            script +=
                &format!("fn {name}(k, seen) {{ let x = d3; {first}if {ends} {{ return {innermost} }}; {rest} }}\n");
        }
        let call = self.pick(&["go(0, [])", "go(d2, [1])", "[go, on][d2](1, [])"]);
        format!("{script}exact {{ let r = {call}; {} }}\n", self.pick(asked))
    }

    /// Rolls that are collected as labels, and now and then read in a way that tells them apart.
    fn collecting(&mut self) -> Vec<String> {
        #[rustfmt::skip]
        const STEPS: &[&str] = &[
            "seen += [@]", "seen += [x]", "x = @", "if x not in seen { seen += [x] }", "if @ in seen { a += 1 }", "a += count(seen, x)",
            "if x == @ { return a }", "given x in seen or d2 == 1", "seen = [@]", "seen = []", "a += len(unique(seen))", "a += d2",
        ];
        const TELLING: &[&str] =
            &["a += x", "seen += [d2]", "x = 1", "seen = [2]", "if 1 in seen { a += 1 }", "a += sum(seen)"];
        let roll = self.pick(&["d3", "d4", "2d2", "choose([1, 1, 2, 3, 3])", "choose([1, $1, 2])", "1 + d2", "fresh"]);
        let mut steps: Vec<_> = (0..self.rng.random_range(1..4)).map(|_| self.pick(STEPS)).collect();
        steps.push(if self.rng.random_bool(0.4) { self.pick(TELLING) } else { STEPS[1] });
        steps.shuffle(&mut self.rng);
        let result = self.pick(&["a", "len(unique(seen))", "[a, len(seen), x in seen]"]);
        let lines =
            ["let a = 0; let seen = []; let x = @", &format!("repeat 2 {{ {}; x = @ }}", steps.join("; ")), result];
        lines.map(|line| line.replace('@', roll)).into()
    }

    /// A list or a map with an entry for each face, which is now and then read in a way that tells them apart.
    fn tallying(&mut self) -> Vec<String> {
        #[rustfmt::skip]
        const STEPS: &[&str] = &[
            "album[x] = 1", "album[d4] += 1", "a += album[x]", "held[x] = get(held, x, 0) + 1", "held[d4] = 1", "if x in held { a += 1 }",
            "missing = without(missing, [x])", "missing = without(missing, [d4, x])", "if x not in missing { break }", "x = d4", "x = d4",
        ];
        #[rustfmt::skip]
        const ASKED: &[&str] = &[
            "a", "sum(album)", "max(album)", "count(album, 0)", "2 in album", "all(album, n => n < 2)", "album == [0] * 4", "len(held)", "len(missing)",
            "missing != []", "album[1]", "1 in missing", "get(held, 2, 0)", "album == [1, 0, 0, 0]", "album[d4]", "first(missing + [0])", "d4 in held",
            "sort(values(held))", "values(held)", "median(album)",
        ];
        let steps: Vec<_> = (0..self.rng.random_range(1..4)).map(|_| self.pick(STEPS)).collect();
        let round = self.pick(&[
            "repeat 2 { @ }",
            "while a < 2 { a += 1; let x = d4; @ }",
            "while a < 2 and d2 == 1 { a += 1; @ }",
        ]);
        let album = self.pick(&["[0] * 4", "[0] * 4", "[0, 0, 1, 0]", "[0] * 5"]);
        let first = format!("let a = 0; let x = d4; let album = {album}; let held = [:]; let missing = list(1..4)");
        let steps = steps.join("; ").replace("x = d4", if round.contains("let x") { "a += 0" } else { "x = d4" });
        vec![first, round.replace('@', &steps), format!("[{}, {}]", self.pick(ASKED), self.pick(ASKED))]
    }

    fn reading_a_list(&mut self, templates: &[&'static str]) -> String {
        let readers: Vec<_> =
            templates.iter().copied().filter(|template| template.contains("<L>") || template.contains("<C>")).collect();
        let template = self.pick(&readers).replacen("<L>", "xs", 1);
        self.filled(&template, 0)
    }

    /// Several variables, with branches and loops.
    fn sprawling(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for (kind, name, template) in
            [(1, "xs", "<L>"), (0, "a", "<N>"), (2, "cs", "<C>"), (1, "ys", "<L>"), (0, "b", "<N>")]
        {
            let is_plain = name != "xs" && self.rng.random_bool(0.7);
            let value = if is_plain { ["1", "[2]", "T"][kind].into() } else { self.filled(template, 1) };
            lines.push(format!("let {name} = {value}"));
            self.variables[kind].push(name);
        }
        for _ in 0..self.rng.random_range(0..3) {
            lines.push(self.filled("<S>", 2));
        }
        let result = self.pick(&["<N>", "<N>", "<B>", "<L>", "[<N>, <N>]", "[<B>, <N>]"]);
        lines.push(self.filled(result, 3));
        lines
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.rng).copied().unwrap_or_default()
    }

    fn filled(&mut self, template: &str, depth: u32) -> String {
        let is_hole = |&at: &usize| template[at..].starts_with('<') && template[at..].chars().nth(2) == Some('>');
        let Some(at) = (0..template.len()).find(is_hole) else { return template.into() };
        let hole = self.hole(template.as_bytes()[at + 1], depth);
        format!("{}{hole}{}", &template[..at], self.filled(&template[at + 3..], depth))
    }

    /// Mostly a variable, so that one roll is read in several ways.
    fn leaf(&mut self, kind: usize, others: &[&'static str]) -> &'static str {
        let variables = self.variables[kind].clone();
        if !variables.is_empty() && self.rng.random_bool(0.75) { self.pick(&variables) } else { self.pick(others) }
    }

    fn hole(&mut self, kind: u8, depth: u32) -> String {
        let is_leaf = depth == 0 || depth == 1 && !self.variables[0].is_empty() && self.rng.random_bool(0.4);
        let template = match kind {
            b'N' if is_leaf => self.leaf(0, &["1", "2", "d2", "d3", "fresh", "fresh", "$1", "open()"]),
            b'L' if is_leaf => self.leaf(1, &["rolls(2, d3)", "rolls(3, d2)", "[1, 3]", "hand(2)", "[]"]),
            b'C' if is_leaf => self.leaf(2, &["coin", "flips(2)", "HT"]),
            b'B' if depth == 0 => self.pick(&["<N> > 1", "coin == H", "<N> == 2"]),
            b'S' if depth == 0 => self.pick(&STATEMENTS[..9]),
            b'N' | b'L' | b'B' if self.rng.random_bool(0.2) => {
                let rows: Vec<&str> =
                    ROWS.iter().filter(|(gives, _)| *gives == kind).map(|(_, call)| &**call).collect();
                self.pick(&rows)
            }
            b'X' if depth > 0 => "<L>",
            b'X' => self.pick(&[
                "<L>",
                "<L>",
                "<L>",
                "(<L> + [1, 2])[1..2]",
                "(<L> + [1, 2])[d2..-1]",
                "[(<L> + [1, 2])[d2], 2]",
                "<C>",
            ]),
            b'V' => self.pick(&["<N>", "<Q>"]),
            b'N' => self.pick(NUMBERS),
            b'L' => self.pick(LISTS),
            b'C' => self.pick(COINS),
            b'B' => self.pick(TRUTHS),
            b'S' => self.pick(STATEMENTS),
            b'F' => self.pick(FUNCTIONS),
            b'Q' => self.pick(TESTS),
            b'K' => self.pick(&["0", "1", "2", "2", "2", "d2"]),
            b'D' => return self.dice(),
            _ => {
                let variables = self.variables[b"nlc".iter().position(|&letter| letter == kind).unwrap()].clone();
                self.pick(&variables)
            }
        };
        let text = self.filled(template, depth.saturating_sub(1));
        if b"NLC".contains(&kind) && text.contains(' ') { format!("({text})") } else { text }
    }

    fn dice(&mut self) -> String {
        let mut notation = self.pick(DICE).to_owned();
        for _ in 0..self.rng.random_range(0..4) {
            let modifier = self.pick(MODIFIERS);
            // Two explosions in a row would read as one `!!`.
            notation += if notation.ends_with('!') && modifier.starts_with('!') { "" } else { modifier };
        }
        notation += self.pick(&["", "", "", "cs>=2"]);
        format!("({})", self.filled(&notation, 0))
    }
}
