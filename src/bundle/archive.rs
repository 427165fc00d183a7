//! Streaming the members of tar and zip archives.

use std::io::{self, BufReader, Read};

use super::compression::Compression;
use super::extent::Extent;
use super::limits::{Limit, Limits, RATIO_APPLIES_FROM};
use super::spool::Refusal;

/// Takes the members of an archive, and decides which are wanted.
pub(super) trait MemberSink {
    /// Spools a member if it is wanted, and says how many bytes that was.
    fn keep(&mut self, path: &str, content: &mut dyn Read) -> io::Result<Option<u64>>;

    /// A member that is a link.
    fn link(&mut self, path: &str);

    /// A member that could not be read, though the others may be.
    fn lose(&mut self, path: &str, reason: &str);
}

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

    /// Hands every member to `sink`, in one pass.
    pub(super) fn read(self, limits: Limits, sink: &mut dyn MemberSink) -> io::Result<()> {
        match self {
            Self::Tar(input) => read_tar(input, sink),
            Self::Zip(extent) => read_zip(&extent, limits, sink),
        }
    }
}

fn read_tar(input: Box<dyn Read>, sink: &mut dyn MemberSink) -> io::Result<()> {
    for member in tar::Archive::new(BufReader::with_capacity(256 << 10, input)).entries()? {
        let mut member = member?;
        let (path, size) = (String::from_utf8_lossy(&member.path_bytes()).into_owned(), member.size());
        let kind = member.header().entry_type();
        if kind.is_symlink() || kind.is_hard_link() {
            sink.link(&path);
        } else if kind.is_file() && sink.keep(&path, &mut member)?.is_some_and(|len| len < size) {
            return Err(io::Error::other(format!("it ends inside {path}")));
        }
    }
    Ok(())
}

fn read_zip(extent: &Extent, limits: Limits, sink: &mut dyn MemberSink) -> io::Result<()> {
    let mut input = BufReader::new(extent.stream()?);
    // Sizes in a zip can lie, so the ratio is enforced on what comes out.
    let mut allowance = extent.len().saturating_mul(limits.get(Limit::Ratio)).max(RATIO_APPLIES_FROM);
    let mut keep = |sink: &mut dyn MemberSink, path: String, member: &mut dyn Read| {
        allowance -= sink.keep(&path, &mut member.take(allowance))?.unwrap_or(0);
        if allowance == 0 { Err(Refusal::raise(limits.exceeded(Limit::Ratio))) } else { Ok(()) }
    };
    let Ok(mut archive) = zip::ZipArchive::new(BufReader::new(extent.stream()?)) else {
        // The index is at the end, so a cut file can only be read from the front.
        while let Some(mut member) = zip::read::read_zipfile_from_stream(&mut input)? {
            keep(sink, String::from_utf8_lossy(member.name_raw()).into_owned(), &mut member)?;
        }
        return Err(io::Error::other("its index is missing"));
    };
    for index in 0..archive.len() {
        let path = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
        match archive.by_index(index) {
            Ok(member) if member.is_symlink() => sink.link(&path),
            Ok(mut member) => match keep(sink, path.clone(), &mut member) {
                Err(error) if !Refusal::is_behind(&error) => sink.lose(&path, &error.to_string()),
                outcome => outcome?,
            },
            Err(error) => sink.lose(&path, &error.to_string()),
        }
    }
    Ok(())
}
