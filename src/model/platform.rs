//! What a cluster runs on.

/// In lower case, as the Infrastructure object and JSON name it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Platform(String);

/// Its name, its title, and how its provider ids, instance ids and kinds of provider spec begin, in lower case.
const KNOWN: [(&str, &str, &[&str]); 6] = [
    ("aws", "AWS", &["aws", "i-"]),
    ("azure", "Azure", &["azure"]),
    ("gcp", "GCP", &["gce", "gcp"]),
    ("vsphere", "vSphere", &["vsphere"]),
    ("openstack", "OpenStack", &["openstack"]),
    ("baremetal", "Bare metal", &["baremetal", "metal3", "tinkerbell"]),
];

impl Platform {
    pub(crate) fn named(name: &str) -> Self {
        Self(name.to_ascii_lowercase())
    }

    /// From a provider id, an instance id or the kind of a provider spec.
    pub(crate) fn hinted_by(hint: &str) -> Option<Self> {
        let hint = hint.to_ascii_lowercase();
        let (name, ..) = KNOWN.iter().find(|(.., starts)| starts.iter().any(|start| hint.starts_with(start)))?;
        Some(Self::named(name))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn title(&self) -> String {
        let known = KNOWN.iter().find(|(name, ..)| *name == self.0);
        known.map_or_else(|| format!("Platform {}", self.0), |(_, title, _)| (*title).to_owned())
    }

    /// Whether its hosts may be real servers, whose firmware takes minutes to boot.
    pub(crate) fn may_be_physical(&self) -> bool {
        matches!(self.as_str(), "baremetal" | "none")
    }

    /// Whether the Machine Config Server always sees a load balancer's address instead of the host's.
    pub(crate) fn hides_client_addresses(&self) -> bool {
        self.0 == "aws"
    }
}
