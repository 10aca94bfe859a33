//! The fixed names of the branch, folders and files that hold task data.

/// The worktree of [`DATA_BRANCH`], in the root.
pub const DATA_FOLDER: &str = ".aitask-data";
pub const DATA_BRANCH: &str = "aitask-data";
/// Where aitasks keeps plans, beside the task folder.
pub const PLAN_DIR: &str = "aiplans";
/// In the task folder of a repository that `taskpost init` set up.
pub const SETUP_MARK: &str = "metadata/taskpost.yaml";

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
