//! What the last install or upgrade waited for: each operator and pool, in the order in which they finished.

use super::drawing::{Drawing, Ending};
use super::episode::Episode;
use super::operator::{OPERATOR_DEGRADED, UNWELL};
use super::pool_update::POOL_UPDATE;
use super::release::{APPLYING, INSTALL, UPGRADE};
use crate::lifecycle::History;
use crate::model::{Entry, Fact, FactKind as F, ObjectId};
use crate::rules::{Phrase, innermost};
use crate::text::count;
use crate::time::{Period, Span, Timestamp};
use crate::vocab::vocabulary;

/// Conditions keep only their latest change, so little is left of a release that ended longer ago.
const RECENT_RELEASE: Span = Span::hours(24);

vocabulary! {
    /// In the order in which they are listed.
    pub(crate) enum Outcome {
        Done = "done",
        Working = "working",
        Unwell = "degraded",
        /// The release has not come to it yet.
        Waiting = "waiting",
    }
}

pub(crate) struct Waterfall {
    /// `install` or `upgrade to 4.18.2`.
    title: String,
    pub(crate) period: Period,
    pub(crate) has_ended: bool,
    pub(crate) parts: Vec<ReleasePart>,
}

/// An operator or a pool.
pub(crate) struct ReleasePart {
    pub(crate) name: String,
    pub(crate) outcome: Outcome,
    /// When it was done, where the files still show that.
    pub(crate) done: Option<Timestamp>,
    /// Why it took long or has not finished, in its own words.
    pub(crate) words: Option<String>,
    pub(crate) drawing: Drawing,
    pub(crate) entries: Vec<Entry>,
}

impl Waterfall {
    /// `What the install waited for, 12:58:39 to 13:36:58`.
    pub(crate) fn heading(&self, now: Timestamp) -> String {
        let (title, from) = (&self.title, self.period.from.seen_from(now));
        match self.has_ended {
            true => format!("What the {title} waited for, {from} to {}", self.period.until.seen_from(now)),
            false => format!("What the {title} waits for, since {from}"),
        }
    }

    pub(super) fn of(history: &History, episodes: &[Episode]) -> Option<Self> {
        let release = episodes.iter().rfind(|episode| [INSTALL, UPGRADE].contains(&episode.kind))?;
        let period = release.period(history.now);
        if history.now.since(period.until) > RECENT_RELEASE {
            return None;
        }
        let within = |kind| {
            episodes.iter().filter(move |it| it.kind == kind && it.period(history.now).overlap(period).is_some())
        };
        let mut parts = Vec::new();
        for (id, object, _) in history.objects.operators() {
            let spells = within(OPERATOR_DEGRADED).filter(|spell| spell.name.as_ref() == Some(&object.name));
            parts.extend(operator(history, release, id, &Vec::from_iter(spells)));
        }
        parts.extend(within(POOL_UPDATE).map(|rollout| pool(history, rollout)));
        parts.sort_by(|a, b| (a.outcome, a.done, &a.name).cmp(&(b.outcome, b.done, &b.name)));
        let title = match &release.name {
            Some(version) if release.kind == UPGRADE => format!("upgrade to {version}"),
            _ => release.kind.to_string(),
        };
        (!parts.is_empty()).then_some(Self { title, period, has_ended: release.until.is_some(), parts })
    }
}

/// `None` if nothing is left of what it did in the release.
fn operator(history: &History, release: &Episode, id: ObjectId, spells: &[&Episode]) -> Option<ReleasePart> {
    let period = release.period(history.now);
    let of_kind = |kind| history.facts_from(id).filter(move |fact| fact.kind() == kind);
    let working = of_kind(F::OperatorWorking).next();
    let version = &history.objects.operator(id)?.version;
    let outcome = if release.until.is_some() {
        Outcome::Done
    } else if of_kind(F::OperatorUnwell).next().is_some() {
        Outcome::Unwell
    } else if working.is_some() {
        Outcome::Working
    } else if *version == release.name {
        Outcome::Done
    } else {
        Outcome::Waiting
    };
    let settled = of_kind(F::OperatorWell).chain(of_kind(F::OperatorSettled)).map(Fact::time);
    let ends = settled.chain(spells.iter().filter_map(|spell| spell.until)).filter(|&time| period.contains(time));
    let done = ends.max().filter(|_| outcome == Outcome::Done);
    if release.until.is_some() && done.is_none() && spells.is_empty() {
        return None;
    }

    let mut drawing = Drawing::default();
    // An install starts all operators at once. An upgrade takes them in turn, and only one that is at work says since when.
    let from = if release.kind == INSTALL { Some(period.from) } else { working.map(|it| it.time().max(period.from)) };
    if let Some((from, until)) = from.zip(done.or((outcome != Outcome::Done).then_some(period.until))) {
        drawing.stretch(APPLYING, from, until);
    }
    for spell in spells.iter().filter_map(|spell| spell.period(history.now).overlap(period)) {
        drawing.stretch(UNWELL, spell.from, spell.until);
    }
    match (outcome, done) {
        (_, Some(done)) => drawing.sign(Ending::Ready, done),
        (Outcome::Working, _) => drawing.sign(Ending::Going, period.until),
        (Outcome::Unwell, _) => drawing.sign(Ending::Stuck, period.until),
        _ => {}
    }
    let words = match outcome {
        Outcome::Unwell => of_kind(F::OperatorReason).chain(working).map(Fact::detail).find(|words| !words.is_empty()),
        Outcome::Working => working.map(Fact::detail),
        Outcome::Done | Outcome::Waiting => None,
    };
    let last_spell = spells.iter().max_by_key(|spell| spell.period(history.now).until);
    let words = words.map(str::to_owned).or_else(|| why_unwell(history, last_spell?));
    let steps = spells.iter().flat_map(|spell| &spell.steps).map(|step| step.moment.entry);
    Some(ReleasePart {
        name: history.objects.get(id).name.clone(),
        outcome,
        done,
        words: words.map(|words| innermost(&words, "")).filter(|words| !words.is_empty()),
        drawing,
        entries: steps.chain(history.facts_from(id).map(|fact| fact.entry)).collect(),
    })
}

/// From the Event with which a spell began.
fn why_unwell(history: &History, spell: &Episode) -> Option<String> {
    let message = history.texts.message(&spell.start.entry);
    let turn = Phrase::BecameDegraded.tail_of(&message).or(Phrase::BecameUnavailable.tail_of(&message))?;
    let (_, quoted) = turn.split_once('(')?;
    serde_json::Deserializer::from_str(quoted).into_iter().next()?.ok()
}

fn pool(history: &History, rollout: &Episode) -> ReleasePart {
    let name = rollout.name.as_deref().unwrap_or_default();
    let object = history.objects.pools().find(|(_, object, _)| object.name == name).filter(|_| rollout.until.is_none());
    let fault = object.and_then(|(id, ..)| history.facts_from(id).find(|fact| fact.kind() == F::PoolDegraded));
    let progress = object.map(|(.., pool)| format!("{} of {} updated", pool.updated, count(pool.nodes, "Node")));
    ReleasePart {
        name: format!("pool {name}"),
        outcome: match (rollout.until, fault) {
            (Some(_), _) => Outcome::Done,
            (None, Some(_)) => Outcome::Unwell,
            (None, None) => Outcome::Working,
        },
        done: rollout.until,
        words: fault.map(|fault| innermost(fault.detail(), "")).filter(|words| !words.is_empty()).or(progress),
        drawing: rollout.drawing.clone(),
        entries: rollout.steps.iter().map(|step| step.moment.entry).chain(fault.map(|fault| fault.entry)).collect(),
    }
}
