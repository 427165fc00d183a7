//! What makes two messages the same: cutting one into the words that stay and the values that vary.

use std::hash::Hasher;

use rustc_hash::FxHasher;

/// What comes later seldom tells two messages apart, and costs time.
const BYTES_COMPARED: usize = 320;
const MOST_SLOTS: usize = 40;
const CALENDAR: [&[u8; 3]; 19] = [
    b"Mon", b"Tue", b"Wed", b"Thu", b"Fri", b"Sat", b"Sun", b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul",
    b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
];

/// The same for messages that have the same words, and values in the same places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Shape(pub(crate) u64);

/// The same for the repeats of one message: they have one shape and the same names, and differ only in numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Wording(pub(crate) u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Varies {
    Never,
    /// A name or a path, which may well be the same in every message of a shape.
    Maybe,
    /// It has a digit: a count, a time, an address or an id.
    Surely,
}

/// A word, or a run of values with the key in front of the first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) start: usize,
    /// Where the key ends. For a word that is `end`.
    pub(crate) value: usize,
    pub(crate) end: usize,
    pub(crate) varies: Varies,
}

/// Reused from message to message.
#[derive(Default)]
pub(crate) struct Slots {
    pub(crate) list: Vec<Slot>,
    /// The message goes on past the last slot.
    pub(crate) is_cut: bool,
}

const DIGIT: u8 = 1;
/// Joins the parts of a name or a path.
const JOINT: u8 = 2;
const KEY_END: u8 = 4;
const SPACE: u8 = 8;
const COMMA: u8 = 16;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' => DIGIT,
            b'-' | b'/' | b'.' | b'@' | b'\\' => JOINT,
            b'=' | b':' | b'(' | b'[' => KEY_END,
            b' ' | b'\t' => SPACE,
            b',' => COMMA,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

impl Slots {
    pub(crate) fn cut(&mut self, message: &[u8]) {
        self.list.clear();
        let head = &message[..message.len().min(BYTES_COMPARED)];
        let line = &head[..memchr::memchr(b'\n', head).unwrap_or(head.len())];
        self.is_cut = line.len() == BYTES_COMPARED;
        let mut at = 0;
        while at < line.len() {
            let (start, mut seen) = (at, 0);
            while let Some(&byte) = line.get(at) {
                let class = CLASSES[usize::from(byte)];
                at += 1;
                // JSON has no spaces between its fields.
                if class == SPACE || (class == COMMA && line.get(at) == Some(&b'"')) {
                    break;
                }
                seen |= class;
            }
            let end = start + line[start..at].trim_ascii_end().len();
            // Where the cut falls depends on the lengths of the values, so the words before it cannot count either.
            if self.list.len() == MOST_SLOTS || (self.is_cut && at == line.len() && !self.list.is_empty()) {
                self.is_cut = true;
                return;
            }
            if end > start {
                self.push(slot(line, start, end, seen, self.list.is_empty()));
            }
        }
    }

    /// A list has any number of values, so a run of them is one slot.
    fn push(&mut self, slot: Slot) {
        match self.list.last_mut() {
            Some(last) if last.varies != Varies::Never && slot.varies != Varies::Never && slot.value == slot.start => {
                (last.end, last.varies) = (slot.end, last.varies.max(slot.varies));
            }
            _ => self.list.push(slot),
        }
    }

    pub(crate) fn shape(&self, message: &[u8]) -> Shape {
        let mut hasher = FxHasher::default();
        for slot in &self.list {
            hasher.write(&message[slot.start..slot.value]);
            hasher.write_u8(u8::from(slot.varies == Varies::Never));
        }
        Shape(hasher.finish())
    }

    pub(crate) fn wording(&self, message: &[u8], shape: Shape) -> Wording {
        let mut hasher = FxHasher::default();
        hasher.write_u64(shape.0);
        for (number, slot) in self.list.iter().enumerate().filter(|(_, slot)| slot.varies == Varies::Maybe) {
            hasher.write_usize(number);
            hasher.write(&message[slot.value..slot.end]);
        }
        Wording(hasher.finish())
    }

    pub(crate) fn wording_of(&mut self, message: &str) -> Wording {
        let shape = self.shape_of(message);
        self.wording(message.as_bytes(), shape)
    }

    pub(crate) fn shape_of(&mut self, message: &str) -> Shape {
        self.cut(message.as_bytes());
        self.shape(message.as_bytes())
    }
}

/// `seen` has the classes of the token's bytes.
fn slot(line: &[u8], start: usize, end: usize, seen: u8, is_first: bool) -> Slot {
    let token = &line[start..end];
    let word = Slot { start, value: end, end, varies: Varies::Never };
    // Any flag can stand where one does.
    let key_len = if seen & KEY_END == 0 || token.starts_with(b"--") { 0 } else { key_len(token) };
    let (key, value) = token.split_at(key_len);
    let varies = if seen & DIGIT != 0 || CALENDAR.iter().any(|name| value == *name) {
        Varies::Surely
    } else if is_name(key, value, seen) && (!is_first || key.ends_with(b"=") || value.starts_with(b"/")) {
        Varies::Maybe
    } else {
        return word;
    };
    Slot { value: start + key_len, varies, ..word }
}

/// The length of `key=` or `key:`, where a value follows.
fn key_len(token: &[u8]) -> usize {
    let Some(at) = token.iter().position(|&byte| CLASSES[usize::from(byte)] & (DIGIT | KEY_END) != 0) else { return 0 };
    // A bracket opens a value, unless a key is inside.
    if at == 0 && token.len() > 1 && token[0] != b'=' && !token[0].is_ascii_digit() {
        return Some(key_len(&token[1..])).filter(|&len| len > 0).map_or(0, |len| len + 1);
    }
    let is_key = at > 0 && !token[at].is_ascii_digit() && at + 1 < token.len() && !token[at..].starts_with(b"://");
    let is_path = token[at] != b'=' && token[..at].iter().any(|byte| b"/.".contains(byte));
    // Hexadecimal parts of an address look like keys.
    let is_hex = token[at] == b':' && token[..at].iter().all(u8::is_ascii_hexdigit);
    if is_key && !is_path && !is_hex { at + 1 } else { 0 }
}

fn is_name(key: &[u8], value: &[u8], seen: u8) -> bool {
    let quotes = value.iter().filter(|byte| b"\"'".contains(byte)).count();
    // The first word of a quoted sentence, or the message of a structured log.
    if quotes == 1 || [&b"msg"[..], b"essage"].iter().any(|name| memchr::memmem::find(key, name).is_some()) {
        return false;
    }
    let is_joined = |three: &[u8]| CLASSES[usize::from(three[1])] == JOINT && three[2].is_ascii_alphabetic();
    let has_parts = seen & JOINT != 0 && (value.starts_with(b"/") || value.windows(3).any(is_joined));
    has_parts || quotes > 1 || key.ends_with(b"=") || key.ends_with(b"\":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_do_not_change_a_shape_and_words_do() {
        let shape = |message| Slots::default().shape_of(message);
        for (one, other, are_alike) in [
            ("took 3 tries on Mon Mar 4", "took 12 tries on Tue Apr 1", true),
            ("drop blocks 7 8 9 now", "drop blocks 7 now", true),
            (r#""Synced" pod="shop/cart" ok=true"#, r#""Synced" pod="dns/web-1" ok=false"#, true),
            (r#"{"msg":"Started","at":1}"#, r#"{"msg":"Stopped","at":1}"#, false),
            ("the mount failed", "the mount worked", false),
            ("size=1", "count=1", false),
        ] {
            assert_eq!(shape(one) == shape(other), are_alike, "{one}");
        }
    }
}
