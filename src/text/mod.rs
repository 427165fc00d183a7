//! Text on its way to a person.

mod clean;
mod columns;
mod elision;
mod hash;
mod required;
mod search;
mod secrets;
mod shape;
mod template;
mod wording;

pub(crate) use clean::{ESCAPE, clean, clean_bytes, colour_code_len, lossy, one_line};
pub(crate) use columns::{clip, clip_start, fit, skip_columns, wrap};
pub(crate) use elision::is_elision;
pub(crate) use hash::fnv;
pub(crate) use required::{Word, required_words};
pub(crate) use search::{Needles, searcher};
pub(crate) use secrets::{MASK, Secrets, Surroundings, Unmasked, may_be_of_a_dump};
pub(crate) use shape::{Shape, Slot, Slots, Varies};
pub(crate) use template::template;
pub(crate) use wording::{byte_size, count, for_count, list_all, list_some, list_some_of, shell_quote};
