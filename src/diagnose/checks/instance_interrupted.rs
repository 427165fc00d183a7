//! `instance-interrupted`: the cloud took a spot instance back, or Karpenter chose to remove a Node.

use super::{Context, lasting_severity};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::Verdict;
use crate::episodes::{INTERRUPTION, Motive, REMOVAL};
use crate::lifecycle::Subject;
use crate::model::FactKind as F;
use crate::vocab::{FindingKind as K, Severity, State};

pub(super) fn check(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let episode = context.episodes.of_machine_kind(subject.id, INTERRUPTION).next()?;
    let is_left_broken = matches!(subject.state(), State::Failed | State::NotReady);
    let severity = if is_left_broken { lasting_severity(subject) } else { Severity::Warning };
    let verdict = Verdict::new(K::InstanceInterrupted, severity, "The cloud took its spot instance back.")
        .and_if(is_left_broken, "The Machine has not been replaced.")
        .advise(is_left_broken.then_some(Advice("replace-machine")))
        .about(subject)
        .during(episode.period(subject.history.now))
        .ongoing_if(episode.until.is_none());
    Some(verdict.cite(episode.steps.iter().map(|step| step.moment)).show(subject.last(&[F::CloudTerminated])))
}

/// Context only: it is Karpenter's work to do so.
pub(super) fn disrupted(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let removal = context.episodes.of_machine_kind(subject.id, REMOVAL).next()?;
    let motive = removal.motive.as_ref().filter(|motive| matches!(motive, Motive::Disrupted(_)))?;
    let verdict = Verdict::new(K::InstanceInterrupted, Severity::Info, format!("{motive}."))
        .advise(Advice("disrupted"))
        .about(subject)
        .during(removal.period(subject.history.now));
    Some(verdict.cite(removal.step("decided")))
}
