//! The names of the CI system's hosts and buckets, which are data.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Service {
    pub(super) storage: String,
    pub(super) storage_hosts: Vec<String>,
    pub(super) viewer: String,
    pub(super) public_bucket: String,
    pub(super) closed_buckets: Vec<String>,
}

/// The file is part of the program, and the tests of addresses show that it loads.
pub(super) static SERVICE: LazyLock<Service> =
    LazyLock::new(|| toml::from_str(include_str!("../../assets/ci.toml")).unwrap_or_default());
