//! A machine that has joined: `node-not-linked`, `node-not-ready`, and CSRs that still wait.

use std::net::IpAddr;

use super::context::Context;
use super::csr::{self, PendingCsrs};
use super::stall::wait_since;
use super::{controllers, unready};
use crate::diagnose::situations::{Addresses, Node, ProviderIds};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::parse::objects::CsrKind;
use crate::time::Period;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

pub(super) fn troubles(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    if subject.is_leaving() {
        return verdicts;
    }
    verdicts.extend(csr::overdue(subject, CsrKind::Client));
    verdicts.extend(not_linked(subject));
    match subject.state() {
        State::Ready => verdicts.extend(uninitialised(subject).or_else(|| under_pressure(subject))),
        State::NotReady if subject.node().is_none() => verdicts.push(missing(subject)),
        State::NotReady => verdicts.extend(unready::not_ready(subject)),
        _ => {}
    }
    if let Some(serving) = csr::overdue(subject, CsrKind::Serving) {
        if serving.cause.is_none() {
            verdicts.extend(controllers::to_blame(context, subject, M::ServingCsrApproved));
        }
        verdicts.push(serving);
    }
    verdicts
}

fn not_linked(subject: Subject<'_>) -> Option<Verdict> {
    let (machine, node) = (subject.machine()?, subject.node()?);
    let both_exist = subject.at(M::NodeRegistered).max(subject.at(M::Created))?;
    let wait = Period { from: both_exist, until: subject.history.now };
    if machine.node.is_some() || wait.length() <= STALLS_AFTER || subject.state() == State::Failed {
        return None;
    }
    let ids = match (&machine.provider_id, &node.provider_id) {
        (None, _) => ProviderIds::MachineHasNone,
        (_, None) => ProviderIds::NodeHasNone,
        (Some(machine), Some(node)) if machine.eq_ignore_ascii_case(node) => ProviderIds::Agree,
        (Some(machine), Some(node)) => ProviderIds::Differ { machine: machine.clone(), node: node.clone() },
    };
    // Without a provider id on both sides, the link is made by the internal IP address.
    let is_ip = |address: &&String| address.parse::<IpAddr>().is_ok();
    let addresses = match machine.addresses.iter().find(is_ip) {
        _ if ids == ProviderIds::Agree => Addresses::Irrelevant,
        None => Addresses::MachineHasNone,
        Some(_) if machine.addresses.iter().filter(is_ip).any(|own| node.addresses.contains(own)) => {
            Addresses::Irrelevant
        }
        Some(_) => Addresses::Differ,
    };
    let blocks_serving_csr = PendingCsrs::of(subject, CsrKind::Serving).is_some();
    let situation = Node::NotLinked { ids, addresses, blocks_serving_csr };
    let verdict = Verdict::new(K::NodeNotLinked, Severity::Error, situation).about(subject).during(wait);
    Some(verdict.cite(subject.moment(M::NodeRegistered)))
}

fn uninitialised(subject: Subject<'_>) -> Option<Verdict> {
    let wait = wait_since(subject, M::NodeRegistered)?;
    if !subject.node()?.uninitialized || wait.length() <= STALLS_AFTER {
        return None;
    }
    let verdict =
        Verdict::new(K::NodeNotReady, Severity::Error, Node::Uninitialised).about(subject).stage(M::NodeReady);
    Some(verdict.during(wait).cite(subject.moment(M::NodeRegistered)))
}

fn under_pressure(subject: Subject<'_>) -> Option<Verdict> {
    let condition = subject.last(&[F::PressureCondition])?;
    let verdict = Verdict::new(K::NodeNotReady, Severity::Warning, Node::UnderPressure(condition.detail().to_owned()))
        .about(subject)
        .cause(Cause::Pressure)
        .during(Period { from: condition.time(), until: subject.history.now })
        .ongoing_if(true)
        .cite([condition]);
    Some(verdict)
}

fn missing(subject: Subject<'_>) -> Verdict {
    Verdict::new(K::NodeNotReady, Severity::Error, Node::Missing)
        .about(subject)
        .doubt_unless(false)
        .cite(subject.latest().map(|(_, moment)| moment))
}
