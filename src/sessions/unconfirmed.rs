//! Keeping a hard link to each piece of mail that an agent was handed, so that the mail can be
//! queued again if the hook's reply is lost.
//!
//! A reply can be lost in two ways. An agent may drop it without saying so, as Gemini CLI 0.72.0
//! does after Esc; [`Unconfirmed`] covers that. And every agent ignores the reply of a hook that is
//! killed before it exits; [`InFlight`] covers that.

use std::fs;
use std::path::{Path, PathBuf};

use super::mailbox::{Mail, Mailbox};
use super::session::Session;
use crate::report::{IoContext, IoError};
use crate::sys::fs::{if_found, make_private_folder};

/// Mail that was handed to a session's agent, but is not yet known to have reached the model.
pub struct Unconfirmed {
    /// The hard links.
    kept: Mailbox,
    mailbox: Mailbox,
    injected: Mailbox,
}

/// Makes the removal of several entries from a mailbox atomic. A hook links each entry here before
/// removing it, and calls [`Self::finish`] last. If the hook is killed before that, the next hook
/// calls [`Self::recover`], which puts all the entries back.
pub struct InFlight {
    pub entries: Unconfirmed,
    /// Where [`Self::finish`] moves the links. The next call deletes them.
    spent: PathBuf,
}

impl InFlight {
    /// `folder` is a session's folder. The caller must have taken that session's lock.
    pub fn in_folder(folder: &Path) -> Self {
        // The links are kept inside the mailbox folder. So when an agent's plugin finds that folder
        // empty, it can be sure that no mail waits and none needs to be recovered.
        let kept = Mailbox::at(Session::mailbox_in(folder).folder().join("in-flight"));
        Self {
            entries: Unconfirmed { kept, ..Unconfirmed::in_folder(folder) },
            spent: folder.join("spent"),
        }
    }

    /// Makes the removal final, by moving all the links away with a single rename.
    pub fn finish(&self) -> Result<(), IoError> {
        if_found(fs::remove_dir_all(&self.spent)).context("remove", &self.spent)?;
        let kept = self.entries.kept.folder();
        fs::rename(kept, &self.spent).context("move", kept)
    }

    /// Puts back the entries that a hook had removed when it was killed before [`Self::finish`].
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
    /// The caller must have taken the session's lock.
    pub fn of(session: &Session) -> Self {
        Self::in_folder(session.folder())
    }

    pub(super) fn in_folder(folder: &Path) -> Self {
        let kept = Mailbox::at(folder.join("unconfirmed"));
        Self { kept, mailbox: Session::mailbox_in(folder), injected: Session::injected_in(folder) }
    }

    /// Links the entry here. Call this before removing the entry from the mailbox.
    pub fn keep(&self, entry: &Mail) -> Result<(), IoError> {
        make_private_folder(self.kept.folder())?;
        self.kept.remove(entry)?;
        let path = self.kept.path(entry);
        fs::hard_link(self.mailbox.path(entry), &path).context("create", path)
    }

    /// Drops the link to each entry that `arrived` says has reached the model.
    pub fn confirm(&self, arrived: impl Fn(&Mail) -> bool) -> Result<(), IoError> {
        let entries = self.kept.entries()?;
        entries.iter().filter(|entry| arrived(entry)).try_for_each(|entry| self.kept.remove(entry))
    }

    /// Puts every linked entry back in the mailbox, unless the mailbox already has an entry of the
    /// same name, such as a newer steer.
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
