//! Ids, task text, the inbox format and merging, as plain values. Nothing here does I/O.
//!
//! [`task`] splits a task file into its parts and edits them, [`inbox`] reads and writes the notes
//! and receipts in a task file, and [`merge`] combines two changed copies of a file. The other
//! modules define the typed ids, the format of times and the fixed names of task data.

mod agent_id;
mod commit_id;
pub mod inbox;
mod layout;
pub mod merge;
mod note_id;
mod session_id;
mod session_note;
pub mod task;
mod task_id;
mod time;

pub use self::agent_id::AgentId;
pub use self::commit_id::{BadCommitId, CommitId};
pub use self::layout::{
    DATA_BRANCH, DATA_FOLDER, Layout, MAX_TASK_FILE_BYTES, PLAN_DIR, SETUP_FILE,
};
pub use self::note_id::NoteId;
pub use self::session_id::{ConversationId, SessionId};
pub use self::session_note::SessionNote;
pub use self::task_id::{BadTaskId, TaskId};
pub use self::time::{is_date_or_time, timestamp};
