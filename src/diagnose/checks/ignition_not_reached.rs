//! `ignition-not-reached`: the instance never asked for its config.

use super::evidence_gap::note;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::model::{Duty, FactKind as F};
use crate::parse::objects::Power;
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// No instance boots to Ignition faster than this.
const FASTEST_BOOT: Span = Span::seconds(10);

fn about_boot(verdict: Verdict, subject: Subject<'_>) -> Verdict {
    let wait = subject.launch().map(|launch| subject.wait_from(launch.time()));
    verdict.about(subject).stage(M::IgnitionRequested).during(wait).cite(subject.launch())
}

pub(super) fn powered_off(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let switched_off = subject.switched_off();
    let state = match subject.machine().and_then(|machine| machine.power.as_ref()) {
        Some((Power::Off, state)) => format!(" (state {state})"),
        None if switched_off.is_some() => String::new(),
        Some((Power::On, _)) | None => return None,
    };
    let summary =
        format!("The instance exists but is powered off{state}, so in {DURATION} it never asked for its config.");
    let verdict = Verdict::new(K::IgnitionNotReached, severity, summary).cause(Cause::PoweredOff);
    Some(about_boot(verdict, subject).cite(switched_off.or(subject.last(&[F::PoweredOff]))))
}

/// The verdict, and a note if the servers' logs may lack a request.
pub(super) fn never_asked(subject: Subject<'_>, severity: Severity) -> Vec<Verdict> {
    // Its own log says more than the server's silence does.
    if subject.host_failure().is_some_and(|(_, failure)| failure.is_vital) {
        return Vec::new();
    }
    let coverage = &subject.history.coverage;
    let (starts, pods) = (coverage.log_starts(Duty::ServeConfig), coverage.config_servers);
    let (logs, launch) = (starts.clone().count(), subject.launch().map(|launch| launch.time()));
    let gap = match starts.clone().max() {
        None => Some("there is no Machine Config Server log".to_owned()),
        Some(_) if logs < pods => Some(format!("only {logs} of {pods} Machine Config Server pods left a log")),
        Some(latest) if launch.is_some_and(|launch| latest <= launch + FASTEST_BOOT) => None,
        Some(latest) => Some(format!("a Machine Config Server log starts only at {}", latest.date_and_clock())),
    };
    let gap = gap.map(|why| format!("Whether it asked for its config cannot be known: {why}."));
    let finish = |verdict| about_boot(verdict, subject).cite(subject.last(&[F::AwaitingNode]));
    if starts.min().zip(launch).is_none_or(|(earliest, launch)| earliest > launch + STALLS_AFTER) {
        let summary = format!("The instance has existed for {DURATION} and no CSR from it is in these files.");
        return vec![finish(Verdict::new(K::EvidenceGap, severity, summary).and(gap).doubt_unless(false))];
    }
    let is_proved = subject.possible_facts(&[F::IgnitionRequest]).next().is_none();
    let claim = if is_proved {
        "never asked the Machine Config Server for its config: it did not boot that far, or cannot reach port 22623"
    } else {
        "probably never asked for its config: other machines account for every request, \
         though the addresses logged do not prove whose each was"
    };
    let verdict =
        Verdict::new(K::IgnitionNotReached, severity, format!("The instance has existed for {DURATION} and {claim}."));
    [verdict.doubt_unless(gap.is_none() && is_proved)].into_iter().chain(gap.map(note)).map(finish).collect()
}
