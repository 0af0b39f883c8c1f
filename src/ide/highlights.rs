//! Classes code by what the real lexer makes of it.

use crate::library;
use crate::syntax::lexer;
use crate::syntax::token::Token;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Plain,
    Keyword,
    Dice,
    Number,
    Text,
    Builtin,
    Comment,
}

impl Class {
    /// Its CSS class.
    pub fn name(self) -> &'static str {
        ["", "keyword", "dice", "number", "text", "builtin", "comment"][self as usize]
    }

    fn of(token: Token, text: &str) -> Class {
        match token {
            Token::Number | Token::Money | Token::True | Token::False | Token::None | Token::Hidden => Class::Number,
            Token::OpenText
            | Token::CloseText
            | Token::TextPiece
            | Token::OpenHole
            | Token::CloseHole
            | Token::HoleFormat => Class::Text,
            Token::Name if library::find(text).is_some() => Class::Builtin,
            _ if token.is_dice() || token == Token::Coins => Class::Dice,
            _ if token.is_keyword() => Class::Keyword,
            _ => Class::Plain,
        }
    }
}

/// All of the code, cut into pieces of one class each.
pub fn highlights(code: &str) -> Vec<(&str, Class)> {
    let lexed = lexer::lex(code, 0);
    let tokens = lexed
        .tokens
        .iter()
        .zip(&lexed.spans)
        .map(|(&token, span)| (span.range(), Class::of(token, &code[span.range()])));
    let mut classes = vec![Class::Plain; code.len()];
    tokens
        .chain(lexed.comments.iter().map(|span| (span.range(), Class::Comment)))
        .for_each(|(range, class)| classes[range].fill(class));
    let mut rest = code;
    let piece = |run: &[Class]| {
        let piece;
        (piece, rest) = rest.split_at(run.len());
        (piece, run[0])
    };
    classes.chunk_by(|a, b| a == b).map(piece).collect()
}
