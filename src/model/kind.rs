//! The kinds of Kubernetes object that say something about machines.

use crate::vocab::vocabulary;

vocabulary! {
    pub(crate) enum Kind {
        Machine = "Machine",
        MachineSet = "MachineSet",
        BareMetalHost = "BareMetalHost",
        Node = "Node",
        Pod = "Pod",
        Event = "Event",
        Csr = "CertificateSigningRequest",
        ClusterVersion = "ClusterVersion",
        ClusterOperator = "ClusterOperator",
        Infrastructure = "Infrastructure",
        Pool = "MachineConfigPool",
        ConfigNode = "MachineConfigNode",
    }
}
