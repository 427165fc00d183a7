//! An archive that `split` or 7-Zip cut into files, so that it could be sent.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::compression::Compression;
use super::extent::{Backing, Extent};
use super::spool::Origin;

/// How the name of the first volume ends.
const FIRST_ENDINGS: [&str; 3] = ["aa", "0", "1"];
const COUNTER_LEN: usize = 2;
const TAR_MAGIC_AT: usize = 257;
const HEAD: u64 = 512;

pub(super) struct Volumes {
    /// In order. Never empty.
    pub(super) paths: Vec<PathBuf>,
    /// The name of a volume that is not there, though a later one is. Those after it are not in `extent`.
    pub(super) missing: Option<String>,
    pub(super) extent: Extent,
}

/// The sets of volumes among some files.
pub(super) fn find<'a>(paths: impl Iterator<Item = &'a Path> + Clone) -> Vec<Volumes> {
    let mut sets: Vec<Volumes> = Vec::new();
    let mut firsts: Vec<&Path> = paths.clone().filter(|path| may_be_first(path)).collect();
    firsts.sort();
    for first in firsts {
        if !sets.iter().any(|set| set.paths.iter().any(|path| path == first)) {
            sets.extend(starting_at(first, paths.clone()));
        }
    }
    sets
}

fn may_be_first(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    FIRST_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn starting_at<'a>(first: &Path, paths: impl Iterator<Item = &'a Path>) -> Option<Volumes> {
    let head = extent_of(first)?.read(0..HEAD).ok()?;
    if !is_packed(&head) && !head.get(TAR_MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar")) {
        return None;
    }
    let first_name = first.to_str()?;
    let stem = stem_of(first_name)?;
    let is_later = |name: &&str| stem_of(name) == Some(stem) && (name.len(), *name) > (first_name.len(), first_name);
    let mut later: Vec<&str> = paths.filter_map(Path::to_str).filter(is_later).collect();
    later.sort_by_key(|name| (name.len(), *name));

    let mut volumes = Volumes { paths: vec![first.to_owned()], missing: None, extent: extent_of(first)? };
    let mut pieces = vec![volumes.extent.clone()];
    let mut expected = successor(first_name);
    for name in later {
        let piece = extent_of(Path::new(name))?;
        // Numbered archives that are each whole, as rotated logs are.
        if is_packed(&piece.read(0..HEAD).ok()?) || piece.len() > volumes.extent.len() {
            return None;
        }
        if name != expected && volumes.missing.is_none() {
            volumes.missing = Some(expected.rsplit('/').next().unwrap_or_default().to_owned());
        }
        if volumes.missing.is_none() {
            pieces.push(piece);
        }
        volumes.paths.push(name.into());
        expected = successor(name);
    }
    let len = pieces.iter().map(Extent::len).sum();
    volumes.extent = Extent { backing: Backing::Joined(pieces.into()), start: 0, len };
    (volumes.paths.len() > 1).then_some(volumes)
}

fn is_packed(head: &[u8]) -> bool {
    Compression::of(head).is_some() || head.starts_with(b"PK\x03\x04")
}

fn extent_of(path: &Path) -> Option<Extent> {
    Origin::Disk(Arc::from(path)).extent().ok().filter(|_| path.is_file())
}

/// A name without its counter, which is digits or two letters.
fn stem_of(name: &str) -> Option<&str> {
    let without_digits = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if without_digits.len() < name.len() {
        return Some(without_digits);
    }
    let (stem, counter) = name.split_at_checked(name.len().checked_sub(COUNTER_LEN)?)?;
    counter.bytes().all(|byte| byte.is_ascii_lowercase()).then_some(stem)
}

fn successor(name: &str) -> String {
    let mut bytes = name.as_bytes().to_vec();
    for at in (0..bytes.len()).rev() {
        match bytes[at] {
            b'z' => bytes[at] = b'a',
            b'9' => {
                bytes[at] = b'0';
                if at == 0 || !bytes[at - 1].is_ascii_digit() {
                    bytes.insert(at, b'1');
                    break;
                }
            }
            _ => {
                bytes[at] = bytes[at].saturating_add(1);
                break;
            }
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
