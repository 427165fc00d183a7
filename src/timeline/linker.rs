//! Linking entries to machines, on several threads at once.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::links::{LinkTable, by_timing};
use crate::identity::{IdentityFinder, Queues, Roster};
use crate::load::Mention;
use crate::model::{Crowd, Entry, FileId, Link, LinkSet, MOST_CANDIDATES, MachineId};
use crate::vocab::{Source, Via};

/// The table while several threads add to it.
pub(super) struct SharedLinkTable(Mutex<LinkTable>);

impl SharedLinkTable {
    pub(super) fn new(table: LinkTable) -> Self {
        Self(Mutex::new(table))
    }

    pub(super) fn into_inner(self) -> LinkTable {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn number(&self, links: &[Link], crowd: Option<Crowd>, file: FileId) -> Option<LinkSet> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).number(links, crowd, file)
    }
}

/// One thread's view of the table, so that the lock is taken only for a set that is new to it.
pub(super) struct Linker<'a> {
    roster: &'a Roster,
    finder: &'a IdentityFinder<'a>,
    table: &'a SharedLinkTable,
    known: FxHashMap<Box<[Link]>, LinkSet>,
    links: Vec<Link>,
}

impl<'a> Linker<'a> {
    pub(super) fn new(roster: &'a Roster, finder: &'a IdentityFinder<'a>, table: &'a SharedLinkTable) -> Self {
        Self { roster, finder, table, known: FxHashMap::default(), links: Vec::new() }
    }

    /// The links of the entry that was linked last.
    pub(super) fn last(&self) -> &[Link] {
        &self.links
    }

    /// `guesses` are the machines that its timing suggests.
    #[inline]
    pub(super) fn link(&mut self, entry: Entry, mention: &Mention<'_>, guesses: &[MachineId]) -> Entry {
        self.find(&entry, mention, guesses);
        if self.links.is_empty() { entry } else { self.with_links(entry) }
    }

    /// `link`, where its timing suggests a whole crowd.
    pub(super) fn link_to_crowd(
        &mut self,
        entry: Entry,
        mention: &Mention<'_>,
        crowd: Crowd,
        queues: &Queues,
    ) -> Entry {
        let newest: Vec<MachineId> = queues.newest_first(crowd).take(MOST_CANDIDATES).collect();
        self.find(&entry, mention, &newest);
        self.table.number(&self.links, Some(crowd), entry.file()).map_or(entry, |set| entry.with_link_set(set))
    }

    #[inline]
    fn find(&mut self, entry: &Entry, mention: &Mention<'_>, guesses: &[MachineId]) {
        self.links.clear();
        self.finder.find(mention.text, entry.time(), &mut self.links);
        self.links.extend(guesses.iter().copied().map(by_timing));
        if entry.source() == Source::Node {
            if let Some(machine) = self.roster.writer(entry.file(), mention.host, entry.time()) {
                self.links.push(Link { machine, via: Via::Host });
            } else if let Some(machine) = self.roster.guessed_writer(entry.file()) {
                self.links.push(by_timing(machine));
            }
        }
        if self.links.len() <= 1 {
            return;
        }
        // Where an entry names a machine twice, keep the reason that tells most.
        let most_telling = match entry.source() {
            Source::Node => Via::Host,
            Source::Csr => Via::Csr,
            Source::Cloud => Via::Instance,
            _ => Via::Name,
        };
        self.links.sort_unstable_by_key(|link| (link.machine, link.via != most_telling, link.via));
        self.links.dedup_by_key(|link| link.machine);
    }

    /// For an entry whose text would mislead.
    pub(super) fn link_by_name(&mut self, entry: Entry, machine: MachineId) -> Entry {
        self.links = vec![Link { machine, via: Via::Name }];
        self.with_links(entry)
    }

    #[inline]
    fn with_links(&mut self, entry: Entry) -> Entry {
        if let Some(&set) = self.known.get(&*self.links) {
            return entry.with_link_set(set);
        }
        let Some(set) = self.table.number(&self.links, None, entry.file()) else { return entry };
        self.known.insert(self.links.as_slice().into(), set);
        entry.with_link_set(set)
    }
}
