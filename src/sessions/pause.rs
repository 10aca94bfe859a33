//! Pausing a session's tool calls. A pause is a FIFO in the session's mailbox. The hook of each
//! paused call sleeps until the FIFO is readable. Nobody ever reads from it, so writing one byte
//! lets all the hooks continue.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use nix::errno::Errno;
use nix::sys::stat::Mode;

use super::mailbox::{Mail, Mailbox};
use crate::report::{IoContext, IoError};
use crate::sys::fs::if_found;
use crate::sys::removal::{Awoken, wait_until_readable};

/// Pauses the session that owns this mailbox, unless it is paused already.
pub fn begin(mailbox: &Mailbox) -> Result<(), IoError> {
    let path = mailbox.path(&Mail::Paused);
    match nix::unistd::mkfifo(&path, Mode::S_IRUSR | Mode::S_IWUSR) {
        Err(Errno::EEXIST) => Ok(()),
        other => other.context("create", path),
    }
}

/// Ends the pause, and returns whether there was one.
pub fn end(mailbox: &Mailbox) -> Result<bool, IoError> {
    let Some(PauseWaiter { mut fifo, .. }) = PauseWaiter::on(mailbox)? else { return Ok(false) };
    // The byte goes first: once the name is gone, nothing could reach the sleepers again.
    fifo.write_all(b".").context("write", mailbox.path(&Mail::Paused))?;
    mailbox.remove(&Mail::Paused)?;
    Ok(true)
}

/// The open FIFO of a pause, on which a hook can sleep. Open it under the session's lock, so that
/// the pause cannot end unnoticed between the hook's decision to wait and its sleep.
pub struct PauseWaiter {
    fifo: File,
    path: PathBuf,
}

impl PauseWaiter {
    /// Opens the mailbox's FIFO. Returns `None` if the session is not paused.
    pub fn on(mailbox: &Mailbox) -> Result<Option<Self>, IoError> {
        let path = mailbox.path(&Mail::Paused);
        // With both ends open, `open` does not wait for a writer, and `poll` never reports that the
        // other end has closed.
        let fifo = if_found(OpenOptions::new().read(true).write(true).open(&path));
        Ok(fifo.context("open", &path)?.map(|fifo| Self { fifo, path }))
    }

    /// Sleeps until the pause ends, and says whether that came before the deadline. A pause also
    /// ends if local state is deleted, since `resume` could then never reach this hook.
    pub fn sleep(self, deadline: Option<Instant>) -> bool {
        wait_until_readable(&self.fifo, &self.path, deadline).is_ok_and(|it| it != Awoken::TimedOut)
    }
}
