//! The errors that the cluster states about a machine or a controller: log lines, conditions and Warning Events.

use rustc_hash::FxHashMap;

use super::history::History;
use super::records::MachineFact;
use super::subject::Subject;
use crate::load::TextReader;
use crate::model::{Duty, Entry, MachineId};
use crate::rules::{Errors, LONGEST_BACKOFF, Relevance, Weight, has_error_word, innermost};
use crate::time::{Period, Timestamp};
use crate::vocab::{Level, Source, Via};

/// Of a machine's entries, only this many of the last are read for an error that is logged as information.
const ENTRIES_READ: usize = 300;
/// A shorter error is a bare word or a code, and the whole message says more.
const SHORTEST_QUOTE: usize = 16;

/// An error, cut down to the part that tells its cause.
#[derive(Clone)]
pub(crate) struct Quote {
    pub(crate) entry: Entry,
    pub(crate) text: String,
}

impl Subject<'_> {
    /// A fact's error, or its whole message where the error alone says too little.
    pub(crate) fn quote(self, fact: MachineFact<'_>) -> String {
        if fact.detail().len() >= SHORTEST_QUOTE {
            innermost(fact.detail(), self.name())
        } else {
            self.quote_message(fact)
        }
    }

    pub(crate) fn quote_message(self, fact: MachineFact<'_>) -> String {
        innermost(&self.history.texts.message(&fact.entry), self.name())
    }
}

impl History {
    /// Whether an entry from the cluster tells of an error. A host's own lines are judged in `hosts`.
    pub(crate) fn is_error(entry: &Entry, texts: &mut TextReader<'_>) -> bool {
        match entry.source() {
            _ if entry.is_harmless() => false,
            Source::Controller | Source::Mcs => {
                entry.level() >= Level::Warning || has_error_word(texts.message(entry).as_bytes())
            }
            Source::Object | Source::Event | Source::Csr | Source::Cloud => entry.level() >= Level::Warning,
            _ => false,
        }
    }

    /// `name` is that with which a controller prefixes its errors.
    pub(crate) fn best_error(&self, entries: impl Iterator<Item = Entry>, name: &str) -> Option<Quote> {
        let (mut texts, mut errors) = (self.texts.reader(), Errors::default());
        for entry in entries {
            if Self::is_error(&entry, &mut texts) {
                let text = texts.message(&entry);
                errors.add(entry, &text, Weight::of_error(&text, Relevance::Own), ());
            }
        }
        let entry = errors.best()?.last;
        Some(Quote { entry, text: innermost(&texts.message(&entry), name) })
    }

    /// The best error since `from` in which `name` stands as a whole word.
    pub(crate) fn error_naming(&self, name: &str, from: Timestamp) -> Option<Quote> {
        let mut texts = self.texts.reader();
        let names_it = |entry: &Entry| {
            let is_in_time = entry.time() <= self.now && (entry.time() >= from || entry.source() == Source::Object);
            let is_part_of_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
            entry.level() >= Level::Warning
                && is_in_time
                && texts.message(entry).split(|c| !is_part_of_name(c)).any(|word| word == name)
        };
        self.best_error(self.rows().iter().filter(names_it), name)
    }

    /// The best error since `from` that a controller logged about no machine in particular, if it still did so lately.
    pub(crate) fn error_of_controller(&self, duty: Duty, from: Timestamp) -> Option<Quote> {
        let rows = self.rows();
        let recent = rows.seek(|entry| entry.time() < from.max(self.now - LONGEST_BACKOFF))..rows.len();
        let unlinked = recent.filter(|&row| rows.links(row).is_empty()).filter_map(|row| rows.get(row));
        let is_its_error = |entry: &Entry| {
            entry.level() == Level::Error && self.files.log(entry.file()).is_some_and(|log| log.is_by(duty))
        };
        self.best_error(unlinked.filter(is_its_error), "")
    }
}

/// The entries that are about each of a few machines, for finding the errors among them.
pub(crate) struct ErrorIndex(FxHashMap<MachineId, Entries>);

#[derive(Default)]
struct Entries {
    logged: Vec<Entry>,
    /// A condition is dated by when it began, and still holds at the gather.
    of_objects: Vec<Entry>,
}

impl ErrorIndex {
    pub(crate) fn of(history: &History, machines: impl IntoIterator<Item = MachineId>) -> Self {
        let mut by_machine: FxHashMap<_, Entries> = machines.into_iter().map(|id| (id, Entries::default())).collect();
        let rows = history.rows();
        let is_wanted = !by_machine.is_empty();
        for (row, entry) in rows.iter().enumerate().take_while(|(_, entry)| is_wanted && entry.time() <= history.now) {
            for link in rows.links(row).iter().filter(|link| link.via != Via::Timing) {
                if let Some(entries) = by_machine.get_mut(&link.machine) {
                    if entry.source() == Source::Object { &mut entries.of_objects } else { &mut entries.logged }
                        .push(entry);
                }
            }
        }
        Self(by_machine)
    }

    /// The error that best explains what happened to the machine in `period`, among those that are `wanted`.
    pub(crate) fn best(&self, subject: Subject<'_>, period: Period, wanted: impl Fn(&Entry) -> bool) -> Option<Quote> {
        let Entries { logged, of_objects } = self.0.get(&subject.id)?;
        let within = logged.partition_point(|entry| entry.time() < period.from)
            ..logged.partition_point(|entry| entry.time() <= period.until);
        let worth_reading =
            within.filter(|&at| at + ENTRIES_READ >= logged.len() || logged[at].level() >= Level::Warning);
        let standing = of_objects.iter().copied().filter(|entry| entry.time() <= period.until);
        subject.history.best_error(worth_reading.map(|at| logged[at]).chain(standing).filter(wanted), subject.name())
    }
}
