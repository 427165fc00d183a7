//! Writing the finding for each group of verdicts: its summary, with the causes named in it, and its advice.

use rustc_hash::FxHashMap;

use super::advice::{Adviser, Invocation};
use super::cause_links::{CauseLink, Effect};
use super::finding::{Finding, FindingPart, row_holding};
use super::grouping::Groups;
use super::verdict::{DURATION, Verdict, VerdictId};
use crate::lifecycle::History;
use crate::model::Entry;
use crate::text::{count, first_sentence, one_line};
use crate::time::{Period, Span};

/// Of unlike verdicts that are not each about one machine, this many are spelled out.
const MOST_SUMMARIES: usize = 3;
/// In words.
const LONGEST_OPENING: usize = 25;
/// An effect cites this many of its cause's entries.
const MOST_OF_A_CAUSE: usize = 6;

pub(super) fn write_findings(
    history: &History,
    invocation: &Invocation,
    verdicts: &[Verdict],
    links: &[Vec<CauseLink>],
    groups: &Groups,
) -> Vec<Finding> {
    // `slow-stage-1`, `slow-stage-2` and so on.
    let (mut numbers, mut ids) = (FxHashMap::default(), Vec::new());
    for kind in groups.members.iter().filter_map(|group| Some(verdicts[*group.first()?].kind)) {
        ids.push(format!("{kind}-{}", numbers.entry(kind).and_modify(|number| *number += 1).or_insert(1)));
    }
    let writer = Writer { history, invocation, verdicts, links, groups, ids: &ids };
    groups.members.iter().zip(&ids).filter_map(|(group, id)| writer.finding(group, id)).collect()
}

struct Writer<'a> {
    history: &'a History,
    invocation: &'a Invocation,
    verdicts: &'a [Verdict],
    links: &'a [Vec<CauseLink>],
    groups: &'a Groups,
    ids: &'a [String],
}

impl Writer<'_> {
    fn finding(&self, group: &[VerdictId], id: &str) -> Option<Finding> {
        let worst = *group.first()?;
        let templates: Vec<String> = group.iter().map(|&member| self.template(member)).collect();
        let parts = group.iter().zip(&templates).map(|(&member, template)| self.part(member, template)).collect();
        let owner = Adviser::new(self.history, self.invocation, &self.verdicts[self.root_cause(worst)]).owner();
        let mut finding = Finding::new(self.history, &self.verdicts[worst], id, owner, parts)?;

        // Verdicts that differ only in how long they took share a sentence.
        if templates.iter().all(|template| *template == templates[0]) {
            let durations = || group.iter().filter_map(|&member| self.verdicts[member].duration);
            let [shortest, longest] =
                [durations().min(), durations().max()].map(|span| span.unwrap_or_default().to_string());
            let range = if shortest == longest { longest } else { format!("{shortest} to {longest}") };
            finding.summary = one_line(&templates[0].replace(DURATION, &range));
            finding.tells_of_worst = false;
        } else if finding.parts[0].machines.len() != 1 || finding.machines.len() == 1 {
            let summaries: Vec<&str> = finding.parts.iter().take(MOST_SUMMARIES).map(|part| &*part.summary).collect();
            let more = group.len() - summaries.len();
            finding.summary = summaries.join(" ");
            finding.tells_of_worst = false;
            finding.summary.extend((more > 0).then(|| format!(" The like happened {} more.", count(more, "time"))));
        }
        Some(finding)
    }

    fn part(&self, id: VerdictId, template: &str) -> FindingPart {
        let (verdict, now) = (&self.verdicts[id], self.history.now);
        let (period, cost) = (verdict.period(), verdict.duration.unwrap_or(Span::ZERO));
        let mut quoted = verdict.evidence().to_vec();
        for link in self.named_causes(id) {
            quoted.extend(nearest(self.verdicts[link.cause].evidence(), period));
        }
        let causes = self.links[id].iter().filter_map(|link| self.groups.position_of.get(&link.cause));
        FindingPart {
            machines: verdict.machines.clone(),
            summary: one_line(&template.replace(DURATION, &cost.to_string())),
            cost,
            steps: Adviser::new(self.history, self.invocation, &self.verdicts[self.root_cause(id)]).steps(),
            evidence: quoted.iter().map(|&entry| row_holding(self.history, entry)).collect(),
            quoted,
            because: causes.map(|&position| self.ids[position].clone()).collect(),
            from: period.map_or(now, |period| period.from),
            until: (!verdict.lasts()).then(|| period.map_or(now, |period| period.until)),
        }
    }

    /// The summary, in which the duration is still to be filled in.
    fn template(&self, id: VerdictId) -> String {
        let (summary, causes) = (&self.verdicts[id].summary, self.named_causes(id));
        let clauses = |effect| {
            let linked = causes.iter().filter(|link| link.effect == effect);
            let clauses: Vec<&str> =
                linked.filter_map(|link| self.verdicts[link.cause].summary.as_cause.as_deref()).collect();
            (!clauses.is_empty()).then(|| clauses.join("; "))
        };
        let opening = &summary.opening;
        let mut sentences = vec![match (clauses(Effect::NamesCause), &summary.comparison) {
            (Some(cause), Some(_)) => format!("{opening}. That is because {cause}."),
            (Some(cause), None) => format!("{opening} That is because {cause}."),
            (None, Some(comparison)) => format!("{opening}{comparison}."),
            (None, None) => opening.clone(),
        }];
        sentences.extend(clauses(Effect::NamesCoincidence).map(|cause| format!("Linked by timing alone, {cause}.")));
        sentences.extend(summary.rest.iter().cloned());
        with_short_opening(&sentences.join(" "))
    }

    /// Those that its summary names, each once.
    fn named_causes(&self, id: VerdictId) -> Vec<CauseLink> {
        let words = |link: &CauseLink| &self.verdicts[link.cause].summary.as_cause;
        let mut causes: Vec<CauseLink> = Vec::new();
        for link in
            self.links[id].iter().filter(|link| matches!(link.effect, Effect::NamesCause | Effect::NamesCoincidence))
        {
            if !causes.iter().any(|other| words(other) == words(link)) {
                causes.push(*link);
            }
        }
        causes
    }

    /// The verdict at the start of its chain of sure causes, which may be itself.
    fn root_cause(&self, id: VerdictId) -> VerdictId {
        self.links[id]
            .iter()
            .find(|link| link.effect == Effect::NamesCause)
            .map_or(id, |link| self.root_cause(link.cause))
    }
}

/// A reader takes in the first sentence at a glance, so a long quote goes into the second.
fn with_short_opening(summary: &str) -> String {
    let first = first_sentence(summary);
    match first.find(": \"").filter(|_| first.split(' ').count() > LONGEST_OPENING) {
        Some(colon) => format!("{}. The message is{}", &summary[..colon], &summary[colon + 1..]),
        None => summary.to_owned(),
    }
}

/// A cause that recurs has evidence of each time, in order. Only that from around its effect bears on that.
fn nearest(evidence: &[Entry], effect: Option<Period>) -> &[Entry] {
    let middle = effect.map_or(0, |effect| evidence.partition_point(|entry| entry.time() < effect.from));
    let from = middle.saturating_sub(MOST_OF_A_CAUSE / 2).min(evidence.len().saturating_sub(MOST_OF_A_CAUSE));
    &evidence[from..evidence.len().min(from + MOST_OF_A_CAUSE)]
}
