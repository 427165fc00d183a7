//! A machine that has joined: `node-not-linked`, `node-not-ready`, and CSRs that still wait.

use super::context::Context;
use super::controllers;
use super::csr::{self, PendingCsrs};
use super::stall::wait_since;
use crate::diagnose::situations::{Node, ProviderIds, Unready};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::parse::objects::CsrKind;
use crate::rules::Phrase;
use crate::text::clip;
use crate::time::Period;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

const LONGEST_CONDITION: usize = 200;

pub(super) fn troubles(context: &Context<'_>, subject: Subject<'_>) -> Vec<Verdict> {
    let mut verdicts = Vec::new();
    if subject.is_leaving() {
        return verdicts;
    }
    verdicts.extend(csr::overdue(subject, CsrKind::Client));
    verdicts.extend(not_linked(subject));
    match subject.state() {
        State::Ready => verdicts.extend(uninitialised(subject)),
        State::NotReady if subject.node().is_none() => verdicts.push(missing(subject)),
        State::NotReady => verdicts.extend(not_ready(subject)),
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
    let situation = Node::NotLinked { ids, blocks_serving_csr: PendingCsrs::of(subject, CsrKind::Serving).is_some() };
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

fn missing(subject: Subject<'_>) -> Verdict {
    Verdict::new(K::NodeNotReady, Severity::Error, Node::Missing)
        .about(subject)
        .doubt_unless(false)
        .cite(subject.latest().map(|(_, moment)| moment))
}

fn not_ready(subject: Subject<'_>) -> Option<Verdict> {
    let node = subject.node()?;
    let condition = subject.last(&[F::NotReadyCondition]);
    let since = condition.map(Clue::time).or(subject.at(M::NodeRegistered))?;
    let spell = Period { from: since, until: subject.history.now };
    let reason = condition.map_or("", Clue::detail);
    let why = if Phrase::NoNetworkPlugin.is_in(reason) {
        Unready::NoNetworkPlugin
    } else if node.uninitialized {
        Unready::Uninitialised
    } else if Phrase::KubeletSilent.is_in(reason) {
        Unready::KubeletSilent
    } else {
        Unready::Other
    };
    let is_updating = node.updating && spell.length() <= STALLS_AFTER;
    let quoted = (!reason.is_empty()).then(|| clip(reason.trim_end_matches('.'), LONGEST_CONDITION).into_owned());
    let severity = if is_updating { Severity::Info } else { Severity::Error };
    let verdict = Verdict::new(K::NodeNotReady, severity, Node::NotReady { condition: quoted, why, is_updating })
        .about(subject)
        .stage(M::NodeReady)
        .during(spell)
        .ongoing_if(true)
        .cite(subject.moment(M::NodeRegistered))
        .cite(condition);
    Some(verdict)
}
