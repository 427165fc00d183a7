//! Which machine wrote a journal, a console or a daemon's log.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::names::{first_label, is_localhost};
use super::roster::{Roster, Writer};
use crate::load::{Loaded, Log, install_tries};
use crate::model::{Duty, Fact, FactKind as F, FileId, MachineId};
use crate::time::{Span, Timestamp};
use crate::vocab::Source;

/// What the installer's log bundle calls the host that starts a cluster and is no part of it.
const BOOTSTRAP_HOST: &str = "bootstrap";
/// A journal may be in local time, and a console may state no time at all.
const CLOCKS_DIFFER: Span = Span::hours(14);

pub(super) fn add_writers_of_files(roster: &mut Roster, loaded: &Loaded) {
    let pods = loaded.objects.pods();
    let node_of_pod: FxHashMap<&str, &str> =
        pods.filter_map(|(_, object, pod)| Some((&*object.name, pod.node.as_deref()?))).collect();
    let mut facts_by_file: FxHashMap<FileId, Vec<&Fact>> = FxHashMap::default();
    for fact in loaded.facts.iter().filter(|fact| fact.entry.source() == Source::Node) {
        facts_by_file.entry(fact.entry.file()).or_default().push(fact);
    }
    for (file, log) in loaded.files.logs().filter(|(_, log)| log.source == Source::Node) {
        let facts = facts_by_file.get(&file).map_or(&[][..], Vec::as_slice);
        let writer = if let Some(node) = only_managed_node(facts) {
            Writer::Host(node.to_owned())
        } else if log.loose || log.host.is_some() {
            writer_of_journal(roster, loaded, file, log, facts)
        } else {
            let node = log.pod.as_deref().and_then(|pod| node_of_pod.get(pod));
            let otherwise = if log.pod.is_some() { Writer::Unknown } else { Writer::Several };
            node.map_or(otherwise, |&node| Writer::Host(node.to_owned()))
        };
        roster.writers.insert(file, writer);
    }
    let handlers = loaded.files.logs().filter(|(_, log)| log.is_by(Duty::WatchSpot));
    for (file, log) in handlers {
        if let Some(&node) = log.pod.as_deref().and_then(|pod| node_of_pod.get(pod)) {
            roster.writers.insert(file, Writer::Host(node.to_owned()));
        }
    }
}

/// A machine-config daemon says which Node it runs on.
fn only_managed_node<'a>(facts: &[&'a Fact]) -> Option<&'a str> {
    let named = facts.iter().filter(|fact| fact.kind() == F::ManagesNode && fact.host.is_none());
    let nodes: BTreeSet<&str> = named.filter_map(|fact| fact.says.node.as_deref()).collect();
    if nodes.len() == 1 { nodes.first().copied() } else { None }
}

/// Without Node objects, a Node is known by what a pool, a daemon, a controller or an Event says of its life.
pub(super) fn add_nodes_without_objects(roster: &mut Roster, loaded: &Loaded) {
    if loaded.objects.nodes().next().is_some() {
        return;
    }
    for fact in loaded.facts.iter().filter(|fact| fact.kind().is_of_joined_node()) {
        if let Some(node) = &fact.says.node
            && roster.host_owner(node, fact.time()).is_none()
            && !roster.aliases.contains_key(node.as_bytes())
        {
            let id = roster.add_host(node);
            roster.add_node(id, node);
        }
    }
}

/// The one host that wrote a journal or a console. Adds it to the roster if it is new.
fn writer_of_journal(roster: &mut Roster, loaded: &Loaded, file: FileId, log: &Log, facts: &[&Fact]) -> Writer {
    let mut stated: BTreeSet<&str> = facts.iter().filter_map(|fact| fact.host.as_deref()).collect();
    if let Ok(Some(survey)) = loaded.files.survey(file, log) {
        stated.extend(survey.sample.hosts.iter().map(String::as_str));
    }
    stated.retain(|host| !is_localhost(host.as_bytes()));
    let labels: BTreeSet<&str> = stated.iter().map(|host| first_label(host)).collect();
    // A collector also keeps the logs of hosts that have been replaced, and those are not among the Nodes.
    let may_add_hosts = log.loose || loaded.objects.nodes().next().is_none();
    if labels.len() > 1 && log.host.is_none() {
        for host in stated.into_iter().filter(|host| !is_called_bootstrap(host)) {
            if may_add_hosts && !roster.short_names.contains_key(first_label(host).to_lowercase().as_bytes()) {
                roster.add_host(host);
            }
        }
        return Writer::Several;
    }

    let last_line = loaded.dating.period(file).map(|period| period.until);
    let time = facts.last().map(|fact| fact.time()).or(last_line).unwrap_or(Timestamp::MAX);
    let in_path = name_in_path(roster, &loaded.files.bundle.file(file).path, time);
    let name = stated.last().copied();
    let candidates = [log.host.as_deref(), name, in_path];
    if let Some(known) = candidates.into_iter().flatten().find(|host| roster.host_owner(host, time).is_some()) {
        return Writer::Host(known.to_owned());
    }
    // A single node, or the first of an agent's install, starts its own cluster.
    let stays = name.is_some_and(|name| !is_called_bootstrap(name)) && log.loose && roster.machines.is_empty();
    if is_bootstrap_host(log, name, facts) && !stays {
        return Writer::BootstrapHost;
    }
    if let Some(id) = only_possible_writer(roster, loaded, name, facts, last_line) {
        return Writer::Probably(id);
    }
    // A host that never joined is in no object, but its journal is why the user is here.
    match name {
        Some(host) if may_add_hosts => {
            roster.add_host(host);
            Writer::Host(host.to_owned())
        }
        _ => Writer::Unknown,
    }
}

fn is_called_bootstrap(host: &str) -> bool {
    first_label(host).split('-').any(|word| word == BOOTSTRAP_HOST)
}

fn is_bootstrap_host(log: &Log, name: Option<&str>, facts: &[&Fact]) -> bool {
    log.host.as_deref().into_iter().chain(name).any(is_called_bootstrap)
        || facts.iter().any(|fact| fact.kind() == F::HostBootstraps)
}

/// Someone who adds a journal adds that of a host in trouble. `name` is what the log calls it, if anything.
fn only_possible_writer(
    roster: &Roster,
    loaded: &Loaded,
    name: Option<&str>,
    facts: &[&Fact],
    last_line: Option<Timestamp>,
) -> Option<MachineId> {
    let is_first_boot = facts.iter().any(|fact| matches!(fact.kind(), F::HostIgnitionAttempt | F::HostFirstboot));
    let (mut unjoined, mut not_ready) = (Vec::new(), Vec::new());
    for id in roster.ids() {
        let machine = roster.get(id);
        let has_other_name = name.is_some() && !machine.host_names.is_empty();
        if has_other_name || machine.gone.is_some() || machine.born > last_line.map(|time| time + CLOCKS_DIFFER) {
            continue;
        }
        match machine.node_object.and_then(|node| loaded.objects.node(node)) {
            Some(node) if node.ready != Some(true) => not_ready.push(id),
            None if machine.node.is_none() && (!machine.instances.is_empty() || !machine.addresses.is_empty()) => {
                unjoined.push(id);
            }
            _ => {}
        }
    }
    match (&unjoined[..], &not_ready[..]) {
        (&[only], []) | ([], &[only]) => Some(only),
        (&[only], _) if is_first_boot => Some(only),
        _ => None,
    }
}

/// The longest identity in the file's name, else in the folders above it.
fn name_in_path<'a>(roster: &Roster, path: &'a str, time: Timestamp) -> Option<&'a str> {
    let longest_identity = |part| {
        let known = whole_words(part).into_iter().filter(|words| roster.owner(words, time).is_some());
        known.max_by_key(|words| words.len())
    };
    path.rsplit('/').take(3).find_map(longest_identity)
}

/// Every part of `text` that begins and ends where a word does.
fn whole_words(text: &str) -> Vec<&str> {
    let is_edge = |at: usize| text.as_bytes().get(at).is_none_or(|b| !b.is_ascii_alphanumeric());
    let mut parts = Vec::new();
    for start in (0..text.len()).filter(|&at| at == 0 || is_edge(at - 1)) {
        for end in (start + 1..=text.len()).filter(|&end| is_edge(end)) {
            parts.extend(text.get(start..end));
        }
    }
    parts
}

/// Adds those that its last try blames. Where the files list the Nodes, a name that is not among them is stale.
pub(super) fn add_blamed_hosts(roster: &mut Roster, loaded: &Loaded) {
    if loaded.objects.nodes().next().is_some() {
        return;
    }
    let tries = install_tries(loaded.lifecycle.entries.iter().copied(), &loaded.texts);
    let Some(last) = tries.last() else { return };
    for host in last.failure().into_iter().flat_map(|failure| &failure.error.hosts) {
        if roster.host_owner(host, last.last.time()).is_none() {
            roster.add_host(host);
        }
    }
}
