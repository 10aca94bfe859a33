//! Task ids, and the parts of a task file.

mod front_matter;
pub mod keys;
pub mod lines;
mod parts;
mod rank;
mod renumber;
pub mod task_text;

pub use self::front_matter::{BadFrontMatter, FrontMatter};
pub use self::parts::{INBOX, Parts, is_heading};
pub use self::rank::{Query, SearchFields, Tally};
pub use self::renumber::Renumbering;
