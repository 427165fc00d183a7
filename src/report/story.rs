//! What happened to one Node in some span, also when nothing did. "None" is said only of what the files would show.

use crate::cluster::Cluster;
use crate::cluster::view::{BOOT, Episode, NOT_READY, Subject, UPDATE};
use crate::text::{capitalised, count, list_all, list_some};
use crate::time::{Period, Timestamp};
use crate::vocab::{Milestone, State};

const MOST_TOLD: usize = 3;

pub(crate) fn told(cluster: &Cluster, subject: Subject<'_>, period: Option<Period>) -> String {
    let (state, events) = (state(cluster, subject), events(cluster, subject, period).join(" "));
    match period.zip(state_began(cluster, subject)) {
        Some((period, began)) if began > period.until => format!("{events} At the gather: {state}"),
        _ => format!("{state} {events}").trim_end().to_owned(),
    }
}

fn state_began(cluster: &Cluster, subject: Subject<'_>) -> Option<Timestamp> {
    let spell = cluster.all_episodes().of_machine_kind(subject.id, NOT_READY).next_back();
    let began = match subject.state() {
        State::Ready => subject.ready_since(),
        State::NotReady => spell.filter(|spell| spell.until.is_none()).map(|spell| spell.start.time()),
        _ => None,
    };
    began.filter(|time| !time.is_nominal())
}

/// `Ready since 13:20:09.`, or whatever its state is.
pub(crate) fn state(cluster: &Cluster, subject: Subject<'_>) -> String {
    let now = cluster.gathered_at();
    let since = state_began(cluster, subject).map(|time| format!(" since {}", time.seen_from(now))).unwrap_or_default();
    match subject.state() {
        State::Ready => format!("Ready{since}."),
        State::NotReady => format!("Not Ready{since}."),
        state => {
            let last = subject.latest().map(|(milestone, moment)| {
                format!(
                    " Last milestone: {}, at {}.",
                    subject.flavours().label(milestone),
                    moment.time().seen_from(now)
                )
            });
            format!("Its state is {state}.{}", last.unwrap_or_default())
        }
    }
}

/// Its reboots, updates and spells in `period`, or else since it joined. Empty if it never had a Node.
pub(crate) fn events(cluster: &Cluster, subject: Subject<'_>, period: Option<Period>) -> Vec<String> {
    let now = cluster.gathered_at();
    let Some(joined) = subject.reached(Milestone::NodeRegistered).or(subject.node().map(|_| Timestamp::EPOCH)) else {
        return Vec::new();
    };
    let life = Period { from: joined, until: now };
    let Some(period) = period.unwrap_or(life).overlap(life) else {
        return vec!["It had no Node then, as far as these files reach.".to_owned()];
    };
    let own = |kind| cluster.all_episodes().of_machine_kind(subject.id, kind);
    let watched = cluster.updates_are_shown_since();
    let earliest = |other: Option<Timestamp>| watched.into_iter().chain(other).min();
    let kinds = [
        (BOOT, "reboot", earliest(own(BOOT).find(|boot| boot.name.is_some()).map(|boot| boot.start.time()))),
        (UPDATE, "update", watched),
        (NOT_READY, "NotReady spell", earliest(subject.ready_since())),
    ];

    let (mut sentences, mut none, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    let mut known_since = period.from;
    for (kind, noun, shown_since) in kinds {
        // A boot's episode lasts until the next, and those before the Node's first are its provisioning.
        let span =
            |episode: &Episode| if kind == BOOT { Period::at(episode.start.time()) } else { episode.period(now) };
        let found: Vec<&Episode> = own(kind).filter(|episode| span(episode).overlap(period).is_some()).collect();
        let times: Vec<String> = found.iter().rev().map(|episode| when(episode, kind == BOOT, now)).collect();
        match shown_since.filter(|&since| since < period.until) {
            _ if !found.is_empty() => {
                sentences.push(format!("{}: {}.", count(found.len(), noun), list_some(&times, MOST_TOLD)));
            }
            Some(since) => {
                known_since = known_since.max(since);
                none.push(noun.to_owned());
            }
            None => unknown.push(format!("{noun}s")),
        }
    }
    if !none.is_empty() {
        let limit = (known_since > period.from).then(|| format!(" since {}", known_since.seen_from(now)));
        let limit = limit.map(|limit| format!("{limit}; these files reach no further back"));
        sentences.push(format!("No {}{}.", list_all(&none).replace(" and ", " or "), limit.unwrap_or_default()));
    }
    if !unknown.is_empty() {
        sentences.push(format!("{} are not known from these files.", capitalised(&list_all(&unknown))));
    }
    sentences
}

fn when(episode: &Episode, is_instant: bool, now: Timestamp) -> String {
    let from = episode.start.time().seen_from(now);
    match episode.until {
        _ if is_instant => format!("at {from}"),
        None => format!("since {from}"),
        Some(until) if episode.start.is_inferred() => format!("by {}", until.seen_from(now)),
        Some(_) => format!("at {from} for {}", episode.period(now).length().rounded()),
    }
}

/// A line for each pod that came to it, ended or left in `period`, in order of time.
pub(super) fn pods(cluster: &Cluster, subject: Subject<'_>, period: Period) -> Vec<String> {
    let mut changes = Vec::new();
    for pod in cluster.pods_that_ran(subject.id) {
        let name = format!("{}/{}", pod.namespace, pod.name);
        let containers = pod.status.iter().flat_map(|status| &status.containers);
        let deaths = containers.filter_map(|container| {
            let (how, time) = container.last_end.as_ref()?;
            Some((*time, format!("ended    {name}, container {}: {how}", container.name)))
        });
        let end = if pod.status.is_some() { "ended" } else { "deleted" };
        let own = [(pod.came, format!("started  {name}")), (pod.went, format!("{end:8} {name}"))];
        changes.extend(own.into_iter().chain(deaths).filter_map(|(time, what)| Some((time?, what))));
    }
    changes.retain(|&(time, _)| period.contains(time));
    changes.sort();
    changes.iter().map(|(time, what)| format!("{} {what}", time.seen_from(cluster.gathered_at()))).collect()
}
