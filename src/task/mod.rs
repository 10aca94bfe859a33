//! Task ids, and the parts of a task file.

mod front_matter;
mod id;
pub mod keys;
pub mod lines;
pub mod merge;
pub mod own_text;
mod parts;
pub mod rank;
pub mod renumber;

pub use self::front_matter::{BadFrontMatter, FrontMatter};
pub use self::id::{BadTaskId, TaskId};
pub use self::parts::{GATE_RUNS, INBOX, Parts, is_heading};

/// The title in a task's file name: `t12_3_fix_the_lexer.md` gives `fix the lexer`.
pub fn title(id: &TaskId, file_name: &str) -> String {
    id.slug_in(file_name).unwrap_or(file_name).replace('_', " ")
}
