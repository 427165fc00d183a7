//! What each lane shows, for the explorer and the HTML page alike. A lane is the drawings of some episodes.

use crate::cluster::Cluster;
use crate::cluster::view::{
    Drawing, Ending, Episode, Finding, Look, OPERATOR_DEGRADED, Outcome, Phase, ReleasePart, Stretch,
};
use crate::model::{Entry, MachineId};
use crate::text::count;
use crate::time::{Period, Timestamp};
use crate::vocab::{Milestone, Severity, State};

const READY: Phase = Phase { name: "Ready", look: Look::Level };

pub(crate) fn of_machine(cluster: &Cluster, id: MachineId) -> Drawing {
    let mut lane = Drawing::default();
    for episode in cluster.all_episodes().of_machine(id) {
        lane.add(&episode.drawing);
    }
    // Only the diagnosis can tell an update that is slow from one that will never end.
    let is_broken = cluster.findings_about(id).next().is_some_and(|finding| finding.severity == Severity::Error);
    for sign in lane.signs.iter_mut().filter(|sign| is_broken && sign.ending == Ending::Going) {
        sign.ending = Ending::Stuck;
    }
    // It goes underneath, so that spells, updates and reboots interrupt it.
    let subject = cluster.subject(id);
    let first_ready = lane.signs.iter().filter(|sign| sign.ending == Ending::Ready).map(|sign| sign.time).min();
    let last_known = match subject.state() {
        State::Ready => Some(cluster.gathered_at()),
        _ => subject.reached(Milestone::DeleteRequested).or(lane.stretches.iter().map(|it| it.period.from).max()),
    };
    if let Some((from, until)) = first_ready.zip(last_known).filter(|(from, until)| from < until) {
        lane.stretches.insert(0, Stretch { phase: READY, period: Period { from, until } });
    }
    lane
}

/// One part of the cluster, such as a controller or an operator.
pub(crate) struct ClusterLane {
    pub(crate) name: String,
    pub(crate) drawing: Drawing,
    /// How it stands at the gather, in the place of a machine's state.
    pub(crate) word: &'static str,
    /// It is wrong at the gather.
    pub(crate) is_troubled: bool,
    /// What the lane shows, in a sentence or two.
    pub(crate) story: String,
    /// The entries that it is drawn from, in order.
    pub(crate) entries: Vec<Entry>,
    /// It is an operator or a pool, and entries about it have this name in them.
    pub(crate) object: Option<String>,
    /// It is shown only as a part of the release's waterfall.
    pub(crate) is_of_release: bool,
}

impl ClusterLane {
    /// Those that rest on what it shows, worst first.
    pub(crate) fn findings<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Finding> {
        cluster.findings().iter().filter(|finding| {
            let cites_it = finding.evidence.iter().any(|evidence| self.entries.binary_search(&evidence.entry).is_ok());
            cites_it && finding.topic.as_ref().is_none_or(|topic| *topic == self.name)
        })
    }

    fn of_episodes(name: &str, episodes: &[&Episode], now: Timestamp) -> Self {
        let mut drawing = Drawing::default();
        episodes.iter().for_each(|episode| drawing.add(&episode.drawing));
        let lasts = episodes.iter().any(|episode| episode.until.is_none());
        let trouble = drawing.stretches.iter().rfind(|stretch| stretch.phase.look == Look::Crossed).map(|it| it.phase);
        let word = match (trouble, lasts) {
            (Some(trouble), true) => trouble.name,
            (Some(_), false) => "recovered",
            (None, true) => "going on",
            (None, false) => "done",
        };
        let whole =
            episodes.iter().map(|episode| episode.period(now)).reduce(Period::joined).unwrap_or(Period::at(now));
        let (from, until) = (whole.from.seen_from(now), whole.until.seen_from(now));
        let what = trouble.map_or("under way", |trouble| trouble.name);
        let story = match episodes.len() {
            _ if lasts => format!("{name} has been {what} since {from}."),
            1 => format!("{name} was {what} from {from} to {until} ({}).", whole.length()),
            times => format!("{name} was {what} {} between {from} and {until}.", count(times, "time")),
        };
        let steps = episodes.iter().flat_map(|episode| &episode.steps).map(|step| step.moment.entry);
        Self {
            name: name.to_owned(),
            is_troubled: lasts && trouble.is_some(),
            entries: in_order(steps.chain(episodes.iter().map(|episode| episode.start.entry)).collect()),
            object: episodes.iter().find(|episode| episode.kind == OPERATOR_DEGRADED).and_then(|it| it.name.clone()),
            is_of_release: false,
            drawing,
            word,
            story,
        }
    }

    fn of_release_part(part: &ReleasePart, now: Timestamp) -> Self {
        let name = &part.name;
        let state = match (part.outcome, part.done) {
            (_, Some(done)) => format!("{name} was done at {}.", done.seen_from(now)),
            (Outcome::Waiting, _) => format!("The release has not come to {name} yet."),
            (outcome, None) => format!("{name} is {outcome}."),
        };
        let says = if part.outcome == Outcome::Done { "Before that it said" } else { "It says" };
        Self {
            name: name.clone(),
            drawing: part.drawing.clone(),
            word: part.outcome.as_str(),
            is_troubled: part.outcome == Outcome::Unwell,
            story: part.words.iter().fold(state, |state, words| format!("{state} {says}: \"{words}\".")),
            entries: in_order(part.entries.clone()),
            object: name.rsplit(' ').next().map(str::to_owned),
            is_of_release: true,
        }
    }
}

fn in_order(mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// What is wrong now comes first, then what was, a cause above its effects. The waterfall comes last.
pub(crate) fn of_cluster(cluster: &Cluster) -> Vec<ClusterLane> {
    let (episodes, now) = (cluster.all_episodes(), cluster.gathered_at());
    let mut by_name: Vec<(&str, Vec<&Episode>)> = Vec::new();
    for episode in episodes.of_cluster().iter().filter(|episode| !episode.drawing.is_empty()) {
        let name = episode.drawing.lane.as_deref().or(episode.name.as_deref()).unwrap_or(episode.kind.as_str());
        match by_name.iter_mut().find(|(own, _)| *own == name) {
            Some((_, own)) => own.push(episode),
            None => by_name.push((name, vec![episode])),
        }
    }
    let lanes = by_name.iter().map(|(name, own)| ClusterLane::of_episodes(name, own, now));
    let (mut lanes, calm): (Vec<_>, Vec<_>) =
        lanes.partition(|lane| lane.drawing.stretches.iter().any(|stretch| stretch.phase.look == Look::Crossed));
    lanes.reverse();
    lanes.sort_by_key(|lane| !lane.is_troubled);
    lanes.extend(calm);
    let parts = episodes.waterfall.iter().flat_map(|waterfall| &waterfall.parts);
    for part in parts.map(|part| ClusterLane::of_release_part(part, now)) {
        match lanes.iter_mut().find(|lane| lane.name == part.name) {
            // It has gone wrong since.
            Some(lane) if lane.is_troubled && !part.is_troubled => {}
            Some(lane) => *lane = ClusterLane { is_of_release: false, ..part },
            None => lanes.push(part),
        }
    }
    lanes
}
