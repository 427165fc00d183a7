//! Getting one file, whole or not at all. What has come so far is kept beside the run's folder, to go on from.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use flate2::bufread::MultiGzDecoder;
use ureq::Body;
use ureq::http::Response;

use super::error::FetchError;
use super::http::{Client, NOT_MODIFIED, header, with_retries};
use crate::bundle::{Limit, Limits};

const PARTIAL_CONTENT: u16 = 206;
const BAD_RANGE: u16 = 416;
const BUFFER: usize = 64 << 10;

/// Shared by the downloads of one call, and with whoever shows progress.
#[derive(Default)]
pub(super) struct Meter {
    pub(super) expected: AtomicU64,
    pub(super) received: AtomicU64,
    /// As unpacked.
    written: AtomicU64,
}

pub(super) struct Download<'a> {
    pub(super) url: String,
    /// Known only of an object that is stored as it is. Any other is sent whole whatever range is asked for.
    pub(super) size: Option<u64>,
    /// Asks for the packed bytes, which are fewer.
    pub(super) is_packed: bool,
    pub(super) partial: PathBuf,
    pub(super) target: &'a Path,
    /// The server's tag for a copy that is there already. The file is not sent if that is still its tag.
    pub(super) known_tag: Option<&'a str>,
}

pub(super) enum Outcome {
    Unchanged,
    Written { tag: Option<String> },
}

impl Download<'_> {
    pub(super) fn run(&self, client: &Client, limits: &Limits, meter: &Meter) -> Result<Outcome, FetchError> {
        // Most of a run's pod logs are empty.
        if self.size == Some(0) {
            return self
                .finish(&File::create(&self.partial)?, false, limits, meter)
                .map(|()| Outcome::Written { tag: None });
        }
        with_retries(|| self.attempt(client, limits, meter))
    }

    /// The server's tag for the version of which `partial` is the start.
    fn tag_file(&self) -> PathBuf {
        self.partial.with_extension("tag")
    }

    pub(super) fn attempt(&self, client: &Client, limits: &Limits, meter: &Meter) -> Result<Outcome, FetchError> {
        let tag = fs::read_to_string(self.tag_file()).ok();
        let may_resume = !self.is_packed && (self.size.is_some() || tag.is_some());
        let have = fs::metadata(&self.partial).map_or(0, |file| file.len());
        let range = format!("bytes={have}-");
        let mut headers = vec![("Accept-Encoding", if self.is_packed { "gzip" } else { "identity" })];
        if may_resume && have > 0 {
            headers.push(("Range", &range));
            headers.extend(tag.as_deref().map(|tag| ("If-Range", tag)));
        }
        if let Some(tag) = self.known_tag {
            headers.push((if tag.ends_with('"') { "If-None-Match" } else { "If-Modified-Since" }, tag));
        }
        let mut response = match client.get(&self.url, &headers) {
            Err(FetchError::Status(BAD_RANGE)) => return Err(self.start_over("the file has changed")),
            other => other?,
        };
        if response.status().as_u16() == NOT_MODIFIED {
            return self.known_tag.map(|_| Outcome::Unchanged).ok_or(FetchError::Status(NOT_MODIFIED));
        }
        let new_tag = header(&response, "etag").or(header(&response, "last-modified")).map(str::to_owned);
        let is_gzip = header(&response, "content-encoding") == Some("gzip");
        let mut file = self.open_partial(&response, have)?;
        if self.size.is_none() && !self.is_packed {
            meter.expected.fetch_max(response.body().content_length().unwrap_or(0), Relaxed);
        }

        let (mut body, mut buffer) = (response.body_mut().as_reader(), vec![0; BUFFER]);
        let mut len = file.metadata()?.len();
        loop {
            let read = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(read) => read,
                Err(error) if is_gzip => return Err(self.start_over(error)),
                Err(error) => return Err(FetchError::network(error)),
            };
            len += read as u64;
            meter.received.fetch_add(read as u64, Relaxed);
            if len > limits.get(Limit::Unpacked) {
                fs::remove_file(&self.partial)?;
                return Err(FetchError::Unusable(limits.exceeded(Limit::Unpacked)));
            }
            file.write_all(&buffer[..read])?;
        }
        match self.size.filter(|_| !is_gzip) {
            Some(size) if len < size => Err(FetchError::network("the file was cut off")),
            _ => self.finish(&file, is_gzip, limits, meter).map(|()| Outcome::Written { tag: new_tag }),
        }
    }

    /// Goes on from `have` only if the server has plainly done so.
    fn open_partial(&self, response: &Response<Body>, have: u64) -> Result<File, FetchError> {
        if response.status().as_u16() == PARTIAL_CONTENT {
            if !header(response, "content-range").is_some_and(|range| range.starts_with(&format!("bytes {have}-"))) {
                return Err(self.start_over("the server sent another part than was asked for"));
            }
            return Ok(OpenOptions::new().create(true).append(true).open(&self.partial)?);
        }
        let file = File::create(&self.partial)?;
        match header(response, "etag").filter(|tag| !tag.starts_with("W/")).or(header(response, "last-modified")) {
            Some(tag) => fs::write(self.tag_file(), tag)?,
            None => drop(fs::remove_file(self.tag_file())),
        }
        Ok(file)
    }

    fn start_over(&self, why: impl std::fmt::Display) -> FetchError {
        let _ = fs::remove_file(&self.partial);
        FetchError::network(why)
    }

    fn finish(&self, partial: &File, is_gzip: bool, limits: &Limits, meter: &Meter) -> Result<(), FetchError> {
        if let Some(folder) = self.target.parent() {
            fs::create_dir_all(folder)?;
        }
        let _ = fs::remove_file(self.tag_file());
        if !is_gzip {
            partial.sync_data()?;
            return Ok(fs::rename(&self.partial, self.target)?);
        }
        let most = limits.unpacked_from(partial.metadata()?.len());
        let mut decoder = MultiGzDecoder::new(BufReader::new(File::open(&self.partial)?)).take(most.saturating_add(1));
        let unpacked = self.partial.with_extension("unpacked");
        let mut file = File::create(&unpacked)?;
        let len = match io::copy(&mut decoder, &mut file) {
            Err(error) if error.kind() != io::ErrorKind::StorageFull => return Err(self.start_over(error)),
            other => other?,
        };
        fs::remove_file(&self.partial)?;
        let total = meter.written.fetch_add(len, Relaxed).saturating_add(len);
        if len > most || total > limits.get(Limit::Unpacked) {
            fs::remove_file(&unpacked)?;
            let limit = if total > limits.get(Limit::Unpacked) { Limit::Unpacked } else { Limit::Ratio };
            return Err(FetchError::Unusable(limits.exceeded(limit)));
        }
        file.sync_data()?;
        Ok(fs::rename(unpacked, self.target)?)
    }
}
