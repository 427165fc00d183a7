//! A file's own lines, with no more in them than any other output has.
//!
//! A secret is known by the whole entry or object that it stands in, so that decides what is shown of each line.

use std::io;
use std::ops::Range;

use rayon::prelude::*;

use super::opened::Cluster;
use crate::bundle::{Role, is_secret_path};
use crate::error::Error;
use crate::load::{Plan, TextReader, items_within};
use crate::model::{Entry, FileId, Form};
use crate::parse::document;
use crate::parse::objects::masking::{self, NEVER_OPENED, is_never_opened};
use crate::text::{MASK, Secrets, clean_bytes, count_newlines, list_some, lossy, one_line, split_lines};

const WINDOW_BYTES: u64 = 1 << 20;
/// A private key has up to a hundred lines, and any of them may be asked for.
const LINES_AROUND: u32 = 200;
const FILES_NAMED: usize = 5;

/// Consecutive lines. One is `None` until something has decided what it shows.
struct Lines {
    first: u32,
    raw: Vec<String>,
    shown: Vec<Option<String>>,
}

impl Lines {
    fn numbers(&self) -> Range<u32> {
        self.first..self.first.saturating_add(self.raw.len() as u32)
    }

    /// `decide` gets each raw line of `numbers` that is here, with its position among them.
    fn decide(&mut self, numbers: Range<u32>, decide: impl Fn(usize, &str) -> String) {
        for number in numbers.start.max(self.first)..numbers.end.min(self.numbers().end) {
            let at = (number - self.first) as usize;
            let raw = self.shown[at].as_deref().unwrap_or(&self.raw[at]);
            self.shown[at] = Some(decide((number - numbers.start) as usize, raw));
        }
    }

    /// Such as prose, a kernel's log, or what stands around the items of a list.
    fn finish(self) -> Vec<String> {
        let (mut all, pairs) = (Vec::new(), Vec::from_iter(self.raw.into_iter().zip(self.shown)));
        for run in pairs.chunk_by(|one, next| one.1.is_none() && next.1.is_none()) {
            let text = Vec::from_iter(run.iter().map(|(raw, shown)| &**shown.as_ref().unwrap_or(raw))).join("\n");
            all.extend(Secrets::Masked.mask_lines(&text).split('\n').map(str::to_owned));
        }
        all
    }
}

impl Cluster {
    /// By its whole name, or by an end of it that no other file has. Only the bundle's own list is looked at.
    pub(crate) fn file_named(&self, typed: &str) -> Result<FileId, Error> {
        let (files, end) = (&self.history.files, format!("/{typed}"));
        let is_read = |&file: &FileId| {
            let was_refused = matches!(files.plan(file), Plan::Foreign(_) | Plan::Unread(_));
            files.bundle.whole(file) == file && (!was_refused || files.bundle.file(file).role == Role::OtherObjects)
        };
        let mut found = Vec::from_iter(files.bundle.ids().filter(is_read).filter(|&file| files.name(file) == typed));
        if found.is_empty() {
            found.extend(files.bundle.ids().filter(is_read).filter(|&file| files.name(file).ends_with(&end)));
        }
        Err(Error::Query(match found[..] {
            [file] => return Ok(file),
            [] if is_secret_path(typed) => NEVER_OPENED.to_owned(),
            [] => one_line(&format!("'{typed}' is not among the files that were read; name one as an answer cites it")),
            _ => format!(
                "several files end so: {}",
                list_some(&Vec::from_iter(found.iter().map(|&it| files.name(it))), FILES_NAMED)
            ),
        }))
    }

    /// Fewer where the file ends. They are always masked.
    pub(crate) fn masked_lines(&self, file: FileId, wanted: Range<u32>) -> io::Result<Vec<String>> {
        let around = wanted.start.saturating_sub(LINES_AROUND).max(1)..wanted.end.saturating_add(LINES_AROUND);
        let mut lines = self.raw_lines(file, around)?;
        let bundle = &self.history.files.bundle;
        let parts = Vec::from_iter(bundle.ids().filter(|&part| bundle.whole(part) == file));
        self.mask_entries(&parts, &mut lines);
        for &part in &parts {
            for (numbers, text) in items_within(&self.history.files, part, lines.numbers())? {
                mask_object(&text, numbers, &mut lines);
            }
        }
        let skipped = wanted.start.saturating_sub(lines.first) as usize;
        Ok(lines.finish().into_iter().skip(skipped).take(wanted.len()).collect())
    }

    fn raw_lines(&self, file: FileId, numbers: Range<u32>) -> io::Result<Lines> {
        let content = self.history.files.bundle.content(file)?;
        let (mut offset, mut number, mut bytes) = (0, 1u32, Vec::new());
        let mut first = 1;
        while offset < content.len() && number < numbers.end {
            let window = content.read(offset..offset + WINDOW_BYTES)?;
            (offset, number) = (offset + WINDOW_BYTES, number.saturating_add(count_newlines(&window)));
            bytes.extend(window);
            if number <= numbers.start {
                bytes.drain(..memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1));
                first = number;
            }
        }
        let own = split_lines(&bytes).skip((numbers.start - first) as usize).take(numbers.len());
        let raw = Vec::from_iter(own.map(|(_, line)| clean_bytes(line).into_owned()));
        Ok(Lines { first: numbers.start, shown: vec![None; raw.len()], raw })
    }

    /// An entry that has a secret gives way to its masked message.
    fn mask_entries(&self, parts: &[FileId], lines: &mut Lines) {
        self.read_all();
        let rows = self.rows_so_far().keeping(|outline| parts.contains(&outline.file));
        let keep = |kept: &mut Vec<Entry>, entry: &Entry, _: &mut TextReader<'_>| {
            kept.extend((entry.form() == Form::Lines && entry.line() < lines.numbers().end).then_some(*entry));
        };
        let mut entries: Vec<Entry> = rows.visit(&|| false, Vec::new, keep).flatten().collect();
        entries.sort_unstable_by_key(Entry::line);
        let mut texts = self.texts().reader();
        for entry in &entries[entries.partition_point(|entry| entry.line() < lines.first).saturating_sub(1)..] {
            let (has_secret, text) = (texts.has_secret(entry), texts.get(entry));
            let masked = Vec::from_iter(text.message.lines());
            lines.decide(entry.line()..entry.line().saturating_add(text.lines), |at, raw| match has_secret {
                true => masked.get(at).unwrap_or(&MASK).to_string(),
                false => raw.to_owned(),
            });
        }
    }
}

/// In an object that has a secret, a line is shown only if the masked object has its key and its value.
fn mask_object(text: &[u8], numbers: Range<u32>, lines: &mut Lines) {
    let Ok(mut object) = document::parse_whole(&lossy(text)) else {
        return lines
            .decide(numbers, |_, _| "[withheld: this object is damaged, so its secrets cannot be told]".to_owned());
    };
    // The items of a `SecretList` state no kind.
    let has_bare_data =
        object.get("kind").is_none() && object.get("metadata").is_some() && object.get("data").is_some();
    if has_bare_data || [&object, &object["object"]].iter().any(|it| it["kind"].as_str().is_some_and(is_never_opened)) {
        return lines.decide(numbers, |_, _| format!("[withheld: {NEVER_OPENED}]"));
    }
    let hidden = masking::mask(&mut object);
    if hidden.is_empty() {
        return lines.decide(numbers, |_, raw| raw.to_owned());
    }
    let visible = object.to_string();
    if numbers.len() == 1 {
        let own = clean_bytes(text);
        return lines.decide(
            numbers,
            |_, raw| if raw.contains(&*own) { raw.replace(&*own, &visible) } else { MASK.to_owned() },
        );
    }
    let is_visible = |text: &str| {
        let text = text.trim_matches(|c: char| c.is_ascii() && !c.is_alphanumeric());
        text.is_empty() || (visible.contains(text) && !hidden.iter().any(|secret| secret.contains(text)))
    };
    lines.decide(numbers, |_, raw| {
        let (start, value) = raw.split_once(": ").or(raw.strip_suffix(':').map(|key| (key, ""))).unwrap_or(("", raw));
        let key = format!("\"{}\":", start.trim_matches([' ', '-', '"']));
        let is_field = visible.contains(&format!("{key}\"{}\"", value.trim_matches([' ', '"', ','])));
        match visible.contains(&key) {
            true if is_field || is_visible(value) => raw.to_owned(),
            true => format!("{start}: {MASK}"),
            false if is_visible(raw) => raw.to_owned(),
            false => MASK.to_owned(),
        }
    });
}
