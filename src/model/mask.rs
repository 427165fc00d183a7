//! A choice among a few consecutive entries, one bit for each.

use std::ops::{BitAnd, BitOrAssign, Not, Range};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mask(u64);

impl Mask {
    /// How many entries a mask can choose among.
    pub(crate) const WIDTH: usize = u64::BITS as usize;
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self(u64::MAX);

    /// The first `count` entries.
    pub(crate) fn first(count: usize) -> Self {
        if count >= Self::WIDTH { Self::ALL } else { Self((1 << count) - 1) }
    }

    pub(crate) fn of_range(range: Range<usize>) -> Self {
        Self::first(range.end) & !Self::first(range.start)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(crate) fn has(self, index: usize) -> bool {
        self.0 >> index & 1 != 0
    }

    pub(crate) fn insert(&mut self, index: usize) {
        self.0 |= 1 << index;
    }

    /// Without a branch, which levels and links would mostly mispredict.
    pub(crate) fn insert_if(&mut self, index: usize, is_chosen: bool) {
        self.0 |= u64::from(is_chosen) << index;
    }

    pub(crate) fn remove(&mut self, index: usize) {
        self.0 &= !(1 << index);
    }

    /// The chosen indexes, lowest first.
    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        let mut left = self;
        std::iter::from_fn(move || {
            if left.is_empty() {
                return None;
            }
            let index = left.0.trailing_zeros() as usize;
            left.remove(index);
            Some(index)
        })
    }

    pub(crate) fn keeping(self, mut passes: impl FnMut(usize) -> bool) -> Self {
        let mut kept = Self::NONE;
        for index in self.iter() {
            if passes(index) {
                kept.insert(index);
            }
        }
        kept
    }
}

impl BitAnd for Mask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOrAssign for Mask {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Not for Mask {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
