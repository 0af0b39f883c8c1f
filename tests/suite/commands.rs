//! The commands, their options and their exit statuses.

use crate::support::{DICE, command, dice, finish, script};

fn repl(input: &str) -> crate::support::Run {
    finish(command(DICE).args(["repl", "--seed", "1"]), input.as_bytes())
}

#[test]
fn a_script_runs_by_name_with_its_own_arguments() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.dice"), "#!/usr/bin/env dice\nprint(args)").unwrap();
    for words in [&["a.dice", "x", "--seed", "-1"][..], &["run", "--seed", "5", "a.dice", "x", "--seed", "-1"]] {
        assert_eq!(
            finish(command(DICE).current_dir(&folder).args(words), b"").success(),
            "[\"x\", \"--seed\", \"-1\"]\n"
        );
    }
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    for words in [
        &["rol", "d6"][..],
        &["run"],
        &["run", "--sed", "1", "a.dice"],
        &["--threads", "0", "eval", "1"],
        &["--budget", "nan", "eval", "1"],
    ] {
        assert_eq!(dice(words).status, Some(2), "{words:?}");
    }
    dice(&["run", "missing.dice"]).fails_with("no such file");
}

#[test]
fn check_reports_without_running() {
    let check = |code: &str| finish(command(DICE).args(["check", "-"]), code.as_bytes());
    assert_eq!(check("print(1 / 0)").success(), "");
    assert!(check("let x = d6\nP(x > 3)").err.contains("rolled once"));
    check("print(x)").fails_with("not defined");
}

#[test]
fn a_drawn_seed_is_named_and_repeats_the_run() {
    let first = dice(&["eval", "trials 1000 { d100 }"]);
    let seed = first.err.split_whitespace().nth(1).unwrap();
    let second = dice(&["eval", "--seed", seed, "trials 1000 { d100 }"]);
    assert_eq!((second.out, second.err.as_str()), (first.out.clone(), ""));
    assert_eq!(dice(&["eval", "P(d6 == 6)"]).err, "");
}

#[test]
fn roll_and_odds_take_expressions_as_a_shell_splits_them() {
    assert_eq!(dice(&["roll", "2d1", "+", "3", "-n", "2"]).success(), "2d1 + 3 → [1, 1] + 3 = 5\n".repeat(2));
    let table = dice(&["odds", "d4", "d2", "+", "2"]).success();
    assert!(
        table.lines().next().unwrap().contains("d2 + 2") && table.contains("25.00%") && table.contains("50.00%"),
        "{table}"
    );
}

#[test]
fn help() {
    insta::assert_snapshot!(
        [&["--help"][..], &["doc"], &["doc", "draw"], &["doc", "given"], &["examples"]]
            .map(|words| dice(words).success())
            .join("\n")
    );
    dice(&["doc", "shufle"]).fails_with("`shuffle`");
    assert!(dice(&["completions", "bash"]).success().contains("--seed"));
}

#[test]
fn a_timeout_names_the_line() {
    script(&["--timeout", "0.2"], "let n = 0\nwhile true { n += 1 }").fails_with("2 │ while true");
    script(&["--timeout", "0.2", "--threads", "3"], "trials 1e15 { d6 }").fails_with("timeout");
}

#[test]
#[cfg(unix)]
fn a_closed_pipe_ends_the_run_quietly() {
    let line = r#"{ "$0" eval 'while true { print(7) }'; echo "status $?" >&2; } | head -1"#;
    let run = finish(command("sh").args(["-c", line, DICE]), b"");
    assert_eq!((run.out.as_str(), run.err.as_str()), ("7\n", "status 0\n"));
}

#[test]
fn piped_entries_have_no_prompt_and_may_span_lines() {
    let run = repl(
        "fn f(x) {\n  x +\n  1\n}\nf(2)\n_ * 2\nif false { 1 }\nelse { 2 }\nrepeat { print(4) }\nuntil true\ninput()\nhi\n",
    );
    assert_eq!((run.out.as_str(), run.err.as_str()), ("3\n6\n2\n4\nhi\n", ""));
    repl("1\nif true {\n").fails_with("never closed");
}

#[test]
fn a_failed_entry_changes_nothing() {
    let run = repl("let xs = [1]\nfn f() { 1 }\nxs += [2]; fn f() { 2 }; let y = 3; 1 / 0\nxs\nf()\ny\n");
    assert_eq!(run.out, "[1]\n1\n");
    assert!(run.err.contains("`y` is not defined"), "{}", run.err);
}

#[test]
fn a_name_can_be_defined_again() {
    let run = repl(
        "die x = d1\nfn f() { x }\nfn g() { f() + 1 }\ndie x = 5d1\nprint(g())\nlet x = 7\nprint(g())\nfn f() { 0 }\ng()\n:vars\n:reset\n:vars\n",
    );
    assert_eq!(run.success(), "6\n8\n1\nlet x = 7\nfn f() { 0 }\nfn g() { f() + 1 }\nnothing is defined yet\n");
}

#[test]
fn saved_entries_run_again_and_overwrite_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.dice").display().to_string();
    let session = repl(&format!(
        "let x = 2\noops\nfn f() {{\n  x\n}}\nf() + 1\nfn f() {{ _ * 2 }}\nf()\n:save {path}\n5\n:save {path}\n"
    ));
    assert!(session.out == "3\n6\n5\n" && session.err.contains("already exists"), "{session:?}");
    assert_eq!(dice(&["run", &path]).success(), "3\n6\n");
    assert_eq!(repl(&format!(":load {path}\nx\n")).success(), "3\n6\n2\n");
}

#[test]
fn a_seed_starts_the_rolls_again() {
    let output = repl(":seed 9\nprint(10d100)\n:seed 9\n10d100\n").success();
    let (printed, shown) = output.trim().split_once('\n').unwrap();
    assert!(shown.starts_with("10d100 → [") && shown.ends_with(&format!("= {printed}")), "{output}");
}

#[test]
fn a_negative_roll_is_no_option() {
    assert_eq!(dice(&["roll", "-d1", "-n2", "--ascii"]).success(), "-d1 -> -[1] = -1\n".repeat(2));
    assert!(dice(&["odds", "-max(d4, 9)", "--seed", "1"]).success().contains("-9"));
    assert!(dice(&["odds", "-2d1", "--format", "csv"]).success().contains(",-2,1.0,"));
    assert_eq!(dice(&["odds", "d6", "--sed"]).status, Some(2));
}

#[test]
fn words_that_a_script_never_reads_are_named() {
    let run = |code: &str, word| finish(command(DICE).args(["run", "-", word, "1"]), code.as_bytes());
    assert!(run("print(1)", "--seed").err.contains("dice run --seed 1 FILE"));
    assert!(run("let args = 1 # args", "two.dice").err.contains("two.dice"));
    assert_eq!(run("fn f() { args }", "--seed").err, "");
}

#[test]
fn a_saved_script_means_the_same_when_a_builtin_is_hidden_later() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("saved.dice").display().to_string();
    let entries = "print(max(1, 2))\nfn f() { min(3, 4) }\nfn max(a, b) { 0 }\nlet min = 9\nprint(max(1, 2), f(), min)";
    let session = repl(&format!("{entries}\n:save {path}\n"));
    assert!(session.out == "2\n0 3 9\n" && session.err.contains("`my_max`"), "{session:?}");
    assert_eq!(dice(&["run", &path]).success(), session.out);
}

#[test]
fn an_option_keeps_its_name_when_a_built_in_of_that_name_is_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let [data, path] = ["marks.csv", "saved.dice"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&data, "name;mark\nAda;1,5\nBo;2,5\n").unwrap();
    let read = format!("print(mean(read_table({data:?}, decimal: \",\")[\"mark\"]) == 2)");
    let session = repl(&format!("print(decimal(1/2))\nfn decimal(x) {{ x }}\n{read}\n:save {path}\n"));
    assert!(session.out == "0.5\ntrue\n" && session.err.contains("`my_decimal`"), "{session:?}");
    assert_eq!(dice(&["run", &path]).success(), session.out);
}

#[test]
fn a_warning_is_given_again_after_a_reset() {
    let session = repl("max([\"10\", \"9\"])\n:reset\nmax([\"10\", \"9\"])\n");
    assert_eq!(session.err.matches("these numbers are text").count(), 2, "{session:?}");
}

#[test]
fn older_functions_follow_a_later_definition_that_rolls() {
    let run = repl(
        "fn g() { 1 }\nfn f() { g() }\nfn g() { d2 }\nprint(P(f() == f()))\n\
         fn call(h) { h() }\nlet roll = () => d3\nprint(P(call(roll) == call(roll)))\n\
         fn g() { 5 }; 1 / 0\nprint(P(f() == f()))\n",
    );
    assert_eq!(run.out, "1/2\n1/3\n1/2\n");
}

#[test]
fn a_pattern_works_where_the_shell_leaves_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("class [b]")).unwrap();
    let scripts = [("ada.dice", "let x = 1"), ("bo.dice", "let x = nope"), (".hidden.dice", "hidden")];
    scripts.iter().for_each(|(name, text)| std::fs::write(folder.path().join("class [b]").join(name), text).unwrap());
    std::fs::write(folder.path().join("key.dice"), "check(x == 1)").unwrap();
    let run = |words: &[&str]| finish(command(DICE).current_dir(&folder).args(words), b"");
    let checked = run(&["check", "class [b]/*.dice"]);
    assert!(checked.err.contains("bo.dice:1") && !checked.err.contains("hidden"), "{checked:?}");
    let marks = run(&["mark", "key.dice", "class*/a??.dice"]).success();
    assert!(marks.contains("ada") && !marks.contains("bo.dice"), "{marks}");
    run(&["check", "class [b]/*.txt"]).fails_with("no such file");
}

#[test]
fn explain_shows_each_refinement_and_a_round_of_a_loop_and_the_floor_can_be_asked_alone() {
    let waiting = dice(&["eval", "--explain", "E { let xs = [d6]; while xs[-1] != 6 { xs += [d6] }; len(xs) }"]);
    assert_eq!(waiting.out, "6\n");
    assert!(waiting.err.contains("`len(xs)` needs the view Len of `xs`"), "{waiting:?}");
    assert!(waiting.err.contains("as it was first traced"), "{waiting:?}");
    let floor = dice(&["eval", "--explain", "--without", "plain", "P(d6 + d6 == 7)"]);
    assert!(floor.out.starts_with("1/6") && floor.err.starts_with("plan floor answers"), "{floor:?}");
}
