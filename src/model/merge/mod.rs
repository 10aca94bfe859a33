//! Combining the changes that two sides have made to one file.

mod task_files;
pub mod three_way;

pub use self::task_files::merge_task_files;
