//! A machine that has a Node: `node-not-linked`, `node-not-ready`, and a serving CSR that still waits.

use super::verdict::{Owner, SPAN, Verdict, controller_logs, oc_machine};
use super::{Context, controllers, csr};
use crate::lifecycle::{STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::parse::objects::CsrKind;
use crate::text::{clip, shell_quote};
use crate::vocab::{FindingKind as K, Milestone as M, Severity, State};

const CLOUD_CONTROLLERS: &str = "oc -n openshift-cloud-controller-manager get pods";

/// Most telling first, since only the first error stays one.
pub(super) fn troubles(context: &Context<'_>, s: Subject<'_>) -> Vec<Verdict> {
    if matches!(s.state(), State::Deleting | State::Deleted) {
        return Vec::new();
    }
    let overdue = |kind| {
        let waiting = csr::pending(s, kind);
        let first = waiting
            .first()
            .filter(|csr| csr.denied.is_some() || s.history.now.since(csr.created.time()) > STALLS_AFTER)?;
        let is_ready = s.state() == State::Ready;
        let superseded = is_ready && waiting.iter().all(|csr| csr.is_abandoned(s.history.now) && csr.denied.is_none());
        let has_certificate = s.story.csrs.iter().any(|other| other.kind == kind && other.approved.is_some());
        let harmless_so_far =
            is_ready && (has_certificate || superseded || kind == CsrKind::Client || !first.has_object);
        let verdict =
            csr::not_approved(s, &waiting, if harmless_so_far { Severity::Warning } else { Severity::Error })?;
        let remark = "The kubelet has not asked since, so a later CSR was probably approved and swept.";
        Some(verdict.and(superseded.then(|| remark.to_owned())).certain_if(!superseded))
    };
    let serving = overdue(CsrKind::Serving);
    let approver_down = serving
        .as_ref()
        .filter(|verdict| verdict.cause.is_none())
        .and_then(|_| controllers::to_blame(context, s, M::ServingCsrApproved));
    [overdue(CsrKind::Client), not_linked(context, s), not_ready(s), approver_down, serving]
        .into_iter()
        .flatten()
        .collect()
}

fn not_linked(context: &Context<'_>, s: Subject<'_>) -> Option<Verdict> {
    let (machine, node) = (s.machine()?, s.node()?);
    let waited = s.history.now.since(s.at(M::NodeRegistered).max(s.at(M::Created))?);
    if machine.node.is_some() || waited <= STALLS_AFTER || s.state() == State::Failed {
        return None;
    }
    let why = match (&machine.provider_id, &node.provider_id) {
        (Some(ours), Some(theirs)) if !ours.eq_ignore_ascii_case(theirs) => {
            format!("Their provider ids differ: {ours} and {theirs}.")
        }
        (None, _) => "The Machine has no provider id.".to_owned(),
        (_, None) => "The Node has no provider id.".to_owned(),
        _ => "Their provider ids agree, so the nodelink controller is not doing its work.".to_owned(),
    };
    let blocked = !csr::pending(s, CsrKind::Serving).is_empty();
    let summary = format!("The Node has existed for {SPAN}, and the Machine still has no nodeRef. {why}");
    let verdict = Verdict::new(K::NodeNotLinked, Severity::Error, Owner::MachineApi, summary)
        .about(s)
        .span(waited)
        .cite(s.entry(M::NodeRegistered));
    let verdict = verdict.and(blocked.then(|| "That is why its serving CSR is pending.".to_owned()));
    let outage =
        context.outages.iter().rfind(|outage| outage.component == "nodelink-controller" && outage.until.is_none());
    Some(
        verdict
            .and(outage.map(|outage| format!("{}.", outage.describe())))
            .step(controller_logs("nodelink-controller")),
    )
}

fn not_ready(s: Subject<'_>) -> Option<Verdict> {
    if s.state() == State::Ready && s.node()?.uninitialized {
        let waited = s.waited_since(M::NodeRegistered).filter(|&waited| waited > STALLS_AFTER)?;
        let summary = format!(
            "The Node reports Ready, but in {SPAN} the cloud controller manager has not initialised it, so it takes no pods."
        );
        let verdict =
            Verdict::new(K::NodeNotReady, Severity::Error, Owner::Cloud, summary).about(s).stage(M::NodeReady);
        return Some(verdict.span(waited).cite(s.entry(M::NodeRegistered)).step(CLOUD_CONTROLLERS));
    } else if s.state() != State::NotReady {
        return None;
    }
    let name = shell_quote(s.identity.node.as_deref().unwrap_or(s.name()));
    let Some(node) = s.node() else {
        let summary = "The Machine was linked to a Node, and that Node is not in the bundle: it was deleted, and the kubelet has not registered again.";
        let verdict = Verdict::new(K::NodeNotReady, Severity::Error, Owner::Node, summary).about(s).certain_if(false);
        return Some(
            verdict
                .cite(s.latest().map(|(_, moment)| moment.entry))
                .step(format!("oc get node {name}"))
                .step(oc_machine("describe", s)),
        );
    };
    let condition = s.last(&[F::NotReadyCondition]);
    let waited = s.history.now.since(condition.map(|fact| fact.time()).or(s.at(M::NodeRegistered))?);
    let reason = condition.map_or("", |fact| fact.detail());
    let (owner, hint, step) = match reason {
        _ if reason.contains("CNI") || reason.contains("NetworkPluginNotReady") => (
            Owner::Network,
            " Its network plugin has not started.",
            format!("oc get pods -A -o wide --field-selector spec.nodeName={name}"),
        ),
        _ if node.uninitialized => {
            (Owner::Cloud, " The cloud controller manager has not initialised it.", CLOUD_CONTROLLERS.to_owned())
        }
        _ if reason.contains("stopped posting") => (
            Owner::Node,
            " The host is down or cut off.",
            "Check the instance in the cloud, and collect its serial console".to_owned(),
        ),
        _ => (Owner::Node, "", format!("oc adm node-logs {name} -u kubelet")),
    };
    let expected = node.updating && waited <= STALLS_AFTER;
    let hint = if expected { " It is being updated, which includes a reboot." } else { hint };
    let quoted =
        if reason.is_empty() { String::new() } else { format!(": \"{}\"", clip(reason.trim_end_matches('.'), 200)) };
    let summary = format!("The Node has not been Ready for {SPAN}{quoted}.{hint}");
    let verdict =
        Verdict::new(K::NodeNotReady, if expected { Severity::Info } else { Severity::Error }, owner, summary)
            .about(s)
            .stage(M::NodeReady);
    Some(verdict.span(waited).cite(s.entry(M::NodeRegistered)).cite(condition).step(step))
}
