//! How a version of a task came to be, as the subject of its commit records it.

use std::fmt;

use serde::Serialize;

use crate::model::TaskId;
use crate::report::text::one_line;

/// How much of a draft's prompt goes into the commit's subject.
const PROMPT_WIDTH: usize = 56;

/// How a version came to be. Only its commit's subject records that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "lowercase")]
pub enum Cause {
    Created,
    /// Changed by hand, or by another program.
    Edited,
    /// An uncommitted edit, which a draft or a revert committed before replacing it.
    Snapshot,
    Drafted {
        prompt: String,
    },
    Reverted {
        to: usize,
    },
    Uncommitted,
}

impl Cause {
    pub(super) fn drafted(prompt: &str) -> Self {
        Self::Drafted { prompt: one_line(prompt, PROMPT_WIDTH) }
    }

    pub(super) fn subject(&self, id: &TaskId) -> String {
        match self {
            Self::Drafted { prompt } => format!("ait: Draft t{id}: {prompt}"),
            Self::Reverted { to } => format!("ait: Revert t{id} to version {to}"),
            _ => format!("ait: Snapshot t{id}"),
        }
    }

    /// The inverse of [`Self::subject`]. Any subject that it would not write counts as an edit.
    pub(super) fn of(subject: &str, id: &TaskId) -> Self {
        let last_word = subject.rsplit(' ').next().and_then(|word| word.parse().ok());
        let prompt = subject.splitn(3, ": ").nth(2);
        let guesses = [
            prompt.map(|prompt| Self::Drafted { prompt: prompt.into() }),
            last_word.map(|to| Self::Reverted { to }),
            Some(Self::Snapshot),
        ];
        guesses.into_iter().flatten().find(|it| it.subject(id) == subject).unwrap_or(Self::Edited)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Created => f.write_str("created"),
            Self::Edited => f.write_str("edited"),
            Self::Snapshot => f.write_str("edited (snapshot)"),
            Self::Drafted { prompt } => write!(f, "draft: {prompt}"),
            Self::Reverted { to } => write!(f, "revert to {to}"),
            Self::Uncommitted => f.write_str("edited (not committed)"),
        }
    }
}
