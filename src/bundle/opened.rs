//! An opened bundle: its numbered files, and their content on demand.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::collect::{Collected, Collector};
use super::extent::{Backing, Bytes, Extent};
use super::layout::Role;
use super::limits::{Limit, Limits};
use super::spool::{Origin, Refusal, Spool};
use super::unopened::Unopened;
use super::{decode, naming};
use crate::error::Error;
use crate::model::{FileId, Problem};
use crate::text::one_line;

/// A small paste can be read where there is no temporary folder.
const LARGEST_PART_IN_MEMORY: usize = 256 << 10;

/// What lies around a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    Loose,
    /// A collector wrote its folder.
    InLayout,
    /// That collector takes everything, so a file that is not known is of no concern.
    InDump,
}

pub(crate) struct InputFile {
    pub(crate) name: String,
    /// The whole path below the argument, for hints that a folder's name gives.
    pub(crate) path: String,
    pub(crate) role: Role,
    /// The user named this very file, so failing to read it must be reported.
    pub(crate) named: bool,
    pub(crate) setting: Setting,
    /// Where anyone can download it, or the archive that holds it.
    pub(crate) url: Option<String>,
    /// `None` for a whole file.
    pub(crate) part: Option<Part>,
    origin: Origin,
    plain: OnceLock<io::Result<decode::Plain>>,
}

pub(crate) struct Bundle {
    files: Vec<InputFile>,
    spool: Spool,
    mmap: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) unopened: Unopened,
    pub(crate) truncated: bool,
    pub(crate) has_must_gather: bool,
    pub(crate) passed_over_pods: bool,
}

impl Bundle {
    pub(crate) fn open(input: &Input, options: ReadOptions) -> Result<Self, Error> {
        let mut limits = options.limits;
        limits.set(Limit::Files, limits.get(Limit::Files).min(1 << FileId::BITS));
        let spool = Spool::new(limits);
        let collector = Collector { spool: &spool, options, seen: 0.into(), passed_over: false.into() };
        let mut found = Collected::default();
        match input {
            Input::Paths(paths) => {
                let mut paths: Vec<(PathBuf, &PathBuf)> =
                    paths.iter().map(|path| (path.canonicalize().unwrap_or_else(|_| path.clone()), path)).collect();
                paths.sort();
                paths.dedup_by(|a, b| a.0 == b.0);
                found = collector.arguments(&paths.iter().map(|(_, path)| path.as_path()).collect::<Vec<_>>())?;
            }
            Input::Memory(files) => {
                for (path, bytes) in files {
                    found = found.merge(collector.in_memory(path, bytes)?);
                }
                found = collector.settle_asides(found)?;
            }
        }
        let passed_over_pods = collector.passed_over.into_inner();
        let has_must_gather = naming::settle(&mut found.files);
        let mut files: Vec<InputFile> = found
            .files
            .into_iter()
            .map(|file| InputFile {
                name: one_line(&file.parts[file.top..].join("/")),
                path: file.parts.join("/"),
                role: file.role,
                named: file.named,
                setting: file.setting,
                url: file.url,
                part: None,
                origin: file.origin,
                plain: OnceLock::new(),
            })
            .collect();
        files.sort_by(|a, b| a.name.cmp(&b.name));
        number_twins(&mut files);
        Ok(Self {
            files,
            spool,
            mmap: options.mmap,
            problems: found.problems,
            unopened: found.unopened,
            truncated: found.truncated,
            has_must_gather,
            passed_over_pods,
        })
    }

    /// Adds a part after all files. `path` is where its lines were first written, if they say.
    pub(crate) fn add_part(&mut self, whole: FileId, text: PartText, path: Option<&str>) -> Result<FileId, Error> {
        let file = self.file(whole);
        let refused = |reason: String| Error::Refused(format!("{}: {reason}", file.name));
        if self.files.len() >= 1 << FileId::BITS {
            return Err(refused(self.limits().exceeded(Limit::Files)));
        }
        let extent = if text.bytes.len() <= LARGEST_PART_IN_MEMORY {
            Extent { start: 0, len: text.bytes.len() as u64, backing: Backing::Memory(text.bytes.into()) }
        } else {
            self.spool.store(&mut &text.bytes[..]).map_err(|error| refused(error.to_string()))?.extent
        };
        self.files.push(InputFile {
            name: file.name.clone(),
            path: path.unwrap_or(&file.path).to_owned(),
            role: Role::Unknown,
            named: file.named,
            setting: file.setting,
            url: file.url.clone(),
            part: Some(Part { whole, origins: text.origins }),
            origin: Origin::Spooled(extent.clone()),
            plain: OnceLock::from(Ok(decode::Plain { extent, damage: None })),
        });
        Ok(FileId(self.files.len() as u32 - 1))
    }

    /// The file as the user knows it.
    pub(crate) fn whole(&self, id: FileId) -> FileId {
        self.file(id).part.as_ref().map_or(id, |part| part.whole)
    }

    /// The number by which the user knows a line.
    pub(crate) fn line_in_whole(&self, id: FileId, line: u32) -> u32 {
        self.file(id).part.as_ref().map_or(line, |part| part.line_in_whole(line))
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.spool.limits
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    /// Whether a must-gather's folder of Nodes is among the files.
    pub(crate) fn has_nodes(&self) -> bool {
        self.files.iter().any(|file| file.role == Role::Objects && file.path.contains("core/nodes"))
    }

    pub(crate) fn file(&self, id: FileId) -> &InputFile {
        &self.files[id.index()]
    }

    /// The file as plain text, unpacked on first use.
    pub(crate) fn content(&self, id: FileId) -> io::Result<&Extent> {
        let file = self.file(id);
        let plain = file.plain.get_or_init(|| decode::plain(&file.origin, file.role == Role::Unknown, &self.spool));
        plain.as_ref().map(|plain| &plain.extent).map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }

    /// Why `content` is less than the whole file, if it is.
    pub(crate) fn damage(&self, id: FileId) -> Option<&str> {
        self.file(id).plain.get()?.as_ref().ok()?.damage.as_deref()
    }

    /// Says so, if a read has found that files are no longer what they were.
    pub(crate) fn changes(&self) -> Option<String> {
        let has_changed = |file: &&InputFile| matches!(file.plain.get(), Some(Ok(plain)) if plain.extent.has_changed());
        let mut changed = self.files.iter().filter(has_changed);
        let name = &changed.next()?.name;
        Some(match changed.count() {
            0 => format!("a file has changed on disk: {name}"),
            others => format!("{} files have changed on disk: {name} and others", others + 1),
        })
    }

    /// Fails if unpacking any file so far ran into a limit or out of room.
    pub(crate) fn check_refusals(&self) -> Result<(), Error> {
        for file in &self.files {
            if let Some(Err(error)) = file.plain.get()
                && Refusal::is_behind(error)
            {
                return Err(Error::Refused(format!("{}: {error}", file.name)));
            }
        }
        Ok(())
    }

    /// A part of a file for scanning, memory-mapped if it was unpacked and the user did not say otherwise.
    pub(crate) fn window(&self, id: FileId, range: Range<u64>) -> io::Result<Bytes> {
        let extent = self.content(id)?;
        if self.mmap { extent.map(range) } else { extent.read(range).map(Bytes::Read) }
    }
}

/// Tells apart files whose whole paths agree, as when two arguments have the same name.
fn number_twins(files: &mut [InputFile]) {
    let mut renamed = false;
    for twins in files.chunk_by_mut(|a, b| a.name == b.name).filter(|twins| twins.len() > 1) {
        for (number, file) in twins.iter_mut().enumerate() {
            let folder = match &file.origin {
                Origin::Disk(path) if file.named => path.parent().and_then(Path::file_name),
                _ => None,
            };
            let folder = folder.map_or_else(|| (number + 1).to_string(), |name| one_line(&name.to_string_lossy()));
            file.name = format!("{folder}/{}", file.name);
            renamed = true;
        }
    }
    if renamed {
        files.sort_by(|a, b| a.name.cmp(&b.name));
    }
}

/// What to open.
#[derive(Clone)]
pub(crate) enum Input {
    Paths(Vec<PathBuf>),
    /// Relative paths with their content.
    Memory(Vec<(String, Vec<u8>)>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadOptions {
    pub(crate) mmap: bool,
    /// Whether logs outside the lifecycle will ever be wanted.
    pub(crate) other_pods: bool,
    /// Whether objects of every kind will be.
    pub(crate) other_kinds: bool,
    /// Whether a link to a file, met in a folder, is read. It may lead anywhere.
    pub(crate) follows_links: bool,
    /// Whether to walk even the folders in which nothing is read, so as to count their files.
    pub(crate) count_all: bool,
    pub(crate) limits: Limits,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            mmap: true,
            other_pods: true,
            other_kinds: false,
            follows_links: true,
            count_all: false,
            limits: Limits::default(),
        }
    }
}

/// Where a line of a part was in its file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LineOrigin {
    /// Where it starts in the part.
    pub(crate) offset: u64,
    /// Counted from 1.
    pub(crate) line: u32,
    /// How many entries precede it on that line.
    pub(crate) record: u32,
}

#[derive(Debug, Default)]
pub(crate) struct PartText {
    pub(crate) bytes: Vec<u8>,
    /// One for each line.
    pub(crate) origins: Vec<LineOrigin>,
}

impl PartText {
    pub(crate) fn push(&mut self, text: &[u8], line: u32, record: u32) {
        self.origins.push(LineOrigin { offset: self.bytes.len() as u64, line, record });
        self.bytes.extend_from_slice(text);
        self.bytes.push(b'\n');
    }

    pub(crate) fn append(&mut self, other: Self) {
        let start = self.bytes.len() as u64;
        self.origins.extend(other.origins.iter().map(|origin| LineOrigin { offset: start + origin.offset, ..*origin }));
        self.bytes.extend(other.bytes);
    }
}

pub(crate) struct Part {
    pub(crate) whole: FileId,
    pub(super) origins: Vec<LineOrigin>,
}

impl Part {
    /// The file's number for a line of the part. Both count from 1.
    pub(crate) fn line_in_whole(&self, line: u32) -> u32 {
        let origin = self.origins.get(line.saturating_sub(1) as usize).or(self.origins.last());
        origin.map_or(line, |origin| origin.line)
    }

    pub(crate) fn record_at(&self, offset: u64) -> u32 {
        let at = self.origins.partition_point(|origin| origin.offset < offset);
        self.origins.get(at).map_or(0, |origin| origin.record)
    }
}
