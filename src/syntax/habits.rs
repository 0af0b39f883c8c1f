//! What to type instead of a word from Python, Java or another dice tool.

use super::rollers;
use crate::diagnostic::{Diagnostic, clipped, error};

pub const DICE_FORMS: &str =
    "dice look like `3d6`, `4d6kh3`, `d6!`, `2d6ro1`, `8d6min2` or `5d10cs>=8`; see `dice doc dice`";

pub const RANKS: &str = "ranks are numbers: a jack is 11, a queen 12, a king 13 and an ace 14";

/// Words that mean nothing here, and what does their job.
#[rustfmt::skip]
const FOREIGN_WORDS: &[(&[&str], &str)] = &[
    (&["True", "TRUE"], "write `true`, in small letters"),
    (&["False", "FALSE"], "write `false`, in small letters"),
    (&["None", "null", "nil", "NULL"], "write `none`"),
    (&["elif", "elsif", "elseif"], "write `else if`"),
    (&["def", "function", "func", "fun", "void"], "a function is written `fn double(x) { x * 2 }`"),
    (&["lambda"], "write `x => x * 2`"),
    (&["var", "const", "mut", "double", "boolean", "String", "long"], "a variable is declared with `let x = 1`"),
    (&["int"], "declare a variable with `let x = 1`; `parse(text)` reads a number, and `floor(x)` rounds down"),
    (&["float", "Number", "parseInt"], "`parse(text)` reads a number, and `decimal(x)` writes one as a decimal"),
    (&["str", "toString", "to_string", "format"], "write `text(x)`, or put values straight into a text: \"total {x}\""),
    (&["range", "xrange"], "write `1..n`, which includes both ends, or `repeat n { … }`"),
    (&["random", "rand", "Random"], "chance is built in: `d6`, `d(n)`, `coin`, `choose(xs)`, `uniform(0, 1)`"),
    (&["randint", "randrange", "nextInt", "roll"], "a whole number from 1 to 6 is `d6`, and from 1 to n is `d(n)`"),
    (&["choice", "pick"], "write `choose(xs)`"),
    (&["sample", "deal"], "write `draw(xs, n)`"),
    (&["flip", "toss"], "one flip is `coin`, and several are `flips(n)`"),
    (&["heads", "Heads", "tails", "Tails"], "the faces of a coin are `H` and `T`"),
    (&["jack", "queen", "king", "ace"], RANKS),
    (&["clubs", "diamonds", "hearts", "spades"], "a suit is a text, in quotes: \"hearts\""),
    (&["append", "push", "add", "extend", "insert"], "to add an item to a list, write `xs += [x]`"),
    (&["pop", "remove"], "write `xs = without(xs, [x])`, or `last(xs)` for the last item"),
    (&["length", "size"], "write `len(xs)`"),
    (&["sorted"], "write `sort(xs)`"),
    (&["reversed"], "write `reverse(xs)`"),
    (&["set", "distinct"], "`unique(xs)` gives the different items"),
    (&["dict"], "a map is written `[\"sun\": 7, \"rain\": 3]`"),
    (&["items"], "a map gives its pairs by itself: `for [key, value] in m { … }`"),
    (&["enumerate"], "write `for i in 1..len(xs) { … }`"),
    (&["index", "indexOf"], "write `find(xs, x)`"),
    (&["strip"], "write `trim(text)`"),
    (&["average", "avg"], "write `mean(xs)`"),
    (&["std", "stdev"], "write `sd(xs)`, or `sample_sd(xs)` to divide by n - 1"),
    (&["pow"], "write `x ^ y`"),
    (&["comb", "nCr"], "write `combinations(n, k)`"),
    (&["mod"], "the remainder is written `%`"),
    (&["is", "equals"], "compare with `==`"),
    (&["then", "do", "end", "begin"], "a block goes between `{` and `}`"),
    (&["pass"], "an empty block is `{ }`"),
    (&["use", "include", "require"], "to share another script's functions, write `use \"helpers.dice\"`"),
    (&["import", "from"], "built-ins such as `sqrt(2)` need no importing; for a script of your own, write `use \"helpers.dice\"`"),
    (&["math", "Math", "numpy", "np"], "nothing needs importing: call `sqrt(2)` or `choose(xs)` directly"),
    (&["println", "printf", "puts", "echo", "console", "System"], "write `print(x)`"),
    (&["open"], "`read_lines(path)` and `read_table(path)` read a file"),
    (&["output"], "write `exact { 2d6 }` to see the odds, or `named(exact { 2d6 }, \"title\")`"),
    (&["loop", "foreach"], "write `for n in 1..6 { … }`, `repeat 10 { … }` or `while c { … }`"),
    (&["switch", "match", "case"], "write `if … { … } else if … { … } else { … }`"),
    (&["explode"], "exploding dice are written `d6!`"),
    (&["adv", "advantage"], "advantage keeps the higher of two dice: `2d20kh1`"),
    (&["dis", "disadvantage"], "disadvantage keeps the lower of two dice: `2d20kl1`"),
    (&["simulate", "trial"], "write `trials 1000 { … }`"),
    (&["p", "Pr", "probability"], "the chance of something is `P(d6 == 6)`, with a capital P"),
    (&["df", "DF"], "a Fudge die is `dF`, and four are `4dF`"),
    (&["exit", "quit"], "leave the prompt with `:quit` or Ctrl-D"),
    (&["help"], "type `:help` at the prompt, or run `dice doc`"),
];

pub fn percent_sign(number: &str) -> Diagnostic {
    error("`%` gives a remainder, and is no percent sign").hint(format!("write `{}/100`", clipped(number, 40)))
}

pub fn word_hint(word: &str) -> Option<&'static str> {
    FOREIGN_WORDS.iter().find(|(words, _)| words.contains(&word)).map(|&(_, hint)| hint)
}

/// For a word that is nearly dice notation, such as `nd6`, `dN` or `d20adv`.
pub fn dice_hint(word: &str) -> Option<String> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(hint) = rollers::modifier_hint(word) {
        return Some(hint);
    }
    if let Some((count, sides)) = word.rsplit_once(['d', 'D'])
        && is_digits(sides)
        && count.starts_with(char::is_alphabetic)
    {
        return Some(format!("a count that is not written in digits goes in parentheses: `({count})d{sides}`"));
    }
    Some(match word.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(['d', 'D'])? {
        "" => "dice are written without spaces, as in `3d6`".into(),
        sides if sides.starts_with(|c: char| c.is_ascii_digit()) => DICE_FORMS.into(),
        sides => format!("sides that are not written in digits go in parentheses: `d({sides})`"),
    })
}
