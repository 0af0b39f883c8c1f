//! The random generator: Wang Yi's wyrand. Its state is one word that only counts, so that thousands of trials can
//! each keep a stream of their own in a column, and skip ahead in it. Of `rand`'s generators only SplitMix64 allows
//! that, and it is too slow: see `docs/performance.md`.
//!
//! A small die takes a *piece*, which is a quarter of a word. The state takes one of wyrand's steps for each piece, so
//! its last two bits tell how many pieces of the word are used, and the words are every fourth one of wyrand's.

use std::convert::Infallible;

pub const PIECES: u64 = 4;
const WYRAND_STEP: u64 = 0x2d35_8dcc_aa6c_78a5;
const WYRAND_MIX: u64 = 0x8bb8_4b93_962e_acc9;

/// The upper and the lower word of a product. WebAssembly has no instruction for it, and the compiler's stand-in is a
/// call that takes several times as long as this.
#[inline(always)]
fn product_by_halves(a: u64, b: u64) -> (u64, u64) {
    let low = |word: u64| word & u32::MAX as u64;
    let lowest = low(a) * low(b);
    let first = (a >> 32) * low(b) + (lowest >> 32);
    let second = low(a) * (b >> 32) + low(first);
    ((a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), second << 32 | low(lowest))
}

#[inline(always)]
fn product(a: u64, b: u64) -> (u64, u64) {
    let wide = || a as u128 * b as u128;
    if cfg!(target_arch = "wasm32") { product_by_halves(a, b) } else { ((wide() >> 64) as u64, wide() as u64) }
}

/// What wyrand gives next from this state.
#[inline(always)]
fn wyrand(state: u64) -> u64 {
    let next = state.wrapping_add(WYRAND_STEP);
    let (high, low) = product(next, next ^ WYRAND_MIX);
    high ^ low
}

/// A piece as a face of a die, from 0, by Lemire's method. It is unfair if the second is below `unfair_pieces`.
#[inline(always)]
pub fn face_of(piece: u16, sides: u16) -> (u16, u16) {
    (((piece as u32 * sides as u32) >> 16) as u16, piece.wrapping_mul(sides))
}

#[inline(always)]
pub fn unfair_pieces(sides: u16) -> u16 {
    sides.wrapping_neg() % sides
}

#[derive(Clone, Copy, PartialEq)]
pub struct Rng(u64);

impl Rng {
    /// The stream of one trial, so that trials can run in any order and on any thread. It starts at a random place
    /// in the generator's one cycle: trial i takes word i of the experiment's own stream as its state.
    #[inline(always)]
    pub fn for_trial(experiment: u64, trial: u64) -> Rng {
        Rng(wyrand(experiment.wrapping_add(trial.wrapping_mul(WYRAND_STEP))) & !(PIECES - 1))
    }

    /// How many pieces of the word in hand are used.
    #[inline(always)]
    pub fn used(self) -> u64 {
        self.0 % PIECES
    }

    /// The word in hand, of which so many pieces are used.
    #[inline(always)]
    pub fn word_in_hand(self, used: u64) -> u64 {
        wyrand(self.0.wrapping_sub(used.wrapping_mul(WYRAND_STEP)))
    }

    /// So many pieces on, if `mask` is all ones, and where it is if that is 0.
    #[inline(always)]
    pub fn skipped(self, pieces: u64, mask: i32) -> Rng {
        Rng(self.0.wrapping_add(pieces.wrapping_mul(WYRAND_STEP) & mask as u64))
    }

    #[inline(always)]
    pub fn word(&mut self) -> u64 {
        let fresh = self.skipped(self.0.wrapping_neg() % PIECES, -1);
        // The mask changes nothing, but shows the compiler that a further word needs no skipping.
        *self = Rng(fresh.skipped(PIECES, -1).0 & !(PIECES - 1));
        fresh.word_in_hand(0)
    }

    /// Uniform from 0 up to `sides`. An unfair piece is made good from a stream of its own, so that every die takes one.
    #[inline(always)]
    pub fn face(&mut self, sides: u16) -> u16 {
        let (before, used) = (*self, self.used());
        *self = before.skipped(1, -1);
        match face_of((before.word_in_hand(used) >> (16 * used)) as u16, sides) {
            (_, rest) if rest < sides && rest < unfair_pieces(sides) => before.spare_face(sides),
            (face, _) => face,
        }
    }

    #[cold]
    fn spare_face(self, sides: u16) -> u16 {
        Rng::for_trial(self.0, 0).scaled(sides.into()) as u16
    }

    /// A word, scaled to the range from 0 up to `bound`.
    #[inline(always)]
    pub fn scaled(&mut self, bound: u32) -> u64 {
        product(self.word(), bound.into()).0
    }

    /// Moves on if `mask` is all ones, and stays if it is 0.
    #[inline(always)]
    pub fn advance_to(&mut self, next: Rng, mask: i32) {
        self.0 = self.0.wrapping_add(next.0.wrapping_sub(self.0) & mask as u64);
    }
}

impl rand::TryRng for Rng {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.word() >> 32) as u32)
    }

    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.word())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

#[cfg(test)]
mod tests {
    use super::{Rng, face_of, product, product_by_halves, unfair_pieces};
    use std::io::{BufWriter, Write};
    use std::process::{Command, Stdio};

    /// The first and the fifth word from this seed, by wyrand's definition worked out in Python.
    #[test]
    fn the_words_are_every_fourth_of_wyrand() {
        let mut rng = Rng(2028);
        assert_eq!([rng.word(), rng.word()], [0x5867e6f551ab7d1b, 0x17803b7aac9c59a8]);
    }

    #[test]
    fn a_browser_gets_the_same_words() {
        assert!((0..10_000u64).map(|n| n.pow(4)).all(|a| product(a, !a) == product_by_halves(a, !a)));
    }

    #[test]
    fn no_bit_is_used_twice() {
        let (mut by_words, mut mixed) = (Rng(2028), Rng(2028));
        let words = [(); 3].map(|()| by_words.word());
        let bytes = [(); 5].map(|()| mixed.face(256) as u8);
        assert_eq!(bytes, [(0, 1), (0, 3), (0, 5), (0, 7), (1, 1)].map(|(word, byte)| words[word].to_le_bytes()[byte]));
        assert_eq!(mixed.word(), words[2]);
    }

    #[test]
    fn each_face_has_as_many_fair_pieces() {
        for sides in [1, 2, 3, 6, 20, 365, 1_000] {
            let mut pieces = vec![0; sides as usize];
            let fair =
                (0..=u16::MAX).map(|piece| face_of(piece, sides)).filter(|&(_, rest)| rest >= unfair_pieces(sides));
            fair.for_each(|(face, _)| pieces[face as usize] += 1);
            assert!(pieces.iter().all(|&count| count == 65_536 / sides as u32), "d{sides}");
        }
    }

    /// Feeds the first few words of one trial after another to a battery of tests, as a simulation would use them.
    #[test]
    #[ignore = "needs dieharder, and takes many minutes"]
    #[expect(clippy::disallowed_methods, reason = "the run is asked for by hand")]
    fn neighbouring_trials_pass_dieharder() {
        let options = std::env::var("DIEHARDER").unwrap_or("-a".into());
        for words in [1, 8] {
            let mut command = Command::new("dieharder");
            let mut battery = command
                .args(["-g", "200"])
                .args(options.split(' '))
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let mut input = BufWriter::new(battery.stdin.take().unwrap());
            let stream = (0..)
                .map(|trial| Rng::for_trial(1, trial))
                .flat_map(move |mut rng| (0..words).map(move |_| rng.word()));
            // The battery closes its input when it has had enough.
            std::thread::spawn(move || stream.into_iter().try_for_each(|word| input.write_all(&word.to_le_bytes())));
            let report = String::from_utf8(battery.wait_with_output().unwrap().stdout).unwrap();
            assert!(report.contains("PASSED") && !report.contains("FAILED"), "{report}");
        }
    }
}
