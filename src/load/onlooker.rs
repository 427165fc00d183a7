//! Showing entries to someone while step two has their bytes at hand, which spares reading them all again.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxBuildHasher;

use super::files::Files;
use super::plain_reader::OPENING_BYTES;
use crate::model::{Entry, FileId, Form};
use crate::parse::lines::Envelope;

/// A fingerprint of an entry's component and of how its message opens, in which all digits are alike. Those that share
/// one have the same shape and wording.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Skeleton(u64);

impl Skeleton {
    #[inline]
    pub(super) fn of(message: &[u8], component: &[u8]) -> Self {
        let message = &message[..message.len().min(OPENING_BYTES)];
        let mut alike = [0; OPENING_BYTES];
        for (byte, &own) in alike.iter_mut().zip(message) {
            *byte = if own.is_ascii_digit() { b'0' } else { own };
        }
        Self(FxBuildHasher.hash_one((&alike[..message.len()], component)))
    }

    /// `envelope` is that of the first of `lines`, and `program` is the one that wrote their file. Later lines count
    /// unless the message is known to break where the first ends.
    #[inline]
    pub(super) fn of_lines(lines: &[u8], envelope: &Envelope, is_broken: bool, program: &str) -> Self {
        let text = &lines[envelope.message..];
        let end = if is_broken { memchr::memchr(b'\n', text) } else { None };
        let component = if envelope.unit.is_empty() { program.as_bytes() } else { &lines[envelope.unit.clone()] };
        Self::of(&text[..end.unwrap_or(text.len())], component)
    }
}

pub(crate) struct Sighting<'a> {
    /// Linked. That of a log has its line only once `Onlooker::numbered` has given it.
    pub(crate) entry: Entry,
    pub(crate) skeleton: Option<Skeleton>,
    pub(super) bytes: &'a [u8],
}

/// Is called for some entries in a row, on one thread.
pub(crate) type Look<'a> = Box<dyn FnMut(&Sighting<'_>) + 'a>;

/// Is shown the entries that step two keeps, but for those that it has `missed`. An Event that two lists hold is shown
/// twice.
pub(crate) struct Onlooker<'a> {
    pub(super) look: &'a (dyn Fn() -> Look<'a> + Sync),
    /// By the start of each chunk that it was shown.
    first_lines: Mutex<BTreeMap<(FileId, u64), u32>>,
}

impl<'a> Onlooker<'a> {
    pub(crate) fn new(look: &'a (dyn Fn() -> Look<'a> + Sync)) -> Self {
        Self { look, first_lines: Mutex::default() }
    }

    pub(super) fn first_lines(&self) -> MutexGuard<'_, BTreeMap<(FileId, u64), u32>> {
        self.first_lines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For each file, whether it is a log that was not shown, as one that may repeat another is not.
    pub(crate) fn missed(&self, files: &Files) -> Vec<bool> {
        let first_lines = self.first_lines();
        let was_shown = |file| first_lines.range((file, 0)..=(file, u64::MAX)).next().is_some();
        files.bundle.ids().map(|file| files.log(file).is_some() && !was_shown(file)).collect()
    }

    /// An entry that it was shown, with its line.
    pub(crate) fn numbered(&self, mut entry: Entry) -> Entry {
        let first_lines = self.first_lines();
        let chunk = first_lines.range((entry.file(), 0)..=(entry.file(), entry.offset())).next_back();
        if let Some((_, &first_line)) = chunk.filter(|_| entry.form() == Form::Lines) {
            entry.set_line(entry.line().saturating_add(first_line));
        }
        entry
    }
}
