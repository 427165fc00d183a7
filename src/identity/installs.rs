//! The hosts of an assisted install. One is first known by its id or as `localhost`, and may be renamed.

use std::collections::BTreeMap;

use super::names::is_localhost;
use super::roster::Roster;
use crate::model::{Fact, FactKind as F};

pub(super) fn add_hosts(roster: &mut Roster, facts: &[Fact]) {
    let of_hosts = facts.iter().filter(|fact| fact.kind().is_of_install() && fact.says.node.is_some());
    let last_start = of_hosts.clone().rfind(|fact| fact.kind() == F::InstallBegan).map(Fact::time);
    // By the host's id, where the files give one.
    let mut by_host: BTreeMap<&str, Vec<&Fact>> = BTreeMap::new();
    for fact in of_hosts {
        let Some(key) = fact.says.instance.as_deref().or(fact.says.node.as_deref()) else { continue };
        by_host.entry(key).or_default().push(fact);
    }
    let has_named_host = by_host.keys().any(|key| !is_placeholder(key));
    for (key, facts) in by_host {
        let names = || facts.iter().filter_map(|fact| fact.says.node.as_deref());
        let name = names().rfind(|name| !is_placeholder(name)).unwrap_or(key);
        let Some(last) = facts.last() else { continue };
        // An install starts with all of its hosts, so a name that fell silent before that is no host's any more.
        let took_part = facts.iter().any(|fact| fact.kind() >= F::InstallFailed || fact.object.is_some());
        let is_former_name = is_placeholder(name) && has_named_host && last.kind() == F::InstallStatus;
        if !took_part && (Some(last.time()) < last_start || is_former_name) {
            continue;
        }
        let id = roster.host_owner(name, last.time()).unwrap_or_else(|| roster.add_host(name));
        roster.get_mut(id).is_assisted = true;
        if last.says.instance.is_some() {
            roster.add_instance(id, key);
        }
    }
}

/// What the service calls a host until it has a name.
fn is_placeholder(name: &str) -> bool {
    let is_uuid = name.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    is_uuid || is_localhost(name.as_bytes())
}
