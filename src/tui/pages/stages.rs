//! `b`: a machine's stages beside the median of its siblings.

use ratatui::text::Span as Text;

use super::{Sheet, Target};
use crate::lifecycle::{median, stage_start};
use crate::model::MachineId;
use crate::report::machines::stage_cell;
use crate::text::{count, fit};
use crate::time::Span;
use crate::tui::state::App;
use crate::tui::theme;
use crate::vocab::{FindingKind, Milestone, Severity, State};

const LABEL_WIDTH: usize = 21;

pub(super) fn write(sheet: &mut Sheet, app: &App, id: MachineId) -> String {
    let (s, history) = (app.subject(id), &app.cluster.history);
    let siblings: Vec<_> =
        history.subjects().filter(|other| other.id != id && other.sibling_key() == s.sibling_key()).collect();
    let usual = |stage| median(&mut siblings.iter().filter_map(|other| other.stage(stage)).collect::<Vec<_>>());
    let is_open = matches!(s.state(), State::Provisioning | State::Stalled | State::NotReady | State::Deleting);
    // A stage that began and never ended, and that nothing later shows to be over.
    let waiting = |stage: Milestone| {
        let since = s.reached(stage_start(stage)?).filter(|_| is_open && stage != Milestone::FirstbootFinished)?;
        s.moments()
            .all(|(reached, _)| reached < stage || (stage == Milestone::NodeReady && reached < Milestone::NodeReady))
            .then(|| history.now.since(since))
    };
    let is_relevant = |stage: &Milestone| *stage < Milestone::Failed || s.at(Milestone::DeleteRequested).is_some();
    let rows: Vec<_> = (Milestone::ALL.iter().copied().filter(is_relevant))
        .map(|stage| (stage, s.stage(stage).or_else(|| waiting(stage)), usual(stage)))
        .filter(|(_, own, usual)| own.or(*usual).is_some())
        .collect();
    let longest = rows.iter().flat_map(|(_, own, usual)| [*own, *usual]).flatten().max().unwrap_or_default();
    let room = sheet.width.saturating_sub(LABEL_WIDTH + 24).max(4);
    let columns = |span: Option<Span>| {
        span.map_or(0, |span| {
            (span.as_nanos() as f64 / longest.as_nanos().max(1) as f64 * room as f64).round() as usize
        })
    };

    sheet.line([Text::styled(
        format!("{}{:>10} {:>9}", fit("Time until", LABEL_WIDTH), "this one", "siblings"),
        theme::BOLD,
    )]);
    for (stage, own, usual) in &rows {
        let is_slow = app.cluster.findings_about(id).any(|finding| {
            finding.stage == Some(*stage)
                && finding.severity > Severity::Info
                && finding.kind != FindingKind::TestOverlap
        });
        let (shown, style) = match (s.stage(*stage), own) {
            (None, Some(waited)) => (format!(">{waited}"), theme::ERROR),
            _ => (stage_cell(s, *stage), if is_slow { theme::WARNING } else { theme::ACCENT }),
        };
        let (mine, theirs) = (columns(*own), columns(*usual));
        s.entry(*stage).into_iter().for_each(|entry| sheet.target(Target::Entry(entry, Some(id))));
        sheet.line([
            Text::raw(fit(stage.label(), LABEL_WIDTH)),
            Text::styled(format!("{shown:>10} "), style),
            Text::styled(format!("{:>9} ", usual.map_or("-".to_owned(), |usual| usual.to_string())), theme::QUIET),
            Text::styled(if is_slow { "! " } else { "  " }, style),
            Text::styled("▓".repeat(mine.min(theirs)) + &"█".repeat(mine.saturating_sub(theirs)), style),
            Text::styled("░".repeat(theirs.saturating_sub(mine)), theme::QUIET),
        ]);
    }
    sheet.blank();
    let key = "▓ up to the siblings' median (of two, the faster), █ beyond it, ░ short of it.\n! has a finding; ~ has an inferred end; > is still waiting.";
    sheet.text(if rows.is_empty() { "These files time none of its stages." } else { key }, theme::QUIET);
    format!("Stages · {} beside {}", app.short_name(id), count(siblings.len(), "sibling"))
}
