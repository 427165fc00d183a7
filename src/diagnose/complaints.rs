//! Every complaint in the lifecycle, whatever its wording: an error line, a false condition, a Warning Event.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::quote::innermost;
use crate::lifecycle::History;
use crate::load::TextReader;
use crate::model::{Component, Entry, MachineId};
use crate::rules::is_complaint;
use crate::time::{Span, Timestamp};
use crate::vocab::{Level, Source, Via};

/// Of a machine's entries, only this many of the last are read for an error that is logged as information.
const ENTRIES_READ: usize = 300;
/// Complaints this close to the last one are its equals, and the gravest of them is quoted.
const ONE_ROUND: Span = Span::minutes(20);

/// Whether an entry from the cluster complains. A host's own lines are judged with its ailments.
pub(super) fn complains(entry: &Entry, texts: &mut TextReader<'_>) -> bool {
    match entry.source() {
        _ if entry.is_harmless() => false,
        Source::Controller | Source::Mcs => {
            entry.level() >= Level::Warning || is_complaint(texts.message(entry).as_bytes())
        }
        Source::Object | Source::Event | Source::Csr | Source::Cloud => entry.level() >= Level::Warning,
        _ => false,
    }
}

/// An object's condition is dated by when it began, and still holds at the gather.
fn last_heard(entry: &Entry, now: Timestamp) -> Timestamp {
    if entry.source() == Source::Object { now } else { entry.time() }
}

/// One complaint, ready to be quoted.
#[derive(Clone)]
pub(super) struct Complaint {
    pub(super) entry: Entry,
    pub(super) quote: String,
}

impl Complaint {
    pub(super) fn at(history: &History, entry: Entry, machine: &str) -> Self {
        Self { entry, quote: innermost(&history.texts.message(&entry), machine) }
    }
}

/// The entries that are about each of a few machines.
pub(super) struct Complaints<'a> {
    history: &'a History,
    by_machine: FxHashMap<MachineId, Entries>,
}

#[derive(Default)]
struct Entries {
    logged: Vec<Entry>,
    of_objects: Vec<Entry>,
}

impl<'a> Complaints<'a> {
    pub(super) fn about(history: &'a History, machines: impl IntoIterator<Item = MachineId>) -> Self {
        let mut by_machine: FxHashMap<_, Entries> = machines.into_iter().map(|id| (id, Entries::default())).collect();
        if !by_machine.is_empty() {
            let rows = history.rows();
            for (row, entry) in rows.iter().enumerate().filter(|(_, entry)| entry.time() <= history.now) {
                for link in rows.links(row).iter().filter(|link| link.via != Via::Timing) {
                    if let Some(entries) = by_machine.get_mut(&link.machine) {
                        if entry.source() == Source::Object { &mut entries.of_objects } else { &mut entries.logged }
                            .push(entry);
                    }
                }
            }
        }
        Self { history, by_machine }
    }

    /// What was last said to be wrong with the machine between two times, other than in `known`.
    pub(super) fn last(
        &self,
        id: MachineId,
        from: Timestamp,
        until: Timestamp,
        known: &BTreeSet<Entry>,
    ) -> Option<Complaint> {
        let (entries, now) = (self.by_machine.get(&id)?, self.history.now);
        let mut texts = self.history.texts.reader();
        let mut found = Vec::new();
        let (earlier, rest) = entries.logged.split_at(entries.logged.partition_point(|entry| entry.time() < from));
        let logged = &rest[..rest.partition_point(|entry| entry.time() <= until)];
        let standing = entries.of_objects.iter().filter(|entry| entry.time() <= until);
        for (at, entry) in (earlier.len()..).zip(logged.iter().chain(standing)) {
            let is_worth_reading = at + ENTRIES_READ >= entries.logged.len() || entry.level() >= Level::Warning;
            if is_worth_reading && !known.contains(entry) && complains(entry, &mut texts) {
                found.push(*entry);
            }
        }
        let entry = gravest_of_the_last(&found, now)?;
        Some(Complaint::at(self.history, entry, &self.history.roster.get(id).name))
    }
}

fn gravest_of_the_last(entries: &[Entry], now: Timestamp) -> Option<Entry> {
    let last_logged = entries.iter().filter(|entry| entry.source() != Source::Object).map(Entry::time).max();
    let is_of_last_round =
        |entry: &&Entry| last_logged.is_none_or(|last| last.since(last_heard(entry, now)) <= ONE_ROUND);
    entries.iter().filter(is_of_last_round).max_by_key(|entry| (entry.level(), **entry)).copied()
}

/// The last complaint since `from` in which `name` stands as a whole word.
pub(super) fn last_naming(history: &History, name: &str, from: Timestamp) -> Option<Complaint> {
    let mut texts = history.texts.reader();
    let mut found = Vec::new();
    for entry in history.rows().iter().filter(|entry| entry.level() >= Level::Warning && entry.time() <= history.now) {
        let is_part_of_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
        if last_heard(&entry, history.now) >= from
            && complains(&entry, &mut texts)
            && texts.message(&entry).split(|c| !is_part_of_name(c)).any(|word| word == name)
        {
            found.push(entry);
        }
    }
    Some(Complaint::at(history, gravest_of_the_last(&found, history.now)?, name))
}

/// The last error since `from` that a controller logged about no machine in particular, if it still did so lately.
pub(super) fn last_of_component(history: &History, component: Component, from: Timestamp) -> Option<Complaint> {
    let rows = history.rows();
    let first = rows.seek(|entry| entry.time() < from.max(history.now - ONE_ROUND));
    let is_its_error = |&row: &usize| {
        let Some(entry) = rows.get(row) else { return false };
        let is_its_own = history.files.log(entry.file()).is_some_and(|log| log.component == Some(component));
        is_its_own && entry.level() == Level::Error && !entry.is_harmless() && rows.links(row).is_empty()
    };
    Some(Complaint::at(history, rows.get((first..rows.len()).rfind(is_its_error)?)?, ""))
}
