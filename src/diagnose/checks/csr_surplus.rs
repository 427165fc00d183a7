//! `csr-surplus`: more approved CSRs than joining and renewals explain.

use super::{Context, NAMES_SHOWN};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{CsrStatus, STALLS_AFTER, Subject};
use crate::parse::objects::CsrKind;
use crate::text::{count, for_count, list_some};
use crate::time::Span;
use crate::vocab::{FindingKind as K, Severity, State};

/// No certificate is renewed sooner.
const RENEWS_AFTER: Span = Span::hours(6);
/// A repeat is looked for among this many earlier CSRs.
const LOOK_BACK: usize = 4;
/// A single extra CSR is ordinary.
const FEWEST_EXTRAS: usize = 2;

pub(super) fn check(context: &Context<'_>) -> Vec<Verdict> {
    let subjects = || context.history.subjects();
    let extras: Vec<&CsrStatus> = subjects().flat_map(extras_of).collect();
    let nodes = subjects().filter(|subject| subject.node().is_some()).count();
    if extras.len() < FEWEST_EXTRAS || nodes == 0 {
        return Vec::new();
    }
    let are_all_serving = extras.iter().all(|csr| csr.kind == CsrKind::Serving);
    let any_is_broken = subjects().any(|subject| matches!(subject.state(), State::Stalled | State::Failed));
    let summary = format!(
        "{} {} {} approved CSRs, {} more than joining and renewals explain ({}).",
        count(nodes, "Node"),
        for_count(nodes, "has", "have"),
        subjects().flat_map(|subject| subject.csrs()).filter(|csr| is_approved_object(csr)).count(),
        extras.len(),
        list_some(&Vec::from_iter(extras.iter().map(|csr| &csr.name)), NAMES_SHOWN)
    );
    let verdict = Verdict::new(
        K::CsrSurplus,
        if are_all_serving && !any_is_broken { Severity::Info } else { Severity::Warning },
        summary,
    )
    .and_if(are_all_serving, "All are serving CSRs, which a kubelet files again when its addresses change.")
    .and_if(
        !are_all_serving,
        "A second client CSR means that a host lost its certificate, or that two hosts share a name.",
    )
    .about_all(subjects().filter(|&subject| !extras_of(subject).is_empty()));
    vec![verdict.cite(extras.iter().map(|csr| csr.created))]
}

fn is_approved_object(csr: &CsrStatus) -> bool {
    csr.has_object && csr.approved.is_some()
}

fn extras_of(subject: Subject<'_>) -> Vec<&CsrStatus> {
    let approved: Vec<&CsrStatus> =
        subject.csrs().iter().filter(|csr| is_approved_object(csr) && !csr.is_client_renewal).collect();
    if !subject.identity.is_machine && subject.lacks_node() && subject.state() == State::Unknown {
        return approved;
    }
    let is_extra =
        |&at: &usize| approved[at.saturating_sub(LOOK_BACK)..at].iter().any(|earlier| repeats(approved[at], earlier));
    (0..approved.len()).filter(is_extra).map(|at| approved[at]).collect()
}

/// One that was filed while the other had long been waiting is a retry, and no repeat.
fn repeats(csr: &CsrStatus, earlier: &CsrStatus) -> bool {
    let gap = csr.created.time().since(earlier.created.time());
    let was_retry =
        gap >= STALLS_AFTER && earlier.approved.is_some_and(|approval| approval.time() > csr.created.time());
    earlier.kind == csr.kind && gap < RENEWS_AFTER && !was_retry
}
