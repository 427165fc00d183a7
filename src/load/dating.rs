//! Settling when the bundle is from, and with that the time of lines that state no year or no time.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::clock::Clock;
use super::files::Files;
use super::objects::Objects;
use super::plan::{Log, Plan};
use super::survey::Survey;
use crate::bundle::Limit;
use crate::model::{Entry, FileId};
use crate::parse::lines::{Dialect, LogFormat, SAMPLE_BYTES, Sample, Stamp, console_times, test_start_times};
use crate::parse::split_lines;
use crate::time::grammar::date_time;
use crate::time::{Period, Span, Timestamp, Years};
use crate::vocab::Source;

/// Without a gather time, the newest date may be an old object's. Adding this centres the year on it.
const TO_MID_YEAR: Span = Span::hours(24 * 138);

pub(crate) struct Dating {
    pub(super) files: Arc<Files>,
    clock: Clock,
    /// From the `timestamp` file.
    pub(crate) gathered: Option<Timestamp>,
    /// `None` when no file states a year.
    years: Option<Years>,
    /// The best guess at "now", for logs that state no time at all.
    newest: Option<Timestamp>,
    launches: Vec<Launch>,
    /// By file. Worked out on first use, since most logs are never read.
    logs: Vec<OnceLock<Box<DatedLog>>>,
}

/// When an instance was asked for, which is when its console starts.
struct Launch {
    /// Its id, or its Machine's name.
    name: String,
    time: Timestamp,
}

pub(super) struct DatedLog {
    pub(super) format: LogFormat,
    /// What had to be assumed about its times.
    pub(super) caveat: Option<String>,
}

impl Dating {
    /// `entries` are those of objects, Events and cloud records.
    pub(super) fn settle(files: &Arc<Files>, clock: &Clock, entries: &[Entry], objects: &Objects) -> Self {
        let gathered = gather_time(files, clock);
        let newest = newest_date(files, entries);
        Self {
            files: Arc::clone(files),
            clock: clock.clone(),
            gathered,
            years: gathered.or(newest.map(|time| time + TO_MID_YEAR)).map(Years::around),
            newest: gathered.or(newest),
            launches: launches(objects),
            logs: files.bundle.ids().map(|_| OnceLock::new()).collect(),
        }
    }

    pub(super) fn shift(&self, file: FileId) -> Span {
        self.clock.shift_of(&self.files.bundle, file)
    }

    /// The times of a log's first and last lines.
    pub(crate) fn period(&self, file: FileId) -> Option<Period> {
        let log = self.files.log(file)?;
        let survey = self.files.survey(file, log).ok()??;
        let format = &self.log(file, log, survey).format;
        let time = |stamp: Option<Stamp>| Some(stamp?.resolve(format.years)? + format.shift);
        Some(Period { from: time(survey.sample.first)?, until: time(survey.sample.last)? })
    }

    pub(super) fn log(&self, file: FileId, log: &Log, survey: &Survey) -> &DatedLog {
        self.logs[file.index()].get_or_init(|| Box::new(self.date_log(file, log, &survey.sample)))
    }

    fn date_log(&self, file: FileId, log: &Log, sample: &Sample) -> DatedLog {
        let given = self.clock.year.zip(sample.first_yearless).map(|(year, first)| Years::starting(year, first));
        let known_years = given.or(self.years);
        let years = known_years.unwrap_or_else(Years::recent);
        let first_stated = sample.first.and_then(|stamp| stamp.resolve(years));
        let guessed_date = sample.first_yearless.and_then(|date| years.place(date)).filter(|_| known_years.is_none());
        let caveat = match (guessed_date, first_stated) {
            (Some(guess), _) => {
                Some(format!("no file states a year, so {} was assumed; give --year if that is wrong", guess.year()))
            }
            (None, Some(_)) => None,
            // For a unit that does not exist, the collector saves its own complaint.
            (None, None) if log.dialect == Dialect::Journal && !log.loose => None,
            (None, None) => Some("no line has a time, so its text is placed at the end of the timeline".to_owned()),
        };
        let format = LogFormat {
            dialect: log.dialect,
            has_headers: sample.has_headers,
            years,
            shift: self.shift(file),
            first_time: first_stated.or(self.newest).unwrap_or(Timestamp::EPOCH),
            retimed: FxHashMap::default(),
            longest_line: usize::try_from(self.files.bundle.limits().get(Limit::Line)).unwrap_or(usize::MAX),
        };
        if !matches!(log.dialect, Dialect::BuildLog | Dialect::Console) {
            return DatedLog { format, caveat };
        }
        // The scan reports a file that cannot be read.
        let Ok(bytes) = self.files.bundle.window(file, 0..u64::MAX) else { return DatedLog { format, caveat } };
        if log.dialect == Dialect::Console {
            self.date_console(file, &bytes, format)
        } else {
            DatedLog { format: LogFormat { retimed: test_start_times(&bytes), ..format }, caveat }
        }
    }

    fn date_console(&self, file: FileId, bytes: &[u8], format: LogFormat) -> DatedLog {
        let path = &self.files.bundle.file(file).path;
        let named = self.launches.iter().filter(|launch| path.contains(&launch.name));
        let start = named.max_by_key(|launch| launch.name.len()).map_or(format.first_time, |launch| launch.time);
        let (retimed, states_the_clock) = console_times(bytes, start);
        let first_time = retimed.values().min().copied().unwrap_or(start);
        let start = start.date_and_clock();
        let caveat = (!states_the_clock).then(|| {
            format!("the console states only uptimes, so its boot was placed at {start}; correct it with --shift")
        });
        DatedLog { format: LogFormat { first_time, retimed, ..format }, caveat }
    }
}

/// The last line of the `timestamp` file; the newest, if several images wrote one.
fn gather_time(files: &Files, clock: &Clock) -> Option<Timestamp> {
    let last_line = |file| {
        let content = files.bundle.content(file).ok()?;
        let tail = content.read(content.len().saturating_sub(SAMPLE_BYTES)..content.len()).ok()?;
        let (_, time) = split_lines(&tail).filter_map(|(_, line)| date_time(line).ok()).last()?;
        Some(time + clock.shift_of(&files.bundle, file))
    };
    files.bundle.ids().filter(|&file| matches!(files.plan(file), Plan::GatherTime)).filter_map(last_line).max()
}

/// The newest time that comes with its year.
fn newest_date(files: &Files, entries: &[Entry]) -> Option<Timestamp> {
    let logs: Vec<_> = files.logs().filter(|(_, log)| log.source != Source::Pod).collect();
    let in_logs = logs.par_iter().filter_map(|&(file, log)| files.survey(file, log).ok()??.sample.newest_dated).max();
    let in_cluster = entries.iter().filter(|entry| entry.source() != Source::Cloud).map(Entry::time).max();
    // A trail can cover ninety days or be about something else, so it comes last.
    in_logs.max(in_cluster).or_else(|| entries.iter().map(Entry::time).max())
}

fn launches(objects: &Objects) -> Vec<Launch> {
    let mut launches = Vec::new();
    for (_, object, machine) in objects.machines() {
        let Some(time) = object.created else { continue };
        let id = machine.provider_id.as_ref().and_then(|id| id.rsplit('/').next());
        for name in [Some(&*object.name), id, machine.instance_id.as_deref()].into_iter().flatten() {
            launches.push(Launch { name: name.to_owned(), time });
        }
    }
    launches
}
