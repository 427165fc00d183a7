//! Linking entries to machines. Millions of entries share a few hundred sets of links.

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::harvest::Mention;
use crate::identity::{Finder, Link, MachineId, Roster};
use crate::parse::{Entry, LinkSet};
use crate::vocab::{Source, Via};

#[derive(Clone)]
pub(crate) struct LinkTable {
    /// The first is the empty set.
    sets: Vec<Box<[Link]>>,
    numbers: FxHashMap<Box<[Link]>, LinkSet>,
}

impl Default for LinkTable {
    fn default() -> Self {
        Self { sets: vec![Box::default()], numbers: FxHashMap::default() }
    }
}

impl LinkTable {
    pub(super) fn take(shared: Mutex<Self>) -> Self {
        shared.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn get(&self, set: LinkSet) -> &[Link] {
        self.sets.get(set.0 as usize).map_or(&[], |links| links)
    }

    /// Something worked out once for each set, to be indexed by a set's number.
    pub(crate) fn map<T>(&self, each: impl FnMut(&[Link]) -> T) -> Vec<T> {
        self.sets.iter().map(|links| &**links).map(each).collect()
    }

    /// For each set, whether it has one of `machines`.
    pub(crate) fn naming(&self, machines: &[MachineId]) -> Vec<bool> {
        let machines: FxHashSet<MachineId> = machines.iter().copied().collect();
        self.map(|links| links.iter().any(|link| machines.contains(&link.machine)))
    }

    fn number(&mut self, links: &[Link]) -> LinkSet {
        if let Some(&set) = self.numbers.get(links) {
            return set;
        } else if self.sets.len() >= LinkSet::MOST {
            return LinkSet::default();
        }
        let set = LinkSet(self.sets.len() as u32);
        self.sets.push(links.into());
        self.numbers.insert(links.into(), set);
        set
    }
}

/// One thread's view of the table, so that the lock is taken only for a set that is new to it.
pub(super) struct Linker<'a> {
    roster: &'a Roster,
    finder: &'a Finder<'a>,
    table: &'a Mutex<LinkTable>,
    known: FxHashMap<Box<[Link]>, LinkSet>,
    links: Vec<Link>,
}

impl<'a> Linker<'a> {
    pub(super) fn new(roster: &'a Roster, finder: &'a Finder<'a>, table: &'a Mutex<LinkTable>) -> Self {
        Self { roster, finder, table, known: FxHashMap::default(), links: Vec::new() }
    }

    /// The links of the entry that was linked last.
    pub(super) fn last(&self) -> &[Link] {
        &self.links
    }

    #[inline]
    pub(super) fn link(&mut self, mut entry: Entry, mention: &Mention<'_>, guesses: &[MachineId]) -> Entry {
        self.links.clear();
        self.finder.find(mention.text, entry.time(), &mut self.links);
        self.links.extend(guesses.iter().map(|&machine| Link { machine, via: Via::Timing }));
        let telling = match entry.source() {
            Source::Node => {
                let writer = self.roster.writer(entry.file(), mention.host, entry.time());
                self.links.extend(writer.map(|machine| Link { machine, via: Via::Host }));
                Via::Host
            }
            Source::Csr => Via::Csr,
            Source::Cloud => Via::Instance,
            _ => Via::Name,
        };
        if self.links.is_empty() {
            return entry;
        }
        // Where an entry names a machine twice, keep the reason that tells most.
        self.links.sort_unstable_by_key(|link| (link.machine, link.via != telling, link.via));
        self.links.dedup_by_key(|link| link.machine);
        let set = self.known.get(&*self.links).copied().unwrap_or_else(|| {
            let set = self.table.lock().unwrap_or_else(PoisonError::into_inner).number(&self.links);
            self.known.insert(self.links.as_slice().into(), set);
            set
        });
        entry.set_links(set);
        entry
    }
}
