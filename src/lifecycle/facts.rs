//! Giving each fact to its machine, less those that later ones take back.

use super::Story;
use crate::identity::Roster;
use crate::model::{Fact, FactKind as F};
use crate::time::Span;
use crate::timeline::Timeline;
use crate::vocab::{Milestone, Source, State, Via};

/// A fact goes to the machine that it names, else to the only one that its line mentions.
pub(super) fn sort(roster: &Roster, timeline: &Timeline, facts: &mut [Fact]) -> Vec<Story> {
    let blank = |_| Story {
        state: State::Unknown,
        milestones: [None; Milestone::ALL.len()],
        csrs: Vec::new(),
        facts: Vec::new(),
        possible_facts: Vec::new(),
        reborn: None,
    };
    let mut stories: Vec<Story> = roster.ids().map(blank).collect();
    for (index, fact) in facts.iter().enumerate() {
        let mentioned = match timeline.links(&fact.entry) {
            [only] if only.via != Via::Timing && fact.says.machine.is_none() && fact.entry.source() != Source::Node => {
                Some(only.machine)
            }
            _ => None,
        };
        match roster.subject(fact).or(mentioned) {
            Some(id) => stories[id.index()].facts.push(index),
            None => {
                roster.guesses(fact.entry.key()).iter().for_each(|id| stories[id.index()].possible_facts.push(index))
            }
        }
    }
    for story in &mut stories {
        forget_namesake(story, facts);
        settle_accepted_creates(story, facts);
    }
    stories
}

/// A Machine can be deleted and made again under its name. The story is that of the one that exists.
fn forget_namesake(story: &mut Story, facts: &[Fact]) {
    let first = |kind| story.facts.iter().map(|&index| &facts[index]).find(|fact| fact.kind() == kind).map(Fact::time);
    let (Some(created), Some(deleted)) = (first(F::MachineCreated), first(F::MachineDeleted)) else { return };
    // The object has whole seconds, so its time can precede its namesake's last lines.
    if deleted < created + Span::seconds(1) {
        story.reborn = Some(created);
        for own in [&mut story.facts, &mut story.possible_facts] {
            own.retain(|&index| facts[index].kind() == F::MachineCreated || facts[index].time() > deleted.max(created));
        }
    }
}

/// A create that returns without an error has made the instance, unless the provider needs several passes.
fn settle_accepted_creates(story: &Story, facts: &mut [Fact]) {
    let kinds = story.facts.iter().map(|&index| facts[index].kind());
    let next = kinds
        .skip_while(|&kind| kind != F::CreateAccepted)
        .find(|kind| matches!(kind, F::CreateAttempt | F::InstanceExists | F::InstancePending));
    let is_waiting = story.facts.iter().any(|&index| facts[index].kind() == F::CreateWaiting);
    if next == Some(F::CreateAttempt) || is_waiting {
        return;
    }
    for &index in &story.facts {
        if facts[index].kind() == F::CreateAccepted {
            facts[index].says.kind = F::InstanceExists;
        }
    }
}
