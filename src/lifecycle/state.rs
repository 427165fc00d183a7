//! A machine's state at the gather. Objects decide; logs count only where there are none.

use super::{CsrStory, Subject};
use crate::model::{Fact, FactKind as F};
use crate::parse::objects::{CsrKind, MachinePhase};
use crate::time::Span;
use crate::vocab::{Milestone as M, State};

pub(crate) const STALLS_AFTER: Span = Span::minutes(10);

pub(super) fn judge(s: Subject<'_>) -> State {
    let (holdings, now) = (s.history.holdings, s.history.now);
    let (machine, node) = (s.machine(), s.node());
    let phase = machine.and_then(|machine| machine.phase);
    let quiet = s.latest().is_none_or(|(_, moment)| now.since(moment.time()) > STALLS_AFTER);
    let under_way = if quiet { State::Stalled } else { State::Provisioning };
    let created_later = s.moments().next().is_some() && s.latest().is_none();

    let object_is_gone = s.identity.is_machine && machine.is_none() && holdings.machines && !holdings.damaged;
    // Objects are collected before logs, so a Machine made in between has lines and no object yet.
    let too_new = !quiet
        && s.reached(M::DeleteRequested).is_none()
        && s.first(&[F::Remediated]).is_none()
        && !s.has_joined()
        && s.at(M::Created).is_some_and(|created| now.since(created) < STALLS_AFTER);
    let host_is_gone = !s.identity.is_machine && node.is_none() && s.reached(M::NodeDeleted).is_some();
    if created_later {
        return State::Unknown;
    } else if s.reached(M::MachineDeleted).is_some() || host_is_gone || (object_is_gone && node.is_none() && !too_new) {
        return State::Deleted;
    } else if s.reached(M::DeleteRequested).is_some() || phase == Some(MachinePhase::Deleting) {
        return State::Deleting;
    } else if phase == Some(MachinePhase::Failed) || (phase.is_none() && s.reached(M::Failed).is_some()) {
        return State::Failed;
    }
    match node.map(|node| node.ready) {
        Some(Some(true)) => State::Ready,
        Some(_) if !quiet && s.reached(M::NodeReady).is_none() => State::Provisioning,
        Some(_) => State::NotReady,
        None if s.has_joined() && holdings.nodes && !holdings.damaged && machine.is_some() => State::NotReady,
        None if s.has_joined() && !holdings.nodes && s.reached(M::NodeReady).is_some() => State::Ready,
        None if s.has_joined() || phase == Some(MachinePhase::Running) => State::Unknown,
        None if machine.is_some() || too_new && holdings.machines => under_way,
        None if s.identity.is_machine => {
            // A log that merely stops proves no stall: the controller must still be at it.
            let still_at_it = s.last(&[
                F::AwaitingNode,
                F::CreateError,
                F::LookupError,
                F::CreateAttempt,
                F::InstancePending,
                F::InstanceAbsent,
            ]);
            let moved_on = |fact: &Fact| {
                s.last(&[F::InstanceExists]).is_some_and(|seen| seen.time().since(fact.time()) > Span::minutes(1))
            };
            if still_at_it.is_some_and(|fact| now.since(fact.time()) <= STALLS_AFTER && !moved_on(fact)) {
                under_way
            } else {
                State::Unknown
            }
        }
        None => {
            // A serving CSR, or one that nobody files again, is what a host that is gone leaves behind.
            let is_live = |csr: &CsrStory| {
                csr.has_object && csr.kind == CsrKind::Client && !(holdings.machines && csr.is_abandoned(now))
            };
            let pending = s.story.csrs.iter().any(is_live) && s.story.csrs.iter().all(|csr| csr.approved.is_none());
            let booting = s.first(&[F::IgnitionRequest, F::HostIgnitionAttempt, F::HostFirstboot]).is_some()
                && s.story.csrs.is_empty()
                && (holdings.nodes || s.first(&[F::HostError, F::HostIgnitionError]).is_some());
            if pending || booting {
                under_way
            } else if quiet {
                State::Unknown
            } else {
                State::Provisioning
            }
        }
    }
}
