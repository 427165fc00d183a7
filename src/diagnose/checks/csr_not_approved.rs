//! `csr-not-approved`: a CSR that still waits. Also an approved one that no Node followed.

use super::{Context, NAMES_SHOWN, controller_restarted, lasting_severity, stall_severity};
use crate::diagnose::advice::Advice;
use crate::diagnose::verdict::{DURATION, Verdict};
use crate::lifecycle::{CsrStatus, History, MachineFact, STALLS_AFTER, Subject};
use crate::model::{Duty, Fact, FactKind as F};
use crate::parse::objects::CsrKind;
use crate::rules::Phrase;
use crate::text::{count, for_count, list_some};
use crate::time::{Period, Span};
use crate::vocab::{Cause, FindingKind as K, Milestone as M, Severity, State};

/// The approver refuses a client CSR for good when it comes this long after its Machine.
const APPROVAL_WINDOW: Span = Span::hours(2);
/// And also when it comes this long before.
const EARLIEST: Span = Span::seconds(10);
const FOR_A_PERSON: Advice = Advice("csr-for-a-person");
const FOR_THE_APPROVER: Advice = Advice("csr-for-the-approver");

/// The CSRs of one kind that came after the last approved one, and still wait.
pub(super) struct PendingCsrs<'a> {
    subject: Subject<'a>,
    oldest: &'a CsrStatus,
    pub(super) newest: &'a CsrStatus,
    all: Vec<&'a CsrStatus>,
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

    /// Newest first.
    fn causes(&self) -> impl Iterator<Item = Cause> {
        self.all.iter().rev().filter_map(|csr| cause_of(self.subject, csr))
    }

    /// Why they have not been approved, and who can change that. `None` where only the approver's own words tell.
    fn reason(&self, cause: Option<Cause>) -> Option<(String, Advice)> {
        let Self { subject, oldest, newest, .. } = *self;
        let node = oldest.node.as_deref().unwrap_or("its Node");
        let (sentence, owner) = match cause {
            Some(Cause::Denied) => ("Someone denied it; the approver never does.", FOR_A_PERSON),
            Some(Cause::PendingLimit) => {
                ("The approver is ignoring all CSRs, because too many are pending.", FOR_A_PERSON)
            }
            Some(Cause::TooLate) => (
                "It came more than two hours after the Machine, so only a person can approve it. \
                 This is not clock skew: ask why the boot was so late.",
                Advice("csr-of-late-host"),
            ),
            None if came_too_early(subject, newest) => (
                "It was filed before its Machine was made, so the approver refuses it. \
                 A kubelet that is still running files another within 15 minutes.",
                FOR_A_PERSON,
            ),
            Some(Cause::NotLinked) => {
                ("The approver is waiting for the Machine to be linked to its Node.", FOR_THE_APPROVER)
            }
            Some(_) if oldest.guessed => (
                &*format!(
                    "It asks for the name {node}, which no Machine has; this is the only Machine waiting, \
                     so it is probably this host under another name (check DHCP and DNS)."
                ),
                FOR_A_PERSON,
            ),
            Some(_) if oldest.kind == CsrKind::Client => {
                (&*format!("No Machine has the InternalDNS name {node}."), FOR_A_PERSON)
            }
            Some(_) => ("It asks for a name or address that is not among the Machine's.", FOR_THE_APPROVER),
            None if name_is_taken(subject, oldest) && subject.is_unlinked() => (
                &*format!("An older Node named {node} already exists, and the approver refuses until that is deleted."),
                FOR_A_PERSON,
            ),
            None if name_is_taken(subject, oldest) => (
                "Its Node already exists, so a person must approve it. \
                 The kubelet's certificate probably expired while the host was off or cut off.",
                FOR_A_PERSON,
            ),
            None if !subject.identity.is_machine && newest.refusal.is_some() && oldest.kind == CsrKind::Serving => {
                return None;
            }
            None if !subject.identity.is_machine => {
                ("The host has no Machine, so a person must approve it.", FOR_A_PERSON)
            }
            None if newest.refusal.is_some() => return None,
            None if subject.history.coverage.has_log_for(Duty::ApproveClientCsr) => {
                ("The approver's log gives no reason.", FOR_THE_APPROVER)
            }
            None => ("The approver's log, which would say why, is not in these files.", FOR_THE_APPROVER),
        };
        Some((sentence.to_owned(), owner))
    }

    fn quote_refusal(&self, refusal: &Fact) -> String {
        let words = self.subject.quote(MachineFact::of(refusal));
        let is_linked = self.subject.machine().is_some_and(|machine| machine.node.is_known());
        let early_by = self.subject.first(&[F::NodeLinked]).map(|link| link.time().since(refusal.time()));
        if refusal.says.cause != Some(Cause::NotLinked) || !is_linked || early_by.is_some_and(|gap| gap < Span::ZERO) {
            return format!("The approver says: \"{words}\".");
        }
        let gap = early_by.map(|gap| format!("{gap} ")).unwrap_or_default();
        format!(
            "The approver said \"{words}\" {gap}before the Machine was linked to its Node, and has not tried since."
        )
    }

    /// `is_superseded`: the kubelet has stopped asking.
    fn verdict(&self, severity: Severity, is_superseded: bool) -> Verdict {
        let Self { subject, oldest, newest, .. } = *self;
        let cause = self.causes().next();
        let (reason, owner) = self.reason(cause).unzip();
        let state = if cause == Some(Cause::Denied) { "has been without approval" } else { "has been pending" };
        // Only a person can approve this one.
        let name = if cause == Some(Cause::TooLate) { format!(" {}", newest.name) } else { String::new() };
        Verdict::new(
            K::CsrNotApproved,
            severity,
            format!("The {} CSR{name} {state} for {DURATION}.", oldest.kind.word()),
        )
        .quoting_source_if(reason.is_none())
        .and(reason.or_else(|| Some(self.quote_refusal(newest.refusal.as_ref()?))))
        .and_if(is_superseded, "The kubelet has not asked since, so a later CSR was probably approved and swept.")
        .advise(owner.unwrap_or(FOR_THE_APPROVER))
        .advise(Advice("csr-not-approved"))
        .with("csr", &newest.name)
        .about(subject)
        .cause(cause)
        .stage(if oldest.kind == CsrKind::Client { M::ClientCsrApproved } else { M::ServingCsrApproved })
        .during(subject.wait_from(oldest.created.time()))
        .ongoing_if(!subject.is_leaving() && !is_superseded)
        .doubt_unless(newest.has_object && !is_superseded)
        .cite([oldest.created])
        .cite(self.all.iter().rev().find_map(|csr| csr.refusal.as_ref()))
        .cite(self.all.iter().find_map(|csr| csr.denied))
        .cite(subject.history.facts_of(F::CsrLimit).next_back().filter(|_| cause == Some(Cause::PendingLimit)))
        .show(subject.first(&[F::NodeLinked]).filter(|_| oldest.kind == CsrKind::Serving))
    }
}

/// A CSR known only from a log may have been approved by hand and collected since.
fn still_waits(subject: Subject<'_>, csr: &CsrStatus) -> bool {
    let history = subject.history;
    let is_current = |refusal: &Fact| history.now.since(refusal.time()) <= STALLS_AFTER && !history.coverage.csrs.any();
    let refusal = csr.refusal.as_ref().filter(|_| !csr.is_past_refusal);
    csr.has_object || refusal.is_some_and(|refusal| !subject.has_joined() || is_current(refusal))
}

/// The approver leaves a client CSR to a person whenever its Node exists.
fn name_is_taken(subject: Subject<'_>, csr: &CsrStatus) -> bool {
    csr.kind == CsrKind::Client && subject.node().is_some() && subject.at(M::NodeRegistered) < Some(csr.created.time())
}

/// By the times in the approver's refusal, else by the objects'.
fn came_too_early(subject: Subject<'_>, csr: &CsrStatus) -> bool {
    let message = csr.refusal.as_ref().map(|refusal| subject.history.texts.message(&refusal.entry)).unwrap_or_default();
    if let Some((filed, opens)) = Phrase::CsrFiledAt.capture(&message).zip(Phrase::ApprovalOpensAt.capture(&message)) {
        // Both are written alike, with the year first.
        return filed < opens;
    }
    let is_before_machine = subject.at(M::Created).is_some_and(|created| csr.created.time() + EARLIEST < created);
    csr.kind == CsrKind::Client && csr.has_object && subject.machine().is_some() && is_before_machine
}

fn cause_of(subject: Subject<'_>, csr: &CsrStatus) -> Option<Cause> {
    if csr.denied.is_some() {
        return Some(Cause::Denied);
    }
    if subject.history.facts_of(F::CsrLimit).next_back().is_some_and(|halt| halt.time() >= csr.created.time()) {
        return Some(Cause::PendingLimit);
    }
    // Without Machines the approver refuses everything, and a person must approve.
    let logged = csr.refusal.as_ref().and_then(|refusal| refusal.says.cause);
    let has_no_machines =
        !subject.identity.is_machine && !subject.history.coverage.machines.any() && logged != Some(Cause::TooLate);
    if has_no_machines || name_is_taken(subject, csr) || came_too_early(subject, csr) {
        return None;
    }
    if csr.guessed {
        return Some(Cause::NameMismatch);
    }
    // Every serving CSR is refused as not linked for a while, so the object has the last word on that.
    let Some(machine) = subject.machine().filter(|_| logged.is_none_or(|cause| cause == Cause::NotLinked)) else {
        return logged;
    };
    let is_own = |name: &String| {
        machine.addresses.items().iter().any(|own| own.trim_end_matches('.').eq_ignore_ascii_case(name))
    };
    let is_late = subject.at(M::Created).is_some_and(|created| csr.created.time().since(created) > APPROVAL_WINDOW);
    match csr.kind {
        CsrKind::Client if is_late => Some(Cause::TooLate),
        CsrKind::Serving if machine.node.is_absent() => Some(Cause::NotLinked),
        CsrKind::Serving if machine.addresses.is_shown() && !csr.alt_names.iter().all(is_own) => {
            Some(Cause::NameMismatch)
        }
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
        // That the Node is not Ready is the error, and its finding names a client CSR that would mend it.
        let is_told = subject.state() == State::NotReady && subject.node().is_some_and(|node| node.is_silent);
        return Some(pending.verdict(if is_told { Severity::Warning } else { Severity::Error }, false));
    }
    let is_superseded = pending.all.iter().all(|csr| csr.is_abandoned(now) && csr.denied.is_none());
    let has_certificate = subject.csrs().iter().any(|other| other.kind == kind && other.approved.is_some());
    let is_harmless_so_far = has_certificate || is_superseded || kind == CsrKind::Client || !pending.oldest.has_object;
    Some(pending.verdict(if is_harmless_so_far { Severity::Warning } else { Severity::Error }, is_superseded))
}

/// A machine with a CSR and no Node.
pub(super) fn before_node(context: &Context<'_>, subject: Subject<'_>) -> Option<Verdict> {
    let Some(pending) = PendingCsrs::of(subject, CsrKind::Client) else {
        // Only a Node files a serving CSR, though the files do not show it.
        let of_unseen_node = overdue(subject, CsrKind::Serving).filter(|_| !subject.history.coverage.nodes.any());
        return of_unseen_node.or_else(|| no_node_followed(subject));
    };
    let is_hopeless =
        pending.causes().any(|cause| matches!(cause, Cause::Denied | Cause::TooLate | Cause::PendingLimit));
    let severity = stall_severity(subject).or(is_hopeless.then(|| lasting_severity(subject)))?;
    let approver_down = pending
        .oldest
        .refusal
        .is_none()
        .then(|| controller_restarted::to_blame(context, subject, M::ClientCsrApproved));
    approver_down.flatten().or_else(|| Some(pending.verdict(severity, false)))
}

fn no_node_followed(subject: Subject<'_>) -> Option<Verdict> {
    let severity = stall_severity(subject)?;
    let is_unissued = subject.history.coverage.shows_certificates
        && subject.csrs().iter().all(|csr| csr.has_object && !csr.is_issued);
    let (verdict, since) = if is_unissued && subject.at(M::ClientCsrApproved).is_some() {
        let summary = format!("The client CSR was approved {DURATION} ago, and no certificate has been issued for it.");
        let verdict = Verdict::new(K::CsrNotApproved, severity, summary).advise(Advice("csr-not-issued"));
        (verdict.stage(M::NodeRegistered), M::ClientCsrApproved)
    } else if subject.at(M::ClientCsrApproved).is_some() {
        let summary = format!("The client CSR was approved {DURATION} ago, and the kubelet has not registered a Node.");
        let verdict = Verdict::new(K::SlowStage, severity, summary).advise(Advice("no-node-followed"));
        (verdict.stage(M::NodeRegistered).doubt_unless(subject.lacks_node()), M::ClientCsrApproved)
    } else {
        let summary = format!(
            "The approver saw a CSR from this host {DURATION} ago, and these files do not show what became of it. There is no Node."
        );
        let verdict = Verdict::new(K::EvidenceGap, severity, summary).advise(Advice("csr-outcome-unknown"));
        (verdict.stage(M::ClientCsrApproved).doubt_unless(false), M::ClientCsrCreated)
    };
    Some(verdict.about(subject).during(subject.wait_since(since)).cite(subject.moment(since)))
}

/// A table does not say which Node a client CSR is for.
pub(super) fn of_unknown_nodes(context: &Context<'_>) -> Vec<Verdict> {
    pending_of_unknown_nodes(context.history).into_iter().chain(denied_of_unknown_nodes(context.history)).collect()
}

fn denied_of_unknown_nodes(history: &History) -> Option<Verdict> {
    let denials =
        history.facts_of(F::CsrDeniedCondition).filter(|denial| history.links(&denial.entry).listed.is_empty());
    let is_of_kubelet = |denial: &&Fact| denial.object.and_then(|id| history.objects.csr(id)?.kind).is_some();
    let denial = denials.rev().find(is_of_kubelet)?;
    let summary = format!(
        "Someone denied the CSR {}. These files do not say which Node it was for.",
        denial.says.csr.as_deref()?
    );
    let verdict = Verdict::new(K::CsrNotApproved, Severity::Warning, summary)
        .advise(FOR_A_PERSON)
        .advise(Advice("csr-not-approved"));
    Some(verdict.cause(Cause::Denied).stage(M::ClientCsrApproved).ongoing_if(true).cite([denial]))
}

fn pending_of_unknown_nodes(history: &History) -> Option<Verdict> {
    let pending = history.nameless_csrs();
    let names: Vec<&str> = pending.iter().filter_map(|fact| fact.says.csr.as_deref()).collect();
    let (oldest, &newest) = (pending.first()?, names.last()?);
    let wait = Period { from: oldest.time(), until: history.now };
    let (csrs, are) = (count(names.len(), "client CSR"), for_count(names.len(), "is", "are"));
    let summary = format!("{csrs} {are} pending, for up to {DURATION} ({}).", list_some(&names, NAMES_SHOWN));
    let verdict = Verdict::new(
        K::CsrNotApproved,
        if wait.length() > STALLS_AFTER { Severity::Error } else { Severity::Info },
        summary,
    )
    .and("These files do not say which Nodes they are for.".to_owned())
    .advise(Advice("csr-of-unknown-node"))
    .with("csr", newest);
    Some(verdict.stage(M::ClientCsrApproved).during(wait).ongoing_if(true).cite(pending.iter().copied()))
}
