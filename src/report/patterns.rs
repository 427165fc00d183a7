//! `machline patterns`: messages grouped by template.

use std::io::{self, Write};

use serde::Serialize;

use super::escape::CsvRows;
use super::json::{SCHEMA, write_json};
use super::selection::Report;
use super::style::{PLAIN, RED, YELLOW};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::cluster::view::Pattern;
use crate::text::{clip, one_line};
use crate::time::Timestamp;
use crate::vocab::Level;

const COMPONENT_WIDTH: usize = 28;
const CSV_COLUMNS: [&str; 9] = ["pattern", "count", "level", "first", "last", "components", "machines", "file", "line"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Csv,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    patterns: Vec<PatternJson<'a>>,
}

#[derive(Serialize)]
pub(crate) struct PatternJson<'a> {
    pattern: String,
    count: usize,
    /// The count in what it was held against.
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<usize>,
    level: Level,
    first: Timestamp,
    last: Timestamp,
    components: Vec<&'a str>,
    machines: Vec<&'a str>,
    example: Example<'a>,
}

#[derive(Serialize)]
struct Example<'a> {
    file: &'a str,
    line: u32,
}

impl<'a> PatternJson<'a> {
    pub(crate) fn of(report: Report<'a>, pattern: &'a Pattern) -> Self {
        let tally = &pattern.tally;
        let mut machines: Vec<&str> = tally.machines.iter().map(|&id| report.machine_name(id)).collect();
        machines.sort_unstable();
        Self {
            pattern: pattern.text().to_owned(),
            count: tally.count,
            against: pattern.elsewhere,
            level: tally.level,
            first: tally.first.time(),
            last: tally.last,
            components: pattern.components(),
            machines,
            example: Example { file: report.cluster.file(tally.first.file()).name, line: tally.first.line() },
        }
    }
}

/// The first of some names, and how many more there are.
pub(crate) fn first_of(names: &[&str], width: usize) -> String {
    let more = if names.len() > 1 { format!("+{}", names.len() - 1) } else { String::new() };
    format!("{}{more}", clip(names.first().unwrap_or(&""), width.saturating_sub(more.len())))
}

pub(crate) fn write(out: &mut dyn Write, report: Report<'_>, patterns: &[Pattern], format: Format) -> io::Result<()> {
    let patterns: Vec<PatternJson<'_>> = patterns.iter().map(|pattern| PatternJson::of(report, pattern)).collect();
    match format {
        Format::Json => write_json(out, &Document { schema: SCHEMA, patterns }),
        Format::Text => table(report, &patterns).text(out, report.style),
        Format::Csv => {
            let mut rows = CsvRows::new(Vec::new());
            rows.push(&CSV_COLUMNS)?;
            for it in &patterns {
                let [count, first, last, line] =
                    [it.count.to_string(), it.first.to_string(), it.last.to_string(), it.example.line.to_string()];
                let (components, machines) = (it.components.join(" "), it.machines.join(" "));
                rows.push(&[
                    &it.pattern,
                    &count,
                    it.level.as_str(),
                    &first,
                    &last,
                    &components,
                    &machines,
                    it.example.file,
                    &line,
                ])?;
            }
            out.write_all(&rows.into_bytes()?)
        }
    }
}

fn table(report: Report<'_>, patterns: &[PatternJson<'_>]) -> Table {
    let is_compared = patterns.iter().any(|pattern| pattern.against.is_some());
    let mut columns = vec![Right("count"), Left("level"), Left("first"), Left("last")];
    if is_compared {
        columns.push(Right("against"));
    }
    columns.extend([Left("component"), Left("machine"), Left("pattern")]);
    let period = report.cluster.period();
    let show = if period.from.is_on_day_of(period.until) { Timestamp::clock } else { Timestamp::date_and_clock };
    let mut table = Table::new(&columns);
    for pattern in patterns {
        let machines: Vec<&str> = pattern.machines.iter().map(|name| report.cluster.names.short(name)).collect();
        let mut cells =
            vec![pattern.count.to_string(), pattern.level.to_string(), show(pattern.first), show(pattern.last)];
        cells.extend(pattern.against.map(|count| count.to_string()));
        cells.extend([
            first_of(&pattern.components, COMPONENT_WIDTH),
            first_of(&machines, COMPONENT_WIDTH),
            one_line(&pattern.pattern),
        ]);
        let ink = match pattern.level {
            Level::Error => RED,
            Level::Warning => YELLOW,
            Level::Info | Level::Debug => PLAIN,
        };
        table.row(ink, cells);
    }
    table
}
