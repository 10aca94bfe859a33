//! The two ids of a session: taskpost's, and the agent's own for its conversation.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::agent_id::AgentId;
use crate::report::text::{hex, is_hex};

/// What `status` and result lines call a session, such as `codex-4242`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionId(String);

impl SessionId {
    /// How many hex digits tell apart the sessions of a process that hosts several.
    const SUFFIX_DIGITS: usize = 4;

    /// Reads a name such as `codex-4242` or `codex-4242-9f3a`.
    pub fn parse(text: &str) -> Option<Self> {
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
        let is_name = |text: &str| {
            text.rsplit_once('-').is_some_and(|(agent, pid)| {
                agent.starts_with(|c: char| c.is_ascii_lowercase()) && is_number(pid)
            })
        };
        let without_suffix =
            text.rsplit_once('-').filter(|(_, it)| is_hex(it, Self::SUFFIX_DIGITS));
        (is_name(text) || without_suffix.is_some_and(|(name, _)| is_name(name)))
            .then(|| Self(text.into()))
    }

    /// The id of one of several sessions in a process. `digest` is that of its conversation.
    #[must_use]
    pub fn with_suffix(self, digest: &str) -> Self {
        Self(format!("{self}-{digest:.digits$}", digits = Self::SUFFIX_DIGITS))
    }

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
    /// Hex digits that stand for the id in a file name, whatever characters the agent chose.
    pub fn digest(&self) -> String {
        hex(&Sha256::digest(&self.0)[..8])
    }

    pub fn new(id: impl Into<String>) -> Self {
        Self(id.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
