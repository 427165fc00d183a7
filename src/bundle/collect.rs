//! Turning the PATH arguments into a list of files: walking folders, opening archives.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;

use super::archive::{Archive, MemberSink};
use super::candidate::{Candidate, Collected};
use super::extent::{Backing, Extent};
use super::layout::{self, Placement, Role};
use super::limits::Limit;
use super::origin::Origin;
use super::spool::{Refusal, Spool};
use crate::error::Error;
use crate::model::Problem;

/// Real bundles stay far below this, and the walk takes a stack frame for each level.
const DEEPEST_FOLDER: usize = 128;

/// What a path says of a file that is worth reading.
struct Wanted {
    role: Role,
    top: usize,
}

impl Wanted {
    /// For a file that was found in a folder or an archive, not named by the user.
    fn found_at(self, parts: Vec<String>, origin: Origin) -> Candidate {
        Candidate { parts, top: self.top, role: self.role, named: false, origin }
    }
}

pub(super) struct Collector<'a> {
    pub(super) spool: &'a Spool,
    pub(super) other_pods: bool,
    /// How many files were met, wanted or not.
    pub(super) seen: AtomicU64,
    /// Other pods' logs are there, and were left out on request.
    pub(super) passed_over: AtomicBool,
}

fn borrowed(parts: &[String]) -> Vec<&str> {
    parts.iter().map(String::as_str).collect()
}

fn refused(parts: &[String], reason: impl std::fmt::Display) -> Error {
    Error::Refused(format!("{}: {reason}", parts.join("/")))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The parts that count of a path that the user named.
fn own_parts(path: &Path) -> Vec<String> {
    let absolute = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut parts: Vec<String> = absolute.iter().map(|part| part.to_string_lossy().into_owned()).collect();
    let start = layout::named_start(&borrowed(&parts));
    // A link to a file goes by the name that the user gave, not by its target's.
    if path.is_file()
        && let Some(last) = parts.last_mut()
    {
        *last = file_name(path);
    }
    parts.split_off(start)
}

struct FolderEntry {
    path: PathBuf,
    kind: fs::FileType,
}

/// Lists a folder whole, so that no descriptor stays open while we descend.
fn list(folder: &Path) -> io::Result<Vec<FolderEntry>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push(FolderEntry { path: entry.path(), kind: entry.file_type()? });
    }
    Ok(entries)
}

impl Collector<'_> {
    pub(super) fn argument(&self, path: &Path) -> Result<Collected, Error> {
        let cannot_open = |cause| Error::Open { path: path.to_owned(), cause };
        if path == Path::new("-") {
            return self.piped(&mut io::stdin().lock(), vec!["stdin".to_owned()]);
        }
        let metadata = fs::metadata(path).map_err(cannot_open)?;
        let parts = own_parts(path);
        if metadata.is_dir() {
            fs::read_dir(path).map_err(cannot_open)?;
            if layout::worth_entering(&borrowed(&parts)) {
                return self.folder(path, &parts);
            }
            // The user chose this folder, so its own name must not rule it out.
            return self.folder(path, &[".".to_owned()]);
        }
        let mut file = fs::File::open(path).map_err(cannot_open)?;
        if metadata.is_file() {
            self.named(Origin::Disk(path.into()), parts)
        } else {
            self.piped(&mut file, vec![file_name(path)])
        }
    }

    fn piped(&self, input: &mut dyn Read, parts: Vec<String>) -> Result<Collected, Error> {
        let spooled = self.spool.store(input).map_err(|error| refused(&parts, error))?;
        let damage = match spooled.damage {
            Some(error) => Collected::problem(&parts, error),
            None => Collected::default(),
        };
        let found = self.named(Origin::Spooled(spooled.extent), parts)?;
        Ok(found.merge(damage))
    }

    /// A file that the user named is read wherever it lies, unless it holds secrets.
    fn named(&self, origin: Origin, parts: Vec<String>) -> Result<Collected, Error> {
        let role = match layout::place(&borrowed(&parts)) {
            Placement::Secret => {
                return Ok(Collected::problem(&parts, "Secrets, ConfigMaps and keys are never opened"));
            }
            Placement::Read { role, .. } => role,
            Placement::Irrelevant => Role::Unknown,
        };
        let top = parts.len().saturating_sub(1);
        self.admit(Candidate { parts, top, role, named: true, origin }, 0)
    }

    /// Counts a file against the limit. `None` if it is not worth reading.
    fn wanted(&self, parts: &[String]) -> Result<Option<Wanted>, Error> {
        let limits = &self.spool.limits;
        if self.seen.fetch_add(1, Ordering::Relaxed) >= limits.get(Limit::Files) {
            return Err(refused(&parts[..1], limits.exceeded(Limit::Files)));
        }
        let Placement::Read { role, top } = layout::place(&borrowed(parts)) else { return Ok(None) };
        if role.is_only_for_browsing() && !self.other_pods {
            self.passed_over.store(true, Ordering::Relaxed);
            return Ok(None);
        }
        Ok(Some(Wanted { role, top }))
    }

    pub(super) fn in_memory(&self, path: &str, bytes: &[u8]) -> Result<Collected, Error> {
        let parts: Vec<String> = path.split('/').map(str::to_owned).collect();
        let Some(wanted) = self.wanted(&parts)? else { return Ok(Collected::default()) };
        let extent = Extent { backing: Backing::Memory(bytes.into()), start: 0, len: bytes.len() as u64 };
        self.admit(wanted.found_at(parts, Origin::Spooled(extent)), 0)
    }

    fn folder(&self, path: &Path, parts: &[String]) -> Result<Collected, Error> {
        if parts.len() > DEEPEST_FOLDER {
            return Ok(Collected::problem(parts, format!("folders are nested more than {DEEPEST_FOLDER} deep")));
        }
        let entries = match list(path) {
            Ok(entries) => entries,
            Err(error) => return Ok(Collected::problem(parts, error)),
        };
        entries
            .into_par_iter()
            .map(|entry| self.folder_entry(entry, parts))
            .try_reduce(Collected::default, |a, b| Ok(a.merge(b)))
    }

    fn folder_entry(&self, entry: FolderEntry, above: &[String]) -> Result<Collected, Error> {
        let FolderEntry { path, kind } = entry;
        let mut parts = above.to_vec();
        parts.push(file_name(&path));
        if kind.is_dir() {
            if self.enters(&parts) {
                return self.folder(&path, &parts);
            }
            return Ok(Collected::default());
        }
        if kind.is_symlink() && path.is_dir() && self.enters(&parts) {
            return Ok(Collected::problem(&parts, "links to folders are not followed; give it as a PATH of its own"));
        }
        let Some(wanted) = self.wanted(&parts)? else { return Ok(Collected::default()) };
        // `kind` came free with the listing. Only a link needs a second look.
        if !kind.is_file() && !path.is_file() {
            let reason = "not a regular file (a pipe, a device or a broken link)";
            return Ok(Collected::problem(&parts[wanted.top..], reason));
        }
        self.admit(wanted.found_at(parts, Origin::Disk(path.into())), 0)
    }

    fn enters(&self, folder: &[String]) -> bool {
        layout::worth_entering(&borrowed(folder))
    }

    /// Keeps a file, or opens it if it is an archive. `depth` counts the archives around it.
    fn admit(&self, file: Candidate, depth: u64) -> Result<Collected, Error> {
        let Some(archive) = self.as_archive(&file) else {
            return Ok(Collected { files: vec![file], ..Collected::default() });
        };
        let name = &file.parts[file.top..];
        if depth >= self.spool.limits.get(Limit::Nesting) {
            return Ok(Collected::problem(name, self.spool.limits.exceeded(Limit::Nesting)));
        }
        let mut members = Members { collector: self, archive: &file.parts, depth, found: Collected::default() };
        let Err(error) = archive.read(self.spool.limits, &mut members) else { return Ok(members.found) };
        if Refusal::is_behind(&error) {
            return Err(refused(name, error));
        }
        let reason = format!("the archive is truncated or damaged ({error}); what precedes was read");
        let mut found = members.found.merge(Collected::problem(name, reason));
        found.truncated = true;
        Ok(found)
    }

    fn as_archive(&self, file: &Candidate) -> Option<Archive> {
        if file.role != Role::Unknown {
            return None;
        }
        // A file that cannot be read is reported when its content is wanted.
        let extent = file.origin.extent().ok()?;
        Archive::recognise(&extent, self.spool.limits).ok()?
    }
}

/// Collects the wanted members of one archive.
struct Members<'a> {
    collector: &'a Collector<'a>,
    archive: &'a [String],
    depth: u64,
    found: Collected,
}

impl MemberSink for Members<'_> {
    fn lose(&mut self, path: &str, reason: &str) {
        self.found.problems.push(Problem::new(path, None, reason));
        self.found.truncated = true;
    }

    fn link(&mut self, path: &str) {
        let parts: Vec<&str> = path.split('/').collect();
        if matches!(layout::place(&parts), Placement::Read { .. }) {
            self.found.problems.push(Problem::new(path, None, "links in an archive are not followed"));
        }
    }

    fn keep(&mut self, path: &str, content: &mut dyn Read) -> io::Result<Option<u64>> {
        let refusal = |error: Error| Refusal::raise(error.to_string());
        if path.ends_with(['/', '\\']) {
            return Ok(None);
        }
        if path.starts_with(['/', '\\']) || path.split(['/', '\\']).any(|part| part == "..") {
            let reason = "an archive member with an absolute path or '..' is not read";
            self.found.problems.push(Problem::new(path, None, reason));
            return Ok(None);
        }
        let own = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let parts: Vec<String> = self.archive.iter().cloned().chain(own.map(str::to_owned)).collect();
        let Some(wanted) = self.collector.wanted(&parts).map_err(refusal)? else { return Ok(None) };
        let spooled = self.collector.spool.store(content)?;
        let len = spooled.extent.len();
        let file = wanted.found_at(parts, Origin::Spooled(spooled.extent));
        let inside = self.collector.admit(file, self.depth + 1).map_err(refusal)?;
        self.found = std::mem::take(&mut self.found).merge(inside);
        spooled.damage.map_or(Ok(Some(len)), Err)
    }
}
