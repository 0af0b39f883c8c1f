//! Reads files within the limit, and writes them whole or not at all.

use crate::diagnostic::{Result, error};
use crate::render::{Style, html, report};
use crate::sources::Sources;
use crate::{encoding, host, limits, session};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// One byte past the limit is enough to refuse it, and a device may never end.
fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limits::TEXT_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    File::open(path).and_then(read_all).map_err(|cause| host::unreadable(path, &cause))
}

/// The shells of Windows leave `class/*.dice` to the command. A pattern that fits nothing stays, to be reported.
pub fn matching(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let rules =
        glob::MatchOptions { case_sensitive: !cfg!(windows), require_literal_leading_dot: true, ..Default::default() };
    let expanded = |path: PathBuf| {
        let pattern = path.to_str().filter(|_| !path.exists()).map(|pattern| pattern.replace('[', "[[]"));
        let found = pattern.and_then(|pattern| glob::glob_with(&pattern, rules).ok()).into_iter().flatten();
        let found = Vec::from_iter(found.map(|entry| entry.unwrap_or_else(|unreadable| unreadable.path().into())));
        if found.is_empty() { vec![path] } else { found }
    };
    paths.into_iter().flat_map(expanded).collect()
}

pub fn display_name(path: &str) -> &str {
    if path == "-" { "standard input" } else { path }
}

pub fn read_script(path: &str) -> Result<String> {
    let bytes = if path == "-" {
        read_all(io::stdin()).map_err(|cause| host::unreadable(display_name(path), &cause))
    } else {
        read(path)
    };
    decode_script(&bytes?, display_name(path))
}

pub fn decode_script(bytes: &[u8], name: &str) -> Result<String> {
    let (text, guess) = (encoding::decode(bytes, name)?, session::guessed_encoding(bytes, name));
    super::streams::to_stderr(&report::all(guess.as_slice(), &Sources::default(), Style::PLAIN));
    Ok(text)
}

/// These stand for a stream that is already open, and what it leads to is not ours to replace.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// A report takes the place only of a page, and never of one of the `inputs` of its run.
pub fn refuse_replacing<'p>(report: &Path, inputs: impl IntoIterator<Item = &'p String>) -> Result<()> {
    let real = fs::canonicalize(report).unwrap_or(report.into());
    let ends_in = |extension| real.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    let holds_other_work = || {
        let mut start = Vec::new();
        let length = File::open(&real).and_then(|file| file.take(1 << 16).read_to_end(&mut start));
        real.exists() && !matches!(length, Ok(0)) && !html::is_page(&String::from_utf8_lossy(&start))
    };
    let what = match () {
        _ if is_stream(report) => return Ok(()),
        _ if ends_in("dice") => "would replace the script",
        _ if inputs.into_iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == real)) => {
            "would replace what this run reads from"
        }
        _ if !ends_in("html") && !ends_in("htm") && holds_other_work() => "would replace the file",
        _ => return Ok(()),
    };
    Err(error(format!("the report {what} {}", report.display())).hint("give it a name of its own that ends in .html"))
}

/// The file that a user means at the prompt, where no shell has dealt with quotes, `\ ` and `~`.
pub fn typed_path(typed: &str) -> String {
    let path = typed.trim_matches(['"', '\'']);
    if Path::new(path).exists() {
        return path.into();
    }
    let path = rustyline::completion::unescape(path, cfg!(unix).then_some('\\'));
    match Path::new(&*path).strip_prefix("~").ok().zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest).display().to_string(),
        None => path.into(),
    }
}

/// An earlier file stays as it was unless the new one is complete.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        if is_stream(path) {
            return File::options().append(true).open(path)?.write_all(text.as_bytes());
        }
        let (path, existing) = (fs::canonicalize(path).unwrap_or(path.into()), fs::metadata(path).ok());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(text.as_bytes())?;
        existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause: io::Error| {
        let cause = if cause.kind() == io::ErrorKind::NotFound {
            "its folder does not exist".into()
        } else {
            cause.kind().to_string()
        };
        error(format!("cannot write \"{}\": {cause}", path.display()))
    })
}
