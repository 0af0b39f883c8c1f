//! The look of each kind of output, and the fields of those that programs read.

use crate::support::{DICE, command, dice, finish, script};
use serde_json::{Value as Json, json};
use unicode_width::UnicodeWidthStr;

const TABLES: &str = r#"
exact { 2d6 }
trials 1000 { let x = d6; given x > 2; x }
show(trials 10_000 { d4 * $5 }, exact { d4 * $5 })
show(map(1..5, n => named(exact { (n)d2 }, "{n}d2")))
exact { d6! }
exact { 100d6 }
trials 2000 { normal(170, 8) }
exact { choose(["点数": 1, "été": 2, "a very long name that cannot possibly fit in its column of the table": 1]) }
exact { fill(grid(2, 2, [1, ?, 3, 40]), d2) }
exact { 20d6 == 120 }
"#;

const CHARTS: &str = "
plot(exact { 3d6 })
plot(trials 1000 { 2d6 }, exact { 2d6 })
plot(exact { 3d6 }, exact { d20 }, exact { 2d10 })
plot(running_mean(rolls(300, d6)), 7/2)
plot([\"squares\": map(1..10, n => n * n), \"tens\": map(1..10, n => 10 * n)])
plot(rolls(100, [uniform(0, 1), normal(0, 1)]))
";

const TREES: &str = r#"
tree { let ill = chance(0.01); let positive = if ill { chance(0.95) } else { chance(0.05) }; given positive; ill }
tree { count(draw(["red", "red", "blue"], 2), "red") }
tree { let flips = 1; while coin == T { flips += 1 }; flips > 2 }
tree { d100 > 50 }
"#;

fn at_width(columns: usize, options: &[&str], code: &str) -> String {
    let mut command = command(DICE);
    let output = finish(
        command.env("COLUMNS", columns.to_string()).args(["--seed", "1"]).args(options).args(["eval", code]),
        b"",
    )
    .success();
    let widest = output.lines().max_by_key(|line| line.width()).unwrap();
    assert!(widest.width() <= columns, "wider than {columns}:\n{widest}");
    output
}

#[test]
fn tables() {
    insta::assert_snapshot!(at_width(80, &[], TABLES));
}

#[test]
fn narrow_ascii() {
    let output = at_width(60, &["--ascii"], &[&TABLES.replace(['点', '数', 'é'], "e"), CHARTS, TREES].concat());
    assert!(output.is_ascii());
    insta::assert_snapshot!(output);
}

#[test]
fn charts() {
    insta::assert_snapshot!(at_width(72, &[], CHARTS));
}

#[test]
fn trees() {
    insta::assert_snapshot!(at_width(80, &[], TREES));
}

#[test]
fn values_and_rolls() {
    let shown = script(
        &[],
        "121/240; 7/2; $61/27; sqrt(2); decimal(2/3); 0.25; \"text\"; [\"text\", ?, card(\"QH\")]; none; grid(2, 2, [1, 200, 30, 4])",
    );
    let rolled = dice(&[
        "roll",
        "--seed",
        "3",
        "4d6kh3 + 2",
        "3d4!",
        "3d4!!",
        "4d4ro1",
        "4d4min3",
        "5d10cs>=6",
        "4dF",
        "(d4)d6",
        "3d20dh1dl1",
    ]);
    insta::assert_snapshot!(shown.success() + &rolled.success());
}

#[test]
fn colour_is_only_for_terminals_unless_asked_for() {
    let code = "tree { let x = d2; given x == 1; x }; exact { d2 }";
    assert!(!script(&[], code).success().contains('\x1b'));
    insta::assert_snapshot!(script(&["--color", "always"], code).success().replace('\x1b', "␛"));
}

fn objects(code: &str) -> Vec<Json> {
    script(&["--format", "json"], code).success().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn json_fields() {
    let found = objects(r#"print("a \"b\"\n"); 11/20; exact { d2 }; trials 1000 { d2 == 1 }; exact { d6! }"#);
    assert_eq!(found[0], json!({"type": "text", "text": "a \"b\"\n"}));
    assert_eq!(found[1], json!({"type": "value", "text": "11/20", "number": 0.55}));
    let outcomes = [1, 2].map(|value| json!({"value": value, "probability": 0.5, "fraction": "1/2"}));
    assert_eq!(
        found[2],
        json!({"type": "distribution", "name": "d2", "method": "exact", "mean": 1.5, "unexplored": 0.0, "outcomes": outcomes})
    );
    let (simulated, hit) = (&found[3], &found[3]["outcomes"][1]);
    assert_eq!(
        [&simulated["method"], &simulated["trials"], &simulated["kept"], &hit["value"]],
        [&json!("trials"), &json!(1000), &json!(1000), &json!(true)]
    );
    let [count, low, estimate, high] =
        ["count", "low", "probability", "high"].map(|field| hit[field].as_f64().unwrap());
    assert!(estimate == count / 1000.0 && (high - low - 0.0619).abs() < 0.001 && low < estimate && estimate < high);
    assert!((1e-300..1e-15).contains(&found[4]["unexplored"].as_f64().unwrap()));
}

#[test]
fn json_of_trees_and_charts() {
    let code =
        "tree { let x = d2; given x == 1; [x, H] }; plot([3, 4]); plot([[1, 2]]); exact { choose([$1.50, 1/3]) }";
    insta::assert_snapshot!(script(&["--format", "json"], code).success());
}

#[test]
fn csv_is_one_table_and_never_a_formula() {
    let run = script(
        &["--format", "csv"],
        r#"print("hello"); exact { -d2 }; named(exact { choose(["=1+1", "a,\"b"]) }, "@x"); trials 10 { d1 }"#,
    );
    assert_eq!(run.err, "hello\n");
    let expected = "name,value,probability,fraction,count,low,high\n'-d2,-2,0.5,1/2,,,\n'-d2,-1,0.5,1/2,,,\n\
                    '@x,'=1+1,0.5,1/2,,,\n'@x,\"a,\"\"b\",0.5,1/2,,,\nd1,1,1.0,,10,0.72246";
    assert!(run.out.starts_with(expected), "{}", run.out);
}

fn page(code: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    script(&["--report", path.to_str().unwrap()], code).success();
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn a_report() {
    let page = page(
        "# Two dice.\nprint(\"total\", 7)\nshow(trials 100 { d3 }, exact { d3 })\ntree { let x = coin; given x == H; x }\nplot([1, 3, 2])",
    );
    insta::assert_snapshot!(page[page.find("<body>").unwrap()..].replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}

#[test]
fn a_report_keeps_text_as_text_and_needs_no_network() {
    let page = page(
        r#"let t = "<script>&"; print(t); let d = named(exact { choose([t, "b"]) }, t); d; plot(d); plot([t: [1], "b": [2]]); tree { choose([t]) }"#,
    );
    assert!(!page.contains("<script") && page.matches("&lt;script&gt;&amp;").count() >= 7, "{page}");
    assert!(!page.replace("http://www.w3.org/2000/svg", "").contains("://") && !page.contains("src="));
}

#[test]
fn a_failed_run_leaves_an_earlier_report_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    std::fs::write(&path, "earlier").unwrap();
    script(&["--report", path.to_str().unwrap()], "print(1); 1 / 0").fails_with("by zero");
    assert_eq!(
        (std::fs::read_to_string(&path).unwrap().as_str(), std::fs::read_dir(folder.path()).unwrap().count()),
        ("earlier", 1)
    );
}

#[test]
fn a_report_replaces_only_a_page() {
    let folder = tempfile::tempdir().unwrap();
    let run = |words: &[&str]| finish(command(DICE).current_dir(&folder).args(words), b"");
    for (name, words) in [
        ("game.dice", &["eval", "1"][..]),
        ("GAME.DICE", &["repl"]),
        ("scores.csv", &["roll", "d6"]),
        ("script.html", &["run", "script.html"]),
        ("data.html", &["eval", "len(read_lines(\"./data.html\"))"]),
    ] {
        std::fs::write(folder.path().join(name), "1").unwrap();
        run(&[&["--report", name], words].concat()).fails_with("would replace");
        assert_eq!(std::fs::read_to_string(folder.path().join(name)).unwrap(), "1");
    }
    for code in ["111", "222"] {
        run(&["eval", "--report", "page", code]).success();
    }
    assert!(std::fs::read_to_string(folder.path().join("page")).unwrap().contains("222"));
}

#[test]
#[cfg(unix)]
fn a_report_adds_to_a_stream_and_outlasts_a_closed_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let line = r#"echo before >log; "$0" eval --report /dev/stdout 1 >>log
        "$0" eval --report page.html 'for i in 1..200000 { print(i) }' | head -1"#;
    finish(command("sh").current_dir(&folder).args(["-c", line, DICE]), b"").success();
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(read("log").starts_with("before\n1\n<!doctype html>") && read("page.html").contains("\n200000\n"));
}

#[test]
fn only_a_twin_is_marked() {
    let is_marked = |code| script(&[], code).success().contains(['✓', '✗']);
    assert!(is_marked("show(trials 10000 { 3d6 }, exact { 4d6kh3 }, exact { 3d6 })"));
    assert!(!is_marked("show(trials 10000 { 4d6kh3 }, exact { 3d6 })"));
    assert!(!is_marked("show(trials 10000 { let x = 4d6kh3; x }, exact { let x = 3d6; x })"));
}

#[test]
fn control_characters_are_never_written() {
    let code =
        "let t = \"a\x1b[2J\u{9b}\x07\"; print(t); t; [t]; let d = named(exact { choose([t, \"b\"]) }, t); d; plot(d)
        plot([t: [1], \"b\": [2]]); tree { choose([t, 1]) }";
    let obeyed = ['\x1b', '\u{9b}', '\x07'];
    assert!(!page(code).contains(obeyed));
    for format in ["text", "json", "csv"] {
        let run = script(&["--format", format], &format!("{code}; assert(false, t)"));
        assert!(run.out.contains("[2J") && !(run.out + &run.err).contains(obeyed), "{format}");
    }
}

#[test]
fn json_keeps_every_digit() {
    let found = objects("exact { [2^70 + 1] }; exact { 2^53 + 1 }; tree { [1/3] }");
    let (list, whole) = (&found[0]["outcomes"][0], &found[1]["outcomes"][0]);
    assert_eq!(list["value"].to_string(), "[1180591620717411303425]");
    let texts = [&list["text"], &whole["text"], &found[2]["root"]["text"]];
    assert_eq!(texts, ["[1180591620717411303425]", "9007199254740993", "[1/3]"]);
}

#[test]
fn a_full_width_sign_is_no_formula() {
    assert!(script(&["--format", "csv"], "exact { choose([\"＝1\"]) }").success().contains(",'＝1,"));
}

#[test]
fn a_host_can_have_events_and_errors_as_data() {
    struct Objects(std::sync::Mutex<String>);
    impl dice_lang::Host for Objects {
        fn write(&self, _: &str) {}
        fn show(&self, output: &dice_lang::Output) {
            *self.0.lock().unwrap() += &output.json();
        }
    }
    let (host, mut interpreter) = (Objects(Default::default()), dice_lang::Interpreter::new(1));
    let error = interpreter.run("test", "1/4; 1 / 0", &host).unwrap_err();
    assert_eq!(*host.0.lock().unwrap(), "{\"type\":\"value\",\"text\":\"1/4\",\"number\":0.25}\n");
    assert!(error.problems()[0].place.as_ref().is_some_and(|place| place.start >= 5 && place.end == 10));
    assert_eq!(interpreter.check("shufle([1])").unwrap()[0].hints, ["did you mean `shuffle`?"]);
}

#[test]
fn a_tree_merges_what_goes_on_alike_and_ends_its_likeliest_paths() {
    for (code, rows, words) in [
        ("count(rolls(3, d6), 6) >= 2", 6, &["d6 = not 6 (5/6)", "25/216", "true: 2/27"][..]),
        ("all(draw(deck(), 2), it => rank(it) == 14)", 3, &["an ace (1/17)", "another card (12/13)", "1/221"]),
        ("let [a, b] = rolls(2, d3); a == b", 6, &["d3 = 2 (1/3)", "d3 = not 2 (2/3)"]),
        ("if d20 > 15 { 8 } else { 0 }", 2, &["1 to 15 (3/4)", "mean: 0 × 3/4 + 8 × 1/4 = 2"]),
    ] {
        let tree = script(&[], &format!("tree {{ {code} }}")).success();
        assert!(tree.matches('→').count() == rows && words.iter().all(|word| tree.contains(word)), "{tree}");
    }
    // 0.9^20 is 0.122.
    let long = script(&[], "tree { count(rolls(20, chance(0.9)), true) }").success();
    assert!(long.lines().any(|row| row.contains("→ 20") && row.ends_with("0.122")), "{long}");
}

#[test]
fn a_name_from_a_map_changes_only_the_title() {
    let shown = |script| at_width(80, &[], script);
    assert_eq!(shown("show([\"a\": exact { geometric(1/2) }])"), shown("show(named(exact { geometric(1/2) }, \"a\"))"));
}

#[test]
fn a_histogram_tells_of_what_it_leaves_out() {
    let script = "histogram(map(1..97, x => x / 100) + [50, 60, 70], exact { uniform(0, 1) })";
    assert!(at_width(100, &[], script).contains("not drawn: far tails holding 3%"));
}

#[test]
fn the_note_of_a_chart_is_ascii_if_that_is_asked_for() {
    assert!(
        at_width(80, &["--ascii"], "plot([\"a≥b\": exact { uniform(0, 1) }, \"c\": exact { normal(0, 1) }])")
            .is_ascii()
    );
}
