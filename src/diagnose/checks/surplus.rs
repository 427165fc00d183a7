//! `csr-surplus`: more approved CSRs than joining and renewals explain.

use super::context::Context;
use crate::diagnose::situations::Csr;
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{CsrStory, STALLS_AFTER, Subject};
use crate::parse::objects::CsrKind;
use crate::time::Span;
use crate::vocab::{FindingKind as K, Severity, State};

/// No certificate is renewed sooner.
const RENEWS_AFTER: Span = Span::hours(6);
/// A repeat is looked for among this many earlier CSRs.
const LOOK_BACK: usize = 4;
/// A single extra CSR is ordinary.
const FEWEST_EXTRAS: usize = 2;

pub(super) fn csrs(context: &Context<'_>) -> Vec<Verdict> {
    let history = context.history;
    let (mut subjects, mut extras) = (Vec::new(), Vec::new());
    for subject in history.subjects() {
        let own = extras_of(subject);
        if !own.is_empty() {
            subjects.push(subject);
            extras.extend(own);
        }
    }
    let nodes = history.subjects().filter(|subject| subject.node().is_some()).count();
    if extras.len() < FEWEST_EXTRAS || nodes == 0 {
        return Vec::new();
    }
    let are_all_serving = extras.iter().all(|csr| csr.kind == CsrKind::Serving);
    let any_is_broken = history.subjects().any(|subject| matches!(subject.state(), State::Stalled | State::Failed));
    let severity = if are_all_serving && !any_is_broken { Severity::Info } else { Severity::Warning };
    let situation = Csr::Surplus {
        nodes,
        approved: history.subjects().flat_map(Subject::csrs).filter(|csr| is_approved_object(csr)).count(),
        extras: extras.iter().map(|csr| csr.name.clone()).collect(),
        are_all_serving,
    };
    vec![
        Verdict::new(K::CsrSurplus, severity, situation).about_all(subjects).cite(extras.iter().map(|csr| csr.created)),
    ]
}

fn is_approved_object(csr: &CsrStory) -> bool {
    csr.has_object && csr.approved.is_some()
}

fn extras_of(subject: Subject<'_>) -> Vec<&CsrStory> {
    let approved: Vec<&CsrStory> =
        subject.csrs().iter().filter(|csr| is_approved_object(csr) && !csr.is_client_renewal).collect();
    let is_nobody = !subject.identity.is_machine && subject.node().is_none() && subject.state() == State::Unknown;
    if is_nobody {
        return approved;
    }
    let mut extras = Vec::new();
    for (at, &csr) in approved.iter().enumerate() {
        if approved[at.saturating_sub(LOOK_BACK)..at].iter().any(|earlier| repeats(csr, earlier)) {
            extras.push(csr);
        }
    }
    extras
}

/// One that was filed while the other had long been waiting is a retry, and no repeat.
fn repeats(csr: &CsrStory, earlier: &CsrStory) -> bool {
    let gap = csr.created.time().since(earlier.created.time());
    let was_retry =
        gap >= STALLS_AFTER && earlier.approved.is_some_and(|approval| approval.time() > csr.created.time());
    earlier.kind == csr.kind && gap < RENEWS_AFTER && !was_retry
}
