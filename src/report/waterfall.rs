//! An install's or an upgrade's operators and pools as text, one bar each.

use std::io::{self, Write};

use super::axis::Axis;
use super::selection::Report;
use super::style::{BOLD, DIM, PLAIN, RED};
use crate::cluster::view::{Ending, Look, Outcome, ReleasePart, Waterfall};
use crate::text::{clip, fit};

const BAR_WIDTH: usize = 24;
const WORDS_WIDTH: usize = 90;
const WIDEST_NAME: usize = 28;
/// Of a release that has ended, only the last few were waited for.
const LAST_DONE: usize = 3;
const MOST_UNFINISHED: usize = 8;

pub(super) fn write(out: &mut dyn Write, report: Report<'_>, waterfall: &Waterfall) -> io::Result<()> {
    let Waterfall { period, has_ended, parts, .. } = waterfall;
    let shown = if report.is_verbose { &parts[..] } else { awaited(parts) };
    let heading = waterfall.heading(report.cluster.gathered_at());
    let number_of = |outcome| parts.iter().filter(|part| part.outcome == outcome).count();
    let rest = match number_of(Outcome::Waiting) {
        _ if *has_ended && shown.len() < parts.len() => format!("the last {} of {}", shown.len(), parts.len()),
        0 => format!("{} of {} done", number_of(Outcome::Done), parts.len()),
        waiting => format!("{} of {} done, {waiting} not begun", number_of(Outcome::Done), parts.len()),
    };
    writeln!(out, "\n{} ({rest}; - at work, x degraded)", report.style.paint(BOLD, &heading))?;

    let axis = Axis::over(*period);
    let width = shown.iter().map(|part| part.name.len()).max().unwrap_or(0).min(WIDEST_NAME);
    for part in shown {
        let end = part.done.map_or(part.outcome.to_string(), |done| done.clock());
        let line = format!("  {} |{}| {end:8}", fit(&part.name, width), bar(&axis, part));
        let was = if part.outcome == Outcome::Done { "was: " } else { "" };
        let words = part.words.as_ref().map(|words| format!("{was}{}", report.cluster.names.elide(words)));
        let words =
            clip(words.as_deref().unwrap_or_default(), if report.is_verbose { usize::MAX } else { WORDS_WIDTH });
        let ink = if part.outcome == Outcome::Unwell { RED } else { PLAIN };
        let line = format!("{} {}", report.style.paint(ink, &line), report.style.paint(DIM, &words));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// The last that were done, and those that are at work.
fn awaited(parts: &[ReleasePart]) -> &[ReleasePart] {
    let done = parts.partition_point(|part| part.outcome == Outcome::Done);
    let begun = parts.partition_point(|part| part.outcome != Outcome::Waiting);
    &parts[done.saturating_sub(LAST_DONE).max(begun.saturating_sub(MOST_UNFINISHED))..begun]
}

fn bar(axis: &Axis, part: &ReleasePart) -> String {
    let mut cells = [' '; BAR_WIDTH];
    let column = |time| ((axis.position(time) * (BAR_WIDTH - 1) as f64).round() as usize).min(BAR_WIDTH - 1);
    for stretch in &part.drawing.stretches {
        let symbol = if stretch.phase.look == Look::Crossed { 'x' } else { '-' };
        cells[column(stretch.period.from)..=column(stretch.period.until)].fill(symbol);
    }
    for sign in &part.drawing.signs {
        cells[column(sign.time)] = match sign.ending {
            Ending::Ready | Ending::Gone => 'o',
            Ending::Going => '>',
            Ending::Stuck => 'X',
        };
    }
    cells.iter().collect()
}
