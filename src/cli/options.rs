//! From parsed arguments to the settings and filters that the layers below take.

use std::io::IsTerminal;

use super::args::{Color, CommonArgs, FilterArgs, InputArgs};
use crate::bundle::Input;
use crate::cluster::{Cluster, Settings};
use crate::error::Error;
use crate::load::Clock;
use crate::report::Style;
use crate::rules::Rules;
use crate::time::parse_typed;
use crate::timeline::{Filter, compile_regex};
use crate::vocab::{Scope, Source};

impl InputArgs {
    pub(super) fn input(&self) -> Input {
        Input::Paths(self.paths.clone())
    }
}

impl CommonArgs {
    /// `other_pods` is whether logs outside the lifecycle may be wanted.
    pub(super) fn settings(&self, other_pods: bool) -> Result<Settings, Error> {
        let read = |path: &std::path::PathBuf| {
            let name = path.to_string_lossy().into_owned();
            let text = crate::bundle::read_text(path).map_err(|error| Error::Rules(format!("{name}: {error}")))?;
            Ok((name, text))
        };
        let mut settings =
            Settings::new(Rules::load(&self.rules.iter().map(read).collect::<Result<Vec<_>, Error>>()?)?);
        settings.clock = Clock { year: self.year, shifts: self.shift.clone() };
        (settings.read.mmap, settings.read.other_pods) = (!self.no_mmap, other_pods);
        self.limit.iter().for_each(|&(limit, value)| settings.read.limits.set(limit, value));
        Ok(settings)
    }

    pub(super) fn style(&self) -> Style {
        let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let color =
            self.color == Color::Always || (self.color == Color::Auto && !refused && std::io::stdout().is_terminal());
        Style { color, show_secrets: self.show_secrets }
    }

    /// The flags that change what is read, for a command line that reproduces a view.
    pub(super) fn reading_flags(&self) -> Vec<String> {
        let year = self.year.iter().map(|year| ("--year", year.to_string()));
        let shifts = self.shift.iter().map(|shift| ("--shift", shift.written.clone()));
        let rules = self.rules.iter().map(|path| ("--rules", path.to_string_lossy().into_owned()));
        let limits = self.limit.iter().map(|(limit, value)| ("--limit", format!("{limit}={value}")));
        year.chain(shifts).chain(rules).chain(limits).flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }
}

impl FilterArgs {
    /// Asking for `--source pod` can only mean the scope that has it.
    pub(super) fn scope_or(&self, default: Scope) -> Scope {
        self.scope.unwrap_or(if self.source.contains(&Source::Pod) { Scope::All } else { default })
    }

    /// The part that needs no bundle, so that a bad regex fails before a long load.
    pub(super) fn partial(&self) -> Result<Filter, Error> {
        let compile = |patterns: &[String]| {
            patterns.iter().map(|pattern| compile_regex(pattern).map_err(Error::Query)).collect::<Result<_, _>>()
        };
        Ok(Filter {
            sources: if self.source.is_empty() { None } else { Some(self.source.clone()) },
            level: self.level,
            include: compile(&self.grep)?,
            exclude: compile(&self.exclude)?,
            ..Filter::default()
        })
    }

    pub(super) fn resolve(&self, cluster: &Cluster) -> Result<Filter, Error> {
        let time = |flag: &str, text: &Option<String>| {
            text.as_deref()
                .map(|text| {
                    parse_typed(text, cluster.period()).map_err(|cause| Error::Query(format!("{flag}: {cause}")))
                })
                .transpose()
        };
        let (since, until) = (time("--since", &self.since)?, time("--until", &self.until)?);
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Error::Query("--since is later than --until".to_owned()));
        }
        Ok(Filter { machines: cluster.select(&self.machines.machines)?, since, until, ..self.partial()? })
    }

    pub(super) fn narrows_entries(&self) -> bool {
        !(self.source.is_empty() && self.grep.is_empty() && self.exclude.is_empty()) || self.level.is_some()
    }
}
