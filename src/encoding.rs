//! Turns the bytes of a script or a data file into text.

use crate::diagnostic::{Result, error};
use crate::limits;
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector reads a few megabytes a second, and is sure long before this many bytes.
const SAMPLE_BYTES: usize = 1 << 16;

/// The detector's guess, for bytes that are not UTF-8 and have no byte-order mark.
pub fn assumed(bytes: &[u8]) -> Option<&'static Encoding> {
    let plain = str::from_utf8(bytes).err().filter(|_| Encoding::for_bom(bytes).is_none())?.valid_up_to();
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(plain + SAMPLE_BYTES)], bytes.len() <= plain + SAMPLE_BYTES);
    Some(detector.guess(None, Utf8Detection::Deny))
}

pub fn decode(bytes: &[u8], name: &str) -> Result<String> {
    decode_as(bytes, name, assumed(bytes))
}

/// From UTF-8, unless a mark or `encoding` says otherwise. The text has no mark, and its lines end in `\n`.
pub fn decode_as(bytes: &[u8], name: &str, encoding: Option<&'static Encoding>) -> Result<String> {
    if bytes.len() > limits::TEXT_BYTES {
        return Err(error(format!("{name} is too large")).note("the limit for a file is 100 MB"));
    }
    let (text, encoding, has_errors) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    if has_errors || text.contains('\0') {
        return Err(error(format!("{name} is not text in the encoding {}", encoding.name()))
            .hint("save it again as plain text in UTF-8, or a spreadsheet as \"CSV UTF-8\""));
    }
    Ok(with_plain_line_ends(text.trim_start_matches('\u{feff}')))
}

pub fn with_plain_line_ends(text: &str) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}
