//! What taskpost tells people and scripts: errors, warnings, result lines and safe text.

mod error;
mod result_line;
pub mod text;
mod warning;

pub use self::error::{Error, Explain, IoContext, IoError, RelayedError, Result};
pub use self::result_line::ResultLine;
pub use self::warning::Warning;
