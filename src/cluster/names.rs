//! Shortening machine names, which all start with the cluster's name or end with its domain.

use std::borrow::Cow;

use crate::identity::{Identity, Roster};
use crate::rules::without_json;
use crate::text::one_line;

/// A shorter prefix is not worth hiding.
const WORTH_HIDING: usize = 5;

#[derive(Default)]
pub(crate) struct ShortNames {
    prefix: String,
    domain: String,
}

impl ShortNames {
    pub(super) fn of(roster: &Roster) -> Self {
        let has_machines = roster.machines.iter().any(|machine| machine.is_machine);
        let is_typical = |machine: &&Identity| machine.is_machine || (!has_machines && machine.node_object.is_some());
        let mut machines = roster.machines.iter().filter(is_typical).map(|machine| &*machine.name);
        let first = machines.next().unwrap_or_default();
        // The role tells machines apart at a glance, so it stays even if all have the same.
        let role = ["-master", "-worker", "-infra"].iter().filter_map(|role| first.find(role)).min().map(|at| at + 1);
        let start = role.unwrap_or(if roster.machines.len() > 1 { first.len() } else { 0 });
        let shared = machines.fold(start, |shared, name| {
            first.bytes().zip(name.bytes()).take(shared).take_while(|(a, b)| a == b).count()
        });
        let prefix = first.as_bytes()[..shared].iter().rposition(|&b| b == b'-').map_or("", |hyphen| &first[..=hyphen]);

        let named = roster.machines.iter().filter(|machine| !machine.addresses.contains(&machine.name));
        let mut domains = named.filter_map(|machine| Some(&machine.name[machine.name.find('.')?..]));
        let domain = domains.next().filter(|&domain| domains.all(|other| other == domain)).unwrap_or_default();
        let keep = |part: &str| {
            if part.len() >= WORTH_HIDING && part.contains(char::is_alphabetic) && !part.starts_with("ip-") {
                part.to_owned()
            } else {
                String::new()
            }
        };
        Self { prefix: keep(prefix), domain: keep(domain) }
    }

    pub(crate) fn short<'a>(&self, name: &'a str) -> &'a str {
        let name = name.strip_prefix(&self.prefix).unwrap_or(name);
        name.strip_suffix(&self.domain).unwrap_or(name)
    }

    /// A message on one line, for a place that has named `machine` already.
    pub(crate) fn brief(&self, message: &str, machine: &str) -> String {
        let unprefixed = message.strip_prefix(machine).and_then(|rest| rest.strip_prefix(": "));
        one_line(&self.elide(&without_json(unprefixed.unwrap_or(message))))
    }

    /// A message on one line.
    pub(crate) fn line(&self, message: &str) -> String {
        self.brief(message, "")
    }

    /// Shortens every name inside `text`.
    pub(crate) fn elide<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let parts = [&self.prefix, &self.domain].into_iter().filter(|part| !part.is_empty() && text.contains(*part));
        parts.fold(Cow::Borrowed(text), |text, part| Cow::Owned(text.replace(part, "…")))
    }
}
