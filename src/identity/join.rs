//! Finding the machines, in objects and in logs, and giving each its Node, instance and addresses.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::Roster;
use super::aliases::instance_key;
use crate::load::{Loaded, PlacedObject};
use crate::model::{Fact, FactKind, MachineId, Platform};
use crate::parse::objects::{Body, Node};
use crate::time::Timestamp;
use crate::vocab::{Source, Via};

pub(super) fn machines_and_nodes(roster: &mut Roster, loaded: &mut Loaded) {
    for held in &loaded.objects {
        if let Body::Infrastructure(infrastructure) = &held.object.body {
            roster.platform = infrastructure.platform.clone();
            roster.floating.clone_from(&infrastructure.floating);
        }
    }
    from_machine_objects(roster, &loaded.objects);
    from_logs(roster, loaded);
    for fact in &loaded.facts {
        if let Some(id) = fact.says.machine.as_deref().and_then(|name| roster.by_name(name)) {
            learn(roster, id, fact);
        }
    }
    lifespans(roster, &loaded.facts);
    for (index, held) in loaded.objects.iter().enumerate() {
        match &held.object.body {
            Body::Node(node) => from_node_object(roster, index, held, node),
            Body::BareMetalHost(host) => {
                let consumer = host.consumer.as_deref().and_then(|name| roster.by_name(name));
                consumer
                    .into_iter()
                    .for_each(|id| host.addresses.iter().for_each(|address| roster.add_address(id, address)));
            }
            _ => {}
        }
    }
    for fact in &loaded.facts {
        let is_join = matches!(fact.kind(), FactKind::NodeSeen | FactKind::NodeLinked | FactKind::CloudLaunched);
        if let Some(id) = is_join.then(|| roster.subject(fact)).flatten() {
            learn(roster, id, fact);
            if fact.kind() != FactKind::CloudLaunched {
                roster.get_mut(id).registered.get_or_insert(fact.time());
            }
        }
    }
    let is_ready =
        |index: usize| matches!(&loaded.objects[index].object.body, Body::Node(node) if node.ready == Some(true));
    roster.drop_shared_addresses(|machine| machine.node_object.is_some_and(is_ready));
    guess_from_names(roster, &loaded.objects);
    roster.platform = roster.platform.take().or_else(|| guess_platform(loaded));
}

fn from_machine_objects(roster: &mut Roster, objects: &[PlacedObject]) {
    for (index, held) in objects.iter().enumerate() {
        let Body::Machine(machine) = &held.object.body else { continue };
        let id = roster.by_name(&held.object.name).unwrap_or_else(|| roster.add(&held.object.name, true));
        let identity = roster.get_mut(id);
        // Of a Machine that both APIs hold, the side in charge speaks for it.
        let other = identity.machine_object.map(|other| &objects[other].object.body);
        let yields = matches!(other, Some(Body::Machine(other)) if other.is_mirror || (other.is_cluster_api && !machine.is_mirror));
        if other.is_none() || yields {
            identity.machine_object = Some(index);
        }
        identity.role = identity.role.take().or_else(|| machine.role.clone());
        identity.set = identity.set.take().or_else(|| machine.set.clone());
        // Other Machines can be made for instances that were running already.
        identity.born = held.object.created.filter(|_| identity.set.is_some());
        for instance in [&machine.instance_id, &machine.provider_id].into_iter().flatten() {
            roster.add_instance(id, instance);
        }
        machine.node.iter().for_each(|node| roster.add_node(id, node));
        machine.addresses.iter().for_each(|address| roster.add_address(id, address));
    }
}

/// Adds the Machines that survive only in logs, Events or the cloud's records.
fn from_logs(roster: &mut Roster, loaded: &mut Loaded) {
    let named_outside_deletions: FxHashSet<Box<str>> = loaded
        .facts
        .iter()
        .filter(|fact| fact.kind() != FactKind::NodeDeleted)
        .filter_map(|fact| fact.says.machine.clone())
        .collect();
    let is_known = |name: &Option<Box<str>>| {
        name.as_deref().is_some_and(|name| named_outside_deletions.contains(name) || roster.by_name(name).is_some())
    };
    for says in loaded.facts.iter_mut().map(|fact| &mut fact.says) {
        // 4.4 and 4.5 print the Node and the Machine the wrong way round.
        if says.kind == FactKind::NodeDeleted
            && is_known(&says.node)
            && !is_known(&says.machine)
            && says.machine.is_some()
        {
            std::mem::swap(&mut says.machine, &mut says.node);
        }
    }

    let mut mentions: BTreeMap<&str, usize> =
        roster.machines.iter().map(|machine| (&*machine.name, usize::MAX / 2)).collect();
    for fact in loaded.facts.iter().filter(|fact| !matches!(fact.entry.source(), Source::Cloud | Source::Object)) {
        fact.says.machine.iter().for_each(|name| *mentions.entry(name).or_default() += 1);
    }
    // One trail covers a whole account, so take only names that start like this cluster's.
    let cluster = mentions.keys().next().map(|name| {
        ["-master", "-worker"].iter().find_map(|word| name.split_once(word)).map_or(*name, |(cluster, _)| cluster)
    });
    for fact in loaded.facts.iter().filter(|fact| fact.kind() == FactKind::CloudMachine) {
        let name = fact.says.machine.as_deref().filter(|name| cluster.is_none_or(|cluster| name.starts_with(cluster)));
        name.into_iter().for_each(|name| *mentions.entry(name).or_default() += 2);
    }
    let names: Vec<(&str, usize)> = mentions.into_iter().collect();
    let is_real = |at: usize| {
        let (name, count) = names[at];
        let cut_off = count == 1
            && names.get(at + 1).is_some_and(|&(next, _)| next.starts_with(name) && next.len() > name.len() + 1);
        !cut_off && !name.bytes().any(|b| b.is_ascii_uppercase()) && roster.by_name(name).is_none()
    };
    let new: Vec<String> = (0..names.len()).filter(|&at| is_real(at)).map(|at| names[at].0.to_owned()).collect();
    for name in new {
        roster.add(&name, true);
    }
}

/// Gives a machine the other names in a fact about it.
fn learn(roster: &mut Roster, id: MachineId, fact: &Fact) {
    let says = &fact.says;
    says.node.iter().for_each(|node| roster.add_node(id, node));
    says.instance.iter().for_each(|instance| roster.add_instance(id, instance));
    says.address.iter().for_each(|address| roster.add_address(id, address));
    if fact.entry.source() != Source::Cloud {
        says.request.iter().for_each(|request| roster.claim(request, id, Via::Request));
    }
}

fn lifespans(roster: &mut Roster, facts: &[Fact]) {
    let mut launched = FxHashSet::default();
    for fact in facts {
        let starts = fact.kind() == FactKind::CreateAttempt;
        let ends = matches!(fact.kind(), FactKind::MachineDeleted | FactKind::CloudTerminated | FactKind::Terminated);
        let Some(id) = (starts || ends).then(|| roster.subject(fact)).flatten() else { continue };
        let machine = roster.get_mut(id);
        if starts {
            machine.born = if launched.insert(id) { Some(fact.time()) } else { machine.born };
            machine.gone = None;
        } else if machine.instances.len() < 2 || fact.kind() == FactKind::MachineDeleted {
            machine.gone.get_or_insert(fact.time());
        }
    }
}

fn from_node_object(roster: &mut Roster, index: usize, held: &PlacedObject, node: &Node) {
    let (name, time) = (&held.object.name, held.object.created.unwrap_or(Timestamp::MAX));
    let free = |id: &MachineId| roster.get(*id).node_object.is_none();
    let unlinked = |id: &MachineId| free(id) && roster.get(*id).node.is_none();
    let id = (node.machine.as_deref().and_then(|machine| roster.by_name(machine)).filter(free))
        .or_else(|| roster.owner(&instance_key(node.provider_id.as_deref()?)?, time).filter(free))
        .or_else(|| roster.owner(name, time).filter(free))
        .or_else(|| {
            roster.ids().find(|id| {
                free(id) && roster.get(*id).machine_object.is_some() && roster.get(*id).node.as_ref() == Some(name)
            })
        })
        .or_else(|| node.addresses.iter().find_map(|address| roster.owner(address, time).filter(unlinked)))
        .unwrap_or_else(|| roster.add(name, false));
    roster.get_mut(id).node = None;
    roster.add_node(id, name);
    node.provider_id.iter().for_each(|instance| roster.add_instance(id, instance));
    node.addresses.iter().for_each(|address| roster.add_address(id, address));
    let machine = roster.get_mut(id);
    (machine.node_object, machine.registered) = (Some(index), held.object.created);
    machine.role = machine.role.take().or_else(|| node.role.clone());
    if machine.born.is_some_and(|born| time < born) {
        machine.born = None;
    }
}

/// A deleted Machine's set and role are only in its name.
fn guess_from_names(roster: &mut Roster, objects: &[PlacedObject]) {
    let is_set = |held: &&PlacedObject| matches!(held.object.body, Body::MachineSet(_));
    let sets: FxHashSet<&str> = objects.iter().filter(is_set).map(|held| &*held.object.name).collect();
    for machine in &mut roster.machines {
        let role = ["master", "worker", "infra"]
            .into_iter()
            .find(|role| machine.name.split(['-', '.']).any(|word| word == *role));
        machine.role = machine.role.take().or(role.map(str::to_owned));
        if machine.is_machine && machine.machine_object.is_none() && !machine.is_control_plane() {
            let stem = machine.name.rsplit_once('-').filter(|(stem, suffix)| suffix.len() == 5 || sets.contains(stem));
            machine.set = stem.map(|(stem, _)| stem.to_owned());
        }
    }
}

fn guess_platform(loaded: &Loaded) -> Option<Platform> {
    let in_objects = loaded.objects.iter().flat_map(|held| match &held.object.body {
        Body::Machine(machine) => [machine.provider_id.as_deref(), machine.provider_kind.as_deref()],
        Body::Node(node) => [node.provider_id.as_deref(), None],
        _ => [None, None],
    });
    let in_logs = loaded.facts.iter().map(|fact| fact.says.instance.as_deref());
    in_objects.chain(in_logs).flatten().find_map(Platform::hinted_by)
}
