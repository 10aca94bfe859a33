//! Running git, reading a repository and committing to it. Nothing here knows of tasks.

mod command;
mod commit;
mod commit_builder;
mod confinement;
mod locked_index;
mod reader;
mod revisions;
pub mod stale_locks;
pub mod unpushed_commits;

pub use self::command::{Git, GitError, LOCAL_LIMIT, Repo, literal};
pub use self::commit::Commit;
pub use self::commit_builder::{Aside, Content, Label, Object, PLAIN_FILE};
pub use self::locked_index::{Index, WRITING};
pub use self::reader::Reader;
pub use self::revisions::{Blob, CommitSummary};
