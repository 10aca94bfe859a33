//! A finding together with its level and its sentences, ready to be shown.

use serde::Serialize;

use super::finding::{Comparison, Distance, FileChange, Finding};
use super::wording;

/// How far a note may be out of date for the reader's worktree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Staleness {
    pub level: Level,
    #[serde(flatten)]
    pub finding: Finding,
    /// The finding as sentences, with any caveat first. Empty if there is no difference to report.
    pub sentences: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The reader is on the note's base commit, and the named files are unchanged.
    Fresh,
    /// The reader is on another commit, but the named files are unchanged.
    Older,
    /// A named file differs.
    Stale,
    /// The note, or one of the files that it names, could not be compared.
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
