//! How long a machine has waited, and how bad that is.

use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::model::JOINING_MILESTONES;
use crate::time::{Period, Timestamp};
use crate::vocab::{Milestone as M, Severity, State};

/// From `start` for as long as the machine was expected to make progress.
pub(super) fn wait_from(subject: Subject<'_>, start: Timestamp) -> Period {
    Period { from: start, until: subject.waited_until() }
}

pub(super) fn wait_since(subject: Subject<'_>, milestone: M) -> Option<Period> {
    Some(wait_from(subject, subject.at(milestone)?))
}

/// How bad it is that the machine has not got further, if that is bad at all.
pub(super) fn stall_severity(subject: Subject<'_>) -> Option<Severity> {
    if subject.state() == State::Stalled {
        return Some(Severity::Error);
    }
    let was_watched = subject.at(M::InstanceRequested).is_some();
    if !subject.is_leaving() || !was_watched {
        return None;
    }
    let last_progress = JOINING_MILESTONES.into_iter().filter_map(|milestone| subject.at(milestone)).max()?;
    (wait_from(subject, last_progress).length() > STALLS_AFTER).then_some(Severity::Warning)
}

/// The severity of a fault that the machine never got over.
pub(super) fn lasting_severity(subject: Subject<'_>) -> Severity {
    if subject.is_leaving() { Severity::Warning } else { Severity::Error }
}
