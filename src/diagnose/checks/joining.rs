//! Finding the step of joining at which a machine stands, and asking that step's checks why.

use super::context::Context;
use super::{boot, cloud, csr, host, instance, node};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::Subject;
use crate::vocab::{Severity, State};

pub(super) fn why_not_ready(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    let mut verdicts = instance::vanished(subject);
    if verdicts.iter().any(|verdict| verdict.severity > Severity::Info) {
        return verdicts;
    }
    if subject.has_joined() {
        verdicts.extend(node::troubles(context, subject));
    } else if !subject.csrs().is_empty() {
        verdicts.extend(csr::client_stuck(context, subject));
    } else if let Some(refused) = cloud::refused(subject) {
        verdicts.push(refused);
    } else if subject.has_instance() {
        verdicts.extend(boot::stuck(context, subject));
    } else {
        verdicts.extend(cloud::never_launched(context, subject));
    }
    verdicts.extend(host::failed(subject, &verdicts));
    let has_error = verdicts.iter().any(|verdict| verdict.severity == Severity::Error);
    if subject.state() == State::Failed && !has_error {
        verdicts.push(cloud::failed(subject));
    }
    verdicts
}
