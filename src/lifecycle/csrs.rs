//! What became of each of a machine's CSRs.

use crate::identity::CsrOwner;
use crate::load::{Files, Objects};
use crate::model::{Basis, Component, Entry, Fact, FactKind as F, FileId, Moment};
use crate::parse::objects::{CsrKind, Machine};
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

/// A kubelet that still waits files anew every 15 minutes, and an approved successor is swept after an hour.
const ABANDONED_AFTER: Span = Span::minutes(65);
const CLUSTER_API_APPROVER: &str = "machine-approver-capi";

#[derive(Debug)]
pub(crate) struct CsrStory {
    pub(crate) name: String,
    pub(crate) kind: CsrKind,
    /// The Node name that it asks for.
    pub(crate) node: Option<String>,
    /// That it is this machine's is an inference.
    pub(crate) guessed: bool,
    pub(crate) has_object: bool,
    /// A client CSR that the Node filed with its previous certificate.
    pub(crate) is_client_renewal: bool,
    pub(crate) alt_names: Vec<String>,
    pub(crate) created: Moment,
    pub(crate) approved: Option<Moment>,
    pub(crate) denied: Option<Entry>,
    /// The approver's last refusal, preferring one that gives a cause.
    pub(crate) refusal: Option<Fact>,
}

impl CsrStory {
    pub(crate) fn is_abandoned(&self, now: Timestamp) -> bool {
        now.since(self.created.time()) > ABANDONED_AFTER
    }

    /// The object is there, and nobody has approved it.
    pub(crate) fn is_pending(&self) -> bool {
        self.has_object && self.approved.is_none()
    }
}

/// Some clusters run a second approver for Cluster API. Each refuses the CSRs of the other's Machines.
pub(super) struct Approvers {
    of_machine_api: Vec<FileId>,
    of_cluster_api: Vec<FileId>,
}

impl Approvers {
    pub(super) fn of(files: &Files) -> Self {
        let mut this = Self { of_machine_api: Vec::new(), of_cluster_api: Vec::new() };
        for (file, log) in files.logs().filter(|(_, log)| log.component == Some(Component::Approver)) {
            let is_second = log.pod.as_ref().is_some_and(|pod| pod.starts_with(CLUSTER_API_APPROVER));
            if is_second { &mut this.of_cluster_api } else { &mut this.of_machine_api }.push(file);
        }
        this
    }

    /// The logs of the approver that cannot see this Machine.
    pub(super) fn blind_to(&self, machine: Option<&Machine>) -> &[FileId] {
        let is_cluster_api = machine.is_some_and(|machine| machine.is_cluster_api);
        if is_cluster_api && !self.of_cluster_api.is_empty() { &self.of_machine_api } else { &self.of_cluster_api }
    }
}

/// `None` for a CSR that is not known to be a kubelet's. Refusals in the `blind` logs do not count.
pub(super) fn story_of(owner: &CsrOwner, objects: &Objects, facts: &[Fact], blind: &[FileId]) -> Option<CsrStory> {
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
    Some(CsrStory {
        name: owner.name.clone(),
        kind,
        node: owner.node.clone(),
        guessed: owner.guessed,
        has_object: object.is_some(),
        is_client_renewal: kind == CsrKind::Client && object.is_some_and(|csr| csr.from_node),
        alt_names: object.map(|csr| csr.alt_names.iter().cloned().collect()).unwrap_or_default(),
        created,
        approved: approval.map(stated).or(of(F::CsrSettled).next().map(deduced)),
        denied: of(F::CsrDeniedCondition).next().map(|fact| fact.entry),
        refusal: of(F::CsrRefused)
            .filter(|fact| !blind.contains(&fact.entry.file()))
            .max_by_key(|fact| fact.says.cause.is_some())
            .cloned(),
    })
}
