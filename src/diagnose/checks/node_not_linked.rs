//! `node-not-linked`: the Node exists, and its Machine has no `nodeRef`.

use std::net::IpAddr;

use super::csr_not_approved::PendingCsrs;
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::model::{Component, Duty, Shown};
use crate::parse::objects::CsrKind;
use crate::time::Period;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

pub(super) fn check(subject: Subject<'_>) -> Option<Verdict> {
    let (machine, node) = (subject.machine()?, subject.node()?);
    let wait = Period { from: subject.at(M::NodeRegistered).max(subject.at(M::Created))?, until: subject.history.now };
    if !machine.node.is_absent() || wait.length() <= STALLS_AFTER || subject.state() == State::Failed {
        return None;
    }
    let ids_agree = machine
        .provider_id
        .known()
        .zip(node.provider_id.known())
        .is_some_and(|(own, other)| own.eq_ignore_ascii_case(other));
    let of_ids = match (&machine.provider_id, &node.provider_id) {
        _ if ids_agree => {
            let linker = subject.flavours().component_for(Duty::Link).map_or("its controller", Component::name);
            Some(format!("Their provider ids agree, so {linker} is not doing its work."))
        }
        (_, Shown::Absent) if node.uninitialized => {
            Some("The Node has no provider id, because no cloud controller manager has initialised it.".to_owned())
        }
        (Shown::Absent, _) => Some(format!("The {} has no provider id.", subject.noun())),
        (_, Shown::Absent) => Some("The Node has no provider id.".to_owned()),
        (Shown::Known(own), Shown::Known(other)) => Some(format!("Their provider ids differ: {own} and {other}.")),
        _ => None,
    };
    // Without a provider id on both sides, the Machine API's link is made by the internal IP address.
    let ips: Vec<&String> =
        machine.addresses.items().iter().filter(|address| address.parse::<IpAddr>().is_ok()).collect();
    let of_addresses = match ips.iter().any(|&own| node.addresses.items().contains(own)) {
        _ if ids_agree || !subject.flavours().has_config_server() || !machine.addresses.is_shown() => None,
        false if ips.is_empty() => Some("The Machine lists no internal IP address to link it by."),
        false if node.addresses.is_shown() => Some("They share no internal IP address to link them by."),
        _ => None,
    };
    let summary = format!("The Node has existed for {DURATION}, and the {} is still not linked to it.", subject.noun());
    let verdict = Verdict::new(K::NodeNotLinked, Severity::Error, summary)
        .and(of_ids)
        .and(of_addresses.map(str::to_owned))
        .and_if(PendingCsrs::of(subject, CsrKind::Serving).is_some(), "That is why its serving CSR is pending.")
        .advise(of_addresses.map(|_| Advice("compare-addresses")))
        .advise(if node.uninitialized { Advice("node-uninitialised") } else { Advice("node-not-linked") });
    Some(verdict.about(subject).during(wait).cite(subject.moment(M::NodeRegistered)))
}
