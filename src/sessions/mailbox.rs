//! A mailbox: a folder with one file for each piece of mail that waits for a session, or for a
//! task's next holder.
//!
//! Take the session's lock to change a session's mailbox, and the state's lock to change a task's.

use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{read_json, to_json};
use super::key::SessionKey;
use super::version::Version;
use crate::gate::Topic;
use crate::model::{NoteId, SessionNote, TaskId};
use crate::report::{IoContext, IoError};
use crate::sys::fs::{TEMP_PREFIX, make_private_folder, names_in, remove, sync_folder};

/// One file in a mailbox. The file's name alone says what kind of mail it is, so a hook with
/// nothing to deliver only has to list the folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mail {
    Paused,
    Notice(Topic),
    Steer,
    Guidance(Timestamp),
    Note(QueuedNote),
    SessionNote(NoteId),
}

/// A reference to a note in a task's inbox. On disk it is a symlink to the task's file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuedNote {
    pub task: TaskId,
    pub id: NoteId,
    pub urgent: bool,
}

/// A steer or a piece of guidance. Unlike a note it exists nowhere else, so it is synced to disk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserMessage {
    #[serde(default)]
    pub version: Version,
    pub text: String,
    pub written: Timestamp,
    /// The task's mailbox to which the message moves if its session ends before receiving it.
    #[serde(rename = "home")]
    pub fallback: Option<PathBuf>,
    /// The session that the message was written to, if any. Any other session that receives the
    /// message is told how old it is.
    pub addressee: Option<SessionKey>,
    /// The person named the session itself, not its task. The message then stays with the
    /// addressee when the task changes hands.
    #[serde(default)]
    pub names_session: bool,
}

#[derive(Serialize, Deserialize)]
struct KeptNote {
    version: Version,
    #[serde(flatten)]
    note: SessionNote,
}

impl Mail {
    fn parse(name: &str) -> Option<Self> {
        Some(match name.split_once('.').unwrap_or((name, "")) {
            ("paused", "") => Self::Paused,
            ("notice", "channel") => Self::Notice(Topic::Introduction),
            ("notice", "task") => Self::Notice(Topic::Task),
            ("notice", "unread") => Self::Notice(Topic::Unread),
            ("note", "") => Self::Steer,
            ("own", id) => Self::SessionNote(id.parse().ok()?),
            ("guide", nanos) => {
                Self::Guidance(Timestamp::from_nanosecond(nanos.parse().ok()?).ok()?)
            }
            (kind @ ("peer" | "urgent"), rest) => {
                let (task, id) = rest.split_once('.')?;
                Self::Note(QueuedNote {
                    task: task.parse().ok()?,
                    id: id.parse().ok()?,
                    urgent: kind == "urgent",
                })
            }
            _ => return None,
        })
    }

    pub fn is_user_message(&self) -> bool {
        matches!(self, Self::Steer | Self::Guidance(_))
    }
}

impl fmt::Display for Mail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Paused => f.write_str("paused"),
            Self::Notice(Topic::Introduction) => f.write_str("notice.channel"),
            Self::Notice(Topic::Task) => f.write_str("notice.task"),
            Self::Notice(Topic::Unread) => f.write_str("notice.unread"),
            Self::Steer => f.write_str("note"),
            Self::SessionNote(id) => write!(f, "own.{id}"),
            Self::Guidance(written) => write!(f, "guide.{}", written.as_nanosecond()),
            Self::Note(QueuedNote { task, id, urgent }) => {
                write!(f, "{}.{task}.{id}", if *urgent { "urgent" } else { "peer" })
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Mailbox {
    folder: PathBuf,
}

impl Mailbox {
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn path(&self, entry: &Mail) -> PathBuf {
        self.folder.join(entry.to_string())
    }

    /// Lists the mail, sorted so that guidance is oldest first and queued notes are grouped by
    /// task.
    pub fn entries(&self) -> Result<Vec<Mail>, IoError> {
        let mut entries: Vec<_> =
            names_in(&self.folder)?.iter().filter_map(|name| Mail::parse(name)).collect();
        entries.sort();
        Ok(entries)
    }

    pub fn has(&self, entry: &Mail) -> bool {
        self.path(entry).symlink_metadata().is_ok()
    }

    pub fn remove(&self, entry: &Mail) -> Result<(), IoError> {
        remove(&self.path(entry))
    }

    pub fn message(&self, entry: &Mail) -> Result<Option<UserMessage>, IoError> {
        read_json(&self.path(entry))
    }

    /// As [`Self::message`], but a message that cannot be read counts as missing. One damaged file must
    /// not keep other mail from being written, or a task from changing hands.
    pub fn readable_message(&self, entry: &Mail) -> Option<UserMessage> {
        self.message(entry).ok().flatten()
    }

    /// Stores a steer. Only one steer can wait, so this returns the steer that it replaced, if any.
    pub fn put_steer(&self, message: &UserMessage) -> Result<Option<UserMessage>, IoError> {
        let replaced = self.readable_message(&Mail::Steer);
        self.put(&Mail::Steer, message)?;
        Ok(replaced)
    }

    /// Adds guidance after any that already waits, and returns its position, counted from 1.
    pub fn put_guidance(&self, message: &UserMessage) -> Result<usize, IoError> {
        let ahead = self.guidance()?;
        // Guidance is ordered by its time. If the clock was set back, the time is raised so that
        // the new guidance still comes last.
        let next =
            ahead.last().and_then(|last| Timestamp::from_nanosecond(last.as_nanosecond() + 1).ok());
        let written = next.map_or(message.written, |next| next.max(message.written));
        self.put(&Mail::Guidance(written), &UserMessage { written, ..message.clone() })?;
        Ok(ahead.len() + 1)
    }

    /// The time of each waiting piece of guidance, oldest first.
    pub fn guidance(&self) -> Result<Vec<Timestamp>, IoError> {
        let written =
            |entry| if let Mail::Guidance(written) = entry { Some(written) } else { None };
        Ok(self.entries()?.into_iter().filter_map(written).collect())
    }

    /// Stores a note for the session itself. It exists nowhere else, so it is synced to disk.
    pub fn put_session_note(&self, note: SessionNote) -> Result<(), IoError> {
        self.put(&Mail::SessionNote(note.id.clone()), &KeptNote { version: Version, note })
    }

    pub fn session_note(&self, id: &NoteId) -> Result<Option<SessionNote>, IoError> {
        let kept: Option<KeptNote> = read_json(&self.path(&Mail::SessionNote(id.clone())))?;
        Ok(kept.map(|kept| kept.note))
    }

    /// The notes for the session itself. One that cannot be read is left out.
    pub fn session_notes(&self) -> Result<Vec<SessionNote>, IoError> {
        let read = |entry| match entry {
            Mail::SessionNote(id) => self.session_note(&id).ok().flatten(),
            _ => None,
        };
        Ok(self.entries()?.into_iter().filter_map(read).collect())
    }

    fn put(&self, entry: &Mail, message: &impl Serialize) -> Result<(), IoError> {
        let path = self.path(entry);
        make_private_folder(&self.folder)?;
        // The temporary file is outside the mailbox, so a crash leaves no partial file inside it.
        // The temporary name is always the same, so leftovers from crashes do not pile up.
        let (draft, bytes) = (self.folder.with_file_name(TEMP_PREFIX), to_json(&path, message)?);
        let write = |mut file: File| file.write_all(&bytes).and_then(|()| file.sync_all());
        File::create(&draft)
            .and_then(write)
            .and_then(|()| fs::rename(&draft, &path))
            .context("write", &path)?;
        sync_folder(&self.folder)
    }

    /// Sets [`UserMessage::fallback`] to `new` in each message whose fallback is `old`.
    pub fn change_fallback(&self, old: &Path, new: &Path) -> Result<(), IoError> {
        for entry in self.entries()?.iter().filter(|entry| entry.is_user_message()) {
            if let Some(message) =
                self.readable_message(entry).filter(|it| it.fallback.as_deref() == Some(old))
            {
                self.put(entry, &UserMessage { fallback: Some(new.into()), ..message })?;
            }
        }
        Ok(())
    }

    /// Moves a task's user messages back to `task_mailbox`. Those that were written to the session
    /// `owner` by name stay, and no longer fall back to that task.
    pub(super) fn return_messages(
        &self,
        task_mailbox: &Self,
        owner: &SessionKey,
    ) -> Result<(), IoError> {
        for entry in self.entries()?.iter().filter(|entry| entry.is_user_message()) {
            let message = self.readable_message(entry);
            let Some(message) =
                message.filter(|it| it.fallback.as_ref() == Some(&task_mailbox.folder))
            else {
                continue;
            };
            if message.names_session && message.addressee.as_ref() == Some(owner) {
                self.put(entry, &UserMessage { fallback: None, ..message })?;
            } else {
                self.move_to(entry, task_mailbox)?;
            }
        }
        Ok(())
    }

    /// Moves all the mail to another mailbox.
    pub fn move_all_to(&self, to: &Self) -> Result<(), IoError> {
        self.entries()?.iter().try_for_each(|entry| self.move_to(entry, to))
    }

    /// Moves an entry to another mailbox. If both have a steer, the later one stays the steer. The
    /// earlier one is dropped if it had the same address, and otherwise becomes guidance.
    pub fn move_to(&self, entry: &Mail, to: &Self) -> Result<(), IoError> {
        if *entry == Mail::Steer
            && let Some(theirs) = to.readable_message(entry)
        {
            let Some(ours) = self.readable_message(entry) else { return self.remove(entry) };
            let earlier = if theirs.written > ours.written { &ours } else { &theirs };
            if ours.names_session || theirs.names_session {
                to.put(&Mail::Guidance(earlier.written), earlier)?;
            }
            if theirs.written > ours.written {
                return self.remove(entry);
            }
        }
        make_private_folder(&to.folder)?;
        fs::rename(self.path(entry), to.path(entry)).context("move", self.path(entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(text: &str, second: i64) -> UserMessage {
        UserMessage {
            text: text.into(),
            written: Timestamp::from_second(second).unwrap(),
            fallback: None,
            addressee: None,
            names_session: false,
            version: Version,
        }
    }

    #[test]
    fn a_name_gives_its_entry_back() {
        let id = "2026-03-02T09:07:13Z.6b86b273ff34fce19d6b804e".parse().unwrap();
        let queued = Mail::Note(QueuedNote { task: "12_3".parse().unwrap(), id, urgent: true });
        let guidance = Mail::Guidance(Timestamp::from_nanosecond(17).unwrap());
        for entry in [Mail::Paused, Mail::Notice(Topic::Task), Mail::Steer, guidance, queued] {
            assert_eq!(Mail::parse(&entry.to_string()), Some(entry));
        }
    }

    #[test]
    fn guidance_keeps_its_order_when_the_clock_goes_back() {
        let folder = tempfile::tempdir().unwrap();
        let mailbox = Mailbox::at(folder.path().join("new"));
        mailbox.put_guidance(&message("first", 100)).unwrap();
        assert_eq!(mailbox.put_guidance(&message("second", 50)).unwrap(), 2);
        let text = |entry: &Mail| mailbox.message(entry).unwrap().unwrap().text;
        assert_eq!(
            mailbox.entries().unwrap().iter().map(text).collect::<Vec<_>>(),
            ["first", "second"]
        );
    }

    #[test]
    fn an_older_steer_does_not_displace_a_newer_one() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| Mailbox::at(folder.path().join(name)));
        old.put_steer(&message("old", 1)).unwrap();
        new.put_steer(&message("new", 2)).unwrap();
        old.move_to(&Mail::Steer, &new).unwrap();
        assert_eq!(new.message(&Mail::Steer).unwrap(), Some(message("new", 2)));
        assert_eq!(old.entries().unwrap(), []);
    }
}
