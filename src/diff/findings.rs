//! Which findings are new, which are resolved, and which last.

use serde::Serialize;

use super::{Side, machines};
use crate::diagnose::{Finding, FindingPart, Standing, Status};
use crate::time::Timestamp;
use crate::vocab::FindingKind;

/// Each list is worst first. A finding that is about several machines may be in two, with some machines in each.
#[derive(Default, Serialize)]
pub(crate) struct FindingChanges {
    pub(crate) new: Vec<Finding>,
    /// In the earlier side's words.
    pub(crate) resolved: Vec<Finding>,
    /// They are wrong at both gathers.
    pub(crate) lasting: Vec<Finding>,
    /// The earlier side has them, and the later side's files could not show them.
    pub(crate) not_shown: Vec<Finding>,
}

impl FindingChanges {
    pub(super) fn of(before: Side<'_>, after: Side<'_>, is_one_cluster: bool) -> Self {
        let mut this = Self::default();
        for finding in &after.diagnosis.findings {
            let is_known = |part: &FindingPart| has_as_bad(before, after, finding, part, is_one_cluster);
            this.new.extend(finding.narrowed(after.history, |part| !is_known(part)));
            if Standing::of(finding) == Standing::Lasts {
                this.lasting.extend(finding.narrowed(after.history, is_known));
            }
        }
        // What was over already has only dropped out of the logs.
        let is_later = is_one_cluster && after.history.now > before.history.now;
        for finding in before.diagnosis.findings.iter().filter(|finding| !is_later || finding.until.is_none()) {
            let is_gone = |part: &FindingPart| {
                !has_as_bad(after, before, finding, part, is_one_cluster)
                    && !has_only_eased(after, before, finding, part)
            };
            let is_shown = |part: &FindingPart| could_show(after, before, finding, part);
            this.resolved.extend(finding.narrowed(before.history, |part| is_gone(part) && is_shown(part)));
            this.not_shown.extend(finding.narrowed(before.history, |part| is_gone(part) && !is_shown(part)));
        }
        this.new.sort_by_key(Standing::of);
        this.resolved.sort_by_key(Standing::of);
        this
    }
}

fn are_alike(one: &Finding, other: &Finding) -> bool {
    // More logs may settle a cause that was open.
    let agree_on_cause = one.cause.zip(other.cause).is_none_or(|(one, other)| one == other);
    (one.kind, one.stage, &one.topic) == (other.kind, other.stage, &other.topic) && agree_on_cause
}

/// Whether `there` has a finding like this part of one of `here`, and one that matters as much.
fn has_as_bad(there: Side<'_>, here: Side<'_>, finding: &Finding, part: &FindingPart, is_one_cluster: bool) -> bool {
    let is_as_bad = |other: &&Finding| {
        are_alike(finding, other) && other.severity >= finding.severity && Standing::of(other) <= Standing::of(finding)
    };
    let mut others = there.diagnosis.findings.iter().filter(is_as_bad);
    if is_one_cluster { others.any(|other| is_same_trouble(there, other, here, part)) } else { others.next().is_some() }
}

/// It still lasts `there`, though it is less grave.
fn has_only_eased(there: Side<'_>, here: Side<'_>, finding: &Finding, part: &FindingPart) -> bool {
    let lasting = there.diagnosis.findings.iter().filter(|other| Standing::of(other) == Standing::Lasts);
    lasting.filter(|other| are_alike(finding, other)).any(|other| is_same_trouble(there, other, here, part))
}

/// Whether `other` tells of each of the part's machines, at about the part's time.
fn is_same_trouble(there: Side<'_>, other: &Finding, here: Side<'_>, part: &FindingPart) -> bool {
    let end = |part: &FindingPart| part.until.unwrap_or(Timestamp::MAX);
    let meeting = || other.parts.iter().filter(|theirs| theirs.from <= end(part) && part.from <= end(theirs));
    let has_machine = |&id| {
        machines::namesake(here.history.subject(id), there)
            .is_some_and(|same| meeting().any(|theirs| theirs.machines.contains(&same.id)))
    };
    meeting().next().is_some() && part.machines.iter().all(has_machine)
}

/// Whether the files of `there` would have shown this part of a finding of `here`.
fn could_show(there: Side<'_>, here: Side<'_>, finding: &Finding, part: &FindingPart) -> bool {
    let history = there.history;
    match finding.kind {
        _ if part.until.is_some() => here.diagnosis.checked.sources_beyond(&there.diagnosis.checked).is_empty(),
        FindingKind::OperatorDegraded => history.objects.operators().next().is_some(),
        FindingKind::EtcdUnhealthy => history.health.etcd_members.is_some(),
        FindingKind::AlertFiring => history.health.alerts.is_some(),
        FindingKind::PodFailing => history.coverage.has_platform_pods,
        _ if part.machines.is_empty() => {
            there.diagnosis.status != Status::Unknown || here.diagnosis.status == Status::Unknown
        }
        _ => part.machines.iter().all(|&id| machines::could_show(there, here.history.subject(id))),
    }
}
