//! The words and signs of the language.

use super::ast::{Comparison, Modifier};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Token {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9]+)?")] Number,
    #[regex(r"\$[0-9][0-9_]*(\.[0-9][0-9_]*)?")] Money,
    #[regex(r"[HT]+", priority = 10)] Coins,
    #[regex(r"[ \t\f\p{Zs}\u{200b}\u{feff}]+")] Space,
    #[regex(r"#[^\n]*", allow_greedy = true)] Comment,
    #[regex(r"[\n\u{2028}\u{2029}]")] Newline,

    #[token("let")] Let,
    #[token("fn")] Fn,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("for")] For,
    #[token("in")] In,
    #[token("while")] While,
    #[token("repeat")] Repeat,
    #[token("until")] Until,
    #[token("break")] Break,
    #[token("continue")] Continue,
    #[token("return")] Return,
    #[token("given")] Given,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("not")] Not,
    #[token("true")] True,
    #[token("false")] False,
    #[token("none")] None,
    #[token("trials")] Trials,
    #[token("exact")] Exact,
    #[token("P", priority = 10)] Probability,
    #[token("E", priority = 10)] Expectation,

    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token("\"")] OpenText,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("|")] Bar,
    #[token("?")] Hidden,
    #[token("=>")] Arrow,
    #[token("=")] Assign,
    #[token("+=")] PlusAssign,
    #[token("-=")] MinusAssign,
    #[token("*=")] StarAssign,
    #[token("/=")] SlashAssign,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("//")] SlashSlash,
    #[token("%")] Percent,
    #[token("^")] Caret,
    #[token("..")] DotDot,

    #[token("==", |_| Comparison::Equal)]
    #[token("!=", |_| Comparison::NotEqual)]
    #[token("<", |_| Comparison::Less)]
    #[token("<=", |_| Comparison::AtMost)]
    #[token(">", |_| Comparison::Greater)]
    #[token(">=", |_| Comparison::AtLeast)]
    Compare(Comparison),

    // The rest depend on what surrounds them, so the lexer makes them.
    /// `...`, where a value could stand.
    Gap,
    Die,
    Grid,
    Tree,
    Use,
    TextPiece,
    CloseText,
    OpenHole,
    HoleFormat,
    CloseHole,
    /// The `d` of `d6`.
    D,
    /// The `d` of `3d6` or `(n)d6`.
    CountedD,
    DiceNumber,
    OpenDiceArgument,
    Percentile,
    Fudge,
    Modifier(Modifier),
    /// Stands in for a value that the lexer has already reported.
    Invalid,
}

impl Token {
    pub fn is_keyword(self) -> bool {
        use Token::*;
        matches!(self, Let | Fn | If | Else | For | In | While | Repeat | Until | Break | Continue | Return | Given)
            || matches!(self, And | Or | Not | True | False | None | Trials | Exact | Probability | Expectation)
            || matches!(self, Die | Grid | Tree | Use)
    }

    /// Whether a line that ends in this goes on.
    pub fn is_operator(self) -> bool {
        use Token::*;
        matches!(self, Plus | Minus | Star | Slash | SlashSlash | Percent | Caret | DotDot | Compare(_))
            || matches!(self, And | Or | Not | In | Dot | Arrow)
            || self.is_assignment()
    }

    pub fn is_assignment(self) -> bool {
        use Token::*;
        matches!(self, Assign | PlusAssign | MinusAssign | StarAssign | SlashAssign)
    }

    /// Whether a value can end in this, so that an operator could follow.
    pub fn ends_value(self) -> bool {
        use Token::*;
        matches!(self, Name | Number | Money | Coins | True | False | None | Hidden | Gap | Invalid)
            || self.is_dice()
            || self.closes()
    }

    pub fn is_dice(self) -> bool {
        use Token::*;
        matches!(self, D | CountedD | DiceNumber | Percentile | Fudge | Modifier(_))
    }

    pub fn opens(self) -> bool {
        use Token::*;
        matches!(self, OpenParen | OpenBracket | OpenBrace | OpenText | OpenHole | OpenDiceArgument)
    }

    pub fn closes(self) -> bool {
        use Token::*;
        matches!(self, CloseParen | CloseBracket | CloseBrace | CloseText | CloseHole)
    }

    pub fn ends_statement(self) -> bool {
        matches!(self, Token::Newline | Token::Semicolon)
    }
}

/// The length of the name that `text` starts with, if it has a letter beyond ASCII. As a pattern of `Token`, the
/// alphabets of Unicode would take a tenth of the time to compile this crate.
pub fn non_ascii_name(text: &str) -> Option<usize> {
    text.chars().next().filter(|&first| first == '_' || unicode_ident::is_xid_start(first))?;
    let length = text.find(|character| !unicode_ident::is_xid_continue(character)).unwrap_or(text.len());
    (!text[..length].is_ascii()).then_some(length)
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphabetic() || character.is_ascii_digit() || character == '_'
}

/// The letters, digits and underscores that `text` starts with.
pub fn leading_word(text: &str) -> &str {
    &text[..text.find(|character| !is_word_character(character)).unwrap_or(text.len())]
}
