//! Keys that outlast a snapshot. An id is a rank within one snapshot, and one more file renumbers them all.
//!
//! Marks are stored under `content_key` and as `RowKey`s, so neither may ever change.

use serde::{Deserialize, Serialize};

use super::opened::Cluster;
use crate::bundle::Role;
use crate::model::{Entry, FileId, Form, MachineId};
use crate::text::{MASK, Secrets, clip, fnv, one_line};
use crate::time::Timestamp;
use crate::vocab::Source;

const LONGEST_MESSAGE: usize = 300;

/// Names one row of the timeline, in any snapshot of the same files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RowKey {
    pub(crate) time: Timestamp,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) record: u64,
    /// Enough of the text to show the row when its file is not among the inputs.
    pub(crate) message: String,
}

/// Finds in a newer snapshot what an id of an older one stood for.
#[derive(Clone, Copy)]
pub(crate) struct Renumbering<'a> {
    pub(crate) old: &'a Cluster,
    pub(crate) new: &'a Cluster,
}

impl Renumbering<'_> {
    /// A host that was known by its address or its Node's name may have been joined to its Machine since.
    pub(crate) fn machine(self, id: MachineId) -> Option<MachineId> {
        let name = self.old.subject(id).name();
        let same = self.new.subjects().find(|subject| subject.name() == name).map(|subject| subject.id);
        same.or_else(|| self.new.history.roster.host_owner(name, self.old.gathered_at()))
    }

    pub(crate) fn entry(self, entry: Entry) -> Option<Entry> {
        RowKey::of(self.old, &entry).entry(self.new)
    }

    /// The entry, or else the row that now follows its time.
    pub(crate) fn place(self, entry: Entry) -> Option<Entry> {
        let rows = self.new.rows_so_far();
        self.entry(entry).or_else(|| rows.get(rows.seek(|row| row.time() < entry.time()))).or(rows.last())
    }
}

impl RowKey {
    pub(crate) fn of(cluster: &Cluster, entry: &Entry) -> Self {
        let files = &cluster.history.files;
        Self {
            time: entry.time(),
            file: files.name(entry.file()).to_owned(),
            line: entry.line(),
            record: files.record(entry),
            message: message_of(cluster, entry),
        }
    }

    /// Whether `entry` is its row, in the files that it was made on.
    ///
    /// One of three things may have changed: the name by renaming, the time by `--shift`, or the words by a release.
    pub(crate) fn is_of(&self, cluster: &Cluster, entry: &Entry) -> bool {
        let files = &cluster.history.files;
        if self.line != entry.line() || self.record != files.record(entry) {
            // In a recording, an object's rows move on to each newer revision.
            let may_move = matches!(entry.source(), Source::Object | Source::Csr) && self.time == entry.time();
            return may_move && files.name(entry.file()) == self.file && self.message == message_of(cluster, entry);
        }
        match (self.time == entry.time(), files.name(entry.file()) == self.file) {
            (true, true) if entry.form() == Form::Composed => true,
            (false, false) => false,
            _ => self.has_words_of(cluster, entry),
        }
    }

    /// Two releases may mask different parts of a message, so they are compared up to the first mask in either.
    pub(crate) fn has_words_of(&self, cluster: &Cluster, entry: &Entry) -> bool {
        let message = message_of(cluster, entry);
        let precedes_mask =
            |masked: &str, other: &str| masked.split_once(MASK).is_some_and(|(before, _)| other.starts_with(before));
        message == self.message || precedes_mask(&message, &self.message) || precedes_mask(&self.message, &message)
    }

    pub(crate) fn is_same_row(&self, other: &Self) -> bool {
        (self.time, self.line, self.record, &self.message) == (other.time, other.line, other.record, &other.message)
    }

    /// As `entry`, but it waits for the rest of the logs to be read if the row may be among them.
    pub(crate) fn entry_in_any_scope(&self, cluster: &Cluster) -> Option<Entry> {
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

/// A key may outlive this run, so it holds no secret even if the run shows them.
fn message_of(cluster: &Cluster, entry: &Entry) -> String {
    let message = one_line(&Secrets::Masked.mask(cluster.history.texts.message(entry)));
    clip(&message, LONGEST_MESSAGE).into_owned()
}

impl Cluster {
    /// The same when the bundle is moved or repacked, or when more files are given beside a must-gather.
    pub(crate) fn content_key(&self) -> u64 {
        let bundle = &self.history.files.bundle;
        let counts = |&file: &FileId| bundle.whole(file) == file && bundle.file(file).role != Role::OtherObjects;
        let whole_files = bundle.ids().filter(counts);
        self.gather_key()
            .unwrap_or_else(|| whole_files.filter_map(|file| self.file_key(file)).fold(0, u64::wrapping_add))
    }

    /// `None` for loose files.
    pub(crate) fn gather_key(&self) -> Option<u64> {
        let history = &self.history;
        let id = history.version().and_then(|version| version.cluster_id.as_deref());
        let gathered = history.coverage.states_now.then(|| history.now.to_string());
        if id.is_none() && gathered.is_none() {
            return None;
        }
        Some(fnv(format!("{} {}", id.unwrap_or_default(), gathered.unwrap_or_default()).into_bytes()))
    }

    pub(crate) fn file_key(&self, file: FileId) -> Option<u64> {
        let bundle = &self.history.files.bundle;
        bundle.content(bundle.whole(file)).ok()?.read(0..4096).ok().map(fnv)
    }
}
