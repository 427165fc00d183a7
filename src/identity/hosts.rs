//! Which machine wrote a journal, a console or a daemon's log.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::names::{first_label, is_localhost};
use super::roster::Roster;
use crate::load::{Loaded, Log};
use crate::model::{Fact, FactKind as F, FileId};
use crate::time::Timestamp;
use crate::vocab::Source;

/// What the installer's log bundle calls the host that starts a cluster and is no part of it.
const BOOTSTRAP_HOST: &str = "bootstrap";

pub(super) fn add_writers_of_files(roster: &mut Roster, loaded: &Loaded) {
    let pods = loaded.objects.pods();
    let node_of_pod: FxHashMap<&str, &str> =
        pods.filter_map(|(_, object, pod)| Some((&*object.name, pod.node.as_deref()?))).collect();
    let mut facts_by_file: FxHashMap<FileId, Vec<&Fact>> = FxHashMap::default();
    for fact in loaded.facts.iter().filter(|fact| fact.entry.source() == Source::Node) {
        facts_by_file.entry(fact.entry.file()).or_default().push(fact);
    }
    for (file, log) in loaded.files.logs().filter(|(_, log)| log.source == Source::Node) {
        let host = if log.loose || log.host.is_some() {
            host_of_journal(roster, loaded, file, log, facts_by_file.get(&file).map_or(&[], Vec::as_slice))
        } else {
            log.pod.as_deref().and_then(|pod| node_of_pod.get(pod)).map(|&node| node.to_owned())
        };
        if let Some(host) = host {
            roster.file_hosts.insert(file, host);
        }
    }
}

/// The one host that wrote a journal or a console. Adds it to the roster if it is new.
fn host_of_journal(roster: &mut Roster, loaded: &Loaded, file: FileId, log: &Log, facts: &[&Fact]) -> Option<String> {
    let mut stated: BTreeSet<&str> = facts.iter().filter_map(|fact| fact.host.as_deref()).collect();
    if let Ok(Some(survey)) = loaded.files.survey(file, log) {
        stated.extend(survey.sample.hosts.iter().map(String::as_str));
    }
    stated.retain(|host| !is_localhost(host.as_bytes()));
    let labels: BTreeSet<&str> = stated.iter().map(|host| first_label(host)).collect();
    if labels.len() > 1 && log.host.is_none() {
        return None;
    }

    let last_line = || Some(loaded.dating.period(file)?.until);
    let time = facts.last().map(|fact| fact.time()).or_else(last_line).unwrap_or(Timestamp::MAX);
    let in_path = name_in_path(roster, &loaded.files.bundle.file(file).path, time);
    let candidates = [log.host.as_deref(), stated.last().copied(), in_path];
    if let Some(known) = candidates.into_iter().flatten().find(|host| roster.host_owner(host, time).is_some()) {
        return Some(known.to_owned());
    }
    // A host that never joined is in no object, but its journal is why the user is here.
    let host = stated.last()?;
    let booted =
        facts.iter().any(|fact| matches!(fact.kind(), F::HostIgnitionAttempt | F::HostFirstboot | F::HostKubelet));
    if !booted || log.host.as_deref() == Some(BOOTSTRAP_HOST) {
        return None;
    }
    roster.add_host(host);
    Some((*host).to_owned())
}

/// The longest identity in the file's name, else in the folder above it.
fn name_in_path<'a>(roster: &Roster, path: &'a str, time: Timestamp) -> Option<&'a str> {
    let longest_identity = |part| {
        let known = whole_words(part).into_iter().filter(|words| roster.owner(words, time).is_some());
        known.max_by_key(|words| words.len())
    };
    path.rsplit('/').take(2).find_map(longest_identity)
}

/// Every part of `text` that begins and ends where a word does.
fn whole_words(text: &str) -> Vec<&str> {
    let is_edge = |at: usize| text.as_bytes().get(at).is_none_or(|b| !b.is_ascii_alphanumeric());
    let mut parts = Vec::new();
    for start in (0..text.len()).filter(|&at| at == 0 || is_edge(at - 1)) {
        for end in (start + 1..=text.len()).filter(|&end| is_edge(end)) {
            parts.extend(text.get(start..end));
        }
    }
    parts
}
