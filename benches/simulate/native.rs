//! The experiments here and in `natural/`, in native Rust.  Usage: native WORKLOAD TRIALS

use std::collections::HashMap;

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

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }

    /// The ranks of a shuffled deck.
    fn pile(&mut self) -> Vec<u8> {
        let mut pile: Vec<u8> = (0..52).map(|card| card / 4 + 2).collect();
        (1..52).for_each(|place| pile.swap(place, self.below(place as u64 + 1) as usize));
        pile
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

fn rising(rng: &mut Rng) -> u64 {
    let mut seen = Vec::new();
    while !matches!(seen[..], [.., a, b, c] if a < b && b < c) {
        seen.push(rng.d(6));
    }
    seen.len() as u64
}

fn album(rng: &mut Rng) -> u64 {
    let mut album = HashMap::new();
    while album.len() < 12 {
        *album.entry(rng.d(12)).or_insert(0) += 1;
    }
    album.into_values().max().unwrap_or(0)
}

fn ace(rng: &mut Rng) -> u64 {
    let (mut pile, mut turned) = (rng.pile(), Vec::new());
    while turned.last() != Some(&14) {
        turned.extend(pile.pop());
    }
    turned.len() as u64
}

fn family(rng: &mut Rng) -> u64 {
    1 + (0..rng.pick(&[0, 0, 1, 1, 2])).map(|_| family(rng)).sum::<u64>()
}

fn monkey(rng: &mut Rng) -> u64 {
    let typed: String = (0..30).map(|_| rng.pick(&['A', 'C', 'G', 'T'])).collect();
    u64::from(typed.contains("GAT"))
}

fn snap(rng: &mut Rng) -> u64 {
    rng.pile().into_iter().zip(rng.pile()).filter(|(mine, yours)| mine == yours).count() as u64
}

fn wander(rng: &mut Rng) -> u64 {
    let (mut x, mut y, mut visits) = (0, 0, HashMap::from([((0, 0), 1)]));
    for _ in 0..30 {
        match rng.pick(&["north", "south", "east", "west"]) {
            "north" => y += 1,
            "south" => y -= 1,
            "east" => x += 1,
            _ => x -= 1,
        }
        *visits.entry((x, y)).or_insert(0) += 1;
    }
    visits.len() as u64
}

fn socks(rng: &mut Rng) -> u64 {
    let (mut drawer, mut taken): (Vec<u8>, _) = ((1..=10).chain(1..=10).collect(), Vec::new());
    loop {
        let sock = drawer.remove(rng.below(drawer.len() as u64) as usize);
        if taken.contains(&sock) {
            return taken.len() as u64 + 1;
        }
        taken.push(sock);
    }
}

fn word(rng: &mut Rng) -> u64 {
    let mut typed = String::new();
    while !typed.ends_with("abab") {
        typed += rng.pick(&["a", "b"]);
    }
    typed.len() as u64
}

fn votes(rng: &mut Rng) -> u64 {
    let names = ["Red", "Green", "Blue"];
    let mut tally = HashMap::from(names.map(|name| (name, 0)));
    (0..40).for_each(|_| *tally.entry(rng.pick(&names)).or_insert(0) += 1);
    tally["Red"]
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
        "rising" => mean(n, rising),
        "album" => mean(n, album),
        "ace" => mean(n, ace),
        "family" => mean(n, family),
        "monkey" => mean(n, monkey),
        "snap" => mean(n, snap),
        "wander" => mean(n, wander),
        "socks" => mean(n, socks),
        "word" => mean(n, word),
        "votes" => mean(n, votes),
        other => panic!("no workload named {}", other),
    };
    println!("{estimate}");
}
