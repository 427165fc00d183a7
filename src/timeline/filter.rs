//! What a view asks of its entries.

use std::sync::Arc;

use regex::Regex;

use super::speakers::SpeakerGlob;
use crate::model::MachineId;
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
