//! `control-plane-unavailable`: the outages of the API server or etcd, and who waited through them.

use std::collections::{BTreeMap, BTreeSet};

use super::Context;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Details, Verdict};
use crate::episodes::{CONTROLLER_DOWN, Episode, INSTALL, OUTAGE, Wait, WaitGround};
use crate::lifecycle::STALLS_AFTER;
use crate::model::{Fact, FactKind as F};
use crate::text::{count, for_count, list_all};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Severity};

/// A cluster rides out a shorter outage, and no Node turns NotReady in it.
const HEARTBEAT_GRACE: Span = Span::minutes(2);

/// Each outage that matters has a verdict. Those that no machine waited through share one for each cause.
pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    let mut harmless: BTreeMap<Option<Cause>, Vec<&Episode>> = BTreeMap::new();
    for outage in context.episodes.of_cluster_kind(OUTAGE) {
        let grace = if is_intermittent(outage) { STALLS_AFTER } else { HEARTBEAT_GRACE };
        match outage.until {
            None if outage.period(context.history.now).length() < grace => {
                verdicts.extend(verdict(context, &[outage], Severity::Warning).map(|it| it.ongoing_if(true)))
            }
            None => verdicts.extend(verdict(context, &[outage], Severity::Error)),
            Some(_) if outage.waits.is_empty() && cut_off_nodes(context, outage) => {
                verdicts.extend(verdict(context, &[outage], Severity::Warning))
            }
            Some(_) if outage.waits.is_empty() => harmless.entry(outage.cause).or_default().push(outage),
            Some(_) if only_coincides(context, outage) => verdicts.extend(verdict(context, &[outage], Severity::Info)),
            Some(_) => verdicts.extend(verdict(context, &[outage], Severity::Warning)),
        }
    }
    verdicts.extend(harmless.values().filter_map(|outages| verdict(context, outages, Severity::Info)));
    verdicts
}

/// By the servers' termination logs. Clients that such a server had were cut off, though the others may have served on.
pub(super) fn killed_servers(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let kills: Vec<&Fact> = history.facts_of(F::ServerKilled).collect();
    let Some(last) = kills.last() else { return Vec::new() };
    let times = if kills.len() > 1 { format!(" {} times, last", kills.len()) } else { String::new() };
    let when = last.time().seen_from(history.now);
    let summary = format!("An API server did not end in good order{times} at {when}: \"{}\".", last.detail());
    let hosts = BTreeSet::from_iter(kills.iter().filter_map(|kill| history.roster.named_in(kill)));
    let verdict = Verdict::new(K::ControlPlaneUnavailable, Severity::Info, summary).cause(Cause::Crash);
    vec![verdict.advise(Advice("server-killed")).about_all(hosts.into_iter().map(|id| history.subject(id))).cite(kills)]
}

/// Some writes went through.
fn is_intermittent(outage: &Episode) -> bool {
    outage.step("answered").is_some()
}

/// It lasted so long that no kubelet could report, and it was no part of an install.
fn cut_off_nodes(context: &Context<'_>, outage: &Episode) -> bool {
    let period = outage.period(context.history.now);
    let mut releases = context.episodes.of_cluster_kind(INSTALL);
    period.length() > HEARTBEAT_GRACE
        && outage.step("answered").is_none()
        && !releases.any(|install| install.period(context.history.now).overlap(period).is_some())
}

/// Whoever waited through it was waiting for a controller that was down already.
fn only_coincides(context: &Context<'_>, outage: &Episode) -> bool {
    outage.waits.iter().all(|wait| {
        let mut downs = context.episodes.of_cluster_kind(CONTROLLER_DOWN);
        wait.ground == WaitGround::Timing
            && downs.any(|down| down.wait_of(wait.machine).is_some() && down.start.time() < outage.start.time())
    })
}

fn verdict(context: &Context<'_>, outages: &[&Episode], severity: Severity) -> Option<Verdict> {
    let (history, first) = (context.history, *outages.first()?);
    let periods: Vec<Period> = outages.iter().map(|outage| outage.period(history.now)).collect();
    let whole = Period { from: periods.first()?.from, until: periods.last()?.until };
    let size = outages.iter().filter_map(|outage| outage.outage).max_by_key(|size| size.leases_lost)?;
    let (from, until) = (whole.from.clock(), whole.until.clock());
    let (was, has_been) = if outages.iter().copied().any(is_intermittent) {
        ("failed intermittently", "has failed intermittently")
    } else {
        ("was unavailable", "has been unavailable")
    };
    let state = match periods.len() {
        _ if first.until.is_none() => format!("{has_been} since {from}"),
        1 => format!("{was} from {from} to {until}"),
        times => format!("{was} {times} times between {from} and {until}"),
    };
    let restart = first.step("server_ready").map(|ready| ready.time().since(whole.from));
    let when = match first.cause {
        Some(Cause::BootstrapHandover) => ", as the bootstrap host handed over",
        Some(Cause::Rollout) => ", as a server restarted for a new revision",
        Some(_) => ", with etcd in trouble or being changed",
        None => "",
    };
    let clients = if size.hosts == 0 {
        "Several clients".to_owned()
    } else {
        format!("Clients on {}", count(size.hosts, "host"))
    };
    let leases = match size.leases_lost {
        0 => String::new(),
        lost => format!(", and {lost} lost {}", for_count(lost, "its lease", "their leases")),
    };
    let lacks_server = restart.is_some()
        || first.cause == Some(Cause::Rollout)
        || (first.cause == Some(Cause::BootstrapHandover) && first.until.is_none());
    let waiting = BTreeSet::from_iter(first.waits.iter().map(|wait| wait.machine));

    let mut verdict =
        Verdict::new(K::ControlPlaneUnavailable, severity, format!("The API server {state} ({DURATION}){when}."));
    verdict.summary.as_cause = Some(format!("the API server {state}"));
    let verdict = verdict
        .and(who_waited(&first.waits, waiting.len()))
        .and(restart.map(|took| format!("One server's restart explains only the first {took}.")))
        .and(format!("{clients} could not reach it{leases}."))
        .and_if(waiting.is_empty() && first.until.is_some(), "No machine is seen to have waited.")
        .advise(lacks_server.then_some(Advice("no-server-took-over")))
        .about_all(waiting.into_iter().map(|id| history.subject(id)))
        .cause(first.cause)
        .during(whole)
        .costing(periods.iter().fold(Span::ZERO, |sum, period| sum + period.length()))
        .doubt_unless(size.hosts > 0)
        .cite(outages.iter().flat_map(|outage| &outage.steps).map(|step| step.moment));
    Some(verdict.details(Details::Outage { periods, waits: first.waits.clone() }))
}

/// The findings that follow from it say what each machine waited for.
fn who_waited(waits: &[Wait], machines: usize) -> Option<String> {
    waits.first()?;
    let stopped_by =
        |wait: &Wait| if let WaitGround::Stopped(component) = wait.ground { Some(component) } else { None };
    let stopped = BTreeSet::from_iter(waits.iter().filter_map(stopped_by).map(|component| component.name().to_owned()));
    let machines = count(machines, "machine");
    Some(if !stopped.is_empty() {
        format!("It stopped {}, and held up {machines}.", list_all(&Vec::from_iter(stopped)))
    } else if waits.iter().any(|wait| wait.ground == WaitGround::Errors) {
        format!("It held up {machines}.")
    } else {
        format!("{machines} waited meanwhile, which only the timing links to it.")
    })
}
