//! `evidence-gap`, for the gaps that no single machine's finding mentions.

use super::context::Context;
use crate::diagnose::situations::{Gap, Missing};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, Subject};
use crate::model::Moment;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, Source, State};

const MACHINES_SHOWN: usize = 3;

pub(super) fn find(context: &Context<'_>) -> Vec<Verdict> {
    let gaps = [unknown_states(context.history), foreign_cloud_records(context.history), joined_before_log(context)];
    gaps.into_iter().flatten().collect()
}

fn note(gap: Gap) -> Verdict {
    Verdict::new(K::EvidenceGap, Severity::Info, gap)
}

fn unknown_states(history: &History) -> Option<Verdict> {
    let unknown: Vec<Subject<'_>> = history.subjects().filter(|subject| subject.state() == State::Unknown).collect();
    if unknown.is_empty() {
        return None;
    }
    let missing = if history.holdings.damaged {
        Missing::DamagedObjects
    } else if history.holdings.nodes {
        Missing::OwnObjects
    } else {
        Missing::AllNodes
    };
    let verdict = note(Gap::StatesUnknown { machines: unknown.len(), missing })
        .stage(M::NodeReady)
        .show(unknown.iter().filter_map(|subject| subject.latest()).map(|(_, moment)| moment))
        .about_all(unknown);
    Some(verdict)
}

fn foreign_cloud_records(history: &History) -> Option<Verdict> {
    let rows = history.rows();
    let records = rows.iter().filter(|entry| entry.source() == Source::Cloud);
    let first = records.clone().next()?;
    let names_a_machine = records.into_iter().any(|record| !history.links(&record).listed.is_empty());
    (history.holdings.machines && !names_a_machine)
        .then(|| note(Gap::ForeignCloudRecords).show([Moment::stated(first)]))
}

fn joined_before_log(context: &Context<'_>) -> Option<Verdict> {
    let log_starts = context.coverage.controller?;
    let predates_log = |subject: &Subject<'_>| {
        let was_launched = subject.machine().is_some() && subject.has_joined() && !subject.was_adopted();
        was_launched && subject.at(M::InstanceRequested).is_none() && !context.coverage.controller_saw(*subject)
    };
    let old: Vec<Subject<'_>> = context.history.subjects().filter(predates_log).collect();
    if old.is_empty() {
        return None;
    }
    let verdict = note(Gap::JoinedBeforeLog { machines: old.len(), log_starts })
        .stage(M::InstanceRequested)
        .show(old.iter().take(MACHINES_SHOWN).filter_map(|subject| subject.moment(M::Created)))
        .about_all(old);
    Some(verdict)
}
