//! For an agent that can drop a hook's reply and not say so: a second name for each thing that it
//! was handed, kept until the thing is known to have arrived.

use std::fs;
use std::path::Path;

use super::Session;
use super::mailbox::{Entry, Mailbox};
use super::state::make_folder;
use crate::error::{IoContext, IoError};

pub struct Unconfirmed {
    kept: Mailbox,
    mailbox: Mailbox,
    given: Mailbox,
}

impl Unconfirmed {
    /// The caller holds the session's lock.
    pub fn of(session: &Session) -> Self {
        Self::in_folder(session.folder())
    }

    pub(super) fn in_folder(folder: &Path) -> Self {
        let kept = Mailbox::at(folder.join("unconfirmed"));
        Self { kept, mailbox: Session::mailbox_in(folder), given: Session::given_in(folder) }
    }

    /// Comes before the entry leaves the mailbox.
    pub fn keep(&self, entry: &Entry) -> Result<(), IoError> {
        make_folder(self.kept.folder())?;
        self.kept.remove(entry)?;
        let path = self.kept.path(entry);
        fs::hard_link(self.mailbox.path(entry), &path).context("create", path)
    }

    pub fn confirm(&self, arrived: impl Fn(&Entry) -> bool) -> Result<(), IoError> {
        let entries = self.kept.entries()?;
        entries.iter().filter(|entry| arrived(entry)).try_for_each(|entry| self.kept.remove(entry))
    }

    /// Queues everything again, except where something newer has taken its place.
    pub fn take_back(&self) -> Result<(), IoError> {
        for entry in self.kept.entries()? {
            self.given.remove(&entry)?;
            match self.mailbox.has(&entry) {
                true => self.kept.remove(&entry)?,
                false => self.kept.hand_over(&entry, &self.mailbox)?,
            }
        }
        Ok(())
    }
}
