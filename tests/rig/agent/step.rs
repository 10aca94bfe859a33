//! A tool call that lasts as long as the test wants.

use std::fs;
use std::path::PathBuf;

use super::super::command::quote;
use super::{Place, wait_until};

/// A shell command that says when it has started, and ends when told to.
pub struct Step {
    started: PathBuf,
    finished: PathBuf,
}

impl Step {
    /// Its files are in `$TMPDIR`, which a sandboxed command may write too.
    pub fn new(place: impl Place) -> Self {
        let name = format!("step-{}", taskpost::internals::random_hex(3));
        let started = place.here().world().tmp().join(name);
        Self { finished: started.with_extension("end"), started }
    }

    pub fn command(&self) -> String {
        let (started, finished) = (quote(&self.started), quote(&self.finished));
        format!("touch {started}; until test -e {finished}; do sleep 0.1; done")
    }

    pub fn has_started(&self) -> bool {
        self.started.exists()
    }

    #[track_caller]
    pub fn wait_started(&self) {
        wait_until("the tool call to start", || self.has_started());
    }

    pub fn finish(&self) {
        fs::write(&self.finished, "").unwrap();
    }
}
