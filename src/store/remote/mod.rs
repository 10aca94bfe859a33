//! The parts of an exchange with the remote. `docs/sharing.md` tells how two clones' changes are
//! combined.

mod advance;
mod error;
mod hand_edits;
mod network_lock;
pub mod replay;
mod tree;
mod upstream;

pub use self::advance::Advance;
pub use self::error::SyncError;
pub use self::hand_edits::commit_hand_edits;
pub use self::network_lock::Rounds;
pub use self::tree::File;
pub use self::upstream::{Pushed, Upstream};
