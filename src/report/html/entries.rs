//! The entries on the page, and the strings that they share.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::room::{Room, cut, size_of};
use crate::cluster::view::{Rows, TextReader};
use crate::model::{Entry, MachineId};
use crate::report::selection::Report;
use crate::time::Timestamp;
use crate::vocab::{Level, Milestone, Via};

pub(super) const NANOS_PER_MILLI: i64 = 1_000_000;
const LONGEST_STRING: usize = 4000;
/// With less room than this, looking for an entry that still fits is not worth the time.
const LEAST_ROOM: usize = 1000;

/// An entry's flags have its level in the two bits below these. `data.js` has the same list.
const KEY: u8 = 1 << 2;
const HARMLESS: u8 = 1 << 3;
const UNDATED: u8 = 1 << 4;
const PROGRESS: u8 = 1 << 5;
const FAILURE: u8 = 1 << 6;
const CUT: u8 = 1 << 7;

/// `source`, `message`, `label` and `file` are numbers of strings.
pub(super) struct EntryData {
    /// Milliseconds since the origin.
    time: i64,
    source: usize,
    flags: u8,
    message: usize,
    /// Machines, counted from 1 so that a link by timing can be negative.
    links: Vec<i64>,
    /// How many more machines it may be about.
    others: usize,
    label: usize,
    file: usize,
    line: u32,
    record: u64,
}

/// As an array, since the names of the fields would take more room than their values.
impl Serialize for EntryData {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { time, source, flags, message, links, others, label, file, line, record } = self;
        (time, source, flags, message, links, others, label, file, line, record).serialize(serializer)
    }
}

/// Gives each distinct string one number. Most log messages repeat.
#[derive(Default)]
pub(super) struct Strings {
    numbers: FxHashMap<String, usize>,
    pub(super) list: Vec<String>,
}

impl Strings {
    fn number(&mut self, text: &str) -> usize {
        let text = cut(text, LONGEST_STRING);
        if let Some(&number) = self.numbers.get(&*text) {
            return number;
        }
        self.numbers.insert(text.to_string(), self.list.len());
        self.list.push(text.into_owned());
        self.list.len() - 1
    }

    fn forget_from(&mut self, number: usize) {
        for text in self.list.drain(number..) {
            self.numbers.remove(&text);
        }
    }
}

/// Takes entries for as long as they fit.
pub(super) struct Entries<'a> {
    report: Report<'a>,
    rows: &'a Rows,
    reader: TextReader<'a>,
    /// In order.
    key_events: &'a [Entry],
    machine_numbers: FxHashMap<MachineId, i64>,
    room: Room,
    /// The midnight that times count from.
    pub(super) origin: Timestamp,
    pub(super) taken: BTreeMap<Entry, EntryData>,
    pub(super) strings: Strings,
    /// For files that were downloaded: the number of the name, and that of the address.
    pub(super) urls: BTreeMap<usize, usize>,
}

impl<'a> Entries<'a> {
    pub(super) fn new(
        report: Report<'a>,
        rows: &'a Rows,
        key_events: &'a [Entry],
        machines: impl Iterator<Item = MachineId>,
        room: Room,
    ) -> Self {
        Self {
            report,
            rows,
            reader: rows.reader(),
            key_events,
            machine_numbers: machines.zip(1..).collect(),
            room,
            origin: report.cluster.gathered_at().midnight(),
            taken: BTreeMap::new(),
            strings: Strings::default(),
            urls: BTreeMap::new(),
        }
    }

    pub(super) fn room_left(&self) -> usize {
        self.room.left()
    }

    pub(super) fn is_full(&self) -> bool {
        self.room.left() < LEAST_ROOM
    }

    pub(super) fn offer(&mut self, entry: Entry) {
        if self.is_full() || self.taken.contains_key(&entry) {
            return;
        }
        let known_strings = self.strings.list.len();
        let data = self.data_of(&entry);
        let url = self.report.cluster.file(entry.file()).url.filter(|_| !self.urls.contains_key(&data.file));
        let url = url.map(|url| (data.file, self.strings.number(url)));
        let new_strings: usize = self.strings.list[known_strings..].iter().map(size_of).sum();
        if self.room.spend(size_of(&data) + new_strings + url.as_ref().map_or(0, size_of)) {
            self.urls.extend(url);
            self.taken.insert(entry, data);
        } else {
            self.strings.forget_from(known_strings);
        }
    }

    fn data_of(&mut self, entry: &Entry) -> EntryData {
        let cluster = self.report.cluster;
        let mut flags = self.flags(entry);
        let message = self.reader.message(entry);
        if message.len() > LONGEST_STRING {
            flags |= CUT;
        }
        let all_links = self.rows.links_of(entry);
        let mut links = Vec::new();
        for link in all_links.favouring(self.report.machines).iter() {
            let Some(&number) = self.machine_numbers.get(&link.machine) else { continue };
            links.push(if link.via == Via::Timing { -number } else { number });
        }
        EntryData {
            time: entry.time().since(self.origin).as_nanos().div_euclid(NANOS_PER_MILLI),
            source: self.strings.number(entry.source().as_str()),
            flags,
            message: self.strings.number(&message),
            others: all_links.count().saturating_sub(links.len()),
            links,
            label: self.strings.number(cluster.label_of(entry).unwrap_or_default()),
            file: self.strings.number(cluster.file(entry.file()).name),
            line: entry.line(),
            record: cluster.record(entry),
        }
    }

    fn flags(&self, entry: &Entry) -> u8 {
        let milestone = self.report.cluster.milestone_at(entry);
        let is_progress = milestone.is_some_and(|milestone| Milestone::of_joining().contains(&milestone));
        let mut flags = entry.level() as u8;
        for (flag, is_set) in [
            (KEY, self.key_events.binary_search(entry).is_ok()),
            (HARMLESS, entry.is_harmless()),
            (UNDATED, !entry.is_dated()),
            (PROGRESS, is_progress && entry.level() < Level::Warning),
            (FAILURE, milestone == Some(Milestone::Failed)),
        ] {
            if is_set {
                flags |= flag;
            }
        }
        flags
    }
}
