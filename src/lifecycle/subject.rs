//! One machine, with all that is known of it.

use std::ops::Deref;

use super::csrs::CsrStatus;
use super::history::History;
use super::hosts::{HostFailure, HostLog};
use super::milestones::Milestones;
use super::records::{MachineFact, Records};
use super::state::STALLS_AFTER;
use crate::model::{Entry, FactKind, MachineId, Moment, Platform};
use crate::parse::objects::{MachinePhase, NodeConfig, pool_of_config};
use crate::time::{Period, Span, Timestamp};
use crate::vocab::{Milestone, Milestone as M, Source, State};

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) history: &'a History,
    pub(crate) id: MachineId,
    pub(super) records: Records<'a>,
}

impl<'a> Deref for Subject<'a> {
    type Target = Records<'a>;

    fn deref(&self) -> &Self::Target {
        &self.records
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn name(self) -> &'a str {
        &self.identity.name
    }

    pub(crate) fn state(self) -> State {
        self.history.states[self.id.index()]
    }

    /// What a sentence calls it.
    pub(crate) fn noun(self) -> &'static str {
        self.flavours().noun()
    }

    /// The name of its cluster, where a management cluster holds its Machine.
    pub(crate) fn cluster(self) -> Option<&'a str> {
        self.machine()?.cluster.as_deref()
    }

    /// The files list every Node of its cluster, and none is this machine's.
    pub(crate) fn lacks_node(self) -> bool {
        self.history.coverage.nodes_of(self.records).shows(self.node()).is_absent()
    }

    pub(crate) fn lacks_machine(self) -> bool {
        self.history.coverage.machines.shows(self.machine()).is_absent()
    }

    /// Its Machine shows that it has no Node linked to it.
    pub(crate) fn is_unlinked(self) -> bool {
        self.machine().is_some_and(|machine| machine.node.is_absent())
    }

    /// The files hold a journal or a console that it wrote.
    pub(crate) fn has_own_log(self) -> bool {
        self.history.with_own_log.contains(&self.id) || self.host_log().is_some_and(|log| log.name.is_some())
    }

    fn milestones(self) -> &'a Milestones {
        &self.history.milestones[self.id.index()]
    }

    pub(crate) fn host_log(self) -> Option<&'a HostLog> {
        self.history.host_logs.of_machine(self.id)
    }

    /// What its own log says is wrong with it.
    pub(crate) fn host_failure(self) -> Option<(&'a HostLog, &'a HostFailure)> {
        self.host_log().and_then(|log| Some((log, log.failure.as_ref()?)))
    }

    /// The fact that it was switched off, unless a later one has it running.
    pub(crate) fn switched_off(self) -> Option<MachineFact<'a>> {
        let last =
            self.last(&[FactKind::PoweredOff, FactKind::PoweredOn, FactKind::CloudStopped, FactKind::CloudAlive])?;
        matches!(last.kind, FactKind::PoweredOff | FactKind::CloudStopped).then_some(last)
    }

    /// When its instance was made, else its Machine.
    pub(crate) fn launch(self) -> Option<Moment> {
        self.moment(Milestone::InstanceCreated).or(self.moment(Milestone::Created))
    }

    /// Its last milestone, else the last line of its own log, else the last fact about it.
    pub(crate) fn last_trace(self) -> Option<Moment> {
        let logged = self.host_log().map(|log| log.moment(log.last_line));
        self.latest().map(|(_, moment)| moment).or(logged).or(self.last(FactKind::ALL).map(MachineFact::stated))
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

    /// Since when its Node has been Ready without a break.
    pub(crate) fn ready_since(self) -> Option<Timestamp> {
        let condition = self.last(&[crate::model::FactKind::ReadyCondition]).filter(|it| it.entry.is_dated());
        condition.map(MachineFact::time)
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
            || (!self.flavours().has_config_server() && (self.has_own_log() || !self.identity.instances.is_empty()))
            || self.machine().is_some_and(|machine| {
                machine.provider_id.is_known()
                    || machine.addresses.is_known()
                    || machine.phase == Some(MachinePhase::Provisioned)
            })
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

    /// How long it may be away for the reboot of an update.
    pub(crate) fn reboot_allowance(self) -> Span {
        if self.history.roster.platform.as_ref().is_some_and(Platform::may_be_physical) {
            Span::minutes(30)
        } else {
            STALLS_AFTER
        }
    }

    /// From `start` for as long as it was expected to make progress.
    pub(crate) fn wait_from(self, start: Timestamp) -> Period {
        Period { from: start, until: self.waited_until() }
    }

    pub(crate) fn wait_since(self, milestone: Milestone) -> Option<Period> {
        Some(self.wait_from(self.at(milestone)?))
    }

    /// It is deleted, or on its way there.
    pub(crate) fn is_leaving(self) -> bool {
        matches!(self.state(), State::Deleting | State::Deleted)
    }
}

/// The lower of the middle two for an even count, so that one slow sibling cannot hide another.
pub(crate) fn median(spans: &mut [Span]) -> Option<Span> {
    let middle = spans.len().checked_sub(1)? / 2;
    Some(*spans.select_nth_unstable(middle).1)
}

/// Machines of one class are expected to take about as long.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SiblingClass {
    is_control_plane: bool,
    is_machine: bool,
}

impl Subject<'_> {
    /// The time between two milestones, where both are sound enough to subtract.
    pub(crate) fn between(self, from: M, to: M) -> Option<Span> {
        let (start, end) = (self.moment(from)?, self.moment(to)?);
        let start_is_sound = match from {
            M::Created | M::InstanceRequested | M::InstanceCreated if self.was_adopted() => false,
            // The first line that names an old Machine is not its creation.
            M::Created => !start.is_inferred() || self.at(M::InstanceRequested).is_some(),
            // A kubelet mentions a CSR only once it is approved.
            M::ClientCsrCreated | M::ServingCsrCreated => start.entry.source() != Source::Node,
            _ => true,
        };
        let end_is_sound = to != M::NodeReady || !end.is_inferred();
        // A console's uptimes can be subtracted though they have no date.
        let is_timed = |moment: Moment| moment.entry.is_dated() || moment.entry.source() == Source::Node;
        // Clocks differ, and the controller can learn of an instance after it has booted.
        (start_is_sound && end_is_sound && is_timed(start) && is_timed(end))
            .then(|| end.time().since(start.time()).max(Span::ZERO))
    }

    /// How long the stage took that ends at this milestone.
    pub(crate) fn stage(self, end: M) -> Option<Span> {
        self.between(self.flavours().stage_ending_at(end)?.start, end)
    }

    /// How long it has been in a stage that began and never ended, and that nothing later shows to be over.
    pub(crate) fn waited_so_far(self, end: M) -> Option<Span> {
        let is_open = match end {
            M::FirstbootFinished => false,
            // A Node can be Ready without it.
            M::ServingCsrApproved => self.at(end).is_none() && self.csrs().iter().any(CsrStatus::is_pending),
            _ => {
                matches!(self.state(), State::Provisioning | State::Stalled | State::NotReady | State::Deleting)
                    && self.moments().all(|(reached, _)| reached < end)
            }
        };
        let since = self.reached(self.flavours().stage_ending_at(end)?.start).filter(|_| is_open)?;
        Some(self.history.now.since(since))
    }

    /// Whether either end of the stage is an inference.
    pub(crate) fn stage_is_inferred(self, end: M) -> bool {
        let is_inferred = |milestone| self.moment(milestone).is_some_and(|moment| moment.is_inferred());
        is_inferred(end) || self.flavours().stage_ending_at(end).is_some_and(|stage| is_inferred(stage.start))
    }

    /// The first milestone that tells when it began to join, and the time from there to Ready.
    pub(crate) fn joining(self) -> Option<(M, Span)> {
        for from in [M::Created, M::IgnitionRequested, M::ClientCsrCreated, M::NodeRegistered] {
            match self.between(from, M::NodeReady) {
                Some(took) if took > Span::ZERO => return Some((from, took)),
                _ => {}
            }
        }
        None
    }

    pub(crate) fn time_to_ready(self) -> Option<Span> {
        self.joining().map(|(_, took)| took)
    }

    pub(crate) fn sibling_key(self) -> SiblingClass {
        SiblingClass { is_control_plane: self.identity.is_control_plane(), is_machine: self.identity.is_machine }
    }

    /// The one duration that says most: how long it has been going or stuck, else how long it took to join.
    pub(crate) fn duration(self) -> Option<Span> {
        let since = |milestone| Some(self.history.now.since(self.at(milestone)?));
        match self.state() {
            State::Deleting => since(M::DeleteRequested),
            State::Deleted => self.stage(M::MachineDeleted).or(self.time_to_ready()),
            State::Failed => self.between(M::Created, M::Failed),
            State::Provisioning | State::Stalled => self.moments().filter_map(|(milestone, _)| since(milestone)).max(),
            State::Ready | State::NotReady | State::Unknown => self.time_to_ready(),
        }
    }
}
