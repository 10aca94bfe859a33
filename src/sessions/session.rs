//! One running agent and its folder in local state. The folder contains the session's `record`, its
//! `bell` file, its mailbox `new/`, and `cur/` for the notes that were injected into its context.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;

use super::files::{read_json_unless_damaged, replace, replace_json};
use super::key::SessionKey;
use super::lock::Lock;
use super::mailbox::{Mail, Mailbox, QueuedNote};
use super::record::{SessionRecord, ShownBy, WakeMethod};
use super::state::State;
use crate::gate::Topic;
use crate::model::{NoteId, SessionId, TaskId};
use crate::report::{IoContext, IoError};
use crate::store::{Project, TaskFile};
use crate::sys::fs::make_private_folder;
use crate::sys::process::Process;

#[derive(Clone, Debug)]
pub struct Session {
    pub key: SessionKey,
    pub record: SessionRecord,
    folder: PathBuf,
}

impl Session {
    /// Creates the session's folder and mailbox. Other processes do not see the session until
    /// [`Self::save`] writes its record.
    pub fn create(state: &State, key: SessionKey, record: SessionRecord) -> Result<Self, IoError> {
        let session = Self { folder: Self::folder_of(state, &key), key, record };
        make_private_folder(session.mailbox().folder())?;
        Ok(session)
    }

    pub fn open(state: &State, key: SessionKey) -> Result<Option<Self>, IoError> {
        let folder = Self::folder_of(state, &key);
        Ok(read_json_unless_damaged(&folder.join("record"))?.map(|record| Self {
            key,
            record,
            folder,
        }))
    }

    pub fn of(state: &State, process: &Process) -> Result<Option<Self>, IoError> {
        Self::open(state, SessionKey::of(process.clone()))
    }

    /// The session of the first of these processes that has one. A session that cannot be read is
    /// passed over, so that it cannot make other sessions' hooks and commands fail.
    pub fn nearest(state: &State, lineage: &[Process]) -> Option<Self> {
        lineage.iter().find_map(|process| Self::of(state, process).ok().flatten())
    }

    pub(super) fn folder_of(state: &State, key: &SessionKey) -> PathBuf {
        state.sessions().join(key.to_string())
    }

    pub(super) fn mailbox_in(folder: &Path) -> Mailbox {
        Mailbox::at(folder.join("new"))
    }

    pub(super) fn injected_in(folder: &Path) -> Mailbox {
        Mailbox::at(folder.join("cur"))
    }

    /// The key that the session began with. Unlike its present key, this never changes.
    pub fn origin(&self) -> &SessionKey {
        self.record.origin.as_ref().unwrap_or(&self.key)
    }

    pub fn id(&self) -> SessionId {
        self.origin().id(&self.record.agent)
    }

    /// The process to look for in a tmux pane.
    pub fn shown_by(&self) -> Option<&Process> {
        match &self.record.shown_by {
            ShownBy::OwnProcess => Some(self.key.process()),
            ShownBy::Viewer(viewer) => Some(viewer),
            ShownBy::Nothing => None,
        }
    }

    /// Whether the session's ancestors are those of whoever started it, and not those of a daemon or
    /// of another agent. Only then does an aitasks lock on one of them belong to this session.
    pub fn runs_by_itself(&self) -> bool {
        !self.record.nested && self.record.shown_by == ShownBy::OwnProcess
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn mailbox(&self) -> Mailbox {
        Self::mailbox_in(&self.folder)
    }

    /// The notes that were injected into the current context, kept so that none is injected twice.
    pub fn injected(&self) -> Mailbox {
        Self::injected_in(&self.folder)
    }

    /// The file that is rewritten to wake an agent that uses [`WakeMethod::Bell`].
    pub fn bell(&self) -> PathBuf {
        self.folder.join("bell")
    }

    /// The session's project, with git confined. Work for the agent may run outside its sandbox, so
    /// git must start no program that the agent could have put in the repository.
    pub fn project(&self) -> Option<Project> {
        self.record.project.as_ref().map(Project::confined)
    }

    pub fn is_in(&self, project: &Project) -> bool {
        self.record.is_in(project)
    }

    /// Takes the session's lock, which keeps out its hooks and other writers. Then reloads the
    /// record, since another process may have saved it in the meantime.
    pub fn lock(&mut self) -> Result<Lock, IoError> {
        let lock = Lock::exclusive(&self.folder)?;
        if let Some(record) = read_json_unless_damaged(&self.folder.join("record"))? {
            self.record = record;
        }
        Ok(lock)
    }

    pub fn save(&self, _: &Lock) -> Result<(), IoError> {
        replace_json(&self.folder.join("record"), &self.record)
    }

    /// How long ago the record was last saved.
    pub fn unchanged_for(&self) -> Option<Duration> {
        self.folder.join("record").metadata().ok()?.modified().ok()?.elapsed().ok()
    }

    pub fn put_notice(&self, _: &Lock, topic: Topic, text: &str) -> Result<(), IoError> {
        replace(&self.mailbox().path(&Mail::Notice(topic)), text.as_bytes())
    }

    /// As [`Self::put_notice`], but a notice that still waits on that topic is kept, above this one.
    pub fn extend_notice(&self, lock: &Lock, topic: Topic, text: &str) -> Result<(), IoError> {
        let earlier = fs::read_to_string(self.mailbox().path(&Mail::Notice(topic)));
        self.put_notice(
            lock,
            topic,
            &earlier.map_or(text.into(), |earlier| format!("{earlier}\n{text}")),
        )
    }

    /// Queues a note, unless it is already queued or injected, and returns whether it was new. If
    /// the note is already queued and `urgent` is set, the queued note becomes urgent.
    pub fn enqueue(
        &self,
        _: &Lock,
        file: &TaskFile,
        id: &NoteId,
        urgent: bool,
    ) -> Result<bool, IoError> {
        let entry =
            |urgent| Mail::Note(QueuedNote { task: file.id.clone(), id: id.clone(), urgent });
        let (mailbox, injected) = (self.mailbox(), self.injected());
        if injected.has(&entry(false)) || injected.has(&entry(true)) || mailbox.has(&entry(true)) {
            return Ok(false);
        }
        let path = mailbox.path(&entry(urgent));
        if urgent && fs::rename(mailbox.path(&entry(false)), &path).is_ok() {
            return Ok(false);
        }
        match std::os::unix::fs::symlink(&file.path, &path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.map(|()| true).context("create", path),
        }
    }

    /// Forgets which notes were injected, so that they can be queued again for a new context.
    pub fn forget_injected(&self, _: &Lock) -> Result<(), IoError> {
        let injected = self.injected();
        injected.entries()?.iter().try_for_each(|entry| injected.remove(entry))
    }

    /// Gives up the mail of a task that this session no longer holds. Its steers and guidance go
    /// back to `task_mailbox` for the next holder, and its notes are forgotten.
    pub fn return_mail_of(
        &self,
        _: &Lock,
        task: &TaskId,
        task_mailbox: &Mailbox,
    ) -> Result<(), IoError> {
        for mailbox in [self.mailbox(), self.injected()] {
            for entry in mailbox.entries()? {
                if matches!(&entry, Mail::Note(queued) if queued.task == *task) {
                    mailbox.remove(&entry)?;
                }
            }
        }
        self.mailbox().return_messages(task_mailbox, self.origin())
    }

    /// Asks an idle agent to look at its mailbox. Returns `false` if this agent cannot be woken.
    pub fn wake(&self) -> Result<bool, IoError> {
        match &self.record.wake {
            WakeMethod::Never => return Ok(false),
            WakeMethod::Bell => {
                // The content is different each time, because a file watcher may ignore a write
                // that leaves the file as it was.
                let bell = self.bell();
                fs::write(&bell, Timestamp::now().to_string()).context("write", bell)?;
            }
            WakeMethod::Run(command) => {
                let Some((program, arguments)) = command.split_first() else { return Ok(false) };
                let mut command = Command::new(program);
                command.args(arguments).process_group(0);
                command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
                let mut child = command.spawn().context("run", program)?;
                // The caller does not wait for the program. A thread reaps it, so that a long-lived
                // sender does not collect zombie processes.
                std::thread::spawn(move || child.wait());
            }
        }
        Ok(true)
    }
}
