//! Texts, whose letters can be found by position, added at the end and taken from the front without a copy.

use super::containers::growth;
use crate::diagnostic::Result;
use crate::limits;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Debug, Default)]
pub struct Text {
    buffer: String,
    /// How many characters the buffer has, and how many of those and of its bytes come before the text.
    characters: u32,
    skipped: u32,
    skipped_bytes: u32,
    /// Where each character of the buffer starts. Made at the first lookup by position in one that is not ASCII.
    offsets: OnceLock<Vec<u32>>,
}

impl Text {
    pub fn new(string: String) -> Text {
        // Shrinking in place would free nothing.
        let buffer = if string.capacity() > 4096 + string.len() / 4 * 5 { string.as_str().into() } else { string };
        Text { characters: buffer.chars().count() as u32, buffer, ..Text::default() }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.buffer[self.skipped_bytes as usize..]
    }

    #[inline]
    pub fn len(&self) -> usize {
        (self.characters - self.skipped) as usize
    }

    #[inline]
    pub fn slice(&self, characters: Range<usize>) -> &str {
        &self.buffer[self.offset(characters.start)..self.offset(characters.end)]
    }

    #[inline]
    fn offset(&self, character: usize) -> usize {
        let character = self.skipped as usize + character;
        if self.characters as usize == self.buffer.len() { character } else { self.stored_offset(character) }
    }

    fn stored_offset(&self, character: usize) -> usize {
        let offsets = self.offsets.get_or_init(|| self.buffer.char_indices().map(|(at, _)| at as u32).collect());
        offsets.get(character).map_or(self.buffer.len(), |&at| at as usize)
    }

    /// Keeps only these characters, and says so, if they fill at least half of the buffer.
    pub fn narrow(&mut self, characters: Range<usize>) -> bool {
        let (start, end) = (self.offset(characters.start), self.offset(characters.end));
        if end - start <= self.buffer.capacity() / 2 {
            return false;
        }
        self.buffer.truncate(end);
        (self.characters, self.skipped) =
            (self.skipped + characters.end as u32, self.skipped + characters.start as u32);
        self.skipped_bytes = start as u32;
        self.offsets.get_mut().into_iter().for_each(|offsets| offsets.truncate(self.characters as usize));
        true
    }

    #[inline]
    pub fn push(&mut self, more: &Text) -> Result<()> {
        let (old_end, added) = (self.buffer.len(), more.as_str());
        limits::check_text(old_end - self.skipped_bytes as usize + added.len())?;
        self.buffer.reserve_exact(growth(old_end, self.buffer.capacity(), added.len()));
        if let Some(offsets) = self.offsets.get_mut() {
            offsets.extend(added.char_indices().map(|(at, _)| (old_end + at) as u32));
        }
        match added.as_bytes() {
            // Copying one byte is quicker than a call.
            &[letter] => self.buffer.push(char::from(letter & 0x7f)),
            _ => self.buffer.push_str(added),
        }
        self.characters += more.len() as u32;
        Ok(())
    }
}

impl Clone for Text {
    fn clone(&self) -> Text {
        Text::new(self.as_str().into())
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_str().hash(hasher);
    }
}
