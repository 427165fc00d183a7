//! One machine, with short ways to ask about it.

use super::{History, Moment, Story};
use crate::identity::Identity;
use crate::model::{Entry, Fact, FactKind, MachineId};
use crate::parse::objects::{Body, Machine, Node};
use crate::time::Timestamp;
use crate::vocab::Milestone;

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) history: &'a History,
    pub(crate) id: MachineId,
    pub(crate) identity: &'a Identity,
    pub(crate) story: &'a Story,
}

impl<'a> Subject<'a> {
    pub(crate) fn name(self) -> &'a str {
        &self.identity.name
    }

    pub(crate) fn state(self) -> crate::vocab::State {
        self.story.state
    }

    pub(crate) fn machine(self) -> Option<&'a Machine> {
        if let Body::Machine(machine) = &self.history.objects[self.identity.machine_object?].object.body {
            Some(machine)
        } else {
            None
        }
    }

    pub(crate) fn node(self) -> Option<&'a Node> {
        if let Body::Node(node) = &self.history.objects[self.identity.node_object?].object.body {
            Some(node)
        } else {
            None
        }
    }

    pub(crate) fn moment(self, milestone: Milestone) -> Option<Moment> {
        self.story.milestones[milestone as usize]
    }

    pub(crate) fn entry(self, milestone: Milestone) -> Option<Entry> {
        self.moment(milestone).map(|moment| moment.entry)
    }

    pub(crate) fn at(self, milestone: Milestone) -> Option<Timestamp> {
        self.moment(milestone).map(|moment| moment.time())
    }

    /// `at`, unless it came after the gather.
    pub(crate) fn reached(self, milestone: Milestone) -> Option<Timestamp> {
        self.at(milestone).filter(|&time| time <= self.history.now)
    }

    pub(crate) fn moments(self) -> impl Iterator<Item = (Milestone, Moment)> + 'a {
        Milestone::ALL.iter().filter_map(move |&milestone| Some((milestone, self.moment(milestone)?)))
    }

    /// The last milestone before the gather.
    pub(crate) fn latest(self) -> Option<(Milestone, Moment)> {
        self.moments()
            .filter(|(_, moment)| moment.time() <= self.history.now)
            .max_by_key(|(milestone, moment)| (moment.time(), *milestone))
    }

    fn pick(self, indexes: &'a [usize], kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = &'a Fact> + Clone {
        indexes.iter().map(move |&index| &self.history.facts[index]).filter(|fact| kinds.contains(&fact.kind()))
    }

    /// The facts of these kinds that are surely about it, in order.
    pub(crate) fn facts(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = &'a Fact> + Clone {
        self.pick(&self.story.facts, kinds)
    }

    /// Those that only their timing ties to it.
    pub(crate) fn possible_facts(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = &'a Fact> + Clone {
        self.pick(&self.story.possible_facts, kinds)
    }

    pub(crate) fn first(self, kinds: &'a [FactKind]) -> Option<&'a Fact> {
        self.facts(kinds).next()
    }

    /// The last before the gather.
    pub(crate) fn last(self, kinds: &'a [FactKind]) -> Option<&'a Fact> {
        self.facts(kinds).rfind(|fact| fact.time() <= self.history.now)
    }

    pub(crate) fn has_joined(self) -> bool {
        self.reached(Milestone::NodeRegistered).is_some()
            || self.node().is_some()
            || self.machine().is_some_and(|machine| machine.node.is_some())
    }

    pub(crate) fn has_instance(self) -> bool {
        self.at(Milestone::InstanceCreated).is_some()
            || self.at(Milestone::IgnitionRequested).is_some()
            || self.first(&[FactKind::InstanceExists]).is_some()
            || self.machine().is_some_and(|machine| machine.provider_id.is_some() || !machine.addresses.is_empty())
    }

    /// Its instance was running before its Machine was made, as on a new control plane.
    pub(crate) fn was_adopted(self) -> bool {
        self.identity.is_control_plane() && self.at(Milestone::InstanceRequested).is_none()
    }
}
