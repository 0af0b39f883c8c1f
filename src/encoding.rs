//! Turns the bytes of a script or a data file into text. Never guesses: what is not Unicode is refused by name.

use crate::diagnostic::{Diagnostic, Result, error};
use crate::limits;

const SAVE_AS_UTF8: &str = "save it again with the encoding UTF-8 (in a spreadsheet, choose \"CSV UTF-8\")";

/// Reads UTF-8, UTF-16 or UTF-32. The text has no byte-order mark, and its lines end in `\n`.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    if bytes.len() > limits::TEXT_BYTES {
        return Err(error(format!("{name} is too large")).note("the limit for a file is 100 MB"));
    }
    let text = match bytes {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            return Err(error(format!("{name} is a spreadsheet, a document or a zip file, not plain text"))
                .hint("save it as plain text or as \"CSV UTF-8\""));
        }
        [0x1f, 0x8b, ..] => return Err(error(format!("{name} is compressed with gzip")).hint("unpack it first")),
        [b'{', b'\\', b'r', b't', b'f', ..] => {
            return Err(error(format!("{name} is rich text (RTF), not plain text")).hint("save it as plain text"));
        }
        [0xff, 0xfe, 0, 0, ..] => utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, ..] => utf32(bytes, u32::from_be_bytes),
        // Without a mark, UTF-16 shows itself by the zero half of a first ASCII character.
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => Some(str::from_utf8(bytes).map_err(|bad| not_utf8(&bytes[..bad.valid_up_to()], name))?.to_owned()),
    };
    match text {
        Some(text) if !text.contains('\0') => Ok(with_plain_line_ends(text.trim_start_matches('\u{feff}'))),
        _ => Err(error(format!("{name} is not text in UTF-8 or UTF-16")).hint(SAVE_AS_UTF8)),
    }
}

pub fn with_plain_line_ends(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok).collect()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().copied().map(unit).map(char::from_u32).collect()
}

fn not_utf8(before: &[u8], name: &str) -> Diagnostic {
    let line = with_plain_line_ends(&String::from_utf8_lossy(before)).matches('\n').count() + 1;
    error(format!("{name} is not in UTF-8: line {line} has a character from another encoding, such as Windows-1252"))
        .hint(SAVE_AS_UTF8)
}
