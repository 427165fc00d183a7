//! `csr-not-approved`, and a client CSR that no Node followed.

use super::context::Context;
use super::controllers;
use super::stall::{lasting_severity, stall_severity, wait_from, wait_since};
use crate::diagnose::quote::quote;
use crate::diagnose::situations::{Aside, Csr, Gap, Refusal};
use crate::diagnose::verdict::Verdict;
use crate::lifecycle::{Clue, CsrStory, STALLS_AFTER, Subject};
use crate::model::{Component, Fact, FactKind as F, Moment};
use crate::parse::objects::CsrKind;
use crate::rules::Phrase;
use crate::time::Span;
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// The approver refuses a client CSR for good when it comes this long after its Machine.
const APPROVAL_WINDOW: Span = Span::hours(2);
/// And also when it comes this long before.
const EARLIEST: Span = Span::seconds(10);

/// The CSRs of one kind that came after the last approved one, and still wait.
pub(super) struct PendingCsrs<'a> {
    subject: Subject<'a>,
    oldest: &'a CsrStory,
    newest: &'a CsrStory,
    all: Vec<&'a CsrStory>,
}

impl<'a> PendingCsrs<'a> {
    pub(super) fn of(subject: Subject<'a>, kind: CsrKind) -> Option<Self> {
        let mut all = Vec::new();
        for csr in subject.csrs().iter().filter(|csr| csr.kind == kind && csr.created.time() <= subject.history.now) {
            if csr.approved.is_some() {
                all.clear();
            } else if still_waits(subject, csr) {
                all.push(csr);
            }
        }
        Some(Self { subject, oldest: all.first()?, newest: all.last()?, all })
    }

    pub(super) fn newest_moment(&self) -> Moment {
        self.newest.created
    }

    /// The newest CSR with a cause gives it.
    fn cause(&self) -> Option<Cause> {
        self.all.iter().rev().find_map(|csr| cause_of(self.subject, csr))
    }

    /// Waiting longer will not help.
    fn is_hopeless(&self) -> bool {
        let is_final = |cause| matches!(cause, Cause::Denied | Cause::TooLate | Cause::PendingLimit);
        self.all.iter().filter_map(|csr| cause_of(self.subject, csr)).any(is_final)
    }

    fn refusal(&self) -> Refusal {
        let Self { subject, oldest, newest, .. } = *self;
        let node = oldest.node.clone().unwrap_or_else(|| "its Node".to_owned());
        let is_unlinked = subject.machine().is_some_and(|machine| machine.node.is_none());
        match self.cause() {
            Some(Cause::Denied) => Refusal::Denied,
            Some(Cause::PendingLimit) => Refusal::TooManyPending,
            Some(Cause::TooLate) => Refusal::TooLate,
            None if came_too_early(subject, newest) => Refusal::TooEarly,
            Some(Cause::NotLinked) => Refusal::NotLinked,
            Some(_) if oldest.guessed => Refusal::ProbablyRenamed { node },
            Some(_) if oldest.kind == CsrKind::Client => Refusal::UnknownName { node },
            Some(_) => Refusal::ForeignAltName,
            None if name_is_taken(subject, oldest) && is_unlinked => Refusal::OlderNodeExists { node },
            None if name_is_taken(subject, oldest) => Refusal::OwnNodeExists,
            None if !subject.identity.is_machine => Refusal::NoMachine,
            None => match &newest.refusal {
                Some(refusal) => self.in_approvers_words(refusal),
                None => Refusal::Unexplained { has_log: subject.history.has_log_of(Component::Approver) },
            },
        }
    }

    fn in_approvers_words(&self, refusal: &Fact) -> Refusal {
        let words = quote(self.subject, Clue::of(refusal));
        let is_linked = self.subject.machine().is_some_and(|machine| machine.node.is_some());
        if refusal.says.cause != Some(Cause::NotLinked) || !is_linked {
            return Refusal::Quoted(words);
        }
        match self.subject.first(&[F::NodeLinked]).map(|link| link.time().since(refusal.time())) {
            Some(early_by) if early_by < Span::ZERO => Refusal::Quoted(words),
            early_by => Refusal::BeforeLink { words, early_by },
        }
    }

    fn verdict(&self, severity: Severity, is_superseded: bool) -> Verdict {
        let Self { subject, oldest, newest, .. } = *self;
        let cause = self.cause();
        let situation = Csr::Pending {
            kind: oldest.kind,
            refusal: self.refusal(),
            is_superseded,
            newest: Aside(newest.name.clone()),
        };
        let limit = subject.history.facts_of(F::CsrLimit).next_back().filter(|_| cause == Some(Cause::PendingLimit));
        Verdict::new(K::CsrNotApproved, severity, situation)
            .about(subject)
            .cause(cause)
            .stage(if oldest.kind == CsrKind::Client { M::ClientCsrApproved } else { M::ServingCsrApproved })
            .during(wait_from(subject, oldest.created.time()))
            .ongoing_if(!subject.is_leaving() && !is_superseded)
            .doubt_unless(newest.has_object && !is_superseded)
            .cite([oldest.created])
            .cite(self.all.iter().rev().find_map(|csr| csr.refusal.as_ref()))
            .cite(self.all.iter().find_map(|csr| csr.denied).map(Moment::stated))
            .cite(limit)
            .show(subject.first(&[F::NodeLinked]).filter(|_| oldest.kind == CsrKind::Serving))
    }
}

/// A CSR known only from a log may have been approved by hand and collected since.
fn still_waits(subject: Subject<'_>, csr: &CsrStory) -> bool {
    if csr.has_object {
        return true;
    }
    let Some(refusal) = &csr.refusal else { return false };
    let was_refused_lately = subject.history.now.since(refusal.time()) <= STALLS_AFTER;
    !subject.has_joined() || (was_refused_lately && !subject.history.holdings.csrs)
}

/// The approver leaves a client CSR to a person whenever its Node exists.
fn name_is_taken(subject: Subject<'_>, csr: &CsrStory) -> bool {
    csr.kind == CsrKind::Client && subject.node().is_some() && subject.at(M::NodeRegistered) < Some(csr.created.time())
}

/// By the times in the approver's refusal, else by the objects'.
fn came_too_early(subject: Subject<'_>, csr: &CsrStory) -> bool {
    let message = csr.refusal.as_ref().map(|refusal| subject.history.texts.message(&refusal.entry)).unwrap_or_default();
    if let (Some(filed), Some(opens)) =
        (Phrase::CsrFiledAt.capture(&message), Phrase::ApprovalOpensAt.capture(&message))
    {
        // Both are written alike, with the year first.
        return filed < opens;
    }
    let is_before_machine = subject.at(M::Created).is_some_and(|created| csr.created.time() + EARLIEST < created);
    csr.kind == CsrKind::Client && csr.has_object && subject.machine().is_some() && is_before_machine
}

fn cause_of(subject: Subject<'_>, csr: &CsrStory) -> Option<Cause> {
    if csr.denied.is_some() {
        return Some(Cause::Denied);
    }
    if subject.history.facts_of(F::CsrLimit).any(|halt| halt.time() >= csr.created.time()) {
        return Some(Cause::PendingLimit);
    }
    // Without Machines the approver refuses everything, and a person must approve.
    let logged = csr.refusal.as_ref().and_then(|refusal| refusal.says.cause);
    let has_no_machines =
        !subject.identity.is_machine && !subject.history.holdings.machines && logged != Some(Cause::TooLate);
    if has_no_machines || name_is_taken(subject, csr) || came_too_early(subject, csr) {
        return None;
    }
    if csr.guessed {
        return Some(Cause::NameMismatch);
    }
    let Some(machine) = subject.machine() else { return logged };
    // Every serving CSR is refused as not linked for a while, so the object has the last word on that.
    if logged.is_some_and(|cause| cause != Cause::NotLinked) {
        return logged;
    }
    let is_own =
        |name: &String| machine.addresses.iter().any(|own| own.trim_end_matches('.').eq_ignore_ascii_case(name));
    let is_late = subject.at(M::Created).is_some_and(|created| csr.created.time().since(created) > APPROVAL_WINDOW);
    match csr.kind {
        CsrKind::Client if is_late => Some(Cause::TooLate),
        CsrKind::Serving if machine.node.is_none() => Some(Cause::NotLinked),
        CsrKind::Serving if !csr.alt_names.iter().all(is_own) => Some(Cause::NameMismatch),
        _ => None,
    }
}

/// A CSR of a machine that has joined, once it has waited too long.
pub(super) fn overdue(subject: Subject<'_>, kind: CsrKind) -> Option<Verdict> {
    let (pending, now) = (PendingCsrs::of(subject, kind)?, subject.history.now);
    if pending.oldest.denied.is_none() && now.since(pending.oldest.created.time()) <= STALLS_AFTER {
        return None;
    }
    if subject.state() != State::Ready {
        return Some(pending.verdict(Severity::Error, false));
    }
    let is_superseded = pending.all.iter().all(|csr| csr.is_abandoned(now) && csr.denied.is_none());
    let has_certificate = subject.csrs().iter().any(|other| other.kind == kind && other.approved.is_some());
    let is_harmless_so_far = has_certificate || is_superseded || kind == CsrKind::Client || !pending.oldest.has_object;
    Some(pending.verdict(if is_harmless_so_far { Severity::Warning } else { Severity::Error }, is_superseded))
}

/// A machine with a CSR and no Node.
pub(super) fn client_stuck(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let Some(pending) = PendingCsrs::of(subject, CsrKind::Client) else { return no_node_followed(subject) };
    let severity = match stall_severity(subject) {
        Some(severity) => severity,
        None if pending.is_hopeless() => lasting_severity(subject),
        None => return None,
    };
    if pending.oldest.refusal.is_none()
        && let Some(approver_down) = controllers::to_blame(context, subject, M::ClientCsrApproved)
    {
        return Some(approver_down);
    }
    Some(pending.verdict(severity, false))
}

fn no_node_followed(subject: Subject<'_>) -> Option<Verdict> {
    let severity = stall_severity(subject)?;
    let verdict = match subject.moment(M::ClientCsrApproved) {
        Some(approval) => Verdict::new(K::SlowStage, severity, Csr::ApprovedWithoutNode)
            .stage(M::NodeRegistered)
            .during(wait_from(subject, approval.time()))
            .doubt_unless(subject.history.holdings.has_all_nodes())
            .cite([approval]),
        None => Verdict::new(K::EvidenceGap, severity, Gap::CsrOutcomeUnknown)
            .stage(M::ClientCsrApproved)
            .during(wait_since(subject, M::ClientCsrCreated))
            .doubt_unless(false)
            .cite(subject.moment(M::ClientCsrCreated)),
    };
    Some(verdict.about(subject))
}
