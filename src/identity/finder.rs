//! Finding identities in text, at token boundaries.
//!
//! Thousands of identities begin in only a few ways (`ip-10-`, `csr-`, the
//! cluster's name). A SIMD search finds those few openings, and a hash lookup
//! settles what stands there, so speed hardly depends on the number of machines.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::AhoCorasick;

use super::Roster;
use crate::model::{Link, MachineId};
use crate::text::searcher;
use crate::time::Timestamp;
use crate::vocab::Via;

/// The most openings that the vectorised search handles well.
const FEW_OPENINGS: usize = 24;
const LONGEST_OPENING: usize = 8;
/// A name this long is still itself after a hyphen, as in `etcd-<node>`.
const DISTINCTIVE: usize = 16;
/// Things that are named after their machine.
const SUFFIXES: [&[u8]; 4] = [b"-nic", b"-publicip", b"-debug", b"-osdisk"];

pub(crate) struct IdentityFinder<'a> {
    roster: &'a Roster,
    openings: Option<AhoCorasick>,
    /// Whether any identity has this length.
    lengths: Vec<bool>,
}

/// The longest common prefixes of `names`, grouped as finely as keeps them few.
fn openings<'n>(names: &[&'n [u8]]) -> Vec<&'n [u8]> {
    let grouped = |len: usize| {
        let mut groups: BTreeMap<&[u8], &'n [u8]> = BTreeMap::new();
        for name in names {
            let common = groups.entry(&name[..len.min(name.len())]).or_insert(name);
            *common = &common[..common.iter().zip(*name).take(LONGEST_OPENING).take_while(|(a, b)| a == b).count()];
        }
        groups.into_values().collect::<Vec<_>>()
    };
    [4, 3]
        .into_iter()
        .map(grouped)
        .find(|groups| groups.len() <= FEW_OPENINGS)
        .unwrap_or_else(|| grouped(if grouped(3).len() <= 64 { 3 } else { LONGEST_OPENING }))
}

impl<'a> IdentityFinder<'a> {
    pub(crate) fn new(roster: &'a Roster) -> Self {
        Self::of(roster, false)
    }

    /// Request ids are many, and only lifecycle entries share them.
    pub(crate) fn with_request_ids(roster: &'a Roster) -> Self {
        Self::of(roster, true)
    }

    fn of(roster: &'a Roster, requests: bool) -> Self {
        let wanted = roster
            .aliases
            .iter()
            .filter(|(_, claims)| claims.iter().any(|claim| requests || claim.via != Via::Request));
        let names: Vec<&[u8]> = wanted.map(|(name, _)| &**name).collect();
        let mut lengths = vec![false; names.iter().map(|name| name.len() + 1).max().unwrap_or(0)];
        names.iter().for_each(|name| lengths[name.len()] = true);
        Self { roster, openings: searcher(openings(&names)), lengths }
    }

    /// Adds a link for each identity in `text`.
    #[inline]
    pub(crate) fn find(&self, text: &[u8], time: Timestamp, links: &mut Vec<Link>) {
        let Some(openings) = &self.openings else { return };
        let mut at = 0;
        while let Some(hit) = openings.find(&text[at..]) {
            let start = at + hit.start();
            at = start + 1;
            let Some((len, claims)) = self.identity_at(text, start) else { continue };
            at = start + len;
            match self.roster.holder(claims, time) {
                // That is the server's own address, and its log is not about the host it runs on.
                Some(link)
                    if link.via == Via::Address
                        && [&b":22623"[..], b"]:22623"].iter().any(|port| text[at..].starts_with(port)) => {}
                Some(link) => links.push(link),
                None => links.extend(claims.iter().filter(|claim| claim.via == Via::Timing)),
            }
        }
    }

    fn identity_at(&self, text: &[u8], start: usize) -> Option<(usize, &'a [Link])> {
        let (before, rest) = text.split_at(start);
        // A letter before it can be the tail of an escape, as in `\nname` or `%3Dname`.
        let escaped = matches!(before, [.., b'\\', b'n' | b't'] | [.., b'%', b'0'..=b'9', _]);
        if before.last().is_some_and(u8::is_ascii_alphanumeric) && !escaped {
            return None;
        }
        let run = rest
            .iter()
            .take(self.lengths.len() - 1)
            .take_while(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'.' | b':' | b'_'))
            .count();
        (1..=run)
            .rev()
            .filter(|&len| self.lengths[len] && rest.get(len).is_none_or(|b| !b.is_ascii_alphanumeric()))
            .find_map(|len| {
                let claims = self.roster.aliases.get(&rest[..len])?;
                stands_alone(before, &rest[..len], &rest[len..], claims.first()?.via).then_some((len, &claims[..]))
            })
    }
}

fn stands_alone(before: &[u8], name: &[u8], after: &[u8], via: Via) -> bool {
    if via != Via::Address {
        let longer = matches!(after, [b'-', next, ..] if next.is_ascii_alphanumeric())
            && !SUFFIXES.iter().any(|suffix| after.starts_with(suffix));
        let tail_of_another =
            matches!(before, [.., previous, b'-'] if previous.is_ascii_alphanumeric()) && name.len() < DISTINCTIVE;
        return !longer && !tail_of_another;
    }
    let joint = if name.contains(&b':') { b':' } else { b'.' };
    let is_part = |b: &u8| if joint == b':' { b.is_ascii_hexdigit() || *b == b':' } else { b.is_ascii_digit() };
    !matches!(before, [.., part, j] if *j == joint && is_part(part))
        && !matches!(after, [j, part, ..] if *j == joint && is_part(part))
}

/// The last bytes before any domain. All machines' names begin alike, which would stall a search at each.
fn telling_end<'n>(name: &'n [u8], claims: &[Link]) -> &'n [u8] {
    let is_host = claims.iter().all(|claim| claim.via != Via::Address);
    let end = memchr::memchr(b'.', name).filter(|&dot| is_host && dot > 0).unwrap_or(name.len());
    &name[end.saturating_sub(LONGEST_OPENING)..end]
}

impl Roster {
    /// Finds every place where one of `machines` could be named, and more.
    pub(crate) fn needles_for(&self, machines: &[MachineId]) -> Option<AhoCorasick> {
        let theirs = self
            .aliases
            .iter()
            .chain(&self.short_names)
            .filter(|(_, claims)| claims.iter().any(|claim| machines.contains(&claim.machine)));
        let tails: BTreeSet<&[u8]> = theirs.map(|(name, claims)| telling_end(name, claims)).collect();
        searcher(tails)
    }
}
