//! Reads files within the limit, and writes them whole or not at all.

use crate::diagnostic::{Result, error};
use crate::{encoding, host, limits};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// One byte past the limit is enough to refuse it, and a device may never end.
fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limits::TEXT_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn read(path: &str) -> Result<Vec<u8>> {
    File::open(path).and_then(read_all).map_err(|cause| host::unreadable(path, &cause))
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
    encoding::decode(&bytes?, display_name(path))
}

/// `dice run --report game.dice game.dice` would replace a script with a page.
pub fn refuse_overwriting(script: &str, report: Option<&Path>) -> Result<()> {
    let Some(report) = report else { return Ok(()) };
    let is_the_script =
        fs::canonicalize(report).is_ok_and(|report| fs::canonicalize(script).is_ok_and(|script| script == report));
    if is_the_script || report.extension().is_some_and(|extension| extension == "dice") {
        return Err(error(format!("the report would replace the script {}", report.display()))
            .hint("give it a name that ends in .html"));
    }
    Ok(())
}

/// An earlier file stays as it was unless the new one is complete.
pub fn write_whole(path: &Path, text: &str) -> Result<()> {
    let write = || {
        let (path, existing) = (fs::canonicalize(path).unwrap_or(path.into()), fs::metadata(path).ok());
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fs::write(path, text);
        }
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
