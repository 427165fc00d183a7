//! What front ends may ask of a snapshot's machines, entries and files.

use std::io;

use rustc_hash::FxHashMap;

use super::opened::Cluster;
use crate::diagnose::{Finding, FindingPart, what_is_wrong};
use crate::error::Error;
use crate::lifecycle::Subject;
use crate::load::{Place, Progress, TextStore};
use crate::model::{Entry, FileId, Flavour, Flavours, MachineId};
use crate::text::{Secrets, count_newlines, split_lines};
use crate::timeline::Rows;
use crate::vocab::Milestone;

/// One of the files that were opened.
#[derive(Clone, Copy)]
pub(crate) struct FileInfo<'a> {
    pub(crate) name: &'a str,
    /// Its public address, or that of its archive.
    pub(crate) url: Option<&'a str>,
    pub(crate) namespace: Option<&'a str>,
    pub(crate) pod: Option<&'a str>,
}

/// The bytes of a file around an entry, as they are on disk.
pub(crate) struct FileExcerpt {
    pub(crate) bytes: Vec<u8>,
    /// The number of the line on which `bytes` start.
    pub(crate) first_line: u32,
    /// Where the entry starts in `bytes`.
    pub(crate) entry_start: usize,
    pub(crate) has_more_before: bool,
    pub(crate) has_more_after: bool,
}

impl Cluster {
    /// That by which the cluster is known, if the files show any.
    pub(crate) fn flavour(&self) -> Option<Flavour> {
        self.history.flavour
    }

    pub(crate) fn flavours(&self) -> Flavours {
        self.history.flavours
    }

    pub(crate) fn id(&self) -> Option<&str> {
        self.history.version()?.cluster_id.as_deref()
    }

    pub(crate) fn subject(&self, id: MachineId) -> Subject<'_> {
        self.history.subject(id)
    }

    /// In order of name.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = Subject<'_>> + Clone {
        self.history.subjects()
    }

    pub(crate) fn machine_count(&self) -> usize {
        self.history.roster.machines.len()
    }

    /// Those that `typed` names, by any of their identities.
    pub(crate) fn machines_named(&self, typed: &str) -> Vec<MachineId> {
        self.history.roster.select(typed)
    }

    /// As `machines_named`, for a name that may be only begun.
    pub(crate) fn machines_while_typing(&self, typed: &str) -> Vec<MachineId> {
        self.history.roster.select_while_typing(typed)
    }

    pub(crate) fn nearest_names(&self, typed: &str) -> Vec<&str> {
        self.history.roster.nearest(typed)
    }

    pub(crate) fn lifecycle_rows(&self) -> &Rows {
        self.history.rows()
    }

    #[inline]
    pub(crate) fn milestone_at(&self, entry: &Entry) -> Option<Milestone> {
        self.history.milestone_at(entry)
    }

    pub(crate) fn texts(&self) -> &TextStore {
        &self.history.texts
    }

    /// How text that is not from the files, such as a note, must be treated before it is handed on.
    pub(crate) fn secrets(&self) -> Secrets {
        self.history.files.secrets
    }

    /// The finding with only the parts that are `wanted`, if there are any.
    pub(crate) fn narrow(&self, finding: &Finding, wanted: impl Fn(&FindingPart) -> bool) -> Option<Finding> {
        finding.narrowed(&self.history, wanted)
    }

    /// A clause for a headline.
    pub(crate) fn what_is_wrong(&self, finding: &Finding) -> String {
        what_is_wrong(&self.history, finding)
    }

    pub(crate) fn file(&self, id: FileId) -> FileInfo<'_> {
        let files = &self.history.files;
        FileInfo { name: files.name(id), url: files.url(id), namespace: files.namespace(id), pod: files.pod(id) }
    }

    /// In the order of their ids.
    pub(crate) fn files(&self) -> impl Iterator<Item = FileInfo<'_>> {
        self.history.files.bundle.ids().map(|id| self.file(id))
    }

    /// Tells apart the entries that come from one line.
    pub(crate) fn record(&self, entry: &Entry) -> u64 {
        self.history.files.record(entry)
    }

    /// `reach` bytes on either side. A part of a paste comes with all that was around it.
    pub(crate) fn surroundings(&self, entry: &Entry, reach: u64) -> io::Result<FileExcerpt> {
        let bundle = &self.history.files.bundle;
        let (mut place, file) = (self.texts().place(entry), bundle.whole(entry.file()));
        if file != place.file {
            let whole = bundle.window(file, 0..u64::MAX)?;
            let line = split_lines(&whole).nth(place.line.saturating_sub(1) as usize);
            place = Place { file, offset: line.map_or(0, |(offset, _)| offset as u64), ..place };
        }
        let content = bundle.content(file)?;
        let (from, to) = (place.offset.saturating_sub(reach), place.offset + (place.len as u64).min(8 * reach) + reach);
        let bytes = content.read(from..to)?;
        let entry_start = ((place.offset - from) as usize).min(bytes.len());
        Ok(FileExcerpt {
            first_line: place.line.saturating_sub(count_newlines(&bytes[..entry_start])),
            has_more_before: from > 0,
            has_more_after: to < content.len(),
            entry_start,
            bytes,
        })
    }

    /// Whether two must-gathers, Insights archives or dumps hold the same Node, and are not copies of each other.
    pub(crate) fn has_several_gathers(&self) -> bool {
        let bundle = &self.history.files.bundle;
        // A must-gather may carry several Insights archives of its own.
        let places = if bundle.has_must_gather { &["/core/nodes/"][..] } else { &["/config/node/", "/nodes.json"] };
        let read = |id| bundle.window(id, 0..u64::MAX).ok();
        let mut earlier_file = FxHashMap::default();
        bundle.ids().any(|id| {
            let path = &bundle.file(id).path;
            let Some(at) = places.iter().find_map(|place| path.find(place)) else { return false };
            earlier_file.insert(&path[at..], id).is_some_and(|earlier| read(earlier).as_deref() != read(id).as_deref())
        })
    }

    /// How far the reading of the rest has got.
    pub(crate) fn progress(&self) -> &Progress {
        &self.history.files.progress
    }

    /// Says so, if a read has found that files are no longer what they were.
    pub(crate) fn changes(&self) -> Option<String> {
        self.history.files.bundle.changes()
    }

    /// Fails if unpacking any file so far ran into a limit or out of room.
    pub(crate) fn check_refusals(&self) -> Result<(), Error> {
        self.history.files.bundle.check_refusals()
    }
}
