//! taskpost inside tmux: two keys and a piece of the status line.
//!
//! [`setup`] is run both by `taskpost.tmux`, which the plugin manager TPM loads, and by the line
//! that `install tmux` adds to tmux's configuration. The two keys open the [`popup`] and the board,
//! and the status line runs [`segment`]. `toast` shows messages in the status line.

mod popup;
mod segment;
mod setup;
mod toast;

pub use self::popup::popup;
pub use self::segment::segment;
pub use self::setup::{NAME, plan, setup};
