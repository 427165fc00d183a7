//! Masking passwords, tokens, pull secrets and private keys in text that leaves the program.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;

/// Each pattern's first group is kept, and the rest of the match is masked.
const PATTERNS: &[&str] = &[
    r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)",
    r#"((?i-u:password|passwd|client_?secret|secret_?access_?key|session_?token|(?:access|refresh|id|api|auth|bearer)[_-]?token|api[_-]?key|pull_?secret|client-key-data)\\*["']?(?: ?[:=] ?)\\*["']?)[^\s"'\\&]{3,}"#,
    r#"(\\*"(?:auth|token|\.dockerconfigjson)\\*" ?: ?\\*")[^\s"\\]{6,}"#,
    r#"((?i-u:token) ?[:=] ?\\*["']?)[A-Za-z0-9_.~+/-]{16,}=*"#,
    r"(--(?:token|password)[ =])\S{6,}",
    r"(Bearer |Authorization: Basic )[A-Za-z0-9_.~+/-]{12,}=*",
    r"(sha256~)[A-Za-z0-9_-]{20,}",
    r"()eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
    r"(://[^/\s:@]+:)[^/\s@]+@",
];

/// Every pattern contains one of these, and few lines do.
const HINTS: &[&str] = &[
    "PRIVATE KEY",
    "assword",
    "ASSWORD",
    "asswd",
    "ASSWD",
    "ecret",
    "ECRET",
    "oken",
    "OKEN",
    "pikey",
    "piKey",
    "pi_key",
    "pi-key",
    "PI_KEY",
    "key-data",
    "\"auth",
    "dockerconfigjson",
    "Bearer ",
    "Basic ",
    "sha256~",
    "eyJ",
];

static HINTED: LazyLock<Option<AhoCorasick>> =
    LazyLock::new(|| AhoCorasick::builder().match_kind(aho_corasick::MatchKind::LeftmostFirst).build(HINTS).ok());
static SECRETS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| PATTERNS.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect());

pub(crate) fn mask_secrets(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    let hinted = HINTED.as_ref().is_none_or(|hints| hints.is_match(&*text));
    if !(hinted || (text.contains('@') && text.contains("://"))) {
        return text;
    }
    for secret in SECRETS.iter() {
        let mask = |found: &regex::Captures<'_>| {
            let kept = found.get(1).map_or("", |kept| kept.as_str());
            format!("{kept}[masked]{}", if kept.starts_with("://") { "@" } else { "" })
        };
        if secret.is_match(&text) {
            text = Cow::Owned(secret.replace_all(&text, mask).into_owned());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert_eq!(SECRETS.len(), PATTERNS.len());
    }

    #[test]
    fn masks_each_kind_of_secret() {
        for (text, masked) in [
            (r#"user: "kubeadmin", and password: "aB3de-fGh4j""#, r#"user: "kubeadmin", and password: "[masked]""#),
            (r#"password: \"aB3de-fGh4j\""#, r#"password: \"[masked]\""#),
            (r#"{"auths":{"r.example":{"auth":"bWFkZTp1cA=="}}}"#, r#"{"auths":{"r.example":{"auth":"[masked]"}}}"#),
            ("Authorization: Bearer abcdefghijklmnop", "Authorization: Bearer [masked]"),
            ("login sha256~AAAAAAAAAAAAAAAAAAAAAAAA ok", "login sha256~[masked] ok"),
            ("got eyJhbGciOiJub25l.eyJtYWRlIjoidXAi.c2ln!", "got [masked]!"),
            ("proxy http://joe:hunter2@proxy.example:3128", "proxy http://joe:[masked]@proxy.example:3128"),
            (
                "-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY----- x",
                "-----BEGIN EC PRIVATE KEY-----[masked] x",
            ),
        ] {
            assert_eq!(mask_secrets(text), masked);
        }
    }

    #[test]
    fn leaves_talk_about_secrets_alone() {
        for text in [
            "cannot fetch token: Post \"https://o.example/token\"",
            "Invalid client secret is provided",
            "r.example/os@sha256:0a1b",
        ] {
            assert_eq!(mask_secrets(text), text);
        }
    }
}
