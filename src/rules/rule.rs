//! One rule: its wordings, whose messages it is tried on, and what a match means.

use std::net::IpAddr;

use super::pattern::{Hole, Pattern};
use crate::model::{Component, FactKind, Statement};
use crate::vocab::{Cause, Source, vocabulary};

vocabulary! {
    /// The sources as a rule file names them.
    pub(super) enum RuleSource {
        Controller = "controller",
        Node = "node",
        Event = "event",
        Installer = "installer",
        Test = "test",
        Pod = "pod",
    }
}

impl RuleSource {
    /// `None` for a source that no rule reads.
    pub(super) fn of(source: Source) -> Option<Self> {
        match source {
            // One pasted file can mix the two.
            Source::Controller | Source::Mcs => Some(Self::Controller),
            _ => Self::from_word(source.as_str()),
        }
    }
}

/// Who wrote a message.
#[derive(Clone, Copy)]
pub(crate) struct Speaker {
    pub(crate) source: Source,
    /// `None` where that is not known for sure.
    pub(crate) component: Option<Component>,
}

impl Speaker {
    pub(crate) fn any_of(source: Source) -> Self {
        Self { source, component: None }
    }
}

pub(super) struct Rule {
    pub(super) patterns: Vec<Pattern>,
    pub(super) fact: Option<FactKind>,
    pub(super) cause: Option<Cause>,
    pub(super) harmless: bool,
    pub(super) sources: Vec<RuleSource>,
    /// Empty if any component may say this.
    pub(super) components: Vec<Component>,
}

/// What a rule makes of a message.
#[derive(Clone, Debug)]
pub(crate) struct RuleMatch {
    pub(crate) statement: Option<Statement>,
    /// A second statement, of trouble with the API.
    pub(crate) besides: Option<Statement>,
    pub(crate) harmless: bool,
}

impl Rule {
    /// A speaker who is not known could be any component.
    pub(super) fn listens_to(&self, speaker: Speaker) -> bool {
        match speaker.component {
            Some(component) => self.components.is_empty() || self.components.contains(&component),
            None => true,
        }
    }

    pub(super) fn read_with(&self, pattern: &Pattern, message: &str) -> Option<RuleMatch> {
        let captures = pattern.captures(message)?;
        // An IPv6 address has many spellings.
        let address = captures.get(Hole::Address).map(|written| {
            written.parse::<IpAddr>().map_or(written.to_owned(), |address| address.to_canonical().to_string())
        });
        let statement = self.fact.map(|kind| {
            Statement { cause: self.cause, ..Statement::new(kind) }
                .machine(captures.get(Hole::Machine))
                .node(captures.get(Hole::Node))
                .instance(captures.get(Hole::Instance))
                .address(address.as_deref())
                .csr(captures.get(Hole::Csr))
                .request(captures.get(Hole::Request))
                .detail(captures.get(Hole::Detail))
        });
        Some(RuleMatch { statement, besides: None, harmless: self.harmless })
    }
}
