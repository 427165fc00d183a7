//! Looking at the two ends of a log before it is scanned, and settling which year it is.

use std::io;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Clock, Files, Harvest, Log, Plan, Shift};
use crate::bundle::{FileId, Limit};
use crate::parse::lines::{Dialect, SAMPLE_BYTES, Sample, Shape, Stamp, console_times, test_start_times};
use crate::parse::objects::Body;
use crate::parse::sniff::content_start;
use crate::parse::{count_newlines, split_lines};
use crate::time::grammar::date_time;
use crate::time::{Span, Timestamp, Years};
use crate::vocab::Source;

/// Most logs show a header at once, and there can be a hundred thousand of them.
const GLANCE_BYTES: u64 = 4 << 10;

pub(super) struct Dating {
    clock: Clock,
    /// `None` when no file states a year.
    years: Option<Years>,
    /// The best guess at "now", for logs that state no time at all.
    newest: Option<Timestamp>,
    /// When each instance was asked for, by its id or its Machine's name.
    launches: Vec<(String, Timestamp)>,
}

impl Dating {
    pub(super) fn new(clock: Clock) -> Self {
        Self { clock, years: None, newest: None, launches: Vec::new() }
    }
}

pub(crate) struct Survey {
    pub(crate) sample: Sample,
    /// Where the log starts, below any shell prompt, and how many lines lie above.
    pub(super) start: (u64, u32),
    prepared: OnceLock<Prepared>,
}

pub(super) struct Prepared {
    pub(super) shape: Shape,
    /// What had to be assumed about its times.
    pub(super) caveat: Option<String>,
}

impl Files {
    pub(super) fn shift(&self, file: FileId) -> Span {
        Shift::total(&self.dating.clock.shifts, &self.bundle, file)
    }

    /// `None` for an empty log.
    pub(crate) fn survey<'a>(&self, file: FileId, log: &'a Log) -> Result<Option<&'a Survey>, &'a str> {
        let survey = log.survey.get_or_init(|| self.take_sample(file, log).map_err(|error| error.to_string()));
        survey.as_ref().map(Option::as_ref).map_err(String::as_str)
    }

    fn take_sample(&self, file: FileId, log: &Log) -> io::Result<Option<Survey>> {
        let content = self.bundle.content(file)?;
        if content.len() == 0 {
            return Ok(None);
        }
        let sample_of = |size: u64| -> io::Result<Survey> {
            let head = content.read(0..size)?;
            let start = if log.loose { content_start(&head) } else { 0 };
            let mut sample = Sample::default();
            let whole = content.len() <= size;
            let end = if whole { head.len() } else { memchr::memrchr(b'\n', &head).unwrap_or(head.len()) };
            sample.add(head.get(start..end).unwrap_or_default(), log.dialect);
            if !whole {
                let tail = content.read(content.len() - size..content.len())?;
                sample.add(&tail[memchr::memchr(b'\n', &tail).unwrap_or(tail.len())..], log.dialect);
            }
            Ok(Survey { sample, start: (start as u64, count_newlines(&head[..start])), prepared: OnceLock::new() })
        };
        let glance = sample_of(GLANCE_BYTES)?;
        let enough = content.len() <= GLANCE_BYTES || (glance.sample.has_headers && !log.loose);
        if enough { Ok(Some(glance)) } else { sample_of(SAMPLE_BYTES).map(Some) }
    }

    pub(super) fn prepare<'a>(&self, file: FileId, log: &Log, survey: &'a Survey) -> &'a Prepared {
        survey.prepared.get_or_init(|| {
            let (sample, dating) = (&survey.sample, &self.dating);
            let stated = dating.clock.year.zip(sample.first_yearless).map(|(year, first)| Years::starting(year, first));
            let years = stated.or(dating.years).unwrap_or_else(Years::recent);
            let first_time = sample.first.and_then(|stamp| stamp.resolve(years));
            let mut caveat = match (sample.first_yearless.and_then(|date| years.place(date)), first_time) {
                (Some(guess), _) if stated.or(dating.years).is_none() => Some(format!(
                    "no file states a year, so {} was assumed; give --year if that is wrong",
                    guess.year()
                )),
                // For a unit that does not exist, the collector saves its own complaint.
                (_, None) if log.dialect == Dialect::Journal && !log.loose => None,
                (_, None) => Some("no line has a time, so its text is placed at the end of the timeline".to_owned()),
                _ => None,
            };
            let whole = || self.bundle.window(file, 0..u64::MAX).ok();
            let mut first_time = first_time.or(dating.newest).unwrap_or(Timestamp::EPOCH);
            let retimed = match log.dialect {
                Dialect::BuildLog => whole().map(|bytes| test_start_times(&bytes)),
                Dialect::Console => whole().map(|bytes| {
                    let path = &self.bundle.file(file).path;
                    let launch = dating
                        .launches
                        .iter()
                        .filter(|(name, _)| path.contains(name))
                        .max_by_key(|(name, _)| name.len());
                    let start = launch.map_or(first_time, |&(_, time)| time);
                    let (times, anchored) = console_times(&bytes, start);
                    first_time = times.values().min().copied().unwrap_or(start);
                    caveat = (!anchored).then(|| {
                        format!(
                            "the console states only uptimes, so its boot was placed at {}; correct it with --shift",
                            start.date_and_clock()
                        )
                    });
                    times
                }),
                _ => None,
            };
            let shape = Shape {
                dialect: log.dialect,
                has_headers: sample.has_headers,
                years,
                shift: self.shift(file),
                first_time,
                retimed: retimed.unwrap_or_else(FxHashMap::default),
                longest_line: usize::try_from(self.bundle.limits().get(Limit::Line)).unwrap_or(usize::MAX),
            };
            Prepared { shape, caveat }
        })
    }

    /// The times of a log's first and last lines.
    pub(crate) fn span(&self, file: FileId) -> Option<(Timestamp, Timestamp)> {
        let log = self.log(file)?;
        let survey = self.survey(file, log).ok()??;
        let shape = &self.prepare(file, log, survey).shape;
        let time = |stamp: Option<Stamp>| Some(stamp?.resolve(shape.years)? + shape.shift);
        Some((time(survey.sample.first)?, time(survey.sample.last)?))
    }
}

/// The last line of the `timestamp` file; the newest, if several images wrote one.
pub(super) fn gather_time(files: &Files) -> Option<Timestamp> {
    let stamped = files.bundle.ids().filter(|&file| matches!(files.plan(file), Plan::GatherTime));
    let last_line = |file| {
        let content = files.bundle.content(file).ok()?;
        let tail = content.read(content.len().saturating_sub(SAMPLE_BYTES)..content.len()).ok()?;
        split_lines(&tail).filter_map(|(_, line)| date_time(line).ok()).last().map(|(_, time)| time + files.shift(file))
    };
    stamped.filter_map(last_line).max()
}

pub(super) fn settle_years(harvest: &mut Harvest) {
    let files = &harvest.files;
    let logs: Vec<_> = files.logs().filter(|(_, log)| log.source != Source::Pod).collect();
    let in_logs = logs.par_iter().filter_map(|&(file, log)| files.survey(file, log).ok()??.sample.newest_dated).max();
    // A trail can cover ninety days or be about something else, so it comes last.
    let newest_of =
        |cloud: bool| harvest.entries.iter().filter(|e| (e.source() == Source::Cloud) == cloud).map(|e| e.time()).max();
    let newest = in_logs.max(newest_of(false)).or_else(|| newest_of(true));
    // Without a gather time, the newest date may be an old object's: centre the year on it.
    let years = harvest.gathered.or(newest.map(|time| time + Span::hours(24 * 138))).map(Years::around);

    let mut launches = Vec::new();
    for held in &harvest.objects {
        if let (Body::Machine(machine), Some(created)) = (&held.object.body, held.object.created) {
            let id = machine.provider_id.as_ref().and_then(|id| id.rsplit('/').next());
            let names = [Some(&*held.object.name), id, machine.instance_id.as_deref()];
            launches.extend(names.into_iter().flatten().map(|name| (name.to_owned(), created)));
        }
    }
    let dating = &mut harvest.files.dating;
    (dating.years, dating.newest, dating.launches) = (years, harvest.gathered.or(newest), launches);
}
