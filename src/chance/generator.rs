//! The random generator: wyrand, from the crate `fastrand`. Its state is one word, so that thousands of trials can
//! each keep a stream of their own in a column.

use std::convert::Infallible;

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

#[derive(Clone, Copy, PartialEq)]
pub struct Rng(u64);

impl Rng {
    /// The stream of one trial, so that trials can run in any order and on any thread. It starts at a random place
    /// in the generator's one cycle of 2^64 words: trial i takes word i of the experiment's own stream as its state.
    #[inline(always)]
    pub fn for_trial(experiment: u64, trial: u64) -> Rng {
        Rng(Rng(experiment.wrapping_add(trial.wrapping_mul(WYRAND_STEP))).word())
    }

    #[inline(always)]
    pub fn word(&mut self) -> u64 {
        if cfg!(target_arch = "wasm32") {
            return self.word_by_halves();
        }
        let mut wyrand = fastrand::Rng::with_seed(self.0);
        let word = wyrand.u64(..);
        self.0 = wyrand.get_seed();
        word
    }

    #[inline(always)]
    fn word_by_halves(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(WYRAND_STEP);
        let (high, low) = product_by_halves(self.0, self.0 ^ WYRAND_MIX);
        high ^ low
    }

    /// A word, scaled to the range from 0 up to `bound`.
    #[inline(always)]
    pub fn scaled(&mut self, bound: u32) -> u64 {
        let (word, bound) = (self.word(), u64::from(bound));
        if cfg!(target_arch = "wasm32") {
            product_by_halves(word, bound).0
        } else {
            ((word as u128 * bound as u128) >> 64) as u64
        }
    }

    /// Moves on if `mask` is all ones, and stays if it is 0. After one word, that comes to a single masked addition.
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
    use super::Rng;
    use std::io::{BufWriter, Write};
    use std::process::{Command, Stdio};

    /// If `fastrand` took another step, the trials of an experiment would no longer start from one stream's words.
    #[test]
    fn trials_start_from_the_words_of_one_stream() {
        let mut stream = Rng(2026);
        assert!((0..100).all(|trial| Rng::for_trial(2026, trial) == Rng(stream.word())));
    }

    #[test]
    fn a_browser_gets_the_same_words() {
        let (mut wide, mut narrow) = (Rng(2026), Rng(2026));
        assert!((0..10_000).all(|_| wide.word() == narrow.word_by_halves()));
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
