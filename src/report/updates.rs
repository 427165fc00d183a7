//! Each Node's updates, with their durations beside those of its siblings. Every format shows these same cells.

use std::collections::BTreeMap;

use super::selection::Report;
use super::style::{PLAIN, RED};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::cluster::Cluster;
use crate::cluster::view::{Episode, Subject, UPDATE, UpdatePart, median};
use crate::time::{Span, Timestamp};
use crate::vocab::FindingKind;

const UNKNOWN: &str = "-";
/// This much of a config's hash tells it from the others.
const HASH_SHOWN: usize = 8;

pub(crate) struct UpdateRow<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) update: &'a Episode,
    /// The median of the whole update, over all Nodes that took the same config.
    pub(crate) usual: Option<Span>,
    pub(crate) is_stuck: bool,
    now: Timestamp,
}

impl UpdateRow<'_> {
    /// Those after the machine's name.
    pub(crate) fn titles() -> Vec<&'static str> {
        let parts = UpdatePart::ALL.iter().map(|part| part.as_str());
        ["to config", "began"].into_iter().chain(parts).chain(["siblings", "outcome"]).collect()
    }

    pub(crate) fn cells(&self) -> Vec<String> {
        let show = |span: Option<Span>| span.map_or(UNKNOWN.to_owned(), |span| span.rounded());
        let start = self.update.start;
        let began = if start.is_inferred() { UNKNOWN.to_owned() } else { start.time().date_and_clock() };
        let mut cells = vec![self.update.name.as_deref().map_or(UNKNOWN.to_owned(), short_config), began];
        for &part in UpdatePart::ALL {
            let so_far = self.update.taken_so_far(part, self.now).map(|span| format!(">{}", span.rounded()));
            cells.push(so_far.unwrap_or_else(|| show(self.update.took(part))));
        }
        cells.extend([show(self.usual), self.outcome()]);
        cells
    }

    pub(crate) fn outcome(&self) -> String {
        let how = if self.is_stuck { "stuck" } else { "under way" };
        match (self.update.until, self.update.furthest_step()) {
            (Some(_), _) => "done".to_owned(),
            (None, Some(step)) => format!("{how} at {step}"),
            (None, None) => how.to_owned(),
        }
    }
}

fn short_config(name: &str) -> String {
    let name = name.strip_prefix("rendered-").unwrap_or(name);
    match name.rsplit_once('-') {
        Some((pool, hash)) => format!("{pool}-{}", hash.chars().take(HASH_SHOWN).collect::<String>()),
        None => name.to_owned(),
    }
}

/// In the order in which they began.
pub(crate) fn rows(cluster: &Cluster) -> Vec<UpdateRow<'_>> {
    let mut rows = Vec::new();
    let mut by_config: BTreeMap<Option<&str>, Vec<Span>> = BTreeMap::new();
    for subject in cluster.subjects() {
        let is_stuck = cluster.findings_about(subject.id).any(|finding| finding.kind == FindingKind::UpdateStuck);
        for update in cluster.all_episodes().of_machine_kind(subject.id, UPDATE) {
            by_config.entry(update.name.as_deref()).or_default().extend(update.took(UpdatePart::Whole));
            rows.push(UpdateRow {
                subject,
                update,
                usual: None,
                is_stuck: is_stuck && update.until.is_none(),
                now: cluster.gathered_at(),
            });
        }
    }
    let usual: BTreeMap<_, _> = by_config.into_iter().map(|(config, mut spans)| (config, median(&mut spans))).collect();
    for row in &mut rows {
        row.usual = usual.get(&row.update.name.as_deref()).copied().flatten();
    }
    rows.sort_by_key(|row| (row.update.start.time(), !row.is_stuck));
    rows
}

pub(crate) fn selected(report: Report<'_>) -> Vec<UpdateRow<'_>> {
    let mut rows = rows(report.cluster);
    rows.retain(|row| report.includes(row.subject.id) && report.overlaps(row.update.start.time(), row.update.until));
    rows
}

/// `None` if there are no updates.
pub(super) fn table(report: Report<'_>) -> Option<Table> {
    let rows = selected(report);
    rows.first()?;
    let mut columns = vec![Left("update of")];
    for title in UpdateRow::titles() {
        let is_duration = UpdatePart::from_word(title).is_some() || title == "siblings";
        columns.push(if is_duration { Right(title) } else { Left(title) });
    }
    let mut table = Table::new(&columns);
    for row in rows {
        let cells = [vec![row.subject.name().to_owned()], row.cells()].concat();
        table.row(if row.is_stuck { RED } else { PLAIN }, cells);
    }
    Some(table)
}
