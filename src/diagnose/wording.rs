//! The last step: putting each group of verdicts into words.

use rustc_hash::FxHashMap;

use super::chain::{CauseLink, Chains};
use super::chain_table::Telling;
use super::finding::{Finding, FindingPart, names_of, quote_evidence, row_holding, worst_of};
use super::merge::{Group, Merged};
use super::remarks::Remarks;
use super::situations::{Account, Reason, Remark, Teller};
use super::verdict::{VerdictId, Verdicts};
use crate::lifecycle::{History, Subject};
use crate::model::{Entry, Owner};
use crate::text::{count, one_line};
use crate::time::{Period, Span};

/// Of unlike verdicts that are not each about one machine, this many are spelled out.
const MOST_SUMMARIES: usize = 3;
/// An effect cites this many of its cause's entries.
const MOST_OF_A_CAUSE: usize = 6;

pub(super) fn write(
    history: &History,
    verdicts: &Verdicts,
    remarks: &Remarks,
    chains: &Chains,
    merged: &Merged,
) -> Vec<Finding> {
    let writer = Writer { history, verdicts, remarks, chains, merged, ids: finding_ids(verdicts, merged) };
    merged.groups.iter().zip(&writer.ids).filter_map(|(group, id)| writer.finding(group, id)).collect()
}

/// `slow-stage-1`, `slow-stage-2` and so on, one for each group.
fn finding_ids(verdicts: &Verdicts, merged: &Merged) -> Vec<String> {
    let mut seen = FxHashMap::default();
    let mut ids = Vec::new();
    for worst in merged.groups.iter().filter_map(|group| group.members.first()) {
        let kind = verdicts[*worst].kind;
        let number = seen.entry(kind).or_insert(0);
        *number += 1;
        ids.push(format!("{kind}-{number}"));
    }
    ids
}

struct Writer<'a> {
    history: &'a History,
    verdicts: &'a Verdicts,
    remarks: &'a Remarks,
    chains: &'a Chains,
    merged: &'a Merged,
    ids: Vec<String>,
}

impl Writer<'_> {
    fn finding(&self, group: &Group, id: &str) -> Option<Finding> {
        let worst = *group.members.first()?;
        let parts: Vec<FindingPart> = group.members.iter().map(|&member| self.part(member)).collect();
        let machines = names_of(self.history, &parts);
        let verdict = &self.verdicts[worst];
        Some(Finding {
            id: id.to_owned(),
            kind: verdict.kind,
            cause: verdict.cause,
            stage: verdict.stage,
            severity: verdict.severity,
            certain: verdict.is_certain(),
            summary: self.summary(group, &parts, machines.len())?,
            owner: self.own_account(worst).owner.name().to_owned(),
            next_steps: parts.first()?.next_steps.clone(),
            evidence: quote_evidence(self.history, &parts),
            because: FindingPart::causes(&parts),
            from: FindingPart::earliest(&parts)?,
            until: FindingPart::latest(&parts),
            part_by_machine: FindingPart::by_machine(&parts),
            machines,
            parts,
        })
    }

    /// Verdicts that differ only in how long they took share a sentence. Otherwise the worst speaks for all.
    fn summary(&self, group: &Group, parts: &[FindingPart], machines: usize) -> Option<String> {
        let (worst, worst_part) = (*group.members.first()?, parts.first()?);
        if group.members.iter().all(|&member| self.say_the_same(member, worst)) {
            let durations = || group.members.iter().filter_map(|&member| self.verdicts[member].duration);
            let text = |span: Option<Span>| span.unwrap_or_default().to_string();
            let (shortest, longest) = (text(durations().min()), text(durations().max()));
            if shortest == longest {
                return Some(worst_part.summary.clone());
            }
            return Some(one_line(&self.account(worst, &format!("{shortest} to {longest}")).summary));
        }
        if worst_part.machines.len() == 1 && machines > 1 {
            return Some(worst_of(self.history, machines, worst_part));
        }
        let summaries: Vec<&str> = parts.iter().take(MOST_SUMMARIES).map(|part| &*part.summary).collect();
        match parts.len() - summaries.len() {
            0 => Some(summaries.join(" ")),
            more => Some(format!("{} The like happened {} more.", summaries.join(" "), count(more, "time"))),
        }
    }

    fn say_the_same(&self, a: VerdictId, b: VerdictId) -> bool {
        let situation = |id: VerdictId| &self.verdicts[id].situation;
        let (causes_of_a, causes_of_b) = (self.quoted_causes(a), self.quoted_causes(b));
        situation(a) == situation(b)
            && self.remarks.of(a) == self.remarks.of(b)
            && causes_of_a.len() == causes_of_b.len()
            && causes_of_a
                .iter()
                .zip(causes_of_b)
                .all(|(a, b)| a.cause == b.cause || situation(a.cause) == situation(b.cause))
    }

    fn part(&self, id: VerdictId) -> FindingPart {
        let verdict = &self.verdicts[id];
        let account = self.own_account(id);
        let mut evidence = verdict.evidence().to_vec();
        evidence.extend(self.remarks.of(id).iter().filter_map(Remark::entry));
        for link in self.quoted_causes(id) {
            evidence.extend(nearest(self.verdicts[link.cause].evidence(), verdict.period()));
        }
        let groups = self.chains.causes_of(id).iter().filter_map(|link| self.merged.group_of.get(&link.cause));
        let period = verdict.period();
        FindingPart {
            machines: verdict.machines.clone(),
            summary: one_line(&account.summary),
            cost: verdict.duration.unwrap_or_default(),
            next_steps: account.steps.iter().map(|step| one_line(step)).collect(),
            evidence: evidence.iter().map(|&entry| row_holding(self.history, entry)).collect(),
            quoted: evidence,
            because: groups.map(|&group| self.ids[group].clone()).collect(),
            from: period.map_or(self.history.now, |period| period.from),
            until: if verdict.lasts() { None } else { Some(period.map_or(self.history.now, |period| period.until)) },
        }
    }

    fn quoted_causes(&self, id: VerdictId) -> Vec<CauseLink> {
        let mut causes: Vec<CauseLink> = Vec::new();
        let is_quoted = |link: &&CauseLink| matches!(link.telling, Telling::QuotesCause | Telling::QuotesCoincidence);
        for &link in self.chains.causes_of(id).iter().filter(is_quoted) {
            let situation = &self.verdicts[link.cause].situation;
            if !causes.iter().any(|other| self.verdicts[other.cause].situation == *situation) {
                causes.push(link);
            }
        }
        causes
    }

    /// The root of a chain gives its owner and its next step to every link.
    fn reason(&self, link: CauseLink) -> Option<Reason> {
        let mut reason = self.verdicts[link.cause].situation.as_reason()?;
        reason.is_by_timing = link.telling == Telling::QuotesCoincidence;
        let mut deeper = self.quoted_causes(link.cause).into_iter().filter(|link| link.telling == Telling::QuotesCause);
        if let Some(root) = deeper.find_map(|link| self.reason(link)) {
            (reason.owner, reason.step) = (root.owner, root.step);
        }
        Some(reason)
    }

    fn own_account(&self, id: VerdictId) -> Account {
        self.account(id, &self.verdicts[id].duration.unwrap_or_default().to_string())
    }

    fn account(&self, id: VerdictId, duration: &str) -> Account {
        let verdict = &self.verdicts[id];
        let reasons: Vec<Reason> = self.quoted_causes(id).into_iter().filter_map(|link| self.reason(link)).collect();
        let subject = verdict.machines.first().map(|&machine| self.history.subject(machine));
        let teller = Teller { history: self.history, subject, cause: verdict.cause, duration, reasons: &reasons };
        let mut account = verdict.situation.tell(&teller);
        if account.owner == Owner::MachineApi && subject.is_some_and(Subject::is_cluster_api) {
            account.owner = Owner::ClusterApi;
        }
        if let Some(root) = teller.root() {
            account.owner = root.owner;
        }
        for remark in self.remarks.of(id) {
            account = remark.add_to(account);
        }
        account
    }
}

/// A cause that recurs has evidence of each time, in order. Only that from around its effect bears on that.
fn nearest(evidence: &[Entry], effect: Option<Period>) -> &[Entry] {
    let middle = effect.map_or(0, |effect| evidence.partition_point(|entry| entry.time() < effect.from));
    let from = middle.saturating_sub(MOST_OF_A_CAUSE / 2).min(evidence.len().saturating_sub(MOST_OF_A_CAUSE));
    &evidence[from..evidence.len().min(from + MOST_OF_A_CAUSE)]
}
