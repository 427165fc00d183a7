//! The triage summary in each format.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use super::stats::{self, StageStats, Symptom};
use super::{Brief, Outcome};
use crate::report::escape::{code, csv_row, prose};
use crate::report::table::Table;
use crate::report::{Ink, SCHEMA, Style, write_json};
use crate::text::{count, list_some, wrap};
use crate::time::Span;
use crate::vocab::Severity;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Csv,
    Markdown,
}

#[derive(Serialize)]
struct BundleJson<'a> {
    path: &'a str,
    platform: Option<&'a str>,
    version: Option<&'a str>,
    findings: &'a [Brief],
    problem: Option<&'a str>,
}

#[derive(Serialize)]
struct Summary<'a> {
    schema: u32,
    bundles: Vec<BundleJson<'a>>,
    symptoms: Vec<Symptom<'a>>,
    stages: Vec<StageStats<'a>>,
}

pub(crate) fn write(out: &mut dyn Write, outcomes: &[Outcome], format: Format, style: Style) -> io::Result<()> {
    let bundles = outcomes.iter().map(|Outcome { path, digest, problem }| BundleJson {
        path,
        platform: digest.cluster.platform.as_deref(),
        version: digest.cluster.version.as_deref(),
        findings: &digest.findings,
        problem: problem.as_deref(),
    });
    let summary = Summary {
        schema: SCHEMA,
        bundles: bundles.collect(),
        symptoms: stats::symptoms(outcomes),
        stages: stats::stages(outcomes),
    };
    match format {
        Format::Text => summary.text(out, style),
        Format::Json => write_json(out, &summary),
        Format::Csv => summary.csv(out),
        Format::Markdown => summary.markdown(out),
    }
}

fn some_of(set: &BTreeSet<&str>) -> String {
    if set.is_empty() { "unknown".to_owned() } else { list_some(&Vec::from_iter(set), 4) }
}

impl Symptom<'_> {
    fn title(&self) -> String {
        let cause = self.cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
        format!("{}{cause}{}", self.kind, self.stage.map(|stage| format!(" awaiting {stage}")).unwrap_or_default())
    }

    fn percent(&self) -> String {
        format!("{:.0}%", self.share * 100.0)
    }
}

impl Summary<'_> {
    fn headline(&self) -> String {
        let worst_is = |wanted: &[Option<Severity>]| {
            let read = self.bundles.iter().filter(|bundle| bundle.problem.is_none());
            read.filter(|bundle| wanted.contains(&bundle.findings.iter().map(|finding| finding.severity).max())).count()
        };
        let (errors, warnings, clean) = (
            worst_is(&[Some(Severity::Error)]),
            worst_is(&[Some(Severity::Warning)]),
            worst_is(&[Some(Severity::Info), None]),
        );
        let unread = self.bundles.len() - errors - warnings - clean;
        format!(
            "{}: {errors} with errors, {warnings} with warnings, {clean} clean, {unread} unreadable",
            count(self.bundles.len(), "cluster")
        )
    }

    fn unreadable(&self) -> impl Iterator<Item = (&str, &str)> {
        self.bundles.iter().filter_map(|bundle| Some((bundle.path, bundle.problem?)))
    }

    fn stage_table(&self) -> Table {
        let mut table = Table::new(&["platform", "stage", ">machines", ">median", ">p95", "outliers"]);
        let shown = |seconds| Span::from_secs_f64(seconds).to_string();
        for stats in &self.stages {
            let outliers: Vec<String> = stats
                .outliers
                .iter()
                .map(|sample| format!("{} {} in {}", shown(sample.seconds), sample.machine, sample.path))
                .collect();
            let cells = vec![
                stats.platform.to_owned(),
                stats.stage.to_string(),
                stats.machines.to_string(),
                shown(stats.median),
                shown(stats.p95),
                list_some(&outliers, 2),
            ];
            table.row(Ink::Plain, cells);
        }
        table
    }

    fn text(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        writeln!(out, "{}", self.headline())?;
        for symptom in &self.symptoms {
            let severity = style.paint(Ink::of(symptom.severity), symptom.severity.as_str().to_uppercase());
            writeln!(
                out,
                "\n{severity} {}: {} ({})",
                style.paint(Ink::Bold, symptom.title()),
                count(symptom.count, "cluster"),
                symptom.percent()
            )?;
            writeln!(
                out,
                "  on {}; versions {}\n  in {}",
                some_of(&symptom.platforms),
                some_of(&symptom.versions),
                list_some(&symptom.bundles, 3)
            )?;
            let example = format!("e.g. {}: {}", symptom.example.path, symptom.example.summary);
            wrap(&example, 110).iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        if !self.stages.is_empty() {
            writeln!(out)?;
            self.stage_table().text(out, style)?;
        }
        self.unreadable().try_for_each(|(path, problem)| {
            writeln!(out, "\n{} {path}: {problem}", style.paint(Ink::Yellow, "unreadable"))
        })
    }

    fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## {}\n", self.headline())?;
        let mut table = Table::new(&["severity", "symptom", ">clusters", ">share", "platforms", "versions", "example"]);
        for symptom in &self.symptoms {
            let example = format!("{}: {}", symptom.example.path, symptom.example.summary);
            let cells = vec![
                symptom.severity.to_string(),
                symptom.title(),
                symptom.count.to_string(),
                symptom.percent(),
                some_of(&symptom.platforms),
                some_of(&symptom.versions),
                example,
            ];
            table.row(Ink::Plain, cells);
        }
        table.markdown(out)?;
        writeln!(out, "\n### Stage durations\n")?;
        self.stage_table().markdown(out)?;
        if self.unreadable().next().is_some() {
            writeln!(out, "\n### Unreadable\n")?;
        }
        self.unreadable().try_for_each(|(path, problem)| writeln!(out, "- {}: {}", code(path), prose(problem)))
    }

    /// One table, so that it opens in a spreadsheet: the first column says what each row is.
    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = Vec::new();
        csv_row(
            &mut rows,
            [
                "row",
                "kind",
                "cause",
                "stage",
                "severity",
                "count",
                "share",
                "platforms",
                "versions",
                "median",
                "p95",
                "paths",
                "detail",
            ],
        );
        let joined = |set: &BTreeSet<&str>| Vec::from_iter(set.iter().copied()).join(" ");
        for each in &self.symptoms {
            let (cause, stage) =
                (each.cause.map_or("", |cause| cause.as_str()), each.stage.map_or("", |stage| stage.as_str()));
            let (count, share) = (each.count.to_string(), each.share.to_string());
            let (platforms, versions) = (joined(&each.platforms), joined(&each.versions));
            csv_row(
                &mut rows,
                [
                    "symptom",
                    each.kind.as_str(),
                    cause,
                    stage,
                    each.severity.as_str(),
                    &count,
                    &share,
                    &platforms,
                    &versions,
                    "",
                    "",
                    &each.bundles.join("\n"),
                    each.example.summary,
                ],
            );
        }
        for each in &self.stages {
            let paths: Vec<&str> = each.outliers.iter().map(|sample| sample.path).collect();
            let outliers: Vec<String> =
                each.outliers.iter().map(|sample| format!("{} {}s", sample.machine, sample.seconds)).collect();
            let (count, median, p95) = (each.machines.to_string(), each.median.to_string(), each.p95.to_string());
            csv_row(
                &mut rows,
                [
                    "stage",
                    "",
                    "",
                    each.stage.as_str(),
                    "",
                    &count,
                    "",
                    each.platform,
                    "",
                    &median,
                    &p95,
                    &paths.join("\n"),
                    &outliers.join("\n"),
                ],
            );
        }
        self.unreadable().for_each(|(path, problem)| {
            csv_row(&mut rows, ["unreadable", "", "", "", "", "", "", "", "", "", "", path, problem])
        });
        out.write_all(&rows)
    }
}
