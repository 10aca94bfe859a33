//! Ids, task text, the inbox format and merging, as plain values. Nothing here does I/O.

mod commit_id;
pub mod inbox;
mod layout;
pub mod merge;
mod note_id;
pub mod task;
mod task_id;
mod time;

pub use self::commit_id::{BadCommitId, CommitId};
pub use self::layout::{DATA_BRANCH, DATA_FOLDER, Layout, PLAN_DIR, SETUP_MARK};
pub use self::note_id::NoteId;
pub use self::task_id::{BadTaskId, TaskId};
pub use self::time::{is_date_or_time, timestamp};
