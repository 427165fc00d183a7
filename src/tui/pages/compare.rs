//! `v`: two machines' key events side by side, aligned on their creation.

use std::collections::{BTreeMap, BTreeSet};

use ratatui::text::Span;

use super::sheet::{LineAction, Sheet};
use crate::cluster::view::{Subject, TextReader};
use crate::cluster::{Cluster, Trouble};
use crate::model::{Entry, MachineId};
use crate::text::{clip_start, fit};
use crate::time;
use crate::tui::context::ViewContext;
use crate::tui::keymap::{Action, key_for};
use crate::tui::theme;
use crate::vocab::Milestone;

const TIME_WIDTH: usize = 9;
const BAR: &str = " │ ";
const BAR_WIDTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MachinePair {
    pub(super) left: MachineId,
    pub(super) right: MachineId,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PairSide {
    Left,
    Right,
}

/// Sorts by its fields, in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct AlignedEntry {
    elapsed: time::Span,
    side: PairSide,
    milestone: Option<Milestone>,
    entry: Entry,
}

/// Why a machine is a poor one to compare with. The first field weighs most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Drawbacks {
    is_no_sibling: bool,
    is_untimed: bool,
    is_in_trouble: bool,
}

impl MachinePair {
    /// Two selected machines, else the one in hand and its most ordinary sibling.
    pub(super) fn choose(context: &ViewContext<'_>, in_hand: Option<MachineId>) -> Option<Self> {
        let mut selected = context.choice.selected.iter().copied();
        let left = selected.next().or(in_hand)?;
        let right = match selected.next().or(context.choice.pointed) {
            Some(other) if other != left => other,
            _ => most_ordinary_sibling(context.cluster, context.subject(left))?,
        };
        Some(Self { left, right })
    }

    fn on(self, side: PairSide) -> MachineId {
        match side {
            PairSide::Left => self.left,
            PairSide::Right => self.right,
        }
    }
}

/// Of the machines with the fewest drawbacks, the one with the median time to Ready.
fn most_ordinary_sibling(cluster: &Cluster, subject: Subject<'_>) -> Option<MachineId> {
    let drawbacks = |other: &Subject<'_>| Drawbacks {
        is_no_sibling: other.sibling_key() != subject.sibling_key(),
        is_untimed: other.time_to_ready().is_none(),
        is_in_trouble: cluster.trouble(*other) >= Trouble::PastWarning,
    };
    let mut others: Vec<Subject<'_>> = cluster.subjects().filter(|other| other.id != subject.id).collect();
    let fewest = others.iter().map(drawbacks).min()?;
    others.retain(|other| drawbacks(other) == fewest);
    others.sort_by_key(|other| other.time_to_ready());
    others.get(others.len().saturating_sub(1) / 2).map(|other| other.id)
}

pub(super) fn write(sheet: &mut Sheet, context: &ViewContext<'_>, pair: MachinePair) -> String {
    let width = sheet.width.saturating_sub(TIME_WIDTH + 2 * BAR_WIDTH) / 2;
    let heading = |id: MachineId| {
        let text = format!("{} ({})", context.short_name(id), context.subject(id).state());
        Span::styled(fit(&text, width), theme::BOLD)
    };
    write_differences(sheet, context, [pair.left, pair.right]);
    sheet.blank();
    write_row(sheet, heading(pair.left), Span::styled(fit("  elapsed", TIME_WIDTH), theme::BOLD), heading(pair.right));

    let mut texts = context.cluster.texts().reader();
    let mut entries = aligned_entries(context, pair).into_iter().peekable();
    while let Some(first) = entries.next() {
        let machine = pair.on(first.side);
        let elapsed = first.elapsed.offset();
        let own = cell(context, &mut texts, machine, &first, width);
        // Two entries that would show the same time share a line.
        let opposite = match entries.next_if(|next| next.side != first.side && next.elapsed.offset() == elapsed) {
            Some(next) => cell(context, &mut texts, pair.on(next.side), &next, width),
            None => Span::raw(" ".repeat(width)),
        };
        let time = Span::styled(format!("{elapsed:>TIME_WIDTH$}"), theme::ACCENT);
        sheet.offer(LineAction::Jump { entry: first.entry, machine: Some(machine) });
        match first.side {
            PairSide::Left => write_row(sheet, own, time, opposite),
            PairSide::Right => write_row(sheet, opposite, time, own),
        }
    }
    sheet.blank();
    sheet.text(&format!("To choose the pair, select two machines with {}.", key_for(Action::Select)), theme::QUIET);
    "Side by side, from creation".to_owned()
}

fn aligned_entries(context: &ViewContext<'_>, pair: MachinePair) -> Vec<AlignedEntry> {
    let mut aligned = Vec::new();
    for side in [PairSide::Left, PairSide::Right] {
        let id = pair.on(side);
        let entries = context.cluster.key_entries(Some(&[id]));
        let Some(first) = entries.first() else { continue };
        let origin = context.subject(id).at(Milestone::Created).unwrap_or(first.time());
        // A milestone may be read off a line that was written much later, such as a table of boots.
        let moments = Vec::from_iter(context.subject(id).moments());
        for &(milestone, moment) in &moments {
            let elapsed = moment.time().since(origin);
            aligned.push(AlignedEntry { elapsed, side, milestone: Some(milestone), entry: moment.entry });
        }
        for entry in entries.into_iter().filter(|entry| moments.iter().all(|(_, moment)| moment.entry != *entry)) {
            aligned.push(AlignedEntry { elapsed: entry.time().since(origin), side, milestone: None, entry });
        }
    }
    aligned.sort_unstable();
    aligned
}

fn cell(
    context: &ViewContext<'_>,
    texts: &mut TextReader<'_>,
    id: MachineId,
    AlignedEntry { milestone, entry, .. }: &AlignedEntry,
    width: usize,
) -> Span<'static> {
    let subject = context.subject(id);
    if let Some((milestone, moment)) = milestone.and_then(|milestone| Some((milestone, subject.moment(milestone)?))) {
        let symbol = if moment.is_inferred() { "◇" } else { "◆" };
        return Span::styled(fit(&format!("{symbol} {}", subject.flavours().label(milestone)), width), theme::GOOD);
    }
    let message = context.cluster.names.brief(&texts.get(entry).message, subject.name());
    let links = context.links(entry);
    let whose = links.listed.first().map_or("cluster", |link| context.short_name(link.machine));
    Span::raw(fit(&if links.has(id) { format!("  {message}") } else { format!("  [{whose}] {message}") }, width))
}

fn write_row(sheet: &mut Sheet, left: Span<'static>, time: Span<'static>, right: Span<'static>) {
    let bar = Span::styled(BAR, theme::QUIET);
    sheet.line([left, bar.clone(), time, bar, right]);
}

pub(super) fn write_differences(sheet: &mut Sheet, context: &ViewContext<'_>, machines: [MachineId; 2]) {
    let [left, right] = machines.map(|id| context.cluster.settings_of(id));
    if left.is_empty() || right.is_empty() {
        return sheet.text("Their settings cannot be compared: one has no Machine or Node object.", theme::QUIET);
    }
    // A machine that never joined has none of a Node's settings, which says nothing new.
    let have_nodes = machines.iter().all(|&id| context.subject(id).node().is_some());
    let differs = |name: &&String| match (left.get(*name), right.get(*name)) {
        (Some(one), Some(other)) => one != other,
        _ => have_nodes || name.starts_with("providerSpec"),
    };
    let names: BTreeSet<&String> = left.keys().chain(right.keys()).filter(differs).collect();
    if names.is_empty() {
        return sheet.text("Their providerSpec, zone, labels, OS and config are the same.", theme::QUIET);
    }
    let width = sheet.width / 3;
    let cell = |text: &str| fit(&clip_start(text, width.saturating_sub(1)), width);
    let heading = ["What differs", context.short_name(machines[0]), context.short_name(machines[1])];
    sheet.line(heading.map(|text| Span::styled(cell(text), theme::BOLD)));
    for name in names {
        let value =
            |settings: &BTreeMap<String, String>| Span::raw(cell(settings.get(name).map_or("-", String::as_str)));
        sheet.line([Span::styled(cell(name), theme::QUIET), value(&left), value(&right)]);
    }
}
