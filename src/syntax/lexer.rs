//! Text to a flat list of tokens. One bracket stack settles which line ends count, where text holes and dice
//! arguments end, how deep the code nests and whether a REPL entry is unfinished. Never fails: it reports and goes on.

use super::notation::{self, Scan};
use super::token::{Token, leading_word, non_ascii_name};
use super::{habits, rollers, stray};
use crate::diagnostic::{Diagnostic, Span, clipped, error, grouped};
use crate::limits;
use logos::Logos;
use std::ops::Range;

/// More reports than this at once help nobody.
pub const MOST_ERRORS: usize = 20;
/// Only the first is right, but each shows that a text is meant.
const QUOTES: [char; 4] = ['"', '\'', '“', '‘'];

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub spans: Vec<Span>,
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
    /// Whether the brackets match and are within the limits, so that parsing is safe and of use.
    pub balanced: bool,
    /// Whether more lines could complete the text.
    pub unfinished: bool,
}

/// `base` is the session-wide offset of the text.
pub fn lex(text: &str, base: usize) -> Lexed {
    let out = Lexed { balanced: true, ..Lexed::default() };
    let mut lexer = Lexer { text, base, out, ..Lexer::default() };
    while lexer.at < text.len() && lexer.out.balanced {
        if lexer.innermost() == Some(Token::OpenText) { lexer.text_piece() } else { lexer.code() }
    }
    lexer.finish()
}

/// An upper bound on the depth of the tree that the tokens between two brackets will make.
#[derive(Clone, Copy, Default)]
struct Nesting {
    operators: usize,
    deepest_operand: usize,
    deepest_earlier: usize,
}

impl Nesting {
    fn depth(self) -> usize {
        (self.operators + self.deepest_operand).max(self.deepest_earlier)
    }
}

struct Bracket {
    token: Token,
    at: usize,
    outer: Nesting,
}

#[derive(Default)]
struct Lexer<'a> {
    text: &'a str,
    base: usize,
    at: usize,
    out: Lexed,
    open: Vec<Bracket>,
    chain: Nesting,
    /// Kept in case the next line carries the statement on.
    chain_before_line_end: Nesting,
    /// The first `{` whose `}` is indented less than it: the likely culprit if a brace turns out to be missing.
    suspect: Option<usize>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.base + range.start..self.base + range.end)
    }

    fn innermost(&self) -> Option<Token> {
        self.open.last().map(|bracket| bracket.token)
    }

    /// The last token and its text, unless it ended a statement.
    fn previous(&self) -> Option<(Token, &'a str)> {
        let (token, span) = (*self.out.tokens.last()?, self.out.spans.last()?);
        let text = &self.text[span.start as usize - self.base..span.end as usize - self.base];
        (!token.ends_statement()).then_some((token, text))
    }

    fn report(&mut self, error: Diagnostic, range: Range<usize>) {
        if self.out.errors.len() < MOST_ERRORS {
            self.out.errors.push(error.at(self.span(range)));
        }
    }

    fn give_up(&mut self, error: Diagnostic, range: Range<usize>) {
        self.report(error, range);
        self.out.balanced = false;
    }

    fn take(&mut self, token: Token, length: usize) {
        self.push(token, self.at..self.at + length);
    }

    fn push(&mut self, token: Token, range: Range<usize>) {
        self.at = range.end;
        self.out.tokens.push(token);
        self.out.spans.push(self.span(range.clone()));
        if token.ends_statement() || matches!(token, Token::Comma | Token::Bar | Token::OpenHole) {
            self.chain = Nesting { deepest_earlier: self.chain.depth(), ..Nesting::default() };
        } else if token.is_operator() || token.is_keyword() || token.opens() {
            self.chain.operators += 1;
        }
        if self.chain.depth() > limits::CHAIN {
            let limit = format!("the limit is {} operators in one chain", grouped(limits::CHAIN));
            let mistake = error("this expression is too long").hint("split it up, or use a loop or `sum`");
            self.give_up(mistake.note(limit), range);
        } else if token.opens() && self.open.len() == limits::BRACKETS {
            let limit = format!("the limit is {} levels of brackets inside brackets", limits::BRACKETS);
            let mistake = error("these brackets are nested too deeply").hint("name the inner parts with `let`");
            self.give_up(mistake.note(limit), range);
        } else if token.opens() {
            self.open.push(Bracket { token, at: range.start, outer: std::mem::take(&mut self.chain) });
        } else if token.closes()
            && let Some(Bracket { outer, .. }) = self.open.pop()
        {
            self.chain = Nesting { deepest_operand: outer.deepest_operand.max(self.chain.depth()), ..outer };
        }
    }

    fn invalid(&mut self, error: Diagnostic, range: Range<usize>) {
        self.report(error, range.clone());
        self.push(Token::Invalid, range);
    }

    fn code(&mut self) {
        let (start, rest) = (self.at, self.rest());
        if let Some(gap) = ["...", "…"].into_iter().find(|gap| rest.starts_with(gap))
            && self.previous().is_none_or(|(token, _)| !token.ends_value())
        {
            return self.take(Token::Gap, gap.len());
        }
        if let Some(stray) = stray::find(rest, self.previous()) {
            self.at += stray.length;
            self.report(stray.error, start..self.at);
            return stray.meant.iter().for_each(|&token| self.push(token, start..self.at));
        }
        if let Some(length) = non_ascii_name(rest) {
            return self.word(length);
        }
        let mut scanner = Token::lexer(rest);
        let Some(Ok(token)) = scanner.next() else {
            let character = rest.chars().next().unwrap_or_default();
            return self.invalid(stray::unknown(character), start..start + character.len_utf8());
        };
        let length = scanner.span().len();
        match token {
            Token::Space => self.at += length,
            Token::Comment => {
                self.at += length;
                self.out.comments.push(self.span(start..self.at));
            }
            Token::Newline => self.line_end(length),
            Token::Number | Token::Money => self.number(token, length),
            Token::Name => self.word(length),
            Token::Colon if self.innermost() == Some(Token::OpenHole) => {
                self.take(Token::HoleFormat, rest.find(['}', '"', '\n']).unwrap_or(rest.len()));
            }
            Token::Else | Token::Until | Token::Dot => {
                if self.out.tokens.last() == Some(&Token::Newline) {
                    self.out.tokens.pop();
                    self.out.spans.pop();
                    self.chain = self.chain_before_line_end;
                }
                self.take(token, length);
            }
            _ if token.closes() => self.close(token),
            _ => self.take(token, length),
        }
    }

    fn line_end(&mut self, length: usize) {
        if self.open.iter().any(|bracket| bracket.token == Token::OpenHole) {
            return self.unclosed_text();
        }
        let goes_on = self.previous().is_none_or(|(token, _)| token.is_operator() || token == Token::Comma);
        if !goes_on && matches!(self.innermost(), None | Some(Token::OpenBrace)) {
            self.chain_before_line_end = self.chain;
            self.take(Token::Newline, length);
        } else {
            self.at += length;
        }
    }

    fn number(&mut self, token: Token, length: usize) {
        let start = self.at;
        let (digits, after) = self.rest().split_at(length);
        let word = leading_word(after);
        if after.starts_with(['d', 'D']) && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_') {
            return match notation::from_d(self.text, start + length, true) {
                Scan::Mistake(mistake, end) => self.invalid(mistake, start..end),
                scan => {
                    self.take(Token::DiceNumber, length);
                    self.notation(scan);
                }
            };
        }
        let group = after.strip_prefix(',').map(leading_word).unwrap_or_default();
        let is_group = group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
        if is_group && (token == Token::Money || group.starts_with('0')) {
            let groups = after.find(|c: char| !c.is_ascii_digit() && c != ',').unwrap_or(after.len());
            let number = self.rest()[..length + groups].trim_end_matches(',');
            let mistake = error("a comma separates items, so it cannot group digits")
                .hint(format!("write `{}`", clipped(&number.replace(',', "_"), 40)));
            self.invalid(mistake, start..start + number.len());
        } else if after.strip_prefix('%').is_some_and(|after| after.trim_start_matches(' ').starts_with(['\n', '#'])) {
            // As an operator it would swallow the next line.
            self.invalid(habits::percent_sign(digits), start..start + length + 1);
        } else if word.is_empty() {
            self.take(token, length);
        } else if let Some((hint, end)) = self.after_success_target() {
            self.invalid(error("this is notation from another dice roller").hint(hint), start..end);
        } else {
            let mistake = error("a number runs straight into a name here")
                .hint(format!("to multiply, write `{} * {}`", clipped(digits, 20), clipped(word, 20)))
                .note("a name cannot start with a digit");
            self.invalid(mistake, start..start + length + leading_word(after).len());
        }
    }

    /// The hint for a modifier after a comparison, as in `6d10>=7f1`, and where it ends.
    fn after_success_target(&self) -> Option<(String, usize)> {
        let (Token::Compare(_), earlier) = self.out.tokens.split_last()? else { return None };
        let first = earlier.len() - earlier.iter().rev().take_while(|token| token.is_dice()).count();
        let (start, end) =
            (self.out.spans[first].start as usize - self.base, self.at + rollers::notation_length(self.rest()));
        Some((rollers::modifier_hint(&clipped(&self.text[start..end], 60).replace(' ', ""))?, end))
    }

    fn word(&mut self, length: usize) {
        let (word, after) = self.rest().split_at(length);
        let previous = self.previous().map(|(token, _)| token);
        if word.starts_with(['d', 'D']) {
            let counted = previous == Some(Token::CloseParen) && self.text[..self.at].ends_with(')');
            match notation::from_d(self.text, self.at, counted) {
                Scan::Name => {}
                scan => return self.notation(scan),
            }
        }
        let opens_statement = matches!(previous, None | Some(Token::OpenBrace));
        let opens_value = matches!(previous, Some(Token::Assign | Token::Arrow | Token::OpenParen | Token::Return));
        let block = || after.trim_start_matches([' ', '\t', '\u{a0}']).strip_prefix('{');
        let token = match word {
            "die" if opens_statement && names_a_die(after) => Token::Die,
            "use" if opens_statement && after.trim_start_matches(is_gap_in_line).starts_with(QUOTES) => Token::Use,
            "grid" if block().is_some_and(|inside| opens_value || first_sign(inside) == Some('|')) => Token::Grid,
            "tree" if block().is_some() && (opens_statement || opens_value) => Token::Tree,
            _ => Token::Name,
        };
        self.take(token, length);
    }

    fn notation(&mut self, scan: Scan) {
        match scan {
            Scan::Tokens(tokens) => tokens.into_iter().for_each(|(token, range)| self.push(token, range)),
            Scan::Mistake(mistake, end) => self.invalid(mistake, self.at..end),
            Scan::Name => {}
        }
    }

    fn close(&mut self, token: Token) {
        let here = self.at..self.at + 1;
        let sign = &self.text[here.clone()];
        let Some(&Bracket { token: opener, at, .. }) = self.open.last() else {
            let mistake = error(format!("this `{sign}` has nothing to close"));
            return self.give_up(mistake.hint("delete it, or add the opening bracket that is missing"), here);
        };
        match (opener, token) {
            (Token::OpenParen, Token::CloseParen) | (Token::OpenBracket, Token::CloseBracket) => self.take(token, 1),
            (Token::OpenHole, Token::CloseBrace) => self.take(Token::CloseHole, 1),
            (Token::OpenDiceArgument, Token::CloseParen) => {
                self.take(token, 1);
                self.notation(notation::after_argument(self.text, self.at));
            }
            (Token::OpenBrace, Token::CloseBrace) => {
                let is_on_own_line = self.previous().is_none();
                if self.suspect.is_none() && is_on_own_line && self.indentation(self.at) < self.indentation(at) {
                    self.suspect = Some(at);
                }
                self.take(token, 1);
            }
            _ => {
                let mistake = self.unclosed(at).related(self.span(here), format!("this `{sign}` does not match it"));
                self.give_up(mistake, at..at + 1);
            }
        }
    }

    fn indentation(&self, at: usize) -> usize {
        let line = self.text[..at].rsplit('\n').next().unwrap_or_default();
        line.len() - line.trim_start().len()
    }

    fn unclosed(&self, at: usize) -> Diagnostic {
        let (opener, closer) = match self.text.as_bytes()[at] {
            b'(' => ('(', ')'),
            b'[' => ('[', ']'),
            _ => ('{', '}'),
        };
        error(format!("this `{opener}` is never closed"))
            .label("opened here")
            .hint(format!("add a `{closer}` to close it"))
    }

    fn text_piece(&mut self) {
        let rest = self.rest();
        let mut characters = rest.chars();
        match (characters.next(), characters.next()) {
            (Some('"'), _) => self.take(Token::CloseText, 1),
            (Some('{'), _) => self.take(Token::OpenHole, 1),
            (Some('\n'), _) | (Some('\\'), Some('\n') | None) => self.unclosed_text(),
            (Some('\\'), Some(escaped)) => {
                let length = 1 + escaped.len_utf8();
                if !"nt\"\\{}".contains(escaped) {
                    let mistake = error(format!("`\\{escaped}` means nothing in a text"))
                        .hint("for a backslash itself write `\\\\`; the others are `\\n`, `\\t`, `\\\"` and `\\{`");
                    self.report(mistake, self.at..self.at + length);
                }
                self.take(Token::TextPiece, length);
            }
            _ => self.take(Token::TextPiece, rest.find(['"', '{', '\\', '\n']).unwrap_or(rest.len())),
        }
    }

    fn unclosed_text(&mut self) {
        let find = |token| self.open.iter().find(|bracket| bracket.token == token).map(|bracket| bracket.at);
        if let Some(at) = find(Token::OpenHole) {
            let mistake = error("this `{` starts a value inside the text, and is never closed")
                .hint("close it with `}`, or write `\\{` for the brace itself");
            self.give_up(mistake, at..at + 1);
        } else if let Some(at) = find(Token::OpenText) {
            let hint = if self.text[at..self.at].contains(['”', '“']) {
                "end it with a straight quote `\"`, not a curly one"
            } else {
                "end it with `\"` on the same line; `\\n` makes a line break"
            };
            self.give_up(error("this text is never closed").label("opened here").hint(hint), at..at + 1);
        }
    }

    fn finish(mut self) -> Lexed {
        if self.out.balanced {
            self.unclosed_text();
        }
        if self.out.balanced {
            let goes_on = self.previous().is_some_and(|(token, _)| token.is_operator());
            let open_ended =
                self.out.tokens.windows(2).filter(|pair| pair == &[Token::Repeat, Token::OpenBrace]).count();
            let lacks_until = open_ended > self.out.tokens.iter().filter(|&&token| token == Token::Until).count();
            self.out.unfinished = goes_on || lacks_until || !self.open.is_empty();
            if let Some(&Bracket { token, at, .. }) = self.open.last() {
                let at = self.suspect.filter(|&suspect| token == Token::OpenBrace && suspect > at).unwrap_or(at);
                self.give_up(self.unclosed(at), at..at + 1);
            }
        }
        self.out
    }
}

fn is_gap_in_line(character: char) -> bool {
    character.is_whitespace() && character != '\n'
}

/// Whether the text after the word `die` goes on like ` attack =`.
fn names_a_die(after: &str) -> bool {
    let name = after.trim_start_matches(is_gap_in_line);
    let length = leading_word(name).len();
    length > 0 && name[length..].trim_start().starts_with(['=', '('])
}

/// The first character that is no space and in no comment.
fn first_sign(text: &str) -> Option<char> {
    let text = text.trim_start_matches(|character: char| character.is_whitespace() || character == ';');
    match text.chars().next()? {
        '#' => text.lines().filter_map(|line| line.trim_start().chars().next()).find(|&first| first != '#'),
        first => Some(first),
    }
}
