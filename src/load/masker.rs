//! Masking the message of an entry, for which the lines around it may matter.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::files::Files;
use crate::model::{Entry, FileId, Form};
use crate::text::{KeySurroundings, MASK, Secrets, may_be_of_a_key};

pub(super) struct Masker<'a> {
    files: &'a Files,
    /// For each file, the latest stretch that was found to be far from any private key.
    keyless: FxHashMap<FileId, Range<u64>>,
}

impl<'a> Masker<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, keyless: FxHashMap::default() }
    }

    /// Whether `mask` could change a message that begins so.
    pub(super) fn may_change(&self, opening: &str) -> bool {
        let secrets = self.files.secrets;
        secrets.may_begin_in(opening) || (secrets == Secrets::Masked && may_be_of_a_key(opening).is_some())
    }

    /// `message` must be whole.
    pub(super) fn mask<'m>(&mut self, entry: &Entry, message: Cow<'m, str>) -> Cow<'m, str> {
        let mut message = self.files.secrets.mask(message);
        if self.files.secrets == Secrets::Masked
            && entry.form() == Form::Lines
            && let Some(lines) = may_be_of_a_key(&message)
            && self.is_inside_a_key(entry)
        {
            message.to_mut().replace_range(lines, MASK);
        }
        message
    }

    fn is_inside_a_key(&mut self, entry: &Entry) -> bool {
        const REACH: u64 = KeySurroundings::BYTES;
        let (start, end) = (entry.offset(), entry.offset() + entry.size() as u64);
        if self.keyless.get(&entry.file()).is_some_and(|known| known.start <= start && end <= known.end) {
            return false;
        }
        // Reading further than this entry needs answers for the next ones too.
        let from = start.saturating_sub(REACH);
        let content = self.files.bundle.content(entry.file());
        let Ok(bytes) = content.and_then(|content| content.read(from..end + 2 * REACH)) else { return true };
        if !KeySurroundings::mention_a_key(&bytes) {
            self.keyless.insert(entry.file(), start..end + REACH);
            return false;
        }
        let between = |range: Range<u64>| {
            let index = |offset: u64| ((offset - from) as usize).min(bytes.len());
            &bytes[index(range.start)..index(range.end)]
        };
        // An entry may hold a marker itself.
        KeySurroundings { before: between(from..end), after: between(end..end + REACH) }.are_of_a_key()
    }
}
