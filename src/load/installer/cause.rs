//! Finding the line of a failed run that tells its cause. The closing line often says only that time ran out.

use super::lines::{Line, LineKind};
use crate::model::Entry;
use crate::rules::{Detail, Errors, Phrase, Relevance, Weight, has_error_word};
use crate::vocab::Level;

/// A message that the terminal shows as several lines is read this far.
const MOST_LINES: usize = 12;
const MOST_HOSTS: usize = 12;
const BOOTSTRAP_HOST: &str = "bootstrap";

/// What a failed run said.
pub(crate) struct InstallError {
    /// Its closing error, without the installer's own wrappers.
    pub(crate) closing: String,
    /// Where another line says more.
    pub(crate) detail: Option<InstallDetail>,
    /// The nodes or Machines that it blames. The bootstrap host is none of them.
    pub(crate) hosts: Vec<String>,
}

pub(crate) struct InstallDetail {
    pub(crate) kind: DetailKind,
    pub(crate) text: String,
    pub(crate) entry: Entry,
}

#[derive(Clone, PartialEq)]
pub(crate) enum DetailKind {
    /// The closing error only sums this one up.
    Error,
    NodeNotReady,
    Operator(String),
    /// The installer's analysis of what it gathered from the bootstrap host.
    Analysis,
    /// The last error before the end, which may or may not be the cause.
    Lead,
}

/// `ending` is the position of the run's closing line.
pub(super) fn find(run: &[Line], ending: usize) -> InstallError {
    let closing = closing(&run[ending..]);
    let before = &run[..ending];
    let is_vague = Phrase::InstallVague.is_in(&closing) || Phrase::InstallAside.is_in(&closing);
    let detail = terraform_error(run)
        .or_else(|| unready_node(&run[..=ending]))
        .or_else(|| analysis(&run[ending..]))
        .or_else(|| operator(&run[..=ending], &closing))
        .or_else(|| condition(before))
        .or_else(|| if is_vague { last_error(before) } else { None });

    let mut hosts = hosts_in(&closing);
    if let Some(detail) = &detail {
        hosts.extend(hosts_in(&detail.text));
        // A condition does not name its object, and the line above it does.
        let above =
            before.iter().rfind(|line| line.entry < detail.entry && Phrase::InstallChecksObject.begins(&line.text));
        hosts.extend(above.into_iter().flat_map(|line| hosts_in(&line.text)));
    }
    let last_round = before.iter().rev().map(|line| Phrase::InstallAwaitsHost.capture(&line.text));
    let awaited = last_round.skip_while(Option::is_none).take(MOST_HOSTS).map_while(|name| name);
    if hosts.is_empty() && is_vague {
        hosts.extend(awaited.filter(|name| is_of_cluster(name)).map(str::to_owned));
    }
    hosts.sort();
    hosts.dedup();
    InstallError { closing, detail, hosts }
}

fn detail(kind: DetailKind, line: &Line, text: &str) -> InstallDetail {
    InstallDetail { kind, text: text.trim().to_owned(), entry: line.entry }
}

/// The best of some lines, each with the part of it that may be an error.
fn best<'a>(parts: impl Iterator<Item = (&'a Line, &'a str, Relevance)>) -> Option<(&'a Line, &'a str)> {
    let mut errors = Errors::default();
    for (line, text, relevance) in parts {
        let weight = Weight { detail: Detail::of(text, has_error_word(text.as_bytes())), relevance, has_cause: false };
        errors.add(line.entry, text, weight, (line, text));
    }
    errors.best().map(|group| group.line)
}

/// `lines` start with the closing line.
fn closing(lines: &[Line]) -> String {
    let [first, rest @ ..] = lines else { return String::new() };
    let mut text = first.text.clone();
    for line in rest.iter().take(MOST_LINES) {
        let is_item = line.is_error() && (text.ends_with(':') || line.text.starts_with('*'));
        let is_rest = first.kind == LineKind::Fatal && line.kind == LineKind::Fatal;
        if !is_rest && !is_item {
            break;
        }
        text = format!("{text} {}", line.text);
    }
    let mut rest = text.as_str();
    while let Some((outer, inner)) = rest.split_once(": ")
        && Phrase::InstallWrapper.begins(outer)
    {
        rest = inner;
    }
    rest.to_owned()
}

/// Terraform's first error: a summary, where in its own files that was, and sometimes a paragraph.
fn terraform_error(run: &[Line]) -> Option<InstallDetail> {
    let mut parts = run.iter().filter(|line| line.is_error()).flat_map(|line| {
        let boxed = |part: &'_ str| part.trim_start_matches(['│', '╷', '╵']).trim().to_owned();
        line.text.lines().map(move |part| (line, boxed(part)))
    });
    let (line, mut text) =
        parts.by_ref().find_map(|(line, part)| Some((line, Phrase::TerraformError.after_start(&part)?.to_owned())))?;
    let mut separator = ": ";
    for (next, part) in parts.take(MOST_LINES) {
        let is_other =
            next.kind != line.kind || Phrase::InstallEnding.begins(&part) || Phrase::InstallAside.is_in(&part);
        if is_other || Phrase::TerraformError.begins(&part) {
            break;
        }
        let is_source = part.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        if !part.is_empty() && !is_source && !Phrase::TerraformPlace.is_in(&part) {
            text = format!("{}{separator}{part}", text.trim_end_matches(':'));
            separator = " ";
        }
    }
    Some(detail(DetailKind::Error, line, &text))
}

/// Every operator suffers from a node that is not Ready, so that comes before any of them.
fn unready_node(lines: &[Line]) -> Option<InstallDetail> {
    lines.iter().filter(|line| line.level() > Level::Debug).find_map(|line| {
        let part = line.text.lines().find(|part| Phrase::InstallNodeNotReady.is_in(part))?;
        (!hosts_in(part).is_empty()).then(|| detail(DetailKind::NodeNotReady, line, part))
    })
}

/// An error after the closing one, and below it the last output of the unit that failed.
fn analysis(lines: &[Line]) -> Option<InstallDetail> {
    let [ending, after @ ..] = lines else { return None };
    if !Phrase::InstallAnalysed.begins(&ending.text) {
        return None;
    }
    let is_remark = |line: &Line| !Phrase::InstallAside.is_in(&line.text) && !Phrase::OperatorStatus.begins(&line.text);
    let at = after.iter().position(|line| line.is_error() && line.kind != LineKind::Fatal && is_remark(line))?;
    let output = after[at + 1..].iter().take_while(|line| line.level() == Level::Info && is_remark(line));
    let errors = output.filter(|line| has_error_word(line.text.as_bytes()));
    Some(match best(errors.map(|line| (line, &*line.text, Relevance::Own))) {
        Some((line, _)) => detail(DetailKind::Analysis, line, &format!("{}: {}", after[at].text, line.text)),
        None => detail(DetailKind::Analysis, &after[at], &after[at].text),
    })
}

/// Of the operators in trouble, the one that most others depend on. One that is degraded says more.
fn operator(lines: &[Line], closing: &str) -> Option<InstallDetail> {
    let troubled = lines.iter().filter_map(|line| Some((line, Phrase::BadOperator.capture(&line.text)?)));
    let (line, name) = troubled.min_by_key(|&(line, name)| {
        let is_blamed = closing.split([' ', ',', '[', ']']).any(|word| word == name);
        let depth = Phrase::BasicOperator.words().position(|basic| basic == name).unwrap_or(usize::MAX);
        (!is_blamed, depth, !Phrase::DegradedOperator.is_in(&line.text))
    })?;
    let message = line.text.split_once(": ").map_or("", |(_, message)| message);
    let text = if message.trim().is_empty() { &line.text } else { message };
    Some(detail(DetailKind::Operator(name.to_owned()), line, text))
}

/// When Cluster API gives up, the installer lists the conditions that are false. Most only count the others.
fn condition(lines: &[Line]) -> Option<InstallDetail> {
    let messages = lines.iter().filter_map(|line| Some((line, Phrase::InstallCondition.capture(&line.text)?)));
    let specific = messages.filter(|(_, message)| !Phrase::InstallVague.is_in(message));
    let (line, message) = best(specific.map(|(line, message)| (line, message, Relevance::Own)))?;
    Some(detail(DetailKind::Error, line, &message.replace("\\\"", "\"").replace("\\n", " ").replace("\\t", "")))
}

/// An error since the last wait began, else what the wait or one of the installer's own controllers last ran into.
fn last_error(lines: &[Line]) -> Option<InstallDetail> {
    let start = lines.iter().rposition(|line| Phrase::InstallWaits.begins(&line.text)).unwrap_or(0);
    let errors = (start..lines.len()).filter_map(|at| {
        let (line, text) = (&lines[at], &*lines[at].text);
        let is_aside = Phrase::OperatorStatus.begins(text) || Phrase::InstallAside.is_in(text);
        if line.is_error() && has_error_word(text.as_bytes()) && !is_aside {
            return Some((line, text, Relevance::Own));
        }
        let error = Phrase::InstallRetries.tail_of(text).or_else(|| Phrase::InstallRetries.capture(text))?;
        // klog puts an error of several lines between `<` and `>`.
        let next = lines.get(at + 1).filter(|_| text.ends_with("=<"));
        Some(next.map_or((line, error, Relevance::Nearby), |next| (next, &next.text, Relevance::Nearby)))
    });
    best(errors).map(|(line, text)| detail(DetailKind::Lead, line, text))
}

fn hosts_in(text: &str) -> Vec<String> {
    let mut hosts = Vec::new();
    for phrase in [Phrase::InstallNodeNotReady, Phrase::InstallHost] {
        let mut rest = text;
        while let Some(names) = phrase.capture(rest).filter(|_| hosts.len() < MOST_HOSTS) {
            hosts.extend(names.split([' ', ',']).filter(|name| is_of_cluster(name)).map(str::to_owned));
            rest = rest.split_once(names).map_or("", |(_, after)| after);
        }
    }
    hosts
}

fn is_of_cluster(name: &str) -> bool {
    let is_name = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte));
    let label = name.split('.').next().unwrap_or(name);
    is_name && !label.is_empty() && label != "localhost" && !label.split('-').any(|word| word == BOOTSTRAP_HOST)
}
