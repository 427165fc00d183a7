//! The names of Machines that survive only in logs, Events or the cloud's records.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::claims::Claims;
use super::roster::Roster;
use crate::model::{Fact, FactKind};
use crate::vocab::Source;

/// Tells which of a fact's names is the Machine's. 4.4 and 4.5 print the
/// Node and the Machine the wrong way round when they delete the Node.
pub(super) struct NameOrder<'a> {
    /// The names that objects and all other facts give to Machines.
    machines: FxHashSet<&'a str>,
}

pub(super) struct Names<'f> {
    pub(super) machine: Option<&'f str>,
    pub(super) node: Option<&'f str>,
}

impl<'a> NameOrder<'a> {
    pub(super) fn new(in_objects: impl Iterator<Item = &'a str>, facts: &'a [Fact]) -> Self {
        let sound = facts.iter().filter(|fact| fact.kind() != FactKind::NodeDeleted);
        Self { machines: sound.filter_map(|fact| fact.says.machine.as_deref()).chain(in_objects).collect() }
    }

    pub(super) fn names<'f>(&self, fact: &'f Fact) -> Names<'f> {
        match (fact.kind(), fact.says.machine.as_deref(), fact.says.node.as_deref()) {
            (FactKind::NodeDeleted, Some(first), Some(second))
                if self.machines.contains(second) && !self.machines.contains(first) =>
            {
                Names { machine: Some(second), node: Some(first) }
            }
            (_, machine, node) => Names { machine, node },
        }
    }
}

/// How well a name is attested.
#[derive(Clone, Copy, PartialEq)]
enum Attested {
    /// By one line, which may have been cut off.
    Once,
    Well,
}

/// In order. `roster` holds the Machines that have objects.
pub(super) fn machines_without_objects<'a>(
    roster: &'a Roster,
    order: &NameOrder<'_>,
    facts: &'a [Fact],
) -> Vec<String> {
    let mut names: BTreeMap<&str, Attested> =
        roster.machines.iter().map(|machine| (&*machine.name, Attested::Well)).collect();
    for fact in facts.iter().filter(|fact| !matches!(fact.entry.source(), Source::Cloud | Source::Object)) {
        if let Some(name) = order.names(fact).machine {
            names.entry(name).and_modify(|attested| *attested = Attested::Well).or_insert(Attested::Once);
        }
    }
    // One trail covers a whole account, so take only names that start like this cluster's.
    let cluster = names.keys().next().map_or("", |name| cluster_part(name));
    for fact in facts.iter().filter(|fact| fact.kind() == FactKind::CloudMachine) {
        if let Some(name) = fact.says.machine.as_deref().filter(|name| name.starts_with(cluster)) {
            names.insert(name, Attested::Well);
        }
    }

    let mut new = Vec::new();
    let mut in_order = names.into_iter().peekable();
    while let Some((name, attested)) = in_order.next() {
        let begins_the_next =
            in_order.peek().is_some_and(|(next, _)| next.starts_with(name) && next.len() > name.len() + 1);
        let is_cut_off = attested == Attested::Once && begins_the_next;
        let is_valid = !name.bytes().any(|b| b.is_ascii_uppercase());
        if is_valid && !is_cut_off && !roster.has_machine_named(name) {
            new.push(name.to_owned());
        }
    }
    new
}

fn cluster_part(machine: &str) -> &str {
    ["-master", "-worker"].iter().find_map(|role| machine.split_once(role)).map_or(machine, |(cluster, _)| cluster)
}

impl Roster {
    /// Also true for the name that Machines in several namespaces share.
    fn has_machine_named(&self, name: &str) -> bool {
        let is_its_name = |machine: &str| machine == name || machine.rsplit('/').next() == Some(name);
        let claims = self.aliases.get(name.as_bytes()).map_or(&[][..], Claims::links);
        claims.iter().any(|claim| self.get(claim.machine).is_machine && is_its_name(&self.get(claim.machine).name))
    }
}
