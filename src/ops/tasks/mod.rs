//! Making, changing, finishing and finding tasks, for a repository that has no aitasks.

mod create;
mod done;
mod edit;
mod error;
mod init;
mod list;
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
