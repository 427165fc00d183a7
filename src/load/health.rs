//! Reading the files that say how etcd, the alerts and the hosts' kernels stood at the gather.

use rayon::prelude::*;

use super::dating::Dating;
use super::texts::{Content, Place};
use crate::bundle::{HealthFile, Role};
use crate::model::{FileId, Problem};
use crate::parse::Composed;
use crate::parse::document::Item;
use crate::parse::health::{self, Alert, EtcdMembers};
use crate::text::{count_newlines, lossy};

/// What could be checked. The troubles that were found are facts.
#[derive(Default)]
pub(crate) struct Health {
    /// `None` if etcd's members were not asked.
    pub(crate) etcd_members: Option<usize>,
    /// Each is that of its Node.
    pub(crate) etcd_member_names: Vec<String>,
    /// Those that fire, each with the place of its entry. `None` if Prometheus was not asked.
    pub(crate) alerts: Option<Vec<(Place, Alert)>>,
    /// A live cluster did not give its CSRs, so it means nothing that there are none.
    pub(crate) lacks_csrs: bool,
    pub(crate) has_kernel_logs: bool,
    pub(crate) has_termination_logs: bool,
    /// Kernel logs that never state the clock, so that their times are only the latest possible.
    pub(crate) undated: Vec<FileId>,
    /// Kernel logs in which a link went down and did not come back.
    pub(crate) with_link_down: Vec<FileId>,
}

#[derive(Default)]
pub(super) struct Reading {
    pub(super) health: Health,
    pub(super) entries: Vec<(Place, Composed)>,
    pub(super) problems: Vec<Problem>,
}

pub(super) fn read(dating: &Dating) -> Reading {
    let bundle = &dating.files.bundle;
    let kind_of = |file| if let Role::Health(kind) = &bundle.file(file).role { Some((file, kind)) } else { None };
    let files: Vec<(FileId, &HealthFile)> = bundle.ids().filter_map(kind_of).collect();
    let list = files.iter().find(|(_, kind)| **kind == HealthFile::EtcdMembers);
    let members = list.and_then(|&(file, _)| EtcdMembers::parse(&lossy(&bundle.window(file, 0..u64::MAX).ok()?)).ok());
    let members = members.unwrap_or_default();

    let results: Vec<_> = files.par_iter().map(|&(file, kind)| read_file(dating, file, kind, &members)).collect();
    let mut all = Reading::default();
    all.health.etcd_member_names = members.into_names();
    for (&(file, _), result) in files.iter().zip(results) {
        match result {
            Ok(Reading { health, entries, problems }) => {
                all.problems.extend(problems);
                all.health.lacks_csrs |= health.lacks_csrs;
                all.entries.extend(entries);
                all.health.etcd_members = all.health.etcd_members.or(health.etcd_members);
                health.alerts.into_iter().for_each(|alerts| all.health.alerts.get_or_insert_default().extend(alerts));
                all.health.has_kernel_logs |= health.has_kernel_logs;
                all.health.has_termination_logs |= health.has_termination_logs;
                all.health.undated.extend(health.undated);
                all.health.with_link_down.extend(health.with_link_down);
            }
            Err(reason) => all.problems.push(dating.files.problem(file, None, &reason)),
        }
    }
    all
}

fn read_file(dating: &Dating, file: FileId, kind: &HealthFile, members: &EtcdMembers) -> Result<Reading, String> {
    let whole = dating.files.bundle.window(file, 0..u64::MAX).map_err(|error| error.to_string())?;
    let mut this = Reading::default();
    // The gather leaves an empty file where its command failed.
    if whole.trim_ascii().is_empty() {
        return Ok(this);
    }
    let content = Content::further_down(&dating.files, file, &whole, 0, 0);
    let text = || std::str::from_utf8(content.bytes).map_err(|error| error.to_string());
    // The recorder shifts each entry as it does its file.
    let now = dating.end() - dating.shift(file);
    let mut alerts = None;
    let troubles = match kind {
        HealthFile::EtcdEndpoints => {
            let (troubles, asked) = health::etcd_endpoints(text()?, members, now)?;
            this.health.etcd_members = Some(asked);
            troubles
        }
        HealthFile::EtcdAlarms => health::etcd_alarms(text()?, members, now)?,
        HealthFile::EtcdMembers => Vec::new(),
        HealthFile::Alerts => {
            let (troubles, firing) = health::alerts(text()?, now)?;
            alerts = Some(firing);
            troubles
        }
        HealthFile::Kernel(host) => {
            let (troubles, is_dated) = health::kernel(content.bytes, host, now);
            this.health.has_kernel_logs = true;
            this.health.undated.extend((!is_dated).then_some(file));
            let is_down = !troubles.is_empty() && health::ends_with_link_down(content.bytes);
            this.health.with_link_down.extend(is_down.then_some(file));
            troubles
        }
        HealthFile::Recording => {
            let (gaps, missing) = crate::parse::recording::notes(content.bytes)?;
            this.health.lacks_csrs = missing.keys().any(|source| source.contains("certificates.k8s.io"));
            let problem = |(source, reason)| dating.files.problem(file, None, &format!("not read: {source}: {reason}"));
            this.problems.extend(missing.into_iter().map(problem));
            gaps
        }
        HealthFile::Terminations(host) => {
            this.health.has_termination_logs = true;
            health::terminations(content.bytes, host, now)
        }
    };
    // Lines are counted on from the last entry, since a failing disk fills its log with them.
    let (mut counted, mut line) = (0, 0);
    for (range, entry) in troubles {
        if range.start < counted {
            (counted, line) = (0, 0);
        }
        line += count_newlines(&content.bytes[counted..range.start]);
        counted = range.start;
        this.entries.push((content.place(&Item { range, line, listed_as: None }), entry));
    }
    this.health.alerts = alerts.map(|alerts| this.entries.iter().map(|&(place, _)| place).zip(alerts).collect());
    Ok(this)
}
