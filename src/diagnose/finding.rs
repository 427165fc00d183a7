//! The public finding: one or more verdicts, in words.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::lifecycle::History;
use crate::model::{Entry, MachineId};
use crate::text::{clip, count, list_some};
use crate::time::{Span, Timestamp};
use crate::vocab::{Cause, FindingKind, Milestone, Severity};

const MOST_EVIDENCE: usize = 20;
const LONGEST_QUOTE: usize = 1000;

/// One conclusion about one or more machines.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// Why it happened, where the files settle it.
    pub cause: Option<Cause>,
    /// The milestone that was awaited.
    pub stage: Option<Milestone>,
    /// How much it matters.
    pub severity: Severity,
    /// False when it rests on an inference or on a source with gaps.
    pub certain: bool,
    /// The names of the machines concerned.
    pub machines: Vec<String>,
    /// What happened, in a sentence or two.
    pub summary: String,
    /// The component whose team should look.
    pub owner: String,
    /// What to run or collect next.
    pub next_steps: Vec<String>,
    /// The entries that it rests on, in order of time.
    pub evidence: Vec<Evidence>,
    /// Unique among the cluster's findings.
    pub id: String,
    /// The ids of the findings that explain this one.
    pub because: Vec<String>,
    /// When it began.
    pub from: Timestamp,
    /// When it ended. `None` if it lasted at the gather.
    pub until: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) parts: Vec<FindingPart>,
    /// The first of `parts` about each machine.
    #[serde(skip)]
    pub(super) part_by_machine: FxHashMap<MachineId, usize>,
}

/// An entry that a finding rests on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// When it happened.
    pub time: Timestamp,
    /// False where the input states no time, and `time` only keeps the order.
    pub dated: bool,
    /// The file that says so.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The public address of the file, or of the archive that holds it, if it was downloaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The entry's text, cut if very long.
    pub message: String,
    #[serde(skip)]
    pub(crate) entry: Entry,
}

/// What a finding says of some of its machines alone: one verdict, in words.
#[derive(Clone, Debug)]
pub(crate) struct FindingPart {
    pub(crate) machines: Vec<MachineId>,
    pub(crate) summary: String,
    pub(crate) cost: Span,
    pub(crate) next_steps: Vec<String>,
    /// Rows of the timeline.
    pub(crate) evidence: Vec<Entry>,
    /// The same, but one line where only that is meant of a row that has many.
    pub(crate) quoted: Vec<Entry>,
    pub(crate) because: Vec<String>,
    pub(crate) from: Timestamp,
    pub(crate) until: Option<Timestamp>,
}

impl FindingPart {
    pub(super) fn by_machine(parts: &[Self]) -> FxHashMap<MachineId, usize> {
        let mut positions = FxHashMap::default();
        for (position, part) in parts.iter().enumerate() {
            for &machine in &part.machines {
                positions.entry(machine).or_insert(position);
            }
        }
        positions
    }

    pub(super) fn causes(parts: &[Self]) -> Vec<String> {
        let ids: BTreeSet<&String> = parts.iter().flat_map(|part| &part.because).collect();
        ids.into_iter().cloned().collect()
    }

    pub(super) fn earliest(parts: &[Self]) -> Option<Timestamp> {
        parts.iter().map(|part| part.from).min()
    }

    /// `None` if any of them lasts.
    pub(super) fn latest(parts: &[Self]) -> Option<Timestamp> {
        let ends: Option<Vec<Timestamp>> = parts.iter().map(|part| part.until).collect();
        ends?.into_iter().max()
    }
}

impl Finding {
    pub(crate) fn part_about(&self, machine: MachineId) -> Option<&FindingPart> {
        self.parts.get(*self.part_by_machine.get(&machine)?)
    }

    /// The finding with only the parts that are `wanted`, if there are any.
    pub(crate) fn narrowed(&self, history: &History, wanted: impl Fn(&FindingPart) -> bool) -> Option<Self> {
        let parts: Vec<FindingPart> = self.parts.iter().filter(|part| wanted(part)).cloned().collect();
        let worst = parts.first()?;
        if parts.len() == self.parts.len() {
            return Some(self.clone());
        }
        let machines = names_of(history, &parts);
        Some(Self {
            summary: if parts.len() > 1 { worst_of(history, machines.len(), worst) } else { worst.summary.clone() },
            next_steps: worst.next_steps.clone(),
            evidence: quote_evidence(history, &parts),
            because: FindingPart::causes(&parts),
            from: FindingPart::earliest(&parts)?,
            until: FindingPart::latest(&parts),
            id: self.id.clone(),
            owner: self.owner.clone(),
            part_by_machine: FindingPart::by_machine(&parts),
            machines,
            parts,
            ..*self
        })
    }

    /// `slow-stage (awaiting node_ready)` or `create-failed (quota)`.
    pub(crate) fn title(&self) -> String {
        match (self.cause, self.stage) {
            (Some(cause), _) => format!("{} ({cause})", self.kind),
            (None, Some(stage)) => format!("{} (awaiting {stage})", self.kind),
            (None, None) => self.kind.to_string(),
        }
    }
}

/// In order, and each once.
pub(super) fn names_of(history: &History, parts: &[FindingPart]) -> Vec<String> {
    let ids: BTreeSet<MachineId> = parts.iter().flat_map(|part| &part.machines).copied().collect();
    ids.into_iter().map(|id| history.roster.get(id).name.clone()).collect()
}

pub(super) fn worst_of(history: &History, machines: usize, worst: &FindingPart) -> String {
    let names = names_of(history, std::slice::from_ref(worst));
    format!("{}. The worst is {}: {}", count(machines, "machine"), list_some(&names, 1), worst.summary)
}

/// The first few entries that `parts` cite, in order of time.
pub(super) fn quote_evidence(history: &History, parts: &[FindingPart]) -> Vec<Evidence> {
    let mut cited = BTreeSet::new();
    for entry in parts.iter().flat_map(|part| &part.quoted) {
        if cited.len() == MOST_EVIDENCE {
            break;
        }
        cited.insert(*entry);
    }
    let mut texts = history.texts.reader();
    let evidence = |entry: Entry| Evidence {
        time: entry.time(),
        dated: entry.is_dated(),
        file: history.files.name(entry.file()).to_owned(),
        line: entry.line(),
        url: history.files.url(entry.file()).map(str::to_owned),
        message: clip(&texts.message(&entry), LONGEST_QUOTE).into_owned(),
        entry: row_holding(history, entry),
    };
    cited.into_iter().map(evidence).collect()
}

/// Lines that state no time are part of the entry above them, and a verdict may cite just one.
pub(super) fn row_holding(history: &History, cited: Entry) -> Entry {
    let rows = history.rows();
    let above = rows.seek(|row| *row <= cited).checked_sub(1).and_then(|row| rows.get(row));
    above.filter(|row| row.file() == cited.file() && row.time() == cited.time()).unwrap_or(cited)
}
