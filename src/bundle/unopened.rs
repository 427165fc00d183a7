//! A count of the files that were never opened, by reason.

use std::collections::BTreeMap;

use super::layout::Skip;
use crate::text::one_line;

/// An example is shown with this many parts of its path.
const PARTS_SHOWN: usize = 4;

#[derive(Default)]
pub(crate) struct Unopened(BTreeMap<Skip, UnopenedGroup>);

pub(crate) struct UnopenedGroup {
    pub(crate) files: usize,
    /// The first by name, so that it does not depend on the order of the walk.
    pub(crate) example: String,
}

impl Unopened {
    pub(super) fn add(&mut self, why: Skip, parts: &[String]) {
        let example = one_line(&parts[parts.len().saturating_sub(PARTS_SHOWN)..].join("/"));
        self.add_group(why, UnopenedGroup { files: 1, example });
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (why, group) in other.0 {
            self.add_group(why, group);
        }
    }

    fn add_group(&mut self, why: Skip, group: UnopenedGroup) {
        let Some(own) = self.0.get_mut(&why) else {
            self.0.insert(why, group);
            return;
        };
        own.files += group.files;
        if group.example < own.example {
            own.example = group.example;
        }
    }

    pub(crate) fn groups(&self) -> impl Iterator<Item = (Skip, &UnopenedGroup)> {
        self.0.iter().map(|(&why, group)| (why, group))
    }
}
