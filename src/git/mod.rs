//! Running git, reading a repository and committing to it. Nothing here knows of tasks.
//!
//! A [`Repo`] names the folders of one checkout, and [`Git`] runs the `git` program there, under
//! the rules of `confinement` if it acts for a sandboxed agent. A [`Reader`] answers questions
//! through libgit2 where it can, and otherwise through [`Git`].
//!
//! Commands that change the index or move `HEAD` run inside a [`LockedIndex`], which uses
//! `stale_locks` and `folder_sync` to make them safe against crashes. [`PathCommit`] commits files
//! from the work tree in that way. [`CommitBuilder`] builds commits without touching the checkout
//! at all.

mod commit;
mod commit_builder;
mod confinement;
mod error;
pub mod folder_sync;
mod locked_index;
mod reader;
mod repo;
mod revisions;
mod runner;
pub mod stale_locks;
mod tree;
mod unfinished;
pub mod unpushed_commits;

pub use self::commit::PathCommit;
pub use self::commit_builder::{CommitBuilder, CommitDetails, NewContent};
pub use self::error::GitError;
pub use self::locked_index::{Attempt, LockedIndex, WRITING};
pub use self::reader::{Blob, Reader};
pub use self::repo::{
    Repo, checkout_around, checkout_at, follow_link, is_bare, is_git_dir, main_top,
};
pub use self::revisions::{CommitSummary, Revision, revisions};
pub use self::runner::{Git, literal};
pub use self::tree::{TreeEntry, TreeFile, files_of};
pub use self::unfinished::unfinished_operation;
