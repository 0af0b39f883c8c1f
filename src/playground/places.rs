//! Places in a text, which the page counts in UTF-16 units.

use serde_json::{Value as Json, json};
use std::ops::Range;

pub fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

pub fn place(code: &str, bytes: Range<usize>) -> Json {
    let [from, to] = [bytes.start, bytes.end].map(|offset| units(&code[..code.floor_char_boundary(offset)]));
    json!({"from": from, "to": to})
}

pub fn byte_offset(code: &str, offset: usize) -> usize {
    let mut passed = 0;
    let is_past = |character: char| {
        passed += character.len_utf16();
        passed > offset
    };
    code.find(is_past).unwrap_or(code.len())
}
