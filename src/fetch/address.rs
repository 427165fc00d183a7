//! What a URL points at: one run of a CI job, the job, or a single file.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;

use super::error::FetchError;

const SCHEMES: [&str; 3] = ["https://", "http://", "gs://"];
const ARCHIVE_ENDINGS: [&str; 7] = [".tar", ".tgz", ".tar.gz", ".tar.xz", ".tar.bz2", ".tar.zst", ".zip"];
pub(super) const IN_A_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_A_PATH: &AsciiSet = &IN_A_NAME.remove(b'/');

pub(crate) fn is_url(text: &str) -> bool {
    SCHEMES.iter().any(|scheme| text.starts_with(scheme))
}

pub(super) fn has_archive_ending(name: &str) -> bool {
    ARCHIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// An object in a bucket, or all those below a prefix.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Location {
    pub(super) bucket: String,
    /// With no slash at either end.
    pub(super) path: String,
}

impl Location {
    pub(super) fn join(&self, name: &str) -> Self {
        Self { bucket: self.bucket.clone(), path: format!("{}/{name}", self.path) }
    }

    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn below(&self, base: &str) -> String {
        format!(
            "{base}/{}/{}",
            utf8_percent_encode(&self.bucket, IN_A_NAME),
            utf8_percent_encode(&self.path, IN_A_PATH)
        )
    }

    pub(super) fn public_url(&self) -> String {
        self.below(&SERVICE.storage)
    }

    /// For a run.
    pub(crate) fn page_url(&self) -> String {
        self.below(&SERVICE.viewer)
    }

    /// For a run that is named by its job's directory: the file that says where it lies.
    pub(super) fn pointer(&self) -> Option<Self> {
        self.path.starts_with("pr-logs/directory/").then(|| Self { path: format!("{}.txt", self.path), ..self.clone() })
    }

    /// For a run: its job and its id.
    pub(super) fn run_label(&self) -> String {
        self.path.rsplit('/').take(2).collect::<Vec<_>>().join("-")
    }

    /// Where to look for it, in order.
    pub(super) fn candidates(&self) -> Vec<Self> {
        let moved = Self { bucket: SERVICE.public_bucket.clone(), path: self.path.clone() };
        if SERVICE.closed_buckets.contains(&self.bucket) { vec![moved, self.clone()] } else { vec![self.clone()] }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Address {
    Run(Location),
    Job(Location),
    Object(Location),
    /// A file on any other server.
    File(String),
}

impl Address {
    pub(crate) fn parse(url: &str) -> Result<Self, FetchError> {
        let wrong = |why: &str| Err(FetchError::Address(why.to_owned()));
        let Some((scheme, rest)) = url.trim().split_once("://").filter(|_| is_url(url.trim())) else {
            return wrong("expected the address of a CI run, or of an archive, starting with https:// or gs://");
        };
        let decoded = percent_decode_str(rest.split(['?', '#']).next().unwrap_or_default()).decode_utf8_lossy();
        let parts: Vec<&str> = decoded.split('/').filter(|part| !part.is_empty()).collect();
        match parts[..] {
            [] => wrong("the address names no host"),
            [host, ..] if host.contains('@') => {
                wrong("machline sends no credentials; download the file, and give it as PATH")
            }
            [_, "view", "prowjob", ..] => {
                wrong("this address names no bucket; open it, and give that of its Artifacts link")
            }
            [bucket, ref path @ ..] if scheme == "gs" => Self::in_bucket(bucket, path),
            [_, "view" | "job-history", "gs" | "gcs", bucket, ref path @ ..] | [_, "gcs", bucket, ref path @ ..] => {
                Self::in_bucket(bucket, path)
            }
            // A query there is a signature, which only the address as it stands can carry.
            [host, bucket, ref path @ ..]
                if SERVICE.storage_hosts.iter().any(|known| known == host) && !url.contains("ignature=") =>
            {
                Self::in_bucket(bucket, path)
            }
            _ => Ok(Self::File(url.trim().split('#').next().unwrap_or_default().to_owned())),
        }
    }

    fn in_bucket(bucket: &str, path: &[&str]) -> Result<Self, FetchError> {
        let first = |len: usize| Location { bucket: bucket.to_owned(), path: path[..len].join("/") };
        let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        if path.last().is_some_and(|name| has_archive_ending(name)) {
            return Ok(Self::Object(first(path.len())));
        }
        // How many parts name the job. The run's id comes next.
        let job_len = match path {
            ["pr-logs", "directory", _, id, ..] if is_number(id.trim_end_matches(".txt")) => {
                return Ok(Self::Run(first(3).join(id.trim_end_matches(".txt"))));
            }
            ["pr-logs", "directory", _, ..] => 3,
            ["pr-logs", "pull", pull, _, ..] if is_number(pull) || *pull == "batch" => 4,
            ["pr-logs", "pull", _repository, _pull, _, ..] => 5,
            ["logs", _, ..] => 2,
            _ => {
                let expected =
                    "this is no run of a CI job; expected an address with logs/JOB/ID or pr-logs/pull/…/JOB/ID";
                return Err(FetchError::Address(expected.to_owned()));
            }
        };
        Ok(if path.get(job_len).is_some_and(|id| is_number(id)) {
            Self::Run(first(job_len + 1))
        } else {
            Self::Job(first(job_len))
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Service {
    pub(super) storage: String,
    pub(super) storage_hosts: Vec<String>,
    pub(super) viewer: String,
    pub(super) public_bucket: String,
    pub(super) closed_buckets: Vec<String>,
}

/// The file is part of the program, and the tests of addresses show that it loads.
pub(super) static SERVICE: LazyLock<Service> =
    LazyLock::new(|| toml::from_str(include_str!("../../assets/ci.toml")).unwrap_or_default());

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(url: &str) -> String {
        match Address::parse(url) {
            Ok(Address::Run(at)) => format!("run {} {}", at.bucket, at.path),
            Ok(Address::Job(at)) => format!("job {} {}", at.bucket, at.path),
            Ok(Address::Object(at)) => format!("object {} {}", at.bucket, at.path),
            Ok(Address::File(url)) => format!("file {url}"),
            Err(_) => "refused".to_owned(),
        }
    }

    #[test]
    fn every_form_gives_the_bucket_and_the_run() {
        let storage = &SERVICE.storage;
        for (url, expected) in [
            ("https://prow.example/view/gs/b/logs/j/17#1:build-log.txt%3A7", "run b logs/j/17"),
            ("https://prow.example/view/gcs/b/pr-logs/pull/o_r/4/j/17?x=1", "run b pr-logs/pull/o_r/4/j/17"),
            ("https://web.example/gcs/b/pr-logs/pull/4/j/17/artifacts/e2e/", "run b pr-logs/pull/4/j/17"),
            (&format!("{storage}/b/pr-logs/pull/batch/j/17/build-log.txt"), "run b pr-logs/pull/batch/j/17"),
            ("gs://b/logs/j/17/artifacts/must-gather.tar", "object b logs/j/17/artifacts/must-gather.tar"),
            ("https://prow.example/job-history/gs/b/pr-logs/directory/j", "job b pr-logs/directory/j"),
            ("https://prow.example/view/gs/b/pr-logs/directory/j/17", "run b pr-logs/directory/j/17"),
            ("gs://b/logs/j/", "job b logs/j"),
            ("https://files.example/a.tar.gz?id=1#top", "file https://files.example/a.tar.gz?id=1"),
            ("https://me:pw@files.example/a.tar.gz", "refused"),
            ("https://prow.example/view/prowjob/j/17", "refused"),
            ("gs://b", "refused"),
        ] {
            assert_eq!(describe(url), expected, "{url}");
        }
    }
}
