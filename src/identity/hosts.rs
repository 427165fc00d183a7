//! Which machine wrote a journal, a console or a daemon's log.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Roster;
use super::aliases::{first_label, is_localhost};
use crate::load::Loaded;
use crate::model::{Fact, FactKind, FileId, MachineId};
use crate::parse::objects::Body;
use crate::time::Timestamp;
use crate::vocab::Source;

pub(super) fn of_files(roster: &mut Roster, loaded: &Loaded) {
    let files = &loaded.files;
    let pod_nodes: FxHashMap<&str, &str> = (loaded.objects.iter())
        .filter_map(|held| {
            if let Body::Pod(pod) = &held.object.body { Some((&*held.object.name, pod.node.as_deref()?)) } else { None }
        })
        .collect();
    let mut facts_by_file: FxHashMap<FileId, Vec<&Fact>> = FxHashMap::default();
    for fact in loaded.facts.iter().filter(|fact| fact.entry.source() == Source::Node) {
        facts_by_file.entry(fact.entry.file()).or_default().push(fact);
    }
    for (file, log) in files.logs().filter(|(_, log)| log.source == Source::Node) {
        if let Some(node) = log.pod.as_deref().and_then(|pod| pod_nodes.get(pod)) {
            roster.file_hosts.insert(file, (*node).to_owned());
        }
        if !log.loose && log.host.is_none() {
            continue;
        }
        let facts = facts_by_file.get(&file).map_or(&[][..], Vec::as_slice);
        let time = facts
            .last()
            .map(|fact| fact.time())
            .or_else(|| Some(loaded.dating.period(file)?.until))
            .unwrap_or(Timestamp::MAX);
        let sampled = files
            .survey(file, log)
            .ok()
            .flatten()
            .into_iter()
            .flat_map(|survey| survey.sample.hosts.iter().map(String::as_str));
        let stated = sampled.chain(facts.iter().filter_map(|fact| fact.host.as_deref()));
        let stated: BTreeSet<&str> = stated.filter(|host| !is_localhost(host.as_bytes())).collect();
        let labels: BTreeSet<&str> = stated.iter().map(|host| first_label(host)).collect();
        if labels.len() > 1 && log.host.is_none() {
            continue;
        }
        let in_path = name_in_path(roster, &files.bundle.file(file).path, time);
        let candidates = [log.host.as_deref(), stated.last().copied(), in_path.as_deref()];
        let known = candidates.into_iter().flatten().find(|host| roster.host_owner(host, time).is_some());
        let booted = facts.iter().any(|fact| {
            matches!(fact.kind(), FactKind::HostIgnitionAttempt | FactKind::HostFirstboot | FactKind::HostKubelet)
        });
        let host = match (known, stated.last()) {
            (Some(host), _) => host,
            // A host that never joined is in no object, but its journal is why the user is here.
            (None, Some(host)) if booted && log.host.as_deref() != Some("bootstrap") => {
                roster.add(host, false);
                host
            }
            _ => continue,
        };
        roster.file_hosts.insert(file, host.to_owned());
    }
}

/// The longest identity in the file's name, else in the folder above it.
fn name_in_path(roster: &Roster, path: &str, time: Timestamp) -> Option<String> {
    path.rsplit('/').take(2).find_map(|part| {
        let is_edge = |at: usize| part.as_bytes().get(at).is_none_or(|b| !b.is_ascii_alphanumeric());
        let starts = (0..part.len()).filter(|&at| at == 0 || is_edge(at - 1));
        let words = starts.flat_map(|start| {
            (start + 1..=part.len()).filter(|&end| is_edge(end)).filter_map(move |end| part.get(start..end))
        });
        words.filter(|word| roster.owner(word, time).is_some()).max_by_key(|word| word.len()).map(str::to_owned)
    })
}

impl Roster {
    /// The one host of a file, if it has just one.
    pub(crate) fn file_host(&self, file: FileId) -> Option<&str> {
        self.file_hosts.get(&file).map(String::as_str)
    }

    /// The machine that wrote a line. Where a file interleaves hosts, `localhost` is nobody.
    pub(crate) fn writer(&self, file: FileId, host: &[u8], time: Timestamp) -> Option<MachineId> {
        let host = self.file_host(file).map_or(host, str::as_bytes);
        // The usual case needs no allocation, and this runs for every journal line.
        let quick = self.aliases.get(host).or_else(|| self.short_names.get(host));
        match quick {
            Some(claims) => self.holder(claims, time).map(|link| link.machine),
            None if host.is_empty() || is_localhost(host) => None,
            None => self.host_owner(std::str::from_utf8(host).ok()?, time),
        }
    }
}
