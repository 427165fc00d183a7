//! One row of the timeline.

use std::borrow::Cow;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::spacing::{TimelineLine, WRAP_INDENT};
use crate::cluster::view::{Subject, TextReader};
use crate::model::{Entry, Link, MachineId};
use crate::text::{clip, clip_start, fit, skip_columns};
use crate::time::{Timestamp, UNDATED};
use crate::tui::context::{ViewContext, first_seen};
use crate::tui::paint::highlighted;
use crate::tui::theme::{self, Glyph};
use crate::vocab::{Level, Milestone, Scope, Source, Via};

/// More of a message than this cannot be on the screen, however far it is scrolled.
const MOST_SHOWN: usize = 8000;
/// From this width on, sources and times are written in full.
const ROOMY: usize = 110;
/// A component's name takes at most one part in this many of the width.
const SHARE_OF_SOURCE: usize = 5;
const NARROWEST_MACHINE: usize = 8;

/// A milestone that an entry marks for a shown machine.
#[derive(Clone, Copy)]
struct MarkedMilestone {
    milestone: Milestone,
    inferred: bool,
}

/// How an entry's kind shows in its row.
struct RowEmphasis {
    glyph: Glyph,
    /// Stands between the glyph and the message.
    label: String,
    message_style: Style,
}

/// Draws the rows in sight, with the widths that they share.
pub(crate) struct RowPainter<'a> {
    context: &'a ViewContext<'a>,
    shown: Option<Vec<MachineId>>,
    time_mode: TimeMode,
    sideways: usize,
    width: usize,
    /// Zero when only one machine is shown.
    machine_width: usize,
    source_width: usize,
    spans_days: bool,
}

impl<'a> RowPainter<'a> {
    pub(crate) fn new(
        context: &'a ViewContext<'a>,
        lines: &[TimelineLine],
        time_mode: TimeMode,
        sideways: usize,
        width: usize,
    ) -> Self {
        let spans_days = context.listing.period().is_some_and(|all| !all.from.is_on_day_of(all.until));
        let shown = context.shown_machines();
        let source_width = if width < ROOMY { "event".len() } else { "controller".len() };
        let mut painter =
            Self { context, shown, time_mode, sideways, width, machine_width: 0, source_width, spans_days };
        let mut texts = context.cluster.texts().reader();
        // Among the key events a pod's row is rare, and not worth the other rows' room.
        for line in lines.iter().filter(|_| context.query.scope != Scope::Key || width >= ROOMY) {
            if let TimelineLine::Row(row) = line
                && let Some(entry) = context.listing.rows.get(*row)
            {
                let own = painter.speaker(&mut texts, &entry).width().min(width / SHARE_OF_SOURCE);
                painter.source_width = painter.source_width.max(own);
            }
        }
        if painter.only_machine().is_none() {
            painter.machine_width = painter.widest_machine(lines).min(width / 5).max(NARROWEST_MACHINE);
        }
        painter
    }

    /// `wrapped` is the part of the message that belongs on this line, if the rest follows on others.
    pub(crate) fn row(&self, texts: &mut TextReader<'_>, row: usize, wrapped: Option<String>) -> Option<Line<'static>> {
        let context = self.context;
        let entry = context.listing.rows.get(row)?;
        let mut line = Line::from(vec![
            self.gutter(&entry).span(),
            Span::styled(self.clock(&entry), if row == context.cursor { theme::BOLD } else { theme::PLAIN }),
            Span::styled(self.elapsed(&entry, row), theme::QUIET),
            self.source(texts, &entry),
        ]);
        if self.machine_width > 0 {
            let whose = clip_start(&self.whose(&entry), self.machine_width);
            line.push_span(Span::styled(fit(&whose, self.machine_width + 1), theme::QUIET));
        }

        let RowEmphasis { glyph, label, message_style } = self.emphasis(&entry);
        let is_guess = self.link(&entry).is_some_and(|link| link.via == Via::Timing);
        let doubt = if is_guess { "~" } else { " " };
        line.push_span(Span::styled(format!("{}{doubt}{label}", glyph.symbol), glyph.style));

        line.extend(self.other_subject(&entry).map(|whose| Span::styled(format!("[{whose}] "), theme::PURPLE)));

        let fold = context.listing.repeats_at(row);
        let is_routine = fold.is_some_and(|fold| fold.shape.is_routine());
        let repeats = fold
            .map(|fold| format!(" ×{}{}", fold.count, if is_routine { " routine" } else { "" }))
            .unwrap_or_default();
        let message_style = if is_routine { theme::QUIET } else { message_style };
        let room = self.width.saturating_sub(line.width() + repeats.width());
        let message = wrapped.unwrap_or_else(|| self.telling_part(&entry, self.message(texts, &entry), room));
        let style = if is_guess { message_style.italic() } else { message_style };
        line.extend(highlighted(&Span::styled(fit(&message, room), style), context.query.search.as_ref()));
        line.push_span(Span::styled(repeats, theme::ACCENT));
        Some(line)
    }

    pub(crate) fn more(&self, row: usize, text: &str) -> Line<'static> {
        let style = self.context.listing.rows.get(row).map_or(theme::PLAIN, |entry| self.level_glyph(&entry).style);
        let span = Span::styled(format!("{:WRAP_INDENT$}{text}", ""), style);
        Line::from_iter(highlighted(&span, self.context.query.search.as_ref()))
    }

    fn only_machine(&self) -> Option<MachineId> {
        match self.shown.as_deref() {
            Some(&[only]) => Some(only),
            _ => None,
        }
    }

    fn is_shown(&self, machine: MachineId) -> bool {
        self.shown.as_ref().is_none_or(|shown| shown.binary_search(&machine).is_ok())
    }

    /// The entry's first link to a shown machine.
    fn link(&self, entry: &Entry) -> Option<Link> {
        self.links(entry).iter().copied().find(|link| self.is_shown(link.machine))
    }

    fn links(&self, entry: &Entry) -> Cow<'a, [Link]> {
        self.context.links(entry).favouring(self.shown.as_deref())
    }

    /// The machine that the row is shown for.
    fn subject(&self, entry: &Entry) -> Option<Subject<'a>> {
        let id = match self.only_machine() {
            Some(only) => only,
            None => self.link(entry)?.machine,
        };
        Some(self.context.subject(id))
    }

    /// In one machine's view, whom a row is about if not that machine. Evidence for its findings need not name it.
    fn other_subject(&self, entry: &Entry) -> Option<&'a str> {
        let only = self.only_machine().filter(|_| !self.context.query.written_on)?;
        let (links, subject) = (self.context.links(entry), self.context.subject(only));
        if links.has(only) || subject.moments().any(|(_, moment)| moment.entry == *entry) {
            return None;
        }
        Some(links.listed.first().map_or("cluster", |link| self.context.short_name(link.machine)))
    }

    fn whose(&self, entry: &Entry) -> String {
        let Some(link) = self.link(entry) else { return String::new() };
        let name = self.context.short_name(link.machine);
        let others = self.context.links(entry).count().saturating_sub(1);
        if others > 0 { format!("{name}+{others}") } else { name.to_owned() }
    }

    fn widest_machine(&self, lines: &[TimelineLine]) -> usize {
        let mut widest = 0;
        for line in lines {
            if let TimelineLine::Row(row) = line
                && let Some(entry) = self.context.listing.rows.get(*row)
            {
                widest = widest.max(self.whose(&entry).width());
            }
        }
        widest
    }

    fn gutter(&self, entry: &Entry) -> Glyph {
        match self.context.marks.on(self.context.cluster, entry) {
            Some(mark) if mark.note.is_empty() => Glyph::new("■", theme::MARK),
            Some(_) => Glyph::new("✎", theme::MARK),
            None if self.time_mode == TimeMode::SinceAnchor(*entry) => Glyph::new("▶", theme::ACCENT),
            None => theme::BLANK,
        }
    }

    fn clock(&self, entry: &Entry) -> String {
        let stated = self.clock_at(if entry.is_dated() { entry.time() } else { Timestamp::MAX });
        if entry.is_dated() { stated } else { format!("{UNDATED:0$}", stated.len()) }
    }

    fn clock_at(&self, time: Timestamp) -> String {
        let precise = format!("{:12}", time.precise_clock());
        if self.time_mode == TimeMode::Utc {
            return format!("{} {precise} ", time.date());
        }
        if !self.spans_days {
            return precise;
        }
        let date = time.date();
        let month_and_day = date.split_once('-').map_or("", |(_year, rest)| rest);
        format!("{month_and_day} {}", if self.width < ROOMY { time.clock() } else { precise })
    }

    fn elapsed(&self, entry: &Entry, row: usize) -> String {
        let origin = match self.time_mode {
            TimeMode::Utc => return String::new(),
            TimeMode::SinceCreation => self.subject(entry).and_then(first_seen),
            TimeMode::SincePrevious if row == 0 => None,
            TimeMode::SincePrevious => self.context.listing.rows.get(row - 1).map(|previous| previous.time()),
            TimeMode::SinceAnchor(anchor) => Some(anchor.time()),
        };
        let offset = origin.map(|origin| entry.time().since(origin).offset()).unwrap_or_default();
        format!("{offset:>8} ")
    }

    fn source(&self, texts: &mut TextReader<'_>, entry: &Entry) -> Span<'static> {
        Span::styled(
            fit(&clip(&self.speaker(texts, entry), self.source_width), self.source_width + 1),
            theme::source(entry.source()),
        )
    }

    /// Among all entries, `pod` or `node` would say nothing.
    fn speaker(&self, texts: &mut TextReader<'_>, entry: &Entry) -> String {
        match entry.source() {
            Source::Pod => texts.component(entry).into_owned(),
            Source::Node if self.context.query.scope == Scope::All => texts.component(entry).into_owned(),
            source if self.width < ROOMY => theme::short_source(source).to_owned(),
            source => source.to_string(),
        }
    }

    fn milestone(&self, entry: &Entry) -> Option<MarkedMilestone> {
        let milestone = self.context.cluster.milestone_at(entry)?;
        for link in self.links(entry).iter() {
            if self.is_shown(link.machine)
                && let Some(moment) = self.context.subject(link.machine).moment(milestone)
                && moment.entry == *entry
            {
                return Some(MarkedMilestone { milestone, inferred: moment.is_inferred() });
            }
        }
        None
    }

    fn level_glyph(&self, entry: &Entry) -> Glyph {
        match entry.level() {
            Level::Error if entry.is_harmless() => Glyph::new("e", theme::QUIET),
            Level::Error => Glyph::new("E", theme::ERROR),
            Level::Warning if entry.is_harmless() => Glyph::new("w", theme::QUIET),
            Level::Warning => Glyph::new("W", theme::WARNING),
            Level::Info if entry.is_lifecycle() && self.context.evidence.contains(&entry.key()) => {
                Glyph::new("›", theme::PLAIN)
            }
            Level::Info => theme::BLANK,
            Level::Debug => Glyph::new(" ", theme::QUIET),
        }
    }

    fn emphasis(&self, entry: &Entry) -> RowEmphasis {
        let level = self.level_glyph(entry);
        let Some(MarkedMilestone { milestone, inferred }) = self.milestone(entry) else {
            let cluster = self.context.cluster;
            return match cluster.all_episodes().label_of(entry).filter(|_| cluster.milestone_at(entry).is_none()) {
                Some(label) => RowEmphasis {
                    glyph: Glyph::new("◆", theme::ACCENT),
                    label: format!("{label}  "),
                    message_style: if entry.level() >= Level::Warning { level.style } else { theme::QUIET },
                },
                None => RowEmphasis { glyph: level, label: String::new(), message_style: level.style },
            };
        };
        let tone = if milestone == Milestone::Failed { theme::ERROR } else { theme::GOOD }.patch(theme::BOLD);
        // These messages say in so many words what the label would.
        let speaks_for_itself = entry.source() == Source::Csr
            || (entry.source() == Source::Object
                && matches!(milestone, Milestone::Created | Milestone::NodeRegistered));
        let message_style = if entry.level() >= Level::Warning {
            level.style
        } else if speaks_for_itself {
            tone
        } else {
            theme::QUIET
        };
        RowEmphasis {
            glyph: Glyph::new(if inferred { "◇" } else { "◆" }, tone),
            label: if speaks_for_itself {
                String::new()
            } else {
                format!("{}  ", self.context.cluster.flavours().label(milestone))
            },
            message_style,
        }
    }

    fn message(&self, texts: &mut TextReader<'_>, entry: &Entry) -> String {
        let message = texts.unmasked(entry).expose().message;
        let mut end = message.len().min(MOST_SHOWN);
        while !message.is_char_boundary(end) {
            end -= 1;
        }
        // The pane's title or the row's own column has named the machine already.
        let other = self.other_subject(entry).and(self.context.links(entry).listed.first());
        let subject = other.map(|link| self.context.subject(link.machine)).or_else(|| self.subject(entry));
        let machine = subject.map_or("", |subject| subject.name());
        self.context.cluster.names.brief(&message[..end], machine)
    }

    /// Drops the start of a message where what matters would be past the right edge.
    fn telling_part(&self, entry: &Entry, message: String, room: usize) -> String {
        if self.sideways > 0 {
            return skip_columns(&message, self.sideways).to_owned();
        }
        let found = self.context.query.search.as_ref().and_then(|search| search.find(&message));
        match found {
            Some(found) if message[..found.end()].width() >= room => {
                clip_start(&message[..found.start()], room / 3) + &message[found.start()..]
            }
            // A false alarm that marks a milestone has its good news at the end.
            None if entry.is_harmless() && self.milestone(entry).is_some() => clip_start(&message, room),
            _ => message,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TimeMode {
    SinceCreation,
    SincePrevious,
    Utc,
    SinceAnchor(Entry),
}

impl TimeMode {
    pub(crate) fn next(self) -> Self {
        match self {
            Self::SinceCreation => Self::SincePrevious,
            Self::SincePrevious => Self::Utc,
            Self::Utc | Self::SinceAnchor(_) => Self::SinceCreation,
        }
    }

    pub(crate) fn describe(self) -> String {
        match self {
            Self::SinceCreation => "+ since creation".to_owned(),
            Self::SincePrevious => "+ since previous row".to_owned(),
            Self::SinceAnchor(anchor) => format!("+ since {}", anchor.time().precise_clock()),
            Self::Utc => crate::time::Zone::shown().to_string(),
        }
    }
}
