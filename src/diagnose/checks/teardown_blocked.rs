//! `teardown-blocked`: the Node is drained, and the instance will not go.

use super::unmet_condition;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::Subject;
use crate::model::FactKind as F;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

pub(super) fn check(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let error = subject.facts(&[F::DeleteError, F::CloudDeleteError]).max_by_key(|error| error.cause().is_some());
    // A log that simply ends shows no blockage.
    let stamp = subject.last(&[F::DeletionStamped]);
    if subject.machine().is_none() && stamp.is_none() && error.is_none() {
        return None;
    }
    // These credentials made the instance, so it is the one call that is refused.
    let cause = error
        .and_then(|error| error.cause())
        .map(|cause| if cause == Cause::Credentials { Cause::Permissions } else { cause });
    let said = error.or(subject.last(&[F::PastDrain]).filter(|step| !step.detail().is_empty()));
    let why = said.map_or("no log here says why".to_owned(), |said| format!("\"{}\"", subject.quote_message(said)));
    let summary = format!("There is nothing left to drain, and after {DURATION} the instance will not go: {why}.");
    let verdict =
        Verdict::new(K::TeardownBlocked, severity, summary).about(subject).cause(cause).stage(M::InstanceTerminated);
    Some(
        verdict
            .and(stamp.filter(|_| said.is_none()).and_then(|stamp| unmet_condition::finalizers(stamp.detail())))
            .doubt_unless(error.is_some())
            .cite(subject.moment(M::DrainFinished).or(subject.moment(M::DeleteRequested)))
            .cite(said),
    )
}
