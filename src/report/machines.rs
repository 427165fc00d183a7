//! `machline machines`: one row a machine, with stage durations.

use std::io::{self, Write};

use serde::Serialize;

use super::table::Table;
use super::{ClusterJson, Ink, Report, SCHEMA, write_json};
use crate::cluster::Machine;
use crate::lifecycle::Subject;
use crate::vocab::{Milestone as M, Severity};

/// The stages worth a column, each named for what happens in it.
pub(super) const COLUMNS: [(&str, M); 9] = [
    (">queue", M::InstanceRequested),
    (">launch", M::InstanceCreated),
    (">boot", M::IgnitionRequested),
    (">first-boot", M::ClientCsrCreated),
    (">client-csr", M::ClientCsrApproved),
    (">serving-csr", M::ServingCsrApproved),
    (">ready", M::NodeReady),
    (">drain", M::DrainFinished),
    (">delete", M::MachineDeleted),
];

/// `~` marks a duration with an inferred end.
pub(crate) fn stage_cell(subject: Subject<'_>, stage: M) -> String {
    subject
        .stage(stage)
        .map_or("-".to_owned(), |took| format!("{}{took}", if subject.stage_is_inferred(stage) { "~" } else { "" }))
}

pub(super) fn used_columns(report: Report<'_>) -> Vec<(&'static str, M)> {
    COLUMNS.into_iter().filter(|&(_, stage)| report.subjects().any(|subject| subject.stage(stage).is_some())).collect()
}

pub(super) fn table(report: Report<'_>) -> Table {
    let columns = used_columns(report);
    let titles: Vec<&str> = ["machine", "state", "since"]
        .into_iter()
        .chain(columns.iter().map(|(title, _)| *title))
        .chain([">to-ready", "finding"])
        .collect();
    let mut table = Table::new(&titles);
    let mut subjects: Vec<_> = report.subjects().collect();
    subjects.sort_by_key(|subject| report.cluster.worst_first(*subject));
    for subject in subjects {
        let worst = report.cluster.findings_about(subject.id).find(|finding| finding.severity > Severity::Info);
        let first = subject.at(M::Created).or(subject.moments().map(|(_, moment)| moment.time()).min());
        let since = first.map(|time| {
            if time.midnight() == report.cluster.gathered_at().midnight() { time.clock() } else { time.date() }
        });
        let mut cells = vec![subject.name().to_owned(), subject.state().to_string(), since.unwrap_or("-".to_owned())];
        cells.extend(columns.iter().map(|&(_, stage)| stage_cell(subject, stage)));
        cells.push(subject.time_to_ready().map_or("-".to_owned(), |took| took.to_string()));
        cells.push(worst.map(|finding| finding.kind.to_string()).unwrap_or_default());
        table.row(worst.map_or(Ink::Plain, |finding| Ink::of(finding.severity)), cells);
    }
    table
}

pub(crate) fn text(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    writeln!(out, "{}\n", report.headline())?;
    table(report).text(out, report.style)
}

pub(crate) fn json(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document {
        schema: u32,
        cluster: ClusterJson,
        machines: Vec<Machine>,
    }
    write_json(
        out,
        &Document {
            schema: SCHEMA,
            cluster: report.cluster_json(),
            machines: report.subjects().map(Machine::of).collect(),
        },
    )
}
