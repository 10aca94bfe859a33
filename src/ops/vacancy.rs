//! The reasons why no session can be reached for a task, as the `LIVE_NONE` result line gives them.

use std::fmt;

use crate::report::ResultLine;

/// Why a task has no session to queue mail to, or no pane to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Vacancy {
    /// The task has no holder, by a claim or by a task lock.
    Unlocked,
    /// Like [`Self::Unlocked`], but no hook has ever run on this machine, so the user may not have
    /// run `taskpost install`.
    NoHooksYet,
    /// The task lock was taken on another machine.
    RemoteHost,
    HolderDead,
    /// The task lock names no process that can be checked.
    HolderUnknown,
    /// The holder is in no pane and has run no hook, and the task file names no agent.
    AgentUnknown,
    /// The holder is in no pane and has run no hook, and the task file names this agent, which is
    /// not Claude Code.
    AgentUnsupported(String),
    NoPane,
    /// The holder is alive but has run no hook, so it has no mailbox.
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

    /// The reason as a clause, for use in a message to a person.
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
