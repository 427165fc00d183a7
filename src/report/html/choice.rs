//! In which order entries get the page's room: the evidence, the machines in trouble, the key events, and the rest.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::entries::Entries;
use super::narrowing::Narrowed;
use crate::cluster::Trouble;
use crate::cluster::view::{Row, Rows};
use crate::model::{Entry, MachineId};
use crate::report::selection::Report;
use crate::vocab::Level;

/// More than fit on a page.
const MOST_ENTRIES: usize = 60_000;
/// The machines in one degree of trouble leave one part in this many for those in less.
const SHARE_OF_OTHERS: usize = 3;

/// `machines` are those on the page, worst first.
pub(super) fn fill(
    entries: &mut Entries<'_>,
    report: Report<'_>,
    narrowed: &Narrowed<'_>,
    machines: &[MachineId],
    rows: &Rows,
) {
    for each in &narrowed.findings {
        for evidence in &each.finding.evidence {
            let linked = narrowed.key_events.binary_search(&evidence.entry).map(|at| narrowed.key_events[at]);
            entries.offer(linked.unwrap_or(evidence.entry));
        }
    }
    let cluster = report.cluster;
    let mut wanted = Vec::new();
    for trouble in [Trouble::Error, Trouble::Warning, Trouble::Unsettled] {
        let mut troubled = machines.to_vec();
        troubled.retain(|&id| cluster.trouble(cluster.subject(id)) == trouble);
        let in_turns = in_turns(shares(&troubled, &narrowed.key_events, rows));
        let kept_for_others = entries.room_left() / SHARE_OF_OTHERS;
        for &entry in &in_turns {
            if entries.room_left() < kept_for_others {
                break;
            }
            entries.offer(entry);
        }
        wanted.extend(in_turns);
    }
    for &entry in narrowed.key_events.iter().chain(&wanted) {
        entries.offer(entry);
    }
    fill_with_the_rest(entries, rows);
}

fn is_trouble(entry: &Entry) -> bool {
    entry.level() >= Level::Warning && !entry.is_harmless()
}

/// What one machine in trouble would put on the page.
#[derive(Default)]
struct Share {
    key_events: Ends,
    trouble: Ends,
    routine: Ends,
}

/// The first and the last of some entries. How a thing began and how it stood say more than the repeats between.
#[derive(Default)]
struct Ends {
    first: VecDeque<Entry>,
    last: VecDeque<Entry>,
}

impl Ends {
    fn add(&mut self, entry: Entry, most: usize) {
        if self.first.len() < most {
            return self.first.push_back(entry);
        }
        if self.last.len() == most {
            self.last.pop_front();
        }
        self.last.push_back(entry);
    }

    fn outermost_first(mut self) -> Vec<Entry> {
        self.first.append(&mut self.last);
        let mut order = Vec::new();
        while let Some(earliest) = self.first.pop_front() {
            order.push(earliest);
            order.extend(self.first.pop_back());
        }
        order
    }
}

fn shares(troubled: &[MachineId], key_events: &[Entry], rows: &Rows) -> Vec<Share> {
    if troubled.is_empty() {
        return Vec::new();
    }
    let places: FxHashMap<MachineId, usize> = troubled.iter().copied().zip(0..).collect();
    let places_of = rows.map_links(|links| {
        links.listed.iter().filter_map(|link| places.get(&link.machine).copied()).collect::<Vec<usize>>()
    });
    let most = MOST_ENTRIES / troubled.len();
    let mut shares: Vec<Share> = troubled.iter().map(|_| Share::default()).collect();
    for entry in key_events {
        for &place in places_of.of(entry) {
            shares[place].key_events.add(*entry, most);
        }
    }
    for Row { entry, .. } in rows.keeping(|entry| !places_of.get(entry.links).is_empty()).batches().flatten() {
        for &place in places_of.of(&entry) {
            let share = &mut shares[place];
            if is_trouble(&entry) { share.trouble.add(entry, most) } else { share.routine.add(entry, most) }
        }
    }
    shares
}

/// One entry of each machine at a time, so that one that logs much cannot crowd out the others.
fn in_turns(shares: Vec<Share>) -> Vec<Entry> {
    let mut ranked = Vec::new();
    for Share { key_events, trouble, routine } in shares {
        let own = [key_events, trouble, routine].into_iter().flat_map(Ends::outermost_first);
        ranked.extend(own.enumerate());
    }
    ranked.sort_by_key(|&(turn, _)| turn);
    ranked.into_iter().map(|(_, entry)| entry).collect()
}

/// What is about a machine goes before what is not, and within each, warnings and errors go first.
fn fill_with_the_rest(entries: &mut Entries<'_>, rows: &Rows) {
    let has_machine = rows.map_links(|links| !links.listed.is_empty());
    for about_machines in [true, false] {
        let candidates = rows.keeping(|entry| *has_machine.get(entry.links) == about_machines);
        for wants_trouble in [true, false] {
            for Row { entry, .. } in candidates.batches().flatten() {
                if entries.is_full() {
                    return;
                }
                if is_trouble(&entry) == wants_trouble {
                    entries.offer(entry);
                }
            }
        }
    }
}
