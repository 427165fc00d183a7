//! Entries in order, each linked to its machines, and filters over them.
//!
//! Invariant: the order is total (time, file, line, record), so it is the same
//! on any number of threads and for any order of arguments.

mod filter;
mod links;
mod sieve;

use std::sync::Mutex;

use rayon::prelude::*;

pub(crate) use filter::{Filter, compile_regex};
pub(crate) use links::LinkTable;
use links::Linker;

use crate::bundle::Problem;
use crate::harvest::{Files, Harvest, Mention};
use crate::identity::{Finder, Link, MachineId, Roster};
use crate::parse::Entry;

#[derive(Clone)]
pub(crate) struct Timeline {
    pub(crate) entries: Vec<Entry>,
    pub(crate) table: LinkTable,
    pub(crate) problems: Vec<Problem>,
    /// Entries dropped because another file holds them too.
    pub(crate) copies: usize,
}

impl Timeline {
    /// The lifecycle scope. Takes the entries out of `harvest`, and links its facts too.
    pub(crate) fn of_lifecycle(harvest: &mut Harvest, roster: &Roster) -> Self {
        let (finder, table) = (Finder::new(roster, true), Mutex::new(LinkTable::default()));
        let mut entries = std::mem::take(&mut harvest.entries);
        entries.par_chunks_mut(2048).for_each(|chunk| {
            let (mut texts, mut linker) = (harvest.files.texts(), Linker::new(roster, &finder, &table));
            for entry in chunk {
                let guesses = roster.guesses(entry.key());
                *entry = texts.with_mention(entry, |mention| linker.link(*entry, &mention, guesses));
            }
        });
        // Both are in order, so one pass pairs them.
        let mut linked = entries.iter().peekable();
        for fact in &mut harvest.facts {
            while linked.next_if(|entry| **entry < fact.entry).is_some() {}
            fact.entry = linked.peek().map_or(fact.entry, |entry| **entry);
        }
        let mut problems = std::mem::take(&mut harvest.problems);
        problems.sort();
        problems.dedup();
        Self { entries, table: LinkTable::take(table), problems, copies: harvest.copies }
    }

    /// This timeline with everything else added. Given `only`, other machines' entries may be missing.
    pub(crate) fn with_the_rest(&self, files: &Files, roster: &Roster, only: Option<&[MachineId]>) -> Self {
        let (finder, table) = (Finder::new(roster, false), Mutex::new(self.table.clone()));
        // Past a few machines, searching for them costs more than it saves.
        let needles = only.filter(|machines| machines.len() <= 8).and_then(|machines| roster.needles_for(machines));
        let needles_for = |file| needles.as_ref().filter(|_| roster.file_host(file).is_none());
        let linker = || {
            let mut linker = Linker::new(roster, &finder, &table);
            move |entry: Entry, mention: Mention<'_>| {
                let entry = linker.link(entry, &mention, &[]);
                only.is_none_or(|machines| linker.last().iter().any(|link| machines.contains(&link.machine)))
                    .then_some(entry)
            }
        };
        let mut rest = files.scan_rest(&self.entries, needles_for, linker);
        rest.entries.extend_from_slice(&self.entries);
        rest.entries.par_sort_unstable();
        rest.problems.extend_from_slice(&self.problems);
        rest.problems.sort();
        rest.problems.dedup();
        let copies = self.copies + rest.copies;
        Self { entries: rest.entries, table: LinkTable::take(table), problems: rest.problems, copies }
    }

    pub(crate) fn links(&self, entry: &Entry) -> &[Link] {
        self.table.get(entry.links())
    }
}
