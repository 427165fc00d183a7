//! `started.json`, `finished.json` and `junit_operator.xml`.

use crate::model::{FactKind as F, Statement};
use crate::parse::Composed;
use crate::parse::document::Value;
use crate::time::{Span, Timestamp};
use crate::vocab::{Level, Source};

const COMPONENT: &str = "ci";
/// ci-operator calls a step's case `Run multi-stage test TARGET - TARGET-STEP container test`.
const CASE_START: &str = "Run multi-stage test ";
const CASE_END: &str = " container test";

/// `path` is the file's. `None` for any other file, and for a step that passed.
pub(crate) fn of_json(path: &str, record: &Value<'_>) -> Option<Composed> {
    let parts: Vec<&str> = path.split('/').collect();
    let time = Timestamp::EPOCH + Span::seconds(record.get("timestamp").str().parse::<u32>().ok()?.into());
    let passed = record.get("passed").is_true() || record.get("result").str() == "SUCCESS";
    let result = record.get("result").owned().unwrap_or_else(|| if passed { "SUCCESS" } else { "FAILURE" }.to_owned());
    match parts[..] {
        [.., "artifacts", _target, step, "finished.json"] => (!passed).then(|| failed_step(time, step, &result)),
        _ if parts.iter().skip(1).any(|part| *part == "artifacts") => None,
        [.., "started.json"] => Some(Composed::new(time, Source::Test, COMPONENT, "The run began")),
        [.., "finished.json"] => {
            let mut entry = Composed::new(time, Source::Test, COMPONENT, &format!("The run ended: {result}"));
            entry
                .warn_if(!passed)
                .says(Statement::new(if passed { F::RunPassed } else { F::RunFailed }).detail(&*result));
            Some(entry)
        }
        _ => None,
    }
}

fn failed_step(time: Timestamp, step: &str, how: &str) -> Composed {
    let mut entry = Composed::new(time, Source::Test, COMPONENT, &format!("The step {step} failed: {how}"));
    entry.level = Level::Error;
    entry.says(Statement::new(F::StepFailed).detail(step));
    entry
}

/// One for each step that failed. The file states no times.
pub(crate) fn of_junit(xml: &str) -> Result<Vec<Composed>, String> {
    let document = roxmltree::Document::parse(xml).map_err(|error| format!("not valid XML: {error}"))?;
    let mut entries = Vec::new();
    for failure in document.descendants().filter(|node| node.has_tag_name("failure")) {
        let Some(case) = failure.parent_element().and_then(|case| case.attribute("name")) else { continue };
        let step = match case.strip_prefix(CASE_START).map(|rest| rest.split_once(" - ")) {
            Some(Some((target, pod))) => {
                pod.trim_end_matches(CASE_END).trim_start_matches(target).trim_start_matches('-')
            }
            // A phase, which fails with any of its steps.
            Some(None) => continue,
            None => case,
        };
        let last_words =
            failure.text().and_then(|text| text.trim().lines().next_back()).or(failure.attribute("message"));
        let line = document.text_pos_at(failure.range().start).row.saturating_sub(1);
        entries.push(Composed {
            line: Some(line),
            ..failed_step(Timestamp::EPOCH, step, last_words.unwrap_or("no message"))
        });
    }
    Ok(entries)
}
