//! Deciding how each file will be read: from its path if that says enough, else from its first bytes.

use std::io;
use std::sync::OnceLock;

use crate::bundle::{Bundle, Container, Extent, REMOVED, Role, Setting, Skip, is_removal_notice};
use crate::model::{Component, Duty, FileId, is_lifecycle_namespace};
use crate::parse::lines::{Dialect, SAMPLE_BYTES, Sample};
use crate::parse::mixture::PartKind;
use crate::parse::sniff::{Sniffed, content_start, sniff};
use crate::text::{count_newlines, one_line};
use crate::vocab::Source;

/// A file with one of these in its name was meant to be read, so failing to is a problem.
const READABLE_ENDINGS: [&str; 4] = [".log", ".json", ".yaml", ".csv"];

const BINARY: &str = "it is binary, and not a whole tar, zip, gzip, bzip2, xz or zstd file";
pub(super) const UNRECOGNISED: &str = "it holds no log lines, objects, tables of `oc` or cloud records";
/// Advice to someone who named a file that gave nothing.
pub(crate) const WHAT_IS_READ: &str = "give the output of `oc adm must-gather`, `oc logs --timestamps`, \
                                       `oc get -o yaml` or `journalctl`, and every part of a split archive";

pub(crate) enum Plan {
    Log(Box<Log>),
    /// Objects or cloud records, as JSON or YAML.
    Document,
    /// Objects that were made from tables and descriptions, whose times may be ages.
    Summary,
    /// It holds several kinds of thing, and its parts are read in its place.
    Mixture(LeftOut),
    /// What `date` printed on a host.
    HostDate,
    /// One namespace's Events. Unless `keep_all`, step one takes only those that a search finds.
    Events {
        keep_all: bool,
    },
    /// Step one reads only the pods in it that have lost a lease, or that a search shows to be in trouble.
    Pods,
    Health,
    TrailCsv,
    /// The steps of a CI run.
    Junit,
    GatherTime,
    /// Not something that machline reads, and nobody asked for it. With the reason.
    Foreign(&'static str),
    /// Should have been read, and why it was not.
    Unread(String),
}

/// What is in none of a mixture's parts.
pub(crate) struct LeftOut {
    pub(crate) prose_lines: usize,
    /// The first line of each table or description of a kind that is not read.
    pub(crate) foreign_tables: Vec<u32>,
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

    /// Someone who has `chosen` one log wants to see it, whichever pod wrote it.
    fn of_container(container: &Container, chosen: bool) -> Self {
        let source = if chosen && container.source == Source::Pod { Source::Controller } else { container.source };
        Self {
            component: container.component,
            namespace: Some(container.namespace.clone()).filter(|namespace| !namespace.is_empty()),
            pod: Some(container.pod.clone()),
            has_ended: container.has_ended,
            ..Self::new(source, &container.name, Dialect::Container)
        }
    }

    pub(crate) fn is_by(&self, duty: Duty) -> bool {
        self.component.is_some_and(|component| component.does(duty))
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
            Role::Container(container) => Log::of_container(container, file.named).into(),
            Role::Journal { host } => {
                Log { host: host.clone(), ..Log::new(Source::Node, "journal", Dialect::Journal) }.into()
            }
            Role::Audit => Log::new(Source::Audit, "kube-apiserver", Dialect::Audit).into(),
            Role::Objects | Role::Insights(_) => Self::Document,
            Role::OtherObjects => Self::Foreign(Skip::OtherKind.reason()),
            Role::HostDate => Self::HostDate,
            Role::PodObject { .. } | Role::PodList { .. } if file.named => Self::Document,
            Role::PodObject { .. } | Role::PodList { .. } => Self::Pods,
            Role::Health(_) => Self::Health,
            Role::Events { namespace } => Self::Events { keep_all: is_lifecycle_namespace(namespace) },
            Role::GatherTime => Self::GatherTime,
            Role::Unknown | Role::Boots { .. } => {
                match bundle.content(id).and_then(|content| content.read(0..SAMPLE_BYTES)) {
                    Ok(head) => Self::by_content(bundle, id, &head),
                    Err(error) => Self::Unread(error.to_string()),
                }
            }
        }
    }

    fn by_content(bundle: &Bundle, id: FileId, head: &[u8]) -> Self {
        let head = &head[content_start(head)..];
        if is_removal_notice(head) {
            return Self::Unread(REMOVED.to_owned());
        }
        if bundle.file(id).name.ends_with("junit_operator.xml") {
            return Self::Junit;
        }
        if head.is_empty() {
            return if bundle.file(id).named {
                Self::unread(bundle, id, "the file is empty")
            } else {
                Self::Foreign("empty")
            };
        }
        Self::of_sniffed(bundle, id, sniff(&bundle.file(id).path, head))
    }

    pub(super) fn of_part(bundle: &Bundle, whole: FileId, kind: PartKind) -> Self {
        match kind {
            PartKind::Dumped(by) => {
                let file = bundle.file(whole);
                Log::of_container(&by, file.named && file.name.ends_with("logs.txt")).into()
            }
            PartKind::Log {
                sniffed: Sniffed::Log { dialect: Dialect::Pasted, source, .. },
                role: Role::Container(by),
            } if by.component.is_some() || source.is_none() => {
                let is_chosen = bundle.file(whole).named || !bundle.has_must_gather;
                Log { loose: true, dialect: Dialect::Pasted, has_ended: false, ..Log::of_container(&by, is_chosen) }
                    .into()
            }
            PartKind::Log { sniffed, .. } => Self::of_sniffed(bundle, whole, sniffed),
            PartKind::Document => Self::Document,
            PartKind::Summary => Self::Summary,
        }
    }

    fn of_sniffed(bundle: &Bundle, id: FileId, sniffed: Sniffed) -> Self {
        let named = bundle.file(id).named;
        match sniffed {
            Sniffed::Log { program: "must-gather", .. } if !named && bundle.has_nodes() => {
                Self::Foreign("the gather's own log, which is read only if no Nodes were collected")
            }
            Sniffed::Log { dialect, source, program } => {
                let is_among_many = bundle.has_must_gather || bundle.file(id).setting == Setting::InDump;
                let if_unknown = if is_among_many && !named { Source::Pod } else { Source::Controller };
                let log = Log::new(source.unwrap_or(if_unknown), program, dialect);
                Log { component: Component::named(program), loose: true, ..log }.into()
            }
            Sniffed::Document(_) => Self::Document,
            Sniffed::TrailCsv => Self::TrailCsv,
            Sniffed::OwnOutput if named => {
                Self::Unread("it is machline's own output; give the files that it was made from".to_owned())
            }
            Sniffed::OwnOutput => Self::Foreign("machline's own output"),
            Sniffed::Markup => Self::unread(bundle, id, "it is a page, a picture, a script or a certificate"),
            Sniffed::Binary => Self::unread(bundle, id, BINARY),
            Sniffed::Unknown => Self::unread(bundle, id, UNRECOGNISED),
        }
    }

    pub(super) fn unread(bundle: &Bundle, id: FileId, reason: &'static str) -> Self {
        let file = bundle.file(id);
        if file.named {
            Self::Unread(format!("{reason}; {WHAT_IS_READ}"))
        } else if file.setting != Setting::InDump && READABLE_ENDINGS.iter().any(|ending| file.name.contains(ending)) {
            Self::Unread(reason.to_owned())
        } else {
            Self::Foreign(reason)
        }
    }
}

/// Most logs show a header at once, and there can be a hundred thousand of them.
const GLANCE_BYTES: u64 = 4 << 10;

pub(crate) struct Survey {
    pub(crate) sample: Sample,
    /// Where the log starts, below any shell prompt.
    pub(super) start: u64,
    pub(super) lines_above: u32,
}

impl Survey {
    /// `None` for an empty log. A `loose` one may start with the command that printed it.
    pub(super) fn take(bundle: &Bundle, file: FileId, dialect: Dialect, loose: bool) -> io::Result<Option<Self>> {
        let content = bundle.content(file)?;
        if content.len() == 0 {
            return Ok(None);
        }
        let content = &content.held_open()?;
        let glance = Self::of_ends(content, GLANCE_BYTES, dialect, loose)?;
        if content.len() <= GLANCE_BYTES || (glance.sample.has_headers && !loose) {
            return Ok(Some(glance));
        }
        Self::of_ends(content, SAMPLE_BYTES, dialect, loose).map(Some)
    }

    /// From the whole lines among `size` bytes at each end.
    fn of_ends(content: &Extent, size: u64, dialect: Dialect, loose: bool) -> io::Result<Self> {
        let head = content.read(0..size)?;
        let start = if loose { content_start(&head) } else { 0 };
        let mut sample = Sample::default();
        if content.len() <= size {
            sample.add(&head[start..], dialect);
        } else {
            let end = memchr::memrchr(b'\n', &head).unwrap_or(head.len());
            sample.add(head.get(start..end).unwrap_or_default(), dialect);
            let tail = content.read(content.len() - size..content.len())?;
            sample.add(&tail[memchr::memchr(b'\n', &tail).unwrap_or(tail.len())..], dialect);
        }
        Ok(Self { sample, start: start as u64, lines_above: count_newlines(&head[..start]) })
    }
}
