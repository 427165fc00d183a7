//! A host's sosreport. It copies configuration files, which may hold secrets, so only a few of its files are opened.

use super::role::{Layout, Placement, Role, Skip};

pub(super) const LAYOUT: Layout = Layout { place, side_folders: &[] };

/// What commands printed, and where sos moves the end of that when it is too large.
pub(super) const FOLDERS: [&str; 2] = ["sos_commands", "sos_strings"];
const FOLDER_START: &str = "sosreport-";
/// `-YYYY-MM-DD-random` ends the folder's name.
const FIELDS_AFTER_HOST: usize = 4;

pub(super) fn place(parts: &[&str]) -> Option<Placement> {
    let Some(top) = closed_root(parts) else {
        // A link to the folder's files need not be reported, and a member need not be unpacked.
        let (_name, folders) = parts.split_last()?;
        let is_inside = folders.iter().any(|folder| host_in(folder).is_some());
        return is_inside.then_some(Placement::Skipped(Skip::OtherData));
    };
    let host = parts[..top].last().and_then(|folder| host_in(folder)).map(str::to_owned);
    let role = match parts[top + 1..] {
        ["date", "date" | "date_--utc"] => Role::HostDate,
        ["systemd", "journalctl_--list-boots"] => Role::Boots { host },
        // The verbose forms repeat the others.
        ["logs" | "openshift" | "crio", name]
            if name.starts_with("journalctl_--no-pager") && !name.contains("verbose") =>
        {
            // The lines name the host too, so any name will do to mark the file as one host's.
            Role::Journal { host: Some(host.unwrap_or_default()) }
        }
        _ => return Some(Placement::Skipped(Skip::OtherData)),
    };
    Some(Placement::Read { role, top })
}

pub(super) fn closed_root(parts: &[&str]) -> Option<usize> {
    parts.split_last()?.1.iter().position(|folder| FOLDERS.contains(folder))
}

/// From `sosreport-HOST[-CASE]-YYYY-MM-DD-random`.
fn host_in(folder: &str) -> Option<&str> {
    let fields: Vec<&str> = folder.strip_prefix(FOLDER_START)?.rsplitn(FIELDS_AFTER_HOST + 1, '-').collect();
    let [_random, _day, _month, year, host] = fields[..] else { return None };
    year.parse::<u16>().ok()?;
    let is_case = |field: &str| field.len() >= "0000000".len() && field.bytes().all(|byte| byte.is_ascii_digit());
    Some(host.rsplit_once('-').filter(|(_, last)| is_case(last)).map_or(host, |(host, _)| host))
}
