//! What a line of systemd's says about a unit.

use super::phrases::Phrase;

const UNIT_ENDINGS: [&str; 6] = [".service", ".mount", ".target", ".socket", ".device", ".swap"];
/// `[  OK  ] ` and its kin are all this wide.
const CONSOLE_TAG: usize = "[FAILED]".len();

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum UnitChange {
    Starting,
    /// A console's reminder that it has still not started.
    StillStarting,
    Up,
    /// Its process ended well. That is also said when it is stopped.
    Succeeded,
    Stopped,
    Restarting,
    Failed,
    /// A unit that it needs has failed.
    Blocked,
    /// How its process ended, which is seldom why.
    Exited,
    /// Anything else, such as why it could not be run.
    Remark,
}

/// systemd calls a unit by its description in some lines, and by its name in others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct UnitLine<'a> {
    pub(crate) change: UnitChange,
    pub(crate) name: Option<&'a str>,
    pub(crate) description: Option<&'a str>,
}

const BY_DESCRIPTION: [(Phrase, UnitChange); 6] = [
    (Phrase::UnitStarting, UnitChange::Starting),
    (Phrase::UnitUp, UnitChange::Up),
    (Phrase::UnitStopped, UnitChange::Stopped),
    (Phrase::UnitFailedToStart, UnitChange::Failed),
    (Phrase::UnitBlocked, UnitChange::Blocked),
    (Phrase::UnitStillStarting, UnitChange::StillStarting),
];

const BY_NAME: [(Phrase, UnitChange); 5] = [
    (Phrase::UnitFailed, UnitChange::Failed),
    (Phrase::UnitJobFailed, UnitChange::Blocked),
    (Phrase::UnitRestarts, UnitChange::Restarting),
    (Phrase::UnitSucceeded, UnitChange::Succeeded),
    (Phrase::UnitExited, UnitChange::Exited),
];

pub(crate) fn is_systemd(program: &str) -> bool {
    Phrase::SystemdProgram.words().any(|word| word == program)
}

impl<'a> UnitLine<'a> {
    /// `None` for any other line, and for units that come and go with containers.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let text = without_console_tag(text.lines().next()?).trim();
        let line = Self::by_name(text).or_else(|| Self::by_description(text))?;
        let is_transient = line.name.or(line.description).is_some_and(|unit| Phrase::TransientUnit.is_in(unit));
        (!is_transient).then_some(line)
    }

    fn by_name(text: &'a str) -> Option<Self> {
        if let Some(name) =
            text.split(' ').nth(1).filter(|&word| is_unit_name(word) && Phrase::UnitFailedOfOld.is_in(text))
        {
            return Some(Self { change: UnitChange::Failed, name: Some(name), description: None });
        }
        let (name, rest) = text.split_once(": ")?;
        if !is_unit_name(name) || Phrase::UnitChatter.begins(rest) {
            return None;
        }
        let known = BY_NAME.into_iter().find(|(phrase, _)| phrase.begins(rest));
        let change = known.map_or(UnitChange::Remark, |(_, change)| change);
        Some(Self { change, name: Some(name), description: None })
    }

    fn by_description(text: &'a str) -> Option<Self> {
        let (change, mut rest) =
            BY_DESCRIPTION.into_iter().find_map(|(phrase, change)| Some((change, phrase.after_start(text)?)))?;
        if change == UnitChange::StillStarting {
            // The time so far follows in brackets, and then whatever was printed next.
            let (up_to_limit, _) = rest.split_once(" / ")?;
            rest = up_to_limit.rsplit_once(" (")?.0;
        }
        let rest = rest.trim_end_matches('.');
        Some(match rest.split_once(" - ") {
            Some((name, description)) if is_unit_name(name) => {
                Self { change, name: Some(name), description: Some(description) }
            }
            _ if is_unit_name(rest) => Self { change, name: Some(rest), description: None },
            _ => Self { change, name: None, description: Some(rest) },
        })
    }
}

fn is_unit_name(word: &str) -> bool {
    !word.contains(' ') && UNIT_ENDINGS.iter().any(|ending| word.ends_with(ending))
}

fn without_console_tag(text: &str) -> &str {
    match text.split_at_checked(CONSOLE_TAG) {
        Some((tag, rest)) if tag.starts_with('[') && tag.ends_with(']') => rest,
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::UnitChange::{Blocked, Failed, Remark, StillStarting, Up};
    use super::UnitLine;

    #[test]
    fn a_unit_is_known_by_name_by_description_or_by_both() {
        for (text, change, name, description) in [
            ("[FAILED] Failed to start Disk Keys.", Failed, None, Some("Disk Keys")),
            ("Unit keys.service entered failed state.", Failed, Some("keys.service"), None),
            ("Finished keys.service - Disk Keys.", Up, Some("keys.service"), Some("Disk Keys")),
            (
                "keys.service: Job keys.service/start failed with result 'dependency'.",
                Blocked,
                Some("keys.service"),
                None,
            ),
            (
                "keys.service: Failed at step EXEC spawning /bin/keys: Permission denied",
                Remark,
                Some("keys.service"),
                None,
            ),
            (
                "[ ***  ] A start job is running for Keys (disk) (9min 1s / no limit)[ 9.0] x (y)",
                StillStarting,
                None,
                Some("Keys (disk)"),
            ),
        ] {
            assert_eq!(UnitLine::parse(text), Some(UnitLine { change, name, description }), "{text}");
        }
        assert_eq!(UnitLine::parse("Started libcontainer container 0a1b."), None);
    }
}
