//! Writing a file so that it is either whole or not there, and never over an input.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use file_id::get_file_id;
use memchr::memmem;
use walkdir::WalkDir;

use super::html::GENERATOR_TAG;
use crate::text::one_line;

/// A report has its generator tag within this many bytes.
const HEAD_BYTES: u64 = 512;
/// A temporary file's name is this and some random letters and digits.
const TEMPORARY_PREFIX: &str = ".machline-";
const RANDOM_CHARACTERS: usize = 6;
/// A writer makes its file and locks it within this time.
const TIME_TO_LOCK: Duration = Duration::from_secs(10);

/// Writes beside `target`, then renames.
pub(crate) fn atomically(target: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(target).is_ok_and(|existing| !existing.is_file() && !existing.is_dir()) {
        // A pipe or a device cannot be replaced.
        return fs::write(target, bytes);
    }
    // A link stays a link.
    let target = &target.canonicalize().unwrap_or_else(|_| target.to_owned());
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // A temporary file is private by default, but this one is to be like any other.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    for leftover in temporary_files_in(folder).iter().filter(|path| is_abandoned(path).unwrap_or(false)) {
        let _ = fs::remove_file(leftover);
    }
    builder.prefix(TEMPORARY_PREFIX).rand_bytes(RANDOM_CHARACTERS);
    let mut file = builder.tempfile_in(folder).map_err(without_path)?;
    // Where there are no locks, nobody can take this file for abandoned either.
    let _ = file.as_file().lock();
    if let Ok(existing) = fs::metadata(target) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

/// Those that are being written, and those that a killed process left.
pub(crate) fn temporary_files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(random) = name.to_str().and_then(|name| name.strip_prefix(TEMPORARY_PREFIX)) else { continue };
        let is_ours = random.len() == RANDOM_CHARACTERS && random.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_ours && entry.file_type().is_ok_and(|kind| kind.is_file()) {
            paths.push(entry.path());
        }
    }
    paths
}

/// A writer locks its file before the first byte, and the lock dies with it.
fn is_abandoned(path: &Path) -> io::Result<bool> {
    let file = fs::File::open(path)?;
    let metadata = file.metadata()?;
    let was_locked = metadata.len() > 0 || metadata.modified()?.elapsed().is_ok_and(|age| age > TIME_TO_LOCK);
    Ok(was_locked && file.try_lock().is_ok())
}

/// The temporary file's name would only confuse.
fn without_path(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    }
}

/// Which existing files may be replaced. An input never is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Replace {
    EmptyOrReport,
    Any,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SaveError {
    #[error("{0} is one of the inputs, which are never written to; choose another name")]
    IsInput(String),
    #[error("{0} exists and is no earlier report; choose another name, or give --force to replace it")]
    Exists(String),
    #[error("cannot write {0}: {1}")]
    Io(String, io::Error),
}

fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}

/// Fails if `write` would refuse, so that a command can say so before it does its work.
pub(crate) fn check(target: &Path, inputs: &[PathBuf], replace: Replace) -> Result<(), SaveError> {
    // Writing to a pipe or a terminal replaces nothing.
    let Some(existing) = fs::metadata(target).ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    // People save a report into the bundle, and then again.
    let is_report = is_own_report(target);
    let depth = if is_report { 0 } else { usize::MAX };
    let is_target = |path: &Path| path.is_file() && is_same_file(path, target);
    for input in inputs {
        let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
        if WalkDir::new(input).max_depth(depth).into_iter().flatten().any(|file| is_target(file.path())) {
            return Err(SaveError::IsInput(shown(target)));
        }
    }
    if is_report || existing.len() == 0 || replace == Replace::Any {
        Ok(())
    } else {
        Err(SaveError::Exists(shown(target)))
    }
}

/// Writes a file that the user named.
pub(crate) fn write(target: &Path, bytes: &[u8], inputs: &[PathBuf], replace: Replace) -> Result<(), SaveError> {
    check(target, inputs, replace)?;
    atomically(target, bytes).map_err(|error| SaveError::Io(shown(target), error))
}

/// Sees through links of both kinds, and opens neither file.
fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((get_file_id(one), get_file_id(other)), (Ok(one), Ok(other)) if one == other)
}

fn is_own_report(path: &Path) -> bool {
    let Ok(file) = fs::File::open(path) else { return false };
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head).is_ok() && memmem::find(&head, GENERATOR_TAG.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_save_removes_what_a_killed_writer_left_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let [killed, living, users] = [".machline-Ab12cd", ".machline-Ef34gh", ".machline-my-notes"].map(|name| {
            fs::write(folder.path().join(name), "half").unwrap();
            folder.path().join(name)
        });
        let writer = fs::File::open(&living).unwrap();
        writer.lock().unwrap();
        atomically(&folder.path().join("page.html"), b"whole").unwrap();
        assert_eq!([killed.exists(), living.exists(), users.exists()], [false, true, true]);
    }
}
