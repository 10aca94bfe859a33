//! Why an exchange with the remote failed.

use std::path::PathBuf;

use crate::git::GitError;
use crate::model::{DATA_BRANCH, DATA_FOLDER};
use crate::report::Explain;

#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error("the task data is not shared")]
    NotShared,
    /// Git follows the cause with several lines of general advice, which are left out.
    #[error("cannot reach {upstream}: {}", cause.to_string().lines().next().unwrap_or_default())]
    Unreachable { upstream: String, cause: GitError },
    #[error("{upstream} did not take the push: {cause}")]
    Refused { upstream: String, cause: GitError },
    #[error("{0} is a folder that a sandboxed agent can write, so git is not run in it")]
    RemoteInSandbox(String),
    #[error("the upstream branch has no task data, and shares no history with the local one")]
    NotTaskData,
    #[error("you and another clone have changed the same lines of {}", listed(.0))]
    Conflict(Vec<PathBuf>),
    #[error("{} has uncommitted changes that clash with the remote's", .0.display())]
    Uncommitted(PathBuf),
}

impl Explain for SyncError {
    fn reason(&self) -> String {
        match self {
            Self::NotShared => "not-shared".into(),
            Self::Unreachable { cause: GitError::TimedOut { .. }, .. } => "remote-timed-out".into(),
            Self::Unreachable { .. } => "remote-unreachable".into(),
            Self::Refused { .. } => "push-refused".into(),
            Self::RemoteInSandbox(_) => "remote-in-sandbox".into(),
            Self::NotTaskData => "upstream-not-task-data".into(),
            Self::Conflict(paths) => format!("conflict:{}", listed(paths).replace(", ", ",")),
            Self::Uncommitted(path) => format!("uncommitted-changes:{}", path.display()),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NotShared => "`taskpost init --share` shares it through the remote".into(),
            Self::Unreachable { .. } | Self::Refused { .. } => {
                "nothing is lost: once the remote works, `taskpost sync` or the next note sends it"
                    .into()
            }
            Self::RemoteInSandbox(_) => "a person's `taskpost sync` pushes it".into(),
            Self::NotTaskData => format!(
                "run `git branch --unset-upstream {DATA_BRANCH}`, then `taskpost init --share`"
            ),
            Self::Conflict(_) => format!(
                "both versions are kept, and `git -C {DATA_FOLDER} diff HEAD @{{u}}` compares \
                 them. Resolve the conflict with `taskpost sync --keep mine`, `theirs` or `both`"
            ),
            Self::Uncommitted(_) => {
                format!(
                    "commit or undo them in {DATA_FOLDER}; `taskpost sync` commits edited tasks"
                )
            }
        })
    }
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
}
