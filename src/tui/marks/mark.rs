//! One mark, and how it finds its row again.

use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;
use crate::model::{Entry, FileId, Form};
use crate::text::{MASK, Secrets, clip, one_line};
use crate::time::Timestamp;

const LONGEST_MESSAGE: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) time: Timestamp,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) record: u64,
    /// Enough of the text to show the mark when its file is not among the inputs.
    pub(crate) message: String,
    #[serde(default)]
    pub(crate) note: String,
}

impl Mark {
    pub(super) fn on(cluster: &Cluster, entry: &Entry, note: String) -> Self {
        let files = &cluster.history.files;
        Self {
            time: entry.time(),
            file: files.name(entry.file()).to_owned(),
            line: entry.line(),
            record: files.record(entry),
            message: message_of(cluster, entry),
            note,
        }
    }

    /// Whether `entry` is its row, in the files that it was made on.
    ///
    /// One of three things may have changed: the name by renaming, the time by `--shift`, or the words by a release.
    pub(super) fn is_of(&self, cluster: &Cluster, entry: &Entry) -> bool {
        let files = &cluster.history.files;
        if self.line != entry.line() || self.record != files.record(entry) {
            return false;
        }
        match (self.time == entry.time(), files.name(entry.file()) == self.file) {
            (true, true) if entry.form() == Form::Composed => true,
            (false, false) => false,
            _ => self.has_words_of(cluster, entry),
        }
    }

    /// Two releases may mask different parts of a message, so they are compared up to the first mask in either.
    pub(super) fn has_words_of(&self, cluster: &Cluster, entry: &Entry) -> bool {
        let message = message_of(cluster, entry);
        let precedes_mask =
            |masked: &str, other: &str| masked.split_once(MASK).is_some_and(|(before, _)| other.starts_with(before));
        message == self.message || precedes_mask(&message, &self.message) || precedes_mask(&self.message, &message)
    }

    pub(super) fn is_on_same_row(&self, other: &Self) -> bool {
        (self.time, self.line, self.record, &self.message) == (other.time, other.line, other.record, &other.message)
    }

    /// As `entry`, but it waits for the rest of the logs to be read if the row may be among them.
    pub(super) fn entry_in_any_scope(&self, cluster: &Cluster) -> Option<Entry> {
        let history = &cluster.history;
        let may_hold_it = |file| {
            history.files.name(file) == self.file
                || history.dating.period(file).is_some_and(|period| period.contains(self.time))
        };
        self.entry(cluster).or_else(|| {
            history.files.logs().find(|&(file, _)| may_hold_it(file))?;
            cluster.read_all_for_browsing();
            self.entry(cluster)
        })
    }

    pub(crate) fn entry(&self, cluster: &Cluster) -> Option<Entry> {
        self.entry_at_its_time(cluster).or_else(|| self.entry_at_its_line(cluster))
    }

    /// The row's time is another if `--shift` or `--year` differ, or if a later release reads its zone or year better.
    fn entry_at_its_line(&self, cluster: &Cluster) -> Option<Entry> {
        let files = &cluster.history.files;
        // The parts of a paste all have its name.
        let parts: Vec<FileId> = files.bundle.ids().filter(|&file| files.name(file) == self.file).collect();
        if parts.is_empty() {
            return None;
        }
        let rows = cluster.rows_so_far().keeping(|entry| parts.contains(&entry.file));
        rows.batches().flatten().map(|row| row.entry).find(|entry| self.is_of(cluster, entry))
    }

    fn entry_at_its_time(&self, cluster: &Cluster) -> Option<Entry> {
        let rows = cluster.rows_so_far();
        for row in rows.seek(|entry| entry.time() < self.time)..rows.len() {
            let entry = rows.get(row)?;
            if entry.time() != self.time {
                break;
            }
            if self.is_of(cluster, &entry) {
                return Some(entry);
            }
        }
        None
    }
}

/// The marks file outlives this run, so it holds no secret even if the run shows them.
fn message_of(cluster: &Cluster, entry: &Entry) -> String {
    let message = one_line(&Secrets::Masked.mask(cluster.history.texts.message(entry)));
    clip(&message, LONGEST_MESSAGE).into_owned()
}
