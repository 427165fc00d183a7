//! Finding identities in text, at token boundaries.
//!
//! Thousands of identities begin in only a few ways (`ip-10-`, `csr-`, the
//! cluster's name). A SIMD search finds those few openings, and a hash lookup
//! settles what stands there, so speed hardly depends on the number of machines.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, packed};

use super::claims::Claims;
use super::roster::Roster;
use crate::model::{Link, MachineId};
use crate::text::searcher;
use crate::time::Timestamp;
use crate::vocab::Via;

/// The most openings that the vectorised search handles well, and the most that it handles at all.
const FEW_OPENINGS: usize = 24;
const MOST_OPENINGS: usize = 64;
/// Names are grouped by this many of their first bytes, or by one fewer.
const GROUPED_BY: usize = 4;
const LONGEST_OPENING: usize = 8;
/// A name this long is still itself after a hyphen, as in `etcd-<node>`.
const DISTINCTIVE: usize = 16;
/// Things that are named after their machine.
const SUFFIXES: [&[u8]; 4] = [b"-nic", b"-publicip", b"-debug", b"-osdisk"];
/// An address with this port is the Machine Config Server's own, whose log is not about the host that it runs on.
const SERVER_PORTS: [&[u8]; 2] = [b":22623", b"]:22623"];

pub(crate) struct IdentityFinder<'a> {
    roster: &'a Roster,
    openings: Option<Openings>,
    /// Whether any identity has this length.
    has_length: Vec<bool>,
}

/// The automaton would choose the vectorised search too, but on one short line its choosing takes half the time.
enum Openings {
    Few(packed::Searcher),
    Many(AhoCorasick),
}

impl Openings {
    fn new(openings: &[&[u8]]) -> Option<Self> {
        packed::Searcher::new(openings).map(Self::Few).or_else(|| searcher(openings).map(Self::Many))
    }

    #[inline]
    fn first_in(&self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Few(searcher) => searcher.find(text).map(|hit| hit.start()),
            Self::Many(searcher) => searcher.find(text).map(|hit| hit.start()),
        }
    }
}

/// A known name at the start of some text.
struct Hit<'a> {
    len: usize,
    claims: &'a Claims,
}

impl<'a> IdentityFinder<'a> {
    pub(crate) fn new(roster: &'a Roster) -> Self {
        Self::of(roster, |claim| claim.via != Via::Request)
    }

    /// Request ids are many, and only lifecycle entries share them.
    pub(crate) fn with_request_ids(roster: &'a Roster) -> Self {
        Self::of(roster, |_| true)
    }

    fn of(roster: &'a Roster, is_wanted: fn(&Link) -> bool) -> Self {
        let wanted = roster.aliases.iter().filter(|(_, claims)| claims.links().iter().any(is_wanted));
        let names: Vec<&[u8]> = wanted.map(|(name, _)| &**name).collect();
        let mut has_length = vec![false; names.iter().map(|name| name.len()).max().unwrap_or(0) + 1];
        for name in &names {
            has_length[name.len()] = true;
        }
        Self { roster, openings: Openings::new(&openings(&names)), has_length }
    }

    /// Adds a link for each identity in `text`.
    #[inline]
    pub(crate) fn find(&self, text: &[u8], time: Timestamp, links: &mut Vec<Link>) {
        let Some(openings) = &self.openings else { return };
        let mut at = 0;
        while let Some(opening) = openings.first_in(&text[at..]) {
            let start = at + opening;
            let Some(hit) = self.identity_at(text, start) else {
                at = start + 1;
                continue;
            };
            at = start + hit.len;
            let is_server = || SERVER_PORTS.iter().any(|port| text[at..].starts_with(port));
            match hit.claims.holder(&self.roster.machines, time) {
                Some(link) if link.via == Via::Address && is_server() => {}
                Some(link) => links.push(link),
                None => links.extend(hit.claims.links().iter().filter(|claim| claim.via == Via::Timing)),
            }
        }
    }

    /// The longest identity that starts at `start`.
    fn identity_at(&self, text: &[u8], start: usize) -> Option<Hit<'a>> {
        let (before, rest) = text.split_at(start);
        // A letter before it can be the tail of an escape, as in `\nname` or `%3Dname`.
        let is_escaped = matches!(before, [.., b'\\', b'n' | b't'] | [.., b'%', b'0'..=b'9', _]);
        if before.last().is_some_and(u8::is_ascii_alphanumeric) && !is_escaped {
            return None;
        }
        let is_in_name = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'.' | b':' | b'_' | b'/');
        let longest = rest.iter().take(self.has_length.len() - 1).take_while(is_in_name).count();
        for len in (1..=longest).rev() {
            if !self.has_length[len] || rest.get(len).is_some_and(u8::is_ascii_alphanumeric) {
                continue;
            }
            let (name, after) = rest.split_at(len);
            let Some(claims) = self.roster.aliases.get(name) else { continue };
            let stands_alone = match claims.links().first()?.via {
                Via::Address => is_whole_address(before, name, after),
                _ => is_whole_name(before, name, after),
            };
            if stands_alone {
                return Some(Hit { len, claims });
            }
        }
        None
    }
}

/// The longest common prefixes of `names`, grouped as finely as keeps them few.
fn openings<'n>(names: &[&'n [u8]]) -> Vec<&'n [u8]> {
    let fine = common_prefixes(names, GROUPED_BY);
    if fine.len() <= FEW_OPENINGS {
        return fine;
    }
    let coarse = common_prefixes(names, GROUPED_BY - 1);
    if coarse.len() <= MOST_OPENINGS { coarse } else { common_prefixes(names, LONGEST_OPENING) }
}

/// One for each group of names that agree in their first `grouped_by` bytes.
fn common_prefixes<'n>(names: &[&'n [u8]], grouped_by: usize) -> Vec<&'n [u8]> {
    let mut groups: BTreeMap<&[u8], &'n [u8]> = BTreeMap::new();
    for name in names {
        let common = groups.entry(&name[..grouped_by.min(name.len())]).or_insert(name);
        let shared = common.iter().zip(*name).take(LONGEST_OPENING).take_while(|(a, b)| a == b).count();
        *common = &common[..shared];
    }
    groups.into_values().collect()
}

fn is_whole_name(before: &[u8], name: &[u8], after: &[u8]) -> bool {
    let goes_on = matches!(after, [b'-', next, ..] if next.is_ascii_alphanumeric())
        && !SUFFIXES.iter().any(|suffix| after.starts_with(suffix));
    let ends_another =
        matches!(before, [.., previous, b'-'] if previous.is_ascii_alphanumeric()) && name.len() < DISTINCTIVE;
    !goes_on && !ends_another
}

fn is_whole_address(before: &[u8], address: &[u8], after: &[u8]) -> bool {
    let is_v6 = address.contains(&b':');
    let joins_a_part = |joint: u8, part: u8| {
        if is_v6 {
            joint == b':' && (part.is_ascii_hexdigit() || part == b':')
        } else {
            joint == b'.' && part.is_ascii_digit()
        }
    };
    !matches!(*before, [.., part, joint] if joins_a_part(joint, part))
        && !matches!(*after, [joint, part, ..] if joins_a_part(joint, part))
}

/// The last bytes before any domain. All machines' names begin alike, which would stall a search at each.
fn telling_end<'n>(name: &'n [u8], claims: &[Link]) -> &'n [u8] {
    let is_host = claims.iter().all(|claim| claim.via != Via::Address);
    let end = match memchr::memchr(b'.', name) {
        Some(dot) if is_host && dot > 0 => dot,
        _ => name.len(),
    };
    &name[end.saturating_sub(LONGEST_OPENING)..end]
}

impl Roster {
    /// Finds every place where one of `machines` could be named, and more.
    pub(crate) fn needles_for(&self, machines: &[MachineId]) -> Option<AhoCorasick> {
        let mut needles = BTreeSet::new();
        for (name, claims) in self.aliases.iter().chain(&self.short_names) {
            if claims.links().iter().any(|claim| machines.contains(&claim.machine)) {
                needles.insert(telling_end(name, claims.links()));
            }
        }
        searcher(needles)
    }
}
