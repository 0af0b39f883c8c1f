//! `use`: scripts that share functions, dice and constants.

use crate::support::{DICE, Run, command, finish};

const HELPERS: &str = "let sides = 6\ndie attack = d(sides) + 1\nfn half(x) { x / 2 }\nfn inverse(x) { 1 / x }\n";

fn among(files: &[(&str, &str)], words: &[&str], input: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("helpers.dice", HELPERS)].iter().chain(files) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, text)).unwrap();
    }
    finish(command(DICE).current_dir(&folder).args(words), input.as_bytes())
}

fn run(files: &[(&str, &str)], script: &str) -> Run {
    among(&[files, &[("main.dice", script)]].concat(), &["main.dice"], "")
}

#[test]
fn functions_dice_and_constants_become_known() {
    assert_eq!(run(&[], "print(half(sides), E(attack))\nuse \"helpers.dice\"").success(), "3 9/2\n");
}

#[test]
fn a_used_file_builds_its_constants_and_shows_nothing() {
    let table = "let total = 0\nfor n in 1..4 { total += n }\nprint(total)\ncheck(total == 0)\nP(1 > 2)";
    let ran = run(&[("table.dice", table)], "use \"table.dice\"\nprint(total + 1)");
    assert_eq!((&*ran.out, &*ran.err, ran.status), ("11\n", "", Some(0)));
}

#[test]
fn a_path_starts_at_the_file_that_says_it_and_each_file_is_read_once() {
    let files = [
        ("lib/once.dice", "let answer = input(\"\")"),
        ("lib/a.dice", "use \"once.dice\"\nlet a = answer"),
        ("lib/deep/b.dice", "use \"../once.dice\"\nlet b = answer"),
        ("game/main.dice", "use \"../lib/a.dice\"\nuse \"./../lib/deep/b.dice\"\nprint(a, b, answer)"),
    ];
    let ran = among(&files, &["game/main.dice"], "first\nsecond\n");
    assert_eq!((&*ran.out, &*ran.err), ("first first first\n", ""));
}

#[test]
fn a_file_keeps_its_own_meaning_of_every_name() {
    let script = "use \"helpers.dice\"\nlet sides = 20\nprint(sides, E(attack))";
    assert_eq!(run(&[], script).success(), "20 9/2\n");
    run(&[], "use \"helpers.dice\"\nsides = 20").fails_with("a constant of another file");
    run(&[("a.dice", "fn f() { mine }")], "use \"a.dice\"\nlet mine = 1").fails_with("`mine` is not defined");
    let both = run(&[("a.dice", "let sides = 8")], "use \"helpers.dice\"\nuse \"a.dice\"\nprint(sides, E(attack))");
    assert!(both.out == "8 9/2\n" && both.err.contains("`sides` is also defined in helpers.dice"), "{both:?}");
}

#[test]
fn a_guess_at_the_encoding_of_a_script_is_told() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("old.dice"), b"let word = \"d\xe9j\xe0 vu \xe0 la fen\xeatre\"").unwrap();
    for words in [["run", "old.dice"], ["eval", "use \"old.dice\""]] {
        let ran = finish(command(DICE).current_dir(&folder).args(words), b"");
        assert!(ran.status == Some(0) && ran.err.matches("old.dice is not UTF-8").count() == 1, "{ran:?}");
    }
}

#[test]
fn a_circle_is_shown() {
    let files = [("a.dice", "use \"b.dice\""), ("b.dice", "use \"./a.dice\"")];
    run(&files, "use \"a.dice\"").fails_with("a circle: a.dice → b.dice → a.dice");
    run(&[], "use \"main.dice\"").fails_with("a circle: main.dice → main.dice");
}

#[test]
fn errors_name_the_right_file() {
    run(&[("a.dice", "\nlet x = (1")], "use \"a.dice\"").fails_with("a.dice:2:9");
    run(&[], "\nuse \"missing.dice\"").fails_with("main.dice:2:1");
    run(&[], "use \"helpers.dice\"\ninverse(0)").fails_with("helpers.dice:4:");
    run(&[], "use \"helpers.dice\"\ninverse(0)").fails_with("called on line 2 of main.dice");
    let waiting = run(&[("a.dice", "\nfn f() { ... }")], "use \"a.dice\"\ncheck(f() == 1)").success();
    assert!(waiting.contains("on line 2 of a.dice") && waiting.matches("0 of 1 right").count() == 1, "{waiting}");
}

#[test]
fn a_misplaced_use_is_explained_and_the_name_stays_free() {
    run(&[], "if true { use \"helpers.dice\" }").fails_with("top level");
    run(&[], "let n = 1\nuse \"part{n}.dice\"").fails_with("plain text");
    run(&[], "use helpers.dice").fails_with("use \"helpers.dice\"");
    assert_eq!(run(&[], "let use = 1\nuse += 1\nuse\nfn f(use) { use }\nf(3)").success(), "2\n3\n");
}

#[test]
fn at_the_prompt_a_failed_entry_leaves_the_names_as_they_were() {
    let entries = "let sides = 2\nuse \"helpers.dice\"; 1 / 0\nsides\nuse \"helpers.dice\"\n\
        let sides = 1 / 0\nsides\nlet sides = 3\nuse \"helpers.dice\"\nsides\nlet sides = 4\nE(attack) * 2\n";
    assert_eq!(among(&[], &["repl"], entries).success(), "2\n6\n6\n9\n");
}
