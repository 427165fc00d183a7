//! Text on its way to a person.

mod clean;
mod columns;
mod hash;
mod lines;
mod search;
mod secrets;
mod shape;
mod wording;

pub(crate) use clean::{ESCAPE, clean, clean_bytes, colour_code_len, is_elision, lossy, one_line};
pub(crate) use columns::{clip, clip_start, fit, skip_columns, wrap};
pub(crate) use hash::fnv;
pub(crate) use lines::{after, count_newlines, line_start, split_lines};
pub(crate) use search::{Needles, Phrases, Word, required_words, searcher};
pub(crate) use secrets::{MASK, Secrets, Surroundings, Unmasked, may_be_of_a_dump};
pub(crate) use shape::{Shape, Slot, Slots, Varies, Wording};
pub(crate) use wording::{
    byte_size, capitalised, count, first_sentence, for_count, list_all, list_some, list_some_of, shell_quote,
};
