//! What the two ends of a log say about the whole of it.

use std::collections::BTreeSet;

use super::scan::is_banner;
use super::{Dialect, Envelope, Stamp};
use crate::parse::{after, split_lines};
use crate::time::grammar::date_time;
use crate::time::{Timestamp, Yearless};

pub(crate) const SAMPLE_BYTES: u64 = 64 << 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct Sample {
    pub(crate) has_headers: bool,
    pub(crate) first: Option<Stamp>,
    pub(crate) last: Option<Stamp>,
    pub(crate) first_yearless: Option<Yearless>,
    /// The newest time that comes with its year, a journal's banner included.
    pub(crate) newest_dated: Option<Timestamp>,
    pub(crate) hosts: BTreeSet<String>,
}

impl Sample {
    /// Takes in whole lines; call it for the head, then for the tail.
    pub(crate) fn add(&mut self, bytes: &[u8], dialect: Dialect) {
        for (_, line) in split_lines(bytes) {
            if is_banner(line, dialect) {
                // "end at Tue 2031-03-04 ...": the weekday is four bytes.
                let end = [" end at ", " ends at "].iter().find_map(|words| after(line, words)?.get(4..));
                self.newest_dated =
                    self.newest_dated.max(end.and_then(|end| date_time(end).ok()).map(|(_, time)| time));
                continue;
            }
            let envelope = Envelope::parse(line, dialect);

            self.has_headers |= envelope.has_header;
            self.first = self.first.or(envelope.stamp);
            self.last = envelope.stamp.or(self.last);
            match envelope.stamp {
                Some(Stamp::Dated(time)) => self.newest_dated = self.newest_dated.max(Some(time)),
                Some(Stamp::Yearless(date)) => self.first_yearless = self.first_yearless.or(Some(date)),
                None => {}
            }
            if let Ok(host) = std::str::from_utf8(&line[envelope.host])
                && !host.is_empty()
                && !self.hosts.contains(host)
            {
                self.hosts.insert(host.to_owned());
            }
        }
    }
}
