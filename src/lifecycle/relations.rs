//! The objects that each machine owns or refers to, and what their conditions say about it.

use rustc_hash::FxHashMap;

use super::history::History;
use super::subject::Subject;
use crate::identity::Roster;
use crate::load::Objects;
use crate::model::{Fact, FactKind as F, Kind, MachineId, ObjectId};
use crate::parse::objects::Object;
use crate::vocab::Milestone;

/// For each machine, the objects that it depends on, nearest first.
#[derive(Default)]
pub(super) struct Relations(FxHashMap<MachineId, Vec<ObjectId>>);

impl Relations {
    pub(super) fn of(roster: &Roster, objects: &Objects) -> Self {
        let mut this = Self::default();
        if objects.all_related().next().is_none() {
            return this;
        }
        let mut by_name: FxHashMap<&str, Vec<ObjectId>> = FxHashMap::default();
        for (id, object) in objects.of_kind(Kind::Related).chain(objects.of_kind(Kind::MachineSet)) {
            by_name.entry(&object.name).or_default().push(id);
        }
        for (id, _, related) in objects.all_related() {
            if let Some(machine) = related.machine.as_deref().and_then(|name| roster.by_name(name)) {
                this.0.entry(machine).or_default().push(id);
            }
        }
        let named = |name: &str| by_name.get(name).into_iter().flatten().copied();
        for id in roster.ids() {
            let (identity, own) = (roster.get(id), this.0.entry(id).or_default());
            // A machine that is gone is known to be a set's only by its name.
            match (identity.machine_object, &identity.set) {
                (Some(machine), _) => own.push(machine),
                (None, Some(set)) => own.extend(named(set)),
                (None, None) => {}
            }
            let mut next = 0;
            while let Some(from) = own.get(next).map(|&id| objects.get(id)) {
                for reference in &from.refers_to {
                    let of_kind = named(&reference.name).filter(|&id| objects.get(id).kind == reference.kind);
                    // A NodePool is in another namespace than its Machines.
                    let found = of_kind.min_by_key(|&id| objects.get(id).namespace != from.namespace);
                    own.extend(found.filter(|found| !own.contains(found)));
                }
                next += 1;
            }
        }
        this
    }
}

/// A condition that is not met, and the object that has it.
#[derive(Clone, Copy)]
pub(crate) struct UnmetCondition<'a> {
    pub(crate) fact: &'a Fact,
    pub(crate) object: &'a Object,
}

impl UnmetCondition<'_> {
    pub(crate) fn is_fault(self) -> bool {
        self.fact.kind() == F::BadCondition
    }

    /// Less is nearer to the cause: a fault before a wait, and then in the order of the flavour's table.
    pub(crate) fn rank(self) -> impl Ord {
        (!self.is_fault(), self.fact.says.condition.is_none(), self.fact.says.condition)
    }
}

impl History {
    pub(crate) fn unmet_conditions(&self, id: ObjectId) -> impl Iterator<Item = UnmetCondition<'_>> {
        let facts = self.facts_from(id).filter(|fact| matches!(fact.kind(), F::BadCondition | F::WaitingCondition));
        facts.map(move |fact| UnmetCondition { fact, object: self.objects.get(id) })
    }
}

impl<'a> Subject<'a> {
    /// Its Machine and the objects that it depends on, nearest first.
    pub(crate) fn related_objects(self) -> &'a [ObjectId] {
        self.history.relations.0.get(&self.id).map_or(self.records.identity.machine_object.as_slice(), Vec::as_slice)
    }

    /// The condition that best tells why it has not reached `awaited`.
    pub(crate) fn held_up_by(self, awaited: Milestone) -> Option<UnmetCondition<'a>> {
        let applies = |unmet: &UnmetCondition<'_>| {
            let is_own = unmet.fact.says.machine.is_some();
            let links = self.history.links(&unmet.fact.entry);
            match unmet.fact.says.condition {
                // A set's condition may be about its other machines.
                _ if !is_own && !links.listed.is_empty() && !links.has(self.id) => false,
                Some(known) => known.row().holds_up.contains(&awaited),
                None => unmet.is_fault() || (is_own && awaited == Milestone::InstanceCreated),
            }
        };
        let all = self.related_objects().iter().flat_map(|&id| self.history.unmet_conditions(id));
        all.filter(applies).min_by_key(|unmet| unmet.rank())
    }
}
