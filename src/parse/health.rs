//! What a must-gather saves of the cluster's health besides objects. Each reader gives only what is wrong.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::Composed;
use super::lines::{Dialect, Envelope, console_times};
use crate::model::{FactKind as F, Statement};
use crate::rules::Phrase;
use crate::text::{lossy, searcher};
use crate::time::{Span, Timestamp, Years};
use crate::vocab::{Cause, Source};

/// Each entry, with the bytes that it was made from.
pub(crate) type Troubles = Vec<(Range<usize>, Composed)>;

/// These fire on a healthy cluster by design.
const ALWAYS_ON: [&str; 3] = ["Watchdog", "AlertmanagerReceiversNotConfigured", "InfoInhibitor"];
/// A host finds which of its ports have no cable, and sets up its bridges, within this time after its boot.
const LINKS_SETTLE: Span = Span::minutes(10);

/// `etcdctl` may print an error after the JSON.
fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    let first = serde_json::Deserializer::from_str(text).into_iter().next();
    first.ok_or("it is empty")?.map_err(|error| format!("it is not the JSON that was expected: {error}"))
}

fn item<'a, T: Deserialize<'a>>(raw: &'a RawValue, text: &str) -> Result<(Range<usize>, T), String> {
    let start = raw.get().as_ptr().addr() - text.as_ptr().addr();
    Ok((start..start + raw.get().len(), first_value(raw.get())?))
}

fn trouble(time: Timestamp, source: Source, component: &str, message: &str, says: Statement) -> Composed {
    let mut entry = Composed::new(time, source, component, message);
    entry.warn_if(true).says(says);
    entry
}

#[derive(Default, Deserialize)]
pub(crate) struct EtcdMembers {
    #[serde(default)]
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    #[serde(rename = "ID")]
    id: u64,
    /// One that has not started has neither.
    #[serde(default)]
    name: String,
    #[serde(default, rename = "clientURLs")]
    urls: Vec<String>,
}

impl EtcdMembers {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        first_value(text)
    }

    pub(crate) fn into_names(self) -> Vec<String> {
        self.members.into_iter().map(|member| member.name).collect()
    }
}

/// `192.0.2.1` of `https://192.0.2.1:2379`.
fn host_of(url: &str) -> &str {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']'])
}

/// With the number of members.
pub(crate) fn etcd_endpoints(text: &str, members: &EtcdMembers, now: Timestamp) -> Result<(Troubles, usize), String> {
    #[derive(Deserialize)]
    struct Endpoint {
        endpoint: String,
        health: bool,
        #[serde(default)]
        error: String,
    }
    let mut by_host: BTreeMap<String, Vec<(Range<usize>, Endpoint)>> = BTreeMap::new();
    for raw in first_value::<Vec<&RawValue>>(text)? {
        let (range, endpoint): (_, Endpoint) = item(raw, text)?;
        by_host.entry(host_of(&endpoint.endpoint).to_owned()).or_default().push((range, endpoint));
    }
    let mut troubles = Vec::new();
    // Some releases also list a socket for each member, which never answers.
    for (host, endpoints) in by_host.iter().filter(|(_, endpoints)| endpoints.iter().all(|(_, one)| !one.health)) {
        let Some((range, Endpoint { endpoint, error, .. })) = endpoints.first() else { continue };
        let member = members.members.iter().find(|member| member.urls.iter().any(|url| host_of(url) == host));
        let name = member.map_or(host, |member| &member.name);
        let says = Statement::new(F::EtcdUnhealthy).node(&**name).address(&**host).detail(&**error);
        let message = format!("etcd member {name} ({endpoint}) is unhealthy: {error}");
        troubles.push((range.clone(), trouble(now, Source::Object, "etcd", &message, says)));
    }
    Ok((troubles, by_host.len()))
}

pub(crate) fn etcd_alarms(text: &str, members: &EtcdMembers, now: Timestamp) -> Result<Troubles, String> {
    #[derive(Deserialize)]
    struct List<'a> {
        #[serde(default, borrow)]
        alarms: Vec<&'a RawValue>,
    }
    #[derive(Deserialize)]
    struct Alarm {
        #[serde(default, rename = "memberID")]
        member: u64,
        alarm: serde_json::Value,
    }
    let mut troubles = Vec::new();
    for raw in first_value::<List<'_>>(text)?.alarms {
        let (range, Alarm { member, alarm }) = item(raw, text)?;
        let alarm = match alarm.as_u64() {
            Some(1) => "NOSPACE".to_owned(),
            Some(2) => "CORRUPT".to_owned(),
            _ => alarm.as_str().map_or_else(|| alarm.to_string(), str::to_owned),
        };
        let name = members.members.iter().find(|known| known.id == member).map(|known| &*known.name);
        let message =
            format!("etcd member {} has the alarm {alarm}", name.map_or(format!("{member:x}"), str::to_owned));
        let says = Statement::new(F::EtcdAlarm).node(name).detail(&*alarm);
        troubles.push((range, trouble(now, Source::Object, "etcd", &message, says)));
    }
    Ok(troubles)
}

/// What a verdict needs to know of an alert that fires.
pub(crate) struct Alert {
    pub(crate) name: String,
    pub(crate) is_critical: bool,
    pub(crate) namespace: Option<String>,
}

/// The answer of Prometheus's `/api/v1/rules` or `/api/v1/alerts`. There is an `Alert` for each entry.
pub(crate) fn alerts(text: &str, now: Timestamp) -> Result<(Troubles, Vec<Alert>), String> {
    /// The answer, its data, a group or a rule.
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Holder<'a> {
        #[serde(borrow, alias = "rules")]
        groups: Vec<Holder<'a>>,
        #[serde(borrow)]
        alerts: Option<Vec<&'a RawValue>>,
    }
    #[derive(Deserialize)]
    struct Answer<'a> {
        #[serde(borrow)]
        data: Holder<'a>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Active {
        state: String,
        labels: BTreeMap<String, String>,
        annotations: BTreeMap<String, String>,
        active_at: String,
    }
    let (mut troubles, mut alerts) = (Vec::new(), Vec::new());
    let mut holders = vec![first_value::<Answer<'_>>(text)?.data];
    while let Some(holder) = holders.pop() {
        holders.extend(holder.groups);
        for raw in holder.alerts.unwrap_or_default() {
            let (range, Active { state, labels, annotations, active_at }) = item(raw, text)?;
            let label = |key: &str| labels.get(key).map(String::as_str);
            let Some(name) = label("alertname").filter(|name| state == "firing" && !ALWAYS_ON.contains(name)) else {
                continue;
            };
            let words = ["description", "message", "summary"].iter().find_map(|&key| annotations.get(key));
            let (words, severity) = (words.map_or("", |words| words.trim()), label("severity").unwrap_or("none"));
            // `instance` is where the metric was scraped, which is a Node's name only for the host's own exporters.
            let node = label("node").or(label("instance").filter(|instance| !instance.contains(':')));
            let place = node.map(|node| format!(" on {node}")).unwrap_or_default();
            let message = format!("Alert {name} ({severity}) fires{place}: {words}");
            let since = Timestamp::parse(&active_at).filter(|&since| since <= now).unwrap_or(now);
            let says = Statement::new(F::AlertFiring).node(node).detail(words);
            troubles.push((range, trouble(since, Source::Object, "alert", &message, says)));
            alerts.push(Alert {
                name: crate::text::one_line(name),
                is_critical: severity == "critical",
                namespace: label("namespace").map(crate::text::one_line),
            });
        }
    }
    Ok((troubles, alerts))
}

fn lines_with<'a>(bytes: &'a [u8], phrases: &[Phrase]) -> Vec<(Range<usize>, &'a [u8])> {
    let needles = searcher(phrases.iter().flat_map(|phrase| phrase.words()));
    let mut lines: Vec<(Range<usize>, &[u8])> = Vec::new();
    for hit in needles.iter().flat_map(|needles| needles.find_iter(bytes)) {
        let start = memchr::memrchr(b'\n', &bytes[..hit.start()]).map_or(0, |at| at + 1);
        let end = memchr::memchr(b'\n', &bytes[hit.end()..]).map_or(bytes.len(), |at| hit.end() + at);
        if lines.last().is_none_or(|(last, _)| last.start != start) {
            lines.push((start..end, bytes[start..end].trim_ascii_end()));
        }
    }
    lines
}

/// Also says whether a line gave the clock. If none did, the last one is placed at `now`.
pub(crate) fn kernel(bytes: &[u8], host: &str, now: Timestamp) -> (Troubles, bool) {
    const KINDS: [(Phrase, Option<Cause>); 4] = [
        (Phrase::KernelKillsInLimit, Some(Cause::Oom)),
        (Phrase::KernelKills, Some(Cause::Pressure)),
        (Phrase::LinkError, Some(Cause::Network)),
        (Phrase::DeviceError, None),
    ];
    let lines = lines_with(bytes, &KINDS.map(|(phrase, _)| phrase));
    if lines.is_empty() {
        return (Vec::new(), true);
    }
    let (times, is_dated) = console_times(bytes, now, Years::around(now));
    let too_late = times.values().max().filter(|_| !is_dated).map_or(Span::ZERO, |last| last.since(now));
    let mut troubles = Vec::new();
    for (range, line) in lines {
        let uptime = super::lines::uptime(line).ok();
        let text = lossy(uptime.map_or(line, |(text, _)| text));
        let Some(&(_, cause)) = KINDS.iter().find(|(phrase, _)| phrase.is_in(&text)) else { continue };
        let is_settling = cause == Some(Cause::Network) && uptime.is_some_and(|(_, up)| up < LINKS_SETTLE);
        if !is_settling && !Phrase::UnimportantDevice.is_in(&text) {
            let time = times.get(&(range.start as u64)).map_or(now, |&time| time - too_late).min(now);
            let says = Statement { cause, ..Statement::new(F::KernelTrouble).node(host).detail(&*text) };
            let mut entry = trouble(time, Source::Node, "kernel", &text, says);
            entry.subjects = Some(host.into());
            troubles.push((range, entry));
        }
    }
    (troubles, is_dated)
}

/// Whether the last that a kernel says of its links is that one went down.
pub(crate) fn ends_with_link_down(bytes: &[u8]) -> bool {
    let lines = lines_with(bytes, &[Phrase::LinkError, Phrase::LinkUp]);
    lines.last().is_some_and(|(_, line)| !Phrase::LinkUp.is_in(&lossy(line)))
}

/// The times at which the API server on `host` did not end in good order.
pub(crate) fn terminations(bytes: &[u8], host: &str, now: Timestamp) -> Troubles {
    let mut troubles = Vec::new();
    for (range, line) in lines_with(bytes, &[Phrase::ServerEnded]) {
        let envelope = Envelope::parse(line, Dialect::Container);
        let text = lossy(&line[envelope.message..]);
        if !Phrase::ServerEndedWell.is_in(&text) {
            let time = envelope.stamp.and_then(|stamp| stamp.resolve(Years::until(now))).unwrap_or(now);
            let says = Statement::new(F::ServerKilled).node(host).detail(&*text);
            let mut entry = trouble(time, Source::Node, "kube-apiserver", &text, says);
            entry.subjects = Some(host.into());
            troubles.push((range, entry));
        }
    }
    troubles
}
