//! The notes in a recording of a live cluster, one a line. They say what is not in it.
//!
//! Users keep recordings, so this format only ever gains.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Composed;
use super::health::Troubles;
use crate::text::split_lines;
use crate::time::Timestamp;
use crate::vocab::Source;

pub(crate) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(tag = "note", rename_all = "kebab-case")]
pub(crate) enum Note {
    Began {
        version: u32,
    },
    /// A kind, a log or a journal could not be read.
    Missing {
        source: String,
        reason: String,
    },
    /// It could be, after all.
    Resumed {
        source: String,
    },
    /// What happened just before may not have been recorded.
    Gap {
        time: Timestamp,
        message: String,
    },
}

/// An entry for each gap, and each source that is still missing with the reason.
pub(crate) fn notes(bytes: &[u8]) -> Result<(Troubles, BTreeMap<String, String>), String> {
    let (mut gaps, mut missing) = (Vec::new(), BTreeMap::new());
    for (number, (offset, line)) in (1..).zip(split_lines(bytes)).filter(|(_, (_, line))| !line.trim_ascii().is_empty())
    {
        match serde_json::from_slice(line) {
            Ok(Note::Began { version }) if version > VERSION => {
                return Err(format!("the recording has version {version}, which needs a later machline"));
            }
            Ok(Note::Began { .. }) => {}
            Ok(Note::Missing { source, reason }) => drop(missing.insert(source, reason)),
            Ok(Note::Resumed { source }) => drop(missing.remove(&source)),
            Ok(Note::Gap { time, message }) => {
                let mut gap = Composed::new(time, Source::Object, "recording", &format!("Gap: {message}"));
                gap.subjects = Some("".into());
                gaps.push((offset..offset + line.len(), gap));
            }
            Err(_) => drop(missing.insert(format!("line {number}"), "it is damaged".to_owned())),
        }
    }
    Ok((gaps, missing))
}
