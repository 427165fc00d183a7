//! `operator-degraded`: a span in which a ClusterOperator was degraded or unavailable.

use std::collections::BTreeMap;

use super::drawing::{Ending, Look, Phase};
use super::episode::{Episode, EpisodeKind, Step};
use crate::lifecycle::History;
use crate::model::{Fact, FactKind as F, Moment};
use crate::rules::Phrase;
use crate::vocab::vocabulary;

pub(crate) const OPERATOR_DEGRADED: EpisodeKind = EpisodeKind("operator-degraded");
pub(super) const UNWELL: Phase = Phase { name: "degraded", look: Look::Crossed };

vocabulary! {
    /// Each is also the name of an episode's first step.
    pub(crate) enum OperatorTrouble {
        Unavailable = "unavailable",
        Degraded = "degraded",
    }
}

impl OperatorTrouble {
    /// `kind` is the type of the condition that tells of it.
    pub(crate) fn of_condition(kind: &str) -> Self {
        if kind == "Degraded" { Self::Degraded } else { Self::Unavailable }
    }
}

struct Turn<'a> {
    fact: &'a Fact,
    is_well: bool,
}

/// An object says how an operator stands, and its Events say how it stood before.
pub(super) fn recognise(history: &History, _: &[Episode]) -> Vec<Episode> {
    let mut turns: BTreeMap<(&str, OperatorTrouble), Vec<Turn<'_>>> = BTreeMap::new();
    for fact in &history.facts {
        match (fact.kind(), fact.object) {
            (F::OperatorWell | F::OperatorUnwell, Some(object)) => {
                let trouble = OperatorTrouble::of_condition(fact.detail());
                let turn = Turn { fact, is_well: fact.kind() == F::OperatorWell };
                turns.entry((&history.objects.get(object).name, trouble)).or_default().push(turn);
            }
            (F::OperatorChanged, _) => {
                let message = history.texts.message(&fact.entry);
                for (phrase, trouble, is_well) in [
                    (Phrase::BecameDegraded, OperatorTrouble::Degraded, false),
                    (Phrase::NoLongerDegraded, OperatorTrouble::Degraded, true),
                    (Phrase::BecameUnavailable, OperatorTrouble::Unavailable, false),
                    (Phrase::BecameAvailable, OperatorTrouble::Unavailable, true),
                ] {
                    if phrase.is_in(&message) {
                        turns.entry((fact.detail(), trouble)).or_default().push(Turn { fact, is_well });
                    }
                }
            }
            _ => {}
        }
    }
    let mut episodes: Vec<Episode> =
        turns.into_iter().flat_map(|((name, trouble), turns)| spans(name, trouble, &turns)).collect();
    // An install has dozens that are over, and its waterfall shows those.
    for episode in episodes.iter_mut().filter(|episode| episode.until.is_none()) {
        episode.drawing.stretch(UNWELL, episode.start.time(), history.now);
        episode.drawing.sign(Ending::Stuck, history.now);
    }
    episodes
}

fn spans(name: &str, trouble: OperatorTrouble, turns: &[Turn<'_>]) -> Vec<Episode> {
    let episode = |start: &Fact, end: Option<&Fact>| {
        let mut steps = vec![Step { name: trouble.as_str(), moment: Moment::stated(start.entry) }];
        steps.extend(end.map(|end| Step { name: "recovered", moment: Moment::stated(end.entry) }));
        let episode = Episode::new(OPERATOR_DEGRADED, Moment::stated(start.entry), end.map(Fact::time));
        Episode { name: Some(name.to_owned()), steps, ..episode }
    };
    let (mut episodes, mut since) = (Vec::new(), None);
    for turn in turns {
        match (turn.is_well, since) {
            (true, Some(start)) => {
                episodes.push(episode(start, Some(turn.fact)));
                since = None;
            }
            (false, None) => since = Some(turn.fact),
            _ => {}
        }
    }
    // The object has the last word: the Event that told of a recovery may have been lost.
    let is_well_now = turns.iter().any(|turn| turn.is_well && turn.fact.object.is_some());
    episodes.extend(since.filter(|_| !is_well_now).map(|start| episode(start, None)));
    episodes
}
