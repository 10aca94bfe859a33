//! Where a session runs now, which also names its folder in local state.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::identity::{Liveness, ProcessIdentity};
use crate::model::{AgentId, ConversationId, SessionId};
use crate::sys::process::Process;

/// A hook can work out its key without reading anything, so it finds its session with one read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionKey {
    #[serde(flatten)]
    pub host: ProcessIdentity,
    /// The digest of the conversation, if the process hosts several sessions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
}

impl SessionKey {
    /// The name of the session that began with this key.
    pub fn id(&self, agent: &AgentId) -> SessionId {
        let id = SessionId::new(agent, self.process().pid);
        self.digest.iter().fold(id, |id, digest| id.with_suffix(digest))
    }

    /// The key of the only session of a process.
    pub fn of(process: Process) -> Self {
        Self { host: ProcessIdentity::of(process), digest: None }
    }

    /// The key of one of several sessions of a process.
    pub fn shared(process: Process, conversation: &ConversationId) -> Self {
        Self { digest: Some(conversation.digest()), ..Self::of(process) }
    }

    /// The inverse of `Display`.
    pub fn parse(name: &str) -> Option<Self> {
        let (host, digest) = name.split_once('+').map_or((name, None), |(a, b)| (a, Some(b)));
        Some(Self { host: ProcessIdentity::parse(host)?, digest: digest.map(String::from) })
    }

    pub fn process(&self) -> &Process {
        &self.host.process
    }

    pub fn liveness(&self) -> Liveness {
        self.host.liveness()
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.host)?;
        self.digest.iter().try_for_each(|digest| write!(f, "+{digest}"))
    }
}
