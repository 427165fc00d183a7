//! One mark, and how it finds its row again.

use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;
use crate::model::{Entry, FileId};
use crate::text::{Secrets, clip, one_line};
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
        let history = &cluster.history;
        // The file outlives this run, so it holds no secret even if the run shows them.
        let message = one_line(&Secrets::Masked.mask(history.texts.message(entry)));
        Self {
            time: entry.time(),
            file: history.files.name(entry.file()).to_owned(),
            line: entry.line(),
            record: history.files.record(entry),
            message: clip(&message, LONGEST_MESSAGE).into_owned(),
            note,
        }
    }

    /// A folder is put in front of a name only when it clashes, so either may have one more.
    pub(super) fn is_of(&self, cluster: &Cluster, entry: &Entry) -> bool {
        let name = cluster.history.files.name(entry.file());
        let same_file = || {
            name.ends_with(&self.file)
                || self.file.ends_with(name)
                || name.trim_end_matches(".gz") == self.file.trim_end_matches(".gz")
        };
        // A renamed loose file keeps its times, and a shifted one its name.
        self.line == entry.line()
            && self.record == cluster.history.files.record(entry)
            && (name == self.file || (self.time == entry.time() && (same_file() || !name.contains('/'))))
    }

    /// Whether these files have its very row, by name, line and words.
    pub(super) fn was_made_on(&self, cluster: &Cluster) -> bool {
        let same_words = |entry: Entry| Self::on(cluster, &entry, String::new()).message == self.message;
        self.entry(cluster).is_some_and(same_words)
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
