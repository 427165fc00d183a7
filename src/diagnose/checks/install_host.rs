//! `install-failed`, as the assisted installer reports it: for a host, or for the cluster.

use super::Context;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{History, MachineFact, STALLS_AFTER, Subject};
use crate::model::{Fact, FactKind as F};
use crate::rules::{Phrase, innermost};
use crate::time::Period;
use crate::vocab::{FindingKind as K, Level, Milestone as M, Severity, State};

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let hosts = history
        .subjects()
        .filter(|host| host.identity.is_assisted && !host.is_leaving() && host.state() != State::Ready);
    let (followed, own): (Vec<_>, Vec<_>) =
        hosts.filter_map(|host| Some((host, obstacle(host)?))).partition(|&(_, fact)| is_consequence(fact));
    // The others gave up because of these, and would only bury them.
    let causes = if own.is_empty() {
        followed.iter().filter(|(_, fact)| fact.kind != F::InstallAbandoned).copied().collect()
    } else {
        own
    };
    let mut verdicts: Vec<Verdict> = causes.iter().map(|&(host, fact)| of_host(host, fact)).collect();
    if verdicts.is_empty() {
        verdicts.extend(of_cluster(history, followed));
    }
    verdicts
}

/// What keeps a host from being installed.
fn obstacle(host: Subject<'_>) -> Option<MachineFact<'_>> {
    let status = host.install_status()?;
    match status.kind {
        // A host that waits for a person times out in the end, and the service then says only that.
        F::InstallFailed | F::InstallAbandoned => {
            let (began, blocked) = (host.at(M::InstanceRequested), host.last(&[F::InstallBlocked]));
            let went_on =
                host.last(&[F::InstallStatus, F::InstallConfiguring, F::InstallJoined]).map(MachineFact::time);
            let own = host
                .facts(&[F::InstallFailed])
                .find(|failure| Some(failure.time()) >= went_on && !failure.detail().is_empty());
            blocked
                .filter(|blocked| began.is_some() && Some(blocked.time()) > went_on.max(began))
                .or(own)
                .or(Some(status))
        }
        F::InstallBlocked => Some(status),
        // The agent installer prints only some changes of status, and every validation that fails or passes.
        _ => {
            let check = host.last(&[F::InstallCheckFails])?;
            let is_standing = host.at(M::InstanceRequested).is_none() && check.entry > status.entry;
            (is_standing && check.entry.level() >= Level::Warning).then_some(check)
        }
    }
}

/// It waited for other hosts.
fn is_consequence(fact: MachineFact<'_>) -> bool {
    fact.kind == F::InstallAbandoned || Phrase::WaitsForOtherHosts.is_in(fact.detail())
}

fn of_host(host: Subject<'_>, fact: MachineFact<'_>) -> Verdict {
    let (why, has_begun) = (fact.detail(), host.at(M::InstanceRequested).is_some());
    let (opening, advice) = if Phrase::WrongBootOrder.is_in(why) {
        ("The host booted the discovery image again, so its boot order is wrong", Advice("install-boot-order"))
    } else if Phrase::HostDisconnected.is_in(why) {
        ("The host has disconnected from the installer", Advice("install-disconnected"))
    } else if Phrase::HostNotBack.is_in(why) {
        ("The host has not come back from its reboot", Advice("install-not-back"))
    } else if has_begun || fact.kind == F::InstallFailed {
        ("The host's install has failed", Advice("install-host"))
    } else {
        ("The host fails a validation, so the install cannot start", Advice("install-validation"))
    };
    let period = Period { from: fact.time(), until: host.history.now };
    // Every host fails some validations while it is being discovered.
    let is_early = !has_begun && host.history.coverage.states_now && period.length() <= STALLS_AFTER;
    let summary = format!("{opening}: \"{}\".", quote(host.history, fact));
    Verdict::new(K::InstallFailed, if is_early { Severity::Info } else { Severity::Error }, summary)
        .advise(advice)
        .about(host)
        .during(period)
        .cite([fact])
        .show(host.latest().map(|(_, moment)| moment))
}

fn quote(history: &History, fact: MachineFact<'_>) -> String {
    let detail = fact.detail();
    let inside = detail.strip_prefix('(').map_or(detail, |rest| rest.strip_suffix(')').unwrap_or(rest));
    if inside.is_empty() { innermost(&history.texts.message(&fact.entry), "") } else { innermost(inside, "") }
}

/// No host is to blame. `abandoned` are those that were stopped with it.
fn of_cluster(history: &History, abandoned: Vec<(Subject<'_>, MachineFact<'_>)>) -> Option<Verdict> {
    let went_on =
        history.install_completion().into_iter().chain(history.facts_of(F::InstallBegan)).map(|fact| fact.entry).max();
    let of_kind =
        |kind| history.facts_of(kind).filter(move |fact| fact.says.node.is_none() && Some(fact.entry) > went_on);
    let failure = of_kind(F::InstallFailed).max_by_key(|fact| !fact.detail().is_empty()).map(MachineFact::of);
    let is_fixed = |check: &&Fact| of_kind(F::InstallStatus).any(|status| status.entry > check.entry);
    let (opening, fact) = match failure.or(abandoned.first().map(|&(_, fact)| fact)) {
        Some(failure) => ("The install has failed", failure),
        None if went_on.is_some() => return None,
        None => (
            "The cluster fails a validation, so the install cannot start",
            MachineFact::of(of_kind(F::InstallCheckFails).next_back().filter(|check| !is_fixed(check))?),
        ),
    };
    let verdict = Verdict::new(K::InstallFailed, Severity::Error, format!("{opening}: \"{}\".", quote(history, fact)));
    Some(verdict.advise(Advice("install-cluster")).about_all(abandoned.into_iter().map(|(host, _)| host)).cite([fact]))
}
