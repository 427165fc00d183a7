//! Which entries fit on the page.

use rustc_hash::FxHashMap;

use crate::model::Entry;
use crate::report::selection::Report;
use crate::text::clip;
use crate::timeline::{Row, Rows};
use crate::vocab::Level;

/// Room for entries beyond the key events, which keeps an ordinary bundle's page under 2 MB.
const BUDGET: usize = 1_600_000;
/// What a row costs beside its message.
const ROW_BYTES: usize = 64;
const LONGEST_MESSAGE: usize = 700;

/// Gives each distinct string one number. Most log messages repeat.
#[derive(Default)]
pub(super) struct Strings {
    numbers: FxHashMap<String, usize>,
    /// About how much of the page they take.
    bytes: usize,
}

impl Strings {
    pub(super) fn number(&mut self, text: &str) -> usize {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        let number = self.numbers.len();
        self.numbers.insert(text.to_owned(), number);
        self.bytes += estimated_json_len(text);
        number
    }

    pub(super) fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.numbers.len()];
        for (text, number) in self.numbers {
            list[number] = text;
        }
        list
    }
}

fn estimated_json_len(text: &str) -> usize {
    const QUOTES_AND_COMMA: usize = 3;
    /// What the longest escape adds. Most add less, so only one in `BYTES_PER_ESCAPE` is counted.
    const ESCAPE_BYTES: usize = 5;
    const BYTES_PER_ESCAPE: usize = 20;
    let escapes = text.matches(['"', '<', '\n']).count().min(text.len() / BYTES_PER_ESCAPE);
    text.len() + escapes * ESCAPE_BYTES + QUOTES_AND_COMMA
}

/// An entry that is on the page.
pub(super) struct ChosenEntry {
    pub(super) entry: Entry,
    pub(super) is_key: bool,
    /// Its number among the `Strings`.
    pub(super) message: usize,
}

/// An entry's claim to the room that the key events leave.
#[derive(Clone, Copy, PartialEq)]
enum Priority {
    MachineTrouble,
    MachineRoutine,
    OtherTrouble,
    OtherRoutine,
}

impl Priority {
    const HIGHEST_FIRST: [Self; 4] =
        [Self::MachineTrouble, Self::MachineRoutine, Self::OtherTrouble, Self::OtherRoutine];

    fn of(entry: &Entry, has_machine: bool) -> Self {
        let is_trouble = entry.level() >= Level::Warning && !entry.is_harmless();
        match (has_machine, is_trouble) {
            (true, true) => Self::MachineTrouble,
            (true, false) => Self::MachineRoutine,
            (false, true) => Self::OtherTrouble,
            (false, false) => Self::OtherRoutine,
        }
    }
}

/// Every key event, and as many of `rows` as there is room for, in order of time.
pub(super) fn choose(report: Report<'_>, rows: &Rows, strings: &mut Strings) -> Vec<ChosenEntry> {
    let mut reader = report.cluster.history.texts.reader();
    let mut read = |entry: Entry, is_key: bool, strings: &mut Strings| {
        let message = strings.number(&clip(&reader.message(&entry), LONGEST_MESSAGE));
        ChosenEntry { entry, is_key, message }
    };

    let key_events = key_events(report);
    let mut chosen = Vec::new();
    for &entry in &key_events {
        chosen.push(read(entry, true, strings));
    }
    let has_machine = rows.map_links(|links| !links.listed.is_empty());
    for priority in Priority::HIGHEST_FIRST {
        let about_machines = matches!(priority, Priority::MachineTrouble | Priority::MachineRoutine);
        let candidates = rows.keeping(|entry| *has_machine.get(entry.links) == about_machines);
        for Row { entry, .. } in candidates.batches().flatten() {
            if strings.bytes + chosen.len() * ROW_BYTES > BUDGET {
                break;
            }
            if Priority::of(&entry, *has_machine.of(&entry)) == priority && key_events.binary_search(&entry).is_err() {
                chosen.push(read(entry, false, strings));
            }
        }
    }
    chosen.sort_unstable_by_key(|each| each.entry);
    chosen
}

/// The key scope and all that the findings cite, in order.
fn key_events(report: Report<'_>) -> Vec<Entry> {
    let mut entries = report.cluster.key_entries(report.machines);
    for finding in report.findings() {
        entries.extend(finding.evidence.iter().map(|evidence| evidence.entry));
    }
    entries.sort_unstable();
    entries.dedup();
    entries
}
