//! Task ids, and the parts of a task file.

mod front_matter;
pub mod keys;
pub mod lines;
mod parts;
mod rank;
mod renumber;
pub mod task_text;

pub use self::front_matter::FrontMatter;
pub use self::parts::{INBOX, Parts, is_heading};
pub use self::rank::{Fields, Query, Tally};
pub use self::renumber::Renumbering;
use super::task_id::TaskId;

/// The title in a task's file name: `t12_3_fix_the_lexer.md` gives `fix the lexer`.
pub fn title(id: &TaskId, file_name: &str) -> String {
    id.slug_in(file_name).unwrap_or(file_name).replace('_', " ")
}
