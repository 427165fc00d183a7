//! `machline diff`: a headline, and then the differences by sort, those that matter most first.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::io::{self, Write};

use serde_json::json;

use super::escape::{code, prose};
use super::finding::{few_lines, in_a_line};
use super::json::{ClusterJson, SCHEMA, write_json};
use super::patterns::PatternJson;
use super::selection::Report;
use super::style::{BOLD, DIM, Ink, TEXT_WIDTH, cited_path, severity_ink};
use crate::cluster::Cluster;
use crate::cluster::view::{
    Diff, FieldChange, Finding, Incident, MachineChange, ObjectChange, OperatorChange, Pattern, SlowerStage, Standing,
};
use crate::model::Entry;
use crate::text::{capitalised, clip, count, for_count, list_all, list_some, wrap};
use crate::time::{Span, Timestamp};
use crate::vocab::Scope;

const ITEMS_SHOWN: usize = 6;
const FIELDS_SHOWN: usize = 4;
const NAMES_SHOWN: usize = 3;
const LONGEST_QUOTE: usize = 200;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub(crate) before: Report<'a>,
    pub(crate) after: Report<'a>,
    pub(crate) diff: &'a Diff,
    /// That of the messages that were compared.
    pub(crate) scope: Scope,
}

struct Section {
    title: &'static str,
    /// What a headline counts, if it counts these.
    noun: Option<&'static str>,
    items: Vec<Item>,
}

#[derive(Default)]
struct Item {
    ink: Ink,
    text: String,
    /// Lines from the bundle.
    quotes: Vec<String>,
    /// A file and a line.
    place: Option<String>,
}

pub(crate) fn write(out: &mut dyn Write, comparison: Comparison<'_>, format: Format) -> io::Result<()> {
    let sections = comparison.sections();
    let headline = comparison.headline(&sections);
    let Comparison { before, after, .. } = comparison;
    let most = if after.is_verbose { usize::MAX } else { ITEMS_SHOWN };
    let more = |section: &Section| {
        (section.items.len() > most).then(|| format!("and {} more, which --verbose lists", section.items.len() - most))
    };
    match format {
        Format::Json => write_json(out, &comparison.json(&headline)),
        Format::Markdown => {
            let (before, after) = (prose(&before.about_cluster()), prose(&after.about_cluster()));
            writeln!(out, "## {}\n\n- Before: {before}\n- After: {after}", prose(&headline))?;
            for section in &sections {
                writeln!(out, "\n### {}\n", section.title)?;
                for Item { text, quotes, place, .. } in section.items.iter().take(most) {
                    writeln!(
                        out,
                        "- {}{}",
                        prose(text),
                        place.as_ref().map(|it| format!(" ({})", code(it))).unwrap_or_default()
                    )?;
                    quotes.iter().try_for_each(|quote| writeln!(out, "  - {}", code(quote)))?;
                }
                more(section).iter().try_for_each(|more| writeln!(out, "- {more}"))?;
            }
            comparison.notes().iter().try_for_each(|note| writeln!(out, "\n{}", prose(note)))
        }
        Format::Text => {
            let paint = |ink, text: &str| after.style.paint(ink, text).into_owned();
            wrap(&headline, TEXT_WIDTH).iter().try_for_each(|line| writeln!(out, "{}", paint(BOLD, line)))?;
            writeln!(out, "before  {}\nafter   {}", before.about_cluster(), after.about_cluster())?;
            for section in &sections {
                writeln!(out, "\n{}", paint(BOLD, &format!("{}:", section.title)))?;
                for Item { ink, text, quotes, place } in section.items.iter().take(most) {
                    for (number, line) in wrap(text, TEXT_WIDTH).iter().enumerate() {
                        writeln!(out, "{}{}", if number == 0 { "  " } else { "    " }, paint(*ink, line))?;
                    }
                    quotes.iter().try_for_each(|quote| writeln!(out, "    {quote}"))?;
                    place.iter().try_for_each(|place| writeln!(out, "    {}", paint(DIM, place)))?;
                }
                more(section).iter().try_for_each(|more| writeln!(out, "  {}", paint(DIM, more)))?;
            }
            let notes = comparison.notes().join("\n");
            if notes.is_empty() { Ok(()) } else { writeln!(out, "\n{}", paint(DIM, &notes)) }
        }
    }
}

impl Comparison<'_> {
    fn json(self, headline: &str) -> serde_json::Value {
        let Self { before, after, diff, .. } = self;
        let side =
            |report: Report<'_>| json!({"status": report.cluster.status(), "cluster": ClusterJson::of(report.cluster)});
        let stage = |it: &SlowerStage| {
            json!({
                "group": it.group, "stage": it.stage, "before": it.before.as_secs_f64(), "after": it.after.as_secs_f64(),
                "ended": it.has_ended, "machines": it.machines,
            })
        };
        json!({
            "schema": SCHEMA,
            "headline": headline,
            "same_cluster": diff.is_one_cluster,
            "before": side(before),
            "after": side(after),
            "findings": diff.findings,
            "machines": diff.machines,
            "operators": diff.operators,
            "objects": diff.objects,
            "stages": Vec::from_iter(diff.stages.iter().map(stage)),
            "patterns": Vec::from_iter(diff.patterns.iter().map(|pattern| PatternJson::of(after, pattern))),
        })
    }

    /// None is empty.
    fn sections(self) -> Vec<Section> {
        let Self { before, after, diff, .. } = self;
        let of_sort = |one, two| if diff.is_one_cluster { one } else { two };
        let (context, new): (Vec<Finding>, _) =
            diff.findings.new.iter().cloned().partition(|finding| Standing::of(finding) == Standing::Context);
        let is_cited = |entry: Entry| new.iter().flat_map(|finding| &finding.evidence).any(|it| it.entry == entry);
        let untold = diff
            .patterns
            .iter()
            .filter(|pattern| after.is_verbose || pattern.tally.count > 1 || !is_cited(pattern.tally.first));
        let (failures, others): (Vec<&Pattern>, _) = untold.partition(|pattern| pattern.is_failing());
        let patterns = |patterns: Vec<&Pattern>| patterns.into_iter().map(|pattern| self.pattern(pattern)).collect();
        let briefly =
            |report: Report<'_>, findings: &[Finding]| findings.iter().map(|it| finding(report.cluster, it)).collect();
        let section = |title, noun, items| Section { title, noun, items };
        let mut sections = vec![
            section(of_sort("New findings", "Findings only after"), None, self.incidents(&new)),
            section(
                of_sort("Resolved", "Findings only before"),
                Some(of_sort("resolved finding", "finding only before")),
                briefly(before, &diff.findings.resolved),
            ),
            section(
                "Machines",
                Some("changed machine"),
                diff.machines.iter().map(|change| self.machine(change)).collect(),
            ),
            section(
                "MachineSets, pools and versions",
                Some("changed object"),
                diff.objects.iter().map(|it| self.object(it)).collect(),
            ),
            section("Operators", None, self.operators(&diff.operators)),
            section("Slower", Some("slower stage"), diff.stages.iter().map(|stage| self.stage(stage)).collect()),
            section(
                "Errors that are new or far more frequent, the earliest first",
                Some("new error"),
                patterns(failures),
            ),
            section(of_sort("Still wrong", "Wrong in both"), None, briefly(after, &diff.findings.lasting)),
            section(
                "Found before, and these files cannot show it after",
                None,
                briefly(before, &diff.findings.not_shown),
            ),
            section("New, for context", None, briefly(after, &context)),
            section("Other messages that are new or far more frequent", None, patterns(others)),
        ];
        sections.retain(|section| !section.items.is_empty());
        sections
    }

    fn headline(self, sections: &[Section]) -> String {
        let Self { before, after, diff, .. } = self;
        let (was, is) = (before.cluster.status(), after.cluster.status());
        let status = if was == is { format!("{is} before and after") } else { format!("{was} before, {is} after") };
        let clauses = |cluster: &Cluster, findings: &[Finding]| {
            let lasting = Incident::all(findings).into_iter().filter(|incident| incident.standing() == Standing::Lasts);
            let mut clauses = Vec::from_iter(lasting.map(|incident| cluster.what_is_wrong(incident.cause)));
            clauses.dedup();
            if clauses.len() > NAMES_SHOWN {
                let more = clauses.split_off(NAMES_SHOWN - 1).len();
                clauses.push(format!("{more} more things"));
            }
            (!clauses.is_empty()).then(|| list_all(&clauses))
        };
        let resolved = Incident::all(&diff.findings.resolved).into_iter().filter(|it| it.standing() == Standing::Lasts);
        let resolved = Vec::from_iter(resolved.map(|incident| incident.cause.title()));
        let counts = Vec::from_iter(sections.iter().filter_map(|it| Some(count(it.items.len(), it.noun?))));
        let news = if let Some(wrong) = clauses(after.cluster, &diff.findings.new) {
            format!("New: {wrong}")
        } else if !resolved.is_empty() {
            format!(
                "{}: {}",
                if diff.is_one_cluster { "Resolved" } else { "Only before" },
                list_some(&resolved, NAMES_SHOWN)
            )
        } else if let Some(past) =
            Incident::all(&diff.findings.new).first().filter(|it| it.standing() == Standing::Over)
        {
            format!("New, and over by the gather: {}", past.cause.title())
        } else if !counts.is_empty() {
            format!("Differences: {}", list_all(&counts))
        } else if !diff.operators.is_empty() {
            format!("Differences: {}", count(diff.operators.len(), "operator"))
        } else if diff.patterns.is_empty() && diff.findings.new.is_empty() {
            if self.scope == Scope::All { "No differences" } else { "No differences in what bears on machines" }
                .to_owned()
        } else {
            "They differ only in what is routine".to_owned()
        };
        format!("{}. {news}.", capitalised(&status))
    }

    /// What the reader must know to trust the rest.
    fn notes(self) -> Vec<String> {
        let (before, after) = (self.before.cluster, self.after.cluster);
        let mut notes = Vec::new();
        if !self.diff.is_one_cluster {
            let times = if self.diff.install_start.is_some() {
                ", and a time with a sign counts from the install's start"
            } else {
                ""
            };
            notes.push(format!("These are two clusters, so machines are matched by role and pool{times}."));
        } else if after.is_dated() && after.gathered_at() < before.gathered_at() {
            notes.push("AFTER is the earlier of the two.".to_owned());
        }
        for (name, one, other) in [("BEFORE", before, after), ("AFTER", after, before)] {
            let own = one.checked().sources_beyond(other.checked());
            notes.extend((!own.is_empty()).then(|| format!("Only {name} has {}.", list_all(&own))));
        }
        if self.scope != Scope::All {
            notes.push(
                "Other pods' logs, whole journals and other Events are compared only with --scope all.".to_owned(),
            );
        }
        notes
    }

    fn time(self, time: Timestamp) -> String {
        match self.diff.install_start.filter(|&start| time.since(start) < Span::hours(24)) {
            Some(start) => time.since(start).offset(),
            None => time.seen_from(self.after.cluster.gathered_at()),
        }
    }

    fn place(self, entry: Entry) -> String {
        format!("{}:{}", cited_path(self.after.cluster.file(entry.file()).name), entry.line())
    }

    fn incidents(self, findings: &[Finding]) -> Vec<Item> {
        let (cluster, mut said) = (self.after.cluster, BTreeSet::new());
        let item = |Incident { cause, effects }| {
            let mut item = finding(cluster, cause);
            let effects = Vec::from_iter(effects.iter().map(|effect: &&Finding| effect.title()));
            item.text.extend((!effects.is_empty()).then(|| format!(" Effects: {}.", list_some(&effects, NAMES_SHOWN))));
            if let Some(evidence) = few_lines(cause, 2, &mut said).last() {
                let quote = format!("{} {}", self.time(evidence.time), cluster.names.line(&evidence.message));
                item.quotes.push(clip(&quote, LONGEST_QUOTE).into_owned());
                item.place = Some(format!("{}:{}", cited_path(&evidence.file), evidence.line));
            }
            item
        };
        Incident::all(findings).into_iter().map(item).collect()
    }

    fn machine(self, change: &MachineChange) -> Item {
        let cluster = if change.after.is_some() { self.after.cluster } else { self.before.cluster };
        let name = cluster.names.short(&change.name);
        let text = match (&change.matched, change.before.zip(change.after)) {
            (Some(other), Some((was, is))) if !self.diff.is_one_cluster => {
                format!("{name} is {is}, where {} is {was}", self.before.cluster.names.short(other))
            }
            _ => self.transition(name, change.before, change.after),
        };
        Item { text, quotes: self.fields(&change.changes), ..Item::default() }
    }

    fn object(self, ObjectChange { kind, name, change, changes, .. }: &ObjectChange) -> Item {
        let text = format!("{kind} {} was {change}", self.after.cluster.names.short(name));
        Item { text, quotes: self.fields(changes), ..Item::default() }
    }

    fn fields(self, changes: &[FieldChange]) -> Vec<String> {
        let most = if self.after.is_verbose { usize::MAX } else { FIELDS_SHOWN };
        let mut lines = Vec::from_iter(changes.iter().take(most).map(FieldChange::to_string));
        lines.extend((changes.len() > most).then(|| format!("and {}", count(changes.len() - most, "more field"))));
        lines
    }

    fn stage(self, SlowerStage { group, stage, before, after, has_ended, machines }: &SlowerStage) -> Item {
        let (before, after) = (before.rounded(), after.rounded());
        let took = if *has_ended { format!("took {after}") } else { format!("has not ended after {after}") };
        let names = Vec::from_iter(machines.iter().map(|name| self.after.cluster.names.short(name)));
        let text = match names.len() {
            0 => format!("The {stage} {took}, against {before}"),
            _ => format!("{group} {stage} {took}, against {before} at most: {}", list_some(&names, NAMES_SHOWN)),
        };
        Item { text, ..Item::default() }
    }

    fn pattern(self, pattern: &Pattern) -> Item {
        let (tally, cluster) = (&pattern.tally, self.after.cluster);
        let was = pattern.elsewhere.filter(|&was| was > 0).map(|was| format!(" (was {was})")).unwrap_or_default();
        let times = for_count(tally.count, "once".to_owned(), format!("{} times", tally.count));
        let who = list_some(&pattern.components(), 1);
        Item {
            text: format!("{} {who}, {times}{was}", self.time(tally.first.time())),
            quotes: vec![clip(&cluster.names.line(&cluster.texts().message(&tally.first)), LONGEST_QUOTE).into_owned()],
            place: Some(self.place(tally.first)),
            ..Item::default()
        }
    }

    fn transition<T: Display + PartialEq>(self, name: &str, before: Option<T>, after: Option<T>) -> String {
        match (before, after) {
            (Some(was), Some(is)) if was == is => format!("{name} is still {is}"),
            (Some(was), Some(is)) => format!("{name} was {was}, and is {is}"),
            (None, Some(is)) if !self.diff.is_one_cluster => format!("{name} is {is}, and has no match before"),
            (Some(was), None) if !self.diff.is_one_cluster => format!("{name} was {was}, and has no match after"),
            (None, Some(is)) => format!("{name} is new, and {is}"),
            (Some(was), None) => format!("{name} was {was}, and is gone"),
            (None, None) => name.to_owned(),
        }
    }

    /// Those that only went from one version to another share a line.
    fn operators(self, changes: &[OperatorChange]) -> Vec<Item> {
        let (mut lines, mut by_versions) = (Vec::new(), BTreeMap::<_, Vec<&str>>::new());
        for OperatorChange { name, before, after, version_before, version_after } in changes {
            lines.extend((before != after).then(|| self.transition(name, *before, *after)));
            if let Some(versions) = version_before.as_ref().zip(version_after.as_ref()).filter(|(was, is)| was != is) {
                by_versions.entry(versions).or_default().push(name);
            }
        }
        let versions = by_versions
            .into_iter()
            .map(|((was, is), names)| format!("{was} before, {is} after: {}", list_some(&names, NAMES_SHOWN)));
        lines.into_iter().chain(versions).map(|text| Item { text, ..Item::default() }).collect()
    }
}

fn finding(cluster: &Cluster, finding: &Finding) -> Item {
    let text = format!("{} {}", finding.severity.as_str().to_uppercase(), in_a_line(cluster, finding));
    Item { ink: severity_ink(finding.severity), text, ..Item::default() }
}
