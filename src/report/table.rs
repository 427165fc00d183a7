//! Columns for a terminal, and the same cells as a Markdown table.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::{Ink, Style, escape};
use crate::text::fit;

pub(super) struct Table {
    /// A leading `>` aligns the column right.
    header: Vec<&'static str>,
    rows: Vec<(Ink, Vec<String>)>,
}

impl Table {
    pub(super) fn new(header: &[&'static str]) -> Self {
        Self { header: header.to_vec(), rows: Vec::new() }
    }

    pub(super) fn row(&mut self, ink: Ink, cells: Vec<String>) {
        self.rows.push((ink, cells));
    }

    fn titles(&self) -> Vec<String> {
        self.header.iter().map(|title| title.trim_start_matches('>').to_owned()).collect()
    }

    pub(super) fn text(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        let titles = (Ink::Bold, self.titles().iter().map(|title| title.to_uppercase()).collect::<Vec<_>>());
        let rows = || [&titles].into_iter().chain(&self.rows);
        let widths: Vec<usize> = (0..self.header.len())
            .map(|column| rows().filter_map(|(_, cells)| cells.get(column)).map(|cell| cell.width()).max().unwrap_or(0))
            .collect();
        for (ink, cells) in rows() {
            let aligned = cells.iter().zip(&widths).zip(&self.header).map(|((cell, &width), title)| {
                if title.starts_with('>') { format!("{cell:>width$}") } else { fit(cell, width) }
            });
            writeln!(out, "{}", style.paint(*ink, aligned.collect::<Vec<_>>().join("  ").trim_end()))?;
        }
        Ok(())
    }

    pub(super) fn markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let rule: Vec<&str> =
            self.header.iter().map(|title| if title.starts_with('>') { "--:" } else { "---" }).collect();
        writeln!(out, "| {} |\n| {} |", self.titles().join(" | "), rule.join(" | "))?;
        for (_, cells) in &self.rows {
            writeln!(out, "| {} |", cells.iter().map(|cell| escape::cell(cell)).collect::<Vec<_>>().join(" | "))?;
        }
        Ok(())
    }
}
