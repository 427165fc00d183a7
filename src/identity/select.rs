//! Turning what a user typed into machines.

use super::{Identity, Roster};
use crate::model::MachineId;

impl Identity {
    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.node)
    }

    fn identities(&self) -> impl Iterator<Item = &String> {
        self.names()
            .chain(&self.set)
            .chain(&self.host_names)
            .chain(&self.instances)
            .chain(&self.addresses)
            .chain(&self.csrs)
    }
}

impl Roster {
    /// An exact identity wins; then a part of a name; then a part of any identity. Case is ignored.
    pub(crate) fn select(&self, typed: &str) -> Vec<MachineId> {
        let typed = typed.trim().to_lowercase();
        let typed = typed.parse::<std::net::IpAddr>().map_or(typed, |address| address.to_string());
        let by = |test: &dyn Fn(&Identity) -> bool| {
            Some(self.ids().filter(|&id| test(self.get(id))).collect::<Vec<_>>()).filter(|ids| !ids.is_empty())
        };
        let holds = |name: &String| name.contains(&typed) || name.to_lowercase().contains(&typed);
        let tail = typed.rsplit('/').next().unwrap_or_default();
        by(&|machine| machine.name.eq_ignore_ascii_case(&typed))
            .or_else(|| by(&|machine| machine.identities().any(|name| name.eq_ignore_ascii_case(tail))))
            .or_else(|| by(&|machine| machine.names().any(holds)))
            .unwrap_or_default()
    }

    /// `select`, but half an address or instance id also matches, as it must while typing.
    pub(crate) fn select_while_typing(&self, typed: &str) -> Vec<MachineId> {
        let found = self.select(typed);
        let typed = typed.trim().to_lowercase();
        if found.is_empty() {
            self.ids().filter(|&id| self.get(id).identities().any(|name| name.contains(&typed))).collect()
        } else {
            found
        }
    }

    /// The names of the machines that a mistyped `typed` most likely meant.
    pub(crate) fn nearest(&self, typed: &str) -> Vec<&str> {
        let typed = typed.to_lowercase();
        let distance = |name: &String| {
            // People type the end of a name, since the beginnings are all alike.
            let tail = name.get(name.len().saturating_sub(typed.len())..).unwrap_or(name);
            let words = name.split(['-', '.']).map(|word| strsim::osa_distance(&typed, word));
            words.chain([strsim::osa_distance(&typed, tail), strsim::osa_distance(&typed, name)]).min()
        };
        let mut ranked: Vec<_> = self
            .machines
            .iter()
            .map(|machine| (machine.identities().filter_map(distance).min(), &*machine.name))
            .collect();
        ranked.sort_unstable();
        ranked.into_iter().take(3).map(|(_, name)| name).collect()
    }
}
