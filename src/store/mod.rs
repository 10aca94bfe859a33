//! Task data on disk and in git. `docs/durability.md` tells how a write survives a crash.

mod discover;
pub mod git;
mod lookup;
mod project;
mod reader;
mod task_file;
pub mod task_lock;

pub use self::discover::NoRepository;
pub use self::git::{Git, GitError, Repo};
pub use self::lookup::{TaskIndex, TaskMissing};
pub use self::project::{DATA_BRANCH, DATA_FOLDER, Layout, Project, SETUP_MARK};
pub use self::reader::Reader;
pub use self::task_file::{TaskFile, UnusableFile};
