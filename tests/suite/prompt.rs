//! The REPL through a real pseudo-terminal.

use crate::support::{DICE, command};
use rexpect::process::{signal::Signal, wait::WaitStatus};
use rexpect::session::{PtySession, spawn_command};
use std::io::Write;
use std::path::Path;

struct Prompt(PtySession);

impl Prompt {
    fn open(history: &Path, arguments: &[&str]) -> Prompt {
        let mut command = command(DICE);
        command.env("DICE_HISTORY", history).current_dir(history.parent().unwrap()).args(arguments);
        Prompt(spawn_command(command, Some(60_000)).unwrap())
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        // rexpect reads each byte as one character.
        self.0.exp_string(&text.bytes().map(char::from).collect::<String>()).unwrap();
        self
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// Waits until the editor has the terminal, which it shows by asking for bracketed paste.
    #[track_caller]
    fn enters(&mut self, keys: &str) -> &mut Self {
        self.sees("\x1b[?2004h").types(keys)
    }
}

fn session(test: impl FnOnce(&mut Prompt, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    let history = folder.path().join("history");
    test(&mut Prompt::open(&history, &[]), &history);
}

#[test]
fn it_highlights_completes_and_shows_dice() {
    session(|prompt, _| {
        prompt.sees(":help").enters("let long_name = 3d1\r").sees("\x1b[1;35mlet\x1b[0m");
        prompt.enters("factor\t(long_n\t) + 2d1\r").sees("factorial(long_name) + [1, 1] = ").sees("8");
        prompt.enters(":he\t runs\r").sees("stretches of equal items");
        prompt.enters("\x04").0.exp_eof().unwrap();
    });
}

#[test]
fn blocks_go_on_and_a_script_can_be_pasted() {
    session(|prompt, _| {
        prompt.enters("fn f(x) {\rx * 111\r}\r").enters("f(3)\r").sees("333");
        prompt.enters("\x1b[200~if g() {\n\tprint(f(2))\n}\nelse { 0 }\nfn g() { true }\x1b[201~\r").sees("222\r\n");
    });
}

#[test]
fn ctrl_c_stops_a_long_run_and_loses_nothing() {
    session(|prompt, _| {
        prompt.enters("let kept = 41\r");
        prompt
            .enters("kept = 0; trials 1e15 { d6 }\r")
            .sees("% of 1,000,000,000,000,000 trials")
            .types("\x03")
            .sees("stopped by Ctrl-C");
        prompt
            .enters("print(6 * 7); exact { let n = 0; while true { n += 1 }; d6 }\r")
            .sees("42\r\n")
            .types("\x03")
            .sees("stopped by Ctrl-C");
        prompt.enters("half typed\x03").enters("input(\"name? \")\r").enters("\x03").sees("stopped by Ctrl-C");
        prompt.enters("kept * 1000\r").sees("41000");
    });
}

#[test]
fn history_outlasts_the_session() {
    session(|prompt, history| {
        prompt.enters("[12 *\r12]\r").sees("[144]").enters(":quit\r").0.exp_eof().unwrap();
        Prompt::open(history, &["repl"]).enters("\x1b[A\x1b[A\r").sees("[144]");
    });
}

/// Every later version must still read this.
#[test]
fn the_first_history_format_opens() {
    let folder = tempfile::tempdir().unwrap();
    let history = folder.path().join("history");
    std::fs::write(&history, "#V2\n[11 *\\n11]\n").unwrap();
    Prompt::open(&history, &[]).enters("\x1b[A\r").sees("[121]");
}

#[test]
fn saving_over_a_file_asks_first() {
    session(|prompt, history| {
        let path = history.with_file_name("game.dice");
        std::fs::write(&path, "old").unwrap();
        prompt.enters("let x = 1\r").enters(":save game.dice\r").enters("n\r").sees("left as it is");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
        prompt.enters(":save game.dice\r").enters("y\r").sees("saved 1 line");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "let x = 1\n");
    });
}

#[test]
fn ctrl_c_kills_a_script_by_its_signal() {
    let folder = tempfile::tempdir().unwrap();
    let mut prompt = Prompt::open(&folder.path().join("history"), &["eval", "print(6 * 7); while true { }"]);
    prompt.sees("42").types("\x03").0.exp_eof().unwrap();
    assert!(matches!(prompt.0.process.wait(), Ok(WaitStatus::Signaled(_, Signal::SIGINT, _))));
}

#[test]
fn lines_typed_or_pasted_ahead_reach_input() {
    session(|prompt, history| {
        prompt.enters("input() + input()\rab\rcd\r").sees("abcd");
        let mut script = Prompt::open(history, &["eval", "input() + input() + input()"]);
        script.enters("\x1b[200~ab\ncd\x1b[201~\ref\r").sees("abcdef");
    });
}

#[test]
fn a_stray_byte_does_not_end_the_session() {
    session(|prompt, _| {
        prompt.enters("let kept = 41\r").enters("").0.writer.write_all(b"\xff").unwrap();
        prompt.types("").sees("not UTF-8").enters("kept * 1000\r").sees("41000");
    });
}

#[test]
fn load_takes_the_paths_that_tab_completes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("my (1st) game.dice"), "print(111 * 3)").unwrap();
    let mut command = command(DICE);
    command.env_remove("DICE_HISTORY").env("HOME", folder.path()).env("XDG_STATE_HOME", "relative");
    command.current_dir(folder.path());
    let mut prompt = Prompt(spawn_command(command, Some(60_000)).unwrap());
    for keys in [":load my\t\r", ":load ~/my (\t\r", ":load \"my \t\r", ":load my\\ (1st)\\ game.dice\r"] {
        prompt.enters(keys).sees("333");
    }
    assert!(folder.path().join(".local/state/dice/history").exists() && !folder.path().join("relative").exists());
}
