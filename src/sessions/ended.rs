//! What is kept of a session after its process has ended, in case its conversation goes on.
//!
//! An agent does not say at the end whether a conversation is over, will be resumed next week, or
//! is just moving to another process. So every session with a conversation is kept for a while.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use super::files::{read_json_unless_damaged, replace_json};
use super::lock::Lock;
use super::mailbox::{Mail, Mailbox};
use super::record::SessionRecord;
use super::state::State;
use crate::model::{AgentId, ConversationId};
use crate::report::{IoContext, IoError};
use crate::sys::fs::{if_found, is_older, make_private_folder, names_in};

/// How long a session is kept if no mail waits for it. Its task still comes back after that,
/// through its claim. One with mail is kept until its conversation is resumed.
const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

/// The folder for one conversation's ended session. It need not exist.
pub struct EndedSession {
    folder: PathBuf,
}

impl EndedSession {
    pub fn of(state: &State, agent: &AgentId, conversation: &ConversationId) -> Self {
        Self { folder: folder_of_all(state).join(format!("{agent}.{}", conversation.digest())) }
    }

    pub fn all(state: &State) -> Vec<Self> {
        let all = folder_of_all(state);
        let names = names_in(&all).unwrap_or_default();
        names.iter().map(|name| Self { folder: all.join(name) }).collect()
    }

    /// The record as it was when the session ended, with its `origin` filled in.
    pub fn record(&self) -> Option<SessionRecord> {
        read_json_unless_damaged(&self.folder.join("record")).ok().flatten()
    }

    /// The mail that was addressed to the session itself, and its pause.
    pub fn mailbox(&self) -> Mailbox {
        Mailbox::at(self.folder.join("new"))
    }

    pub(super) fn keep(&self, _: &Lock, record: &SessionRecord) -> Result<(), IoError> {
        make_private_folder(self.mailbox().folder())?;
        replace_json(&self.folder.join("record"), record)
    }

    pub fn remove(&self, _: &Lock) -> Result<(), IoError> {
        if_found(fs::remove_dir_all(&self.folder)).map(drop).context("remove", &self.folder)
    }

    pub fn is_recent(&self) -> bool {
        !is_older(&self.folder, KEPT_FOR)
    }

    pub(super) fn has_expired(&self) -> bool {
        let is_empty = |entries: Vec<Mail>| entries.iter().all(|entry| *entry == Mail::Paused);
        !self.is_recent() && self.mailbox().entries().is_ok_and(is_empty)
    }
}

fn folder_of_all(state: &State) -> PathBuf {
    state.root().join("ended")
}
