//! What a file is taken to hold.

use crate::model::{Component, source_of_container};
use crate::vocab::Source;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    Container(Container),
    /// `host` is absent where several hosts are interleaved.
    Journal {
        host: Option<String>,
    },
    Audit,
    Objects,
    Events {
        namespace: String,
    },
    GatherTime,
    /// Only its content can tell.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Container {
    pub(crate) source: Source,
    pub(crate) component: Option<Component>,
    pub(crate) pod: String,
    pub(crate) name: String,
}

impl Role {
    pub(super) fn container(namespace: &str, pod: &str, name: &str) -> Self {
        Self::Container(Container {
            source: source_of_container(namespace, pod, name),
            component: Component::of_container(namespace, name),
            pod: pod.to_owned(),
            name: name.to_owned(),
        })
    }

    pub(super) fn journal_of(host: &str) -> Self {
        Self::Journal { host: Some(host.to_owned()) }
    }
}
