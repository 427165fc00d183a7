//! The file that holds one cluster's marks.
//!
//! Users keep these files, so version 1 must always load.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use crate::cluster::{Cluster, RowKey};
use crate::model::Entry;
use crate::report::save;
use crate::text::one_line;

const VERSION: u64 = 1;
const NAME_START: &str = "marks-";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    #[serde(flatten)]
    pub(crate) row: RowKey,
    #[serde(default)]
    pub(crate) note: String,
}

#[derive(Serialize, Deserialize)]
struct Document {
    version: u64,
    marks: Vec<Mark>,
}

pub(crate) fn state_folder() -> Option<PathBuf> {
    let folders = etcetera::choose_base_strategy().ok()?;
    Some(folders.state_dir().unwrap_or_else(|| folders.cache_dir()).join("machline"))
}

fn file_name(key: u64) -> String {
    format!("{NAME_START}{key:016x}.json")
}

/// Where this cluster's marks are saved, or why they cannot be.
pub(super) fn path_for(cluster: &Cluster, folder: Option<&Path>, inputs: &[PathBuf]) -> Result<PathBuf, String> {
    let Some(folder) = folder else {
        return Err("Marks will not be saved: there is no home directory; set XDG_STATE_HOME".to_owned());
    };
    let path = folder.join(file_name(cluster.content_key()));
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
        Some(VERSION) => Ok(serde_json::from_value::<Document>(document).map_err(damaged)?.marks),
        Some(newer) if newer > VERSION => Err(format!("is from a newer machline (version {newer})")),
        _ => Err("is damaged (it has no version)".to_owned()),
    }
}

pub(super) fn read(path: &Path) -> Result<Vec<Mark>, String> {
    let outcome = match fs::read(path) {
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

/// The marks under other keys, each with its file, newest first.
///
/// The key of loose files covers every file that is read. It changes when the user adds a file, or a release reads
/// one more. A must-gather's key never changes, so there are none for it.
fn under_other_keys(cluster: &Cluster, own: &Path) -> Vec<(PathBuf, Mark)> {
    let Some(folder) = own.parent().filter(|_| cluster.gather_key().is_none()) else { return Vec::new() };
    let mut others: Vec<fs::DirEntry> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    others.retain(|file| file.file_name().to_string_lossy().starts_with(NAME_START) && file.path() != own);
    others.sort_by_cached_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok());
    let mut marks = Vec::new();
    for file in others.iter().rev() {
        marks.extend(read(&file.path()).unwrap_or_default().into_iter().map(|mark| (file.path(), mark)));
    }
    marks
}

/// The marks under other keys whose very rows are in these files, by time and by words.
pub(super) fn inherited(cluster: &Cluster, own: &Path) -> Vec<Mark> {
    let mut marks: Vec<Mark> = Vec::new();
    for (path, mark) in under_other_keys(cluster, own) {
        let is_its_row = |entry: Entry| {
            // A line with no time, or with another one since `--shift`, could be anyone's, unless the file is the same.
            let is_same_file = cluster.file_key(entry.file()).is_some_and(|key| path.ends_with(file_name(key)));
            let is_same_time = entry.is_dated() && entry.time() == mark.row.time;
            (is_same_time || is_same_file) && mark.row.has_words_of(cluster, &entry)
        };
        let is_new = !marks.iter().any(|newer| newer.row.is_same_row(&mark.row));
        if is_new && mark.row.entry_in_any_scope(cluster).is_some_and(is_its_row) {
            marks.push(mark);
        }
    }
    marks.sort_by_key(|mark| (mark.row.time, mark.row.line, mark.row.record));
    marks
}

/// Those of `stored` that are another case's. Release 0.2 copied all of a file's marks once one of them fitted.
pub(super) fn foreign(cluster: &Cluster, own: &Path, stored: &[Mark]) -> Vec<Mark> {
    let others = under_other_keys(cluster, own);
    let is_foreign = |mark: &&Mark| {
        others.iter().any(|(_, other)| other.row.is_same_row(&mark.row))
            && mark
                .row
                .entry_in_any_scope(cluster)
                .is_none_or(|entry| entry.is_dated() && entry.time() != mark.row.time)
    };
    stored.iter().filter(is_foreign).cloned().collect()
}

/// Waits until no other explorer is changing a file beside `path`, and keeps them out for as long as the result lives.
///
/// `None` where the folder does not exist or its file system has no locks. A save is still whole then.
pub(super) fn lock(path: &Path) -> Option<File> {
    let folder = path.parent()?;
    // The file itself is replaced by each save, and its lock would go with it.
    let lock = File::open(folder).ok()?;
    lock.lock().ok()?;
    // Nobody is writing now, so these are of explorers that were killed.
    for leftover in save::temporary_files_in(folder) {
        let _ = fs::remove_file(leftover);
    }
    Some(lock)
}

/// Saves what `change` makes of the marks that are on disk, which another explorer may have changed.
/// A new file starts with the `inherited` ones.
pub(super) fn update(
    path: &Path,
    inherited: &[Mark],
    change: impl FnOnce(Vec<Mark>) -> Vec<Mark>,
) -> Result<Vec<Mark>, String> {
    let trouble = |error: io::Error| one_line(&format!("Marks cannot be saved to {}: {error}", path.display()));
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(trouble)?;
    }
    let _lock = lock(path);
    let stored = if path.exists() { read(path)? } else { inherited.to_vec() };
    let document = Document { version: VERSION, marks: change(stored) };
    let bytes = serde_json::to_vec_pretty(&document).map_err(io::Error::from);
    bytes.and_then(|bytes| save::atomically(path, &bytes)).map_err(trouble)?;
    Ok(document.marks)
}
