//! Masking the message of an entry, for which the lines around it may matter.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::files::Files;
use crate::model::{Entry, FileId, Form};
use crate::text::{MASK, Secrets, Surroundings, may_be_of_a_dump};

pub(super) struct Masker<'a> {
    files: &'a Files,
    /// For each file, the latest stretch that was found to be far from any private key or dump.
    clear: FxHashMap<FileId, Range<u64>>,
}

impl<'a> Masker<'a> {
    pub(super) fn new(files: &'a Files) -> Self {
        Self { files, clear: FxHashMap::default() }
    }

    /// Whether `mask` could change a message that begins so.
    pub(super) fn may_change(&self, opening: &str) -> bool {
        let secrets = self.files.secrets;
        secrets.may_begin_in(opening) || (secrets == Secrets::Masked && may_be_of_a_dump(opening).is_some())
    }

    /// `message` must be whole.
    pub(super) fn mask<'m>(&mut self, entry: &Entry, message: Cow<'m, str>) -> Cow<'m, str> {
        let mut message = self.files.secrets.mask(message);
        if self.files.secrets == Secrets::Masked
            && entry.form() == Form::Lines
            && let Some(lines) = may_be_of_a_dump(&message)
            && self.is_inside_a_dump(entry)
        {
            message.to_mut().replace_range(lines, MASK);
        }
        message
    }

    fn is_inside_a_dump(&mut self, entry: &Entry) -> bool {
        const REACH: u64 = Surroundings::BYTES;
        let (start, end) = (entry.offset(), entry.offset() + entry.size() as u64);
        if self.clear.get(&entry.file()).is_some_and(|known| known.start <= start && end <= known.end) {
            return false;
        }
        // Reading further than this entry needs answers for the next ones too.
        let from = start.saturating_sub(REACH);
        let content = self.files.bundle.content(entry.file());
        let Ok(bytes) = content.and_then(|content| content.read(from..end + 2 * REACH)) else { return true };
        if !Surroundings::mention_a_dump(&bytes) {
            self.clear.insert(entry.file(), start..end + REACH);
            return false;
        }
        let between = |range: Range<u64>| {
            let index = |offset: u64| ((offset - from) as usize).min(bytes.len());
            &bytes[index(range.start)..index(range.end)]
        };
        // An entry may hold a marker itself.
        Surroundings { before: between(from..end), after: between(end..end + REACH) }.are_of_a_dump()
    }
}
