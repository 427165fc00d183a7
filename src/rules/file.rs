//! The rule file format. Users keep these files, so version 1 must always load.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::causes::CauseWords;
use super::pattern::{Hole, Pattern};
use super::rule::{Rule, RuleSource};
use crate::model::{Component, FactKind};
use crate::text::one_line;
use crate::vocab::Cause;

const VERSION: u32 = 1;

/// Whether to check a file's version and examples.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checks {
    All,
    /// For the built-in files, which are loaded at every start.
    LeftToTests,
}

pub(super) struct RuleFile {
    pub(super) rules: Vec<Rule>,
    pub(super) causes: Vec<CauseWords>,
}

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileTable {
    #[serde(rename = "version")]
    _version: u32,
    sources: Option<Vec<RuleSource>>,
    components: Option<Vec<Component>>,
    #[serde(default)]
    pub(super) rule: Vec<RuleTable>,
    #[serde(default)]
    cause: Vec<CauseWords>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleTable {
    pattern: Spanned<Wordings>,
    fact: Option<Spanned<FactKind>>,
    cause: Option<Cause>,
    #[serde(default)]
    harmless: bool,
    #[serde(default)]
    at_start: bool,
    sources: Option<Vec<RuleSource>>,
    components: Option<Vec<Component>>,
    #[serde(default)]
    pub(super) examples: Vec<Spanned<Example>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a pattern or a list of patterns")]
enum Wordings {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a message, or a table with its `text` and what each hole captures")]
pub(super) enum Example {
    /// It must match.
    Bare(String),
    /// It must match, and capture exactly these.
    WithCaptures {
        text: String,
        #[serde(flatten)]
        captures: BTreeMap<Hole, String>,
    },
}

impl Example {
    pub(super) fn text(&self) -> &str {
        let (Self::Bare(text) | Self::WithCaptures { text, .. }) = self;
        text
    }

    /// The first of `patterns` that matches decides, as it does for a message.
    pub(super) fn check(&self, patterns: &[Pattern]) -> Result<(), String> {
        let captured = patterns.iter().find_map(|pattern| pattern.captures(self.text()));
        let captured = captured.ok_or("this example does not match the rule's pattern")?;
        let Self::WithCaptures { captures: stated, .. } = self else { return Ok(()) };
        let show = |text: Option<&str>| text.map_or("nothing".to_owned(), |text| format!("'{text}'"));
        for hole in Hole::named() {
            let (got, wanted) = (captured.get(hole), stated.get(&hole).map(String::as_str));
            if got != wanted {
                return Err(format!("in this example {{{hole}}} captures {}, not {}", show(got), show(wanted)));
            }
        }
        Ok(())
    }
}

/// What is wrong, and at which byte of the file.
struct Flaw {
    offset: usize,
    reason: String,
}

impl From<toml::de::Error> for Flaw {
    fn from(error: toml::de::Error) -> Self {
        Self { offset: error.span().map_or(0, |span| span.start), reason: error.message().to_owned() }
    }
}

/// Errors start with `name:line:`.
pub(super) fn parse(name: &str, text: &str, checks: Checks) -> Result<RuleFile, String> {
    let text = text.trim_start_matches('\u{feff}');
    parse_text(text, checks).map_err(|flaw| {
        let line = text.bytes().take(flaw.offset).filter(|&byte| byte == b'\n').count() + 1;
        one_line(&format!("{name}:{line}: {}", flaw.reason))
    })
}

fn parse_text(text: &str, checks: Checks) -> Result<RuleFile, Flaw> {
    if checks == Checks::All {
        check_version(text)?;
    }
    let file: FileTable = toml::from_str(text)?;
    let mut rules = Vec::new();
    for table in &file.rule {
        let rule = table.to_rule(&file)?;
        if checks == Checks::All {
            for example in &table.examples {
                let offset = example.span().start;
                example.get_ref().check(&rule.patterns).map_err(|reason| Flaw { offset, reason })?;
            }
        }
        rules.push(rule);
    }
    Ok(RuleFile { rules, causes: file.cause })
}

/// Before anything else is read, since a later version may have keys that this one does not know.
fn check_version(text: &str) -> Result<(), Flaw> {
    match toml::from_str::<Header>(text)?.version {
        Some(version) if *version.get_ref() == VERSION => Ok(()),
        Some(other) => Err(Flaw {
            offset: other.span().start,
            reason: format!("this machline reads rule files of version {VERSION}, not {other}"),
        }),
        None => Err(Flaw { offset: 0, reason: format!("a rule file must start with `version = {VERSION}`") }),
    }
}

impl RuleTable {
    /// `file` gives the defaults.
    fn to_rule(&self, file: &FileTable) -> Result<Rule, Flaw> {
        if let Some(fact) = &self.fact
            && !fact.get_ref().is_for_rules()
        {
            let reason = format!("the fact `{fact}` is read off objects, and no rule can state it");
            return Err(Flaw { offset: fact.span().start, reason });
        }
        let wordings = match self.pattern.get_ref() {
            Wordings::One(wording) => std::slice::from_ref(wording),
            Wordings::Many(wordings) => wordings,
        };
        let mut patterns = Vec::new();
        for wording in wordings {
            let offset = self.pattern.span().start;
            let pattern = Pattern::parse(wording).map_err(|reason| Flaw { offset, reason })?;
            patterns.push(if self.at_start { pattern.at_start() } else { pattern });
        }
        Ok(Rule {
            patterns,
            fact: self.fact.as_ref().map(|fact| *fact.get_ref()),
            cause: self.cause,
            harmless: self.harmless,
            sources: self.sources.as_ref().or(file.sources.as_ref()).cloned().unwrap_or(vec![RuleSource::Controller]),
            components: self.components.as_ref().or(file.components.as_ref()).cloned().unwrap_or_default(),
        })
    }
}
