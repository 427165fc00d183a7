//! What the tables of `oc get` show, though they name no machine for it.

use super::context::Context;
use crate::diagnose::situations::{Counts, Csr, Gap, StuckPool, UnreadySet};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, STALLS_AFTER};
use crate::model::{FactKind as F, Moment};
use crate::time::Period;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

pub(super) fn find(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut verdicts = degraded_pools(history);
    verdicts.extend(nameless_csrs(history));
    verdicts.extend(unready_sets(history));
    verdicts.extend(only_summaries(history));
    verdicts
}

fn nameless_csrs(history: &History) -> Option<Verdict> {
    let pending = history.nameless_csrs();
    let oldest = pending.first()?;
    let severity = if history.now.since(oldest.time()) > STALLS_AFTER { Severity::Error } else { Severity::Info };
    let names = pending.iter().filter_map(|fact| Some(fact.says.csr.as_deref()?.to_owned())).collect();
    let verdict = Verdict::new(K::CsrNotApproved, severity, Csr::Nameless { names })
        .stage(M::ClientCsrApproved)
        .during(Period { from: oldest.time(), until: history.now })
        .ongoing_if(true)
        .cite(pending.iter().map(|fact| Moment::stated(fact.entry)));
    Some(verdict)
}

/// A pool that says it is degraded, where nothing says on which Node or why.
fn degraded_pools(history: &History) -> Vec<Verdict> {
    let has_reason = history.facts.iter().any(|fact| matches!(fact.kind(), F::UpdateFailed | F::RenderFailed))
        || history.subjects().filter_map(|subject| subject.config()).any(|config| config.is_degraded());
    let mut verdicts = Vec::new();
    for (id, object, pool) in history.objects.pools().filter(|_| !has_reason) {
        let Some(condition) = history.facts_from(id).find(|fact| fact.kind() == F::PoolDegraded) else { continue };
        let situation = StuckPool::Degraded { pool: object.name.clone(), degraded: pool.degraded, nodes: pool.nodes };
        verdicts.push(Verdict::new(K::UpdateStuck, Severity::Error, situation).ongoing_if(true).cite([condition]));
    }
    verdicts
}

/// Only the sets' own counts can be held against them where the Machines are not all there.
fn unready_sets(history: &History) -> Option<Verdict> {
    if history.holdings.has_all_machines() {
        return None;
    }
    let (mut sets, mut grounds) = (Vec::new(), Vec::new());
    for (id, object, set) in history.objects.machine_sets() {
        let is_summary = history.files.is_summary(history.objects.place(id).file);
        let Some(wanted) = set.replicas.filter(|&wanted| is_summary && set.ready < wanted) else { continue };
        sets.push(UnreadySet { name: object.name.clone(), wanted, current: set.current, ready: set.ready });
        grounds.extend(super::counts::creation_of(history, id).map(Moment::stated));
    }
    let is_explained = history.subjects().any(|subject| matches!(subject.state(), State::Stalled | State::Failed));
    let severity = if is_explained { Severity::Info } else { Severity::Warning };
    (!sets.is_empty())
        .then(|| Verdict::new(K::CountMismatch, severity, Counts::Unready(sets)).ongoing_if(true).cite(grounds))
}

fn only_summaries(history: &History) -> Option<Verdict> {
    history.files.bundle.ids().find(|&file| history.files.is_summary(file))?;
    let first = history.rows().iter().find(|entry| history.files.is_summary(entry.file()))?;
    Some(Verdict::new(K::EvidenceGap, Severity::Info, Gap::OnlySummaries).show([Moment::stated(first)]))
}
