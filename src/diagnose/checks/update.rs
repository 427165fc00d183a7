//! `update-stuck` on one Node, and updates that ended but took far longer than on its siblings.

use std::collections::BTreeMap;

use super::context::Context;
use super::pods::pods_named_in;
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{Blockage, StuckUpdate};
use crate::diagnose::verdict::Verdict;
use crate::episodes::{Episode, UPDATE, UpdatePart, UpdateStep};
use crate::lifecycle::{Clue, History, STALLS_AFTER, Subject, median};
use crate::model::{Fact, FactKind as F, Moment};
use crate::rules::Phrase;
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

const PHYSICAL_REBOOT: Span = Span::minutes(30);
/// Without an error, a step must have taken this long before anything is said of it.
const NO_PROGRESS: Span = Span::minutes(30);
/// The pods that still block a drain are in this many of its last failures.
const RECENT_FAILURES: usize = 3;
/// A drain that goes on failing is tried again at least this often.
const DRAIN_RETRY: Span = Span::minutes(10);
/// A new control plane Node waits for its rendered config for a few seconds.
const NEW_NODE: Span = Span::minutes(3);
/// Slow beside siblings means both this many times as long and this much longer.
const FACTOR: i64 = 2;
const MARGIN: Span = Span::minutes(10);
const SIGNS_OF_HEALTH: &[F] = &[F::UpdateSettled, F::UpdateCompleted, F::Uncordoned, F::Rebooting, F::RebootSkipped];

/// How long a Node may be away for the reboot of an update.
pub(super) fn reboot_allowance(subject: Subject<'_>) -> Span {
    let is_on_metal = subject.history.roster.platform.as_ref().is_some_and(|platform| platform.may_be_physical());
    if is_on_metal { PHYSICAL_REBOOT } else { STALLS_AFTER }
}

pub(super) fn open_update<'a>(context: &Context<'a>, subject: Subject<'_>) -> Option<&'a Episode> {
    context.episodes.of_machine_kind(subject.id, UPDATE).next_back().filter(|update| update.until.is_none())
}

pub(super) fn stuck(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    if subject.is_leaving() {
        return None;
    }
    let update = open_update(context, subject);
    let verdict = match (standing_failure(subject), update) {
        (Some(failure), _) if !Phrase::DrainGaveUp.is_in(failure.detail()) => degraded(subject, failure)?,
        (Some(failure), _) => drain(subject, update, Some(failure))?,
        (None, Some(update)) => drain(subject, Some(update), None)
            .or_else(|| not_back(subject, update))
            .or_else(|| standing_still(subject, update))?,
        (None, None) => return None,
    };
    let steps = update.iter().flat_map(|update| &update.steps).map(|step| step.moment);
    Some(verdict.about(subject).show(steps).show(subject.facts(&[F::UpdateStatus]).next_back()))
}

/// The object decides. Without its annotations, a failure stands until the daemon is seen to get further.
fn standing_failure(subject: Subject<'_>) -> Option<Clue<'_>> {
    let logged = subject.facts(&[F::UpdateFailed]).next_back();
    if let Some(config) = subject.config() {
        let status = subject.facts(&[F::UpdateStatus]).next_back().filter(|_| config.is_degraded())?;
        return Some(
            logged.filter(|logged| status.detail().is_empty() && !logged.detail().is_empty()).unwrap_or(status),
        );
    }
    let failure = logged.filter(|failure| !failure.detail().is_empty())?;
    let has_recovered = subject.facts(SIGNS_OF_HEALTH).any(|sign| sign.entry > failure.entry);
    if has_recovered { None } else { Some(failure) }
}

fn degraded(subject: Subject<'_>, failure: Clue<'_>) -> Option<Verdict> {
    let now = subject.history.now;
    let is_new = subject.at(M::NodeRegistered).is_some_and(|registered| now.since(registered) < NEW_NODE);
    if is_new && failure.cause() == Some(Cause::MissingConfig) {
        return None;
    }
    let last_health = subject.facts(SIGNS_OF_HEALTH).rfind(|sign| sign.entry < failure.entry).map(|sign| sign.entry);
    let reports: Vec<Clue<'_>> =
        subject.facts(&[F::UpdateFailed]).filter(|report| Some(report.entry) > last_health).collect();
    let since = reports.first().map_or(failure.time(), |first| first.time().min(failure.time()));
    let verdict = of_failure(failure).during(Period { from: since, until: now.max(since) }).cite_ends(&reports);
    Some(verdict)
}

fn of_failure(failure: Clue<'_>) -> Verdict {
    let reason = failure.detail().replace("\\\"", "\"").replace("\\n", "\n");
    let situation = StuckUpdate::Degraded {
        file: Phrase::DriftedFile.capture(&reason).map(str::to_owned),
        reason: (!reason.is_empty()).then(|| innermost(&reason, "")),
    };
    Verdict::new(K::UpdateStuck, Severity::Error, situation).cause(failure.cause()).cite([failure])
}

/// A daemon's log that does not say which Node wrote it.
pub(super) fn of_unknown_nodes(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut last_by_file: BTreeMap<_, &Fact> = BTreeMap::new();
    for fact in
        history.facts.iter().filter(|fact| fact.kind() == F::UpdateFailed || SIGNS_OF_HEALTH.contains(&fact.kind()))
    {
        last_by_file.insert(fact.entry.file(), fact);
    }
    let is_nobodys = |fact: &&Fact| {
        let file = fact.entry.file();
        let was_added = history.files.log(file).is_some_and(|log| log.loose) || !history.holdings.nodes;
        was_added && history.roster.subject(fact).is_none() && history.roster.guessed_writer(file).is_none()
    };
    let failures =
        last_by_file.into_values().filter(|fact| fact.kind() == F::UpdateFailed && !fact.detail().is_empty());
    failures.filter(is_nobodys).map(|fact| of_failure(Clue::of(fact))).collect()
}

/// `gave_up` is the daemon's report after an hour. Before that the Node is only Working.
fn drain(subject: Subject<'_>, update: Option<&Episode>, gave_up: Option<Clue<'_>>) -> Option<Verdict> {
    let now = subject.history.now;
    let began =
        update.and_then(|update| update.update_step(UpdateStep::Cordon).or(update.update_step(UpdateStep::Drain)));
    let period = began.map(|from| Period { from, until: now.max(from) });
    let failures: Vec<Clue<'_>> =
        subject.facts(&[F::UpdateDrainError]).filter(|failure| Some(failure.time()) >= began).collect();
    let blocked = Blocked::by(subject, &failures, period);
    if gave_up.is_none() {
        let is_past_it = update?.furthest_step() > Some(UpdateStep::Drain)
            || subject.config().is_some_and(|config| config.is_drained);
        let last_failure = failures.last().map(|failure| failure.time()).max(blocked.refusal.map(Fact::time));
        // A log that is all there is, and that ends on a refusal, is the user's complaint.
        let has_lasted = period?.length() >= STALLS_AFTER || (subject.node().is_none() && failures.len() > 1);
        if is_past_it || !has_lasted || now.since(last_failure?) > DRAIN_RETRY {
            return None;
        }
    }
    let situation = StuckUpdate::Draining {
        blockage: blocked.blockage,
        is_timed: period.is_some(),
        has_given_up: gave_up.is_some(),
    };
    let verdict = Verdict::new(K::UpdateStuck, Severity::Error, situation)
        .cause(blocked.cause)
        .during(period)
        .cite(gave_up)
        .cite_ends(&failures)
        .cite(blocked.refusal);
    Some(verdict)
}

/// What holds up an update's drain.
struct Blocked<'a> {
    blockage: Blockage,
    cause: Option<Cause>,
    refusal: Option<&'a Fact>,
}

impl<'a> Blocked<'a> {
    fn by(subject: Subject<'a>, failures: &[Clue<'_>], period: Option<Period>) -> Self {
        let history = subject.history;
        let message = |entry| history.texts.message(&entry);
        let recent = || failures.iter().rev().filter(|failure| !failure.detail().is_empty()).take(RECENT_FAILURES);
        let mut pods = pods_named_in(recent().map(|failure| message(failure.entry)));
        let refusal = period.and_then(|period| budget_refusal(subject, &pods, period));
        if let Some(refusal) = refusal.filter(|_| pods.is_empty()) {
            pods = pods_named_in(std::iter::once(message(refusal.entry)));
        }
        let by_budget = refusal.is_some() || recent().any(|failure| failure.cause() == Some(Cause::DisruptionBudget));
        let blockage = match recent().next() {
            _ if by_budget => Blockage::Budget { pods },
            Some(last) if !pods.is_empty() && Phrase::PodLingers.is_in(last.detail()) => Blockage::Terminating { pods },
            Some(last) => Blockage::Quoted(innermost(last.detail(), "")),
            None => Blockage::Unknown,
        };
        Self { blockage, cause: by_budget.then_some(Cause::DisruptionBudget), refusal }
    }
}

/// The controller drains several Nodes at once, and its refusals name only the pod. A daemon drains only its own.
fn budget_refusal<'a>(subject: Subject<'a>, pods: &[String], period: Period) -> Option<&'a Fact> {
    let history: &History = subject.history;
    let names_a_pod = |fact: &Fact| {
        let refused = fact.detail().split('"').next();
        pods.iter().any(|pod| pod.rsplit('/').next() == refused)
    };
    let is_its_own = |fact: &Fact| history.roster.writer(fact.entry.file(), b"", fact.time()) == Some(subject.id);
    history
        .facts_within(F::EvictionRefused, period)
        .rfind(|fact| fact.says.cause == Some(Cause::DisruptionBudget) && (names_a_pod(fact) || is_its_own(fact)))
}

fn not_back(subject: Subject<'_>, update: &Episode) -> Option<Verdict> {
    let is_past_drain = update.furthest_step() > Some(UpdateStep::Drain)
        || subject.config().is_some_and(|config| config.is_drained || config.is_rebooting);
    let down = subject.last(&[F::NotReadyCondition]).map(Clue::stated).or(update.step(UpdateStep::Down.as_str()))?;
    let is_away =
        subject.node().map_or(update.update_step(UpdateStep::Ready).is_none(), |node| node.ready != Some(true));
    let from = update.update_step(UpdateStep::Reboot).unwrap_or(down.time());
    let away = Period { from, until: subject.history.now };
    if !is_past_drain || !is_away || away.length() <= reboot_allowance(subject) {
        return None;
    }
    Some(
        Verdict::new(K::UpdateStuck, Severity::Error, StuckUpdate::NotBack)
            .cause(Cause::NotBack)
            .during(away)
            .cite([down]),
    )
}

/// Nothing complains, and nothing happens. Some pods take hours to leave, so this may be no fault.
fn standing_still(subject: Subject<'_>, update: &Episode) -> Option<Verdict> {
    let last = update.steps.last()?;
    let wait = Period { from: last.moment.time(), until: subject.history.now };
    let is_draining = subject.config()?.is_draining;
    if wait.length() <= NO_PROGRESS || subject.node()?.ready != Some(true) {
        return None;
    }
    let situation = match is_draining {
        true => StuckUpdate::Draining { blockage: Blockage::Unknown, is_timed: true, has_given_up: false },
        false => StuckUpdate::StandsStill { step: update.furthest_step()? },
    };
    Some(Verdict::new(K::UpdateStuck, Severity::Warning, situation).during(wait).ongoing_if(true).doubt_unless(false))
}

struct FinishedUpdate<'a> {
    subject: Subject<'a>,
    update: &'a Episode,
    took: Span,
}

pub(super) fn slow(context: &Context<'_>) -> Vec<Verdict> {
    let mut by_config: BTreeMap<_, Vec<FinishedUpdate<'_>>> = BTreeMap::new();
    for subject in context.history.subjects() {
        for update in context.episodes.of_machine_kind(subject.id, UPDATE) {
            if let Some(took) = update.took(UpdatePart::Whole) {
                by_config.entry(update.name.as_deref()).or_default().push(FinishedUpdate { subject, update, took });
            }
        }
    }
    let mut verdicts = Vec::new();
    for updates in by_config.values() {
        let mut durations: Vec<Span> = updates.iter().map(|update| update.took).collect();
        let usual = median(&mut durations).unwrap_or_default();
        for &FinishedUpdate { subject, update, took } in updates {
            if took > usual * FACTOR && took > usual + MARGIN {
                verdicts.push(slow_one(subject, update, usual).costing(took));
            }
        }
    }
    verdicts
}

fn slow_one(subject: Subject<'_>, update: &Episode, usual: Span) -> Verdict {
    let period = update.period(subject.history.now);
    let parts = [UpdatePart::Drain, UpdatePart::OsUpdate, UpdatePart::Reboot];
    let longest = parts.into_iter().filter_map(|part| Some((update.took(part)?, part))).max();
    let failures: Vec<Clue<'_>> = subject.facts_within(&[F::UpdateDrainError], period).collect();
    let blocked = Blocked::by(subject, &failures, Some(period));
    Verdict::new(K::SlowStage, Severity::Warning, StuckUpdate::WasSlow { usual, longest, blockage: blocked.blockage })
        .about(subject)
        .cause(blocked.cause)
        .during(period)
        .cite(update.steps.iter().map(|step| step.moment))
        .cite(blocked.refusal.map(|refusal| Moment::stated(refusal.entry)))
}
