//! Joining shapes that differ only in a word that turns out to be a value, such as a user's name.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::template::{Piece, Template};
use crate::rules::{Phrase, has_error_word};
use crate::text::Shape;

/// With this many different words in one place, and all else the same, that place holds a value.
const FEWEST_VARIANTS: usize = 3;
/// A first word is usually the verb, and a short message has little else to go by.
const FEWEST_DOUBTFUL_VARIANTS: usize = 6;
const MANY_VARIANTS: usize = 12;
/// Long messages that start with this many of the same pieces are of one kind.
const TELLING_OPENING: usize = 6;
/// So many words must be left to say what the message is.
const FEWEST_WORDS: usize = 2;
const ENOUGH_WORDS: usize = 3;
/// A second round joins what the first made alike.
const ROUNDS: usize = 2;

pub(super) struct Group {
    pub(super) template: Template,
    pub(super) shapes: Vec<Shape>,
}

impl Group {
    fn absorb(&mut self, other: Self) {
        self.template.widen(&other.template);
        self.shapes.extend(other.shapes);
    }
}

pub(super) fn join(mut groups: Vec<Group>) -> Vec<Group> {
    groups.sort_unstable_by(|a, b| a.shapes.cmp(&b.shapes));
    for _ in 0..ROUNDS {
        groups = join_longer_values(join_by_opening(join_of_one_length(groups)));
    }
    groups
}

fn join_of_one_length(groups: Vec<Group>) -> Vec<Group> {
    let mut by_length: BTreeMap<usize, Vec<Group>> = BTreeMap::new();
    for group in groups {
        by_length.entry(group.template.pieces.len()).or_default().push(group);
    }
    let join_each_place = |(length, groups): (usize, Vec<Group>)| (0..length).rev().fold(groups, join_at);
    by_length.into_par_iter().flat_map_iter(join_each_place).collect()
}

/// Joins the groups that have become the same, and long messages that agree as far as the shorter was read.
fn join_by_opening(mut groups: Vec<Group>) -> Vec<Group> {
    groups.iter_mut().for_each(|group| group.template.collapse());
    groups.sort_by(|a, b| {
        a.template.pieces.iter().map(Piece::fixed_part).cmp(b.template.pieces.iter().map(Piece::fixed_part))
    });
    let mut joined: Vec<Group> = Vec::new();
    for group in groups {
        let opens_it = |last: &&mut Group| {
            let (opening, own) = (last.template.fixed_parts(), group.template.fixed_parts());
            own == opening || (last.template.is_cut && opening.len() >= TELLING_OPENING && own.starts_with(&opening))
        };
        match joined.last_mut().filter(opens_it) {
            Some(last) => last.absorb(group),
            None => joined.push(group),
        }
    }
    joined
}

/// A value may have several words, of which one looks like any other: `for <*>` takes in `for service <*>`.
fn join_longer_values(mut groups: Vec<Group>) -> Vec<Group> {
    groups.sort_by_key(|group| group.template.pieces.len());
    let mut joined: Vec<Group> = Vec::new();
    let mut known: FxHashMap<u64, usize> = FxHashMap::default();
    for group in groups {
        let shorter = |place| {
            let mut template = without_word(&group.template, place)?;
            template.collapse();
            Some((*known.get(&FxBuildHasher.hash_one(template.fixed_parts()))?, template))
        };
        if let Some((index, template)) = (1..group.template.pieces.len()).find_map(shorter) {
            joined[index].absorb(Group { template, ..group });
        } else {
            known.insert(FxBuildHasher.hash_one(group.template.fixed_parts()), joined.len());
            joined.push(group);
        }
    }
    joined
}

/// With a value in place of the word at `place`, if that stands beside one and could be part of it.
fn without_word(template: &Template, place: usize) -> Option<Template> {
    let is_value = |at: usize| template.pieces.get(at).is_some_and(|piece| piece.fixed_part() == ("", false));
    let Piece::Word(word) = &template.pieces[place] else { return None };
    if is_telling(word) || !(is_value(place - 1) || is_value(place + 1)) || words_beside(template, place) < ENOUGH_WORDS
    {
        return None;
    }
    let mut template = template.clone();
    template.pieces[place] = Piece::Value { key: String::new(), value: None };
    Some(template)
}

/// That something failed, or did not happen, is the very thing to tell a message by.
fn is_telling(word: &str) -> bool {
    has_error_word(word.as_bytes()) || Phrase::Negation.words().any(|negation| negation.eq_ignore_ascii_case(word))
}

fn words_beside(template: &Template, place: usize) -> usize {
    let has_letters = |piece: &Piece| piece.fixed_part().0.bytes().any(|byte| byte.is_ascii_alphabetic());
    template.pieces.iter().enumerate().filter(|&(at, piece)| at != place && has_letters(piece)).count()
}

fn join_at(groups: Vec<Group>, place: usize) -> Vec<Group> {
    let mut alike: BTreeMap<u64, Vec<Group>> = BTreeMap::new();
    let mut kept = Vec::new();
    for group in groups {
        let pieces = &group.template.pieces;
        if matches!(&pieces[place], Piece::Word(word) if is_telling(word)) {
            kept.push(group);
            continue;
        }
        let others = pieces.iter().enumerate().filter(|&(at, _)| at != place).map(|(_, piece)| piece.fixed_part());
        alike.entry(FxBuildHasher.hash_one(others.collect::<Vec<_>>())).or_default().push(group);
    }
    for mut variants in alike.into_values() {
        if !holds_a_value(&variants, place) {
            kept.append(&mut variants);
        } else if let Some(mut all) = variants.pop() {
            for variant in variants {
                all.absorb(variant);
            }
            kept.push(all);
        }
    }
    kept
}

fn holds_a_value(variants: &[Group], place: usize) -> bool {
    let [first, _, ..] = variants else { return false };
    let words = words_beside(&first.template, place);
    let pieces = || variants.iter().map(|variant| &variant.template.pieces[place]);
    // One message has a plain value there, such as a name with a digit in it.
    let is_value_somewhere = pieces().any(|piece| piece.fixed_part() == ("", false));
    // `GET:` or `ConfigMap` is a name from the program, and no word of a sentence.
    let are_names = pieces().all(|piece| piece.fixed_part().0.bytes().skip(1).any(|byte| byte.is_ascii_uppercase()));
    let needed = match place {
        0 => FEWEST_DOUBTFUL_VARIANTS,
        _ if is_value_somewhere || (are_names && words >= ENOUGH_WORDS) => 0,
        _ if words < ENOUGH_WORDS => FEWEST_DOUBTFUL_VARIANTS,
        _ => FEWEST_VARIANTS,
    };
    (words >= FEWEST_WORDS && variants.len() >= needed) || (words > 0 && variants.len() >= MANY_VARIANTS)
}
