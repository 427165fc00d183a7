//! `machline mcp`: the commands' questions, asked by an assistant over the Model Context Protocol.
//!
//! Invariants: only the snapshot is read, never a path that a caller gives; and nothing unmasked is shown or searched.

mod arguments;
mod page;
mod server;
mod tools;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::args::InputArgs;
use super::commands::warn;
use super::output::{CommandResult, Failure, Health, say};
use crate::cluster::Cluster;
use crate::follow::{Follower, Recording};
use crate::time::Zone;

/// What the tools answer from.
struct Served {
    /// A live cluster's is replaced as that changes.
    cluster: Mutex<Arc<Cluster>>,
    recording: Option<Arc<Recording>>,
    /// That in which typed times are read.
    zone: Zone,
}

impl Served {
    fn cluster(&self) -> Arc<Cluster> {
        Arc::clone(&self.cluster.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Why a live cluster's snapshot is behind, if it is.
    fn staleness(&self) -> Option<String> {
        let feed = self.recording.as_ref()?.feed().clone();
        feed.stopped.or(feed.out_of_reach).map(|(_, reason)| format!("This may be out of date: {reason}"))
    }

    fn follow(&self, mut follower: Follower) {
        loop {
            match follower.poll() {
                Ok(None) => {}
                Ok(Some(newer)) => *self.cluster.lock().unwrap_or_else(PoisonError::into_inner) = Arc::new(newer),
                Err(error) => say(&format!("warning: {error}")),
            }
        }
    }
}

pub(super) fn run(input: &InputArgs) -> CommandResult {
    if input.common.show_secrets {
        return Err(Failure::Other("mcp always masks secrets; leave out --show-secrets".to_owned()));
    }
    if input.paths.iter().any(|path| path == Path::new("-")) {
        return Err(Failure::Other("standard input carries the protocol, so it cannot be a PATH".to_owned()));
    }
    let mut settings = input.settings(true)?.with_other_kinds();
    settings.read.follows_links = false;
    let mut follower = input.live.then(|| input.follower(settings.clone(), false)).transpose()?;
    let cluster = match &mut follower {
        Some(follower) => {
            follower.poll()?.ok_or_else(|| Failure::Other("the cluster has nothing to read".to_owned()))?
        }
        None => Cluster::load(&input.input()?, &settings)?,
    };
    warn(cluster.problems());
    let recording = follower.as_ref().map(|follower| Arc::clone(&follower.recording));
    let served = Arc::new(Served { cluster: Mutex::new(Arc::new(cluster)), recording, zone: input.common.tz });

    let in_background = Arc::clone(&served);
    std::thread::spawn(move || match follower {
        Some(follower) => in_background.follow(follower),
        None => in_background.cluster().read_all(),
    });
    server::serve(served).map_err(Failure::Other)?;
    Ok(Health::Fine)
}
