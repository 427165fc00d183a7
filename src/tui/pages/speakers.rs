//! `C` and `R`: who logged the rows in view, and the pods that ran on a machine.

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::text::{clip_start, count, fit, one_line};
use crate::tui::keymap::{Action, key_for};
use crate::tui::study::{PodActivity, SpeakerVolume, Volume};
use crate::tui::theme;

const MOST_OF_A_KIND: usize = 2000;
const COUNTS_WIDTH: usize = 18;

fn counts(counts: Volume) -> [Span<'static>; 2] {
    let errors = if counts.errors > 0 { counts.errors.to_string() } else { String::new() };
    [Span::styled(format!("{:>8}", counts.entries), theme::BOLD), Span::styled(format!("{errors:>8}  "), theme::ERROR)]
}

fn heading(name: &str) -> String {
    format!("{:>8}{:>8}  {name}", "entries", "errors")
}

pub(super) fn write(sheet: &mut Sheet, speakers: &[SpeakerVolume]) {
    let mut at = 0;
    for kind in speakers.chunk_by(|a, b| a.kind == b.kind) {
        sheet.heading(heading(kind[0].kind.as_str()));
        for (number, speaker) in kind.iter().enumerate().take(MOST_OF_A_KIND) {
            let room = sheet.width.saturating_sub(COUNTS_WIDTH);
            sheet.offer(LineAction::Item(at + number));
            sheet.line(
                counts(speaker.counts)
                    .into_iter()
                    .chain([Span::raw(fit(&clip_start(&one_line(&speaker.name), room), room))]),
            );
        }
        at += kind.len();
    }
    if speakers.is_empty() {
        sheet.text("There are no entries in this view.", theme::QUIET);
    }
}

pub(super) fn write_pods(sheet: &mut Sheet, pods: &[PodActivity]) {
    if pods.is_empty() {
        return sheet.text("These files show no pod on this machine.", theme::QUIET);
    }
    let restarted = pods.iter().filter(|activity| activity.pod.restarts() > 0).count();
    let all = key_for(Action::WrittenOn);
    sheet.text(
        &format!("{}, of which {restarted} restarted. {all} shows all that was logged here.", count(pods.len(), "pod")),
        theme::QUIET,
    );
    sheet.line([Span::styled(heading("pod"), theme::BOLD)]);
    let room = sheet.width.saturating_sub(COUNTS_WIDTH);
    for (at, PodActivity { pod, counts: own }) in pods.iter().enumerate() {
        let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref()).filter(|phase| *phase != "Running");
        let note = match (phase, pod.went) {
            (Some(phase), _) => format!(" ({phase})"),
            (None, Some(went)) => format!(" (deleted {})", went.clock()),
            (None, None) if pod.is_gone() => " (not gathered)".to_owned(),
            (None, None) => String::new(),
        };
        let name = format!("{}/{}{note}", pod.namespace, pod.name);
        sheet.offer(LineAction::Item(at));
        sheet.line(counts(*own).into_iter().chain([Span::raw(fit(&clip_start(&one_line(&name), room), room))]));
        for container in pod.status.iter().flat_map(|status| &status.containers) {
            let mut troubles = Vec::new();
            if container.restarts > 0 {
                troubles.push(count(container.restarts, "restart"));
            }
            if let Some((how, when)) = &container.last_end {
                troubles.push(format!(
                    "last ended{} with {how}",
                    when.map(|when| format!(" at {}", when.clock())).unwrap_or_default()
                ));
            }
            troubles.extend(container.waiting.iter().map(|reason| format!("now {reason}")));
            if !troubles.is_empty() {
                let lead = Span::raw(" ".repeat(COUNTS_WIDTH + 2));
                sheet.hanging(lead, &format!("{}: {}", container.name, troubles.join("; ")), theme::WARNING);
            }
        }
    }
}
