//! Running the parsers and rules over a bundle.
//!
//! Step one (`Harvest::gather`) reads objects, controller logs and what a byte
//! search finds in journals and Events: enough for every verdict. Step two
//! (`Files::scan_rest`) reads the remainder, and only when it is asked for.

mod documents;
mod logs;
mod overlap;
mod plan;
mod rest;
mod survey;
mod texts;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use documents::{Held, Place, Stored};
pub(crate) use plan::{Log, Plan, Shift};
pub(crate) use rest::Mention;
pub(crate) use texts::{Text, Texts};

use crate::bundle::{Bundle, FileId, Problem};
use crate::error::Error;
use crate::parse::{Entry, EntryKey, Fact};
use crate::rules::Rules;
use crate::time::Timestamp;

/// Shared with whoever shows progress or loses interest.
#[derive(Default)]
pub(crate) struct Progress {
    pub(crate) done: AtomicU64,
    /// Grows as files are opened.
    pub(crate) total: AtomicU64,
    pub(crate) cancelled: AtomicBool,
}

impl Progress {
    pub(crate) fn describe(&self) -> String {
        let [done, total] = [&self.done, &self.total].map(|bytes| bytes.load(Ordering::Relaxed) >> 20);
        if total == 0 {
            "Finding and unpacking files".to_owned()
        } else {
            format!("Reading logs: {done} of {total} MiB")
        }
    }
}

/// The user's corrections to the files' clocks.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    pub(crate) year: Option<i32>,
    pub(crate) shifts: Vec<Shift>,
}

/// The bundle with all that is needed to turn an entry back into text.
pub(crate) struct Files {
    pub(crate) bundle: Bundle,
    plans: Vec<Plan>,
    stored: Vec<Stored>,
    dating: survey::Dating,
    pub(crate) progress: Arc<Progress>,
    /// Entries that step one had to parse, though they are outside the lifecycle.
    set_aside: Vec<Entry>,
    events_taken: FxHashSet<u64>,
    /// Empty until `remember_events` has run.
    event_messages: OnceLock<FxHashMap<EntryKey, Box<str>>>,
}

impl Files {
    pub(crate) fn plan(&self, file: FileId) -> &Plan {
        &self.plans[file.index()]
    }

    pub(crate) fn log(&self, file: FileId) -> Option<&Log> {
        if let Plan::Log(log) = self.plan(file) { Some(log) } else { None }
    }

    pub(crate) fn logs(&self) -> impl Iterator<Item = (FileId, &Log)> {
        self.bundle.ids().filter_map(|file| Some((file, self.log(file)?)))
    }

    pub(crate) fn name(&self, file: FileId) -> &str {
        &self.bundle.file(file).name
    }

    pub(crate) fn has_set_aside(&self) -> bool {
        !self.set_aside.is_empty()
    }

    fn problem(&self, file: FileId, line: Option<u32>, reason: &str) -> Problem {
        Problem::new(self.name(file), line, reason)
    }
}

/// The outcome of step one.
pub(crate) struct Harvest {
    pub(crate) files: Files,
    pub(crate) objects: Vec<Held>,
    /// The lifecycle scope, in order, not yet linked to machines.
    pub(crate) entries: Vec<Entry>,
    /// In the order of their entries.
    pub(crate) facts: Vec<Fact>,
    pub(crate) problems: Vec<Problem>,
    /// From the `timestamp` file.
    pub(crate) gathered: Option<Timestamp>,
    /// Some objects were lost to damage, so a missing one proves nothing.
    pub(crate) objects_lost: bool,
    /// Entries dropped because another file holds them too.
    pub(crate) copies: usize,
}

impl Harvest {
    pub(crate) fn gather(bundle: Bundle, rules: &Rules, clock: &Clock, progress: Arc<Progress>) -> Result<Self, Error> {
        plan::check_shifts(&bundle, &clock.shifts)?;
        let ids: Vec<FileId> = bundle.ids().collect();
        let plans = ids.par_iter().map(|&file| Plan::of(&bundle, file)).collect();
        let dating = survey::Dating::new(clock.clone());
        let files = Files {
            bundle,
            plans,
            stored: Vec::new(),
            dating,
            progress,
            set_aside: Vec::new(),
            events_taken: FxHashSet::default(),
            event_messages: OnceLock::new(),
        };
        let mut this = Self {
            problems: files.bundle.problems.clone(),
            objects_lost: files.bundle.truncated,
            gathered: survey::gather_time(&files),
            files,
            objects: Vec::new(),
            entries: Vec::new(),
            facts: Vec::new(),
            copies: 0,
        };
        documents::read_all(&mut this, rules)?;
        survey::settle_years(&mut this);
        logs::read_lifecycle(&mut this, rules);
        this.files.bundle.check_refusals()?;
        for file in ids {
            let unread = if let Plan::Unread(reason) = this.files.plan(file) { Some(reason.as_str()) } else { None };
            let reasons = unread.into_iter().chain(this.files.bundle.damage(file));
            this.problems.extend(reasons.map(|reason| this.files.problem(file, None, reason)));
        }
        this.entries.par_sort_unstable();
        this.facts.par_sort_by_key(|fact| fact.entry);
        Ok(this)
    }
}
