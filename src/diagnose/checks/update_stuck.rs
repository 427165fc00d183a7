//! `update-stuck`: a rollout cannot go on, on one Node or in a whole pool.

use std::collections::BTreeMap;

use super::drain_blocked::Blocker;
use super::{Context, NAMES_SHOWN};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::episodes::{Episode, UPDATE, UpdateStep};
use crate::lifecycle::{History, MachineFact, STALLS_AFTER, Subject};
use crate::model::{Entry, Fact, FactKind as F, Moment, ObjectId};
use crate::parse::objects::Pool;
use crate::rules::{Phrase, innermost};
use crate::text::{count, for_count, list_some};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, Source};

/// Without an error, a step must have taken this long before anything is said of it.
const NO_PROGRESS: Span = Span::minutes(30);
/// A drain that goes on failing is tried again at least this often.
const DRAIN_RETRY: Span = Span::minutes(10);
/// A new Node is Degraded until the objects that its daemon needs have been made.
const NEW_NODE: Span = Span::minutes(5);
/// The controller picks its next Node within this long.
const PICKS_WITHIN: Span = Span::minutes(5);
const SIGNS_OF_HEALTH: &[F] = &[F::UpdateSettled, F::UpdateCompleted, F::Uncordoned, F::Rebooting, F::RebootSkipped];

pub(super) fn open_update<'a>(context: &Context<'a>, subject: Subject<'_>) -> Option<&'a Episode> {
    context.episodes.of_machine_kind(subject.id, UPDATE).next_back().filter(|update| update.until.is_none())
}

pub(super) fn on_node(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let update = open_update(context, subject);
    let verdict = match standing_failure(subject) {
        _ if subject.is_leaving() => return None,
        Some(failure) if Phrase::DrainGaveUp.is_in(failure.detail()) => drain(subject, update, Some(failure))?,
        Some(failure) => degraded(subject, failure)?,
        None => drain(subject, update, None)
            .or_else(|| not_back(subject, update?))
            .or_else(|| standing_still(subject, update?))?,
    };
    let steps = update.iter().flat_map(|update| &update.steps).map(|step| step.moment);
    Some(verdict.about(subject).show(steps).show(subject.facts(&[F::UpdateStatus]).next_back()))
}

/// The object decides. Without its annotations, a failure stands until the daemon is seen to get further.
fn standing_failure(subject: Subject<'_>) -> Option<MachineFact<'_>> {
    let logged = subject.facts(&[F::UpdateFailed]).next_back().filter(|logged| !logged.detail().is_empty());
    let Some(config) = subject.config() else {
        return logged.filter(|failure| subject.facts(SIGNS_OF_HEALTH).all(|sign| sign.entry <= failure.entry));
    };
    let status = subject.facts(&[F::UpdateStatus]).next_back().filter(|_| config.is_degraded())?;
    Some(logged.filter(|_| status.detail().is_empty()).unwrap_or(status))
}

fn degraded(subject: Subject<'_>, failure: MachineFact<'_>) -> Option<Verdict> {
    let now = subject.history.now;
    let is_new = subject.at(M::NodeRegistered).is_some_and(|registered| now.since(registered) < NEW_NODE);
    if is_new && subject.config().is_some() {
        return None;
    }
    let last_health = subject.facts(SIGNS_OF_HEALTH).map(|sign| sign.entry).rfind(|&sign| sign < failure.entry);
    let reports: Vec<MachineFact<'_>> =
        subject.facts(&[F::UpdateFailed]).filter(|report| Some(report.entry) > last_health).collect();
    let since = reports.first().map_or(failure.time(), |first| first.time().min(failure.time()));
    Some(
        of_failure(subject.history, "The Node", failure, since)
            .during(Period { from: since, until: now.max(since) })
            .cite_ends(&reports),
    )
}

/// The daemon logs what `rpm-ostree status` prints, and that says why the last update did not take.
fn error_of_os_update(history: &History, failure: Entry) -> Option<(Entry, String)> {
    let rows = history.rows();
    let before = rows.seek(|entry| entry.time() < failure.time() - STALLS_AFTER)..rows.seek(|entry| *entry < failure);
    before.rev().filter_map(|row| rows.get(row)).filter(|entry| entry.file() == failure.file()).find_map(|entry| {
        let message = history.texts.message(&entry);
        let error = message.lines().skip(1).find_map(|line| line.trim().strip_prefix("error: "))?;
        Some((entry, innermost(error, "")))
    })
}

fn of_failure(history: &History, node: &str, failure: MachineFact<'_>, since: Timestamp) -> Verdict {
    // An object does not say since when, and nothing ends these two but a person.
    let is_brief = history.now.since(since) < STALLS_AFTER
        && failure.source() != Source::Object
        && !matches!(failure.cause(), Some(Cause::Drift | Cause::Unreconcilable))
        && !history.is_hand_picked(failure.entry.file());
    let severity = if is_brief { Severity::Warning } else { Severity::Error };
    let os_error = error_of_os_update(history, failure.entry).filter(|_| failure.cause() == Some(Cause::OsUpdate));
    let reason = failure.detail().replace("\\\"", "\"").replace("\\n", "\n");
    let why = if reason.is_empty() {
        ", and its daemon gives no reason".to_owned()
    } else {
        format!(": \"{}\"", innermost(&reason, ""))
    };
    Verdict::new(K::UpdateStuck, severity, format!("{node} is Degraded, so it cannot be updated{why}."))
        .and(os_error.as_ref().map(|(_, words)| format!("Just before, rpm-ostree said \"{words}\".")))
        .show(os_error.map(|(entry, _)| entry))
        .ongoing_if(true)
        .with("file", Phrase::DriftedFile.capture(&reason).unwrap_or("the file"))
        .cause(failure.cause())
        .cite([failure])
}

/// A daemon's log that does not say which Node wrote it. Where every Node shows its own state, that decides.
pub(super) fn on_unknown_nodes(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    if history.coverage.nodes.any()
        && history.subjects().all(|subject| subject.node().is_none() || subject.config().is_some())
    {
        return Vec::new();
    }
    let reports =
        history.facts.iter().filter(|fact| fact.kind() == F::UpdateFailed || SIGNS_OF_HEALTH.contains(&fact.kind()));
    let last_by_file: BTreeMap<_, &Fact> = reports.map(|fact| (fact.entry.file(), fact)).collect();
    let failures =
        last_by_file.into_values().filter(|fact| fact.kind() == F::UpdateFailed && !fact.detail().is_empty());
    let of_last = |last: &Fact| {
        let alike = history
            .facts_of(F::UpdateFailed)
            .find(|first| first.entry.file() == last.entry.file() && first.detail() == last.detail());
        of_failure(history, "A Node that these files do not name", MachineFact::of(last), alike.unwrap_or(last).time())
    };
    failures.filter(|fact| history.links(&fact.entry).listed.is_empty()).map(of_last).collect()
}

/// `gave_up` is the daemon's report after an hour. Before that the Node is only Working.
fn drain(subject: Subject<'_>, update: Option<&Episode>, gave_up: Option<MachineFact<'_>>) -> Option<Verdict> {
    let now = subject.history.now;
    let began =
        update.and_then(|update| update.update_step(UpdateStep::Cordon).or(update.update_step(UpdateStep::Drain)));
    let period = began.map(|from| Period { from, until: now.max(from) });
    period.map(drop).or(gave_up.map(drop))?;
    let failures: Vec<MachineFact<'_>> =
        subject.facts(&[F::UpdateDrainError]).filter(|failure| Some(failure.time()) >= began).collect();
    let reports: Vec<MachineFact<'_>> =
        gave_up.filter(|it| Blocker::names_pods(it.detail())).into_iter().chain(failures.iter().copied()).collect();
    let blocker = Blocker::of_update(subject, &reports, period);
    if gave_up.is_none() {
        let is_past_it = update?.furthest_step() > Some(UpdateStep::Drain)
            || subject.config().is_some_and(|config| config.is_drained);
        let last_failure = failures.last().map(|failure| failure.entry).max(blocker.refusal)?;
        // Without the Node, a log that ends on repeated refusals is all that will be known.
        let has_lasted = period?.length() >= STALLS_AFTER || (subject.node().is_none() && failures.len() > 1);
        if is_past_it || !has_lasted || now.since(last_failure.time()) > DRAIN_RETRY {
            return None;
        }
    }
    let opening = match (period, gave_up) {
        (Some(_), Some(_)) => {
            format!("The Node is Degraded, because its drain for an update has not ended in {DURATION}.")
        }
        (Some(_), None) => format!("The Node has been draining for its update for {DURATION}."),
        (None, _) => "The Node is Degraded, because it failed to drain for its update within an hour.".to_owned(),
    };
    let verdict =
        Verdict::new(K::UpdateStuck, Severity::Error, opening).during(period).cite(gave_up).cite_ends(&failures);
    Some(match blocker.explain(verdict) {
        verdict if !verdict.advice.is_empty() => verdict,
        verdict if blocker.error.is_some() => verdict.advise(Advice("update-drain-fails")),
        verdict => with_unknown_blocker(verdict),
    })
}

fn with_unknown_blocker(verdict: Verdict) -> Verdict {
    verdict
        .and("No log in these files says which pod holds it up.".to_owned())
        .advise(Advice("update-drain-fails"))
        .advise(Advice("list-pods-left"))
}

fn not_back(subject: Subject<'_>, update: &Episode) -> Option<Verdict> {
    let is_past_drain = update.furthest_step() > Some(UpdateStep::Drain)
        || subject.config().is_some_and(|config| config.is_drained || config.is_rebooting);
    let down = subject.last(&[F::NotReadyCondition]).map(Moment::from).or(update.step(UpdateStep::Down.as_str()))?;
    let is_away =
        subject.node().map_or(update.update_step(UpdateStep::Ready).is_none(), |node| node.ready != Some(true));
    let away =
        Period { from: update.update_step(UpdateStep::Reboot).unwrap_or(down.time()), until: subject.history.now };
    let summary =
        format!("The Node went down for its update {DURATION} ago, and has not come back. Its pool waits for it.");
    let is_overdue = is_past_drain && is_away && away.length() > subject.reboot_allowance();
    is_overdue
        .then(|| Verdict::new(K::UpdateStuck, Severity::Error, summary).cause(Cause::NotBack).during(away).cite([down]))
}

/// There is no error, and nothing happens. Some pods take hours to leave, so this may be no fault.
fn standing_still(subject: Subject<'_>, update: &Episode) -> Option<Verdict> {
    let wait = Period { from: update.steps.last()?.moment.time(), until: subject.history.now };
    if wait.length() <= NO_PROGRESS || subject.node()?.ready != Some(true) {
        return None;
    }
    let warning = |summary| {
        Verdict::new(K::UpdateStuck, Severity::Warning, summary).during(wait).ongoing_if(true).doubt_unless(false)
    };
    Some(match subject.config()?.is_draining {
        true => with_unknown_blocker(warning(format!("The Node has been draining for its update for {DURATION}."))),
        false => warning(format!(
            "The Node's update has got no further than the step {} in {DURATION}, and it reports no error.",
            update.furthest_step()?
        )),
    })
}

pub(super) fn in_pools(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let has_reason = [F::UpdateFailed, F::RenderFailed].into_iter().any(|kind| history.facts_of(kind).next().is_some())
        || history.subjects().filter_map(Subject::config).any(|config| config.is_degraded());
    let mut verdicts = Vec::new();
    for (id, object, pool) in history.objects.pools() {
        let pool = PoolCheck { history, id, name: &object.name, pool };
        verdicts.extend(
            [pool.cannot_render(), pool.paused(), pool.out_of_capacity(), pool.degraded().filter(|_| !has_reason)]
                .into_iter()
                .flatten(),
        );
    }
    verdicts
}

struct PoolCheck<'a> {
    history: &'a History,
    id: ObjectId,
    name: &'a str,
    pool: &'a Pool,
}

impl<'a> PoolCheck<'a> {
    fn condition(&self, kind: F) -> Option<&'a Fact> {
        self.history.facts_from(self.id).find(|fact| fact.kind() == kind)
    }

    /// `state` follows the pool's name.
    fn verdict(&self, severity: Severity, state: &str, condition: Option<&Fact>) -> Verdict {
        let since = condition.map(|fact| Period { from: fact.time(), until: self.history.now.max(fact.time()) });
        let verdict = Verdict::new(K::UpdateStuck, severity, format!("The pool {} {state}.", self.name));
        verdict.with("pool", self.name).during(since).ongoing_if(true).cite(condition)
    }

    fn cannot_render(&self) -> Option<Verdict> {
        let failure = self.condition(F::RenderFailed)?;
        let (what, advice) = match failure.says.cause {
            Some(Cause::Render) => ("cannot make its next config", Advice("update-stuck")),
            Some(_) => ("cannot build its OS image", Advice("image-build-failed")),
            None => ("is degraded", Advice("pool-degraded")),
        };
        let state = format!("{what}: \"{}\"", innermost(failure.detail(), ""));
        Some(self.verdict(Severity::Error, &state, Some(failure)).cause(failure.says.cause).advise(advice))
    }

    /// It says so, and nothing says on which Node or why.
    fn degraded(&self) -> Option<Verdict> {
        let (condition, Pool { degraded, nodes, .. }) = (self.condition(F::PoolDegraded)?, self.pool);
        let on = if *degraded > 0 { format!(" on {degraded} of its {}", count(*nodes, "Node")) } else { String::new() };
        let state = format!("is degraded{on}, and these files do not say why");
        Some(self.verdict(Severity::Error, &state, Some(condition)).advise(Advice("pool-degraded")))
    }

    fn paused(&self) -> Option<Verdict> {
        let state = format!(
            "is paused, so {} for its new config",
            nodes_wait(self.pool.nodes.saturating_sub(self.pool.updated))
        );
        let holds_nodes_back = self.pool.is_paused && self.pool.is_behind() && self.pool.nodes > 0;
        holds_nodes_back
            .then(|| self.verdict(Severity::Warning, &state, self.condition(F::PoolUpdating)).cause(Cause::Paused))
    }

    /// No Node is being updated, some wait for their turn, and others use up the number that may be unavailable.
    fn out_of_capacity(&self) -> Option<Verdict> {
        let (history, pool) = (self.history, self.pool);
        let members =
            history.subjects().filter(|subject| subject.node().is_some() && subject.pool() == Some(self.name));
        let mut configs = members.clone().filter_map(Subject::config);
        let waiting = configs.clone().filter(|config| config.desired != pool.target).count();
        if pool.is_paused
            || pool.target.is_none()
            || waiting == 0
            || configs.any(|config| config.is_updating() || config.is_degraded())
        {
            return None;
        }
        let (nodes, reasons): (Vec<Subject<'_>>, Vec<String>) =
            members.filter_map(|node| Some((node, why_unavailable(node)?))).unzip();
        let signs =
            nodes.iter().filter_map(|node| node.last(&[F::NotReadyCondition, F::CordonTaint, F::PressureCondition]));
        let began = self.condition(F::PoolUpdating);
        let since = signs.clone().map(MachineFact::time).chain(began.map(Fact::time)).max();
        let is_too_early =
            history.coverage.states_now && since.is_some_and(|since| history.now.since(since) < PICKS_WITHIN);
        if nodes.len() < pool.max_unavailable || is_too_early {
            return None;
        }
        // Two control plane Nodes that are away at once cost etcd its quorum.
        let is_control_plane = nodes.iter().any(|node| node.identity.is_control_plane());
        let only_cordoned = nodes
            .iter()
            .find(|it| it.node().is_some_and(|node| node.ready == Some(true) && node.unavailable_for.is_none()));
        let state = format!(
            "updates no Node, though {}: maxUnavailable is {}, and {}",
            nodes_wait(waiting),
            pool.max_unavailable,
            list_some(&reasons, NAMES_SHOWN)
        );
        let verdict = self.verdict(Severity::Error, &state, began).cause(Cause::MaxUnavailable).cite(signs);
        let verdict = match only_cordoned.and_then(|subject| subject.identity.node.as_ref()) {
            Some(node) => verdict.advise(Advice("uncordon")).with("cordoned", node),
            None => {
                verdict.advise(if is_control_plane { Advice("bring-master-back") } else { Advice("bring-node-back") })
            }
        };
        Some(verdict.advise((!is_control_plane).then_some(Advice("raise-max-unavailable"))).about_all(nodes))
    }
}

fn nodes_wait(nodes: usize) -> String {
    format!("{} {}", count(nodes, "Node"), for_count(nodes, "waits", "wait"))
}

fn why_unavailable(subject: Subject<'_>) -> Option<String> {
    let (node, name) = (subject.node()?, subject.identity.node.as_ref()?);
    match &node.unavailable_for {
        _ if node.ready != Some(true) => Some(format!("{name} is not Ready")),
        Some(condition) => Some(format!("{name} has {condition}")),
        None => node.is_cordoned.then(|| format!("{name} is cordoned")),
    }
}
