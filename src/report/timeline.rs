//! `machline timeline`: rows are formatted on all cores and written in order.

use std::io::{self, Write};
use std::sync::{Mutex, PoisonError, mpsc};

use rayon::prelude::*;

use super::{Ink, Report, escape, markdown, short_path};
use crate::load::{Text, TextReader};
use crate::model::{Entry, Link};
use crate::timeline::{ByLinkSet, Rows};
use crate::vocab::{Level, Via};

/// Rows that one thread formats at a time, and how many such batches may wait for the writer.
const BATCH: usize = 1024;
const BATCHES_AHEAD: usize = 8;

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
    links: ByLinkSet<String>,
    /// Readers between batches, so that their read-ahead is not lost.
    idle: Mutex<Vec<TextReader<'a>>>,
}

pub(crate) fn write(out: &mut (dyn Write + Send), report: Report<'_>, rows: &Rows, format: Format) -> io::Result<()> {
    let printer = Printer::new(report, rows, format);
    match format {
        Format::Csv => writeln!(out, "{}", CSV_COLUMNS.join(","))?,
        Format::Markdown => writeln!(out, "{}", markdown::timeline_heading(report))?,
        Format::Text | Format::Jsonl => {}
    }
    let batches = rows.len().div_ceil(BATCH);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel::<Vec<Vec<u8>>>(0);
        let writer = scope.spawn(move || receiver.iter().flatten().try_for_each(|bytes| out.write_all(&bytes)));
        for first in (0..batches).step_by(BATCHES_AHEAD) {
            let round = (first..batches.min(first + BATCHES_AHEAD)).into_par_iter().map(|batch| printer.batch(batch));
            if sender.send(round.collect()).is_err() {
                break;
            }
        }
        drop(sender);
        writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl<'a> Printer<'a> {
    fn new(report: Report<'a>, rows: &'a Rows, format: Format) -> Self {
        let (cluster, history) = (report.cluster, &report.cluster.history);
        let name = |link: &Link| &*history.roster.get(link.machine).name;
        let file = |id| match format {
            Format::Jsonl => json_string(history.files.name(id)),
            Format::Text => short_path(history.files.name(id)).into_owned(),
            Format::Csv | Format::Markdown => history.files.name(id).to_owned(),
        };
        let width =
            report.subjects().map(|subject| cluster.names.short(subject.name()).len() + 3).max().unwrap_or(0).min(32);
        let links = rows.map_links(|links| match format {
            Format::Jsonl => links
                .iter()
                .map(|link| format!(r#"{{"name":{},"via":"{}"}}"#, json_string(name(link)), link.via))
                .collect::<Vec<_>>()
                .join(","),
            Format::Text => {
                let shown = links.iter().find(|link| report.includes(link.machine));
                let label = shown.map(|link| {
                    format!("{}{}", if link.via == Via::Timing { "~" } else { "" }, cluster.names.short(name(link)))
                });
                let more =
                    if links.len() > 1 && shown.is_some() { format!("+{}", links.len() - 1) } else { String::new() };
                format!("{:width$}", label.unwrap_or_else(|| "-".to_owned()) + &more)
            }
            Format::Csv | Format::Markdown => links.iter().map(name).collect::<Vec<_>>().join(" "),
        });
        Self {
            report,
            rows,
            format,
            files: history.files.bundle.ids().map(file).collect(),
            links,
            idle: Mutex::default(),
        }
    }

    fn batch(&self, batch: usize) -> Vec<u8> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut texts = idle().pop().unwrap_or_else(|| self.report.cluster.history.texts.reader());
        let mut out = Vec::with_capacity(BATCH * 640);
        for row in batch * BATCH..(batch + 1) * BATCH {
            let Some(entry) = &self.rows.get(row) else { break };
            let text = texts.get(entry);
            let message = self.report.style.mask(&text.message);
            // Writing to memory cannot fail.
            let _ = match self.format {
                Format::Jsonl => self.json(&mut out, entry, &text, &message),
                Format::Text => self.text(&mut out, entry, &message),
                Format::Csv => self.csv(&mut out, row, entry, &text, &message),
                Format::Markdown => {
                    writeln!(out, "{}", markdown::entry(self.report, self.rows.links(row), entry, &message, ""))
                }
            };
        }
        idle().push(texts);
        out
    }

    fn json(&self, out: &mut Vec<u8>, entry: &Entry, text: &Text<'_>, message: &str) -> io::Result<()> {
        let add =
            |out: &mut Vec<u8>, parts: &[&str]| parts.iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
        add(out, &[r#"{"time":""#]);
        out.extend_from_slice(&entry.time().rfc3339());
        add(out, &[r#"","source":""#, entry.source().as_str(), r#"","component":"#]);
        serde_json::to_writer(&mut *out, &text.component)?;
        add(out, &[r#","level":""#, entry.level().as_str(), r#"","message":"#]);
        serde_json::to_writer(&mut *out, message)?;
        add(out, &[r#","machines":["#, self.links.of(entry), r#"],"milestone":"#]);
        serde_json::to_writer(&mut *out, &self.report.cluster.history.milestone_at(entry))?;
        add(out, &[r#","file":"#, &self.files[entry.file().index()]]);
        for (key, number) in [
            (r#","line":"#, entry.line().into()),
            (r#","record":"#, entry.record()),
            (r#","lines":"#, text.lines.into()),
        ] {
            add(out, &[key]);
            serde_json::to_writer(&mut *out, &number)?;
        }
        out.write_all(b"}\n")
    }

    fn text(&self, out: &mut Vec<u8>, entry: &Entry, message: &str) -> io::Result<()> {
        let style = self.report.style;
        let (letter, ink) = match entry.level() {
            Level::Debug => ("D", Ink::Dim),
            Level::Info => ("I", Ink::Plain),
            Level::Warning => ("W", Ink::Yellow),
            Level::Error => ("E", Ink::Red),
        };
        let ink = if entry.is_harmless() { Ink::Dim } else { ink };
        let add = |out: &mut Vec<u8>, ink, text: &str| {
            out.push(b' ');
            out.extend_from_slice(style.paint(ink, text).as_bytes());
        };
        out.extend_from_slice(&entry.time().rfc3339()[..23]);
        out.push(b'Z');
        add(out, ink, letter);
        add(out, Ink::Cyan, entry.source().as_str());
        out.resize(out.len() + "controller".len() - entry.source().as_str().len(), b' ');
        add(out, Ink::Plain, self.links.of(entry));
        if let Some(milestone) = self.report.cluster.history.milestone_at(entry) {
            add(out, Ink::Green, &format!("[{milestone}]"));
        }
        let (first, rest) = message.split_once('\n').map_or((message, None), |(first, rest)| (first, Some(rest)));
        add(out, ink, first);
        add(out, Ink::Dim, &format!(" ({}:{})", self.files[entry.file().index()], entry.line()));
        rest.into_iter().flat_map(str::lines).try_for_each(|line| write!(out, "\n    {line}"))?;
        out.write_all(b"\n")
    }

    fn csv(&self, out: &mut Vec<u8>, row: usize, entry: &Entry, text: &Text<'_>, message: &str) -> io::Result<()> {
        let via: Vec<&str> = self.rows.links(row).iter().map(|link| link.via.as_str()).collect();
        let cells: [&str; CSV_COLUMNS.len()] = [
            &entry.time().to_string(),
            entry.source().as_str(),
            &text.component,
            entry.level().as_str(),
            message,
            self.links.of(entry),
            &via.join(" "),
            self.report.cluster.history.milestone_at(entry).map_or("", |milestone| milestone.as_str()),
            &self.files[entry.file().index()],
            &entry.line().to_string(),
            &entry.record().to_string(),
            &text.lines.to_string(),
        ];
        escape::csv_row(out, cells);
        out.flush()
    }
}
