//! `control-plane-unavailable`: the outages of the API server or etcd, and who waited through them.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use crate::diagnose::situations::{Backlog, Outage};
use crate::diagnose::verdict::Verdict;
use crate::episodes::{CONTROLLER_DOWN, Episode, OUTAGE, Wait, WaitGround};
use crate::model::MachineId;
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Severity};

/// Each outage that matters has a verdict. Those that no machine waited through share one for each cause.
pub(super) fn outages(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    let mut harmless: BTreeMap<Option<Cause>, Vec<&Episode>> = BTreeMap::new();
    for outage in context.episodes.of_cluster_kind(OUTAGE) {
        match (outage.until, outage.waits.is_empty()) {
            (None, _) => verdicts.extend(verdict(context, &[outage], Severity::Error)),
            (Some(_), false) if only_coincides(context, outage) => {
                verdicts.extend(verdict(context, &[outage], Severity::Info))
            }
            (Some(_), false) => verdicts.extend(verdict(context, &[outage], Severity::Warning)),
            (Some(_), true) => harmless.entry(outage.cause).or_default().push(outage),
        }
    }
    verdicts.extend(harmless.values().filter_map(|outages| verdict(context, outages, Severity::Info)));
    verdicts
}

/// Whoever waited through it was waiting for a controller that was down already.
fn only_coincides(context: &Context<'_>, outage: &Episode) -> bool {
    let has_other_ground = |wait: &Wait| {
        let mut downs = context.episodes.of_cluster_kind(CONTROLLER_DOWN);
        wait.ground == WaitGround::Timing
            && downs.any(|down| down.wait_of(wait.machine).is_some() && down.start.time() < outage.start.time())
    };
    outage.waits.iter().all(has_other_ground)
}

fn verdict(context: &Context<'_>, outages: &[&Episode], severity: Severity) -> Option<Verdict> {
    let (history, first) = (context.history, *outages.first()?);
    let periods: Vec<Period> = outages.iter().map(|outage| outage.period(history.now)).collect();
    let whole = Period { from: periods.first()?.from, until: periods.last()?.until };
    let down = periods.iter().fold(Span::ZERO, |sum, period| sum + period.length());
    let size = outages.iter().filter_map(|outage| outage.outage).max_by_key(|size| size.leases_lost)?;
    let waiting: BTreeSet<MachineId> = first.waits.iter().map(|wait| wait.machine).collect();
    let situation = Outage {
        periods,
        has_ended: first.until.is_some(),
        cause: first.cause,
        size,
        backlogs: backlogs(&first.waits),
        waits: first.waits.clone(),
    };
    let verdict = Verdict::new(K::ControlPlaneUnavailable, severity, situation)
        .about_all(waiting.into_iter().map(|id| history.subject(id)))
        .cause(first.cause)
        .during(whole)
        .costing(down)
        .doubt_unless(size.hosts > 0)
        .cite(outages.iter().flat_map(|outage| &outage.steps).map(|step| step.moment));
    Some(verdict)
}

/// The machines that waited for the same thing, on the same ground.
fn backlogs(waits: &[Wait]) -> Vec<Backlog> {
    let mut backlogs: Vec<Backlog> = Vec::new();
    for wait in waits {
        match backlogs.iter_mut().find(|backlog| backlog.stage == wait.stage && backlog.ground == wait.ground) {
            Some(backlog) => backlog.machines += 1,
            None => backlogs.push(Backlog { stage: wait.stage, ground: wait.ground, machines: 1 }),
        }
    }
    backlogs.sort_by_key(|backlog| (backlog.ground, backlog.stage));
    backlogs
}
