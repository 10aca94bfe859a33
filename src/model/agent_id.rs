//! The id of a kind of agent, such as `claude-code`.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// An agent's name, as typed after `taskpost install` and `taskpost hook`. This is a string and not
/// an enum, because local state may name an agent that this release does not know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AgentId(Cow<'static, str>);

impl AgentId {
    pub const fn new(id: &'static str) -> Self {
        Self(Cow::Borrowed(id))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
