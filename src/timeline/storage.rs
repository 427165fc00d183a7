//! Making a timeline: linking its entries to machines, and numbering its groups.

use std::sync::Arc;

use rayon::prelude::*;
use regex::Regex;

use super::filter::Filter;
use super::group::{Group, GroupId, Pick};
use super::links::{LinkTable, Linker, Links, SharedLinkTable};
use crate::identity::{Guesses, IdentityFinder, Roster};
use crate::load::{Batch, Block, Mention, Names, Narrowing, Onlooker, Pending, TextStore, WordSieve};
use crate::model::{Entry, LinkSet, MachineId, Mask, Problem, Whose};
use crate::time::Period;

const ENTRIES_A_THREAD: usize = 2048;
/// Past this many machines, searching for their names costs more than it saves.
const MOST_SEARCHED_MACHINES: usize = 8;

/// Groups are numbered through `lifecycle`, then `held`, then `blocks`.
pub(crate) struct Timeline {
    /// In order.
    pub(super) lifecycle: Arc<Vec<Entry>>,
    /// The other entries that are kept in memory, in order: Events, and those of short or searched logs.
    held: Vec<Entry>,
    /// In the order of their files, so that going through them reads each file front to back.
    blocks: Vec<Block>,
    pub(super) table: LinkTable,
    pub(super) texts: Arc<TextStore>,
    problems: Vec<Problem>,
    copies: usize,
    /// Every entry outside the lifecycle is known to match one of these.
    searched_for: Vec<Regex>,
}

impl Timeline {
    /// `batch` is in order.
    pub(crate) fn of_lifecycle(mut batch: Batch, texts: &Arc<TextStore>, roster: &Roster, guesses: &Guesses) -> Self {
        let finder = IdentityFinder::with_request_ids(roster);
        let table = SharedLinkTable::new(LinkTable::new(&guesses.queues));
        let mut lifecycle = std::mem::take(&mut batch.entries);
        lifecycle.par_chunks_mut(ENTRIES_A_THREAD).for_each(|chunk| {
            let (mut reader, mut linker) = (texts.reader(), Linker::new(roster, &finder, &table));
            for entry in chunk {
                if let Some(machine) = roster.namesake_at(texts.place(entry)) {
                    *entry = linker.link_by_name(*entry, machine);
                    continue;
                }
                *entry = reader.with_mention(entry, |mention| match guesses.about(entry) {
                    Some(&Whose::AnyOf(waiting)) => linker.link_to_crowd(*entry, &mention, waiting, &guesses.queues),
                    guess => linker.link(*entry, &mention, guess.map_or(&[], Whose::candidates)),
                });
            }
        });
        Self::new(Arc::new(lifecycle), batch, table, texts)
    }

    /// The lifecycle with everything else added. Entries that do not pass `filter` may be missing.
    pub(crate) fn with_the_rest(
        &self,
        pending: &Pending,
        roster: &Roster,
        filter: &Filter,
        onlooker: Option<&Onlooker<'_>>,
    ) -> Self {
        let finder = IdentityFinder::new(roster);
        let table = SharedLinkTable::new(self.table.clone());
        let few = filter.machines.as_deref().filter(|machines| machines.len() <= MOST_SEARCHED_MACHINES);
        let own_logs = || self.texts.files.bundle.ids().filter(|&file| roster.is_of_one_machine(file)).collect();
        let narrowing = Narrowing {
            names: few.and_then(|few| roster.needles_for(few)).map(|needles| Names { needles, own_logs: own_logs() }),
            words: WordSieve::new(&filter.include, false).filter(|_| !filter.searches_masked),
            period: Some(filter.period()).filter(|&period| period != Period::ALWAYS),
        };
        let linker = || {
            let mut linker = Linker::new(roster, &finder, &table);
            move |entry: Entry, mention: Mention<'_>| {
                let entry = linker.link(entry, &mention, &[]);
                let is_wanted =
                    |machines: &[MachineId]| linker.last().iter().any(|link| machines.contains(&link.machine));
                few.is_none_or(is_wanted).then_some(entry)
            }
        };
        let mut rest = pending.read(&narrowing, linker, onlooker);
        rest.entries.par_sort_unstable();
        rest.blocks.par_sort_unstable_by_key(|block| (block.file, block.offset));
        rest.problems.extend_from_slice(&self.problems);
        rest.copies += self.copies;
        let searched_for = if narrowing.words.is_some() { filter.include.clone() } else { Vec::new() };
        Self { searched_for, ..Self::new(Arc::clone(&self.lifecycle), rest, table, &self.texts) }
    }

    fn new(lifecycle: Arc<Vec<Entry>>, rest: Batch, table: SharedLinkTable, texts: &Arc<TextStore>) -> Self {
        let Batch { entries: held, blocks, mut problems, copies } = rest;
        let table = table.into_inner();
        problems.extend(table.overflow_problem(&texts.files));
        problems.sort();
        problems.dedup();
        Self { lifecycle, held, blocks, table, texts: Arc::clone(texts), problems, copies, searched_for: Vec::new() }
    }

    /// What could not be read.
    pub(crate) fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// How many entries and objects were dropped because another file holds them too.
    pub(crate) fn copies(&self) -> usize {
        self.copies
    }

    /// The machines of a row's entry, or of any copy of an entry of the lifecycle, such as the one in a fact.
    pub(crate) fn links(&self, entry: &Entry) -> Links<'_> {
        if entry.link_set() != LinkSet::default() {
            return self.table.get(entry.link_set());
        }
        match self.lifecycle.binary_search(entry) {
            Ok(position) => self.table.get(self.lifecycle[position].link_set()),
            Err(_) => self.table.get(LinkSet::default()),
        }
    }

    /// Whether only the lifecycle still has to be searched for what `filter` includes.
    pub(super) fn was_searched_for(&self, filter: &Filter) -> bool {
        !filter.searches_masked
            && self.searched_for.iter().map(Regex::as_str).eq(filter.include.iter().map(Regex::as_str))
    }

    pub(super) fn is_only_lifecycle(&self) -> bool {
        self.held.is_empty() && self.blocks.is_empty()
    }

    pub(super) fn is_of_lifecycle(&self, id: GroupId) -> bool {
        (id.0 as usize) < groups_in(&self.lifecycle)
    }

    #[inline]
    pub(super) fn group(&self, id: GroupId) -> Group<'_> {
        let mut number = id.0 as usize;
        for list in [&*self.lifecycle, &self.held] {
            if number < groups_in(list) {
                let start = number * Mask::WIDTH;
                return Group::Held(&list[start..list.len().min(start + Mask::WIDTH)]);
            }
            number -= groups_in(list);
        }
        Group::Block(&self.blocks[number])
    }

    /// Every entry, by group.
    pub(super) fn picks(&self) -> Vec<Pick> {
        let count = groups_in(&self.lifecycle) + groups_in(&self.held) + self.blocks.len();
        (0..count as u32).map(GroupId).map(|group| Pick { group, entries: self.group(group).present() }).collect()
    }
}

fn groups_in(entries: &[Entry]) -> usize {
    entries.len().div_ceil(Mask::WIDTH)
}
