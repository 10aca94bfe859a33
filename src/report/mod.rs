//! What taskpost tells people and scripts: errors, warnings, result lines and safe text.

mod error;
mod result_line;
pub mod text;
mod warning;

pub use self::error::{Error, Explain, IoContext, IoError, Relayed, Result};
pub use self::result_line::Line;
pub use self::warning::Warning;
