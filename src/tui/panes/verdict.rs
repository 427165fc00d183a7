//! The verdict in words, for the machine or the part under the cursor, or else for the cluster.

use ratatui::Frame;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::cluster::Cluster;
use crate::cluster::view::{Finding, Incident, Standing, Subject};
use crate::report::finding::FindingView;
use crate::report::story;
use crate::text::{capitalised, clip, count, list_some, wrap};
use crate::time::Timestamp;
use crate::tui::context::ViewContext;
use crate::tui::keymap::{Action, key_for};
use crate::tui::paint::put_lines;
use crate::tui::theme::{self, Glyph};
use crate::vocab::{Milestone, Severity, State};

/// The glyph with a space on each side, and one more at the right edge.
const MARGINS: usize = 4;

#[derive(Default)]
pub(crate) struct VerdictPane {
    pub(crate) area: Rect,
}

struct VerdictParagraph {
    glyph: Glyph,
    text: String,
    style: Style,
}

impl VerdictPane {
    pub(crate) fn click(&self, pointer: Position) -> Option<Action> {
        if self.area.contains(pointer) { Some(Action::Findings) } else { None }
    }

    pub(crate) fn draw(&self, frame: &mut Frame<'_>, context: &ViewContext<'_>) {
        let width = usize::from(self.area.width).saturating_sub(MARGINS);
        let mut lines = Vec::new();
        for paragraph in paragraphs(context) {
            let room = usize::from(self.area.height).saturating_sub(lines.len());
            if room == 0 {
                break;
            }
            let mut symbol = paragraph.glyph.symbol;
            for text in wrap_within(&paragraph.text, width, room) {
                let lead = Span::styled(format!(" {symbol} "), paragraph.glyph.style.patch(theme::BOLD));
                lines.push(Line::from(vec![lead, Span::styled(text, paragraph.style)]));
                symbol = " ";
            }
        }
        put_lines(frame, self.area, lines);
    }
}

/// If the text needs more than `most_lines`, the last one says where the rest is.
fn wrap_within(text: &str, width: usize, most_lines: usize) -> Vec<String> {
    let mut lines = wrap(text, width);
    if lines.len() > most_lines {
        let rest = lines.split_off(most_lines.saturating_sub(1)).join(" ");
        let more = format!(" ({} for all)", key_for(Action::Findings));
        lines.push(format!("{}{more}", clip(&rest, width.saturating_sub(more.len()))));
    }
    lines
}

fn paragraphs(context: &ViewContext<'_>) -> Vec<VerdictParagraph> {
    let cluster = context.cluster;
    let machine = context.choice.pointed;
    let mut paragraphs = Vec::new();
    let mut worst = None;
    let mut outside = 0;
    let mut is_in_window = |from, until: Option<Timestamp>| {
        let is_in = context
            .window()
            .is_none_or(|window| from <= window.until && until.is_none_or(|until| until >= window.from));
        outside += usize::from(!is_in);
        is_in
    };
    let mut findings: Vec<&Finding> = match (machine, context.lane) {
        (Some(id), _) => cluster.findings_about(id).collect(),
        (None, Some(lane)) => lane.findings(cluster).collect(),
        // The effects are one key away.
        (None, None) => Incident::all(cluster.findings()).iter().map(|incident| incident.cause).collect(),
    };
    findings.sort_by_key(|finding| Standing::of(finding));
    for finding in findings {
        let part = machine.and_then(|id| finding.part_about(id));
        let (from, until) = part.map_or((finding.from, finding.until), |part| (part.from, part.until));
        if is_in_window(from, until) {
            worst = worst.or(Some(finding));
            let summary = part.map_or_else(|| summary_with_names(cluster, finding), |part| part.summary.clone());
            paragraphs.push(of_finding(cluster, finding, &summary));
        }
    }
    if let Some(lane) = context.lane.filter(|lane| lane.is_of_release || paragraphs.is_empty()) {
        let glyph = if lane.is_troubled { theme::severity(Severity::Warning) } else { theme::NEUTRAL };
        let text = cluster.names.elide(&lane.story).into_owned();
        paragraphs.insert(0, VerdictParagraph { glyph, text, style: theme::PLAIN });
        return paragraphs;
    }

    // An all-clear would be false.
    if outside > 0 && worst.is_none_or(|worst| worst.severity == Severity::Info) {
        let text = format!(
            "Outside this time window: {} ({} lists all).",
            count(outside, "finding"),
            key_for(Action::Findings)
        );
        paragraphs.insert(0, VerdictParagraph { glyph: theme::NEUTRAL, text, style: theme::PLAIN });
        return paragraphs;
    }
    let Some(worst) = worst.filter(|worst| worst.severity > Severity::Info) else {
        let opening = match machine {
            Some(id) => untroubled_machine(cluster, context.subject(id)),
            None => untroubled_cluster(cluster),
        };
        paragraphs.insert(0, opening);
        return paragraphs;
    };
    if let Some(id) = machine.filter(|_| Standing::of(worst) == Standing::Over) {
        let state = story::state(cluster, context.subject(id));
        paragraphs.iter_mut().take(1).for_each(|first| first.text = format!("{state} {}", first.text));
    }
    let steps = match machine {
        Some(id) => worst.part_about(id).map(|part| &part.steps[..]),
        // No machine can be pointed at to see these.
        None => Some(worst.steps()).filter(|_| worst.machines.is_empty()),
    };
    if let Some(step) = steps.and_then(|steps| steps.first()) {
        // What to do about an error matters more than the next finding.
        let at = if worst.severity == Severity::Error { 1 } else { paragraphs.len() };
        let text = format!("Next: {step}");
        paragraphs.insert(at, VerdictParagraph { glyph: theme::BLANK, text, style: theme::QUIET });
    }
    if machine.is_none() || !cluster.checked().can_clear() {
        let text = cluster.checked().sentences().join(" ");
        paragraphs.push(VerdictParagraph { glyph: theme::BLANK, text, style: theme::QUIET });
    }
    paragraphs
}

fn of_finding(cluster: &Cluster, finding: &Finding, summary: &str) -> VerdictParagraph {
    let doubt = FindingView::of(cluster, finding).doubt.strip_prefix(", ");
    let doubt = doubt.map(|doubt| format!("{}: ", capitalised(doubt))).unwrap_or_default();
    let when = if Standing::of(finding) == Standing::Over { "Earlier: " } else { "" };
    VerdictParagraph {
        glyph: theme::finding(finding),
        text: format!("{when}{doubt}{}", cluster.names.elide(summary)),
        style: if finding.severity == Severity::Info { theme::QUIET } else { theme::PLAIN },
    }
}

fn summary_with_names(cluster: &Cluster, finding: &Finding) -> String {
    let names: Vec<&str> = finding.machines.iter().map(|name| cluster.names.short(name)).collect();
    if names.is_empty() { finding.summary.clone() } else { format!("{}: {}", list_some(&names, 1), finding.summary) }
}

fn untroubled_cluster(cluster: &Cluster) -> VerdictParagraph {
    let checked = cluster.checked();
    let text = match checked.machines_judged {
        0 => checked.in_place_of_findings(),
        _ if checked.can_clear() => "No machine is broken.",
        _ => "No machine is seen to be broken, but these files do not show how every Node stands.",
    };
    let glyph = if checked.can_clear() { theme::HEALTHY } else { theme::NEUTRAL };
    VerdictParagraph { glyph, text: format!("{text} {}", checked.sentences().join(" ")), style: theme::PLAIN }
}

fn untroubled_machine(cluster: &Cluster, subject: Subject<'_>) -> VerdictParagraph {
    let glyph = if subject.state() == State::Ready { theme::HEALTHY } else { theme::NEUTRAL };
    let mut text = state_in_words(cluster, subject);
    for sentence in story::events(cluster, subject, None) {
        text += &format!(" {sentence}");
    }
    for motive in cluster.all_episodes().of_machine(subject.id).iter().filter_map(|episode| episode.motive.as_ref()) {
        text += &format!(" {motive}.");
    }
    VerdictParagraph { glyph, text, style: theme::PLAIN }
}

fn state_in_words(cluster: &Cluster, subject: Subject<'_>) -> String {
    if subject.state() == State::Deleted && subject.stage(Milestone::MachineDeleted).is_some() {
        return format!("Deleted, in {}.", subject.duration().unwrap_or_default());
    }
    let state = story::state(cluster, subject);
    match subject.joining().filter(|_| subject.state() == State::Ready) {
        Some((from, took)) => format!("{state} It took {took} from \"{}\".", subject.flavours().label(from)),
        None => state,
    }
}
