//! The list of machines, and whose a name was at a given time.

use rustc_hash::FxHashMap;

use super::claims::Claims;
use super::names::{canonical_host, first_label, instance_key, is_localhost};
use crate::load::Place;
use crate::model::{Fact, FactId, FileId, MachineId, ObjectId, Platform};
use crate::parse::objects::CsrKind;
use crate::time::Timestamp;
use crate::vocab::Via;

/// A CSR, and whose it is.
#[derive(Debug, Default)]
pub(crate) struct CsrOwner {
    pub(crate) name: String,
    pub(crate) kind: Option<CsrKind>,
    pub(crate) machine: Option<MachineId>,
    /// `machine` is an inference.
    pub(crate) guessed: bool,
    /// The Node name that it asks for.
    pub(crate) node: Option<String>,
    pub(crate) object: Option<ObjectId>,
    /// In order.
    pub(crate) facts: Vec<FactId>,
    pub(super) first_seen: Option<Timestamp>,
    pub(crate) approved: Option<Timestamp>,
}

/// A Machine that shares its name with one in another namespace, so that only its object is surely its own.
pub(super) struct Namesake {
    pub(super) machine: MachineId,
    pub(super) object: ObjectId,
    pub(super) place: Place,
}

/// Who wrote a file.
#[derive(PartialEq)]
pub(super) enum Writer {
    Host(String),
    /// The file names no known host, and only this one could have written it.
    Probably(MachineId),
    /// It starts a cluster, and is no part of it.
    BootstrapHost,
    /// Each line says which.
    Several,
    Unknown,
}

#[derive(Default)]
pub(crate) struct Roster {
    pub(crate) machines: Vec<Identity>,
    pub(crate) csrs: Vec<CsrOwner>,
    pub(crate) platform: Option<Platform>,
    /// Addresses of the API and the ingress.
    pub(super) floating: Vec<String>,
    pub(super) aliases: FxHashMap<Box<[u8]>, Claims>,
    /// First labels of host names. Too common to look for in text.
    pub(super) short_names: FxHashMap<Box<[u8]>, Claims>,
    /// For each journal, console and daemon's log.
    pub(super) writers: FxHashMap<FileId, Writer>,
    /// In the order of their objects.
    pub(super) namesakes: Vec<Namesake>,
}

impl Roster {
    pub(crate) fn get(&self, id: MachineId) -> &Identity {
        &self.machines[id.index()]
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = MachineId> + use<> {
        (0..self.machines.len() as u32).map(MachineId)
    }

    /// The machine that a fact is about, by the names in it, else by who wrote it.
    pub(crate) fn subject(&self, fact: &Fact) -> Option<MachineId> {
        self.named_in(fact).or_else(|| self.owner(fact.says.request.as_deref()?, fact.time())).or_else(|| {
            self.writer(fact.entry.file(), fact.host.as_deref().unwrap_or_default().as_bytes(), fact.time())
        })
    }

    /// The machine that has one of the names in a fact. A request id is no name.
    pub(crate) fn named_in(&self, fact: &Fact) -> Option<MachineId> {
        if let Some(object) = fact.object
            && let Ok(found) = self.namesakes.binary_search_by_key(&object, |namesake| namesake.object)
        {
            return Some(self.namesakes[found].machine);
        }
        let says = &fact.says;
        let instance = says.instance.as_deref().and_then(instance_key);
        // A cloud record's address may be from another network.
        let address = if instance.is_none() { says.address.as_deref() } else { None };
        let names = [says.machine.as_deref(), instance.as_deref(), says.csr.as_deref(), says.node.as_deref(), address];
        names.into_iter().flatten().find_map(|name| self.owner(name, fact.time()))
    }

    /// The Machine whose object lies at `place`, if its name alone would not tell.
    pub(crate) fn namesake_at(&self, place: Place) -> Option<MachineId> {
        let key = |place: Place| (place.file, place.offset);
        let found = self.namesakes.binary_search_by_key(&key(place), |namesake| key(namesake.place)).ok()?;
        Some(self.namesakes[found].machine)
    }

    /// The one host of a file, if it has just one.
    fn file_host(&self, file: FileId) -> Option<&str> {
        match self.writers.get(&file)? {
            Writer::Host(host) => Some(host),
            _ => None,
        }
    }

    pub(crate) fn guessed_writer(&self, file: FileId) -> Option<MachineId> {
        match self.writers.get(&file)? {
            Writer::Probably(id) => Some(*id),
            _ => None,
        }
    }

    /// All of its lines are one machine's, whether they name it or not.
    pub(crate) fn is_of_one_machine(&self, file: FileId) -> bool {
        matches!(self.writers.get(&file), Some(Writer::Host(_) | Writer::Probably(_)))
    }

    pub(crate) fn is_of_unknown_host(&self, file: FileId) -> bool {
        self.writers.get(&file) == Some(&Writer::Unknown)
    }

    pub(crate) fn is_of_bootstrap_host(&self, file: FileId) -> bool {
        self.writers.get(&file) == Some(&Writer::BootstrapHost)
    }

    pub(crate) fn has_several_hosts(&self, file: FileId) -> bool {
        self.writers.get(&file) == Some(&Writer::Several)
    }

    /// The machine that wrote a line. Where a file interleaves hosts, `localhost` is nobody.
    pub(crate) fn writer(&self, file: FileId, host: &[u8], time: Timestamp) -> Option<MachineId> {
        let host = self.file_host(file).map_or(host, str::as_bytes);
        // The usual case needs no allocation, and this runs for every journal line.
        match self.aliases.get(host).or_else(|| self.short_names.get(host)) {
            Some(claims) => claims.holder(&self.machines, time).map(|link| link.machine),
            None if host.is_empty() || is_localhost(host) => None,
            None => self.host_owner(std::str::from_utf8(host).ok()?, time),
        }
    }

    /// Whose `alias` certainly was at `time`.
    pub(crate) fn owner(&self, alias: &str, time: Timestamp) -> Option<MachineId> {
        self.aliases.get(alias.as_bytes())?.holder(&self.machines, time).map(|link| link.machine)
    }

    pub(crate) fn by_name(&self, name: &str) -> Option<MachineId> {
        let claims = self.aliases.get(name.as_bytes())?.links();
        claims.iter().find(|claim| claim.via == Via::Name).map(|claim| claim.machine)
    }

    /// Like `owner`, for a host that may go by the first label of its name.
    pub(crate) fn host_owner(&self, host: &str, time: Timestamp) -> Option<MachineId> {
        let host = canonical_host(host);
        let label = first_label(&host);
        let by_label = || Some(self.short_names.get(label.as_bytes())?.holder(&self.machines, time)?.machine);
        self.owner(&host, time).or_else(|| self.by_name(label)).or_else(by_label)
    }
}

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
    /// The assisted installer reports on it.
    pub(crate) is_assisted: bool,
    pub(crate) machine_object: Option<ObjectId>,
    pub(crate) node_object: Option<ObjectId>,
    /// Its BareMetalHost.
    pub(crate) host_object: Option<ObjectId>,
    /// Before this, its Node name and addresses were someone else's.
    pub(super) born: Option<Timestamp>,
    pub(super) gone: Option<Timestamp>,
    pub(super) registered: Option<Timestamp>,
}

impl Identity {
    pub(crate) fn is_control_plane(&self) -> bool {
        matches!(self.role.as_deref(), Some("master" | "control-plane"))
    }
}
