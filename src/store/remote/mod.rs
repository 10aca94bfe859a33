//! The parts of an exchange with the remote. `docs/sharing.md` tells how two clones' changes are
//! combined.
//!
//! [`Upstream`] fetches and pushes, and [`NetworkLock`] lets one process at a time do so. If both
//! sides have new commits, [`replay`] rebuilds the local ones on top of the remote's. It matches
//! files through `file_keys`, and renumbers tasks through `id_clashes`. [`BranchUpdate`] then moves
//! the files and the branch to the result.
//!
//! Throughout, `mine` is this clone's side, `theirs` is the remote's, and `base` is their last
//! common version.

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
