//! The spans of time that `openshift-tests` records. The old form packs its fields into two strings.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::model::{FactKind as F, Statement};
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::time::Timestamp;
use crate::vocab::{Level, Source};

/// The sources that watch Nodes, Machines and the API servers.
const OF_THE_LIFECYCLE: [&str; 7] = [
    "NodeState",
    "NodeMonitor",
    "NodeUnexpectedNotReady",
    "NodeUnreachable",
    "MachineMonitor",
    "APIServerGracefulShutdown",
    "APIUnreachableFromClient",
];
const DISRUPTION_KEYS: [&str; 2] = ["backend-disruption-name", "disruption"];
const TEST_KEY: &str = "e2e-test";

pub(crate) struct Interval {
    /// Its start, and its end if it lasted.
    pub(crate) entries: Vec<Composed>,
    pub(crate) concerns_lifecycle: bool,
    /// The same for its copies in a run's other views.
    pub(crate) fingerprint: u64,
}

impl Interval {
    /// For what happens at one moment.
    pub(crate) fn of(entry: Composed) -> Self {
        Self {
            fingerprint: FxBuildHasher.hash_one((entry.time, &entry.message)),
            entries: vec![entry],
            concerns_lifecycle: true,
        }
    }
}

pub(crate) fn is_interval(item: &Value<'_>) -> bool {
    !item.get("locator").is_null() && !item.get("from").is_null()
}

/// A locator or a message, as `key/value` pairs and the words that follow them.
struct Fields {
    pairs: Vec<(String, String)>,
    words: String,
}

impl Fields {
    fn of(field: &Value<'_>) -> Self {
        if let Some(text) = field.text() {
            return Self::unpack(text);
        }
        let nested = field.get("keys").fields().iter().chain(field.get("annotations").fields());
        let mut pairs: Vec<(String, String)> =
            nested.map(|(key, value)| (key.to_string(), value.str().to_owned())).collect();
        pairs.extend(field.get("reason").text().map(|reason| ("reason".to_owned(), reason.to_owned())));
        pairs.sort();
        pairs.dedup();
        Self { pairs, words: field.get("humanMessage").str().to_owned() }
    }

    fn unpack(mut text: &str) -> Self {
        let mut pairs = Vec::new();
        while let Some((key, rest)) = text.split_once('/').filter(|(key, _)| !key.contains([' ', ':', '"'])) {
            // A test's name has spaces, and is quoted.
            let (value, after) = match rest.strip_prefix('"').and_then(|quoted| quoted.rsplit_once('"')) {
                Some(quoted) => quoted,
                None => rest.split_once(' ').unwrap_or((rest, "")),
            };
            pairs.push((key.to_owned(), value.to_owned()));
            text = after.trim_start();
        }
        pairs.sort();
        Self { pairs, words: text.to_owned() }
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    fn text(&self) -> String {
        let pairs =
            self.pairs.iter().filter(|(key, _)| key != "constructed").map(|(key, value)| format!("{key}/{value}"));
        pairs.chain([self.words.clone()]).collect::<Vec<_>>().join(" ").trim().to_owned()
    }
}

/// `Ok(None)` for one that is known to be wrong.
pub(crate) fn parse(item: &Value<'_>) -> Result<Option<Interval>, String> {
    let from = item.get("from").time().ok_or("an interval has no time")?;
    let until = item.get("to").time().filter(|&until| until > from);
    let (locator, message) = (Fields::of(item.get("locator")), Fields::of(item.get("message")));
    // The monitor sends this when a Machine is made or changed.
    if message.get("reason") == Some("MachineDeletedInAPI") {
        return Ok(None);
    }
    let source = item.any(&["source", "tempSource"]).text();
    let text = format!("{}: {}", locator.text(), message.text());
    let entry = |time: Timestamp, text: &str| Composed::new(time, Source::Test, source.unwrap_or("interval"), text);
    let lasted = until.map(|until| until.since(from));
    let mut start =
        entry(from, &format!("{text}{}", lasted.map(|lasted| format!(" (for {lasted})")).unwrap_or_default()));
    start.level = Level::from_word(&item.get("level").str().to_lowercase()).unwrap_or(Level::Info);
    let mut end = until.map(|until| entry(until, &format!("Ended: {text}")));

    let is_of_node = locator.get("node").is_some() && locator.get("pod").is_none();
    let is_disruption = DISRUPTION_KEYS.iter().any(|key| locator.get(key).is_some()) && start.level == Level::Error;
    let is_test = locator.get(TEST_KEY).is_some() && until.is_some();
    let concerns_lifecycle =
        is_disruption || is_test || source.map_or(is_of_node, |source| OF_THE_LIFECYCLE.contains(&source));
    if let Some(end) = &mut end {
        let (began, ended) = meaning(&locator, &message);
        start.statements.extend(began);
        end.statements.extend(ended);
    }
    Ok(Some(Interval {
        entries: [start].into_iter().chain(end.filter(|_| concerns_lifecycle)).collect(),
        concerns_lifecycle,
        fingerprint: FxBuildHasher.hash_one((text, from, until)),
    }))
}

/// What its start and its end say. An instant says nothing, since every Node gets one when the watch begins.
fn meaning(locator: &Fields, message: &Fields) -> (Option<Statement>, Option<Statement>) {
    if let Some(test) = locator.get(TEST_KEY) {
        let has_failed = message.get("status") == Some("Failed") || message.words.contains("\"Failed\"");
        let says = |kind| has_failed.then(|| Statement::new(kind).detail(test));
        return (says(F::TestStarted), says(F::TestFailed));
    }
    let (began, ended) = match (message.get("reason"), message.get("phase")) {
        (Some("NotReady"), _) => (F::NodeUnready, Some(F::NodeRecovered)),
        (Some("NodeUpdate"), Some("Update")) => (F::UpdateStarted, Some(F::UpdateSettled)),
        (Some("NodeUpdate"), Some("Drain")) => (F::UpdateDraining, Some(F::UpdateDrained)),
        (Some("NodeUpdate"), Some("OperatingSystemUpdate")) => (F::OsUpdating, None),
        (Some("NodeUpdate"), Some("Reboot")) => (F::Rebooting, None),
        _ => return (None, None),
    };
    let Some(node) = locator.get("node").filter(|_| locator.get("pod").is_none()) else { return (None, None) };
    (Some(Statement::new(began).node(node)), ended.map(|kind| Statement::new(kind).node(node)))
}
