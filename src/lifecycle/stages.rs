//! Stage durations. A stage is named after the milestone that it waits for.

use super::Subject;
use crate::time::Span;
use crate::vocab::{Milestone as M, Source, State};

/// The milestone at which the wait for `stage` begins.
pub(crate) fn stage_start(stage: M) -> Option<M> {
    Some(match stage {
        M::InstanceRequested => M::Created,
        M::InstanceCreated => M::InstanceRequested,
        M::IgnitionRequested => M::InstanceCreated,
        M::FirstbootFinished | M::ClientCsrCreated => M::IgnitionRequested,
        M::ClientCsrApproved => M::ClientCsrCreated,
        M::NodeRegistered => M::ClientCsrApproved,
        M::ServingCsrCreated | M::NodeReady => M::NodeRegistered,
        M::ServingCsrApproved => M::ServingCsrCreated,
        M::DrainFinished | M::MachineDeleted => M::DeleteRequested,
        M::InstanceTerminated | M::NodeDeleted => M::DrainFinished,
        M::Created | M::Failed | M::DeleteRequested => return None,
    })
}

/// The lower of the middle two for an even count, so that one slow sibling cannot hide another.
pub(crate) fn median(spans: &mut [Span]) -> Option<Span> {
    let middle = spans.len().checked_sub(1)? / 2;
    Some(*spans.select_nth_unstable(middle).1)
}

impl Subject<'_> {
    /// The time between two milestones, where both are sound enough to subtract.
    pub(crate) fn between(self, from: M, to: M) -> Option<Span> {
        let (start, end) = (self.moment(from)?, self.moment(to)?);
        let first_trace_only = from == M::Created && start.inferred && self.at(M::InstanceRequested).is_none();
        // A kubelet mentions a CSR only once it is approved.
        let seen_too_late =
            matches!(from, M::ClientCsrCreated | M::ServingCsrCreated) && start.entry.source() == Source::Node;
        let adopted = from <= M::InstanceCreated && self.was_adopted();
        let unsound = first_trace_only || seen_too_late || adopted || (to == M::NodeReady && end.inferred);
        // Clocks differ, and the controller can learn of an instance after it has booted.
        (!unsound).then(|| end.time().since(start.time()).max(Span::ZERO))
    }

    pub(crate) fn stage(self, stage: M) -> Option<Span> {
        self.between(stage_start(stage)?, stage)
    }

    /// Whether either end of the stage is an inference.
    pub(crate) fn stage_is_inferred(self, stage: M) -> bool {
        [stage_start(stage), Some(stage)]
            .into_iter()
            .flatten()
            .filter_map(|end| self.moment(end))
            .any(|moment| moment.inferred)
    }

    /// The first milestone that tells when it began to join, and the time from there to Ready.
    pub(crate) fn joining(self) -> Option<(M, Span)> {
        let first = [M::Created, M::IgnitionRequested, M::ClientCsrCreated, M::NodeRegistered];
        first
            .into_iter()
            .find_map(|from| Some((from, self.between(from, M::NodeReady).filter(|&span| span > Span::ZERO)?)))
    }

    pub(crate) fn time_to_ready(self) -> Option<Span> {
        self.joining().map(|(_, took)| took)
    }

    /// Machines with the same key are expected to take about as long.
    pub(crate) fn sibling_key(self) -> (bool, bool) {
        (self.identity.is_control_plane(), self.identity.is_machine)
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
