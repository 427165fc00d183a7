//! `csr-not-approved` and `csr-surplus`.

use super::innermost::quote;
use super::verdict::{Owner, SPAN, Verdict, controller_logs, oc_machine};
use super::{Context, controllers};
use crate::lifecycle::{CsrStory, History, STALLS_AFTER, Subject};
use crate::model::FactKind as F;
use crate::parse::objects::CsrKind;
use crate::text::{count, list_some, shell_quote};
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// The approver refuses a client CSR for good when it comes this long after its Machine.
const APPROVAL_WINDOW: Span = Span::hours(2);

/// The CSRs of a kind that came after the last approved one.
pub(super) fn pending(s: Subject<'_>, kind: CsrKind) -> Vec<&CsrStory> {
    let csrs: Vec<&CsrStory> =
        s.story.csrs.iter().filter(|csr| csr.kind == kind && csr.created.time() <= s.history.now).collect();
    let after = csrs.iter().rposition(|csr| csr.approved.is_some()).map_or(0, |at| at + 1);
    // A CSR known only from a log may have been approved by hand and collected since.
    let is_live = |csr: &&CsrStory| {
        csr.has_object
            || csr.refusal.as_ref().is_some_and(|fact| {
                !s.has_joined() || s.history.now.since(fact.time()) <= STALLS_AFTER && !s.history.holdings.csrs
            })
    };
    csrs.into_iter().skip(after).filter(is_live).collect()
}

/// The approver leaves a client CSR to a person whenever its Node exists.
fn name_is_taken(s: Subject<'_>, csr: &CsrStory) -> bool {
    csr.kind == CsrKind::Client && s.node().is_some() && s.at(M::NodeRegistered) < Some(csr.created.time())
}

fn cause_of(s: Subject<'_>, csr: &CsrStory) -> Option<Cause> {
    let machine = s.machine();
    let late = csr.kind == CsrKind::Client
        && machine.is_some()
        && s.at(M::Created).is_some_and(|created| csr.created.time().since(created) > APPROVAL_WINDOW);
    let halted = s.history.facts_of(F::CsrLimit).any(|fact| fact.time() >= csr.created.time());
    let unlinked = csr.kind == CsrKind::Serving && machine.is_some_and(|machine| machine.node.is_none());
    let foreign_name = csr.kind == CsrKind::Serving
        && machine.is_some_and(|machine| {
            csr.alt_names.iter().any(|name| !machine.addresses.iter().any(|own| own.eq_ignore_ascii_case(name)))
        });
    // "No target machine" is said of every serving CSR for a while, so the object has the last word.
    let logged = csr
        .refusal
        .as_ref()
        .and_then(|fact| fact.says.cause)
        .filter(|&cause| cause != Cause::NotLinked || machine.is_none());
    match () {
        () if csr.denied.is_some() => Some(Cause::Denied),
        () if halted => Some(Cause::PendingLimit),
        // Without Machines the approver refuses everything, and a person must approve.
        () if !s.identity.is_machine && !s.history.holdings.machines => None,
        () if name_is_taken(s, csr) => None,
        () if csr.guessed => Some(Cause::NameMismatch),
        () => logged
            .or(late.then_some(Cause::TooLate))
            .or(unlinked.then_some(Cause::NotLinked))
            .or(foreign_name.then_some(Cause::NameMismatch)),
    }
}

/// `pending` is not empty, oldest first.
pub(super) fn not_approved(s: Subject<'_>, pending: &[&CsrStory], severity: Severity) -> Option<Verdict> {
    let (first, last) = (*pending.first()?, *pending.last()?);
    let cause = pending.iter().rev().find_map(|csr| cause_of(s, csr));
    let node = first.node.as_deref().unwrap_or("its Node");
    let (owner, why) = match cause {
        Some(Cause::Denied) => (Owner::Administrator, "Someone denied it; the approver never does.".to_owned()),
        Some(Cause::PendingLimit) => (Owner::Administrator, "The approver is ignoring all CSRs, because too many are pending.".to_owned()),
        Some(Cause::TooLate) => (Owner::Host, "It came more than two hours after the Machine, so only a person can approve it. This is not clock skew: ask why the boot was so late.".to_owned()),
        Some(Cause::NotLinked) => (Owner::MachineApi, "The approver is waiting for the Machine to be linked to its Node.".to_owned()),
        Some(_) if first.guessed => (Owner::Administrator, format!("It asks for the name {node}, which no Machine has; this is the only Machine waiting, so it is probably this host under another name (check DHCP and DNS).")),
        Some(_) if first.kind == CsrKind::Client => (Owner::Administrator, format!("No Machine has the InternalDNS name {node}.")),
        Some(_) => (Owner::MachineApi, "It asks for a name or address that is not among the Machine's.".to_owned()),
        None if name_is_taken(s, first) && s.machine().is_some_and(|machine| machine.node.is_none()) => (Owner::Administrator, format!("An older Node named {node} already exists, and the approver refuses until that is deleted.")),
        None if name_is_taken(s, first) => (Owner::Administrator, "Its Node already exists, so a person must approve it. The kubelet's certificate probably expired while the host was off or cut off.".to_owned()),
        None if !s.identity.is_machine => (Owner::Administrator, "The host has no Machine, so a person must approve it.".to_owned()),
        None => (Owner::MachineApi, match &last.refusal {
            Some(refusal) => format!("The approver says: \"{}\".", quote(s, refusal)),
            None => "The approver's log gives no reason.".to_owned(),
        }),
    };
    let opening = if cause == Some(Cause::Denied) { "has been without approval" } else { "has been pending" };
    let summary = format!("The {} CSR {opening} for {SPAN}. {why}", first.kind.word());
    let stage = if first.kind == CsrKind::Client { M::ClientCsrApproved } else { M::ServingCsrApproved };
    let limit = s.history.facts_of(F::CsrLimit).next_back().filter(|_| cause == Some(Cause::PendingLimit));
    let verdict = Verdict::new(K::CsrNotApproved, severity, owner, summary)
        .about(s)
        .cause(cause)
        .stage(stage)
        .span(s.waited_until().since(first.created.time()));
    let verdict = verdict
        .certain_if(!first.guessed && last.has_object)
        .cite([first.created.entry])
        .cite(pending.iter().rev().find_map(|csr| csr.refusal.as_ref()));
    let verdict = verdict.cite(pending.iter().find_map(|csr| csr.denied)).cite(limit);
    Some(match cause {
        Some(Cause::Denied) => verdict
            .step("Find out who denied it from the API audit log, then restart the kubelet so that it asks again"),
        Some(Cause::PendingLimit) => verdict.step("Delete the stale pending CSRs that `oc get csr` lists"),
        _ => verdict
            .step(format!("If the host is yours: oc adm certificate approve {}", shell_quote(&last.name)))
            .step(controller_logs("machine-approver-controller")),
    })
}

/// A machine with a CSR and no Node.
pub(super) fn client_stuck(context: &Context<'_>, s: Subject<'_>) -> Option<Verdict> {
    let waiting = pending(s, CsrKind::Client);
    if let Some(first) = waiting.first() {
        let is_final = waiting
            .iter()
            .any(|csr| matches!(cause_of(s, csr), Some(Cause::Denied | Cause::TooLate | Cause::PendingLimit)));
        let severity = s.stall().or(is_final.then(|| s.lasting_fault()))?;
        return controllers::to_blame(context, s, M::ClientCsrApproved)
            .filter(|_| first.refusal.is_none())
            .or_else(|| not_approved(s, &waiting, severity));
    }
    let severity = s.stall()?;
    let Some(approved) = s.entry(M::ClientCsrApproved) else {
        let summary = format!(
            "The approver saw a CSR from this host {SPAN} ago, and these files do not show what became of it. There is no Node."
        );
        let verdict = Verdict::new(K::EvidenceGap, severity, Owner::Administrator, summary)
            .about(s)
            .stage(M::ClientCsrApproved)
            .certain_if(false);
        return Some(
            verdict
                .span(s.waited_since(M::ClientCsrCreated))
                .cite(s.entry(M::ClientCsrCreated))
                .step("oc get csr -o yaml"),
        );
    };
    let summary = format!("The client CSR was approved {SPAN} ago, and the kubelet has not registered a Node.");
    let verdict = Verdict::new(K::SlowStage, severity, Owner::Node, summary)
        .about(s)
        .stage(M::NodeRegistered)
        .span(s.waited_since(M::ClientCsrApproved));
    let verdict = verdict.certain_if(s.history.holdings.nodes && !s.history.holdings.damaged).cite([approved]);
    Some(
        verdict
            .step("Collect the host's kubelet journal, and give it to machline as another PATH")
            .step(oc_machine("describe", s)),
    )
}

/// Approved CSRs that repeat one approved shortly before. One filed while the other still waited is a retry.
fn extras(s: Subject<'_>) -> Vec<&CsrStory> {
    const RENEWS_AFTER: Span = Span::hours(6);
    let approved: Vec<&CsrStory> =
        s.story.csrs.iter().filter(|csr| csr.has_object && csr.approved.is_some() && !csr.is_client_renewal).collect();
    if !s.identity.is_machine && s.node().is_none() && s.state() == State::Unknown {
        return approved;
    }
    let repeats = |csr: &CsrStory, earlier: &CsrStory| {
        let was_retry = csr.created.time().since(earlier.created.time()) >= STALLS_AFTER
            && earlier.approved.is_some_and(|at| at.time() > csr.created.time());
        earlier.kind == csr.kind && !was_retry && csr.created.time().since(earlier.created.time()) < RENEWS_AFTER
    };
    (0..approved.len())
        .filter(|&at| approved[..at].iter().rev().take(4).any(|earlier| repeats(approved[at], earlier)))
        .map(|at| approved[at])
        .collect()
}

pub(super) fn surplus(history: &History) -> Option<Verdict> {
    let hit: Vec<(Subject<'_>, Vec<&CsrStory>)> =
        history.subjects().map(|s| (s, extras(s))).filter(|(_, extras)| !extras.is_empty()).collect();
    let extras: Vec<&CsrStory> = hit.iter().flat_map(|(_, extras)| extras.iter().copied()).collect();
    let nodes = history.subjects().filter(|s| s.node().is_some()).count();
    if extras.len() < 2 || nodes == 0 {
        return None;
    }
    let approved =
        history.subjects().flat_map(|s| &s.story.csrs).filter(|csr| csr.has_object && csr.approved.is_some()).count();
    let only_serving = extras.iter().all(|csr| csr.kind == CsrKind::Serving);
    let why = if only_serving {
        "All are serving CSRs, which a kubelet files again when its addresses change."
    } else {
        "A second client CSR means that a host lost its certificate, or that two hosts share a name."
    };
    let names: Vec<&str> = extras.iter().map(|csr| &*csr.name).collect();
    let summary = format!(
        "{} have {approved} approved CSRs, {} more than joining and renewals explain ({}). {why}",
        count(nodes, "Node"),
        extras.len(),
        list_some(&names, 3)
    );
    let any_broken = history.subjects().any(|s| matches!(s.state(), State::Stalled | State::Failed));
    let severity = if only_serving && !any_broken { Severity::Info } else { Severity::Warning };
    let verdict = Verdict::new(K::CsrSurplus, severity, Owner::Node, summary).about_all(hit.iter().map(|(s, _)| *s));
    Some(
        verdict
            .cite(extras.iter().map(|csr| csr.created.entry))
            .step("Compare the names and addresses in the repeated CSRs: oc get csr -o yaml"),
    )
}
