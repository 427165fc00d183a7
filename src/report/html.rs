//! `machline report`: one page that needs no network.
//!
//! The page is a fixed template plus one block of JSON, and its script sets only
//! `textContent`, so no text from a bundle is ever parsed as markup.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::lanes::{Axis, Lane};
use super::{Report, machines};
use crate::model::{Entry, EntryKey};
use crate::text::{clip, count};
use crate::timeline::Rows;
use crate::vocab::{Level, Via};

pub(super) const GENERATOR_TAG: &str = r#"<meta name="generator" content="machline">"#;
const PAGE: &str = include_str!("../../assets/report/page.html");
const STYLE: &str = include_str!("../../assets/report/page.css");
const SCRIPT: &str = include_str!("../../assets/report/page.js");

/// Room for entries beyond the key events, which keeps an ordinary bundle's page under 2 MB.
const BUDGET: usize = 1_600_000;
/// What a row costs beside its message.
const ROW_BYTES: usize = 64;
const LONGEST_MESSAGE: usize = 700;

/// Gives each distinct string one number. Most log messages repeat.
#[derive(Default)]
struct Strings {
    numbers: FxHashMap<String, usize>,
    bytes: usize,
}

impl Strings {
    fn number(&mut self, text: &str) -> usize {
        let next = self.numbers.len();
        self.numbers.get(text).copied().unwrap_or_else(|| {
            self.bytes += text.len() + 5 * text.matches(['"', '<', '\n']).count().min(text.len() / 20) + 3;
            self.numbers.insert(text.to_owned(), next);
            next
        })
    }

    fn into_list(self) -> Vec<String> {
        let mut list: Vec<_> = self.numbers.into_iter().collect();
        list.sort_unstable_by_key(|(_, number)| *number);
        list.into_iter().map(|(text, _)| text).collect()
    }
}

/// The key events, then troubles, then machines' own lines, then the rest, while there is room.
fn choose(report: Report<'_>, rows: &Rows, strings: &mut Strings) -> Vec<(Entry, bool, usize)> {
    let mut key = report.cluster.key_entries(report.machines);
    key.extend(report.findings().iter().flat_map(|finding| &finding.evidence).map(|evidence| evidence.entry));
    key.sort_unstable();
    key.dedup();
    let mut texts = report.cluster.history.texts.reader();
    let mut message = |entry: &Entry, strings: &mut Strings| {
        strings.number(&clip(&report.style.mask(&texts.get(entry).message), LONGEST_MESSAGE))
    };
    let mut chosen: Vec<_> = key.iter().map(|entry| (*entry, true, message(entry, strings))).collect();
    let is_linked = rows.map_links(|links| !links.is_empty());
    let class = |entry: &Entry| match (entry.level() >= Level::Warning && !entry.is_harmless(), *is_linked.of(entry)) {
        (true, true) => 0,
        (false, true) => 1,
        (true, false) => 2,
        (false, false) => 3,
    };
    'full: for wanted in 0..4 {
        for ref entry in rows.iter() {
            if strings.bytes + chosen.len() * ROW_BYTES > BUDGET {
                break 'full;
            } else if class(entry) == wanted && key.binary_search(entry).is_err() {
                chosen.push((*entry, false, message(entry, strings)));
            }
        }
    }
    chosen.sort_unstable_by_key(|(entry, ..)| *entry);
    chosen
}

fn round(position: f64) -> f64 {
    (position * 1e5).round() / 1e3
}

pub(crate) fn page(report: Report<'_>, rows: &Rows) -> String {
    let (cluster, history) = (report.cluster, &report.cluster.history);
    let mut strings = Strings::default();
    let chosen = choose(report, rows, &mut strings);
    let row_of: FxHashMap<EntryKey, usize> =
        chosen.iter().enumerate().map(|(row, (entry, ..))| (entry.key(), row)).collect();
    let mut subjects: Vec<_> = report.subjects().collect();
    subjects.sort_by_key(|subject| cluster.worst_first(*subject));
    let number_of: FxHashMap<_, usize> =
        subjects.iter().enumerate().map(|(number, subject)| (subject.id, number)).collect();

    let origin = chosen.first().map_or(history.now, |(entry, ..)| entry.time()).midnight();
    let entries: Vec<Value> = (chosen.iter())
        .map(|(entry, is_key, message)| {
            // A machine's number counts from 1, and is negative for a link by timing.
            let links = rows.timeline().links(entry).iter().filter_map(|link| {
                Some((*number_of.get(&link.machine)? as i64 + 1) * if link.via == Via::Timing { -1 } else { 1 })
            });
            let flags = entry.level() as u8 | u8::from(*is_key) << 2 | u8::from(entry.is_harmless()) << 3;
            let label = history.milestone_at(entry).map_or("", |milestone| milestone.label());
            let [source, file, label] =
                [entry.source().as_str(), history.files.name(entry.file()), label].map(|text| strings.number(text));
            json!([
                entry.time().since(origin).as_nanos() / 1_000_000,
                source,
                flags,
                message,
                links.collect::<Vec<_>>(),
                label,
                file,
                entry.line(),
                entry.record()
            ])
        })
        .collect();

    let lanes: Vec<Lane> = subjects.iter().map(|subject| Lane::of(*subject)).collect();
    let axis = Axis::of(lanes.iter());
    let at = |time| round(axis.position(time));
    let columns = machines::used_columns(report);
    let machines = subjects.iter().zip(&lanes).map(|(subject, lane)| {
        let identity = subject.identity;
        json!({
            "name": identity.name,
            "short": cluster.names.short(&identity.name),
            "state": subject.state(),
            "severity": cluster.findings_about(subject.id).next().map(|finding| finding.severity),
            "identities": identity.node.iter().chain(&identity.instances).chain(&identity.addresses).chain(&identity.csrs).collect::<Vec<_>>(),
            "segments": lane.segments.iter().map(|&(phase, from, to)| json!([phase, at(from), at(to), to.since(from).to_string()])).collect::<Vec<_>>(),
            "endings": lane.endings.iter().map(|&(ending, time)| json!([format!("{ending:?}").to_lowercase(), at(time)])).collect::<Vec<_>>(),
            "stages": columns.iter().map(|&(_, stage)| machines::stage_cell(*subject, stage)).collect::<Vec<_>>(),
            "total": subject.time_to_ready().map(|took| took.to_string()),
            "key": cluster.findings_about(subject.id).filter_map(|finding| finding.part_about(subject.id)).flat_map(|part| &part.evidence).filter_map(|entry| row_of.get(&entry.key())).collect::<Vec<_>>(),
        })
    });
    let findings = report.findings().into_iter().map(|finding| {
        let machines: Vec<_> = finding.parts.iter().flat_map(|part| &part.machines).filter_map(|id| number_of.get(id)).collect();
        let evidence: Vec<_> = finding.evidence.iter().filter_map(|evidence| row_of.get(&evidence.entry.key())).collect();
        json!({"title": finding.title(), "severity": finding.severity, "certain": finding.certain, "summary": finding.summary,
            "owner": finding.owner, "steps": finding.next_steps, "machines": machines, "evidence": evidence})
    });
    let outages = cluster
        .diagnosis
        .outages
        .iter()
        .map(|outage| json!([outage.component, at(outage.from), at(outage.until.unwrap_or(history.now))]));
    let left_out = rows.iter().filter(|entry| !row_of.contains_key(&entry.key())).count();
    let data = json!({
        "title": cluster.describe(),
        "headline": report.headline(),
        "origin": origin.unix_nanos() / 1_000_000,
        "columns": columns.iter().map(|(title, _)| title.trim_start_matches('>')).collect::<Vec<_>>(),
        "ticks": axis.ticks(8).into_iter().map(|(position, label)| json!([round(position), label])).collect::<Vec<_>>(),
        "cuts": axis.cuts().map(round).collect::<Vec<_>>(),
        "outages": outages.collect::<Vec<_>>(),
        "machines": machines.collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
        "problems": rows.timeline().problems().iter().take(100).map(ToString::to_string).collect::<Vec<_>>(),
        "leftOut": (left_out > 0).then(|| format!("To keep this page small, {} of {} were left out. All key events are here; `machline timeline` lists the rest.", count(left_out, "entry"), rows.len())),
        "entries": entries,
        "strings": strings.into_list(),
    });
    // Nothing inside a script element can end it without a '<'.
    let data = data.to_string().replace('<', "\\u003c");
    PAGE.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", SCRIPT).replace("/*DATA*/", &data)
}
