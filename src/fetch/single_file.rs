//! Keeping the copy of one file up to date. Unlike a finished run, a file may change under its address.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::address::has_archive_ending;
use super::cache::RunFolder;
use super::download::{Download, Meter, Outcome};
use super::error::FetchError;
use super::http::Client;
use super::selection::is_safe;
use crate::bundle::{Limits, Provenance, is_removal_notice};
use crate::text::fnv;

/// What is remembered of a copy.
#[derive(Serialize, Deserialize)]
struct Record {
    /// Of the whole address, whose query may be a signature.
    url_hash: u64,
    /// The server's `ETag` or `Last-Modified`.
    tag: Option<String>,
    len: u64,
}

pub(super) struct SingleFile<'a> {
    pub(super) url: &'a str,
    /// The address without its query.
    pub(super) public: &'a str,
    pub(super) folder: &'a RunFolder,
}

impl SingleFile<'_> {
    fn name(&self) -> &str {
        self.public.rsplit('/').next().filter(|name| is_safe(name)).unwrap_or("download")
    }

    fn record_path(&self) -> PathBuf {
        self.folder.partial(self.name()).with_extension("json")
    }

    /// `Ok(Some(error))` if the server could not be asked, and an earlier copy has to do.
    pub(super) fn update(
        &self,
        client: &Client,
        limits: &Limits,
        meter: &Meter,
    ) -> Result<Option<FetchError>, FetchError> {
        let (target, provenance) = (self.folder.files.join(self.name()), Provenance::of_file(self.public, self.name()));
        let origin = Provenance::load(&self.folder.files);
        let record: Option<Record> =
            fs::read(self.record_path()).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let existing = fs::symlink_metadata(&target).ok().filter(|file| file.len() > 0);
        let is_own_copy = existing.as_ref().is_some_and(|file| match &record {
            Some(record) => record.url_hash == fnv(self.url.bytes()) && record.len == file.len(),
            // Release 0.2 kept no record.
            None => origin.as_ref() == Some(&provenance),
        });
        if !self.folder.may_replace {
            if existing.is_some() && !is_own_copy {
                return Err(self.folder.taken_by(&format!("a {} that is not from this address", self.name())));
            } else if origin.as_ref().is_some_and(|origin| origin.file.is_none()) {
                return Err(self.folder.taken_by("a run"));
            }
        }

        // The copy is replaced only once the new one has been looked at.
        let staged = self.folder.partial(self.url).with_extension("new");
        let known_tag = record.as_ref().filter(|_| is_own_copy).and_then(|record| record.tag.as_deref());
        let partial = self.folder.partial(self.url);
        let download =
            Download { url: self.url.to_owned(), size: None, is_packed: false, partial, target: &staged, known_tag };
        let has_copy = is_own_copy && !self.is_page(&target)?;
        // Someone who is offline should not wait for retries.
        let outcome =
            if has_copy { download.attempt(client, limits, meter) } else { download.run(client, limits, meter) };
        let tag = match outcome {
            Ok(Outcome::Unchanged) => return Ok(None),
            Ok(Outcome::Written { .. }) if self.is_page(&staged)? => {
                fs::remove_file(staged)?;
                return if has_copy { Ok(Some(FetchError::LoginPage)) } else { Err(FetchError::LoginPage) };
            }
            Ok(Outcome::Written { tag }) => tag,
            Err(error) => return if has_copy { Ok(Some(error)) } else { Err(error) },
        };
        if let Some(existing) = existing.filter(fs::Metadata::is_file) {
            fs::set_permissions(&staged, existing.permissions())?;
        }
        let record = Record { url_hash: fnv(self.url.bytes()), tag, len: fs::metadata(&staged)?.len() };
        fs::rename(staged, target)?;
        fs::write(self.record_path(), serde_json::to_vec(&record).map_err(io::Error::from)?)?;
        // A folder cites only one address, so one that was there first stays.
        if origin.is_none_or(|origin| origin.file == provenance.file) {
            provenance.save(&self.folder.files)?;
        }
        Ok(None)
    }

    /// Whether a server's or a proxy's own words came in place of the file.
    fn is_page(&self, path: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        fs::File::open(path)?.take(1024).read_to_end(&mut head)?;
        let is_removed = is_removal_notice(&head);
        let head = String::from_utf8_lossy(&head).to_lowercase();
        let is_markup = head.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).starts_with('<');
        let is_html =
            is_markup && ["<!doctype html", "<html", "<head", "<body", "<script"].iter().any(|tag| head.contains(tag));
        let is_text = !head.contains(['\0', char::REPLACEMENT_CHARACTER]);
        Ok(is_html || (is_text && has_archive_ending(self.name()) && !is_removed))
    }
}
