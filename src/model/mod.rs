//! Ids, task text, the inbox format and merging, as plain values. Nothing here does I/O.

pub mod inbox;
pub mod merge;
mod note_id;
pub mod task;
mod task_id;

pub use self::note_id::{NoteId, is_date_or_time, timestamp};
pub use self::task_id::{BadTaskId, TaskId};
