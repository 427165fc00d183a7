//! One row of the timeline.

use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::highlighted;
use crate::load::TextReader;
use crate::model::{Entry, Link, MachineId};
use crate::text::{clip_start, fit, skip_columns};
use crate::tui::layout::Slot;
use crate::tui::state::{App, TimeMode};
use crate::tui::theme;
use crate::vocab::{Level, Milestone, Source, Via};

/// More of a message than this cannot be on the screen, however far it is scrolled.
const MOST_SHOWN: usize = 8000;
const ROOMY: usize = 110;

/// The widths that the rows in sight share.
pub(super) struct Columns<'a> {
    app: &'a App,
    shown: Option<&'a [MachineId]>,
    width: usize,
    /// Zero when only one machine is shown.
    machine: usize,
    spans_days: bool,
}

impl<'a> Columns<'a> {
    pub(super) fn new(app: &'a App, shown: Option<&'a [MachineId]>, slots: &[Slot], width: usize) -> Self {
        let spans_days = app.listed_span().is_some_and(|(first, last)| first.midnight() != last.midnight());
        let mut this = Self { app, shown, width, machine: 0, spans_days };
        if !matches!(shown, Some([_])) {
            let rows = slots
                .iter()
                .filter_map(|slot| if let Slot::Row(row) = slot { app.listing.rows.get(*row) } else { None });
            this.machine = rows.map(|entry| this.whose(&entry).width()).max().unwrap_or(0).clamp(8, (width / 5).max(8));
        }
        this
    }

    fn link(&self, entry: &Entry) -> Option<&Link> {
        self.app
            .links(entry)
            .iter()
            .find(|link| self.shown.is_none_or(|shown| shown.binary_search(&link.machine).is_ok()))
    }

    fn whose(&self, entry: &Entry) -> String {
        let (name, others) = (
            self.link(entry).map_or("", |link| self.app.short_name(link.machine)),
            self.app.links(entry).len().saturating_sub(1),
        );
        if others > 0 && !name.is_empty() { format!("{name}+{others}") } else { name.to_owned() }
    }

    /// The machine that the row is shown for.
    fn subject(&self, entry: &Entry) -> Option<crate::lifecycle::Subject<'a>> {
        let only = if let Some([only]) = self.shown { Some(*only) } else { None };
        Some(self.app.subject(only.or(self.link(entry).map(|link| link.machine))?))
    }

    fn time(&self, entry: &Entry, row: usize) -> [String; 2] {
        let (app, time) = (self.app, entry.time());
        let since = match app.time_mode {
            TimeMode::Utc => return [format!("{} {:12} ", time.date(), time.precise_clock()), String::new()],
            TimeMode::SinceCreation => self
                .subject(entry)
                .and_then(|s| s.at(Milestone::Created).or(s.moments().map(|(_, moment)| moment.time()).min())),
            TimeMode::SincePrevious => {
                row.checked_sub(1).and_then(|row| app.listing.rows.get(row)).map(|previous| previous.time())
            }
            TimeMode::SinceAnchor(anchor) => Some(anchor.time()),
        };
        let clock =
            if self.width < ROOMY && self.spans_days { time.clock() } else { format!("{:12}", time.precise_clock()) };
        let day = if self.spans_days { format!("{} ", &time.date()[5..]) } else { String::new() };
        [format!("{day}{clock}"), format!("{:>8} ", since.map(|since| time.since(since).offset()).unwrap_or_default())]
    }

    /// The milestone that the entry marks for a shown machine, and whether that is an inference.
    fn milestone(&self, entry: &Entry) -> Option<(Milestone, bool)> {
        let marked = self.app.cluster.history.milestone_at(entry)?;
        let machines = self
            .app
            .links(entry)
            .iter()
            .map(|link| link.machine)
            .filter(|id| self.shown.is_none_or(|shown| shown.binary_search(id).is_ok()));
        machines
            .filter_map(|id| self.app.subject(id).moment(marked))
            .find(|moment| moment.entry == *entry)
            .map(|moment| (marked, moment.inferred))
    }

    pub(super) fn row(&self, texts: &mut TextReader<'_>, row: usize) -> Option<Line<'static>> {
        let (app, cluster) = (self.app, &self.app.cluster);
        let entry = app.listing.rows.get(row)?;
        let gutter = match app.marks.on(cluster, &entry) {
            Some(mark) => Span::styled(if mark.note.is_empty() { "■" } else { "✎" }, theme::MARK),
            None if app.time_mode == TimeMode::SinceAnchor(entry) => Span::styled("▶", theme::ACCENT),
            None => Span::raw(" "),
        };
        let [clock, relative] = self.time(&entry, row);
        let (short_source, source_style) = theme::source(entry.source());
        let source = if self.width < ROOMY { format!("{short_source:6}") } else { format!("{:11}", entry.source()) };
        let mut line = Line::from(vec![
            gutter,
            Span::styled(clock, if row == app.cursor { theme::BOLD } else { theme::PLAIN }),
            Span::styled(relative, theme::QUIET),
            Span::styled(source, source_style),
        ]);
        if self.machine > 0 {
            let whose = clip_start(&self.whose(&entry), self.machine);
            line.push_span(Span::styled(fit(&whose, self.machine + 1), theme::QUIET));
        }

        let (mut sign, mut style) = match (entry.level(), entry.is_harmless()) {
            (Level::Error, false) => ("E", theme::ERROR),
            (Level::Warning, false) => ("W", theme::WARNING),
            (Level::Error, true) => ("e", theme::QUIET),
            (Level::Warning, true) => ("w", theme::QUIET),
            (Level::Debug, _) => (" ", theme::QUIET),
            (Level::Info, _) if entry.is_lifecycle() && app.evidence.contains(&entry.key()) => ("›", theme::PLAIN),
            (Level::Info, _) => (" ", theme::PLAIN),
        };
        let guessed = self.link(&entry).is_some_and(|link| link.via == Via::Timing);
        let mut lead = Span::styled(format!("{sign}{}", if guessed { "~" } else { " " }), style);
        if let Some((milestone, inferred)) = self.milestone(&entry) {
            let tone = if milestone == Milestone::Failed { theme::ERROR } else { theme::GOOD }.patch(theme::BOLD);
            // These notes say in so many words what the label would.
            let speaks_for_itself = entry.source() == Source::Csr
                || (entry.source() == Source::Object
                    && matches!(milestone, Milestone::Created | Milestone::NodeRegistered));
            let label = if speaks_for_itself { String::new() } else { format!("{}  ", milestone.label()) };
            sign = if inferred { "◇" } else { "◆" };
            if entry.level() < Level::Warning {
                style = if speaks_for_itself { tone } else { theme::QUIET };
            }
            lead = Span::styled(format!("{sign}{}{label}", if guessed { "~" } else { " " }), tone);
        }
        line.push_span(lead);

        let repeats = app
            .listing
            .fold_at(row)
            .filter(|fold| fold.count > 1)
            .map(|fold| format!(" ×{}", fold.count))
            .unwrap_or_default();
        let message = texts.get(&entry).message;
        let end = (0..=MOST_SHOWN.min(message.len())).rfind(|&end| message.is_char_boundary(end)).unwrap_or(0);
        // The pane's title or the row's own column has named the machine already.
        let message = cluster.names.brief(&message[..end], self.subject(&entry).map_or("", |s| s.name()));
        let room = self.width.saturating_sub(line.width() + repeats.width());
        let found = app.view.search.as_ref().and_then(|search| search.find(&message));
        let shown = match found {
            _ if app.sideways > 0 => skip_columns(&message, app.sideways).to_owned(),
            Some(found) if message[..found.end()].width() >= room => {
                clip_start(&message[..found.start()], room / 3) + &message[found.start()..]
            }
            // A false alarm that marks a milestone has its good news at the end.
            None if entry.is_harmless() && self.milestone(&entry).is_some() => clip_start(&message, room),
            _ => message,
        };
        let text = Span::styled(fit(&shown, room), if guessed { style.italic() } else { style });
        line.extend(highlighted(text, app.view.search.as_ref()));
        line.push_span(Span::styled(repeats, theme::ACCENT));
        Some(line)
    }
}
