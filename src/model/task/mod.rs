//! The contents of a task file, apart from the inbox format.
//!
//! [`lines`] splits a file into lines, and [`Parts`] finds its front matter, text, inbox and gate
//! records. [`FrontMatter`] reads the front matter, [`keys`] edits it, and [`task_text`] replaces
//! the text. [`Query`] ranks tasks for a search, and [`Renumbering`] changes the task ids in a
//! file.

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
