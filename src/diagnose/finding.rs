//! The public finding, and merging the verdicts that agree into one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::verdict::{SPAN, Verdict};
use crate::lifecycle::History;
use crate::model::{Entry, MachineId};
use crate::text::{clip, count, list_some, one_line};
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
    #[serde(skip)]
    pub(crate) parts: Vec<Part>,
}

/// An entry that a finding rests on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// When it happened.
    pub time: Timestamp,
    /// The file that says so.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The entry's text, cut if very long.
    pub message: String,
    #[serde(skip)]
    pub(crate) entry: Entry,
}

/// What a finding says of some of its machines alone.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) machines: Vec<MachineId>,
    pub(crate) summary: String,
    pub(crate) cost: Span,
    pub(crate) next_steps: Vec<String>,
    pub(crate) evidence: Vec<Entry>,
}

impl Finding {
    pub(crate) fn part_about(&self, machine: MachineId) -> Option<&Part> {
        self.parts.iter().find(|part| part.machines.contains(&machine))
    }

    /// The finding without what it says of other machines, if anything is left.
    pub(crate) fn narrowed(&self, history: &History, wanted: impl Fn(MachineId) -> bool) -> Option<Self> {
        let is_wanted = |part: &&Part| part.machines.iter().any(|&id| wanted(id));
        let parts: Vec<Part> = self.parts.iter().filter(is_wanted).cloned().collect();
        let worst = parts.first()?.clone();
        if parts.len() == self.parts.len() {
            return Some(self.clone());
        }
        let machines = names(history, parts.iter().flat_map(|part| &part.machines));
        let summary = if parts.len() > 1 {
            worst_of(history, machines.len(), &worst.machines, &worst.summary)
        } else {
            worst.summary
        };
        let evidence = quote(history, parts.iter().flat_map(|part| &part.evidence));
        Some(Self {
            machines,
            summary,
            next_steps: worst.next_steps,
            evidence,
            parts,
            owner: self.owner.clone(),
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

fn names<'a>(history: &History, machines: impl Iterator<Item = &'a MachineId>) -> Vec<String> {
    BTreeSet::from_iter(machines).into_iter().map(|&id| history.roster.get(id).name.clone()).collect()
}

fn worst_of(history: &History, machines: usize, worst: &[MachineId], summary: &str) -> String {
    format!("{}. The worst is {}: {summary}", count(machines, "machine"), list_some(&names(history, worst.iter()), 1))
}

/// The first few of `entries`, in order of time.
fn quote<'a>(history: &History, entries: impl Iterator<Item = &'a Entry>) -> Vec<Evidence> {
    let (mut cited, mut texts) = (BTreeSet::new(), history.texts.reader());
    for entry in entries {
        cited.extend((cited.len() < MOST_EVIDENCE).then_some(*entry));
    }
    let evidence = |entry: Entry| Evidence {
        time: entry.time(),
        file: history.files.name(entry.file()).to_owned(),
        line: entry.line(),
        message: clip(&texts.get(&entry).message, LONGEST_QUOTE).into_owned(),
        entry,
    };
    cited.into_iter().map(evidence).collect()
}

pub(super) fn merge(history: &History, mut verdicts: Vec<Verdict>) -> Vec<Finding> {
    // Two checks can reach the same conclusion, and the earlier one has said it better.
    let mut said = rustc_hash::FxHashSet::default();
    verdicts.retain(|verdict| {
        verdict.machines.len() != 1 || said.insert((verdict.machines[0], verdict.kind, verdict.cause, verdict.stage))
    });
    // Checks run from the most to the least telling, so a machine's first error is the one that stays.
    let mut has_error = vec![false; history.roster.machines.len()];
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.severity == Severity::Error) {
        let is_news = verdict.machines.is_empty() || verdict.machines.iter().any(|id| !has_error[id.index()]);
        if is_news {
            verdict.machines.retain(|id| !std::mem::replace(&mut has_error[id.index()], true));
        } else {
            verdict.severity = Severity::Warning;
        }
    }
    let mut groups = BTreeMap::<_, Vec<Verdict>>::new();
    for verdict in verdicts {
        // Slowness is what the user noticed, so it leads the outage that explains it.
        let rank = (verdict.kind != FindingKind::SlowStage || verdict.severity == Severity::Error, verdict.kind);
        groups
            .entry((Reverse(verdict.severity), rank, verdict.stage, verdict.cause, !verdict.certain))
            .or_default()
            .push(verdict);
    }
    groups.into_values().filter_map(|group| combine(history, group)).collect()
}

fn combine(history: &History, mut group: Vec<Verdict>) -> Option<Finding> {
    group.sort_by_key(|verdict| (Reverse(verdict.span), verdict.machines.first().copied()));
    let worst = group.first()?;

    let filled = |verdict: &Verdict, span: String| one_line(&verdict.summary.replace(SPAN, &span));
    let own_summary = |verdict: &Verdict| filled(verdict, verdict.span.unwrap_or_default().precise());

    let machines = names(history, group.iter().flat_map(|verdict| &verdict.machines));
    let shortest = group.iter().filter_map(|verdict| verdict.span).min().unwrap_or_default().to_string();
    let summary = match worst.span.map(|span| span.to_string()) {
        _ if group.iter().any(|verdict| verdict.summary != worst.summary) => match worst.machines[..] {
            [_] if machines.len() > 1 => worst_of(history, machines.len(), &worst.machines, &own_summary(worst)),
            _ => group.iter().take(3).map(own_summary).collect::<Vec<_>>().join(" "),
        },
        Some(longest) if longest != shortest => filled(worst, format!("{shortest} to {longest}")),
        _ => own_summary(worst),
    };

    let steps = |verdict: &Verdict| verdict.steps.iter().map(|step| one_line(step)).collect();
    let part = |verdict: &Verdict| Part {
        machines: verdict.machines.clone(),
        summary: own_summary(verdict),
        cost: verdict.span.unwrap_or_default(),
        next_steps: steps(verdict),
        evidence: verdict.evidence.clone(),
    };
    Some(Finding {
        kind: worst.kind,
        cause: worst.cause,
        stage: worst.stage,
        severity: worst.severity,
        certain: worst.certain,
        machines,
        summary,
        owner: worst.owner.name().to_owned(),
        next_steps: steps(worst),
        evidence: quote(history, group.iter().flat_map(|verdict| &verdict.evidence)),
        parts: group.iter().map(part).collect(),
    })
}
