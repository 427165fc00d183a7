//! Streaming the members of tar and zip archives.

use std::cell::Cell;
use std::io::{self, BufReader, Read};
use std::rc::Rc;

use super::compression::{self, Counted};
use super::extent::Extent;
use super::limits::{Limit, Limits, RATIO_APPLIES_FROM};
use super::spool::{Refusal, Spool};

const BLOCK: u64 = 512;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

/// Takes the members of an archive, and decides which are wanted.
pub(super) trait MemberSink {
    /// Spools a member if it is wanted, and says how many bytes that was.
    fn keep(&mut self, path: &str, content: &mut dyn Read) -> io::Result<Option<u64>>;

    /// A member that is a link. `target` is a path from the top of the archive.
    fn link(&mut self, path: &str, target: Option<&str>);

    /// A member that could not be read, though the others may be.
    fn lose(&mut self, path: &str, reason: &str);
}

pub(super) enum Archive {
    Tar(Box<dyn Read>),
    Zip(Extent),
}

impl Archive {
    pub(super) fn recognise(extent: &Extent, spool: &Spool) -> io::Result<Option<Self>> {
        if extent.read(0..BLOCK)?.starts_with(ZIP_MAGIC) {
            return Ok(Some(Self::Zip(extent.clone())));
        }
        let (mut input, mut head) = (compression::unpacked(extent, spool.limits)?, Vec::new());
        input.by_ref().take(BLOCK).read_to_end(&mut head)?;
        let (is_tar, is_zip) = (head.get(257..262) == Some(b"ustar"), head.starts_with(ZIP_MAGIC));
        let mut input = io::Cursor::new(head).chain(input);
        if is_zip {
            return Ok(Some(Self::Zip(spool.store(&mut input)?.extent)));
        }
        Ok(is_tar.then(|| Self::Tar(Box::new(input))))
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
    let position = Rc::new(Cell::new(0));
    let input = Counted { inner: BufReader::with_capacity(256 << 10, input), count: Rc::clone(&position) };
    let mut archive = tar::Archive::new(input);
    // Reading on past the closing zeros reaches the checksum, and any archive that was appended.
    archive.set_ignore_zeros(true);
    let mut members_end = 0;
    for member in archive.entries()? {
        let mut member = member?;
        let path = String::from_utf8_lossy(&member.path_bytes()).into_owned();
        let (start, kind) = (position.get(), member.header().entry_type());
        let stored = if kind.is_gnu_sparse() { member.header().entry_size()? } else { member.size() };
        members_end = start.saturating_add(stored);
        if let Some(target) = member.link_name_bytes().filter(|_| kind.is_symlink() || kind.is_hard_link()) {
            let target = String::from_utf8_lossy(&target);
            sink.link(&path, Some(&if kind.is_symlink() { resolved(&path, &target) } else { target.into_owned() }));
        } else if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
            let path = skip_sparse_map(&mut member)?.unwrap_or(path);
            if sink.keep(&path, &mut member)?.is_some() && position.get() < members_end {
                return Err(io::Error::other(format!("it ends inside {path}")));
            }
        }
    }
    if position.get().saturating_sub(members_end) < BLOCK {
        return Err(io::Error::other("it ends without the mark that closes a tar"));
    }
    Ok(())
}

/// Where a symbolic link at `path` leads.
fn resolved(path: &str, target: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in target.split('/') {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// The real name of a sparse member of the POSIX format. Its holes are left out, which costs no text.
fn skip_sparse_map(member: &mut tar::Entry<'_, impl Read>) -> io::Result<Option<String>> {
    let (mut name, mut has_map) = (None, false);
    for extension in member.pax_extensions()?.into_iter().flatten().flatten() {
        match extension.key_bytes() {
            b"GNU.sparse.name" => name = Some(String::from_utf8_lossy(extension.value_bytes()).into_owned()),
            b"GNU.sparse.major" => has_map = true,
            _ => {}
        }
    }
    // The map is lines of digits, padded with zeros to whole blocks: their count, and then two for each piece.
    let (mut block, mut lines, mut expected) = ([0; BLOCK as usize], 0, None);
    while has_map && expected.is_none_or(|expected| lines < expected) {
        member.read_exact(&mut block)?;
        let pieces = || String::from_utf8_lossy(&block).lines().next()?.parse::<u32>().ok();
        expected = expected.or_else(|| Some(1 + 2 * u64::from(pieces().unwrap_or(0))));
        lines += memchr::memchr_iter(b'\n', &block).count() as u64;
    }
    Ok(name)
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
            Ok(member) if member.is_symlink() => sink.link(&path, None),
            Ok(mut member) => match keep(sink, path.clone(), &mut member) {
                Err(error) if !Refusal::is_behind(&error) => sink.lose(&path, &error.to_string()),
                outcome => outcome?,
            },
            Err(error) => sink.lose(&path, &error.to_string()),
        }
    }
    Ok(())
}
