//! `update-stuck` in a whole pool, and `update-under-way`.

use std::collections::BTreeMap;

use super::context::Context;
use super::update::{self, open_update};
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{Blocker, NodeStep, PoolProgress, StuckPool, UnderWay, Upgrade};
use crate::diagnose::verdict::Verdict;
use crate::episodes::{Episode, UPGRADE, UpdateStep};
use crate::lifecycle::{History, Subject};
use crate::model::{Fact, FactKind as F, Moment, ObjectId};
use crate::parse::objects::{Object, Pool};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Severity};

/// The controller picks its next Node within this long.
const PICKS_WITHIN: Span = Span::minutes(5);

/// A pool's object, with its Nodes.
struct Members<'a> {
    history: &'a History,
    id: ObjectId,
    name: &'a str,
    pool: &'a Pool,
    nodes: Vec<Subject<'a>>,
}

impl<'a> Members<'a> {
    fn all(history: &'a History) -> Vec<Self> {
        let of = |(id, object, pool): (ObjectId, &'a Object, &'a Pool)| {
            let is_member = |subject: &Subject<'_>| subject.node().is_some() && subject.pool() == Some(&object.name);
            Self { history, id, name: &object.name, pool, nodes: history.subjects().filter(is_member).collect() }
        };
        history.objects.pools().map(of).collect()
    }

    fn condition(&self, kind: F) -> Option<&'a Fact> {
        self.history.facts_from(self.id).find(|fact| fact.kind() == kind)
    }

    fn verdict(&self, severity: Severity, cause: Cause, condition: Option<&Fact>, situation: StuckPool) -> Verdict {
        let since = condition.map(|fact| Period { from: fact.time(), until: self.history.now.max(fact.time()) });
        Verdict::new(K::UpdateStuck, severity, situation).cause(cause).during(since).ongoing_if(true).cite(condition)
    }

    fn cannot_render(&self) -> Option<Verdict> {
        let failure = self.condition(F::RenderFailed)?;
        let situation = StuckPool::CannotRender { pool: self.name.to_owned(), error: innermost(failure.detail(), "") };
        Some(self.verdict(Severity::Error, Cause::Render, Some(failure), situation))
    }

    fn paused(&self) -> Option<Verdict> {
        if !self.pool.is_paused || !self.pool.is_behind() || self.pool.nodes == 0 {
            return None;
        }
        let situation = StuckPool::Paused {
            pool: self.name.to_owned(),
            waiting: self.pool.nodes.saturating_sub(self.pool.updated),
        };
        Some(self.verdict(Severity::Warning, Cause::Paused, self.condition(F::PoolUpdating), situation))
    }

    /// No Node is being updated, some wait for their turn, and others use up the number that may be unavailable.
    fn out_of_capacity(&self) -> Option<Verdict> {
        let configs = || self.nodes.iter().filter_map(|node| node.config());
        let waiting = configs().filter(|config| config.desired != self.pool.target).count();
        let is_at_work = configs().any(|config| config.is_updating() || config.is_degraded());
        if self.pool.is_paused || self.pool.target.is_none() || waiting == 0 || is_at_work {
            return None;
        }
        let blockers: Vec<(Subject<'_>, Blocker)> =
            self.nodes.iter().filter_map(|&node| Some((node, blocker(node)?))).collect();
        let signs = blockers
            .iter()
            .filter_map(|(node, _)| node.last(&[F::NotReadyCondition, F::CordonTaint, F::PressureCondition]));
        let signs: Vec<Moment> = signs.map(|sign| sign.stated()).collect();
        let began = self.condition(F::PoolUpdating);
        let since = signs.iter().map(Moment::time).chain(began.map(Fact::time)).max();
        if blockers.len() < self.pool.max_unavailable
            || since.is_some_and(|since| self.history.now.since(since) < PICKS_WITHIN && self.history.was_gathered)
        {
            return None;
        }
        let (nodes, blockers): (Vec<Subject<'_>>, Vec<Blocker>) = blockers.into_iter().unzip();
        let situation =
            StuckPool::NoCapacity { pool: self.name.to_owned(), most: self.pool.max_unavailable, waiting, blockers };
        Some(self.verdict(Severity::Error, Cause::MaxUnavailable, began, situation).about_all(nodes).cite(signs))
    }
}

fn blocker(subject: Subject<'_>) -> Option<Blocker> {
    let node = subject.node()?;
    let why = match &node.handicap {
        _ if node.ready != Some(true) => "is not Ready".to_owned(),
        Some(condition) => format!("has {condition}"),
        None if node.is_cordoned => "is cordoned".to_owned(),
        None => return None,
    };
    Some(Blocker {
        node: subject.identity.node.clone()?,
        is_only_cordoned: node.ready == Some(true) && node.handicap.is_none(),
        why,
    })
}

pub(super) fn stuck(context: &Context<'_>) -> Vec<Verdict> {
    let of_pool = |pool: &Members<'_>| [pool.cannot_render(), pool.paused(), pool.out_of_capacity()];
    Members::all(context.history).iter().flat_map(of_pool).flatten().collect()
}

/// One note for the upgrade and all pools.
pub(super) fn under_way(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let upgrade = context.episodes.of_cluster_kind(UPGRADE).find(|upgrade| upgrade.until.is_none());
    let (mut pools, mut grounds, mut nodes) = (Vec::new(), Vec::new(), Vec::new());
    for members in Members::all(history).iter().filter(|members| members.pool.nodes > 0) {
        let Pool { is_paused, nodes, updated, .. } = *members.pool;
        // A paused pool that is behind has a warning. One that is not yet will miss the release.
        if (members.pool.is_behind() && !is_paused) || (is_paused && !members.pool.is_behind() && upgrade.is_some()) {
            pools.push(PoolProgress { name: members.name.to_owned(), is_paused, nodes, updated });
            grounds.extend(
                members.condition(F::PoolUpdating).filter(|_| !is_paused).map(|fact| Moment::stated(fact.entry)),
            );
        }
    }
    let mut steps: BTreeMap<NodeStep, Vec<String>> = BTreeMap::new();
    for subject in history.subjects() {
        if let Some(open) = open_update(context, subject).filter(|_| update::stuck(context, subject).is_none()) {
            steps.entry(node_step(subject, open)).or_default().push(subject.name().to_owned());
            grounds.push(open.steps.last().map_or(open.start, |step| step.moment));
            nodes.push(subject);
        }
    }
    if upgrade.is_none() && pools.is_empty() && steps.is_empty() {
        return Vec::new();
    }
    let report = history
        .facts_of(F::VersionFailing)
        .next()
        .or(history.facts_of(F::VersionProgress).next())
        .filter(|_| upgrade.is_some());
    grounds
        .extend(upgrade.map(|upgrade| upgrade.start).into_iter().chain(report.map(|fact| Moment::stated(fact.entry))));
    let upgrade = upgrade.map(|upgrade| Upgrade {
        version: upgrade.name.clone().unwrap_or_default(),
        lasted: upgrade.period(history.now).length(),
        report: report.map(|fact| innermost(fact.detail(), "")),
    });
    let situation = UnderWay { upgrade, pools, steps };
    vec![Verdict::new(K::UpdateUnderWay, Severity::Info, situation).about_all(nodes).ongoing_if(true).show(grounds)]
}

fn node_step(subject: Subject<'_>, update: &Episode) -> NodeStep {
    let by_object = subject.config().and_then(|config| match config {
        _ if config.is_rebooting => Some(NodeStep::Rebooting),
        _ if config.is_drained => Some(NodeStep::Applying),
        _ => config.is_draining.then_some(NodeStep::Draining),
    });
    let by_steps = match update.furthest_step() {
        Some(UpdateStep::Cordon | UpdateStep::Drain) => NodeStep::Draining,
        Some(UpdateStep::Drained | UpdateStep::OsUpdate | UpdateStep::NoReboot) => NodeStep::Applying,
        Some(UpdateStep::Reboot | UpdateStep::Down) => NodeStep::Rebooting,
        Some(UpdateStep::Ready | UpdateStep::Uncordon | UpdateStep::Done) => NodeStep::Finishing,
        Some(UpdateStep::Target | UpdateStep::Start) | None => NodeStep::Starting,
    };
    by_steps.max(by_object.unwrap_or(by_steps))
}
