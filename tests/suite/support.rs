//! Runs the real binary, or the library, the way that the tests need.

#![allow(dead_code, reason = "each test crate uses some of these")]

use dice_lang::{Host, Interpreter};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub const DICE: &str = env!("CARGO_BIN_EXE_dice");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Debug, PartialEq)]
pub struct Run {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

/// A command that nothing in the developer's own environment can sway.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("COLUMNS").env_remove("NO_COLOR").env("TERM", "xterm").current_dir(ROOT);
    command
}

pub fn finish(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A run that ends without reading its input closes the pipe.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    Run {
        status: output.status.code(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

pub fn dice(arguments: &[&str]) -> Run {
    finish(command(DICE).args(arguments), b"")
}

/// Runs a script with seed 1.
pub fn script(options: &[&str], code: &str) -> Run {
    finish(command(DICE).args(["run", "--seed", "1"]).args(options).arg("-"), code.as_bytes())
}

impl Run {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.err);
        self.out
    }

    #[track_caller]
    pub fn fails_with(self, words: &str) {
        assert!(self.status == Some(1) && self.err.contains(words), "expected an error with {words:?}: {self:?}");
    }
}

/// Collects output, and stops a run after so many check-ins, which the interpreter makes by counted work.
pub struct Sandbox {
    pub output: Mutex<String>,
    patience: AtomicU64,
}

impl Sandbox {
    pub fn new(patience: u64) -> Sandbox {
        Sandbox { output: Mutex::default(), patience: AtomicU64::new(patience) }
    }
}

impl Host for Sandbox {
    fn write(&self, text: &str) {
        self.output.lock().unwrap().push_str(text);
    }

    fn should_stop(&self) -> bool {
        self.patience.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    }
}

/// What a script prints, through the library.
#[track_caller]
pub fn printed(seed: u64, code: &str) -> String {
    let host = Sandbox::new(u64::MAX);
    Interpreter::new(seed).run("test", code, &host).unwrap_or_else(|report| panic!("{report}"));
    host.output.into_inner().unwrap()
}

/// The files under a folder of the repository, in order.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(files(path, extension));
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    found
}
