//! Linking entries to machines. Millions of entries share a few hundred sets of links.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::identity::{IdentityFinder, Roster};
use crate::load::{Files, Mention};
use crate::model::{Entry, FileId, Link, LinkSet, MachineId, Problem};
use crate::vocab::{Source, Via};

#[derive(Clone)]
pub(super) struct LinkTable {
    /// The first is the empty set.
    sets: Vec<Box<[Link]>>,
    numbers: FxHashMap<Box<[Link]>, LinkSet>,
    most_sets: usize,
    /// The files with entries that lost their links, because no number was left for their set.
    overflowed: BTreeSet<FileId>,
}

/// A value for each set of links, worked out once.
pub(crate) struct ByLinkSet<T>(Vec<T>);

impl<T> ByLinkSet<T> {
    /// `entry` must come from the rows that this was made for.
    #[inline]
    pub(crate) fn of(&self, entry: &Entry) -> &T {
        self.get(entry.link_set())
    }

    #[inline]
    pub(crate) fn get(&self, set: LinkSet) -> &T {
        &self.0[set.0 as usize]
    }
}

impl Default for LinkTable {
    fn default() -> Self {
        Self {
            sets: vec![Box::default()],
            numbers: FxHashMap::default(),
            most_sets: LinkSet::MOST,
            overflowed: BTreeSet::new(),
        }
    }
}

impl LinkTable {
    pub(super) fn get(&self, set: LinkSet) -> &[Link] {
        self.sets.get(set.0 as usize).map_or(&[], |links| links)
    }

    pub(super) fn map<T>(&self, mut each: impl FnMut(&[Link]) -> T) -> ByLinkSet<T> {
        ByLinkSet(self.sets.iter().map(|links| each(links)).collect())
    }

    /// For each set, whether it has one of `machines`.
    pub(super) fn naming(&self, machines: &[MachineId]) -> ByLinkSet<bool> {
        let machines: FxHashSet<MachineId> = machines.iter().copied().collect();
        self.map(|links| links.iter().any(|link| machines.contains(&link.machine)))
    }

    pub(super) fn overflow_problem(&self, files: &Files) -> Vec<Problem> {
        let reason = format!(
            "the input names more than {} different sets of machines, so some entries of this file are linked to none; \
             --grep still finds them by name",
            self.most_sets
        );
        self.overflowed.iter().map(|&file| Problem::new(files.name(file), None, &reason)).collect()
    }

    /// `None` once the table is full. `file` is where the links were found.
    fn number(&mut self, links: &[Link], file: FileId) -> Option<LinkSet> {
        if let Some(&set) = self.numbers.get(links) {
            return Some(set);
        }
        if self.sets.len() >= self.most_sets {
            self.overflowed.insert(file);
            return None;
        }
        let set = LinkSet(self.sets.len() as u32);
        self.sets.push(links.into());
        self.numbers.insert(links.into(), set);
        Some(set)
    }
}

/// The table while several threads add to it.
pub(super) struct SharedLinkTable(Mutex<LinkTable>);

impl SharedLinkTable {
    pub(super) fn new(table: LinkTable) -> Self {
        Self(Mutex::new(table))
    }

    pub(super) fn into_inner(self) -> LinkTable {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn number(&self, links: &[Link], file: FileId) -> Option<LinkSet> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).number(links, file)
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
        self.links.clear();
        self.finder.find(mention.text, entry.time(), &mut self.links);
        self.links.extend(guesses.iter().map(|&machine| Link { machine, via: Via::Timing }));
        if entry.source() == Source::Node {
            if let Some(machine) = self.roster.writer(entry.file(), mention.host, entry.time()) {
                self.links.push(Link { machine, via: Via::Host });
            } else if let Some(machine) = self.roster.guessed_writer(entry.file()) {
                self.links.push(Link { machine, via: Via::Timing });
            }
        }
        if self.links.is_empty() {
            return entry;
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
        self.with_links(entry)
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
        let Some(set) = self.table.number(&self.links, entry.file()) else { return entry };
        self.known.insert(self.links.as_slice().into(), set);
        entry.with_link_set(set)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bundle::{Bundle, Input, ReadOptions};
    use crate::load::{Clock, Loaded};
    use crate::rules::Rules;

    #[test]
    fn a_full_table_names_the_files_that_lost_links() {
        let files = ["a.log", "b.log"].map(|name| (name.to_owned(), b"2031-03-04T10:00:00Z hello\n".to_vec()));
        let bundle = Bundle::open(&Input::Memory(files.to_vec()), ReadOptions::default()).unwrap();
        let loaded = Loaded::from_bundle(bundle, &Rules::load(&[]).unwrap(), &Clock::default(), Default::default());
        let files = loaded.unwrap().files;

        let mut table = LinkTable { most_sets: 2, ..LinkTable::default() };
        let links = |machine| [Link { machine: MachineId(machine), via: Via::Name }];
        assert_eq!(table.number(&links(0), FileId(0)), Some(LinkSet(1)));
        assert_eq!(table.overflow_problem(&files), []);
        assert_eq!(table.number(&links(1), FileId(1)), None);
        assert_eq!(table.number(&links(0), FileId(0)), Some(LinkSet(1)));
        let problems = table.overflow_problem(&files);
        assert_eq!(problems.iter().map(|problem| &*problem.file).collect::<Vec<_>>(), ["b.log"]);
    }
}
