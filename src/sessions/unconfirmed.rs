//! A second name for each thing that an agent was handed, kept until it is known to have arrived.
//!
//! A reply can be lost in two ways: some agents drop one and do not say so, and every agent ignores
//! that of a hook which is killed before it exits.

use std::fs;
use std::path::{Path, PathBuf};

use super::mailbox::{Mail, Mailbox};
use super::session::Session;
use crate::report::{IoContext, IoError};
use crate::sys::fs::{if_found, make_private_folder};

pub struct Unconfirmed {
    kept: Mailbox,
    mailbox: Mailbox,
    injected: Mailbox,
}

/// Makes taking several things off the queue a single step, a hook's last.
pub struct InFlight {
    pub entries: Unconfirmed,
    spent: PathBuf,
}

impl InFlight {
    /// The caller holds the lock of the session in `folder`.
    pub fn in_folder(folder: &Path) -> Self {
        // Inside the mailbox, so that a plugin which finds that empty can be sure nothing waits.
        let kept = Mailbox::at(Session::mailbox_in(folder).folder().join("in-flight"));
        Self {
            entries: Unconfirmed { kept, ..Unconfirmed::in_folder(folder) },
            spent: folder.join("spent"),
        }
    }

    pub fn finish(&self) -> Result<(), IoError> {
        if_found(fs::remove_dir_all(&self.spent)).context("remove", &self.spent)?;
        let kept = self.entries.kept.folder();
        fs::rename(kept, &self.spent).context("move", kept)
    }

    /// Undoes what a killed hook had begun.
    pub fn recover(&self) -> Result<(), IoError> {
        let kept = self.entries.kept.folder();
        if !kept.exists() {
            return Ok(());
        }
        self.entries.take_back()?;
        fs::remove_dir(kept).context("remove", kept)
    }
}

impl Unconfirmed {
    /// The caller holds the session's lock.
    pub fn of(session: &Session) -> Self {
        Self::in_folder(session.folder())
    }

    pub(super) fn in_folder(folder: &Path) -> Self {
        let kept = Mailbox::at(folder.join("unconfirmed"));
        Self { kept, mailbox: Session::mailbox_in(folder), injected: Session::injected_in(folder) }
    }

    /// Comes before the entry leaves the mailbox.
    pub fn keep(&self, entry: &Mail) -> Result<(), IoError> {
        make_private_folder(self.kept.folder())?;
        self.kept.remove(entry)?;
        let path = self.kept.path(entry);
        fs::hard_link(self.mailbox.path(entry), &path).context("create", path)
    }

    pub fn confirm(&self, arrived: impl Fn(&Mail) -> bool) -> Result<(), IoError> {
        let entries = self.kept.entries()?;
        entries.iter().filter(|entry| arrived(entry)).try_for_each(|entry| self.kept.remove(entry))
    }

    /// Queues everything again, except where something newer has taken its place.
    pub fn take_back(&self) -> Result<(), IoError> {
        for entry in self.kept.entries()? {
            self.injected.remove(&entry)?;
            match self.mailbox.has(&entry) {
                true => self.kept.remove(&entry)?,
                false => self.kept.move_to(&entry, &self.mailbox)?,
            }
        }
        Ok(())
    }
}
