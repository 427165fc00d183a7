//! `machline timeline`: rows are formatted on all cores and written in order.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError, mpsc};

use rayon::prelude::*;

use super::escape::CsvRows;
use super::markdown;
use super::selection::Report;
use super::style::{CYAN, DIM, GREEN, Ink, PLAIN, RED, YELLOW, short_path};
use crate::cluster::view::{self, ByLinkSet, Links, Rows, Text, TextReader};
use crate::cluster::{FileInfo, Hosts};
use crate::model::Entry;
use crate::time::{UNDATED, Zone};
use crate::vocab::{Level, Scope, Via};

/// Rows that one thread formats at a time.
const BATCH_ROWS: usize = 256;
/// Batches that are formatted while those before them are written.
const BATCHES_AHEAD: usize = 8;
/// Enough for most rows, so that a batch's buffer seldom grows.
const ROW_BYTES: usize = 640;

const TIME_WIDTH: usize = "2000-01-01T00:00:00.000".len();
const SOURCE_WIDTH: usize = "controller".len();
const WIDEST_MACHINE_COLUMN: usize = 32;
/// What `machine_label` may add to a name.
const MARKS_WIDTH: usize = "~+9".len();

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Text,
    Jsonl,
    Csv,
    Markdown,
}

const CSV_COLUMNS: [&str; 12] = [
    "time",
    "source",
    "component",
    "level",
    "message",
    "machines",
    "via",
    "milestone",
    "file",
    "line",
    "record",
    "lines",
];

struct Printer<'a> {
    report: Report<'a>,
    rows: &'a Rows,
    format: Format,
    /// Each file's name and each set of links, already in the output format.
    files: Vec<String>,
    /// In JSON, each file's namespace, and the fields that follow it.
    pods: Vec<(String, String)>,
    /// Only for JSON.
    hosts: Option<Hosts>,
    links: ByLinkSet<String>,
    /// Readers between batches, so that their read-ahead is not lost.
    idle_readers: Pool<TextReader<'a>>,
    /// Buffers that have been written out. Freeing them on another thread would leave the allocator holding many.
    idle_buffers: Pool<Vec<u8>>,
}

struct Pool<T>(Mutex<Vec<T>>);

impl<T> Pool<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn take(&self) -> Option<T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop()
    }

    fn give_back(&self, item: T) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(item);
    }
}

/// A row of the timeline, with its text read.
struct Row<'a> {
    entry: &'a Entry,
    text: &'a Text<'a>,
}

pub(crate) fn write_heading(out: &mut dyn Write, report: Report<'_>, format: Format) -> io::Result<()> {
    match format {
        Format::Csv => writeln!(out, "{}", CSV_COLUMNS.join(",")),
        Format::Markdown => writeln!(out, "{}", markdown::timeline_heading(report)),
        Format::Text | Format::Jsonl => Ok(()),
    }
}

pub(crate) fn write_rows(
    out: &mut (dyn Write + Send),
    report: Report<'_>,
    rows: &Rows,
    scope: Scope,
    format: Format,
) -> io::Result<()> {
    let printer = &Printer::new(report, rows, scope, format);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel::<io::Result<Vec<Vec<u8>>>>(0);
        let writer = scope.spawn(move || {
            for round in receiver {
                for mut bytes in round? {
                    out.write_all(&bytes)?;
                    bytes.clear();
                    bytes.shrink_to(BATCH_ROWS * ROW_BYTES);
                    printer.idle_buffers.give_back(bytes);
                }
            }
            Ok(())
        });
        'all: for merged in rows.batches() {
            for round in merged.chunks(BATCH_ROWS * BATCHES_AHEAD) {
                let formatted = round.par_chunks(BATCH_ROWS).map(|batch| printer.format_batch(batch)).collect();
                if sender.send(formatted).is_err() {
                    // The writer has failed, and joining it says why.
                    break 'all;
                }
            }
        }
        drop(sender);
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The last of `rows` that together take at most `most_lines` as text.
pub(crate) fn tail(report: Report<'_>, rows: &Rows, most_lines: usize) -> Rows {
    let (mut reader, mut lines) = (report.cluster.texts().reader(), 0);
    let last = (0..rows.len()).rev().filter_map(|row| rows.row(row)).take_while(|row| {
        let is_first = lines == 0 && most_lines > 0;
        lines += reader.message(&row.entry).lines().count().max(1);
        is_first || lines <= most_lines
    });
    rows.only(last.map(|row| row.slot).collect())
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn format_file(name: &str, format: Format) -> String {
    match format {
        Format::Jsonl => json_string(name),
        Format::Text => short_path(name).into_owned(),
        Format::Csv | Format::Markdown => name.to_owned(),
    }
}

/// A row's `machines`, and its `more_machines` if it has any.
fn machines_json(report: Report<'_>, links: Links<'_>) -> String {
    let mut objects = Vec::new();
    for link in links.favouring(report.machines).iter() {
        objects.push(format!(r#"{{"name":{},"via":"{}"}}"#, json_string(report.machine_name(link.machine)), link.via));
    }
    match links.unlisted() {
        0 => format!(r#""machines":[{}]"#, objects.join(",")),
        more => format!(r#""machines":[{}],"more_machines":{more}"#, objects.join(",")),
    }
}

/// One machine's short name, with `~` if timing links it and `+2` if two more are linked.
fn machine_label(report: Report<'_>, links: Links<'_>) -> String {
    let listed = links.favouring(report.machines);
    let Some(shown) = listed.iter().find(|link| report.includes(link.machine)) else { return "-".to_owned() };
    let mut label = String::new();
    if shown.via == Via::Timing {
        label.push('~');
    }
    label += report.cluster.names.short(report.machine_name(shown.machine));
    if links.count() > 1 {
        label += &format!("+{}", links.count() - 1);
    }
    label
}

/// With `+7` at the end if seven more are not listed.
fn machine_names(report: Report<'_>, links: Links<'_>) -> String {
    let names: Vec<&str> =
        links.favouring(report.machines).iter().map(|link| report.machine_name(link.machine)).collect();
    match links.unlisted() {
        0 => names.join(" "),
        more => format!("{} +{more}", names.join(" ")),
    }
}

fn machine_column_width(report: Report<'_>) -> usize {
    let mut width = 0;
    for subject in report.subjects() {
        width = width.max(report.cluster.names.short(subject.name()).len() + MARKS_WIDTH);
    }
    width.min(WIDEST_MACHINE_COLUMN)
}

fn level_letter(level: Level) -> &'static str {
    match level {
        Level::Debug => "D",
        Level::Info => "I",
        Level::Warning => "W",
        Level::Error => "E",
    }
}

fn entry_ink(entry: &Entry) -> Ink {
    if entry.is_harmless() {
        return DIM;
    }
    match entry.level() {
        Level::Debug => DIM,
        Level::Info => PLAIN,
        Level::Warning => YELLOW,
        Level::Error => RED,
    }
}

fn append(out: &mut Vec<u8>, parts: &[&str]) {
    for part in parts {
        out.extend_from_slice(part.as_bytes());
    }
}

impl<'a> Printer<'a> {
    fn new(report: Report<'a>, rows: &'a Rows, scope: Scope, format: Format) -> Self {
        let pod = |file: FileInfo<'_>| {
            let url = file.url.map(|url| format!(r#","url":{}"#, json_string(url))).unwrap_or_default();
            (serde_json::json!(file.namespace).to_string(), format!(r#","pod":{}{url}"#, serde_json::json!(file.pod)))
        };
        let pods = if format == Format::Jsonl { report.cluster.files().map(pod).collect() } else { Vec::new() };
        let files = report.cluster.files().map(|file| format_file(file.name, format)).collect();
        let width = machine_column_width(report);
        let links = rows.map_links(|links| match format {
            Format::Jsonl => machines_json(report, links),
            Format::Text => format!("{:width$}", machine_label(report, links)),
            Format::Csv | Format::Markdown => machine_names(report, links),
        });
        let hosts = (format == Format::Jsonl).then(|| report.cluster.hosts(scope));
        Self { report, rows, format, files, pods, hosts, links, idle_readers: Pool::new(), idle_buffers: Pool::new() }
    }

    fn format_batch(&self, batch: &[view::Row]) -> io::Result<Vec<u8>> {
        let mut out = self.idle_buffers.take().unwrap_or_else(|| Vec::with_capacity(BATCH_ROWS * ROW_BYTES));
        match self.format {
            Format::Jsonl => self.each_row(batch, |row| self.json(&mut out, row))?,
            Format::Text => self.each_row(batch, |row| self.text(&mut out, row))?,
            Format::Markdown => self.each_row(batch, |row| self.markdown(&mut out, row))?,
            Format::Csv => {
                let mut csv = CsvRows::new(out);
                self.each_row(batch, |row| self.csv(&mut csv, row))?;
                out = csv.into_bytes()?;
            }
        }
        Ok(out)
    }

    fn each_row(&self, batch: &[view::Row], mut write: impl FnMut(&Row<'_>) -> io::Result<()>) -> io::Result<()> {
        let mut reader = self.idle_readers.take().unwrap_or_else(|| self.report.cluster.texts().reader());
        for view::Row { entry, .. } in batch {
            write(&Row { entry, text: &reader.get(entry) })?;
        }
        self.idle_readers.give_back(reader);
        Ok(())
    }

    /// Written piece by piece, so that file names and links are escaped once and not for every row.
    fn json(&self, out: &mut Vec<u8>, row: &Row<'_>) -> io::Result<()> {
        let entry = row.entry;
        append(out, &[r#"{"time":""#]);
        out.extend_from_slice(&entry.time().rfc3339());
        append(out, &[r#"","source":""#, entry.source().as_str(), r#"","component":"#]);
        serde_json::to_writer(&mut *out, &row.text.component)?;
        append(out, &[r#","level":""#, entry.level().as_str(), r#"","message":"#]);
        serde_json::to_writer(&mut *out, &row.text.message)?;
        append(out, &[",", self.links.of(entry), r#","milestone":"#]);
        serde_json::to_writer(&mut *out, &self.report.cluster.milestone_at(entry))?;
        append(out, &[r#","file":"#, &self.files[entry.file().index()], r#","line":"#]);
        serde_json::to_writer(&mut *out, &entry.line())?;
        append(out, &[r#","record":"#]);
        serde_json::to_writer(&mut *out, &self.report.cluster.record(entry))?;
        append(out, &[r#","lines":"#]);
        serde_json::to_writer(&mut *out, &row.text.lines)?;
        append(out, &[r#","dated":"#, if entry.is_dated() { "true" } else { "false" }, r#","namespace":"#]);
        let (namespace, pod) = &self.pods[entry.file().index()];
        match self.report.cluster.texts().own_namespace(entry) {
            Some(own) => serde_json::to_writer(&mut *out, own)?,
            None => append(out, &[namespace]),
        }
        append(out, &[pod, r#","host":"#]);
        let host = self.hosts.as_ref().and_then(|hosts| hosts.of(entry, || self.rows.links_of(entry)));
        serde_json::to_writer(&mut *out, &host.map(|id| self.report.machine_name(id)))?;
        out.write_all(b"}\n")
    }

    fn text(&self, out: &mut Vec<u8>, row: &Row<'_>) -> io::Result<()> {
        let entry = row.entry;
        let column = |out: &mut Vec<u8>, ink, text: &str| append(out, &[" ", &self.report.style.paint(ink, text)]);
        let ink = entry_ink(entry);
        let source = entry.source().as_str();
        let (first_line, other_lines) = row.text.message.split_once('\n').unwrap_or((&row.text.message, ""));

        if entry.is_dated() {
            out.extend_from_slice(&entry.time().on_the_wall().rfc3339()[..TIME_WIDTH]);
            append(out, &[&Zone::shown().suffix_at(entry.time())]);
        } else {
            write!(out, "{UNDATED:TIME_WIDTH$} ")?;
        }
        column(out, ink, level_letter(entry.level()));
        column(out, CYAN, source);
        out.resize(out.len() + SOURCE_WIDTH.saturating_sub(source.len()), b' ');
        column(out, PLAIN, self.links.of(entry));
        if let Some(milestone) = self.report.cluster.milestone_at(entry) {
            column(out, GREEN, &format!("[{milestone}]"));
        }
        column(out, ink, first_line);
        column(out, DIM, &format!(" ({}:{})", self.files[entry.file().index()], entry.line()));
        for line in other_lines.lines() {
            append(out, &["\n    ", line]);
        }
        out.write_all(b"\n")
    }

    fn markdown(&self, out: &mut Vec<u8>, row: &Row<'_>) -> io::Result<()> {
        writeln!(
            out,
            "{}",
            markdown::entry(self.report, self.rows.links_of(row.entry), row.entry, &row.text.message, "")
        )
    }

    fn csv(&self, out: &mut CsvRows, row: &Row<'_>) -> io::Result<()> {
        let entry = row.entry;
        let links = self.rows.links_of(entry).favouring(self.report.machines);
        let via: Vec<&str> = links.iter().map(|link| link.via.as_str()).collect();
        let cells: [&str; CSV_COLUMNS.len()] = [
            &entry.time().to_string(),
            entry.source().as_str(),
            &row.text.component,
            entry.level().as_str(),
            &row.text.message,
            self.links.of(entry),
            &via.join(" "),
            self.report.cluster.milestone_at(entry).map_or("", |milestone| milestone.as_str()),
            &self.files[entry.file().index()],
            &entry.line().to_string(),
            &self.report.cluster.record(entry).to_string(),
            &row.text.lines.to_string(),
        ];
        out.push(&cells)
    }
}
