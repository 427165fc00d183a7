//! `machline machines`: one row a machine, with stage durations.

use std::io::{self, Write};

use serde::Serialize;

use super::json::{ClusterJson, SCHEMA, write_json};
use super::selection::Report;
use super::style::{PLAIN, severity_ink};
use super::table::Column::{Left, Right};
use super::table::Table;
use super::updates;
use crate::cluster::view::Subject;
use crate::cluster::{Episode, Machine};
use crate::model::Heading;
use crate::text::one_line;
use crate::time::Span;
use crate::vocab::{Milestone, Severity, State};

/// What a cell holds when the files do not say.
const UNKNOWN: &str = "-";

#[derive(Serialize)]
struct Document {
    schema: u32,
    cluster: ClusterWithEpisodes,
    machines: Vec<Machine>,
}

#[derive(Serialize)]
struct ClusterWithEpisodes {
    #[serde(flatten)]
    about: ClusterJson,
    episodes: Vec<Episode>,
}

pub(super) struct StageColumn {
    pub(super) heading: &'static Heading,
    /// The milestone that ends the stage.
    pub(super) end: Milestone,
}

/// The stages that are worth a column, and that at least one machine has a duration for.
pub(super) fn stage_columns(report: Report<'_>) -> Vec<StageColumn> {
    let mut columns = Vec::new();
    for stage in report.cluster.flavours().stages() {
        let Some(heading) = &stage.heading else { continue };
        if report.subjects().any(|subject| subject.stage(stage.end).or(subject.waited_so_far(stage.end)).is_some()) {
            columns.push(StageColumn { heading, end: stage.end });
        }
    }
    columns
}

/// `~` marks a duration with an inferred end, and `>` one that had no end at the gather.
pub(crate) fn stage_cell(subject: Subject<'_>, stage: Milestone) -> String {
    match subject.stage(stage) {
        Some(took) if subject.stage_is_inferred(stage) => format!("~{}", took.rounded()),
        Some(took) => took.rounded(),
        None => so_far(subject.waited_so_far(stage)),
    }
}

pub(super) fn to_ready_cell(subject: Subject<'_>) -> String {
    match subject.time_to_ready() {
        Some(took) => took.rounded(),
        None if matches!(subject.state(), State::Provisioning | State::Stalled) => so_far(subject.duration()),
        None => UNKNOWN.to_owned(),
    }
}

fn so_far(waited: Option<Span>) -> String {
    waited.map_or(UNKNOWN.to_owned(), |waited| format!(">{}", waited.rounded()))
}

/// When the machine first appears: the clock on the day of the gather, otherwise the date.
fn since_cell(report: Report<'_>, subject: Subject<'_>) -> String {
    let earliest = subject.moments().map(|(_, moment)| moment.time()).min();
    match subject.at(Milestone::Created).or(earliest) {
        Some(time) if time.is_on_day_of(report.cluster.gathered_at()) => time.clock(),
        Some(time) => time.date(),
        None => UNKNOWN.to_owned(),
    }
}

pub(super) fn table(report: Report<'_>) -> Table {
    let stages = stage_columns(report);
    let mut columns = vec![Left("machine"), Left("state"), Left("since")];
    for stage in &stages {
        columns.push(Right(&stage.heading.name));
    }
    columns.extend([Right("to-ready"), Left("finding")]);

    let mut table = Table::new(&columns);
    for subject in report.subjects_worst_first() {
        let mut cells = vec![subject.name().to_owned(), subject.state().to_string(), since_cell(report, subject)];
        for stage in &stages {
            cells.push(stage_cell(subject, stage.end));
        }
        cells.push(to_ready_cell(subject));
        let worst = report.cluster.findings_about(subject.id).find(|finding| finding.severity > Severity::Info);
        cells.push(worst.map(|finding| finding.kind.to_string()).unwrap_or_default());
        table.row(worst.map_or(PLAIN, |finding| severity_ink(finding.severity)), cells);
    }
    table
}

pub(crate) fn text(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    writeln!(out, "{}\n", report.opening())?;
    table(report).text(out, report.style)?;
    if let Some(updates) = updates::table(report) {
        writeln!(out)?;
        updates.text(out, report.style)?;
    }
    if let Some(waterfall) = report.cluster.all_episodes().waterfall.as_ref().filter(|_| report.machines.is_none()) {
        super::waterfall::write(out, Report { is_verbose: true, ..report }, waterfall)?;
    }
    let mut separator = "\n";
    for subject in report.subjects() {
        for motive in
            report.cluster.all_episodes().of_machine(subject.id).iter().filter_map(|episode| episode.motive.as_ref())
        {
            writeln!(out, "{}{}: {}.", std::mem::take(&mut separator), subject.name(), one_line(&motive.to_string()))?;
        }
    }
    Ok(())
}

pub(crate) fn json(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    let is_wanted = |episode: &Episode| report.overlaps(episode.from, episode.until);
    let mut machines: Vec<Machine> = report.subjects().map(|subject| Machine::of(report.cluster, subject)).collect();
    for machine in &mut machines {
        machine.episodes.retain(is_wanted);
    }
    let episodes = report.cluster.episodes().into_iter().filter(is_wanted).collect();
    let cluster = ClusterWithEpisodes { about: ClusterJson::of(report.cluster), episodes };
    write_json(out, &Document { schema: SCHEMA, cluster, machines })
}
