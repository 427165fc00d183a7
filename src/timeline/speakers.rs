//! Choosing entries by who wrote them: a namespace, a pod, a component or a file.

use wildmatch::WildMatch;

use crate::load::{Files, TextReader, TextStore};
use crate::model::{Entry, FileId};
use crate::parse::lines::Dialect;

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
            let own = self.texts.has_own_component(entry).then(|| reader.component(entry));
            let component = own.as_deref().unwrap_or(self.texts.component(entry));
            self.by_file[entry.file().index()].with(self.globs, |glob| glob.matcher.matches(component)).is_kept()
        })
    }
}
