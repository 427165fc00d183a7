//! Hosts that only the installer's log names.

use super::roster::Roster;
use crate::load::{Loaded, install_tries};

/// Adds those that its last try blames. Where the files list the Nodes, a name that is not among them is stale.
pub(super) fn add_blamed_hosts(roster: &mut Roster, loaded: &Loaded) {
    if loaded.objects.nodes().next().is_some() {
        return;
    }
    let tries = install_tries(loaded.lifecycle.entries.iter().copied(), &loaded.texts);
    let Some(last) = tries.last() else { return };
    for host in last.failure().into_iter().flat_map(|failure| &failure.error.hosts) {
        if roster.host_owner(host, last.last.time()).is_none() {
            roster.add_host(host);
        }
    }
}
