//! taskpost inside tmux: two keys and a piece of the status line.
//!
//! `taskpost.tmux`, which TPM loads, and the line that `install tmux` adds to the configuration
//! both run [`setup`]. What it binds runs [`popup`], the board and [`segment`].

mod popup;
mod segment;
mod setup;
mod toast;

pub use self::popup::popup;
pub use self::segment::segment;
pub use self::setup::{NAME, plan, setup};
