//! Passwords on command lines, behind flags that mean something else to other programs.

use super::cue::{Cue, Secret, glimpse, run_of};
use super::prose::is_stand_in;
use super::value::{Alphabet, Value};

pub(super) const CUES: &[&str] = &["ipmitool", "login", "curl", "govc", "creds"];

#[derive(Clone, Copy)]
enum Argument {
    Password,
    /// `user:password`.
    UserAndPassword,
}

/// For each of `CUES` that is a program or its command, the flags that take a password.
const FLAGS: &[(&str, &[&str], Argument)] = &[
    ("ipmitool", &["-P", "-k", "-y"], Argument::Password),
    ("login", &["-p"], Argument::Password),
    ("curl", &["-u", "-U", "--user", "--proxy-user"], Argument::UserAndPassword),
    ("govc", &["-u"], Argument::UserAndPassword),
];
const LONGEST_COMMAND: usize = 2000;

pub(super) fn find(cue: Cue<'_>) -> Option<Secret> {
    if !cue.begins_a_word() || !cue.after().starts_with([' ', '=', '"', '\'', '\\']) {
        return None;
    }
    let command = run_of(glimpse(cue.after(), LONGEST_COMMAND), |c| c != '\n');
    // podman and skopeo have `--creds`, `--src-creds` and so on. Many a Secret's name ends in that word too.
    if cue.word() == "creds" && ends_in_a_flag(cue.before()) {
        return password_in(command, Argument::UserAndPassword).map(|password| cue.range_of(password));
    }
    let &(_, flags, argument) = FLAGS.iter().find(|(program, ..)| *program == cue.word())?;
    for (at, _) in command.match_indices('-').filter(|&(at, _)| command[..at].ends_with([' ', '"', '\''])) {
        for flag in flags {
            let Some(rest) = command[at..].strip_prefix(flag) else { continue };
            let is_longer_flag = flag.starts_with("--") && rest.starts_with('-');
            if let Some(password) = password_in(rest, argument).filter(|_| !is_longer_flag) {
                return Some(cue.range_of(password));
            }
        }
    }
    None
}

/// Whether the last word of `text` is the start of a long flag.
fn ends_in_a_flag(text: &str) -> bool {
    let before_word = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-');
    text[before_word.len()..].starts_with("--")
}

/// The cue ends with the flag.
pub(super) fn after_flag(cue: Cue<'_>) -> Option<Secret> {
    password_in(glimpse(cue.after(), LONGEST_COMMAND), Argument::Password).map(|password| cue.range_of(password))
}

/// `text` follows a flag, in a shell's line or in a list of arguments.
fn password_in(text: &str, argument: Argument) -> Option<&str> {
    let in_list = ["\",", "',", "\\\",", "\" ", "' "].iter().find_map(|separator| text.strip_prefix(separator));
    let value = Value::at_start_of(in_list.unwrap_or(text).trim_start_matches([' ', '=']), Alphabet::Any).text;
    let password = match argument {
        Argument::Password => value,
        Argument::UserAndPassword if value.contains("://") => return None,
        Argument::UserAndPassword => value.split_once(':')?.1,
    };
    (!is_stand_in(password) && !value.starts_with('-')).then_some(password)
}
