//! The triage summary in each format.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use super::digest::{FindingDigest, TriagedPath};
use super::stats::{self, StageStats, Symptom};
use crate::cluster::view::{RunOutcome, UpdatePart};
use crate::report::escape::{CsvRows, code, prose};
use crate::report::json::{SCHEMA, write_json};
use crate::report::style::{BOLD, PLAIN, Style, TEXT_WIDTH, YELLOW};
use crate::report::table::Column::{Left, Right};
use crate::report::table::Table;
use crate::text::{capitalised, count, list_some, one_line, wrap};
use crate::time::Span;
use crate::vocab::{Severity, vocabulary};

/// Of a symptom's platforms, and of its versions.
const VALUES_SHOWN: usize = 4;
const PATHS_SHOWN: usize = 3;
const OUTLIERS_SHOWN: usize = 2;
const UNJUDGED: &str = "it shows the state of no machine";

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
    findings: &'a [FindingDigest],
    problem: Option<&'a str>,
    /// What was lost of a cluster that could be read in part.
    incomplete: Option<String>,
    machines_judged: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<&'a RunOutcome>,
}

impl BundleJson<'_> {
    /// It was read, and shows neither trouble nor a machine that could have been in any.
    fn is_unjudged(&self) -> bool {
        let is_quiet = self.findings.iter().all(|finding| finding.severity == Severity::Info);
        self.problem.is_none() && self.incomplete.is_none() && self.machines_judged == 0 && is_quiet
    }
}

#[derive(Serialize)]
struct Summary<'a> {
    schema: u32,
    bundles: Vec<BundleJson<'a>>,
    symptoms: Vec<Symptom<'a>>,
    stages: Vec<StageStats<'a>>,
    updates: Vec<StageStats<'a, UpdatePart>>,
}

vocabulary! {
    /// Why a path cannot be called clean, apart from its findings.
    enum Gap {
        NotJudged = "not judged",
        Incomplete = "incomplete",
        Unreadable = "unreadable",
    }
}

pub(crate) fn write(out: &mut dyn Write, paths: &[TriagedPath], format: Format, style: Style) -> io::Result<()> {
    let mut bundles = Vec::new();
    for TriagedPath { path, digest, problem } in paths {
        bundles.push(BundleJson {
            path,
            platform: digest.cluster.platform.as_deref(),
            version: digest.cluster.version.as_deref(),
            findings: &digest.findings,
            problem: problem.as_deref(),
            incomplete: digest.loss(),
            machines_judged: digest.machines_judged(),
            run: digest.cluster.run.as_ref(),
        });
    }
    let summary = Summary {
        schema: SCHEMA,
        bundles,
        symptoms: stats::symptoms(paths),
        stages: stats::stages(paths),
        updates: stats::updates(paths),
    };
    match format {
        Format::Text => summary.text(out, style),
        Format::Json => write_json(out, &summary),
        Format::Csv => summary.csv(out),
        Format::Markdown => summary.markdown(out),
    }
}

fn some_of(set: &BTreeSet<&str>) -> String {
    if set.is_empty() { "unknown".to_owned() } else { list_some(&Vec::from_iter(set), VALUES_SHOWN) }
}

impl Symptom<'_> {
    fn title(&self) -> String {
        let mut title = self.kind.to_string();
        if let Some(cause) = self.cause {
            title += &format!(" ({cause})");
        }
        if let Some(stage) = self.stage {
            title += &format!(" awaiting {stage}");
        }
        title
    }

    fn percent(&self) -> String {
        format!("{:.0}%", self.share * 100.0)
    }
}

impl Summary<'_> {
    fn headline(&self) -> String {
        let (mut errors, mut warnings, mut clean, mut incomplete, mut unreadable) = (0, 0, 0, 0, 0);
        for bundle in &self.bundles {
            match bundle.findings.iter().map(|finding| finding.severity).max() {
                _ if bundle.problem.is_some() => unreadable += 1,
                Some(Severity::Error) => errors += 1,
                Some(Severity::Warning) => warnings += 1,
                _ if bundle.incomplete.is_some() => incomplete += 1,
                _ if bundle.is_unjudged() => {}
                Some(Severity::Info) | None => clean += 1,
            }
        }
        let clusters = count(self.bundles.len(), "cluster");
        let mut headline = format!("{clusters}: {errors} with errors, {warnings} with warnings, {clean} clean,");
        for (number, gap) in [(self.with_gap(Gap::NotJudged).len(), Gap::NotJudged), (incomplete, Gap::Incomplete)] {
            if number > 0 {
                headline += &format!(" {number} {},", gap.as_str());
            }
        }
        format!("{headline} {unreadable} unreadable")
    }

    /// The chosen bundles that are CI runs, each with how it ended.
    fn runs(&self, is_chosen: impl Fn(&BundleJson<'_>) -> bool) -> Vec<(&str, String)> {
        let chosen = self.bundles.iter().filter(|bundle| is_chosen(bundle));
        chosen.filter_map(|bundle| Some((bundle.path, one_line(&bundle.run?.words())))).collect()
    }

    fn run_list(&self, out: &mut dyn Write) -> io::Result<()> {
        for (number, (path, outcome)) in self.runs(|_| true).into_iter().enumerate() {
            let symptoms = self
                .symptoms
                .iter()
                .filter(|symptom| symptom.severity > Severity::Info && symptom.bundles.contains(&path));
            let titles: Vec<String> = symptoms.map(|symptom| code(&symptom.title())).collect();
            let shown = if titles.is_empty() { "no warning or error".to_owned() } else { titles.join(", ") };
            let is_link = path.starts_with("https://") && !path.contains(['<', '>', ' ']);
            let name = if is_link { format!("<{path}>") } else { code(path) };
            writeln!(out, "{}- {name} {}: {shown}", if number == 0 { "\n### Runs\n\n" } else { "" }, prose(&outcome))?;
        }
        Ok(())
    }

    /// Each path, and the reason.
    fn with_gap(&self, gap: Gap) -> Vec<(&str, &str)> {
        let mut paths = Vec::new();
        for bundle in &self.bundles {
            let reason = match gap {
                Gap::NotJudged => bundle.is_unjudged().then_some(UNJUDGED),
                Gap::Incomplete => bundle.incomplete.as_deref(),
                Gap::Unreadable => bundle.problem,
            };
            paths.extend(reason.map(|reason| (bundle.path, reason)));
        }
        paths
    }

    fn stage_table<S: Display>(title: &'static str, stages: &[StageStats<'_, S>]) -> Table {
        let mut table = Table::new(&[
            Left("platform"),
            Left(title),
            Right("machines"),
            Right("median"),
            Right("p95"),
            Left("outliers"),
        ]);
        let duration = |seconds| Span::from_secs_f64(seconds).rounded();
        for stats in stages {
            let mut outliers = Vec::new();
            for sample in &stats.outliers {
                outliers.push(format!("{} {} in {}", duration(sample.seconds), sample.machine, sample.path));
            }
            let cells = vec![
                stats.platform.to_owned(),
                stats.stage.to_string(),
                stats.machines.to_string(),
                duration(stats.median),
                duration(stats.p95),
                list_some(&outliers, OUTLIERS_SHOWN),
            ];
            table.row(PLAIN, cells);
        }
        table
    }

    fn symptom_table(&self) -> Table {
        let mut table = Table::new(&[
            Left("severity"),
            Left("symptom"),
            Right("clusters"),
            Right("share"),
            Left("platforms"),
            Left("versions"),
            Left("example"),
        ]);
        for symptom in &self.symptoms {
            let cells = vec![
                symptom.severity.to_string(),
                symptom.title(),
                symptom.count.to_string(),
                symptom.percent(),
                some_of(&symptom.platforms),
                some_of(&symptom.versions),
                format!("{}: {}", symptom.example.path, symptom.example.summary),
            ];
            table.row(PLAIN, cells);
        }
        table
    }

    fn text(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        writeln!(out, "{}", self.headline())?;
        for symptom in &self.symptoms {
            let severity = style.severity_label(symptom.severity);
            let clusters = count(symptom.count, "cluster");
            writeln!(out, "\n{severity} {}: {clusters} ({})", style.paint(BOLD, &symptom.title()), symptom.percent())?;
            writeln!(out, "  on {}; versions {}", some_of(&symptom.platforms), some_of(&symptom.versions))?;
            let runs = self.runs(|bundle| symptom.bundles.contains(&bundle.path));
            if runs.len() < symptom.bundles.len() {
                writeln!(out, "  in {}", list_some(&symptom.bundles, PATHS_SHOWN))?;
            }
            for (path, outcome) in runs {
                writeln!(out, "  in {path} ({outcome})")?;
            }
            let example = format!("e.g. {}: {}", symptom.example.path, symptom.example.summary);
            for line in wrap(&example, TEXT_WIDTH) {
                writeln!(out, "  {line}")?;
            }
        }
        for (path, outcome) in self.runs(|bundle| bundle.findings.is_empty() && bundle.incomplete.is_none()) {
            writeln!(out, "\nno symptom in {path} ({outcome})")?;
        }
        if !self.stages.is_empty() {
            writeln!(out)?;
            Self::stage_table("stage", &self.stages).text(out, style)?;
        }
        if !self.updates.is_empty() {
            writeln!(out)?;
            Self::stage_table("update", &self.updates).text(out, style)?;
        }
        for &gap in Gap::ALL {
            for (path, reason) in self.with_gap(gap) {
                writeln!(out, "\n{} {path}: {reason}", style.paint(YELLOW, gap.as_str()))?;
            }
        }
        Ok(())
    }

    fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "## {}\n", self.headline())?;
        self.symptom_table().markdown(out)?;
        self.run_list(out)?;
        writeln!(out, "\n### Stage durations\n")?;
        Self::stage_table("stage", &self.stages).markdown(out)?;
        if !self.updates.is_empty() {
            writeln!(out, "\n### Update durations\n")?;
            Self::stage_table("update", &self.updates).markdown(out)?;
        }
        for &gap in Gap::ALL {
            for (number, (path, reason)) in self.with_gap(gap).into_iter().enumerate() {
                if number == 0 {
                    writeln!(out, "\n### {}\n", capitalised(gap.as_str()))?;
                }
                writeln!(out, "- {}: {}", code(path), prose(reason))?;
            }
        }
        Ok(())
    }

    /// One table, so that it opens in a spreadsheet.
    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = CsvRows::new(Vec::new());
        rows.push(&Vec::from_iter(CsvRow::TITLES.split(' ')))?;
        for symptom in &self.symptoms {
            push_symptom(&mut rows, symptom)?;
        }
        for stats in &self.stages {
            push_stage(&mut rows, "stage", stats)?;
        }
        for stats in &self.updates {
            push_stage(&mut rows, "update", stats)?;
        }
        for &gap in Gap::ALL {
            for (paths, detail) in self.with_gap(gap) {
                CsvRow { row: &gap.as_str().replace(' ', "-"), paths, detail, ..CsvRow::default() }
                    .push_to(&mut rows)?;
            }
        }
        out.write_all(&rows.into_bytes()?)
    }
}

#[derive(Default)]
struct CsvRow<'a> {
    /// What the row is about, which decides the cells that it fills.
    row: &'a str,
    kind: &'a str,
    cause: &'a str,
    stage: &'a str,
    severity: &'a str,
    count: &'a str,
    share: &'a str,
    platforms: &'a str,
    versions: &'a str,
    median: &'a str,
    p95: &'a str,
    paths: &'a str,
    detail: &'a str,
}

impl CsvRow<'_> {
    const TITLES: &'static str = "row kind cause stage severity count share platforms versions median p95 paths detail";

    fn push_to(self, rows: &mut CsvRows) -> io::Result<()> {
        let Self { row, kind, cause, stage, severity, count, share, platforms, versions, median, p95, paths, detail } =
            self;
        rows.push(&[row, kind, cause, stage, severity, count, share, platforms, versions, median, p95, paths, detail])
    }
}

fn push_symptom(rows: &mut CsvRows, symptom: &Symptom<'_>) -> io::Result<()> {
    let joined = |set: &BTreeSet<&str>| Vec::from_iter(set.iter().copied()).join(" ");
    let row = CsvRow {
        row: "symptom",
        kind: symptom.kind.as_str(),
        cause: symptom.cause.map_or("", |cause| cause.as_str()),
        stage: symptom.stage.map_or("", |stage| stage.as_str()),
        severity: symptom.severity.as_str(),
        count: &symptom.count.to_string(),
        share: &symptom.share.to_string(),
        platforms: &joined(&symptom.platforms),
        versions: &joined(&symptom.versions),
        paths: &symptom.bundles.join("\n"),
        detail: symptom.example.summary,
        ..CsvRow::default()
    };
    row.push_to(rows)
}

fn push_stage<S: Display>(rows: &mut CsvRows, row: &str, stats: &StageStats<'_, S>) -> io::Result<()> {
    let mut paths = Vec::new();
    let mut outliers = Vec::new();
    for sample in &stats.outliers {
        paths.push(sample.path);
        outliers.push(format!("{} {}s", sample.machine, sample.seconds));
    }
    let row = CsvRow {
        row,
        stage: &stats.stage.to_string(),
        count: &stats.machines.to_string(),
        platforms: stats.platform,
        median: &stats.median.to_string(),
        p95: &stats.p95.to_string(),
        paths: &paths.join("\n"),
        detail: &outliers.join("\n"),
        ..CsvRow::default()
    };
    row.push_to(rows)
}
