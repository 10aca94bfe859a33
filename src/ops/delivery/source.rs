//! What an adapter knows of the agent that ran its hook.

use std::path::PathBuf;

use crate::model::{AgentId, ConversationId};
use crate::ops::caller::TASK_VARIABLE;
use crate::sessions::{SessionKey, WakeMethod};
use crate::sys::env;
use crate::sys::process::Process;

#[derive(Clone, Debug)]
pub struct HookSource {
    pub agent: AgentId,
    /// The process in which the conversation runs now.
    pub process: Process,
    pub hosting: Hosting,
    pub conversation: Option<ConversationId>,
    pub beginning: Beginning,
    /// Where the agent was started, which decides its project.
    pub folder: PathBuf,
    /// Where the agent works now, if the hook says.
    pub working_folder: Option<PathBuf>,
    /// How the agent can be woken, if this hook shows that. `None` keeps the recorded method.
    pub wake: Option<WakeMethod>,
}

/// How a process relates to the conversations in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hosting {
    /// Somebody started the process for one session, and the hook inherits its environment.
    Own,
    /// As [`Self::Own`], but a daemon runs the hook, so the hook's environment is not the agent's.
    Client,
    /// A daemon started the process for one session. Its environment and its ancestors are those
    /// of whoever happened to start the daemon, and say nothing about the session.
    Worker,
    /// The process hosts many sessions, one for each conversation. Its environment belongs to none
    /// of them.
    Shared,
}

/// Where a conversation that is new to its process comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Beginning {
    /// It is new or cleared, or the agent does not say.
    Ordinary,
    /// A person has opened it again, with its earlier messages.
    Resumed,
    /// It is a copy of another conversation, which keeps its own task.
    Fork,
    /// It continues this conversation of another process, and so is the same session.
    MovedFrom(ConversationId),
}

impl Beginning {
    /// Reads the `source` of a `SessionStart` hook, which Claude Code and Codex word alike.
    pub fn of_source(source: &str) -> Self {
        match source {
            "fork" => Self::Fork,
            "resume" => Self::Resumed,
            _ => Self::Ordinary,
        }
    }
}

impl HookSource {
    /// The usual case: a process with one session, in `folder`.
    pub fn new(agent: AgentId, process: Process, folder: PathBuf) -> Self {
        Self {
            agent,
            process,
            hosting: Hosting::Own,
            conversation: None,
            beginning: Beginning::Ordinary,
            working_folder: Some(folder.clone()),
            folder,
            wake: None,
        }
    }

    pub fn key(&self) -> SessionKey {
        match self.conversation.as_ref().filter(|_| self.hosting == Hosting::Shared) {
            Some(conversation) => SessionKey::shared(self.process.clone(), conversation),
            None => SessionKey::of(self.process.clone()),
        }
    }

    pub(super) fn is_in_daemon(&self) -> bool {
        matches!(self.hosting, Hosting::Worker | Hosting::Shared)
    }

    /// The value of [`TASK_VARIABLE`] that the agent's process has, whoever it was meant for.
    pub(super) fn task_variable(&self) -> Option<String> {
        let inherited =
            (self.hosting != Hosting::Client).then(|| env::text(TASK_VARIABLE)).flatten();
        inherited.or_else(|| self.process.variable(TASK_VARIABLE))
    }
}
