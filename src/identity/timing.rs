//! Inferences from time alone, for entries that name no machine.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Roster;
use crate::load::Loaded;
use crate::model::{Entry, Fact, FactKind, MachineId};
use crate::time::{Span, Timestamp};
use crate::vocab::{Source, Via};

/// How long the server may work on a request before it logs the failure.
const SERVER_TIMEOUT: Span = Span::seconds(65);
/// How far before joining a host of unknown age could have asked for its config.
const LONGEST_BOOT: Span = Span::hours(1);
/// Events last this long. An older request may be that of a host that joined and was removed.
const REMEMBERED: Span = Span::hours(3);
/// Ignition asks again this soon after a failure.
const RETRIES_WITHIN: Span = Span::seconds(30);
/// How many facts away the line that names the machine may be.
const NEARBY: usize = 200;

/// A controller works on one Machine at a time, so an error without a name belongs to the next line that has one.
pub(super) fn name_the_nameless(roster: &mut Roster, loaded: &mut Loaded) {
    for index in 0..loaded.facts.len() {
        let (facts, fact) = (&loaded.facts, &loaded.facts[index]);
        let eviction = fact.kind() == FactKind::EvictionRefused;
        if !(eviction || matches!(fact.kind(), FactKind::CreateError | FactKind::LookupError | FactKind::DeleteError)) {
            continue;
        }
        let mut id = roster.subject(fact);
        if id.is_none() && fact.entry.source() == Source::Controller {
            let pod = fact.detail().split('"').find(|word| !word.is_empty()).unwrap_or_default();
            let tells = |other: &&Fact| {
                // Machines drain at once, so a drain that names other pods is not the one.
                let could_be_its_drain = matches!(other.kind(), FactKind::DrainError | FactKind::Drained)
                    && (!other.detail().contains('"') || other.detail().contains(pod));
                other.entry.file() == fact.entry.file()
                    && other.says.machine.is_some()
                    && (could_be_its_drain || !eviction)
            };
            let within = |span| move |other: &&Fact| other.time().since(fact.time()).abs() <= span;
            let next = facts[index..]
                .iter()
                .take(NEARBY)
                .take_while(within(Span::seconds(if eviction { 30 } else { 1 })))
                .find(tells);
            let previous = || facts[..index].iter().rev().take(NEARBY).take_while(within(Span::minutes(1))).find(tells);
            id = next.or_else(previous).and_then(|other| roster.subject(other));
            roster.guesses.extend(id.map(|id| (fact.entry.key(), vec![id])));
        }
        let Some(id) = id else { continue };
        if let Some((_, rest)) = fact.detail().split_once("request id: ") {
            let request = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default();
            roster.claim(request, id, Via::Request);
        }
        if fact.says.machine.is_none() && roster.get(id).is_machine {
            loaded.facts[index].says.machine = Some(roster.get(id).name.as_str().into());
        }
    }
}

/// When a machine could have been asking for its config.
struct Boot {
    machine: MachineId,
    from: Timestamp,
    until: Timestamp,
}

fn boots(roster: &Roster, loaded: &Loaded) -> Vec<Boot> {
    let mut launched: FxHashMap<MachineId, Timestamp> = FxHashMap::default();
    let mut first_csr: FxHashMap<MachineId, Timestamp> = FxHashMap::default();
    for fact in &loaded.facts {
        if matches!(fact.kind(), FactKind::InstanceExists | FactKind::InstancePending | FactKind::CloudLaunched)
            && let Some(id) = roster.subject(fact)
        {
            launched.entry(id).or_insert(fact.time());
        }
    }
    for (id, time) in roster.csrs.iter().filter_map(|csr| csr.machine.zip(csr.first_seen())) {
        first_csr.entry(id).or_insert(time);
    }
    let boot = |id: MachineId| {
        let machine = roster.get(id);
        let joined = [machine.registered, first_csr.get(&id).copied()].into_iter().flatten().min();
        let has_instance = launched.contains_key(&id) || !machine.instances.is_empty();
        if joined.is_none() && (machine.node.is_some() || !has_instance) {
            return None;
        }
        // The controller's first sight of an old instance is not its launch.
        let launch = machine
            .born
            .map(|born| launched.get(&id).copied().filter(|time| time.since(born) < Span::minutes(1)).unwrap_or(born));
        let from = launch.or(joined.map(|joined| joined - LONGEST_BOOT))?;
        Some(Boot { machine: id, from, until: joined.or(machine.gone).unwrap_or(Timestamp::MAX) })
    };
    roster.ids().filter_map(boot).collect()
}

/// Without Machines, a host that never filed a CSR is known only by the address that asked for a config.
pub(super) fn hosts_by_address(roster: &mut Roster, loaded: &Loaded) {
    if roster.machines.iter().any(|machine| machine.is_machine)
        || roster.machines.iter().all(|machine| machine.node_object.is_none())
    {
        return;
    }
    let requests = || loaded.facts.iter().filter(|fact| fact.kind() == FactKind::IgnitionRequest);
    let seen_directly: FxHashSet<MachineId> = requests().filter_map(|request| roster.subject(request)).collect();
    // A host that joined under another address, or through a load balancer, may have made any earlier request.
    let unmatched = boots(roster, loaded).into_iter().filter(|boot| !seen_directly.contains(&boot.machine));
    let claimed_until = unmatched.map(|boot| boot.until).max();
    let now = loaded.dating.gathered.or(loaded.lifecycle.entries.last().map(Entry::time)).unwrap_or(Timestamp::EPOCH);
    for request in
        requests().filter(|request| Some(request.time()) > claimed_until && now.since(request.time()) <= REMEMBERED)
    {
        if let Some(address) = request.says.address.as_deref().filter(|_| roster.subject(request).is_none()) {
            roster.add_unnamed(address, request.detail());
        }
    }
}

/// Links each request from an address that is no machine's to every machine that could have made it.
pub(super) fn ignition_candidates(roster: &mut Roster, loaded: &Loaded) {
    let of_kind = |kind| loaded.facts.iter().filter(move |fact| fact.kind() == kind);
    let requests: Vec<(&Fact, Option<MachineId>)> =
        of_kind(FactKind::IgnitionRequest).map(|fact| (fact, roster.subject(fact))).collect();
    let seen_directly: FxHashSet<MachineId> = requests.iter().filter_map(|(_, id)| *id).collect();
    roster.behind_balancer = seen_directly.is_empty()
        && (!requests.is_empty()
            || roster.platform.as_ref().is_some_and(crate::model::Platform::hides_client_addresses));
    let hidden =
        roster.behind_balancer || roster.platform.as_ref().is_some_and(crate::model::Platform::hides_client_addresses);
    let mut boots = boots(roster, loaded);
    boots.retain(|boot| {
        !seen_directly.contains(&boot.machine) && (hidden || roster.get(boot.machine).addresses.is_empty())
    });

    for (request, _) in requests.iter().filter(|(_, id)| id.is_none()) {
        let fits = |boot: &&Boot| {
            (boot.from..=boot.until).contains(&request.time())
                && roster.get(boot.machine).is_control_plane() == (request.detail() == "master")
        };
        let candidates = boots.iter().filter(fits).map(|boot| boot.machine).collect();
        roster.guesses.insert(request.entry.key(), candidates);
    }
    for error in of_kind(FactKind::IgnitionServeError).filter(|error| error.says.address.is_none()) {
        let until = requests.partition_point(|(request, _)| request.entry < error.entry);
        let recent = requests[..until]
            .iter()
            .rev()
            .take_while(|(request, _)| error.time().since(request.time()) <= SERVER_TIMEOUT);
        let mut candidates: Vec<MachineId> = Vec::new();
        for (request, id) in recent.filter(|(request, _)| request.entry.file() == error.entry.file()) {
            candidates.extend(id.iter().chain(roster.guesses(request.entry.key())));
            // A failure within a second is plainly that of the last request.
            if error.time().since(request.time()) < Span::seconds(1) {
                break;
            }
        }
        candidates.sort_unstable();
        candidates.dedup();
        let soon_after =
            requests[until..].iter().take_while(|(request, _)| request.time().since(error.time()) <= RETRIES_WITHIN);
        let retried: Vec<MachineId> =
            soon_after.filter_map(|(_, id)| *id).filter(|id| candidates.contains(id)).collect();
        candidates.retain(|id| retried.is_empty() || retried.contains(id));
        roster.guesses.insert(error.entry.key(), candidates);
    }
}
