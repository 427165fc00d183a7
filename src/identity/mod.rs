//! Who is who: joining Machines, Nodes, addresses, instances and CSRs.
//!
//! Invariant: a Node name or an address belongs to a machine only for a span of
//! time, and a guess is always `Via::Timing`, never passed off as exact.

mod aliases;
mod csrs;
mod finder;
mod hosts;
mod join;
mod select;
mod timing;

use rustc_hash::FxHashMap;

pub(crate) use csrs::CsrOwner;
pub(crate) use finder::IdentityFinder;

use crate::load::Loaded;
use crate::model::{Entry, EntryKey, Fact, FileId, Link, MachineId, Platform};
use crate::time::Timestamp;

/// One machine and all its names.
#[derive(Debug, Default)]
pub(crate) struct Identity {
    pub(crate) name: String,
    pub(crate) role: Option<String>,
    pub(crate) set: Option<String>,
    pub(crate) node: Option<String>,
    pub(crate) host_names: Vec<String>,
    pub(crate) instances: Vec<String>,
    pub(crate) addresses: Vec<String>,
    pub(crate) csrs: Vec<String>,
    /// It is or was a Machine, not just a host.
    pub(crate) is_machine: bool,
    /// Indexes into the harvest's objects.
    pub(crate) machine_object: Option<usize>,
    pub(crate) node_object: Option<usize>,
    /// Before this, its Node name and addresses were someone else's.
    born: Option<Timestamp>,
    gone: Option<Timestamp>,
    registered: Option<Timestamp>,
}

impl Identity {
    pub(crate) fn is_control_plane(&self) -> bool {
        matches!(self.role.as_deref(), Some("master" | "control-plane"))
    }
}

#[derive(Default)]
pub(crate) struct Roster {
    pub(crate) machines: Vec<Identity>,
    pub(crate) csrs: Vec<CsrOwner>,
    /// In lower case, as in `aws` or `none`.
    pub(crate) platform: Option<Platform>,
    /// Addresses of the API and the ingress.
    pub(crate) floating: Vec<String>,
    /// The server saw a load balancer's address instead of the machines'.
    pub(crate) behind_balancer: bool,
    aliases: FxHashMap<Box<[u8]>, Vec<Link>>,
    /// First labels of host names. Too common to look for in text.
    short_names: FxHashMap<Box<[u8]>, Vec<Link>>,
    /// The one host that wrote a file.
    file_hosts: FxHashMap<FileId, String>,
    /// Candidates for entries that name nobody.
    guesses: FxHashMap<EntryKey, Vec<MachineId>>,
}

impl Roster {
    /// Also completes facts: names that a line left out or swapped are filled in.
    pub(crate) fn resolve(loaded: &mut Loaded) -> Self {
        let mut roster = Self::default();
        join::machines_and_nodes(&mut roster, loaded);
        hosts::of_files(&mut roster, loaded);
        csrs::assign(&mut roster, loaded);
        timing::name_the_nameless(&mut roster, loaded);
        timing::hosts_by_address(&mut roster, loaded);
        timing::ignition_candidates(&mut roster, loaded);
        roster.sort_by_name();
        roster
    }

    pub(crate) fn get(&self, id: MachineId) -> &Identity {
        &self.machines[id.index()]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = MachineId> + use<> {
        (0..self.machines.len() as u32).map(MachineId)
    }

    pub(crate) fn guesses(&self, entry: EntryKey) -> &[MachineId] {
        self.guesses.get(&entry).map_or(&[], Vec::as_slice)
    }

    /// The machine that a fact is about, by the names in it.
    pub(crate) fn subject(&self, fact: &Fact) -> Option<MachineId> {
        let says = &fact.says;
        let instance = says.instance.as_deref().and_then(aliases::instance_key);
        let names = [says.machine.as_deref(), instance.as_deref(), says.csr.as_deref(), says.node.as_deref()];
        // A cloud record's address may be from another network.
        let address = says.address.as_deref().filter(|_| instance.is_none());
        let named = names
            .into_iter()
            .chain([address, says.request.as_deref()])
            .flatten()
            .find_map(|name| self.owner(name, fact.time()));
        named.or_else(|| {
            self.writer(fact.entry.file(), fact.host.as_deref().unwrap_or_default().as_bytes(), fact.time())
        })
    }

    fn sort_by_name(&mut self) {
        let mut machines: Vec<_> = std::mem::take(&mut self.machines).into_iter().enumerate().collect();
        machines.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        let mut new_ids = vec![MachineId(0); machines.len()];
        for (new, (old, _)) in machines.iter().enumerate() {
            new_ids[*old] = MachineId(new as u32);
        }
        self.machines = machines.into_iter().map(|(_, machine)| machine).collect();
        let links =
            self.aliases.values_mut().chain(self.short_names.values_mut()).flatten().map(|link| &mut link.machine);
        let csrs = self.csrs.iter_mut().filter_map(|csr| csr.machine.as_mut());
        for id in links.chain(csrs).chain(self.guesses.values_mut().flatten()) {
            *id = new_ids[id.index()];
        }
    }
}

pub(crate) struct Guesses<'a>(pub(crate) &'a Roster);

impl Guesses<'_> {
    pub(crate) fn candidates(&self, entry: &Entry) -> &[MachineId] {
        self.0.guesses(entry.key())
    }
}
