//! Filing each fact under its machine.

use super::csrs::{self, Approvers, CsrStory};
use crate::identity::{Queues, Roster};
use crate::load::{Files, Objects};
use crate::model::{Component, Fact, FactId, FactKind as F, Queue, Whose};
use crate::time::{Period, Span, Timestamp};

/// An object has whole seconds, so its time can precede its namesake's last lines.
const WHOLE_SECOND: Span = Span::seconds(1);

/// Of the facts that a machine shares with a crowd, this many are filed from each end of its wait.
const CROWD_FACTS_AN_END: usize = 16;

/// What the files say about one machine, before anything is concluded from it.
#[derive(Default)]
pub(super) struct Dossier {
    /// The facts that are surely or probably about it, in order.
    pub(super) own: Vec<Filed>,
    /// Those that are as likely to be another's, in order. Of a crowd's, only the first and the last are here.
    pub(super) possible: Vec<Filed>,
    pub(super) csrs: Vec<CsrStory>,
    pub(super) is_logged_by_cluster_api: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Filed {
    pub(super) fact: FactId,
    /// What the fact means for this machine, given what came after it.
    pub(super) kind: F,
    pub(super) is_guess: bool,
}

/// One for each machine. `whose` has an item for each fact.
pub(super) fn compile(
    roster: &Roster,
    files: &Files,
    objects: &Objects,
    facts: &[Fact],
    whose: &[Whose],
    queues: &Queues,
) -> Vec<Dossier> {
    let mut dossiers: Vec<Dossier> = roster.ids().map(|_| Dossier::default()).collect();
    let mut of_crowds: [Vec<Filed>; Queue::ALL.len()] = Default::default();
    for (id, (fact, whose)) in (0..).map(FactId).zip(facts.iter().zip(whose)) {
        let filed = Filed { fact: id, kind: fact.kind(), is_guess: !matches!(whose, Whose::Sure(_)) };
        if let Whose::AnyOf(crowd) = whose {
            of_crowds[crowd.queue as usize].push(filed);
        }
        for machine in whose.candidates() {
            let dossier = &mut dossiers[machine.index()];
            if matches!(whose, Whose::OneOf(_)) { &mut dossier.possible } else { &mut dossier.own }.push(filed);
        }
    }
    for (machine, dossier) in roster.ids().zip(&mut dossiers) {
        let component = |filed: &Filed| files.log(facts[filed.fact.index()].entry.file())?.component;
        dossier.is_logged_by_cluster_api =
            dossier.own.iter().any(|filed| component(filed) == Some(Component::ClusterApi));
        for queue in Queue::ALL {
            if let Some(stay) = queues.stay_of(queue, machine) {
                dossier.add_ends_within(stay, &of_crowds[queue as usize], facts);
            }
        }
    }
    let approvers = Approvers::of(files);
    for owner in &roster.csrs {
        let Some(id) = owner.machine else { continue };
        let machine = roster.get(id).machine_object.and_then(|object| objects.machine(object));
        dossiers[id.index()].csrs.extend(csrs::story_of(owner, objects, facts, approvers.blind_to(machine)));
    }
    dossiers.into_iter().map(|dossier| dossier.without_namesake(facts).with_creates_settled()).collect()
}

impl Dossier {
    fn add_ends_within(&mut self, stay: Period, of_crowds: &[Filed], facts: &[Fact]) {
        let time = |filed: &Filed| facts[filed.fact.index()].time();
        let begun = &of_crowds[of_crowds.partition_point(|filed| time(filed) < stay.from)..];
        let within = &begun[..begun.partition_point(|filed| time(filed) <= stay.until)];
        let (first, rest) = within.split_at(within.len().min(CROWD_FACTS_AN_END));
        self.possible.extend(first);
        self.possible.extend(&rest[rest.len().saturating_sub(CROWD_FACTS_AN_END)..]);
        self.possible.sort_by_key(|filed| filed.fact);
    }

    /// A Machine can be deleted and made again under its name. The dossier is that of the one that exists.
    fn without_namesake(mut self, facts: &[Fact]) -> Self {
        let time = |filed: &Filed| facts[filed.fact.index()].time();
        let first = |kind| -> Option<Timestamp> { self.own.iter().find(|filed| filed.kind == kind).map(time) };
        let (Some(created), Some(deleted)) = (first(F::MachineCreated), first(F::MachineDeleted)) else { return self };
        if deleted >= created + WHOLE_SECOND {
            return self;
        }
        let is_its_own = |filed: &Filed| filed.kind == F::MachineCreated || time(filed) > deleted.max(created);
        self.own.retain(is_its_own);
        self.possible.retain(is_its_own);
        self.csrs.retain(|csr| csr.created.time() >= created);
        self
    }

    /// A create that returns without an error has made the instance, unless the provider needs several passes.
    fn with_creates_settled(mut self) -> Self {
        let kinds = self.own.iter().map(|filed| filed.kind);
        let is_waiting = kinds.clone().any(|kind| kind == F::CreateWaiting);
        let mut after_accepted = kinds.skip_while(|&kind| kind != F::CreateAccepted);
        let next =
            after_accepted.find(|kind| matches!(kind, F::CreateAttempt | F::InstanceExists | F::InstancePending));
        if is_waiting || next == Some(F::CreateAttempt) {
            return self;
        }
        for filed in self.own.iter_mut().filter(|filed| filed.kind == F::CreateAccepted) {
            filed.kind = F::InstanceExists;
        }
        self
    }
}
