//! What is saved about a session.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::key::SessionKey;
use super::version::Version;
use crate::gate::Memory;
use crate::model::{AgentId, ConversationId, TaskId};
use crate::store::Project;
use crate::sys::process::Process;

/// How an idle session is made to look at its mailbox.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WakeMethod {
    #[default]
    Never,
    /// The agent watches the session's bell file.
    Bell,
    /// Running this program, with these arguments, wakes the agent.
    Run(Vec<String>),
}

/// What is saved about a session, as JSON in the file `record`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionRecord {
    #[serde(default)]
    pub version: Version,
    pub agent: AgentId,
    /// The agent's own id for its current conversation. One process can go through several.
    pub conversation: Option<ConversationId>,
    /// The project as it was found when the session started. Only the session's own checkout is
    /// ever looked up again, because the agent could change the files that a lookup relies on.
    pub project: Option<Project>,
    pub task: Option<TaskId>,
    /// The value of `TASKPOST_TASK` when the agent started. An agent that this one starts inherits
    /// the value, and comparing the two tells whether that agent was given a task of its own.
    pub started_with: Option<String>,
    /// Whether this agent was started from within another session.
    pub nested: bool,
    /// The session's random secret, which only a person's text carries.
    pub mark: String,
    pub since: Timestamp,
    pub wake: WakeMethod,
    pub memory: Memory,
    /// The task that the person named when starting the loop. Finishing that task ends the loop.
    #[serde(default)]
    pub loop_task: Option<TaskId>,
    /// The folder in which the agent last worked.
    #[serde(default)]
    pub folder: Option<PathBuf>,
    /// The key that the session began with, if it has moved to another process since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<SessionKey>,
    #[serde(default)]
    pub shown_by: ShownBy,
    /// A daemon has started the session ahead of need, and nobody has prompted it. It takes no
    /// task and is not listed, since it may never be used.
    #[serde(default)]
    pub is_spare: bool,
}

/// Which process shows a session to the person, and so tells the session's pane.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ShownBy {
    #[default]
    OwnProcess,
    /// The process that the session has left for a daemon's.
    Viewer(Process),
    /// The session runs in a daemon, whose ancestors say nothing about it.
    Nothing,
}

impl SessionRecord {
    pub fn is_in(&self, project: &Project) -> bool {
        self.project.as_ref().is_some_and(|own| own.root() == project.root())
    }
}
