//! What a comparison of a note with a worktree can find, as plain values.

use std::fmt;

use serde::Serialize;

/// The result of comparing a note's base (the commit that it was written on) with a worktree.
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
    /// The sender had uncommitted changes, so the files that it saw may differ from the base's.
    pub uncertain: bool,
    pub files: Vec<NamedFile>,
}

/// `ahead` counts the commits that the reader's `HEAD` has and the base lacks, and `behind` counts
/// the reverse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Distance {
    pub ahead: usize,
    pub behind: usize,
}

/// A file that the note names, and what has become of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NamedFile {
    /// The file's path in the base, relative to the top of the worktree.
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
    /// In neither the base nor the worktree, though the sender may have had it uncommitted.
    Absent,
    /// Too large, or not a regular file.
    NotCompared,
}

/// Lines that the note cites, and what has become of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Cited {
    pub lines: Lines,
    #[serde(flatten)]
    pub change: LineChange,
}

/// A range of lines, counted from 1, with both ends included.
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
    /// The cited lines start past the end of the file in the base.
    PastEnd,
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { first, last } = self;
        if first == last { write!(f, "{first}") } else { write!(f, "{first}-{last}") }
    }
}
