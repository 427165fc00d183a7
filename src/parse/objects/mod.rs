//! Kubernetes objects: the fields that matter, and an entry for each time inside them.

mod addresses;
mod cluster;
mod composer;
mod csr;
pub(crate) mod event;
pub(crate) mod insights;
mod kind;
mod machine;
mod machine_status;
mod node;
mod object;
mod pod;
mod read;
mod rollout;

pub(crate) use cluster::{ClusterVersion, Infrastructure, VipRole};
pub(crate) use csr::{Csr, CsrKind};
pub(crate) use machine::{Machine, MachinePhase, MachineSet, Power};
pub(crate) use node::Node;
pub(crate) use object::{Body, Object, ParsedObject};
pub(crate) use pod::Pod;
pub(crate) use read::parse;
pub(crate) use rollout::{NodeConfig, Pool, pool_of_config};
