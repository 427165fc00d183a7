//! Deciding how each file will be read: from its path if that says enough, else from its first bytes.

use std::sync::OnceLock;

use super::survey::Survey;
use crate::bundle::{Bundle, Role};
use crate::model::{Component, FileId, is_lifecycle_namespace};
use crate::parse::lines::{Dialect, SAMPLE_BYTES};
use crate::parse::sniff::{Sniffed, content_start, sniff};
use crate::text::one_line;
use crate::vocab::Source;

/// A file with one of these in its name was meant to be read, so failing to is a problem.
const READABLE_ENDINGS: [&str; 4] = [".log", ".json", ".yaml", ".csv"];

pub(crate) enum Plan {
    Log(Box<Log>),
    /// Objects or cloud records, as JSON or YAML.
    Document,
    /// One namespace's Events. Unless `keep_all`, step one takes only those that a search finds.
    Events {
        keep_all: bool,
    },
    /// Step one reads it only if its pod's log is a witness.
    PodObject,
    TrailCsv,
    GatherTime,
    /// Not something that machline reads, and nobody asked for it.
    Foreign,
    /// Should have been read, and why it was not.
    Unread(String),
}

pub(crate) struct Log {
    pub(crate) source: Source,
    /// The name of the container or program that wrote it.
    pub(crate) program: String,
    /// Where that program is one of the lifecycle's.
    pub(crate) component: Option<Component>,
    pub(crate) namespace: Option<String>,
    pub(crate) pod: Option<String>,
    /// It is the log of a container's previous run.
    pub(crate) has_ended: bool,
    /// The host that the file's path names.
    pub(crate) host: Option<String>,
    /// No layout says whose it is, so it may repeat any other file.
    pub(crate) loose: bool,
    pub(crate) dialect: Dialect,
    pub(super) survey: OnceLock<Result<Option<Survey>, String>>,
}

impl Log {
    fn new(source: Source, program: &str, dialect: Dialect) -> Self {
        Self {
            source,
            program: one_line(program),
            component: None,
            namespace: None,
            pod: None,
            has_ended: false,
            host: None,
            loose: false,
            dialect,
            survey: OnceLock::new(),
        }
    }

    /// Two containers or units can log the same line, but this file may be a copy of either.
    pub(super) fn may_copy_any(&self) -> bool {
        self.loose || self.host.is_some()
    }

    /// Whether step one takes only some of its lines.
    pub(super) fn is_searched(&self) -> bool {
        matches!(self.source, Source::Node | Source::Audit) || (self.source == Source::Pod && self.has_ended)
    }
}

impl From<Log> for Plan {
    fn from(log: Log) -> Self {
        Self::Log(Box::new(log))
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
                let log = Log::new(source, &container.name, Dialect::Container);
                Log {
                    component: container.component,
                    namespace: Some(container.namespace.clone()).filter(|namespace| !namespace.is_empty()),
                    pod: Some(container.pod.clone()),
                    has_ended: container.has_ended,
                    ..log
                }
                .into()
            }
            Role::Journal { host } => {
                Log { host: host.clone(), ..Log::new(Source::Node, "journal", Dialect::Journal) }.into()
            }
            Role::Audit => Log::new(Source::Audit, "kube-apiserver", Dialect::Audit).into(),
            Role::Objects => Self::Document,
            Role::PodObject { .. } if file.named => Self::Document,
            Role::PodObject { .. } => Self::PodObject,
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
            let meant_to_be_read = !head.is_empty() && READABLE_ENDINGS.iter().any(|ending| file.name.contains(ending));
            if file.named || meant_to_be_read { Self::Unread(reason.to_owned()) } else { Self::Foreign }
        };
        if head.is_empty() {
            return unread("the file is empty");
        }
        match sniff(&file.path, head) {
            Sniffed::Log { dialect, source, program } => {
                let if_unknown = if bundle.has_must_gather && !file.named { Source::Pod } else { Source::Controller };
                let log = Log::new(source.unwrap_or(if_unknown), program, dialect);
                Log { component: Component::from_word(program), loose: true, ..log }.into()
            }
            Sniffed::Document(_) => Self::Document,
            Sniffed::TrailCsv => Self::TrailCsv,
            Sniffed::Binary => unread("it is binary, and not a tar, zip, gzip, xz or zstd file"),
            Sniffed::Unknown => unread("it is not a log with timestamps, Kubernetes objects or cloud records"),
        }
    }
}
