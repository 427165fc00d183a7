//! What can be added to any verdict: a lead where it has no cause, and what the address in its error means.

use std::collections::BTreeSet;

use super::complaints::{Complaint, Complaints, complains, last_of_component};
use super::situations::{Aside, Remark};
use super::verdict::{Verdict, VerdictId, Verdicts};
use crate::lifecycle::{History, Subject};
use crate::model::{Component, Entry};
use crate::parse::objects::VipRole;
use crate::rules::Phrase;
use crate::time::Span;
use crate::vocab::{FindingKind as K, Milestone as M, Severity, Source, Via};

/// The kinds that say where a machine stands still, and may not know why.
const STALLS: [K; 9] = [
    K::SlowStage,
    K::IgnitionNotReached,
    K::SilentAfterIgnition,
    K::CsrNotApproved,
    K::NodeNotLinked,
    K::NodeNotReady,
    K::DrainBlocked,
    K::TeardownBlocked,
    K::EvidenceGap,
];
/// What a machine was told just before a wait began may be why it began.
const JUST_BEFORE: Span = Span::seconds(5);
/// A lead is compared with this many of the entries that are cited before it.
const MOST_COMPARED: usize = 50;
/// The API's address serves the API and the Machine Config Server, and nothing else.
const API_PORTS: [&str; 3] = ["6443", "22623", "22624"];

/// For each verdict.
pub(super) struct Remarks(Vec<Vec<Remark>>);

impl Remarks {
    pub(super) fn on(history: &History, verdicts: &Verdicts) -> Self {
        let wanting: Vec<VerdictId> = verdicts.ids().filter(|&id| wants_lead(history, &verdicts[id])).collect();
        let complaints = Complaints::about(history, wanting.iter().map(|&id| verdicts[id].machines[0]));
        // What another finding shows is no news.
        let cited: BTreeSet<Entry> = verdicts.ids().flat_map(|id| verdicts[id].evidence()).copied().collect();
        let mut all = Vec::new();
        for id in verdicts.ids() {
            let verdict = &verdicts[id];
            let lead =
                if wanting.binary_search(&id).is_ok() { lead(history, &complaints, verdict, &cited) } else { None };
            let mut quoted = verdict.evidence().iter().copied().chain(lead.as_ref().and_then(Remark::entry));
            let on_address = quoted.find_map(|entry| on_dialled_address(history, verdict, entry));
            all.push(lead.into_iter().chain(on_address).collect());
        }
        Self(all)
    }

    pub(super) fn of(&self, id: VerdictId) -> &[Remark] {
        &self.0[id.index()]
    }
}

/// It is about one machine, has no cause, and quotes no error of its own.
fn wants_lead(history: &History, verdict: &Verdict) -> bool {
    if verdict.severity == Severity::Info || verdict.cause.is_some() || verdict.machines.len() != 1 {
        return false;
    }
    if !STALLS.contains(&verdict.kind) || verdict.situation.is_finished_stage() || verdict.situation.quotes_witness() {
        return false;
    }
    let mut texts = history.texts.reader();
    // That a Node is not Ready is the question, and no answer.
    verdict.kind == K::NodeNotReady || !verdict.evidence().iter().any(|entry| complains(entry, &mut texts))
}

fn lead(history: &History, complaints: &Complaints<'_>, verdict: &Verdict, cited: &BTreeSet<Entry>) -> Option<Remark> {
    let (subject, period) = (history.subject(*verdict.machines.first()?), verdict.period()?);
    let until = if verdict.lasts() { history.now } else { period.until };
    let own = complaints.last(subject.id, period.from - JUST_BEFORE, until, cited);
    let own = own.filter(|complaint| !is_quoted_in(history, cited, subject, complaint));
    let is_about_machine = own.is_some();
    let by_controller = || last_of_component(history, controller_awaited(subject, verdict)?, period.from);
    let complaint = own.or_else(|| by_controller().filter(|_| verdict.lasts()))?;
    let speaker = match complaint.entry.source() {
        Source::Object => "its status".to_owned(),
        Source::Event => "an Event".to_owned(),
        Source::Cloud => "the cloud's record".to_owned(),
        _ => history.texts.component(&complaint.entry).to_owned(),
    };
    Some(Remark::Lead { quote: complaint.quote, speaker, is_about_machine, entry: Aside(complaint.entry) })
}

/// Another finding cites an earlier repeat of it.
fn is_quoted_in(history: &History, cited: &BTreeSet<Entry>, subject: Subject<'_>, complaint: &Complaint) -> bool {
    let is_about_it = |entry: &&Entry| history.links(entry).has(subject.id);
    let mut nearest = cited.range(..complaint.entry).rev().take(MOST_COMPARED).filter(is_about_it);
    nearest.any(|entry| history.texts.message(entry).contains(&complaint.quote))
}

fn controller_awaited(subject: Subject<'_>, verdict: &Verdict) -> Option<Component> {
    let own = if subject.is_cluster_api() { Component::ClusterApi } else { Component::MachineController };
    match verdict.stage {
        _ if verdict.kind == K::NodeNotLinked => Some(Component::NodeLink),
        Some(M::InstanceRequested | M::InstanceCreated | M::DrainFinished | M::InstanceTerminated) => Some(own),
        Some(M::ClientCsrApproved | M::ServingCsrApproved) => Some(Component::Approver),
        Some(M::IgnitionRequested) => Some(Component::ConfigServer),
        _ => None,
    }
}

/// Compares an address that could not be reached with those that the cluster knows as its own.
fn on_dialled_address(history: &History, verdict: &Verdict, entry: Entry) -> Option<Remark> {
    if verdict.severity == Severity::Info {
        return None;
    }
    let message = history.texts.message(&entry);
    if Phrase::NoNameServer.is_in(&message) {
        return Some(Remark::NoNameServer);
    }
    let (address, port) = Phrase::DialledAddress.capture(&message)?.rsplit_once(':')?;
    let address = address.trim_matches(['[', ']']).to_owned();
    let is_for_the_api = API_PORTS.contains(&port);
    let mut vips = history.objects.infrastructure().into_iter().flat_map(|infrastructure| &infrastructure.vips);
    match vips.find(|vip| vip.address == address).map(|vip| vip.role) {
        Some(VipRole::Api) if is_for_the_api => return Some(Remark::DialsApi { address }),
        Some(role) if is_for_the_api || verdict.kind != K::NodeNotReady => {
            return Some(Remark::DialsOwnVip { address, role });
        }
        _ => {}
    }
    // The cloud is never one of the cluster's machines.
    let is_of_cloud = matches!(verdict.kind, K::CloudUnreachable | K::CreateFailed | K::TeardownBlocked);
    let mut links = history.links(&entry).listed.iter().filter(|link| link.via == Via::Address);
    let holder = links.find(|link| history.roster.get(link.machine).addresses.contains(&address))?;
    is_of_cloud.then(|| Remark::DialsMachine { machine: history.roster.get(holder.machine).name.clone(), address })
}
