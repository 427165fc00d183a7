//! What a view asks of its entries.

use std::sync::Arc;

use regex::Regex;
use wildmatch::WildMatch;

use crate::load::{Files, TextReader, TextStore};
use crate::model::{Entry, FileId, MachineId};
use crate::parse::lines::Dialect;
use crate::text::{Shape, one_line};
use crate::time::{Period, Timestamp};
use crate::vocab::{Level, Source};

#[derive(Clone, Debug, Default)]
pub(crate) struct Filter {
    /// `None` keeps entries of any machine or of none.
    pub(crate) machines: Option<Vec<MachineId>>,
    /// `None` keeps every source.
    pub(crate) sources: Option<Vec<Source>>,
    pub(crate) level: Option<Level>,
    /// A message must match one of these, if there are any.
    pub(crate) include: Vec<Regex>,
    pub(crate) exclude: Vec<Regex>,
    /// Those two see only what is left after masking, so that they cannot be used to guess at a secret.
    pub(crate) searches_masked: bool,
    pub(crate) since: Option<Timestamp>,
    pub(crate) until: Option<Timestamp>,
    pub(crate) speakers: Vec<SpeakerGlob>,
    /// Keeps what was written on these machines, whomever it is about. Only the cluster knows where its pods ran,
    /// so it applies this itself.
    pub(crate) on: Option<Vec<MachineId>>,
    pub(crate) only_pattern: Option<PatternChoice>,
    pub(crate) hidden_patterns: Vec<PatternChoice>,
}

#[derive(Clone, Debug)]
pub(crate) struct PatternChoice {
    pub(crate) text: String,
    /// The nearest that a command line can come to it.
    pub(crate) regex: String,
    /// In order.
    pub(crate) shapes: Arc<[Shape]>,
}

/// The error is one line, fit for a status bar.
pub(crate) fn compile_regex(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
        one_line(&format!("'{pattern}' is not a valid regex: {cause}"))
    })
}

impl Filter {
    /// Whether every entry passes.
    pub(crate) fn is_open(&self) -> bool {
        self.machines.is_none()
            && self.sources.is_none()
            && self.level.is_none()
            && self.since.is_none()
            && self.until.is_none()
            && self.speakers.is_empty()
            && self.on.is_none()
            && !self.reads_text()
            && !self.reads_shapes()
    }

    pub(crate) fn keeps_source(&self, source: Source) -> bool {
        self.sources.as_ref().is_none_or(|sources| sources.contains(&source))
    }

    /// Whether much of a bundle can be ruled out without being parsed.
    pub(crate) fn narrows_reading(&self) -> bool {
        self.machines.is_some() || !self.include.is_empty() || self.period() != Period::ALWAYS
    }

    pub(crate) fn period(&self) -> Period {
        Period { from: self.since.unwrap_or(Timestamp::MIN), until: self.until.unwrap_or(Timestamp::MAX) }
    }

    fn reads_text(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    pub(super) fn reads_shapes(&self) -> bool {
        self.only_pattern.is_some() || !self.hidden_patterns.is_empty()
    }

    pub(super) fn keeps_shape(&self, shape: Shape) -> bool {
        let has_it = |pattern: &PatternChoice| pattern.shapes.binary_search(&shape).is_ok();
        self.only_pattern.as_ref().is_none_or(has_it) && !self.hidden_patterns.iter().any(has_it)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SpeakerGlob {
    /// With its `!`, if it has one.
    pub(crate) written: String,
    pub(crate) hides: bool,
    matcher: WildMatch,
}

impl SpeakerGlob {
    pub(crate) fn new(written: &str) -> Self {
        let hidden = written.strip_prefix('!');
        Self {
            written: written.to_owned(),
            hides: hidden.is_some(),
            matcher: WildMatch::new(hidden.unwrap_or(written)),
        }
    }

    /// A file goes by its whole name, and by any end of it that follows a slash.
    fn names_file(&self, files: &Files, file: FileId) -> bool {
        let name = files.name(file);
        let mut ends = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
        let mut names = [files.namespace(file), files.pod(file), Some(name)].into_iter().flatten();
        names.any(|name| self.matcher.matches(name)) || ends.any(|end| end.contains('.') && self.names_end(end))
    }

    /// `etcd*` must not take in every file below a folder of that name, so an end counts only if a file was meant.
    fn names_end(&self, end: &str) -> bool {
        self.written.contains(['.', '/']) && self.matcher.matches(end)
    }
}

/// Which kinds of glob something matches.
#[derive(Clone, Copy, Default)]
struct Matched {
    is_wanted: bool,
    is_hidden: bool,
}

impl Matched {
    fn with(self, globs: &[SpeakerGlob], matches: impl Fn(&SpeakerGlob) -> bool) -> Self {
        let any = |hides: bool| globs.iter().any(|glob| glob.hides == hides && matches(glob));
        Self { is_wanted: self.is_wanted || any(false), is_hidden: self.is_hidden || any(true) }
    }

    fn is_kept(self) -> bool {
        self.is_wanted && !self.is_hidden
    }
}

/// Some globs, ready to be tried on millions of entries.
pub(super) struct SpeakerTest<'a> {
    globs: &'a [SpeakerGlob],
    texts: &'a TextStore,
    by_file: Vec<Matched>,
    /// For the files whose entries all have one component.
    verdicts: Vec<Option<bool>>,
}

impl<'a> SpeakerTest<'a> {
    pub(super) fn new(globs: &'a [SpeakerGlob], texts: &'a TextStore) -> Self {
        let files = &texts.files;
        let start = Matched { is_wanted: globs.iter().all(|glob| glob.hides), is_hidden: false };
        let by_file: Vec<Matched> =
            files.bundle.ids().map(|file| start.with(globs, |glob| glob.names_file(files, file))).collect();
        let verdict = |file: FileId| {
            let log = files.log(file).filter(|log| log.dialect != Dialect::Journal)?;
            Some(by_file[file.index()].with(globs, |glob| glob.matcher.matches(&log.program)).is_kept())
        };
        Self { globs, texts, verdicts: files.bundle.ids().map(verdict).collect(), by_file }
    }

    /// `None` if that differs from entry to entry.
    #[inline]
    pub(super) fn keeps_file(&self, file: FileId) -> Option<bool> {
        self.verdicts[file.index()]
    }

    pub(super) fn keeps(&self, entry: &Entry, reader: &mut TextReader<'_>) -> bool {
        self.keeps_file(entry.file()).unwrap_or_else(|| {
            if entry.source() == Source::Event {
                // A pod that never ran has no log, and only its Events speak for it.
                let text = reader.get(entry);
                let pod = text.message.split([' ', ':']).nth(1).and_then(|about| about.strip_prefix("pod/"));
                let names = [Some(&*text.component), pod, self.texts.own_namespace(entry)];
                let matches = |glob: &SpeakerGlob| names.iter().flatten().any(|name| glob.matcher.matches(name));
                return self.by_file[entry.file().index()].with(self.globs, matches).is_kept();
            }
            let own = self.texts.has_own_component(entry).then(|| reader.component(entry));
            let component = own.as_deref().unwrap_or(self.texts.component(entry));
            self.by_file[entry.file().index()].with(self.globs, |glob| glob.matcher.matches(component)).is_kept()
        })
    }
}
