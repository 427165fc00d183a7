//! The rule file format. Users keep these files, so version 1 must always load.

use serde::Deserialize;
use toml::Spanned;

use super::pattern::Pattern;
use super::{Rule, Writer};
use crate::parse::{FactKind, count_newlines};
use crate::text::one_line;
use crate::vocab::Cause;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    version: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(rename = "version")]
    _version: u32,
    sources: Option<Vec<Writer>>,
    #[serde(default)]
    rule: Vec<RuleTable>,
    #[serde(default)]
    cause: Vec<CauseWords>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTable {
    pattern: Spanned<Wordings>,
    fact: Option<Spanned<FactKind>>,
    cause: Option<Cause>,
    #[serde(default)]
    harmless: bool,
    sources: Option<Vec<Writer>>,
    #[serde(default)]
    examples: Vec<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a pattern or a list of patterns")]
enum Wordings {
    One(String),
    Many(Vec<String>),
}

/// Words that give an error text its cause.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CauseWords {
    pub(super) cause: Cause,
    pub(super) words: Vec<String>,
}

/// Errors start with `name:line:`. `check_examples` is off for the built-in files, which a test covers.
pub(super) fn parse(name: &str, text: &str, check_examples: bool) -> Result<(Vec<Rule>, Vec<CauseWords>), String> {
    let text = text.trim_start_matches('\u{feff}');
    let at = |offset: usize, cause: &str| {
        let line = count_newlines(text.as_bytes().get(..offset).unwrap_or_default()) + 1;
        one_line(&format!("{name}:{line}: {cause}"))
    };
    let from_toml = |error: toml::de::Error| at(error.span().map_or(0, |span| span.start), error.message());
    if check_examples {
        match toml::from_str::<Header>(text).map_err(from_toml)?.version {
            Some(version) if *version.get_ref() == VERSION => {}
            Some(other) => {
                return Err(at(
                    other.span().start,
                    &format!("this machline reads rule files of version {VERSION}, not {other}"),
                ));
            }
            None => return Err(at(0, &format!("a rule file must start with `version = {VERSION}`"))),
        }
    }
    let file: RuleFile = toml::from_str(text).map_err(from_toml)?;

    let mut rules = Vec::new();
    for table in file.rule {
        if let Some(fact) = table.fact.as_ref().filter(|fact| *fact.get_ref() >= FactKind::MachineCreated) {
            return Err(at(
                fact.span().start,
                &format!("the fact `{fact}` is read off objects, and no rule can state it"),
            ));
        }
        let start = table.pattern.span().start;
        let wordings = match table.pattern.into_inner() {
            Wordings::One(wording) => vec![wording],
            Wordings::Many(wordings) => wordings,
        };
        let patterns = wordings.iter().map(|wording| Pattern::parse(wording).map_err(|cause| at(start, &cause)));
        let rule = Rule {
            patterns: patterns.collect::<Result<_, _>>()?,
            fact: table.fact.map(Spanned::into_inner),
            cause: table.cause,
            harmless: table.harmless,
            writers: table.sources.or_else(|| file.sources.clone()).unwrap_or(vec![Writer::Controller]),
            #[cfg(test)]
            examples: table.examples.iter().map(|example| example.get_ref().clone()).collect(),
        };
        if let Some(example) =
            table.examples.iter().find(|example| check_examples && rule.read(example.get_ref()).is_none())
        {
            return Err(at(example.span().start, "this example does not match the rule's pattern"));
        }
        rules.push(rule);
    }
    Ok((rules, file.cause))
}
