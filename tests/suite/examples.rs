//! Every example runs, and gives the answers that the mathematics does.

use crate::support::{DICE, command, dice, files, finish};

/// Each example, what follows its name on the command line, and what its output holds.
const EXPECTED: &[(&str, &[&str], &[&str])] = &[
    ("ability_scores", &[], &["10.5", "12.2446"]),
    ("birthdays", &[], &["50.73%"]),
    // 2/pi, and 2/pi × (2 - sqrt(3) + pi/3).
    ("buffons_needle", &[], &["exactly 0.636619772368,", "0.837248420558"]),
    ("class_survey", &[], &["the gap is 4.33 cm", "Heights by class"]),
    ("craps", &[], &["244/495", "-$14/99"]),
    ("gamblers_ruin", &[], &["10.84%", "$20 at a time: 47.37%"]),
    ("goblin", &[], &["100,000 trials", "121/240", "from 6 to 25", "from 7 to 16", "from 8 to 48"]),
    ("high_score", &["examples/data/scores.csv"], &["Hopper, Grace won with 97"]),
    ("large_numbers", &[], &["7/2", "10,000 trials"]),
    ("lists", &[], &["[1, 2, 3]", "192", "pattern? true", "5]? false"]),
    ("medical_test", &[], &["19/118"]),
    ("monopoly", &[], &["5/6", "5/36", "5/216", "1/216"]),
    ("monty_hall", &[], &["true: 2/3"]),
    ("palindrome", &[], &["is a palindrome"]),
    ("penney", &[], &["25.00%  1/4", "THH   7/8  3/4  1/2  1/2    -  1/2  1/3  3/5"]),
    ("poker_hands", &[], &["1277/649740", "6/4165", "352/833", "5/1274", "1/64974", "88/4165", "198/4165"]),
    ("rectangles", &[], &["<svg", "<rect", "exactly 1/5", "</svg>"]),
    ("scratch_card", &["examples/data/cards.txt"], &["$1 $10 $50\n$100\nNo Prizes Possible\n"]),
    ("scratch_odds", &[], &["7/10", "$6.10", "21858971/476914910"]),
    ("slot_machine", &[], &["win: 1/9", "$61/27", "9 exactly"]),
    // The belief is beta(8, 4).
    ("unknown_coin", &[], &["head: 2/3", "227/256", "from 0.390 to 0.891"]),
    // The sword hits 16 with 12 faces of 20, for 8.5, and one of those adds 4.5.
    ("weapons", &[], &[" 5.325 "]),
];

#[test]
fn every_example_gives_its_answers() {
    let names: Vec<_> = files("examples", "dice")
        .iter()
        .filter(|path| path.parent().unwrap().ends_with("examples"))
        .map(|path| path.file_stem().unwrap().to_string_lossy().into_owned())
        .collect();
    assert_eq!(names, EXPECTED.iter().map(|(name, ..)| *name).collect::<Vec<_>>());
    for (name, arguments, answers) in EXPECTED {
        let path = format!("examples/{name}.dice");
        let run = finish(
            command(DICE).args(["run", "--seed", "1", &path]).args(*arguments),
            b"Was it a car, or a cat I saw?\n",
        );
        assert!(!run.err.contains("Warning"), "{}", run.err);
        let output = run.success();
        answers.iter().for_each(|answer| assert!(output.contains(answer), "{name} lacks {answer:?}:\n{output}"));
        assert_eq!(dice(&["examples", name]).success(), std::fs::read_to_string(path).unwrap());
    }
}
