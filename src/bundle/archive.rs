//! Streaming the wanted members of tar and zip archives into the spool.

use std::io::{self, BufReader, Read};

use super::Origin;
use super::collect::{Collected, Collector};
use super::compression::{Compression, RATIO_APPLIES_FROM};
use super::extent::Extent;
use super::layout::{self, Placement};
use super::limits::{Limit, Limits};
use super::spool::Refusal;
use crate::error::Error;
use crate::model::Problem;

pub(super) enum Archive {
    Tar(Box<dyn Read>),
    Zip(Extent),
}

impl Archive {
    pub(super) fn recognise(extent: &Extent, limits: Limits) -> io::Result<Option<Self>> {
        let mut head = extent.read(0..512)?;
        if head.starts_with(b"PK\x03\x04") {
            return Ok(Some(Self::Zip(extent.clone())));
        }
        let mut input: Box<dyn Read> = match Compression::of(&head) {
            Some(compression) => Box::new(compression.open(extent, limits)?),
            None => Box::new(extent.stream()?),
        };
        head.clear();
        input.by_ref().take(512).read_to_end(&mut head)?;
        let is_tar = head.get(257..262) == Some(b"ustar");
        Ok(is_tar.then(|| Self::Tar(Box::new(io::Cursor::new(head).chain(input)))))
    }
}

/// Reads the members of one archive, in one pass.
pub(super) struct Members<'a> {
    pub(super) collector: &'a Collector<'a>,
    pub(super) archive: &'a [String],
    pub(super) depth: u64,
    pub(super) found: Collected,
}

impl Members<'_> {
    pub(super) fn read(&mut self, archive: Archive) -> io::Result<()> {
        match archive {
            Archive::Tar(input) => self.tar(input),
            Archive::Zip(extent) => self.zip(&extent),
        }
    }

    fn tar(&mut self, input: Box<dyn Read>) -> io::Result<()> {
        for member in tar::Archive::new(BufReader::with_capacity(256 << 10, input)).entries()? {
            let mut member = member?;
            let (path, size) = (String::from_utf8_lossy(&member.path_bytes()).into_owned(), member.size());
            let kind = member.header().entry_type();
            if kind.is_symlink() || kind.is_hard_link() {
                self.link(&path);
            } else if kind.is_file() && self.keep(&path, &mut member)?.is_some_and(|len| len < size) {
                return Err(io::Error::other(format!("it ends inside {path}")));
            }
        }
        Ok(())
    }

    fn zip(&mut self, extent: &Extent) -> io::Result<()> {
        let limits = self.collector.spool.limits;
        let mut input = BufReader::new(extent.stream()?);
        // Sizes in a zip can lie, so the ratio is enforced on what comes out.
        let mut allowance = extent.len().saturating_mul(limits.get(Limit::Ratio)).max(RATIO_APPLIES_FROM);
        let mut keep = |this: &mut Self, path: String, member: &mut dyn Read| {
            allowance -= this.keep(&path, &mut member.take(allowance))?.unwrap_or(0);
            if allowance == 0 { Err(Refusal::raise(limits.exceeded(Limit::Ratio))) } else { Ok(()) }
        };
        let Ok(mut archive) = zip::ZipArchive::new(BufReader::new(extent.stream()?)) else {
            // The index is at the end, so a cut file can only be read from the front.
            while let Some(mut member) = zip::read::read_zipfile_from_stream(&mut input)? {
                keep(self, String::from_utf8_lossy(member.name_raw()).into_owned(), &mut member)?;
            }
            return Err(io::Error::other("its index is missing"));
        };
        for index in 0..archive.len() {
            let path = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
            match archive.by_index(index) {
                Ok(member) if member.is_symlink() => self.link(&path),
                Ok(mut member) => match keep(self, path.clone(), &mut member) {
                    Err(error) if !Refusal::is_behind(&error) => self.lose(&path, &error.to_string()),
                    outcome => outcome?,
                },
                Err(error) => self.lose(&path, &error.to_string()),
            }
        }
        Ok(())
    }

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

    /// Spools a member if it is wanted, and says how many bytes that was.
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
