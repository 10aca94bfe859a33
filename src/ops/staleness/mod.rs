//! How the reader's worktree differs from the tree that a note speaks of.
//!
//! `cite`, `follow` and `wording` are pure. `checkout` asks git, and `checker` joins the four.

mod checker;
mod checkout;
mod cite;
mod follow;
mod wording;

use serde::Serialize;

pub use self::checker::Checker;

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "finding", rename_all = "kebab-case")]
pub enum Finding {
    Compared(Comparison),
    /// The note was written outside a repository, or before its first commit.
    NoBase,
    BaseNotInClone,
    NotChecked {
        why: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Comparison {
    pub commits: Distance,
    /// The sender had uncommitted changes, so the base is not quite what it saw.
    pub uncertain: bool,
    pub files: Vec<NamedFile>,
}

/// The commits that the reader's `HEAD` has and the base lacks, and the other way round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Distance {
    pub ahead: usize,
    pub behind: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NamedFile {
    /// As the base has it, from the top of the worktree.
    pub path: String,
    #[serde(flatten)]
    pub change: Change,
    pub cited: Vec<Cited>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum Change {
    Unchanged,
    Changed,
    Renamed {
        to: String,
        edited: bool,
    },
    Deleted,
    /// In the worktree, but not in the base.
    Added,
    /// In neither, though the sender may have had it uncommitted.
    Absent,
    /// Too large, or not a regular file.
    NotCompared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cited {
    pub lines: Lines,
    #[serde(flatten)]
    pub fate: Fate,
}

/// Counted from 1, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Lines {
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "fate", rename_all = "kebab-case")]
pub enum Fate {
    /// The same text, which is now on these lines.
    Intact {
        now: Lines,
    },
    Changed {
        near: usize,
    },
    /// The base's file is shorter than that.
    PastEnd,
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
        if changes().any(|change| !matches!(change, Change::Unchanged | Change::NotCompared)) {
            Level::Stale
        } else if changes().any(|change| *change == Change::NotCompared) {
            Level::Unknown
        } else if self.commits == Distance::default() {
            Level::Fresh
        } else {
            Level::Older
        }
    }
}
