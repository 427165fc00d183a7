//! Each file's shown name, which is the same for a folder and its archive, and the address of a downloaded one.

use std::io;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::collect::Candidate;
use super::layout::Role;

/// Settles `top` for every file, and drops `timestamp` files other than the gather's own.
/// Returns whether a must-gather is among the files.
pub(super) fn settle(files: &mut Vec<Candidate>) -> bool {
    // An Insights archive has such folders too, with JSON in them.
    let archives: FxHashSet<&[String]> = files
        .iter()
        .filter(|file| matches!(file.role, Role::Insights(_)))
        .map(|file| &file.parts[..file.top])
        .collect();
    let is_of_insights = |file: &Candidate| {
        archives.contains(&file.parts[..file.top]) && file.parts.last().is_some_and(|name| name.ends_with(".json"))
    };
    let roots: FxHashSet<Vec<String>> = files
        .iter()
        .filter(|file| !is_of_insights(file))
        .filter(|file| matches!(file.parts[file.top].as_str(), "namespaces" | "cluster-scoped-resources"))
        .map(|file| file.parts[..file.top].to_vec())
        .collect();
    for file in files.iter_mut().filter(|file| matches!(file.role, Role::Unknown | Role::OtherObjects) && !file.named) {
        file.top = (0..file.top + 1).rfind(|&i| roots.contains(&file.parts[..i])).unwrap_or(file.top);
    }
    // A snapshot's objects have the names of the gather's own, so the archive's name stays in front.
    for file in files.iter_mut().filter(|file| matches!(file.role, Role::Insights(_)) && !roots.is_empty()) {
        file.top = file.top.saturating_sub(1);
    }
    // The outer one is written by the client, whose clock is not the cluster's.
    let is_inner = |file: &Candidate| roots.contains(&file.parts[..file.top]);
    if files.iter().any(|file| file.role == Role::GatherTime && is_inner(file)) {
        files.retain(|file| file.role != Role::GatherTime || is_inner(file));
    }
    while widen_clashes(files) {}
    !roots.is_empty()
}

/// Puts one more folder in front of names that clash. Returns whether any changed.
fn widen_clashes(files: &mut [Candidate]) -> bool {
    let mut uses: FxHashMap<&[String], usize> = FxHashMap::default();
    for file in files.iter() {
        *uses.entry(&file.parts[file.top..]).or_default() += 1;
    }
    let clashes = |file: &Candidate| file.top > 0 && uses.get(&file.parts[file.top..]).is_some_and(|&n| n > 1);
    let clashing: Vec<usize> = (0..files.len()).filter(|&i| clashes(&files[i])).collect();
    for &i in &clashing {
        files[i].top -= 1;
    }
    !clashing.is_empty()
}

pub(super) const FILE_NAME: &str = ".machline-origin.json";
const VERSION: u32 = 1;
/// What is left can stand in Markdown, HTML and a shell without meaning anything there.
const IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'/');
const IN_A_URL: &AsciiSet = &IN_A_NAME.remove(b':').remove(b'%');

/// How CI's filter for credentials begins the one line that it leaves of a file.
const REMOVAL_NOTICE: &[u8] = b"This file contained potentially sensitive information";
pub(crate) const REMOVED: &str =
    "CI removed this file because it may have held credentials; look at another run, or ask the job's owners";

pub(crate) fn is_removal_notice(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(REMOVAL_NOTICE)
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    version: u32,
    url: String,
    /// The one file that `url` is of. Otherwise it is of the folder.
    pub(crate) file: Option<String>,
}

impl Provenance {
    pub(crate) fn of_folder(url: &str) -> Self {
        Self { version: VERSION, url: url.to_owned(), file: None }
    }

    pub(crate) fn of_file(url: &str, name: &str) -> Self {
        Self { file: Some(name.to_owned()), ..Self::of_folder(url) }
    }

    pub(crate) fn save(&self, folder: &Path) -> io::Result<()> {
        let (file, json) = (folder.join(FILE_NAME), serde_json::to_vec(self)?);
        // Another process may be reading it.
        if std::fs::read(&file).is_ok_and(|old| old == json) { Ok(()) } else { std::fs::write(file, json) }
    }

    /// The file may have come with someone else's folder, so only a web address is believed.
    pub(crate) fn load(folder: &Path) -> Option<Self> {
        let file = Some(folder.join(FILE_NAME)).filter(|file| file.is_file())?;
        let this: Self = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
        let is_web = this.url.starts_with("https://") || this.url.starts_with("http://");
        (this.version == VERSION && is_web).then_some(this)
    }

    /// `parts` lead from `folder` to a file. For a member of an archive, this is the archive's address.
    pub(super) fn url_of(&self, folder: &Path, parts: &[String]) -> Option<String> {
        let base = utf8_percent_encode(&self.url, IN_A_URL);
        if let Some(name) = &self.file {
            return (parts.first() == Some(name)).then(|| base.to_string());
        }
        let on_disk =
            (1..=parts.len()).rev().map(|len| parts[..len].join("/")).find(|path| folder.join(path).is_file())?;
        Some(format!("{base}/{}", utf8_percent_encode(&on_disk, IN_A_NAME)))
    }
}
