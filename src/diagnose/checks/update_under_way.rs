//! `update-under-way`: one note for the upgrade and all the rollouts that have not ended.

use std::collections::BTreeMap;

use super::update_stuck::open_update;
use super::{Context, NAMES_SHOWN, is_away_for_update, quoted};
use crate::diagnose::verdict::Verdict;
use crate::episodes::{Episode, UPGRADE, UpdateStep};
use crate::lifecycle::Subject;
use crate::model::{FactKind as F, Moment};
use crate::rules::innermost;
use crate::text::{count, for_count, list_some};
use crate::vocab::{FindingKind as K, Severity, vocabulary};

vocabulary! {
    /// What a Node is doing, in order.
    enum Activity {
        Starting = "starting to update",
        Draining = "draining for an update",
        Applying = "applying an update",
        Rebooting = "rebooting for an update",
        Finishing = "back from an update's reboot",
    }
}

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let (mut sentences, mut evidence, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
    let mut by_activity: BTreeMap<Activity, Vec<&str>> = BTreeMap::new();
    for subject in history.subjects() {
        if let Some(update) = open_update(context, subject).filter(|_| is_away_for_update(context, subject)) {
            by_activity.entry(activity(subject, update)).or_default().push(subject.name());
            evidence.push(update.steps.last().map_or(update.start, |step| step.moment));
            nodes.push(subject);
        }
    }
    for (activity, names) in by_activity {
        let are = for_count(names.len(), "is", "are");
        sentences.push(format!("{} {are} {activity}: {}.", count(names.len(), "Node"), list_some(&names, NAMES_SHOWN)));
    }
    let upgrade = context.episodes.of_cluster_kind(UPGRADE).find(|upgrade| upgrade.until.is_none());
    for (id, object, pool) in history.objects.pools().filter(|(_, _, pool)| pool.nodes > 0) {
        let (name, members) = (&object.name, count(pool.nodes, "Node"));
        // A paused pool that is behind has a warning. One that is not yet will miss the release.
        if pool.is_behind() && !pool.is_paused {
            sentences.push(format!("The pool {name} has updated {} of {members}.", pool.updated));
            evidence.extend(history.facts_from(id).find(|fact| fact.kind() == F::PoolUpdating).map(Moment::from));
        } else if pool.is_paused && !pool.is_behind() && upgrade.is_some() {
            sentences.push(format!(
                "The pool {name} is paused, so its {members} will keep the old release until it is resumed."
            ));
        }
    }
    if let Some(upgrade) = upgrade {
        let (version, report) = (upgrade.name.as_deref().unwrap_or_default(), history.version_report());
        let words = quoted(report.map(|fact| innermost(fact.detail(), "")));
        sentences
            .push(format!("The upgrade to {version} has run for {}{words}.", upgrade.period(history.now).length()));
        evidence.extend([upgrade.start].into_iter().chain(report.map(Moment::from)));
    }
    let verdict = Verdict::new(K::UpdateUnderWay, Severity::Info, sentences.join(" "))
        .about_all(nodes)
        .ongoing_if(true)
        .show(evidence);
    Vec::from_iter((!sentences.is_empty()).then_some(verdict))
}

fn activity(subject: Subject<'_>, update: &Episode) -> Activity {
    let by_object = match subject.config() {
        Some(config) if config.is_rebooting => Activity::Rebooting,
        Some(config) if config.is_drained => Activity::Applying,
        Some(config) if config.is_draining => Activity::Draining,
        _ => Activity::Starting,
    };
    by_object.max(match update.furthest_step() {
        Some(UpdateStep::Cordon | UpdateStep::Drain) => Activity::Draining,
        Some(UpdateStep::Drained | UpdateStep::OsUpdate | UpdateStep::NoReboot) => Activity::Applying,
        Some(UpdateStep::Reboot | UpdateStep::Down) => Activity::Rebooting,
        Some(UpdateStep::Ready | UpdateStep::Uncordon | UpdateStep::Done) => Activity::Finishing,
        Some(UpdateStep::Target | UpdateStep::Start) | None => Activity::Starting,
    })
}
