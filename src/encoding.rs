//! Turns the bytes of a script or a data file into text.

use crate::diagnostic::{Result, error};
use crate::limits;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

/// The detector reads a few megabytes a second, and is sure long before this many bytes.
const SAMPLE_BYTES: usize = 1 << 16;

/// The text has no byte-order mark, and its lines end in `\n`.
pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    if bytes.len() > limits::TEXT_BYTES {
        return Err(error(format!("{name} is too large")).note("the limit for a file is 100 MB"));
    }
    refuse_other_formats(bytes, name)?;
    let (text, _, has_errors) = encoding_of(bytes).decode(bytes);
    if has_errors || text.contains('\0') {
        return Err(error(format!("{name} is not text")).hint("if it is meant to be, save it again as UTF-8"));
    }
    Ok(with_plain_line_ends(text.trim_start_matches('\u{feff}')))
}

/// A byte-order mark overrules this.
fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        // The detector never answers UTF-16, which without a mark shows by the zero half of its first character.
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ => {
            let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES)];
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(sample, sample.len() == bytes.len());
            detector.guess(None, Utf8Detection::Allow)
        }
    }
}

fn refuse_other_formats(bytes: &[u8], name: &str) -> Result<()> {
    let (what, hint) = match bytes {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] | [b'%', b'P', b'D', b'F', ..] => {
            ("a spreadsheet, a document or a zip file, not plain text", "save it as plain text or as \"CSV UTF-8\"")
        }
        [0x1f, 0x8b, ..] => ("compressed with gzip", "unpack it first"),
        [b'{', b'\\', b'r', b't', b'f', ..] => ("rich text (RTF), not plain text", "save it as plain text"),
        _ => return Ok(()),
    };
    Err(error(format!("{name} is {what}")).hint(hint))
}

pub fn with_plain_line_ends(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}
