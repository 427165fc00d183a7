//! Turning the PATH arguments into a list of files: walking folders, opening archives.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use rayon::prelude::*;

use super::Origin;
use super::archive::{Archive, Members};
use super::extent::{Backing, Extent};
use super::layout::{self, Placement, Role};
use super::limits::Limit;
use super::spool::{Refusal, Spool};
use crate::error::Error;
use crate::model::Problem;
use crate::vocab::Source;

/// A file that may be worth reading.
pub(super) struct Candidate {
    /// Its path; an archive counts as a folder.
    pub(super) parts: Vec<String>,
    /// Where in `parts` the shown name starts.
    pub(super) top: usize,
    pub(super) role: Role,
    pub(super) named: bool,
    pub(super) origin: Origin,
}

#[derive(Default)]
pub(super) struct Collected {
    pub(super) files: Vec<Candidate>,
    pub(super) problems: Vec<Problem>,
    /// An archive ended early, so a missing object proves nothing.
    pub(super) truncated: bool,
}

impl Collected {
    pub(super) fn merge(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.problems.extend(other.problems);
        self.truncated |= other.truncated;
        self
    }

    fn problem(parts: &[String], reason: impl ToString) -> Self {
        Self { problems: vec![Problem::new(&parts.join("/"), None, &reason.to_string())], ..Self::default() }
    }
}

pub(super) struct Collector<'a> {
    pub(super) spool: &'a Spool,
    pub(super) other_pods: bool,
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

/// The parts of a path that the user named. Folders above it count only where
/// they are plainly a must-gather's, as when one log is picked out of a bundle.
fn own_parts(path: &Path) -> Vec<String> {
    let absolute = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut parts: Vec<String> = absolute.iter().map(|part| part.to_string_lossy().into_owned()).collect();
    let top = (0..parts.len()).rfind(|&i| match parts[i].as_str() {
        "namespaces" => parts.get(i + 1).is_some_and(|next| next.starts_with("openshift-")),
        part => part == "cluster-scoped-resources",
    });
    let top = top.unwrap_or(parts.len().saturating_sub(1));
    if let (Some(last), Some(name), true) = (parts.last_mut(), path.file_name(), path.is_file()) {
        *last = name.to_string_lossy().into_owned();
    }
    parts.split_off(top)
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
            // The user chose this folder, so its own name must not rule it out.
            let plain = layout::worth_entering(&borrowed(&parts), true);
            return self.folder(path, &if plain { parts } else { vec![".".to_owned()] });
        }
        let mut file = fs::File::open(path).map_err(cannot_open)?;
        if metadata.is_file() {
            self.named(Origin::Disk(path.into()), parts)
        } else {
            self.piped(&mut file, vec![path.file_name().unwrap_or_default().to_string_lossy().into_owned()])
        }
    }

    fn piped(&self, input: &mut dyn Read, parts: Vec<String>) -> Result<Collected, Error> {
        let spooled = self.spool.store(input).map_err(|error| refused(&parts, error))?;
        let damage = spooled.damage.map(|error| Collected::problem(&parts, error));
        Ok(self.named(Origin::Spooled(spooled.extent), parts)?.merge(damage.unwrap_or_default()))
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

    /// The role and top of a file that is worth reading.
    pub(super) fn wanted(&self, parts: &[String]) -> Result<Option<(Role, usize)>, Error> {
        if self.seen.fetch_add(1, Ordering::Relaxed) >= self.spool.limits.get(Limit::Files) {
            return Err(refused(&parts[..1], self.spool.limits.exceeded(Limit::Files)));
        }
        Ok(match layout::place(&borrowed(parts)) {
            Placement::Read { role: Role::Container(log), .. } if log.source == Source::Pod && !self.other_pods => {
                self.passed_over.store(true, Ordering::Relaxed);
                None
            }
            Placement::Read { role, top } => Some((role, top)),
            Placement::Irrelevant | Placement::Secret => None,
        })
    }

    pub(super) fn in_memory(&self, path: &str, bytes: &[u8]) -> Result<Collected, Error> {
        let parts: Vec<String> = path.split('/').map(str::to_owned).collect();
        let Some((role, top)) = self.wanted(&parts)? else { return Ok(Collected::default()) };
        let extent = Extent { backing: Backing::Memory(bytes.into()), start: 0, len: bytes.len() as u64 };
        self.admit(Candidate { parts, top, role, named: false, origin: Origin::Spooled(extent) }, 0)
    }

    fn folder(&self, path: &Path, parts: &[String]) -> Result<Collected, Error> {
        const DEEPEST: usize = 128;
        if parts.len() > DEEPEST {
            return Ok(Collected::problem(parts, format_args!("folders are nested more than {DEEPEST} deep")));
        }
        // Listed whole first, so that no descriptor stays open while we descend.
        let listing = fs::read_dir(path).and_then(|entries| {
            entries.map(|entry| entry.and_then(|e| Ok((e.path(), e.file_type()?)))).collect::<io::Result<Vec<_>>>()
        });
        match listing {
            Ok(entries) => entries
                .into_par_iter()
                .map(|(path, kind)| self.folder_entry(path, kind, parts))
                .try_reduce(Collected::default, |a, b| Ok(a.merge(b))),
            Err(error) => Ok(Collected::problem(parts, error)),
        }
    }

    fn folder_entry(&self, path: PathBuf, kind: fs::FileType, above: &[String]) -> Result<Collected, Error> {
        let mut parts = above.to_vec();
        parts.push(path.file_name().unwrap_or_default().to_string_lossy().into_owned());
        let enter = || layout::worth_entering(&borrowed(&parts), self.other_pods);
        if kind.is_dir() {
            self.passed_over.fetch_or(!self.other_pods && path.ends_with("pods") && !enter(), Ordering::Relaxed);
            return if enter() { self.folder(&path, &parts) } else { Ok(Collected::default()) };
        }
        if kind.is_symlink() && path.is_dir() && enter() {
            return Ok(Collected::problem(&parts, "links to folders are not followed; give it as a PATH of its own"));
        }
        let Some((role, top)) = self.wanted(&parts)? else { return Ok(Collected::default()) };
        if !kind.is_file() && !path.is_file() {
            return Ok(Collected::problem(&parts[top..], "not a regular file (a pipe, a device or a broken link)"));
        }
        self.admit(Candidate { parts, top, role, named: false, origin: Origin::Disk(path.into()) }, 0)
    }

    /// Keeps a file, or opens it if it is an archive.
    pub(super) fn admit(&self, file: Candidate, depth: u64) -> Result<Collected, Error> {
        let archive = match file.role {
            // A file that cannot be read is reported when its content is wanted.
            Role::Unknown => {
                file.origin.extent().and_then(|extent| Archive::recognise(&extent, self.spool.limits)).ok().flatten()
            }
            _ => None,
        };
        let Some(archive) = archive else {
            return Ok(Collected { files: vec![file], ..Collected::default() });
        };
        if depth >= self.spool.limits.get(Limit::Nesting) {
            return Ok(Collected::problem(&file.parts[file.top..], self.spool.limits.exceeded(Limit::Nesting)));
        }
        let mut members = Members { collector: self, archive: &file.parts, depth, found: Collected::default() };
        match members.read(archive) {
            Ok(()) => Ok(members.found),
            Err(error) if Refusal::is_behind(&error) => Err(refused(&file.parts[file.top..], error)),
            Err(error) => {
                let reason = format!("the archive is truncated or damaged ({error}); what precedes was read");
                Ok(Collected {
                    truncated: true,
                    ..members.found.merge(Collected::problem(&file.parts[file.top..], reason))
                })
            }
        }
    }
}
