//! JUnit XML for a CI job: one test a machine, which fails on a finding of severity `error`.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::Report;
use super::escape::xml;
use crate::diagnose::Finding;
use crate::vocab::Severity;

fn describe(finding: &Finding, summary: &str) -> String {
    let mut text = format!("{} {}: {summary}\nOwner: {}\n", finding.severity, finding.title(), finding.owner);
    for step in &finding.next_steps {
        let _ = writeln!(text, "Next: {step}");
    }
    for evidence in &finding.evidence {
        let _ = writeln!(text, "{} {} ({}:{})", evidence.time, evidence.message, evidence.file, evidence.line);
    }
    xml(&text)
}

pub(super) fn write(out: &mut dyn Write, report: Report<'_>) -> io::Result<()> {
    let findings = report.findings();
    let of_machines = report.subjects().map(|subject| {
        let own = findings.iter().filter_map(|finding| Some((finding, &*finding.part_about(subject.id)?.summary)));
        (format!("machine {}", subject.name()), own.collect::<Vec<_>>())
    });
    let of_cluster =
        findings.iter().filter(|finding| finding.machines.is_empty()).map(|finding| (finding, &*finding.summary));
    let cases: Vec<_> = of_machines.chain([("cluster".to_owned(), of_cluster.collect())]).collect();
    let is_error = |(finding, _): &&(&Finding, &str)| finding.severity == Severity::Error;
    let counts = format!(
        r#"tests="{}" failures="{}" errors="0""#,
        cases.len(),
        cases.iter().filter(|(_, own)| own.iter().any(|each| is_error(&each))).count()
    );

    writeln!(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n  <testsuite name=\"machline\" {counts}>"
    )?;
    for (name, own) in &cases {
        writeln!(out, r#"    <testcase classname="machline" name="{}" time="0">"#, xml(name))?;
        if let Some((finding, summary)) = own.iter().find(is_error) {
            writeln!(
                out,
                r#"      <failure type="{}" message="{}">{}</failure>"#,
                finding.kind,
                xml(summary),
                describe(finding, summary)
            )?;
        }
        let others: String =
            own.iter().filter(|each| !is_error(each)).map(|(finding, summary)| describe(finding, summary)).collect();
        if !others.is_empty() {
            writeln!(out, "      <system-out>{others}</system-out>")?;
        }
        writeln!(out, "    </testcase>")?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}
