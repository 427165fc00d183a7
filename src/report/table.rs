//! Columns for a terminal, and the same cells as a Markdown table.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::escape;
use super::style::{BOLD, Ink, Style};
use crate::text::fit;

/// A column's title, and the side that its cells keep to.
#[derive(Clone, Copy)]
pub(super) enum Column {
    Left(&'static str),
    Right(&'static str),
}

impl Column {
    fn title(self) -> &'static str {
        match self {
            Self::Left(title) | Self::Right(title) => title,
        }
    }

    fn pad(self, cell: &str, width: usize) -> String {
        match self {
            Self::Left(_) => fit(cell, width),
            Self::Right(_) => format!("{cell:>width$}"),
        }
    }
}

struct Row {
    ink: Ink,
    cells: Vec<String>,
}

pub(super) struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
}

impl Table {
    pub(super) fn new(columns: &[Column]) -> Self {
        Self { columns: columns.to_vec(), rows: Vec::new() }
    }

    pub(super) fn row(&mut self, ink: Ink, cells: Vec<String>) {
        self.rows.push(Row { ink, cells });
    }

    pub(super) fn text(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        let titles =
            Row { ink: BOLD, cells: self.columns.iter().map(|column| column.title().to_uppercase()).collect() };
        let mut rows = vec![&titles];
        rows.extend(&self.rows);

        let mut widths = vec![0; self.columns.len()];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(&row.cells) {
                *width = cell.width().max(*width);
            }
        }
        for row in rows {
            let mut padded = Vec::new();
            for (index, cell) in row.cells.iter().enumerate() {
                padded.push(self.columns[index].pad(cell, widths[index]));
            }
            writeln!(out, "{}", style.paint(row.ink, padded.join("  ").trim_end()))?;
        }
        Ok(())
    }

    pub(super) fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let titles: Vec<&str> = self.columns.iter().map(|column| column.title()).collect();
        let rules: Vec<&str> =
            self.columns.iter().map(|column| if let Column::Left(_) = column { "---" } else { "--:" }).collect();
        writeln!(out, "| {} |", titles.join(" | "))?;
        writeln!(out, "| {} |", rules.join(" | "))?;
        for row in &self.rows {
            let cells: Vec<String> = row.cells.iter().map(|cell| escape::cell(cell)).collect();
            writeln!(out, "| {} |", cells.join(" | "))?;
        }
        Ok(())
    }
}
