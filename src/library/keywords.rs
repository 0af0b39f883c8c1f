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

macro_rules! keywords {
    ($($(#[doc = $help:literal])+ [$($name:literal),+] $form:literal: $example:literal => $gives:literal;)+) => {
        pub const KEYWORDS: &[Keyword] = &[$(Keyword {
            names: &[$($name),+], form: $form, help: concat!($($help),+).trim_ascii(), example: $example, gives: $gives,
        }),+];
    };
}

keywords! {
    /// Dice give their total. Modifiers apply from left to right: `kh3` `kl1` keep and `dh1` `dl1` drop the highest or
    /// lowest; `!` and `!>=9` explode into extra dice, and `!!` onto the same die; `ro1` rerolls once, and `rr<3` until
    /// it no longer applies; `min2` and `max5` clamp each die; `cs>=8` counts successes.
    ["dice", "d", "kh", "kl", "dh", "dl", "ro", "rr", "cs", "!"] "3d6, d%, 4dF, (n)d(sides), 4d([0, 0, 1, 2])":
    "print(P(4d6kh3 == 18))" => "7/432";
    /// Declares a variable. It holds one roll, however often it is read.
    ["let"] "let name = value": "let [a, b] = [3, 4]; print(a + b)" => "7";
    /// Names something random, which is rolled afresh at each mention.
    ["die"] "die name = expression": "die x = d6; print(P(x == x))" => "1/6";
    /// Defines a function. Its value is its last line. `x => x + 1` is a short one without a name.
    ["fn"] "fn name(a, b) { … }": "fn double(x) { x * 2 }; print(double(4))" => "8";
    /// Makes the functions, dice and constants of another script known. The path starts from this script's folder.
    ["use"] "use \"helpers.dice\"": "use \"helpers.dice\"; print(double(4))" => "8";
    /// Runs the first block whose condition is true, and gives its value.
    ["if", "else"] "if condition { … } else if condition { … } else { … }":
    "print(if 2 > 1 { \"yes\" } else { \"no\" })" => "yes";
    /// Runs the block once for each item.
    ["for"] "for item in xs { … }": "let total = 0; for n in 1..4 { total += n }; print(total)" => "10";
    /// Runs the block for as long as the condition is true.
    ["while"] "while condition { … }": "let n = 1; while n < 100 { n *= 2 }; print(n)" => "128";
    /// Runs the block n times, or again and again until the condition is true.
    ["repeat", "until"] "repeat n { … }, repeat { … } until condition":
    "print(E { let n = 0; repeat { n += 1 } until d6 == 6; n })" => "6";
    /// Leaves the innermost loop.
    ["break"] "break": "for n in 1..9 { print(n); break }" => "1";
    /// Skips to the next round of the innermost loop.
    ["continue"] "continue": "for n in 1..2 { if n == 1 { continue }; print(n) }" => "2";
    /// Leaves the nearest function or experiment with this value.
    ["return"] "return value": "fn sign(x) { if x < 0 { return -1 }; 1 }; print(sign(-5))" => "-1";
    /// Runs the block n times, and gives the distribution of its values.
    ["trials"] "trials n { … }": "print(outcomes(trials 1000 { coin }))" => "[H, T]";
    /// Follows every way that the block can go, and gives its true distribution.
    ["exact"] "exact { … }": "print(prob(exact { 2d6 }, 7))" => "1/6";
    /// The exact probability that something is true.
    ["P"] "P(condition), P { … }": "print(P(2d6 >= 10))" => "1/6";
    /// The exact expected value: the average in the long run.
    ["E"] "E(value), E { … }": "print(E(d6))" => "7/2";
    /// Draws the probability tree of the block.
    ["tree"] "tree { … }": "tree { flips(2) }" => "";
    /// Counts a run of the experiment only if the condition holds.
    ["given"] "given condition": "print(P { let x = d6; given x > 2; x == 6 })" => "1/4";
    /// Combine truths. The right side is evaluated only if it matters.
    ["and", "or", "not"] "a and b, a or b, not a": "print(P(d6 == 6 or d6 == 6))" => "11/36";
    /// Whether a list has an item, a map a key, or text or coins a run.
    ["in"] "x in xs, x not in xs": "print(HH in THHT)" => "true";
    /// The two truths, which comparisons give and conditions need.
    ["true", "false"] "true, false": "print(3 > 2)" => "true";
    /// No value: what `find` gives for no match, and a loop gives always.
    ["none"] "none": "print(find([1, 2], 3))" => "none";
    /// Heads and tails. Any word of these letters is a run of coins.
    ["H", "T"] "H, T, HHT": "print(H + HT)" => "HHT";
}

pub fn find(name: &str) -> Option<&'static Keyword> {
    KEYWORDS.iter().find(|keyword| keyword.names.contains(&name))
}
