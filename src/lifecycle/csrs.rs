//! What became of each of a machine's CSRs.

use crate::identity::CsrOwner;
use crate::load::{Files, Objects};
use crate::model::{Basis, Duty, Entry, Fact, FactKind as F, FileId, Flavour, Moment};
use crate::parse::objects::CsrKind;
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

/// A kubelet that still waits files anew every 15 minutes, and an approved successor is swept after an hour.
const ABANDONED_AFTER: Span = Span::minutes(65);

#[derive(Debug)]
pub(crate) struct CsrStatus {
    pub(crate) name: String,
    pub(crate) kind: CsrKind,
    /// The Node name that it asks for.
    pub(crate) node: Option<String>,
    /// That it is this machine's is an inference.
    pub(crate) guessed: bool,
    pub(crate) has_object: bool,
    pub(crate) is_issued: bool,
    /// A client CSR that the Node filed with its previous certificate.
    pub(crate) is_client_renewal: bool,
    pub(crate) alt_names: Vec<String>,
    pub(crate) created: Moment,
    pub(crate) approved: Option<Moment>,
    pub(crate) denied: Option<Entry>,
    /// The approver's last refusal, preferring one that gives a cause.
    pub(crate) refusal: Option<Fact>,
    /// The approver has looked at it since, and refused no more. Old releases log nothing else for an approved one.
    pub(crate) is_past_refusal: bool,
}

impl CsrStatus {
    pub(crate) fn is_abandoned(&self, now: Timestamp) -> bool {
        now.since(self.created.time()) > ABANDONED_AFTER
    }

    /// The object is there, and nobody has approved it.
    pub(crate) fn is_pending(&self) -> bool {
        self.has_object && self.approved.is_none()
    }
}

/// The logs of the approvers. Where a second flavour runs its own, each refuses the CSRs of the other's Machines.
pub(super) struct Approvers(Vec<(FileId, Flavour)>);

impl Approvers {
    pub(super) fn of(files: &Files) -> Self {
        let flavour_of =
            |pod: &str| Flavour::all().find(|flavour| flavour.approver_pod().is_some_and(|own| pod.starts_with(own)));
        let logs = files.logs().filter(|(_, log)| log.is_by(Duty::ApproveClientCsr));
        Self(logs.map(|(file, log)| (file, log.pod.as_deref().and_then(flavour_of).unwrap_or_default())).collect())
    }

    /// The logs of those that cannot see a Machine of this flavour.
    pub(super) fn blind_to(&self, flavour: Flavour) -> Vec<FileId> {
        let own = if self.0.iter().any(|&(_, other)| other == flavour) { flavour } else { Flavour::default() };
        self.0.iter().filter(|&&(_, other)| other != own).map(|&(file, _)| file).collect()
    }
}

/// `None` for a CSR that is not known to be a kubelet's. Refusals in the `blind` logs do not count.
pub(super) fn status_of(owner: &CsrOwner, objects: &Objects, facts: &[Fact], blind: &[FileId]) -> Option<CsrStatus> {
    let kind = owner.kind?;
    let facts = owner.facts.iter().map(|id| &facts[id.index()]);
    let of = |kind| facts.clone().filter(move |fact| fact.kind() == kind);
    let moment = |basis| move |fact: &Fact| Moment::new(fact.entry, if owner.guessed { Basis::Guessed } else { basis });
    let (stated, deduced) = (moment(Basis::Stated), moment(Basis::Deduced));

    let created = of(F::CsrCreated).next().map(stated).or(facts.clone().next().map(deduced))?;
    // The kubelet hears of an approval last.
    let by_approver = of(F::CsrApproved).find(|fact| fact.entry.source() != Source::Node);
    let approval = of(F::CsrApprovedCondition).next().or(by_approver).or(of(F::CsrApproved).next());
    let object = owner.object.and_then(|id| objects.csr(id));
    let last_refused = of(F::CsrRefused).map(Fact::time).max();
    // The log may end in the middle of the last look.
    let is_past_refusal = of(F::CsrSeen).filter(|look| Some(look.time()) > last_refused).nth(1).is_some();
    Some(CsrStatus {
        name: owner.name.clone(),
        kind,
        node: owner.node.clone(),
        guessed: owner.guessed,
        has_object: object.is_some(),
        is_issued: object.is_some_and(|csr| csr.is_issued),
        is_client_renewal: kind == CsrKind::Client && object.is_some_and(|csr| csr.from_node),
        alt_names: object.map(|csr| csr.alt_names.iter().cloned().collect()).unwrap_or_default(),
        created,
        approved: approval.map(stated).or(of(F::CsrSettled).next().map(deduced)),
        denied: of(F::CsrDeniedCondition).next().map(|fact| fact.entry),
        refusal: of(F::CsrRefused)
            .filter(|fact| !blind.contains(&fact.entry.file()))
            .max_by_key(|fact| fact.says.cause.is_some())
            .cloned(),
        is_past_refusal,
    })
}
