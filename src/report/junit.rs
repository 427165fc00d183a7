//! JUnit XML for a CI job: one test a machine, which fails on a finding of severity `error`.

use std::io::{self, Write};

use super::escape::xml;
use super::finding::FindingView;
use super::selection::Report;
use crate::cluster::view::Finding;
use crate::vocab::{Severity, State};

/// A machine, or the cluster as a whole.
struct TestCase<'a> {
    name: String,
    remarks: Vec<Remark<'a>>,
    /// Why it could not be judged. Such a test must not pass.
    unjudged: Option<&'static str>,
    /// Lines of output that come before its findings.
    preface: Vec<String>,
}

/// A finding, and what it says of one test case.
struct Remark<'a> {
    finding: &'a Finding,
    view: &'a FindingView,
    summary: &'a str,
}

pub(super) fn write(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    let with_view = |finding| (FindingView::of(report.cluster, &finding), finding);
    let findings: Vec<_> = report.findings().into_iter().map(with_view).collect();
    let cases = test_cases(report, &findings);
    let failures = cases.iter().filter(|case| case.failure().is_some()).count();
    let counts = format!(r#"tests="{}" failures="{failures}" errors="0""#, cases.len());

    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {counts}>")?;
    let skipped = match cases.iter().filter(|case| case.failure().is_none() && case.unjudged.is_some()).count() {
        0 => String::new(),
        skipped => format!(r#" skipped="{skipped}""#),
    };
    writeln!(out, r#"  <testsuite name="machline" {counts}{skipped}>"#)?;
    for case in &cases {
        case.write(out)?;
    }
    writeln!(out, "  </testsuite>")?;
    writeln!(out, "</testsuites>")
}

fn test_cases<'a>(report: Report<'_>, findings: &'a [(FindingView, Finding)]) -> Vec<TestCase<'a>> {
    let mut cases = Vec::new();
    for subject in report.subjects() {
        let mut remarks = Vec::new();
        for (view, finding) in findings {
            if let Some(part) = finding.part_about(subject.id) {
                remarks.push(Remark { finding, view, summary: &part.summary });
            }
        }
        let unjudged = (subject.state() == State::Unknown).then_some("These files do not show its state.");
        cases.push(TestCase { name: format!("machine {}", subject.name()), remarks, unjudged, preface: Vec::new() });
    }

    let mut remarks = Vec::new();
    for (view, finding) in findings {
        if finding.machines.is_empty() {
            remarks.push(Remark { finding, view, summary: &finding.summary });
        }
    }
    let checked = report.cluster.checked();
    let unjudged = (checked.machines_judged == 0).then(|| checked.in_place_of_findings());
    let preface = [vec![report.cluster.headline().to_owned()], checked.sentences()].concat();
    cases.push(TestCase { name: "cluster".to_owned(), remarks, unjudged, preface });
    cases
}

impl TestCase<'_> {
    /// JUnit allows a test one failure, so this is its worst error.
    fn failure(&self) -> Option<&Remark<'_>> {
        self.remarks.iter().find(|remark| remark.is_error())
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, r#"    <testcase classname="machline" name="{}" time="0">"#, xml(&self.name))?;
        if let Some(failure) = self.failure() {
            let kind = failure.finding.kind;
            let message = xml(failure.summary);
            let details = xml(&failure.describe());
            writeln!(out, r#"      <failure type="{kind}" message="{message}">{details}</failure>"#)?;
        } else if let Some(reason) = self.unjudged {
            writeln!(out, r#"      <skipped message="{}"/>"#, xml(reason))?;
        }
        let mut others: String = self.preface.iter().map(|line| format!("{line}\n")).collect();
        others.extend(self.remarks.iter().filter(|remark| !remark.is_error()).map(Remark::describe));
        if !others.is_empty() {
            writeln!(out, "      <system-out>{}</system-out>", xml(&others))?;
        }
        writeln!(out, "    </testcase>")
    }
}

impl Remark<'_> {
    fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error
    }

    fn describe(&self) -> String {
        let finding = self.finding;
        let mut text = format!("{} {}{}: {}\n", finding.severity, self.view.title, self.view.doubt, self.summary);
        text.extend(self.view.labelled_lines().map(|(label, line)| format!("{label}: {line}\n")));
        for evidence in &finding.evidence {
            text += &format!("{} {} ({}:{})\n", evidence.time, evidence.message, evidence.file, evidence.line);
            text.extend(evidence.url.iter().map(|url| format!("  {url}\n")));
        }
        text
    }
}
