//! Making a timeline: linking its entries to machines, and keeping them in order.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::index::Index;
use super::links::{LinkTable, Linker, SharedLinkTable};
use crate::identity::{Guesses, IdentityFinder, Roster};
use crate::load::{Batch, Mention, Pending, TextStore};
use crate::model::{Entry, Link, MachineId, Problem};

const ENTRIES_A_THREAD: usize = 2048;
/// Past this many machines, searching for their names costs more than it saves.
const MOST_SEARCHED_MACHINES: usize = 8;

pub(crate) struct Timeline {
    pub(super) entries: Vec<Entry>,
    pub(super) table: LinkTable,
    pub(super) texts: Arc<TextStore>,
    pub(super) index: OnceLock<Index>,
    problems: Vec<Problem>,
    copies: usize,
}

impl Timeline {
    /// `batch` is in order.
    pub(crate) fn of_lifecycle(mut batch: Batch, texts: &Arc<TextStore>, roster: &Roster, guesses: &Guesses) -> Self {
        let finder = IdentityFinder::with_request_ids(roster);
        let table = SharedLinkTable::new(LinkTable::default());
        batch.entries.par_chunks_mut(ENTRIES_A_THREAD).for_each(|chunk| {
            let (mut reader, mut linker) = (texts.reader(), Linker::new(roster, &finder, &table));
            for entry in chunk {
                if let Some(machine) = roster.namesake_at(texts.place(entry)) {
                    *entry = linker.link_by_name(*entry, machine);
                    continue;
                }
                let candidates = guesses.candidates(entry);
                *entry = reader.with_mention(entry, |mention| linker.link(*entry, &mention, candidates));
            }
        });
        Self::new(batch, table, texts)
    }

    /// This timeline with everything else added. Given `only`, other machines' entries may be missing.
    pub(crate) fn with_the_rest(&self, pending: &Pending, roster: &Roster, only: Option<&[MachineId]>) -> Self {
        let finder = IdentityFinder::new(roster);
        let table = SharedLinkTable::new(self.table.clone());
        let few = only.filter(|machines| machines.len() <= MOST_SEARCHED_MACHINES);
        let needles = few.and_then(|machines| roster.needles_for(machines));
        // Every line of a host's own log is its entry, whether it names the host or not.
        let needles_for = |file| if roster.is_of_one_machine(file) { None } else { needles.as_ref() };
        let linker = || {
            let mut linker = Linker::new(roster, &finder, &table);
            move |entry: Entry, mention: Mention<'_>| {
                let entry = linker.link(entry, &mention, &[]);
                let is_wanted =
                    |machines: &[MachineId]| linker.last().iter().any(|link| machines.contains(&link.machine));
                only.is_none_or(is_wanted).then_some(entry)
            }
        };
        let mut batch = pending.read(needles_for, linker);
        batch.entries.extend_from_slice(&self.entries);
        batch.entries.par_sort_unstable();
        batch.problems.extend_from_slice(&self.problems);
        batch.copies += self.copies;
        Self::new(batch, table, &self.texts)
    }

    fn new(batch: Batch, table: SharedLinkTable, texts: &Arc<TextStore>) -> Self {
        let Batch { entries, mut problems, copies } = batch;
        let table = table.into_inner();
        problems.extend(table.overflow_problem(&texts.files));
        problems.sort();
        problems.dedup();
        Self { entries, table, texts: Arc::clone(texts), index: OnceLock::new(), problems, copies }
    }

    /// What could not be read.
    pub(crate) fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How many entries and objects were dropped because another file holds them too.
    pub(crate) fn copies(&self) -> usize {
        self.copies
    }

    /// The machines of any copy of an entry, such as the one in a fact.
    pub(crate) fn links(&self, entry: &Entry) -> &[Link] {
        match self.entries.binary_search(entry) {
            Ok(position) => self.table.get(self.entries[position].link_set()),
            Err(_) => &[],
        }
    }

    /// Spends time and memory now, so that many later queries are instant. It changes no result.
    pub(crate) fn prepare_for_browsing(&self) {
        self.texts.remember_events(&self.entries);
        let _ = self.index.set(Index::of(&self.entries, &self.texts));
    }
}
