//! What a layout can say of a path: whether the file is read, and what it is taken to hold.

use crate::model::{Component, Kind, source_of_container};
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
    /// Objects of kinds that say nothing about machines. They are read only to be shown.
    OtherObjects,
    /// The object of a pod outside the lifecycle, which is read only when it is needed.
    PodObject {
        namespace: String,
        pod: String,
    },
    /// All pods of a namespace. One that never ran may have no file of its own.
    PodList {
        namespace: String,
    },
    Events {
        namespace: String,
    },
    Health(HealthFile),
    GatherTime,
    /// Objects of an Insights archive, which are of this kind unless they say otherwise.
    Insights(Kind),
    /// What `date` printed on a host.
    HostDate,
    /// What `journalctl --list-boots` printed.
    Boots {
        host: Option<String>,
    },
    /// Only its content can tell.
    Unknown,
}

/// What a must-gather saves, besides objects, of how the cluster stands. Only what is wrong in one becomes an entry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum HealthFile {
    EtcdEndpoints,
    EtcdAlarms,
    /// It only gives the names for the other two.
    EtcdMembers,
    /// Prometheus's rules, each with its alerts.
    Alerts,
    /// What `dmesg` printed on this host.
    Kernel(String),
    /// What the API server on this host logged each time that it ended.
    Terminations(String),
    /// What a recording of a live cluster lacks.
    Recording,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Container {
    pub(crate) source: Source,
    pub(crate) component: Option<Component>,
    pub(crate) namespace: String,
    pub(crate) pod: String,
    pub(crate) name: String,
    /// The log is that of the run before the current one.
    pub(crate) has_ended: bool,
}

impl Role {
    pub(crate) fn container(namespace: &str, pod: &str, name: &str, file: &str) -> Self {
        Self::Container(Container {
            source: source_of_container(namespace, pod, name),
            component: Component::of_container(namespace, pod, name),
            namespace: namespace.to_owned(),
            pod: pod.to_owned(),
            has_ended: file.contains("previous."),
            name: name.to_owned(),
        })
    }

    /// Whether step one has no use for it. How a pod's last run ended can show that the API server was down.
    pub(crate) fn is_only_for_browsing(&self) -> bool {
        matches!(self, Self::Container(log) if log.source == Source::Pod && !log.has_ended)
    }

    pub(super) fn journal_of(host: &str) -> Self {
        Self::Journal { host: Some(host.to_owned()) }
    }
}

pub(crate) enum Placement {
    /// `top` is the index of the first part that belongs in the file's shown name.
    Read {
        role: Role,
        top: usize,
    },
    /// Of no use if it lies within a known layout. Anywhere else its name proves nothing, and its content decides.
    Aside,
    Skipped(Skip),
}

/// Why a file is not opened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    Secret,
    OtherKind,
    OtherData,
    Housekeeping,
    OutOfScope,
}

impl Skip {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Secret => "Secrets, ConfigMaps and keys are never opened",
            Self::OtherKind => "objects of kinds that say nothing about machines",
            Self::OtherData => "what the collector adds besides logs and objects; give one as a PATH to have it read",
            Self::Housekeeping => "the bookkeeping of git, macOS, CloudTrail or a download",
            Self::OutOfScope => "logs of pods outside the lifecycle, which `--scope all` reads",
        }
    }
}

impl Placement {
    /// A file to read, whose shown name starts after the folders `above`.
    pub(super) fn below(above: &[&str], role: Role) -> Self {
        Self::Read { role, top: above.len() }
    }
}

pub(super) struct Layout {
    /// `None` leaves the path to the next layout.
    pub(super) place: fn(&[&str]) -> Option<Placement>,
    /// What lies in these is `Aside`.
    pub(super) side_folders: &'static [&'static str],
}

pub(super) fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}
