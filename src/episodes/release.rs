//! `install` and `upgrade`: the spans in which the cluster applied a release, by its ClusterVersion.

use super::drawing::{Drawing, Ending, Look, Phase};
use super::episode::{Episode, EpisodeKind, Step};
use crate::lifecycle::History;
use crate::model::{Fact, FactKind as F, Moment};
use crate::time::{Period, Span};

pub(crate) const INSTALL: EpisodeKind = EpisodeKind("install");
pub(crate) const UPGRADE: EpisodeKind = EpisodeKind("upgrade");
/// The step at which the last operator became available, or stopped being degraded.
pub(crate) const LAST_OPERATOR: &str = "last_operator";
pub(super) const APPLYING: Phase = Phase { name: "release", look: Look::Faint };

/// The ClusterVersion sees its last operator finish within this long.
const NOTICES_WITHIN: Span = Span::minutes(5);

pub(super) fn recognise(history: &History, _: &[Episode]) -> Vec<Episode> {
    let starts: Vec<&Fact> = history.facts_of(F::VersionStarted).collect();
    let mut episodes = Vec::new();
    for (at, start) in starts.iter().enumerate() {
        let ends_it = |end: &&Fact| end.detail() == start.detail() && end.time() > start.time();
        let end = history.facts_of(F::VersionEnded).find(ends_it);
        let until = end.or(starts.get(at + 1).copied()).map(Fact::time);
        let period = Period { from: start.time(), until: until.unwrap_or(history.now) };

        let mut steps = vec![Step { name: "started", moment: Moment::stated(start.entry) }];
        if let Some(end) = end {
            let last = last_operator(history, period);
            steps.extend(last.map(|fact| Step { name: LAST_OPERATOR, moment: Moment::stated(fact.entry) }));
            steps.push(Step { name: "completed", moment: Moment::stated(end.entry) });
        }
        let kind = if at == 0 { INSTALL } else { UPGRADE };
        let mut drawing = Drawing { lane: Some(kind.to_string()), ..Drawing::default() };
        // A cluster may have had dozens, and only the last bears on its machines now.
        if at + 1 == starts.len() {
            drawing.stretch(APPLYING, period.from, period.until);
            drawing.sign(if until.is_some() { Ending::Ready } else { Ending::Going }, period.until);
        }
        let episode = Episode::new(kind, Moment::stated(start.entry), until);
        episodes.push(Episode { name: Some(start.detail().to_owned()), steps, drawing, ..episode });
    }
    episodes
}

/// A condition keeps only its latest change, so of an old release this is often not known.
fn last_operator(history: &History, period: Period) -> Option<&Fact> {
    let last = history.facts_of(F::OperatorWell).rfind(|fact| period.contains(fact.time()))?;
    (period.until.since(last.time()) <= NOTICES_WITHIN).then_some(last)
}
