//! Masking passwords, tokens, pull secrets and private keys.
//!
//! A secret is known by what stands around it, so a message is masked while it is still whole: where it is read, and
//! before anything quotes or cuts it. Text that was not masked is an `Unmasked`, which no output can print.

mod dumps;
mod encoded;
mod forms;
mod named;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub(crate) use dumps::{Surroundings, may_be_of_a_dump};

/// Bytes of a text that are to be hidden. Both ends lie between characters.
type Secret = Range<usize>;

/// What stands in place of a secret.
pub(crate) const MASK: &str = "[masked]";

/// What is done with the secrets in a bundle's text.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Secrets {
    #[default]
    Masked,
    Shown,
}

impl Secrets {
    pub(crate) fn mask<'a>(self, text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        self.mask_with(text.into(), false)
    }

    /// As `mask`, but every line keeps its number.
    #[cfg(feature = "mcp")]
    pub(crate) fn mask_lines(self, text: &str) -> Cow<'_, str> {
        self.mask_with(text.into(), true)
    }

    fn mask_with(self, text: Cow<'_, str>, keeps_lines: bool) -> Cow<'_, str> {
        if self == Self::Shown {
            return text;
        }
        let mut secrets = encoded::secrets_in(&text);
        if secrets.is_empty() {
            return text;
        }
        secrets.sort_unstable_by_key(|secret| secret.start);
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for secret in secrets {
            // Two forms may know one secret, or secrets that touch.
            if secret.start > done || masked.is_empty() {
                masked.push_str(&text[done..secret.start]);
                masked.push_str(MASK);
            }
            for _ in text[done.clamp(secret.start, secret.end)..secret.end].matches('\n').filter(|_| keeps_lines) {
                masked.extend(["\n", MASK]);
            }
            done = done.max(secret.end);
        }
        masked.push_str(&text[done..]);
        Cow::Owned(masked)
    }

    /// Compiles the patterns on an idle core, so that the first message need not wait for them.
    pub(crate) fn prepare(self) {
        if self == Self::Masked {
            rayon::spawn(forms::prepare);
        }
    }

    /// Whether masking the whole of a message could change this first part of it.
    pub(crate) fn may_begin_in(self, opening: &str) -> bool {
        self == Self::Masked && (forms::may_be_in(opening) || encoded::may_be_in(opening))
    }
}

/// Text as the bundle has it, for searching and for the user's own screen.
pub(crate) struct Unmasked<T>(T);

impl<T> Unmasked<T> {
    pub(crate) fn new(text: T) -> Self {
        Self(text)
    }

    /// A test of the source's structure lists the few files that may call this.
    pub(crate) fn expose(self) -> T {
        self.0
    }
}
