//! One running agent and its folder: `record`, `bell`, the mailbox `new/`, and `cur/` for the
//! peer notes it has been given.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{read_json, replace, to_json};
use super::identity::ProcessIdentity;
use super::lock::Lock;
use super::mailbox::{Mail, Mailbox, QueuedNote};
use super::state::State;
use crate::gate::{Memory, Topic};
use crate::model::{AgentId, ConversationId, NoteId, SessionId, TaskId};
use crate::report::{IoContext, IoError};
use crate::store::{Project, TaskFile};
use crate::sys::fs::make_private_folder;
use crate::sys::process::Process;

/// How an idle session is made to look at its mailbox.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WakeMethod {
    #[default]
    Never,
    /// The agent watches the session's bell file.
    Bell,
    /// This program, with these arguments, reaches the agent.
    Run(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionRecord {
    pub agent: AgentId,
    /// The agent's own id for what it is in now. One process can go through several.
    pub conversation: Option<ConversationId>,
    /// Pinned at the start, before the agent could change what discovery would find.
    pub project: Option<Project>,
    pub task: Option<TaskId>,
    /// `TASKPOST_TASK` as the agent got it, and as whatever it starts inherits it.
    pub started_with: Option<String>,
    /// Started from within another session.
    pub nested: bool,
    pub mark: String,
    pub since: Timestamp,
    pub wake: WakeMethod,
    pub memory: Memory,
}

#[derive(Clone, Debug)]
pub struct Session {
    pub identity: ProcessIdentity,
    pub record: SessionRecord,
    folder: PathBuf,
}

impl Session {
    /// A session that others cannot see until it is saved.
    pub fn create(
        state: &State,
        identity: ProcessIdentity,
        record: SessionRecord,
    ) -> Result<Self, IoError> {
        let session = Self { folder: Self::folder_of(state, &identity), identity, record };
        make_private_folder(session.mailbox().folder())?;
        Ok(session)
    }

    pub fn open(state: &State, identity: ProcessIdentity) -> Result<Option<Self>, IoError> {
        let folder = Self::folder_of(state, &identity);
        Ok(read_json(&folder.join("record"))?.map(|record| Self { identity, record, folder }))
    }

    pub fn of(state: &State, process: &Process) -> Result<Option<Self>, IoError> {
        Self::open(state, ProcessIdentity::of(process.clone()))
    }

    /// The session of the first of these processes that has one.
    pub fn nearest(state: &State, lineage: &[Process]) -> Result<Option<Self>, IoError> {
        lineage.iter().find_map(|process| Self::of(state, process).transpose()).transpose()
    }

    pub(super) fn folder_of(state: &State, identity: &ProcessIdentity) -> PathBuf {
        state.sessions().join(identity.to_string())
    }

    pub(super) fn mailbox_in(folder: &Path) -> Mailbox {
        Mailbox::at(folder.join("new"))
    }

    pub(super) fn injected_in(folder: &Path) -> Mailbox {
        Mailbox::at(folder.join("cur"))
    }

    pub fn id(&self) -> SessionId {
        SessionId::new(&self.record.agent, self.identity.process.pid)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn mailbox(&self) -> Mailbox {
        Self::mailbox_in(&self.folder)
    }

    pub fn injected(&self) -> Mailbox {
        Self::injected_in(&self.folder)
    }

    pub fn bell(&self) -> PathBuf {
        self.folder.join("bell")
    }

    /// The pinned project, for work that is done on the agent's behalf but outside its sandbox.
    pub fn project(&self) -> Option<Project> {
        self.record.project.as_ref().map(Project::confined)
    }

    pub fn is_in(&self, project: &Project) -> bool {
        self.record.project.as_ref().is_some_and(|own| own.root() == project.root())
    }

    /// Excludes the session's hooks and other writers, and takes in what they last saved.
    pub fn lock(&mut self) -> Result<Lock, IoError> {
        let lock = Lock::exclusive(&self.folder)?;
        if let Some(record) = read_json(&self.folder.join("record"))? {
            self.record = record;
        }
        Ok(lock)
    }

    pub fn save(&self, _: &Lock) -> Result<(), IoError> {
        let path = self.folder.join("record");
        replace(&path, &to_json(&path, &self.record)?)
    }

    /// How long ago the record was last saved.
    pub fn unchanged_for(&self) -> Option<Duration> {
        self.folder.join("record").metadata().ok()?.modified().ok()?.elapsed().ok()
    }

    pub fn put_notice(&self, _: &Lock, topic: Topic, text: &str) -> Result<(), IoError> {
        replace(&self.mailbox().path(&Mail::Notice(topic)), text.as_bytes())
    }

    /// Queues a peer note, unless it is queued or was given already. Says whether it was new.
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

    /// Forgets which notes were given, for a context that no longer has them.
    pub fn forget_injected(&self, _: &Lock) -> Result<(), IoError> {
        let injected = self.injected();
        injected.entries()?.iter().try_for_each(|entry| injected.remove(entry))
    }

    /// Forgets every note of a task that this session no longer holds, queued or injected.
    pub fn forget_notes_of(&self, _: &Lock, task: &TaskId) -> Result<(), IoError> {
        for mailbox in [self.mailbox(), self.injected()] {
            for entry in mailbox.entries()? {
                if matches!(&entry, Mail::Note(queued) if queued.task == *task) {
                    mailbox.remove(&entry)?;
                }
            }
        }
        Ok(())
    }

    /// Asks an idle agent to look at its mailbox. Says whether this agent can be asked.
    pub fn wake(&self) -> Result<bool, IoError> {
        match &self.record.wake {
            WakeMethod::Never => return Ok(false),
            WakeMethod::Bell => {
                // Watchers can pass over a write that leaves the file as it was.
                let bell = self.bell();
                fs::write(&bell, Timestamp::now().to_string()).context("write", bell)?;
            }
            WakeMethod::Run(command) => {
                let Some((program, arguments)) = command.split_first() else { return Ok(false) };
                let mut command = Command::new(program);
                command.args(arguments).process_group(0);
                command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
                let mut child = command.spawn().context("run", program)?;
                // Nobody waits for the wake, but a long-lived sender must not collect zombies.
                std::thread::spawn(move || child.wait());
            }
        }
        Ok(true)
    }
}
