//! Marks and notes, kept in the user's state directory.
//!
//! Users keep these files, so version 1 must always load, and `content_key`
//! must never change: it is how a file is found again.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;
use crate::model::Entry;
use crate::report::save;
use crate::text::{clip, fnv, mask_secrets, one_line};
use crate::time::Timestamp;

const VERSION: u64 = 1;
const LONGEST_MESSAGE: usize = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) time: Timestamp,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) record: u64,
    /// Enough of the text to show the mark when its file is not among the inputs.
    pub(crate) message: String,
    #[serde(default)]
    pub(crate) note: String,
}

#[derive(Serialize, Deserialize)]
struct MarksFile {
    version: u64,
    marks: Vec<Mark>,
}

pub(crate) struct Marks {
    /// In order of time.
    pub(crate) list: Vec<Mark>,
    /// Where they are saved, or why they cannot be.
    path: Result<PathBuf, String>,
}

pub(crate) fn state_folder() -> Option<PathBuf> {
    let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = folder("XDG_STATE_HOME")
        .or_else(|| folder("LOCALAPPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(".local/state")));
    Some(base?.join("machline"))
}

/// The same when the bundle is moved or repacked, or when more files are given beside a must-gather.
pub(crate) fn content_key(cluster: &Cluster) -> u64 {
    let (history, bundle) = (&cluster.history, &cluster.history.files.bundle);
    let id = history.version().and_then(|version| version.cluster_id.as_deref());
    let gathered = history.was_gathered.then(|| history.now.to_string());
    if id.is_some() || gathered.is_some() {
        return fnv(format!("{} {}", id.unwrap_or_default(), gathered.unwrap_or_default()).into_bytes());
    }
    let whole_files = bundle.ids().filter(|&file| bundle.whole(file) == file);
    let heads = whole_files.filter_map(|file| bundle.content(file).ok()?.read(0..4096).ok());
    heads.map(fnv).fold(0, u64::wrapping_add)
}

/// Where this cluster's marks are saved, or why they cannot be.
fn file_path(cluster: &Cluster, folder: Option<&Path>, inputs: &[PathBuf]) -> Result<PathBuf, String> {
    let Some(folder) = folder else {
        return Err("Marks will not be saved: there is no home directory; set XDG_STATE_HOME".to_owned());
    };
    let path = folder.join(format!("marks-{:016x}.json", content_key(cluster)));
    for input in inputs {
        if input.canonicalize().is_ok_and(|input| path.starts_with(input)) {
            return Err(
                "Marks will not be saved: the state directory is inside the bundle; set XDG_STATE_HOME".to_owned()
            );
        }
    }
    Ok(path)
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Mark>, String> {
    let damaged = |error: serde_json::Error| format!("is damaged ({error})");
    let document: serde_json::Value =
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).map_err(damaged)?;
    match document["version"].as_u64() {
        Some(VERSION) => Ok(serde_json::from_value::<MarksFile>(document).map_err(damaged)?.marks),
        Some(newer) if newer > VERSION => Err(format!("is from a newer machline (version {newer})")),
        _ => Err("is damaged (it has no version)".to_owned()),
    }
}

fn read(path: &Path) -> Result<Vec<Mark>, String> {
    let outcome = match std::fs::read(path) {
        Ok(bytes) => parse(&bytes),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(format!("cannot be read ({error})")),
    };
    outcome.map_err(|cause| {
        one_line(&format!(
            "New marks will not be saved: the marks file {cause} and is left as it is: {}",
            path.display()
        ))
    })
}

impl Mark {
    /// A folder is put in front of a name only when it clashes, so either may have one more.
    fn is_of(&self, cluster: &Cluster, entry: &Entry) -> bool {
        let name = cluster.history.files.name(entry.file());
        let same_file = || {
            name.ends_with(&self.file)
                || self.file.ends_with(name)
                || name.trim_end_matches(".gz") == self.file.trim_end_matches(".gz")
        };
        // A renamed loose file keeps its times, and a shifted one its name.
        self.line == entry.line()
            && self.record == cluster.history.files.record(entry)
            && (name == self.file || (self.time == entry.time() && (same_file() || !name.contains('/'))))
    }

    pub(crate) fn entry(&self, cluster: &Cluster) -> Option<Entry> {
        let rows = cluster.rows_so_far();
        for row in rows.seek(|entry| entry.time() < self.time)..rows.len() {
            let entry = rows.get(row)?;
            if entry.time() != self.time {
                break;
            }
            if self.is_of(cluster, &entry) {
                return Some(entry);
            }
        }
        None
    }
}

impl Marks {
    pub(crate) fn open(cluster: &Cluster, folder: Option<&Path>, inputs: &[PathBuf]) -> Self {
        let mut marks = Self { list: Vec::new(), path: file_path(cluster, folder, inputs) };
        marks.reload();
        marks
    }

    /// A file that cannot be read is never written to afterwards.
    fn reload(&mut self) {
        let Ok(path) = &self.path else { return };
        match read(path) {
            Ok(list) => self.list = list,
            Err(trouble) => self.path = Err(trouble),
        }
    }

    pub(crate) fn trouble(&self) -> Option<&str> {
        self.path.as_ref().err().map(String::as_str)
    }

    pub(crate) fn on(&self, cluster: &Cluster, entry: &Entry) -> Option<&Mark> {
        self.list.iter().find(|mark| mark.is_of(cluster, entry))
    }

    pub(crate) fn entries<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = Entry> + 'a {
        self.list.iter().filter_map(|mark| mark.entry(cluster))
    }

    /// Marks the entry with `note`, or unmarks it. The change holds for this run even if saving fails.
    pub(crate) fn set(&mut self, cluster: &Cluster, entry: &Entry, note: Option<&str>) -> Result<(), String> {
        // Another explorer may have the same bundle open, so start from what is on disk.
        self.reload();
        self.list.retain(|mark| !mark.is_of(cluster, entry));
        if let Some(note) = note {
            let files = &cluster.history.files;
            let message =
                clip(&mask_secrets(&one_line(&cluster.history.texts.reader().get(entry).message)), LONGEST_MESSAGE)
                    .into_owned();
            let file = files.name(entry.file()).to_owned();
            self.list.push(Mark {
                time: entry.time(),
                file,
                line: entry.line(),
                record: cluster.history.files.record(entry),
                message,
                note: note.to_owned(),
            });
            self.list.sort_by_key(|mark| (mark.time, mark.line, mark.record));
        }
        let path = self.path.clone()?;
        if let Err(error) = self.save(&path) {
            let trouble = one_line(&format!("Marks cannot be saved to {}: {error}", path.display()));
            self.path = Err(trouble.clone());
            return Err(trouble);
        }
        Ok(())
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder)?;
        }
        save::atomically(path, &serde_json::to_vec_pretty(&MarksFile { version: VERSION, marks: self.list.clone() })?)
    }
}
