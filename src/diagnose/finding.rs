//! The public finding: one or more verdicts, in words.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::advice::Step;
use super::verdict::Verdict;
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
    /// The commands among those steps, each ready to run in a shell.
    pub commands: Vec<String>,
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
    /// The operator, workload or alert that it is about.
    #[serde(skip)]
    pub(crate) topic: Option<String>,
    /// The summary is true of the first part alone.
    #[serde(skip)]
    pub(crate) tells_of_worst: bool,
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
    pub(crate) steps: Vec<Step>,
    /// Rows of the timeline.
    pub(crate) evidence: Vec<Entry>,
    /// The same, but one line where only that is meant of a row that has many.
    pub(super) quoted: Vec<Entry>,
    pub(crate) because: Vec<String>,
    pub(crate) from: Timestamp,
    pub(crate) until: Option<Timestamp>,
}

impl Finding {
    /// `parts` are costliest first, and the first is that of `verdict`.
    pub(super) fn new(
        history: &History,
        verdict: &Verdict,
        id: &str,
        owner: String,
        parts: Vec<FindingPart>,
    ) -> Option<Self> {
        let blank = Self {
            kind: verdict.kind,
            cause: verdict.cause,
            stage: verdict.stage,
            severity: verdict.severity,
            certain: verdict.is_certain(),
            machines: Vec::new(),
            summary: String::new(),
            owner,
            next_steps: Vec::new(),
            commands: Vec::new(),
            topic: verdict.topic().map(|topic| topic.name.clone()).filter(|name| !name.is_empty()),
            evidence: Vec::new(),
            id: id.to_owned(),
            because: Vec::new(),
            from: history.now,
            until: None,
            tells_of_worst: false,
            parts: Vec::new(),
            part_by_machine: FxHashMap::default(),
        };
        blank.with_parts(history, parts)
    }

    /// The worst part speaks for all.
    fn with_parts(&self, history: &History, parts: Vec<FindingPart>) -> Option<Self> {
        let worst = parts.first()?;
        let mut part_by_machine = FxHashMap::default();
        for (position, part) in parts.iter().enumerate().rev() {
            part_by_machine.extend(part.machines.iter().map(|&machine| (machine, position)));
        }
        let machines = names_of(history, part_by_machine.keys());
        let summary = match parts.len() {
            1 => worst.summary.clone(),
            _ => {
                let worst_name = list_some(&names_of(history, &worst.machines), 1);
                format!("{} That is {worst_name}, the worst of {}.", worst.summary, count(machines.len(), "machine"))
            }
        };
        let causes: BTreeSet<&String> = parts.iter().flat_map(|part| &part.because).collect();
        let ends: Option<Vec<Timestamp>> = parts.iter().map(|part| part.until).collect();
        Some(Self {
            id: self.id.clone(),
            owner: self.owner.clone(),
            next_steps: worst.steps.iter().map(Step::to_string).collect(),
            commands: worst.steps.iter().filter_map(Step::runnable).map(str::to_owned).collect(),
            topic: self.topic.clone(),
            evidence: quote_evidence(history, &parts),
            because: causes.into_iter().cloned().collect(),
            from: parts.iter().map(|part| part.from).min()?,
            until: ends.and_then(|ends| ends.into_iter().max()),
            tells_of_worst: parts.len() > 1,
            summary,
            machines,
            part_by_machine,
            parts,
            ..*self
        })
    }

    pub(crate) fn part_about(&self, machine: MachineId) -> Option<&FindingPart> {
        self.parts.get(*self.part_by_machine.get(&machine)?)
    }

    /// The finding with only the parts that are `wanted`, if there are any.
    pub(crate) fn narrowed(&self, history: &History, wanted: impl Fn(&FindingPart) -> bool) -> Option<Self> {
        let parts: Vec<FindingPart> = self.parts.iter().filter(|part| wanted(part)).cloned().collect();
        if parts.len() == self.parts.len() { Some(self.clone()) } else { self.with_parts(history, parts) }
    }

    /// `next_steps`, with their commands apart.
    pub(crate) fn steps(&self) -> &[Step] {
        self.parts.first().map_or(&[], |part| &part.steps)
    }

    /// `slow-stage (awaiting node_ready)`, `create-failed (quota)` or `operator-degraded (dns)`.
    pub(crate) fn title(&self) -> String {
        if let Some(topic) = &self.topic {
            return format!("{} ({topic})", self.kind);
        }
        match (self.cause, self.stage) {
            (Some(cause), _) => format!("{} ({cause})", self.kind),
            (None, Some(stage)) if self.kind != FindingKind::NodeNotReady => {
                format!("{} (awaiting {stage})", self.kind)
            }
            (None, _) => self.kind.to_string(),
        }
    }
}

/// In order, and each once.
fn names_of<'a>(history: &History, ids: impl IntoIterator<Item = &'a MachineId>) -> Vec<String> {
    BTreeSet::from_iter(ids).into_iter().map(|&id| history.roster.get(id).name.clone()).collect()
}

/// The first few entries that `parts` cite, in order of time.
fn quote_evidence(history: &History, parts: &[FindingPart]) -> Vec<Evidence> {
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
