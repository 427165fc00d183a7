//! The messages that only the later side has, or has far more of.

use std::cmp::Reverse;

use super::Side;
use super::machines::{group_of, namesake};
use crate::lifecycle::Subject;
use crate::load::{Files, Place};
use crate::model::{Entry, MachineId};
use crate::patterns::{Census, Pattern, PatternOrder, contrast_counted};
use crate::timeline::Rows;
use crate::vocab::Source;

/// More hosts than this would only take longer to read.
const MOST_PEERS: usize = 3;

pub(super) fn new_or_more_frequent(
    before: Side<'_>,
    after: Side<'_>,
    whole_logs: &dyn Fn(Vec<MachineId>) -> Rows,
) -> Vec<Pattern> {
    // More time gives more lines. Less time gives no fewer, since a cluster says most while it is new.
    let scale = (seconds_of(before.rows) / seconds_of(after.rows)).min(1.0);
    let against = |own: &Census, usual: &Census| contrast_counted(own, usual, scale, false);
    let census = |rows: &Rows| Census::of(rows, &|| false);

    // The lifecycle has more of the journal of a host that is not Ready, so that is held against whole journals.
    let troubled =
        Vec::from_iter(after.history.subjects().filter(|it| it.node().is_some_and(|node| node.ready != Some(true))));
    let is_theirs =
        after.rows.map_links(|links| links.listed.iter().any(|link| troubled.iter().any(|it| it.id == link.machine)));
    let [own, others] = [true, false]
        .map(|wanted| after.rows.keeping(|row| (row.source == Source::Node && *is_theirs.get(row.links)) == wanted));
    let mut patterns = if own.is_empty() {
        against(after.census, before.census)
    } else {
        let usual = whole_logs(peers(before, &troubled));
        [against(&census(&others), before.census), against(&census(&own), &census(&usual))].concat()
    };

    patterns.retain(|pattern| pattern.elsewhere != Some(0) || !has_same_line(before, after, &pattern.tally.first));

    // What an object says of itself is told by its fields.
    patterns.retain(|pattern| pattern.is_failing() || pattern.tally.first.source() != Source::Object);
    let mut patterns = PatternOrder::First.sorted(patterns);
    patterns.sort_by_key(|pattern| match pattern.is_failing() {
        true => (false, pattern.elsewhere != Some(0), Reverse(0)),
        false => (true, false, Reverse(pattern.tally.count)),
    });
    patterns
}

/// Whether `before` has a host's line in the very same place, though outside its lifecycle.
fn has_same_line(before: Side<'_>, after: Side<'_>, entry: &Entry) -> bool {
    let (theirs, ours, place) = (&before.history.files, &after.history.files, after.history.texts.place(entry));
    let same_file = || theirs.logs().find(|&(file, _)| theirs.name(file) == ours.name(place.file));
    let bytes = |files: &Files, file| files.bytes_at(Place { file, ..place }).ok();
    let their_line = || bytes(theirs, same_file()?.0);
    entry.source() == Source::Node && their_line().is_some_and(|line| Some(line) == bytes(ours, place.file))
}

/// The same machines on the other side, or else some of their pools.
fn peers(there: Side<'_>, machines: &[Subject<'_>]) -> Vec<MachineId> {
    let mut peers = Vec::new();
    for &machine in machines {
        match namesake(machine, there) {
            Some(same) => peers.push(same.id),
            None => {
                let of_pool = there.history.subjects().filter(|&other| group_of(other) == group_of(machine));
                peers.extend(of_pool.map(|other| other.id).take(MOST_PEERS));
            }
        }
    }
    peers.sort_unstable();
    peers.dedup();
    peers
}

fn seconds_of(rows: &Rows) -> f64 {
    let ends = rows.by_file().iter().map(|file| file.period).reduce(|all, one| all.joined(one));
    ends.map_or(0.0, |period| period.length().as_secs_f64()).max(1.0)
}
