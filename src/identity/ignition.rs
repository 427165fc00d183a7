//! Whose the Machine Config Server's lines are, when the address in them is no machine's.

use rustc_hash::FxHashSet;

use super::boots::{BootWindow, boot_windows};
use super::guesses::Guesses;
use super::roster::Roster;
use crate::load::Loaded;
use crate::model::{Entry, Fact, FactKind as F, MachineId, Platform, Whose};
use crate::time::{Span, Timestamp};

/// How long the server may work on a request before it logs the failure.
const SERVER_TIMEOUT: Span = Span::seconds(65);
/// A failure this soon after a request is plainly that request's.
const AT_ONCE: Span = Span::seconds(1);
/// Ignition asks again this soon after a failure.
const RETRIES_WITHIN: Span = Span::seconds(30);
/// Events last this long. An older request may be that of a host that joined and was removed.
const REMEMBERED: Span = Span::hours(3);
const CONTROL_PLANE_POOL: &str = "master";

struct Request<'a> {
    fact: &'a Fact,
    /// The machine whose address it came from.
    sender: Option<MachineId>,
}

fn requests<'a>(roster: &Roster, facts: &'a [Fact]) -> Vec<Request<'a>> {
    let requests = facts.iter().filter(|fact| fact.kind() == F::IgnitionRequest);
    requests.map(|fact| Request { fact, sender: roster.subject(fact) }).collect()
}

/// The boots of the machines that no request's address names.
fn unmatched_boots(roster: &Roster, facts: &[Fact], requests: &[Request<'_>]) -> Vec<BootWindow> {
    let senders: FxHashSet<MachineId> = requests.iter().filter_map(|request| request.sender).collect();
    let mut boots = boot_windows(roster, facts);
    boots.retain(|boot| !senders.contains(&boot.machine));
    boots
}

/// Without Machines, a host that never filed a CSR is known only by the address that asked for a config.
pub(super) fn add_hosts_by_address(roster: &mut Roster, loaded: &Loaded) {
    let has_machines = roster.machines.iter().any(|machine| machine.is_machine);
    let has_nodes = roster.machines.iter().any(|machine| machine.node_object.is_some());
    if has_machines || !has_nodes {
        return;
    }
    let requests = requests(roster, &loaded.facts);
    // A host that joined under another address, or through a load balancer, may have made any earlier request.
    let claimed_until = unmatched_boots(roster, &loaded.facts, &requests).iter().map(|boot| boot.period.until).max();
    let last_entry = loaded.lifecycle.entries.last().map(Entry::time);
    let now = loaded.dating.gathered.or(last_entry).unwrap_or(Timestamp::EPOCH);
    for Request { fact, .. } in requests {
        let is_unclaimed = Some(fact.time()) > claimed_until && now.since(fact.time()) <= REMEMBERED;
        // Asked anew, since an earlier request may just have added the host.
        if is_unclaimed
            && roster.subject(fact).is_none()
            && let Some(address) = &fact.says.address
        {
            roster.add_host_at(address, fact.detail());
        }
    }
}

/// Gives each request from an unknown address, and each failure, every machine whose it could be.
pub(super) fn guess_requests(roster: &Roster, facts: &[Fact], guesses: &mut Guesses) {
    let requests = requests(roster, facts);
    let is_behind_balancer = roster.platform.as_ref().is_some_and(Platform::hides_client_addresses)
        || requests.iter().all(|request| request.sender.is_none());
    let mut boots = unmatched_boots(roster, facts, &requests);
    if !is_behind_balancer {
        // The server sees real addresses, so a machine whose address is known would have been recognised.
        boots.retain(|boot| roster.get(boot.machine).addresses.is_empty());
    }
    for Request { fact, .. } in requests.iter().filter(|request| request.sender.is_none()) {
        let fits = |boot: &&BootWindow| {
            boot.period.contains(fact.time())
                && roster.get(boot.machine).is_control_plane() == (fact.detail() == CONTROL_PLANE_POOL)
        };
        let candidates = boots.iter().filter(fits).map(|boot| boot.machine).collect();
        guesses.by_entry.insert(fact.entry.key(), Whose::OneOf(candidates));
    }
    for rejection in facts.iter().filter(|fact| fact.kind() == F::IgnitionRejected && roster.subject(fact).is_none()) {
        let booting = boots.iter().filter(|boot| boot.period.contains(rejection.time()));
        guesses.by_entry.insert(rejection.entry.key(), Whose::OneOf(booting.map(|boot| boot.machine).collect()));
    }
    for failure in facts.iter().filter(|fact| fact.kind() == F::IgnitionServeError && fact.says.address.is_none()) {
        let whose = whose_failure(failure, &requests, guesses);
        guesses.by_entry.insert(failure.entry.key(), whose);
    }
}

/// A failure is that of a request that the same server got shortly before.
fn whose_failure(failure: &Fact, requests: &[Request<'_>], guesses: &Guesses) -> Whose {
    let (earlier, later) = requests.split_at(requests.partition_point(|request| request.fact.entry < failure.entry));
    let mut candidates: Vec<MachineId> = Vec::new();
    let mut all_are_senders = true;
    for request in earlier.iter().rev() {
        let age = failure.time().since(request.fact.time());
        if age > SERVER_TIMEOUT {
            break;
        }
        if request.fact.entry.file() != failure.entry.file() {
            continue;
        }
        candidates.extend(request.sender);
        candidates.extend(guesses.candidates(&request.fact.entry));
        all_are_senders &= request.sender.is_some();
        if age < AT_ONCE {
            break;
        }
    }
    candidates.sort_unstable();
    candidates.dedup();

    // A host that got its answer does not ask again.
    let soon_after = later.iter().take_while(|request| request.fact.time().since(failure.time()) <= RETRIES_WITHIN);
    let asked_again: Vec<MachineId> = soon_after.filter_map(|request| request.sender).collect();
    if candidates.iter().any(|id| asked_again.contains(id)) {
        candidates.retain(|id| asked_again.contains(id));
    }
    match candidates[..] {
        [only] if all_are_senders => Whose::Sure(only),
        _ => Whose::OneOf(candidates),
    }
}
