//! `boot`: one run of a host's operating system, by the daemon's table, the journal or an Event.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::drawing::{Drawing, REBOOT};
use super::episode::{Episode, EpisodeKind, Step};
use crate::lifecycle::Subject;
use crate::model::{FactKind as F, Moment};
use crate::parse::boots::boot_rows;
use crate::time::{ByPeriod, Period, Span, Timestamp};
use crate::vocab::{Milestone as M, Source};

pub(crate) const BOOT: EpisodeKind = EpisodeKind("boot");

/// A kubelet reports a boot, and a unit's journal resumes, within this long of its start.
const REPORTED_WITHIN: Span = Span::minutes(3);
/// A table reaches back for months, and older reboots would waiting a lane.
const DRAWN_FOR: Span = Span::hours(72);

struct Boot {
    id: Option<String>,
    start: Moment,
    /// Its last journal entry, where a table states that.
    end: Option<Moment>,
}

pub(super) fn recognise(subject: Subject<'_>) -> Vec<Episode> {
    let mut boots = from_tables(subject);
    add_reported(&mut boots, subject);
    boots.sort_by_key(|boot| boot.start.time());

    let (now, registered) = (subject.history.now, subject.at(M::NodeRegistered));
    let mut episodes = Vec::new();
    let mut went_down: Option<Timestamp> = None;
    for (at, boot) in boots.iter().enumerate() {
        let (next, from) = (boots.get(at + 1), boot.start.time());
        let end = boot.end.filter(|_| next.is_some());
        let until = end.or(next.map(|next| next.start)).map(|moment| moment.time());
        let mut steps = vec![Step { name: "started", moment: boot.start }];
        steps.extend(end.map(|moment| Step { name: "ended", moment }));
        let mut drawing = Drawing::default();
        if registered.is_some_and(|registered| from > registered) && now.since(from) <= DRAWN_FOR {
            drawing.stretch(REBOOT, went_down.unwrap_or(from), from);
        }
        went_down = end.map(|end| end.time());
        let until = until.or(subject.reached(M::InstanceTerminated)).or(subject.reached(M::MachineDeleted));
        episodes.push(Episode { name: boot.id.clone(), steps, drawing, ..Episode::new(BOOT, boot.start, until) });
    }
    episodes
}

/// Each start of the daemon prints the table again. Its last row is the boot that goes on.
fn from_tables(subject: Subject<'_>) -> Vec<Boot> {
    let mut boots: BTreeMap<String, Boot> = BTreeMap::new();
    for table in subject.facts(&[F::BootTable]) {
        let rows = boot_rows(table.detail());
        for (at, row) in rows.iter().enumerate() {
            let end = (at + 1 < rows.len()).then(|| table.stated().at(row.period.until));
            let new = Boot { id: Some(row.id.clone()), start: table.stated().at(row.period.from), end };
            let known = boots.entry(row.id.clone()).or_insert(new);
            known.end = known.end.or(end);
        }
    }
    boots.into_values().collect()
}

fn add_reported(boots: &mut Vec<Boot>, subject: Subject<'_>) {
    let mut ids: FxHashSet<String> = boots.iter().filter_map(|boot| boot.id.clone()).collect();
    let mut has_id: ByPeriod<bool> = boots.iter().map(|boot| (Period::at(boot.start.time()), true)).collect();
    for report in subject.facts(&[F::Booted]) {
        // The Event writes the id with dashes, and may go on to say how often it was sent.
        let id = report.detail().split(' ').next().filter(|id| !id.is_empty()).map(|id| id.replace('-', ""));
        let around = Period { from: report.time() - REPORTED_WITHIN, until: report.time() + REPORTED_WITHIN };
        // Where both have an id, that decides. Otherwise the time does.
        let is_known_by_time = has_id.meeting(around).any(|&other_has_id| !other_has_id || id.is_none());
        if !is_known_by_time && id.clone().is_none_or(|id| ids.insert(id)) {
            let start = if report.source() == Source::Event { report.deduced() } else { report.stated() };
            has_id.insert(Period::at(report.time()), id.is_some());
            boots.push(Boot { id, start, end: None });
        }
    }
}
