//! What is kept of an object of any kind.

use super::cluster::{ClusterVersion, Infrastructure};
use super::csr::Csr;
use super::machine::{BareMetalHost, Machine, MachineSet};
use super::node::Node;
use super::pod::Pod;
use super::rollout::Pool;
use crate::model::Kind;
use crate::parse::Composed;
use crate::time::Timestamp;

#[derive(Debug)]
pub(crate) enum Body {
    Machine(Box<Machine>),
    MachineSet(MachineSet),
    BareMetalHost(BareMetalHost),
    Node(Box<Node>),
    Csr(Box<Csr>),
    Pod(Pod),
    ClusterVersion(ClusterVersion),
    Infrastructure(Infrastructure),
    Pool(Box<Pool>),
    /// These two are known only through their entries.
    ClusterOperator,
    ConfigNode,
}

impl Body {
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Machine(_) => Kind::Machine,
            Self::MachineSet(_) => Kind::MachineSet,
            Self::BareMetalHost(_) => Kind::BareMetalHost,
            Self::Node(_) => Kind::Node,
            Self::Csr(_) => Kind::Csr,
            Self::Pod(_) => Kind::Pod,
            Self::ClusterVersion(_) => Kind::ClusterVersion,
            Self::Infrastructure(_) => Kind::Infrastructure,
            Self::Pool(_) => Kind::Pool,
            Self::ClusterOperator => Kind::ClusterOperator,
            Self::ConfigNode => Kind::ConfigNode,
        }
    }

    /// The Machine API and Cluster API can each have an object of one kind and name.
    pub(crate) fn is_cluster_api(&self) -> bool {
        match self {
            Self::Machine(machine) => machine.is_cluster_api,
            Self::MachineSet(set) => set.is_cluster_api,
            _ => false,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Object {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) created: Option<Timestamp>,
    /// Tells the newer of two copies.
    pub(crate) version: u64,
    pub(crate) body: Body,
}

pub(crate) struct ParsedObject {
    pub(crate) object: Object,
    pub(crate) entries: Vec<Composed>,
    /// When its status last changed, which may be later than any of its entries.
    pub(crate) updated: Option<Timestamp>,
    /// Fields that could not be read, though the rest could.
    pub(crate) flaws: Vec<String>,
}
