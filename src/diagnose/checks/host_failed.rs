//! `host-failed`, and what a host's own log adds to findings of other kinds.

use std::collections::BTreeMap;

use super::{Context, lasting_severity};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{Details, Verdict};
use crate::lifecycle::{HostFailure, HostLog, STALLS_AFTER, Subject, Symptom};
use crate::model::{Fact, FactKind as F, FileId};
use crate::parse::objects::CsrKind;
use crate::rules::{Phrase, innermost};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Severity, State};

/// A kubelet that is cut off says so at least this often.
const STILL_RETRYING: Span = Span::minutes(1);
const RECENT_KERNEL_ERROR: Span = Span::hours(24);

/// What the machine's log shows, unless one of its `others` has said so.
pub(super) fn on_machine(subject: Subject<'_>, others: &[Verdict]) -> Option<Verdict> {
    let (log, failure) = subject.host_failure()?;
    let says_so = |other: &Verdict| {
        other.evidence().contains(&failure.why) || (failure.is_of_ignition && other.kind == K::IgnitionFailed)
    };
    let is_known_to_work = subject.node().is_some() && subject.state() == State::Ready;
    let is_over = is_retrying(failure) && subject.history.now.since(failure.why.time()) > STILL_RETRYING;
    let is_csr_pending = subject.csrs().iter().any(|csr| csr.kind == CsrKind::Client && csr.is_pending());
    let severity = match subject.state() {
        _ if others.iter().any(says_so) => return None,
        // The CSR's own check says whether it has waited too long.
        _ if failure.awaits_certificate()
            && (is_csr_pending || others.iter().any(|it| it.kind == K::CsrNotApproved)) =>
        {
            return None;
        }
        // The Node object has the last word, and a working host logs errors too.
        _ if is_known_to_work && is_retrying(failure) && (is_over || !has_lasted(log, failure)) => return None,
        _ if is_known_to_work && failure.is_vital => Severity::Warning,
        _ if is_known_to_work && failed_unit(failure).is_some() => Severity::Info,
        _ if is_known_to_work => return None,
        State::Provisioning if subject.identity.is_machine && failure.is_vital => Severity::Warning,
        _ if failure.is_vital && !has_lasted(log, failure) => Severity::Warning,
        _ if failure.is_vital => lasting_severity(subject),
        _ if others.is_empty() => mild_severity(log, failure),
        _ => return None,
    };
    let place = if log.is_guess { "By a log that can only be this host's" } else { "On the host" };
    Some(verdict(log, failure, place, severity).about(subject))
}

/// The bootstrap host is no machine, and some logs name no host.
pub(super) fn on_unknown_hosts(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let of_log = |log: &HostLog| {
        let failure = log.failure.as_ref()?;
        let has_done_its_job = log.is_bootstrap_host && history.coverage.nodes.any();
        let is_error = failure.is_vital && !has_done_its_job && has_lasted(log, failure);
        let severity = if is_error { Severity::Error } else { mild_severity(log, failure) };
        let place = match &log.name {
            _ if log.is_bootstrap_host => "On the bootstrap host".to_owned(),
            Some(name) if !log.is_nameless() => format!("On {name}"),
            _ => format!("On the host that wrote {}", history.files.name(log.last_line.file())),
        };
        Some(verdict(log, failure, &place, severity))
    };
    history.host_logs.of_unknown_hosts().filter_map(of_log).collect()
}

/// A verdict for each kind of error in a host's `dmesg`. A Node stays Ready through most of them.
pub(super) fn in_kernel(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut errors: BTreeMap<_, Vec<&Fact>> = BTreeMap::new();
    for fact in history.facts_of(F::KernelTrouble) {
        errors.entry((fact.entry.file(), fact.says.cause)).or_default().push(fact);
    }
    let judge = |((file, cause), facts): ((FileId, Option<Cause>), Vec<&Fact>)| {
        let last = facts.last()?;
        let (what, advice) = match cause {
            Some(Cause::Oom) => ("killed a process at its container's memory limit", Advice("container-at-limit")),
            Some(Cause::Pressure) => ("ran out of memory and killed a process", Advice("host-out-of-memory")),
            Some(_) => ("lost a network link", Advice("device-fails")),
            None => ("reported a disk or processor in trouble", Advice("device-fails")),
        };
        let is_dated = !history.health.undated.contains(&file);
        let times = if facts.len() > 1 { format!(" {} times, last", facts.len()) } else { String::new() };
        let when = format!("{} {}", if is_dated { "at" } else { "by" }, last.time().seen_from(history.now));
        let summary = format!("The host's kernel {what}{times} {when}: \"{}\".", innermost(last.detail(), ""));
        let age = history.now.since(last.time());
        // A container's limit is its owner's business, and a kernel remembers for months.
        let is_context = cause == Some(Cause::Oom) || age > RECENT_KERNEL_ERROR;
        let is_still_down = cause == Some(Cause::Network) && history.health.with_link_down.contains(&file);
        let mut verdict =
            Verdict::new(K::HostFailed, if is_context { Severity::Info } else { Severity::Warning }, summary)
                .advise(advice)
                .cause(cause)
                .details(Details::Kernel)
                .ongoing_if(!is_context && (age <= STALLS_AFTER || is_still_down))
                .doubt_unless(is_dated)
                .about_all(history.roster.named_in(last).map(|id| history.subject(id)));
        verdict.summary.as_cause = Some(format!("the host's kernel {what} {when}"));
        Some(verdict.cite_ends(&facts))
    };
    errors.into_iter().filter_map(judge).collect()
}

fn is_retrying(failure: &HostFailure) -> bool {
    matches!(failure.symptom, Symptom::Repeats { .. } | Symptom::LastError { .. })
}

/// Every new host retries for a few minutes: until it is approved, or until its network is up.
fn has_lasted(log: &HostLog, failure: &HostFailure) -> bool {
    !is_retrying(failure) || log.is_excerpt || failure.why.time().since(failure.since) >= STALLS_AFTER
}

/// For a failure that is not known to keep the host from working.
fn mild_severity(log: &HostLog, failure: &HostFailure) -> Severity {
    if failure.is_routine && !log.is_excerpt { Severity::Info } else { Severity::Warning }
}

fn failed_unit(failure: &HostFailure) -> Option<&str> {
    match &failure.symptom {
        Symptom::UnitFailed { unit, .. } | Symptom::UnitKeepsFailing { unit } | Symptom::Exits { program: unit } => {
            Some(unit)
        }
        _ => None,
    }
}

fn verdict(log: &HostLog, failure: &HostFailure, place: &str, severity: Severity) -> Verdict {
    let kind = match failure.is_vital || failed_unit(failure).is_some() {
        true if failure.is_of_ignition => K::IgnitionFailed,
        true => K::HostFailed,
        false => K::UnexplainedError,
    };
    let verdict = if failure.is_of_ignition && Phrase::IgnitionApplies.is_in(&failure.words) {
        let summary = format!("{place}, Ignition cannot apply its config: \"{}\".", innermost(&failure.words, ""));
        Verdict::new(kind, severity, summary).advise(Advice("host-cannot-apply-config"))
    } else if failure.is_of_ignition {
        let summary = format!("{place}, Ignition cannot get its config: \"{}\".", innermost(&failure.words, ""));
        Verdict::new(kind, severity, summary).advise(Advice("host-cannot-fetch-config"))
    } else {
        let by_words = failure.stated_cause.filter(|_| is_retrying(failure) && failure.step != Some(Cause::ImagePull));
        let cause = by_words.or(failure.boot_cause()).or(failure.stated_cause).filter(|_| kind == K::HostFailed);
        let verdict =
            Verdict::new(kind, severity, format!("{place}, {}.", clause(failure))).and(lead(failure)).cause(cause);
        advise_mending(verdict.advise(Advice("host-failed")), failure)
    };
    let period = Period { from: failure.since, until: log.last_line.time() };
    verdict.quoting_source_if(true).during(period).ongoing_if(true).cite(log.evidence())
}

/// Adds the failure to a verdict of another kind.
pub(super) fn add_to(verdict: Verdict, log: &HostLog, failure: &HostFailure) -> Verdict {
    let source = if log.is_guess { "a log that can only be this host's" } else { "its own log" };
    let opening = if failure.is_vital { "By" } else { "A lead: in" };
    verdict
        .and(format!("{opening} {source}, {}.", clause(failure)))
        .and(lead(failure))
        .quoting_source_if(true)
        .cite(log.evidence())
}

/// The step that the verdict's cause calls for, else the one for the unit.
pub(super) fn advise_mending(verdict: Verdict, failure: &HostFailure) -> Verdict {
    let has_own_step = verdict.cause.is_some_and(|cause| !matches!(cause, Cause::Firstboot | Cause::Kubelet));
    let is_refused = Phrase::CsrNotFiled.is_in(&failure.words) && failure.stated_cause.is_none();
    let verdict = match failed_unit(failure) {
        _ if is_refused => verdict.advise(Advice("bootstrap-refused")),
        _ if failure.symptom == Symptom::ScriptFailed => verdict.advise(Advice("mend-script")),
        _ if failure.awaits_certificate() => verdict.advise(Advice("kubelet-anonymous")),
        Some(unit) if !has_own_step => verdict.advise(Advice("mend-unit")).with("unit", unit),
        _ => verdict.advise(Advice("mend-host")),
    };
    verdict.advise(Advice("read-host-log"))
}

/// Without a capital or a full stop.
fn clause(failure: &HostFailure) -> String {
    let what = match &failure.symptom {
        Symptom::UnitFailed { unit, blocks: None } => format!("{unit} failed"),
        Symptom::UnitFailed { unit, blocks: Some(blocked) } => {
            format!("{blocked} never started, because {unit} failed")
        }
        Symptom::UnitKeepsFailing { unit } => format!("{unit} keeps failing"),
        Symptom::Exits { program } => format!("{program} exits at every start"),
        Symptom::UnitBlocked { unit } => return format!("{unit} never started, because a unit that it needs failed"),
        Symptom::UnitHangs { unit } => format!("the boot is still waiting for {unit}"),
        Symptom::Repeats { program } => format!("{program} keeps repeating an error"),
        Symptom::LastError { program } => format!("the last error is from {program}"),
        Symptom::ScriptFailed => "the bootstrap script failed".to_owned(),
        Symptom::Halted => "the boot has stopped".to_owned(),
    };
    format!("{what}: \"{}\"", innermost(&failure.words, ""))
}

fn lead(failure: &HostFailure) -> Option<String> {
    let (_, words) = failure.lead.as_ref()?;
    Some(format!("A lead: the same boot repeats \"{}\".", innermost(words, "")))
}
