//! Damage that costs a file or a record. What stops a whole call is an `Error` instead.

use crate::text::{Secrets, one_line};

/// Something that could not be read, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file, named as in entries.
    pub file: String,
    /// The line, counted from 1, where the problem has one.
    pub line: Option<u32>,
    /// What is wrong.
    pub reason: String,
    /// Whether some content was lost. Otherwise all of it was read, on an assumption that `reason` states.
    pub lost: bool,
}

impl Problem {
    pub(crate) fn new(file: &str, line: Option<u32>, reason: &str) -> Self {
        Self { file: one_line(file), line, reason: one_line(&Secrets::Masked.mask(reason)), lost: true }
    }

    pub(crate) fn assumption(file: &str, reason: &str) -> Self {
        Self { lost: false, ..Self::new(file, None, reason) }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.reason),
            None => write!(f, "{}: {}", self.file, self.reason),
        }
    }
}
