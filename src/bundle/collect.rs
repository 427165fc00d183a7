//! Turning the PATH arguments into a list of files: walking folders, opening archives.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::archive::{Archive, MemberSink};
use super::decode::DAMAGE_KEPT;
use super::extent::{Backing, Extent};
use super::layout::{self, Placement, Role, Skip};
use super::limits::Limit;
use super::naming::Provenance;
use super::opened::{ReadOptions, Setting};
use super::spool::{Origin, Refusal, Spool};
use super::unopened::Unopened;
use super::volumes::{self, Volumes};
use crate::error::Error;
use crate::model::Problem;

/// Real bundles stay far below this, and the walk takes a stack frame for each level.
const DEEPEST_FOLDER: usize = 128;

/// What a path says of a file that may be worth reading.
struct Wanted {
    role: Role,
    top: usize,
    is_aside: bool,
}

pub(super) struct Collector<'a> {
    pub(super) spool: &'a Spool,
    pub(super) options: ReadOptions,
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
    /// `paths` are in order, and all different.
    pub(super) fn arguments(&self, paths: &[&Path]) -> Result<Collected, Error> {
        let sets = volumes::find(paths.iter().copied());
        let mut found = Collected::default();
        for &path in paths {
            let own = match sets.iter().find(|set| set.paths.iter().any(|volume| volume == path)) {
                Some(set) if set.paths[0] == path => self.volumes(set, own_parts(path))?,
                Some(_) => continue,
                None => self.argument(path)?,
            };
            let mut own = self.settle_asides(own)?;
            if let Some(provenance) = Provenance::load(path) {
                let top = own_parts(path).len();
                for file in &mut own.files {
                    file.url = provenance.url_of(path, file.parts.get(top..).unwrap_or_default());
                }
            }
            found = found.merge(own);
        }
        Ok(found)
    }

    fn volumes(&self, set: &Volumes, parts: Vec<String>) -> Result<Collected, Error> {
        let gap = match &set.missing {
            Some(name) => {
                Collected::problem(&parts, format!("its part {name} is missing, so later parts were not read"))
            }
            None => Collected::default(),
        };
        Ok(self.named(Origin::Spooled(set.extent.clone()), parts)?.merge(gap))
    }

    /// Now that the layouts of one argument are known, reads what lies outside them, whatever its name.
    pub(super) fn settle_asides(&self, mut found: Collected) -> Result<Collected, Error> {
        while let Some(file) = found.asides.pop() {
            let is_inside = found.roots.cover(&file.parts) || found.closed_roots.cover(&file.parts);
            let own = if !is_inside || self.wants_snapshot(&file.parts) {
                self.admit(file, 1)?
            } else if self.wants_objects(&file.parts) {
                self.admit(Candidate { role: Role::OtherObjects, ..file }, 1)?
            } else {
                Collected::skipped(&file.parts, Skip::OtherData)
            };
            found = found.merge(own);
        }
        for file in std::mem::take(&mut found.files) {
            if file.role != Role::Unknown || !found.closed_roots.cover(&file.parts) {
                found.files.push(Candidate { setting: found.setting_of(&file.parts), ..file });
            } else if self.wants_objects(&file.parts) {
                found.files.push(Candidate { role: Role::OtherObjects, ..file });
            } else {
                found.unopened.add(Skip::OtherData, &file.parts);
            }
        }
        Ok(found)
    }

    fn wants_snapshot(&self, parts: &[String]) -> bool {
        self.options.other_pods && layout::holds_snapshots(&borrowed(parts))
    }

    fn wants_objects(&self, parts: &[String]) -> bool {
        self.options.other_kinds && parts.last().is_some_and(|name| layout::is_document(name))
    }

    fn argument(&self, path: &Path) -> Result<Collected, Error> {
        let cannot_open = |cause| Error::Open { path: path.to_owned(), cause };
        if path == Path::new("-") {
            return self.piped(&mut io::stdin().lock(), vec!["stdin".to_owned()]);
        }
        let metadata = fs::metadata(path).map_err(cannot_open)?;
        let parts = own_parts(path);
        if metadata.is_dir() {
            fs::read_dir(path).map_err(cannot_open)?;
            if layout::skip_of_folder(&borrowed(&parts)).is_none() {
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
            Placement::Skipped(Skip::Secret) => return Ok(Collected::problem(&parts, Skip::Secret.reason())),
            Placement::Read { role, .. } => role,
            Placement::Aside | Placement::Skipped(_) => Role::Unknown,
        };
        let top = parts.len().saturating_sub(1);
        self.admit(Candidate { parts, top, role, named: true, setting: Setting::Loose, url: None, origin }, 0)
    }

    /// Counts a file against the limit, and notes in `found` what its path shows. `None` if it is not worth reading.
    fn wanted(&self, parts: &[String], found: &mut Collected) -> Result<Option<Wanted>, Error> {
        let limits = &self.spool.limits;
        if self.seen.fetch_add(1, Ordering::Relaxed) >= limits.get(Limit::Files) {
            return Err(refused(&parts[..1], limits.exceeded(Limit::Files)));
        }
        let path = borrowed(parts);
        if let Some(depth) = layout::closed_root(&path) {
            found.closed_roots.add(&parts[..depth]);
        }
        if let Some(depth) = layout::dump_root(&path) {
            found.roots.add(&parts[..depth]);
            found.dump_roots.add(&parts[..depth]);
        }
        let (role, top) = match layout::place(&path) {
            Placement::Read { role, top } => (role, top),
            Placement::Aside
                if !found.roots.cover(parts) || self.wants_snapshot(parts) || self.wants_objects(parts) =>
            {
                return Ok(Some(Wanted { role: Role::Unknown, top: parts.len().saturating_sub(1), is_aside: true }));
            }
            Placement::Aside => {
                found.unopened.add(Skip::OtherData, parts);
                return Ok(None);
            }
            Placement::Skipped(Skip::OtherKind) if self.wants_objects(parts) => {
                return Ok(Some(Wanted { role: Role::OtherObjects, top: layout::top_in_tree(&path), is_aside: false }));
            }
            Placement::Skipped(why) => {
                found.unopened.add(why, parts);
                return Ok(None);
            }
        };
        if !matches!(role, Role::Unknown | Role::GatherTime) {
            found.roots.add(&parts[..top]);
        }
        if role.is_only_for_browsing() && !self.options.other_pods {
            self.passed_over.store(true, Ordering::Relaxed);
            if self.options.count_all {
                found.unopened.add(Skip::OutOfScope, parts);
            }
            return Ok(None);
        }
        Ok(Some(Wanted { role, top, is_aside: false }))
    }

    /// For a file that was found in a folder or an archive, not named by the user.
    fn take(&self, wanted: Wanted, parts: Vec<String>, origin: Origin, depth: u64) -> Result<Collected, Error> {
        let file = Candidate {
            parts,
            top: wanted.top,
            role: wanted.role,
            named: false,
            setting: Setting::Loose,
            url: None,
            origin,
        };
        if wanted.is_aside {
            return Ok(Collected { asides: vec![file], ..Collected::default() });
        }
        self.admit(file, depth)
    }

    pub(super) fn in_memory(&self, path: &str, bytes: &[u8]) -> Result<Collected, Error> {
        let parts: Vec<String> = path.split('/').map(str::to_owned).collect();
        let mut found = Collected::default();
        let Some(wanted) = self.wanted(&parts, &mut found)? else { return Ok(found) };
        let extent = Extent { backing: Backing::Memory(bytes.into()), start: 0, len: bytes.len() as u64 };
        Ok(found.merge(self.take(wanted, parts, Origin::Spooled(extent), 0)?))
    }

    fn folder(&self, path: &Path, parts: &[String]) -> Result<Collected, Error> {
        if parts.len() > DEEPEST_FOLDER {
            return Ok(Collected::problem(parts, format!("folders are nested more than {DEEPEST_FOLDER} deep")));
        }
        let mut entries = match list(path) {
            Ok(entries) => entries,
            Err(error) => return Ok(Collected::problem(parts, error)),
        };
        let mut found = Collected::default();
        let files = entries.iter().filter(|entry| entry.kind.is_file());
        for set in volumes::find(files.map(|entry| entry.path.as_path())) {
            entries.retain(|entry| !set.paths.contains(&entry.path));
            found = found.merge(self.volumes(&set, [parts, &[file_name(&set.paths[0])]].concat())?);
        }
        let is_sosreport = entries.iter().any(|entry| layout::marks_sosreport(&entry.path));
        let visit = |entry: FolderEntry| {
            let own = [parts, &[file_name(&entry.path)]].concat();
            if is_sosreport && !layout::marks_sosreport(&entry.path) {
                return Ok(self.pass_over(&entry, &own, Skip::OtherData));
            }
            self.folder_entry(entry, own)
        };
        let inside = entries.into_par_iter().map(visit).try_reduce(Collected::default, |a, b| Ok(a.merge(b)))?;
        Ok(inside.merge(found))
    }

    fn folder_entry(&self, entry: FolderEntry, parts: Vec<String>) -> Result<Collected, Error> {
        if entry.kind.is_dir() || (entry.kind.is_symlink() && entry.path.is_dir()) {
            let is_heeded = |&why: &Skip| !(why == Skip::OtherKind && self.options.other_kinds);
            return match layout::skip_of_folder(&borrowed(&parts)).filter(is_heeded) {
                Some(why) => Ok(self.pass_over(&entry, &parts, why)),
                None if self.passes_over_container(&entry.path, &parts) => Ok(Collected::default()),
                None if entry.kind.is_dir() => self.folder(&entry.path, &parts),
                None => {
                    Ok(Collected::problem(&parts, "links to folders are not followed; give it as a PATH of its own"))
                }
            };
        }
        let mut found = Collected::default();
        let Some(wanted) = self.wanted(&parts, &mut found)? else { return Ok(found) };
        if entry.kind.is_symlink() && !self.options.follows_links {
            return Ok(Collected::problem(&parts[wanted.top..], "links are not followed; give its file as a PATH"));
        }
        // `kind` came free with the listing. Only a link needs a second look.
        if !entry.kind.is_file() && !entry.path.is_file() {
            let reason = "not a regular file (a pipe, a device or a broken link)";
            return Ok(Collected::problem(&parts[wanted.top..], reason));
        }
        Ok(self.take(wanted, parts, Origin::Disk(entry.path.into()), 0)?.merge(found))
    }

    /// Most folders of a must-gather are those of containers that never restarted, and `oc` leaves an empty log for
    /// the run that they did not have. Asking for its size costs a tenth of finding it.
    fn passes_over_container(&self, path: &Path, parts: &[String]) -> bool {
        if self.options.other_pods || self.options.count_all {
            return false;
        }
        let Some([previous, insecure]) = layout::previous_logs(&borrowed(parts)) else { return false };
        let size = |log: String| fs::metadata(path.join(log)).map(|metadata| metadata.len()).ok();
        let is_passed_over = size(previous) == Some(0) && size(insecure).is_none_or(|size| size == 0);
        self.passed_over.fetch_or(is_passed_over, Ordering::Relaxed);
        is_passed_over
    }

    /// Counts the files in a folder that is not read, if anyone will ask.
    fn pass_over(&self, entry: &FolderEntry, parts: &[String], why: Skip) -> Collected {
        let mut found = Collected::default();
        if !self.options.count_all || parts.len() > DEEPEST_FOLDER {
            return found;
        }
        if !entry.kind.is_dir() {
            return Collected::skipped(parts, why);
        }
        for inner in list(&entry.path).unwrap_or_default() {
            found = found.merge(self.pass_over(&inner, &[parts, &[file_name(&inner.path)]].concat(), why));
        }
        found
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
        let mut members =
            Members { collector: self, archive: &file.parts, depth, found: Collected::default(), links: Vec::new() };
        let Err(error) = archive.read(self.spool.limits, &mut members) else { return Ok(members.finish()) };
        if Refusal::is_behind(&error) {
            return Err(refused(name, error));
        }
        let reason = format!("the archive is truncated or damaged ({error}); {DAMAGE_KEPT}");
        let mut found = members.finish().merge(Collected::problem(name, reason));
        found.truncated = true;
        Ok(found)
    }

    fn as_archive(&self, file: &Candidate) -> Option<Archive> {
        if file.role != Role::Unknown {
            return None;
        }
        // A file that cannot be read is reported when its content is wanted.
        let extent = file.origin.extent().ok()?;
        Archive::recognise(&extent, self.spool).ok()?
    }
}

/// Collects the wanted members of one archive.
struct Members<'a> {
    collector: &'a Collector<'a>,
    archive: &'a [String],
    depth: u64,
    found: Collected,
    /// The links that would have been read, each with its target.
    links: Vec<(String, Option<Vec<String>>)>,
}

impl Members<'_> {
    fn parts_of(&self, path: &str) -> Vec<String> {
        let own = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        self.archive.iter().cloned().chain(own.map(str::to_owned)).collect()
    }

    /// A link loses nothing if its target is read under its own name.
    fn finish(mut self) -> Collected {
        let read: FxHashSet<&Vec<String>> = self.found.files.iter().map(|file| &file.parts).collect();
        self.links.retain(|(_, target)| !target.as_ref().is_some_and(|target| read.contains(target)));
        for (path, _) in self.links {
            self.found.problems.push(Problem::new(&path, None, "links in an archive are not followed"));
        }
        self.found
    }
}

impl MemberSink for Members<'_> {
    fn lose(&mut self, path: &str, reason: &str) {
        self.found.problems.push(Problem::new(path, None, reason));
        self.found.truncated = true;
    }

    fn link(&mut self, path: &str, target: Option<&str>) {
        if matches!(layout::place(&borrowed(&self.parts_of(path))), Placement::Read { .. }) {
            self.links.push((path.to_owned(), target.map(|target| self.parts_of(target))));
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
        let parts = self.parts_of(path);
        let Some(wanted) = self.collector.wanted(&parts, &mut self.found).map_err(refusal)? else { return Ok(None) };
        let spooled = self.collector.spool.store(content)?;
        let len = spooled.extent.len();
        let inside = self.collector.take(wanted, parts, Origin::Spooled(spooled.extent), self.depth + 1);
        self.found = std::mem::take(&mut self.found).merge(inside.map_err(refusal)?);
        spooled.damage.map_or(Ok(Some(len)), Err)
    }
}

/// A file that may be worth reading.
pub(super) struct Candidate {
    /// Its path; an archive counts as a folder.
    pub(super) parts: Vec<String>,
    /// Where in `parts` the shown name starts.
    pub(super) top: usize,
    pub(super) role: Role,
    pub(super) named: bool,
    pub(super) setting: Setting,
    pub(super) url: Option<String>,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct Collected {
    pub(super) files: Vec<Candidate>,
    /// Whether these are read depends on `roots`, which only the whole walk gives.
    pub(super) asides: Vec<Candidate>,
    /// The folders that hold a known layout.
    pub(super) roots: Roots,
    /// Those of them in which no loose file is read either.
    pub(super) closed_roots: Roots,
    /// Those of them that are dumps.
    dump_roots: Roots,
    pub(super) unopened: Unopened,
    pub(super) problems: Vec<Problem>,
    /// An archive ended early, so a missing object proves nothing.
    pub(super) truncated: bool,
}

#[derive(Default)]
pub(super) struct Roots(BTreeSet<Vec<String>>);

impl Roots {
    pub(super) fn add(&mut self, folder: &[String]) {
        if !self.0.contains(folder) {
            self.0.insert(folder.to_vec());
        }
    }

    pub(super) fn cover(&self, file: &[String]) -> bool {
        (0..file.len()).any(|depth| self.0.contains(&file[..depth]))
    }
}

impl Collected {
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.asides.extend(other.asides);
        self.roots.0.extend(other.roots.0);
        self.closed_roots.0.extend(other.closed_roots.0);
        self.dump_roots.0.extend(other.dump_roots.0);
        self.unopened.merge(other.unopened);
        self.problems.extend(other.problems);
        self.truncated |= other.truncated;
        self
    }

    fn setting_of(&self, parts: &[String]) -> Setting {
        match self.roots.cover(parts) {
            true if self.dump_roots.cover(parts) => Setting::InDump,
            true => Setting::InLayout,
            false => Setting::Loose,
        }
    }

    pub(super) fn problem(parts: &[String], reason: impl ToString) -> Self {
        Self { problems: vec![Problem::new(&parts.join("/"), None, &reason.to_string())], ..Self::default() }
    }

    pub(super) fn skipped(parts: &[String], why: Skip) -> Self {
        let mut this = Self::default();
        this.unopened.add(why, parts);
        this
    }
}
