//! The text of `diagnose`: the answer, what is wrong now, what is over, and what could not be checked.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::finding::{FindingView, few_lines, in_a_line};
use super::selection::Report;
use super::style::{BOLD, DIM, GREEN, Style, TEXT_WIDTH};
use super::{story, waterfall};
use crate::cluster::view::{Evidence, Finding, Incident, Standing};
use crate::text::{clip, count, list_some, wrap};
use crate::time::Period;
use crate::vocab::FindingKind;

const LABEL_WIDTH: usize = 9;
/// What is left beside a label.
const FIELD_WIDTH: usize = TEXT_WIDTH - LABEL_WIDTH - 1;
const MACHINES_SHOWN: usize = 6;
const EFFECTS_SHOWN: usize = 12;
const LONGEST_EFFECT: usize = 150;
const EVIDENCE_OF_LASTING: usize = 4;
const EVIDENCE_OF_PAST: usize = 2;
/// More machines than this were not chosen one by one.
const MOST_STORIES: usize = 5;
const PODS_SHOWN: usize = 20;

pub(super) fn write(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    writeln!(out, "{}", report.opening())?;
    write_stories(out, report)?;
    let findings = report.findings();
    let is_wrong_now = findings.iter().any(|finding| Standing::of(finding) == Standing::Lasts);
    let mut writer = Writer { out, report, is_wrong_now, said: BTreeSet::new(), has_left_out: false };
    let waterfall = report.cluster.all_episodes().waterfall.as_ref().filter(|waterfall| {
        let until = waterfall.has_ended.then_some(waterfall.period.until);
        let is_news = report.is_verbose || !is_wrong_now || !waterfall.has_ended;
        is_news && report.machines.is_none() && report.overlaps(waterfall.period.from, until)
    });
    for section in Incident::all(&findings).chunk_by(|a, b| a.standing() == b.standing()) {
        writer.section(section)?;
    }
    let has_left_out = writer.has_left_out;
    if let Some(waterfall) = waterfall {
        waterfall::write(out, report, waterfall)?;
    }

    let checked = report.cluster.checked();
    writeln!(out)?;
    let (reach, now) = (report.cluster.period(), report.cluster.gathered_at());
    let reach = Period { until: reach.until.max(now), ..reach };
    if report.period.is_some_and(|asked| asked.overlap(reach).is_none()) {
        let (from, until) = (reach.from.seen_from(now), reach.until.seen_from(now));
        let words = format!("These files do not cover that time. They reach from {from} to {until}.");
        writeln!(out, "{}", report.style.paint(BOLD, &words))?;
    } else if findings.is_empty() {
        let look = if checked.can_clear() { GREEN } else { BOLD };
        writeln!(out, "{}", report.style.paint(look, checked.in_place_of_findings()))?;
    }
    let hint = has_left_out.then(|| "--verbose gives every finding in full.".to_owned());
    let mut lines = checked.sentences().into_iter().chain(hint).flat_map(|sentence| wrap(&sentence, TEXT_WIDTH));
    lines.try_for_each(|line| writeln!(out, "{}", report.style.paint(DIM, &line)))
}

/// For the machines that were asked about.
fn write_stories(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    let (cluster, now) = (report.cluster, report.cluster.gathered_at());
    for &id in report.machines.filter(|machines| machines.len() <= MOST_STORIES).unwrap_or_default() {
        let subject = cluster.subject(id);
        let span = report.period.map(|period| match period.from.is_nominal() {
            true => format!(", until {}", period.until.min(now).seen_from(now)),
            false => format!(", from {} to {}", period.from.seen_from(now), period.until.min(now).seen_from(now)),
        });
        writeln!(out, "\n{}{}", report.style.paint(BOLD, subject.name()), span.unwrap_or_default())?;
        wrap(&story::told(cluster, subject, report.period), TEXT_WIDTH)
            .iter()
            .try_for_each(|line| writeln!(out, "  {line}"))?;
        let Some(period) = report.period.filter(|_| subject.has_joined()) else { continue };
        let mut pods = story::pods(cluster, subject, period);
        if pods.is_empty() {
            writeln!(out, "  These files show no pod that started or ended.")?;
        } else if pods.len() > PODS_SHOWN && !report.is_verbose {
            let more = pods.split_off(PODS_SHOWN).len();
            pods.push(format!("and {more} more, which --verbose lists"));
        }
        write_field(out, report.style, "pods", &pods)?;
    }
    Ok(())
}

struct Writer<'a, 'f> {
    out: &'a mut dyn Write,
    report: Report<'a>,
    is_wrong_now: bool,
    /// The evidence that has been shown.
    said: BTreeSet<&'f str>,
    has_left_out: bool,
}

impl<'f> Writer<'_, 'f> {
    /// What lasts is told in full. If nothing does, the first incident of the past is. The rest get a line each.
    fn section(&mut self, incidents: &[Incident<'f>]) -> io::Result<()> {
        let Some(standing) = incidents.first().map(Incident::standing) else { return Ok(()) };
        write!(self.out, "\n{}", self.report.style.paint(BOLD, &format!("{}:", standing.heading())))?;
        let mut follows_line = false;
        for (number, incident) in incidents.iter().enumerate() {
            match standing {
                _ if self.report.is_verbose => {
                    incident.findings().try_for_each(|it| self.in_full(it, &[], &Vec::from_iter(&it.evidence)))?;
                }
                Standing::Lasts => self.incident(incident, EVIDENCE_OF_LASTING)?,
                Standing::Over if number == 0 && !self.is_wrong_now => self.incident(incident, EVIDENCE_OF_PAST)?,
                Standing::Over | Standing::Context => {
                    if !std::mem::replace(&mut follows_line, true) {
                        writeln!(self.out)?;
                    }
                    self.in_brief(incident.cause, standing)?;
                    let effects = Vec::from_iter(incident.effects.iter().map(|it| in_a_line(self.report.cluster, it)));
                    write_field(self.out, self.report.style, "effects", &effects)?;
                }
            }
        }
        Ok(())
    }

    fn incident(&mut self, incident: &Incident<'f>, most_evidence: usize) -> io::Result<()> {
        let evidence = few_lines(incident.cause, most_evidence, &mut self.said);
        self.has_left_out |= !incident.effects.is_empty() || evidence.len() < incident.cause.evidence.len();
        self.in_full(incident.cause, &incident.effects, &evidence)
    }

    fn in_brief(&mut self, finding: &Finding, standing: Standing) -> io::Result<()> {
        self.has_left_out = true;
        let mut text = in_a_line(self.report.cluster, finding);
        // What the files lack is put right by the reader, and nothing else here says how.
        if finding.kind == FindingKind::EvidenceGap && !self.report.cluster.checked().can_clear() {
            text = format!("{}: {} {}", finding.kind, finding.summary, finding.next_steps.join(". "));
        } else if finding.kind == FindingKind::UpdateUnderWay {
            text = format!("{}: {}", finding.kind, self.report.cluster.names.elide(&finding.summary));
        } else if standing == Standing::Over {
            text += &format!(" Owner: {}.", finding.owner);
        }
        let label = finding.severity.as_str().to_uppercase();
        let lines = wrap(&format!("{label} {text}"), TEXT_WIDTH);
        for (number, line) in lines.iter().enumerate() {
            match line.strip_prefix(&label).filter(|_| number == 0) {
                Some(rest) => writeln!(self.out, "{}{rest}", self.report.style.severity_label(finding.severity))?,
                None => writeln!(self.out, "  {line}")?,
            }
        }
        Ok(())
    }

    fn in_full(&mut self, finding: &Finding, effects: &[&Finding], evidence: &[&Evidence]) -> io::Result<()> {
        let (out, report, style) = (&mut *self.out, self.report, self.report.style);
        let FindingView { title, doubt, fields } = FindingView::of(report.cluster, finding);
        writeln!(out, "\n{} {}{doubt}", style.severity_label(finding.severity), style.paint(BOLD, &title))?;
        wrap(&finding.summary, TEXT_WIDTH).iter().try_for_each(|line| writeln!(out, "  {line}"))?;

        let mut lines = Vec::new();
        for effect in effects.iter().take(EFFECTS_SHOWN) {
            lines.push(clip(&in_a_line(report.cluster, effect), LONGEST_EFFECT).into_owned());
        }
        lines.extend((effects.len() > EFFECTS_SHOWN).then(|| count(effects.len() - EFFECTS_SHOWN, "more effect")));
        write_field(out, style, "effects", &lines)?;
        let most = if report.is_verbose { usize::MAX } else { MACHINES_SHOWN };
        let machines = list_some(&finding.machines, most);
        write_field(
            out,
            style,
            "machines",
            &if machines.is_empty() { Vec::new() } else { wrap(&machines, FIELD_WIDTH) },
        )?;
        for field in fields {
            // A command has its own line, to be copied whole.
            let parts = field.lines.iter().flat_map(|step| match &step.command {
                Some(command) if step.text.is_empty() => vec![command.clone()],
                Some(command) => [wrap(&format!("{}:", step.text), FIELD_WIDTH), vec![format!("  {command}")]].concat(),
                None => wrap(&step.text, FIELD_WIDTH),
            });
            write_field(out, style, field.label, &Vec::from_iter(parts))?;
        }
        write_field(out, style, "evidence", &evidence_lines(report, evidence))
    }
}

/// Only the first line has the label.
fn write_field(out: &mut dyn Write, style: Style, mut label: &str, lines: &[String]) -> io::Result<()> {
    for line in lines {
        writeln!(out, "  {} {line}", style.paint(DIM, &format!("{label:LABEL_WIDTH$}")))?;
        label = "";
    }
    Ok(())
}

fn evidence_lines(report: Report<'_>, evidence: &[&Evidence]) -> Vec<String> {
    let now = report.cluster.gathered_at();
    let clock_of = |evidence: &Evidence| match evidence.dated && !evidence.time.is_on_day_of(now) {
        true => evidence.time.date_and_clock(),
        false => evidence.entry.clock(),
    };
    let width = evidence.iter().map(|evidence| clock_of(evidence).len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for evidence in evidence {
        let quote = report.cluster.names.line(&evidence.message);
        lines.push(format!("{:width$} {}", clock_of(evidence), clip(&quote, TEXT_WIDTH)));
        let place = format!("{:width$} {}:{}", "", evidence.file, evidence.line);
        lines.push(report.style.paint(DIM, &place).into_owned());
    }
    lines
}
