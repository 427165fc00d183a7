//! The errors with which clients show that they could not reach the API server or etcd.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::lifecycle::History;
use crate::model::{Fact, FactKind as F, FileId, MachineId};
use crate::rules::Phrase;
use crate::vocab::{Milestone as M, Source};

/// Where a client ran.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ClientHost<'a> {
    Machine(MachineId),
    /// The files hold no machine of this name.
    Named(&'a str),
    Unknown,
}

pub(super) struct ApiError<'a> {
    pub(super) fact: &'a Fact,
    pub(super) host: ClientHost<'a>,
    pub(super) is_of_etcd: bool,
}

/// In order of time. A lost lease counts as one.
pub(super) fn collect(history: &History) -> Vec<ApiError<'_>> {
    let pods = history.objects.pods();
    let node_of_pod: FxHashMap<&str, &str> =
        pods.filter_map(|(_, object, pod)| Some((&*object.name, pod.node.as_deref()?))).collect();
    let mut texts = history.texts.reader();
    let mut with_own_server: FxHashSet<FileId> = FxHashSet::default();
    let mut errors = Vec::new();
    for fact in history.facts.iter().filter(|fact| matches!(fact.kind(), F::ApiError | F::LeaseLost)) {
        let message = texts.message(&fact.entry);
        // A client of its own host's server fails whenever that one restarts.
        if Phrase::OwnServer.is_in(&message) {
            with_own_server.insert(fact.entry.file());
            continue;
        }
        let counts = match fact.kind() {
            F::LeaseLost => !with_own_server.contains(&fact.entry.file()),
            _ => Phrase::ApiUnavailable.is_in(&message),
        };
        let host = host_of(history, fact, &node_of_pod);
        // A kubelet cannot reach much before its Node is there.
        let is_too_early =
            matches!(host, ClientHost::Machine(id) if history.subject(id).at(M::NodeRegistered) > Some(fact.time()));
        if counts && !is_too_early {
            errors.push(ApiError { fact, host, is_of_etcd: Phrase::EtcdError.is_in(&message) });
        }
    }
    errors
}

fn host_of<'a>(history: &'a History, fact: &'a Fact, node_of_pod: &FxHashMap<&str, &'a str>) -> ClientHost<'a> {
    let (roster, file) = (&history.roster, fact.entry.file());
    let of_pod = history.files.log(file).and_then(|log| node_of_pod.get(log.pod.as_deref()?).copied());
    let name = fact.host.as_deref().or(of_pod);
    let machine = match name {
        None if fact.entry.source() != Source::Node => None,
        _ => roster.writer(file, name.unwrap_or_default().as_bytes(), fact.time()),
    };
    machine.map(ClientHost::Machine).or(name.map(ClientHost::Named)).unwrap_or(ClientHost::Unknown)
}
