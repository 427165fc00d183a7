//! Finding the machines, in objects and in logs, and giving each its Node, instance and addresses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::log_names::{NameOrder, machines_without_objects};
use super::names::instance_key;
use super::roster::{Namesake, Roster};
use crate::load::{Loaded, Objects};
use crate::model::{Fact, FactKind as F, Flavour, MachineId, ObjectId, Platform, is_lifecycle_namespace};
use crate::parse::objects::{BareMetalHost, Body, Node, Object};
use crate::time::Timestamp;
use crate::vocab::{Source, Via};

/// The random end that a MachineSet gives to the names of its Machines.
const GENERATED_SUFFIX_LEN: usize = 5;

pub(super) fn machines_and_nodes(loaded: &Loaded) -> Roster {
    let (objects, facts) = (&loaded.objects, &loaded.facts);
    let mut roster = Roster::default();
    if let Some(infrastructure) = objects.infrastructure() {
        roster.platform.clone_from(&infrastructure.platform);
        roster.floating = infrastructure.vips.iter().map(|vip| vip.address.clone()).collect();
    }
    if roster.platform.is_none() {
        roster.platform = guess_platform(objects, facts);
    }

    add_machine_objects(&mut roster, objects);
    add_related_objects(&mut roster, objects);
    let order = NameOrder::new(objects.machines().map(|(_, object, _)| &*object.name), facts);
    for name in machines_without_objects(&roster, &order, facts) {
        roster.add_machine(&name);
    }
    for fact in facts {
        let names = order.names(fact);
        if let Some(id) = names.machine.and_then(|name| roster.by_name(name)) {
            learn(&mut roster, id, fact, names.node);
        }
    }
    // Node names and addresses are reused, so each machine's lifespan must be known before they join anything.
    add_lifespans(&mut roster, facts);
    for (_, _, host) in objects.hosts() {
        let consumer = host.consumer.as_deref().and_then(|name| roster.by_name(name));
        consumer.into_iter().for_each(|id| host.addresses.iter().for_each(|address| roster.add_address(id, address)));
    }
    for (id, _, node) in objects.nodes() {
        add_node_object(&mut roster, objects, id, node);
    }
    for (id, object, host) in objects.hosts() {
        add_bare_metal_host(&mut roster, id, object, host);
    }
    roster.index_reused_names();
    learn_from_joins(&mut roster, facts);
    let is_ready = |id| objects.node(id).is_some_and(|node| node.ready == Some(true));
    roster.drop_shared_addresses(|machine| machine.node_object.is_some_and(is_ready));
    guess_from_names(&mut roster, objects);
    roster
}

/// A Machine is known by its API, namespace and name. But the Machine API and
/// Cluster API can mirror one Machine, each in its own namespace.
fn add_machine_objects(roster: &mut Roster, objects: &Objects) {
    let mut uses: FxHashMap<(Flavour, &str), usize> = FxHashMap::default();
    for (_, object, _) in objects.machines() {
        *uses.entry((object.flavour, &object.name)).or_default() += 1;
    }
    for (object_id, object, machine) in objects.machines() {
        // The cluster's own controllers log about the one in their namespace, so that one keeps the bare name.
        let is_namesake = uses[&(object.flavour, &*object.name)] > 1 && !is_lifecycle_namespace(&object.namespace);
        let id = if is_namesake {
            let id = roster.add_machine(&format!("{}/{}", object.namespace, object.name));
            roster.claim(&object.name, id, Via::Timing);
            roster.namesakes.push(Namesake { machine: id, object: object_id, place: objects.place(object_id) });
            id
        } else {
            roster.by_name(&object.name).unwrap_or_else(|| roster.add_machine(&object.name))
        };
        let identity = roster.get_mut(id);
        // Of a Machine that two APIs hold, the side in charge speaks for it: the cluster's own, unless that is a mirror.
        let rank = |id| (objects.machine(id).is_some_and(|side| side.is_mirror), objects.get(id).flavour);
        if identity.machine_object.is_none_or(|other| rank(object_id) < rank(other)) {
            identity.machine_object = Some(object_id);
        }
        identity.role = identity.role.take().or_else(|| machine.role.clone());
        identity.set = identity.set.take().or_else(|| machine.set.clone());
        // Other Machines can be made for instances that were running already.
        identity.born = if identity.set.is_some() { object.created } else { None };
        for instance in machine.instance_id.iter().chain(machine.provider_id.known()) {
            roster.add_instance(id, instance);
        }
        if let Some(node) = machine.node.known() {
            roster.add_node(id, node);
        }
        for address in machine.addresses.items() {
            roster.add_address(id, address);
        }
        for part in object.refers_to.iter().filter(|part| part.is_to_part() && part.name != object.name) {
            roster.claim(&part.name, id, Via::Name);
        }
    }
}

/// The object that stands for an instance learns its id and addresses before its Machine does.
fn add_related_objects(roster: &mut Roster, objects: &Objects) {
    for (_, object, related) in objects.all_related() {
        let Some(owner) = &related.machine else { continue };
        let id = roster.by_name(owner).unwrap_or_else(|| roster.add_machine(owner));
        roster.claim(&object.name, id, Via::Name);
        if let Some(instance) = &related.provider_id {
            roster.add_instance(id, instance);
        }
        for address in &related.addresses {
            roster.add_address(id, address);
        }
    }
}

/// Gives a machine the other names in a fact about it.
fn learn(roster: &mut Roster, id: MachineId, fact: &Fact, node: Option<&str>) {
    if let Some(node) = node {
        roster.add_node(id, node);
    }
    if let Some(instance) = &fact.says.instance {
        roster.add_instance(id, instance);
    }
    if let Some(address) = &fact.says.address {
        roster.add_address(id, address);
    }
    if let Some(request) = &fact.says.request
        && fact.entry.source() != Source::Cloud
    {
        roster.claim(request, id, Via::Request);
    }
}

/// These facts can tie a Node to an instance or an address without naming the Machine.
fn learn_from_joins(roster: &mut Roster, facts: &[Fact]) {
    for fact in facts.iter().filter(|fact| matches!(fact.kind(), F::NodeSeen | F::NodeLinked | F::CloudLaunched)) {
        let Some(id) = roster.subject(fact) else { continue };
        learn(roster, id, fact, fact.says.node.as_deref());
        if fact.kind() != F::CloudLaunched {
            roster.get_mut(id).registered.get_or_insert(fact.time());
        }
    }
}

fn add_lifespans(roster: &mut Roster, facts: &[Fact]) {
    let mut launched = FxHashSet::default();
    for fact in facts {
        if !matches!(fact.kind(), F::CreateAttempt | F::MachineDeleted | F::CloudTerminated | F::Terminated) {
            continue;
        }
        let Some(id) = roster.subject(fact) else { continue };
        let machine = roster.get_mut(id);
        match fact.kind() {
            F::CreateAttempt => {
                if launched.insert(id) {
                    machine.born = Some(fact.time());
                }
                machine.gone = None;
            }
            // With two instances, the end of one is not the machine's.
            F::CloudTerminated | F::Terminated if machine.instances.len() > 1 => {}
            _ => machine.gone = machine.gone.or(Some(fact.time())),
        }
    }
}

fn add_node_object(roster: &mut Roster, objects: &Objects, object_id: ObjectId, node: &Node) {
    let object = objects.get(object_id);
    let time = object.created.unwrap_or(Timestamp::MAX);
    let id =
        machine_of_node(roster, objects, &object.name, node, time).unwrap_or_else(|| roster.add_host(&object.name));
    // The object's name outranks any that a log gave.
    roster.get_mut(id).node = None;
    roster.add_node(id, &object.name);
    if let Some(instance) = node.provider_id.known() {
        roster.add_instance(id, instance);
    }
    for address in node.addresses.items() {
        roster.add_address(id, address);
    }
    let machine = roster.get_mut(id);
    machine.node_object = Some(object_id);
    machine.registered = object.created;
    machine.role = machine.role.take().or_else(|| node.role.clone());
    if machine.born.is_some_and(|born| time < born) {
        machine.born = None;
    }
}

/// It is the machine that consumes it, else the Node that it is, else a machine of its own.
fn add_bare_metal_host(roster: &mut Roster, object_id: ObjectId, object: &Object, host: &BareMetalHost) {
    let names = [&object.name].into_iter().chain(&host.host_name).chain(&host.addresses);
    let as_node = names.filter_map(|name| roster.host_owner(name, Timestamp::MAX)).next();
    let id = match &host.consumer {
        Some(machine) => roster.by_name(machine).or(as_node).unwrap_or_else(|| roster.add_machine(machine)),
        None => as_node.unwrap_or_else(|| roster.add_host(&object.name)),
    };
    roster.claim(host.consumer.as_ref().unwrap_or(&object.name), id, Via::Name);
    roster.get_mut(id).host_object = Some(object_id);
    for address in &host.addresses {
        roster.add_address(id, address);
    }
}

/// By the surest sign that points at a machine with no Node yet.
fn machine_of_node(roster: &Roster, objects: &Objects, name: &str, node: &Node, time: Timestamp) -> Option<MachineId> {
    // Two clusters may use the same private names and addresses.
    let is_of_other_cluster = |id: MachineId| {
        let machine = roster.get(id).machine_object.and_then(|object| objects.machine(object));
        let ids = machine
            .filter(|it| it.cluster.is_some())
            .and_then(|it| it.provider_id.known().zip(node.provider_id.known()));
        ids.is_some_and(|(own, other)| instance_key(own) != instance_key(other))
    };
    let is_free = |id: &MachineId| roster.get(*id).node_object.is_none() && !is_of_other_cluster(*id);
    let by_annotation = node.machine.as_deref().and_then(|machine| roster.by_name(machine));
    let by_instance = node.provider_id.known().and_then(|id| instance_key(id)).and_then(|key| roster.owner(&key, time));
    if let Some(id) = [by_annotation, by_instance, roster.owner(name, time)].into_iter().flatten().find(is_free) {
        return Some(id);
    }
    let refers_to_it = |id: &MachineId| {
        let machine = roster.get(*id);
        machine.machine_object.is_some() && machine.node.as_deref() == Some(name)
    };
    let mut by_address = node.addresses.items().iter().filter_map(|address| roster.owner(address, time));
    let by_node_ref = roster.ids().filter(is_free).find(refers_to_it);
    by_node_ref.or_else(|| by_address.find(|id| is_free(id) && roster.get(*id).node.is_none()))
}

/// A deleted Machine's set and role are only in its name.
fn guess_from_names(roster: &mut Roster, objects: &Objects) {
    let sets: FxHashSet<&str> = objects.machine_sets().map(|(_, object, _)| &*object.name).collect();
    for machine in &mut roster.machines {
        if machine.role.is_none() {
            let is_in_name = |role: &&str| machine.name.split(['-', '.']).any(|word| word == *role);
            machine.role = ["master", "worker", "infra"].into_iter().find(is_in_name).map(str::to_owned);
        }
        if machine.is_machine
            && machine.machine_object.is_none()
            && !machine.is_control_plane()
            && let Some((stem, suffix)) = machine.name.rsplit_once('-')
            && (suffix.len() == GENERATED_SUFFIX_LEN || sets.contains(stem))
        {
            machine.set = Some(stem.to_owned());
        }
    }
}

fn guess_platform(objects: &Objects, facts: &[Fact]) -> Option<Platform> {
    let in_objects = objects.iter().flat_map(|(_, object)| match &object.body {
        Body::Machine(machine) => [machine.provider_id.known(), machine.provider_kind.as_ref()],
        Body::Related(related) => [related.provider_id.as_ref(), None],
        Body::Node(node) => [node.provider_id.known(), None],
        _ => [None, None],
    });
    let in_logs = facts.iter().map(|fact| fact.says.instance.as_deref());
    in_objects.flatten().map(String::as_str).chain(in_logs.flatten()).find_map(Platform::hinted_by)
}
