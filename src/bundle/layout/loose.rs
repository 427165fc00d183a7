//! Files in no known layout: cloud records, saved objects, pasted logs. Their content decides.

use super::placement::{Layout, Placement};
use super::role::Role;

pub(super) const LAYOUT: Layout = Layout { place, side_folders: &[] };

/// Takes every path, so this layout comes last.
fn place(parts: &[&str]) -> Option<Placement> {
    // CloudTrail's tree keeps its folders in the shown name: they give the account, the region and the day.
    let top = match parts.iter().rposition(|part| *part == "AWSLogs") {
        Some(trail) => trail,
        None => parts.len().saturating_sub(1),
    };
    Some(Placement::Read { role: Role::Unknown, top })
}
