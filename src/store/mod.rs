//! Task data on disk and in git. `docs/durability.md` tells how a write survives a crash.
//!
//! A [`Project`] says where the task data is, and a [`TaskFinder`] finds a [`TaskFile`] in it by
//! id. Reading takes no lock.
//!
//! Notes are appended through a [`NoteBatch`], so that many senders can share one commit. Every
//! other change to a task goes through the [`Writer`] from [`begin_write`], which has the write
//! lock exclusively. Writes are recorded first in `intents`, so that the next writer can finish or
//! undo them after a crash. A sender that cannot write the task data saves its note in an
//! [`Outbox`], which the next writer empties.
//!
//! [`setup`] creates the task data, and [`exchange`] shares it with other clones, using the parts
//! in [`remote`].

mod committed;
mod discover;
mod document_path;
mod error;
pub mod exchange;
mod intents;
mod lookup;
mod moves;
mod new_id;
mod note_batch;
mod note_commits;
mod outbox;
mod project;
mod receipts;
mod recovery;
pub mod remote;
mod renumbered;
mod retitle;
pub mod setup;
mod task_file;
mod task_history;
mod write_lock;
mod writer;

pub use self::document_path::DocumentPath;
pub use self::error::TaskMissing;
pub use self::intents::clear_sandbox_folder;
pub use self::lookup::TaskFinder;
pub use self::new_id::next_task_id;
pub use self::note_batch::{Addition, CommitOutcome, NoteBatch};
pub use self::outbox::{InOutbox, Outbox};
pub use self::project::Project;
pub use self::recovery::begin_write;
pub use self::renumbered::Renumbered;
pub use self::task_file::TaskFile;
pub use self::task_history::revisions_of;
pub use self::write_lock::check_ready;
pub use self::writer::Writer;
