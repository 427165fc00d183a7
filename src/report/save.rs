//! Writing a file so that it is either whole or not there, and never over an input.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::html::GENERATOR_TAG;
use crate::text::one_line;

/// A report has its generator tag within this many bytes.
const HEAD_BYTES: u64 = 512;

/// Writes beside `target`, then renames.
pub(crate) fn atomically(target: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(target).is_ok_and(|existing| !existing.is_file() && !existing.is_dir()) {
        // A pipe or a device cannot be replaced.
        return fs::write(target, bytes);
    }
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default, but this one is to be like any other.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(".machline-").tempfile_in(folder).map_err(without_path)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

/// The temporary file's name would only confuse.
fn without_path(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    }
}

/// `atomically`, with a message for the user. Inside an input folder, only an earlier report may be replaced.
pub(crate) fn beside_inputs(target: &Path, bytes: &[u8], inputs: &[PathBuf]) -> Result<(), String> {
    let shown = one_line(&target.to_string_lossy());
    if would_replace_input(target, inputs) {
        return Err(format!("{shown} is one of the inputs, which are never written to; choose another name"));
    }
    atomically(target, bytes).map_err(|error| format!("cannot write {shown}: {error}"))
}

fn would_replace_input(target: &Path, inputs: &[PathBuf]) -> bool {
    let Ok(existing) = target.canonicalize() else { return false };
    for input in inputs {
        let Ok(input) = input.canonicalize() else { continue };
        if existing == input || (existing.starts_with(&input) && !is_own_report(&existing)) {
            return true;
        }
    }
    false
}

fn is_own_report(path: &Path) -> bool {
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return false;
    }
    let Ok(file) = fs::File::open(path) else { return false };
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head).is_ok() && memmem::find(&head, GENERATOR_TAG.as_bytes()).is_some()
}
