//! What took longer: the stages of machines, the parts of their updates, and installs and upgrades.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Side;
use super::machines::{group_of, namesake};
use crate::episodes::{UPDATE, UpdatePart};
use crate::lifecycle::Subject;
use crate::time::Span;

/// Healthy runs differ by less than both of these, from the slowest of the earlier side.
const FACTOR: f64 = 1.5;
const MARGIN: Span = Span::minutes(1);

pub(crate) struct SlowerStage {
    /// A pool, or `cluster`.
    pub(crate) group: String,
    pub(crate) stage: String,
    /// The slowest on either side.
    pub(crate) before: Span,
    pub(crate) after: Span,
    pub(crate) has_ended: bool,
    /// Those that were slower, the slowest first.
    pub(crate) machines: Vec<String>,
}

struct Timing<'a> {
    took: Span,
    has_ended: bool,
    machine: Option<Subject<'a>>,
}

/// By group and stage.
type Timings<'a> = BTreeMap<(&'a str, String), Vec<Timing<'a>>>;

fn timings(side: Side<'_>) -> Timings<'_> {
    let (mut all, now) = (Timings::new(), side.history.now);
    let mut add = |group, stage: String, ended: Option<Span>, so_far: Option<Span>, machine| {
        let timing = ended.or(so_far).map(|took| Timing { took, has_ended: ended.is_some(), machine });
        all.entry((group, stage)).or_default().extend(timing);
    };
    for subject in side.history.subjects() {
        for stage in subject.flavours().stages() {
            let Some(heading) = &stage.heading else { continue };
            add(
                group_of(subject),
                heading.name.clone(),
                subject.stage(stage.end),
                subject.waited_so_far(stage.end),
                Some(subject),
            );
        }
        for update in side.episodes.of_machine_kind(subject.id, UPDATE) {
            for &part in UpdatePart::ALL {
                add(
                    group_of(subject),
                    format!("update: {part}"),
                    update.took(part),
                    update.taken_so_far(part, now),
                    Some(subject),
                );
            }
        }
    }
    for release in side.episodes.releases() {
        let took = release.period(now).length();
        add("cluster", release.kind.to_string(), release.until.map(|_| took), Some(took), None);
    }
    all
}

/// Most time lost first.
pub(super) fn slower(before: Side<'_>, after: Side<'_>, is_one_cluster: bool) -> Vec<SlowerStage> {
    let (earlier, mut list) = (timings(before), Vec::new());
    for (key, mut own) in timings(after) {
        let Some(theirs) = earlier.get(&key) else { continue };
        let Some(usual) = theirs.iter().filter(|it| it.has_ended).map(|it| it.took).max() else { continue };
        // What was as slow and unfinished on both sides is a lasting finding.
        let is_known = |timing: &Timing<'_>| {
            let same = timing.machine.and_then(|machine| namesake(machine, before)).map(|same| same.id);
            let is_same = |it: &&Timing<'_>| !is_one_cluster || it.machine.map(|machine| machine.id) == same;
            theirs.iter().filter(is_same).any(|it| !it.has_ended && !is_slower(timing.took, it.took))
        };
        own.retain(|timing| is_slower(timing.took, usual) && !is_known(timing));
        own.sort_by_key(|timing| Reverse(timing.took));
        let Some(slowest) = own.first() else { continue };
        list.push(SlowerStage {
            group: key.0.to_owned(),
            stage: key.1,
            before: usual,
            after: slowest.took,
            has_ended: slowest.has_ended,
            machines: own.iter().filter_map(|timing| Some(timing.machine?.name().to_owned())).collect(),
        });
    }
    list.sort_by_key(|it| Reverse(it.after - it.before));
    list
}

fn is_slower(took: Span, usual: Span) -> bool {
    took > usual + MARGIN && took.as_secs_f64() > usual.as_secs_f64() * FACTOR
}
