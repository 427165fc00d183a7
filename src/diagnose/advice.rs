//! A verdict's owner and next steps, from the tables of its flavour.

use std::fmt;

use super::verdict::Verdict;
use crate::lifecycle::{History, Subject};
use crate::model::{AdviceRow, Duty, Entry, Flavours, StepRow};
use crate::parse::objects::{CsrKind, Object};
use crate::text::{clean, one_line, shell_quote};
use crate::time::{Span, Timestamp};
use crate::vocab::{FindingKind, State};

/// A key of `[advice]` in `assets/flavours/`. Where a table has `KEY/CAUSE` for the verdict's cause, that is taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Advice(pub(super) &'static str);

/// A suggested timeline starts this long before the incident, ends as long after it, and is no longer than this.
const LEAD_IN: Span = Span::minutes(2);
const MOST_LINES: usize = 250;
/// What stands in a command for a name that the files do not give.
const BLANKS: [&str; 4] = ["NAME", "NAMESPACE", "NODE", "CLUSTER"];

/// How to run machline on the same files again.
#[derive(Clone)]
pub(crate) struct Invocation {
    /// The command that prints their timeline, ready for a shell.
    timeline: String,
}

impl Invocation {
    pub(crate) fn new<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> Self {
        let words = words.into_iter().map(|word| shell_quote(word.as_ref()).into_owned());
        Self { timeline: Vec::from_iter(words).join(" ") }
    }
}

/// Something to do next.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// Empty for a command that speaks for itself.
    pub(crate) text: String,
    /// Ready for a shell.
    pub(crate) command: Option<String>,
}

impl Step {
    /// Its command, unless the reader has to fill in a name.
    pub(super) fn runnable(&self) -> Option<&str> {
        self.command.as_deref().filter(|command| !command.split([' ', '/', '=']).any(|word| BLANKS.contains(&word)))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.command {
            Some(command) if self.text.is_empty() => f.write_str(command),
            Some(command) => write!(f, "{}: {command}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

pub(super) struct Adviser<'a> {
    history: &'a History,
    invocation: &'a Invocation,
    verdict: &'a Verdict,
    /// The verdict's first machine.
    subject: Option<Subject<'a>>,
    flavours: Flavours,
}

impl<'a> Adviser<'a> {
    pub(super) fn new(history: &'a History, invocation: &'a Invocation, verdict: &'a Verdict) -> Self {
        let subject = verdict.machines.first().map(|&id| history.subject(id));
        let of_object =
            verdict.object.map(|id| Flavours { of_machine: history.objects.get(id).flavour, ..history.flavours });
        let flavours = subject.map(|subject| subject.flavours()).or(of_object).unwrap_or(history.flavours);
        Self { history, invocation, verdict, subject, flavours }
    }

    fn row(&self, key: &str) -> Option<&'static AdviceRow> {
        let for_cause = self.verdict.cause.and_then(|cause| self.flavours.advice(&format!("{key}/{cause}")));
        for_cause.or_else(|| self.flavours.advice(key))
    }

    pub(super) fn owner(&self) -> String {
        let keys = self.verdict.advice.iter().map(|advice| advice.0).chain([self.verdict.kind.as_str()]);
        let owner = keys.filter_map(|key| self.row(key)?.owner.as_deref()).next();
        self.fill(self.flavours.owner(owner.unwrap_or("administrator")).unwrap_or_default(), &[], false)
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        match &self.verdict.advice[..] {
            [] => self.steps_of(Advice(self.verdict.kind.as_str()), &[]),
            all => all.iter().flat_map(|&advice| self.steps_of(advice, &[])).collect(),
        }
    }

    fn steps_of(&self, advice: Advice, values: &[(&str, &str)]) -> Vec<Step> {
        let mut steps = Vec::new();
        for row in self.row(advice.0).iter().flat_map(|row| &row.steps) {
            match row {
                // Where there are only Nodes, there is no Machine to look at.
                StepRow::Template { command: Some(command), .. }
                    if command.contains("{machines}") && self.flavours.machines().is_none() => {}
                StepRow::Template { text, command } => {
                    let command = command.as_ref().map(|command| self.fill(command, values, true));
                    steps.push(Step { text: self.fill(text, values, false), command });
                }
                StepRow::Log(duty) => steps.extend(self.read_log(*duty)),
                StepRow::HostLog => steps.extend(self.read_host_log()),
                StepRow::ReplaceMachine => steps.extend(self.replace_machine()),
            }
        }
        steps
    }

    /// Points into these files if they hold the log, and else says how to get it.
    fn read_log(&self, duty: Duty) -> Vec<Step> {
        let Some(component) = self.flavours.component_for(duty) else { return Vec::new() };
        let is_given = self.history.coverage.log_start(component).is_some();
        let command = self.fill(self.flavours.log_command(component), &[], true);
        let values =
            [("component", component.name()), ("source", component.source().as_str()), ("log-command", &command)];
        self.steps_of(if is_given { Advice("log/given") } else { Advice("log/missing") }, &values)
    }

    /// Never asks for a log that was given, and offers a command only where the API server can reach the kubelet.
    fn read_host_log(&self) -> Vec<Step> {
        let Some(subject) = self.subject.filter(|subject| !subject.has_own_log()) else {
            return self.steps_of(Advice("host-log/given"), &[]);
        };
        if let Some(file) = self.history.log_of_unknown_host() {
            return self.steps_of(Advice("host-log/unnamed"), &[("file", file)]);
        }
        let serving = subject.csrs().iter().rfind(|csr| csr.kind == CsrKind::Serving);
        let is_reporting = subject.state() == State::Ready || subject.node().is_some_and(|node| !node.is_silent);
        let serves_logs = is_reporting && serving.is_none_or(|csr| csr.approved.is_some());
        self.steps_of(if serves_logs { Advice("host-log/served") } else { Advice("host-log/missing") }, &[])
    }

    /// Deleting a Machine replaces it only if something owns it.
    fn replace_machine(&self) -> Vec<Step> {
        let advice = match self.subject {
            Some(subject) if subject.identity.is_control_plane() => Advice("replace/control-plane"),
            Some(subject) if subject.identity.set.is_none() => Advice("replace/alone"),
            _ => Advice("replace/in-set"),
        };
        self.steps_of(advice, &[])
    }

    /// Braces that name no placeholder stay, as those of JSON do.
    fn fill(&self, template: &str, values: &[(&str, &str)], is_command: bool) -> String {
        let mut template = template.to_owned();
        for option in ["namespace", "object-namespace"].into_iter().filter(|name| self.value(name, values).is_none()) {
            template = template.replace(&format!(" -n {{{option}}}"), "");
        }
        let mut pieces = template.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = piece.split_once('}').and_then(|(name, rest)| Some((name, self.value(name, values)?, rest)));
            match known {
                Some(("timeline" | "cluster-timeline" | "then" | "kinds" | "log-command", words, rest)) => {
                    filled.extend([&*words, rest])
                }
                Some((_, word, rest)) if is_command => filled.extend([&*shell_quote(&word), rest]),
                Some((_, text, rest)) => filled.extend([&*text, rest]),
                None => filled.extend(["{", piece]),
            }
        }
        // A path may hold two spaces in a row.
        if is_command { clean(&filled).replace(['\n', '\t'], " ") } else { one_line(&filled) }
    }

    fn value(&self, name: &str, values: &[(&str, &str)]) -> Option<String> {
        let of_verdict = self.verdict.values.iter().map(|(name, value)| (*name, value.as_str()));
        if let Some((_, value)) = values.iter().copied().chain(of_verdict).find(|&(own, _)| own == name) {
            return Some(value.to_owned());
        }
        let object = self.subject.and_then(|subject| Some(self.history.objects.get(subject.identity.machine_object?)));
        let value = match name {
            "cli" => self.flavours.cli(),
            "machines" => self.flavours.machines()?,
            "kinds" => return Some(self.flavours.machines().map_or("nodes".to_owned(), |own| format!("{own},nodes"))),
            "namespace" => object.and_then(namespace_of).or(self.flavours.namespace())?,
            "cluster" => self.subject.and_then(Subject::cluster).unwrap_or("CLUSTER"),
            "object-namespace" => namespace_of(self.history.objects.get(self.verdict.object?))?,
            "object" => {
                let Object { kind, group, name, .. } = self.history.objects.get(self.verdict.object?);
                return Some(format!("{}/{name}", format!("{}.{group}", kind.to_lowercase()).trim_end_matches('.')));
            }
            "log-command" => {
                return Some(self.fill(self.flavours.log_command(self.verdict.controller_down()?), &[], true));
            }
            "name" => object.map(|object| &*object.name).or(self.subject.map(Subject::name)).unwrap_or("NAME"),
            "node" => self.subject.and_then(|subject| subject.identity.node.as_deref()).unwrap_or("NODE"),
            "cluster-timeline" => return Some(self.invocation.timeline.clone()),
            "timeline" => {
                let machine = self.subject.map(|subject| format!(" -m {}", shell_quote(subject.name())));
                return Some(format!("{}{}", self.invocation.timeline, machine.unwrap_or_default()));
            }
            "then" => return Some(self.narrowing()),
            _ => return None,
        };
        Some(value.to_owned())
    }

    /// The options that narrow a timeline to the verdict's time.
    fn narrowing(&self) -> String {
        let mut options = String::new();
        let is_dated = self.verdict.evidence().iter().all(Entry::is_dated);
        if let Some(period) = self.verdict.period().filter(|period| is_dated && !period.from.is_nominal()) {
            // A log may have ended long before its silence was noticed.
            let from = self.verdict.evidence().iter().map(Entry::time).fold(period.from, Timestamp::min);
            options += &format!("--since {}Z ", (from - LEAD_IN).utc_seconds());
            // What took a Node down is in the minutes in which it fell, however long ago they are.
            let fall = self.verdict.evidence().iter().map(Entry::time).fold(period.from, Timestamp::max);
            let until = match self.verdict.kind {
                _ if !self.verdict.lasts() => Some(period.until),
                FindingKind::NodeNotReady => Some(fall),
                _ => None,
            };
            options.extend(until.map(|until| format!("--until {}Z ", (until + LEAD_IN).utc_seconds())));
        }
        options + &format!("--tail {MOST_LINES}")
    }
}

fn namespace_of(object: &Object) -> Option<&str> {
    Some(&*object.namespace).filter(|own| !own.is_empty())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use crate::model::{Flavour, Flavours};
    use crate::vocab::{Cause, FindingKind};

    #[test]
    fn the_checks_and_the_tables_name_the_same_advice() {
        let mut used: BTreeSet<String> = BTreeSet::new();
        for file in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/diagnose")) {
            let code = std::fs::read_to_string(file.unwrap().path()).unwrap_or_default();
            used.extend(
                code.split(concat!("Advice", "(\"")).skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()),
            );
        }
        for key in &used {
            let has_it = |of_machine| Flavours { of_machine, ..Flavours::default() }.advice(key).is_some();
            assert!(Flavour::all().any(has_it), "{key}");
        }
        for flavour in Flavour::all() {
            let flavours = Flavours { of_machine: flavour, of_cluster: flavour.runs_on() };
            for key in flavour.condition_rows().iter().filter_map(|row| row.advice.clone()) {
                assert!(flavours.advice(&key).is_some(), "{key}");
                used.insert(key);
            }
            for (key, row) in flavour.advice_rows() {
                let base = key
                    .split_once('/')
                    .filter(|(_, cause)| Cause::from_word(cause).is_some())
                    .map_or(&**key, |(base, _)| base);
                assert!(used.contains(base) || FindingKind::from_word(base).is_some(), "{key}");
                assert!(row.owner.as_ref().is_none_or(|owner| flavours.owner(owner).is_some()), "{key}");
            }
        }
    }
}
