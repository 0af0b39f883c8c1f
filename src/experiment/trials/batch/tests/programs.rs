//! Random experiments, from patterns in which `W` stands for a whole number, `B` a truth, `N` any number, `L` a list of
//! whole numbers, `C` coins, `X` a text, `K` a card, `M` a list of anything, and `A` anything. Many of them fail in some trials.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const PRELUDE: &str = "let cards = deck(); let prizes = [$1, $2.50, $10]; let odds = exact { 2d3 }; die hit = d8 + 1
fn twice(x) { x + x }
fn first_six(tries) { for i in 1..tries { if d6 == 6 { return i } }; 0 }
fn chain() { let x = d4; if x == 4 { x + chain() } else { x } }
fn adder(n) { x => x + n }
fn typed(n) { let t = \"\"; while len(t) < n and d20 > 1 { t += choose(\"abc\") }; t }
fn even() { let x = d6; given x != 5; x }
";

/// For each type, its leaves and then its other patterns. `;;` separates them.
const PATTERNS: &[(char, &str, &str)] = &[
    (
        'W',
        "0;;1;;2;;3;;d2;;d3;;d6;;d6;;d20;;2d6;;hit;;(d5 - 3);;d1000;;chain();;choose(odds);;4dF;;choose([1: 2, 5: 1])",
        "(W + W);;(W - W);;(W * W);;(W // d3);;(W % d4);;(W // W);;(W % 7);;(W * 40000 * W * 30000);;(-W);;abs(W);;
        max(W, W);;min(W, W, W);;len(L);;len(M);;sum(L);;sum(L);;max(L);;min(L);;count(L, W);;count(L, x => x > W);;L[d2];;
        L[-1];;L[-3];;len(X);;L[W];;first(L);;last(L);;choose(L);;twice(W);;first_six(W);;even();;adder(W)(W);;rank(K);;len(C);;count(C, H);;
        (if B { W } else { W });;floor(N);;4d6kh3;;3d6!;;2d4!!kl1;;5d6!dl2;;3d6ro1;;2d6rr<3;;4d10min3max8;;6d10cs>=8;;
        3d6!dh1ro2;;(d3)d6;;(W)d(d4)kh2;;2d([0, 1, 5]);;len(counts(L));;max(values(counts(L)));;len(unique(M));;count(M, A);;
        binomial(5, 0.3);;geometric(1/3);;poisson(2);;product(L);;sum(map(L, x => x > 2));;[1, 5, 9][d3];;
        choose([twice, abs])(W);;get(counts(L), W, 0);;d(3000000000);;sum(map(windows(L, 2), p => p[1] * p[2]));;
        sum(fill([1, ?, ?], W));;len(runs(C));;(W ^ d3)",
    ),
    (
        'B',
        "true;;false;;chance(0.3);;chance(2/3);;(coin == H);;(d6 > 2);;(d20 == 1)",
        "(W < W);;(W == W);;(W != W);;(W >= W);;(W < W <= W);;(N < N);;(N == N);;(N >= W);;(N != N);;(B and B);;(B or B);;
        (not B);;(W in L);;(W not in L);;(A in M);;(L == L);;(A == A);;(A != A);;(C == HT);;(HH in C);;ends_with(C, H);;(K < K);;
        (suit(K) == \"hearts\");;(\"ab\" in X);;(X in X);;(HTH not in C);;ends_with(X, \"ba\");;ends_with(L, [1, 2]);;(X == X);;
        any(L, x => x > W);;all(L, x => x < d6);;any(map(L, x => x == 2));;all(rolls(3, B));;
        chance(1 / d4);;chance(uniform(0, 1));;(find(L, W) == none);;(if B { B } else { B });;contains(L, [1, 2])",
    ),
    (
        'N',
        "0.5;;(1/3);;$2;;$0.25;;uniform(0, 1);;normal(0, 2);;exponential(2);;choose(prizes);;d6;;sqrt(2);;sqrt(d4)",
        "W;;(N + N);;(N - N);;(N * N);;(N / N);;(W / W);;(N * W);;(N ^ 2);;(N ^ N);;(N // 1);;(N % 2);;(-N);;abs(N);;sqrt(abs(N));;
        round(N, 1);;max(N, N);;min(N, 0);;mean(L);;median(L);;sum(rolls(3, N));;mean(rolls(d3, N));;max(rolls(3, N));;
        (if B { N } else { N });;normal(N, 1);;sort(rolls(3, N))[2];;twice(N);;2d([0.5, 1, $1])kh1;;exp(N);;sd(L)",
    ),
    (
        'L',
        "rolls(3, d6);;rolls(5, d20);;rolls(d4, d6);;[d6, d6];;[1, 2, 3];;(1..4);;draw(1..10, 4);;shuffle(1..5);;rolls(9, d4)",
        "[W, W];;[W];;[];;rolls(3, W);;rolls(W % 4, W);;(L + L);;(L + [W]);;sort(L);;unique(L);;reverse(L);;filter(L, x => x > W);;
        filter(L, x => B);;map(L, x => x + W);;map(L, twice);;highest(L, 2);;lowest(L, d3);;first(L, 2);;last(L, W);;
        without(L, L);;without(1..6, [W]);;shuffle(L);;draw(L, 2);;draw(L, d2);;(if B { L } else { L });;cumulative(L);;L[1..2];;
        L[2..-1];;(1..d4);;map(draw(cards, 4), rank);;sort(L, x => -x);;values(counts(L));;(L * 2);;list(L);;draw(1..200, 3)",
    ),
    (
        'C',
        "coin;;HT;;flips(1);;flips(3);;flips(20);;flips(70);;flips(2, 0.3);;flips(5, 2/3);;race(HH, TH);;flip_until(HT)",
        "(C + C);;(C + coin);;(flips(9) + coin);;C[-2];;last(C, 11);;last(C, 2);;first(C);;reverse(C);;flips(d3);;filter(C, c => c == H);;(if B { C } else { C })",
    ),
    (
        'X',
        "\"\";;\"a\";;choose(\"abé\");;choose([\"a\", \"\", \"ba\"]);;typed(3);;typed(9);;typed(d12)",
        "(X + X);;(X + choose(\"ab\"));;last(X, 3);;last(X);;X[-2];;X[d3];;X[2..-1];;reverse(X);;(if B { X } else { X })",
    ),
    ('K', "choose(cards);;card(\"QH\")", "first(draw(cards, 2));;max(draw(cards, 3));;sort(draw(cards, 4))[2];;last(shuffle(cards))"),
    (
        'M',
        "draw(cards, 3);;rolls(4, coin);;rolls(3, choose(prizes));;rolls(3, choose([\"a\", \"b\", \"10\", \"9\"]))",
        "L;;[A, A];;rolls(3, A);;rolls(3, N);;[L, L];;unique(M);;sort(M);;(M + M);;reverse(M);;map(draw(cards, 5), suit);;
        zip(L, M);;chunks(L, 2);;filter(M, x => B);;without(cards, draw(cards, 2));;without(M, M);;highest(M, 2);;shuffle(M);;
        map(C, c => c == H);;map(counts(L), p => p[2]);;(if B { M } else { M })",
    ),
    (
        'A',
        "none;;\"miss\";;10;;$10;;choose([\"sun\": 0.7, \"rain\": 0.3])",
        "W;;W;;B;;N;;L;;C;;X;;K;;M;;(if B { A } else { A });;\"{W}\";;find(L, W);;find(M, x => B);;choose(M);;max(M);;[W: A];;first(M)",
    ),
];

/// `S` is a block, and a small letter after `@` is a variable of that type.
const STATEMENTS: &str = "@w = W;;@w += W;;@w += 1;;@w *= W;;@n += N;;@n = N;;@b = B;;@l += [W];;@l += [W];;@l = L;;@l[d2] = W;;
    @l[W] += 1;;@l[1] = W;;@c += coin;;@x += X;;@x += A;;repeat 12 { if B { @c += coin } };;
    while d8 > 1 { @l += [W] };;while d8 > 1 { @x += choose(\"abc\") };;for #x in X S;;@a = A;;@m += [A];;@m = M;;@m[1][1] = W;;given B or d4 > 1;;if B { return A };;
    if d20 == 1 and d6 == 1 { print(A) };;if B S;;if B S;;if B S else S;;if d8 == 1 S;;repeat 3 S;;repeat d4 S;;repeat 40 { if B { @l += [W] } };;
    while d3 > 1 and B S;;while d6 > 1 S;;repeat S until d2 == 1 or B;;for #w in L S;;for #w in d3..W % 6 S;;for #c in C S;;
    for #a in M S;;let [#w, #w] = first(L, 2);;let [#a, #a] = [A, A]";

struct TrialWriter {
    rng: Xoshiro256PlusPlus,
    /// The variables in scope, each with its type.
    variables: Vec<(char, String)>,
    names: usize,
    loops: usize,
}

/// A script that ends in a `trials`.
pub fn program(seed: u64) -> String {
    let mut writer =
        TrialWriter { rng: Xoshiro256PlusPlus::seed_from_u64(seed), variables: Vec::new(), names: 0, loops: 0 };
    let body = writer.statements(2);
    let result = writer.fill("A", 2);
    let shown = writer.variables.iter().map(|(_, name)| name.as_str()).chain([&*result, "d1000"]);
    format!("{PRELUDE}trials 700 {{\n{body}[{}]\n}}", shown.collect::<Vec<_>>().join(", "))
}

impl TrialWriter {
    fn one_of(&mut self, patterns: &'static str) -> &'static str {
        patterns.split(";;").collect::<Vec<_>>().choose(&mut self.rng).unwrap().trim()
    }

    fn variable(&mut self, kind: char) -> Option<String> {
        let fitting: Vec<_> = self.variables.iter().filter(|(other, _)| *other == kind).collect();
        fitting.choose(&mut self.rng).map(|(_, name)| name.clone())
    }

    fn declare(&mut self, kind: char) -> (char, String) {
        self.names += 1;
        (kind, format!("v{}", self.names))
    }

    fn expression(&mut self, kind: char, depth: usize) -> String {
        let (_, leaves, patterns) = PATTERNS.iter().find(|(other, ..)| *other == kind).unwrap();
        match self.variable(kind) {
            Some(name) if self.rng.random_bool(0.35) => name,
            _ if depth == 0 || self.rng.random_bool(0.2) => self.one_of(leaves).into(),
            _ => {
                let pattern = self.one_of(patterns);
                self.fill(pattern, depth - 1)
            }
        }
    }

    fn fill(&mut self, pattern: &str, depth: usize) -> String {
        let piece = |letter: char| match PATTERNS.iter().any(|(kind, ..)| *kind == letter) {
            true => self.expression(letter, depth),
            false => letter.into(),
        };
        pattern.chars().map(piece).collect()
    }

    fn statements(&mut self, depth: usize) -> String {
        (0..self.rng.random_range(1..=2 + depth)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        if self.loops > 0 && self.rng.random_bool(0.15) {
            let jump = self.one_of("if B { break };;if B { continue };;if d8 == 1 { given d6 > 1; continue }");
            return self.fill(jump, 1);
        }
        let pattern = self.one_of(STATEMENTS);
        let needed =
            pattern.split_once('@').and_then(|(_, rest)| rest.chars().next()).map(|kind| kind.to_ascii_uppercase());
        let is_impossible =
            needed.is_some_and(|kind| self.variable(kind).is_none()) || depth == 0 && pattern.contains('S');
        if is_impossible || self.rng.random_bool(0.15) {
            let kind = needed.unwrap_or(PATTERNS.choose(&mut self.rng).unwrap().0);
            let (value, variable) = (self.expression(kind, 2), self.declare(kind));
            self.variables.push(variable.clone());
            return format!("let {} = {value}", variable.1);
        }
        let (mut text, mut letters, mut declared) = (String::new(), pattern.chars(), Vec::new());
        while let Some(letter) = letters.next() {
            text += &match letter {
                '@' => self.variable(letters.next().unwrap().to_ascii_uppercase()).unwrap(),
                '#' => {
                    declared.push(self.declare(letters.next().unwrap().to_ascii_uppercase()));
                    declared.last().unwrap().1.clone()
                }
                'S' => {
                    let (outer, is_loop) = (self.variables.len(), !pattern.starts_with("if"));
                    self.variables.append(&mut declared);
                    self.loops += is_loop as usize;
                    let block = format!("{{\n{}}}", self.statements(depth - 1));
                    self.loops -= is_loop as usize;
                    self.variables.truncate(outer);
                    block
                }
                _ => self.fill(&letter.to_string(), 2),
            };
        }
        self.variables.append(&mut declared);
        text
    }
}
