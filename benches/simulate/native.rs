//! The six experiments in native Rust: the limit for one trial at a time.  Usage: native WORKLOAD TRIALS

/// xoshiro256++.
struct Rng([u64; 4]);

impl Rng {
    fn next(&mut self) -> u64 {
        let s = &mut self.0;
        let result = s[0].wrapping_add(s[3]).rotate_left(23).wrapping_add(s[0]);
        let shifted = s[1] << 17;
        s[2] ^= s[0];
        s[3] ^= s[1];
        s[1] ^= s[2];
        s[0] ^= s[3];
        s[2] ^= shifted;
        s[3] = s[3].rotate_left(45);
        result
    }

    /// Uniform on `0..n`, without bias (Lemire's method).
    fn below(&mut self, n: u64) -> u64 {
        loop {
            let wide = u128::from(self.next()) * u128::from(n);
            let low = wide as u64;
            if low >= n || low >= n.wrapping_neg() % n {
                return (wide >> 64) as u64;
            }
        }
    }

    fn d(&mut self, sides: u64) -> u64 {
        self.below(sides) + 1
    }
}

fn goblin(rng: &mut Rng) -> u64 {
    // Rolling the damage even on a miss is cheaper than an unpredictable branch.
    u64::from((rng.d(20) + 5 >= 15) & (rng.d(6) + rng.d(6) + 3 >= 7))
}

fn monopoly(rng: &mut Rng) -> u64 {
    let mut doubles = 0;
    while doubles < 3 && rng.d(6) == rng.d(6) {
        doubles += 1;
    }
    doubles
}

fn penney(rng: &mut Rng) -> u64 {
    let mut recent = rng.below(8); // three flips; 1 is heads
    while recent != 0b110 && recent != 0b011 {
        recent = (recent << 1 | rng.below(2)) & 0b111;
    }
    u64::from(recent == 0b110)
}

fn slots(rng: &mut Rng) -> u64 {
    let mut spins = 0;
    loop {
        let (left, middle, right) = (rng.d(3), rng.d(3), rng.d(3));
        spins += 1;
        if (left ^ middle) | (middle ^ right) == 0 {
            return spins;
        }
    }
}

fn birthday(rng: &mut Rng) -> u64 {
    let mut seen = [false; 365];
    u64::from((0..23).any(|_| std::mem::replace(&mut seen[rng.below(365) as usize], true)))
}

fn poker(rng: &mut Rng, deck: &mut [u8; 52]) -> u64 {
    let mut ranks = 0u16;
    for i in 0..5 {
        deck.swap(i, i + rng.below(52 - i as u64) as usize);
        ranks |= 1 << deck[i];
    }
    u64::from(ranks.count_ones() == 4)
}

fn mean(n: u64, mut trial: impl FnMut(&mut Rng) -> u64) -> f64 {
    let mut rng = Rng([0x910a_2dec_8902_5cc1, 0xbeeb_8da1_658e_ec67, 0xf893_a2ee_fb32_555e, 0x71c1_8690_ee42_c90b]);
    (0..n).map(|_| trial(&mut rng)).sum::<u64>() as f64 / n as f64
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let n = args[2].parse().expect("a number of trials");
    let mut deck = std::array::from_fn(|card| (card % 13) as u8);
    let estimate = match args[1].as_str() {
        "goblin" => mean(n, goblin),
        "monopoly" => mean(n, monopoly),
        "penney" => mean(n, penney),
        "slots" => mean(n, slots),
        "birthday" => mean(n, birthday),
        "poker" => mean(n, |rng| poker(rng, &mut deck)),
        other => panic!("no workload named {}", other),
    };
    println!("{estimate}");
}
