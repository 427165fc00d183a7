//! Peeling the wrappers off an error, down to what the cloud actually said.

use crate::lifecycle::Subject;
use crate::model::Fact;
use crate::text::{clip, one_line};

const WRAPPERS: &[&str] = &[
    "failed",
    "error",
    "unable",
    "could not",
    "cannot",
    "reconciler",
    "createerror",
    "invalidconfiguration",
    "err",
    "get \"",
    "post \"",
    "oauth2",
];

/// The quoted value after the last `key`, however many times it has been escaped.
fn field<'a>(text: &'a str, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| {
        let rest = text.rsplit_once(key)?.1.trim_start_matches(['\\', '"']).strip_prefix([':', '='])?;
        let rest = rest.trim_start().trim_start_matches('\\').strip_prefix('"')?;
        rest.split(['"', '\\']).next().filter(|value| !value.is_empty())
    })
}

/// A fact's error, or its whole message where the error alone says too little.
pub(super) fn quote(s: Subject<'_>, fact: &Fact) -> String {
    const SAYS_ENOUGH: usize = 16;
    if fact.detail().len() >= SAYS_ENOUGH {
        return innermost(fact.detail(), s.name());
    }
    innermost(&s.history.texts.reader().get(&fact.entry).message, s.name())
}

pub(super) fn innermost(error: &str, machine: &str) -> String {
    let status = error
        .rsplit_once("StatusCode=")
        .and_then(|(_, rest)| rest.get(..3))
        .filter(|code| code.starts_with(['4', '5']));
    let code = field(error, &["\"error\\\"", "\"error\"", " Code", "\"code"]);
    let text = match field(error, &["error_description", "Message", "\"message"]) {
        Some(message) => {
            [status, code]
                .into_iter()
                .flatten()
                .map(|part| format!("{part} "))
                .collect::<String>()
                .trim_end()
                .to_owned()
                + ": "
                + message
        }
        None => {
            let line = error.lines().next().unwrap_or_default();
            // Go wraps a network error in one URL after another.
            let mut rest = ["proxyconnect ", "dial tcp", "x509: "]
                .iter()
                .find_map(|start| line.find(start))
                .map_or(line, |at| &line[at..]);
            while let Some((wrapper, inner)) = rest.split_once(": ") {
                let wrapper = wrapper.to_ascii_lowercase();
                // "error getting AMI" is a wrapper too, but it says which field is wrong.
                let is_wrapper = wrapper == machine || WRAPPERS.iter().any(|start| wrapper.starts_with(start));
                if !is_wrapper || wrapper.starts_with("error getting") {
                    break;
                }
                rest = inner;
            }
            rest.to_owned()
        }
    };
    clip(one_line(&text).trim_start_matches(": ").trim_end_matches('.'), 240).into_owned()
}

#[cfg(test)]
mod tests {
    use super::innermost;

    #[test]
    fn keeps_only_what_the_cloud_said() {
        for (error, expected) in [
            (
                "m-1: reconciler failed to Create machine: error launching instance: VcpuLimitExceeded: too many.\n\tstatus code: 400",
                "VcpuLimitExceeded: too many",
            ),
            (
                r#"failed to create nic: StatusCode=401 -- body: {\"error\":\"invalid_client\",\"error_description\":\"AADSTS7000215: Bad secret.\\r\\nTrace\"}"#,
                "401 invalid_client: AADSTS7000215: Bad secret",
            ),
            (
                r#"failed to create vm: StatusCode=0 -- Original Error: Code="SkuNotAvailable" Message="No such size here""#,
                "SkuNotAvailable: No such size here",
            ),
            (
                "no zone: Get \"https://c.example\": dial tcp: lookup c.example: i/o timeout",
                "dial tcp: lookup c.example: i/o timeout",
            ),
            ("failed to launch: error getting AMI: none matches", "error getting AMI: none matches"),
        ] {
            assert_eq!(innermost(error, "m-1"), expected);
        }
    }
}
