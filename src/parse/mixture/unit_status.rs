//! What `systemctl status` prints above a unit's last lines, rewritten as the journal would have it.

use crate::parse::lines::{Dialect, Envelope};
use crate::parse::sniff::is_journal_line;
use crate::text::lossy;

pub(super) struct UnitStatus {
    /// Each line, with the number of the one that it stands for, from 0.
    pub(super) journal: Vec<(u32, String)>,
    /// How many lines it took.
    pub(super) len: usize,
}

/// `command` is the last prompt above it, which may name the host.
pub(super) fn at(lines: &[&[u8]], command: &str, host: Option<&str>) -> Option<UnitStatus> {
    lines.get(1).filter(|second| second.trim_ascii_start().starts_with(b"Loaded: "))?;
    let heading = lossy(lines[0]);
    let unit = heading.split(' ').find(|word| word.contains('.'))?;
    let len = 1 + lines[1..].iter().take_while(|line| line.starts_with(b" ") && !is_journal_line(line)).count();
    let fields = || (0..).zip(&lines[..len]).map(|(number, line)| (number, lossy(line.trim_ascii())));
    let (number, state) = fields().find(|(_, text)| text.starts_with("Active: "))?;
    let (state, since) = state.split_once(" since ")?;

    let below = lines[len..].iter().find(|line| !line.trim_ascii().is_empty()).filter(|line| is_journal_line(line));
    let in_lines = below.map(|line| lossy(&line[Envelope::parse(line, Dialect::Journal).host]));
    let in_prompt = command.split_once('@').and_then(|(_, rest)| rest.split([' ', ':', ']']).next());
    let host = in_lines.as_deref().or(host).or(in_prompt).unwrap_or("localhost");
    let line = |text: &str| format!("{} {host} systemd[1]: {text}", since.split(';').next().unwrap_or(since));

    // The main command says nothing, but one that has to pass first says what is missing.
    let failed_check = fields().find_map(|(number, text)| {
        let check = &text[text.find("ExecCondition=").or(text.find("ExecStartPre="))?..];
        (!check.contains("status=0/")).then(|| (number, line(&format!("{unit}: {check}"))))
    });
    let outcome = match state.split_once("Result: ") {
        Some((_, result)) => format!("{unit}: Failed with result '{}'.", result.trim_end_matches(')')),
        None if state.contains(" activating") => format!("Starting {unit}..."),
        None if state.contains(" active") => format!("Started {unit}."),
        None => format!("Stopped {unit}."),
    };
    let number = failed_check.as_ref().map_or(number, |(later, _)| *later);
    Some(UnitStatus { journal: failed_check.into_iter().chain([(number, line(&outcome))]).collect(), len })
}
