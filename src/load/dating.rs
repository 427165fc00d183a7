//! Settling when the bundle is from, and with that the time of lines that state no year or no time.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::documents::Documents;
use super::files::Files;
use super::plan::{Log, Plan, Survey};
use super::years::{self, Launch};
use super::zones::{self, HostClocks, Zone};
use crate::bundle::{Bundle, Limit};
use crate::error::Error;
use crate::model::FileId;
use crate::parse::lines::{
    Dialect, LogFormat, SAMPLE_BYTES, Sample, Stamp, console_times, test_start_times, times_in_order,
};
use crate::parse::objects::Body;
use crate::text::split_lines;
use crate::time::grammar::date_time;
use crate::time::{Period, Span, Timestamp, Years};
use crate::vocab::Source;

pub(crate) struct Dating {
    pub(super) files: Arc<Files>,
    clock: Clock,
    /// From the `timestamp` file.
    pub(crate) gathered: Option<Timestamp>,
    /// The newest time in an object or an Event, heartbeats included.
    pub(crate) last_report: Option<Timestamp>,
    /// `None` when no file states a year.
    years: Option<Years>,
    /// The gather, else the newest time that comes with its year.
    newest: Option<Timestamp>,
    end: OnceLock<Timestamp>,
    launches: Vec<Launch>,
    host_clocks: HostClocks,
    /// By file. Worked out on first use, since most logs are never read.
    logs: Vec<OnceLock<Box<DatedLog>>>,
}

pub(super) struct DatedLog {
    pub(super) format: LogFormat,
    /// What had to be assumed about its times.
    pub(super) caveats: Vec<String>,
}

impl Dating {
    pub(super) fn settle(files: &Arc<Files>, clock: &Clock, documents: &Documents) -> Self {
        let shift = |file| clock.shift_of(&files.bundle, file);
        let (gathered, host_clocks) = (gather_time(files, clock), HostClocks::read(files));
        let by_ages = documents.time_by_ages().map(|(file, time)| time + shift(file));
        let newest =
            gathered.or_else(|| years::newest_stated(files, documents, shift).max(host_clocks.newest()).max(by_ages));
        let reports = documents.dates().filter(|(_, source, _)| matches!(source, Source::Object | Source::Event));
        Self {
            files: Arc::clone(files),
            clock: clock.clone(),
            gathered,
            last_report: reports.map(|(file, _, time)| time + shift(file)).max().max(by_ages),
            years: gathered.map(Years::around).or_else(|| years::by_newest_date(files, newest)),
            newest,
            end: OnceLock::new(),
            launches: launches(documents, shift),
            host_clocks,
            logs: files.bundle.ids().map(|_| OnceLock::new()).collect(),
        }
    }

    /// Where what states no time is placed, and what ages are counted back from.
    pub(crate) fn end(&self) -> Timestamp {
        let last_line = |(file, log): (FileId, &Log)| {
            let is_timed = log.source != Source::Pod && self.files.survey(file, log).ok()??.sample.first.is_some();
            Some(is_timed.then(|| self.period(file))??.until)
        };
        let of_files = || self.files.logs().filter_map(last_line).chain(self.newest).max();
        *self.end.get_or_init(|| self.gathered.or_else(of_files).unwrap_or(Timestamp::EPOCH))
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
        Some(Period {
            from: time(survey.sample.first)?.min(format.first_time + format.shift),
            until: time(survey.sample.last)?,
        })
    }

    pub(super) fn log(&self, file: FileId, log: &Log, survey: &Survey) -> &DatedLog {
        self.logs[file.index()].get_or_init(|| Box::new(self.date_log(file, log, &survey.sample)))
    }

    fn date_log(&self, file: FileId, log: &Log, sample: &Sample) -> DatedLog {
        let known_years = self.years_of(file, log, sample);
        let years = known_years.unwrap_or_else(Years::recent);
        let zone = self.zone_of(file, sample);
        let mut caveats = Vec::from_iter(zone.caveat);
        if let Some(guess) = sample.first_yearless.and_then(|date| years.place(date)).filter(|_| known_years.is_none())
        {
            caveats
                .push(format!("no file states a year, so {} was assumed; give --year if that is wrong", guess.year()));
        }
        let first_time = match sample.first.and_then(|stamp| stamp.resolve(years)) {
            Some(first) => first,
            None if sample.first.is_some() || log.dialect == Dialect::Console || sample.has_uptimes => {
                self.newest.unwrap_or(Timestamp::EPOCH)
            }
            None => self.end(),
        };
        let format = LogFormat {
            dialect: log.dialect,
            has_headers: sample.has_headers,
            untimed: sample.untimed(log.dialect),
            years,
            shift: self.shift(file) - zone.ahead,
            first_time,
            retimed: FxHashMap::default(),
            longest_line: usize::try_from(self.files.bundle.limits().get(Limit::Line)).unwrap_or(usize::MAX),
        };
        let long_since = sample.begins.filter(|&begins| self.outlasts_a_year(sample, begins, years));
        if !matches!(log.dialect, Dialect::BuildLog | Dialect::Console) && !sample.has_uptimes && long_since.is_none() {
            return DatedLog { format, caveats };
        }
        // The scan reports a file that cannot be read.
        let Ok(bytes) = self.files.bundle.window(file, 0..u64::MAX) else { return DatedLog { format, caveats } };
        if log.dialect == Dialect::BuildLog {
            return DatedLog { format: LogFormat { retimed: test_start_times(&bytes), ..format }, caveats };
        }
        if let Some(begins) = long_since {
            let retimed = times_in_order(&bytes, begins);
            let first_time = retimed.values().min().copied().unwrap_or(begins);
            return DatedLog { format: LogFormat { first_time, retimed, ..format }, caveats };
        }
        let mut dated = self.date_console(file, &bytes, format);
        dated.caveats.extend(caveats);
        dated
    }

    /// Whether a journal's first line is the one that its banner dates, and lies before all of `years`.
    fn outlasts_a_year(&self, sample: &Sample, begins: Timestamp, years: Years) -> bool {
        let Some(Stamp::Yearless(first)) = sample.first.filter(|_| self.clock.year.is_none()) else { return false };
        let is_near = |time: Option<Timestamp>| time.is_some_and(|time| time.since(begins).abs() < Span::hours(24));
        is_near(first.in_year(begins.year())) && !is_near(years.place(first)) && sample.last != sample.first
    }

    /// `None` if nothing says.
    fn years_of(&self, file: FileId, log: &Log, sample: &Sample) -> Option<Years> {
        let Some(first) = sample.first_yearless else { return self.years };
        if let Some(given) = self.clock.year {
            let years = Years::starting(given, first);
            return Some(years::in_order(years, sample, years.place(first)?));
        }
        if let Some(ends) = sample.ends {
            return Some(Years::until(ends));
        }
        let mut years = self.years?;
        if self.gathered.is_none() && log.loose {
            years = years::not_before_machines(&self.files, file, log, years, &self.launches);
        }
        Some(years::in_order(years, sample, self.newest.or(years.place(first))?))
    }

    fn zone_of(&self, file: FileId, sample: &Sample) -> Zone {
        // Whoever shifts a log has worked out its zone already.
        if !sample.is_local || self.shift(file) != Span::ZERO {
            return Zone::default();
        }
        zones::of_log(sample, self.host_clocks.of_file(&self.files, file))
    }

    fn date_console(&self, file: FileId, bytes: &[u8], format: LogFormat) -> DatedLog {
        let path = &self.files.bundle.file(file).path;
        let named = self.launches.iter().filter(|launch| path.contains(&launch.name));
        let start = named.max_by_key(|launch| launch.name.len()).map_or(format.first_time, |launch| launch.time);
        let (retimed, states_the_clock) = console_times(bytes, start, format.years);
        let first_time = retimed.values().min().copied().unwrap_or(start);
        let caveat = (!states_the_clock && !start.is_nominal()).then(|| {
            let start = start.date_and_clock();
            format!("its lines state only uptimes, so its boot was placed at {start}; correct it with --shift")
        });
        DatedLog { format: LogFormat { first_time, retimed, ..format }, caveats: Vec::from_iter(caveat) }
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

fn launches(documents: &Documents, shift: impl Fn(FileId) -> Span) -> Vec<Launch> {
    let mut launches = Vec::new();
    for (place, object) in documents.objects() {
        let (Body::Machine(machine), Some(created)) = (&object.body, object.created) else { continue };
        let id = machine.provider_id.known().and_then(|id| id.rsplit('/').next());
        for name in [Some(&*object.name), id, machine.instance_id.as_deref()].into_iter().flatten() {
            if !created.is_nominal() && !name.is_empty() {
                launches.push(Launch { name: name.to_owned(), time: created + shift(place.file) });
            }
        }
    }
    launches
}

#[derive(Clone, Default)]
pub(crate) struct Clock {
    pub(crate) year: Option<i32>,
    pub(crate) shifts: Vec<Shift>,
}

/// `--shift GLOB=±DURATION`.
#[derive(Clone, Debug)]
pub(crate) struct Shift {
    pub(crate) written: String,
    glob: String,
    /// Matches the end of a path that starts with a slash.
    matcher: WildMatch,
    by: Span,
}

impl Shift {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let wrong = || "expected GLOB=±DURATION, such as 'journal*.log=-2h'".to_owned();
        let (glob, by) = text.rsplit_once('=').ok_or_else(wrong)?;
        Ok(Self {
            written: text.to_owned(),
            glob: glob.to_owned(),
            matcher: WildMatch::new(&format!("*/{}", glob.trim_start_matches("./"))),
            by: Span::parse(by).ok_or_else(wrong)?,
        })
    }

    fn applies_to(&self, bundle: &Bundle, id: FileId) -> bool {
        let file = bundle.file(id);
        // A file argument is known by its name alone, but the user may repeat the path as typed.
        let is_as_typed = file.named && self.glob.ends_with(&format!("/{}", file.name));
        is_as_typed || self.matcher.matches(&format!("/{}", file.path))
    }
}

impl Clock {
    /// The sum of the shifts that apply to a file.
    pub(super) fn shift_of(&self, bundle: &Bundle, file: FileId) -> Span {
        let mut total = Span::ZERO;
        for shift in &self.shifts {
            if shift.applies_to(bundle, file) {
                total = total + shift.by;
            }
        }
        total
    }

    pub(super) fn check_shifts(&self, bundle: &Bundle) -> Result<(), Error> {
        for shift in &self.shifts {
            if !bundle.ids().any(|id| shift.applies_to(bundle, id)) {
                let written = &shift.written;
                return Err(Error::Query(format!(
                    "--shift {written} matches no file; `machline sources` lists their names"
                )));
            }
        }
        Ok(())
    }
}
