//! Stopping a draft from another thread, or with Ctrl-C.

use tokio::sync::watch;

use crate::report::{Explain, IoContext, Result};

#[derive(Debug, thiserror::Error)]
#[error("the draft was cancelled")]
pub struct Cancelled;

impl Explain for Cancelled {
    fn reason(&self) -> String {
        "cancelled".into()
    }
}

/// A handle for cancelling a draft. Any clone of it can cancel, until the model's reply is
/// complete.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    asked: watch::Sender<bool>,
    on_interrupt: bool,
}

impl Cancel {
    /// A handle that SIGINT also cancels. Tokio never removes a signal handler, so from the first
    /// request to the model onwards, SIGINT does not end the process.
    pub fn on_interrupt() -> Self {
        Self { on_interrupt: true, ..Self::default() }
    }

    pub fn cancel(&self) {
        self.asked.send_replace(true);
    }

    /// Runs `work` on this thread until it ends or is cancelled.
    pub(super) fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("start", "the model's client")?;
        let mut asked = self.asked.subscribe();
        let outcome = runtime.block_on(async {
            tokio::select! {
                biased;
                _ = asked.wait_for(|asked| *asked) => Err(Cancelled.into()),
                Ok(()) = tokio::signal::ctrl_c(), if self.on_interrupt => Err(Cancelled.into()),
                outcome = work => outcome,
            }
        });
        // Dropping the runtime would wait for its blocking threads, and a DNS lookup can hang in
        // one.
        runtime.shutdown_background();
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_thread_stops_work_that_never_ends() {
        let cancel = Cancel::default();
        let other = cancel.clone();
        let outcome = cancel.run::<()>(async {
            std::thread::spawn(move || other.cancel());
            std::future::pending().await
        });
        assert_eq!(outcome.unwrap_err().reason(), "cancelled");
    }

    #[test]
    fn work_that_was_cancelled_first_never_starts() {
        let cancel = Cancel::default();
        cancel.cancel();
        assert!(cancel.run(async { Ok(()) }).is_err());
    }
}
