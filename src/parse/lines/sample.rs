//! What the two ends of a log say about the whole of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::envelope::{CLOUD_INIT_BANNER, leading_uptime};
use super::scan::is_banner;
use super::{Dialect, Envelope, Stamp, Untimed};
use crate::rules::Phrase;
use crate::text::{after, lossy, split_lines};
use crate::time::grammar::{date_time, full_time};
use crate::time::names::{AMBIGUOUS_ZONES, zone_named};
use crate::time::{Span, Timestamp, Yearless};

pub(crate) const SAMPLE_BYTES: u64 = 64 << 10;

/// Every zone is a whole number of these from UTC.
const ZONE_STEP: Span = Span::minutes(15);
const NARROWEST_ZONE: Span = Span::hours(1);
const WIDEST_ZONE: Span = Span::hours(14);
/// The journal takes a line in no later than this.
const JOURNAL_LAG: Span = Span::minutes(1);
/// Any year that has every date.
const LEAP_YEAR: i32 = 2032;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ClockAhead {
    /// The inner time states its zone. klog's does not, and is UTC only because hosts are.
    pub(crate) of_utc: bool,
    pub(crate) by: Span,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    pub(crate) has_headers: bool,
    pub(crate) first: Option<Stamp>,
    pub(crate) last: Option<Stamp>,
    pub(crate) first_yearless: Option<Yearless>,
    /// The newest time that comes with its year, a journal's banner included.
    pub(crate) newest_dated: Option<Timestamp>,
    pub(crate) hosts: BTreeSet<String>,
    /// Some line starts with a level or a unit, whether or not it has a time.
    has_levels: bool,
    /// It is what cloud-init's scripts printed, of which few lines state a time.
    is_script_output: bool,
    /// The name of the zone in a journal's banner, or behind the time of each line.
    pub(crate) zone: Option<String>,
    /// The times of its lines are those of a local clock.
    pub(crate) is_local: bool,
    /// The times in a journal's banner.
    pub(crate) begins: Option<Timestamp>,
    pub(crate) ends: Option<Timestamp>,
    /// It is a journal whose lines state the time since the boot.
    pub(crate) has_uptimes: bool,
    /// How many more of its lines are later than the line before than are earlier.
    pub(crate) steps_forward: i32,
    /// How far a journal's clock is ahead of those inside its lines, with the number of lines that show it.
    pub(crate) ahead: BTreeMap<ClockAhead, usize>,
    pub(crate) lines_with_two_clocks: usize,
}

impl Sample {
    /// Takes in whole lines; call it for the head, then for the tail.
    pub(crate) fn add(&mut self, bytes: &[u8], dialect: Dialect) {
        for (_, line) in split_lines(bytes) {
            if is_banner(line, dialect) {
                self.add_banner(line);
                continue;
            }
            let envelope = Envelope::parse(line, dialect);

            self.has_headers |= envelope.has_header;
            self.has_levels |= envelope.has_level_or_unit();
            self.is_script_output |= line.starts_with(CLOUD_INIT_BANNER);
            let zone = unapplied_zone(line, dialect);
            let is_yearless = dialect == Dialect::Journal && matches!(envelope.stamp, Some(Stamp::Yearless(_)));
            self.is_local |= zone.is_some() || is_yearless;
            if let Some(zone) = zone {
                self.zone = Some(zone.to_owned());
            }
            if dialect == Dialect::Journal && leading_uptime(line).is_ok() {
                self.has_uptimes = true;
                if let Some(Stamp::Yearless(date)) = envelope.inner_stamp(line) {
                    self.first_yearless.get_or_insert(date);
                }
            }
            if let (Some(Stamp::Yearless(last)), Some(Stamp::Yearless(next))) = (self.last, envelope.stamp) {
                let order = |date: Yearless| (date.month, date.day, date.of_day);
                self.steps_forward += order(next).cmp(&order(last)) as i32;
            }
            if let Some(ahead) = clock_ahead(line, &envelope).filter(|_| is_yearless || zone.is_some()) {
                self.lines_with_two_clocks += 1;
                if let Some(by) = as_zone(ahead.by) {
                    *self.ahead.entry(ClockAhead { by, ..ahead }).or_default() += 1;
                }
            }
            self.first = self.first.or(envelope.stamp);
            self.last = envelope.stamp.or(self.last);
            match envelope.stamp {
                Some(Stamp::Dated(time)) => self.newest_dated = self.newest_dated.max(Some(time)),
                Some(Stamp::Yearless(date)) => self.first_yearless = self.first_yearless.or(Some(date)),
                None => {}
            }
            if let Ok(host) = std::str::from_utf8(&line[envelope.host])
                && !host.is_empty()
                && !self.hosts.contains(host)
            {
                self.hosts.insert(host.to_owned());
            }
        }
    }

    fn add_banner(&mut self, line: &[u8]) {
        let behind = |words: [&str; 2]| words.iter().find_map(|words| after(line, words));
        let time = |text| full_time(text).ok().map(|(_, time)| time);
        self.begins = self.begins.or_else(|| time(behind([" begin at ", " begins at "])?));
        let Some(end) = behind([" end at ", " ends at "]) else { return };
        self.ends = self.ends.max(time(end));
        self.newest_dated = self.newest_dated.max(self.ends);
        let end = String::from_utf8_lossy(end);
        self.zone = end.trim_end_matches(['-', '.', ' ']).rsplit(' ').next().map(str::to_owned);
    }

    pub(crate) fn untimed(&self, dialect: Dialect) -> Untimed {
        if self.is_script_output && dialect != Dialect::Console {
            Untimed::Begins
        } else if self.first.is_some() || dialect == Dialect::Console {
            Untimed::Continues
        } else if self.has_levels && dialect != Dialect::BuildLog {
            Untimed::BeginsWithHeader
        } else {
            Untimed::Begins
        }
    }
}

/// The name of the zone behind a line's time, if the line's grammar has not applied it.
fn unapplied_zone(line: &[u8], dialect: Dialect) -> Option<&str> {
    let after_weekday = || date_time(after(line, " ").filter(|_| dialect == Dialect::Journal)?).ok();
    let (rest, _) = date_time(line).ok().or_else(after_weekday)?;
    let name = std::str::from_utf8(rest.strip_prefix(b" ")?.split(|&byte| byte == b' ').next()?).ok()?;
    let is_unapplied = match dialect {
        Dialect::Journal => name.ends_with('T') && name.len() <= "AKDT".len() && zone_named(name).is_none(),
        _ => AMBIGUOUS_ZONES.contains(&name) || (name.ends_with('T') && zone_named(name).is_some()),
    };
    is_unapplied.then_some(name)
}

/// For a journal's line whose message has a time of its own.
fn clock_ahead(line: &[u8], envelope: &Envelope) -> Option<ClockAhead> {
    let outer = envelope.stamp?;
    let outer_in = |year| match outer {
        Stamp::Dated(time) => Some(time),
        Stamp::Yearless(date) => date.in_year(year),
    };
    let (inner, of_utc) = match envelope.inner_stamp(line)? {
        Stamp::Dated(time) => (time, true),
        Stamp::Yearless(date) => (date.in_year(outer_in(LEAP_YEAR)?.year())?, false),
    };
    let near_years = [inner.year() - 1, inner.year(), inner.year() + 1];
    let apart = near_years.iter().filter_map(|&year| Some(outer_in(year)?.since(inner))).min_by_key(|it| it.abs())?;
    Some(ClockAhead { of_utc, by: apart })
}

/// The difference between two zones that is close to this one.
fn as_zone(apart: Span) -> Option<Span> {
    let by = ZONE_STEP * (apart + JOURNAL_LAG).as_nanos().div_euclid(ZONE_STEP.as_nanos());
    let is_possible = by == Span::ZERO || (NARROWEST_ZONE..=WIDEST_ZONE).contains(&by.abs());
    ((apart - by).abs() <= JOURNAL_LAG && is_possible).then_some(by)
}

/// A word that makes a date one in the future stands within this many bytes before it.
const BEFORE: usize = 40;

static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(?-u)\b(20\d\d)-(\d\d)-(\d\d)[T ]\d\d:\d\d").ok());

/// The midnights of the days that a text tells of as past or present.
pub(crate) fn mentioned_days(text: &[u8]) -> Vec<Timestamp> {
    let mut days = Vec::new();
    for found in DATE.iter().flat_map(|date| date.find_iter(text)) {
        let before = lossy(&text[found.start().saturating_sub(BEFORE)..found.start()]).to_lowercase();
        if !Phrase::FutureDate.is_in(&before) {
            days.extend(Timestamp::parse(&lossy(found.as_bytes())).map(Timestamp::midnight));
        }
    }
    days.sort_unstable();
    days.dedup();
    days
}
