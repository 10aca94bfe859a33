//! What taskpost tells people and scripts: errors, warnings, result lines and safe text.
//!
//! Each failure has its own type that implements [`Explain`], and is passed up as an [`Error`]. A
//! [`Warning`] is a problem that does not fail the command. A [`ResultLine`] is an outcome for
//! scripts, and [`text`] makes untrusted text safe to show.

mod error;
mod result_line;
pub mod text;
mod warning;

pub use self::error::{Error, Explain, IoContext, IoError, RelayedError, Result};
pub use self::result_line::ResultLine;
pub use self::warning::Warning;
