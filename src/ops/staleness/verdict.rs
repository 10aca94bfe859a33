//! A finding together with its level and its sentences, ready to be shown.

use serde::Serialize;

use super::finding::{Comparison, Distance, FileChange, Finding};
use super::wording;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Staleness {
    pub level: Level,
    #[serde(flatten)]
    pub finding: Finding,
    /// The finding in words, any caveat first. None if the worktree is just what the note saw.
    pub sentences: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The same commit, and the named files are as they were.
    Fresh,
    /// Another commit, but the named files are as they were.
    Older,
    /// A named file differs.
    Stale,
    Unknown,
}

impl From<Finding> for Staleness {
    fn from(finding: Finding) -> Self {
        let level = match &finding {
            Finding::Compared(comparison) => comparison.level(),
            _ => Level::Unknown,
        };
        Self { level, sentences: wording::sentences(&finding), finding }
    }
}

impl Comparison {
    fn level(&self) -> Level {
        let changes = || self.files.iter().map(|file| &file.change);
        if changes()
            .any(|change| !matches!(change, FileChange::Unchanged | FileChange::NotCompared))
        {
            Level::Stale
        } else if changes().any(|change| *change == FileChange::NotCompared) {
            Level::Unknown
        } else if self.commits == Distance::default() {
            Level::Fresh
        } else {
            Level::Older
        }
    }
}
