//! Recording a machine's names, and saying whose a name was at a given time.

use std::net::IpAddr;

use super::{Identity, Roster};
use crate::model::{Link, MachineId};
use crate::time::{Span, Timestamp};
use crate::vocab::Via;

/// Controllers go on naming a Node for a while after its machine is gone.
const AFTERLIFE: Span = Span::minutes(10);
/// Objects and cloud records have whole seconds.
const CLOCK_SLACK: Span = Span::seconds(2);

/// The last part of a provider id, or a bare id, in lower case.
pub(super) fn instance_key(id: &str) -> Option<String> {
    id.trim_end_matches('/').rsplit('/').next().filter(|id| id.len() >= 4).map(str::to_ascii_lowercase)
}

pub(super) fn is_localhost(name: &[u8]) -> bool {
    name == b"localhost" || name.starts_with(b"localhost.")
}

pub(super) fn first_label(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// must-gather-clean writes `x-ipv4-0000000001-x` for each address, consistently.
fn is_obfuscated_address(text: &str) -> bool {
    text.starts_with("x-ipv") && text.ends_with("-x")
}

fn names_one_host(address: IpAddr) -> bool {
    let link_local = match address {
        IpAddr::V4(v4) => v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_unicast_link_local(),
    };
    !(link_local || address.is_loopback() || address.is_unspecified() || address.is_multicast())
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Roster {
    pub(super) fn get_mut(&mut self, id: MachineId) -> &mut Identity {
        &mut self.machines[id.index()]
    }

    pub(super) fn add(&mut self, name: &str, is_machine: bool) -> MachineId {
        let id = MachineId(self.machines.len() as u32);
        self.machines.push(Identity { name: name.to_owned(), is_machine, ..Identity::default() });
        if is_machine {
            self.claim(name, id, Via::Name);
        } else {
            self.add_host_name(id, name);
        }
        id
    }

    /// A host that goes by its address.
    pub(super) fn add_unnamed(&mut self, address: &str, role: &str) {
        let id = MachineId(self.machines.len() as u32);
        self.machines.push(Identity { name: address.to_owned(), role: Some(role.to_owned()), ..Identity::default() });
        self.add_address(id, address);
        self.machines.pop_if(|host| host.addresses.is_empty() && host.host_names.is_empty());
    }

    pub(super) fn claim(&mut self, alias: &str, machine: MachineId, via: Via) {
        let claims = self.aliases.entry(alias.as_bytes().into()).or_default();
        if !alias.is_empty() && !claims.iter().any(|claim| claim.machine == machine) {
            claims.push(Link { machine, via });
        }
    }

    pub(super) fn add_node(&mut self, id: MachineId, name: &str) {
        self.get_mut(id).node.get_or_insert_with(|| name.to_owned());
        self.add_host_name(id, name);
    }

    pub(super) fn add_host_name(&mut self, id: MachineId, name: &str) {
        let name = name.trim_end_matches('.').to_ascii_lowercase();
        if name.is_empty() || is_localhost(name.as_bytes()) || self.get(id).host_names.contains(&name) {
            return;
        }
        let short = first_label(&name);
        self.claim(&name, id, Via::Node);
        if short.starts_with("ip-") {
            self.claim(short, id, Via::Node);
        }
        push_new(self.short_names.entry(short.as_bytes().into()).or_default(), Link { machine: id, via: Via::Node });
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
        let address = match text.split('%').next().unwrap_or(text).parse::<IpAddr>() {
            Ok(address) if names_one_host(address) => address.to_canonical().to_string(),
            Err(_) if is_obfuscated_address(text) => text.to_owned(),
            // The other obfuscation turns every address into the same row of x's.
            Err(_) if !text.bytes().all(|b| matches!(b, b'x' | b'.' | b':')) => return self.add_host_name(id, text),
            _ => return,
        };
        if !self.floating.contains(&address) {
            self.claim(&address, id, Via::Address);
            push_new(&mut self.get_mut(id).addresses, address);
        }
    }

    /// An address that two working Nodes both list is a floating one that nobody told us of.
    pub(super) fn drop_shared_addresses(&mut self, is_working: impl Fn(&Identity) -> bool) {
        let machines = &self.machines;
        let shared = self.aliases.extract_if(|_, claims| {
            claims
                .iter()
                .filter(|claim| claim.via == Via::Address && is_working(&machines[claim.machine.index()]))
                .count()
                > 1
        });
        for (address, claims) in shared.collect::<Vec<_>>() {
            for claim in claims {
                self.get_mut(claim.machine).addresses.retain(|own| own.as_bytes() != &*address);
            }
            self.floating.push(String::from_utf8_lossy(&address).into_owned());
        }
    }

    pub(super) fn by_name(&self, name: &str) -> Option<MachineId> {
        self.aliases.get(name.as_bytes())?.iter().find(|claim| claim.via == Via::Name).map(|claim| claim.machine)
    }

    /// Whose `alias` certainly was at `time`.
    pub(crate) fn owner(&self, alias: &str, time: Timestamp) -> Option<MachineId> {
        self.holder(self.aliases.get(alias.as_bytes())?, time).map(|link| link.machine)
    }

    /// Like `owner`, for a host that may go by the first label of its name.
    pub(super) fn host_owner(&self, host: &str, time: Timestamp) -> Option<MachineId> {
        let host = host.trim_end_matches('.').to_ascii_lowercase();
        let by_label =
            || self.holder(self.short_names.get(first_label(&host).as_bytes())?, time).map(|link| link.machine);
        self.owner(&host, time).or_else(|| self.by_name(first_label(&host))).or_else(by_label)
    }

    #[inline]
    pub(super) fn holder(&self, claims: &[Link], time: Timestamp) -> Option<Link> {
        if let Some(lasting) = claims.iter().find(|claim| !matches!(claim.via, Via::Node | Via::Address | Via::Timing))
        {
            return Some(*lasting);
        }
        // Best is one known to be still there, then the one born last.
        let standing = |claim: &Link| {
            let Identity { born, gone, .. } = *self.get(claim.machine);
            let fits =
                born.is_none_or(|born| born <= time + CLOCK_SLACK) && gone.is_none_or(|gone| time <= gone + AFTERLIFE);
            (fits && claim.via != Via::Timing).then(|| (gone.map_or(1, |gone| if time <= gone { 2 } else { 0 }), born))
        };
        let mut best: Option<(_, Option<Link>)> = None;
        for claim in claims {
            match (standing(claim), best) {
                (Some(rank), Some((leading, _))) if rank == leading => best = Some((rank, None)),
                (Some(rank), _) if best.is_none_or(|(leading, _)| rank > leading) => best = Some((rank, Some(*claim))),
                _ => {}
            }
        }
        best?.1
    }
}
