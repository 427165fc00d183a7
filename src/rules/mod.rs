//! Message text to lifecycle facts. Wording drifts with every release, so it
//! lives in `assets/rules/`, and later layers decide by facts. They read text only
//! to quote it or to pick out a detail, such as a pod's name.

mod file;
mod pattern;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::error::Error;
use crate::parse::{FactKind, Statement};
use crate::vocab::{Cause, Source, vocabulary};
use file::CauseWords;
use pattern::Pattern;

macro_rules! built_in {
    ($($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../assets/rules/", $name, ".toml")))),+]
    };
}

/// In order of precedence: the first rule that matches wins.
const BUILT_IN: &[(&str, &str)] = built_in![
    "harmless",
    "machine",
    "drain",
    "aws",
    "azure",
    "gcp",
    "vsphere",
    "openstack",
    "baremetal",
    "nodelink",
    "machineset",
    "approver",
    "mcs",
    "cluster-api",
    "process",
    "host",
    "events",
    "ci",
    "causes",
];

vocabulary! {
    /// Whose messages a rule is tried on.
    pub(crate) enum Writer {
        Controller = "controller",
        Node = "node",
        Event = "event",
        Installer = "installer",
        Test = "test",
    }
}

impl Writer {
    fn of(source: Source) -> Option<Self> {
        match source {
            // One pasted file can mix the two.
            Source::Controller | Source::Mcs => Some(Self::Controller),
            _ => Self::from_word(source.as_str()),
        }
    }
}

struct Rule {
    patterns: Vec<Pattern>,
    fact: Option<FactKind>,
    cause: Option<Cause>,
    harmless: bool,
    writers: Vec<Writer>,
    #[cfg(test)]
    examples: Vec<String>,
}

/// What a rule makes of a message.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub(crate) statement: Option<Statement>,
    pub(crate) harmless: bool,
}

impl Rule {
    fn read(&self, message: &str) -> Option<Reading> {
        self.patterns.iter().find_map(|pattern| self.read_with(pattern, message))
    }

    fn read_with(&self, pattern: &Pattern, message: &str) -> Option<Reading> {
        let blank = Statement { cause: self.cause, ..Statement::new(self.fact.unwrap_or(FactKind::Identity)) };
        let statement = pattern.fill(message, blank)?;
        Some(Reading { statement: self.fact.map(|_| statement), harmless: self.harmless })
    }
}

/// Finds the few patterns of one writer that a message could match.
struct Index {
    needles: Option<AhoCorasick>,
    /// Rule and pattern for each needle, in order of precedence.
    targets: Vec<(usize, usize)>,
}

pub(crate) struct Rules {
    rules: Vec<Rule>,
    causes: Vec<CauseWords>,
    indexes: [OnceLock<Index>; Writer::ALL.len()],
}

/// A searcher for a few literals. Leftmost matching is what lets it use SIMD.
pub(crate) fn searcher<S: AsRef<[u8]>>(needles: impl IntoIterator<Item = S>) -> Option<AhoCorasick> {
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(needles).ok()
}

impl Rules {
    /// `extra` holds the name and text of each of the user's files, which take precedence.
    pub(crate) fn load(extra: &[(String, String)]) -> Result<Self, Error> {
        let mut this = Self { rules: Vec::new(), causes: Vec::new(), indexes: Default::default() };
        let own = extra.iter().map(|(name, text)| (name.as_str(), text.as_str(), true));
        for (name, text, check) in own.chain(BUILT_IN.iter().map(|&(name, text)| (name, text, false))) {
            let (rules, causes) = file::parse(name, text, check).map_err(Error::Rules)?;
            this.rules.extend(rules);
            this.causes.extend(causes);
        }
        Ok(this)
    }

    fn patterns_of(&self, writer: Writer) -> impl Iterator<Item = ((usize, usize), &Pattern)> {
        let rules = self.rules.iter().enumerate().filter(move |(_, rule)| rule.writers.contains(&writer));
        rules.flat_map(|(r, rule)| rule.patterns.iter().enumerate().map(move |(p, pattern)| ((r, p), pattern)))
    }

    /// Finds the places in a journal where some rule could match.
    pub(crate) fn host_needles(&self) -> Option<AhoCorasick> {
        let needles: std::collections::BTreeSet<&str> =
            self.patterns_of(Writer::Node).map(|(_, pattern)| &*pattern.needle).collect();
        searcher(needles)
    }

    fn first_match(&self, source: Source, message: &str) -> Option<(usize, Reading)> {
        let writer = Writer::of(source)?;
        let index = self.indexes[writer as usize].get_or_init(|| {
            let (targets, needles): (Vec<_>, Vec<_>) =
                self.patterns_of(writer).map(|(target, pattern)| (target, &pattern.needle)).unzip();
            Index {
                needles: AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).prefilter(false).build(needles).ok(),
                targets,
            }
        });
        let mut candidates: Vec<usize> =
            index.needles.as_ref()?.find_overlapping_iter(message).map(|hit| hit.pattern().as_usize()).collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut targets = candidates.into_iter().map(|candidate| index.targets[candidate]);
        let read = |(r, p): (usize, usize)| Some((r, self.rules[r].read_with(&self.rules[r].patterns[p], message)?));
        let (r, mut reading) = targets.find_map(read)?;
        // Structured loggers put the Machine in a key of its own, whatever the message says.
        if let Some(statement) = reading.statement.as_mut().filter(|statement| statement.machine.is_none()) {
            let naming = targets.filter(|&(r, _)| self.rules[r].fact == Some(FactKind::Identity));
            statement.machine = naming.filter_map(read).find_map(|(_, other)| other.statement?.machine);
        }
        Some((r, reading))
    }

    pub(crate) fn read(&self, source: Source, message: &str) -> Option<Reading> {
        let (_, mut reading) = self.first_match(source, message)?;
        if let Some(statement) = &mut reading.statement {
            self.explain(statement);
        }
        Some(reading)
    }

    /// Gives an error its cause, from the words in its text.
    pub(crate) fn explain(&self, statement: &mut Statement) {
        use FactKind::{
            CloudDeleteError, CloudLaunchError, CreateError, DeleteError, DrainError, LookupError, MachineFailed,
            ProviderFailed,
        };
        let possible: &[Cause] = match statement.kind {
            CreateError | MachineFailed | ProviderFailed | CloudLaunchError => &[
                Cause::Credentials,
                Cause::Permissions,
                Cause::Quota,
                Cause::Capacity,
                Cause::Config,
                Cause::LaunchFailed,
            ],
            LookupError => &[Cause::Credentials, Cause::Permissions, Cause::Network],
            DeleteError | CloudDeleteError => &[Cause::Volumes, Cause::Permissions, Cause::Credentials],
            DrainError => &[Cause::DisruptionBudget],
            _ => return,
        };
        let text = statement.detail.as_deref().unwrap_or_default();
        let fits =
            |table: &&CauseWords| possible.contains(&table.cause) && table.words.iter().any(|word| text.contains(word));
        statement.cause = statement.cause.or_else(|| self.causes.iter().find(fits).map(|table| table.cause));
    }
}
