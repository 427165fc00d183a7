//! What all JSON documents share.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;
use crate::cluster::view::RunOutcome;
use crate::time::Timestamp;

/// The `schema` field of every JSON document.
pub(super) const SCHEMA: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ClusterJson {
    pub(super) platform: Option<String>,
    pub(super) version: Option<String>,
    gathered_at: Option<Timestamp>,
    #[serde(default)]
    id: Option<String>,
    #[serde(default)]
    flavour: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) run: Option<RunOutcome>,
}

impl ClusterJson {
    pub(super) fn of(cluster: &Cluster) -> Self {
        Self {
            platform: cluster.platform().map(str::to_owned),
            version: cluster.version().map(str::to_owned),
            gathered_at: Some(cluster.gathered_at()),
            id: cluster.id().map(str::to_owned),
            flavour: cluster.flavour().map(|flavour| flavour.name().to_owned()),
            run: cluster.checked().run.clone(),
        }
    }
}

pub(super) fn write_json(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}
