//! Finding the year of lines that state none.

use rayon::prelude::*;

use super::documents::Documents;
use super::files::Files;
use super::plan::Log;
use crate::model::FileId;
use crate::parse::lines::{Envelope, SAMPLE_BYTES, Sample, Stamp, mentioned_days};
use crate::text::{searcher, split_lines};
use crate::time::{Span, Timestamp, Years};
use crate::vocab::Source;

/// Without a gather time, the newest date may be an old object's. Adding this centres the year on it.
const TO_MID_YEAR: Span = Span::hours(24 * 138);
/// A date in prose that is this close to a log's own day and month is about that log.
const NEAR: Span = Span::hours(24 * 7);
const MADE_ANEW_WITHIN: Span = Span::hours(24 * 30);

/// When an instance was asked for.
pub(super) struct Launch {
    /// Its id, or its Machine's name.
    pub(super) name: String,
    pub(super) time: Timestamp,
}

/// The newest time that comes with its year.
pub(super) fn newest_stated(files: &Files, documents: &Documents, shift: impl Fn(FileId) -> Span) -> Option<Timestamp> {
    let logs: Vec<_> = files.logs().filter(|(_, log)| log.source != Source::Pod).collect();
    let mut newest =
        logs.par_iter().filter_map(|&(file, log)| files.survey(file, log).ok()??.sample.newest_dated).max();
    let mut in_cloud = None;
    for (file, source, time) in documents.dates() {
        let own = if source == Source::Cloud { &mut in_cloud } else { &mut newest };
        *own = Some(time + shift(file)).max(*own);
    }
    // A trail can cover ninety days or be about something else, so it comes last.
    newest.or(in_cloud)
}

/// Where there is no gather time. `None` if no file states a year.
pub(super) fn by_newest_date(files: &Files, stated: Option<Timestamp>) -> Option<Years> {
    let loose: Vec<_> = files.logs().filter(|(_, log)| log.loose).collect();
    let mentioned = loose.par_iter().filter_map(|&(file, log)| newest_mentioned(files, file, log)).max();
    Some(Years::around(stated.max(mentioned)? + TO_MID_YEAR))
}

fn newest_mentioned(files: &Files, file: FileId, log: &Log) -> Option<Timestamp> {
    let first = files.survey(file, log).ok()??.sample.first_yearless?;
    let days_in = |file| Some(mentioned_days(&files.bundle.content(file).ok()?.read(0..SAMPLE_BYTES).ok()?));
    // A bug's page also has the dates on which it was closed and last changed.
    let is_near = |day: &Timestamp| first.in_year(day.year()).is_some_and(|own| own.since(*day).abs() <= NEAR);
    let around = days_in(files.bundle.whole(file))?.into_iter().filter(is_near);
    days_in(file)?.into_iter().chain(around).max()
}

/// `years`, unless they would put one of the log's lines before the Machine that it names.
pub(super) fn not_before_machines(files: &Files, file: FileId, log: &Log, years: Years, launches: &[Launch]) -> Years {
    let Some(names) = searcher(launches.iter().map(|launch| launch.name.as_str())) else { return years };
    let Ok(head) = files.bundle.content(file).and_then(|content| content.read(0..SAMPLE_BYTES)) else { return years };
    let mut earliest_sound = None;
    for (_, line) in split_lines(&head) {
        let Some(Stamp::Yearless(date)) = Envelope::parse(line, log.dialect).stamp else { continue };
        let Some(launch) = names.find(line).and_then(|hit| launches.get(hit.pattern().as_usize())) else { continue };
        // A Machine may also be made anew under its old name, but not months after the line.
        if years.place(date).is_some_and(|time| time + MADE_ANEW_WITHIN < launch.time) {
            earliest_sound = earliest_sound.max(Some(launch.time));
        }
    }
    earliest_sound.map_or(years, Years::from)
}

/// `years`, unless they would put a log's last line before its first. The end that lies nearer to `known` stays.
pub(super) fn in_order(years: Years, sample: &Sample, known: Timestamp) -> Years {
    let place = |stamp: Option<Stamp>| stamp?.resolve(years);
    match (place(sample.first), place(sample.last)) {
        (Some(first), Some(last)) if first > last + NEAR && sample.steps_forward > 0 => {
            if first.since(known).abs() < last.since(known).abs() { Years::from(first) } else { Years::until(last) }
        }
        _ => years,
    }
}
