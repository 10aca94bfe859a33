//! The palette. It uses only the terminal's own named colours, so it follows the user's theme.

use ratatui::style::Style;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dim();
pub const GOOD: Style = Style::new().green();
pub const NOTICE: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();
pub const ACCENT: Style = Style::new().cyan();
/// For what only a person can do to an agent: steers, guidance and pauses.
pub const PERSONAL: Style = Style::new().magenta();
