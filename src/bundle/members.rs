//! Taking the wanted members of one archive.

use std::io::{self, Read};

use super::archive::MemberSink;
use super::candidate::Collected;
use super::collect::Collector;
use super::layout::{self, Placement};
use super::origin::Origin;
use super::spool::Refusal;
use crate::error::Error;
use crate::model::Problem;

pub(super) struct Members<'a> {
    pub(super) collector: &'a Collector<'a>,
    pub(super) archive: &'a [String],
    pub(super) depth: u64,
    pub(super) found: Collected,
}

impl MemberSink for Members<'_> {
    fn lose(&mut self, path: &str, reason: &str) {
        self.found.problems.push(Problem::new(path, None, reason));
        self.found.truncated = true;
    }

    fn link(&mut self, path: &str) {
        let parts: Vec<&str> = path.split('/').collect();
        if matches!(layout::place(&parts), Placement::Read { .. }) {
            self.found.problems.push(Problem::new(path, None, "links in an archive are not followed"));
        }
    }

    fn keep(&mut self, path: &str, content: &mut dyn Read) -> io::Result<Option<u64>> {
        let refusal = |error: Error| Refusal::raise(error.to_string());
        if path.ends_with(['/', '\\']) {
            return Ok(None);
        }
        if path.starts_with(['/', '\\']) || path.split(['/', '\\']).any(|part| part == "..") {
            let reason = "an archive member with an absolute path or '..' is not read";
            self.found.problems.push(Problem::new(path, None, reason));
            return Ok(None);
        }
        let own = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        let parts: Vec<String> = self.archive.iter().cloned().chain(own.map(str::to_owned)).collect();
        let Some(wanted) = self.collector.wanted(&parts, &mut self.found).map_err(refusal)? else { return Ok(None) };
        let spooled = self.collector.spool.store(content)?;
        let len = spooled.extent.len();
        let inside = self.collector.take(wanted, parts, Origin::Spooled(spooled.extent), self.depth + 1);
        self.found = std::mem::take(&mut self.found).merge(inside.map_err(refusal)?);
        spooled.damage.map_or(Ok(Some(len)), Err)
    }
}
