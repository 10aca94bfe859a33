//! Reading the files and history of the reader's checkout, all within one deadline.
//!
//! This runs the `git` program, because a call into libgit2 cannot be stopped at the deadline. It
//! runs only commands that read objects or names, and reads the worktree's files itself: `git diff`
//! would run them through the filters that `.gitattributes` picks, and an agent can write that
//! file.

use std::io::ErrorKind::{NotADirectory, NotFound, TimedOut};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::finding::Distance;
use crate::git::{Git, GitError};
use crate::model::CommitId;
use crate::sys::command::output_within;
use crate::sys::fs::read_regular;

/// Larger files are not compared, which bounds the time and memory that one file can take.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// With any of these git attributes, the committed bytes can differ from the file on disk.
const CONVERSIONS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];

#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    #[error("the time limit ran out")]
    OutOfTime,
    #[error(transparent)]
    Git(#[from] GitError),
}

pub enum FileContent {
    Bytes(Vec<u8>),
    Missing,
    /// Too large, or not a regular file.
    Opaque,
}

pub struct Checkout {
    pub git: Git,
    pub deadline: Instant,
}

impl Checkout {
    /// The top folder of the worktree.
    pub fn top(&self) -> &Path {
        &self.git.repo().work_tree
    }

    pub fn check_time(&self) -> Result<(), CheckError> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(CheckError::OutOfTime) }
    }

    /// How far `HEAD` is from `base`, or `None` if this clone lacks `base`.
    pub fn distance(&self, base: &CommitId) -> Result<Option<Distance>, CheckError> {
        let range = format!("{base}...HEAD");
        match self.text(&["rev-list", "--count", "--left-right", &range, "--"]) {
            Ok(counts) => {
                let mut counts = counts.split_whitespace().flat_map(str::parse);
                let behind = counts.next().unwrap_or(0);
                Ok(Some(Distance { ahead: counts.next().unwrap_or(0), behind }))
            }
            Err(error) => match self.run(&["cat-file", "-e", base.as_str()]) {
                Err(CheckError::Git(GitError::Failed { .. })) => Ok(None),
                _ => Err(error),
            },
        }
    }

    /// The files of `commit` that are at or below `paths`; with no paths, all of them.
    pub fn files_in(&self, commit: &CommitId, paths: &[&str]) -> Result<Vec<String>, CheckError> {
        self.fields(
            &[&["ls-tree", "-r", "-z", "--name-only", commit.as_str(), "--"], paths].concat(),
        )
    }

    pub fn committed(&self, revision: &str, path: &str) -> Result<FileContent, CheckError> {
        // `<mode> <type> <id> <size>\t<path>`
        let entry = self.text(&["ls-tree", "--long", revision, "--", path])?;
        Ok(match entry.split_whitespace().collect::<Vec<_>>()[..] {
            [] => FileContent::Missing,
            ["100644" | "100755", _, id, size, ..]
                if size.parse().is_ok_and(|size: u64| size <= MAX_FILE_BYTES) =>
            {
                FileContent::Bytes(self.run(&["cat-file", "blob", id])?)
            }
            _ => FileContent::Opaque,
        })
    }

    /// The file as it is on disk. A file in a symlinked folder counts as missing, because the link
    /// could lead out of the worktree.
    pub fn on_disk(&self, path: &str) -> FileContent {
        let path = self.top().join(path);
        if !path.parent().is_some_and(|folder| folder.canonicalize().is_ok_and(|it| it == folder)) {
            return FileContent::Missing;
        }
        match read_regular(&path, MAX_FILE_BYTES) {
            Ok(bytes) => FileContent::Bytes(bytes),
            Err(error) if matches!(error.kind(), NotFound | NotADirectory) => FileContent::Missing,
            Err(_) => FileContent::Opaque,
        }
    }

    /// Whether the file has one of the [`CONVERSIONS`] attributes.
    pub fn is_converted(&self, path: &str) -> Result<bool, CheckError> {
        let fields =
            self.fields(&[&["check-attr", "-z"], &CONVERSIONS[..], &["--", path]].concat())?;
        Ok(fields.chunks_exact(3).any(|it| !matches!(&*it[2], "unspecified" | "unset")))
    }

    /// Whether a sparse checkout leaves the file out.
    pub fn is_left_out(&self, path: &str) -> Result<bool, CheckError> {
        Ok(self.text(&["ls-files", "-t", "--", path])?.starts_with("S "))
    }

    /// The name that a commit or a staged change since `base` gave the file.
    pub fn new_name(&self, base: &CommitId, path: &str) -> Result<Option<String>, CheckError> {
        let renames = ["diff-index", "--cached", "-z", "-M", "--diff-filter=R", "--name-status"];
        let fields = self.fields(&[&renames[..], &[base.as_str(), "--"]].concat())?;
        Ok(fields.chunks_exact(3).find(|it| it[1] == path).map(|it| it[2].clone()))
    }

    pub fn untracked(&self) -> Result<Vec<String>, CheckError> {
        self.fields(&["ls-files", "-z", "--others", "--exclude-standard"])
    }

    /// The top of each checkout of this repository.
    pub fn siblings(&self) -> Result<Vec<PathBuf>, CheckError> {
        let fields = self.fields(&["worktree", "list", "--porcelain", "-z"])?;
        Ok(fields.iter().filter_map(|it| it.strip_prefix("worktree ")).map(Into::into).collect())
    }

    /// Runs git, and splits its output at NUL bytes.
    fn fields(&self, args: &[&str]) -> Result<Vec<String>, CheckError> {
        Ok(self.text(args)?.split_terminator('\0').map(String::from).collect())
    }

    fn text(&self, args: &[&str]) -> Result<String, CheckError> {
        Ok(String::from_utf8_lossy(&self.run(args)?).into())
    }

    fn run(&self, args: &[&str]) -> Result<Vec<u8>, CheckError> {
        self.check_time()?;
        let left = || self.deadline.saturating_duration_since(Instant::now());
        let command = self.git.command_within(left());
        self.check_time()?;
        let mut command = command?;
        // A partial clone would fetch the objects that it lacks over the network. The first
        // variable turns that off. The second has the same effect in a git that is too old to know
        // the first.
        command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
        command.arg("--literal-pathspecs").args(args);
        match output_within(&mut command, left()) {
            Ok(output) if output.status.success() => Ok(output.stdout),
            Ok(output) => Err(GitError::failed(args[0], &output).into()),
            Err(error) if error.kind() == TimedOut => Err(CheckError::OutOfTime),
            Err(error) => Err(GitError::Unavailable(error).into()),
        }
    }
}
