//! Copying a pipe or a growing file into a recording, so that its rows outlive rotation and truncation.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::thread;

use super::follower::POLL;
use super::recording::Recording;
use crate::bundle::is_binary;
use crate::text::line_start;

const CHUNK_BYTES: usize = 1 << 20;
/// A file is still the same one if it still begins with the same bytes, up to this many.
const HEAD_BYTES: u64 = 1024;

/// The paths to read in place of `paths`. Folders and archives are read where they are.
pub(crate) fn keep_copies(paths: &[PathBuf], recording: &Arc<Recording>) -> Vec<PathBuf> {
    let copy_of = |(number, path): (usize, &PathBuf)| {
        // The folders above a file may say whose log it is.
        let absolute = std::path::absolute(path).ok()?;
        let parts = absolute.components().filter(|part| matches!(part, Component::Normal(_)));
        let name = if path == Path::new("-") { "stdin".into() } else { PathBuf::from_iter(parts) };
        let name = Path::new("copies").join(number.to_string()).join(name);
        let sink = Sink { recording: Arc::clone(recording), name: name.clone(), unfinished: Vec::new() };
        if path.is_file() {
            let mut tail = Tail::open(path, sink).ok().filter(|tail| !is_binary(&tail.head))?;
            tail.copy_rest().ok()?;
            tail.sink.flush();
            thread::spawn(move || tail.follow());
        } else if path.is_dir() || (path != Path::new("-") && !path.exists()) {
            return None;
        } else {
            let (pipe, is_only_one) = (path.clone(), paths.len() == 1);
            recording.append(&name, b"");
            thread::spawn(move || copy_pipe(&pipe, sink, is_only_one));
        }
        Some(recording.folder().join(name))
    };
    paths.iter().enumerate().map(|numbered| copy_of(numbered).unwrap_or_else(|| numbered.1.clone())).collect()
}

/// Passes on whole lines.
struct Sink {
    recording: Arc<Recording>,
    name: PathBuf,
    unfinished: Vec<u8>,
}

impl Sink {
    /// Reads to the end.
    fn copy(&mut self, from: &mut dyn Read) -> io::Result<()> {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            let len = from.read(&mut chunk)?;
            if len == 0 {
                return Ok(());
            }
            self.unfinished.extend_from_slice(&chunk[..len]);
            let all = self.unfinished.len();
            let whole = if all > CHUNK_BYTES { all } else { line_start(&self.unfinished, all) };
            self.recording.append(&self.name, self.unfinished.drain(..whole).as_slice());
        }
    }

    fn flush(&mut self) {
        self.recording.append(&self.name, &std::mem::take(&mut self.unfinished));
    }

    fn fail(&self, error: &io::Error) {
        let now = self.recording.now();
        self.recording.feed().stopped = Some((now, format!("cannot read on: {error}")));
    }
}

fn copy_pipe(path: &Path, mut sink: Sink, is_only_one: bool) {
    let copied = match path == Path::new("-") {
        true => sink.copy(&mut io::stdin()),
        false => File::open(path).and_then(|mut pipe| sink.copy(&mut pipe)),
    };
    sink.flush();
    match copied {
        Ok(()) => sink.recording.feed().has_ended = is_only_one,
        Err(error) => sink.fail(&error),
    }
}

/// As `tail -F`.
struct Tail {
    path: PathBuf,
    file: File,
    id: file_id::FileId,
    head: Vec<u8>,
    sink: Sink,
}

impl Tail {
    fn open(path: &Path, sink: Sink) -> io::Result<Self> {
        let (id, file) = (file_id::get_file_id(path)?, File::open(path)?);
        Ok(Self { path: path.to_owned(), file, id, head: head_of(path)?, sink })
    }

    fn follow(mut self) {
        loop {
            thread::sleep(POLL);
            match self.poll() {
                // It has been moved away, and its successor is not there yet.
                Err(error) if error.kind() != io::ErrorKind::NotFound => return self.sink.fail(&error),
                _ => {}
            }
        }
    }

    fn poll(&mut self) -> io::Result<()> {
        let (id, head) = (file_id::get_file_id(&self.path)?, head_of(&self.path)?);
        let is_rotated = id != self.id;
        if is_rotated {
            self.copy_rest()?;
        }
        if is_rotated || !head.starts_with(&self.head) || self.file.metadata()?.len() < self.file.stream_position()? {
            (self.id, self.file) = (id, File::open(&self.path)?);
            if !self.sink.unfinished.is_empty() {
                self.sink.unfinished.push(b'\n');
                self.sink.flush();
            }
        }
        self.head = head;
        self.copy_rest()
    }

    fn copy_rest(&mut self) -> io::Result<()> {
        if self.file.metadata()?.len() > self.file.stream_position()? { self.sink.copy(&mut self.file) } else { Ok(()) }
    }
}

fn head_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
