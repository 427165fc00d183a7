//! Deciding how each file will be read: from its path if that says enough, else from its first bytes.

use std::sync::OnceLock;

use regex::Regex;

use super::survey::Survey;
use crate::bundle::{Bundle, FileId, Role, is_lifecycle_namespace};
use crate::error::Error;
use crate::parse::lines::{Dialect, SAMPLE_BYTES};
use crate::parse::sniff::{Sniffed, content_start, sniff};
use crate::time::Span;
use crate::vocab::Source;

pub(crate) enum Plan {
    Log(Box<Log>),
    /// Objects or cloud records, as JSON or YAML.
    Document,
    /// One namespace's Events. Unless `keep_all`, step one takes only those that a search finds.
    Events {
        keep_all: bool,
    },
    TrailCsv,
    GatherTime,
    /// Not something that machline reads, and nobody asked for it.
    Foreign,
    /// Should have been read, and why it was not.
    Unread(String),
}

pub(crate) struct Log {
    pub(crate) source: Source,
    pub(crate) component: String,
    pub(crate) pod: Option<String>,
    /// The host that the file's path names.
    pub(crate) host: Option<String>,
    /// No layout says whose it is, so it may repeat any other file.
    pub(crate) loose: bool,
    pub(crate) dialect: Dialect,
    pub(super) survey: OnceLock<Result<Option<Survey>, String>>,
}

impl Log {
    fn plan(source: Source, component: &str, dialect: Dialect, adjust: impl FnOnce(&mut Self)) -> Plan {
        let component = crate::text::one_line(component);
        let mut log = Self { source, component, pod: None, host: None, loose: false, dialect, survey: OnceLock::new() };
        adjust(&mut log);
        Plan::Log(Box::new(log))
    }

    /// Whether step one takes only the lines that a byte search finds.
    pub(super) fn is_searched(&self) -> bool {
        matches!(self.source, Source::Node | Source::Audit)
    }
}

impl Plan {
    pub(super) fn of(bundle: &Bundle, id: FileId) -> Self {
        let file = bundle.file(id);
        match &file.role {
            Role::Container(container) => {
                // Someone who names one log wants to see it, whichever pod wrote it.
                let source =
                    if file.named && container.source == Source::Pod { Source::Controller } else { container.source };
                Log::plan(source, &container.name, Dialect::Container, |log| log.pod = Some(container.pod.clone()))
            }
            Role::Journal { host } => {
                Log::plan(Source::Node, "journal", Dialect::Journal, |log| log.host.clone_from(host))
            }
            Role::Audit => Log::plan(Source::Audit, "kube-apiserver", Dialect::Audit, |_| {}),
            Role::Objects => Self::Document,
            Role::Events { namespace } => Self::Events { keep_all: is_lifecycle_namespace(namespace) },
            Role::GatherTime => Self::GatherTime,
            Role::Unknown => match bundle.content(id).and_then(|content| content.read(0..SAMPLE_BYTES)) {
                Ok(head) => Self::by_content(bundle, id, &head),
                Err(error) => Self::Unread(error.to_string()),
            },
        }
    }

    fn by_content(bundle: &Bundle, id: FileId, head: &[u8]) -> Self {
        let file = bundle.file(id);
        let head = &head[content_start(head)..];
        let unread = |reason: &str| {
            let meant_to_be_read = [".log", ".json", ".yaml", ".csv"].iter().any(|ending| file.name.contains(ending));
            if file.named || (meant_to_be_read && !head.is_empty()) {
                Self::Unread(reason.to_owned())
            } else {
                Self::Foreign
            }
        };
        match sniff(&file.path, head) {
            _ if head.is_empty() => unread("the file is empty"),
            Sniffed::Log { dialect, source, component } => {
                let stray = if bundle.has_must_gather && !file.named { Source::Pod } else { Source::Controller };
                Log::plan(source.unwrap_or(stray), component, dialect, |log| log.loose = true)
            }
            Sniffed::Document(_) => Self::Document,
            Sniffed::TrailCsv => Self::TrailCsv,
            Sniffed::Binary => unread("it is binary, and not a tar, zip, gzip, xz or zstd file"),
            Sniffed::Unknown => unread("it is not a log with timestamps, Kubernetes objects or cloud records"),
        }
    }
}

/// `--shift GLOB=±DURATION`.
#[derive(Clone, Debug)]
pub(crate) struct Shift {
    pub(crate) written: String,
    glob: Regex,
    by: Span,
}

impl Shift {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let wrong = || "expected GLOB=±DURATION, such as 'journal*.log=-2h'".to_owned();
        let (glob, by) = text.rsplit_once('=').ok_or_else(wrong)?;
        let pattern = regex::escape(glob.trim_start_matches("./")).replace(r"\*", ".*").replace(r"\?", ".");
        let glob = Regex::new(&format!("(^|/){pattern}$")).map_err(|_| wrong())?;
        Ok(Self { written: text.to_owned(), glob, by: Span::parse(by).ok_or_else(wrong)? })
    }

    fn applies_to(&self, bundle: &Bundle, id: FileId) -> bool {
        let file = bundle.file(id);
        // A file argument is known by its name alone, but the user may repeat the path as typed.
        let as_typed = || {
            self.written
                .rsplit_once('=')
                .is_some_and(|(glob, _)| file.named && glob.ends_with(&format!("/{}", file.name)))
        };
        self.glob.is_match(&file.path) || as_typed()
    }

    pub(super) fn total(shifts: &[Self], bundle: &Bundle, id: FileId) -> Span {
        shifts.iter().filter(|shift| shift.applies_to(bundle, id)).fold(Span::ZERO, |sum, shift| sum + shift.by)
    }
}

pub(super) fn check_shifts(bundle: &Bundle, shifts: &[Shift]) -> Result<(), Error> {
    match shifts.iter().find(|shift| !bundle.ids().any(|id| shift.applies_to(bundle, id))) {
        Some(shift) => Err(Error::Query(format!(
            "--shift {} matches no file; `machline sources` lists their names",
            shift.written
        ))),
        None => Ok(()),
    }
}
