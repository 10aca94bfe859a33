//! The fixed names of the branch, folders and files that contain task data.

/// The folder in the project's root in which [`DATA_BRANCH`] is checked out as a worktree.
pub const DATA_FOLDER: &str = ".aitask-data";
/// The branch that contains only task data, in the [`Layout::Branch`] layout.
pub const DATA_BRANCH: &str = "aitask-data";
/// Where aitasks keeps plans, beside the task folder.
pub const PLAN_DIR: &str = "aiplans";
/// The file whose presence shows that `taskpost init` set the project up. The path is relative to
/// the task folder.
pub const SETUP_FILE: &str = "metadata/taskpost.yaml";

/// A larger task file is neither read nor written.
pub const MAX_TASK_FILE_BYTES: u64 = 128 << 20;

/// Where task data is committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// On a branch of its own, checked out in [`DATA_FOLDER`].
    Branch,
    /// Beside the code, on whichever branch the root is on.
    BesideCode,
}
