//! What a scan yields, and how the yields of chunks and files are joined.

use super::block::Block;
use crate::model::{Entry, EntryKey, Fact, Problem};

/// An entry is either in `entries` or in one of `blocks`.
#[derive(Default)]
pub(super) struct Scanned {
    pub(super) entries: Vec<Entry>,
    pub(super) blocks: Vec<Block>,
    pub(super) facts: Vec<Fact>,
    pub(super) excerpts: Vec<Excerpt>,
    pub(super) problems: Vec<Problem>,
    pub(super) copies: usize,
}

/// The bytes of an entry that lies far from the others that were kept. Fetching each again would cost a read.
pub(super) struct Excerpt {
    pub(super) key: EntryKey,
    pub(super) bytes: Box<[u8]>,
}

/// The yield of one chunk, which has entries or blocks and never both.
#[derive(Default)]
pub(super) struct ScannedChunk {
    pub(super) found: Scanned,
    /// One for each entry in the order of the file, if that may repeat another.
    pub(super) fingerprints: Vec<u64>,
    pub(super) lines: u32,
}

/// An entry that may be a copy of another file's.
#[derive(Clone, Copy)]
pub(super) struct Suspect {
    pub(super) fingerprint: u64,
    pub(super) is_of_step_one: bool,
}

impl Scanned {
    pub(super) fn append(&mut self, mut other: Self) {
        self.entries.append(&mut other.entries);
        self.blocks.append(&mut other.blocks);
        self.facts.append(&mut other.facts);
        self.excerpts.append(&mut other.excerpts);
        self.problems.append(&mut other.problems);
        self.copies += other.copies;
    }

    /// A chunk counts its lines from zero, since it cannot know how many precede it.
    pub(super) fn add_lines(&mut self, above: u32) {
        for block in &mut self.blocks {
            block.add_lines(above);
        }
        self.renumber(|line| line.saturating_add(above));
    }

    /// Blocks are left alone: their lines must stay consecutive.
    pub(super) fn renumber(&mut self, new_number: impl Fn(u32) -> u32) {
        for entry in self.entries.iter_mut().chain(self.facts.iter_mut().map(|fact| &mut fact.entry)) {
            entry.set_line(new_number(entry.line()));
        }
        for problem in &mut self.problems {
            problem.line = problem.line.map(&new_number);
        }
    }
}

impl ScannedChunk {
    pub(super) fn suspects(&self) -> impl Iterator<Item = Suspect> {
        let Scanned { entries, blocks, .. } = &self.found;
        let in_blocks = blocks.iter().flat_map(|block| (0..block.count()).map(|index| !block.present.has(index)));
        let of_step_one = entries.iter().map(Entry::is_lifecycle).chain(in_blocks);
        self.fingerprints
            .iter()
            .zip(of_step_one)
            .map(|(&fingerprint, is_of_step_one)| Suspect { fingerprint, is_of_step_one })
    }

    /// Drops the entries that are copies, with their facts.
    pub(super) fn without_copies(self, counts: &mut impl FnMut(Suspect) -> bool) -> Scanned {
        let verdicts: Vec<bool> = self.suspects().map(counts).collect();
        let mut found = self.found;
        found.copies += verdicts.iter().filter(|&&counts| !counts).count();
        let mut verdicts = verdicts.into_iter();
        found.entries.retain(|_| verdicts.next() != Some(false));
        for block in &mut found.blocks {
            for index in 0..block.count() {
                if verdicts.next() == Some(false) {
                    block.present.remove(index);
                }
            }
        }
        let kept = &found.entries;
        found.facts.retain(|fact| kept.binary_search_by_key(&fact.entry.offset(), Entry::offset).is_ok());
        found
    }
}

/// Entries, and what was lost or dropped in reading them.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) entries: Vec<Entry>,
    /// These stand for more entries. Step one makes none.
    pub(crate) blocks: Vec<Block>,
    pub(crate) problems: Vec<Problem>,
    /// Entries and objects that were dropped because another file holds them too.
    pub(crate) copies: usize,
}
