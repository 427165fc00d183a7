//! What is known of who one machine is.

use crate::model::ObjectId;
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
    pub(crate) machine_object: Option<ObjectId>,
    pub(crate) node_object: Option<ObjectId>,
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
