//! What became of each of a machine's CSRs.

use super::{History, Moment};
use crate::model::{Entry, Fact, FactKind};
use crate::parse::objects::{Body, CsrKind};
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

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
    /// A kubelet that still waits files anew every 15 minutes, and an approved successor is swept after an hour.
    pub(crate) fn is_abandoned(&self, now: Timestamp) -> bool {
        now.since(self.created.time()) > Span::minutes(65)
    }
}

pub(super) fn tell(history: &mut History) {
    for owner in &history.roster.csrs {
        let (Some(id), Some(kind)) = (owner.machine, owner.kind) else { continue };
        let facts = || owner.facts.iter().map(|&index| &history.facts[index]);
        let of = |kind| facts().filter(move |fact| fact.kind() == kind);
        let moment = |fact: &Fact, inferred: bool| Moment { entry: fact.entry, inferred: inferred || owner.guessed };
        let created = of(FactKind::CsrCreated)
            .next()
            .map(|fact| moment(fact, false))
            .or_else(|| Some(moment(facts().next()?, true)));
        let Some(created) = created.filter(|moment| Some(moment.time()) >= history.stories[id.index()].reborn) else {
            continue;
        };
        let stated = of(FactKind::CsrApprovedCondition)
            .chain(of(FactKind::CsrApproved).filter(|fact| fact.entry.source() != Source::Node));
        let approved = stated.chain(of(FactKind::CsrApproved)).next().map(|fact| moment(fact, false));
        let object = owner
            .object
            .and_then(|index| if let Body::Csr(csr) = &history.objects[index].object.body { Some(csr) } else { None });
        history.stories[id.index()].csrs.push(CsrStory {
            name: owner.name.clone(),
            kind,
            node: owner.node.clone(),
            guessed: owner.guessed,
            has_object: object.is_some(),
            is_client_renewal: kind == CsrKind::Client && object.is_some_and(|csr| csr.from_node),
            alt_names: object.iter().flat_map(|csr| csr.alt_names.iter().cloned()).collect(),
            created,
            approved: approved.or_else(|| Some(moment(of(FactKind::CsrSettled).next()?, true))),
            denied: of(FactKind::CsrDeniedCondition).next().map(|fact| fact.entry),
            refusal: of(FactKind::CsrRefused).max_by_key(|fact| fact.says.cause.is_some()).cloned(),
        });
    }
}
