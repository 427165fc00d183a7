//! `v`: two machines' key events side by side, aligned on their creation.

use ratatui::text::Span as Text;

use super::{Sheet, Target};
use crate::model::{Entry, MachineId};
use crate::text::fit;
use crate::tui::keymap::{Action, key_for};
use crate::tui::state::App;
use crate::tui::theme;
use crate::vocab::Milestone;

const TIME_WIDTH: usize = 9;

pub(super) fn write(sheet: &mut Sheet, app: &App, pair: [MachineId; 2]) -> String {
    let history = &app.cluster.history;
    let width = sheet.width.saturating_sub(TIME_WIDTH + 6) / 2;
    let mut events = Vec::new();
    for (side, id) in pair.into_iter().enumerate() {
        let entries = app.cluster.key_entries(Some(&[id]));
        let Some(origin) = app.subject(id).at(Milestone::Created).or(entries.first().map(|entry| entry.time())) else {
            continue;
        };
        events.extend(entries.into_iter().map(|entry| (entry.time().since(origin), side, entry)));
    }
    events.sort_unstable();

    let bar = || Text::styled(" │ ", theme::QUIET);
    let [left, right] = pair.map(|id| {
        Text::styled(fit(&format!("{} ({})", app.short_name(id), app.subject(id).state()), width), theme::BOLD)
    });
    sheet.line([left, bar(), Text::styled(fit("  elapsed", TIME_WIDTH), theme::BOLD), bar(), right]);
    let mut texts = history.texts.reader();
    let mut describe = |side: usize, entry: Entry| match app
        .subject(pair[side])
        .moments()
        .filter(|(_, moment)| moment.entry == entry)
        .last()
    {
        Some((milestone, moment)) => Text::styled(
            fit(&format!("{} {}", if moment.inferred { "◇" } else { "◆" }, milestone.label()), width),
            theme::GOOD,
        ),
        None => Text::raw(fit(
            &format!("  {}", app.cluster.names.brief(&texts.get(&entry).message, app.subject(pair[side]).name())),
            width,
        )),
    };
    let mut events = events.into_iter().peekable();
    while let Some((elapsed, side, entry)) = events.next() {
        let mut sides = [Text::raw(" ".repeat(width)), Text::raw(" ".repeat(width))];
        sides[side] = describe(side, entry);
        if let Some((_, other, entry)) =
            events.next_if(|(at, other, _)| *other != side && at.offset() == elapsed.offset())
        {
            sides[other] = describe(other, entry);
        }
        let [left, right] = sides;
        sheet.target(Target::Entry(entry, Some(pair[side])));
        sheet.line([
            left,
            bar(),
            Text::styled(format!("{:>TIME_WIDTH$}", elapsed.offset()), theme::ACCENT),
            bar(),
            right,
        ]);
    }
    sheet.blank();
    sheet.text(&format!("To choose the pair, select two machines with {}.", key_for(Action::Select)), theme::QUIET);
    "Side by side, from creation".to_owned()
}
