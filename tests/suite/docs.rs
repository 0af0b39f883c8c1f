//! Runs every code block of the README and the docs. `DICE_UPDATE=1` rewrites the output that they show.
//!
//! | block | is checked by |
//! |---|---|
//! | `dice` | running it with seed 1; the `output` block after it is all that it writes |
//! | `exercise` | being all to do; its solution must pass, and its slip in `slips.txt` must get a hint |
//! | `console` | running each `$` line in a shell, in a folder with only the files of `examples/homework/` |
//! | `rust`, `lua`, `toml` | finding it in `src/` or `editors/` |
//! | `pycon` | Python's doctest, which `.ci/run` runs on `python.md` |
//! | `sh` | finding each line in `.ci/run`, which runs it, unless it runs a benchmark or a fuzzer |

use crate::support::{DICE, ROOT, Run, command, dice, files, finish};
use std::path::Path;

fn run_script(verb: &str, code: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("lesson.dice"), code).unwrap();
    finish(command(DICE).current_dir(&folder).args([verb, "--seed", "1", "lesson.dice"]), b"")
}

fn transcript(block: &str) -> String {
    let (folder, bin) = (tempfile::tempdir().unwrap(), Path::new(DICE).parent().unwrap().display());
    for path in files("examples/homework", "dice") {
        let copy = folder.path().join(path.strip_prefix(Path::new(ROOT).join("examples/homework")).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).and_then(|()| std::fs::copy(&path, copy)).unwrap();
    }
    let run = |line: &str| {
        let script = format!("PATH=\"{bin}:$PATH\"; exec 2>&1; {line}");
        format!("$ {line}\n{}", finish(command("sh").current_dir(&folder).args(["-c", &script]), b"").success())
    };
    block.lines().filter_map(|line| line.strip_prefix("$ ")).map(run).collect()
}

fn check_exercise(page: &Path, number: usize, code: &str) {
    let checks = code.matches("check(").count();
    let unsolved = run_script("run", code);
    assert_eq!(unsolved.err, "");
    assert!(unsolved.success().ends_with(&format!("0 of {checks} right, {checks} to do\n")), "{code}");
    let name = format!("{}-{number}", page.file_name().unwrap().to_string_lossy().split('-').next().unwrap());
    let path = page.with_file_name(format!("solutions/{name}.dice"));
    let solution = std::fs::read_to_string(&path).unwrap();
    assert!(code.split("...").all(|given| solution.contains(given)), "{name} does more than fill the gaps");
    // A student's run has any seed.
    for seed in ["1", "2", "3"] {
        let run = dice(&["run", "--seed", seed, path.to_str().unwrap()]);
        assert_eq!(run.err, "", "{name}");
        assert!(run.success().ends_with(&format!("{checks} of {checks} right\n")), "{name}");
    }
    let slip = include_str!("slips.txt").lines().find_map(|line| line.strip_prefix(&format!("{name} | ")));
    let (right, wrong) = slip.unwrap_or_else(|| panic!("slips.txt lacks {name}")).split_once(" |").unwrap();
    let slipped = run_script("run", &solution.replacen(right, wrong.trim_start(), 1));
    assert!(slipped.status == Some(1) && slipped.out.contains("hint: "), "{name}: {slipped:?}");
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The page with the output that its code really gives.
fn refreshed(path: &Path, page: &str) -> String {
    let read = |path: &Path| std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap();
    let (mut parts, mut pending, mut exercises): (Vec<String>, _, _) =
        (page.split("```").map(String::from).collect(), String::new(), 0);
    for part in parts.iter_mut().skip(1).step_by(2) {
        let (language, code) = part.split_once('\n').unwrap();
        assert!(language == "output" || pending.is_empty(), "{} does not show this output:\n{pending}", path.display());
        match language {
            "dice" => {
                let run = run_script("run", code);
                assert!(
                    run.status == Some(0) || code.contains("# This is a mistake") || run.out.contains(" wrong"),
                    "{}:\n{}",
                    path.display(),
                    run.err
                );
                pending = run.out + &run.err;
            }
            "output" => *part = format!("output\n{}", std::mem::take(&mut pending)),
            "console" => *part = format!("console\n{}", transcript(code)),
            "exercise" => {
                exercises += 1;
                check_exercise(path, exercises, code);
            }
            "rust" => assert!(
                files("src", "rs").iter().any(|file| squeezed(&read(file)).contains(&squeezed(code))),
                "not in src:\n{code}"
            ),
            "lua" => assert_eq!(code, read(Path::new("editors/neovim.lua"))),
            "toml" => assert_eq!(code, read(Path::new("editors/helix.toml"))),
            "pycon" if path.ends_with("python.md") => {}
            "sh" => {
                let is_run = |line: &str| {
                    read(Path::new(".ci/run")).contains(line) || line.contains("benches/") || line.contains("fuzz")
                };
                code.lines()
                    .map(|line| line.split(" #").next().unwrap().trim())
                    .for_each(|line| assert!(is_run(line), "nothing runs `{line}`"));
            }
            other => panic!("{} has a block of {other:?}, which nothing checks", path.display()),
        }
    }
    assert_eq!(pending, "", "{} does not show this output", path.display());
    parts.join("```")
}

fn pages() -> impl Iterator<Item = (std::path::PathBuf, String)> {
    let paths = files("docs", "md").into_iter().chain([Path::new(ROOT).join("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

#[test]
#[cfg(unix)]
fn every_block_gives_what_it_shows() {
    for (path, page) in pages() {
        let expected = refreshed(&path, &page);
        if std::env::var_os("DICE_UPDATE").is_some() {
            std::fs::write(&path, &expected).unwrap();
        } else if let Some((shown, real)) = page.lines().zip(expected.lines()).find(|(shown, real)| shown != real) {
            panic!("{} shows\n{shown}\nbut the code gives\n{real}", path.display());
        } else {
            assert_eq!(page.len(), expected.len(), "{}", path.display());
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        for target in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
            .filter(|target| !target.contains("://"))
        {
            assert!(path.with_file_name("").join(target).exists(), "{} links to {target}", path.display());
        }
    }
}
