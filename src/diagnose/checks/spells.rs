//! Reboots that no update asked for, NotReady spells that have ended, and spot instances that were taken back.

use super::context::Context;
use super::stall::lasting_severity;
use crate::diagnose::situations::Spell;
use crate::diagnose::verdict::Verdict;
use crate::episodes::{BOOT, Episode, INTERRUPTION, NOT_READY, UPDATE, UPGRADE, UpdatePart};
use crate::lifecycle::Subject;
use crate::model::{Component, Fact, FactKind as F};
use crate::time::{ByPeriod, Period, Span, Timestamp};
use crate::vocab::{FindingKind as K, Milestone as M, Severity, Source, State};

/// Nodes whose trouble begins this close to another's share a verdict.
const AT_ONCE: Span = Span::minutes(2);
/// An update's traces lie within this long of its reboot, even where only its first or last step is known.
const NEAR_UPDATE: Span = Span::minutes(15);
/// A kubelet that restarts is NotReady for a moment.
const NOTICEABLE: Span = Span::seconds(30);

struct Trouble<'a> {
    subject: Subject<'a>,
    episode: &'a Episode,
    period: Period,
}

/// The times in which an update accounts for a Node's reboot, or for its not being Ready.
fn update_windows(context: &Context<'_>, subject: Subject<'_>) -> ByPeriod<()> {
    let window = |update: &Episode| {
        let Period { from, until } = update.period(context.history.now);
        let margin = if update.took(UpdatePart::Whole).is_some() { Span::ZERO } else { NEAR_UPDATE };
        (Period { from: from - margin, until: until + margin }, ())
    };
    context.episodes.of_machine_kind(subject.id, UPDATE).map(window).collect()
}

/// One verdict for each group that began together.
fn grouped(mut troubles: Vec<Trouble<'_>>, judge: impl Fn(&[Trouble<'_>], usize) -> Verdict) -> Vec<Verdict> {
    troubles.sort_by_key(|trouble| trouble.period);
    let mut verdicts = Vec::new();
    for group in troubles.chunk_by(|trouble, next| next.period.from.since(trouble.period.from) <= AT_ONCE) {
        let mut subjects: Vec<Subject<'_>> = group.iter().map(|trouble| trouble.subject).collect();
        subjects.sort_by_key(|subject| subject.id);
        subjects.dedup_by_key(|subject| subject.id);
        let whole = group
            .iter()
            .map(|trouble| trouble.period)
            .reduce(|a, b| Period { from: a.from, until: a.until.max(b.until) });
        let longest = group.iter().map(|trouble| trouble.period.length()).max().unwrap_or_default();
        let steps = group.iter().flat_map(|trouble| &trouble.episode.steps).map(|step| step.moment);
        verdicts.push(judge(group, subjects.len()).about_all(subjects).during(whole).costing(longest).cite(steps));
    }
    verdicts
}

pub(super) fn reboots(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let watched_since = updates_are_seen_since(context);
    let mut troubles = Vec::new();
    for subject in history.subjects() {
        let updates = update_windows(context, subject);
        let mut went_down = None;
        for boot in context.episodes.of_machine_kind(subject.id, BOOT) {
            let up = boot.start.time();
            let period = Period { from: went_down.unwrap_or(up), until: up };
            went_down = boot.step("ended").map(|end| end.time());
            let was_registered = subject.at(M::NodeRegistered).is_some_and(|registered| registered < period.from)
                || boot.start.entry.source() == Source::Event;
            let is_watched =
                watched_since.is_some_and(|since| since <= period.from) || boot.start.entry.source() == Source::Event;
            if was_registered
                && is_watched
                && updates.meeting(period).next().is_none()
                && !is_in_upgrade(context, period)
            {
                troubles.push(Trouble { subject, episode: boot, period });
            }
        }
    }
    grouped(troubles, |group, nodes| {
        let first = &group[0];
        let situation = Spell::Rebooted { nodes, at: first.period.from, is_timed: first.period.length() > Span::ZERO };
        // Only the oldest Event shows how far back Events reach, and an update's may have been swept just before.
        let is_sure = watched_since.is_some_and(|since| since + NEAR_UPDATE <= first.period.from);
        Verdict::new(K::UnexpectedReboot, Severity::Warning, situation).doubt_unless(is_sure)
    })
}

/// From when on an update would have left a trace in the controller's log or in Events.
fn updates_are_seen_since(context: &Context<'_>) -> Option<Timestamp> {
    /// Events are kept for this long after their last occurrence.
    const EVENTS_LAST: Span = Span::hours(3);
    let history = context.history;
    let logs = history.files.logs().filter(|(_, log)| log.component == Some(Component::ConfigController));
    let in_log = logs.filter_map(|(file, _)| Some(history.dating.period(file)?.from)).min();
    let is_of_node = |fact: &&Fact| fact.entry.source() == Source::Event && fact.says.node.is_some();
    let in_events = history.facts.iter().find(is_of_node).map(|_| history.now - EVENTS_LAST);
    in_log.into_iter().chain(in_events).min()
}

/// An upgrade reboots every Node, and replaces the pods whose logs would tell of that.
fn is_in_upgrade(context: &Context<'_>, period: Period) -> bool {
    let lacks_traces = !context.history.has_log_of(Component::ConfigController);
    let mut upgrades = context.episodes.of_cluster_kind(UPGRADE);
    lacks_traces && upgrades.any(|upgrade| upgrade.period(context.history.now).overlap(period).is_some())
}

pub(super) fn ended_spells(context: &Context<'_>) -> Vec<Verdict> {
    let mut troubles = Vec::new();
    for subject in context.history.subjects() {
        let updates = update_windows(context, subject);
        for spell in context.episodes.of_machine_kind(subject.id, NOT_READY) {
            let period = spell.period(context.history.now);
            // One that lasts is judged by its Node, if the files hold that.
            let is_judged = spell.until.is_none() && subject.node().is_some();
            if !is_judged && updates.meeting(period).next().is_none() {
                troubles.push(Trouble { subject, episode: spell, period });
            }
        }
    }
    let (open, ended): (Vec<_>, Vec<_>) = troubles.into_iter().partition(|trouble| trouble.episode.until.is_none());
    let judge = |group: &[Trouble<'_>], nodes| {
        let first = &group[0];
        let has_ended = first.episode.until.is_some();
        let is_noticeable = !has_ended || group.len() > 1 || first.period.length() >= NOTICEABLE;
        let cause = first.episode.cause.filter(|&cause| group.iter().all(|other| other.episode.cause == Some(cause)));
        let severity = if is_noticeable { Severity::Warning } else { Severity::Info };
        Verdict::new(K::NodeNotReady, severity, Spell::WasNotReady { nodes, at: first.period.from, has_ended })
            .cause(cause)
            .ongoing_if(!has_ended)
            .doubt_unless(has_ended)
    };
    grouped(ended, judge).into_iter().chain(grouped(open, judge)).collect()
}

pub(super) fn interrupted(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let episode = context.episodes.of_machine_kind(subject.id, INTERRUPTION).next()?;
    let is_left_broken = matches!(subject.state(), State::Failed | State::NotReady);
    let severity = if is_left_broken { lasting_severity(subject) } else { Severity::Warning };
    let verdict = Verdict::new(K::InstanceInterrupted, severity, Spell::Interrupted { is_left_broken })
        .about(subject)
        .during(episode.period(subject.history.now))
        .ongoing_if(episode.until.is_none())
        .cite(episode.steps.iter().map(|step| step.moment))
        .show(subject.last(&[F::CloudTerminated]));
    Some(verdict)
}
