//! Adding machines and their names to the roster while it is being made.

use super::names::{Address, canonical_host, first_label, instance_key, is_localhost};
use super::roster::{Identity, Roster, Writer};
use crate::model::{Link, MachineId};
use crate::vocab::Via;

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Roster {
    pub(super) fn get_mut(&mut self, id: MachineId) -> &mut Identity {
        &mut self.machines[id.index()]
    }

    fn push(&mut self, identity: Identity) -> MachineId {
        self.machines.push(identity);
        MachineId(self.machines.len() as u32 - 1)
    }

    pub(super) fn add_machine(&mut self, name: &str) -> MachineId {
        let id = self.push(Identity { name: name.to_owned(), is_machine: true, ..Identity::default() });
        self.claim(name, id, Via::Name);
        id
    }

    /// A host that has no Machine.
    pub(super) fn add_host(&mut self, name: &str) -> MachineId {
        let id = self.push(Identity { name: name.to_owned(), ..Identity::default() });
        self.add_host_name(id, name);
        id
    }

    /// A host that goes by its address, unless that address is no one host's.
    pub(super) fn add_host_at(&mut self, address: &str, role: &str) {
        let id = self.push(Identity { name: address.to_owned(), role: Some(role.to_owned()), ..Identity::default() });
        self.add_address(id, address);
        self.machines.pop_if(|host| host.addresses.is_empty() && host.host_names.is_empty());
    }

    pub(super) fn claim(&mut self, alias: &str, machine: MachineId, via: Via) {
        if alias.is_empty() {
            return;
        }
        self.aliases.entry(alias.as_bytes().into()).or_default().add(Link { machine, via });
    }

    /// No machine's lifespan may change after this.
    pub(super) fn index_reused_names(&mut self) {
        for claims in self.aliases.values_mut().chain(self.short_names.values_mut()) {
            claims.index(&self.machines);
        }
    }

    pub(super) fn add_node(&mut self, id: MachineId, name: &str) {
        self.get_mut(id).node.get_or_insert_with(|| name.to_owned());
        self.add_host_name(id, name);
    }

    fn add_host_name(&mut self, id: MachineId, name: &str) {
        let name = canonical_host(name);
        if name.is_empty() || is_localhost(name.as_bytes()) || self.get(id).host_names.contains(&name) {
            return;
        }
        let label = first_label(&name);
        self.claim(&name, id, Via::Node);
        // AWS's labels are as telling as an address.
        if label.starts_with("ip-") {
            self.claim(label, id, Via::Node);
        }
        self.short_names.entry(label.as_bytes().into()).or_default().add(Link { machine: id, via: Via::Node });
        self.get_mut(id).host_names.push(name);
    }

    pub(super) fn add_instance(&mut self, id: MachineId, instance: &str) {
        if let Some(key) = instance_key(instance) {
            self.claim(&key, id, Via::Instance);
            push_new(&mut self.get_mut(id).instances, key);
        }
    }

    /// Takes anything from `status.addresses`: host names are there too.
    pub(super) fn add_address(&mut self, id: MachineId, text: &str) {
        match Address::of(text) {
            Address::Ip(address) if !self.floating.contains(&address) => {
                self.claim(&address, id, Via::Address);
                push_new(&mut self.get_mut(id).addresses, address);
            }
            Address::HostName => self.add_host_name(id, text),
            Address::Ip(_) | Address::Useless => {}
        }
    }

    /// An address that two working Nodes both list is a floating one that nobody told us of.
    pub(super) fn drop_shared_addresses(&mut self, is_working: impl Fn(&Identity) -> bool) {
        let machines = &self.machines;
        let is_in_use = |claim: &&Link| claim.via == Via::Address && is_working(&machines[claim.machine.index()]);
        let shared: Vec<_> =
            self.aliases.extract_if(|_, claims| claims.links().iter().filter(is_in_use).count() > 1).collect();
        for (address, claims) in shared {
            for claim in claims.links() {
                self.get_mut(claim.machine).addresses.retain(|own| own.as_bytes() != &*address);
            }
            self.floating.push(String::from_utf8_lossy(&address).into_owned());
        }
    }

    /// Numbers the machines in the order of their names, so that results do not depend on where each was found.
    pub(super) fn sorted_by_name(mut self) -> Self {
        let mut order: Vec<MachineId> = self.ids().collect();
        order.sort_by(|&a, &b| self.get(a).name.cmp(&self.get(b).name));
        let mut new_ids = vec![MachineId(0); order.len()];
        for (new, old) in (0..).zip(order) {
            new_ids[old.index()] = MachineId(new);
        }
        self.machines.sort_by(|a, b| a.name.cmp(&b.name));
        let renumber = |id: &mut MachineId| *id = new_ids[id.index()];
        for claims in self.aliases.values_mut().chain(self.short_names.values_mut()) {
            claims.renumber(renumber);
        }
        for id in self.csrs.iter_mut().filter_map(|csr| csr.machine.as_mut()) {
            renumber(id);
        }
        for writer in self.writers.values_mut() {
            if let Writer::Probably(id) = writer {
                renumber(id);
            }
        }
        for namesake in &mut self.namesakes {
            renumber(&mut namesake.machine);
        }
        self
    }
}
