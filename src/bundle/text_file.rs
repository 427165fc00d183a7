//! Reading a text file that is no part of a bundle, such as a rule file.

use std::io;
use std::path::Path;

use super::compression::Compression;
use super::decode;
use super::limits::Limits;
use super::origin::Origin;
use super::spool::Spool;

/// The whole of a file that is no part of a bundle, if it is a regular file whose start passes `test`.
/// Encodings are undone as for bundles, but archives are left alone.
pub(crate) fn read_small_text(path: &Path, test: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let extent = Origin::Disk(path.into()).extent().ok().filter(|_| path.is_file())?;
    if Compression::of(&extent.read(0..8).ok()?).is_some() {
        return None;
    }
    let extent = decode::plain(extent, false, &Spool::new(Limits::default())).ok()?.extent;
    test(&extent.read(0..4096).ok()?).then(|| extent.read(0..u64::MAX).ok())?
}

/// A rule file or a list of paths, however an editor saved it.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let bytes = read_small_text(path, |_| true).map_or_else(|| std::fs::read(path), Ok)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
