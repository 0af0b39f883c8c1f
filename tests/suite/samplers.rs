//! Seeded goodness-of-fit tests: every source and modifier against its formula.

use crate::support::{printed, script};

const TRIALS: f64 = 40_000.0;

/// Pearson's test of a block whose outcomes are whole numbers, failing one right sampler in three million.
#[track_caller]
fn fits(block: &str, outcomes: std::ops::RangeInclusive<i64>, chance: impl Fn(i64) -> f64) {
    let code = format!(
        "let d = trials {TRIALS} {{ {block} }}; for x in outcomes(d) {{ print(x, round(prob(d, x) * {TRIALS})) }}"
    );
    let pair =
        |line: &str| line.split_once(' ').map(|(outcome, count)| (outcome.parse().unwrap(), count.parse().unwrap()));
    let counts: std::collections::BTreeMap<i64, f64> = printed(1, &code).lines().filter_map(pair).collect();
    for outcome in counts.keys() {
        assert!(outcomes.contains(outcome) && chance(*outcome) > 0.0, "{block} gave the impossible {outcome}");
    }
    let total: f64 = outcomes.clone().map(&chance).sum();
    assert!((total - 1.0).abs() < 1e-6, "the formula for {block} adds up to {total}");
    // Neighbours are pooled until each cell expects enough.
    let mut cells = vec![(0.0, 0.0)];
    for outcome in outcomes {
        if cells.last().unwrap().1 >= 20.0 {
            cells.push((0.0, 0.0));
        }
        let cell = cells.last_mut().unwrap();
        *cell = (cell.0 + counts.get(&outcome).unwrap_or(&0.0), cell.1 + TRIALS * chance(outcome));
    }
    let statistic: f64 = cells.iter().map(|(seen, expected)| (seen - expected).powi(2) / expected.max(20.0)).sum();
    // Wilson and Hilferty's approximation, five deviations out.
    let freedom = (cells.len() as f64 - 1.0).max(1.0);
    let limit = freedom * (1.0 - 2.0 / (9.0 * freedom) + 5.0 * (2.0 / (9.0 * freedom)).sqrt()).powi(3);
    assert!(statistic < limit, "{block}: chi-squared is {statistic:.1} on {freedom} degrees of freedom");
}

#[track_caller]
fn is_uniform(block: &str, outcomes: std::ops::RangeInclusive<i64>) {
    let count = outcomes.clone().count() as f64;
    fits(block, outcomes, |_| 1.0 / count);
}

/// Against a count over every way that `dice` dice with these faces can fall, sorted from low to high.
#[track_caller]
fn fits_count(block: &str, dice: u32, faces: &[i64], result: impl Fn(&[i64]) -> i64) {
    let ways = faces.len().pow(dice);
    let fall = |way: usize| {
        let mut shown: Vec<i64> = (0..dice).map(|die| faces[way / faces.len().pow(die) % faces.len()]).collect();
        shown.sort();
        result(&shown)
    };
    let results: Vec<i64> = (0..ways).map(fall).collect();
    fits(block, -10..=60, |outcome| results.iter().filter(|&&result| result == outcome).count() as f64 / ways as f64);
}

fn ln_choose(n: f64, k: f64) -> f64 {
    libm::lgamma(n + 1.0) - libm::lgamma(k + 1.0) - libm::lgamma(n - k + 1.0)
}

fn binomial(n: f64, p: f64) -> impl Fn(i64) -> f64 {
    move |k| (ln_choose(n, k as f64) + k as f64 * p.ln() + (n - k as f64) * (-p).ln_1p()).exp()
}

fn poisson(mean: f64) -> impl Fn(i64) -> f64 {
    move |k| (k as f64 * mean.ln() - mean - libm::lgamma(k as f64 + 1.0)).exp()
}

/// For a block that gives `floor(4 * z)` of a standard normal z.
fn quarter_deviations(k: i64) -> f64 {
    let below = |k: i64| libm::erfc(-k as f64 / 4.0 / 2f64.sqrt()) / 2.0;
    below(k + 1) - below(k)
}

/// For a block that gives `floor(4 * x)` of an exponential x with rate 1.
fn quarter_lifetimes(k: i64) -> f64 {
    (-k as f64 / 4.0).exp() - (-(k + 1) as f64 / 4.0).exp()
}

const D6: &[i64] = &[1, 2, 3, 4, 5, 6];

fn sum(dice: &[i64]) -> i64 {
    dice.iter().sum()
}

#[test]
fn plain_dice() {
    is_uniform("d20", 1..=20);
    is_uniform("d%", 1..=100);
    is_uniform("rolls(3, d7)[2]", 1..=7);
    // Three quarters of the range of a word, where a biased method would be at its worst.
    is_uniform("d(3 * 2^61) % 3", 0..=2);
    is_uniform("(d(3 * 2^61) - 1) // 2^59", 0..=11);
    fits_count("3d6", 3, D6, sum);
    fits_count("(1 + 2)d(2 * 3)", 3, D6, sum);
    fits_count("4dF", 4, &[-1, 0, 1], sum);
    fits_count("3d([0, 0, 1, 5])", 3, &[0, 0, 1, 5], sum);
    fits_count("2d(exact { 2d2 })", 4, &[1, 2], sum);
    fits("1000d2 - 1000", 0..=1000, binomial(1000.0, 0.5));
}

#[test]
fn keeping_dropping_clamping_and_counting() {
    fits_count("4d6kh3", 4, D6, |dice| sum(&dice[1..]));
    fits_count("4d6kl2", 4, D6, |dice| sum(&dice[..2]));
    fits_count("4d6dl1", 4, D6, |dice| sum(&dice[1..]));
    fits_count("5d6dh1dl2", 5, D6, |dice| sum(&dice[2..4]));
    fits_count("2d6kh9", 2, D6, sum);
    fits_count("3d6min3", 3, &[3, 3, 3, 4, 5, 6], sum);
    fits_count("3d6max4", 3, &[1, 2, 3, 4, 4, 4], sum);
    fits("20d10cs>=8", 0..=20, binomial(20.0, 0.3));
}

#[test]
fn rerolling_and_exploding() {
    fits("d6ro<=2", 1..=6, |face| if face <= 2 { 2.0 / 36.0 } else { 8.0 / 36.0 });
    fits_count("3d6rr<3", 3, &[3, 4, 5, 6], sum);
    let exploded = |total: i64| if total % 6 == 0 { 0.0 } else { 6f64.powi(-(total as i32) / 6 - 1) };
    fits("d6!", 1..=120, exploded);
    fits("d6!!", 1..=120, exploded);
    let at_most = |total: i64| (1..=total).map(exploded).sum::<f64>();
    fits("2d6!!kh1", 1..=120, |total| at_most(total).powi(2) - at_most(total - 1).powi(2));
    // The extra dice stay apart, and the highest is a six if there are any.
    fits_count("2d6!kh1", 2, D6, |dice| dice[1]);
    fits("d10!>=2cs>=2", 0..=200, |hits| 0.9f64.powi(hits as i32) * 0.1);
}

#[test]
fn coins() {
    fits("count(coin, H)", 0..=1, binomial(1.0, 0.5));
    fits("count(flips(63), H)", 0..=63, binomial(63.0, 0.5));
    fits("count(flips(64), H)", 0..=64, binomial(64.0, 0.5));
    fits("count(flips(30, 0.2), H)", 0..=30, binomial(30.0, 0.2));
    is_uniform("find([HHH, HHT, HTH, HTT, THH, THT, TTH, TTT], flips(3))", 1..=8);
    fits("len(flip_until(HT))", 2..=60, |flips| (flips - 1) as f64 / 2f64.powi(flips as i32));
    fits("if race(HHT, THH) == HHT { 1 } else { 0 }", 0..=1, binomial(1.0, 0.25));
}

#[test]
fn choosing_and_drawing() {
    for (chance, real) in
        [("0.3", 0.3), ("sqrt(0.09)", 0.3), ("1/1000", 0.001), ("(10^30 + 1) / (3 * 10^30)", 1.0 / 3.0)]
    {
        fits(&format!("if chance({chance}) {{ 1 }} else {{ 0 }}"), 0..=1, binomial(1.0, real));
    }
    assert_eq!(
        printed(1, "print(outcomes(trials 9999 { [chance(0), chance(1), flips(1, 0), geometric(1)] }))"),
        "[[false, true, T, 1]]\n"
    );
    is_uniform("choose(5..11)", 5..=11);
    for weights in ["[1: 1, 2: 2, 3: 3, 4: 0]", "[1: 0.1, 2: 1/5, 3: 0.3]", "[1: 10^30, 2: 2 * 10^30, 3: 3 * 10^30]"] {
        fits(&format!("choose({weights})"), 1..=3, |outcome| outcome as f64 / 6.0);
    }
    is_uniform("fill(grid(1, 2, [0, ?]), d4)[1, 2]", 1..=4);
    is_uniform("find(sort(outcomes(exact { shuffle(1..4) })), shuffle(1..4))", 1..=24);
    // One case for each way of drawing: few of few, few of many, and most.
    for (size, drawn) in [(12, 2), (100, 10), (12, 9)] {
        let block = format!("let xs = draw(0..{size} - 1, {drawn}); (xs[-1] - xs[1]) % {size}");
        is_uniform(&block, 1..=size - 1);
        is_uniform(&format!("last(draw(1..{size}, {drawn}))"), 1..=size);
    }
    let hearts = |k: i64| (ln_choose(13.0, k as f64) + ln_choose(39.0, (5 - k) as f64) - ln_choose(52.0, 5.0)).exp();
    fits("count(draw(deck(), 5), c => suit(c) == \"hearts\")", 0..=5, hearts);
}

#[test]
fn counts() {
    fits("binomial(10, 0.3)", 0..=10, binomial(10.0, 0.3));
    fits("binomial(1000, 0.9)", 0..=1000, binomial(1000.0, 0.9));
    fits("binomial(10^15, 3e-15)", 0..=40, poisson(3.0));
    fits("binomial(10^15, 5e-14)", 0..=200, poisson(50.0));
    for (tries, chance) in [("10^15", "3e-13"), ("10^12", "3e-10"), ("3 * 10^7", "1e-5")] {
        fits(&format!("binomial({tries}, {chance})"), 0..=600, poisson(300.0));
    }
    fits("floor(4 * (binomial(10^15, 1/10) - 10^14) / sqrt(9e13))", -30..=30, quarter_deviations);
    is_uniform("binomial(10^15, 1/3) % 16", 0..=15);
    fits("10^15 - binomial(10^15, 1 - 3e-15)", 0..=40, poisson(3.0));
    fits("floor(4 * (binomial(10^14, 1/2) - 10^14 / 2) / (10^7 / 2))", -30..=30, quarter_deviations);
    fits("geometric(1/6)", 1..=200, |tries| (5.0f64 / 6.0).powi(tries as i32 - 1) / 6.0);
    for chance in ["1e-8", "1e-17", "1e-100"] {
        fits(&format!("floor(4 * geometric({chance}) * {chance})"), 0..=99, quarter_lifetimes);
        is_uniform(&format!("geometric({chance}) % 8"), 0..=7);
    }
    for mean in [0.001, 4.5, 300.0] {
        fits(&format!("poisson({mean})"), 0..=600, poisson(mean));
    }
    for (mean, deviation) in [("1e10", "1e5"), ("1e14", "1e7")] {
        fits(&format!("floor(4 * (poisson({mean}) - {mean}) / {deviation})"), -30..=30, quarter_deviations);
    }
    assert_eq!(printed(1, "print(poisson(0), binomial(0, 1/2), binomial(7, 1), binomial(7, 0))"), "0 0 7 0\n");
}

#[test]
fn reals() {
    is_uniform("floor(uniform(-5, 15))", -5..=14);
    is_uniform("floor(uniform(0, 1e-200) * 1e201)", 0..=9);
    fits("floor(4 * (normal(170, 8) - 170) / 8)", -30..=30, quarter_deviations);
    fits("floor(4 * normal(0, 1e100) / 1e100)", -30..=30, quarter_deviations);
    fits("floor(4 * exponential(1e-6) * 1e-6)", 0..=99, quarter_lifetimes);
    assert_eq!(printed(1, "print(normal(3, 0), uniform(2, 2))"), "3 2\n");
}

#[test]
fn neighbouring_trials_and_experiments_are_independent() {
    let rolls =
        |seed, code: &str| -> Vec<usize> { printed(seed, code).lines().map(|line| line.parse().unwrap()).collect() };
    let experiment = "let d = trials 20_000 { print(d6 - 1) }\n";
    let (both, other_seed) = (rolls(1, &experiment.repeat(2)), rolls(2, experiment));
    let (first, second) = both.split_at(20_000);
    for (name, partner) in [
        ("the next trial", &first[1..]),
        ("four trials on", &first[4..]),
        ("the next experiment", second),
        ("the next seed", &other_seed),
    ] {
        let mut pairs = [0.0; 36];
        first.iter().zip(partner).for_each(|(a, b)| pairs[6 * a + b] += 1.0);
        let expected = pairs.iter().sum::<f64>() / 36.0;
        let statistic: f64 = pairs.iter().map(|seen| (seen - expected).powi(2) / expected).sum();
        // Chi-squared on 35 degrees of freedom passes 90 about once in a million.
        assert!(statistic < 90.0, "a trial depends on {name}: {statistic}");
    }
}

#[test]
fn intervals_hold_the_truth_95_times_in_100() {
    for (interval, truth) in [
        ("trials 400 { d6 }, 6", "1/6"),
        ("trials 200 { chance(0.4) }", "0.4"),
        ("trials 50 { 2d6 }", "7"),
        ("trials 5 { normal(0, 1) }", "0"),
    ] {
        let code =
            format!("print(prob(trials 5_000 {{ let [low, high] = interval({interval}); low <= {truth} <= high }}))");
        let coverage: f64 = printed(1, &code).trim().parse().unwrap();
        assert!((0.935..0.965).contains(&coverage), "{interval} is covered {coverage} of the time");
    }
}

/// wyrand written from its definition, and Lemire's reduction on the quarters of every fourth word.
#[test]
fn a_seed_gives_the_published_generators_rolls() {
    let wyrand = |state: &mut u64| {
        *state = state.wrapping_add(0x2d35_8dcc_aa6c_78a5);
        let product = *state as u128 * (*state ^ 0x8bb8_4b93_962e_acc9) as u128;
        (product >> 64) as u64 ^ product as u64
    };
    let mut state = wyrand(&mut 1) & !3;
    let words = [(); 8].map(|()| wyrand(&mut state));
    let pieces = [words[0], words[4]].into_iter().flat_map(|word| [0, 16, 32, 48].map(|shift| word >> shift & 0xffff));
    let expected: Vec<u64> = pieces.map(|piece| ((piece * 100) >> 16) + 1).collect();
    assert_eq!(printed(1, "print(rolls(8, d100))"), format!("{expected:?}\n"));
}

#[test]
fn one_seed_is_pinned() {
    let code = "print(4d6kh3, d6!, flips(8), draw(deck(), 3), binomial(100, 0.3), geometric(0.1), poisson(40))
                print(uniform(0, 1), normal(0, 1), exponential(1), mean(trials 100_000 { 2d6 }))";
    insta::assert_snapshot!(printed(1, code));
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let code = "trials 300_000 { if d50000 == 1 { print(d1000) }; choose([$1, 1, 1.0, 2]) }
                trials 300 { mean(trials 500 { d6 }) > 3.5 }
                trials 9_000_000 { if d20000 == 1 { print(d1000) }; 1 / (d400000 - 1) > 0 }";
    let alone = script(&["--threads", "1"], code);
    assert!(alone.err.contains("in trial") && alone.out.lines().count() > 15, "{alone:?}");
    for threads in ["2", "7"] {
        assert_eq!(script(&["--threads", threads], code), alone);
    }
}
