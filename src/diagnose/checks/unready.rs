//! `node-not-ready`: why a Node is not Ready, and whether its host is up.

use super::csr::PendingCsrs;
use super::host::Testimony;
use super::update::reboot_allowance;
use crate::diagnose::quote::innermost;
use crate::diagnose::situations::{NotReady, Unready};
use crate::diagnose::verdict::Verdict;
use crate::identity::is_localhost;
use crate::lifecycle::{Clue, STALLS_AFTER, Subject};
use crate::model::{FactKind as F, Moment};
use crate::parse::objects::{CsrKind, Node};
use crate::rules::Phrase;
use crate::time::{Period, Timestamp};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity};

/// Why it is not Ready, and what shows that.
struct Reason {
    why: Unready,
    cause: Option<Cause>,
    grounds: Vec<Moment>,
    is_sure: bool,
}

impl Reason {
    fn new(why: Unready, cause: impl Into<Option<Cause>>, grounds: impl IntoIterator<Item = Moment>) -> Self {
        Self { why, cause: cause.into(), grounds: grounds.into_iter().collect(), is_sure: true }
    }
}

pub(super) fn not_ready(subject: Subject<'_>) -> Option<Verdict> {
    let node = subject.node()?;
    let condition = subject.last(&[F::NotReadyCondition]);
    let since = condition.map(Clue::time).or(subject.at(M::NodeRegistered))?;
    let spell = Period { from: since, until: subject.history.now };
    let words = condition.map_or("", Clue::detail);
    let is_silent = node.is_silent || Phrase::KubeletSilent.is_in(words);
    let testimony = Testimony::of(subject).filter(|testimony| {
        let is_current = subject.host_log().is_some_and(|log| log.last_line.time() + STALLS_AFTER >= since);
        is_current && (testimony.ailment.is_vital || is_silent)
    });
    let is_timed = condition.is_none_or(|condition| condition.entry.is_dated());
    let reason = match is_silent {
        true => of_silence(subject, since, testimony),
        false if !is_timed && testimony.is_none() => of_table(subject),
        false => of_condition(subject, node, words, testimony),
    };
    let is_updating = node.config.as_ref().is_some_and(|config| config.is_updating())
        && spell.length() <= reboot_allowance(subject)
        && !testimony.is_some_and(|it| it.ailment.is_final());
    let situation = NotReady {
        condition: (!words.is_empty()).then(|| innermost(words, "")),
        why: reason.why,
        fault: testimony.map(Testimony::fault),
        is_updating,
        is_timed,
    };
    let verdict = Verdict::new(K::NodeNotReady, if is_updating { Severity::Info } else { Severity::Error }, situation)
        .about(subject)
        .stage(M::NodeReady)
        .cause(reason.cause.filter(|_| !is_updating))
        .during(spell)
        .ongoing_if(true)
        .doubt_unless(reason.is_sure)
        .cite(subject.moment(M::NodeRegistered))
        .cite(condition)
        .cite(reason.grounds)
        .cite(testimony.into_iter().flat_map(Testimony::grounds));
    Some(verdict)
}

/// All that is known is the word `NotReady`.
fn of_table(subject: Subject<'_>) -> Reason {
    match PendingCsrs::of(subject, CsrKind::Client) {
        Some(pending) => Reason::new(Unready::AsksForCertificate, Cause::Certificates, [pending.newest_moment()]),
        None => perhaps_expired(subject, Timestamp::MIN).unwrap_or_else(|| Reason::new(Unready::Other, None, [])),
    }
}

fn perhaps_expired(subject: Subject<'_>, since: Timestamp) -> Option<Reason> {
    let newest = *subject.history.nameless_csrs().last().filter(|csr| csr.time() > since)?;
    let reason = Reason::new(Unready::MayAskForCertificate, Cause::Certificates, [Moment::stated(newest.entry)]);
    Some(Reason { is_sure: false, ..reason })
}

/// The kubelet is in touch, and says what is wrong.
fn of_condition(subject: Subject<'_>, node: &Node, words: &str, testimony: Option<Testimony<'_>>) -> Reason {
    if Phrase::NoNetworkPlugin.is_in(words) {
        Reason::new(Unready::NoNetworkPlugin, Cause::Network, [])
    } else if node.uninitialized {
        Reason::new(Unready::Uninitialised, None, [])
    } else if let Some(pressure) = subject.last(&[F::PressureCondition]) {
        Reason::new(Unready::Pressure(pressure.detail().to_owned()), Cause::Pressure, [pressure.stated()])
    } else if Phrase::RuntimeTrouble.is_in(words) {
        Reason::new(Unready::Other, Cause::Kubelet, [])
    } else {
        Reason::new(Unready::Other, testimony.and_then(cause_in_log), [])
    }
}

/// The kubelet says nothing. Its host is called down only if nothing else has come from it either.
fn of_silence(subject: Subject<'_>, since: Timestamp, testimony: Option<Testimony<'_>>) -> Reason {
    if let Some(reason) = under_another_name(subject, since) {
        return reason;
    }
    let log = subject.host_log().filter(|log| log.last_line.time() > since);
    if let Some(log) = log.filter(|log| log.is_nameless()) {
        let renamed = Unready::Renamed { name: log.name.clone().unwrap_or_default() };
        return Reason::new(renamed, Cause::NameMismatch, [log.moment(log.last_line)]);
    }
    if let Some(pending) =
        PendingCsrs::of(subject, CsrKind::Client).filter(|pending| pending.newest_moment().time() > since)
    {
        return Reason::new(Unready::AsksForCertificate, Cause::Certificates, [pending.newest_moment()]);
    }
    let cause = testimony.and_then(cause_in_log);
    if let Some(log) = log {
        return Reason::new(Unready::HostIsUp, cause, [log.moment(log.last_line)]);
    }
    if let Some(csr) = subject.csrs().iter().rfind(|csr| csr.created.time() > since) {
        return Reason::new(Unready::HostIsUp, cause, [csr.created]);
    }
    let last_power = subject.last(&[F::PoweredOff, F::PoweredOn, F::CloudStopped, F::CloudAlive]);
    if let Some(off) = last_power.filter(|clue| matches!(clue.kind, F::PoweredOff | F::CloudStopped)) {
        return Reason::new(Unready::PoweredOff, Cause::PoweredOff, [off.stated()]);
    }
    if let Some(reason) = perhaps_nameless(subject, since).or_else(|| perhaps_expired(subject, since)) {
        return reason;
    }
    Reason::new(if testimony.is_some() { Unready::Other } else { Unready::NothingSince }, cause, [])
}

fn cause_in_log(testimony: Testimony<'_>) -> Option<Cause> {
    let ailment = testimony.ailment;
    match ailment.stated_cause {
        _ if !ailment.is_vital => None,
        Some(Cause::ImagePull) | None if ailment.stops_kubelet() => Some(Cause::Kubelet),
        // It once had a certificate that the API server accepted.
        None if Phrase::KubeletAnonymous.is_in(&ailment.words) => Some(Cause::Certificates),
        Some(Cause::ImagePull) => None,
        cause => cause,
    }
}

/// A later CSR or Node has one of its addresses, and another name.
fn under_another_name(subject: Subject<'_>, since: Timestamp) -> Option<Reason> {
    let own = &subject.node()?.addresses;
    let is_its_address = |address: &String| address.parse::<std::net::IpAddr>().is_ok() && own.contains(address);
    for other in subject.history.subjects().filter(|other| other.id != subject.id && !other.identity.is_machine) {
        let csr =
            other.csrs().iter().find(|csr| csr.created.time() > since && csr.alt_names.iter().any(is_its_address));
        let has_its_address = other.node().is_some_and(|node| node.addresses.iter().any(is_its_address));
        let registered =
            other.moment(M::NodeRegistered).filter(|moment| has_its_address && moment.time() > since - STALLS_AFTER);
        if let Some(sign) = csr.map(|csr| csr.created).or(registered) {
            return Some(Reason::new(Unready::Renamed { name: other.name().to_owned() }, Cause::NameMismatch, [sign]));
        }
    }
    None
}

/// A client CSR has no address. One for `localhost` is from some host that has lost its name.
fn perhaps_nameless(subject: Subject<'_>, since: Timestamp) -> Option<Reason> {
    let mut csrs = subject.history.subjects().flat_map(Subject::csrs);
    let is_nameless = |name: &String| is_localhost(name.as_bytes());
    let csr = csrs.find(|csr| csr.created.time() > since && csr.node.as_ref().is_some_and(is_nameless))?;
    let renamed = Unready::ProbablyRenamed { name: csr.node.clone()? };
    Some(Reason { is_sure: false, ..Reason::new(renamed, Cause::NameMismatch, [csr.created]) })
}
