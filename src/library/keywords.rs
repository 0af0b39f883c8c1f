//! Help for the words and notation of the language, as `Builtin` rows give it for functions.

pub struct Keyword {
    /// The first is its title, and each finds it.
    pub names: &'static [&'static str],
    pub form: &'static str,
    pub help: &'static str,
    /// Code, and what it prints. The tests run every one.
    pub example: &'static str,
    pub gives: &'static str,
}

const fn row(
    names: &'static [&'static str],
    form: &'static str,
    help: &'static str,
    (example, gives): (&'static str, &'static str),
) -> Keyword {
    Keyword { names, form, help, example, gives }
}

pub const KEYWORDS: &[Keyword] = &[
    row(
        &["dice", "d", "kh", "kl", "dh", "dl", "ro", "rr", "cs", "!"],
        "3d6, d%, 4dF, (n)d(sides), 4d([0, 0, 1, 2])",
        "Dice give their total. Modifiers apply from left to right: `kh3` `kl1` keep and `dh1` `dl1` drop the highest or lowest; \
         `!` and `!>=9` explode into extra dice, and `!!` onto the same die; `ro1` rerolls once, and `rr<3` until it no longer \
         applies; `min2` and `max5` clamp each die; `cs>=8` counts successes.",
        ("print(P(4d6kh3 == 18))", "7/432"),
    ),
    row(
        &["let"],
        "let name = value",
        "Declares a variable. It holds one roll, however often it is read.",
        ("let [a, b] = [3, 4]; print(a + b)", "7"),
    ),
    row(
        &["die"],
        "die name = expression",
        "Names something random, which is rolled afresh at each mention.",
        ("die x = d6; print(P(x == x))", "1/6"),
    ),
    row(
        &["fn"],
        "fn name(a, b) { … }",
        "Defines a function. Its value is its last line. `x => x + 1` is a short one without a name.",
        ("fn double(x) { x * 2 }; print(double(4))", "8"),
    ),
    row(
        &["if", "else"],
        "if condition { … } else if condition { … } else { … }",
        "Runs the first block whose condition is true, and gives its value.",
        ("print(if 2 > 1 { \"yes\" } else { \"no\" })", "yes"),
    ),
    row(
        &["for"],
        "for item in xs { … }",
        "Runs the block once for each item.",
        ("let total = 0; for n in 1..4 { total += n }; print(total)", "10"),
    ),
    row(
        &["while"],
        "while condition { … }",
        "Runs the block for as long as the condition is true.",
        ("let n = 1; while n < 100 { n *= 2 }; print(n)", "128"),
    ),
    row(
        &["repeat", "until"],
        "repeat n { … }, repeat { … } until condition",
        "Runs the block n times, or again and again until the condition is true.",
        ("print(E { let n = 0; repeat { n += 1 } until d6 == 6; n })", "6"),
    ),
    row(&["break"], "break", "Leaves the innermost loop.", ("for n in 1..9 { print(n); break }", "1")),
    row(
        &["continue"],
        "continue",
        "Skips to the next round of the innermost loop.",
        ("for n in 1..2 { if n == 1 { continue }; print(n) }", "2"),
    ),
    row(
        &["return"],
        "return value",
        "Leaves the nearest function or experiment with this value.",
        ("fn sign(x) { if x < 0 { return -1 }; 1 }; print(sign(-5))", "-1"),
    ),
    row(
        &["trials"],
        "trials n { … }",
        "Runs the block n times, and gives the distribution of its values.",
        ("print(outcomes(trials 1000 { coin }))", "[H, T]"),
    ),
    row(
        &["exact"],
        "exact { … }",
        "Follows every way that the block can go, and gives its true distribution.",
        ("print(prob(exact { 2d6 }, 7))", "1/6"),
    ),
    row(
        &["P"],
        "P(condition), P { … }",
        "The exact probability that something is true.",
        ("print(P(2d6 >= 10))", "1/6"),
    ),
    row(&["E"], "E(value), E { … }", "The exact expected value: the average in the long run.", ("print(E(d6))", "7/2")),
    row(&["tree"], "tree { … }", "Draws the probability tree of the block.", ("tree { flips(2) }", "")),
    row(
        &["given"],
        "given condition",
        "Counts a run of the experiment only if the condition holds.",
        ("print(P { let x = d6; given x > 2; x == 6 })", "1/4"),
    ),
    row(
        &["and", "or", "not"],
        "a and b, a or b, not a",
        "Combine truths. The right side is evaluated only if it matters.",
        ("print(P(d6 == 6 or d6 == 6))", "11/36"),
    ),
    row(
        &["in"],
        "x in xs, x not in xs",
        "Whether a list has an item, a map a key, or text or coins a run.",
        ("print(HH in THHT)", "true"),
    ),
    row(
        &["true", "false"],
        "true, false",
        "The two truths, which comparisons give and conditions need.",
        ("print(3 > 2)", "true"),
    ),
    row(
        &["none"],
        "none",
        "No value: what `find` gives for no match, and a loop gives always.",
        ("print(find([1, 2], 3))", "none"),
    ),
    row(
        &["H", "T"],
        "H, T, HHT",
        "Heads and tails. Any word of these letters is a run of coins.",
        ("print(H + HT)", "HHT"),
    ),
];

pub fn find(name: &str) -> Option<&'static Keyword> {
    KEYWORDS.iter().find(|keyword| keyword.names.contains(&name))
}
