//! Task data on disk and in git. `docs/durability.md` tells how a write survives a crash.

mod aftermath;
mod aside;
mod batch;
mod bundle;
mod commit;
mod discover;
pub mod git;
pub mod ids;
mod index;
mod journal;
mod lookup;
mod mutex;
mod place;
mod project;
pub mod provenance;
mod reader;
mod settle;
pub mod setup;
pub mod sync;
mod task_file;
pub mod task_lock;
mod turn;
mod writer;

pub use self::batch::{Addition, Batch, Fate};
pub use self::discover::NoRepository;
pub use self::git::{Git, GitError, Repo};
pub use self::index::Index;
pub use self::lookup::{TaskIndex, TaskMissing};
pub use self::mutex::{LockUnavailable, TaskMutex};
pub use self::place::Place;
pub use self::project::{DATA_BRANCH, DATA_FOLDER, Layout, Project, SETUP_MARK};
pub use self::reader::Reader;
pub use self::task_file::{TaskFile, UnusableFile};
pub use self::turn::{NotReady, check_ready};
pub use self::writer::{Writer, rewrite_task};
