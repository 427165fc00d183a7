//! The same model printed without a terminal: text, JSON, CSV, Markdown, JUnit and HTML.
//!
//! Invariant: text from a bundle stays text in every format, and secrets in it
//! are masked unless the user asks otherwise.

pub(crate) mod diagnosis;
mod escape;
pub(crate) mod html;
mod junit;
pub(crate) mod lanes;
pub(crate) mod machines;
pub(crate) mod markdown;
pub(crate) mod save;
pub(crate) mod sources;
mod table;
pub(crate) mod timeline;
pub(crate) mod triage;

use std::borrow::Cow;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::cluster::Cluster;
use crate::diagnose::Finding;
use crate::model::MachineId;
use crate::text::mask_secrets;
use crate::time::Timestamp;
use crate::vocab::Severity;

/// The `schema` field of every JSON document.
const SCHEMA: u32 = 1;

#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    pub(crate) color: bool,
    pub(crate) show_secrets: bool,
}

#[derive(Clone, Copy)]
enum Ink {
    Plain,
    Bold,
    Dim,
    Red,
    Yellow,
    Green,
    Cyan,
}

impl Ink {
    fn of(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Red,
            Severity::Warning => Self::Yellow,
            Severity::Info => Self::Cyan,
        }
    }
}

impl Style {
    fn paint<'a>(self, ink: Ink, text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        let code = match ink {
            _ if !self.color => return text.into(),
            Ink::Plain => return text.into(),
            Ink::Bold => "1",
            Ink::Dim => "2",
            Ink::Red => "31",
            Ink::Yellow => "33",
            Ink::Green => "32",
            Ink::Cyan => "36",
        };
        Cow::Owned(format!("\x1b[{code}m{}\x1b[0m", text.into()))
    }

    pub(crate) fn mask(self, text: &str) -> Cow<'_, str> {
        if self.show_secrets { Cow::Borrowed(text) } else { mask_secrets(text) }
    }
}

/// A cluster, narrowed to the machines that the user asked about.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub(crate) cluster: &'a Cluster,
    pub(crate) machines: Option<&'a [MachineId]>,
    pub(crate) style: Style,
}

#[derive(Default, Serialize, Deserialize)]
struct ClusterJson {
    platform: Option<String>,
    version: Option<String>,
    gathered_at: Option<Timestamp>,
}

impl<'a> Report<'a> {
    fn includes(self, id: MachineId) -> bool {
        self.machines.is_none_or(|machines| machines.binary_search(&id).is_ok())
    }

    fn subjects(self) -> impl Iterator<Item = crate::lifecycle::Subject<'a>> {
        self.cluster.history.subjects().filter(move |subject| self.includes(subject.id))
    }

    /// With secrets masked.
    pub(crate) fn findings(self) -> Vec<Finding> {
        let narrowed = |finding: &Finding| match self.machines {
            Some(_) => finding.narrowed(&self.cluster.history, |id| self.includes(id)),
            None => Some(finding.clone()),
        };
        let mut findings: Vec<Finding> = self.cluster.findings().iter().filter_map(narrowed).collect();
        for finding in &mut findings {
            let quotes = finding.evidence.iter_mut().map(|evidence| &mut evidence.message);
            for text in
                quotes.chain(finding.parts.iter_mut().map(|part| &mut part.summary)).chain([&mut finding.summary])
            {
                *text = self.style.mask(text).into_owned();
            }
        }
        findings
    }

    fn cluster_json(self) -> ClusterJson {
        let cluster = self.cluster;
        ClusterJson {
            platform: cluster.platform().map(str::to_owned),
            version: cluster.version().map(str::to_owned),
            gathered_at: Some(cluster.gathered_at()),
        }
    }

    /// `AWS 4.18.2, gathered ...: 5 ready, 1 stalled`.
    fn headline(self) -> String {
        let counts: Vec<String> =
            self.cluster.state_counts().iter().map(|(state, count)| format!("{count} {state}")).collect();
        let counts = if counts.is_empty() { "no machines".to_owned() } else { counts.join(", ") };
        format!("{}, {}: {counts}", self.cluster.describe(), self.cluster.describe_time())
    }
}

fn write_json(out: &mut dyn Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}

/// The part of a path that tells files apart at a glance.
pub(crate) fn short_path(path: &str) -> Cow<'_, str> {
    let parts: Vec<&str> = path.rsplit('/').take(3).collect();
    match parts[..] {
        [file, "logs", container] => Cow::Owned(format!("{container}/{file}")),
        [file, ..] => Cow::Borrowed(file),
        [] => Cow::Borrowed(path),
    }
}
