//! The two ids of a session: taskpost's, and the agent's own for its conversation.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::agent_id::AgentId;

/// What `status` and result lines call a session, such as `codex-4242`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionId(String);

impl SessionId {
    pub fn new(agent: &AgentId, pid: u32) -> Self {
        Self(format!("{agent}-{pid}"))
    }

    /// The id for a task's holder that has run no hook, so that only its process is known.
    pub fn of_unknown_agent(pid: u32) -> Self {
        Self(format!("pid-{pid}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The id that an agent gives one conversation. taskpost only compares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConversationId(String);

impl ConversationId {
    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
