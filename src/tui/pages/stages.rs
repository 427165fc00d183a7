//! `b`: a machine's stages beside the median of its siblings, and then its boots, updates and spells.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::cluster::view::{BOOT, Episode, INTERRUPTION, NOT_READY, Subject, UPDATE, median};
use crate::model::MachineId;
use crate::report::machines::stage_cell;
use crate::report::{story, updates};
use crate::text::{count, fit};
use crate::time;
use crate::tui::context::ViewContext;
use crate::tui::theme;
use crate::vocab::{FindingKind, Milestone, Severity};

const LABEL_WIDTH: usize = 21;
/// The two durations and the sign between the label and the bar.
const FIGURES_WIDTH: usize = 24;
const NARROWEST_BAR: usize = 4;
const LEGEND: &str = "▓ up to the siblings' median (of two, the faster), █ beyond it, ░ short of it.\n\
                      ! has a finding; ~ has an inferred end; > is still waiting.";

struct StageTimes {
    stage: Milestone,
    /// So far, if the stage has not ended.
    own: Option<time::Span>,
    usual: Option<time::Span>,
}

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, id: MachineId) -> String {
    let subject = context.subject(id);
    let mut siblings: Vec<Subject<'_>> = context.cluster.subjects().collect();
    siblings.retain(|other| other.id != id && other.sibling_key() == subject.sibling_key());
    let stages = timed_stages(subject, &siblings);
    let longest = stages.iter().filter_map(|times| times.own.max(times.usual)).max().unwrap_or_default();

    sheet.heading(format!("{}{:>10} {:>9}", fit("Time until", LABEL_WIDTH), "this one", "siblings"));
    for times in &stages {
        write_stage(sheet, context, subject, times, longest);
    }
    sheet.blank();
    sheet.text(if stages.is_empty() { "These files time none of its stages." } else { LEGEND }, theme::QUIET);
    write_episodes(sheet, context, subject);
    format!("Stages · {} beside {}", context.short_name(id), count(siblings.len(), "sibling"))
}

/// What has happened to it since it joined, each step on a line that leads to its entry.
fn write_episodes(sheet: &mut Sheet, context: &ViewContext<'_>, subject: Subject<'_>) {
    let cluster = context.cluster;
    sheet.blank();
    sheet.text(&story::told(cluster, subject, None), theme::PLAIN);
    let updates = updates::rows(cluster);
    let mut episodes: Vec<&Episode> = cluster.all_episodes().of_machine(subject.id).iter().collect();
    episodes.retain(|episode| [BOOT, UPDATE, NOT_READY, INTERRUPTION].contains(&episode.kind));
    episodes.sort_by_key(|episode| episode.start.time());
    for episode in episodes {
        let period = episode.period(cluster.gathered_at());
        let row = updates.iter().find(|row| std::ptr::eq(row.update, episode));
        let length = match episode.until {
            None if episode.start.is_inferred() => format!("for about {} so far", period.length().rounded()),
            _ if episode.start.is_inferred() => "for a time that is not known".to_owned(),
            Some(_) => format!("for {}", period.length().rounded()),
            None => format!("for {} so far", period.length().rounded()),
        };
        let usual = row.and_then(|row| row.usual).map(|usual| format!("; siblings took {}", usual.rounded()));
        sheet.blank();
        sheet.offer(LineAction::Focus { period, entry: episode.start.entry, machine: Some(subject.id) });
        sheet.line([Span::styled(format!("{} {length}{}", episode.kind, usual.unwrap_or_default()), theme::BOLD)]);
        for step in &episode.steps {
            sheet.offer(LineAction::Jump { entry: step.moment.entry, machine: Some(subject.id) });
            sheet.line([
                Span::raw(fit(&step.name.replace('_', " "), LABEL_WIDTH)),
                Span::styled(format!("{:>10} ", step.moment.time().since(period.from).offset()), theme::ACCENT),
                Span::styled(step.moment.time().date_and_clock(), theme::QUIET),
            ]);
        }
    }
}

fn timed_stages(subject: Subject<'_>, siblings: &[Subject<'_>]) -> Vec<StageTimes> {
    let is_deleted = subject.at(Milestone::DeleteRequested).is_some();
    let mut stages = Vec::new();
    for &stage in Milestone::ALL {
        if stage >= Milestone::Failed && !is_deleted {
            continue;
        }
        let own = subject.stage(stage).or_else(|| subject.waited_so_far(stage));
        let mut theirs: Vec<time::Span> = siblings.iter().filter_map(|sibling| sibling.stage(stage)).collect();
        let usual = median(&mut theirs);
        if own.is_some() || usual.is_some() {
            stages.push(StageTimes { stage, own, usual });
        }
    }
    stages
}

fn write_stage(
    sheet: &mut Sheet,
    context: &ViewContext<'_>,
    subject: Subject<'_>,
    times: &StageTimes,
    longest: time::Span,
) {
    let stage = times.stage;
    let is_slow = context.cluster.findings_about(subject.id).any(|finding| {
        finding.stage == Some(stage) && finding.severity > Severity::Info && finding.kind != FindingKind::TestOverlap
    });
    let own = stage_cell(subject, stage);
    let style = match subject.waited_so_far(stage) {
        Some(_) => theme::ERROR,
        None if is_slow => theme::WARNING,
        None => theme::ACCENT,
    };
    let usual = times.usual.map_or("-".to_owned(), |usual| usual.rounded());
    let room = sheet.width.saturating_sub(LABEL_WIDTH + FIGURES_WIDTH).max(NARROWEST_BAR);
    let mine = bar_width(times.own, longest, room);
    let theirs = bar_width(times.usual, longest, room);

    if let Some(entry) = subject.entry(stage) {
        sheet.offer(LineAction::Jump { entry, machine: Some(subject.id) });
    }
    sheet.line([
        Span::raw(fit(subject.flavours().label(stage), LABEL_WIDTH)),
        Span::styled(format!("{own:>10} "), style),
        Span::styled(format!("{usual:>9} "), theme::QUIET),
        Span::styled(if is_slow { "! " } else { "  " }, style),
        Span::styled("▓".repeat(mine.min(theirs)) + &"█".repeat(mine.saturating_sub(theirs)), style),
        Span::styled("░".repeat(theirs.saturating_sub(mine)), theme::QUIET),
    ]);
}

fn bar_width(span: Option<time::Span>, longest: time::Span, room: usize) -> usize {
    let Some(span) = span else { return 0 };
    let share = span.as_nanos() as f64 / longest.as_nanos().max(1) as f64;
    (share * room as f64).round() as usize
}
