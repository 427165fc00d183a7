//! How far a load has got.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

const MIB: u64 = 1 << 20;

/// Shared with whoever shows progress or loses interest.
#[derive(Default)]
pub(crate) struct Progress {
    done: AtomicU64,
    /// Grows as files are opened.
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    pub(crate) fn describe(&self) -> String {
        let (done, total) = (self.done.load(Relaxed) / MIB, self.total.load(Relaxed) / MIB);
        if total == 0 {
            "Finding and unpacking files".to_owned()
        } else {
            format!("Reading logs: {done} of {total} MiB")
        }
    }

    pub(crate) fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(super) fn restart(&self) {
        self.done.store(0, Relaxed);
        self.total.store(0, Relaxed);
    }

    pub(super) fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Relaxed);
    }

    pub(super) fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }
}
