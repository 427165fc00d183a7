//! `machline sources`: what was read, its time span, and what was not and why.

use std::cmp::Reverse;
use std::io::{self, Write};

use serde::Serialize;

use super::json::{SCHEMA, write_json};
use super::selection::Report;
use super::style::{DIM, PLAIN, YELLOW};
use super::table::Column::{Left, Right};
use super::table::Table;
use crate::cluster::{PassedOver, Sources, Unread};
use crate::text::count;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    #[serde(flatten)]
    sources: &'a Sources<'a>,
}

pub(crate) fn json(sources: &Sources<'_>, out: &mut dyn Write) -> io::Result<()> {
    write_json(out, &Document { schema: SCHEMA, sources })
}

/// The summary comes last, where it stays on the screen.
pub(crate) fn text(sources: &Sources<'_>, out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    file_table(sources).text(out, report.style)?;
    if !sources.unread.is_empty() || !sources.passed_over.is_empty() {
        writeln!(out, "\nNot on the timeline:")?;
    }
    for Unread { reason, files, example } in &sources.unread {
        let such_as = if *files > 1 { "such as " } else { "" };
        writeln!(
            out,
            "  {}: {reason}\n    {}",
            count(*files, "file"),
            report.style.paint(DIM, &format!("{such_as}{example}"))
        )?;
    }
    for PassedOver { file, prose_lines, tables } in &sources.passed_over {
        if *prose_lines > 0 {
            writeln!(out, "  {} of {file}: taken for prose", count(*prose_lines, "line"))?;
        }
        for line in *tables {
            writeln!(out, "  {file}:{line}: a table or description of a kind that says nothing about machines")?;
        }
    }
    writeln!(out, "\n{}\n", report.about_cluster())?;
    source_table(sources).text(out, report.style)?;

    let empty = count(sources.files.len() - sources.files_with_entries().count(), "file");
    let duplicates = count(sources.duplicates, "duplicate");
    let problems = count(sources.problems.len(), "problem");
    writeln!(out, "\n{empty} without entries, {duplicates} counted once, {problems}.")?;
    for problem in sources.problems {
        writeln!(out, "{} {problem}", report.style.paint(YELLOW, "problem:"))?;
    }
    Ok(())
}

fn file_table(sources: &Sources<'_>) -> Table {
    let mut rows: Vec<_> = sources.files_with_entries().collect();
    rows.sort_by_key(|row| Reverse(row.source));
    let mut table = Table::new(&[Left("source"), Right("entries"), Left("first"), Left("last"), Left("file")]);
    for row in rows {
        let [entries, first, last] = row.totals.cells();
        table.row(PLAIN, vec![row.source.to_string(), entries, first, last, row.file.to_owned()]);
    }
    table
}

fn source_table(sources: &Sources<'_>) -> Table {
    let mut table = Table::new(&[Left("source"), Right("files"), Right("entries"), Left("first"), Left("last")]);
    for (source, (files, totals)) in sources.by_source() {
        let [entries, first, last] = totals.cells();
        table.row(PLAIN, vec![source.to_string(), files.to_string(), entries, first, last]);
    }
    table
}
