//! What the filters given to `report` leave of the findings and the key events, and how the page says so.

use crate::cluster::view::{Filter, Finding};
use crate::model::{Entry, MachineId};
use crate::report::selection::Report;
use crate::text::{count, list_some};
use crate::time::Period;

const NAMES_SHOWN: usize = 5;
const QUOTE_LEFT_OUT: &str = "[a quote is left out]";
const SUMMARY_LEFT_OUT: &str = "Its summary is left out, because it repeats text that the filters hide.";

pub(super) struct Narrowed<'a> {
    filter: &'a Filter,
    /// Worst first.
    pub(super) findings: Vec<NarrowedFinding>,
    /// Those that are about other machines or other times.
    pub(super) findings_left_out: usize,
    /// In order, and with their links.
    pub(super) key_events: Vec<Entry>,
    /// One phrase for each filter. Empty if the page shows everything.
    pub(super) conditions: Vec<String>,
}

pub(super) struct NarrowedFinding {
    pub(super) finding: Finding,
    pub(super) evidence_left_out: usize,
}

impl<'a> Narrowed<'a> {
    pub(super) fn of(report: Report<'_>, filter: &'a Filter) -> Self {
        let cluster = report.cluster;
        let period = Some(filter.period()).filter(|&period| period != Period::ALWAYS);
        let findings = Report { period, ..report }.findings();
        let mut key_events = cluster.key_entries(report.machines);
        key_events.extend(findings.iter().flat_map(|finding| &finding.evidence).map(|evidence| evidence.entry));
        key_events.sort_unstable();
        key_events.dedup();

        let hiding = Filter {
            exclude: filter.exclude.clone(),
            speakers: filter.speakers.iter().filter(|glob| glob.hides).cloned().collect(),
            ..Filter::default()
        };
        let not_hidden = passing(report, &key_events, &hiding);
        let mut this = Self {
            filter,
            findings: Vec::new(),
            findings_left_out: cluster.findings().len() - findings.len(),
            key_events: passing(report, &key_events, filter),
            conditions: conditions(report, filter),
        };
        this.findings = findings.into_iter().map(|finding| this.narrow(finding, &not_hidden)).collect();
        this
    }

    /// Whether `--exclude` matches it.
    pub(super) fn hides(&self, text: &str) -> bool {
        self.filter.exclude.iter().any(|pattern| pattern.is_match(text))
    }

    fn narrow(&self, mut finding: Finding, not_hidden: &[Entry]) -> NarrowedFinding {
        if self.conditions.is_empty() {
            return NarrowedFinding { finding, evidence_left_out: 0 };
        }
        // A summary quotes a part of its evidence, which need not be the part that a pattern matched.
        let is_hidden = |entry: &Entry| not_hidden.binary_search(entry).is_err();
        if finding.evidence.iter().any(|evidence| is_hidden(&evidence.entry)) || self.hides(&finding.summary) {
            finding.summary = without_quotes(&finding.summary);
        }
        if self.hides(&finding.summary) {
            SUMMARY_LEFT_OUT.clone_into(&mut finding.summary);
        }
        finding.next_steps.retain(|step| !self.hides(step));
        let cited = finding.evidence.len();
        finding.evidence.retain(|evidence| self.key_events.binary_search(&evidence.entry).is_ok());
        NarrowedFinding { evidence_left_out: cited - finding.evidence.len(), finding }
    }
}

fn passing(report: Report<'_>, entries: &[Entry], filter: &Filter) -> Vec<Entry> {
    report.cluster.rows_among(entries, filter).iter().collect()
}

/// A quote may hold quotes, so all from the first to the last goes.
fn without_quotes(summary: &str) -> String {
    match (summary.split_once('"'), summary.rsplit_once('"')) {
        (Some((before, _)), Some((_, after))) => format!("{before}{QUOTE_LEFT_OUT}{after}"),
        _ => summary.to_owned(),
    }
}

/// What is hidden is only counted, since naming it would publish it.
fn conditions(report: Report<'_>, filter: &Filter) -> Vec<String> {
    let names = |machines: &[MachineId]| {
        list_some(&machines.iter().map(|&id| report.machine_name(id)).collect::<Vec<_>>(), NAMES_SHOWN)
    };
    let mut conditions = Vec::new();
    conditions.extend(filter.machines.as_deref().map(|machines| format!("about {}", names(machines))));
    conditions.extend(filter.on.as_deref().map(|hosts| format!("written on {}", names(hosts))));
    conditions.extend(filter.since.map(|since| format!("since {}", since.date_and_clock())));
    conditions.extend(filter.until.map(|until| format!("until {}", until.date_and_clock())));
    if let Some(sources) = &filter.sources {
        let sources: Vec<&str> = sources.iter().map(|source| source.as_str()).collect();
        conditions.push(format!("from the source {}", sources.join(" or ")));
    }
    conditions.extend(filter.level.map(|level| format!("of the level {level} or above")));
    let (hidden, kept): (Vec<_>, Vec<_>) = filter.speakers.iter().partition(|glob| glob.hides);
    if !kept.is_empty() {
        let globs: Vec<&str> = kept.iter().map(|glob| glob.written.as_str()).collect();
        conditions.push(format!("from the component {}", globs.join(" or ")));
    }
    if !filter.include.is_empty() {
        conditions.push(format!("matching {}", count(filter.include.len(), "search pattern")));
    }
    if !hidden.is_empty() {
        conditions.push(format!("without {}", count(hidden.len(), "hidden component")));
    }
    if !filter.exclude.is_empty() {
        conditions.push(format!("without the lines of {}", count(filter.exclude.len(), "excluded pattern")));
    }
    conditions
}
