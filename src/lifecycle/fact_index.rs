//! Deciding whose each fact is, and listing it under that machine.

use super::csrs::{self, Approvers, CsrStatus};
use super::flavours;
use crate::identity::{Guesses, Queues, Roster};
use crate::load::{Files, Objects};
use crate::model::{Duty, Fact, FactId, FactKind as F, Flavour, Flavours, Queue, Whose};
use crate::time::{Period, Span, Timestamp};
use crate::timeline::Timeline;
use crate::vocab::{Source, Via};

/// An object has whole seconds, so its time can precede its namesake's last lines.
const WHOLE_SECOND: Span = Span::seconds(1);

/// Of the facts that a machine shares with too many others to list, this many are indexed from each end of its wait.
const SHARED_FACTS_AN_END: usize = 16;

/// The facts about one machine.
#[derive(Default)]
pub(super) struct FactIndex {
    /// The facts that are surely or probably about it, in order.
    pub(super) own: Vec<IndexedFact>,
    /// Those that are as likely to be another's, in order. Of those that very many share, only the first and the last are here.
    pub(super) possible: Vec<IndexedFact>,
    pub(super) csrs: Vec<CsrStatus>,
    pub(super) flavours: Flavours,
}

#[derive(Clone, Copy)]
pub(super) struct IndexedFact {
    pub(super) fact: FactId,
    /// What the fact means for this machine, given what came after it.
    pub(super) kind: F,
    pub(super) is_guess: bool,
}

/// One for each machine. `whose` has an item for each fact.
pub(super) fn build(
    roster: &Roster,
    files: &Files,
    objects: &Objects,
    facts: &[Fact],
    whose: &[Whose],
    queues: &Queues,
    of_cluster: Flavour,
) -> Vec<FactIndex> {
    let mut indexes: Vec<FactIndex> = roster.ids().map(|_| FactIndex::default()).collect();
    let mut shared: [Vec<IndexedFact>; Queue::ALL.len()] = Default::default();
    for (id, (fact, whose)) in (0..).map(FactId).zip(facts.iter().zip(whose)) {
        let indexed = IndexedFact { fact: id, kind: fact.kind(), is_guess: !matches!(whose, Whose::Sure(_)) };
        if let Whose::AnyOf(waiting) = whose {
            shared[waiting.queue as usize].push(indexed);
        }
        for machine in whose.candidates() {
            let index = &mut indexes[machine.index()];
            if matches!(whose, Whose::OneOf(_)) { &mut index.possible } else { &mut index.own }.push(indexed);
        }
    }
    for (machine, index) in roster.ids().zip(&mut indexes) {
        let component = |indexed: &IndexedFact| files.log(facts[indexed.fact.index()].entry.file())?.component;
        let launcher = index.own.iter().filter_map(component).filter(|component| component.does(Duty::Launch));
        let logged_by = launcher.map(|component| component.flavour).max();
        let of_machine = flavours::of_machine(roster.get(machine), objects, logged_by).unwrap_or(of_cluster);
        index.flavours = Flavours { of_machine, of_cluster };
        for queue in Queue::ALL {
            if let Some(stay) = queues.stay_of(queue, machine) {
                index.add_ends_within(stay, &shared[queue as usize], facts);
            }
        }
    }
    let approvers = Approvers::of(files);
    for owner in &roster.csrs {
        let Some(id) = owner.machine else { continue };
        let flavour = roster.get(id).machine_object.map(|object| objects.get(object).flavour).unwrap_or_default();
        indexes[id.index()].csrs.extend(csrs::status_of(owner, objects, facts, &approvers.blind_to(flavour)));
    }
    indexes
        .into_iter()
        .map(|index| index.without_namesake(facts).with_creates_settled().with_interruptions_settled())
        .collect()
}

impl FactIndex {
    fn add_ends_within(&mut self, stay: Period, shared: &[IndexedFact], facts: &[Fact]) {
        let time = |indexed: &IndexedFact| facts[indexed.fact.index()].time();
        let begun = &shared[shared.partition_point(|indexed| time(indexed) < stay.from)..];
        let within = &begun[..begun.partition_point(|indexed| time(indexed) <= stay.until)];
        let (first, rest) = within.split_at(within.len().min(SHARED_FACTS_AN_END));
        self.possible.extend(first);
        self.possible.extend(&rest[rest.len().saturating_sub(SHARED_FACTS_AN_END)..]);
        self.possible.sort_by_key(|indexed| indexed.fact);
    }

    /// A Machine can be deleted and made again under its name. The facts that count are those of the one that exists.
    fn without_namesake(mut self, facts: &[Fact]) -> Self {
        let time = |indexed: &IndexedFact| facts[indexed.fact.index()].time();
        let first = |kind| -> Option<Timestamp> { self.own.iter().find(|indexed| indexed.kind == kind).map(time) };
        let (Some(created), Some(deleted)) = (first(F::MachineCreated), first(F::MachineDeleted)) else { return self };
        if deleted >= created + WHOLE_SECOND {
            return self;
        }
        let is_its_own =
            |indexed: &IndexedFact| indexed.kind == F::MachineCreated || time(indexed) > deleted.max(created);
        self.own.retain(is_its_own);
        self.possible.retain(is_its_own);
        self.csrs.retain(|csr| csr.created.time() >= created);
        self
    }

    /// The health check for spot Machines deletes any that has failed, and not only those that the cloud takes back.
    fn with_interruptions_settled(mut self) -> Self {
        let has = |kinds: &[F]| self.own.iter().any(|indexed| kinds.contains(&indexed.kind));
        if has(&[F::CreateError, F::MachineFailed]) && !has(&[F::NodeCreated, F::NodeSeen, F::NodeLinked]) {
            for indexed in self.own.iter_mut().filter(|indexed| indexed.kind == F::Interrupted) {
                indexed.kind = F::Remediated;
            }
        }
        self
    }

    /// A create that returns without an error has made the instance, unless the provider needs several passes.
    fn with_creates_settled(mut self) -> Self {
        let kinds = self.own.iter().map(|indexed| indexed.kind);
        let is_waiting = kinds.clone().any(|kind| kind == F::CreateWaiting);
        let mut after_accepted = kinds.skip_while(|&kind| kind != F::CreateAccepted);
        let next =
            after_accepted.find(|kind| matches!(kind, F::CreateAttempt | F::InstanceExists | F::InstancePending));
        if is_waiting || next == Some(F::CreateAttempt) {
            return self;
        }
        for indexed in self.own.iter_mut().filter(|indexed| indexed.kind == F::CreateAccepted) {
            indexed.kind = F::InstanceExists;
        }
        self
    }
}

/// A fact is about the machine that it names, else the only one that its line mentions, else whoever its time fits.
pub(super) fn whose(fact: &Fact, roster: &Roster, guesses: &Guesses, timeline: &Timeline) -> Whose {
    if let Some(id) = roster.subject(fact) {
        let by_guessed_request =
            fact.says.request.as_deref().is_some_and(|request| guesses.is_guessed_request(request))
                && roster.named_in(fact).is_none();
        return if by_guessed_request { Whose::Probably(id) } else { Whose::Sure(id) };
    }
    if let Some(id) = roster.guessed_writer(fact.entry.file()) {
        return Whose::Probably(id);
    }
    let guess = guesses.about(&fact.entry);
    // A host's line is about that host, whomever it mentions.
    if fact.says.machine.is_none()
        && fact.entry.source() != Source::Node
        && let [only] = timeline.links(&fact.entry).listed
    {
        // A line that was given to a machine by a guess has passed its request id on to it.
        let is_the_guess_again = only.via == Via::Timing || (only.via == Via::Request && guess.is_some());
        if !is_the_guess_again {
            return Whose::Sure(only.machine);
        }
    }
    guess.cloned().unwrap_or(Whose::Nobody)
}
