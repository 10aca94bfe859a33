//! Holding back the signals that ask a program to end, while it must clean up first.

use nix::sys::signal::{SigSet, SigmaskHow, Signal};

/// In force for the calling thread until dropped.
pub struct Deferred {
    before: SigSet,
}

impl Deferred {
    pub fn start() -> Self {
        let before = Self::signals().thread_swap_mask(SigmaskHow::SIG_BLOCK);
        Self { before: before.unwrap_or_else(|_| SigSet::empty()) }
    }

    fn signals() -> SigSet {
        [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP].into_iter().collect()
    }

    /// For waits, and for starting a program, which would inherit the mask.
    pub fn lifted<T>(&self, step: impl FnOnce() -> T) -> T {
        let _ = self.before.thread_set_mask();
        let outcome = step();
        let _ = Self::signals().thread_block();
        outcome
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        let _ = self.before.thread_set_mask();
    }
}
