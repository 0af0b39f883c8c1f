//! Puts a syntax error into a beginner's words, from the tokens around it. Never shows a list of tokens.

use super::ast::Comparison;
use super::lexer::Lexed;
use super::parser::{Unexpected, Wanted};
use super::token::{Token, leading_word};
use super::{habits, rollers};
use crate::diagnostic::{Diagnostic, Span, clipped, closest, error};
use crate::sources::SourceFile;

const KEYWORDS: &[&str] = &["let", "fn", "if", "else", "for", "while", "repeat", "return", "given", "trials", "exact"];

/// Gives nothing for a statement in which the lexer has `reported` a mistake, the likely cause of this one.
pub fn explain(
    fault: &Unexpected,
    lexed: &Lexed,
    source: &SourceFile,
    reported: &[Span],
    is_first: bool,
) -> Option<Diagnostic> {
    let at = fault.at.min(lexed.tokens.len());
    let scene = Surroundings { lexed, source, at, start: statement_start(&lexed.tokens, at), wanted: &fault.wanted };
    let so_far = scene.span(scene.start).to(scene.span(at));
    if reported.iter().any(|span| so_far.start <= span.end && span.start < so_far.end) {
        return None;
    }
    // The `if` of a Python `else:` has had its own report.
    if scene.token(at) == Token::Else && scene.token(at + 1) == Token::Colon && !is_first {
        return None;
    }
    let found = (scene.reserved_name().or_else(|| scene.foreign_statement()))
        .or_else(|| scene.misplaced_brackets())
        .or_else(|| scene.misplaced_sign())
        .or_else(|| scene.misplaced_word())
        .unwrap_or_else(|| scene.missing());
    Some(found.at(scene.span(at)))
}

/// The index of the first token of the statement that holds token `at`.
fn statement_start(tokens: &[Token], at: usize) -> usize {
    let mut depth = 0usize;
    for (index, &token) in tokens[..at].iter().enumerate().rev() {
        match token {
            Token::Newline | Token::Semicolon | Token::OpenBrace if depth == 0 => return index + 1,
            _ if token.closes() => depth += 1,
            _ if token.opens() => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    0
}

struct Surroundings<'a> {
    lexed: &'a Lexed,
    source: &'a SourceFile,
    /// The token that did not fit, and the first of its statement.
    at: usize,
    start: usize,
    wanted: &'a [Wanted],
}

impl Surroundings<'_> {
    /// The end of the input counts as the end of a line.
    fn token(&self, index: usize) -> Token {
        self.lexed.tokens.get(index).copied().unwrap_or(Token::Newline)
    }

    fn span(&self, index: usize) -> Span {
        let index = if self.token(index) == Token::Newline { index.saturating_sub(1) } else { index };
        self.lexed.spans.get(index).or(self.lexed.spans.last()).copied().unwrap_or_default()
    }

    fn text(&self, index: usize) -> String {
        let span = self.span(index);
        let pieces = (index..).take_while(|&piece| self.token(piece).is_dice());
        clipped(self.source.slice(pieces.last().map_or(span, |last| span.to(self.span(last)))), 40)
    }

    fn before(&self, steps: usize) -> Token {
        self.at.checked_sub(steps).map_or(Token::Newline, |index| self.token(index))
    }

    fn previous_text(&self) -> String {
        let mut first = self.at.saturating_sub(1);
        while first > 0 && self.token(first).is_dice() && self.token(first - 1).is_dice() {
            first -= 1;
        }
        clipped(self.source.slice(self.span(first).to(self.span(self.at.saturating_sub(1)))), 40)
    }

    fn wants(&self, token: Token) -> bool {
        self.wanted.contains(&Wanted::Token(token))
    }

    fn statement_has(&self, token: Token) -> bool {
        self.lexed.tokens[self.start..self.at].contains(&token)
    }

    fn reserved_name(&self) -> Option<Diagnostic> {
        let is_assigned = |index: usize| self.token(index + 1).is_assignment() && index == self.start;
        let is_declared = self.wanted.contains(&Wanted::Name) && !self.wanted.contains(&Wanted::Value);
        let is_parameter = self.token(self.at) == Token::Arrow && self.before(1) == Token::Coins;
        let index = match self.at {
            at if is_declared || is_assigned(at) => at,
            at if at > 0 && (is_assigned(at - 1) || is_parameter) => at - 1,
            _ => return None,
        };
        let span = self.span(index);
        let word = leading_word(&self.source.text[span.start as usize - self.source.base..]);
        let (what, instead) = match self.token(index) {
            Token::D if word.len() == 1 => ("dice notation when `(` or `%` follows it", "roll".into()),
            Token::D | Token::DiceNumber => ("dice notation", format!("die{}", word.trim_start_matches(['d', 'D']))),
            Token::Coins => ("a run of coin flips", word.to_lowercase()),
            Token::Probability => ("the word for a probability", "p".into()),
            Token::Expectation => ("the word for an expected value", "e".into()),
            token if token.is_keyword() => ("a word of the language", format!("my_{word}")),
            _ => return None,
        };
        let mistake = error(format!("`{}` is {what}, so it cannot be a name", clipped(word, 40)));
        let span = Span { end: span.start + word.len() as u32, ..span };
        Some(mistake.at(span).hint(format!("choose another name, such as `{}`", clipped(&instead, 40))))
    }

    /// A statement that starts with, or stumbles on, a word from another language.
    fn foreign_statement(&self) -> Option<Diagnostic> {
        let first_word = (self.at == self.start + 1).then_some(self.start);
        let suspects =
            [first_word, Some(self.at), self.at.checked_sub(1).filter(|_| self.token(self.at) == Token::Name)];
        for index in suspects.into_iter().flatten().filter(|&index| self.token(index) == Token::Name) {
            let word = self.text(index);
            let is_likely_a_variable =
                ["roll", "p", "pick", "sample", "flip", "heads", "tails", "size"].contains(&&*word);
            let misspelt = closest(&word, KEYWORDS.iter().copied()).filter(|_| Some(index) == first_word);
            let hint = match (habits::word_hint(&word), misspelt) {
                (Some(hint), _) if !is_likely_a_variable => hint.into(),
                (_, Some(keyword)) => format!("did you mean `{keyword}`?"),
                _ => continue,
            };
            return Some(error(format!("`{word}` is not a word of this language")).at(self.span(index)).hint(hint));
        }
        let first = self.text(self.start);
        let starts_a_branch = first == "elif" || first == "def";
        let hint = habits::word_hint(&first).filter(|_| starts_a_branch)?;
        Some(error(format!("`{first}` is not a word of this language")).at(self.span(self.start)).hint(hint))
    }

    /// The brackets that start at the fault, end just before it, or hold the comma that it is.
    fn brackets(&self) -> Option<(usize, usize)> {
        let step = |depth: &mut isize, index: usize| {
            *depth += self.token(index).opens() as isize - self.token(index).closes() as isize;
            Some((index, *depth))
        };
        let opener_around = |inside: usize| Some((0..inside).rev().scan(0, step).find(|&(_, depth)| depth == 1)?.0);
        let open = match self.token(self.at) {
            Token::OpenBrace if self.wanted.contains(&Wanted::Value) => self.at,
            Token::Comma => opener_around(self.at)?,
            _ if self.before(1).closes() => opener_around(self.at - 1)?,
            _ => return None,
        };
        Some((open, (open..self.lexed.tokens.len()).scan(0, step).find(|&(_, depth)| depth == 0)?.0))
    }

    /// A group of dice from another roller, or steps where only a value can stand.
    fn misplaced_brackets(&self) -> Option<Diagnostic> {
        let (open, close) = self.brackets()?;
        let (inside, whole) = (&self.lexed.tokens[open + 1..close], self.span(open).to(self.span(close)));
        let items = self.source.slice(Span { start: self.span(open).end, end: self.span(close).start });
        let after = &self.source.text[whole.end as usize - self.source.base..];
        if let Some(mistake) = rollers::group(items, after).filter(|_| inside.iter().any(|token| token.is_dice())) {
            return Some(mistake.at(whole));
        }
        let has_steps =
            inside.iter().any(|token| matches!(token, Token::Let | Token::If | Token::Semicolon | Token::Repeat));
        let is_one_value =
            !inside.is_empty() && !inside.iter().any(|token| matches!(token, Token::Comma | Token::Colon));
        let is_argument = open == self.at && matches!(self.before(1), Token::Comma | Token::OpenParen);
        (is_argument && (has_steps || is_one_value)).then(|| {
            error("a block of steps cannot stand where one value is needed")
                .hint("put the steps in a function, `fn turn() { … }`, and write `turn()` here")
                .maybe_hint((!has_steps).then_some("one expression needs no braces"))
        })
    }

    fn misplaced_sign(&self) -> Option<Diagnostic> {
        let (found, previous, first) = (self.token(self.at), self.before(1), self.token(self.start));
        let (message, hint) = match found {
            Token::Colon if self.wants(Token::OpenBrace) => {
                ("a block goes in curly braces, not after a colon", "write `{ … }` around the lines of the block")
            }
            Token::Colon if self.wants(Token::CloseBracket) || previous == Token::OpenBracket => (
                "a `:` does not belong here",
                "a slice is written `xs[2..4]`; in a map every item has a key: `[\"a\": 1, \"b\": 2]`",
            ),
            Token::Colon if previous == Token::Name && self.at == self.start + 1 || first == Token::Let => {
                ("a variable gets its value with `=`, and needs no type", "write `let x = 1`")
            }
            Token::Colon | Token::Comma if self.start > 0 && self.token(self.start - 1) == Token::OpenBrace => {
                ("curly braces hold steps, not items", "a list is `[1, 2, 3]`, and a map is `[\"a\": 1, \"b\": 2]`")
            }
            Token::OpenBrace if previous == Token::Name && self.previous_text() == "d" => {
                ("a die's own faces go in a list", "write `d([1, 2, 2, 5])`")
            }
            Token::OpenBrace if previous == Token::Trials => {
                ("`trials` needs to know how many", "write `trials 1000 { … }`")
            }
            Token::OpenBrace if self.wanted.contains(&Wanted::Value) && previous != Token::OpenHole => (
                "a value is missing before this block",
                "curly braces hold steps; a list is `[1, 2, 3]`, and a map is `[\"a\": 1]`",
            ),
            Token::OpenBrace | Token::CloseHole | Token::HoleFormat if previous == Token::OpenHole => (
                "braces in a text need a value between them",
                "write \"total {x}\" to show x, or `\\{` for the brace itself",
            ),
            Token::Assign | Token::Semicolon if first == Token::For && self.wants(Token::In) => return Some(for_loop()),
            Token::OpenParen if previous == Token::For => return Some(for_loop()),
            Token::Assign if self.wants(Token::OpenParen) && first == Token::Fn => {
                ("a function has parentheses and a block", "write `fn double(x) { x * 2 }`")
            }
            Token::Assign
                if self.wants(Token::CloseParen) && first == Token::Fn && !self.statement_has(Token::OpenBrace) =>
            {
                ("a parameter cannot have a default value", "leave out the `=`, and give the value at each call")
            }
            Token::Assign
                if previous.is_dice()
                    && self.span(self.at - 1).end == self.span(self.at).start
                    && first != Token::Fn =>
            {
                (
                    "a single `=` stores a value, and cannot compare",
                    "to compare the total, write `==`; to count the dice that show a face, write `5d6cs6`",
                )
            }
            Token::Assign
                if self.wants(Token::Colon)
                    && self.wants(Token::CloseParen)
                    && self.token(self.at - 2) == Token::Comma =>
            {
                (
                    "a single `=` cannot stand among arguments",
                    "name an option with `:`, as in `title: \"Damage\"`, or compare with `==`",
                )
            }
            Token::Assign if !self.wanted.contains(&Wanted::Value) && first != Token::Fn => {
                ("a single `=` stores a value, and cannot compare", "to compare, write `==`")
            }
            Token::Compare(Comparison::Equal) if self.wants(Token::Assign) => {
                ("`==` compares, and cannot store a value", "write a single `=`")
            }
            Token::Arrow => ("`=>` makes a function, as in `x => x + 1`", "for \"at least\", write `>=`"),
            Token::Bar if self.wants(Token::CloseParen) && self.statement_has(Token::Probability) => {
                ("a condition is written with `given`", "write `P { let x = d6; given x > 2; x == 6 }`")
            }
            Token::Bar if first != Token::Bar => {
                ("`|` only separates the squares of a `grid { … }`", "for \"or\", write `or`")
            }
            Token::Hidden => ("there is no `? :`", "write `if condition { a } else { b }`"),
            Token::Comma if self.wants(Token::In) || self.wants(Token::Assign) => {
                ("several names go in square brackets", "write `let [a, b] = [1, 2]` or `for [a, b] in pairs { … }`")
            }
            Token::Comma => (
                "a comma does not belong here",
                "several values make a list, `[1, 2]`; digits are grouped as `1_000`; a decimal has a point, `1.5`",
            ),
            _ if previous == Token::Percent && self.before(2) == Token::Number => {
                return Some(habits::percent_sign(&self.text(self.at - 2)).at(self.span(self.at - 1)));
            }
            Token::Plus if self.wanted.contains(&Wanted::Value) => ("a `+` needs a value before it", "leave it out"),
            _ if self.statement_has(Token::SlashSlash) => {
                ("this does not fit after `//`, which divides and rounds down", "a comment starts with `#`")
            }
            _ => return None,
        };
        Some(error(message).hint(hint))
    }

    fn misplaced_word(&self) -> Option<Diagnostic> {
        let (found, previous) = (self.token(self.at), self.before(1));
        let (text, previous_text) = (self.text(self.at), self.previous_text());
        let has_value = !self.wanted.contains(&Wanted::Value);
        let (message, hint): (&str, String) = match found {
            Token::D if has_value && matches!(previous, Token::Number | Token::CloseParen) => {
                ("dice are written without spaces", format!("write `{previous_text}{text}`"))
            }
            Token::D if has_value && previous == Token::Name && self.at > self.start + 1 => (
                "a count that is not written in digits goes in parentheses",
                format!("write `({previous_text}){text}`"),
            ),
            Token::CountedD => ("this count needs parentheses of its own", "write `(len(xs))d6`".into()),
            Token::Name | Token::Number if text == "d" || previous_text == "d" => {
                ("dice are written without spaces", "write `3d6`, or `(n)d(sides)`".into())
            }
            Token::Name if previous.is_dice() && text.starts_with(['k', 'r', 'c']) && text.len() <= 4 => {
                ("dice are written without spaces", format!("write `{previous_text}{text}`"))
            }
            Token::OpenText if previous_text == "f" => {
                ("a text needs no `f` before it", "every text fills in its braces: \"total {x}\"".into())
            }
            _ if previous == Token::Name
                && self.at == self.start + 1
                && ["print", "show", "plot"].contains(&&*previous_text) =>
            {
                ("a function's arguments go in parentheses", format!("write `{previous_text}(…)`"))
            }
            Token::For if self.wants(Token::CloseBracket) || self.wants(Token::CloseParen) => (
                "a loop cannot build a list in place",
                "write `map(xs, x => x * 2)`, `filter(xs, x => x > 3)` or `rolls(10, d6)`".into(),
            ),
            Token::Repeat | Token::For | Token::While if !has_value && self.at > self.start => (
                "a loop gives no value",
                "for a list of results write `rolls(3, d6)` or `map(xs, f)`, and add them up with `sum`".into(),
            ),
            Token::Name if previous_text == "dice" && self.at == self.start + 1 => (
                "this is a command for the terminal, and not a line of a script",
                "at the prompt, run a script with `:load FILE`, or leave with `:quit`".into(),
            ),
            Token::Name
                if previous == Token::Name
                    && self.before(2) == Token::OpenParen
                    && self.text(self.start) == "print" =>
            {
                (
                    "these words are neither a text nor one value",
                    "put words in double quotes, and a comma between two values".into(),
                )
            }
            Token::If if has_value && previous != Token::Else => {
                ("`if` comes before its values", "write `if condition { a } else { b }`".into())
            }
            Token::Else => ("this `else` follows no `if` block", "write `if condition { … } else { … }`".into()),
            Token::Until => ("this `until` follows no `repeat` block", "write `repeat { … } until condition`".into()),
            Token::Given | Token::Let if self.wants(Token::CloseParen) || previous == Token::OpenParen => {
                ("steps need curly braces", "write `P { let x = d6; given x > 2; x == 6 }`".into())
            }
            Token::Name if previous == Token::Name && self.before(2) == Token::Let => {
                let hint = match &*previous_text {
                    "mut" => "leave out `mut`: every variable can be changed".into(),
                    _ => format!("write `{previous_text}_{text}`"),
                };
                ("a name cannot hold a space", hint)
            }
            _ if self.before(2) == Token::Dot && previous == Token::Name => {
                let owner = if self.before(3) == Token::Name { self.text(self.at - 3) } else { "m".into() };
                let entry = format!("an entry of a map is written `{owner}[\"{previous_text}\"]`");
                let mistake = match habits::word_hint(&previous_text) {
                    _ if self.source.text.contains(&format!("\"{previous_text}\"")) => {
                        error("a dot calls a function, and cannot pick an entry").hint(entry)
                    }
                    hint => error("a name after a dot is a function, and needs parentheses")
                        .hint(hint.map_or(format!("to call it, write `.{previous_text}()`"), String::from))
                        .hint(entry),
                };
                return Some(mistake.at(self.span(self.at - 1)));
            }
            _ => return None,
        };
        Some(error(message).hint(hint))
    }

    fn missing(&self) -> Diagnostic {
        let (found, previous, first) = (self.token(self.at), self.before(1), self.token(self.start));
        let (text, previous_text) = (self.text(self.at), self.previous_text());
        let example = match if previous == Token::Exact { previous } else { first } {
            Token::Let => "let x = d6",
            Token::Die => "die attack = d20 + 5",
            Token::Fn => "fn double(x) { x * 2 }",
            Token::For => "for n in 1..6 { print(n) }",
            Token::While => "while x < 10 { x += d6 }",
            Token::Repeat => "repeat 3 { print(d6) }",
            Token::Exact => "exact { 2d6 }",
            Token::Trials => "trials 1000 { 2d6 }",
            _ => "if x > 3 { print(x) }",
        };
        let like = format!("it goes like this: `{example}`");
        if matches!(previous, Token::Probability | Token::Expectation) {
            error(format!("`{previous_text}` needs a question to answer")).hint("write `P(d6 == 6)` or `E(2d6)`")
        } else if first == Token::Bar || self.wants(Token::Bar) {
            error("each row of a grid has a `|` before and after every square")
                .hint("write `| 1 | 2 | 3 |`, a row to a line")
        } else if self.at == self.start {
            error(format!("a line cannot start with `{text}`"))
                .hint("to carry a long line on, put the operator or comma at the end of the line before")
        } else if self.wanted.contains(&Wanted::Value) {
            error(format!("a value is missing after `{previous_text}`")).hint("add a number, a name or some dice")
        } else if self.wanted.contains(&Wanted::Name) {
            error(format!("a name is missing after `{previous_text}`"))
                .maybe_hint((previous != Token::Dot).then_some(like))
        } else if self.wants(Token::Until) {
            error("this `repeat` does not say when to stop")
                .hint("write `repeat 10 { … }` or `repeat { … } until condition`")
        } else if self.wants(Token::OpenBrace) && found == Token::Newline && self.token(self.at + 1) == Token::OpenBrace
        {
            error("the `{` has to be on the same line").hint(like)
        } else if self.wants(Token::OpenBrace) {
            error("a block in curly braces is missing here").hint(like)
        } else if self.wants(Token::CloseParen) || self.wants(Token::CloseBracket) {
            error(format!("something is missing between `{previous_text}` and `{text}`"))
                .hint("put a comma between two items, or an operator such as `+` or `*`")
        } else if self.wants(Token::Assign)
            || self.wants(Token::In)
            || first == Token::Fn && !self.statement_has(Token::OpenBrace)
        {
            error(format!("this `{}` is incomplete", self.text(self.start))).hint(like)
        } else if self.wants(Token::CloseHole) {
            error("braces in a text hold one value")
                .hint("write \"total {x}\" to show x, or `\\{` for the brace itself")
        } else {
            error(format!("`{text}` cannot follow `{previous_text}`"))
                .hint("start a new line for a new step, or put an operator such as `+` or `*` between two values")
        }
    }
}

fn for_loop() -> Diagnostic {
    error("a `for` loop takes its values from a list or a range").hint("write `for i in 1..10 { … }`")
}
