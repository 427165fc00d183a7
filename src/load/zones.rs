//! Finding the zone of a log whose lines state none, or one that is not clear.

use rustc_hash::FxHashMap;

use super::files::Files;
use super::plan::Plan;
use crate::model::FileId;
use crate::parse::lines::{SAMPLE_BYTES, Sample};
use crate::text::lossy;
use crate::time::grammar::shell_date;
use crate::time::names::zone_named;
use crate::time::{Span, Timestamp};

/// Two commands of one report run within this of each other, and every zone is a whole number of these from UTC.
const ZONE_STEP: Span = Span::minutes(15);

/// What `date` printed on one host.
#[derive(Default)]
pub(super) struct HostClock {
    local: Option<Timestamp>,
    zone: String,
    utc: Option<Timestamp>,
}

impl HostClock {
    fn ahead(&self) -> Option<Span> {
        let measured = || {
            let steps =
                (self.local?.since(self.utc?).as_nanos() + ZONE_STEP.as_nanos() / 2).div_euclid(ZONE_STEP.as_nanos());
            Some(ZONE_STEP * steps)
        };
        measured().or(zone_named(&self.zone))
    }

    pub(super) fn time(&self) -> Option<Timestamp> {
        self.utc.or_else(|| Some(self.local? - zone_named(&self.zone).unwrap_or(Span::ZERO)))
    }
}

/// By the folder of the report that each is in.
pub(super) struct HostClocks(FxHashMap<String, HostClock>);

impl HostClocks {
    pub(super) fn read(files: &Files) -> Self {
        let mut clocks: FxHashMap<String, HostClock> = FxHashMap::default();
        for file in files.bundle.ids().filter(|&file| matches!(files.plan(file), Plan::HostDate)) {
            let Ok(bytes) = files.bundle.content(file).and_then(|content| content.read(0..SAMPLE_BYTES)) else {
                continue;
            };
            let text = lossy(&bytes);
            let Some((time, zone)) = shell_date(&text) else { continue };
            let clock = clocks.entry(report_of(files, file).to_owned()).or_default();
            if files.name(file).ends_with("utc") {
                clock.utc = Some(time);
            } else {
                (clock.local, clock.zone) = (Some(time), zone.to_owned());
            }
        }
        Self(clocks)
    }

    pub(super) fn newest(&self) -> Option<Timestamp> {
        self.0.values().filter_map(HostClock::time).max()
    }

    pub(super) fn of_file(&self, files: &Files, file: FileId) -> Option<&HostClock> {
        self.0.get(report_of(files, file))
    }
}

/// A sosreport's files lie two folders down.
fn report_of(files: &Files, file: FileId) -> &str {
    files.bundle.file(file).path.rsplitn(3, '/').last().unwrap_or_default()
}

/// How far a journal's clock is ahead of UTC, and what its reader should know of that.
#[derive(Default)]
pub(super) struct Zone {
    pub(super) ahead: Span,
    pub(super) caveat: Option<String>,
}

pub(super) fn of_log(sample: &Sample, host: Option<&HostClock>) -> Zone {
    let is_consistent = sample.ahead.values().sum::<usize>() * 2 > sample.lines_with_two_clocks;
    let most_shown = |of_utc: bool| {
        let own = sample.ahead.iter().filter(|(ahead, _)| is_consistent && ahead.of_utc == of_utc);
        own.max_by_key(|(_, lines)| **lines).map(|(ahead, _)| ahead.by)
    };
    let name = sample.zone.as_deref().or(host.map(|host| &*host.zone)).filter(|name| !name.is_empty());
    let stated = host.and_then(HostClock::ahead).or_else(|| zone_named(name?));
    let measured = most_shown(true).or(most_shown(false).filter(|&by| by != Span::ZERO));
    match (stated, measured, name) {
        // The banner's zone is that of the journal's last line, and summer time may have begun or ended since.
        (_, Some(ahead), _) if Some(ahead) != stated && ahead != Span::ZERO => {
            let (by, way) = (ahead.abs().rounded(), if ahead > Span::ZERO { "ahead of" } else { "behind" });
            let caveat = format!(
                "its clock is {by} {way} the times inside its lines, so it was taken for local time and corrected"
            );
            Zone { ahead, caveat: Some(caveat) }
        }
        (_, Some(ahead), _) | (Some(ahead), None, _) => Zone { ahead, caveat: None },
        (None, None, Some(name)) => {
            let caveat = format!(
                "its zone, {name}, may be one of several, so it was taken for UTC; correct it as in --shift 'FILE=-5h30m'"
            );
            Zone { ahead: Span::ZERO, caveat: Some(caveat) }
        }
        (None, None, None) => Zone::default(),
    }
}
