//! A machine with an instance and no CSR: `ignition-not-reached` and `silent-after-ignition`.

use super::context::Context;
use super::coverage::Reach;
use super::host::Testimony;
use super::ignition::{self, PROGRESS, host_step};
use super::stall::{stall_severity, wait_from, wait_since};
use crate::diagnose::situations::{Boot, Gap, ImageAges, Silence};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Ailment, Subject};
use crate::model::{FactKind as F, Moment};
use crate::parse::objects::Power;
use crate::rules::Phrase;
use crate::time::Period;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// The boot images of this many machines that joined are enough to compare with.
const SIBLINGS_COMPARED: usize = 20;

pub(super) fn stuck(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    let Some(severity) = stall_severity(subject) else { return Vec::new() };
    let request = subject.moment(M::IgnitionRequested);
    let surely_asked = request.is_some_and(|request| !request.is_inferred());
    if !surely_asked && let Some(verdict) = powered_off(subject, severity) {
        return vec![verdict];
    }
    if !surely_asked && let Some(verdict) = ignition::distrusts_server(subject, severity) {
        return vec![verdict];
    }
    let Some(request) = request else { return never_asked(context, subject, severity) };
    match ignition::failing(subject, severity) {
        Some(verdict) => vec![verdict],
        None => silent_after(request, context, subject, severity),
    }
}

fn launch(subject: Subject<'_>) -> Option<Moment> {
    subject.moment(M::InstanceCreated).or(subject.moment(M::Created))
}

fn wait_for_boot(subject: Subject<'_>) -> Option<Period> {
    Some(wait_from(subject, launch(subject)?.time()))
}

fn powered_off(subject: Subject<'_>, severity: Severity) -> Option<Verdict> {
    let last_word = subject.last(&[F::PoweredOff, F::PoweredOn, F::CloudStopped, F::CloudAlive]);
    let switched_off = last_word.filter(|clue| matches!(clue.kind, F::PoweredOff | F::CloudStopped));
    let state = match subject.machine().and_then(|machine| machine.power.as_ref()) {
        Some((Power::Off, state)) => Some(state.clone()),
        None if switched_off.is_some() => None,
        Some((Power::On, _)) | None => return None,
    };
    let verdict = Verdict::new(K::IgnitionNotReached, severity, Boot::PoweredOff { state })
        .about(subject)
        .cause(Cause::PoweredOff)
        .stage(M::IgnitionRequested)
        .during(wait_for_boot(subject))
        .cite(launch(subject))
        .cite(switched_off.or(subject.last(&[F::PoweredOff])));
    Some(verdict)
}

fn never_asked(context: &Context<'_>, subject: Subject<'_>, severity: Severity) -> Vec<Verdict> {
    let is_past_ignition = Testimony::of(subject).is_some_and(|testimony| testimony.ailment.step.is_some());
    if subject.first(PROGRESS).is_some() || is_past_ignition {
        return vec![silent(subject, severity, Vec::new(), None)];
    }
    // Its own log says more than the server's silence does.
    if Testimony::of(subject).is_some_and(|testimony| testimony.ailment.is_vital) {
        return Vec::new();
    }
    let with_grounds = |verdict: Verdict| {
        verdict
            .about(subject)
            .stage(M::IgnitionRequested)
            .during(wait_for_boot(subject))
            .cite(launch(subject))
            .cite(subject.last(&[F::AwaitingNode]))
    };
    let reach = launch(subject).map_or(Reach::Misses, |launch| context.coverage.server_reach(launch.time()));
    let server_gap = context.coverage.server_gap();
    if reach == Reach::Misses {
        let gap = Verdict::new(K::EvidenceGap, severity, Gap::NoTraceOfBoot(server_gap));
        return vec![with_grounds(gap).doubt_unless(false)];
    }
    let is_proved = subject.possible_facts(&[F::IgnitionRequest]).next().is_none();
    let verdict = Verdict::new(K::IgnitionNotReached, severity, Boot::NeverAsked { is_proved });
    let mut verdicts = vec![with_grounds(verdict).doubt_unless(reach == Reach::Covers && is_proved)];
    if reach == Reach::Partly {
        verdicts.push(with_grounds(Verdict::new(
            K::EvidenceGap,
            Severity::Info,
            Gap::ServerLogsIncomplete(server_gap),
        )));
    }
    verdicts
}

/// The verdict, and a note for each doubt about it.
fn silent_after(request: Moment, context: &Context<'_>, subject: Subject<'_>, severity: Severity) -> Vec<Verdict> {
    let strangers = if subject.identity.is_machine { context.coverage.strangers.clone() } else { Vec::new() };
    let would_show_csr = context.coverage.would_show_csr(subject);
    let is_sure = !request.is_inferred() && would_show_csr && strangers.is_empty();
    let mut verdicts = vec![silent(subject, severity, strangers, image_ages(subject, request)).doubt_unless(is_sure)];

    let note =
        |gap, stage| Verdict::new(K::EvidenceGap, Severity::Info, gap).about(subject).stage(stage).show([request]);
    if request.is_inferred() {
        verdicts.push(note(Gap::RequestsByTiming, M::IgnitionRequested));
    }
    if !would_show_csr {
        verdicts.push(note(Gap::CsrsUnseen, M::ClientCsrCreated));
    }
    verdicts
}

/// An Ignition version that no sibling joined with points at the boot image.
fn image_ages(subject: Subject<'_>, request: Moment) -> Option<ImageAges> {
    let mut texts = subject.history.texts.reader();
    let mut version =
        |request: Moment| Some(Phrase::IgnitionVersion.capture(&texts.message(&request.entry))?.to_owned());
    let own = version(request)?;
    let joined = subject.history.subjects().filter(|other| other.has_joined());
    let requests = joined.filter_map(|other| other.moment(M::IgnitionRequested));
    let others: Vec<String> = requests.filter_map(version).take(SIBLINGS_COMPARED).collect();
    if others.contains(&own) {
        return None;
    }
    Some(ImageAges { own, others: others.into_iter().next()? })
}

fn silent(subject: Subject<'_>, severity: Severity, strangers: Vec<String>, ages: Option<ImageAges>) -> Verdict {
    let (progress, testimony) = (subject.last(PROGRESS), Testimony::of(subject));
    let last_step = progress.and_then(|clue| host_step(clue.kind));
    let silence = match (testimony.map(Testimony::fault), last_step) {
        (Some(fault), _) => Silence::Fails(fault),
        (None, Some(step)) => Silence::StopsAt(step),
        (None, None) if subject.has_own_log() => Silence::NoErrorInLog,
        (None, None) => Silence::NoLog,
    };
    let has_asked = subject.at(M::IgnitionRequested).is_some();
    let ailment = testimony.map(|testimony| testimony.ailment);
    let wait = wait_since(subject, M::IgnitionRequested)
        .or(wait_for_boot(subject))
        .or(progress.map(|progress| wait_from(subject, progress.time())));
    Verdict::new(K::SilentAfterIgnition, severity, Boot::Silent { silence, has_asked, strangers, ages })
        .about(subject)
        .stage(M::ClientCsrCreated)
        .cause(ailment.filter(|ailment| ailment.is_vital).and_then(Ailment::boot_cause))
        .during(wait)
        .cite(subject.moment(M::IgnitionRequested))
        .cite(progress)
        .cite(testimony.into_iter().flat_map(Testimony::grounds))
        .cite(subject.last(&[F::AwaitingNode]))
}
