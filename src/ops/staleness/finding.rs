//! What a comparison of a note with a worktree can find, as plain values.

use std::fmt;

use serde::Serialize;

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
    pub change: FileChange,
    pub cited: Vec<Cited>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum FileChange {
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
    pub change: LineChange,
}

/// Counted from 1, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Lines {
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "fate", rename_all = "kebab-case")]
pub enum LineChange {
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

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first, last } = self;
        if first == last { write!(f, "{first}") } else { write!(f, "{first}-{last}") }
    }
}
