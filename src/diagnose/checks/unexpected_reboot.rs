//! `unexpected-reboot`: a reboot that no update asked for.

use super::Context;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::episodes::{BOOT, Episode, UPDATE, UPGRADE, UpdatePart};
use crate::lifecycle::Subject;
use crate::model::Duty;
use crate::time::{ByPeriod, Period, Span};
use crate::vocab::{FindingKind as K, Milestone as M, Severity, Source};

/// Nodes whose trouble begins this close to another's share a verdict.
const AT_ONCE: Span = Span::minutes(2);
/// An update's traces lie within this long of its reboot, even where only its first or last step is known.
const NEAR_UPDATE: Span = Span::minutes(15);

/// A time in which a Node was away.
pub(super) struct Spell<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) episode: &'a Episode,
    pub(super) period: Period,
}

/// The times in which an update accounts for a Node's reboot, or for its not being Ready.
pub(super) fn update_windows(context: &Context<'_>, subject: Subject<'_>) -> ByPeriod<()> {
    let window = |update: &Episode| {
        let Period { from, until } = update.period(context.history.now);
        let margin = if update.took(UpdatePart::Whole).is_some() { Span::ZERO } else { NEAR_UPDATE };
        (Period { from: from - margin, until: until + margin }, ())
    };
    context.episodes.of_machine_kind(subject.id, UPDATE).map(window).collect()
}

/// One verdict for each group that began together. `judge` is also given the number of its Nodes.
pub(super) fn in_groups(mut spells: Vec<Spell<'_>>, judge: impl Fn(&[Spell<'_>], usize) -> Verdict) -> Vec<Verdict> {
    spells.sort_by_key(|spell| spell.period);
    let of_group = |group: &[Spell<'_>]| {
        let mut subjects: Vec<Subject<'_>> = group.iter().map(|spell| spell.subject).collect();
        subjects.sort_by_key(|subject| subject.id);
        subjects.dedup_by_key(|subject| subject.id);
        judge(group, subjects.len())
            .about_all(subjects)
            .during(group.iter().map(|spell| spell.period).reduce(Period::joined))
            .costing(group.iter().map(|spell| spell.period.length()).max().unwrap_or_default())
            .cite(group.iter().flat_map(|spell| &spell.episode.steps).map(|step| step.moment))
    };
    spells.chunk_by(|spell, next| next.period.from.since(spell.period.from) <= AT_ONCE).map(of_group).collect()
}

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let watched_since = history.updates_are_shown_since();
    // An upgrade reboots every Node, and replaces the pods whose logs would tell of that.
    let upgrades =
        || context.episodes.of_cluster_kind(UPGRADE).filter(|_| !history.coverage.has_log_for(Duty::RollOut));
    let mut reboots = Vec::new();
    for subject in history.subjects() {
        let (updates, mut went_down) = (update_windows(context, subject), None);
        for episode in context.episodes.of_machine_kind(subject.id, BOOT) {
            let up = episode.start.time();
            let period = Period { from: went_down.unwrap_or(up), until: up };
            went_down = episode.step("ended").map(|end| end.time());
            let was_registered = subject.at(M::NodeRegistered).is_some_and(|registered| registered < period.from);
            let is_watched = was_registered && watched_since.is_some_and(|since| since <= period.from);
            let is_explained = updates.meeting(period).next().is_some()
                || upgrades().any(|it| it.period(history.now).overlap(period).is_some());
            if (is_watched || episode.start.entry.source() == Source::Event) && !is_explained {
                reboots.push(Spell { subject, episode, period });
            }
        }
    }
    in_groups(reboots, |group, nodes| {
        let period = group[0].period;
        let is_timed = period.length() > Span::ZERO;
        let when = format!("at {}{}", if is_timed { "" } else { "about " }, period.from.date_and_clock());
        let summary = match (nodes, is_timed) {
            (1, true) => format!("The host went down {when}, and booted again {DURATION} later."),
            (1, false) => format!("The host rebooted {when}."),
            _ => format!("{nodes} hosts rebooted together {when}, which points at something that they share."),
        };
        // Only the oldest Event shows how far back Events reach, and an update's may have been swept just before.
        let is_sure = watched_since.is_some_and(|since| since + NEAR_UPDATE <= period.from);
        Verdict::new(K::UnexpectedReboot, Severity::Warning, summary + " No update asked for that.")
            .doubt_unless(is_sure)
    })
}
