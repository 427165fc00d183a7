//! What the messages of one group have in common.

use crate::text::{MASK, Slot, Slots, Varies, lossy};

const WILDCARD: &str = "<*>";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Piece {
    Word(String),
    /// `value` is `None` once two messages differ in it.
    Value {
        key: String,
        value: Option<String>,
    },
}

impl Piece {
    /// What it adds to a shape.
    pub(super) fn fixed_part(&self) -> (&str, bool) {
        match self {
            Self::Word(word) => (word, true),
            Self::Value { key, .. } => (key, false),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Template {
    pub(super) pieces: Vec<Piece>,
    /// The messages go on past the last piece.
    pub(super) is_cut: bool,
}

impl Template {
    pub(super) fn of(message: &[u8], slots: &Slots) -> Self {
        let text = |from: usize, to: usize| lossy(&message[from..to]).into_owned();
        let piece = |slot: &Slot| match slot.varies {
            Varies::Never => Piece::Word(text(slot.start, slot.end)),
            varies => Piece::Value {
                key: text(slot.start, slot.value),
                value: (varies == Varies::Maybe).then(|| text(slot.value, slot.end)),
            },
        };
        Self { pieces: slots.list.iter().map(piece).collect(), is_cut: slots.is_cut }
    }

    /// Makes one of each run of values, as `Slots` does.
    pub(super) fn collapse(&mut self) {
        self.pieces.dedup_by(|next, last| match (&*next, last) {
            (Piece::Value { key, .. }, Piece::Value { value, .. }) if key.is_empty() => {
                *value = None;
                true
            }
            _ => false,
        });
    }

    pub(super) fn fixed_parts(&self) -> Vec<(&str, bool)> {
        self.pieces.iter().map(Piece::fixed_part).collect()
    }

    /// Makes it fit the other's messages too.
    pub(super) fn widen(&mut self, other: &Self) {
        self.is_cut |= other.is_cut;
        for (own, other) in self.pieces.iter_mut().zip(&other.pieces).filter(|(own, other)| own != other) {
            let key = match (&*own, other) {
                (Piece::Value { key, .. }, Piece::Value { key: other, .. }) if key == other => key.clone(),
                _ => String::new(),
            };
            *own = Piece::Value { key, value: None };
        }
    }

    pub(super) fn text(&self) -> String {
        let mut words: Vec<String> = Vec::new();
        for piece in &self.pieces {
            words.push(match piece {
                Piece::Word(word) => word.clone(),
                Piece::Value { key, value } => format!("{key}{}", value.as_deref().unwrap_or(WILDCARD)),
            });
        }
        if self.is_cut && words.last().is_none_or(|last| !last.ends_with(WILDCARD)) {
            words.push(WILDCARD.to_owned());
        }
        words.join(" ")
    }

    /// Matches its messages, and perhaps a few others.
    pub(super) fn regex(&self) -> String {
        let mut regex = "^".to_owned();
        for piece in &self.pieces {
            let (fixed, is_word) = piece.fixed_part();
            // A search sees what was masked.
            let fixed = regex::escape(fixed).replace(&regex::escape(MASK), ".*");
            regex += &format!(r"\s*{fixed}{}", if is_word { "" } else { ".*" });
        }
        regex
    }
}
