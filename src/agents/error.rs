//! Why a hook could not understand its call.

use crate::model::AgentId;
use crate::report::Explain;

#[derive(Debug, thiserror::Error)]
pub enum HookError {
    #[error("\"{typed}\" is not an agent")]
    UnknownAgent { typed: String, known: Vec<AgentId> },
    #[error("{0}")]
    Usage(String),
    #[error("the hook's input is not the JSON expected: {0}")]
    Payload(#[from] serde_json::Error),
    #[error("the agent's process cannot be found")]
    NoProcess,
}

impl Explain for HookError {
    fn reason(&self) -> String {
        match self {
            Self::UnknownAgent { typed, .. } => format!("unknown-agent:{typed}"),
            Self::Usage(_) => "usage".into(),
            Self::Payload(_) => "bad-payload".into(),
            Self::NoProcess => "no-process".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let Self::UnknownAgent { known, .. } = self else { return None };
        let known: Vec<_> = known.iter().map(AgentId::as_str).collect();
        Some(format!("the agents are {}", known.join(", ")))
    }
}
