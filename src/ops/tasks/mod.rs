//! Creating, changing, finishing and finding tasks, so that a repository needs no aitasks.
//!
//! `init` sets a repository up. `create`, `edit` and `done` each write under the write lock, and
//! then commit and push through `saved`. `list` and `search` only read.

mod create;
mod done;
mod edit;
mod error;
mod init;
mod list;
mod loops;
mod saved;
mod search;
mod timestamps;

pub use self::create::create;
pub use self::done::{Finished, done};
pub use self::edit::{Opened, edit};
pub use self::error::{ERROR, MAX_TEXT_BYTES};
pub use self::init::{Initialized, init};
pub use self::list::{Scope, Summary, list, preview};
pub use self::saved::Saved;
pub use self::search::{Hit, search};
