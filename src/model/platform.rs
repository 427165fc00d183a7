//! What a cluster runs on.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Platform {
    Aws,
    Azure,
    Gcp,
    VSphere,
    OpenStack,
    BareMetal,
    /// Hosts are made by hand, and there are no Machines.
    None,
    /// In lower case.
    Other(String),
}

/// How provider ids, instance ids and the kinds of provider specs begin, in lower case.
const HINTS: [(&str, Platform); 8] = [
    ("aws", Platform::Aws),
    ("i-", Platform::Aws),
    ("azure", Platform::Azure),
    ("gce", Platform::Gcp),
    ("gcp", Platform::Gcp),
    ("vsphere", Platform::VSphere),
    ("openstack", Platform::OpenStack),
    ("baremetal", Platform::BareMetal),
];

impl Platform {
    /// From the type that the Infrastructure object states.
    pub(crate) fn named(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let known = [Self::Aws, Self::Azure, Self::Gcp, Self::VSphere, Self::OpenStack, Self::BareMetal, Self::None];
        known.into_iter().find(|platform| platform.as_str() == name).unwrap_or(Self::Other(name))
    }

    /// From a provider id, an instance id or the kind of a provider spec.
    pub(crate) fn hinted_by(hint: &str) -> Option<Self> {
        let hint = hint.to_ascii_lowercase();
        HINTS.into_iter().find(|(start, _)| hint.starts_with(start)).map(|(_, platform)| platform)
    }

    /// The spelling in JSON.
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Aws => "aws",
            Self::Azure => "azure",
            Self::Gcp => "gcp",
            Self::VSphere => "vsphere",
            Self::OpenStack => "openstack",
            Self::BareMetal => "baremetal",
            Self::None => "none",
            Self::Other(name) => name,
        }
    }

    /// The spelling in a heading.
    pub(crate) fn title(&self) -> String {
        match self {
            Self::Aws => "AWS".to_owned(),
            Self::Azure => "Azure".to_owned(),
            Self::Gcp => "GCP".to_owned(),
            Self::VSphere => "vSphere".to_owned(),
            Self::OpenStack => "OpenStack".to_owned(),
            Self::BareMetal => "Bare metal".to_owned(),
            Self::None | Self::Other(_) => format!("Platform {}", self.as_str()),
        }
    }

    /// Whether its hosts may be real servers, whose firmware takes minutes to boot.
    pub(crate) fn may_be_physical(&self) -> bool {
        matches!(self, Self::BareMetal | Self::None)
    }

    /// Whether the Machine Config Server always sees a load balancer's address instead of the host's.
    pub(crate) fn hides_client_addresses(&self) -> bool {
        *self == Self::Aws
    }
}
