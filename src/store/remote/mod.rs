//! The parts of an exchange with the remote. `docs/sharing.md` tells how two clones' changes are
//! combined.

mod branch_update;
mod error;
mod file_keys;
mod hand_edits;
mod id_clashes;
mod network_lock;
pub mod replay;
mod upstream;

pub use self::branch_update::BranchUpdate;
pub use self::error::SyncError;
pub use self::hand_edits::commit_hand_edits;
pub use self::network_lock::NetworkLock;
pub use self::upstream::{Pushed, Upstream};
