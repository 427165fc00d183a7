//! Shortening a large file to the lines at which it changes, so that it is judged as a small one would be.

use super::blocks::indent;
use super::shape::LogKind;
use super::splitter::LONGEST_EXCERPT;
use crate::text::split_lines;

/// Lines whose openings differ only in their digits are of one kind. This spans a time and the start of what follows.
const OPENING_BYTES: usize = 36;
/// Enough of a line to tell what it is.
const KEPT_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Log(LogKind),
    /// Indented, or an item of a list: the inside of a document or a stack trace.
    Nested,
    Other,
}

/// Of each long run of like lines, only the start and the last line are kept.
#[derive(Default)]
pub(crate) struct Abridged {
    text: Vec<u8>,
    /// The opening and the class of the line before.
    last: Option<([u8; OPENING_BYTES], Class)>,
    /// The line before, if it was left out.
    held: Vec<u8>,
    log_lines: usize,
    run: usize,
}

impl Abridged {
    /// `bytes` are whole lines.
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        let mut held = None;
        for (_, line) in split_lines(bytes) {
            let line = &line[..line.len().min(KEPT_BYTES)];
            let before = self.last.map(|(_, class)| class);
            let class = self.classify(line);
            self.run = if before == Some(class) { self.run + 1 } else { 0 };
            let is_routine = match class {
                Class::Log(_) => {
                    self.log_lines += 1;
                    self.run > 0 && self.log_lines > 2 * LONGEST_EXCERPT
                }
                Class::Nested => self.run > LONGEST_EXCERPT,
                Class::Other => false,
            };
            if is_routine {
                held = Some(line);
                continue;
            }
            let earlier = std::mem::take(&mut self.held);
            for line in held.take().or(Some(&earlier[..]).filter(|line| !line.is_empty())).into_iter().chain([line]) {
                self.text.extend_from_slice(line);
                self.text.push(b'\n');
            }
        }
        if let Some(line) = held {
            self.held = line.to_vec();
        }
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        [self.text, self.held].concat()
    }

    fn classify(&mut self, line: &[u8]) -> Class {
        let mut opening = [0; OPENING_BYTES];
        if indent(line) > 0 || line.starts_with(b"- ") {
            self.last = Some((opening, Class::Nested));
            return Class::Nested;
        }
        for (byte, &own) in opening.iter_mut().zip(line) {
            *byte = if own.is_ascii_digit() { b'0' } else { own };
        }
        let class = match self.last {
            Some((last, class @ Class::Log(_))) if last == opening => class,
            _ => match LogKind::of(line).filter(|kind| kind.is_dated()) {
                Some(kind) => Class::Log(kind),
                None if line.starts_with(b"{\"") || line.starts_with(b",") => Class::Nested,
                None => Class::Other,
            },
        };
        self.last = Some((opening, class));
        class
    }
}
