//! Which machines each entry belongs to. Millions of entries share a few hundred sets of links.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::identity::{IdentityFinder, Queues, Roster};
use crate::load::{Files, Mention};
use crate::model::{Entry, FileId, Link, LinkSet, MOST_CANDIDATES, MachineId, Problem, Waiting};
use crate::vocab::{Source, Via};

#[derive(Clone)]
pub(super) struct LinkTable {
    /// The first is the empty set.
    sets: Vec<StoredSet>,
    numbers: FxHashMap<StoredSet, LinkSet>,
    queues: Arc<Queues>,
    most_sets: usize,
    /// The files with entries that lost their links, because no number was left for their set.
    overflowed: BTreeSet<FileId>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct StoredSet {
    listed: Arc<[Link]>,
    waiting: Option<Waiting>,
}

/// All the machines of an entry, also those that are too many to list.
#[derive(Clone, Copy)]
pub(crate) struct Links<'a> {
    /// By machine.
    pub(crate) listed: &'a [Link],
    waiting: Option<Waiting>,
    queues: &'a Queues,
}

impl<'a> Links<'a> {
    pub(crate) fn count(self) -> usize {
        self.listed.len() + self.unlisted()
    }

    pub(crate) fn unlisted(self) -> usize {
        self.waiting.map_or(0, |waiting| waiting.size() - MOST_CANDIDATES)
    }

    pub(crate) fn has(self, machine: MachineId) -> bool {
        self.listed.iter().any(|link| link.machine == machine) || self.has_in_crowd(machine)
    }

    /// As many as are listed. Of many, those that the user asked about go before the others.
    pub(crate) fn favouring(self, asked_about: Option<&[MachineId]>) -> Cow<'a, [Link]> {
        let (Some(_), Some(asked_about)) = (self.waiting, asked_about) else { return Cow::Borrowed(self.listed) };
        let favoured: Vec<MachineId> =
            asked_about.iter().copied().filter(|&machine| self.has_in_crowd(machine)).take(MOST_CANDIDATES).collect();
        let (named, guessed): (Vec<Link>, Vec<Link>) = self.listed.iter().partition(|link| link.via != Via::Timing);
        let mut links = named;
        for link in favoured.into_iter().map(by_timing).chain(guessed) {
            if links.len() < self.listed.len() && !links.iter().any(|other| other.machine == link.machine) {
                links.push(link);
            }
        }
        links.sort_unstable();
        Cow::Owned(links)
    }

    /// Every one, however many there are.
    pub(crate) fn all(self) -> Vec<Link> {
        let mut links = self.listed.to_vec();
        if let Some(waiting) = self.waiting {
            links.extend(self.queues.newest_first(waiting).map(by_timing));
            links.sort_by_key(|link| link.machine);
            links.dedup_by_key(|link| link.machine);
        }
        links
    }

    fn has_in_crowd(self, machine: MachineId) -> bool {
        self.waiting.is_some_and(|waiting| self.queues.is_in(waiting, machine))
    }
}

pub(super) fn by_timing(machine: MachineId) -> Link {
    Link { machine, via: Via::Timing }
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

impl LinkTable {
    pub(super) fn new(queues: &Arc<Queues>) -> Self {
        Self {
            sets: vec![StoredSet::default()],
            numbers: FxHashMap::default(),
            queues: Arc::clone(queues),
            most_sets: LinkSet::MOST,
            overflowed: BTreeSet::new(),
        }
    }

    #[inline]
    pub(super) fn get(&self, set: LinkSet) -> Links<'_> {
        self.links_in(self.sets.get(set.0 as usize).unwrap_or(&self.sets[0]))
    }

    #[inline]
    fn links_in<'a>(&'a self, set: &'a StoredSet) -> Links<'a> {
        Links { listed: &set.listed, waiting: set.waiting, queues: &self.queues }
    }

    pub(super) fn map<T>(&self, mut each: impl FnMut(Links<'_>) -> T) -> ByLinkSet<T> {
        ByLinkSet(self.sets.iter().map(|set| each(self.links_in(set))).collect())
    }

    /// For each set, whether it has one of `machines`.
    pub(super) fn naming(&self, machines: &[MachineId]) -> ByLinkSet<bool> {
        let wanted: FxHashSet<MachineId> = machines.iter().copied().collect();
        self.map(|links| {
            links.listed.iter().any(|link| wanted.contains(&link.machine))
                || (links.waiting.is_some() && machines.iter().any(|&machine| links.has_in_crowd(machine)))
        })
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
    pub(super) fn number(&mut self, listed: &[Link], waiting: Option<Waiting>, file: FileId) -> Option<LinkSet> {
        let stored = StoredSet { listed: listed.into(), waiting };
        if let Some(&set) = self.numbers.get(&stored) {
            return Some(set);
        }
        if self.sets.len() >= self.most_sets {
            self.overflowed.insert(file);
            return None;
        }
        let set = LinkSet(self.sets.len() as u32);
        self.sets.push(stored.clone());
        self.numbers.insert(stored, set);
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

    fn number(&self, links: &[Link], waiting: Option<Waiting>, file: FileId) -> Option<LinkSet> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).number(links, waiting, file)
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
    #[inline(always)]
    pub(super) fn link(&mut self, entry: Entry, mention: &Mention<'_>, guesses: &[MachineId]) -> Entry {
        self.find(&entry, mention, guesses);
        if self.links.is_empty() { entry } else { self.with_links(entry) }
    }

    /// `link`, where its timing suggests every machine that was waiting.
    pub(super) fn link_to_crowd(
        &mut self,
        entry: Entry,
        mention: &Mention<'_>,
        waiting: Waiting,
        queues: &Queues,
    ) -> Entry {
        let newest: Vec<MachineId> = queues.newest_first(waiting).take(MOST_CANDIDATES).collect();
        self.find(&entry, mention, &newest);
        self.table.number(&self.links, Some(waiting), entry.file()).map_or(entry, |set| entry.with_link_set(set))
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
        let loaded = Loaded::from_bundle(
            bundle,
            &Rules::load(&[]).unwrap(),
            &Clock::default(),
            Default::default(),
            Default::default(),
        );
        let files = loaded.unwrap().files;

        let mut table = LinkTable { most_sets: 2, ..LinkTable::new(&Arc::default()) };
        let links = |machine| [Link { machine: MachineId(machine), via: Via::Name }];
        assert_eq!(table.number(&links(0), None, FileId(0)), Some(LinkSet(1)));
        assert_eq!(table.overflow_problem(&files), []);
        assert_eq!(table.number(&links(1), None, FileId(1)), None);
        assert_eq!(table.number(&links(0), None, FileId(0)), Some(LinkSet(1)));
        let problems = table.overflow_problem(&files);
        assert_eq!(problems.iter().map(|problem| &*problem.file).collect::<Vec<_>>(), ["b.log"]);
    }
}
