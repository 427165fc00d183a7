//! What messages mean. Wording drifts with every release, so all of it lives in `assets/`.
//!
//! Invariant: no Rust code outside this folder compares a message with words of
//! its own. Later layers decide by facts, and ask a `Phrase` for any detail.

mod causes;
mod errors;
mod file;
mod pattern;
mod phrases;
mod quote;
mod rule;
mod systemd;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
pub(crate) use causes::Causes;
pub(crate) use errors::{Detail, ErrorGroup, Errors, LONGEST_BACKOFF, Relevance, Weight, has_error_word};
use file::Checks;
use pattern::Pattern;
pub(crate) use phrases::{Phrase, component_by_signs};
pub(crate) use quote::{innermost, without_json};
use rayon::prelude::*;
use rule::{Rule, RuleSource};
pub(crate) use rule::{RuleMatch, Speaker};
pub(crate) use systemd::{UnitChange, UnitLine, is_systemd};

use crate::error::Error;
use crate::model::{FactKind, Statement};
use crate::text::searcher;
use crate::vocab::Source;

macro_rules! built_in {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../assets/rules/", $name, ".toml")))),+]
    };
}

/// In order of precedence: the first rule that matches wins.
const BUILT_IN: &[(&str, &str)] = built_in![
    "harmless",
    "karpenter",
    "assisted",
    "machine",
    "drain",
    "aws",
    "azure",
    "gcp",
    "vsphere",
    "openstack",
    "baremetal",
    "nodelink",
    "scaling",
    "machineset",
    "approver",
    "mcs",
    "cluster-api",
    "keys",
    "process",
    "rollout",
    "daemon",
    "host",
    "events",
    "ci",
    "api",
    "causes",
];

/// One wording of one rule. The order is that of precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wording {
    rule: usize,
    pattern: usize,
}

/// Finds the few wordings of one source that a message could match.
struct NeedleIndex {
    needles: Option<AhoCorasick>,
    /// One for each needle.
    wordings: Vec<Wording>,
}

impl NeedleIndex {
    /// In order of precedence.
    fn candidates(&self, message: &str) -> Vec<Wording> {
        let Some(needles) = &self.needles else { return Vec::new() };
        let mut candidates: Vec<Wording> =
            needles.find_overlapping_iter(message).map(|hit| self.wordings[hit.pattern().as_usize()]).collect();
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }
}

pub(crate) struct Rules {
    rules: Vec<Rule>,
    causes: Causes,
    indexes: [OnceLock<NeedleIndex>; RuleSource::ALL.len()],
}

impl Rules {
    /// `extra` holds the name and text of each of the user's files, which take precedence.
    pub(crate) fn load(extra: &[(String, String)]) -> Result<Self, Error> {
        let own = extra.par_iter().map(|(name, text)| file::parse(name, text, Checks::All));
        let built_in = BUILT_IN.par_iter().map(|(name, text)| file::parse(name, text, Checks::LeftToTests));
        let mut this = Self { rules: Vec::new(), causes: Causes::default(), indexes: Default::default() };
        for file in own.chain(built_in).collect::<Vec<_>>() {
            let file = file.map_err(Error::Rules)?;
            this.rules.extend(file.rules);
            this.causes.extend(file.causes);
        }
        Ok(this)
    }

    /// Builds now what nearly every bundle needs, so that no thread has to wait for it later.
    pub(crate) fn prepare(&self) {
        for source in [Source::Controller, Source::Event].into_iter().filter_map(RuleSource::of) {
            self.index(source);
        }
    }

    /// What the first rule that matches makes of a message, and any trouble with the API that it shows besides.
    pub(crate) fn read(&self, speaker: Speaker, message: &str) -> Option<RuleMatch> {
        let candidates = self.candidates(speaker, message);
        let (_, matched) = self.first_match(&candidates, message)?;
        let statement = matched.statement.map(|statement| self.with_cause(statement));
        let mut api_errors =
            candidates.iter().filter(|wording| self.rules[wording.rule].fact == Some(FactKind::ApiError));
        let besides = match &statement {
            Some(statement) if statement.kind == FactKind::ApiError => None,
            _ => api_errors.find_map(|&wording| self.read_with(wording, message)?.statement),
        };
        Some(RuleMatch { statement, besides, harmless: matched.harmless })
    }

    /// The same words mean the same in an object's status as in a controller's log.
    pub(crate) fn calls_harmless(&self, message: &str) -> bool {
        self.read(Speaker::any_of(Source::Controller), message).is_some_and(|matched| matched.harmless)
    }

    /// Gives an error that has no cause yet the one that the words in its text settle.
    pub(crate) fn with_cause(&self, statement: Statement) -> Statement {
        Statement { cause: statement.cause.or_else(|| self.causes.of(&statement)), ..statement }
    }

    pub(crate) fn causes(&self) -> &Causes {
        &self.causes
    }

    /// Finds the places in a log where some rule could match. Few needles are found much faster than many,
    /// so a log that no component writes is spared those of the components.
    pub(crate) fn needles(&self, source: Source, of_components: bool, more: &[&str]) -> Option<AhoCorasick> {
        let mut needles: BTreeSet<&str> = more.iter().copied().collect();
        for wording in self.wordings_of(RuleSource::of(source)?) {
            if of_components || self.rules[wording.rule].components.is_empty() {
                needles.insert(self.pattern(wording).needle());
            }
        }
        searcher(needles)
    }

    fn pattern(&self, wording: Wording) -> &Pattern {
        &self.rules[wording.rule].patterns[wording.pattern]
    }

    fn wordings_of(&self, source: RuleSource) -> Vec<Wording> {
        let mut wordings = Vec::new();
        for (number, rule) in self.rules.iter().enumerate() {
            if rule.sources.contains(&source) {
                wordings.extend((0..rule.patterns.len()).map(|pattern| Wording { rule: number, pattern }));
            }
        }
        wordings
    }

    fn index(&self, source: RuleSource) -> &NeedleIndex {
        self.indexes[source as usize].get_or_init(|| {
            let wordings = self.wordings_of(source);
            let needles = wordings.iter().map(|&wording| self.pattern(wording).needle());
            // Messages are short, so a prefilter would cost more than it saves. A DFA is slow to build.
            let needles =
                AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).prefilter(false).build(needles).ok();
            NeedleIndex { needles, wordings }
        })
    }

    /// In order of precedence.
    fn candidates(&self, speaker: Speaker, message: &str) -> Vec<Wording> {
        let Some(source) = RuleSource::of(speaker.source) else { return Vec::new() };
        let mut candidates = self.index(source).candidates(message);
        candidates.retain(|wording| self.rules[wording.rule].listens_to(speaker));
        candidates
    }

    fn read_with(&self, wording: Wording, message: &str) -> Option<RuleMatch> {
        self.rules[wording.rule].read_with(self.pattern(wording), message)
    }

    /// With the number of the rule.
    fn first_match(&self, candidates: &[Wording], message: &str) -> Option<(usize, RuleMatch)> {
        let mut candidates = candidates.iter().copied();
        let read = |wording| self.read_with(wording, message);
        let (number, mut matched) = candidates.find_map(|wording| Some((wording.rule, read(wording)?)))?;
        // Structured loggers put each name in a key of its own, whatever the message says.
        if let Some(statement) = matched.statement.as_mut().filter(|statement| statement.machine.is_none()) {
            let naming = candidates.filter(|wording| self.rules[wording.rule].fact == Some(FactKind::Identity));
            for other in naming.filter_map(|wording| read(wording)?.statement) {
                statement.machine = statement.machine.take().or(other.machine);
                statement.node = statement.node.take().or(other.node);
                statement.instance = statement.instance.take().or(other.instance);
            }
        }
        Some((number, matched))
    }
}
