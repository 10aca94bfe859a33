//! The reasons why no session can be reached for a task. They are the reasons of `LIVE_NONE`.

use std::fmt;

use crate::report::ResultLine;

/// Why a task has no endpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Vacancy {
    Unlocked,
    /// As [`Self::Unlocked`], where no hook has ever run, so `taskpost install` may be missing.
    NoHooksYet,
    RemoteHost,
    HolderDead,
    HolderUnknown,
    AgentUnknown,
    AgentUnsupported(String),
    NoPane,
    NoSessionMatch,
}

impl Vacancy {
    pub fn line(&self) -> ResultLine {
        ResultLine::new("LIVE_NONE").field("reason", self)
    }

    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::NoSessionMatch => Some(
                "run `taskpost install` and restart that agent; Codex also needs a first prompt",
            ),
            Self::NoHooksYet => Some(
                "no agent has run taskpost's hooks yet; if one is at work on this task, run `taskpost install` and restart it",
            ),
            _ => None,
        }
    }

    pub fn sentence(&self) -> &'static str {
        match self {
            Self::Unlocked | Self::NoHooksYet => "nobody holds the task",
            Self::RemoteHost => "the task's holder is on another machine",
            Self::HolderDead => "the task's holder has ended",
            Self::HolderUnknown => "the task's lock names no process that can be checked",
            Self::AgentUnknown | Self::AgentUnsupported(_) | Self::NoPane => {
                "the task's holder is in no tmux pane"
            }
            Self::NoSessionMatch => "the task's holder has not run taskpost's hooks",
        }
    }
}

impl fmt::Display for Vacancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unlocked | Self::NoHooksYet => "unlocked",
            Self::RemoteHost => "remote_host",
            Self::HolderDead => "holder_dead",
            Self::HolderUnknown => "holder_unknown",
            Self::AgentUnknown => "agent_unknown",
            Self::AgentUnsupported(family) => return write!(f, "agent_unsupported:{family}"),
            Self::NoPane => "no_pane",
            Self::NoSessionMatch => "no_session_match",
        })
    }
}
