//! The random stream of each lane. Lanes that have rolled alike are at the same piece of their words, so one pass makes
//! a word for each, and four dice in a row are then vector arithmetic on 16 bits.

use super::columns::{Code, Mask};
use crate::chance::generator::{PIECES, Rng, face_of, unfair_pieces};
use std::ops::Range;

/// A search goes through this many lanes at a time without stopping, so that it can use vector instructions.
const STRIDE: usize = 32;

pub struct Streams {
    rngs: Vec<Rng>,
    /// Lanes that are known to have all used so many pieces of their word.
    in_step: Mask,
    used: u64,
    /// The pieces that those lanes have used since `rngs` was last brought up to date.
    owed: u64,
    /// The halves of those words, if they have been made. They end on a whole stride.
    halves: [Vec<u32>; 2],
    has_words: bool,
}

/// No vector instruction does the generator's multiplication, and a loop that is vectorised around it takes twice as long.
#[inline(always)]
fn stay_scalar() {
    std::hint::black_box(());
}

impl Streams {
    pub fn of_trials(seed: u64, trials: Range<u64>) -> Streams {
        let start = |lane: usize| (stay_scalar(), Rng::for_trial(seed, trials.start + lane as u64)).1;
        let rngs = (0..(trials.end - trials.start) as usize).map(start).collect();
        Streams { rngs, in_step: Mask::Full, used: 0, owed: 0, halves: Default::default(), has_words: false }
    }

    pub fn get(&self, lane: usize) -> Rng {
        self.rngs[lane].skipped(self.owed, -(self.in_step.has(lane) as i32))
    }

    pub fn set(&mut self, lane: usize, rng: Rng) {
        if self.get(lane) != rng {
            self.all()[lane] = rng;
        }
    }

    #[inline]
    pub fn all(&mut self) -> &mut [Rng] {
        if !self.in_step.is_empty() {
            self.keep_in_step(&Mask::Empty);
        }
        &mut self.rngs
    }

    /// The streams of `lanes`, which are at these places.
    pub fn narrowed(&mut self, lanes: &Mask, places: &[u16]) -> Streams {
        let in_step = if lanes.is(&self.in_step) || lanes.is_within(&self.in_step) { Mask::Full } else { Mask::Empty };
        let rngs = self.all();
        let rngs = places.iter().map(|&place| rngs[place as usize]).collect();
        Streams { rngs, in_step, used: self.used, owed: 0, halves: Default::default(), has_words: false }
    }

    fn keep_in_step(&mut self, lanes: &Mask) {
        let (owed, rngs) = (std::mem::take(&mut self.owed), self.rngs.iter_mut());
        match std::mem::replace(&mut self.in_step, lanes.clone()) {
            _ if owed == 0 => {}
            Mask::Partial(bits, _) => rngs.zip(bits.iter()).for_each(|(rng, &bit)| *rng = rng.skipped(owed, bit)),
            Mask::Full => rngs.for_each(|rng| *rng = rng.skipped(owed, -1)),
            Mask::Empty => {}
        }
    }

    /// A die in each of these lanes, and any face in the others. `None` unless they are many, and in step.
    #[inline(never)]
    pub fn faces(&mut self, lanes: &Mask, lowest: Code, sides: u16) -> Option<Vec<Code>> {
        if !lanes.is(&self.in_step) || lanes.is_empty() {
            let is_known = !lanes.is_empty() && lanes.is_within(&self.in_step);
            self.keep_in_step(if is_known { lanes } else { &Mask::Empty });
        }
        let is_sparse = lanes.count(self.rngs.len()) < self.rngs.len() * 2 / 5;
        if is_sparse && (self.in_step.is_empty() || !self.has_words) {
            return None;
        } else if self.in_step.is_empty() {
            (self.used, self.in_step, self.has_words) = (self.used_by_all(lanes)?, lanes.clone(), false);
        }
        if !self.has_words {
            self.make_words();
        }
        // In fewer passes, the multiplications would be done in 32 bits.
        let (shift, unfair) = (self.used % 2 * 16, unfair_pieces(sides));
        let pieces: Vec<u16> = self.halves[self.used as usize / 2].iter().map(|half| (half >> shift) as u16).collect();
        let short: Vec<u16> = pieces[..self.rngs.len()].iter().map(|&piece| face_of(piece, sides).0).collect();
        let mut faces: Vec<Code> = short.iter().map(|&face| lowest + face as Code).collect();
        let shortfall = |piece: &u16| unfair.saturating_sub(face_of(*piece, sides).1);
        for (stride, some) in pieces.as_chunks::<STRIDE>().0.iter().enumerate().take_while(|_| unfair > 0) {
            if some.iter().fold(0, |any, piece| any | shortfall(piece)) > 0 {
                for (lane, _) in (stride * STRIDE..faces.len()).zip(some).filter(|(_, piece)| shortfall(piece) > 0) {
                    faces[lane] = lowest + self.get(lane).face(sides) as Code;
                }
            }
        }
        (self.used, self.owed) = ((self.used + 1) % PIECES, self.owed + 1);
        self.has_words = self.used > 0;
        Some(faces)
    }

    fn used_by_all(&self, lanes: &Mask) -> Option<u64> {
        let used = self.rngs[lanes.first()?].used();
        let strays = |rng: &Rng| (rng.used() ^ used) as i32;
        let are_alike = match lanes {
            Mask::Partial(bits, _) => (self.rngs.chunks(4 * STRIDE).zip(bits.chunks(4 * STRIDE)))
                .all(|(rngs, bits)| rngs.iter().zip(bits).fold(0, |any, (rng, bit)| any | strays(rng) & bit) == 0),
            _ => self.rngs.chunks(4 * STRIDE).all(|rngs| rngs.iter().fold(0, |any, rng| any | strays(rng)) == 0),
        };
        are_alike.then_some(used)
    }

    #[inline(never)]
    fn make_words(&mut self) {
        self.halves.iter_mut().for_each(|column| column.resize(self.rngs.len().next_multiple_of(STRIDE), 0));
        let ([low, high], used, owed) = (&mut self.halves, self.used, self.owed);
        for ((rng, low), high) in self.rngs.iter().zip(low).zip(high) {
            stay_scalar();
            let word = rng.skipped(owed, -1).word_in_hand(used);
            (*low, *high) = (word as u32, (word >> 32) as u32);
        }
    }
}
