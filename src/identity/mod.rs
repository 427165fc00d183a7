//! Who is who: joining Machines, Nodes, addresses, instances and CSRs.
//!
//! Invariants: a Node name or an address belongs to a machine only for a span of
//! time, and a guess is never passed off as exact. No fact is changed here.

mod aliases;
mod claims;
mod csrs;
mod finder;
mod hosts;
mod ignition;
mod installs;
mod join;
mod log_names;
mod nameless;
mod names;
mod queues;
mod roster;
mod select;

use std::sync::Arc;

pub(crate) use finder::IdentityFinder;
pub(crate) use ignition::queue_of_request;
pub(crate) use names::is_localhost;
pub(crate) use queues::Queues;
pub(crate) use roster::{CsrOwner, Identity, Roster};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::load::Loaded;
use crate::model::{Entry, EntryKey, Whose};

/// What is known of who is who, and what can only be guessed.
pub(crate) fn resolve(loaded: &Loaded) -> (Roster, Guesses) {
    // Each step adds names that the next one looks up.
    let mut roster = join::machines_and_nodes(loaded);
    installs::add_hosts(&mut roster, &loaded.facts);
    hosts::add_nodes_without_objects(&mut roster, loaded);
    hosts::add_writers_of_files(&mut roster, loaded);
    csrs::add_csrs(&mut roster, loaded);
    ignition::add_hosts_by_address(&mut roster, loaded);
    hosts::add_blamed_hosts(&mut roster, loaded);
    let mut roster = roster.sorted_by_name();
    roster.index_reused_names();

    let mut guesses = Guesses::default();
    nameless::guess_errors(&roster, &loaded.facts, &mut guesses);
    nameless::share_out_daemon_logs(&roster, &loaded.facts, &mut guesses);
    ignition::guess_requests(&roster, &loaded.facts, &mut guesses);
    nameless::add_request_ids(&mut roster, &loaded.facts, &mut guesses);
    (roster, guesses)
}

#[derive(Default)]
pub(crate) struct Guesses {
    pub(super) by_entry: FxHashMap<EntryKey, Whose>,
    /// Request ids that were learned from an entry that is only probably its machine's.
    pub(super) request_ids: FxHashSet<Box<str>>,
    /// Says who was waiting at each moment.
    pub(crate) queues: Arc<Queues>,
}

impl Guesses {
    pub(crate) fn about(&self, entry: &Entry) -> Option<&Whose> {
        self.by_entry.get(&entry.key())
    }

    pub(crate) fn is_guessed_request(&self, request: &str) -> bool {
        self.request_ids.contains(request)
    }
}
