//! Tokens that are known by how they begin, whatever stands around them.

use super::cue::{Cue, Secret, run_of};

/// OpenShift, a JSON Web Token, GitHub, GitLab, Slack, Google (two), and the hashes of passwords.
pub(super) const CUES: &[&str] =
    &["sha256~", "eyj", "ghp_", "github_pat_", "glpat-", "xoxb-", "ya29.", "aizasy", "$6$", "$2y$", "$2a$", "$2b$"];
const SHORTEST: usize = 20;

pub(super) fn find(cue: Cue<'_>) -> Option<Secret> {
    let rest = if cue.word().starts_with('$') {
        run_of(cue.after(), |c| c.is_ascii_alphanumeric() || "./$=".contains(c))
    } else {
        run_of(cue.after(), |c| c.is_ascii_alphanumeric() || "-_.".contains(c)).trim_end_matches('.')
    };
    if rest.len() < SHORTEST {
        return None;
    }
    if cue.word().eq_ignore_ascii_case("eyJ") {
        // Without a dot it is JSON in base64, which is judged by what it holds.
        return (cue.word() == "eyJ" && rest.contains(".ey")).then(|| cue.start..cue.end + rest.len());
    }
    Some(cue.range_of(rest))
}
