//! The indented `Key:  value` lines of `oc describe`, and the object that they stand for.

use super::tree::Tree;

/// Nothing that is read lies deeper, and each level costs a stack frame.
const DEEPEST: usize = 12;
/// A description does not mark where a list's items start, or that it is a list at all.
const LISTS: [&str; 7] = ["conditions", "addresses", "ownerReferences", "nics", "preDrain", "preTerminate", "history"];
/// Their keys are printed as they are.
const MAPS: [&str; 2] = ["Labels", "Annotations"];

pub(super) struct Line {
    pub(super) number: u32,
    pub(super) indent: usize,
    pub(super) text: String,
}

/// A line, with those below it that are indented further.
pub(super) struct Section<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a str,
    pub(super) line: u32,
    pub(super) below: &'a [Line],
}

/// `Key: value`, where the key is a few capitalised words.
pub(super) fn key_and_value(text: &str) -> Option<(&str, &str)> {
    let (key, value) = text.split_once(':')?;
    let is_key = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.split(' ').count() <= "Last Node Volume Detach Time".split(' ').count()
        && key.chars().all(|c| c.is_ascii_alphanumeric() || " -./".contains(c));
    (is_key && (value.is_empty() || value.starts_with(char::is_whitespace))).then(|| (key, value.trim()))
}

pub(super) fn sections(mut lines: &[Line]) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    while let Some((first, rest)) = lines.split_first() {
        let (below, later) = rest.split_at(rest.iter().take_while(|line| line.indent > first.indent).count());
        if let Some((key, value)) = key_and_value(&first.text) {
            sections.push(Section { key, value, line: first.number, below });
        }
        lines = later;
    }
    sections
}

impl<'a> Section<'a> {
    /// Its value and the lines below, each with its number.
    pub(super) fn values(&self) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
        [(self.line, self.value)].into_iter().chain(self.below.iter().map(|line| (line.number, &*line.text)))
    }

    /// `Labels` has `key=value`, and `Annotations` has `key: value`, with a long value on the next line.
    pub(super) fn add_as_map(&self, object: &mut Tree) -> bool {
        if !MAPS.contains(&self.key) {
            return false;
        }
        let mut pairs: Vec<(String, Tree)> = Vec::new();
        for (line, text) in self.values() {
            let pair = if self.key == "Labels" { text.split_once('=') } else { text.split_once(':') };
            match (pair.filter(|(key, _)| key.contains('/') && !key.contains([' ', '"'])), pairs.last_mut()) {
                (Some((key, value)), _) => pairs.push((key.to_owned(), Tree::text(value.trim(), line))),
                (None, Some((_, Tree::Text { text: value, .. }))) if self.key != "Labels" => *value += text,
                _ => {}
            }
        }
        *object.at("metadata").field(&self.key.to_lowercase()) = Tree::Map(pairs);
        true
    }

    pub(super) fn tree(&self, depth: usize) -> Tree {
        if !self.value.is_empty() || self.below.is_empty() || depth > DEEPEST {
            let lines: Vec<&str> = self.values().map(|(_, text)| text).collect();
            let text = if self.value == "<nil>" { String::new() } else { lines.join("\n") };
            return Tree::text(text.trim(), self.line);
        }
        let mut items: Vec<Vec<(String, Tree)>> = vec![Vec::new()];
        let is_list = LISTS.contains(&camel_case(self.key).as_str());
        for section in sections(self.below) {
            let key = camel_case(section.key);
            // An item's keys are printed in order, so one that goes back starts the next.
            if is_list && items.last().and_then(|item| item.last()).is_some_and(|(last, _)| *last >= key) {
                items.push(Vec::new());
            }
            items.last_mut().into_iter().for_each(|item| item.push((key.clone(), section.tree(depth + 1))));
        }
        if is_list { Tree::List(items.into_iter().map(Tree::Map).collect()) } else { Tree::Map(items.concat()) }
    }
}

/// `Provider ID` is `providerID`, and `API Version` is `apiVersion`.
pub(super) fn camel_case(key: &str) -> String {
    match key.split_once(' ') {
        Some((first, rest)) => first.to_lowercase() + &rest.replace(' ', ""),
        None if key.contains(char::is_lowercase) && key.starts_with(char::is_lowercase) => key.to_owned(),
        None => key.to_lowercase(),
    }
}
