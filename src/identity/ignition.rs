//! Whose the Machine Config Server's lines are, when the address in them is no machine's.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Guesses;
use super::queues::{BootWindow, Queues, boot_windows};
use super::roster::Roster;
use crate::load::Loaded;
use crate::model::{Entry, Fact, FactKind as F, FileId, MOST_CANDIDATES, MachineId, Platform, Queue, Whose};
use crate::time::{Period, Span, Timestamp};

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
    let queues = queues(roster, facts, &requests);
    for Request { fact, .. } in requests.iter().filter(|request| request.sender.is_none()) {
        guesses.by_entry.insert(fact.entry.key(), queues.at(queue_of_request(fact), fact.time()));
    }
    for rejection in facts.iter().filter(|fact| fact.kind() == F::IgnitionRejected && roster.subject(fact).is_none()) {
        guesses.by_entry.insert(rejection.entry.key(), queues.at(Queue::Booting, rejection.time()));
    }
    let served = Served::of(&requests);
    for failure in facts.iter().filter(|fact| fact.kind() == F::IgnitionServeError && fact.says.address.is_none()) {
        let whose = served.whose_failure(failure, guesses).unwrap_or_else(|| queues.at(Queue::Asking, failure.time()));
        guesses.by_entry.insert(failure.entry.key(), whose);
    }
    guesses.queues = Arc::new(queues);
}

pub(crate) fn queue_of_request(request: &Fact) -> Queue {
    if request.detail() == CONTROL_PLANE_POOL { Queue::ControlPlane } else { Queue::Workers }
}

fn queues(roster: &Roster, facts: &[Fact], requests: &[Request<'_>]) -> Queues {
    let is_behind_balancer = roster.platform.as_ref().is_some_and(Platform::hides_client_addresses)
        || requests.iter().all(|request| request.sender.is_none());
    let mut boots = unmatched_boots(roster, facts, requests);
    if !is_behind_balancer {
        // The server sees real addresses, so a machine whose address is known would have been recognised.
        boots.retain(|boot| roster.get(boot.machine).addresses.is_empty());
    }
    let mut asking: FxHashMap<MachineId, Period> = FxHashMap::default();
    for request in requests {
        let Some(sender) = request.sender else { continue };
        let time = request.fact.time();
        asking.entry(sender).or_insert(Period::at(time)).until = time + SERVER_TIMEOUT;
    }
    let asking = asking.into_iter().map(|(machine, period)| BootWindow { machine, period });
    let is_control_plane = |boot: &BootWindow| roster.get(boot.machine).is_control_plane();

    let mut queues = Queues::default();
    queues.fill(Queue::ControlPlane, boots.iter().copied().filter(is_control_plane));
    queues.fill(Queue::Workers, boots.iter().copied().filter(|boot| !is_control_plane(boot)));
    queues.fill(Queue::Booting, boots.iter().copied());
    queues.fill(Queue::Asking, boots.iter().copied().chain(asking));
    queues
}

/// The requests, in order, by the server that got them and by who sent them.
#[derive(Default)]
struct Served<'a> {
    by_server: FxHashMap<FileId, Vec<&'a Request<'a>>>,
    by_sender: FxHashMap<MachineId, Vec<Entry>>,
}

impl<'a> Served<'a> {
    fn of(requests: &'a [Request<'a>]) -> Self {
        let mut served = Self::default();
        for request in requests {
            served.by_server.entry(request.fact.entry.file()).or_default().push(request);
            if let Some(sender) = request.sender {
                served.by_sender.entry(sender).or_default().push(request.fact.entry);
            }
        }
        served
    }

    /// A failure is that of a request that the same server got shortly before. `None` if too many hosts made those.
    fn whose_failure(&self, failure: &Fact, guesses: &Guesses) -> Option<Whose> {
        let requests = self.by_server.get(&failure.entry.file()).map_or(&[][..], Vec::as_slice);
        let earlier = &requests[..requests.partition_point(|request| request.fact.entry < failure.entry)];
        let mut candidates: Vec<MachineId> = Vec::new();
        let mut all_are_senders = true;
        for request in earlier.iter().rev() {
            let age = failure.time().since(request.fact.time());
            if age > SERVER_TIMEOUT {
                break;
            }
            let guess = guesses.about(&request.fact.entry);
            candidates.extend(request.sender);
            candidates.extend(guess.map_or(&[][..], Whose::candidates));
            candidates.sort_unstable();
            candidates.dedup();
            if candidates.len() > MOST_CANDIDATES || matches!(guess, Some(Whose::AnyOf(_))) {
                return None;
            }
            all_are_senders &= request.sender.is_some();
            if age < AT_ONCE {
                break;
            }
        }
        // A host that got its answer does not ask again.
        let asks_again = |id: &MachineId| self.asks_soon_after(*id, &failure.entry);
        if candidates.iter().any(asks_again) {
            candidates.retain(asks_again);
        }
        Some(match candidates[..] {
            [only] if all_are_senders => Whose::Sure(only),
            _ => Whose::OneOf(candidates),
        })
    }

    fn asks_soon_after(&self, machine: MachineId, failure: &Entry) -> bool {
        let Some(own) = self.by_sender.get(&machine) else { return false };
        let next = own.get(own.partition_point(|request| request < failure));
        next.is_some_and(|request| request.time().since(failure.time()) <= RETRIES_WITHIN)
    }
}
