//! Deferring SIGINT, SIGTERM and SIGHUP while the program does work that it must finish or clean
//! up.

use nix::sys::signal::{SigSet, SigmaskHow, Signal};

/// Blocks those signals in the calling thread until dropped. A signal that arrived in the meantime
/// takes effect then.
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

    /// Runs `step` with the signals unblocked. Use this around a wait, so that Ctrl-C can end the
    /// wait, and around starting a program, which would otherwise inherit the blocked signals.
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
