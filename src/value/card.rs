//! Playing cards. A card's code is `4 × rank + suit`, so cards sort by rank and then by suit.

pub const SUITS: [&str; 4] = ["clubs", "diamonds", "hearts", "spades"];
const SIGNS: [char; 4] = ['♣', '♦', '♥', '♠'];
const LETTERS: [char; 4] = ['C', 'D', 'H', 'S'];
const RANKS: [&str; 13] = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"];

pub const DECK: std::ops::Range<u64> = 8..60;

#[inline]
pub fn rank(code: u64) -> i64 {
    (code / 4) as i64
}

pub fn suit(code: u64) -> &'static str {
    SUITS[code as usize % 4]
}

pub fn name(code: u64) -> String {
    format!("{}{}", RANKS[code as usize / 4 - 2], SIGNS[code as usize % 4])
}

/// Reads `QH`, `10s`, `TS` or `Q♥`.
pub fn parse(text: &str) -> Option<u64> {
    let mut rank = text.trim().to_uppercase();
    let sign = rank.pop()?;
    let suit = LETTERS.iter().chain(&SIGNS).position(|&known| known == sign)? % 4;
    let rank = if rank == "T" { 8 } else { RANKS.iter().position(|&known| known == rank)? };
    Some((4 * (rank + 2) + suit) as u64)
}
