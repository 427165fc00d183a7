//! Whose an error is that names no machine. A controller works on few
//! Machines at a time, so it is that of a nearby line that names one.

use super::Guesses;
use super::roster::Roster;
use crate::model::{Fact, FactKind as F, Whose};
use crate::rules::Phrase;
use crate::time::Span;
use crate::vocab::{Source, Via};

/// How many facts away the line that names the machine may be.
const NEARBY: usize = 200;
/// An error is passed up, and logged again with its Machine's name, this soon.
const REPORTED_WITHIN: Span = Span::seconds(1);
/// A refused eviction is reported only when the drain's attempt ends.
const DRAIN_REPORTED_WITHIN: Span = Span::seconds(30);
/// A call can take this long to fail after the line that announced it.
const ANNOUNCED_WITHIN: Span = Span::minutes(1);

fn may_be_nameless(fact: &Fact) -> bool {
    matches!(fact.kind(), F::CreateError | F::LookupError | F::DeleteError | F::EvictionRefused)
}

pub(super) fn guess_errors(roster: &Roster, facts: &[Fact], guesses: &mut Guesses) {
    for (index, error) in facts.iter().enumerate() {
        if may_be_nameless(error)
            && error.entry.source() == Source::Controller
            && roster.subject(error).is_none()
            && let Some(whose) = by_neighbours(roster, error, &facts[..index], &facts[index + 1..])
        {
            guesses.by_entry.insert(error.entry.key(), whose);
        }
    }
}

fn by_neighbours(roster: &Roster, error: &Fact, before: &[Fact], after: &[Fact]) -> Option<Whose> {
    let is_eviction = error.kind() == F::EvictionRefused;
    let is_within = |span: Span| move |other: &&Fact| other.time().since(error.time()).abs() <= span;
    let could_tell = |other: &&Fact| {
        other.entry.file() == error.entry.file()
            && other.says.machine.is_some()
            && (!is_eviction || could_be_its_drain(error, other))
    };
    let reported_within = if is_eviction { DRAIN_REPORTED_WITHIN } else { REPORTED_WITHIN };
    let later = after.iter().take(NEARBY).take_while(is_within(reported_within));
    let earlier = before.iter().rev().take(NEARBY).take_while(is_within(ANNOUNCED_WITHIN));
    let mut neighbours = later.chain(earlier).filter(could_tell);
    let nearest = neighbours.next()?;
    let id = roster.subject(nearest)?;
    let is_sure = repeats(nearest, error) || neighbours.all(|other| other.says.machine == nearest.says.machine);
    Some(if is_sure { Whose::Sure(id) } else { Whose::Probably(id) })
}

/// The first thing that an error quotes, or all of its first line.
fn gist(error: &Fact) -> &str {
    let first_line = error.detail().lines().next().unwrap_or_default();
    if error.kind() == F::EvictionRefused {
        first_line.split('"').find(|word| !word.is_empty()).unwrap_or_default()
    } else {
        first_line
    }
}

/// Whether `other` tells of the same error, or the same pod.
fn repeats(other: &Fact, error: &Fact) -> bool {
    !gist(error).is_empty() && other.detail().contains(gist(error))
}

/// Several machines drain at once, so a drain that names other pods is not the one.
fn could_be_its_drain(eviction: &Fact, other: &Fact) -> bool {
    let names_pods = other.detail().contains('"');
    matches!(other.kind(), F::DrainError | F::Drained) && (!names_pods || repeats(other, eviction))
}

/// The request id in an error is the exact join to the cloud's record of the call.
pub(super) fn add_request_ids(roster: &mut Roster, facts: &[Fact], guesses: &mut Guesses) {
    for error in facts.iter().filter(|fact| may_be_nameless(fact)) {
        let Some(request) = Phrase::RequestId.capture(error.detail()) else { continue };
        match (roster.subject(error), guesses.about(&error.entry)) {
            (Some(id), _) | (None, Some(&Whose::Sure(id))) => {
                roster.claim(request, id, Via::Request);
                guesses.request_ids.remove(request);
            }
            (None, Some(&Whose::Probably(id))) => {
                roster.claim(request, id, Via::Request);
                guesses.request_ids.insert(request.into());
            }
            _ => {}
        }
    }
}

/// `oc logs --selector` prints one daemon's log after another, and each says near its start which Node it is on.
pub(super) fn share_out_daemon_logs(roster: &Roster, facts: &[Fact], guesses: &mut Guesses) {
    let is_unowned = |fact: &&Fact| {
        fact.entry.source() == Source::Node && fact.host.is_none() && !roster.is_of_one_machine(fact.entry.file())
    };
    let mut in_files: Vec<&Fact> = facts.iter().filter(is_unowned).collect();
    in_files.sort_by_key(|fact| fact.entry.key());
    let is_one_log = |fact: &&Fact, next: &&Fact| fact.entry.file() == next.entry.file() && fact.time() <= next.time();
    for log in in_files.chunk_by(is_one_log) {
        let node_of = |fact: &&Fact| roster.subject(fact).filter(|_| fact.kind() == F::ManagesNode);
        let mut node = log.iter().find_map(node_of);
        for fact in log {
            node = node_of(fact).or(node);
            guesses.by_entry.extend(node.map(|id| (fact.entry.key(), Whose::Sure(id))));
        }
    }
}
