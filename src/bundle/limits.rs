//! Limits that keep hostile or runaway input from taking the machine down.

use crate::vocab::vocabulary;

/// Tiny files compress absurdly well, so the ratio limit starts here.
pub(super) const RATIO_APPLIES_FROM: u64 = 256 << 20;

vocabulary! {
    pub(crate) enum Limit {
        Line = "line",
        Unpacked = "unpacked",
        Ratio = "ratio",
        Files = "files",
        Nesting = "nesting",
        Cache = "cache",
        Recording = "recording",
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits([u64; Limit::ALL.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self([16 << 20, 100 << 30, 500, 2_000_000, 3, 10 << 30, 1 << 30])
    }
}

impl Limits {
    pub(crate) fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }

    pub(crate) fn set(&mut self, limit: Limit, value: u64) {
        self.0[limit as usize] = value;
    }

    /// The most that this many packed bytes may unpack to.
    pub(crate) fn unpacked_from(&self, packed: u64) -> u64 {
        packed.saturating_mul(self.get(Limit::Ratio)).max(RATIO_APPLIES_FROM).min(self.get(Limit::Unpacked))
    }

    /// Names the limit and the way to raise it.
    pub(crate) fn exceeded(&self, limit: Limit) -> String {
        let value = self.get(limit);
        let what = match limit {
            Limit::Line => format!("a line or record is longer than {}", size(value)),
            Limit::Unpacked => format!("the input unpacks to more than {}", size(value)),
            Limit::Ratio => format!("it unpacks to more than {value} times its size, like a decompression bomb"),
            Limit::Files => format!("the input holds more than {value} files"),
            Limit::Nesting => format!("archives are nested more than {value} deep"),
            Limit::Cache => format!("the cache would hold more than {}", size(value)),
            Limit::Recording => format!("the recording has reached {}", size(value)),
        };
        format!("{what}; raise the limit with --limit {limit}={}", size(value.saturating_mul(4).max(1)))
    }

    /// Reads `line=64M`.
    pub(crate) fn parse_setting(text: &str) -> Result<(Limit, u64), String> {
        let names: Vec<&str> = Limit::ALL.iter().map(|limit| limit.as_str()).collect();
        let wrong = || format!("expected NAME=NUMBER[K|M|G], where NAME is one of {}", names.join(", "));
        let (name, value) = text.split_once('=').ok_or_else(wrong)?;
        let (digits, shift) = UNITS
            .iter()
            .find_map(|&(unit, shift)| Some((value.strip_suffix([unit, unit.to_ascii_lowercase()])?, shift)))
            .unwrap_or((value, 0));
        let number: u64 = digits.parse().map_err(|_| wrong())?;
        Ok((Limit::from_word(name).ok_or_else(wrong)?, number.saturating_mul(1 << shift)))
    }
}

const UNITS: [(char, u32); 3] = [('G', 30), ('M', 20), ('K', 10)];

fn size(value: u64) -> String {
    match UNITS.iter().find(|(_, shift)| value > 0 && value.trailing_zeros() >= *shift) {
        Some((unit, shift)) => format!("{}{unit}", value >> shift),
        None => value.to_string(),
    }
}
