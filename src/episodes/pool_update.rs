//! `pool-update`: one pool's rollout of one config, from its first Node to its last.

use std::collections::BTreeMap;

use super::drawing::{Drawing, Ending};
use super::episode::{Episode, EpisodeKind, Step};
use super::update::{UPDATE, UPDATING, config_name};
use crate::lifecycle::History;
use crate::model::{Fact, FactKind as F, Moment};
use crate::parse::objects::pool_of_config;

pub(super) const POOL_UPDATE: EpisodeKind = EpisodeKind("pool-update");

#[derive(Default)]
struct Rollout<'a> {
    updates: Vec<&'a Episode>,
    /// Where the controller says that the pool took the config up, or finished with it.
    reports: Vec<&'a Fact>,
    /// By the pool's object: its name, and the condition that dates the rollout.
    unfinished: Option<(&'a str, Option<&'a Fact>)>,
}

pub(super) fn recognise(history: &History, of_machines: &[&Episode]) -> Vec<Episode> {
    let mut by_config: BTreeMap<&str, Rollout<'_>> = BTreeMap::new();
    for update in of_machines.iter().filter(|episode| episode.kind == UPDATE) {
        if let Some(config) = &update.name {
            by_config.entry(config).or_default().updates.push(update);
        }
    }
    for (id, object, pool) in history.objects.pools().filter(|(_, _, pool)| pool.is_behind() && !pool.is_paused) {
        let began = history.facts_from(id).find(|fact| fact.kind() == F::PoolUpdating);
        if let Some(config) = &pool.target {
            by_config.entry(config).or_default().unfinished = Some((&object.name, began));
        }
    }
    for fact in history.facts_of(F::PoolTargeted).chain(history.facts_of(F::PoolUpdated)) {
        if let Some(rollout) = config_name(fact.detail()).and_then(|config| by_config.get_mut(&*config)) {
            rollout.reports.push(fact);
        }
    }
    by_config.into_iter().filter_map(|(config, rollout)| episode(history, config, &rollout)).collect()
}

fn episode(history: &History, config: &str, rollout: &Rollout<'_>) -> Option<Episode> {
    let reports = |kind| rollout.reports.iter().copied().filter(move |fact| fact.kind() == kind);
    let targeted = reports(F::PoolTargeted).next_back();
    let stated = rollout.unfinished.and_then(|(_, began)| began).into_iter().chain(targeted);
    let starts = stated.map(|fact| Moment::stated(fact.entry)).chain(rollout.updates.iter().map(|update| update.start));
    let start = starts.min_by_key(Moment::time)?;

    let mut steps = vec![Step { name: "started", moment: start }];
    for update in rollout.updates.iter().filter(|update| update.until.is_some()) {
        steps.extend(update.steps.last().map(|last| Step { name: "node_updated", moment: last.moment }));
    }
    steps.sort_by_key(|step| step.moment.time());
    let last_step = steps.last()?.moment.time();
    let completed = reports(F::PoolUpdated).find(|fact| fact.time() > start.time());
    let goes_on = rollout.unfinished.is_some() || rollout.updates.iter().any(|update| update.until.is_none());
    let completed = completed.filter(|_| !goes_on);
    steps.extend(completed.map(|fact| Step { name: "completed", moment: Moment::stated(fact.entry) }));
    steps.sort_by_key(|step| step.moment.time());
    let until = (!goes_on).then(|| completed.map_or(last_step, Fact::time).max(last_step));

    let name = rollout.unfinished.map(|(name, _)| name).or(pool_of_config(config))?;
    let mut drawing = Drawing { lane: Some(format!("pool {name}")), ..Drawing::default() };
    drawing.stretch(UPDATING, start.time(), until.unwrap_or(history.now));
    drawing.sign(if goes_on { Ending::Going } else { Ending::Ready }, until.unwrap_or(history.now));
    Some(Episode { name: Some(name.to_owned()), steps, drawing, ..Episode::new(POOL_UPDATE, start, until) })
}
