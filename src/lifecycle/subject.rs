//! Short ways to ask about one machine.

use super::clues::Clue;
use super::csrs::CsrStory;
use super::history::Subject;
use super::hosts::HostLog;
use crate::model::{Entry, FactKind, Moment, Platform};
use crate::parse::objects::{Machine, Node, NodeConfig, pool_of_config};
use crate::time::{Period, Timestamp};
use crate::vocab::{Milestone, State};

impl<'a> Subject<'a> {
    pub(crate) fn name(self) -> &'a str {
        &self.identity.name
    }

    pub(crate) fn machine(self) -> Option<&'a Machine> {
        self.clues().machine()
    }

    pub(crate) fn node(self) -> Option<&'a Node> {
        self.clues().node()
    }

    /// By its object, else by which controller logs about it.
    pub(crate) fn is_cluster_api(self) -> bool {
        match self.machine() {
            Some(machine) => machine.is_cluster_api,
            None => self.clues().dossier.is_logged_by_cluster_api,
        }
    }

    pub(crate) fn host_log(self) -> Option<&'a HostLog> {
        self.history.host_logs.of_machine(self.id)
    }

    /// Oldest first.
    pub(crate) fn csrs(self) -> &'a [CsrStory] {
        self.clues().csrs()
    }

    /// The facts of these kinds that are surely or probably about it, in order.
    pub(crate) fn facts(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        self.clues().all(kinds)
    }

    pub(crate) fn facts_within(
        self,
        kinds: &'a [FactKind],
        period: Period,
    ) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        self.clues().within(kinds, period)
    }

    /// Those whose time fits other machines as well.
    pub(crate) fn possible_facts(self, kinds: &'a [FactKind]) -> impl DoubleEndedIterator<Item = Clue<'a>> + Clone {
        self.clues().possible(kinds)
    }

    pub(crate) fn first(self, kinds: &'a [FactKind]) -> Option<Clue<'a>> {
        self.clues().first(kinds)
    }

    /// The last before the gather.
    pub(crate) fn last(self, kinds: &'a [FactKind]) -> Option<Clue<'a>> {
        self.clues().last(kinds)
    }

    pub(crate) fn moment(self, milestone: Milestone) -> Option<Moment> {
        self.milestones().get(milestone)
    }

    pub(crate) fn entry(self, milestone: Milestone) -> Option<Entry> {
        self.moment(milestone).map(|moment| moment.entry)
    }

    pub(crate) fn at(self, milestone: Milestone) -> Option<Timestamp> {
        self.moment(milestone).map(|moment| moment.time())
    }

    /// `at`, unless it came after the gather.
    pub(crate) fn reached(self, milestone: Milestone) -> Option<Timestamp> {
        self.milestones().reached(milestone)
    }

    pub(crate) fn moments(self) -> impl Iterator<Item = (Milestone, Moment)> + 'a {
        self.milestones().all()
    }

    /// The last milestone before the gather.
    pub(crate) fn latest(self) -> Option<(Milestone, Moment)> {
        self.milestones().latest()
    }

    pub(crate) fn has_joined(self) -> bool {
        self.milestones().has_joined()
    }

    /// Its instance was running before its Machine was made, as on a new control plane.
    pub(crate) fn was_adopted(self) -> bool {
        self.milestones().was_adopted()
    }

    pub(crate) fn has_instance(self) -> bool {
        self.at(Milestone::InstanceCreated).is_some()
            || self.at(Milestone::IgnitionRequested).is_some()
            || self.first(&[FactKind::InstanceExists]).is_some()
            || self.machine().is_some_and(|machine| machine.provider_id.is_some() || !machine.addresses.is_empty())
    }

    /// Until when it was expected to make progress.
    pub(crate) fn waited_until(self) -> Timestamp {
        let ends = [Milestone::Failed, Milestone::DeleteRequested, Milestone::MachineDeleted];
        if let Some(end) = ends.into_iter().filter_map(|end| self.reached(end)).min() {
            return end;
        }
        match (self.state(), self.last(FactKind::ALL)) {
            (State::Deleted, Some(last_trace)) => last_trace.time(),
            _ => self.history.now,
        }
    }

    /// Where it stands in a rollout, by its Node's annotations.
    pub(crate) fn config(self) -> Option<&'a NodeConfig> {
        self.node()?.config.as_ref()
    }

    /// The name of its MachineConfigPool: by its config's name, else by its role.
    pub(crate) fn pool(self) -> Option<&'a str> {
        let config = self.config().and_then(|config| config.desired.as_deref().or(config.current.as_deref()));
        config.and_then(pool_of_config).or(self.identity.role.as_deref())
    }

    /// A real server spends minutes in its firmware at each boot.
    pub(crate) fn may_be_physical(self) -> bool {
        !self.identity.is_machine || self.history.roster.platform.as_ref().is_some_and(Platform::may_be_physical)
    }

    /// It is deleted, or on its way there.
    pub(crate) fn is_leaving(self) -> bool {
        matches!(self.state(), State::Deleting | State::Deleted)
    }
}
