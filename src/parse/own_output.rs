//! Knowing what machline itself has printed. People save it into the bundle, where it would pass for a log.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use crate::vocab::Source;

/// Each form shows itself within this many bytes.
const HEAD: usize = 1024;

/// How each output starts. An integration test runs every command, so that these cannot fall behind.
static STARTS: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let sources: Vec<&str> = Source::ALL.iter().map(|source| source.as_str()).collect();
    let source = format!("(?:{})", sources.join("|"));
    let starts = [
        format!(r"(?:\d{{4}}-\d\d-\d\dT[\d:.]+Z|undated +) [DIWE] {source} "),
        format!(r#"\{{"time":"[^"]+","source":"{source}","component":"#),
        r#"\{\s*"schema": ?\d+,"#.to_owned(),
        "(?:time,source,component,level|row,kind,cause,stage,|pattern,count,level)".to_owned(),
        r"(?:SOURCE +ENTRIES +FIRST|COUNT +LEVEL +FIRST|(?:## )?\d+ clusters?: \d+ with errors, )".to_owned(),
        r"(?:Timeline \(|## Machines: )?[^\n]*, (?:(?:gathered|as of) \d{4}-\d\d-\d\d [\d:]{8} UTC|undated)[:)\n]"
            .to_owned(),
    ];
    RegexSet::new(starts.iter().map(|start| format!("^{start}"))).ok()
});

pub(super) fn is_own_output(bytes: &[u8]) -> bool {
    STARTS.as_ref().is_some_and(|starts| starts.is_match(&bytes[..bytes.len().min(HEAD)]))
}
