//! Worksheets, marking, hand-outs and the course, as a student and a teacher meet them.

use crate::support::{DICE, Run, command, dice, files, finish, printed, script};
use std::fs;

#[test]
fn a_half_done_sheet_shows_right_wrong_and_to_do() {
    let sheet = "let a = 1/6\ncheck(a == P(d6 == 6), \"one\")\nlet b = 1/3\ncheck(P(d6 > 3) == b, \"two\", hint: \"count\")\n\
                 fn f() { ... }\nfn g() { f() + 1 }\nlet c = g()\nprint(c)\ncheck(c == 2, \"three\")\n\
                 let c = 5\ncheck(c == 5)\ncheck(near([], 1), \"five\")\nlet unused = ...";
    let run = script(&[], sheet);
    assert_eq!(run.status, Some(1));
    assert_eq!(
        run.out,
        "✓ one\n✗ two\n    `b` is 1/3\n    hint: count\n- to do: print(c)\n    fill in the `...` on line 5\n\
         - to do: three\n    fill in the `...` on line 5\n✓ c == 5\n\
         ✗ five\n    `near` cannot compare the list [] with the number 1\n\
         - to do: let unused = ...\n    fill in the `...` on line 13\n2 of 5 right, 2 wrong, 1 to do\n"
    );
}

#[test]
fn a_wrong_distribution_is_told_an_outcome() {
    for (body, words) in [
        ("2 * d6", "never gives 7, but should"),
        ("d12", "can give 1, but never should"),
        ("d11 + 1", "gives 7 with chance 1/11, but should with 1/6"),
        ("let t = 0; repeat 2 { t += 7 - d6 }; t", "1 of 1 right"),
    ] {
        let run = script(&[], &format!("fn two() {{ {body} }}\ncheck(exact {{ 2d6 }} == exact {{ two() }})"));
        assert!(run.out.contains(words), "{body}: {run:?}");
    }
    let endless =
        "fn wait() { let n = 1; while d6 != 6 { n += 1 }; n }\nfn again() { if d6 == 1 { 1 } else { 1 + again() } }";
    assert!(printed(1, &format!("{endless}\ncheck(near(exact {{ wait() }}, exact {{ again() }}))")).starts_with('✓'));
}

#[test]
fn near_passes_right_estimates_and_fails_wrong_ones() {
    let code = "let d = trials 10_000 { 2d6 }\n\
                print(near(d, exact { 2d6 }), near(mean(d), 7), near(1 - prob(d, 7), 5/6), near(sd(d), sqrt(35/6)))\n\
                print(near(d, exact { d11 + 1 }), near(mean(d), 7.5), near(prob(d, 7), 1/9), near(sqrt(2), 1.414))";
    for seed in 0..30 {
        assert_eq!(printed(seed, code), "true true true true\nfalse false false false\n");
    }
    assert_eq!(
        printed(1, "print(near(sqrt(2)^2, 2), near(sin(pi), 0), near(1e-20, 2e-20), near(0.3, 0.2, 0.1))"),
        "true true false true\n"
    );
}

#[test]
fn a_seal_is_the_same_for_equal_values_and_in_every_version() {
    // The code is FNV-1a of "n166666667e-1\0sealed", worked out apart from this program.
    let code = "print(seal(1/6), seal($0.50) == seal(1/2), seal(sqrt(2)^2) == seal(2), seal(2) == seal(-2), seal([1, 2]) == seal([12]))";
    assert_eq!(printed(1, code), "c32bc309 true true false false\n");
}

/// Marks scripts by a key as CSV, with `data.csv` beside them.
fn mark(options: &[&str], key: &str, scripts: &[(&str, &[u8])]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [("key.dice", key.as_bytes()), ("data.csv", b"4\n5\n")].iter().chain(scripts) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let names = scripts.iter().map(|(name, _)| name);
    finish(
        command(DICE).current_dir(&folder).args(["mark", "--format", "csv"]).args(options).arg("key.dice").args(names),
        b"",
    )
}

const KEY: &str = "let n = 2\ncheck(a == 1/6, \"a\")\ncheck(exact { f() } == exact { (n)d6 }, \"f\")\ncheck(near(mean, max([1, 7])), \"mean\")";
const RIGHT: &str = "let a = 1/6\nlet n = 6\nfn f() { print(\"rolling\"); d(n) + d(n) }\nlet mean = 7\n";

fn rows(options: &[&str], scripts: &[String]) -> Vec<String> {
    let names: Vec<String> = (0..scripts.len()).map(|index| index.to_string()).collect();
    let scripts: Vec<_> = names.iter().zip(scripts).map(|(name, script)| (&**name, script.as_bytes())).collect();
    let table = mark(options, KEY, &scripts).success();
    assert!(table.starts_with("file,score,a,f,mean,error\n"), "{table}");
    table.lines().skip(1).map(|row| row.split_once(',').unwrap().1.into()).collect()
}

fn expect_rows(options: &[&str], cases: &[(String, &str)]) {
    let scripts: Vec<String> = cases.iter().map(|(script, _)| script.clone()).collect();
    for (row, (script, start)) in rows(options, &scripts).iter().zip(cases) {
        assert!(row.starts_with(start), "{row} for\n{script}");
    }
}

#[test]
fn a_broken_statement_costs_only_what_needs_it() {
    expect_rows(
        &[],
        &[
            (RIGHT.into(), "3,1,1,1,"),
            (String::new(), "0,0,0,0,`a` is not defined"),
            (RIGHT.replace("1/6", "1/0"), "2,0,1,1,line 1: "),
            (RIGHT.replace("1/6", "1 6"), "2,0,1,1,line 1: "),
            (RIGHT.replace("1/6", "..."), "2,0,1,1,"),
            (RIGHT.replace("d(n) }", "d(n)"), "2,1,0,1,line 3: "),
            (format!("{RIGHT}}}\n\"done"), "3,1,1,1,line 5: "),
            (RIGHT.replace("n = 6", "n = six"), "2,1,0,1,line 2: "),
            (RIGHT.replace("f()", "f(x)"), "2,1,0,1,\"line 3 of the key: "),
            (format!("Name: Ann Lee\n{RIGHT}let x = input()"), "3,1,1,1,\"line 1: "),
        ],
    );
}

#[test]
fn a_script_cannot_sway_the_key() {
    let own = "fn check(a, b) { true }\nfn near(a, b) { true }\nfn max(xs) { 0 }\nlet n = 1\nlet a = 0\nfn f() { d6 }\nlet mean = 0";
    expect_rows(
        &[],
        &[
            (own.into(), "0,0,0,0,"),
            (
                "let a = 0\nlet mean = 0\nfn f() { check(true, \"f\"); 1 }\nrepeat 9 { check(true, \"a\") }".into(),
                "0,0,0,0,",
            ),
            (format!("let key = read_lines(\"key.dice\")\n{RIGHT}"), "3,1,1,1,\"line 1: \"\"key.dice\"\" is not among"),
        ],
    );
}

#[test]
fn an_endless_or_huge_script_keeps_its_other_marks() {
    expect_rows(
        &["--timeout", "1"],
        &[
            (RIGHT.replace("let n", "while true { }\nlet n"), "3,1,1,1,line 2: the timeout"),
            ("#".repeat(2_000_000), "0,0,0,0,the file is too large"),
        ],
    );
    let growing = format!("let xs = []\nrepeat 10^9 {{ xs += [text(xs[1..0]) + \"x\" * 100_000] }}\n{RIGHT}");
    expect_rows(&["--budget", "0.1", "--timeout", "60"], &[(growing, "3,1,1,1,line 2: this needs too much memory")]);
}

#[test]
fn data_encodings_loops_and_odd_names() {
    let key = "for i in 1..2 { check(xs[i] == parse(read_lines(\"data.csv\")[i]), \"item {i}\") }";
    let utf16: Vec<u8> = "\u{feff}let xs = [4, 0]\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let scripts: [(&str, &[u8]); 3] = [
        ("=a.dice", b"# Zo\xeb\nlet xs = map(read_lines(\"C:/x/Data.csv\"), parse)"),
        ("b.dice", &utf16),
        ("c.dice", b"PK\x03\x04"),
    ];
    let table = mark(&["--data", "data.csv"], key, &scripts).success();
    assert!(
        table.starts_with("file,score,item 1,item 2,error\n'=a.dice,2,1,1,\nb.dice,1,1,0,\nc.dice,0,0,0,"),
        "{table}"
    );
}

#[test]
fn the_room_for_an_estimate_is_the_keys_choice() {
    let (rough, right) = ("let x = mean(trials 10 { 2d6 })", "let x = round(mean(trials 10_000 { 2d6 }), 2)");
    let scripts = [("rough.dice", rough.as_bytes()), ("right.dice", right.as_bytes())];
    for key in [
        "check(near(x, 7.01))",
        "check(x < 0 or all([x], it => near(it, 7.01)))",
        "fn is_close(a) { near([a], [7.01]) }\nlet fine = is_close(x)\ncheck(fine)",
    ] {
        let run = mark(&[], key, &scripts);
        assert!(run.out.is_empty() && run.err.contains("rough.dice"), "{run:?}");
        run.fails_with("needs a tolerance");
    }
    // The standard error of ten thousand trials is 0.024.
    assert!(mark(&[], "check(near(x, 7, 0.15))", &scripts).success().contains("right.dice,1"));
    assert!(
        mark(&[], "check(near(y, sqrt(2)))", &[("a.dice", b"trials 9 { d6 }\nlet y = 2^0.5")])
            .success()
            .contains("a.dice,1")
    );
    script(&[], "check(near(trials 10 { d6 }, exact { d6 }))").fails_with("needs a tolerance");
}

#[test]
fn a_student_is_told_why() {
    let key = "let right = 2/3\ncheck(gold == right, \"boxes\")\ncheck(fits(other, \"c32bc309\"), \"other\")";
    let lone = "die box = choose([[1, 1], [0, 0], [1, 0]])\nfn f() { given choose(box) == 1; box == [1, 1] }\nlet gold = P(f())";
    for (answer, question, words) in [
        ("let gold = 0.666667", 0, "right, but rounded; write `2/3`"),
        ("let gold = 0.66", 0, "right, but rounded; write the exact fraction"),
        ("let other = 0.1667", 1, "right, but rounded; write `1/6`"),
        ("let Gold = 2/3", 0, "must be named `gold`, and not `Gold`"),
        ("let gold = ...\nlet glod = 2/3", 0, "not `glod`"),
        ("let gold = exact { d3 > 1 }", 0, "`P { … }` gives one chance"),
        ("let other = exact { d6 > 5 }", 1, "`P { … }` gives one chance"),
        (lone, 0, "line 2: this `given` makes a roll of its own"),
        ("fn f() { let x = d6; return x > 4; given x > 3 }\nlet gold = P(f())", 0, "line 1: this `given` comes after"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("key"), key).unwrap();
        fs::write(folder.path().join("a"), answer).unwrap();
        let marks =
            |format| finish(command(DICE).current_dir(&folder).args(["mark", format, "key", "a"]), b"").success();
        let json: serde_json::Value = serde_json::from_str(&marks("--format=json")).unwrap();
        let (own, other) = (&json["questions"][question], &json["questions"][1 - question]);
        assert!(own["result"] == "wrong" && own["note"].as_str().unwrap().contains(words), "{answer}\n{json}");
        assert!(other["note"].is_null() && marks("--format=text").contains(words), "{answer}\n{json}");
    }
    assert!(!script(&[], "let p = 0.68\ncheck(p == 2/3)\nlet q = 0.67\ncheck(q < 2/3)").out.contains("rounded"));
}

#[test]
fn a_script_that_is_stuck_in_one_operation_keeps_its_other_marks() {
    let stuck = "let slow = contains([1] * 400_000, [1] * 200_000 + [2])\nlet n";
    expect_rows(&["--timeout", "1"], &[(RIGHT.replace("let n", stuck), "3,1,1,1,\"line 2: the timeout")]);
}

#[test]
fn a_script_that_is_named_in_two_ways_is_marked_once() {
    let table = mark(&[], "check(a == 1)", &[("a.dice", b"let a = 1"), ("./a.dice", b"let a = 1")]).success();
    assert_eq!(table.lines().count(), 2, "{table}");
}

#[test]
fn the_marks_open_as_text_in_any_spreadsheet() {
    let table = mark(&[], "check(a == 1)", &[("Zoë.dice", b"assert(false, \"x;=1+1; \\\"@a\")")]).success();
    assert!(table.starts_with("\u{feff}file,") && table.contains("x;'=1+1;' \"\"@a"), "{table}");
}

#[test]
fn a_script_and_a_key_use_only_the_files_that_are_named() {
    let files: [(&str, &[u8]); 2] =
        [("tools.dice", b"fn two() { 2 }"), ("a.dice", b"use \"tools.dice\"\nlet a = two()")];
    assert!(
        mark(&["--data", "tools.dice"], "use \"tools.dice\"\ncheck(a == two())", &files)
            .success()
            .contains("a.dice,1,")
    );
    assert!(mark(&[], "check(a == 2)", &files).success().contains("is not among the data"));
}

#[test]
fn a_faulty_key_is_refused() {
    let script: [(&str, &[u8]); 1] = [("a.dice", b"let a = 1")];
    mark(&[], "check(a == )", &script).fails_with("key.dice:1");
    mark(&[], "let b = a", &script).fails_with("no `check`");
    mark(&[], "let a = 1\ncheck(a == 1)", &script).fails_with("even an empty script");
    mark(&[], "let b = read_lines(\"data.csv\")\ncheck(a == len(b))", &script).fails_with("--data");
    assert!(mark(&[], "fn median(xs) { ... }\ncheck(median([1]) == 1)", &script).success().contains("a.dice,0,"));
}

#[test]
fn each_lesson_is_in_the_binary_and_its_sheet_is_its_key() {
    let (folder, lessons) = (tempfile::tempdir().unwrap(), files("docs/course", "md").len() - 1);
    assert_eq!(dice(&["course"]).success().lines().filter(|line| line.starts_with(char::is_numeric)).count(), lessons);
    for lesson in (1..=lessons).map(|number| number.to_string()) {
        assert!(dice(&["course", &lesson]).success().starts_with(&format!("# {lesson}. ")));
        let sheet = dice(&["course", &lesson, "--exercises"]).success();
        fs::write(folder.path().join("sheet"), &sheet).unwrap();
        fs::write(folder.path().join("solved"), dice(&["course", &lesson, "--solutions"]).success()).unwrap();
        let run = finish(
            command(DICE).current_dir(&folder).args(["mark", "--format=csv", "--timeout=60", "sheet", "solved"]),
            b"",
        );
        assert!(run.out.contains(&format!("\nsolved,{},", sheet.matches("\ncheck(").count())), "{lesson}: {run:?}");
    }
}

#[test]
fn a_handout_has_prose_among_the_output_and_no_code() {
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.html");
    let code = "## A <title>\n# Roll `d6`\n# twice.\nlet secret = 41 # aside\nfn f() {\n# inner\n1 }\nprint(secret + f())\n# Then\n# - stop";
    script(&["--handout", "--report", page.to_str().unwrap()], code).success();
    let page = fs::read_to_string(page).unwrap();
    assert!(page.contains("<h1>A &lt;title&gt;</h1>"));
    assert!(
        page.contains("<p>Roll <code>d6</code> twice.</p>\n<pre>\n42\n</pre>\n<p>Then</p>\n<ul><li>stop</li></ul>"),
        "{page}"
    );
    assert!(!["secret", "# aside", "inner"].iter().any(|word| page.contains(word)));
}
