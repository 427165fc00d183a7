//! `host-failed`, and what a host's own log adds to the checks of other kinds.

use super::context::Context;
use super::stall::lasting_severity;
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{Fault, HostFailed, Who};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Ailment, History, HostLog, Subject, Symptom};
use crate::model::Moment;
use crate::time::Period;
use crate::vocab::{FindingKind as K, Severity, State};

/// An ailment, with the log that shows it.
#[derive(Clone, Copy)]
pub(super) struct Testimony<'a> {
    log: &'a HostLog,
    pub(super) ailment: &'a Ailment,
}

impl<'a> Testimony<'a> {
    /// The most telling one that the machine's log has.
    pub(super) fn of(subject: Subject<'a>) -> Option<Self> {
        Self::in_log(subject.host_log()?)
    }

    fn in_log(log: &'a HostLog) -> Option<Self> {
        Some(Self { log, ailment: log.ailments.first()? })
    }

    pub(super) fn fault(self) -> Fault {
        Fault {
            symptom: self.ailment.symptom.clone(),
            quote: innermost(&self.ailment.words, ""),
            is_lead: !self.ailment.is_vital,
            is_guess: self.log.is_guess,
        }
    }

    pub(super) fn grounds(self) -> Vec<Moment> {
        self.log.grounds(self.ailment)
    }

    /// For an ailment that is not known to keep the host from working.
    fn mild_severity(self) -> Severity {
        if self.ailment.is_routine && !self.log.is_excerpt { Severity::Info } else { Severity::Warning }
    }

    fn is_unit_failure(self) -> bool {
        matches!(self.ailment.symptom, Symptom::UnitFailed { .. } | Symptom::UnitKeepsFailing { .. })
    }

    fn verdict(self, who: Who, severity: Severity) -> Verdict {
        let ailment = self.ailment;
        let kind = match ailment.is_vital || self.is_unit_failure() {
            true if ailment.is_of_ignition => K::IgnitionFailed,
            true => K::HostFailed,
            false => K::UnexplainedError,
        };
        let cause = if kind == K::HostFailed { ailment.boot_cause().or(ailment.stated_cause) } else { None };
        Verdict::new(kind, severity, HostFailed { who, fault: self.fault(), is_of_ignition: ailment.is_of_ignition })
            .cause(cause)
            .during(Period { from: ailment.since, until: self.log.last_line.time() })
            .ongoing_if(true)
            .cite(self.grounds())
    }
}

/// What the machine's log shows, unless one of its `others` has said so.
pub(super) fn failed(subject: Subject<'_>, others: &[Verdict]) -> Option<Verdict> {
    let testimony = Testimony::of(subject)?;
    let Ailment { why, is_vital, is_of_ignition, .. } = *testimony.ailment;
    let says_so =
        |other: &Verdict| other.evidence().contains(&why) || (is_of_ignition && other.kind == K::IgnitionFailed);
    let was_added = subject.history.files.log(why.file()).is_some_and(|log| log.loose);
    if others.iter().any(says_so) {
        return None;
    }
    let is_known_to_work = subject.node().is_some() && subject.state() == State::Ready;
    let severity = match subject.state() {
        // The Node object has the last word, and a working host logs errors too.
        _ if is_known_to_work && !was_added => return None,
        _ if is_known_to_work && is_vital => Severity::Warning,
        _ if is_known_to_work && testimony.is_unit_failure() => Severity::Info,
        _ if is_known_to_work => return None,
        State::Provisioning if subject.identity.is_machine && is_vital => Severity::Warning,
        _ if is_vital => lasting_severity(subject),
        _ if was_added && others.is_empty() => testimony.mild_severity(),
        _ => return None,
    };
    Some(testimony.verdict(Who::Machine, severity).about(subject))
}

/// A failure that belongs to no known machine is still a finding.
pub(super) fn of_strangers(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let mut verdicts = Vec::new();
    for testimony in history.host_logs.of_strangers().filter_map(Testimony::in_log) {
        let was_added = history.files.log(testimony.ailment.why.file()).is_some_and(|log| log.loose);
        let is_vital = testimony.ailment.is_vital;
        // A whole bundle also holds the logs of hosts that have been replaced.
        let is_all_there_is = !history.holdings.nodes;
        let severity = match is_vital {
            true if is_all_there_is || (was_added && !testimony.log.is_bootstrap_host) => Severity::Error,
            _ if was_added || is_all_there_is => testimony.mild_severity(),
            _ => continue,
        };
        verdicts.push(testimony.verdict(who_wrote(history, testimony.log), severity));
    }
    verdicts
}

fn who_wrote(history: &History, log: &HostLog) -> Who {
    match &log.name {
        _ if log.is_bootstrap_host => Who::BootstrapHost,
        Some(name) if !log.is_nameless() => Who::Named(name.clone()),
        _ => Who::WriterOf { file: history.files.name(log.last_line.file()).to_owned() },
    }
}
