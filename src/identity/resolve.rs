//! The order in which identities are worked out.

use super::guesses::Guesses;
use super::roster::Roster;
use super::{csrs, hosts, ignition, installer, join, nameless};
use crate::load::Loaded;

/// What is known of who is who, and what can only be guessed.
pub(crate) fn resolve(loaded: &Loaded) -> (Roster, Guesses) {
    // Each step adds names that the next one looks up.
    let mut roster = join::machines_and_nodes(loaded);
    hosts::add_nodes_without_objects(&mut roster, loaded);
    hosts::add_writers_of_files(&mut roster, loaded);
    csrs::add_csrs(&mut roster, loaded);
    ignition::add_hosts_by_address(&mut roster, loaded);
    installer::add_blamed_hosts(&mut roster, loaded);
    let mut roster = roster.sorted_by_name();
    roster.index_reused_names();

    let mut guesses = Guesses::default();
    nameless::guess_errors(&roster, &loaded.facts, &mut guesses);
    ignition::guess_requests(&roster, &loaded.facts, &mut guesses);
    nameless::add_request_ids(&mut roster, &loaded.facts, &mut guesses);
    (roster, guesses)
}
