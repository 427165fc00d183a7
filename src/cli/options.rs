//! From parsed arguments, and the process's surroundings, to the settings and filters that the layers below take.

use std::path::{Path, PathBuf};
use std::{env, io};

use regex::Regex;

use super::args::{Color, CommonArgs, FilterArgs, InputArgs, TimeArgs};
use super::output::Failure;
use super::remote::{Remote, url_in};
use crate::bundle::{Input, Limit, Limits, read_text};
use crate::cluster::{Cluster, Settings};
use crate::diagnose::Invocation;
use crate::error::Error;
use crate::load::Clock;
use crate::report::Style;
use crate::rules::Rules;
use crate::text::{MASK, Secrets};
use crate::time::{Period, Span, Timestamp, Zone, parse_typed};
use crate::timeline::{Filter, SpeakerGlob, compile_regex};
use crate::vocab::{Scope, Source};

const AROUND: Span = Span::minutes(5);

impl InputArgs {
    /// The arguments that name the input, as they were typed.
    pub(super) fn words(&self) -> Vec<String> {
        let word = |path: &PathBuf| match url_in(path).and_then(|url| url.split_once('?')) {
            // Any part of a query may be what grants access.
            Some((address, _)) if !self.common.show_secrets => format!("{address}?{MASK}"),
            _ => path.to_string_lossy().into_owned(),
        };
        let mut words = Vec::from_iter(self.paths.iter().map(word).chain(self.live.then(|| "--live".to_owned())));
        if let Some(path) = &self.cluster.kubeconfig {
            words.extend(["--kubeconfig".to_owned(), path.to_string_lossy().into_owned()]);
        }
        words.extend(self.cluster.context.iter().flat_map(|name| ["--context".to_owned(), name.clone()]));
        words
    }

    /// Settings with which findings suggest commands on these same paths.
    pub(super) fn settings(&self, other_pods: bool) -> Result<Settings, Error> {
        let command = self.common.command_line([vec!["timeline".to_owned()], self.words()].concat());
        Ok(Settings { invocation: Some(Invocation::new(command)), ..self.common.settings(other_pods)? })
    }

    pub(super) fn input(&self) -> Result<Input, Failure> {
        self.with_cluster(self.local_paths()?, false)
    }

    /// Downloads whatever is given as a URL.
    pub(super) fn local_paths(&self) -> Result<Vec<PathBuf>, Failure> {
        if !self.paths.iter().any(|path| url_in(path).is_some()) {
            return Ok(self.paths.clone());
        }
        Remote::new(&self.common.settings(false)?, self.common.all).localise(&self.paths)
    }
}

pub(super) fn limits(changed: &[(Limit, u64)]) -> Limits {
    let mut limits = Limits::default();
    changed.iter().for_each(|&(limit, value)| limits.set(limit, value));
    limits
}

impl CommonArgs {
    /// `other_pods` is whether logs outside the lifecycle may be wanted.
    pub(super) fn settings(&self, other_pods: bool) -> Result<Settings, Error> {
        let secrets = if self.show_secrets { Secrets::Shown } else { Secrets::Masked };
        secrets.prepare();
        let mut settings = Settings::new(self.load_rules()?);
        settings.clock = Clock { year: self.year, shifts: self.shift.clone() };
        settings.secrets = secrets;
        settings.read.mmap = !self.no_mmap;
        settings.read.other_pods = other_pods;
        settings.read.limits = limits(&self.limit);
        Ok(settings)
    }

    fn load_rules(&self) -> Result<Rules, Error> {
        let mut files = Vec::new();
        for path in &self.rules {
            let name = path.to_string_lossy().into_owned();
            let text = read_text(path).map_err(|error| Error::Rules(format!("{name}: {error}")))?;
            files.push((name, text));
        }
        Rules::load(&files)
    }

    /// The files and folders that must never be written to.
    pub(super) fn files_read(&self, input: &Input) -> Vec<PathBuf> {
        match input {
            Input::Paths(paths) => [&paths[..], &self.rules].concat(),
            Input::Memory(_) => self.rules.clone(),
        }
    }

    /// `is_for_people` is false for an output that programs read, which stays in UTC.
    pub(super) fn show_zone_if(&self, is_for_people: bool) {
        if is_for_people {
            self.tz.show();
        }
    }

    pub(super) fn style(&self) -> Style {
        let color = match self.color {
            Color::Always => true,
            Color::Never => false,
            Color::Auto => stdout_takes_color(),
        };
        Style { color }
    }

    /// The program, `arguments`, and the flags that change what is read.
    pub(super) fn command_line(&self, arguments: Vec<String>) -> Vec<String> {
        let mut words: Vec<String> = program_name().split(' ').map(str::to_owned).chain(arguments).collect();
        let mut add = |flag: &str, value: String| words.extend([flag.to_owned(), value]);
        if let Some(year) = self.year {
            add("--year", year.to_string());
        }
        for shift in &self.shift {
            add("--shift", shift.written.clone());
        }
        for path in &self.rules {
            add("--rules", path.to_string_lossy().into_owned());
        }
        for (limit, value) in &self.limit {
            add("--limit", format!("{limit}={value}"));
        }
        if self.all {
            words.push("--all".to_owned());
        }
        words
    }
}

impl FilterArgs {
    pub(super) fn scope_or(&self, default: Scope) -> Scope {
        match self.scope {
            Some(scope) => scope,
            // Asking for `--source pod` can only mean the scope that has it.
            None if self.source.contains(&Source::Pod) => Scope::All,
            None if !self.on.is_empty() || self.component.iter().any(|glob| !glob.starts_with('!')) => Scope::All,
            None => default,
        }
    }

    /// Checks what needs no bundle, so that a bad regex fails before a long load.
    pub(super) fn check_patterns(&self) -> Result<(), Error> {
        compile_all(&self.grep)?;
        compile_all(&self.exclude)?;
        Ok(())
    }

    pub(super) fn resolve(&self, cluster: &Cluster, zone: Zone) -> Result<Filter, Error> {
        let (since, until) = self.times.resolve(cluster, zone)?;
        Ok(Filter {
            machines: cluster.select(&self.machines.machines)?,
            sources: if self.source.is_empty() { None } else { Some(self.source.clone()) },
            level: self.level,
            include: compile_all(&self.grep)?,
            exclude: compile_all(&self.exclude)?,
            since,
            until,
            speakers: self.component.iter().map(|glob| SpeakerGlob::new(glob)).collect(),
            on: cluster.select(&self.on)?,
            ..Filter::default()
        })
    }

    pub(super) fn narrows_entries(&self) -> bool {
        !self.source.is_empty()
            || !self.grep.is_empty()
            || !self.exclude.is_empty()
            || self.level.is_some()
            || !self.component.is_empty()
    }
}

impl TimeArgs {
    fn resolve(&self, cluster: &Cluster, zone: Zone) -> Result<(Option<Timestamp>, Option<Timestamp>), Error> {
        if let Some(time) = parse_time("--around", self.around.as_deref(), cluster, zone)? {
            return Ok((Some(time - AROUND), Some(time + AROUND)));
        }
        let since = parse_time("--since", self.since.as_deref(), cluster, zone)?;
        let until = parse_time("--until", self.until.as_deref(), cluster, zone)?;
        if let (Some(since), Some(until)) = (since, until)
            && since > until
        {
            return Err(Error::Query("--since is later than --until".to_owned()));
        }
        Ok((since, until))
    }

    /// `None` if no time was given.
    pub(super) fn period(&self, cluster: &Cluster, zone: Zone) -> Result<Option<Period>, Error> {
        let (since, until) = self.resolve(cluster, zone)?;
        Ok(since
            .or(until)
            .map(|_| Period { from: since.unwrap_or(Timestamp::EPOCH), until: until.unwrap_or(Timestamp::MAX) }))
    }
}

fn compile_all(patterns: &[String]) -> Result<Vec<Regex>, Error> {
    patterns.iter().map(|pattern| compile_regex(pattern).map_err(Error::Query)).collect()
}

fn parse_time(flag: &str, typed: Option<&str>, cluster: &Cluster, zone: Zone) -> Result<Option<Timestamp>, Error> {
    let Some(typed) = typed else { return Ok(None) };
    if let Some(span) = Span::parse(typed.trim()) {
        return Ok(Some(cluster.gathered_at() - span.abs()));
    }
    match parse_typed(typed, cluster.period(), zone) {
        Ok(time) => Ok(Some(time)),
        Err(cause) => Err(Error::Query(format!("{flag}: {cause}"))),
    }
}

/// `oc` runs a program named `oc-machline` for `oc machline`, and help should say so.
pub(super) fn program_name() -> &'static str {
    let called = env::args_os().next().unwrap_or_default();
    match Path::new(&called).file_stem().and_then(|stem| stem.to_str()) {
        Some("oc-machline") => "oc machline",
        Some("kubectl-machline") => "kubectl machline",
        _ => "machline",
    }
}

pub(super) fn stdout_takes_color() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

pub(super) fn terminal_lacks_unicode() -> bool {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
    let is_old_locale = locale.is_some_and(|locale| !locale.to_ascii_lowercase().contains("utf"));
    let is_old_terminal = variable("TERM").is_some_and(|term| term.starts_with("vt") || term == "dumb");
    is_old_locale || is_old_terminal
}
