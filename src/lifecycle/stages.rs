//! How long each stage took.

use super::csrs::CsrStory;
use super::history::Subject;
use crate::model::{Moment, Stage};
use crate::time::Span;
use crate::vocab::{Milestone as M, Source, State};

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
        self.between(Stage::ending_at(end)?.start, end)
    }

    /// How long it has been in a stage that began and never ended, and that nothing later shows to be over.
    pub(crate) fn waited_so_far(self, end: M) -> Option<Span> {
        let is_open = match end {
            M::FirstbootFinished => false,
            // A Node can be Ready without it.
            M::ServingCsrApproved => self.at(end).is_none() && self.csrs().iter().any(CsrStory::is_pending),
            _ => {
                matches!(self.state(), State::Provisioning | State::Stalled | State::NotReady | State::Deleting)
                    && self.moments().all(|(reached, _)| reached < end)
            }
        };
        let since = self.reached(Stage::ending_at(end)?.start).filter(|_| is_open)?;
        Some(self.history.now.since(since))
    }

    /// Whether either end of the stage is an inference.
    pub(crate) fn stage_is_inferred(self, end: M) -> bool {
        let is_inferred = |milestone| self.moment(milestone).is_some_and(|moment| moment.is_inferred());
        is_inferred(end) || Stage::ending_at(end).is_some_and(|stage| is_inferred(stage.start))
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
