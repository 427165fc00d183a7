//! Writing a file so that it is either whole or not there, and never over an input.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::text::one_line;

/// Writes beside `target`, then renames.
pub(crate) fn atomically(target: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(target).is_ok_and(|existing| !existing.is_file() && !existing.is_dir()) {
        // A pipe or a device cannot be replaced.
        return fs::write(target, bytes);
    }
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(".machline-").tempfile_in(folder).map_err(without_path)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(target).map(drop).map_err(|error| error.error)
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
    if let Ok(existing) = target.canonicalize() {
        let inputs: Vec<PathBuf> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        if inputs.contains(&existing)
            || (inputs.iter().any(|input| existing.starts_with(input)) && !is_own_report(&existing))
        {
            return Err(format!("{shown} is one of the inputs, which are never written to; choose another name"));
        }
    }
    atomically(target, bytes).map_err(|error| format!("cannot write {shown}: {error}"))
}

fn is_own_report(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = path.is_file() && fs::File::open(path).and_then(|file| file.take(512).read_to_end(&mut head)).is_ok();
    read && crate::parse::after(&head, super::html::GENERATOR_TAG).is_some()
}
