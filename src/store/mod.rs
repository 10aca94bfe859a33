//! Task data on disk and in git. `docs/durability.md` tells how a write survives a crash.

mod discover;
mod document_path;
pub mod exchange;
pub mod intents;
mod lookup;
mod moves;
pub mod new_id;
mod note_batch;
mod note_commits;
mod project;
pub mod remote;
mod renumbered;
mod retitle;
pub mod setup;
mod task_file;
mod write_lock;
mod writer;

pub use self::discover::common_dir_of;
pub use self::document_path::Place;
pub use self::intents::take_sandboxed;
pub use self::lookup::{TaskIndex, TaskMissing};
pub use self::note_batch::{Addition, Batch, Fate};
pub use self::project::{DATA_BRANCH, DATA_FOLDER, Layout, Project, SETUP_MARK};
pub use self::renumbered::{Renumbered, Tracked};
pub use self::task_file::TaskFile;
pub use self::write_lock::check_ready;
pub use self::writer::Writer;
