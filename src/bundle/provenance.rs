//! Where a downloaded folder came from, so that its files can be cited by their public addresses.

use std::io;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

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
