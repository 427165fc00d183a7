//! How many rows each file has, from the summaries of its blocks.

use rustc_hash::FxHashMap;

use super::group::{Group, Pick};
use super::storage::Timeline;
use crate::model::{FileId, Mask};
use crate::time::Period;
use crate::vocab::{Level, Source};

/// The rows of one source in one file.
#[derive(Clone, Copy)]
pub(crate) struct FileCount {
    pub(crate) file: FileId,
    pub(crate) source: Source,
    pub(crate) entries: usize,
    /// Those that only sound like one are not counted.
    pub(crate) errors: usize,
    pub(crate) period: Period,
}

#[derive(Default)]
struct Sums(FxHashMap<(FileId, Source), FileCount>);

impl Sums {
    fn add(&mut self, more: FileCount) {
        let sum = self.0.entry((more.file, more.source)).or_insert(FileCount { entries: 0, errors: 0, ..more });
        sum.entries += more.entries;
        sum.errors += more.errors;
        sum.period = sum.period.joined(more.period);
    }

    fn add_each(&mut self, timeline: &Timeline, pick: Pick) {
        let entries = timeline.group(pick.group).entries(&mut timeline.texts.reader());
        for entry in pick.rows(&entries).map(|row| row.entry) {
            let errors = usize::from(entry.level() == Level::Error && !entry.is_harmless());
            let period = Period::at(entry.time());
            self.add(FileCount { file: entry.file(), source: entry.source(), entries: 1, errors, period });
        }
    }

    fn covers(&self, count: &FileCount) -> bool {
        self.0.get(&(count.file, count.source)).is_some_and(|sum| sum.period.covers(count.period))
    }
}

/// By file, and within one by their first rows.
pub(super) fn count(timeline: &Timeline, picks: &[Pick]) -> Vec<FileCount> {
    let (mut sums, mut partial) = (Sums::default(), Vec::new());
    for &pick in picks {
        let Group::Block(block) = timeline.group(pick.group) else {
            sums.add_each(timeline, pick);
            continue;
        };
        let errors = (pick.entries & block.at_least(Level::Error)).len();
        let count = FileCount {
            file: block.file,
            source: block.source,
            entries: pick.entries.len(),
            errors,
            period: block.period,
        };
        if pick.entries == Mask::first(block.count()) {
            sums.add(count);
        } else {
            partial.push((pick, count));
        }
    }
    // A block's period may be longer than that of the rows picked from it. That matters only at a file's two ends.
    let last_of_files = partial.chunk_by(|(_, one), (_, other)| one.file == other.file).flat_map(<[_]>::split_last);
    for (last, others) in last_of_files {
        for &(pick, count) in [last].into_iter().chain(others) {
            if sums.covers(&count) {
                sums.add(count);
            } else {
                sums.add_each(timeline, pick);
            }
        }
    }
    let mut counts: Vec<FileCount> = sums.0.into_values().collect();
    counts.sort_unstable_by_key(|count| (count.file, count.period.from, count.source));
    counts
}
