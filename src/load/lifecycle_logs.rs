//! Step one's pass over the logs: applying the rules.

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::close_reading::{CloseReading, Sieve};
use super::dating::Dating;
use super::files::Files;
use super::objects::Objects;
use super::plan::Log;
use super::scan::{self, Chunk, Parsing, Pass, Visitor};
use super::scanned::{Excerpt, Scanned};
use crate::bundle::Role;
use crate::model::{Entry, Fact, FactKind, FileId, Statement};
use crate::parse::lines::{self, Dialect, RawEntry, audit};
use crate::rules::{Phrase, RuleMatch, Rules, Speaker};
use crate::text::{Secrets, clean_bytes, line_start, searcher};
use crate::vocab::Source;

/// The journal's own remarks before the first line of a boot.
const BOOT_BANNERS: [&str; 2] = ["-- Boot ", "-- Reboot --"];
/// Where more than one byte in this many is kept, the entries lie close enough to be read again in runs.
const BYTES_FOR_EACH_EXCERPTED: usize = 50;

pub(super) fn read(dating: &Dating, rules: &Rules, objects: &Objects, lease_losers: &FxHashSet<FileId>) -> Scanned {
    let is_read = |(file, log): &(FileId, &Log)| log.source != Source::Pod || lease_losers.contains(file);
    let logs: Vec<_> = dating.files.logs().filter(is_read).collect();
    let node_needles = |of_components| rules.needles(Source::Node, of_components, &BOOT_BANNERS);
    let (journal_needles, host_needles) = rayon::join(|| node_needles(false), || node_needles(true));
    let pass = RulePass {
        rules,
        secrets: dating.files.secrets,
        journal_needles,
        host_needles,
        pod_needles: rules.needles(Source::Pod, false, &[]),
        audit_needles: searcher(audit::NEEDLES),
        close_reading: CloseReading::new(objects),
    };
    scan::scan(dating, &logs, &pass)
}

struct RulePass<'r> {
    rules: &'r Rules,
    secrets: Secrets,
    journal_needles: Option<AhoCorasick>,
    /// Those of journals, and of the machine-config daemon.
    host_needles: Option<AhoCorasick>,
    pod_needles: Option<AhoCorasick>,
    audit_needles: Option<AhoCorasick>,
    close_reading: CloseReading,
}

impl Pass for RulePass<'_> {
    const PACKS: bool = false;

    fn parsing(&self, log: &Log, _chunk: Chunk<'_>) -> Parsing<'_> {
        let needles = match log.source {
            Source::Node if self.close_reading.applies_to(log) => None,
            Source::Node if log.dialect == Dialect::Journal => self.journal_needles.as_ref(),
            Source::Node => self.host_needles.as_ref(),
            Source::Pod => self.pod_needles.as_ref(),
            Source::Audit => self.audit_needles.as_ref(),
            _ => None,
        };
        needles.map_or(Parsing::Whole, |needles| Parsing::Hits(needles))
    }

    fn visitor<'a>(&'a self, log: &'a Log, chunk: Chunk<'a>) -> impl Visitor + 'a {
        // A loose file's component is only a guess, and a paste can mix several.
        let component = if log.loose { None } else { log.component };
        RuleVisitor {
            rules: self.rules,
            secrets: self.secrets,
            log,
            chunk,
            speaker: Speaker { source: log.source, component },
            sieve: self.close_reading.applies_to(log).then(|| self.close_reading.sieve(log, chunk)),
            host_needles: self.host_needles.as_ref(),
            facts: Vec::new(),
            excerpts: Vec::new(),
            room_for_excerpts: chunk.bytes.len() / BYTES_FOR_EACH_EXCERPTED,
            matches: FxHashMap::default(),
            stated: FxHashSet::default(),
        }
    }
}

struct RuleVisitor<'a> {
    rules: &'a Rules,
    /// A rule captures part of a message, which could be half of a secret.
    secrets: Secrets,
    log: &'a Log,
    chunk: Chunk<'a>,
    speaker: Speaker,
    /// `None` unless it is a host's log that is read closely.
    sieve: Option<Sieve<'a>>,
    host_needles: Option<&'a AhoCorasick>,
    facts: Vec<Fact>,
    excerpts: Vec<Excerpt>,
    room_for_excerpts: usize,
    /// Controllers say the same things on every pass.
    matches: FxHashMap<Box<str>, Option<RuleMatch>>,
    /// Facts that say nothing new when repeated. Most of nodelink's lines are such.
    stated: FxHashSet<Statement>,
}

impl RuleVisitor<'_> {
    fn read(&mut self, message: &str) -> Option<RuleMatch> {
        if let Some(known) = self.matches.get(message) {
            return known.clone();
        }
        let matched = self.rules.read(self.speaker, &self.secrets.mask(message));
        self.matches.insert(message.into(), matched.clone());
        matched
    }

    fn add_facts(&mut self, raw: &RawEntry<'_>, entry: Entry, matched: Option<RuleMatch>) {
        let Some(RuleMatch { statement, besides, .. }) = matched else { return };
        for says in statement.into_iter().chain(besides) {
            self.add_fact(raw, entry, says);
        }
    }

    fn begins_boot(&self, raw: &RawEntry<'_>) -> bool {
        let above = self.chunk.bytes[..(raw.offset - self.chunk.offset) as usize].trim_ascii_end();
        let line_above = || &above[line_start(above, above.len() - 1)..];
        above.ends_with(b"--") && BOOT_BANNERS.iter().any(|banner| line_above().starts_with(banner.as_bytes()))
    }

    fn add_fact(&mut self, raw: &RawEntry<'_>, entry: Entry, says: Statement) {
        if matches!(says.kind, FactKind::Identity | FactKind::NodeSeen) && !self.stated.insert(says.clone()) {
            return;
        }
        let host = if raw.host().is_empty() { None } else { Some(clean_bytes(raw.host()).into()) };
        self.facts.push(Fact { entry, says, host, component: self.log.component, object: None });
    }

    /// Returns the entry if it belongs to the lifecycle, and notes its facts.
    fn judge(&mut self, raw: &RawEntry<'_>, mut entry: Entry) -> Option<Entry> {
        entry.mark_lifecycle();
        if self.log.dialect == Dialect::Audit {
            let first_line = raw.raw.split(|&b| b == b'\n').next()?;
            return audit::Call::parse(first_line)?.concerns_lifecycle().then_some(entry);
        }
        // Where hosts are interleaved, the line after a banner may be another host's.
        let begins_boot = self.log.dialect == Dialect::Journal && self.log.may_copy_any() && self.begins_boot(raw);
        if begins_boot {
            self.add_fact(raw, entry, Statement::new(FactKind::Booted));
        }
        let is_telling = begins_boot || self.sieve.as_ref().is_some_and(|sieve| sieve.keeps(raw));
        if self.sieve.is_some() && !self.host_needles.is_some_and(|needles| needles.is_match(raw.raw)) {
            return is_telling.then_some(entry);
        }
        let message = lines::decode(raw.raw, self.log.dialect).message;
        let matched = self.read(&message);
        match &matched {
            None if self.log.is_searched() && !is_telling => return None,
            Some(matched) if matched.harmless => entry.mark_harmless(),
            _ => {}
        }
        self.add_facts(raw, entry, matched);
        // A panic has no header, so it hides at the end of whatever was logged last.
        if !raw.is_one_line
            && let Some(panic) = Phrase::PanicBelow.tail_of(&message)
        {
            let matched = self.read(panic.trim_start());
            self.add_facts(raw, entry, matched);
        }
        Some(entry)
    }
}

impl Visitor for RuleVisitor<'_> {
    fn visit(&mut self, raw: &RawEntry<'_>, entry: Entry) -> Option<Entry> {
        let entry = self.judge(raw, entry)?;
        if self.log.is_searched() && raw.raw.len() <= self.room_for_excerpts {
            self.room_for_excerpts -= raw.raw.len();
            self.excerpts.push(Excerpt { key: entry.key_without_line(), bytes: raw.raw.into() });
        }
        Some(entry)
    }

    fn finish(self, found: &mut Scanned) {
        found.facts = self.facts;
        found.excerpts = self.excerpts;
    }
}

/// A dying controller may still print a stack trace for each of its goroutines.
const LAST_WORDS_BYTES: u64 = 256 << 10;

/// Their logs, and their Pod objects, which say where they ran.
pub(super) fn find(files: &Files, rules: &Rules) -> FxHashSet<FileId> {
    let Some(needles) = rules.needles(Source::Pod, false, &[]) else { return FxHashSet::default() };
    let ends_badly = |&(file, _): &(FileId, &Log)| {
        let Ok(len) = files.bundle.content(file).map(|content| content.len()) else { return false };
        let tail = files.bundle.window(file, len.saturating_sub(LAST_WORDS_BYTES)..len);
        tail.is_ok_and(|tail| needles.is_match(&*tail))
    };
    let ended: Vec<_> = files.logs().filter(|(_, log)| log.source == Source::Pod && log.has_ended).collect();
    let logs: Vec<_> = ended.into_par_iter().filter(ends_badly).collect();

    let pods: FxHashSet<_> = logs.iter().map(|(_, log)| (log.namespace.as_ref(), log.pod.as_ref())).collect();
    let is_their_object = |&file: &FileId| match &files.bundle.file(file).role {
        Role::PodObject { namespace, pod } => pods.contains(&(Some(namespace), Some(pod))),
        _ => false,
    };
    logs.iter().map(|&(file, _)| file).chain(files.bundle.ids().filter(is_their_object)).collect()
}
