//! Combining the changes that two sides have made to one file.
//!
//! [`three_way`] merges plain text and front matter. [`merge_task_files`] uses it for those two
//! parts of a task file, and keeps the notes, receipts and gate records of both sides.

mod task_files;
pub mod three_way;

pub use self::task_files::merge_task_files;
