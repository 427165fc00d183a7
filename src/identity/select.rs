//! Turning what a user typed into machines.

use std::net::IpAddr;

use super::roster::{Identity, Roster};
use crate::model::MachineId;

const SUGGESTIONS: usize = 3;

impl Identity {
    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.node)
    }

    pub(crate) fn identities(&self) -> impl Iterator<Item = &String> {
        self.names()
            .chain(&self.set)
            .chain(&self.host_names)
            .chain(&self.instances)
            .chain(&self.addresses)
            .chain(&self.csrs)
    }
}

impl Roster {
    /// An exact name wins; then any exact identity; then a part of a name. Case is ignored.
    pub(crate) fn select(&self, typed: &str) -> Vec<MachineId> {
        let typed = typed.trim().to_lowercase();
        let typed = typed.parse::<IpAddr>().map_or(typed, |address| address.to_string());
        let by_name = self.matching(|machine| machine.name.eq_ignore_ascii_case(&typed));
        if !by_name.is_empty() {
            return by_name;
        }
        // People paste whole provider ids, and names with their namespace.
        let last_part = typed.rsplit('/').next().unwrap_or_default();
        let by_identity =
            self.matching(|machine| machine.identities().any(|name| name.eq_ignore_ascii_case(last_part)));
        if !by_identity.is_empty() {
            return by_identity;
        }
        self.matching(|machine| {
            machine.names().any(|name| name.contains(&typed) || name.to_lowercase().contains(&typed))
        })
    }

    /// `select`, but half an address or instance id also matches, as it must while typing.
    pub(crate) fn select_while_typing(&self, typed: &str) -> Vec<MachineId> {
        let found = self.select(typed);
        if !found.is_empty() {
            return found;
        }
        let typed = typed.trim().to_lowercase();
        self.matching(|machine| machine.identities().any(|name| name.contains(&typed)))
    }

    /// The names of the machines that a mistyped `typed` most likely meant.
    pub(crate) fn nearest(&self, typed: &str) -> Vec<&str> {
        let typed = typed.to_lowercase();
        let mut ranked = Vec::new();
        for machine in &self.machines {
            ranked.push((machine.identities().map(|name| distance(&typed, name)).min(), &*machine.name));
        }
        ranked.sort_unstable();
        ranked.into_iter().take(SUGGESTIONS).map(|(_, name)| name).collect()
    }

    fn matching(&self, test: impl Fn(&Identity) -> bool) -> Vec<MachineId> {
        self.ids().filter(|&id| test(self.get(id))).collect()
    }
}

/// To the whole name, to its end or to one of its words. People type the end, since the beginnings are all alike.
fn distance(typed: &str, name: &str) -> usize {
    let end = name.get(name.len().saturating_sub(typed.len())..).unwrap_or(name);
    let parts = name.split(['-', '.']).chain([end, name]);
    parts.map(|part| strsim::osa_distance(typed, part)).min().unwrap_or(usize::MAX)
}
